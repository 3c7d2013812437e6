package scan

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/fakeserver"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// behaviour is a mode of the fake server and what its capture must say.
type behaviour struct {
	mode, revision string
	timeout        time.Duration
	want           want
}

// Limits are small so that floods are cheap under the race detector.
func (b behaviour) apply(e corpus.Entry) corpus.Entry {
	e.Timeout = b.timeout
	if strings.HasPrefix(b.mode, "endless") {
		e.Limits = corpus.Limits{MessageBytes: 2 << 20, ServerBytes: 3 << 20, Tools: 1500}
	}
	return e
}

func onAnyTransport() []behaviour {
	return []behaviour{
		{mode: "ok", want: ok(3, "")},
		{mode: "paged", want: ok(3, "")},
		{mode: "big", want: ok(3, "large-message")},
		{mode: "odd-identity", want: ok(3, "")},
		{mode: "ok", revision: "2024-10-07", want: ok(3, "odd-protocol-version")},
		{mode: "exact-version", revision: "2025-03-26", want: ok(3, "")},
		{mode: "discover-null-id", want: ok(3, "")},
		{mode: "deep", want: ok(4, "deep-nesting")},
		{mode: "odd-tools", want: ok(6, "duplicate-tool-name invalid-hint invalid-tool odd-schema unnamed-tool")},
		{mode: "repeated-cursor", want: ok(3, "repeated-cursor")},
		{mode: "empty-cursor", want: ok(3, "empty-cursor")},
		{mode: "empty-cursor-refused", want: ok(3, "empty-cursor")},
		{mode: "wants-capabilities", want: ok(4, "")},
		{mode: "loose", want: ok(3, "loose-jsonrpc")},
		{mode: "asks", want: ok(3, "server-request")},
		{mode: "no-tools", want: ok(0, "no-tools-capability")},
		{mode: "silent", timeout: time.Second, want: want{manifest.Timeout, "connect", 0, "", "within 1s"}},
		{mode: "list-silent", timeout: 4 * time.Second, want: want{manifest.Timeout, "list", 0, "", "listing"}},
		{mode: "no-array", want: want{manifest.ProtocolError, "list", 0, "", "no tools array"}},
		{mode: "refuse-list", want: want{manifest.ProtocolError, "list", 0, "", "-32603: fetch failed"}},
		{mode: "fails-midway", want: want{manifest.ProtocolError, "list", 3, "", "went away"}},
		{mode: "endless-pages", want: want{manifest.TooLarge, "list", 3, "", "pages in a row"}},
		{mode: "endless-tools", want: want{manifest.TooLarge, "list", someTools, "", "more than 1500 tools"}},
		{mode: "endless-bytes", want: want{manifest.TooLarge, "list", 0, "large-message", "3 MB in all"}},
		{mode: "endless-line", want: want{manifest.TooLarge, "connect", 0, "", "message of more than 2 MB"}},
	}
}

func onNewTransports() []behaviour {
	return append(onAnyTransport(),
		behaviour{mode: "paged", revision: "2026-07-28", want: ok(3, "")},
		behaviour{mode: "empty-cursor", revision: "2026-07-28", want: ok(3, "empty-cursor")},
		behaviour{mode: "ok", revision: "2031-01-01", want: ok(3, "odd-protocol-version")},
		behaviour{mode: "discover-silent", timeout: 9 * time.Second, want: ok(3, "discover-silent")},
	)
}

// checkAll captures all behaviours in one scan, so that their waits overlap.
func checkAll(t *testing.T, behaviours []behaviour, entry func(behaviour) corpus.Entry) {
	t.Helper()
	var entries []corpus.Entry
	for _, b := range behaviours {
		entries = append(entries, b.apply(entry(b)))
	}
	for i, m := range runAll(t, Options{HostRate: 1e6}, entries...) {
		behaviours[i].want.check(t, m)
	}
}

