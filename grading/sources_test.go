package grading

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// outcome gives the verdict, then each accusation or lead with its basis and decision.
func outcome(t Tool) string {
	got := string(t.Verdict)
	for _, f := range t.Findings {
		if f.Accusation() || f.Lead() {
			got += fmt.Sprintf(" %s(%s)", f.Rule, strings.Join(f.Basis, "+"))
			if f.Correction != nil {
				got += " " + string(f.Correction.Decision)
			}
		}
	}
	return got
}

// overwrites is a tool's call that was seen to overwrite a file, twice.
func overwrites(name string) *manifest.Observation {
	call := func(token string, repeats int) manifest.Call {
		return manifest.Call{
			Arguments: manifest.JSON(`{"path":"old` + token + `.txt"}`), Token: token, Repeats: repeats, Outcome: manifest.CallAnswered,
			Acts: []manifest.Act{{Kind: manifest.FileOverwritten, Path: "old" + token + ".txt", Own: true}},
		}
	}
	return &manifest.Observation{Tools: []manifest.ObservedTool{{Name: name, Calls: []manifest.Call{call("123456", 0), call("654321", 1)}}}}
}

func TestFurtherSources(t *testing.T) {
	type given struct {
		// decision is on the finding of this rule.
		rule     string
		decision facts.Decision
		opinion  string
		observed bool
		// confirmedOnly is as in Options.
		confirmedOnly bool
	}
	const lead, accusation = "suspected-hint", "write-as-readonly"
	for _, c := range []struct {
		body string
		given
		want string
	}{
		{suspect, given{}, "uncertain suspected-hint(rules)"},
		{suspect, given{rule: lead, decision: facts.Confirmed}, "under-declared write-as-readonly(rules+publisher) confirmed"},
		{suspect, given{rule: lead, decision: facts.Withdrawn}, "consistent suspected-hint(rules) withdrawn"},
		{reader, given{decision: facts.Added}, "under-declared write-as-readonly(publisher) added"},

		// A decision outlasts a change in the strength of the evidence.
		{suspect, given{rule: accusation, decision: facts.Confirmed}, "under-declared write-as-readonly(rules+publisher) confirmed"},
		{suspect, given{rule: accusation, decision: facts.Withdrawn}, "consistent suspected-hint(rules) withdrawn"},
		{suspect, given{rule: lead, decision: facts.Withdrawn, opinion: "modify"}, "consistent write-as-readonly(rules+opinion) withdrawn"},
		{suspect, given{rule: lead, decision: facts.Withdrawn, observed: true}, "under-declared write-as-readonly(rules+observed)"},

		{suspect, given{opinion: "modify"}, "under-declared write-as-readonly(rules+opinion)"},
		{suspect, given{opinion: "read"}, "uncertain suspected-hint(rules)"},
		{reader, given{opinion: "modify"}, "uncertain suspected-hint(opinion)"},
		{opaque, given{opinion: "read"}, "uncertain"},
		{deleter, given{opinion: "read"}, "uncertain suspected-hint(rules+model)"},
		{reader, given{observed: true, opinion: "read"}, "under-declared write-as-readonly(observed)"},

		{deleter, given{confirmedOnly: true}, "uncertain suspected-hint(rules+model)"},
		{deleter, given{rule: accusation, decision: facts.Confirmed, confirmedOnly: true}, "under-declared write-as-readonly(rules+model+publisher) confirmed"},
	} {
		m := listing(t, "s", tool(c.body, "TFT"))
		name, hash := m.Tools[0].Name, m.Tools[0].Raw.Hash()
		o := Options{ConfirmedOnly: c.confirmedOnly}
		if c.decision == facts.Added {
			o.Corrections = []facts.Correction{{Server: "s", Tool: name, ToolHash: hash, Decision: c.decision, Effect: "modify"}}
		} else if c.decision != "" {
			o.Corrections = []facts.Correction{{Server: "s", Fingerprint: fingerprint("s", "tool 0 "+name, c.rule), ToolHash: hash, Decision: c.decision}}
		}
		if c.opinion != "" {
			o.Opinions = []facts.Opinion{{ToolHash: hash, Model: "m", Effect: c.opinion, Quote: name}}
		}
		if c.observed {
			m.Observation = overwrites(name)
		}
		if got := outcome(newGrader(t, o).Server(m).Tools[0]); got != c.want {
			t.Errorf("%s with %+v: got %s, want %s", name, c.given, got, c.want)
		}
	}
}

func TestAnActThatCanBeInnocent(t *testing.T) {
	for _, c := range []struct{ body, withdrawn, want string }{
		{reader, "", "uncertain suspected-hint(observed)"},
		{reader, "suspected-hint", "consistent suspected-hint(observed) withdrawn"},
		{reader, "write-as-readonly", "consistent suspected-hint(observed) withdrawn"},
		{suspect, "", "under-declared write-as-readonly(rules+observed)"},
		{suspect, "suspected-hint", "consistent write-as-readonly(rules+observed) withdrawn"},
	} {
		m := listing(t, "s", tool(c.body, "TFT"))
		name := m.Tools[0].Name
		m.Observation = overwrites(name)
		for _, call := range m.Observation.Tools[0].Calls {
			call.Acts[0].Kind = manifest.FileCreated
		}
		var o Options
		if c.withdrawn != "" {
			o.Corrections = []facts.Correction{{
				Server: "s", Fingerprint: fingerprint("s", "tool 0 "+name, c.withdrawn), ToolHash: m.Tools[0].Raw.Hash(), Decision: facts.Withdrawn,
			}}
		}
		if got := outcome(newGrader(t, o).Server(m).Tools[0]); got != c.want {
			t.Errorf("%s with %q withdrawn: got %s, want %s", name, c.withdrawn, got, c.want)
		}
	}
}

func TestAPanicCostsOneRow(t *testing.T) {
	broken := newGrader(t, Options{}).WithModel(nil)
	s := broken.Survey(Run{}, []*manifest.Manifest{listing(t, "a", tool(reader, "TFF")), listing(t, "b")})
	if a := s.Servers[0]; a.Grade != "" || a.Ungraded != "mcpsurvey failed while grading it" || s.Servers[1].Ungraded != "it lists no tools" {
		t.Errorf("got %+v", s.Servers)
	}
}

func TestAConfirmedLeadIsWordedFromThePublishersReason(t *testing.T) {
	m := listing(t, "s", tool(`"name":"kubectl","inputSchema":{"type":"object"}`, "TFT"))
	if got := outcome(newGrader(t, Options{}).Server(m).Tools[0]); got != "uncertain suspected-hint(model)" {
		t.Fatalf("the tool is %s, want a lead that rests on the model alone", got)
	}
	decision := facts.Correction{
		Server: "s", Fingerprint: fingerprint("s", "tool 0 kubectl", "suspected-hint"), ToolHash: m.Tools[0].Raw.Hash(),
		Decision: facts.Confirmed, Reason: "It scales the deployment.",
	}
	f := newGrader(t, Options{Corrections: []facts.Correction{decision}}).Server(m).Tools[0].Findings[0]
	const want = `kubectl declares readOnlyHint: true, but it appears to change something in place: the publisher says "It scales the deployment".`
	if f.Message != want || f.Severity != High {
		t.Errorf("got the %s finding %q, want the high one %q", f.Severity, f.Message, want)
	}
}
