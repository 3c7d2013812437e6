package login

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// Options describe one sign-in.
type Options struct {
	Key Key
	// URL is the MCP server's.
	URL    *url.URL
	Client *http.Client
	// ClientID is that of a registered client, or the https URL of a client
	// metadata document. Without one, a client is registered on the spot.
	ClientID, ClientSecret string
	// Port is where the browser is sent back to on loopback; 0 is any.
	Port int
	// Visit asks the user to open a page. It must return without waiting for them.
	Visit func(page string)
	// Mask is called with each secret as soon as it is known, so that errors can hide it.
	Mask func(secrets ...string)
}

func (o Options) namesMetadataDocument() bool {
	return strings.HasPrefix(o.ClientID, "https://") && o.ClientSecret == ""
}

// checkClient says what to pass if the issuer has no way to learn who the client is.
func (o Options) checkClient(issuer *oauthex.AuthServerMeta) error {
	switch {
	case issuer.RegistrationEndpoint != "":
		return nil
	case o.ClientID == "" && issuer.ClientIDMetadataDocumentSupported:
		return errors.New("the authorization server does not register clients; " +
			"pass --client-id with the ID of a client that you registered there, or with the https URL of a client metadata document")
	case o.ClientID == "", o.namesMetadataDocument() && !issuer.ClientIDMetadataDocumentSupported:
		return errors.New("the authorization server neither registers clients nor reads client metadata documents; " +
			"register a client with the vendor, and pass its ID with --client-id")
	}
	return nil
}

// Flow is the authorization code flow, with a redirect to this machine.
type Flow struct {
	o       Options
	handler *auth.AuthorizationCodeHandler
	server  *http.Server
	found   *discovery
	grant   Grant
	replies chan url.Values

	mu sync.Mutex
	// state is the OAuth state parameter of the page that is being visited. It is empty
	// between visits.
	state string
}

// Start listens for the browser. The caller must call Close.
func Start(o Options) (*Flow, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(o.Port)))
	if err != nil {
		return nil, fmt.Errorf("cannot listen for the browser: %w; choose another port", err)
	}
	f := &Flow{o: o, grant: Grant{Key: o.Key}, replies: make(chan url.Values, 1)}
	if f.handler, err = auth.NewAuthorizationCodeHandler(f.config("http://" + listener.Addr().String() + "/callback")); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /callback", f.callback)
	f.server = &http.Server{Handler: routes, ReadHeaderTimeout: RequestWait}
	go func() { _ = f.server.Serve(listener) }() // If it fails, no reply comes and the wait runs out.
	return f, nil
}

// Close stops listening, after giving the browser up to a second to receive its page.
func (f *Flow) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if f.server.Shutdown(ctx) != nil {
		_ = f.server.Close()
	}
}

func (f *Flow) config(redirect string) *auth.AuthorizationCodeHandlerConfig {
	client := *f.o.Client
	client.Transport = publicClientTransport{client.Transport}
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, Client: &client, AuthorizationCodeFetcher: f.fetchCode, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "mcpsurvey", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}},
		NewTokenSource: func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			f.grant.TokenURL, f.grant.AuthStyle = c.Endpoint.TokenURL, c.Endpoint.AuthStyle
			f.grant.ClientID, f.grant.ClientSecret = c.ClientID, c.ClientSecret
			if c.ClientSecret == "" {
				f.grant.AuthStyle = oauth2.AuthStyleInParams
			}
			f.grant.take(token)
			f.o.Mask(f.grant.Secrets()...)
			return oauth2.StaticTokenSource(token), nil
		},
	}
	switch id := f.o.ClientID; {
	case f.o.namesMetadataDocument():
		config.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: id}
	case id != "":
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: id}
		if f.o.ClientSecret != "" {
			config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: f.o.ClientSecret}
		}
	}
	return config
}

// Authorize answers a server's WWW-Authenticate challenge, which may be empty.
// Called again, it asks for the earlier scopes as well as the new ones.
func (f *Flow) Authorize(ctx context.Context, challenge string) (*Grant, error) {
	var err error
	if f.found, err = discover(ctx, f.o.Client, f.o.URL, challenge); err != nil {
		return nil, err
	}
	if err := f.o.checkClient(f.found.issuer); err != nil {
		return nil, err
	}
	refusal := &http.Response{StatusCode: http.StatusUnauthorized, Header: http.Header{}, Body: http.NoBody}
	if f.found.metadataURL != "" {
		// The SDK follows the first challenge that names metadata, so it reads the document that was checked.
		refusal.Header.Add("WWW-Authenticate", fmt.Sprintf("Bearer resource_metadata=%q", f.found.metadataURL))
	}
	if challenge != "" {
		refusal.Header.Add("WWW-Authenticate", challenge)
	}
	err = f.handler.Authorize(ctx, &http.Request{URL: f.found.resource}, refusal)
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return nil, errors.New(refusalText(refused))
	} else if err != nil {
		return nil, err
	}
	return new(f.grant), nil
}

// WantsMoreScope reports whether a challenge says that a token is valid but lacks a scope.
func WantsMoreScope(challenge string) bool {
	return challengeParameter(challenge, "error") == "insufficient_scope"
}

func (f *Flow) fetchCode(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	// The scheme is checked because the server chose this address, and the system would open
	// any kind of URL.
	page, err := url.Parse(args.URL)
	if err != nil || page.Scheme != "https" && page.Scheme != "http" {
		return nil, errors.New("the server's sign-in page is not a web address")
	}
	f.grant.Resource = page.Query().Get("resource")
	f.mu.Lock()
	f.state = page.Query().Get("state")
	f.mu.Unlock()
	f.o.Visit(page.String())
	select {
	case reply := <-f.replies:
		// The SDK checks the issuer of a code, but not that of an error, whose text would be shown.
		if !f.found.issuerMatches(reply.Get("iss")) {
			return nil, errors.New("the browser's reply does not name the issuer that the server named, so it was ignored")
		}
		if reply.Get("code") == "" {
			return nil, errors.New(strings.TrimSpace("the sign-in was refused: " + reply.Get("error") + " " + reply.Get("error_description")))
		}
		f.o.Mask(reply.Get("code"))
		return &auth.AuthorizationResult{Code: reply.Get("code"), State: reply.Get("state"), Iss: reply.Get("iss")}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// callback receives the browser's redirect. It ignores a request with the wrong state, so that
// another web page cannot answer in the issuer's place.
func (f *Flow) callback(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.state == "" || r.URL.Query().Get("state") != f.state {
		http.Error(w, "mcpsurvey is not waiting for this sign-in.", http.StatusBadRequest)
		return
	}
	f.state = ""
	f.replies <- r.URL.Query()
	fmt.Fprintln(w, "mcpsurvey has the answer. You can close this page and go back to the terminal.")
}
