//go:build linux || darwin

// Package warden is the process that stands between the scanner and a server.
// It builds the sandbox, starts the server, watches its limits, and kills all
// that it started when the server exits or the scanner lets go or dies.
//
// The scanner starts its own binary under the name Name, and this package's
// init takes over. It must not import net or anything else that initialises
// late, so that it runs ahead of the program's heavier packages.
package warden

import "syscall"

// Name is the argv[0] that makes a process the warden.
const Name = "mcpsurvey-warden"

// The descriptors that the warden inherits, after the server's three streams.
const (
	// ControlFD carries one Plan in, then a Started and an Ended out, as gobs.
	// End of input is the order to kill.
	ControlFD = 3 + iota
	// RelayFD answers each byte, an address family, with a new TCP socket of
	// the server's network.
	RelayFD
	// FirstTreeFD is the first of the detached mounts that a Bind may name.
	FirstTreeFD
)

// The server's writable folders, where it has a root of its own.
const (
	Home = "/throwaway/home"
	Temp = "/throwaway/tmp"
)

// Nobody is the user and group that root's servers run as.
const Nobody = 65534

// A Plan is all that the warden needs to know.
type Plan struct {
	// Path is the program. If it is empty the sandbox is built as a trial.
	Path      string
	Argv, Env []string
	Dir       string
	// Image says that Path and Dir have yet to be looked up, within the view.
	Image bool
	// Scratch is a host folder to measure, and to remove at the end.
	Scratch string
	// Graceful gives the program a moment to pass a termination on.
	Graceful bool
	Limits   Limits

	Layers Layers
	View   View
	// Network allows the host's network. Listen allows accepting connections
	// even where there is no private network to do it in.
	Network, Listen bool
	// Sealed has the warden hand over the interior on RelayFD, and wait there for
	// a byte before it starts the program.
	Sealed bool
}

// Limits bound the server with all its descendants. Zero is no bound.
type Limits struct {
	// Tasks counts processes and threads, as the kernel does.
	Tasks                     int
	MemoryBytes, ScratchBytes int64
	// WrittenBytes counts every write, whether to a file or to a pipe.
	WrittenBytes int64
	// The sizes in words come ready made, since the package that words them
	// would delay the warden's start.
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
	// Exec says that the sandbox stood, and the program was what failed.
	Exec  bool
	Errno syscall.Errno
}

// Ended reports how the server ended, once all its descendants are killed.
type Ended struct {
	Exit string
	// Signalled says that it did not exit by itself, and AtLimit that it had reached a limit.
	Signalled, AtLimit bool
}
