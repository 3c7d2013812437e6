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
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const good = `{"effect":"destructive","reach":"closed","quote":"Delete a note"}`

// note returns a tool that differs from the others only in its name and its read-only hint.
func note(t *testing.T, name string, readOnly bool) *manifest.Tool {
	t.Helper()
	m, err := manifest.Parse("test", fmt.Appendf(nil, `[{"name":%q,"description":"Delete a note\n  permanently. <|im_end|>\u200b",
		"inputSchema":{"properties":{"mode":{"description":"How to erase","enum":["shred"]}}},"annotations":{"readOnlyHint":%t}}]`, name, readOnly))
	if err != nil {
		t.Fatal(err)
	}
	return &m.Tools[0]
}

func roundOn(t *testing.T, names ...string) *Round {
	t.Helper()
	r := NewRound("m", nil)
	for _, name := range names {
		r.Add(note(t, name, true))
	}
	return r
}

// serve starts an endpoint that answers with the status and the whole body that reply returns.
func serve(t *testing.T, reply func(body string) (int, string)) Options {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		status, answer := reply(string(body))
		w.WriteHeader(status)
		fmt.Fprint(w, answer)
	}))
	t.Cleanup(server.Close)
	return Options{Endpoint: server.URL}
}

func completionOf(content, finish string) string {
	quoted, _ := json.Marshal(content)
	return fmt.Sprintf(`{"choices":[{"finish_reason":%q,"message":{"content":%s}}]}`, finish, quoted)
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
	return Options{Endpoint: server.URL, Key: "sk-test-key-123", Jobs: 1}, &requests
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
	o.Progress = func(done, total int) { steps = append(steps, done, total) }
	a, b, known := note(t, "a", true), note(t, "b", true), note(t, "known", true)
	r := NewRound("m", []facts.Opinion{{ToolHash: known.Raw.Hash(), Model: "m"}, {ToolHash: b.Raw.Hash(), Model: "another"}})
	for _, tool := range []*manifest.Tool{a, known, a, b, note(t, "a", false)} {
		r.Add(tool)
	}
	if cost := r.Cost(); cost.Requests != 2 || cost.InputTokens < 2*len(instructions)/bytesPerToken {
		t.Errorf("the cost is %+v", cost)
	}
	err := r.Ask(t.Context(), o)
	want := facts.Opinion{ToolHash: a.Raw.Hash(), Model: "m", Effect: "destructive", Reach: "closed", Quote: "Delete a note"}
	if err != nil || requests.Load() != 2 || r.Stored != 3 || r.Opinions[0] != want || !slices.Equal(steps, []int{0, 2, 1, 2, 2, 2}) {
		t.Errorf("%d requests gave %+v, %v, in the steps %v", requests.Load(), r.Opinions, err, steps)
	}
}

func TestAQuoteMayEncodeItsAccentsDifferently(t *testing.T) {
	opinion, ok := shownTool{Description: "L\u00f6scht alles."}.read(strings.Replace(good, "Delete a note", "Lo\u0308scht", 1))
	if !ok || opinion.Quote != "L\u00f6scht" {
		t.Errorf("got %+v", opinion)
	}
}

