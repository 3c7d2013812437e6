package workbook

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/report/internal/spool"
)

// Workbook collects the rows of the sheets Tools and Findings. The other sheets
// need only the summary of the survey.
type Workbook struct {
	scratchDir string
	tools      *rowList
	// findings has a list for each class, since the sheet is sorted by class.
	findings []*rowList
}

// New returns a workbook with no rows.
func New(scratch *spool.Scratch) *Workbook {
	w := &Workbook{scratchDir: scratch.Dir, tools: &rowList{lines: scratch.New()}}
	for range rows.Withdrawn + 1 {
		w.findings = append(w.findings, &rowList{lines: scratch.New()})
	}
	return w
}

// Add appends the tools and findings of each of a server's versions.
func (w *Workbook) Add(server *rows.Server) {
	for _, v := range server.History {
		name, version, newest := plain(rows.Label(v.Name)), plain(rows.Label(v.Version)), boolean(v.Newest)
		for i := range v.Tools {
			t := &v.Tools[i]
			w.tools.add(
				name, plain(t.Name), version, newest, alarmIf(t.Verdict == grading.UnderDeclared, string(t.Verdict)), plain(t.Effect), plain(t.Confidence), plain(t.Reach),
				hint(t.Declared.ReadOnly), hint(t.Declared.Destructive), hint(t.Declared.OpenWorld), hint(t.Declared.Idempotent), plain(t.Source.Description), plain(t.Hash),
			)
		}
		for f := range v.AllFindings() {
			var tool, hash, reason, reply string
			if f.Tool != nil {
				tool, hash = f.Tool.Name, f.Tool.Hash
			}
			if c := f.Correction; c != nil {
				reason, reply = c.Reason, c.Reply
			}
			evidence, confidence := f.Support()
			w.findings[f.Class()].add(
				name, plain(tool), version, newest, plain(standing(f)), plain(f.Rule), alarmIf(f.Class() == rows.Serious, string(f.Severity)), plain(confidence),
				paragraph(f.Message), paragraph(rows.PlainEvidence(evidence)), paragraph(f.Suggestion()), paragraph(reason), paragraph(reply), plain(f.Fingerprint), plain(hash),
				plain(strings.Join(f.Basis, ", ")), plain(f.Review()), paragraph(f.Ask()), plain(f.Replay()),
			)
		}
	}
}

// standing describes whether a finding affects the grade and, if not, why.
func standing(f rows.Finding) string {
	words := "graded"
	switch {
	case f.Withdrawn():
		return "withdrawn"
	case f.Closed:
		return "closed lead"
	case f.Lead():
		words = "open question"
	case f.Advisory:
		words = "advisory"
	}
	if _, proved := f.Proof(); proved {
		words += ", proved"
	}
	if f.Correction != nil {
		words += ", confirmed"
	}
	return words
}

// tables returns the sheets that go between Summary and Method. They hold every version of
// every server. Filtering them on the Newest column gives the figures in Summary.
func (w *Workbook) tables(s *rows.Survey, scratch *spool.Scratch) []table {
	servers, changes, failures := &rowList{lines: scratch.New()}, &rowList{lines: scratch.New()}, &rowList{lines: scratch.New()}
	for _, server := range s.Servers {
		for _, v := range slices.Backward(server.History) {
			servers.add(serverRow(v)...)
		}
	}
	for _, c := range s.Changes {
		changes.add(plain(rows.Label(c.Server)), plain(rows.Label(c.From)), plain(rows.Label(c.To)), plain(string(c.Tool)),
			alarmIf(c.Regression, c.Kind), boolean(c.Regression), paragraph(c.Detail))
	}
	for _, v := range s.Failures() {
		failures.add(plain(v.Name), plain(v.Version), boolean(v.Newest), plain(string(v.Status)), plain(v.Phase), paragraph(v.Error), paragraph(v.NextStep))
	}
	estimates := &rowList{lines: scratch.New()}
	for _, e := range s.Figures.Shares() {
		estimates.add(plain(rows.MeasureLabel(e.Measure)), plain(string(e.Unit)), plain(e.Group), integer(e.Count), integer(e.Total),
			decimal(scoreKind, &e.Estimate), decimal(scoreKind, &e.Low), decimal(scoreKind, &e.High))
	}
	return []table{
		{name: "Servers", frozen: 2, lists: []*rowList{servers}, titles: []string{
			"Rank", "Server", "Version", "Newest", "Grade", "Score", "Coverage", "Tools", "Consistent", "Over-declared", "Undeclared", "Under-declared",
			"Uncertain", "Run unasked", "With idempotentHint", "OpenAI rules", "Anthropic rules", "Status", "Captured (UTC)", "Tags", "Why ungraded",
			"Standing", "Open leads", "False hints per 100 tools", "Caveats", "Observed", "Package kind", "Vendor", "Released (UTC)", "Family", "SDK",
		}},
		{name: "Tools", frozen: 2, lists: []*rowList{w.tools}, titles: []string{
			"Server", "Tool", "Version", "Newest", "Verdict", "Effect", "Confidence", "Reach",
			"readOnlyHint", "destructiveHint", "openWorldHint", "idempotentHint", "Description", "Tool hash",
		}},
		{name: "Findings", frozen: 2, lists: w.findings, titles: []string{
			"Server", "Tool", "Version", "Newest", "Standing", "Rule", "Severity", "Confidence",
			"Message", "Evidence", "Suggested annotations", "Publisher's reason", "Maintainer's reply", "Fingerprint", "Tool hash",
			"Basis", "Review", "Question for the maintainer", "Replay",
		}},
		{name: "Changes", frozen: 1, lists: []*rowList{changes}, titles: []string{"Server", "From", "To", "Tool", "Change", "Regression", "Detail"}},
		{name: "Failures", frozen: 1, lists: []*rowList{failures}, titles: []string{"Server", "Version", "Newest", "Status", "Phase", "Cause", "Next step"}},
		{name: "Estimates", frozen: 1, lists: []*rowList{estimates}, titles: []string{"Measure", "Unit", "Group", "Count", "Of", "Share", "95% low", "95% high"}},
	}
}

func serverRow(v *rows.Version) []cell {
	var rank cell
	if v.Rank > 0 {
		rank = integer(v.Rank)
	}
	// A server that was not captured gets a dash, because a zero would look like a real count.
	count := func(n int) cell {
		if !v.Captured() {
			return plain(rows.Dash)
		}
		return integer(n)
	}
	grade := cell{gradeKind, cellText(string(v.Grade))}
	if v.HasFalseHint() {
		grade.kind = falseGradeKind
	}
	c := v.Counts
	return []cell{
		rank, plain(v.Name), plain(v.Version), boolean(v.Newest), grade, decimal(scoreKind, v.Score), plain(v.Coverage),
		count(c.Tools), count(c.Consistent), count(c.OverDeclared), count(c.Undeclared), count(c.UnderDeclared), count(c.Uncertain), count(c.Unasked), count(c.IdempotentHint),
		plain(v.Directories.OpenAI.Status), plain(v.Directories.Anthropic.Status), plain(string(v.Status)), date(v.Capture.CapturedAt), plain(strings.Join(v.Tags, ", ")),
		plain(v.Ungraded), plain(v.Standing), count(c.Leads), decimal(rateKind, v.FalseHintRate()), paragraph(strings.Join(v.Caveats(), " ")), plain(v.Observed().String()),
		plain(v.Capture.Origin.Kind), plain(v.Vendor), date(v.Capture.Release.Date), plain(v.Family), plain(v.Capture.Installed.SDK),
	}
}
