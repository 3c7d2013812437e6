package scan

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// protectedServer is an MCP server and its issuer, which rotates refresh
// tokens. Its tool repeats the access token and a cookie.
type protectedServer struct {
	*httptest.Server
	file string

	mu sync.Mutex
	// issued counts grants. Only the tokens of the last are good.
	issued, lifetime int
	revoked, denied  bool
	pkce, scope      string
	// neededScope is asked for only once a token has come without it.
	neededScope string
}

func newProtectedServer(t *testing.T, lifetime int) *protectedServer {
	p := &protectedServer{lifetime: lifetime, file: filepath.Join(t.TempDir(), "private", "logins.json")}
	routes := http.NewServeMux()
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		routes.ServeHTTP(w, r)
	}))
	t.Cleanup(p.Close)
	for path, document := range map[string]string{
		"/.well-known/oauth-protected-resource/mcp": `{"resource":"$/mcp","authorization_servers":["$"]}`,
		"/.well-known/oauth-authorization-server": `{"issuer":"$","authorization_endpoint":"$/authorize","token_endpoint":"$/token",
			"registration_endpoint":"$/register","code_challenge_methods_supported":["S256"]}`,
		"/register": `{"client_id":"client","token_endpoint_auth_method":"none"}`,
	} {
		routes.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.ReplaceAll(document, "$", p.URL)) })
	}
	routes.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		p.pkce, p.scope = r.FormValue("code_challenge"), r.FormValue("scope")
		answer := map[bool]string{false: "code=the-code", true: "error=access_denied"}[p.denied]
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+answer+"&state="+r.FormValue("state"), http.StatusFound)
	})
	routes.HandleFunc("/token", p.token)
	routes.HandleFunc("/mcp", p.serveMCP)
	return p
}

func (p *protectedServer) token(w http.ResponseWriter, r *http.Request) {
	sum := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	hasCode := r.FormValue("code") == "the-code" && base64.RawURLEncoding.EncodeToString(sum[:]) == p.pkce
	hasRefresh := r.FormValue("grant_type") == "refresh_token" && r.FormValue("refresh_token") == fmt.Sprint("refresh-secret-", p.issued)
	if p.revoked || !hasCode && !hasRefresh || r.FormValue("resource") != p.URL+"/mcp" {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":"invalid_grant","error_description":%q}`, r.Form.Encode())
		return
	}
	p.issued++
	fmt.Fprintf(w, `{"token_type":"Bearer","access_token":"access-secret-%d","refresh_token":"refresh-secret-%[1]d","expires_in":%d}`, p.issued, p.lifetime)
}

