//go:build linux || darwin

package install

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcpsurvey/mcpsurvey/corpus"
)

func TestOneInstallServesAll(t *testing.T) {
	calls := useFakeNPM(t)
	caches := []*Cache{open(t, Options{})}
	caches = append(caches, open(t, Options{Dir: caches[0].Dir()}))
	var group errgroup.Group
	for i := range 8 {
		group.Go(func() error {
			p, err := caches[i%2].Install(t.Context(), request("@scope/shared", "1.0.0"))
			if err == nil {
				p.Release()
			}
			return err
		})
	}
	must(t, group.Wait())
	if n := len(calls("install")); n != 1 {
		t.Errorf("%d installs", n)
	}

	t.Setenv("PATH", "")
	p := installed(t, caches[1], request("@scope/shared", "v1.0.0"))
	if !p.Cached || p.Version != "1.0.0" || p.TreeHash == "" || p.Program != "node" || !exists(p.Args[0]) {
		t.Errorf("got %+v", p)
	}
	if _, err := caches[1].Install(t.Context(), request("other", "1.0.0")); ReasonFor(err) != NoInstaller {
		t.Errorf("without npm: %v", err)
	}
}

func TestDamagedInstallIsRedone(t *testing.T) {
	useFakeNPM(t)
	c := open(t, Options{})
	first := installed(t, c, request("frail", "1.0.0"))
	must(t, os.Remove(first.Args[0]))
	if second := installed(t, c, request("frail", "1.0.0")); first.Cached || second.Cached || !exists(second.Args[0]) {
		t.Errorf("got %+v, then %+v", first, second)
	}
}

func TestLostFilesAreNoticed(t *testing.T) {
	useFakeNPM(t)
	c := open(t, Options{})
	first := installed(t, c, request("frail", "1.0.0"))
	if first.DiscardIfDamaged() {
		t.Error("a whole install was discarded")
	}
	must(t, os.Remove(filepath.Join(first.Dir, "package-lock.json")))
	if !first.DiscardIfDamaged() {
		t.Error("a lost file went unnoticed")
	}
	if second := installed(t, c, request("frail", "1.0.0")); second.Cached || second.Copy == first.Copy {
		t.Errorf("got %+v, then %+v", first, second)
	}
}

func TestStoredRecordOpens(t *testing.T) {
	t.Setenv("PATH", "")
	c := open(t, Options{})
	dir := filepath.Join(c.Dir(), "packages", "npm-stored@1.0.0")
	stored, err := os.ReadFile("testdata/install-v1.json")
	must(t, err, put(filepath.Join(dir, "install.json"), string(stored)), put(filepath.Join(dir, "tree/node_modules/stored/cli.js"), ""))
	if p := installed(t, c, request("stored", "1.0.0")); !p.Cached || !strings.HasPrefix(p.TreeHash, "sha256:2c26") {
		t.Errorf("got %+v", p)
	}
}

func TestVersionsAndResolution(t *testing.T) {
	calls := useFakeNPM(t)
	c := open(t, Options{})
	for n, want := range map[int][]string{2: {"1.9.0", "1.10.0"}, 9: {"0.9.0", "1.2.0", "1.9.0", "1.10.0"}} {
		if got, err := c.Versions(t.Context(), Request{Kind: corpus.NPM, Package: "pkg"}, n); err != nil || !slices.Equal(got, want) {
			t.Errorf("last %d = %q, %v", n, got, err)
		}
	}
	for asked, want := range map[string]string{"latest": "1.9.0", "next": "2.0.0-rc.1", "^1.0.0": "1.9.0", "1.2": "1.2.0", ">1.9": "1.10.0", "<1 || >3": "0.9.0"} {
		if got := installed(t, c, request("pkg", asked)).Version; got != want {
			t.Errorf("%s = %s, want %s", asked, got, want)
		}
	}
	before := len(calls("view"))
	if installed(t, c, request("pkg", "")); len(calls("view")) != before {
		t.Error("latest was resolved twice in one scan")
	}
	for asked, want := range map[string]string{"sly": "not a version", "^7": "no release", "absent": "no release"} {
		if _, err := c.Install(t.Context(), request("pkg", asked)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", asked, err)
		}
	}
}