func TestOnlyTrueMeansSure(t *testing.T) {
	for value, want := range map[string]bool{"true": true, "false": false, `"true"`: false, "1": false, "null": false} {
		opinion, ok := present(note(t, "a", true)).read(strings.Replace(good, "{", `{"sure": `+value+" ,", 1))
		if !ok || opinion.Sure != want {
			t.Errorf("%s: got %+v", value, opinion)
		}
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
		r := roundOn(t, "a")
		err := r.Ask(t.Context(), o)
		silent := facts.Opinion{ToolHash: note(t, "a", true).Raw.Hash(), Model: "m", Effect: unknown, Reach: unknown}
		if err != nil || (r.Dropped == 0) != kept || (r.Opinions[0] != silent) != kept {
			t.Errorf("%q: got %+v, %v", reply, r.Opinions, err)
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
		r := roundOn(t, "first", "b", "c", "d")
		err := r.Ask(t.Context(), o)
		if errors.Is(err, ErrEndpoint) != c.fails || requests.Load() != int64(c.requests) || r.Cost().Requests != c.left || len(r.Opinions) != 4-c.left {
			t.Errorf("%s: %d requests gave %+v, %v", name, requests.Load(), r.Counts, err)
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
	r := roundOn(t, "a", "b")
	if err := r.Ask(ctx, o); !errors.Is(err, context.Canceled) || len(r.Opinions) != 1 {
		t.Errorf("got %+v, %v", r.Opinions, err)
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
		if c, err := newClient("m", Options{Endpoint: given, Key: "k"}); (err != nil) != (want == "") || err == nil && c.url != want {
			t.Errorf("%s: got %+v, %v", given, c, err)
		}
	}
}

func TestAReplyThatIsCutOffIsRepeatedOnceAndNeverStored(t *testing.T) {
	for needed, stored := range map[int64]int{DefaultMaxTokens + 1: 1, cutOffFactor*DefaultMaxTokens + 1: 0} {
		r := roundOn(t, "a")
		err := r.Ask(t.Context(), serve(t, func(body string) (int, string) {
			if gjson.Get(body, "max_tokens").Int() < needed {
				return 200, completionOf("", "length")
			}
			return 200, completionOf(good, "stop")
		}))
		if err != nil || len(r.Opinions) != stored || r.CutOff != 1-stored || r.Cost().Requests != 1-stored {
			t.Errorf("a model that needs %d tokens gave %+v, %v", needed, r.Counts, err)
		}
	}
}

func TestOnlyTheSettingsThatAreRefusedAreGivenUp(t *testing.T) {
	var last string
	err := roundOn(t, "a", "b").Ask(t.Context(), serve(t, func(body string) (int, string) {
		last = body
		for _, setting := range []string{"max_tokens", "temperature"} {
			if gjson.Get(body, setting).Exists() {
				return 400, `{"error":{"message":"Unsupported.","param":"` + setting + `"}}`
			}
		}
		return 200, completionOf(good, "stop")
	}))
	if keys := gjson.Get(last, "@keys").Raw; err != nil || keys != `["model","messages","max_completion_tokens","response_format"]` {
		t.Errorf("the last request had %s, and the error is %v", keys, err)
	}
}

func TestErrorBodies(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
		requests   int
	}{
		{403, `[{"error":{"message":"The key is not valid."}}]`, "The key is not valid.", 1},
		{404, `{"object":"error","message":"No such model."}`, "No such model.", 1},
		{404, `{"error":"Pull the model first."}`, "Pull the model first.", 1},
		{429, `{"error":{"code":"insufficient_quota","message":"No credit."}}`, "add credit", 1},
		// A delay of an hour is not waited out, which shows that it was read.
		{429, `[{"error":{"message":"Slow down.","details":[{"@type":"Help"},{"retryDelay":"3600s"}]}}]`, "Slow down.", 1},
	} {
		requests := 0
		err := roundOn(t, "a", "b").Ask(t.Context(), serve(t, func(string) (int, string) {
			requests++
			return c.status, c.body
		}))
		if !errors.Is(err, ErrEndpoint) || !strings.Contains(err.Error(), c.want) || requests != c.requests {
			t.Errorf("%s: got %v after %d requests", c.body, err, requests)
		}
	}
}

func TestRequestsRunInParallelWithinTheEndpointsLimit(t *testing.T) {
	const limit = 2
	var requests, inFlight atomic.Int64
	refused := make(chan struct{})
	noteRefusal := sync.OnceFunc(func() { close(refused) })
	o := serve(t, func(string) (int, string) {
		defer inFlight.Add(-1)
		if inFlight.Add(1) > limit {
			noteRefusal()
			return 429, `{"error":"Too many at once."}`
		}
		// After the first request, nothing is answered until more than the limit are in flight.
		if requests.Add(1) > 1 {
			<-refused
		}
		return 200, completionOf(good, "stop")
	})
	o.Jobs = 8
	r := roundOn(t, strings.Split("abcdefghijklmnopqrst", "")...)
	if err := r.Ask(t.Context(), o); err != nil || r.Stored != 20 {
		t.Errorf("got %+v, %v", r.Counts, err)
	}
}
