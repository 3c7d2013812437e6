package warden

import (
	"errors"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The filter is assembled here because go-seccomp-bpf builds its tables of
// system calls at start-up, which every run of the scanner would pay for.

// These are offsets in the kernel's seccomp_data. An argument's low half comes first.
const (
	callNumber   = 0
	architecture = 4
	firstArg     = 16
	secondArg    = 24
)

type filter = []unix.SockFilter

func load(offset uint32) filter {
	return filter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

func answer(action uint32) filter { return filter{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

func allow() filter { return answer(unix.SECCOMP_RET_ALLOW) }

func refuse(errno unix.Errno) filter { return answer(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// when runs body, which must end in an answer, if the loaded word passes the test.
func when(test uint16, value uint32, body ...filter) filter {
	steps := slices.Concat(body...)
	return append(filter{{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(steps))}}, steps...)
}

// whenAny runs body if the loaded word is one of the values.
func whenAny(values []uint32, body filter) filter {
	var steps filter
	for _, value := range values {
		steps = append(steps, when(unix.BPF_JEQ, value, body)...)
	}
	return steps
}

// auditArchitecture returns the kernel's code for this architecture, or zero if the filter
// does not support it. The filter needs a little-endian machine without the socketcall system
// call, which would hide a socket's family.
func auditArchitecture() uint32 {
	switch runtime.GOARCH {
	case "amd64":
		return unix.AUDIT_ARCH_X86_64
	case "arm64":
		return unix.AUDIT_ARCH_AARCH64
	case "riscv64":
		return unix.AUDIT_ARCH_RISCV64
	}
	return 0
}

// SeccompAvailable reports whether system calls can be filtered.
func SeccompAvailable() bool {
	// The call passes no filter. A kernel that supports filters answers EFAULT, and any other
	// answers EINVAL.
	return auditArchitecture() != 0 && errors.Is(unix.Prctl(unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, 0, 0, 0), unix.EFAULT)
}

func syscallRules(plan Plan) filter {
	// These calls fail as if the kernel lacked them, so runtimes fall back on others. io_uring
	// and clone3 hide their arguments from the filter. The rest hold memory that the memory
	// limit cannot see.
	missing := []uint32{
		unix.SYS_IO_URING_SETUP, unix.SYS_CLONE3,
		unix.SYS_MEMFD_CREATE, unix.SYS_SHMGET, unix.SYS_MSGGET, unix.SYS_SEMGET,
	}
	forbidden := []uint32{
		unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT,
		unix.SYS_OPEN_TREE, unix.SYS_MOVE_MOUNT, unix.SYS_FSOPEN, unix.SYS_MOUNT_SETATTR, unix.SYS_OPEN_BY_HANDLE_AT,
		unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD,
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
		unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG,
	}
	const (
		x32Call    = 1 << 30
		socketType = 0xf
	)
	return slices.Concat(
		load(architecture),
		filter{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: auditArchitecture(), Jt: 1}},
		answer(unix.SECCOMP_RET_KILL_PROCESS),
		load(callNumber),
		when(unix.BPF_JGE, x32Call, refuse(unix.ENOSYS)),
		whenAny(missing, refuse(unix.ENOSYS)),
		whenAny(forbidden, refuse(unix.EPERM)),
		// Only a new user namespace is refused. The other kinds need a capability, which the
		// server could gain only in a user namespace.
		when(unix.BPF_JEQ, unix.SYS_CLONE, load(firstArg), when(unix.BPF_JSET, unix.CLONE_NEWUSER, refuse(unix.EPERM)), allow()),
		when(unix.BPF_JEQ, unix.SYS_SOCKET, socketRules(plan)),
		when(unix.BPF_JEQ, unix.SYS_SOCKETPAIR,
			load(firstArg),
			when(unix.BPF_JEQ, unix.AF_UNIX,
				load(secondArg), filter{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: socketType}},
				whenAny([]uint32{unix.SOCK_STREAM, unix.SOCK_SEQPACKET}, allow()),
				// One of a pair of datagram sockets can still send to any address.
				unixSocketRule(plan)),
			refuse(unix.EAFNOSUPPORT)),
		allow(),
	)
}

// socketRules allows only listed socket families, since some others, such as vsock, ignore
// network namespaces.
func socketRules(plan Plan) filter {
	internet := allow()
	if plan.sharesNetwork() && !plan.Listen {
		internet = refuse(unix.EACCES)
	}
	const thirdArg = secondArg + 8
	return slices.Concat(
		load(firstArg),
		whenAny([]uint32{unix.AF_INET, unix.AF_INET6}, internet),
		when(unix.BPF_JEQ, unix.AF_UNIX, unixSocketRule(plan)),
		// Listing the network's interfaces takes a routing socket.
		when(unix.BPF_JEQ, unix.AF_NETLINK, load(thirdArg), when(unix.BPF_JEQ, unix.NETLINK_ROUTE, allow()), refuse(unix.EPROTONOSUPPORT)),
		refuse(unix.EAFNOSUPPORT),
	)
}

func unixSocketRule(plan Plan) filter {
	if plan.Layers.ScopesSockets() {
		return allow()
	}
	return refuse(unix.EACCES)
}

// filterSyscalls puts the calling thread under the filter.
func filterSyscalls(plan Plan) error {
	rules := syscallRules(plan)
	program := unix.SockFprog{Len: uint16(len(rules)), Filter: &rules[0]}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
}