func TestOnlyPlainNamesAndVersions(t *testing.T) {
	t.Setenv("PATH", "")
	c := open(t, Options{})
	odd := []string{
		"--registry=x", "-e", "../x", "./x", ".", "/x", "a/b", "@a/..", "@a/b/c", "x.tgz", "1.0.0-x.tar.gz", "x.whl", "~/x", `c:\x`, "a\nb", "a;b",
		"file:x", "npm:y@1", "github:a/b", "git+ssh://host/r", "https://me:hunter2@host/x", "x @ file:///y", "a#b", `a"b`,
	}
	for _, kind := range []corpus.Kind{corpus.NPM, corpus.PyPI, corpus.Go} {
		for _, text := range odd {
			if kind == corpus.Go && archiveName().MatchString(text) {
				continue // To Go, that is a host's name.
			}
			_, asName := c.Install(t.Context(), Request{Kind: kind, Package: text, Version: "1.0.0"})
			_, asVersion := c.Install(t.Context(), Request{Kind: kind, Package: "pkg", Version: text})
			_, listed := c.Versions(t.Context(), Request{Kind: kind, Package: text}, 1)
			for _, err := range []error{asName, asVersion, listed} {
				if err == nil || ReasonFor(err) == NoInstaller || strings.Contains(err.Error(), "hunter2") {
					t.Errorf("%s %q: %v", kind, text, err)
				}
			}
		}
	}
}

func TestInstallerFailures(t *testing.T) {
	useFakeNPM(t)
	t.Setenv("NPM_TOKEN", "a-long-registry-token")
	c := open(t, Options{})
	_, err := c.Install(t.Context(), request("denied", "1.0.0"))
	const want = "npm failed: E403: 403 Forbidden - GET https://[redacted]@registry.invalid/denied?[redacted] with [redacted]"
	if got := fmt.Sprint(err); !strings.HasPrefix(got, want) || strings.Contains(got, "\x1b") || strings.Contains(got, "advice") {
		t.Errorf("got %q", got)
	}
	if _, err := c.Install(t.Context(), request("full", "1.0.0")); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("a full disk gave %v", err)
	}
	if left, _ := os.ReadDir(filepath.Join(c.Dir(), packagesFolder)); len(left) > 0 {
		t.Errorf("failed installs left %v", left)
	}
	// A package's own words must not pass for a full disk, which ends a scan.
	installed(t, c, request("boastful", "1.0.0"))
}

func TestAGoModuleCannotChooseItsCause(t *testing.T) {
	w, full := workDir{slot: slot{dir: "/cache/downloads/random"}}, syscall.ENOSPC.Error()
	for log, want := range map[string]Reason{
		"go: module a.example is deprecated: x: " + full + "\n# a.example\nmain.go:1:1: syntax error": NeedsBuild,
		"# a.example\nmain.go:1:1: \"checksum mismatch\" is not used":                                 NeedsBuild,
		"go: a.example@v1.0.0: " + full:                                                               "",
	} {
		if err := goError(outcome{log: log}, w); errors.Is(err, syscall.ENOSPC) || ReasonFor(err) != want {
			t.Errorf("%q: %s, %v", log, ReasonFor(err), err)
		}
	}
	if err := goError(outcome{log: "go: write " + w.dir + "/a.zip: " + full}, w); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("a full disk gave %v", err)
	}
}

func TestCancellingStopsTheInstaller(t *testing.T) {
	calls := useFakeNPM(t)
	c := open(t, Options{})
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error)
	go func() {
		_, err := c.Install(ctx, request("stuck", "1.0.0"))
		result <- err
	}()
	eventually(t, "npm runs", func() bool { return len(calls("install")) == 1 })
	waiting, stop := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer stop()
	if _, err := c.Install(waiting, request("stuck", "1.0.0")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("waiting for another's install: %v", err)
	}
	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) || syscall.Kill(calls("install")[0], 0) == nil {
		t.Errorf("got %v, or npm still runs", err)
	}
}

