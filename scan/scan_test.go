package scan

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/fakeserver"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// saves records what a scan passes to Save.
type saves struct {
	mu    sync.Mutex
	names []string
}

func (s *saves) save(m *manifest.Manifest) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.names = append(s.names, m.Server)
	slices.Sort(s.names)
	return nil
}

func TestCancellationLeavesARowForEveryEntry(t *testing.T) {
	entries := []corpus.Entry{remote(t, fakeserver.Config{Mode: "silent"}, "/mcp")}
	for i := range 30 {
		entries = append(entries, launched(t, "silent", "-tools", fmt.Sprint(i)))
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var saved saves
	var last Event
	started := 0
	captures, err := Run(ctx, entries, Options{Jobs: 2, Save: saved.save, Progress: func(e Event) {
		if last = e; e.Kind == "capturing" {
			if started++; started == 3 {
				time.AfterFunc(50*time.Millisecond, cancel)
			}
		}
	}})
	if err != nil || len(saved.names) != len(entries) || last.Done != len(entries) || last.Total != len(entries) {
		t.Fatalf("error %v, %d saved, last event %+v", err, len(saved.names), last)
	}
	for i, m := range captures {
		if m.Server != entries[i].Name || m.Status != manifest.Cancelled {
			t.Errorf("row %d is %s, %s: %s", i, m.Server, m.Status, m.Error)
		}
	}
}

func TestResume(t *testing.T) {
	var entries []corpus.Entry
	var earlier []*manifest.Manifest
	for _, status := range []manifest.Status{manifest.OK, manifest.Timeout, manifest.Cancelled} {
		e := launched(t, "ok")
		e.Name = string(status)
		entries, earlier = append(entries, e), append(earlier, &manifest.Manifest{Server: e.Name, Status: status})
	}
	for retry, redone := range map[bool][]string{false: {"cancelled"}, true: {"cancelled", "timeout"}} {
		var saved saves
		captures := runAll(t, Options{Earlier: earlier, RetryFailed: retry, Save: saved.save}, entries...)
		if !slices.Equal(saved.names, redone) || captures[0] != earlier[0] || captures[2].Status != manifest.OK {
			t.Errorf("RetryFailed %v: saved %v, rows %q", retry, saved.names, rows(captures))
		}
	}
}

func TestSaveErrorStopsTheScan(t *testing.T) {
	full := errors.New("disk full")
	entries := []corpus.Entry{launched(t, "ok"), launched(t, "silent")}
	captures, err := Run(t.Context(), entries, Options{Save: func(*manifest.Manifest) error { return full }})
	if !errors.Is(err, full) || captures[1].Status != manifest.Cancelled {
		t.Errorf("got %q, %v", rows(captures), err)
	}
}

func TestSandboxSetting(t *testing.T) {
	for _, c := range [][3]string{
		{"", "", "auto"}, {"off", "", "off"}, {"off", "auto", "auto"}, {"auto", "off", "off"},
		{"off", "require", "require"}, {"require", "off", "require"},
	} {
		if got := (Options{Sandbox: c[0]}).settings().Job(corpus.Entry{Sandbox: c[1]}, "").Sandbox; got != c[2] {
			t.Errorf("scan %q and entry %q give %q, want %q", c[0], c[1], got, c[2])
		}
	}
	if _, err := Run(t.Context(), nil, Options{Sandbox: "on"}); err == nil {
		t.Error("an unknown setting was accepted")
	}
}

func TestIdleServersGiveUpTheirTurn(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells that a process is idle")
	}
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := newScanner(Options{Progress: func(e Event) {
		if e.Kind == "finished" {
			cancel()
		}
	}})
	s.launcher.Pool = start.NewPool(1, false, 100)
	// Its timeout is shorter than a turn, so only being seen idle lets the other in first.
	silent := launched(t, "silent")
	silent.Timeout = start.MaxTurn / 2
	captures, err := s.survey(ctx, []corpus.Entry{silent, launched(t, "ok")})
	if err != nil || captures[0].Status != manifest.Cancelled || captures[1].Status != manifest.OK {
		t.Errorf("got %q, %v", rows(captures), err)
	}
}

func TestHostLimitsHoldAndCostNoTimeout(t *testing.T) {
	t.Parallel()
	const servers, perSecond = 4, 2.5
	var active, requests atomic.Int32
	fake := fakeserver.Handler(fakeserver.Config{Revision: "2026-07-28"})
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); active.Add(1) > 1 {
			t.Error("two requests at once")
		}
		time.Sleep(10 * time.Millisecond)
		active.Add(-1)
		fake.ServeHTTP(w, r)
	}))
	defer host.Close()
	var entries []corpus.Entry
	for i := range servers {
		e := remoteAt(fmt.Sprint("queued", i), host.URL)
		e.Timeout = 2 * time.Second
		entries = append(entries, e)
	}
	entries = append(entries, remote(t, fakeserver.Config{Mode: "ok", Revision: "2026-07-28"}, "/"))

	var order []string
	started := time.Now()
	for _, m := range runAll(t, Options{RemoteJobs: 2, HostJobs: 1, HostRate: perSecond, Progress: func(e Event) {
		if e.Kind == "finished" {
			order = append(order, e.Server)
		}
	}}, entries...) {
		ok(3, "").check(t, m)
	}
	if least := float64(requests.Load()-1) / perSecond; time.Since(started).Seconds() < least {
		t.Errorf("%d requests in %s", requests.Load(), time.Since(started))
	}
	if order[servers] == "ok" {
		t.Errorf("the other host waited for this one's queue: %v", order)
	}
}

// BenchmarkRemotes captures 2,000 servers that take 200 ms over every reply.
func BenchmarkRemotes(b *testing.B) {
	host := remote(b, fakeserver.Config{Delay: 200 * time.Millisecond}, "")
	entries := make([]corpus.Entry, 2000)
	for i := range entries {
		entries[i] = remoteAt(fmt.Sprint("remote", i), fmt.Sprint(host.URL, "/mcp/", i))
	}
	for b.Loop() {
		for _, m := range runAll(b, Options{HostJobs: len(entries)}, entries...) {
			if m.Status != manifest.OK {
				b.Fatalf("%s: %s", m.Server, m.Error)
			}
		}
	}
}
