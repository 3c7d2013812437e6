package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/report/internal/terminal"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// maxRows is how many items of a long list are printed without Verbose.
const maxRows = 200

func surveyText(w io.Writer, s *grading.Survey, o Options) error {
	view := rows.New(s, false)
	if len(s.Servers) != 1 {
		o.Width = cmp.Or(o.Width, rankingWidth)
	}
	p := o.printer(w)
	if len(s.Servers) == 1 {
		serverText(p, view.Versions[0], o.Verbose)
	} else {
		rankingText(p, view, o.Verbose)
	}
	if s.ConfirmedOnly {
		p.Line(0)
		p.Prose(0, terminal.Text(view.ReviewNote()))
	}
	if len(s.Changes) > 0 {
		p.Heading("Changes")
		p.Line(2, terminal.Text(changesSummary(s.Changes)))
		shown := s.Changes
		if !o.Verbose {
			shown = regressions(s.Changes)
		}
		changesText(p, 2, shown)
	}
	return p.Flush()
}

// some returns the part of a list to print, and a function that prints how many items were
// left out.
func some[T any](p *terminal.Printer, list []T, verbose bool) ([]T, func()) {
	if verbose || len(list) <= maxRows {
		return list, func() {}
	}
	return list[:maxRows], func() {
		p.Line(2, terminal.Dim.Of(fmt.Sprintf("and %d more; --verbose lists them all", len(list)-maxRows)))
	}
}

func causeText(p *terminal.Printer, indent int, s *rows.Version) {
	p.Prose(indent, terminal.Text(s.Error))
	if s.NextStep != "" {
		p.Prose(indent, terminal.Text("Next: "+s.NextStep))
	}
}

func serverText(p *terminal.Printer, s *rows.Version, verbose bool) {
	name := terminal.Bold.Of(withVersion(s.Name, s.Version) + ":")
	switch {
	case s.Status != manifest.OK:
		p.Line(0, name, terminal.Red.Of(string(s.Status)))
		causeText(p, 2, s)
		stderrText(p, s.Capture.Stderr)
	case s.Grade == "":
		p.Line(0, name, terminal.Text("no grade, as "+s.Ungraded+"; coverage"), terminal.Signal(s.Coverage))
	default:
		p.Line(0, name, terminal.Text("grade"), gradeSpan(s.Grade, s.Counts),
			terminal.Text("(score "+rows.Score(s.Score)+"), coverage"), terminal.Signal(s.Coverage))
	}
	for _, caveat := range s.Caveats() {
		p.Prose(0, terminal.Yellow.Of(caveat))
	}
	if len(s.Tools) == 0 {
		return
	}
	c := s.Counts
	p.Prose(0, terminal.Text(fmt.Sprintf("%s: %d consistent, %d under-declared, %d undeclared, %d over-declared, %d uncertain.",
		text.Plural(c.Tools, "tool"), c.Consistent, c.UnderDeclared, c.Undeclared, c.OverDeclared, c.Uncertain)))
	if c.UnderDeclared+c.Leads > 0 {
		p.Prose(0, terminal.Text(fmt.Sprintf("False hints per hundred tools: %s. Open leads: %d.", s.PerHundred(), c.Leads)))
	}
	p.Prose(0, terminal.Text(fmt.Sprintf("A host would run %d without asking. idempotentHint, which is not graded, is on %d.", c.Unasked, c.IdempotentHint)))
	p.Prose(0, terminal.Text(fmt.Sprintf("Directory requirements on hints: OpenAI %s, Anthropic %s.",
		requirementText(s.Directories.OpenAI, verbose), requirementText(s.Directories.Anthropic, verbose))))
	observedText(p, s.Observed())
	if len(s.Quirks) > 0 {
		p.Prose(0, terminal.Text("Quirks: "+strings.Join(s.Quirks, ", ")+"."))
	}

	var table [][]terminal.Span
	for i := range s.Tools {
		t := &s.Tools[i]
		table = append(table, []terminal.Span{
			terminal.Text(orDash(t.Name)), terminal.Text(claimText(t.Declared)),
			derivedText(t.Effect, t.Confidence), derivedText(t.Reach, t.ReachConfidence), terminal.Signal(string(t.Verdict)),
		})
	}
	p.Line(0)
	p.Table(0, []string{"TOOL", "CLAIMS", "EFFECT", "REACH", "VERDICT"}, table)
	if verbose {
		evidenceText(p, s.Tools)
	}
	findingsText(p, s, verbose)
}

func observedText(p *terminal.Printer, observed rows.Observed) {
	if sentence := observed.String(); sentence != "" {
		p.Prose(0, terminal.Text("Observed: "+sentence))
	}
}

// evidenceText shows how each tool was read: every piece of evidence, with its
// source and the named rule that found it.
func evidenceText(p *terminal.Printer, tools []grading.Tool) {
	p.Heading("Evidence")
	for i := range tools {
		t := &tools[i]
		p.Line(2, terminal.Bold.Of(orDash(t.Name)))
		for _, part := range []struct {
			conclusion, confidence string
			evidence               []grading.Evidence
		}{{"effect " + t.Effect, t.Confidence, t.Evidence}, {"reach " + t.Reach, t.ReachConfidence, t.ReachEvidence}} {
			p.Line(4, terminal.Text(part.conclusion), terminal.Dim.Of("("+part.confidence+" confidence)"))
			for j, e := range part.evidence {
				source := strings.TrimSpace(cmp.Or(e.Source, "fact") + " " + e.Rule)
				p.Prose(6, terminal.Text("["+source+"] "+strings.TrimPrefix(rows.PlainEvidence(part.evidence[j:j+1]), source+" ")))
			}
		}
	}
}

func requirementText(r grading.Requirement, verbose bool) string {
	if verbose && r.Reason != "" {
		return r.Status + " [" + r.Reason + "]"
	}
	return r.Status
}

func stderrText(p *terminal.Printer, stderr string) {
	const maxLines = 15
	if stderr = strings.TrimSpace(stderr); stderr == "" {
		return
	}
	p.Heading("The end of its standard error")
	lines := strings.Split(stderr, "\n")
	for _, line := range lines[max(0, len(lines)-maxLines):] {
		p.Line(2, terminal.Dim.Of("|"), terminal.Text(line))
	}
}

// claimText says in words what the hints claim.
func claimText(h manifest.Hints) string {
	var words []string
	say := func(hint *bool, yes, no string) {
		if hint != nil && *hint {
			words = append(words, yes)
		} else if hint != nil && no != "" {
			words = append(words, no)
		}
	}
	say(h.ReadOnly, "read-only", "writes")
	if h.Effective().ReadOnly {
		say(h.Destructive, "destructive", "")
	} else {
		say(h.Destructive, "destructive", "not destructive")
	}
	say(h.OpenWorld, "open", "closed")
	return cmp.Or(strings.Join(words, ", "), "nothing")
}

// derivedText shows a derived effect or reach. It adds a question mark if the confidence was
// too low for the value to count.
func derivedText(value, confidence string) terminal.Span {
	if confidence == "low" && value != "unknown" {
		return terminal.Dim.Of(value + "?")
	}
	return terminal.Text(value)
}
