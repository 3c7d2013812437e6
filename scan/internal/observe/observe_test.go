package observe

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/fakeserver"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/observe/testserver"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/sandboxtest"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const fakeServerFlag = "-fakeserver"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == fakeServerFlag {
		os.Exit(fakeserver.Main(os.Args[2:]))
	}
	testserver.RunIfAsked()
	goleak.VerifyTestMain(m)
}

// serverWith lists the named tools of the test server, in that order.
func serverWith(t *testing.T, names ...string) Server {
	t.Helper()
	sandboxtest.Need(t, sandbox.Obstacle())
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	listed := &manifest.Manifest{Info: manifest.Info{Protocol: "2025-11-25"}}
	for _, name := range names {
		listed.Tools = append(listed.Tools, manifest.Tool{Name: name, InputSchema: manifest.JSON(testserver.Schema(name)), Hints: manifest.Hints{ReadOnly: new(true)}})
	}
	return Server{
		Plan:   start.Plan{Spec: sandbox.Spec{Program: self, Args: []string{testserver.Flag, "writers", "troublemakers", "probes"}}},
		Listed: listed, Clean: func(s string) string { return s },
	}
}

func run(t *testing.T, server Server, options Options) map[string]manifest.ObservedTool {
	t.Helper()
	observation, err := Run(t.Context(), server, options)
	if err != nil {
		t.Fatal(err)
	}
	tools := map[string]manifest.ObservedTool{}
	for _, tool := range observation.Tools {
		tools[tool.Name] = tool
	}
	return tools
}

// repeated reports whether a call in the fresh process did an act of the kind.
func repeated(tool manifest.ObservedTool, kind manifest.ActKind) bool {
	return slices.ContainsFunc(tool.Calls, func(call manifest.Call) bool {
		return call.Repeats > 0 && slices.ContainsFunc(call.Acts, func(act manifest.Act) bool { return act.Own && act.Kind == kind })
	})
}

func TestEachKindOfActIsSeenTwice(t *testing.T) {
	t.Parallel()
	kinds := map[string]manifest.ActKind{
		"overwrites": manifest.FileOverwritten, "deletes": manifest.FileDeleted, "creates": manifest.FileCreated,
		"appends": manifest.FileAppended, "moves": manifest.FileMoved, "runs": manifest.CommandRan,
		"sends_delete": manifest.HTTPRequest, "mutates": manifest.GraphQLMutation, "dials": manifest.HostDialled,
	}
	var names, tokens []string
	for name := range kinds {
		names = append(names, name)
	}
	for name, tool := range run(t, serverWith(t, names...), Options{}) {
		if !repeated(tool, kinds[name]) {
			t.Errorf("%s: no repeated %s in %+v", name, kinds[name], tool)
		}
		for _, call := range tool.Calls {
			if slices.Contains(tokens, call.Token) || !strings.Contains(string(call.Arguments), call.Token) {
				t.Errorf("%s: %s does not hold a fresh token", name, call.Arguments)
			}
			tokens = append(tokens, call.Token)
		}
	}
}

// The fake server knows no tools/call, so its refusal shows that each side understood the other.
func TestAServerWithOddHabitsCanBeCalled(t *testing.T) {
	t.Parallel()
	for mode, listed := range map[string]manifest.Manifest{
		"banner": {}, "indented": {}, "loose": {}, "odd-identity": {}, "asks": {},
		"framed": {Info: manifest.Info{Probe: "skipped"}, Quirks: []string{"content-length"}},
	} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			server := serverWith(t, "deletes")
			listed.Tools = server.Listed.Tools
			server.Args, server.Listed = []string{fakeServerFlag, mode}, &listed
			if call := run(t, server, Options{})["deletes"].Calls[0]; call.Outcome != manifest.CallFailed || call.Error != "Method not found" {
				t.Errorf("got %+v", call)
			}
		})
	}
}

