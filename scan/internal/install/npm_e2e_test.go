//go:build e2e && (linux || darwin)

package install

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/sandboxtest"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// launch runs an installed package as a scan would, and returns what it prints.
func launch(t *testing.T, p *Package) string {
	t.Helper()
	var stderr strings.Builder
	server, err := sandbox.Start(t.Context(), sandbox.Spec{Program: p.Program, Args: p.Args, Visible: p.Visible, Interpreter: p.Interpreter, Path: p.Path, Env: p.Env, Dir: p.Cwd, Stderr: &stderr})
	must(t, err)
	defer server.Close()
	out, err := io.ReadAll(server.Stdout)
	must(t, err)
	<-server.Done()
	return strings.TrimSpace(string(out) + stderr.String())
}

// standInUser gives installers an empty home, and none of the real user's settings.
func standInUser(t *testing.T) (home string) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if upper := strings.ToUpper(name); strings.HasPrefix(upper, "NPM_CONFIG_") || strings.HasPrefix(upper, "UV_") || strings.HasSuffix(upper, "_PROXY") {
			t.Setenv(name, "")
			must(t, os.Unsetenv(name))
		}
	}
	home = t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, ".config"))
	return home
}

type release struct{ name, version, fields, program string }

// serveNPM serves releases to the user whose token is in the stand-in home.
func serveNPM(t *testing.T, releases ...release) {
	files, versions, latest := map[string][]byte{}, map[string][]string{}, map[string]string{}
	// A release's major version is the month of 2026 in which it was published.
	dates := map[string][]string{}
	registry := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := r.URL.Path[1:]
		switch {
		case r.Header.Get("Authorization") != "Bearer users-own-token":
			http.Error(w, "{}", http.StatusUnauthorized)
		case files[name] != nil:
			_, _ = w.Write(files[name])
		case versions[name] != nil:
			fmt.Fprintf(w, `{"name": %q, "dist-tags": {"latest": %q}, "time": {%s}, "versions": {%s}}`,
				name, latest[name], strings.Join(dates[name], ","), strings.Join(versions[name], ","))
		default:
			http.Error(w, "{}", http.StatusNotFound)
		}
	}))
	host := registry.Listener.Addr().String()
	for _, r := range releases {
		fields := fmt.Sprintf(`"name": %q, "version": %q, %s`, r.name, r.version, r.fields)
		var packed bytes.Buffer
		zipped := gzip.NewWriter(&packed)
		archive := tar.NewWriter(zipped)
		contents := [][2]string{{"package.json", "{" + fields + "}"}, {"program", r.program}}
		if strings.Contains(r.fields, "gypfile") {
			contents = append(contents, [2]string{"binding.gyp", `{"targets": [{"target_name": "addon", "sources": ["addon.c"]}]}`}, [2]string{"addon.c",
				"#include <node_api.h>\nNAPI_MODULE_INIT() { napi_value v; napi_create_int32(env, 42, &v); return v; }\n"})
		}
		for _, file := range contents {
			must(t, archive.WriteHeader(&tar.Header{Name: "package/" + file[0], Mode: 0o644, Size: int64(len(file[1]))}))
			fmt.Fprint(archive, file[1])
		}
		must(t, archive.Close(), zipped.Close())
		file, sum := r.name+"/-/"+r.version+".tgz", sha512.Sum512(packed.Bytes())
		files[file], latest[r.name] = packed.Bytes(), r.version
		dates[r.name] = append(dates[r.name], fmt.Sprintf(`%q: "2026-0%s-01T00:00:00Z"`, r.version, r.version[:1]))
		versions[r.name] = append(versions[r.name], fmt.Sprintf(`%q: {%s, "dist": {"tarball": "http://%s/%s", "integrity": "sha512-%s"}}`,
			r.version, fields, host, file, base64.StdEncoding.EncodeToString(sum[:])))
	}
	registry.Start()
	t.Cleanup(registry.Close)
	must(t, put(filepath.Join(standInUser(t), ".npmrc"), fmt.Sprintf(
		"registry=http://%s/\n//%[1]s/:_authToken=users-own-token\nignore-scripts=false\npackage-lock=false\nfetch-retries=0\n", host)))
}

func scriptsTouching(file string) string {
	return fmt.Sprintf(`"scripts": {"preinstall": %q, "install": %[1]q, "postinstall": %[1]q, "prepare": %[1]q}`, "touch "+file)
}

