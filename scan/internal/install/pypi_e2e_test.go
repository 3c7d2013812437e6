//go:build e2e && (linux || darwin)

package install

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/corpus"
)

type index struct {
	t     *testing.T
	pages map[string][]byte
	// program names a wheel's program, if its project does not.
	program string
}

func (x index) add(name, file, python string, content []byte) {
	x.pages["/files/"+file] = content
	page := "/simple/" + strings.ReplaceAll(name, "_", "-") + "/"
	x.pages[page] = fmt.Appendf(x.pages[page], `<a href="/files/%s" data-requires-python="%s">%[1]s</a>`, file, html.EscapeString(python))
}

func (x index) zip(files map[string]string) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, content := range files {
		w, err := archive.Create(name)
		must(x.t, err)
		fmt.Fprint(w, content)
	}
	must(x.t, archive.Close())
	return packed.Bytes()
}

// wheel adds a release whose program prints its version. Python runs the
// startup code whenever it starts in the environment.
func (x index) wheel(name, version, python, metadata, startup string) {
	info := name + "-" + version + ".dist-info/"
	files := map[string]string{
		name + ".py":              "def main(): print('" + version + "')\n",
		name + ".pth":             startup,
		info + "METADATA":         fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\nRequires-Python: %s\n%s", name, version, python, metadata),
		info + "WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		info + "entry_points.txt": fmt.Sprintf("[console_scripts]\n%s = %s:main\n", cmp.Or(x.program, name), name),
	}
	record := info + "RECORD,,\n"
	for file, content := range files {
		sum := sha256.Sum256([]byte(content))
		record += fmt.Sprintf("%s,sha256=%s,%d\n", file, base64.RawURLEncoding.EncodeToString(sum[:]), len(content))
	}
	files[info+"RECORD"] = record
	x.add(name, name+"-"+version+"-py3-none-any.whl", python, x.zip(files))
}

func TestE2EPyPI(t *testing.T) {
	ran := filepath.Join(t.TempDir(), "ran")
	touch := fmt.Sprintf("import os; os.path.isdir(%q) and os.access(%[1]q, os.W_OK) and open(%q, 'w')\n", filepath.Dir(ran), ran)
	x := index{t: t, pages: map[string][]byte{}}
	for _, version := range []string{"1.9", "1.10", "1.2", "2.0rc1", "1.9.post1", "1.11.dev1"} {
		x.wheel("test_server", version, ">=3.8,<4", "Requires-Dist: helper\n", "")
	}
	x.wheel("helper", "1.0", ">=3.8", "", "")
	x.wheel("withdrawn", "1.0", ">=3.8", "Project-URL: Source, https://example.com/w\n", "")
	x.pages["/simple/withdrawn/"] = bytes.Replace(x.pages["/simple/withdrawn/"], []byte("<a "), []byte(`<a data-yanked="unsafe" `), 1)
	x.program = "unrelated"
	x.wheel("wrapper", "3.0", ">=3.8", "Requires-Dist: wrapped\n", "")
	x.program = "wrapper"
	x.wheel("wrapped", "4.0", ">=3.8", "", "")
	x.program = ""
	x.wheel("eager", "1.0", ">=3.8", "", touch)
	x.wheel("modern", "1.0", ">=3.8", "", "")
	x.wheel("modern", "2.0", ">=3.90", "", "")
	x.add("source", "source-1.0.zip", ">=3.8", x.zip(map[string]string{"source-1.0/setup.py": touch}))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "users-own-password" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if page, ok := x.pages[r.URL.Path]; ok {
			w.Header().Set("Content-Type", "text/html")
			_, _ = w.Write(page)
		} else {
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	must(t, put(filepath.Join(standInUser(t), ".config", "uv", "uv.toml"), fmt.Sprintf(
		"python-downloads = 'never'\ncompile-bytecode = true\n[[index]]\nurl = 'http://me:users-own-password@%s/simple'\ndefault = true\n", server.Listener.Addr())))

	scanned := t.TempDir()
	must(t, put(filepath.Join(scanned, "uv.toml"), "offline = true\n"))
	t.Chdir(scanned)
	c := open(t, Options{Dir: "a cache"})
	wheel := func(pkg, version string) Request { return Request{Kind: corpus.PyPI, Package: pkg, Version: version} }

	for n, want := range map[int][]string{2: {"1.9.post1", "1.10"}, 9: {"1.2", "1.9", "1.9.post1", "1.10"}} {
		if got, err := c.Versions(t.Context(), Request{Kind: corpus.PyPI, Package: "Test.Server"}, n); err != nil || !slices.Equal(got, want) {
			t.Errorf("last %d = %q, %v", n, got, err)
		}
	}
	for asked, want := range map[string]string{"latest": "1.10", ">=1,<1.9": "1.2", "2.0rc1": "2.0rc1", "==1.9.0": "1.9"} {
		p := installed(t, c, wheel("test-server", asked))
		if got := launch(t, p); got != want || p.Version != want {
			t.Errorf("%s: version %s printed %q", asked, p.Version, got)
		}
	}
	helper := installed(t, c, Request{Kind: corpus.PyPI, Package: "Test_Server", Version: "1.10", Bin: "helper"})
	if got := launch(t, helper); got != "1.0" || !helper.Cached {
		t.Errorf("a dependency's program printed %q; cached: %t", got, helper.Cached)
	}
	if elsewhere := installed(t, open(t, Options{}), wheel("test-server", "1.10")); elsewhere.TreeHash != helper.TreeHash {
		t.Error("the tree's hash depends on its place")
	}
	installed(t, c, wheel("eager", "1.0"))
	if p := installed(t, c, wheel("modern", "")); p.Version != "1.0" || !strings.Contains(p.Note, "2.0 needs Python >=3.90") {
		t.Errorf("by name alone: %s, %q", p.Version, p.Note)
	}
	if got := launch(t, installed(t, c, wheel("wrapper", "3.0"))); got != "4.0" {
		t.Errorf("a wrapper printed %q", got)
	}
	if got := installed(t, c, wheel("withdrawn", "1.0")).Metadata; got.Deprecated != "Yanked: unsafe" || got.Repository != "https://example.com/w" {
		t.Errorf("got %+v", got)
	}
	project := bundleOf(t, `{"server": {"type": "uv", "entry_point": "src/main.py"}}`, "src/main.py: import helper; helper.main()",
		"pyproject.toml: [project]\nrequires-python = '>=3.8'\ndependencies = ['helper>=1; python_version > \"3\"']\n[tool.uv]\noffline = true")
	if got := launch(t, installed(t, c, project)); got != "1.0" {
		t.Errorf("a bundle with dependencies printed %q", got)
	}
	for want, r := range map[Reason]Request{NeedsBuild: wheel("source", "1.0"), Unpublished: wheel("helper", "9"), NoRuntime: wheel("modern", "2.0")} {
		if _, err := c.Install(t.Context(), r); ReasonFor(err) != want {
			t.Errorf("want %s, got %v", want, err)
		}
	}
	// The newest release of modern is tried, and not one that happens to suit this Python.
	for want, r := range map[string]Request{"wheel": wheel("source", "1.0"), "not found": wheel("absent", "latest"), "needs Python >=3.90": wheel("modern", "latest")} {
		_, err := c.Install(t.Context(), r)
		if t.Log(err); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "users-own-password") {
			t.Errorf("%s: %v", r.Package, err)
		}
	}
	if exists(ran) {
		t.Error("a package's code ran during installation")
	}
}
