package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/install"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// registry installs the fake server under any name.
type registry struct {
	dir, tree, copy string
	offline         bool

	// adjust, if set, changes or refuses each install.
	adjust func(install.Request, *install.Package) error

	mu        sync.Mutex
	installed []string
}

func newRegistry(t *testing.T) *registry { return &registry{dir: t.TempDir(), tree: "tree"} }

func (r *registry) Close() {}

func (r *registry) Pinned(request install.Request) bool { return request.Version != "" }

func (r *registry) Dir() string { return r.dir }

func (r *registry) Versions(_ context.Context, _ install.Request, n int) ([]string, error) {
	if r.offline {
		return nil, errors.New("the registry is down")
	}
	return []string{"1.0.0", "1.9.0", "1.10.0"}[3-n:], nil
}

func (r *registry) Install(ctx context.Context, request install.Request) (*install.Package, error) {
	r.mu.Lock()
	r.installed = append(r.installed, request.Package)
	r.mu.Unlock()
	switch request.Package {
	case "missing":
		return nil, errors.New("no such package")
	case "huge":
		return nil, fmt.Errorf("unpacking: %w", syscall.ENOSPC)
	case "cursed":
		panic("a bug")
	case "stuck":
		<-ctx.Done()
		return nil, ctx.Err()
	}
	self, err := os.Executable()
	version := cmp.Or(request.Version, "1.10.0")
	pkg := &install.Package{Version: version, TreeHash: r.tree, Program: self, Copy: r.copy, Args: append([]string{"fakeserver"}, request.Args...), Visible: []string{self}}
	if err == nil && r.adjust != nil {
		err = r.adjust(request, pkg)
	}
	return pkg, err
}

// survey takes the sandbox for full, so that reuse is tested on any machine.
func (r *registry) survey(t *testing.T, o Options, entries ...corpus.Entry) ([]*manifest.Manifest, error) {
	s := newScanner(o)
	s.packages, s.launcher.Isolation = r, func() manifest.Isolation { return manifest.Isolation{Level: "full"} }
	return s.survey(t.Context(), entries)
}

func (r *registry) run(t *testing.T, o Options, entries ...corpus.Entry) []*manifest.Manifest {
	t.Helper()
	captures, err := r.survey(t, o, entries...)
	if err != nil {
		t.Fatal(err)
	}
	return captures
}

func npm(name string, args ...string) corpus.Entry {
	return corpus.Entry{Name: name, Kind: corpus.NPM, Package: name, Versions: []string{"latest"}, Args: args,
		Env: map[string]string{"GORACE": "atexit_sleep_ms=0"}}
}

func rows(captures []*manifest.Manifest) (rows []string) {
	for _, m := range captures {
		rows = append(rows, fmt.Sprintf("%s %s=%s %s", m.Server, m.Origin.Requested, m.Version, m.Status))
	}
	return rows
}

func TestEachVersionIsARow(t *testing.T) {
	r := newRegistry(t)
	listed, recent := npm("listed", "ok"), npm("recent", "ok")
	listed.Versions = []string{"2.0.0", "latest"}
	recent.Versions, recent.LastVersions = nil, 2
	wanted := []string{"listed 2.0.0=2.0.0 ok", "listed latest=1.10.0 ok", "recent 1.9.0=1.9.0 ok", "recent 1.10.0=1.10.0 ok"}
	captures := r.run(t, Options{}, listed, recent)
	if got := rows(captures); !slices.Equal(got, wanted) {
		t.Errorf("got %q", got)
	}
	if m := captures[0]; m.Info.Version != "1.2.3" || m.Origin.TreeHash != "tree" {
		t.Errorf("got %+v", m)
	}

	r.offline = true
	if got := rows(r.run(t, Options{}, recent)); !slices.Equal(got, []string{"recent last 2= install-failed"}) {
		t.Errorf("with the registry down: %q", got)
	}
	if got := rows(r.run(t, Options{Earlier: captures}, listed, recent)); !slices.Equal(got, wanted) {
		t.Errorf("resumed with the registry down: %q", got)
	}
}