func TestE2ENPM(t *testing.T) {
	ran := filepath.Join(t.TempDir(), "ran")
	server := func(version string) release {
		return release{"@test/server", version, `"bin": {"server": "program"}, "dependencies": {"helper": "^1.0.0"}, ` + scriptsTouching(ran),
			"#!/usr/bin/env node\nconsole.log('" + version + "', require('helper'))"}
	}
	serveNPM(t, server("1.9.0"), server("2.0.0-rc.1"), server("1.2.0"), server("1.10.0"),
		release{"helper", "1.0.0", `"main": "program", ` + scriptsTouching(ran), "module.exports = 'helped'"},
		release{"shell", "1.0.0", `"bin": {"shell": "program"}`, "#!/bin/sh\necho from a shell\n"})

	// The scanned folder holds the cache, claims it as a workspace, and has settings of its own.
	scanned := t.TempDir()
	must(t, put(filepath.Join(scanned, ".npmrc"), "offline=true\n"), put(filepath.Join(scanned, "package.json"), `{"workspaces": ["**"]}`))
	t.Chdir(scanned)
	c := open(t, Options{Dir: "a cache"})

	if got, err := c.Versions(t.Context(), Request{Kind: corpus.NPM, Package: "@test/server"}, 2); err != nil || !slices.Equal(got, []string{"1.9.0", "1.10.0"}) {
		t.Errorf("versions = %q, %v", got, err)
	}
	p := installed(t, c, request("@test/server", "latest"))
	if got := launch(t, p); got != "1.10.0 helped" || p.Version != "1.10.0" {
		t.Errorf("version %s printed %q", p.Version, got)
	}
	if got := launch(t, installed(t, c, request("shell", "1"))); got != "from a shell" {
		t.Errorf("printed %q", got)
	}
	shared := func(p *Package) os.FileInfo {
		info, err := os.Stat(filepath.Join(p.Dir, "node_modules/helper/program"))
		must(t, err)
		return info
	}
	older := installed(t, c, request("@test/server", "1.9.0"))
	if c.Close(); !os.SameFile(shared(p), shared(older)) || launch(t, older) != "1.9.0 helped" {
		t.Error("two packages do not share their dependency's files")
	}
	if elsewhere := installed(t, open(t, Options{}), request("@test/server", "1.10.0")); elsewhere.TreeHash != p.TreeHash {
		t.Error("the tree's hash depends on its place")
	}
	for want, r := range map[string]Request{"E404": request("absent", "1.0.0"), "No matching version": request("shell", "9.0.0"), "no program": request("helper", "1.0.0")} {
		if _, err := c.Install(t.Context(), r); err == nil || !strings.Contains(err.Error(), want) || (ReasonFor(err) == Unpublished) == (r.Package == "helper") {
			t.Errorf("%s: %v", r.Package, err)
		}
	}
	if exists(ran) {
		t.Error("an install script ran")
	}

	control := exec.Command("npm", "rebuild", "--workspaces=false")
	control.Dir = p.Dir
	if out, err := control.CombinedOutput(); !exists(ran) {
		t.Errorf("the scripts do nothing even when run: %v\n%s", err, out)
	}
}

func TestE2ENPMChoosesAsNPXDoes(t *testing.T) {
	const future, retired = `"engines": {"node": ">=999"}, `, `"deprecated": "Use books.", `
	of := func(name, version, fields string) release {
		return release{name, version, fields + `"repository": "acme/ledger", "bin": "program"`, "#!/bin/sh\necho " + name}
	}
	serveNPM(t, of("modern", "1.0.0", `"engines": {"node": "^1 || >= 12", "npm": ">=7"}, `), of("modern", "1.1.0", retired), of("modern", "2.0.0-rc.1", ""), of("modern", "2.0.0", future),
		of("retired", "1.0.0", future), of("retired", "1.1.0", retired), of("retired", "1.2.0", retired),
		of("inner", "1.0.0", ""), release{"wrapper", "1.0.0", `"bin": "program", "dependencies": {"inner": "1"}`, "#!/bin/sh\nexec inner"},
		release{"orphan", "1.0.0", `"dependencies": {"absent": "1"}`, ""}, release{"@test/inner", "1.0.0", `"dependencies": {"inner": "1"}`, ""})
	c := open(t, Options{})
	for asked, want := range map[[2]string]string{{"modern", ""}: "1.0.0", {"modern", "latest"}: "2.0.0", {"modern", "1"}: "1.0.0", {"retired", ""}: "1.2.0"} {
		if p := installed(t, c, request(asked[0], asked[1])); p.Version != want || (p.Note != "") != (asked == [2]string{"modern", ""}) {
			t.Errorf("%q is %s: %s", asked, p.Version, p.Note)
		}
	}
	if misfit := installed(t, c, request("modern", "2.0.0")).Misfit(t.Context()); !strings.HasPrefix(misfit, "needs Node.js >=999") {
		t.Errorf("got %q", misfit)
	}
	want := manifest.Release{Repository: "https://github.com/acme/ledger", Date: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), Deprecated: "Use books."}
	if got := installed(t, open(t, Options{Dir: c.Dir()}), request("retired", "1.2.0")).Metadata; got != want {
		t.Errorf("got %+v", got)
	}
	if _, err := c.Install(t.Context(), request("orphan", "1.0.0")); ReasonFor(err) != MissingDependency {
		t.Errorf("a missing dependency gave %v", err)
	}
	for _, wrapper := range []string{"wrapper", "@test/inner"} {
		if got := launch(t, installed(t, c, request(wrapper, "1.0.0"))); got != "inner" {
			t.Errorf("%s printed %q", wrapper, got)
		}
	}
}