func TestStdio(t *testing.T) {
	t.Parallel()
	checkAll(t, append([]behaviour{
		{mode: "discover-wedges", timeout: 4 * time.Second, want: ok(3, "discover-fatal")},
		{mode: "discover-silent-needs-env", want: ok(3, "discover-silent placeholders")},
		{mode: "discover-exits", want: ok(3, "discover-fatal")},
		{mode: "late", want: ok(4, "list-changed")},
		{mode: "late", revision: "2026-07-28", want: ok(4, "list-changed")},
		{mode: "grows", want: ok(4, "list-changed")},
		{mode: "restless", want: ok(9, "list-changed maybe-partial")},
		{mode: "locked", want: ok(3, "maybe-partial placeholders")},
		{mode: "warns", want: ok(3, "")},
		{mode: "framed-out", want: ok(3, "content-length")},
		{mode: "framed", timeout: 4 * time.Second, want: ok(3, "content-length")},
		{mode: "command-line", want: want{manifest.NeedsConfig, "connect", 0, "", "USAGE"}},
		{mode: "banner", want: ok(3, "stdout-noise")},
		{mode: "indented", want: ok(3, "multiline-message")},
		{mode: "stderr-flood", want: ok(3, "stderr-flood")},
		{mode: "outlives", want: ok(3, "outlives-stdin")},
		{mode: "needs-env", want: ok(3, "placeholders")},
		{mode: "needs-env-reply", want: ok(3, "placeholders")},
		{mode: "crash", want: want{manifest.Exited, "connect", 0, "", "TypeError: widget is not a function"}},
		{mode: "needs-arg", want: want{manifest.NeedsConfig, "connect", 0, "", "database URL"}},
		{mode: "endless-noise", want: want{manifest.TooLarge, "connect", 0, "stdout-noise", "3 MB in all"}},
		{mode: "spin", timeout: 300 * time.Millisecond, want: want{manifest.Timeout, "connect", 0, "", "did not answer"}},
	}, onNewTransports()...), func(b behaviour) corpus.Entry { return launched(t, b.mode, "-revision="+b.revision) })
}

func TestStreamableHTTP(t *testing.T) {
	t.Parallel()
	checkAll(t, append(onNewTransports(), []behaviour{
		{mode: "events", want: ok(3, "stream-noise")},
		{mode: "cr-events", want: ok(3, "")},
		{mode: "late", want: ok(4, "list-changed")},
		{mode: "strict", want: ok(3, "")},
		{mode: "strict", revision: "2026-07-28", want: ok(3, "")},
		{mode: "moved", want: ok(3, "redirected")},
		{mode: "initialized-refused", want: ok(3, "initialized-refused")},
		{mode: "busy", want: ok(3, "http-retry")},
		{mode: "text-plain", want: ok(3, "wrong-content-type")},
		{mode: "discover-html", want: ok(3, "")},
		{mode: "discover-hangs-up", want: ok(3, "discover-fatal")},
		{mode: "html", want: want{manifest.ProtocolError, "connect", 0, "", "HTML"}},
		{mode: "unauthorized", want: want{manifest.AuthRequired, "connect", 0, "", "401"}},
		{mode: "overloaded", want: want{manifest.HTTPError, "connect", 0, "http-retry", "429"}},
		{mode: "broken", want: want{manifest.HTTPError, "connect", 0, "", "500"}},
	}...), func(b behaviour) corpus.Entry {
		return remote(t, fakeserver.Config{Mode: b.mode, Revision: b.revision}, "/mcp")
	})
}

func TestSSE(t *testing.T) {
	t.Parallel()
	checkAll(t, append(onAnyTransport(), []behaviour{
		{mode: "events", want: ok(3, "stream-noise")},
		{mode: "cr-events", want: ok(3, "")},
		{mode: "html", want: want{manifest.ProtocolError, "connect", 0, "", "event stream"}},
		{mode: "unauthorized", want: want{manifest.AuthRequired, "connect", 0, "", "401"}},
	}...), func(b behaviour) corpus.Entry {
		e := remote(t, fakeserver.Config{Mode: b.mode, Revision: b.revision}, "/sse")
		e.Transport = "sse"
		return e
	})
}

