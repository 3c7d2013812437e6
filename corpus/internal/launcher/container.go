package launcher

import (
	"cmp"
	"slices"
	"strings"
)

// OCI stands for any registry of container images.
const OCI = "oci"

// Container is what a "docker run" or "podman run" command would start.
type Container struct {
	// Image is the reference as written, with any tag or digest.
	Image string
	Args  []string
	// Flags are those before the image, without their values.
	Flags []string
	// Env holds the values of -e and --env, each of which is NAME=value or NAME.
	Env []string
}

// Has reports whether the command has any of these flags.
func (c Container) Has(flags ...string) bool {
	return slices.ContainsFunc(flags, func(flag string) bool { return slices.Contains(c.Flags, flag) })
}

// ParseContainer reports false for a command that does not run an image.
func ParseContainer(argv []string) (Container, bool) {
	argv = unwrap(argv)
	if len(argv) < 3 || !slices.Contains([]string{"docker", "podman"}, Program(argv[0])) {
		return Container{}, false
	}
	args := argv[1:]
	if args[0] == "container" {
		args = args[1:]
	}
	if args[0] != "run" {
		return Container{}, false
	}
	var c Container
	for args = args[1:]; len(args) > 0; args = args[1:] {
		word := args[0]
		if !strings.HasPrefix(word, "-") {
			c.Image, c.Args = word, args[1:]
			return c, true
		}
		flag, value, _ := strings.Cut(word, "=")
		switch {
		case TakesValue(OCI, word) && len(args) > 1:
			args = args[1:]
			value = args[0]
		case len(flag) > 2 && containerValueFlag(flag[:2]):
			// A short flag may be joined to its value, as in -eNAME=value.
			flag, value = word[:2], word[2:]
		}
		c.Flags = append(c.Flags, flag)
		if flag == "-e" || flag == "--env" {
			c.Env = append(c.Env, value)
		}
	}
	return Container{}, false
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

// containerValueFlag reports whether a flag of "docker run" takes a value. Nearly
// all do, so it lists those that do not.
func containerValueFlag(flag string) bool {
	switches := strings.Fields("--rm --init --interactive --tty --detach --privileged --read-only --quiet --publish-all --no-healthcheck " +
		"--sig-proxy --oom-kill-disable --disable-content-trust --use-api-socket --replace")
	return !slices.Contains(switches, flag) && strings.Trim(flag, "-itdqP") != "" && (len(flag) == 2 || strings.HasPrefix(flag, "--"))
}