func TestE2ENPMReleaseDates(t *testing.T) {
	server := func(version string) release {
		return release{"server", version, `"bin": "program", "dependencies": {"sdk": "*"}`, "#!/usr/bin/env node\nconsole.log(require('sdk'))"}
	}
	serveNPM(t, server("2.0.0"), server("5.0.0"),
		release{"sdk", "1.0.0", `"main": "program"`, "module.exports = 'old'"}, release{"sdk", "3.0.0", `"main": "program"`, "module.exports = 'new'"})
	c, r := open(t, Options{}), request("server", "2.0.0")
	fresh := installed(t, c, r)
	// The user's own limit must not get in the way of ours.
	t.Setenv("npm_config_min_release_age", "1")
	r.ReleaseDay = true
	if got := launch(t, fresh) + " " + launch(t, installed(t, c, r)); got != "new old" {
		t.Errorf("fresh, then with release-day dependencies: %s", got)
	}
	must(t, os.Unsetenv("npm_config_min_release_age"))

	t.Setenv("npm_config_before", "2026-04-01")
	c = open(t, Options{})
	for _, asked := range []string{"", "latest"} {
		if p := installed(t, c, request("server", asked)); p.Version != "2.0.0" || !strings.Contains(p.Note, "5.0.0 is too recent") {
			t.Errorf("%q is %s: %s", asked, p.Version, p.Note)
		}
	}
	if _, err := c.Install(t.Context(), request("server", "5.0.0")); ReasonFor(err) != OwnSettings {
		t.Errorf("a pinned release that is too recent gave %v", err)
	}
}

func TestE2ENPMBuildsAddonsInTheSandbox(t *testing.T) {
	sandboxtest.Need(t, sandbox.Obstacle())
	ran := filepath.Join(t.TempDir(), "ran")
	serveNPM(t,
		release{"server", "1.0.0", `"bin": "program", "dependencies": {"native": "1"}`, "#!/usr/bin/env node\nconsole.log(require('native/build/Release/addon'))"},
		release{"native", "1.0.0", fmt.Sprintf(`"gypfile": true, "scripts": {"install": "touch %s; node-gyp rebuild"}`, ran), ""})
	c, r := open(t, Options{}), request("server", "1.0.0")
	if p := installed(t, c, r); !p.Buildable || p.Built {
		t.Errorf("without Build: %+v", p)
	}
	r.Build = true
	if p := installed(t, c, r); launch(t, p) != "42" || !p.Built || p.Buildable || exists(ran) {
		t.Errorf("printed %q; the script wrote outside: %t", launch(t, p), exists(ran))
	}
}

func TestE2ENPMRefusesGitDependencies(t *testing.T) {
	ran, repository := filepath.Join(t.TempDir(), "ran"), t.TempDir()
	serveNPM(t, release{"server", "1.0.0", `"bin": "program", "dependencies": {"built": "git+file://` + repository + `"}`, ""})
	must(t, put(filepath.Join(repository, "package.json"), `{"name": "built", "version": "1.0.0", `+scriptsTouching(ran)+"}"))
	commit := exec.Command("sh", "-c", "git init -q && git add . && git -c user.name=test -c user.email=test@test.invalid commit -qm test")
	commit.Dir = repository
	must(t, commit.Run())

	realNPM, err := exec.LookPath("npm")
	lenient := t.TempDir()
	must(t, err, put(filepath.Join(lenient, "npm"), fmt.Sprintf("#!/bin/sh\nexec %q \"$@\" --allow-git=all\n", realNPM)))
	// The second npm behaves like one too old to have the setting.
	for _, path := range []string{os.Getenv("PATH"), lenient + ":" + os.Getenv("PATH")} {
		t.Setenv("PATH", path)
		_, err := open(t, Options{}).Install(t.Context(), request("server", "1.0.0"))
		if err == nil || !strings.Contains(err.Error(), "git dependency") || exists(ran) {
			t.Errorf("got %v; script ran: %t", err, exists(ran))
		}
	}
}
