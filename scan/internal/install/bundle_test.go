//go:build linux || darwin

package install

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
)

// zipOf reads entries written as "link -> target" or "file: content".
func zipOf(t testing.TB, entries ...string) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, entry := range entries {
		name, content, isFile := strings.Cut(entry, ": ")
		header := zip.FileHeader{Name: name, Method: zip.Deflate}
		if !isFile {
			header.Name, content, _ = strings.Cut(entry, " -> ")
			header.SetMode(fs.ModeSymlink | 0o777)
		}
		w, err := archive.CreateHeader(&header)
		must(t, err)
		fmt.Fprint(w, content)
	}
	must(t, archive.Close())
	return packed.Bytes()
}

func bundleOf(t testing.TB, manifest string, entries ...string) Request {
	file := filepath.Join(t.TempDir(), "ledger.mcpb")
	must(t, os.WriteFile(file, zipOf(t, append(entries, "manifest.json: "+manifest)...), 0o600))
	return Request{Kind: corpus.MCPB, Package: "ledger.mcpb", Bundle: file, Home: "/throwaway", Placeholder: strings.ToLower}
}

const plainManifest = `{"version": "1.2.0", "server": {"type": "node", "entry_point": "main.js"}}`

func TestBundleLaunch(t *testing.T) {
	t.Setenv("PRIVATE", "the user's")
	r := bundleOf(t, "\ufeff"+`{"version": "1.2.0", "repository": {"type": "git", "url": "git@example.com:acme/ledger.git"},
		"server": {"type": "node", "mcp_config": {"command": "wrong", "args": ["wrong"],
			"env": {"KEY": "${user_config.api_key}", "TOKEN": "Bearer ${user_config.token}", "UNSET": "${user_config.optional}",
				"OWN": "${user_config.replaced}", "LEAK": "${PRIVATE}", "PATH": "/home/user/bin", "PYENV_VERSION": "../..", "LEVEL": "wrong"},
			"platform_overrides": {"`+nodePlatform()+`": {"command": "node", "env": {"LEVEL": "${user_config.level}"},
				"args": ["${__dirname}${/}main.js", "${user_config.folders}", "--name", "${user_config.optional}", "--files", "${user_config.files}", "${user_config.port}"]}}}},
		"user_config": {"api_key": {"type": "string", "required": true}, "token": {"sensitive": true}, "optional": {}, "replaced": {"required": true},
			"level": {"type": "number", "default": 3}, "port": {"type": "number", "required": true, "min": 1024}, "files": {"multiple": true},
			"folders": {"type": "directory", "multiple": true, "default": ["${HOME}/Desktop", "/srv"]}}}`, `lib\a.js: `, "main.js -> lib/a.js", "stale -> gone")
	r.Args, r.Env = []string{"last"}, map[string]string{"Token": "hunter two", "OWN": "mine", "FILES": "a:b"}
	c := open(t, Options{})
	p := installed(t, c, r)
	got := []any{p.Version, p.Metadata.Repository, p.Program, p.Args, p.Env, p.Placeholders, p.Secrets, fileInside(p.Cwd, "main.js")}
	want := []any{
		"1.2.0", "https://example.com/acme/ledger", "node", []string{p.Cwd + "/main.js", "/throwaway", "/srv", "--files", "a", "b", "1024", "last"},
		map[string]string{"KEY": "api_key", "TOKEN": "Bearer hunter two", "LEAK": "${PRIVATE}", "LEVEL": "3"},
		[]string{"API_KEY", "PORT"}, []string{"hunter two"}, true,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}

	r.Placeholder = nil
	_, err := c.Install(t.Context(), r)
	if unset, ok := errors.AsType[*UnsetError](err); !ok || !slices.Equal(unset.Names, []string{"API_KEY", "PORT"}) {
		t.Errorf("without placeholders: %v", err)
	}
}

func TestBundlePrograms(t *testing.T) {
	useFakeNPM(t)
	c := open(t, Options{})
	if p := installed(t, c, bundleOf(t, plainManifest, "main.js: ")); p.Program != "node" || !exists(p.Args[0]) {
		t.Errorf("an entry point alone: %+v", p)
	}
	p := installed(t, c, bundleOf(t, `{"server": {"type": "binary", "mcp_config": {"command": "server/run"}}}`, "server/run: "))
	if info, err := os.Stat(p.Program); err != nil || info.Mode()&0o111 == 0 {
		t.Errorf("%s is no program: %v", p.Program, err)
	}
	p = installed(t, c, bundleOf(t, `{"version": "3", "server": {"mcp_config": {"command": "npx", "args": ["-y", "inner@1.0.0", "stdio"]}}}`))
	if p.Version != "3" || p.Program != "node" || !strings.HasSuffix(p.Args[0], "inner/cli.js") || p.Args[1] != "stdio" || len(p.Visible) != 2 {
		t.Errorf("a bundle that runs npx: %+v", p)
	}
	latest := installed(t, c, bundleOf(t, `{"server": {"mcp_config": {"command": "npx", "args": ["-y", "inner"]}}}`))
	if p.LaunchesUnpinned || !latest.LaunchesUnpinned {
		t.Errorf("unpinned with a version: %v, and without one: %v", p.LaunchesUnpinned, latest.LaunchesUnpinned)
	}
}

