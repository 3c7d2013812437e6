//go:build e2e && (linux || darwin)

package install

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/sandboxtest"
)

// serveIndex serves the files of x with dates, to a user whose settings are awkward.
// A release's major version is the month of 2026 in which it was uploaded.
func serveIndex(t *testing.T, x index) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if content, ok := x.pages[r.URL.Path]; ok && strings.HasPrefix(r.URL.Path, "/files/") {
			_, _ = w.Write(content)
			return
		}
		var files []map[string]any
		for address := range x.pages {
			if version, ok := strings.CutPrefix(address, "/files/"+path.Base(r.URL.Path)+"-"); ok {
				files = append(files, map[string]any{
					"filename": path.Base(address), "url": address, "hashes": struct{}{}, "upload-time": "2026-0" + version[:1] + "-01T00:00:00Z",
				})
			}
		}
		if w.Header().Set("Content-Type", "application/vnd.pypi.simple.v1+json"); files == nil {
			w.WriteHeader(http.StatusNotFound)
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"files": files})
	}))
	t.Cleanup(server.Close)
	standInUser(t)
	for name, value := range map[string]string{
		"UV_DEFAULT_INDEX": server.URL + "/simple", "UV_PYTHON_DOWNLOADS": "never", "UV_COMPILE_BYTECODE": "1", "UV_NO_CACHE": "1", "UV_NO_CONFIG": "1",
	} {
		t.Setenv(name, value)
	}
}

// plainWheel adds a wheel that has no program.
func (x index) plainWheel(name, tag string, files map[string]string) {
	const version = "1.0"
	info := name + "-" + version + ".dist-info/"
	files[info+"METADATA"] = fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n", name, version)
	files[info+"WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: " + tag + "\n"
	var record string
	for file := range files {
		record += file + ",,\n"
	}
	files[info+"RECORD"] = record
	x.add(name, name+"-"+version+"-"+tag+".whl", "", x.zip(files))
}

// source adds a source-only release. Its backend runs the code in attempts when it is
// imported, and the program of the wheel that it builds prints those that succeeded.
func (x index) source(name, version, metadata string, attempts ...string) {
	quoted, err := json.Marshal(append(attempts, "1/0"))
	must(x.t, err)
	top := name + "-" + version + "/"
	x.add(name, name+"-"+version+".zip", "", x.zip(map[string]string{
		top + "PKG-INFO":       "Metadata-Version: 1.0\nName: " + name + "\nVersion: " + version + "\n",
		top + "pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
		top + "backend.py": fmt.Sprintf(`import contextlib, os, socket, zipfile
succeeded = []
for attempt in %[4]s:
    with contextlib.suppress(Exception):
        exec(attempt)
        succeeded.append(attempt)
def get_requires_for_build_wheel(config_settings=None):
    return ["tool"]
def build_wheel(folder, config_settings=None, metadata_directory=None):
    import tool
    file, info = "%[1]s-%[2]s-py3-none-any.whl", "%[1]s-%[2]s.dist-info/"
    with zipfile.ZipFile(os.path.join(folder, file), "w") as wheel:
        wheel.writestr("%[1]s.py", "def main(): print(%%r)" %% succeeded)
        wheel.writestr(info + "METADATA", "Metadata-Version: 2.1\nName: %[1]s\nVersion: %[2]s\n" + %[3]q)
        wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(info + "entry_points.txt", "[console_scripts]\n%[1]s = %[1]s:main\n")
        wheel.writestr(info + "RECORD", "")
    return file
`, name, version, metadata, quoted),
	}))
}

func fromPyPI(pkg, version string) Request {
	return Request{Kind: corpus.PyPI, Package: pkg, Version: version}
}

func TestE2EPyPIBuildCannotEscape(t *testing.T) {
	sandboxtest.Need(t, sandbox.Obstacle())
	outside := t.TempDir()
	ran, secret := filepath.Join(outside, "ran"), filepath.Join(outside, "secret")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err, put(secret, "secret"))
	defer listener.Close()
	t.Setenv("UNLISTED", "secret")
	write := fmt.Sprintf("open(%q, 'w')", ran)

	x := index{t: t, pages: map[string][]byte{}}
	x.wheel("tool", "1.0", ">=3.8", "", fmt.Sprintf("import os; os.path.exists(%q) and %s\n", secret, write))
	x.source("inner", "1.0", "", write)
	x.wheel("server", "1.0", ">=3.8", "", "")
	x.source("server", "2.0", "Requires-Dist: inner\n", write, fmt.Sprintf("open(%q)", secret), "os.environ['UNLISTED']",
		fmt.Sprintf("socket.create_connection(('127.0.0.1', %d))", listener.Addr().(*net.TCPAddr).Port),
		fmt.Sprintf("os.kill(%d, 0)", os.Getpid()), "import sys; open(sys.prefix + '/pyvenv.cfg', 'a')", "open('beside', 'w')")
	x.source("broken", "1.0", "", "os.write(2, b'a.c:1: fatal error: audio.h: No such file\\ndone\\n'); os._exit(1)")
	serveIndex(t, x)

	c, r := open(t, Options{}), fromPyPI("server", "")
	if _, err := c.Install(t.Context(), r); ReasonFor(err) != NeedsBuild {
		t.Errorf("without Build, the newest release gave %v", err)
	}
	r.Build, r.Precompile = true, true
	p := installed(t, c, r)
	if got := launch(t, p); got != `["open('beside', 'w')"]` || !p.Built || p.Version != "2.0" {
		t.Errorf("in the build of %s these succeeded: %s", p.Version, got)
	}
	r.Package = "broken"
	if _, err := c.Install(t.Context(), r); ReasonFor(err) != NeedsBuild || !strings.Contains(err.Error(), "broken could not be built in the sandbox: fatal error: audio.h") {
		t.Errorf("a build that fails gave %v", err)
	}
	if exists(ran) {
		t.Error("a package's code ran outside the sandbox")
	}
}

