// Package list is the stage of a scan that asks a server for its tools, whether
// the server is launched here or hosted elsewhere. The result is an Outcome.
package list

import (
	"context"
	"errors"
	"time"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/protocol"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/scrub"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// These are the phases in which a job can fail, in their order.
const (
	PhaseConfig  = "config"
	PhaseInstall = "install"
	PhaseLaunch  = "launch"
	PhaseConnect = protocol.PhaseConnect
	PhaseList    = protocol.PhaseList
)

// A Lister lists the tools of one job's server, as often as it is asked to.
type Lister struct {
	Job *resolve.Job
	// Lease is the job's share of the memory that a scan's listings may hold.
	Lease    *protocol.Lease
	Launcher *start.Launcher
	// Admitted is called whenever the job stops waiting for its turn to start or contact the
	// server.
	Admitted func()
	// Version and UserAgent identify the scanner to servers.
	Version, UserAgent string
	// AllowLoopback lets a hosted server be on this machine.
	AllowLoopback bool
}

// An Outcome is all that is known of a server after one attempt to list its tools.
// The text in its Listing is not yet masked.
type Outcome struct {
	*protocol.Listing
	Scrub     *scrub.Scrubber
	Isolation manifest.Isolation
	// Stderr and Stdout are the masked ends of a launched server's output.
	Stderr, Stdout string
	// LoggedURL is the address at which the server was listed, if that came from its log.
	LoggedURL string
	// Requests are those that the sandbox's fake network answered, as in "GET /health".
	Requests []string
	// SignedIn says that a saved login was used.
	SignedIn bool
	// Took is how long the attempt took, without the wait to launch and the server's shutdown.
	Took time.Duration
}

// Failed returns the outcome of a job that never reached its server.
func Failed(j *resolve.Job, phase string, err error) *Outcome {
	return &Outcome{Listing: &protocol.Listing{Phase: phase, Err: err}, Scrub: j.Scrubber()}
}

// Said returns all that the server printed or logged, and its error reply if it gave one.
func (o *Outcome) Said() string {
	return o.Stdout + "\n" + diagnose.Plain(o.Log, o.Scrub) + o.Stderr + "\n" + o.errorReply()
}

func (o *Outcome) errorReply() string {
	if reply, ok := errors.AsType[*protocol.ReplyError](o.Err); ok {
		return diagnose.Plain(reply.Message+"\n"+reply.Data, o.Scrub)
	}
	return ""
}

// Diagnosis reads the server's error reply, or what it printed if it gave none.
func (o *Outcome) Diagnosis() diagnose.Report {
	if reply := o.errorReply(); reply != "" {
		return diagnose.Read(reply)
	}
	return diagnose.Read(o.Said())
}

// Refused reports whether a launched server exited by itself or replied with an error.
func (o *Outcome) Refused() bool {
	exit, exited := errors.AsType[*start.ExitError](o.Err)
	_, replied := errors.AsType[*protocol.ReplyError](o.Err)
	return exited && !exit.AtLimit || replied && o.Isolation.Level != ""
}

// Hung reports whether a launched server never answered the handshake.
func (o *Outcome) Hung() bool { return errors.Is(o.Err, clock.ErrTimeout) && o.Phase == PhaseConnect }

// overHTTP lists the tools of a hosted or a launched server. endSession ends the session and
// closes its connections.
func (l *Lister) overHTTP(ctx context.Context, route web.Options, o protocol.Options) (listing *protocol.Listing, endSession func()) {
	route.Headers, route.Clock, route.UserAgent = l.Job.Headers, o.Clock, l.UserAgent
	transport, err := web.New(route)
	if err != nil {
		return &protocol.Listing{Phase: PhaseConfig, Err: &resolve.ConfigError{Err: err}}, func() {}
	}
	o.ProbeWait = min(5*time.Second, l.Job.Timeout/3)
	listing = protocol.HTTP(ctx, transport.Endpoint(), l.Job.Transport, transport, o)
	listing.Quirks = append(listing.Quirks, transport.Quirks()...)
	return listing, func() {
		listing.Close()
		transport.Close()
	}
}

// overHTTPWithRetries is overHTTP, repeated for as long as another handshake may fare better.
func (l *Lister) overHTTPWithRetries(ctx context.Context, route web.Options, o protocol.Options) (listing *protocol.Listing, endSession func()) {
	for {
		if listing, endSession = l.overHTTP(ctx, route, o); listing.Retry == nil || ctx.Err() != nil {
			return listing, endSession
		}
		endSession()
		o.Handshake = *listing.Retry
	}
}

func (l *Lister) options(c *clock.Clock) protocol.Options {
	return protocol.Options{Version: l.Version, Limits: l.Job.Limits, Clock: c, Lease: l.Lease}
}
