package warden

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	descriptorFolder = "/proc/self/fd"
	waitForAll       = unix.WALL
	// spareTasks is added to the kernel's limit, because the warden's own threads may count
	// against it.
	spareTasks = 16
)

func (s *server) start() (err error) {
	layers := s.plan.Layers
	if s.table, err = openProcessTable(); err != nil {
		return err
	}
	if s.plan.Limits != (Limits{}) {
		// If the machine runs out of memory between two checks, this makes the kernel kill the
		// server first.
		_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
		_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
	}
	if layers.Namespaces != 0 {
		if err := s.setUpNamespaces(); err != nil {
			return err
		}
	} else if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("adopting orphans: %w", err)
	}
	if s.plan.Sealed {
		if err := handOverInterior(); err != nil {
			return fmt.Errorf("sealing the server in: %w", err)
		}
	}
	if s.plan.Listen && layers.PrivateNetwork() {
		go relay()
	}
	if s.plan.Image {
		if err := s.plan.locateInImage(); err != nil {
			return err
		}
	}
	if !layers.Any() {
		return s.exec(&syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL})
	}
	// The server may share our user, and must not reach our memory or descriptors.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	defer s.limitTasks()()
	// Restrictions bind one thread and its children. This thread is never
	// unlocked, so it ends with the goroutine and leaves the warden outside them.
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		result <- s.execConfined()
	}()
	return <-result
}

// setUpNamespaces sets up each namespace that the warden was started in, and enters the new root.
func (s *server) setUpNamespaces() error {
	if s.plan.Layers.Namespaces&unix.CLONE_NEWUTS != 0 {
		if err := unix.Sethostname([]byte(hostname)); err != nil {
			return fmt.Errorf("naming the host: %w", err)
		}
	}
	if s.plan.Layers.PrivateNetwork() {
		if err := raiseLoopback(); err != nil {
			return fmt.Errorf("bringing up the loopback: %w", err)
		}
		// The network is private, so the server may safely listen on low ports such as 80.
		_ = os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0)
	}
	if s.plan.Layers.AsNobody {
		// The server must own its pipes, or it could not open /dev/stderr.
		for fd := range 3 {
			if err := unix.Fchown(fd, Nobody, Nobody); err != nil {
				return fmt.Errorf("handing over the streams: %w", err)
			}
		}
	}
	return s.enterRoot()
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

// relay gives the scanner sockets of the server's network. A socket stays in the network where
// it was made, so the scanner can connect it and no bytes need copying.
func relay() {
	requests := os.NewFile(RelayFD, "relay")
	defer requests.Close()
	for family := make([]byte, 1); ; {
		if _, err := requests.Read(family); err != nil {
			return
		}
		fd, err := unix.Socket(int(family[0]), unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			_, _ = requests.Write(family)
			continue
		}
		err = unix.Sendmsg(RelayFD, family, unix.UnixRights(fd), nil, 0)
		unix.Close(fd)
		if err != nil {
			return
		}
	}
}

// limitTasks has the kernel stop a fork bomb that is too quick for the warden's checks. The
// server inherits the limit. The returned function raises it again for the warden.
func (s *server) limitTasks() (ease func()) {
	tasks := uint64(s.plan.Limits.Tasks) + spareTasks
	limit := unix.Rlimit{Cur: tasks, Max: tasks + spareTasks}
	// Before Linux 5.14, or without a user namespace, the kernel's count takes
	// in all the user's other processes.
	if s.plan.Limits.Tasks == 0 || s.plan.Layers.Namespaces&unix.CLONE_NEWUSER == 0 || !kernelAtLeast(5, 14) ||
		unix.Setrlimit(unix.RLIMIT_NPROC, &limit) != nil {
		return func() {}
	}
	limit.Cur = limit.Max
	return func() { _ = unix.Setrlimit(unix.RLIMIT_NPROC, &limit) }
}

func kernelAtLeast(major, minor int) bool {
	var name unix.Utsname
	var first, second int
	if unix.Uname(&name) != nil {
		return false
	}
	_, _ = fmt.Sscanf(unix.ByteSliceToString(name.Release[:]), "%d.%d", &first, &second)
	return first > major || first == major && second >= minor
}

// execConfined restricts the calling thread for good, and starts the server from it.
func (s *server) execConfined() error {
	layers := s.plan.Layers
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("forbidding new privileges: %w", err)
	}
	if layers.Landlock > 0 {
		if err := restrictAccess(s.plan); err != nil {
			return fmt.Errorf("applying Landlock: %w", err)
		}
	}
	if err := dropCapabilities(layers.AsNobody); err != nil {
		return fmt.Errorf("dropping capabilities: %w", err)
	}
	if layers.Seccomp {
		if err := filterSyscalls(s.plan); err != nil {
			return fmt.Errorf("applying seccomp: %w", err)
		}
	}
	var attributes syscall.SysProcAttr
	if layers.AsNobody {
		attributes.Credential = &syscall.Credential{Uid: Nobody, Gid: Nobody}
	}
	return s.exec(&attributes)
}

// dropCapabilities gives up every capability. If the server is to run as another user, it
// keeps the two that changing user needs, and the change then clears them.
func dropCapabilities(changingUser bool) error {
	for capability := uintptr(0); ; capability++ {
		// EINVAL means that there are no more capabilities. EPERM means that the warden had
		// none to give up, and no_new_privs then stops the server from gaining any.
		err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.EPERM) {
			break
		}
		if err != nil {
			return err
		}
	}
	var sets [2]unix.CapUserData
	if changingUser {
		const kept = 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID
		sets[0] = unix.CapUserData{Effective: kept, Permitted: kept}
	}
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
}
