package list

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/login"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/protocol"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
)

// RenewalError says why a saved login could not be renewed.
type RenewalError struct{ Err error }

func (e *RenewalError) Error() string { return e.Err.Error() }
func (e *RenewalError) Unwrap() error { return e.Err }

// Hosted lists the tools of a remote server, signed in if logins has a grant for
// it. The caller must call endSession, which may take a request to the server.
func (l *Lister) Hosted(ctx context.Context, logins login.File, pace *rate.Limiter) (o *Outcome, endSession func()) {
	o, route := &Outcome{Scrub: l.Job.Scrubber()}, web.Options{Rate: pace}
	grant := l.savedLogin(logins)
	if grant == nil {
		return o, l.Visit(ctx, o, route)
	}
	o.SignedIn, endSession = true, func() {}
	o.Scrub.Add(grant.Secrets()...)
	// A token is renewed at most once: when it is about to expire, or when the server turns it down.
	renew := grant.ExpiresWithin(0) || grant.RefreshToken != "" && grant.ExpiresWithin(l.Job.Timeout)
	for ; ; renew = true {
		if renew {
			var err error
			if grant, err = l.renewLogin(ctx, logins, grant); err != nil {
				// Without the login the server might list fewer tools, which would look like a
				// change by its vendor.
				o.Listing = &protocol.Listing{Phase: PhaseConfig, Err: cmp.Or[error](ctx.Err(), &RenewalError{err})}
				return o, endSession
			}
			o.Scrub.Add(grant.Secrets()...)
		}
		endSession()
		route.Bearer = grant.AccessToken
		endSession = l.Visit(ctx, o, route)
		if refusal := o.Unauthorized(); renew || refusal == nil || refusal.Code != http.StatusUnauthorized || grant.RefreshToken == "" {
			return o, endSession
		}
	}
}

// Visit lists a remote server's tools into o. Of route, the caller sets only Rate and Bearer.
func (l *Lister) Visit(ctx context.Context, o *Outcome, route web.Options) (endSession func()) {
	started := time.Now()
	timed, c := clock.Start(ctx, l.Job.Timeout)
	defer c.Stop()
	route.URL, route.OnCookie = l.Job.URL, o.Scrub.AddCookie
	route.AllowPrivate, route.AllowLoopback = l.Job.AllowPrivate, l.AllowLoopback
	o.Listing, endSession = l.overHTTPWithRetries(timed, route, l.options(c))
	if o.Err != nil && ctx.Err() != nil {
		o.Err = context.Canceled
	}
	o.Took = time.Since(started)
	return endSession
}

// Unauthorized returns the server's reply if it was HTTP 401 or 403, and otherwise nil.
func (o *Outcome) Unauthorized() *protocol.StatusError {
	if status, ok := errors.AsType[*protocol.StatusError](o.Err); ok && (status.Code == http.StatusUnauthorized || status.Code == http.StatusForbidden) {
		return status
	}
	return nil
}

// savedLogin returns nil if nobody has signed in to the entry.
func (l *Lister) savedLogin(logins login.File) *login.Grant {
	if _, err := l.Job.LoginAddress(); err != nil || logins == "" {
		return nil
	}
	grant, err := logins.Find(login.KeyOf(l.Job.Name, l.Job.URL))
	if err != nil {
		l.Launcher.Warn("logins", "no server is signed in to: "+err.Error())
	}
	return grant
}

func (l *Lister) renewLogin(ctx context.Context, logins login.File, stale *login.Grant) (*login.Grant, error) {
	client := l.IssuerClient()
	defer client.CloseIdleConnections()
	return logins.Renew(ctx, client, stale)
}

// IssuerClient returns a client for the server's OAuth issuer. It refuses the same private
// addresses as the entry does, because the server chooses the issuer's address.
func (l *Lister) IssuerClient() *http.Client {
	client := web.Client(web.Options{AllowPrivate: l.Job.AllowPrivate, AllowLoopback: l.AllowLoopback, UserAgent: l.UserAgent})
	client.Timeout = login.RequestWait
	return client
}
