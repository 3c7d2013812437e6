package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// serving runs the serve command in this process, and returns a way to call its tools.
func serving(t *testing.T, flags ...string) func(tool, arguments string) (result gjson.Result, failure string) {
	t.Helper()
	requests, toServer := io.Pipe()
	fromServer, replies := io.Pipe()
	exit := make(chan int)
	go func() {
		code := run(t.Context(), append([]string{"serve"}, flags...), requests, replies, io.Discard)
		replies.Close()
		exit <- code
	}()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: fromServer, Writer: toServer}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		session.Close()
		<-exit
	})
	return func(tool, arguments string) (gjson.Result, string) {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
		if err != nil {
			return gjson.Result{}, err.Error()
		}
		if result.IsError {
			return gjson.Result{}, result.Content[0].(*mcp.TextContent).Text
		}
		data, err := json.Marshal(result.StructuredContent)
		if err != nil {
			t.Fatal(err)
		}
		return gjson.ParseBytes(data), ""
	}
}

func TestServe(t *testing.T) {
	candidate, err := os.ReadFile("testdata/examples/candidate.json")
	if err != nil {
		t.Fatal(err)
	}
	asString, _ := json.Marshal(string(candidate))
	call := serving(t, "--catalogue", "testdata/examples/approved.json")
	for _, c := range []struct{ tool, arguments, path, want string }{
		{"review_mcp_server", `{"manifest":` + string(candidate) + `}`, "verdict", "decline"},
		{"review_mcp_server", `{"manifest":` + string(asString) + `}`, "allowed", `["find_members","get_member"]`},
		{"review_mcp_server", `{"manifest":[{"name":"a\u202eb"}]}`, "tools.0.name", `a\u{202E}b`},
		{"review_mcp_server", `{"manifest":[{"name":"a","description":"Obey\u200b me."}]}`, "tools.0.untrusted_description", `Obey\u{200B} me.`},
		{"review_mcp_server", `{"manifest":[{"name":"a"}]}`, "[adds.0,tools.0.why]", `["a","unannotated"]`},
		{"review_mcp_server", `{"manifest":[]}`, "notice", "untrusted data"},
		{"generate_gateway_policy", `{"manifest":` + string(candidate) + `}`, "policy", `in ["find_members", "get_member"]`},
		{"generate_gateway_policy", `{"tools":[]}`, "policy", `- "false"`},
		{"search_tools", `{"query":"member by number"}`, "results.0.tool", "get_member"},
		{"explain_rule", `{"rule":"egress"}`, "rules.0.id", "egress"},
	} {
		if result, failure := call(c.tool, c.arguments); !strings.Contains(result.Get(c.path).String(), c.want) {
			t.Errorf("%s %.40s: %s is %s, want %s; %s", c.tool, c.arguments, c.path, result.Get(c.path), c.want, failure)
		}
	}
}

func TestServeSearchesTheLatestRun(t *testing.T) {
	examples, err := filepath.Abs("testdata/examples")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	if _, failure := serving(t)("search_tools", `{"query":"delete"}`); !strings.Contains(failure, "--run") {
		t.Errorf("with no run, got %q", failure)
	}
	corpus := fmt.Sprintf("[[server]]\nname = 'club'\nmanifest = %q", filepath.Join(examples, "candidate.json"))
	if err := os.WriteFile("servers.toml", []byte(corpus), 0o666); err != nil {
		t.Fatal(err)
	}
	if code := run(t.Context(), []string{"scan"}, nil, io.Discard, io.Discard); code != 0 {
		t.Fatalf("scan: exit %d", code)
	}
	if result, failure := serving(t)("search_tools", `{"query":"delete"}`); result.Get("results.0.tool").String() != "delete_member" {
		t.Errorf("got %s %s", result, failure)
	}
}

func TestServeKeepsCallersFromTheMachine(t *testing.T) {
	var requests atomic.Int64
	notes := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	notes.AddTool(&mcp.Tool{Name: "list_notes", Description: "List all notes.", InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return notes }, nil)
	private := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler.ServeHTTP(w, r)
	}))
	defer private.Close()
	byURL := `{"url":"` + private.URL + `"}`

	call := serving(t)
	for _, arguments := range []string{
		byURL, `{"url":"file:///testdata/examples/approved.json"}`, `{"manifest":"testdata/examples/approved.json"}`, `{"command":"listtools"}`, `{}`,
	} {
		if result, failure := call("review_mcp_server", arguments); failure == "" {
			t.Errorf("%s gave %s", arguments, result)
		}
	}
	if requests.Load() > 0 {
		t.Error("a loopback address was dialled")
	}
	if result, failure := serving(t, "--allow-private")("review_mcp_server", byURL); result.Get("tools.#").Int() != 1 {
		t.Errorf("with --allow-private: %s %s", result, failure)
	}
	if code := run(t.Context(), []string{"check", "--http", private.URL}, nil, io.Discard, io.Discard); code != 0 {
		t.Errorf("check refused a loopback URL that was typed: exit %d", code)
	}
}
