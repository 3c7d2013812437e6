package scan

import (
	"context"
	"errors"
	"fmt"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/list"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/login"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/record"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// LoginOptions are the settings of Login.
type LoginOptions struct {
	// File is where the tokens are saved. A scan uses them if its Options.LoginFile names the
	// same file.
	File string
	// Visit asks the user to open a page in a browser. It must return without waiting for
	// them.
	Visit func(page string)
	// ClientID is the id of a registered OAuth client, or the https URL of a client metadata
	// document. If it is empty, Login registers a new client.
	ClientID, ClientSecret string
	// Port is the loopback port that the browser is sent back to. Zero means any free port.
	Port int
	// AllowPrivate and Version are as in Options.
	AllowPrivate bool
	Version      string
}

// ErrLogin is wrapped by the error of a Login that the server or its issuer did not complete.
var ErrLogin = errors.New("could not sign in")

// maxAuthorizations bounds the sign-ins for a server that keeps asking for more scope.
const maxAuthorizations = 3

// Login signs in to a remote entry with OAuth, saves the tokens, and returns the list of tools
// that it captured with them.
func Login(ctx context.Context, entry corpus.Entry, o LoginOptions) (*manifest.Manifest, error) {
	s := newScanner(Options{AllowPrivate: o.AllowPrivate, Version: o.Version})
	j := s.settings().Job(entry, "")
	address, err := j.LoginAddress()
	if err != nil {
		return nil, fmt.Errorf("%q cannot be signed in to: %w", j.Name, err)
	}
	if o.File == "" || o.Visit == nil {
		return nil, errors.New("signing in needs a file for the tokens and a way to open a page")
	}
	// The file is read first, so that the user learns of a damaged one before signing in.
	file, key := login.File(o.File), login.KeyOf(j.Name, j.URL)
	if _, err := file.Find(key); err != nil {
		return nil, err
	}
	lister := s.lister(j)
	defer lister.Lease.Release()
	result := &list.Outcome{Scrub: j.Scrubber()}
	result.Scrub.Add(o.ClientSecret)
	client := lister.IssuerClient()
	defer client.CloseIdleConnections()
	flow, err := login.Start(login.Options{
		Key: key, URL: address, Client: client, ClientID: o.ClientID, ClientSecret: o.ClientSecret, Port: o.Port, Visit: o.Visit, Mask: result.Scrub.Add,
	})
	if err != nil {
		return nil, err
	}
	defer flow.Close()
	grant, err := authorize(ctx, lister, flow, result)
	if err != nil {
		return nil, fmt.Errorf("%w to %q: %s", ErrLogin, j.Name, text.Clip(text.Line(result.Scrub.Text(err.Error())), 2*record.MaxErrorLength))
	}
	if err := file.Save(ctx, grant); err != nil {
		return nil, err
	}
	result.SignedIn = true
	return record.Outcome(j, result), nil
}

// Logout removes the tokens that Login saved in file for the entry with that name.
func Logout(ctx context.Context, file, name string) error { return login.File(file).Forget(ctx, name) }

// authorize first lists the tools without a token, to learn what the server asks for. It lists
// them again after each grant, to check that the token is accepted.
func authorize(ctx context.Context, lister *list.Lister, flow *login.Flow, o *list.Outcome) (*login.Grant, error) {
	lister.Visit(ctx, o, web.Options{})()
	if o.Err != nil && o.Unauthorized() == nil {
		m := record.Outcome(lister.Job, o)
		return nil, fmt.Errorf("%s. %s", m.Error, m.NextStep)
	}
	for range maxAuthorizations {
		// A server that asks for nothing may still list more to a user who is signed in.
		var challenge string
		if refusal := o.Unauthorized(); refusal != nil {
			challenge = refusal.Challenge
		}
		grant, err := flow.Authorize(ctx, challenge)
		if err != nil {
			return nil, err
		}
		lister.Visit(ctx, o, web.Options{Bearer: grant.AccessToken})()
		refusal := o.Unauthorized()
		if refusal == nil {
			return grant, nil
		}
		if !login.WantsMoreScope(refusal.Challenge) {
			break
		}
	}
	return nil, fmt.Errorf("the server turns down the new token: %s", record.Outcome(lister.Job, o).Error)
}
