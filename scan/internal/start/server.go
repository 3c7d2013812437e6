package start

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/protocol"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/scrub"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/standin"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
)

// exitGrace is how far apart a server's exit and the end of its output may be.
const exitGrace = 2 * time.Second

// ExitError reports a server that ended by itself.
type ExitError struct {
	// How is the system's account, such as "exit status 1".
	How string
	// AtLimit says that the sandbox stopped the server at one of its limits.
	AtLimit, Signalled bool
}

func (e *ExitError) Error() string { return "the server exited (" + e.How + ")" }

// A Server is one launched server process.
type Server struct {
	*sandbox.Process
	// URL is the plan's, with its port filled in.
	URL   string
	Scrub *scrub.Scrubber
	// Clock measures the launch against its timeout.
	Clock *clock.Clock
	// Log collects standard error, and Stray any standard output that is not an MCP message.
	Log, Stray diagnose.Tail
	// Requests stays empty unless the server has a fake network.
	Requests Requests
	// EndTurn lets the next server start while this one keeps running.
	EndTurn func()

	// cleanup runs in reverse order when the server is closed.
	cleanup []func()
}

// Start waits for the server's turn, calls admitted, and launches it. The context
// that it returns ends at the timeout or soon after the server exits. admitted may
// be called more than once. The caller must Close the server.
func (l *Launcher) Start(ctx context.Context, j *resolve.Job, plan Plan, timeout time.Duration, admitted func()) (context.Context, *Server, error) {
	s := &Server{}
	if err := l.launch(ctx, j, plan, s, admitted); err != nil {
		s.Close()
		return ctx, nil, err
	}
	ctx, s.Clock = clock.Start(ctx, timeout)
	ctx, hangUp := context.WithCancelCause(ctx)
	var watchers sync.WaitGroup
	s.cleanup = append(s.cleanup, watchers.Wait, s.Clock.Stop, func() { hangUp(nil) })
	watchers.Go(func() { l.supervise(ctx, s) })
	watchers.Go(func() {
		select {
		case <-s.Done():
			// The server has exited, but a child may hold its output open for ever. Answers
			// may still be in the pipe, so it is read a little longer.
			defer s.Clock.Pause()()
			_ = clock.Sleep(ctx, exitGrace)
			hangUp(protocol.ErrClosed)
		case <-ctx.Done():
		}
	})
	return ctx, s, nil
}

func (l *Launcher) launch(ctx context.Context, j *resolve.Job, plan Plan, s *Server, admitted func()) error {
	freePort, err := l.claimPort(ctx, j, admitted)
	if s.cleanup = append(s.cleanup, freePort); err != nil {
		return err
	}
	// The server must fit under the limit on running servers, and then under the limit on
	// starting ones.
	leave, err := l.Alive.Acquire(ctx)
	if s.cleanup = append(s.cleanup, leave); err != nil {
		return err
	}
	s.EndTurn, err = l.Starting.Acquire(ctx)
	if s.cleanup = append(s.cleanup, s.EndTurn); err != nil {
		return err
	}
	admitted()
	plan, port, err := plan.AssignPort()
	if err == nil && (plan.StandIn || len(plan.Files) > 0) {
		err = s.seal(&plan)
	}
	if err == nil {
		// In a network of its own, any server can safely be reached at an address that it logs.
		plan.Stderr, plan.Relay = &s.Log, plan.Relay || l.Offline(j)
		s.Process, err = sandbox.Start(ctx, plan.Spec)
	}
	if err != nil {
		return &Error{Err: err}
	}
	s.URL, s.Scrub = plan.URL, j.Scrubber(plan.SteadyNames(s.Home, port)...)
	s.cleanup = append(s.cleanup, func() {
		if err := s.Process.Close(); err != nil {
			l.Warn("cleanup", "cleaning up after "+j.Name+" failed: "+s.Scrub.Text(err.Error()))
		}
	})
	l.warnOfIsolation(plan.Mode, s.Isolation)
	return nil
}

func (s *Server) seal(plan *Plan) error {
	var witness standin.Witness
	if plan.StandIn {
		witness = &s.Requests
	}
	seal, err := NewSeal(&plan.Spec, plan.Files, witness)
	if err == nil {
		s.cleanup = append(s.cleanup, seal.Close)
	}
	return err
}

// Close kills the server and waits for it, after which Log is complete.
func (s *Server) Close() {
	for _, undo := range slices.Backward(s.cleanup) {
		undo()
	}
	s.cleanup = nil
}

// AwaitExit gives a server that has hung up a moment to exit. It returns nil if
// the server is still running after that.
func (s *Server) AwaitExit(ctx context.Context) *ExitError {
	select {
	case <-s.Done():
	case <-ctx.Done():
	case <-time.After(exitGrace):
	}
	if s.Exit() == "" {
		return nil
	}
	return &ExitError{How: s.Exit(), AtLimit: s.AtLimit(), Signalled: s.Signalled()}
}

// AwaitListener returns once the process accepts connections at the endpoint's port.
func AwaitListener(ctx context.Context, process *sandbox.Process, endpoint string) error {
	if _, err := url.Parse(endpoint); err != nil {
		return &resolve.ConfigError{Err: errors.New("the url is not a valid http or https address")}
	}
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 40*time.Millisecond) {
		if Listening(ctx, process, endpoint) {
			return nil
		}
		select {
		case <-process.Done():
			return protocol.ErrClosed
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// Listening reports whether the process accepts connections at the endpoint's port.
func Listening(ctx context.Context, process *sandbox.Process, endpoint string) bool {
	parsed, err := url.Parse(endpoint)
	if err != nil {
		return false
	}
	conn, err := process.Dial(ctx, web.Address(parsed))
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}
