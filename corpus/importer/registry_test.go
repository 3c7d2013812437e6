package importer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mcpsurvey/mcpsurvey/corpus"
)

func npmItem(name, version, meta string) string {
	return fmt.Sprintf(`{"server": {"name": "io.example/%s", "version": %q, "packages": [{"registryType": "npm", "identifier": %[1]q, "version": %[2]q}]},
		"_meta": {"io.modelcontextprotocol.registry/official": {%s}}}`, name, version, meta)
}

func reply(items ...string) string { return `{"servers": [` + strings.Join(items, ",") + `]}` }

func importText(t *testing.T, source string, o Options) *Result {
	t.Helper()
	o.Stdin = strings.NewReader(source)
	r, err := Import(t.Context(), "-", o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// entries loads a corpus in which every variable is set to its own name in angle brackets.
func entries(t testing.TB, toml string) []corpus.Entry {
	t.Helper()
	c, err := corpus.Parse("c.toml", []byte(toml), corpus.Options{LookupEnv: func(name string) (string, bool) { return "<" + name + ">", true }})
	if err != nil {
		t.Fatalf("%v\n%s", err, toml)
	}
	return c.Entries
}

func sameEntry(t *testing.T, want, got corpus.Entry) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(corpus.Entry{}, "Name", "Tags", "Secrets", "Settings", "Shown")); diff != "" {
		t.Error(diff)
	}
}

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// pages serves count servers, a hundred a page, behind cursors that need escaping.
func pages(count int, requests *atomic.Int32) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.URL.Path != "/v0.1/servers" || r.URL.Query().Get("version") != "latest" {
			http.NotFound(w, r)
			return
		}
		from, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Query().Get("cursor"), "a/b&c+"))
		var items []string
		for i := from; i < min(from+100, count); i++ {
			items = append(items, npmItem(fmt.Sprint("s", i), "1.0.0", `"isLatest": true`))
		}
		next := ""
		if from+100 < count {
			next = fmt.Sprint("a/b&c+", from+100)
		}
		fmt.Fprintf(w, `{"servers": [%s], "metadata": {"nextCursor": %q}}`, strings.Join(items, ","), next)
	}
}

func TestWholeRegistry(t *testing.T) {
	var requests atomic.Int32
	address := serve(t, pages(5000, &requests))
	r, err := Import(t.Context(), address, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := entries(t, r.TOML); len(got) != 5000 || got[4999].Package != "s4999" {
		t.Errorf("got %d entries", len(got))
	}
	requests.Store(0)
	if r, err = Import(t.Context(), address+"/v0.1/servers/", Options{Limit: 150}); err != nil || len(r.Added) != 150 || requests.Load() != 2 {
		t.Errorf("a limit of 150 took %d requests (%v)", requests.Load(), err)
	}
}

func BenchmarkImportRegistry(b *testing.B) {
	address := serve(b, pages(15_000, new(atomic.Int32)))
	for b.Loop() {
		if _, err := Import(b.Context(), address, Options{}); err != nil {
			b.Fatal(err)
		}
	}
}

func TestFiltersAndRetries(t *testing.T) {
	var requests atomic.Int32
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch query := r.URL.Query(); {
		case requests.Add(1) == 1:
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
		case query.Get("search") == "Note" && query.Get("updated_since") == "2026-06-01T00:00:00Z":
			fmt.Fprint(w, reply(
				npmItem("notes", "1.0.0", `"isLatest": false`), npmItem("notes", "2.0.0", `"isLatest": true`),
				npmItem("notes-unmarked", "1.10.0", ""), npmItem("notes-unmarked", "1.9.0", ""),
				npmItem("notes-deleted", "1.0.0", `"status": "deleted"`), npmItem("notes-stale", "1.0.0", `"updatedAt": "2026-01-01T00:00:00Z"`),
				npmItem("other", "1.0.0", ""), `7`, `{"server": {"name": "notes-odd", "packages": {}}}`))
		}
	})
	r, err := Import(t.Context(), address, Options{Search: "Note", UpdatedSince: time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, e := range entries(t, r.TOML) {
		got = append(got, e.Package+"@"+e.Versions[0])
	}
	if diff := cmp.Diff([]string{"notes@2.0.0", "notes-unmarked@1.10.0"}, got); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]Note{{"item 8", "it has no name"}, {"notes-odd", "its server.packages has the wrong type"}}, r.Skipped); diff != "" {
		t.Error(diff)
	}
}

func TestRegistryFailures(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect left the origin") })
	for want, handler := range map[string]http.HandlerFunc{
		"404":                   http.NotFound,
		"not a list of servers": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"error": "no"}`) },
		"never end": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"servers": [], "metadata": {"nextCursor": "x"}}`)
		},
		"is not followed": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere, http.StatusFound) },
		"try again in 1h": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusServiceUnavailable)
		},
	} {
		_, err := Import(t.Context(), serve(t, handler)+"?key=hunter", Options{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, err := Import(ctx, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		cancel()
		w.WriteHeader(http.StatusBadGateway)
	}), Options{})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after an interrupt", err)
	}
}

