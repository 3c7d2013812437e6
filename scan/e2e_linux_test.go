//go:build e2e

package scan

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/fakeserver"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// The servers are sandboxed and the limits are the defaults. The race detector
// would multiply the memory measured.
func TestE2EFiveHundredServers(t *testing.T) {
	const servers, maxMegabytes = 500, 300
	program := buildFakeServer(t)
	hostile := []behaviour{
		{mode: "endless-line", want: want{manifest.TooLarge, "connect", 0, "", "32 MB"}},
		{mode: "endless-bytes", want: want{manifest.TooLarge, "list", 0, "large-message", "64 MB"}},
		{mode: "endless-tools", want: want{manifest.TooLarge, "list", someTools, "", "10000 tools"}},
		{mode: "endless-pages", want: want{manifest.TooLarge, "list", 3, "", "pages"}},
		{mode: "endless-noise", want: want{manifest.TooLarge, "connect", 0, "stdout-noise", "lines"}},
		{mode: "silent", timeout: 5 * time.Second, want: want{manifest.Timeout, "connect", 0, "", "5s"}},
		{mode: "crash", want: want{manifest.Exited, "connect", 0, "", "TypeError"}},
		{mode: "deep", want: ok(4, "deep-nesting")},
		{mode: "stderr-flood", want: ok(3, "stderr-flood")},
		{mode: "outlives", want: ok(3, "outlives-stdin")},
	}
	behaviours, entries := make([]behaviour, servers), make([]corpus.Entry, servers)
	for i := range entries {
		b := behaviour{mode: "ok", want: ok(3, "")}
		// The hostile ones come together, and kind by kind, which is the worst case.
		if i < servers/5 {
			b = hostile[i*5*len(hostile)/servers]
		}
		behaviours[i] = b
		entries[i] = corpus.Entry{Name: fmt.Sprint(b.mode, i), Kind: corpus.Command, Command: program, Args: []string{b.mode}, Timeout: b.timeout}
	}

	resetPeak(t)
	started := time.Now()
	captures := runAll(t, Options{}, entries...)
	took, peak := time.Since(started), peakMegabytes(t)
	for i, m := range captures {
		behaviours[i].want.check(t, m)
	}
	if t.Logf("%d rows in %s, peak RSS %d MB", len(captures), took.Round(time.Millisecond), peak); len(captures) != servers || peak >= maxMegabytes {
		t.Fail()
	}
}

func TestE2EPassingASandboxLimitIsTooLarge(t *testing.T) {
	e := corpus.Entry{Name: "glutton", Kind: corpus.Command, Command: buildFakeServer(t), Args: []string{"glutton"}}
	e.Limits.MemoryBytes = 64 << 20
	want{manifest.TooLarge, "connect", 0, "", "memory limit"}.check(t, runOne(t, e))
}

func TestE2EHostileRemotesAllAtOnce(t *testing.T) {
	var entries []corpus.Entry
	for _, mode := range []string{"endless-line", "endless-bytes", "endless-tools"} {
		entries = append(entries, slices.Repeat([]corpus.Entry{remote(t, fakeserver.Config{Mode: mode}, "/mcp")}, 20)...)
	}
	resetPeak(t)
	for _, m := range runAll(t, Options{HostJobs: len(entries), HostRate: 1e6}, entries...) {
		if m.Status != manifest.TooLarge {
			t.Errorf("%s is %s: %s", m.Server, m.Status, m.Error)
		}
	}
	t.Logf("peak RSS %d MB, the servers included", peakMegabytes(t))
}

func buildFakeServer(t *testing.T) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "fakeserver")
	if out, err := exec.Command("go", "build", "-o", program, "./internal/fakeserver/cmd").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return program
}

// resetPeak forgets the memory that earlier tests took.
func resetPeak(t *testing.T) {
	t.Helper()
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		t.Log(err)
	}
}

func peakMegabytes(t *testing.T) int {
	t.Helper()
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		t.Fatal(err)
	}
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes int
	if _, err := fmt.Sscan(peak, &kilobytes); err != nil {
		t.Fatal(err)
	}
	return kilobytes >> 10
}
