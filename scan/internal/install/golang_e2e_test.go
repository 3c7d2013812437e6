//go:build e2e && (linux || darwin)

package install

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func TestE2EGo(t *testing.T) {
	const module, modFile = "github.com/acme/ledger", "// Deprecated: use books.\nmodule github.com/acme/ledger\n\ngo 1.21\n"
	proxy, versions := t.TempDir(), []string{"v1.2.0", "v1.10.0", "v1.9.0", "v1.11.0-rc.1", "v1.12.0"}
	releases := filepath.Join(proxy, module, "@v")
	must(t, put(filepath.Join(releases, "list"), strings.Join(versions, "\n")))
	for _, version := range versions {
		modFile := modFile
		if version == "v1.12.0" {
			modFile = strings.Replace(modFile, "1.21", "1.999", 1)
		}
		in := module + "@" + version + "/"
		must(t, put(filepath.Join(releases, version+".mod"), modFile),
			put(filepath.Join(releases, version+".info"), fmt.Sprintf(`{"Version": %q, "Time": "2026-05-01T00:00:00Z"}`, version)),
			put(filepath.Join(releases, version+".zip"), string(zipOf(t, in+"go.mod: "+modFile, in+"ledger.go: package ledger",
				in+`cmd/server/main.go: package main; func main() { println("`+version+`") }`,
				in+`cmd/native/main.go: package main; import "C"; func main() {}`))))
	}
	// The user's proxy counts. Their other settings, and a project above the cache, do not.
	for name, value := range map[string]string{
		"GOPROXY": "file://" + proxy, "GOSUMDB": "off", "GOTOOLCHAIN": "local",
		"CGO_ENABLED": "1", "GOOS": "windows", "GOFLAGS": "-toolexec=false",
	} {
		t.Setenv(name, value)
	}
	scanned := t.TempDir()
	must(t, put(filepath.Join(scanned, "go.mod"), "module scanned\ngo 1.999\n"), put(filepath.Join(scanned, "go.work"), "broken"))
	c := open(t, Options{Dir: filepath.Join(scanned, "a cache")})
	program := func(path, version string) Request {
		return Request{Kind: corpus.Go, Package: module + path, Version: version}
	}

	// The user's build cache spares the test compiling the runtime.
	builds, err := exec.Command("go", "env", "GOCACHE").Output()
	must(t, err)
	w, err := c.workDir(t.Context())
	must(t, err, os.Symlink(strings.TrimSpace(string(builds)), filepath.Join(w.dir, "go-build")))
	c.leave(w)

	if got, err := c.Versions(t.Context(), program("/cmd/server", ""), 2); err != nil || !slices.Equal(got, []string{"v1.10.0", "v1.12.0"}) {
		t.Errorf("versions = %q, %v", got, err)
	}
	p := installed(t, c, program("/cmd/server", ""))
	want := manifest.Release{Repository: "https://" + module, Date: time.Date(2026, 5, 1, 0, 0, 0, 0, time.UTC), Deprecated: "use books."}
	if got := launch(t, p); got != "v1.10.0" || p.Version != got || p.Metadata != want || p.Note == "" {
		t.Errorf("%+v printed %q", p, got)
	}
	if again, older := installed(t, c, program("/cmd/server", "1.10.0")), installed(t, c, program("/cmd/server", "v1.2.0")); !again.Cached || older.TreeHash == p.TreeHash {
		t.Errorf("got %+v and %+v", again, older)
	}
	for want, r := range map[Reason]Request{
		NoRuntime: program("/cmd/server", "latest"), NoProgram: program("", "v1.2.0"),
		NeedsBuild: program("/cmd/native", "v1.2.0"), NotFound: program("/cmd/absent", "v1.2.0"),
	} {
		if _, err := c.Install(t.Context(), r); ReasonFor(err) != want {
			t.Errorf("want %s, got %v", want, err)
		}
	}

	c.Close()
	if left, _ := filepath.Glob(filepath.Join(c.Dir(), downloadsFolder, "*")); len(left) > 0 {
		t.Errorf("the scan left %q", left)
	}
}
