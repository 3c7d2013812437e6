package activity

import (
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
)

// maxProcesses bounds the work that a server which forks wildly can cause.
const maxProcesses = 64

// Unread reports whether input is known to be waiting in the pipe.
func Unread(stdin io.Writer) (unread bool) {
	if conn, ok := stdin.(syscall.Conn); ok {
		if raw, err := conn.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) {
				waiting, err := unix.IoctlGetInt(int(fd), unix.TIOCINQ)
				unread = err == nil && waiting > 0
			})
		}
	}
	return unread
}

// Watcher samples one server.
type Watcher struct {
	// root is the id of the process that is watched with all its descendants. It is empty if
	// they cannot be seen.
	root string
	// last and idle are from the previous sample.
	last    map[string]usage
	idle    bool
	samples int
}

type usage struct {
	running bool
	ticks   int64
	starved time.Duration
}

// Watch returns a Watcher for a server.
func Watch(server *sandbox.Process) *Watcher {
	// Some kernels do not list a process's children, and every server would then seem idle.
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		return &Watcher{}
	}
	return &Watcher{root: strconv.Itoa(server.WardenPID())}
}

// Sample reports on the time since the last call.
func (w *Watcher) Sample() Sample {
	if w.root == "" {
		return Sample{}
	}
	// Walking the process tree costs far more than reading the known processes, so
	// it is done only now and then, and to confirm that a server has gone idle.
	const walkEvery = 8
	sample, now := Sample{Idle: true}, map[string]usage{}
	add := func(pid string) {
		u, before := read(pid), w.last[pid]
		now[pid] = u
		// A timer or a garbage collector can cost an idle process one tick.
		sample.Idle = sample.Idle && !u.running && u.ticks-before.ticks <= 1
		sample.Starved = max(sample.Starved, u.starved-before.starved)
	}
	for pid := range w.last {
		add(pid)
	}
	if w.samples%walkEvery == 0 || sample.Idle && !w.idle {
		alive := tree(w.root)
		for _, pid := range alive {
			if _, known := now[pid]; !known {
				add(pid)
			}
		}
		maps.DeleteFunc(now, func(pid string, _ usage) bool { return !slices.Contains(alive, pid) })
	}
	w.last, w.idle, w.samples = now, sample.Idle, w.samples+1
	return sample
}

func tree(root string) []string {
	pids := []string{root}
	for i := 0; i < len(pids) && len(pids) < maxProcesses; i++ {
		pids = append(pids, children(pids[i])...)
	}
	return pids[:min(len(pids), maxProcesses)]
}

func children(pid string) (pids []string) {
	threads, _ := os.ReadDir("/proc/" + pid + "/task")
	for _, thread := range threads {
		list, _ := os.ReadFile("/proc/" + pid + "/task/" + thread.Name() + "/children")
		pids = append(pids, strings.Fields(string(list))...)
	}
	return pids
}

// read returns a process's usage, which is zero if the process has gone. See proc_pid_stat(5).
func read(pid string) (u usage) {
	const state, userTime, childSystemTime = 0, 11, 14
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= childSystemTime {
		return u
	}
	u.running = fields[state] == "R" || fields[state] == "D"
	for _, field := range fields[userTime : childSystemTime+1] {
		ticks, _ := strconv.ParseInt(field, 10, 64)
		u.ticks += ticks
	}
	schedule, _ := os.ReadFile("/proc/" + pid + "/schedstat")
	if fields = strings.Fields(string(schedule)); len(fields) > 1 {
		waited, _ := strconv.ParseInt(fields[1], 10, 64)
		u.starved = time.Duration(waited)
	}
	return u
}
