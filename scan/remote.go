package scan

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/protocol"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func (s *scanner) captureRemote(ctx context.Context, j *job, slots semaphore, pace *rate.Limiter) *manifest.Manifest {
	endSession := func() {}
	defer func() { endSession() }()
	release, err := slots.acquire(ctx)
	defer release()
	if err != nil {
		return j.failed("", err)
	}
	s.announce("capturing", j)

	started := time.Now()
	timed, c := clock.Start(ctx, j.timeout())
	defer c.Stop()
	o := &outcome{scrub: j.scrubber()}
	route := web.Options{URL: j.URL, AllowPrivate: j.AllowPrivate || s.AllowPrivate, AllowLoopback: s.AllowLoopback, Rate: pace, OnCookie: o.scrub.AddCookie}
	for handshake := (protocol.Handshake{}); ; handshake = *o.Retry {
		endSession()
		o.Listing, endSession = s.listOverHTTP(timed, j, route, s.protocolOptions(j, c, handshake))
		if o.Retry == nil || timed.Err() != nil {
			break
		}
	}
	if o.Err != nil && ctx.Err() != nil {
		o.Err = context.Canceled
	}
	o.took = time.Since(started)
	return j.record(o)
}

// listOverHTTP serves remote and launched servers alike. endSession ends the
// session and its connections.
func (s *scanner) listOverHTTP(ctx context.Context, j *job, route web.Options, o protocol.Options) (l *protocol.Listing, endSession func()) {
	route.Headers, route.Clock, route.UserAgent = j.Headers, o.Clock, s.userAgent()
	transport, err := web.New(route)
	if err != nil {
		return &protocol.Listing{Phase: phaseConfig, Err: &configError{err}}, func() {}
	}
	o.ProbeWait = min(5*time.Second, j.timeout()/3)
	l = protocol.HTTP(ctx, transport.Endpoint(), j.Transport, transport, o)
	l.Quirks = append(l.Quirks, transport.Quirks()...)
	return l, func() {
		l.Close()
		transport.Close()
	}
}

func (s *scanner) protocolOptions(j *job, c *clock.Clock, handshake protocol.Handshake) protocol.Options {
	return protocol.Options{Version: s.Version, Limits: j.limits(), Handshake: handshake, Clock: c, Lease: j.lease}
}