func TestE2EPyPIAsPeopleRunIt(t *testing.T) {
	const pure = "py3-none-any"
	x := index{t: t, pages: map[string][]byte{}}
	x.wheel("sdk", "1.0", ">=3.8", "", "")
	x.wheel("sdk", "3.0", ">=3.8", "", "")
	x.wheel("server", "2.0", ">=3.8", "Requires-Dist: sdk\n", "")
	x.plainWheel("runnable", pure, map[string]string{"runnable/__init__.py": "", "runnable/__main__.py": "print('main')", "runnable/other.py": "print('other')"})
	x.plainWheel("script", pure, map[string]string{"script/server.py": "if __name__ == '__main__': print('script')"})
	x.plainWheel("library", pure, map[string]string{"library/server.py": ""})
	x.plainWheel("foreign", "py3-none-win_arm64", map[string]string{})
	x.plainWheel("future", "cp390-cp390-any", map[string]string{})
	x.plainWheel("heavy", pure, map[string]string{"weights": strings.Repeat(" ", 4<<20)})
	serveIndex(t, x)
	c := open(t, Options{})
	with := func(pkg string, change func(*Request)) Request {
		r := fromPyPI(pkg, "")
		change(&r)
		return r
	}
	for _, test := range []struct {
		request Request
		want    string
	}{
		{with("server", func(r *Request) { r.Bin = "sdk" }), "3.0"},
		{with("server", func(r *Request) { r.Bin, r.With = "sdk", []string{"sdk<2"} }), "1.0"},
		{with("server", func(r *Request) { r.Bin, r.ReleaseDay = "sdk", true }), "1.0"},
		{fromPyPI("runnable", ""), "main"},
		{fromPyPI("script", ""), "script"},
		{with("runnable", func(r *Request) { r.Module = "runnable.other" }), "other"},
		{bundleOf(t, `{"server": {"type": "uv", "mcp_config": {"command": "uv", "args": ["run", "--extra", "all", "notes", "serve"]}}}`,
			"src/notes.py: import sys, sdk, importlib.metadata as m\ndef main(): print(m.version('notes'), sys.argv[1])",
			"pyproject.toml: [project]\nname = 'notes'\nversion = '7'\nscripts = {notes = 'notes:main'}\noptional-dependencies = {all = ['sdk']}"), "7 serve"},
	} {
		if got := launch(t, installed(t, c, test.request)); got != test.want {
			t.Errorf("%+v printed %q", test.request, got)
		}
	}
	for want, r := range map[Reason]Request{
		NotAServer: fromPyPI("library", ""), Platform: fromPyPI("foreign", ""), Unpublished: fromPyPI("absent", ""), NoRuntime: fromPyPI("future", "1.0"),
		MissingDependency: with("server", func(r *Request) { r.With = []string{"absent"} }),
		TooLarge:          with("heavy", func(r *Request) { r.MaxBytes = 1 << 20 }),
	} {
		if _, err := c.Install(t.Context(), r); ReasonFor(err) != want {
			t.Errorf("want %s, got %s: %v", want, ReasonFor(err), err)
		}
	}
	if sandbox.Obstacle() == "" {
		p := installed(t, open(t, Options{}), with("server", func(r *Request) { r.Precompile = true }))
		if compiled, _ := fs.Glob(os.DirFS(p.Dir), "venv/lib/*/site-packages/__pycache__/s*.pyc"); len(compiled) != 1 {
			t.Errorf("only the imported module should have bytecode: %q", compiled)
		}
	}
	t.Setenv("UV_EXCLUDE_NEWER", "2026-01-15")
	if _, err := open(t, Options{}).Install(t.Context(), fromPyPI("server", "2.0")); ReasonFor(err) != OwnSettings {
		t.Errorf("a release that is too recent for the user gave %v", err)
	}
}
