package main

import (
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/cmd/labelled"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func TestMeasure(t *testing.T) {
	deleted := []manifest.Act{{Kind: manifest.FileDeleted, Path: "old1", Own: true}}
	twice := []manifest.Call{{Token: "1", Outcome: manifest.CallAnswered, Acts: deleted}, {Token: "2", Repeats: 1, Acts: deleted}}
	m := &manifest.Manifest{
		Server: "notes", Tools: []manifest.Tool{{Name: "drop"}, {Name: "show"}, {Name: "edit"}, {Name: "add"}},
		Observation: &manifest.Observation{Milliseconds: 1500, Tools: []manifest.ObservedTool{
			{Name: "drop", Calls: twice}, {Name: "show", Calls: twice}, {Name: "edit", Calls: []manifest.Call{{Outcome: manifest.CallRejected}}},
		}},
	}
	var out strings.Builder
	measure(&out, []labelled.Server{{Manifest: m, Labels: map[string]labelled.Label{
		"drop": {Effect: "D"}, "show": {Effect: "R"}, "edit": {Effect: "M"}, "add": {Effect: "A"},
	}}})
	want := `notes show is labelled a reader, but it deleted old1, and did the same in a fresh process
tools with a valid call: 2 of 3
writers proved: 1 of 3
readers accused: 1 of 1
with an act that can be innocent: 0 of the writers, 0 of the readers
with only a sign of a write: 0 of the writers, 0 of the readers
median of 1 server: 1.5s
`
	if out.String() != want {
		t.Errorf("got\n%s", &out)
	}
}
