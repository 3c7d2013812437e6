package sandbox

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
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
	for i, bind := range plan.View.Binds {
		if !shown[bind.Path].own {
			continue
		}
		switch tree, err := nobodysMount(shown[bind.Path]); {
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

// allPublic reports whether anyone may read all that was asked for under dir.
func allPublic(dir string, shown map[string]shownPath) bool {
	for path, inner := range shown {
		if within(path, dir) && !public(shown[dir].source, inner.source) {
			return false
		}
	}
	return true
}

// mappings holds the result of newMapping for each owner, since a few owners have all the files
// that servers are shown.
var mappings sync.Map // [2]int -> func() (*os.File, error)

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

// nobodysMount returns a detached, read-only mount of a path, in which the user "nobody" appears
// in place of the owner. It takes Linux 5.12, CAP_SYS_ADMIN and a file system that can do it.
func nobodysMount(shown shownPath) (*os.File, error) {
	uid, gid := shown.owner()
	once, _ := mappings.LoadOrStore([2]int{uid, gid}, onceItWorks(func() (*os.File, error) { return newMapping(uid, gid) }))
	mapping, err := once.(func() (*os.File, error))()
	if err != nil {
		return nil, err
	}
	fd, err := unix.OpenTree(unix.AT_FDCWD, shown.source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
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
	return os.NewFile(uintptr(fd), shown.source), nil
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
