package login

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// RequestWait bounds each request to an authorization server.
const RequestWait = 20 * time.Second

// ErrLapsed says that a login cannot be renewed, so the user has to sign in again.
var ErrLapsed = errors.New("the saved login has lapsed")

// Renew exchanges the refresh token of stale for new tokens, and saves them. If another scan
// has already renewed them, it returns the saved ones, because an issuer may revoke the login
// when a refresh token is used twice.
func (f File) Renew(ctx context.Context, client *http.Client, stale *Grant) (*Grant, error) {
	var grant *Grant
	err := f.update(ctx, func(c *contents) error {
		switch grant = c.find(stale.Key); {
		case grant != nil && grant.AccessToken != stale.AccessToken:
			return nil
		case grant == nil || grant.RefreshToken == "":
			return ErrLapsed
		}
		// The issuer may cancel the old refresh token as soon as it gets the request.
		// So there must be room to save the new one, and an interrupt must wait for it.
		if err := f.checkRoom(); err != nil {
			return err
		}
		return grant.refresh(context.WithoutCancel(ctx), client)
	})
	if err != nil {
		return nil, err
	}
	return grant, nil
}

func (g *Grant) refresh(ctx context.Context, client *http.Client) error {
	ctx, cancel := context.WithTimeout(ctx, RequestWait)
	defer cancel()
	// MCP wants the resource in every token request, and oauth2.Config cannot add it to a refresh.
	request := clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}, "resource": {g.Resource}},
	}
	token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		if status := refusal.Response.StatusCode; status < http.StatusInternalServerError && status != http.StatusTooManyRequests {
			return fmt.Errorf("%w: %s", ErrLapsed, refusalText(refusal))
		}
		return errors.New(refusalText(refusal))
	} else if err != nil {
		return err
	}
	g.take(token)
	return nil
}

func (g *Grant) take(token *oauth2.Token) {
	g.AccessToken, g.RefreshToken, g.Expires = token.AccessToken, token.RefreshToken, token.Expiry.UTC().Truncate(time.Second)
}

// refusalText describes an issuer's refusal. It leaves out the response's body, which may
// repeat the secrets that were sent.
func refusalText(refusal *oauth2.RetrieveError) string {
	sentence := fmt.Sprintf("the authorization server answered HTTP %d", refusal.Response.StatusCode)
	if code := refusal.ErrorCode; code != "" && strings.Trim(code, "abcdefghijklmnopqrstuvwxyz_") == "" {
		sentence += " (" + text.Clip(code, 40) + ")"
	}
	return sentence
}
