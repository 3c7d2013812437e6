package login

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

// A scenario says how a server and its issuer behave. "$" stands for their origin.
type scenario struct {
	// path is the MCP server's, and resource is what its metadata calls it.
	path, resource string
	// issuerFields are added to the issuer's metadata.
	issuerFields string
	clientID     string
	// reply is the query that the browser brings back.
	reply string
	// onToken is called before each token request is answered.
	onToken func()
}

const registers = `,"registration_endpoint":"$/issuer/register"`

// signIn runs the flow against an issuer that takes a client's ID only in the body.
func (s scenario) signIn(t *testing.T) (*Grant, *http.Client, error) {
	routes := http.NewServeMux()
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	for path, document := range map[string]string{
		resourceMetadataPath: `{"resource":"` + cmp.Or(s.resource, "$/mcp") + `","authorization_servers":["$/issuer"]}`,
		"/.well-known/oauth-authorization-server/issuer": `{"issuer":"$/issuer","authorization_endpoint":"$/issuer/authorize",
			"token_endpoint":"$/issuer/token","code_challenge_methods_supported":["S256"]` + s.issuerFields + `}`,
		"/issuer/register": `{"client_id":"client"}`,
		"/issuer/token":    `{"token_type":"Bearer","access_token":"access","refresh_token":"new"}`,
	} {
		routes.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			if path == "/issuer/token" {
				if r.Header.Get("Authorization") != "" || r.FormValue("client_id") != cmp.Or(s.clientID, "client") {
					t.Errorf("a client with no secret sent %v and %v", r.Header, r.Form)
				}
				if s.onToken != nil {
					s.onToken()
				}
			}
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, strings.ReplaceAll(document, "$", server.URL))
		})
	}
	address, _ := url.Parse(server.URL + cmp.Or(s.path, "/mcp"))
	flow, err := Start(Options{URL: address, Client: server.Client(), ClientID: s.clientID, Mask: func(...string) {}, Visit: func(page string) {
		parsed, _ := url.Parse(page)
		response, err := server.Client().Get(parsed.Query().Get("redirect_uri") + "?state=" + parsed.Query().Get("state") + "&" + cmp.Or(s.reply, "code=c"))
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer flow.Close()
	grant, err := flow.Authorize(t.Context(), "")
	return grant, server.Client(), err
}

func TestSignInSucceeds(t *testing.T) {
	for _, s := range []scenario{
		{issuerFields: registers},
		{issuerFields: registers, path: "/mcp/"},
		{issuerFields: registers, path: "/mcp/readonly?key=hush"},
		{issuerFields: registers, resource: "$/"},
		{issuerFields: registers, path: "/mcp?team=a", resource: "$/mcp?team=a"},
		{clientID: "registered earlier"},
		{clientID: "https://client.example/c.json", issuerFields: `,"client_id_metadata_document_supported":true`},
	} {
		grant, _, err := s.signIn(t)
		if err != nil || !strings.HasSuffix(grant.Resource, cmp.Or(s.resource, "$/mcp")[1:]) {
			t.Errorf("%+v: got %+v, %v", s, grant, err)
		}
	}
}

func TestSignInFailsWithTheCause(t *testing.T) {
	for _, tc := range []struct {
		scenario
		want string
	}{
		{scenario{issuerFields: registers, path: "/mcp-admin"}, "for the resource"},
		{scenario{issuerFields: registers, resource: "https://other.example/mcp"}, "for the resource"},
		{scenario{}, "--client-id"},
		{scenario{clientID: "https://client.example/c.json"}, "register a client"},
		{scenario{issuerFields: registers, reply: "error=hush&iss=https://other.example"}, "does not name the issuer"},
		{scenario{issuerFields: registers + `,"authorization_response_iss_parameter_supported":true`, reply: "error=hush"}, "does not name the issuer"},
	} {
		if _, _, err := tc.signIn(t); err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%+v: got %v", tc, err)
		}
	}
}

func TestAnInterruptedRenewalIsStillSaved(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	requests := 0
	grant, client, err := scenario{issuerFields: registers, onToken: func() {
		if requests++; requests > 1 {
			interrupt()
		}
	}}.signIn(t)
	if err != nil {
		t.Fatal(err)
	}
	file := fileWith(t, "")
	grant.RefreshToken = "old"
	if err := file.Save(ctx, grant); err != nil {
		t.Fatal(err)
	}
	if _, err := file.Renew(ctx, client, grant); err != nil {
		t.Error(err)
	}
	if saved, err := file.Find(grant.Key); err != nil || saved.RefreshToken != "new" {
		t.Errorf("got %+v, %v", saved, err)
	}
}