// otherScanner installs a package in another process, and holds it until killed.
func otherScanner(t *testing.T, c *Cache, pkg string) (report *bufio.Reader, kill func()) {
	self, err := os.Executable()
	must(t, err)
	scanner := exec.Command(self, "-scanner", c.Dir(), pkg)
	out, err := scanner.StdoutPipe()
	must(t, err, scanner.Start())
	kill = func() { _ = scanner.Process.Kill(); _ = scanner.Wait() }
	t.Cleanup(kill)
	return bufio.NewReader(out), kill
}

func TestKilledScannerLeavesNothingUsable(t *testing.T) {
	calls := useFakeNPM(t)
	c := open(t, Options{})
	_, kill := otherScanner(t, c, "stuck")
	eventually(t, "npm runs", func() bool { return len(calls("install")) == 1 })
	kill()
	eventually(t, "npm is gone", func() bool { return syscall.Kill(calls("install")[0], 0) != nil })
	t.Setenv("FAKE_UNSTUCK", "1")
	p := installed(t, c, request("stuck", "1.0.0"))
	if partial, _ := filepath.Glob(filepath.Join(p.Dir, "..", "partial-*")); p.Cached || len(partial) > 0 {
		t.Errorf("cached %t, left %q", p.Cached, partial)
	}
}

func TestCapEvictsTheLeastRecentlyUsed(t *testing.T) {
	useFakeNPM(t)
	c := open(t, Options{MaxBytes: 5 << 19})
	foreign := filepath.Join(c.Dir(), packagesFolder, "not-ours", "file")
	must(t, put(foreign, ""))
	use := func(name string) string {
		p := installed(t, c, request(name, "1.0.0"))
		p.Release()
		return p.Dir
	}
	a, b := use("a"), use("b")
	use("a")
	if third := use("c"); !exists(a) || exists(filepath.Dir(b)) || !exists(third) || !exists(foreign) {
		t.Errorf("present: a %t, b %t, c %t, foreign %t", exists(a), exists(b), exists(third), exists(foreign))
	}
}

func TestOneHugeInstallEvictsNoOther(t *testing.T) {
	useFakeNPM(t)
	c := open(t, Options{MaxBytes: 4 << 20})
	small := installed(t, c, request("small", "1.0.0"))
	small.Release()
	huge := installed(t, c, request("huge", "1.0.0"))
	if huge.Release(); !exists(small.Dir) || exists(huge.Dir) {
		t.Errorf("present: small %t, huge %t", exists(small.Dir), exists(huge.Dir))
	}
	limited := request("huge", "1.0.0")
	limited.MaxBytes = 2 << 20
	if _, err := c.Install(t.Context(), limited); ReasonFor(err) != TooLarge || exists(huge.Dir) {
		t.Errorf("past its limit: %v", err)
	}
}

func TestCapSparesWhatIsInUse(t *testing.T) {
	useFakeNPM(t)
	c := open(t, Options{MaxBytes: 1})
	report, kill := otherScanner(t, c, "theirs")
	if line, _ := report.ReadString('\n'); line != "<nil>\n" {
		t.Fatal(line)
	}
	theirs := filepath.Join(c.Dir(), packagesFolder, "npm-theirs@1.0.0", "tree")
	ours, again := installed(t, c, request("ours", "1.0.0")), installed(t, c, request("ours", "1.0.0"))
	ours.Release()
	ours.Release()
	if !exists(theirs) || !exists(again.Dir) {
		t.Errorf("present: theirs %t, ours %t", exists(theirs), exists(again.Dir))
	}
	kill()
	again.Release()
	if left, _ := diskUsage(c.Dir()); left > 64<<10 {
		t.Errorf("%d bytes are left", left)
	}
}

func TestEvictionNeverTakesAHeldSlot(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "slot")
	var group errgroup.Group
	for range 4 {
		group.Go(func() error {
			for range 40 {
				s, err := hold(t.Context(), dir)
				if err != nil {
					return err
				}
				mine, err := os.MkdirTemp(dir, "")
				if err != nil || evict(dir, func() bool { return false }) || !exists(mine) {
					return errors.Join(err, errors.New("evicted while held"))
				}
				s.release()
				evict(dir, func() bool { return false })
			}
			return nil
		})
	}
	must(t, group.Wait())
}