func TestInstallFailuresAndPanicsAreRows(t *testing.T) {
	stuck := npm("stuck")
	stuck.InstallTimeout = time.Millisecond
	for i, m := range newRegistry(t).run(t, Options{InstallJobs: 1}, npm("missing"), npm("cursed"), stuck, npm("fine", "ok")) {
		[]want{
			{manifest.InstallFailed, "install", 0, "", "no such package"},
			{manifest.LaunchFailed, "launch", 0, "", "a bug"},
			{manifest.InstallFailed, "install", 0, "", "within 1ms"},
			ok(3, ""),
		}[i].check(t, m)
	}
}

func TestFullDiskStopsTheScan(t *testing.T) {
	captures, err := newRegistry(t).survey(t, Options{}, npm("huge"), npm("stuck"))
	if !errors.Is(err, syscall.ENOSPC) || captures[0].Status != manifest.Cancelled || captures[1].Status != manifest.Cancelled {
		t.Errorf("got %q, %v", rows(captures), err)
	}
}

func TestReuse(t *testing.T) {
	const secret = "correct-horse-battery"
	r := newRegistry(t)
	entry := func(change func(*corpus.Entry)) corpus.Entry {
		e := npm("server", "ok")
		e.Env["TOKEN"], e.Secrets = secret, []string{secret}
		change(&e)
		return e
	}
	same := entry(func(*corpus.Entry) {})
	first := r.run(t, Options{}, same)[0]
	again := r.run(t, Options{}, entry(func(e *corpus.Entry) { e.Name, e.Tags, e.Versions = "renamed", []string{"new"}, []string{"1.10.0"} }))[0]
	if first.Reused || !again.Reused || again.Server != "renamed" || again.Tags[0] != "new" || again.Origin.Requested != "1.10.0" ||
		again.Origin.Transport != "stdio" || again.Tools[2].Raw != first.Tools[2].Raw {
		t.Errorf("first %+v\nagain %+v", first, again)
	}

	for name, change := range map[string]func(*corpus.Entry){
		"secret":   func(e *corpus.Entry) { e.Env["TOKEN"] += "2" },
		"argument": func(e *corpus.Entry) { e.Args = []string{"paged"} },
		"limit":    func(e *corpus.Entry) { e.Limits.Depth = 50 },
		"network":  func(e *corpus.Entry) { e.Network = true },
		"mount":    func(e *corpus.Entry) { e.Mounts = []string{t.TempDir()} },
		"sandbox":  func(e *corpus.Entry) { e.Sandbox = resolve.SandboxOff },
	} {
		if r.run(t, Options{}, entry(change))[0].Reused {
			t.Errorf("reused despite another %s", name)
		}
	}
	if r.run(t, Options{Fresh: true}, same)[0].Reused {
		t.Error("reused despite Fresh")
	}
	if r.tree = "another"; r.run(t, Options{}, same)[0].Reused {
		t.Error("reused despite another dependency tree")
	}

	if r.copy = "reinstalled"; r.run(t, Options{}, same)[0].Reused {
		t.Error("reused although the package was installed again")
	}

	err := filepath.WalkDir(r.dir, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), secret) {
			t.Errorf("%s holds the secret", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAPinnedReleaseIsReusedWithoutItsInstall(t *testing.T) {
	r := newRegistry(t)
	pinned, failing := npm("pinned", "ok"), npm("failing", "crash")
	pinned.Versions, failing.Versions = []string{"1.0.0"}, []string{"1.0.0"}
	entries := []corpus.Entry{pinned, failing, npm("latest", "ok")}
	r.run(t, Options{}, entries...)
	r.installed, r.copy = nil, "installed again"
	m := r.run(t, Options{}, entries...)[0]
	if slices.Sort(r.installed); !m.Reused || m.Version != "1.0.0" || m.Origin.TreeHash != "tree" || len(m.Tools) != 3 || !slices.Equal(slices.Compact(r.installed), []string{"failing", "latest"}) {
		t.Errorf("installed %q, and got %+v", r.installed, m)
	}
	if pinned.With = []string{"extra"}; r.run(t, Options{}, pinned)[0].Reused {
		t.Error("reused despite a further requirement")
	}
}

func TestAPinnedBundleFollowsTheUnpinnedPackageThatItLaunches(t *testing.T) {
	r := newRegistry(t)
	r.adjust = func(_ install.Request, pkg *install.Package) error {
		pkg.LaunchesUnpinned = true
		return nil
	}
	entry := npm("launcher", "ok")
	entry.Versions = []string{"1.0.0"}
	r.run(t, Options{}, entry)
	if !r.run(t, Options{}, entry)[0].Reused {
		t.Error("not reused, although nothing has changed")
	}
	if r.tree = "a newer release"; r.run(t, Options{}, entry)[0].Reused {
		t.Error("reused despite a newer release")
	}
}

func TestReleaseDayDependencies(t *testing.T) {
	const moved = "ModuleNotFoundError: No module named 'kit.quick'"
	crash := func(said string) []string { return []string{"crash", "-say", said} }
	for name, c := range map[string]struct {
		today, releaseDay []string
		want              want
		freshError        string
	}{
		"mend a crash":          {crash(moved), []string{"ok"}, ok(3, "release-day-dependencies"), moved},
		"mend empty schemas":    {[]string{"empty-schemas"}, []string{"say", "-say", "path"}, ok(1, "release-day-dependencies"), "its tools had empty input schemas"},
		"lead to placeholders":  {crash(moved), []string{"needs-env"}, ok(3, "placeholders release-day-dependencies"), moved},
		"get further":           {crash(moved), crash("Error: spawn java ENOENT"), want{manifest.Exited, "connect", 0, "release-day-dependencies", "java"}, moved},
		"are broken too":        {crash(moved), crash("ImportError: no kit"), want{manifest.Exited, "connect", 0, "", moved}, ""},
		"leave schemas empty":   {[]string{"empty-schemas"}, []string{"empty-schemas"}, ok(3, "odd-schema"), ""},
		"are not for a request": {crash("Error: ACME_KEY is required"), []string{"ok"}, want{manifest.NeedsConfig, "connect", 0, "placeholders", "ACME_KEY"}, ""},
	} {
		r := newRegistry(t)
		r.adjust = func(request install.Request, pkg *install.Package) error {
			if pkg.Args = append([]string{"fakeserver"}, c.today...); request.ReleaseDay {
				pkg.Args, pkg.TreeHash = append([]string{"fakeserver"}, c.releaseDay...), "older"
			}
			return nil
		}
		m := r.run(t, Options{}, npm(name))[0]
		if c.want.check(t, m); m.FreshInstallError != c.freshError {
			t.Errorf("%s: the fresh install's error is %q", name, m.FreshInstallError)
		}
	}
}

func TestAFailureIsNotReusedIfARemedyCouldNotBeTried(t *testing.T) {
	r := newRegistry(t)
	r.adjust = func(request install.Request, _ *install.Package) error {
		if request.ReleaseDay {
			return clock.ErrTimeout
		}
		return nil
	}
	r.run(t, Options{}, npm("crash", "crash"))
	if m := r.run(t, Options{}, npm("crash", "crash"))[0]; m.Reused || m.Status != manifest.Exited {
		t.Errorf("%s, reused %v", m.Status, m.Reused)
	}
}

func TestOtherWaysToInstall(t *testing.T) {
	r := newRegistry(t)
	r.adjust = func(request install.Request, pkg *install.Package) error {
		mode := []string{"crash", "-say", "Goodbye"}
		switch request.Package {
		case "addon":
			mode[2] = "Error: Could not locate the bindings file"
			pkg.Buildable, pkg.Built = true, request.Build
		case "programs", "named":
			pkg.OtherPrograms = []string{"admin", "server"}
		case "python":
			mode[2] = "RuntimeError: this requires Python 3.13"
		case "deprecated":
			pkg.Metadata.Deprecated = "Use another package."
		}
		if pkg.Built || request.Bin == "server" || request.Python == ">=3.13" {
			mode = []string{"ok"}
		}
		pkg.Args = slices.Concat([]string{"fakeserver"}, mode, request.Args)
		return nil
	}
	named := npm("named", "server")
	named.Shown.Command = named.Args
	python := npm("python")
	python.Kind = corpus.PyPI
	captures := r.run(t, Options{}, npm("addon"), npm("programs"), named, npm("deprecated"), python)
	ok(3, "other-runtime").check(t, captures[4])
	ok(3, "built-in-sandbox").check(t, captures[0])
	for i, lines := range []string{`bin = "server"`, `bin = "server" args = []`} {
		if ok(3, "other-program").check(t, captures[i+1]); strings.Join(captures[i+1].CorpusLines, " ") != lines {
			t.Errorf("corpus lines %q", captures[i+1].CorpusLines)
		}
	}
	if m := captures[3]; m.Reason != "retired" {
		t.Errorf("a deprecated package that exits has the reason %q", m.Reason)
	}
}

func TestARequiredSandboxIsCheckedBeforeTheInstall(t *testing.T) {
	r, s := newRegistry(t), newScanner(Options{Sandbox: "require"})
	s.packages, s.launcher.Isolation = r, func() manifest.Isolation { return manifest.Isolation{Level: "partial", Missing: []string{"files"}} }
	captures, err := s.survey(t.Context(), []corpus.Entry{npm("server", "ok")})
	if (want{manifest.LaunchFailed, "launch", 0, "", "sandbox is required"}).check(t, captures[0]); err != nil || len(r.installed) > 0 {
		t.Errorf("installed %q, error %v", r.installed, err)
	}
}

func TestOnlyRepeatableFailuresAreReused(t *testing.T) {
	r := newRegistry(t)
	silent := npm("silent", "silent")
	silent.Timeout = 50 * time.Millisecond
	entries := []corpus.Entry{npm("crash", "crash"), npm("needs-arg", "needs-arg"), silent}
	r.run(t, Options{}, entries...)
	for _, retry := range []bool{false, true} {
		for _, m := range r.run(t, Options{RetryFailed: retry}, entries...) {
			if m.Status == manifest.OK || m.Reused != (!retry && m.Server != "silent") {
				t.Errorf("RetryFailed %v: %s is %s, reused %v", retry, m.Server, m.Status, m.Reused)
			}
		}
	}
}

func TestSlowServersStartFirst(t *testing.T) {
	s := newScanner(Options{})
	s.packages = newRegistry(t)
	if err := s.openCache(); err != nil {
		t.Fatal(err)
	}
	var jobs []*resolve.Job
	for _, name := range []string{"quick", "slow", "new"} {
		jobs = append(jobs, &resolve.Job{Entry: npm(name)})
	}
	s.noteStartup(jobs[0], &manifest.Manifest{Timings: manifest.Timings{Total: 10}})
	s.noteStartup(jobs[1], &manifest.Manifest{Timings: manifest.Timings{Total: 900}})
	s.closeCache()
	if err := s.openCache(); err != nil {
		t.Fatal(err)
	}
	if s.slowestFirst(jobs); jobs[0].Name != "new" || jobs[1].Name != "slow" {
		t.Errorf("order: %s, %s, %s", jobs[0].Name, jobs[1].Name, jobs[2].Name)
	}
}

func TestInstallsStayOnlyALittleAheadOfLaunches(t *testing.T) {
	r := newRegistry(t)
	entries := make([]corpus.Entry, 12)
	for i := range entries {
		entries[i] = npm(fmt.Sprint("p", i), "ok")
	}
	launches := 0
	r.run(t, Options{Jobs: 1, InstallJobs: 1, Progress: func(e Event) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if e.Kind == "capturing" {
			if launches++; len(r.installed) > launches+2 {
				t.Errorf("%d installs at launch %d", len(r.installed), launches)
			}
		}
	}}, entries...)
	if launches != len(entries) {
		t.Errorf("%d launches", launches)
	}
}

func TestAMissingInstallerIsNamed(t *testing.T) {
	t.Setenv("PATH", "")
	for kind, installer := range map[corpus.Kind]string{corpus.NPM: "Node.js", corpus.PyPI: "uv", corpus.Go: "Go"} {
		captures, err := Run(t.Context(), []corpus.Entry{{Name: "a", Kind: kind, Package: "a.example", Versions: []string{"v1.0.0"}}}, Options{CacheDir: t.TempDir()})
		if m := captures[0]; err != nil || m.Status != manifest.InstallFailed || m.Reason != "no-installer" || !strings.HasPrefix(m.NextStep, "Install "+installer) {
			t.Errorf("%s: got %+v, %v", kind, m, err)
		}
	}
}
