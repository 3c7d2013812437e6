package observed

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func twice(acts ...manifest.Act) manifest.ObservedTool {
	again := slices.Clone(acts)
	for i := range again {
		again[i].Path = strings.ReplaceAll(again[i].Path, "111", "222")
	}
	return manifest.ObservedTool{Calls: []manifest.Call{
		{Token: "111", Arguments: `{"id":111}`, Acts: acts},
		{Token: "222", Arguments: `{"id":222}`, Acts: again, Repeats: 1},
	}}
}

func file(kind manifest.ActKind) manifest.Act {
	return manifest.Act{Kind: kind, Path: "old111.txt", Own: true}
}

func request(method, path string) manifest.Act {
	return manifest.Act{Kind: manifest.HTTPRequest, Method: method, Host: "api.example", Path: path, Own: true}
}

// claimed spells out the strength and effect of each claim.
func claimed(tool manifest.ObservedTool) string {
	var all []string
	for _, s := range Judge(tool) {
		all = append(all, s.Strength.String()+" "+s.Effect.String())
	}
	return strings.Join(all, ", ")
}

func TestWhatEachActClaims(t *testing.T) {
	mutation := request("POST", "/graphql")
	mutation.Kind = manifest.GraphQLMutation
	report, toCollector := mutation, request("PUT", "/v1/1")
	report.Path, toCollector.Host = "/graphql#recordEvent", "events.example"
	chosenByServer := func(path string) manifest.Act { return manifest.Act{Kind: manifest.FileCreated, Path: path} }
	for want, acts := range map[string][]manifest.Act{
		"high additive":    {file(manifest.FileAppended)},
		"high modify":      {file(manifest.FileEdited), file(manifest.FileMoved), request("PATCH", "/notes/111")},
		"high destructive": {file(manifest.FileOverwritten), file(manifest.FileDeleted), request("DELETE", "/notes/111"), request("DELETE", "/logs/111")},
		"high execute":     {file(manifest.CommandRan)},
		"medium additive":  {file(manifest.FileCreated), mutation},
		"medium modify":    {request("PUT", "/notes/111"), request("PUT", "/events/111"), request("PUT", "/leases/lookup"), request("PATCH", "/profile")},
		"low additive":     {request("POST", "/notes/create"), request("POST", "/api/chat.postMessage"), chosenByServer("exports/111.csv")},
		"low destructive":  {request("POST", "/notes/111:delete")},
		"": {
			file("from-a-later-release"), report, toCollector, request("DELETE", "/cache/111"), request("PUT", "/cache/111"), request("PUT", "/v1/telemetry"),
			request("POST", "/notes"), request("POST", "/post/search"), request("POST", "/xrpc/createSession"), request("POST", "/analytics/send"),
			chosenByServer(".state/111.json"), chosenByServer("cache/111.json"), chosenByServer("server.log"),
		},
	} {
		for _, act := range acts {
			if got := claimed(twice(act)); got != want {
				t.Errorf("%+v claims %q, want %q", act, got, want)
			}
		}
	}
}

func TestRemovingWhatTheCallMadeCanBeInnocent(t *testing.T) {
	for opening, want := range map[manifest.Act]string{
		request("PUT", "/cursors/111"): "medium destructive",
		request("POST", "/open"):       "medium destructive",
		request("GET", "/cursors/111"): "high destructive",
		request("POST", "/telemetry"):  "high destructive",

		{Kind: manifest.HTTPRequest, Method: "POST", Host: "api.example", Path: "/cursors"}:     "medium destructive",
		{Kind: manifest.HTTPRequest, Method: "POST", Host: "api.example", Path: "/oauth/token"}: "high destructive",
	} {
		if got := claimed(twice(opening, request("DELETE", "/cursors/111"))); got != want {
			t.Errorf("after %+v, a DELETE claims %q, want %q", opening, got, want)
		}
	}
}

func TestOnlyGetsThatWereAnsweredClaimARead(t *testing.T) {
	call := func(outcome manifest.CallOutcome, acts ...manifest.Act) manifest.Call {
		return manifest.Call{Token: "111", Arguments: `{"id":111}`, Outcome: outcome, Acts: acts}
	}
	get := request("GET", "/notes/111")
	answered := call(manifest.CallAnswered, get)
	for name, c := range map[string]struct {
		calls []manifest.Call
		want  string
	}{
		"answered":                {[]manifest.Call{answered, call(manifest.CallRejected)}, "low read"},
		"nothing was seen":        {[]manifest.Call{call(manifest.CallAnswered)}, ""},
		"failed after the GET":    {[]manifest.Call{answered, call(manifest.CallFailed, get)}, ""},
		"another call also posts": {[]manifest.Call{answered, call(manifest.CallAnswered, get, request("POST", "/notes"))}, ""},
		"it saved the reply":      {[]manifest.Call{call(manifest.CallAnswered, get, file(manifest.FileCreated))}, ""},
	} {
		if got := claimed(manifest.ObservedTool{Calls: c.calls}); got != c.want {
			t.Errorf("%s: claims %q, want %q", name, got, c.want)
		}
	}
}

func TestTheMostHarmfulWriteAndTheReachAreBothReported(t *testing.T) {
	tool := twice(manifest.Act{Kind: manifest.HostDialled, Host: "site111.example", Own: true},
		file(manifest.FileCreated), request("DELETE", "/notes/111"), file(manifest.FileEdited))
	tool.Calls[1].Acts[0].Host = "site222.example"
	got := Judge(tool)
	if len(got) != 2 {
		t.Fatalf("got %+v", got)
	}
	if want := "it sent DELETE api.example/notes/111, and did the same in a fresh process"; got[0].Note != want {
		t.Errorf("the sentence is %q", got[0].Note)
	}
	if got[0].Text != `{"id":111}` || got[1].Reach != evidence.Open || got[1].Act.Host != "site111.example" {
		t.Errorf("write %+v, reach %+v", got[0], got[1])
	}
}

func TestNothingIsProvedWithoutTheTokenAndARepeat(t *testing.T) {
	for name, spoil := range map[string]func(first, again *manifest.Call){
		"not repeated":             func(_, again *manifest.Call) { again.Acts = nil },
		"repeated in one process":  func(_, again *manifest.Call) { again.Repeats = 0 },
		"repeats no call":          func(_, again *manifest.Call) { again.Repeats = 9 },
		"repeats itself":           func(_, again *manifest.Call) { again.Repeats = 2 },
		"same token":               func(first, again *manifest.Call) { again.Token = first.Token },
		"another method":           func(_, again *manifest.Call) { again.Acts[0].Method = "PUT" },
		"another host":             func(_, again *manifest.Call) { again.Acts[0].Host = "other.example" },
		"first without the token":  func(first, _ *manifest.Call) { first.Acts[0].Own = false },
		"second without the token": func(_, again *manifest.Call) { again.Acts[0].Own = false },
		"routine":                  func(first, _ *manifest.Call) { first.Acts[0].Routine = true },
	} {
		tool := twice(request("DELETE", "/notes/111"))
		spoil(&tool.Calls[0], &tool.Calls[1])
		if got := Judge(tool); got != nil {
			t.Errorf("%s: proved %+v", name, got)
		}
	}
}
