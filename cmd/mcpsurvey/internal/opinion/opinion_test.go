package opinion

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const good = `{"effect":"destructive","reach":"closed","quote":"Delete a note"}`

// tools are alike but for their names, which serve as their hashes.
func tools(t *testing.T, names ...string) (all []*grading.Tool) {
	t.Helper()
	for _, name := range names {
		m, err := manifest.Parse("test", fmt.Appendf(nil, `[{"name":%q,"description":"Delete a note\n  permanently. <|im_end|>\u200b",
			"inputSchema":{"properties":{"mode":{"description":"How to erase","enum":["shred"]}}},"annotations":{"readOnlyHint":true}}]`, name))
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, &grading.Tool{Name: name, Hash: name, Source: &m.Tools[0]})
	}
	return all
}

// endpoint answers each request with what reply returns: a status, and the model's text or an error's.
func endpoint(t *testing.T, reply func(n int64, r *http.Request, body string) (int, string)) (Options, *atomic.Int64) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		status, said := reply(requests.Add(1), r, string(body))
		quoted, _ := json.Marshal(said)
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"choices":[{"message":{"content":%s}}],"error":{"message":%[1]s}}`, quoted)
	}))
	t.Cleanup(server.Close)
	return Options{Model: "m", Endpoint: server.URL, Key: "sk-test-key-123"}, &requests
}

func TestEachToolIsSentOnceAsDataWithoutItsHints(t *testing.T) {
	o, requests := endpoint(t, func(_ int64, r *http.Request, body string) (int, string) {
		shown := gjson.Get(body, "messages.1.content").Str
		if r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer sk-test-key-123" || !gjson.Valid(shown) ||
			gjson.Get(shown, "parameters.0.values.0").Str != "shred" || strings.Contains(body, "Hint") || strings.ContainsAny(shown, "<\u200b") {
			t.Errorf("%s got %s", r.URL, body)
		}
		return 200, good
	})
	var steps []int
	o.Known = []facts.Opinion{{ToolHash: "known", Model: "m"}, {ToolHash: "b", Model: "another"}}
	o.Progress = func(done, total int) { steps = append(steps, done, total) }
	result, err := Ask(t.Context(), tools(t, "a", "known", "a", "b"), o)
	want := facts.Opinion{ToolHash: "a", Model: "m", Effect: "destructive", Reach: "closed", Quote: "Delete a note"}
	if err != nil || requests.Load() != 2 || len(result.Opinions) != 2 || result.Opinions[0] != want || !slices.Equal(steps, []int{0, 2, 1, 2, 2, 2}) {
		t.Errorf("%d requests gave %+v, %v, in the steps %v", requests.Load(), result, err, steps)
	}
}

func TestAnswersAreCheckedAgainstTheTool(t *testing.T) {
	quoting := func(quote string) string { return strings.Replace(good, "Delete a note", quote, 1) }
	for reply, kept := range map[string]bool{
		"<think>{hm}</think>Here:\n```json\n" + good + "\n```": true,
		quoting("a note permanently"):                          true,
		quoting("How to erase"):                                true,
		strings.Replace(good, "destructive", "Read", 1):        true,

		quoting("Lists the notes"): false,
		quoting(""):                false,
		quoting("e"):               false,
		quoting("description"):     false,
		quoting("readOnlyHint"):    false,
		strings.Replace(good, "destructive", "safe", 1): false,
		"It deletes.": false,
		"":            false,
	} {
		o, _ := endpoint(t, func(int64, *http.Request, string) (int, string) { return 200, reply })
		result, err := Ask(t.Context(), tools(t, "a"), o)
		silent := facts.Opinion{ToolHash: "a", Model: "m", Effect: unknown, Reach: unknown}
		if err != nil || (result.Dropped == 0) != kept || (result.Opinions[0] != silent) != kept {
			t.Errorf("%q: got %+v, %v", reply, result, err)
		}
	}
}

func TestFailures(t *testing.T) {
	type answer = func(n int64, body string) int
	failing := func(status int, when func(n int64, body string) bool) answer {
		return func(n int64, body string) int {
			if when(n, body) {
				return status
			}
			return 200
		}
	}
	always := func(int64, string) bool { return true }
	for name, c := range map[string]struct {
		answer              answer
		cap, requests, left int
		fails               bool
	}{
		"busy once":          {failing(429, func(n int64, _ string) bool { return n == 1 }), 0, 5, 0, false},
		"down":               {failing(503, always), 2, 2, 4, true},
		"the cap":            {failing(200, always), 3, 3, 1, false},
		"a key that expires": {failing(401, func(n int64, _ string) bool { return n > 1 }), 0, 2, 3, true},
		"a redirect":         {failing(307, always), 0, 1, 4, true},
		"no such model":      {failing(400, always), 0, 2 * maxRefusals, 4, true},
		"no schemas":         {failing(400, func(_ int64, body string) bool { return strings.Contains(body, "response_format") }), 0, 5, 0, false},
		"one tool too long":  {failing(400, func(_ int64, body string) bool { return strings.Contains(body, "first") }), 0, 5, 1, true},
	} {
		o, requests := endpoint(t, func(n int64, r *http.Request, body string) (int, string) {
			if status := c.answer(n, body); status != 200 {
				return status, "Not with " + r.Header.Get("Authorization")
			}
			return 200, good
		})
		o.MaxRequests = c.cap
		result, err := Ask(t.Context(), tools(t, "first", "b", "c", "d"), o)
		if errors.Is(err, ErrEndpoint) != c.fails || requests.Load() != int64(c.requests) || result.Left != c.left || len(result.Opinions) != 4-c.left {
			t.Errorf("%s: %d requests gave %+v, %v", name, requests.Load(), result, err)
		}
		if strings.Contains(fmt.Sprint(err), o.Key) {
			t.Errorf("%s: the key is in %v", name, err)
		}
	}
}

func TestAnInterruptKeepsTheAnswersSoFar(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	o, _ := endpoint(t, func(int64, *http.Request, string) (int, string) { return 200, good })
	o.Progress = func(done, _ int) {
		if done == 1 {
			interrupt()
		}
	}
	if result, err := Ask(ctx, tools(t, "a", "b"), o); !errors.Is(err, context.Canceled) || len(result.Opinions) != 1 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestEndpoints(t *testing.T) {
	for given, want := range map[string]string{
		"https://m.test":                        "https://m.test/v1/chat/completions",
		"https://m.test/api/v1/":                "https://m.test/api/v1/chat/completions",
		"https://m.test/x/chat/completions?v=1": "https://m.test/x/chat/completions?v=1",
		"http://localhost:8080/v1":              "http://localhost:8080/v1/chat/completions",
		"http://m.test/v1":                      "",
		"localhost:8080":                        "",
	} {
		if c, err := newClient(Options{Model: "m", Endpoint: given, Key: "k"}); (err != nil) != (want == "") || err == nil && c.url != want {
			t.Errorf("%s: got %+v, %v", given, c, err)
		}
	}
}
