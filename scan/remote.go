package scan

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/login"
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

	o, route := &outcome{scrub: j.scrubber()}, web.Options{Rate: pace}
	grant := s.savedLogin(j)
	if grant == nil {
		endSession = s.listRemote(ctx, j, o, route)
		return j.recordRemote(o, false)
	}
	o.scrub.Add(grant.Secrets()...)
	// A token is renewed once at most: when it is about to run out, or when it is turned down.
	renew := grant.ExpiresWithin(0) || grant.RefreshToken != "" && grant.ExpiresWithin(j.timeout())
	for ; ; renew = true {
		if renew {
			if grant, err = s.renewLogin(ctx, j, grant); err != nil {
				// Listing without it could pass a shorter list off as the vendor's change.
				return j.recordFailedRenewal(o, cmp.Or(ctx.Err(), err))
			}
			o.scrub.Add(grant.Secrets()...)
		}
		endSession()
		route.Bearer = grant.AccessToken
		endSession = s.listRemote(ctx, j, o, route)
		if refusal := turnedAway(o.Err); renew || refusal == nil || refusal.Code != http.StatusUnauthorized || grant.RefreshToken == "" {
			return j.recordRemote(o, true)
		}
	}
}

// listRemote fills in o.Listing. Of route, the caller gives only Rate and Bearer.
func (s *scanner) listRemote(ctx context.Context, j *job, o *outcome, route web.Options) (endSession func()) {
	started := time.Now()
	timed, c := clock.Start(ctx, j.timeout())
	defer c.Stop()
	route.URL, route.OnCookie = j.URL, o.scrub.AddCookie
	route.AllowPrivate, route.AllowLoopback = j.AllowPrivate || s.AllowPrivate, s.AllowLoopback
	for handshake := (protocol.Handshake{}); ; handshake = *o.Retry {
		if o.Listing, endSession = s.listOverHTTP(timed, j, route, s.protocolOptions(j, c, handshake)); o.Retry == nil || timed.Err() != nil {
			break
		}
		endSession()
	}
	if o.Err != nil && ctx.Err() != nil {
		o.Err = context.Canceled
	}
	o.took = time.Since(started)
	return endSession
}

// savedLogin returns nil if the entry is not signed in to.
func (s *scanner) savedLogin(j *job) *login.Grant {
	if _, err := j.loginAddress(); err != nil || s.LoginFile == "" {
		return nil
	}
	grant, err := login.File(s.LoginFile).Find(login.KeyOf(j.Name, j.URL))
	if err != nil {
		s.warn("logins", "no server is signed in to: "+err.Error())
	}
	return grant
}

func (s *scanner) renewLogin(ctx context.Context, j *job, stale *login.Grant) (*login.Grant, error) {
	client := s.issuerClient(j)
	defer client.CloseIdleConnections()
	return login.File(s.LoginFile).Renew(ctx, client, stale)
}

func (j *job) recordRemote(o *outcome, signedIn bool) *manifest.Manifest {
	m := j.record(o)
	m.Origin.Credentials = m.Origin.Credentials || signedIn
	if _, err := j.loginAddress(); m.Status == manifest.AuthRequired && err == nil {
		m.NextStep += " If it uses OAuth, run mcpsurvey login with its name in the corpus."
		if signedIn {
			m.NextStep = signInAgain
		}
	}
	return m
}

const signInAgain = "Sign in again: run mcpsurvey login with the entry's name."

func (j *job) recordFailedRenewal(o *outcome, err error) *manifest.Manifest {
	if errors.Is(err, context.Canceled) {
		return j.failed("", err)
	}
	m := j.blank()
	m.Status, m.Phase, m.Origin.Credentials = manifest.AuthRequired, phaseConfig, true
	m.Error, m.NextStep = o.sentence(err.Error()), signInAgain
	if !errors.Is(err, login.ErrLapsed) {
		m.Error, m.NextStep = "the saved login could not be renewed: "+m.Error, "Try again with --retry-failed."
	}
	// The path of the token file is the user's own, and captures are published.
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		m.Error, m.NextStep = "the file of logins could not be written: "+cause.Err.Error(), "Keep it in a folder that the scan can write to."
	}
	return m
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