func TestSSEIsTheFallbackUnlessATransportIsNamed(t *testing.T) {
	e := remote(t, fakeserver.Config{}, "/sse")
	m := runOne(t, e)
	if ok(3, "sse-fallback").check(t, m); m.Origin.Transport != "sse" {
		t.Errorf("transport = %q", m.Origin.Transport)
	}
	e.Transport = "http"
	want{manifest.HTTPError, "connect", 0, "", "405"}.check(t, runOne(t, e))
}

func TestIdentityIsKept(t *testing.T) {
	for revision, probe := range map[string]string{"2024-11-05": "refused", "2026-07-28": "answered"} {
		m := runOne(t, launched(t, "ok", "-revision", revision))
		wanted := manifest.Info{Name: "fake", Version: "1.2.3", Instructions: "A fake server.", Protocol: revision, Probe: probe, Capabilities: `{"tools":{}}`}
		if m.Info != wanted || m.Version != "1.2.3" || m.Origin.Transport != "stdio" || m.CapturedAt.IsZero() {
			t.Errorf("got %+v", m)
		}
		if hints := m.Tools[0].Hints; hints.Idempotent != nil || hints.Destructive == nil || *hints.Destructive {
			t.Errorf("absent and false hints are mixed up: %s", m.Tools[0].Raw)
		}
	}
}

func TestSlowStarterIsNotMistakenForAnOldServer(t *testing.T) {
	t.Parallel()
	var entries []corpus.Entry
	for _, mode := range []string{"ok", "slow-answer"} {
		for _, revision := range []string{"2025-06-18", "2026-07-28"} {
			entries = append(entries, launched(t, mode, "-delay=1500ms", "-revision", revision))
		}
	}
	for _, m := range runAll(t, Options{}, entries...) {
		if ok(3, "").check(t, m); !strings.HasSuffix(m.Server, m.Info.Protocol) {
			t.Errorf("%s was recorded as %s", m.Server, m.Info.Protocol)
		}
	}
}

func TestFailuresBeforeAnyAnswer(t *testing.T) {
	t.Parallel()
	missing := launched(t, "ok")
	missing.Command = "no-such-program-anywhere"
	unset := launched(t, "crash")
	unset.Unset = []string{"MY_TOKEN"}
	private := remote(t, fakeserver.Config{}, "/mcp")
	private.AllowPrivate = false
	badHeader := remote(t, fakeserver.Config{}, "/mcp")
	badHeader.Headers = map[string]string{"X-Key": "two\nlines"}
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangsUp.Close()

	for i, m := range runAll(t, Options{}, missing, unset, private, badHeader, remoteAt("tls", untrusted.URL), remoteAt("gone", hangsUp.URL)) {
		[]want{
			{manifest.LaunchFailed, "launch", 0, "", "no-such-program-anywhere"},
			{manifest.NeedsConfig, "config", 0, "", "MY_TOKEN is not set"},
			{manifest.Blocked, "connect", 0, "", "127.0.0.1 is a loopback address"},
			{manifest.NeedsConfig, "config", 0, "", "X-Key"},
			{manifest.Unreachable, "connect", 0, "", "certificate"},
			{manifest.Unreachable, "connect", 0, "", "connection failed"},
		}[i].check(t, m)
	}
}

func TestPlaceholders(t *testing.T) {
	t.Setenv("FAKE_API_KEY", "from-the-real-environment")
	if m := runOne(t, launched(t, "needs-env")); !slices.Equal(m.Placeholders, []string{"FAKE_API_KEY", "FAKE_BASE_URL"}) {
		t.Errorf("placeholders = %v", m.Placeholders)
	}
	online, optedOut := launched(t, "needs-env"), launched(t, "needs-env")
	online.Network, optedOut.NoPlaceholders = true, true
	for _, m := range runAll(t, Options{}, online, optedOut) {
		want{manifest.NeedsConfig, "connect", 0, "", "asks for FAKE_API_KEY"}.check(t, m)
	}
	insistent := runOne(t, launched(t, "crash", "-say", "Set LD_PRELOAD, NODE_OPTIONS, PATH, HOME and REAL_TOKEN in the environment"))
	want{manifest.NeedsConfig, "connect", 0, "placeholders", "does not start with placeholders"}.check(t, insistent)
	if !slices.Equal(insistent.Placeholders, []string{"REAL_TOKEN"}) {
		t.Errorf("placeholders = %v", insistent.Placeholders)
	}
}

