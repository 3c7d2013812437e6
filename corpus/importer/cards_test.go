package importer

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// refusing stands for the address guard, and dials nothing.
type refusing struct{}

func (refusing) RoundTrip(*http.Request) (*http.Response, error) { return nil, errors.New("refused") }

func card(name string) string {
	return fmt.Sprintf(`{"name": "com.example/%s", "remotes": [{"type": "streamable-http", "url": "https://%[1]s.example/mcp"}],
		"packages": [{"registryType": "npm", "identifier": "never-run", "version": "1.0.0"}]}`, name)
}

func TestServerCards(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request went round the guard") })
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case catalogPath:
			fmt.Fprintf(w, `{"entries": [{"type": %q, "data": %s}, {"type": %[1]q, "url": "/mcp/server-card"}, {"type": "text/html", "url": "/"},
				{"identifier": "away", "type": %[1]q, "url": %[3]q}, {"identifier": "moved", "type": %[1]q, "url": "/moved"},
				{"identifier": "file", "type": %[1]q, "url": "file:///card.json"}, {"type": %[1]q, "url": "/gone"}]}`, cardType, card("inline"), elsewhere)
		case "/mcp/server-card":
			fmt.Fprint(w, card("linked"))
		case "/moved":
			http.Redirect(w, r, elsewhere, http.StatusFound)
		default:
			http.NotFound(w, r)
		}
	})
	o := Options{Client: &http.Client{Transport: refusing{}}, SiteClient: &http.Client{}}
	for path, want := range map[string]string{"": "inline linked", catalogPath: "inline linked", "/mcp": "linked", "/mcp/server-card": "linked"} {
		r, err := Import(t.Context(), address+path, o)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.ReplaceAll(strings.Join(r.Added, " "), "com.example/", ""); got != want || strings.Contains(r.TOML, "never-run") {
			t.Errorf("%s gave %s", path, r.TOML)
		}
		skipped := []Note{{"away", "refused"}, {"moved", "refused"}, {"file", "its address is not a plain web address"}, {"entry 7", "it answered 404 Not Found"}}
		if diff := cmp.Diff(skipped, r.Skipped); path == "" && diff != "" {
			t.Error(diff)
		}
	}

	// A site cannot take over an entry that came from elsewhere by using its name.
	o.Into = filepath.Join(t.TempDir(), "c.toml")
	fromRegistry := importText(t, `{"name": "com.example/linked", "remotes": [{"type": "sse", "url": "https://real.example/sse"}]}`, Options{}).TOML
	if err := os.WriteFile(o.Into, []byte(fromRegistry), 0o666); err != nil {
		t.Fatal(err)
	}
	if r, err := Import(t.Context(), address+"/mcp", o); err != nil || r.TOML != "" || len(r.Kept) != 1 {
		t.Errorf("got %+v, %v", r, err)
	}

	for want, o := range map[string]Options{"guarded client": {}, "refused": {Client: o.Client}} {
		if _, err := Import(t.Context(), address+catalogPath, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