func TestUVRunCommandOfABundle(t *testing.T) {
	got := parseUVRun(strings.Fields("--directory ${__dirname}/../../app run --frozen --extra=a --extra b -p 3.12 --with c python -m notes --extra d"))
	want := &uvRun{directory: "app", project: "app", python: "3.12", extras: []string{"a", "b"}, with: []string{"c"}, command: strings.Fields("python -m notes --extra d")}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(uvRun{})); diff != "" {
		t.Error(diff)
	}
}

func TestBadBundles(t *testing.T) {
	outside := t.TempDir()
	must(t, put(filepath.Join(outside, "program"), "private"))
	running := func(command string) string { return `{"server": {"mcp_config": {"command": "` + command + `"}}}` }
	with := func(change func(*Request)) Request {
		r := bundleOf(t, plainManifest)
		change(&r)
		return r
	}
	c := open(t, Options{})
	for about, test := range map[string]struct {
		r    Request
		want Reason
	}{
		"a name that climbs":         {bundleOf(t, plainManifest, "../a: x"), Unsafe},
		"with backslashes":           {bundleOf(t, plainManifest, `..\a: x`), Unsafe},
		"an absolute name":           {bundleOf(t, plainManifest, outside+"/a: x"), Unsafe},
		"a link to the host":         {bundleOf(t, plainManifest, "a -> "+outside, "a/program: x"), Unsafe},
		"links that add up":          {bundleOf(t, plainManifest, "a/b -> ..", "c -> a/b/.."), Unsafe},
		"a bomb":                     {bundleOf(t, plainManifest, "a: "+strings.Repeat("0", 65<<20)), Unsafe},
		"a program elsewhere":        {bundleOf(t, running(outside+"/program")), NoProgram},
		"or by a relative way":       {bundleOf(t, running("${__dirname}/../../install.json")), NoProgram},
		"or back through a link":     {bundleOf(t, running("deep/../../../install.json"), "deep -> a/b/c", "a/b/c/d: x", "install.json: x"), NoProgram},
		"one of the user's programs": {bundleOf(t, running("deploy")), NoProgram},
		"no program":                 {bundleOf(t, `{}`), NoProgram},
		"another platform":           {bundleOf(t, `{"compatibility": {"platforms": ["win32"]}}`), Platform},
		"a dependency by URL": {bundleOf(t, `{"server": {"type": "uv", "entry_point": "a.py"}}`,
			"pyproject.toml: [project]\ndependencies = ['a @ git+https://example.com/a']"), NeedsBuild},
		"no JSON":         {bundleOf(t, `{`), ""},
		"no zip":          {with(func(r *Request) { r.Bundle = filepath.Join(outside, "program") }), ""},
		"a folder":        {with(func(r *Request) { r.Bundle = outside }), ""},
		"no file":         {with(func(r *Request) { r.Bundle += "x" }), NotFound},
		"another version": {with(func(r *Request) { r.Version = "2.0.0" }), NotFound},
		"another file":    {with(func(r *Request) { r.SHA256 = strings.Repeat("0", 64) }), Checksum},
	} {
		if _, err := c.Install(t.Context(), test.r); err == nil || ReasonFor(err) != test.want {
			t.Errorf("%s: %v", about, err)
		}
	}
	if got := listTree(t, outside); !slices.Equal(got, []string{"program: private"}) {
		t.Errorf("outside: %q", got)
	}
}

func TestChangedBundleIsNotTakenForThePinnedOne(t *testing.T) {
	r, first := bundleOf(t, plainManifest), open(t, Options{})
	r.SHA256 = strings.TrimPrefix(installed(t, first, r).TreeHash, "sha256:")
	must(t, os.WriteFile(r.Bundle, zipOf(t, "manifest.json: "+plainManifest, "extra: "), 0o600))
	if _, err := open(t, Options{Dir: first.Dir()}).Install(t.Context(), r); ReasonFor(err) != Checksum {
		t.Errorf("got %v", err)
	}
}

func TestBundleFromURL(t *testing.T) {
	content := zipOf(t, "manifest.json: "+plainManifest)
	var downloads atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/file", http.StatusFound)
		case "/file":
			downloads.Add(1)
			_, _ = w.Write(content)
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	at := func(path, sum string) Request {
		return Request{Kind: corpus.MCPB, Package: "ledger", Bundle: server.URL + path, SHA256: sum, Client: loopbackClient(t)}
	}
	c, sum := open(t, Options{}), fmt.Sprintf("%x", sha256.Sum256(content))
	unpinned, pinned := installed(t, c, at("/moved", "")), installed(t, c, at("/file", sum))
	if unpinned.TreeHash != "sha256:"+sum || !pinned.Cached || downloads.Load() != 1 {
		t.Errorf("%d downloads for %+v and %+v", downloads.Load(), unpinned, pinned)
	}
	for want, r := range map[Reason]Request{Checksum: at("/file", strings.Repeat("0", 64)), Unpublished: at("/absent?key=hunter", "")} {
		if _, err := c.Install(t.Context(), r); ReasonFor(err) != want || strings.Contains(err.Error(), "hunter") {
			t.Errorf("want %s, got %v", want, err)
		}
	}
	guarded := at("/file?key=hunter", "")
	guarded.Client = web.Client(web.Options{})
	if _, err := c.Install(t.Context(), guarded); !isBlocked(err) || strings.Contains(err.Error(), "hunter") {
		t.Errorf("a loopback address without leave: %v", err)
	}
}
