package list

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/protocol"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
)

const (
	// shutdownGrace is how long a server may keep running after its input is closed.
	shutdownGrace = 400 * time.Millisecond
	// floodBytes is the amount of output that counts as a flood.
	floodBytes = 1 << 20
)

// AfterTimeout returns the timeout for a launch that follows one which timed out.
func AfterTimeout(timeout time.Duration) time.Duration { return min(timeout/2, 10*time.Second) }

// Launched launches the server and lists its tools. If another handshake may fare
// better, it launches the server again. The server is gone on return.
func (l *Lister) Launched(ctx context.Context, plan start.Plan, timeout time.Duration) *Outcome {
	var timedOut *Outcome
	var took time.Duration
	for handshake := (protocol.Handshake{}); ; {
		o := l.launchOnce(ctx, plan, timeout, handshake)
		took += o.Took
		if o.Err == nil || o.Retry == nil || ctx.Err() != nil {
			// The retry had less time, so the first launch's timeout is the failure to report.
			if timedOut != nil && o.Err != nil && o.Phase != PhaseList {
				o = timedOut
			}
			o.Took = took
			return o
		}
		if handshake = *o.Retry; errors.Is(o.Err, clock.ErrTimeout) {
			if timeout = AfterTimeout(timeout); timedOut == nil {
				timedOut = o
			}
		}
	}
}

func (l *Lister) launchOnce(ctx context.Context, plan start.Plan, timeout time.Duration, handshake protocol.Handshake) *Outcome {
	ctx, server, err := l.Launcher.Start(ctx, l.Job, plan, timeout, l.Admitted)
	if err != nil {
		return Failed(l.Job, PhaseLaunch, err)
	}
	o := &Outcome{Isolation: server.Isolation, Scrub: server.Scrub}
	l.converse(ctx, server, handshake, o)
	o.Stderr, o.Stdout = server.Log.Text(o.Scrub), server.Stray.Text(o.Scrub)
	o.Requests = server.Requests.Lines()
	if server.Log.Total() > floodBytes {
		o.Quirks = append(o.Quirks, "stderr-flood")
	}
	return o
}

// converse fills in o.Listing and closes the server.
func (l *Lister) converse(ctx context.Context, server *start.Server, handshake protocol.Handshake, o *Outcome) {
	var reading sync.WaitGroup
	defer reading.Wait()
	defer server.Close()

	started, options := time.Now(), l.options(server.Clock)
	options.Handshake, options.Launched, options.Listed = handshake, true, server.EndTurn
	if server.URL == "" {
		o.Listing, o.LoggedURL = l.onStdio(ctx, server, options)
		defer o.Close()
	} else {
		reading.Go(func() { _, _ = io.Copy(&server.Stray, server.Stdout) })
		o.Listing = &protocol.Listing{Phase: PhaseLaunch, Err: start.AwaitListener(ctx, server.Process, server.URL)}
		if o.Err == nil {
			var endSession func()
			o.Listing, endSession = l.overHTTP(ctx, web.Options{URL: server.URL, Relay: server.Dial, OnCookie: o.Scrub.AddCookie}, options)
			defer endSession()
		}
	}
	o.Took = time.Since(started)

	if _, dropped := errors.AsType[*web.NetError](o.Err); dropped || errors.Is(o.Err, protocol.ErrClosed) {
		if exit := server.AwaitExit(ctx); exit != nil {
			o.Err = exit
		}
	}
	if o.Err == nil && o.Transport == "stdio" && len(l.Job.Wrapper) == 0 && outlivesStdin(ctx, server) {
		o.Quirks = append(o.Quirks, "outlives-stdin")
	}
}

// onStdio lists the tools over the server's standard streams. If the server answers
// at an address in its log instead, onStdio returns that listing and that address.
func (l *Lister) onStdio(ctx context.Context, server *start.Server, options protocol.Options) (*protocol.Listing, string) {
	stdioCtx, abandonStdio := context.WithCancel(ctx)
	defer abandonStdio()
	logCtx, stopFollowing := context.WithCancel(ctx)
	var following sync.WaitGroup
	var overHTTP *protocol.Listing
	var address string
	// On the host's network, a logged address could belong to any of the user's services.
	if l.Launcher.Offline(l.Job) {
		following.Go(func() {
			if overHTTP, address = l.followLog(logCtx, server); overHTTP != nil {
				abandonStdio()
			}
		})
	}
	options.ProbeWait = min(time.Second, l.Job.Timeout/4)
	options.Listed = func() { stopFollowing(); server.EndTurn() }
	listing := protocol.Stdio(stdioCtx, server.Process, &server.Stray, options)
	stopFollowing()
	if following.Wait(); overHTTP == nil || listing.Err == nil {
		return listing, ""
	}
	listing.Close()
	return overHTTP, address
}

// outlivesStdin closes the server's input, which is how the protocol asks it to
// stop, and reports whether it keeps running.
func outlivesStdin(ctx context.Context, server *start.Server) bool {
	_ = server.Stdin.Close()
	for since := server.Clock.Elapsed(); server.Clock.Elapsed()-since < shutdownGrace; {
		select {
		case <-server.Done():
			return false
		case <-ctx.Done():
			return false
		case <-time.After(shutdownGrace / 4):
		}
	}
	return true
}

// Output runs the program with its input closed, and returns what it prints.
func (l *Lister) Output(ctx context.Context, plan start.Plan, timeout time.Duration) string {
	ctx, server, err := l.Launcher.Start(ctx, l.Job, plan, timeout, l.Admitted)
	if err != nil {
		return ""
	}
	_ = server.Stdin.Close()
	stop := context.AfterFunc(ctx, func() { _ = server.Stdout.Close() })
	defer stop()
	_, _ = io.Copy(&server.Log, io.LimitReader(server.Stdout, floodBytes))
	_ = server.AwaitExit(ctx)
	server.Close()
	return server.Log.Text(server.Scrub)
}