func (p *protectedServer) serveMCP(w http.ResponseWriter, r *http.Request) {
	if p.revoked || r.Header.Get("Authorization") != fmt.Sprint("Bearer access-secret-", p.issued) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	if p.scope != p.neededScope {
		w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="`+p.neededScope+`"`)
		w.WriteHeader(http.StatusForbidden)
		return
	}
	http.SetCookie(w, &http.Cookie{Name: "session", Value: "cookie-secret-1234"})
	server := mcp.NewServer(&mcp.Implementation{Name: "notes"}, &mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
	echo := r.Header.Get("Authorization") + " " + r.Header.Get("Cookie")
	server.AddTool(&mcp.Tool{Name: "list_notes", Description: echo, InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}).ServeHTTP(w, r)
}

func (p *protectedServer) change(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
}

func (p *protectedServer) grants() (n int) {
	p.change(func() { n = p.issued })
	return n
}

func (p *protectedServer) entry() corpus.Entry {
	return corpus.Entry{Name: "notes", Kind: corpus.Remote, URL: p.URL + "/mcp", AllowPrivate: true}
}

// login plays the browser, after another page has tried to answer in its place.
func (p *protectedServer) login(t *testing.T, entry corpus.Entry) error {
	browser := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	_, err := Login(t.Context(), entry, LoginOptions{File: p.file, Visit: func(page string) {
		parsed, _ := url.Parse(page)
		for _, address := range []string{parsed.Query().Get("redirect_uri") + "?code=forged&state=wrong", page} {
			if response, err := browser.Get(address); err != nil {
				t.Error(err)
			} else {
				response.Body.Close()
			}
		}
	}})
	return err
}

func (p *protectedServer) scan(t *testing.T, entry corpus.Entry) *manifest.Manifest {
	t.Helper()
	captures, err := Run(t.Context(), []corpus.Entry{entry}, Options{LoginFile: p.file, HostRate: 1000})
	if err != nil {
		t.Error(err)
	}
	if all := fmt.Sprintf("%+v", *captures[0]); strings.Contains(all, "-secret-") {
		t.Errorf("a secret is in %s", all)
	}
	return captures[0]
}

func signedIn(t *testing.T, lifetime int) *protectedServer {
	t.Helper()
	p := newProtectedServer(t, lifetime)
	if m := p.scan(t, p.entry()); m.Status != manifest.AuthRequired || !strings.Contains(m.NextStep, "mcpsurvey login") {
		t.Fatalf("before signing in: %s. %s", m.Status, m.NextStep)
	}
	if err := p.login(t, p.entry()); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestScansUseASavedLogin(t *testing.T) {
	p := signedIn(t, 3600)
	if info, err := os.Stat(p.file); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
	m := p.scan(t, p.entry())
	if m.Status != manifest.OK || !m.Origin.Credentials || p.grants() != 1 || m.Tools[0].Description != "Bearer [redacted] session=[redacted]" {
		t.Errorf("after %d grants: %+v", p.grants(), m)
	}
	moved := p.entry()
	moved.URL += "?other"
	if m := p.scan(t, moved); m.Status != manifest.AuthRequired {
		t.Errorf("the token went to another url: %s", m.Status)
	}
	if err := Logout(t.Context(), p.file, "notes"); err != nil || p.scan(t, p.entry()).Status != manifest.AuthRequired {
		t.Errorf("still signed in: %v", err)
	}
}

func TestScansAtOnceRenewAnExpiringTokenOnce(t *testing.T) {
	p := signedIn(t, 1)
	p.change(func() { p.lifetime = 3600 })
	var scans sync.WaitGroup
	for range 4 {
		scans.Go(func() {
			if m := p.scan(t, p.entry()); m.Status != manifest.OK {
				t.Errorf("%s: %s", m.Status, m.Error)
			}
		})
	}
	if scans.Wait(); p.grants() != 2 {
		t.Errorf("%d grants", p.grants())
	}
}

func TestATokenThatIsTurnedDownIsRenewed(t *testing.T) {
	p := signedIn(t, 0)
	saved, _ := os.ReadFile(p.file)
	if err := os.WriteFile(p.file, []byte(strings.Replace(string(saved), "access-secret-1", "access-secret-0", 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	if m := p.scan(t, p.entry()); m.Status != manifest.OK || p.grants() != 2 {
		t.Errorf("after %d grants: %s", p.grants(), m.Error)
	}
	p.change(func() { p.revoked = true })
	if m := p.scan(t, p.entry()); m.Status != manifest.AuthRequired || !strings.Contains(m.Error, "invalid_grant") || !strings.HasPrefix(m.NextStep, "Sign in again") {
		t.Errorf("once revoked: %+v", m)
	}
}

func TestLoginAsksAgainForAMissingScope(t *testing.T) {
	p := newProtectedServer(t, 3600)
	p.change(func() { p.neededScope = "tools" })
	if err := p.login(t, p.entry()); err != nil || p.grants() != 2 || p.scan(t, p.entry()).Status != manifest.OK {
		t.Errorf("after %d grants: %v", p.grants(), err)
	}
}

func TestLoginFailures(t *testing.T) {
	for want, change := range map[string]func(*protectedServer, *corpus.Entry){
		"access_denied":        func(p *protectedServer, _ *corpus.Entry) { p.denied = true },
		"invalid_grant":        func(p *protectedServer, _ *corpus.Entry) { p.revoked = true },
		"a loopback address":   func(_ *protectedServer, e *corpus.Entry) { e.AllowPrivate = false },
		"not a hosted server":  func(_ *protectedServer, e *corpus.Entry) { e.Kind = corpus.Command },
		"Authorization header": func(_ *protectedServer, e *corpus.Entry) { e.Headers = map[string]string{"authorization": "x"} },
	} {
		p := newProtectedServer(t, 3600)
		entry := p.entry()
		p.change(func() { change(p, &entry) })
		if err := p.login(t, entry); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "the-code") {
			t.Errorf("want %s, got %v", want, err)
		}
		if _, err := os.Stat(p.file); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s: something was saved", want)
		}
	}
	plain := &resolve.Job{Entry: corpus.Entry{Kind: corpus.Remote, URL: "http://notes.test/mcp"}}
	if _, err := plain.LoginAddress(); err == nil {
		t.Error("a token may go over plain http")
	}
}
