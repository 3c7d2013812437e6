package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/report/internal/terminal"
)

// findingGroup holds findings with the same rule and the same fix or question, which are
// printed as one.
type findingGroup []rows.Finding

// findingsText prints each serious finding in full. Unless verbose is set, minor findings are
// grouped, because a server with no hints has so many that they would hide the serious ones.
func findingsText(p *terminal.Printer, v *rows.Version, verbose bool) {
	type key struct {
		rule, fix, question string
		baselined           bool
	}
	var groups []findingGroup
	shared := map[key]int{}
	for f := range v.AllFindings() {
		k := key{f.Rule, f.Suggestion(), f.Question, f.Baselined}
		alone := verbose || f.Tool == nil || f.Class().InFull() || f.Severity.AtLeast(grading.High) || f.Correction != nil
		if i, known := shared[k]; known && !alone {
			groups[i] = append(groups[i], f)
			continue
		}
		if !alone {
			shared[k] = len(groups)
		}
		groups = append(groups, findingGroup{f})
	}
	slices.SortStableFunc(groups, func(a, b findingGroup) int {
		return cmp.Or(cmp.Compare(a.section(), b.section()), b[0].Severity.Compare(a[0].Severity), cmp.Compare(a[0].Rule, b[0].Rule))
	})
	for i, group := range groups {
		if i == 0 || group.section() != groups[i-1].section() {
			p.Heading([]string{"Findings", "Open questions (leads, which accuse nobody)", "Advisories (they never move a grade or fail a gate)", "Closed leads"}[group.section()])
		}
		if len(group) == 1 {
			findingText(p, group[0])
		} else {
			groupText(p, group)
		}
	}
}

// section returns the group's place in the output. Findings that affect the grade come first,
// then undecided suspicions, other advisories, and suspicions that a language model dismissed.
func (g findingGroup) section() int {
	switch {
	case g[0].Closed:
		return 3
	case g[0].Lead():
		return 1
	case g[0].Advisory:
		return 2
	}
	return 0
}

func findingText(p *terminal.Printer, f rows.Finding) {
	p.Line(2, findingHead(f.Finding)...)
	p.Prose(4, terminal.Text(f.Message))
	if f.Class().InFull() {
		basisText(p, f)
	}
	if f.Correction != nil {
		p.Prose(4, terminal.Text("Checked: "+f.Correction.Reason))
	}
	if f.Ask() != "" {
		questionText(p, f)
	} else {
		fixText(p, f)
	}
}

func groupText(p *terminal.Printer, group findingGroup) {
	first := group[0]
	var tools []string
	for _, f := range group {
		tools = append(tools, f.Tool.Name)
	}
	head := findingHead(first.Finding)
	head[len(head)-1] = terminal.Dim.Of(text.Plural(len(tools), "tool"))
	p.Line(2, head...)
	rule, _ := grading.RuleByID(first.Rule)
	p.Prose(4, terminal.Text(rule.Title+": "+strings.Join(tools, ", ")+"."))
	if first.Ask() == "" {
		fixText(p, first)
		return
	}
	const maxShown = 5
	p.Prose(4, terminal.Text("Question, of each: "+first.Ask()))
	for _, f := range group[:min(len(group), maxShown)] {
		evidence, confidence := f.Support()
		p.Prose(6, terminal.Dim.Of(f.Tool.Name+" ("+confidence+" confidence): "+rows.PlainEvidence(evidence[:min(len(evidence), 1)])))
	}
	if rest := len(group) - maxShown; rest > 0 {
		p.Line(6, terminal.Dim.Of("and "+text.Number(rest)+" more; --verbose gives all the evidence"))
	}
}

func questionText(p *terminal.Printer, f rows.Finding) {
	evidence, confidence := f.Support()
	p.Prose(4, terminal.Text("Question: "+f.Ask()))
	p.Prose(6, terminal.Dim.Of("Evidence ("+confidence+" confidence): "+cmp.Or(rows.PlainEvidence(evidence), "none")))
}

func fixText(p *terminal.Printer, f rows.Finding) {
	switch rule, _ := grading.RuleByID(f.Rule); {
	case f.Withdrawn(), f.Closed:
	case f.Suggestion() != "":
		p.Line(4, terminal.Text(`Fix: "annotations": `+f.Suggestion()))
	case f.Lead():
		p.Prose(4, terminal.Text("Next: "+rule.Fix))
	default:
		p.Prose(4, terminal.Text("Fix: "+rule.Fix))
	}
}

// basisText names a finding's sources, and gives its proof if it has one.
func basisText(p *terminal.Printer, f rows.Finding) {
	p.Line(4, terminal.Dim.Of("Basis: "+strings.Join(f.Basis, ", ")+"; "+f.Review()))
	if proof, proved := f.Proof(); proved {
		p.Prose(4, terminal.Text("Proved: called with "+text.Clip(proof.Text, rows.MaxTextLength)+", "+proof.Note+"."))
	}
	if command := f.Replay(); command != "" {
		p.Line(4, terminal.Text("Replay: "+command))
	}
}

// findingHead returns a finding's first line: its severity, its rule, any decision on it, and
// its fingerprint.
func findingHead(f *grading.Finding) []terminal.Span {
	standing := ""
	if f.Correction != nil {
		standing = "(" + string(f.Correction.Decision) + ")"
	} else if f.Baselined {
		standing = "(in the baseline)"
	}
	return []terminal.Span{terminal.Signal(string(f.Severity)), terminal.Text(f.Rule), terminal.Text(standing), terminal.Dim.Of(f.Fingerprint)}
}
