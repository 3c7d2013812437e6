package scan

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/fakeserver"
)

// The server here also sends requests of its own, tools/call among them, in
// case one could be reflected.
func TestOnlyTheHandshakeAndTheListingAreEverSent(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
		for _, transport := range []string{"stdio", "http", "sse"} {
			wanted := []string{"server/discover", "initialize", "notifications/initialized", "tools/list"}
			switch {
			case revision == "2026-07-28" && transport == "sse":
				continue // that revision has no such transport
			case revision == "2026-07-28":
				wanted = []string{"server/discover", "tools/list"}
			case transport == "sse":
				wanted = wanted[1:]
			}
			t.Run(revision+"/"+transport, func(t *testing.T) {
				log, err := os.Create(filepath.Join(t.TempDir(), "wire"))
				if err != nil {
					t.Fatal(err)
				}
				t.Cleanup(func() { log.Close() })
				e := launched(t, "asks", "-revision", revision, "-log", log.Name())
				if transport != "stdio" {
					e = remote(t, fakeserver.Config{Mode: "asks", Revision: revision, Log: log}, "/"+transport)
					e.Transport = transport
				}
				m := runOne(t, e)
				if ok(3, "server-request").check(t, m); m.Info.Protocol != revision {
					t.Errorf("protocol = %q", m.Info.Protocol)
				}
				if got := slices.Compact(methodsIn(t, log.Name())); !slices.Equal(got, wanted) {
					t.Errorf("sent %v, want %v", got, wanted)
				}
			})
		}
	}
}

func methodsIn(t *testing.T, path string) (methods []string) {
	t.Helper()
	wire, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(wire)) {
		var message struct{ Method string }
		// The end of a session may cut short an answer to the server.
		if json.Unmarshal([]byte(line), &message) != nil && strings.Contains(line, `"method"`) {
			t.Errorf("sent junk: %s", line)
		}
		if message.Method != "" {
			methods = append(methods, message.Method)
		}
	}
	return methods
}

func sdkServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "sdk", Version: "4.5.6"}, &mcp.ServerOptions{PageSize: 2})
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			panic("a tool was called")
		})
	}
	return server
}

func TestServersBuiltOnTheSDK(t *testing.T) {
	t.Parallel()
	stdio := launched(t)
	stdio.Name, stdio.Args = "stdio", []string{"sdkserver"}
	entries := []corpus.Entry{stdio}
	get := func(*http.Request) *mcp.Server { return sdkServer() }
	for name, handler := range map[string]http.Handler{
		"sessions":  mcp.NewStreamableHTTPHandler(get, nil),
		"stateless": mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{Stateless: true}),
		"json":      mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}),
		"sse":       mcp.NewSSEHandler(get, nil),
	} {
		server := httptest.NewServer(handler)
		defer server.Close()
		entries = append(entries, remoteAt(name, server.URL))
	}
	for _, m := range runAll(t, Options{}, entries...) {
		quirks := map[string]string{"sse": "sse-fallback"}[m.Server]
		if ok(5, quirks).check(t, m); m.Version != "4.5.6" || m.Server == "stdio" && m.Info.Protocol != "2026-07-28" {
			t.Errorf("%s: got %+v", m.Server, m.Info)
		}
	}
}

func TestTheServersRequestsAreDeclined(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "wire")
	runOne(t, launched(t, "asks", "-log", log))
	wire, err := os.ReadFile(log)
	if err != nil {
		t.Fatal(err)
	}
	for _, answer := range []string{`"a","result":{}`, `"b","result":{"roots":[]}`, `"c","error":{"code":-1,`, `"d","error":{"code":-32601,`, `"e","result":{"action":"decline"}`} {
		if !strings.Contains(string(wire), answer) {
			t.Errorf("no %s in\n%s", answer, wire)
		}
	}
}
