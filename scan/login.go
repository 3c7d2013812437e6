package scan

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/login"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/protocol"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// LoginOptions are the settings of Login.
type LoginOptions struct {
	// File is where the tokens go. A scan uses them if it is its LoginFile.
	File string
	// Visit has the user open a page in a browser. It must not wait for them.
	Visit func(page string)
	// ClientID is that of a registered OAuth client, or the https URL of a client
	// metadata document. Without one, a client is registered on the spot.
	ClientID, ClientSecret string
	// Port is the loopback port that the browser is sent back to; 0 is any.
	Port int
	// AllowPrivate and Version are as in Options.
	AllowPrivate bool
	Version      string
}

// ErrLogin is in the error of a Login that the server or its issuer did not complete.
var ErrLogin = errors.New("could not sign in")

// mostAuthorizations stops a server that asks for more scope for ever.
const mostAuthorizations = 3

// Login signs in to a remote entry with OAuth, saves the tokens, and returns
// the capture that it made with them.
func Login(ctx context.Context, entry corpus.Entry, o LoginOptions) (*manifest.Manifest, error) {
	s, j := newScanner(Options{AllowPrivate: o.AllowPrivate, Version: o.Version}), &job{Entry: &entry}
	address, err := j.loginAddress()
	if err != nil {
		return nil, fmt.Errorf("%q cannot be signed in to: %w", j.Name, err)
	}
	if o.File == "" || o.Visit == nil {
		return nil, errors.New("signing in needs a file for the tokens and a way to open a page")
	}
	// A file that cannot be read should not cost the user a sign-in to find out.
	file, key := login.File(o.File), login.KeyOf(j.Name, j.URL)
	if _, err := file.Find(key); err != nil {
		return nil, err
	}
	j.lease = s.memory.Lease()
	defer j.lease.Release()
	result := &outcome{scrub: j.scrubber()}
	result.scrub.Add(o.ClientSecret)
	client := s.issuerClient(j)
	defer client.CloseIdleConnections()
	flow, err := login.Start(login.Options{
		Key: key, URL: address, Client: client, ClientID: o.ClientID, ClientSecret: o.ClientSecret, Port: o.Port, Visit: o.Visit, Mask: result.scrub.Add,
	})
	if err != nil {
		return nil, err
	}
	defer flow.Close()
	grant, err := s.authorize(ctx, j, flow, result)
	if err != nil {
		return nil, fmt.Errorf("%w to %q: %s", ErrLogin, j.Name, text.Clip(text.Line(result.scrub.Text(err.Error())), 2*longestError))
	}
	if err := file.Save(ctx, grant); err != nil {
		return nil, err
	}
	return j.recordRemote(result, true), nil
}

// Logout removes the tokens that Login saved in file for the entry with that name.
func Logout(ctx context.Context, file, name string) error { return login.File(file).Forget(ctx, name) }

// authorize lists the tools to learn what the server asks for, and again after each grant.
func (s *scanner) authorize(ctx context.Context, j *job, flow *login.Flow, o *outcome) (*login.Grant, error) {
	s.listRemote(ctx, j, o, web.Options{})()
	if o.Err != nil && turnedAway(o.Err) == nil {
		m := j.record(o)
		return nil, fmt.Errorf("%s. %s", m.Error, m.NextStep)
	}
	for range mostAuthorizations {
		// A server that asks for nothing may still list more to a user who is signed in.
		var challenge string
		if refusal := turnedAway(o.Err); refusal != nil {
			challenge = refusal.Challenge
		}
		grant, err := flow.Authorize(ctx, challenge)
		if err != nil {
			return nil, err
		}
		s.listRemote(ctx, j, o, web.Options{Bearer: grant.AccessToken})()
		refusal := turnedAway(o.Err)
		if refusal == nil {
			return grant, nil
		}
		if !login.WantsMoreScope(refusal.Challenge) {
			break
		}
	}
	return nil, fmt.Errorf("the server turns down the new token: %s", j.record(o).Error)
}

// turnedAway returns the server's reply if it refused us for lack of rights.
func turnedAway(err error) *protocol.StatusError {
	if status, ok := errors.AsType[*protocol.StatusError](err); ok && (status.Code == http.StatusUnauthorized || status.Code == http.StatusForbidden) {
		return status
	}
	return nil
}

// loginAddress says why not, if OAuth is not for this entry.
func (j *job) loginAddress() (*url.URL, error) {
	address, err := url.Parse(j.URL)
	switch {
	case j.Kind != corpus.Remote:
		return nil, errors.New("it is not a hosted server; give a launched one its credentials in env")
	case len(j.Unset) > 0:
		return nil, unsetError(j.Unset)
	case err != nil:
		return nil, errors.New("its url is not valid")
	case address.Scheme != "https" && !text.Loopback(address.Hostname()):
		return nil, errors.New("its token would cross the network in the clear; use an https url")
	case address.User != nil:
		return nil, errors.New("its url has a user and password; take them out to use OAuth")
	}
	for name := range j.Headers {
		if strings.EqualFold(name, "Authorization") {
			return nil, errors.New("it has an Authorization header; take that out to use OAuth")
		}
	}
	return address, nil
}

// issuerClient is guarded as the entry is, since the server names its issuer.
func (s *scanner) issuerClient(j *job) *http.Client {
	client := HTTPClient(Options{AllowPrivate: j.AllowPrivate || s.AllowPrivate, AllowLoopback: s.AllowLoopback, Version: s.Version})
	client.Timeout = login.RequestWait
	return client
}
