package scan

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/fakeserver"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// TestMain lets the test binary stand in for servers, and fails if a goroutine
// or a process outlasts the tests.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 {
		switch os.Args[1] {
		case "fakeserver":
			os.Exit(fakeserver.Main(os.Args[2:]))
		case "sdkserver":
			_ = sdkServer().Run(context.Background(), &mcp.StdioTransport{})
			return
		}
	}
	code := m.Run()
	if err := goleak.Find(); err != nil {
		fmt.Println(err)
		code = 1
	}
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		if pids, _ := os.ReadFile(list); len(pids) > 0 {
			fmt.Printf("processes left behind: %s\n", pids)
			code = 1
		}
	}
	os.Exit(code)
}

// launched is an entry for the fake server. It runs unconfined, because the
// sandbox has tests of its own and the race detector needs much address space.
func launched(tb testing.TB, args ...string) corpus.Entry {
	tb.Helper()
	self, err := os.Executable()
	if err != nil {
		tb.Fatal(err)
	}
	return corpus.Entry{
		Name: strings.Join(args, " "), Kind: corpus.Command, Command: self, Args: append([]string{"fakeserver"}, args...),
		Env: map[string]string{"GORACE": "atexit_sleep_ms=0"}, Sandbox: resolve.SandboxOff,
	}
}

// remote is an entry for a fake server on loopback.
func remote(tb testing.TB, c fakeserver.Config, path string) corpus.Entry {
	tb.Helper()
	server := httptest.NewServer(fakeserver.Handler(c))
	tb.Cleanup(server.Close)
	return remoteAt(c.Mode, server.URL+path)
}

func remoteAt(name, url string) corpus.Entry {
	return corpus.Entry{Name: name, Kind: corpus.Remote, URL: url, AllowPrivate: true}
}

func runAll(tb testing.TB, o Options, entries ...corpus.Entry) []*manifest.Manifest {
	tb.Helper()
	captures, err := Run(tb.Context(), entries, o)
	if err != nil {
		tb.Fatal(err)
	}
	return captures
}

func runOne(tb testing.TB, e corpus.Entry) *manifest.Manifest {
	tb.Helper()
	return runAll(tb, Options{}, e)[0]
}

// want is the expected outcome of a capture.
type want struct {
	status manifest.Status
	phase  string
	tools  int
	quirks string
	// says is part of the error.
	says string
}

func ok(tools int, quirks string) want {
	return want{status: manifest.OK, tools: tools, quirks: quirks}
}

// someTools stands for any number but none.
const someTools = -1

func (w want) check(tb testing.TB, m *manifest.Manifest) {
	tb.Helper()
	// On an overloaded machine any server may seem slow to stop.
	quirks := slices.DeleteFunc(slices.Clone(m.Quirks), func(q string) bool { return q == "outlives-stdin" && q != w.quirks })
	got := want{m.Status, m.Phase, len(m.Tools), strings.Join(quirks, " "), m.Error}
	if strings.Contains(m.Error, w.says) {
		got.says = w.says
	}
	if w.tools == someTools && got.tools > 0 {
		got.tools = someTools
	}
	if got != w {
		tb.Errorf("%s:\n got %+v\nwant %+v\n%s\n%s", m.Server, got, w, m.Error, m.Stderr)
	}
	if failed := m.Status != manifest.OK; failed != (m.Error != "") || failed != (m.NextStep != "") {
		tb.Errorf("%s: status %s with error %q and next step %q", m.Server, m.Status, m.Error, m.NextStep)
	}
	stored, err := manifest.Parse("capture.json", encode(tb, m))
	if err != nil {
		tb.Fatal(err)
	}
	if !slices.EqualFunc(stored.Tools, m.Tools, func(a, b manifest.Tool) bool { return a.Raw == b.Raw && a.TooDeep == b.TooDeep }) {
		tb.Errorf("%s: the tools change when stored", m.Server)
	}
}

func encode(tb testing.TB, m *manifest.Manifest) []byte {
	tb.Helper()
	data, err := m.Encode()
	if err != nil {
		tb.Fatal(err)
	}
	return data
}
