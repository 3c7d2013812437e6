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

// Even without capabilities, root owns the system's secrets and is exempt from
// the limit on processes. So root's servers run as nobody, and their own files
// are mounted in such a way that nobody appears to own them.

// mountForNobody prepares those mounts. Where that cannot be done for a path that
// is private, the plan falls back to root without capabilities.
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

// nobodysMount returns a mount of path in which nobody stands for its owner. It keeps
// the mappings that it had to make in mappings.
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

// rootMapping is made once, since nearly all of root's files are its own.
var rootMapping = onceItWorks(func() (*os.File, error) { return newMapping(0, 0) })

// newMapping returns a user namespace that maps an owner to nobody.
func newMapping(uid, gid int) (*os.File, error) {
	// A namespace is born with a process. A warden that awaits its plan will do.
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
	// Unless it is private, what is later mounted on the copy appears on the host.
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
