package launcher

import (
	"cmp"
	"slices"
	"strings"
)

// OCI stands for any registry of container images.
const OCI = "oci"

// Fetched says what a command would download to run. Unlike Parse it looks
// inside shell lines and at containers, and takes a package from anywhere: it
// is for describing a command, never for running one.
func Fetched(argv []string) (Package, bool) {
	if len(argv) > 0 && !strings.ContainsAny(strings.SplitN(argv[0], " ", 2)[0], `/\`) {
		argv = slices.Concat(strings.Fields(argv[0]), argv[1:])
	}
	argv = unwrap(argv)
	if len(argv) > 2 && slices.Contains([]string{"sh", "bash", "zsh"}, Program(argv[0])) && strings.HasSuffix(argv[1], "c") {
		argv = strings.Fields(argv[2])
	}
	// Whatever is in front, such as env or wsl, only passes the launcher on.
	const furthest = 32
	for i := range min(len(argv), furthest) {
		if p, _ := Parse(argv[i:]); p.Name != "" {
			return p, true
		} else if p.Address != "" {
			p.Name, p.Version = splitAddress(p.Address)
			return p, true
		}
		if program := Program(argv[i]); (program == "docker" || program == "podman") && i+1 < len(argv) && argv[i+1] == "run" {
			return image(argv[i+2:])
		}
	}
	return Package{}, false
}

// splitAddress separates a Git address from its revision, or a name from a variable version.
func splitAddress(address string) (name, version string) {
	if at := strings.LastIndexAny(address, "@#"); at > 0 && !strings.ContainsAny(address[at:], "/:") {
		return address[:at], address[at+1:]
	}
	return address, ""
}

func image(args []string) (Package, bool) {
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			return Image(args[i]), true
		} else if TakesValue(OCI, args[i]) {
			i++
		}
	}
	return Package{}, false
}

// Image separates an image's name from its digest or, if it has none, its tag.
func Image(reference string) Package {
	name, digest, _ := strings.Cut(reference, "@")
	tag := ""
	if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
		name, tag = name[:colon], name[colon+1:]
	}
	return Package{Registry: OCI, Name: name, Version: cmp.Or(digest, tag)}
}

func containerValueFlag(flag string) bool {
	switches := strings.Fields("--rm --init --interactive --tty --detach --privileged --read-only --quiet --publish-all --no-healthcheck")
	return !slices.Contains(switches, flag) && strings.Trim(flag, "-itdqP") != "" && (len(flag) == 2 || strings.HasPrefix(flag, "--"))
}
