package sandbox

import (
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/warden"
)

// Even without capabilities, root can read the system's secrets and is exempt from the limit
// on processes. So when the scanner is root, its servers run as the user "nobody". Their own
// files are shown through ID-mapped mounts, in which that user appears to own them.

// mountForNobody prepares the ID-mapped mounts for a plan. If a private path cannot be mapped,
// it changes the plan to run the server as root without capabilities.
func mountForNobody(plan *warden.Plan, shown map[string]shownPath) (trees []*os.File, err error) {
	mappings := map[[2]int]*os.File{}
	defer func() { closeAll(slices.Collect(maps.Values(mappings))...) }()
	for i, bind := range plan.View.Binds {
		if !shown[bind.Path].own {
			continue
		}
		uid, gid := shown[bind.Path].owner()
		switch tree, err := nobodysMount(bind.Source, uid, gid, mappings); {
		case err == nil:
			plan.View.Binds[i].Tree = warden.FirstTreeFD + len(trees)
			trees = append(trees, tree)
		case exhausted(err):
			return trees, fmt.Errorf("starting the sandbox: %w", err)
		case !allPublic(bind.Path, shown):
			closeAll(trees...)
			plan.Layers.AsNobody = false
			for j := range plan.View.Binds {
				plan.View.Binds[j].Tree = 0
			}
			return nil, nil
		}
	}
	return trees, nil
}

// nobodysMount returns a mount of path in which the user "nobody" appears in place of the
// owner. It stores any new mapping in mappings, for reuse.
func nobodysMount(path string, uid, gid int, mappings map[[2]int]*os.File) (_ *os.File, err error) {
	owner := [2]int{uid, gid}
	mapping := mappings[owner]
	switch {
	case uid == 0 && gid == 0:
		mapping, err = rootMapping()
	case mapping == nil:
		if mapping, err = newMapping(uid, gid); err == nil {
			mappings[owner] = mapping
		}
	}
	if err != nil {
		return nil, err
	}
	return mappedTree(path, mapping)
}

// allPublic reports whether anyone may read all that was asked for under dir.
func allPublic(dir string, shown map[string]shownPath) bool {
	for path, inner := range shown {
		if within(path, dir) && !public(shown[dir].source, inner.source) {
			return false
		}
	}
	return true
}

// rootMapping maps root to the user "nobody". It is made once, since root owns nearly all the
// files that its servers are shown.
var rootMapping = onceItWorks(func() (*os.File, error) { return newMapping(0, 0) })

// newMapping returns a user namespace that maps an owner to the user "nobody".
func newMapping(uid, gid int) (*os.File, error) {
	// Creating a namespace takes a process, so this starts a warden and never sends it a plan.
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer ours.Close()
	defer theirs.Close()
	cmd := selfCommand(self)
	cmd.ExtraFiles = []*os.File{theirs}
	cmd.SysProcAttr.Cloneflags = unix.CLONE_NEWUSER
	cmd.SysProcAttr.UidMappings, cmd.SysProcAttr.GidMappings = oneID(uid, warden.Nobody), oneID(gid, warden.Nobody)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	mapping, err := os.Open(fmt.Sprintf("/proc/%d/ns/user", cmd.Process.Pid))
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	return mapping, err
}

// mappedTree returns a detached, read-only mount of path with its owner mapped.
// It takes Linux 5.12, CAP_SYS_ADMIN and a file system that can do it.
func mappedTree(path string, mapping *os.File) (*os.File, error) {
	fd, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil {
		return nil, err
	}
	// The mount must be private, or whatever is later mounted on it would appear on the host
	// too.
	attributes := unix.MountAttr{Attr_set: warden.ReadOnly | unix.MOUNT_ATTR_IDMAP, Propagation: unix.MS_PRIVATE, Userns_fd: uint64(mapping.Fd())}
	if err := unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attributes); err != nil {
		unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

func oneID(inside, outside int) []syscall.SysProcIDMap {
	return []syscall.SysProcIDMap{{ContainerID: inside, HostID: outside, Size: 1}}
}

// ownIDs reads the scanner's own uid_map or gid_map.
func ownIDs(file string) []syscall.SysProcIDMap {
	data, _ := os.ReadFile("/proc/self/" + file)
	var ranges []syscall.SysProcIDMap
	for line := range strings.Lines(string(data)) {
		var inside, outside, size int64
		if _, err := fmt.Sscan(line, &inside, &outside, &size); err == nil {
			ranges = append(ranges, syscall.SysProcIDMap{ContainerID: int(inside), HostID: int(outside), Size: int(min(size, math.MaxInt))})
		}
	}
	return ranges
}

// sameIDs maps every user or group that the scanner knows to itself.
func sameIDs(file string) []syscall.SysProcIDMap {
	ranges := ownIDs(file)
	for i := range ranges {
		ranges[i].HostID = ranges[i].ContainerID
	}
	return ranges
}

// hostRoot reports whether the scanner is root, and not merely root of a
// rootless container.
func hostRoot() bool {
	return os.Geteuid() == 0 && !slices.ContainsFunc(ownIDs("uid_map"), func(ids syscall.SysProcIDMap) bool {
		return ids.ContainerID == 0 && ids.HostID != 0
	})
}