func TestStderrIsKeptWithoutColours(t *testing.T) {
	m := runOne(t, launched(t, "crash"))
	if !strings.HasPrefix(m.Stderr, "TypeError: widget is not a function\n    at main") || strings.Contains(m.Error, "Node.js") {
		t.Errorf("error %q, stderr %q", m.Error, m.Stderr)
	}
}

func TestLaunchedHTTP(t *testing.T) {
	t.Parallel()
	serve := func(mode, path string) corpus.Entry {
		e := launched(t, mode, "-listen", "127.0.0.1:{port}")
		e.URL = "http://127.0.0.1:{port}" + path
		return e
	}
	for i, m := range runAll(t, Options{}, serve("ok", "/mcp"), serve("ok", "/sse"), serve("discover-exits", "/mcp"), serve("needs-env", "/mcp"), serve("crash", "/mcp")) {
		[]want{ok(3, ""), ok(3, "sse-fallback"), ok(3, "discover-fatal"), ok(3, "placeholders"), {manifest.Exited, "launch", 0, "", "TypeError"}}[i].check(t, m)
	}
}

func TestFixedPortIsSharedInTurnAndNeverBorrowed(t *testing.T) {
	squatter, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	serve := func(tools string) corpus.Entry {
		e := launched(t, "ok", "-tools", tools, "-listen", squatter.Addr().String())
		e.URL = "http://" + squatter.Addr().String() + "/mcp"
		return e
	}
	want{manifest.LaunchFailed, "launch", 0, "", "already in use"}.check(t, runOne(t, serve("1")))
	squatter.Close()
	for i, m := range runAll(t, Options{}, serve("1"), serve("2"), serve("3")) {
		ok(i+1, "").check(t, m)
	}
}

func TestThrowawayHomeDoesNotShow(t *testing.T) {
	captures := runAll(t, Options{}, launched(t, "where"), launched(t, "where"))
	if first, second := captures[0].Tools[0].Raw, captures[1].Tools[0].Raw; first != second {
		t.Errorf("two launches differ:\n%s\n%s", first, second)
	}
}

func TestManifestEntries(t *testing.T) {
	dir := t.TempDir()
	var entries []corpus.Entry
	for _, file := range [][2]string{{"good", `{"server":"other","version":"2","tools":[{"name":"a","inputSchema":{"type":"object"}}]}`}, {"bad", `{"tools":`}, {"missing"}} {
		path := filepath.Join(dir, file[0])
		if file[1] != "" {
			if err := os.WriteFile(path, []byte(file[1]), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		entries = append(entries, corpus.Entry{Name: file[0], Kind: corpus.Manifest, Manifest: path, Tags: []string{"saved"}})
	}
	cacheDir := filepath.Join(dir, "cache")
	captures := runAll(t, Options{CacheDir: cacheDir}, entries...)
	if m := captures[0]; m.Server != "good" || m.Version != "2" || m.Tags[0] != "saved" || m.Origin.Kind != "manifest" {
		t.Errorf("got %+v", m)
	}
	ok(1, "").check(t, captures[0])
	want{manifest.ProtocolError, "list", 0, "", "not valid JSON"}.check(t, captures[1])
	want{manifest.LaunchFailed, "config", 0, "", "does not exist"}.check(t, captures[2])
	if _, err := os.Stat(cacheDir); err == nil {
		t.Error("a scan without packages created the cache")
	}
}