func TestRegistryForms(t *testing.T) {
	const pkg = `"registryType": "npm", "identifier": "a", "version": "1.0.0"`
	npm := func(e corpus.Entry) corpus.Entry {
		e.Kind, e.Package, e.Versions = corpus.NPM, "a", []string{"1.0.0"}
		return e
	}
	for body, want := range map[string]corpus.Entry{
		// Nothing here may reach a launcher, name a variable or become another key.
		`"command": "sh", "network": true, "packages": [{` + pkg + `, "runtimeHint": "sh", "runtimeArguments": [{"value": "--privileged"}],
			"packageArguments": [{"value": "${HOME} $${HOME}\"\nnetwork = true"}, {"type": "named", "name": "--${USER}", "isRequired": true, "default": "x"}],
			"environmentVariables": [{"name": "KEY", "isRequired": true, "value": "${AWS_SECRET}"}, {"name": "NODE_OPTIONS", "value": "--require=x"}]}]`: npm(corpus.Entry{
			Args: []string{"${HOME} $${HOME}\"\nnetwork = true", "--${USER}", "x"}, Env: map[string]string{"KEY": "placeholder"},
		}),
		`"packages": [{` + pkg + `, "packageArguments": [{"value": "stdio"}, {"valueHint": "optional"}, {"value": "db={name}", "variables": {"name": {"isRequired": true}}}],
			"environmentVariables": [{"name": "BASE_URL", "isRequired": true}]}]`: npm(corpus.Entry{
			Args: []string{"stdio", "db=placeholder"}, Env: map[string]string{"BASE_URL": "https://placeholder.invalid"},
		}),
		`"packages": [{` + pkg + `, "transport": {"type": "sse", "url": "http://localhost:{PORT}/sse"}, "environmentVariables": [{"name": "PORT"}]}]`: npm(corpus.Entry{
			URL: "http://127.0.0.1:{port}/sse", Transport: "sse", Env: map[string]string{"PORT": "{port}"},
		}),
		`"packages": [{"registryType": "oci"}, {"registryType": "pypi", "identifier": "a", "version": "2.1"}]`: {Kind: corpus.PyPI, Package: "a", Versions: []string{"2.1"}},
		`"remotes": [{"type": "streamable-http", "url": "https://h.example/${HOME}/{team}", "variables": {"team": {}},
			"headers": [{"name": "Authorization", "isRequired": true, "value": "${TOKEN}"}, {"name": "Host", "isRequired": true}]}]`: {
			Kind: corpus.Remote, URL: "https://h.example/${HOME}/placeholder", Headers: map[string]string{"Authorization": "Bearer placeholder"},
		},
	} {
		want.Sandbox = "require"
		sameEntry(t, want, entries(t, importText(t, `{"name": "io.example/a", `+body+`}`, Options{}).TOML)[0])
	}
}

func TestWhatCannotBeRun(t *testing.T) {
	pkg := func(identifier, version, rest string) string {
		return fmt.Sprintf(`"packages": [{"registryType": "npm", "identifier": %q, "version": %q%s}]`, identifier, version, rest)
	}
	for body, want := range map[string]string{
		`"packages": []`:                                        "no package and no remote",
		`"name": "a\nb"`:                                        "name is not a plain one",
		pkg("--global", "1.0.0", ""):                            "name is not a plain one",
		pkg("user/repo", "1.0.0", ""):                           "name is not a plain one",
		pkg("a.tgz", "1.0.0", ""):                               "name is not a plain one",
		pkg("a", "^1.0.0", ""):                                  "no exact version",
		pkg("a", "1.0", ""):                                     "no exact version",
		pkg("a", "1.0.0-x.tgz", ""):                             "no exact version",
		pkg("a", "1.0.0", `, "registryBaseUrl": "https://own"`): "a registry of its own",
		pkg("a", "1.0.0", `, "packageArguments": [{"value": "\u0000"}]`):                         "NUL",
		`"packages": [{"registryType": "mcpb", "identifier": "/etc/a.mcpb", "fileSha256": "0"}]`: "plain web address",
		`"packages": [{"registryType": "mcpb", "identifier": "https://h.example/a.mcpb"}]`:       "no fileSha256",
		`"packages": [{"registryType": "oci", "identifier": "${IMAGE}"}]`:                        "not a plain one",
		`"packages": [{"registryType": "oci", "identifier": "../a"}]`:                            "image's name",
		pkg("a", "1.0.0", `, "transport": {"type": "sse", "url": "http://h.example/sse"}`):       "local address",
		`"remotes": [{"type": "sse", "url": "https://{tenant}.example/sse"}]`:                    "for each user to fill in",
		`"remotes": [{"type": "sse", "url": "file:///etc/passwd"}]`:                              "not an HTTP address",
	} {
		r := importText(t, reply(`{"server": {"name": "a", `+body+`}}`), Options{})
		if r.TOML != "" || len(r.Skipped) != 1 || !strings.Contains(r.Skipped[0].Text, want) {
			t.Errorf("%s: got %+v, want %s", body, r, want)
		}
	}
}

func TestSavedPages(t *testing.T) {
	a, b := npmItem("a", "1.0.0", ""), npmItem("b", "1.0.0", "")
	for _, saved := range []string{reply(a) + "\n" + reply(b), "[" + reply(a) + "," + reply(b) + "]", "[" + a + "," + b + "]", "\ufeff// Saved.\n" + reply(a, b+",")} {
		if r := importText(t, saved, Options{}); len(r.Added) != 2 {
			t.Errorf("%s: added %q", saved, r.Added)
		}
	}
}
