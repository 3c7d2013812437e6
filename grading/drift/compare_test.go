package drift

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func gradeWith(t *testing.T, o grading.Options, m *manifest.Manifest) *grading.Server {
	t.Helper()
	g, err := grading.New(o)
	if err != nil {
		t.Fatal(err)
	}
	return new(g.Server(m))
}

func TestEachTransitionHasItsCause(t *testing.T) {
	plain := func(version, definition string) *grading.Server {
		return gradeWith(t, grading.Options{}, capture(t, version, definition))
	}
	lying := tool("delete_page", "Deletes a page for good.", "", readOnly)
	reworded := tool("delete_page", "Deletes one page for good.", "", readOnly)
	swapped := tool("delete_page", "Deletes a page for good.", "", writes+`,"destructiveHint":false`)
	honest := tool("delete_page", "Deletes a page for good.", "", `"destructiveHint":true`)
	accused := plain("1", lying).Tools[0]
	decided := func(decision facts.Decision, confirmedOnly bool, definition string) *grading.Server {
		c := facts.Correction{Server: "s", Fingerprint: accused.Findings[0].Fingerprint, ToolHash: accused.Hash, Decision: decision}
		return gradeWith(t, grading.Options{Corrections: []facts.Correction{c}, ConfirmedOnly: confirmedOnly}, capture(t, "1", definition))
	}
	underOlderRules := plain("1", reworded)
	underOlderRules.Tools[0].Findings = nil
	launched := func(definition string, args ...string) *grading.Server {
		s := plain("1", definition)
		s.Capture.Origin = manifest.Origin{Kind: "command", Command: args}
		return s
	}
	g, _ := grade(t)
	for name, c := range map[string]struct {
		was, now *grading.Server
		want     string
	}{
		"broken":           {plain("1", honest), plain("2", lying), "added vendor!"},
		"fixed":            {plain("1", lying), plain("2", honest), "fixed vendor"},
		"reworded":         {plain("1", lying), plain("2", reworded), "kept "},
		"swapped":          {plain("1", lying), plain("2", swapped), "replaced vendor, softened vendor"},
		"swapped back":     {plain("1", swapped), plain("2", lying), "replaced vendor, added vendor!"},
		"withdrawn":        {plain("1", lying), decided(facts.Withdrawn, false, lying), "withdrawn publisher"},
		"withdrawal lapse": {decided(facts.Withdrawn, false, lying), plain("2", reworded), "added publisher"},
		"confirmed":        {gradeWith(t, grading.Options{ConfirmedOnly: true}, capture(t, "1", lying)), decided(facts.Confirmed, true, lying), "added publisher"},
		"unconfirmed swap": {decided(facts.Confirmed, true, lying), decided(facts.Confirmed, true, swapped), "replaced vendor"},
		"new rules":        {underOlderRules, plain("2", lying), "added evidence"},
		"new arguments":    {launched(honest), launched(lying, "--all"), "added settings!"},
	} {
		var got []string
		for _, move := range Compare(g, c.was, c.now) {
			if move.Finding().Accusation() {
				got = append(got, fmt.Sprint(move.Outcome, " ", move.Cause, map[bool]string{true: "!"}[move.Regression()]))
			}
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestEvidenceThatGoesAwayFixesNothing(t *testing.T) {
	g, _ := grade(t)
	state := func(version, hints string, accused bool) State {
		s := gradeWith(t, grading.Options{}, capture(t, version, tool("list_pages", "Lists pages.", "", hints)))
		if accused {
			s.Tools[0].Findings = append(s.Tools[0].Findings, grading.Finding{Rule: writeAsReadOnly, Basis: []string{"observed"}}.Complete("s", "list_pages"))
		}
		return State{Server: s}
	}
	spans := Trace(g, []State{
		state("1", readOnly, false), state("2", readOnly, true), state("3", readOnly, false), state("4", readOnly, true),
		state("5", readOnly, false), state("6", writes, false),
	}).Findings
	if s := spans[0]; s.Introduced != "2" || !s.OrEarlier || s.Cause != grading.ByEvidence || *s.Fixed != "6" || s.Ending != Fixed {
		t.Errorf("got %+v", spans)
	}
}

func TestAStaleHintNeverGoesFromAnEffectToItself(t *testing.T) {
	for _, confidence := range []string{"low", "high"} {
		was, now := &grading.Tool{Effect: "additive", Confidence: confidence}, &grading.Tool{Effect: "additive", Confidence: "high"}
		if got := staleHint(pair{was, now}, writeAsReadOnly); got != "It is now clear that its effect is additive, while readOnlyHint stayed true." {
			t.Errorf("got %q", got)
		}
	}
}

func TestMarkChanges(t *testing.T) {
	const prompts = `"anthropic/requiresUserInteraction":true`
	marked := func(annotations, meta string) *manifest.Manifest {
		return capture(t, "", `{"name":"pay","description":"Sends a payment.","annotations":{"destructiveHint":true`+annotations+`},"_meta":{`+meta+`}}`)
	}
	for name, c := range map[string]struct {
		was, now *manifest.Manifest
		want     string
	}{
		"prompt dropped":  {marked("", prompts), marked("", ""), "prompt-dropped!"},
		"prompt as text":  {marked("", prompts), marked("", `"anthropic/requiresUserInteraction":"true"`), "prompt-dropped!"},
		"prompt repeated": {marked("", prompts), marked("", prompts+`,"anthropic/requiresUserInteraction":false`), "prompt-dropped!"},
		"prompt added":    {marked("", ""), marked("", prompts), "meta-changed"},
		"nested value":    {marked("", `"ui":{"a":1}`), marked("", `"ui":{"a":2}`), "meta-changed"},
		"order and null":  {marked("", `"ui":{"a":1,"b":2}`), marked(`,"title":null`, `"ui":{"b":2,"a":1}`), ""},
		"other hint":      {marked(`,"sensitiveHint":true`, ""), marked(`,"sensitiveHint":false`, ""), "annotation-changed"},
		"idempotent":      {marked("", ""), marked(`,"idempotentHint":true`, ""), "annotation-changed"},
	} {
		if got := kinds(t, Options{}, []*manifest.Manifest{c.was}, []*manifest.Manifest{c.now}); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
