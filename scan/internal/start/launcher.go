package start

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// A Launcher starts the servers of one scan. It is safe for concurrent use.
type Launcher struct {
	*Pool
	// Isolation reports the best sandbox that this machine can give.
	Isolation func() manifest.Isolation
	// Warn tells the user something, at most once for each topic.
	Warn func(topic, message string)

	// ports holds a Semaphore for each fixed port on the host's network.
	ports sync.Map
}

// Error says why a server could not be launched. NextStep may be empty.
type Error struct {
	Err      error
	NextStep string
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// FullSandbox reports whether the job's server will run in the full sandbox.
func (l *Launcher) FullSandbox(j *resolve.Job) bool {
	return j.Sandbox != resolve.SandboxOff && len(j.Wrapper) == 0 && l.Isolation().Level == "full"
}

// Offline reports whether the job's server will be cut off from every network.
func (l *Launcher) Offline(j *resolve.Job) bool { return !j.Network && l.FullSandbox(j) }

// Check returns an error if the job's server cannot be launched on this machine,
// so that its package is not installed in vain.
func (l *Launcher) Check(j *resolve.Job) error {
	if l.FullSandbox(j) {
		return nil
	}
	if j.Kind == corpus.OCI {
		return &Error{errors.New("an image runs only in the full sandbox"), "Scan on a Linux machine that allows the sandbox, and leave the sandbox on."}
	}
	missing := slices.DeleteFunc(slices.Clone(l.Isolation().Missing), func(guard string) bool { return guard == "network" && j.Network })
	if j.Sandbox == resolve.SandboxRequire && len(j.Wrapper) == 0 && len(missing) > 0 {
		return &Error{Err: fmt.Errorf("%w (missing: %s; %s)", sandbox.ErrUnavailable, strings.Join(missing, ", "), sandbox.Obstacle())}
	}
	return nil
}

// claimPort makes servers that share the host's network take turns at a fixed
// port, and makes sure that nothing else already listens there. It calls waiting
// before it waits for another server.
func (l *Launcher) claimPort(ctx context.Context, j *resolve.Job, waiting func()) (release func(), err error) {
	parsed, err := url.Parse(j.URL)
	if j.URL == "" || err != nil || l.Offline(j) {
		return func() {}, nil // A URL with PortMarker does not parse, and gets a free port.
	}
	address := web.Address(parsed)
	_, port, _ := net.SplitHostPort(address)
	turn, contested := l.ports.LoadOrStore(port, make(Semaphore, 1))
	if contested {
		waiting()
	}
	if release, err = turn.(Semaphore).Acquire(ctx); err != nil {
		return release, err
	}
	listener, err := net.Listen("tcp", address)
	if err == nil {
		return release, listener.Close()
	}
	const inUseOnWindows = syscall.Errno(10048)
	if errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, inUseOnWindows) {
		return release, &Error{fmt.Errorf("port %s is already in use", port),
			"Stop what listens there, or write {port} in the url and wherever the server is told its port."}
	}
	return release, nil
}

// ProcAdvice explains what a sandbox without /proc does to servers.
const ProcAdvice = "servers get an empty /proc on this machine, which stops Java and some Node.js servers; docs/sandbox.md names the container setting that helps"

// LacksProc reports whether a server in this sandbox had no /proc to read.
func LacksProc(got manifest.Isolation) bool { return got.Level == "full" && sandbox.LacksProc() }

// warnOfIsolation tells the user when the sandbox lacks /proc, and when the setting
// auto got less than the full sandbox.
func (l *Launcher) warnOfIsolation(mode string, got manifest.Isolation) {
	if LacksProc(got) {
		l.Warn("proc", ProcAdvice)
	}
	if mode != resolve.SandboxAuto || got.Level != "partial" && got.Level != "none" {
		return
	}
	message := "servers run without a sandbox on this machine"
	if got.Level == "partial" {
		message = "servers run in a partial sandbox on this machine"
	}
	if len(got.Missing) > 0 {
		message += " (missing: " + strings.Join(got.Missing, ", ") + ")"
	}
	if obstacle := sandbox.Obstacle(); obstacle != "" {
		message += ": " + obstacle
	}
	l.Warn("isolation", message+"; --sandbox require refuses to launch them instead")
}
