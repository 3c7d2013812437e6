package warden

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	descriptorFolder = "/dev/fd"
	waitForAll       = 0
)

func (s *server) start() error { return s.exec(&syscall.SysProcAttr{}) }

// A processTable finds the server's descendants. macOS hands orphans to launchd
// rather than to us, so it remembers each process that it has seen, with its
// start time in case the number is used again.
type processTable struct{ seen map[int]unix.Timeval }

func (t *processTable) descendants() []int {
	all, err := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	if err != nil {
		return nil
	}
	children, started := map[int][]int{}, map[int]unix.Timeval{}
	for _, p := range all {
		pid, parent := int(p.Proc.P_pid), int(p.Eproc.Ppid)
		started[pid] = p.Proc.P_starttime
		if at, ok := t.seen[pid]; ok && at == started[pid] {
			parent = os.Getpid()
		}
		children[parent] = append(children[parent], pid)
	}
	found := descend(os.Getpid(), func(pid int) []int { return children[pid] })
	t.seen = map[int]unix.Timeval{}
	for _, pid := range found {
		t.seen[pid] = started[pid]
	}
	return found
}

// usage counts processes only: threads and memory are out of reach without cgo.
func (t *processTable) usage() (tasks int, memory int64) { return len(t.descendants()), 0 }

// written is zero, since macOS does not tell how much a process has written.
func (processTable) written() int64 { return 0 }