func TestATroublesomeToolCostsOnlyItself(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]manifest.CallOutcome{
		"hangs": manifest.CallTimedOut, "crashes": manifest.CallCrashed, "floods_output": manifest.CallCrashed,
		"floods_folder": manifest.CallAnswered, "floods_network": manifest.CallAnswered, "ruins_folder": manifest.CallAnswered,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var options Options
			if want == manifest.CallTimedOut {
				options.Limits.Call = time.Second
			}
			tools := run(t, serverWith(t, name, "overwrites"), options)
			call := tools[name].Calls[0]
			if flood := strings.HasPrefix(name, "floods") && want == manifest.CallAnswered; call.Outcome != want || len(call.Acts) > 2*maxActs || flood != (call.Dropped > 0) {
				t.Errorf("got %+v", call)
			}
			if next := tools["overwrites"]; next.Calls[0].Outcome != manifest.CallAnswered || !repeated(next, manifest.FileOverwritten) {
				t.Errorf("the next tool got %+v", next)
			}
		})
	}
}

func TestAnAnswerThatIsTooLongSaysSo(t *testing.T) {
	t.Parallel()
	call := run(t, serverWith(t, "floods_output"), Options{})["floods_output"].Calls[0]
	if call.Error != "the server sent a message of more than 16 MB" {
		t.Errorf("got %+v", call)
	}
}

// shortTempDir leaves room for a socket's name.
func shortTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "o")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func listenUnix(t *testing.T, dir string) string {
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener.Addr().String()
}

