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

func TestEffectOfEachAct(t *testing.T) {
	mutation := request("POST", "/graphql")
	mutation.Kind = manifest.GraphQLMutation
	report, toCollector := mutation, request("PUT", "/v1/1")
	report.Path, toCollector.Host = "/graphql#recordEvent", "events.example"
	for act, want := range map[manifest.Act]evidence.Effect{
		file(manifest.FileCreated):      evidence.Additive,
		file(manifest.FileAppended):     evidence.Additive,
		file(manifest.FileEdited):       evidence.Modify,
		file(manifest.FileMoved):        evidence.Modify,
		file(manifest.FileOverwritten):  evidence.Destructive,
		file(manifest.FileDeleted):      evidence.Destructive,
		file(manifest.CommandRan):       evidence.Execute,
		file("from-a-later-release"):    evidence.UnknownEffect,
		mutation:                        evidence.Additive,
		request("PUT", "/notes/111"):    evidence.Modify,
		request("PATCH", "/notes/111"):  evidence.Modify,
		request("DELETE", "/notes/111"): evidence.Destructive,
		request("DELETE", "/logs/111"):  evidence.Destructive,
		request("PUT", "/events/111"):   evidence.Modify,
		request("DELETE", "/cache/111"): evidence.UnknownEffect,
		report:                          evidence.UnknownEffect,
		toCollector:                     evidence.UnknownEffect,
		request("GET", "/notes/111"):    evidence.UnknownEffect,
		request("POST", "/notes"):       evidence.UnknownEffect,
		request("PUT", "/v1/telemetry"): evidence.UnknownEffect,
		request("PUT", "/cache/111"):    evidence.UnknownEffect,
	} {
		got := Judge(twice(act))
		if (got.Write != nil) != want.Writes() || got.Write != nil && got.Write.Effect != want || got.Open != nil {
			t.Errorf("%+v proves %+v, want the effect %q", act, got, want)
		}
	}
}

func TestTheMostHarmfulWriteAndTheReachAreBothReported(t *testing.T) {
	tool := twice(manifest.Act{Kind: manifest.HostDialled, Host: "site111.example", Own: true},
		file(manifest.FileCreated), request("DELETE", "/notes/111"), file(manifest.FileEdited))
	tool.Calls[1].Acts[0].Host = "site222.example"
	got := Judge(tool)
	if got.Write == nil || got.Open == nil {
		t.Fatalf("got %+v", got)
	}
	if want := "it sent DELETE api.example/notes/111, and did the same in a fresh process"; got.Write.Sentence != want {
		t.Errorf("the sentence is %q", got.Write.Sentence)
	}
	if got.Write.Call.Arguments != `{"id":111}` || got.Open.Act.Host != "site111.example" {
		t.Errorf("write %+v, reach %+v", got.Write, got.Open)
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
		if got := Judge(tool); got != (Result{}) {
			t.Errorf("%s: proved %+v", name, got)
		}
	}
}
