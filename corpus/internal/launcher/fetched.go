package launcher

import (
	"slices"
	"strings"
)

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
	// The launcher may come after other programs that only run it, such as env or wsl.
	const maxWordsInFront = 32
	for i := range min(len(argv), maxWordsInFront) {
		if p, _ := Parse(argv[i:]); p.Name != "" {
			return p, true
		} else if p.Address != "" {
			p.Name, p.Version = splitAddress(p.Address)
			return p, true
		}
		if c, ok := ParseContainer(argv[i:]); ok {
			return Image(c.Image), true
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
