// Package warden is the process that stands between the scanner and a server. It builds the
// sandbox, starts the server and watches its limits. It kills all that it started when the
// server exits, or when the scanner disconnects or dies.
//
// The scanner starts its own binary with Name as argv[0], and this package's init function
// takes over. The package must not import net or anything else that is initialised late, so
// that it runs before the program's heavier packages do.
package warden

import "syscall"

// Name is the argv[0] that makes a process the warden.
const Name = "mcpsurvey-warden"

// The warden inherits these descriptors, after the server's three streams.
const (
	// On ControlFD the warden reads one Plan, and writes a Started and an Ended, all as gobs.
	// When the input ends, it kills the server.
	ControlFD = 3 + iota
	// On RelayFD the scanner sends a byte that names an address family. The warden replies
	// with a new TCP socket of the server's network.
	RelayFD
	// FirstTreeFD is the first of the detached mounts that a Bind may name.
	FirstTreeFD
)

// These are the server's home and temporary folders when the sandbox has namespaces.
const (
	Home = "/throwaway/home"
	Temp = "/throwaway/tmp"
)

// Nobody is the user and group that root's servers run as.
const Nobody = 65534

// A Plan is all that the warden needs to know.
type Plan struct {
	// Path is the program. If it is empty, the sandbox is built only to test that it can be.
	Path      string
	Argv, Env []string
	Dir       string
	// Image says that Path and Dir are inside an image, and have yet to be looked up there.
	Image bool
	// Scratch is a host folder to measure, and to remove at the end.
	Scratch string
	// Graceful sends the program SIGTERM before it is killed, so that a wrapper can stop its
	// container.
	Graceful bool
	Limits   Limits

	Layers Layers
	View   View
	// Network allows the host's network. Listen allows accepting connections
	// even where there is no private network to do it in.
	Network, Listen bool
	// Sealed has the warden send the server's home folder and network sockets on RelayFD, and
	// wait there for a byte before it starts the program.
	Sealed bool
}

// Limits bound the server with all its descendants. Zero is no bound.
type Limits struct {
	// Tasks counts processes and threads, as the kernel does.
	Tasks                     int
	MemoryBytes, ScratchBytes int64
	// WrittenBytes counts every write, whether to a file or to a pipe.
	WrittenBytes int64
	// MemoryText and ScratchText are the limits as they appear in messages. The scanner
	// formats them, because importing the formatting package would slow the warden's start.
	MemoryText, ScratchText string
}

// Layers are the means of confinement to use. The zero value confines nothing.
type Layers struct {
	// Namespaces are the clone flags that the warden was started with. If
	// there are any, mount and PID namespaces are among them.
	Namespaces uintptr
	// AsNobody runs the server as Nobody.
	AsNobody bool
	// Landlock is the version of its interface, or zero.
	Landlock int
	Seccomp  bool
}

// Any reports whether any layer is in use.
func (l Layers) Any() bool { return l != Layers{} }

// NetworkNamespace is Linux's CLONE_NEWNET.
const NetworkNamespace = 0x40000000

// PrivateNetwork reports whether the server has a network of its own.
func (l Layers) PrivateNetwork() bool { return l.Namespaces&NetworkNamespace != 0 }

// ScopesSockets reports whether Landlock can tell the host's Unix sockets from
// the server's own. If not, seccomp has to forbid them all.
func (l Layers) ScopesSockets() bool { return l.Landlock >= 9 }

// A View is the part of the host's files that the server may read. Its paths
// are absolute and lead through no link.
type View struct {
	// Binds are sorted, so that a folder comes before what is in it.
	Binds []Bind
	// Links maps the symbolic links that lead to binds to their targets.
	Links map[string]string
	// Folders must exist, and are empty unless a bind covers them.
	Folders []string
	// Blanks are files within the binds that are to read as empty.
	Blanks []string
}

// A Bind is a file or folder of the host, Source, that is seen read-only at Path.
type Bind struct {
	Path, Source string
	Dir          bool
	// Layered asks for a writable layer on top, in the scratch space.
	Layered bool
	// Tree, if not zero, is the descriptor of a mount prepared by the scanner.
	Tree int
}

// Started reports the launch, which failed if Failure is set.
type Started struct {
	// Pid is the server's, as the warden sees it.
	Pid     int
	Failure string
	// LacksProc says that the server's /proc is empty.
	LacksProc bool
	// Exec says that the sandbox was built, and that starting the program failed.
	Exec  bool
	Errno syscall.Errno
}

// Ended reports how the server ended, once all its descendants are killed.
type Ended struct {
	Exit string
	// Signalled says that it did not exit by itself, and AtLimit that it had reached a limit.
	Signalled, AtLimit bool
}
