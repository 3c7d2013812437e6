package warden

import (
	"errors"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Landlock is called directly because go-landlock restricts every thread of the
// process, and the warden has to stay outside the server's domain.

const (
	readAccess = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	// fileAccess are the rights that a rule may give on something other than a folder.
	fileAccess = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE |
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	// writeAccess leaves out the right to connect to a Unix socket by its path. The server can
	// still connect to sockets that it made itself.
	writeAccess = ^uint64(unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK)
)

// LandlockVersion returns the version of the kernel's Landlock, or zero.
func LandlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// handled returns the kinds of access that Landlock is to deny unless a rule allows them. They
// depend on its version.
func handled(plan Plan) unix.LandlockRulesetAttr {
	version := plan.Layers.Landlock
	rules := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER - 1}
	for since, right := range map[int]uint64{
		2: unix.LANDLOCK_ACCESS_FS_REFER,
		3: unix.LANDLOCK_ACCESS_FS_TRUNCATE,
		5: unix.LANDLOCK_ACCESS_FS_IOCTL_DEV,
		9: unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX,
	} {
		if version >= since {
			rules.Handled_access_fs |= right
		}
	}
	if version >= 4 && plan.sharesNetwork() {
		rules.Handled_access_net = unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	if version >= 6 {
		rules.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	return rules
}

// sharesNetwork reports whether the server is in the host's network namespace although it may
// not use the network.
func (p Plan) sharesNetwork() bool { return !p.Network && !p.Layers.PrivateNetwork() }

// grants returns the paths that the server may use, each with its rights on everything beneath
// it.
func grants(plan Plan) map[string]uint64 {
	rights := map[string]uint64{}
	if plan.Layers.Namespaces != 0 {
		rights["/"] = readAccess
		for _, dir := range writable() {
			if !plan.Sealed || !plan.View.showsHostFolderIn(dir) {
				rights[dir] = writeAccess
			}
		}
		if plan.Image && !plan.View.showsHostFolderIn("") {
			rights["/"] = writeAccess
		}
		for _, bind := range plan.View.Binds {
			if bind.Layered {
				rights[bind.Path] = writeAccess
			}
		}
	} else {
		// Landlock itself guards the memory and environment of other processes.
		for _, path := range []string{"/proc", "/etc/passwd", "/etc/group", "/etc/hosts", "/etc/nsswitch.conf"} {
			rights[path] = readAccess
		}
		for _, bind := range plan.View.Binds {
			rights[bind.Path] = readAccess
		}
		rights[plan.Scratch] = writeAccess
	}
	for _, device := range devices() {
		rights[device] = fileAccess
	}
	return rights
}

// showsHostFolderIn reports whether one of the host's folders is bound at or under
// dir. A right to write in dir would reach that folder's named pipes, which no
// mount can make read-only. The kernel's /sys has none.
func (v View) showsHostFolderIn(dir string) bool {
	return slices.ContainsFunc(v.Binds, func(b Bind) bool {
		return b.Dir && !b.Layered && strings.HasPrefix(b.Path+"/", dir+"/") && !strings.HasPrefix(b.Path, "/sys/")
	})
}

// restrictAccess puts the calling thread under Landlock.
func restrictAccess(plan Plan) error {
	rules := handled(plan)
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&rules)), unsafe.Sizeof(rules), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(ruleset))
	for path, rights := range grants(plan) {
		if err := grant(ruleset, path, rights&rules.Handled_access_fs); err != nil && !errors.Is(err, unix.ENOENT) {
			return err
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func grant(ruleset uintptr, path string, rights uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileAccess
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
