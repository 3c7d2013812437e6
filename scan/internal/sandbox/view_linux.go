package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/warden"
)

// systemPaths returns the paths of the system's programs, libraries and public settings. It
// lists only parts of /etc, and leaves out the etc and src folders under /usr. Files there,
// such as pip.conf and npmrc, often hold credentials and are readable by all.
func systemPaths(network bool) []string {
	paths := strings.Fields(`
		/bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store
		/usr/bin /usr/sbin /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/share
		/usr/local/bin /usr/local/sbin /usr/local/lib /usr/local/lib64 /usr/local/libexec /usr/local/share
		/etc/ld.so.cache /etc/alternatives /etc/localtime /etc/os-release /etc/mime.types /etc/protocols /etc/services
		/etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/ca-bundle.pem /etc/ssl/openssl.cnf /etc/crypto-policies
		/etc/ca-certificates /var/lib/ca-certificates /etc/pki/ca-trust /etc/pki/tls/certs /etc/pki/tls/cert.pem /etc/pki/tls/openssl.cnf`)
	return append(paths, machinePaths(network)...)
}

// machinePaths returns the paths that describe this machine. An image gets these from the host
// too.
func machinePaths(network bool) []string {
	paths := []string{"/sys/devices/system/cpu"}
	if network {
		paths = append(paths, "/etc/resolv.conf", "/etc/hosts", "/etc/gai.conf")
	}
	return paths
}

// A viewer collects what a server may read.
type viewer struct {
	homes   []string
	shown   map[string]shownPath
	links   map[string]string
	folders []string
}

// A shownPath is a file or folder to be bound.
type shownPath struct {
	// source is its path on the host.
	source string
	info   fs.FileInfo
	// own marks the server's own files, as opposed to the system's.
	own bool
	// layered marks a folder of an image, which gets a writable layer.
	layered bool
}

func (s shownPath) owner() (uid, gid int) {
	stat := s.info.Sys().(*syscall.Stat_t)
	return int(stat.Uid), int(stat.Gid)
}

// viewerFor collects all that the Spec allows and the command needs.
func viewerFor(s Spec, cmd *command) (*viewer, error) {
	if s.Root != "" {
		return imageViewer(s)
	}
	system := systemPaths(s.Network)
	if s.Build {
		system = append(system, "/usr/include", "/usr/local/include")
	}
	v := newViewer(system)
	return v, v.showAll(s, cmd)
}

func newViewer(system []string) *viewer {
	v := &viewer{homes: realHomes(), shown: map[string]shownPath{}, links: map[string]string{}}
	for _, path := range system {
		if resolved, info, err := v.resolve(path); err == nil {
			v.shown[resolved] = shownPath{source: resolved, info: info}
		}
	}
	return v
}

// realHomes returns $HOME, and the homes on record for the user and for whoever ran sudo.
func realHomes() []string {
	homes := []string{os.Getenv("HOME")}
	passwd, _ := os.ReadFile("/etc/passwd")
	users := []string{strconv.Itoa(os.Getuid()), os.Getenv("SUDO_UID")}
	for line := range strings.Lines(string(passwd)) {
		if fields := strings.Split(line, ":"); len(fields) > 5 && slices.Contains(users, fields[2]) {
			homes = append(homes, fields[5])
		}
	}
	resolved := []string{"/"}
	for _, home := range homes {
		if path, err := realPath(home); home != "" && err == nil {
			resolved = append(resolved, path)
		}
	}
	return resolved
}

// within reports whether path is dir or lies under it.
func within(path, dir string) bool {
	return path == dir || dir == "/" || strings.HasPrefix(path, dir) && path[len(dir)] == '/'
}

func (v *viewer) holdsHome(resolved string) bool {
	return slices.ContainsFunc(v.homes, func(home string) bool { return within(home, resolved) })
}

// resolve follows an absolute path as the kernel would, and records the links
// on the way so that the same spelling works for the server.
func (v *viewer) resolve(path string) (string, fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", nil, err
	}
	const maxLinks = 40
	at, rest := "/", strings.Split(path, "/")
	for followed := 0; len(rest) > 0; {
		name := rest[0]
		rest = rest[1:]
		next := filepath.Join(at, name)
		if kernelPath(next) {
			return "", nil, errors.New("the server has its own /proc and /dev")
		}
		if name == ".." {
			v.folders = append(v.folders, at)
		}
		target, err := os.Readlink(next)
		if err != nil {
			at = next
			continue
		}
		if followed++; followed > maxLinks {
			return "", nil, syscall.ELOOP
		}
		v.links[next] = target
		if rest = append(strings.Split(target, "/"), rest...); filepath.IsAbs(target) {
			at = "/"
		}
	}
	if at == "/dev" {
		return "", nil, errors.New("the server has its own /dev")
	}
	return at, info, nil
}

func kernelPath(path string) bool {
	return within(path, "/proc") || strings.HasPrefix(path, "/dev/") && !within(path, "/dev/shm")
}

