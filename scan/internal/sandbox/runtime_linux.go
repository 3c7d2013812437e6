package sandbox

import (
	"os"
	"path/filepath"
	"strings"
)

// showProgram reveals a program and the installation around it, and does the
// same for each link that leads to it: a virtual environment's python is a
// link, and needs both its own folder and its target's.
func (v *viewer) showProgram(path string) {
	v.show(path)
	const maxLinks = 16
	for range maxLinks {
		dir, err := realPath(filepath.Dir(path))
		if err != nil {
			return
		}
		v.showInstallation(dir)
		target, err := os.Readlink(filepath.Join(dir, filepath.Base(path)))
		if err != nil {
			return
		}
		path = absolute(dir, target)
	}
}

// showInstallation lets the server read the code that belongs with the programs in bin. It
// shows only named parts of the folder above bin, because folders such as ~/.local and
// ~/.cargo also hold credentials.
func (v *viewer) showInstallation(bin string) {
	if project, _, ok := strings.Cut(bin+"/", "/node_modules/"); ok {
		v.showParts(project, "node_modules")
	}
	if brew, _, ok := strings.Cut(bin, "/Cellar/"); ok {
		v.showParts(brew, "Cellar", "opt", "lib")
	}
	if filepath.Base(bin) != "bin" {
		return
	}
	prefix := filepath.Dir(bin)
	if prefix == "/usr" || prefix == "/usr/local" {
		return
	}
	if v.holdsHome(prefix) || filepath.Base(prefix) == ".local" {
		v.showParts(prefix, "lib/node_modules", "lib/python3*", "lib/lib*.so*")
		return
	}
	v.showParts(prefix, "lib", "lib64", "libexec")
	for marker, parts := range map[string][]string{
		"pyvenv.cfg":       {"bin", "share", "pyvenv.cfg"},
		"conda-meta":       {"bin", "share", "ssl"},
		"lib/python3*":     {"bin"},
		"lib/node_modules": {"bin"},
		"lib/ruby":         {"bin"},
		"lib/jvm.cfg":      {"bin", "conf", "release"},
		"pkg/tool":         {"bin", "pkg", "src", "go.env", "VERSION"},
	} {
		if len(glob(prefix, marker)) > 0 {
			v.showParts(prefix, parts...)
		}
	}
	if len(glob(prefix, "lib/jvm.cfg")) > 0 {
		// Distributions keep a JDK's settings in /etc.
		v.showParts("/etc", "java*")
	}
}

// showParts lets the server read what matches the patterns under prefix. The prefix may belong
// to an untrusted package, so a link that leads out of it is not followed.
func (v *viewer) showParts(prefix string, patterns ...string) {
	root, err := realPath(prefix + "/")
	if err != nil {
		return
	}
	for _, pattern := range patterns {
		for _, part := range glob(prefix+"/", pattern) {
			if resolved, err := realPath(part); err == nil && resolved != root && within(resolved, root) {
				v.show(part)
			}
		}
	}
}