func TestFullDownloadsMakeWayWhileInUse(t *testing.T) {
	c := open(t, Options{MaxBytes: 1 << 20})
	first, err := c.workDir(t.Context())
	must(t, err, put(filepath.Join(first.dir, "download"), strings.Repeat(" ", 2<<20)))
	overlapping, err := c.workDir(t.Context())
	must(t, err)
	c.leave(first)
	next, err := c.workDir(t.Context())
	must(t, err)
	defer c.leave(next)
	if c.leave(overlapping); exists(first.dir) || !exists(next.dir) {
		t.Errorf("present: %s %t, %s %t", first.dir, exists(first.dir), next.dir, exists(next.dir))
	}
}

func TestClosingRemovesOwnAndAbandonedDownloads(t *testing.T) {
	useFakeNPM(t)
	ours := open(t, Options{})
	running, killed := open(t, Options{Dir: ours.Dir()}), open(t, Options{Dir: ours.Dir()})
	var kept *Package
	for i, c := range []*Cache{running, killed, ours} {
		kept = installed(t, c, request(fmt.Sprint("p", i), "1.0.0"))
	}
	parent := filepath.Join(ours.Dir(), downloadsFolder)
	must(t, os.Chtimes(filepath.Join(parent, killed.downloads.name(), recordFile), time.Time{}, time.Now().Add(-2*abandonedAfter)))
	kept.Release()
	ours.Close()
	if left, _ := os.ReadDir(parent); len(left) != 1 || left[0].Name() != running.downloads.name() || !exists(kept.Dir) {
		t.Errorf("left %v; the package is present: %t", left, exists(kept.Dir))
	}
}

func TestPickProgram(t *testing.T) {
	several := map[string]string{"tool": "a", "other": "b"}
	for _, test := range []struct {
		programs       map[string]string
		pkg, bin, want string
	}{
		{map[string]string{"only": "a"}, "pkg", "", "only"},
		{map[string]string{"alias": "a", "name": "a"}, "pkg", "", "alias"},
		{several, "@scope/tool", "", "tool"},
		{several, "tool", "other", "other"},
		{several, "pkg", "", "pkg has several programs; set bin to one of: other, tool"},
		{several, "pkg", "x", `pkg has no program "x"; set bin to one of: other, tool`},
		{map[string]string{"cli": "a", "pkg-mcp": "b"}, "pkg", "", "pkg-mcp"},
		{map[string]string{"pkg-mcp-cli": "a", "pkg-mcp-server": "b"}, "pkg", "", "pkg-mcp-server"},
		{nil, "pkg", "", "pkg has no program to run"},
	} {
		got, _, err := pickProgram(test.programs, test.pkg, test.bin)
		if err != nil {
			got = err.Error()
		}
		if got != test.want {
			t.Errorf("%v of %s: got %q", test.programs, test.pkg, got)
		}
	}
}

func TestNodeCommand(t *testing.T) {
	file := filepath.Join(t.TempDir(), "program")
	for content, want := range map[string]string{
		"#!/usr/bin/env node\r\n":                "node",
		"\ufeff#!/home/author/bin/node\n":        "node",
		"#!/usr/bin/env -S node --no-warnings\n": "node --no-warnings",
		"#!/bin/sh\nexec node":                   "",
		"\x7fELF":                                "",
	} {
		must(t, put(file, content))
		if got := strings.Join(nodeCommand(file, "program"), " "); got != want {
			t.Errorf("%q: got %q", content, got)
		}
	}
}

func BenchmarkInstalled(b *testing.B) {
	useFakeNPM(b)
	c := open(b, Options{})
	installed(b, c, request("pkg", "1.0.0"))
	for b.Loop() {
		p, err := c.Install(b.Context(), request("pkg", "1.0.0"))
		must(b, err)
		p.Release()
	}
}

func TestARecordWhoseInterpreterAWheelCouldChooseIsNotUsed(t *testing.T) {
	s := slot{dir: t.TempDir()}
	for key, usable := range map[string]bool{"interpreter": true, "needs": false} {
		must(t, put(filepath.Join(s.tree(), "file"), ""), put(filepath.Join(s.dir, recordFile), fmt.Sprintf(`{"format_version": 1, %q: %q}`, key, s.dir)))
		if _, got := s.installed(); got != usable {
			t.Errorf("a record with %q is used: %t", key, got)
		}
	}
}