// show reveals a file or folder, if it exists and does not hold the real home.
func (v *viewer) show(path string) {
	resolved, info, err := v.resolve(path)
	switch {
	case err != nil:
	case v.holdsHome(resolved):
		// The path holds the user's home, so the server gets an empty folder there and can
		// still start.
		v.folders = append(v.folders, resolved)
	case info.IsDir() || info.Mode().IsRegular():
		v.add(resolved, info)
	}
}

// add shows a path. It marks the path as the server's own, unless it is a place where the
// system keeps secrets. When the scanner is root, a server can read private files only in
// paths that are its own.
func (v *viewer) add(resolved string, info fs.FileInfo) {
	system := slices.Contains(strings.Fields("/usr /usr/local /var /var/lib /run"), resolved) ||
		slices.ContainsFunc(strings.Fields("/etc /boot /sys /var/log /var/backups"), func(dir string) bool { return within(resolved, dir) })
	if _, known := v.shown[resolved]; !known {
		v.shown[resolved] = shownPath{source: resolved, info: info, own: !system}
	}
}

// mount shows a path that the user listed in mounts, even if it holds the user's home.
func (v *viewer) mount(path string) error {
	resolved, info, err := v.resolve(path)
	if err != nil {
		return fmt.Errorf("mounts: %w", err)
	}
	if resolved != "/" {
		v.add(resolved, info)
		return nil
	}
	// The sandbox needs its own root folder, so a mount of "/" shows each entry in it.
	entries, err := os.ReadDir("/")
	for _, entry := range entries {
		if resolved, info, err := v.resolve("/" + entry.Name()); err == nil && resolved != "/" {
			v.add(resolved, info)
		}
	}
	return err
}

// showAll reveals what the Spec allows and the command needs.
func (v *viewer) showAll(s Spec, cmd *command) error {
	for _, path := range s.Mounts {
		if err := v.mount(absolute(s.Dir, path)); err != nil {
			return err
		}
	}
	for _, path := range s.Visible {
		v.show(absolute(s.Dir, path))
	}
	if resolved, _, err := v.resolve(s.Dir); err == nil {
		v.folders = append(v.folders, resolved)
	}
	if s.ArgPaths {
		v.show(s.Dir)
		for _, arg := range s.Args {
			v.showArgument(s.Dir, arg)
			if _, value, ok := strings.Cut(arg, "="); ok {
				v.showArgument(s.Dir, value)
			}
		}
	}
	for _, program := range cmd.programs {
		if s.ofPackage(program) {
			// The package's files are visible already, and their links must not reveal
			// anything outside it.
			continue
		}
		v.showProgram(program)
		if resolved, err := realPath(program); s.Build && err == nil {
			// Extensions are compiled against the headers of Python or Node.js.
			v.showParts(filepath.Dir(filepath.Dir(resolved)), "include")
		}
	}
	if cmd.userBase != "" {
		v.showParts(cmd.userBase, "lib/python3*")
	}
	return nil
}

func (v *viewer) showArgument(dir, arg string) {
	switch arg = strings.TrimPrefix(arg, "file://"); {
	case filepath.IsAbs(arg):
		v.show(arg)
	case arg != "" && dir != "":
		// The path is not cleaned, because ".." after a link leads to the parent of the link's
		// target.
		v.show(dir + "/" + arg)
	}
}

// binds returns the paths to mount, in order, without those that another covers.
func (v *viewer) binds() []string {
	var paths []string
	for _, path := range slices.Sorted(maps.Keys(v.shown)) {
		if !slices.ContainsFunc(paths, func(dir string) bool { return within(path, dir) && v.covers(dir, path) }) {
			paths = append(paths, path)
		}
	}
	return paths
}

// covers reports whether binding dir is enough to let the server read path, which is inside
// dir. It is not enough if path is private and has another owner, because an ID-mapped mount
// maps only one owner.
func (v *viewer) covers(dir, path string) bool {
	outer, inner := v.shown[dir], v.shown[path]
	outerOwner, _ := outer.owner()
	innerOwner, _ := inner.owner()
	return !inner.own || outer.own && outerOwner == innerOwner || !outer.own && public(dir, path)
}

// public reports whether every user may read path and each folder from dir down to it.
func public(dir, path string) bool {
	for ; ; path = filepath.Dir(path) {
		info, err := os.Stat(path)
		if err != nil {
			return false
		}
		// Other users must have the read and execute rights that the owner has.
		if mode := info.Mode(); mode>>6&0o5&^mode != 0 {
			return false
		}
		if path == dir {
			return true
		}
	}
}

func (v *viewer) view() warden.View {
	view := warden.View{Links: v.links, Folders: v.folders}
	for _, path := range v.binds() {
		shown := v.shown[path]
		view.Binds = append(view.Binds, warden.Bind{Path: path, Source: shown.source, Dir: shown.info.IsDir(), Layered: shown.layered})
	}
	return view
}