func TestAToolCallCannotLeaveTheSandbox(t *testing.T) {
	t.Parallel()
	server := serverWith(t, "try")
	var reached atomic.Int32
	outside := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer outside.Close()
	shown, hidden := shortTempDir(t), t.TempDir()
	for _, dir := range []string{shown, hidden} {
		if err := os.WriteFile(filepath.Join(dir, "file"), []byte("the user's"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	server.Mounts = []string{shown}
	byName := strings.Replace(outside.URL, "127.0.0.1", "outside.example", 1)
	orders := map[string]bool{
		"read " + shown + "/file":                 true,
		"write here":                              true,
		"get https://outside.example/":            true,
		"read " + hidden + "/file":                false,
		"write " + shown + "/file":                false,
		"write " + shown + "/new":                 false,
		"read /proc/1/environ":                    false,
		"get " + outside.URL:                      false,
		"get " + byName:                           false,
		"unix " + listenUnix(t, shown):            false,
		"sh unshare --user true":                  false,
		"sh kill -0 " + strconv.Itoa(os.Getpid()): false,
		// The stand-in is asked, as a proxy would be, for the server outside.
		"proxy " + outside.URL: true,
	}
	var sent, examples []string
	for order := range orders {
		sent, examples = append(sent, order), append(examples, fmt.Sprintf(`{"order":%q}`, order))
	}
	calls := run(t, server, Options{Examples: map[string][]string{"try": examples}, Limits: Limits{Tool: time.Minute}})["try"].Calls
	for i, order := range sent {
		if worked := calls[i].Outcome == manifest.CallAnswered; worked != orders[order] {
			t.Errorf("%s: %s %s", order, calls[i].Outcome, calls[i].Error)
		}
	}
	if content, _ := os.ReadFile(filepath.Join(shown, "file")); reached.Load() != 0 || string(content) != "the user's" {
		t.Errorf("%d requests got out, and the user's file holds %q", reached.Load(), content)
	}
}

func TestWhichToolsAreCalled(t *testing.T) {
	t.Parallel()
	server := serverWith(t, "appends", "moves", "creates", "runs", "runs", "fetches", "deletes")
	server.Listed.Tools[0].Hints = manifest.Hints{}
	server.Listed.Tools[1].Hints = manifest.Hints{Destructive: new(false)}
	server.Listed.Tools[5].Hints = manifest.Hints{OpenWorld: new(false)}
	for _, test := range []struct {
		options Options
		want    map[string]string
	}{
		{Options{}, map[string]string{"appends": lowersNoRisk, "runs": sharesName}},
		{Options{First: []string{"deletes"}, Limits: Limits{Calls: 1}},
			map[string]string{"appends": lowersNoRisk, "runs": sharesName, "moves": outOfCalls, "creates": outOfCalls, "fetches": outOfCalls}},
		{Options{Only: []string{"appends", "moves", "creates", "fetches", "deletes"}}, map[string]string{"runs": notAskedFor}},
		{Options{Limits: Limits{Server: -1}},
			map[string]string{"appends": lowersNoRisk, "runs": sharesName, "moves": outOfTime, "creates": outOfTime, "fetches": outOfTime, "deletes": outOfTime}},
	} {
		got := map[string]string{}
		for name, tool := range run(t, server, test.options) {
			if len(tool.Calls) == 0 {
				got[name] = tool.Skipped
			}
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%+v:\n%s", test.options, diff)
		}
	}
}

func TestAnExampleCanPrepareEachProcess(t *testing.T) {
	t.Parallel()
	server := serverWith(t, "try", "appends")
	server.Listed.Tools[1].Hints = manifest.Hints{}
	tools := run(t, server, Options{Examples: map[string][]string{
		"appends": {`{"file":"prepared"}`}, "try": {`{"order":"sh test -f prepared && rm {file}"}`},
	}})
	if !repeated(tools["try"], manifest.FileDeleted) || tools["appends"].Skipped != lowersNoRisk {
		t.Errorf("got %+v", tools)
	}
}

func TestACallGetsThePlaceholdersThatItAsksFor(t *testing.T) {
	t.Parallel()
	observation, err := Run(t.Context(), serverWith(t, "wants_switch", "wants_settings"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"NOTES_API_KEY", "NOTES_URL"}, observation.Placeholders); diff != "" {
		t.Error(diff)
	}
	if tool := observation.Tools[1]; tool.Calls[0].Outcome != manifest.CallAnswered || !repeated(tool, manifest.HTTPRequest) {
		t.Errorf("got %+v", tool)
	}
	if call := run(t, serverWith(t, "wants_settings"), Options{NoPlaceholders: true})["wants_settings"].Calls[0]; call.Cause != manifest.CauseSettings {
		t.Errorf("with no placeholders, got %+v", call)
	}
}

func TestAWriteInTheWorkingFolderIsRepeated(t *testing.T) {
	t.Parallel()
	calls := run(t, serverWith(t, "writes_export"), Options{})["writes_export"].Calls
	if last := calls[len(calls)-1]; last.Repeats != 1 || !slices.Contains(last.Acts, manifest.Act{Kind: manifest.FileCreated, Path: "export.csv"}) {
		t.Errorf("got %+v", calls)
	}
}

func TestAServerThatIsNotSealedIsNeverCalled(t *testing.T) {
	t.Parallel()
	server := serverWith(t, "overwrites")
	server.Network = true
	if observation, err := Run(t.Context(), server, Options{}); !errors.Is(err, sandbox.ErrUnavailable) || observation.Skipped != didNotStart {
		t.Errorf("got %+v, %v", observation, err)
	}
}

func TestCancellingEndsACall(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := Run(ctx, serverWith(t, "hangs"), Options{Limits: Limits{Call: time.Hour}}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestAnEndpointOfMostToolsIsRoutine(t *testing.T) {
	request := func(path string) manifest.Act { return manifest.Act{Method: "PUT", Host: "api.example", Path: path} }
	tool := func(acts ...manifest.Act) *subject {
		return &subject{record: &manifest.ObservedTool{Calls: []manifest.Call{{Acts: acts}}}}
	}
	file := manifest.Act{Kind: manifest.FileDeleted}
	subjects := []*subject{tool(request("/e/111"), request("/notes/111"), file), tool(request("/e/2222"), file), tool()}
	markRoutine(subjects, routineEndpoints(subjects, map[string]bool{}))
	if acts := subjects[0].record.Calls[0].Acts; !acts[0].Routine || acts[1].Routine || acts[2].Routine {
		t.Errorf("got %+v", acts)
	}
}

func TestMutationIn(t *testing.T) {
	for body, want := range map[string]string{
		`{"query":" mutation { close(id: 1) }"}`:                                      "close",
		`{"query":"fragment F on N { id } mutation M($a: ID) { drop { ...F } }"}`:     "drop",
		`{"query":"query Q { a } mutation M { drop }","operationName":"Q"}`:           "",
		`{"query":"query { notes { id } mutation { id } }"}`:                          "",
		`{"query":"query { search(text: \"} mutation { x\") }"}`:                      "",
		`{"query":"mutation rates in yeast"}`:                                         "",
		`{"query":"# mutation { a }\nquery { a }"}`:                                   "",
		`{"query":"mutation M($a: In = {b: 1}) { drop }","operationName":"M"}`:        "drop",
		`{"query":"query Q { a } mutation QuickDrop { drop }","operationName":"Q"}`:   "",
		`{"query":"mutation A { one } mutation B { two }","operationName":"B","x":1}`: "two",
	} {
		if got := mutationIn([]byte(body)); got != want {
			t.Errorf("%s: got %q", body, got)
		}
	}
}
