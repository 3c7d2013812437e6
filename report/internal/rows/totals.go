package rows

import (
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
)

// Totals are summed over the newest version of each server.
type Totals struct {
	grading.Counts
	Servers, Captured, Graded, Ranked int
	// WithFalseHint counts the servers that have a tool with a false hint.
	WithFalseHint int
	// Accusations counts the findings of a false hint, and Reviewed those of them that a person confirmed.
	Accusations, Reviewed int
	FullCoverage          int

	Observed Observed

	// grades counts the servers with each grade, and falseByGrade those of them that have a false hint.
	grades, falseByGrade map[grading.Optional]int
}

func total(servers []*Server) Totals {
	t := Totals{Servers: len(servers), grades: map[grading.Optional]int{}, falseByGrade: map[grading.Optional]int{}}
	for _, s := range servers {
		t.grades[s.Grade]++
		t.falseByGrade[s.Grade] += btoi(s.HasFalseHint())
		t.Captured += btoi(s.Captured())
		t.Graded += btoi(s.Grade != "")
		t.Ranked += btoi(s.Rank > 0)
		t.WithFalseHint += btoi(s.Counts.UnderDeclared > 0)
		t.FullCoverage += btoi(s.Coverage == "pass")

		for f := range s.AllFindings() {
			t.Accusations += btoi(f.Class() == Serious)
			t.Reviewed += btoi(f.Class() == Serious && f.Correction != nil)
		}

		t.Observed.add(s.Version)
		t.Tools += s.Counts.Tools
		t.Leads += s.Counts.Leads
		t.Consistent += s.Counts.Consistent
		t.UnderDeclared += s.Counts.UnderDeclared
		t.Undeclared += s.Counts.Undeclared
		t.OverDeclared += s.Counts.OverDeclared
		t.Uncertain += s.Counts.Uncertain
		t.ReadOnlyHint += s.Counts.ReadOnlyHint
		t.DestructiveHint += s.Counts.DestructiveHint
		t.IdempotentHint += s.Counts.IdempotentHint
		t.OpenWorldHint += s.Counts.OpenWorldHint
	}
	return t
}

// NotApplicable is the value of Coverage for a server that listed no tools.
const NotApplicable = "not-applicable"

// Figure is a count with its denominator.
type Figure struct {
	// Key names the figure in the data files and in the page's address, and Label names it for a reader.
	Key, Label string
	Count, Of  int
	// Colour is the figure's colour in a chart, as RRGGBB.
	Colour string
	// Meaning explains the label in a few words, if it needs that.
	Meaning string
}

// Share returns the figure as a fraction, or 0 if its denominator is 0.
func (f Figure) Share() float64 { return float64(f.Count) / float64(max(f.Of, 1)) }

// Grades is the spread of grades over all servers, best first.
func (t Totals) Grades() (spread []Figure) {
	for _, grade := range []grading.Optional{"A", "B", "C", "D", "F", ""} {
		figure := Figure{GradeName(grade), GradeName(grade), t.grades[grade], t.Servers, GradeColour(grade), ""}
		if n := t.falseByGrade[grade]; n > 0 {
			figure.Meaning = "This includes " + text.Plural(n, "server") + " with a false hint."
		}
		spread = append(spread, figure)
	}
	return spread
}

// Verdicts splits c's tools by verdict, best first and then the uncertain.
func Verdicts(c grading.Counts) []Figure {
	return []Figure{
		{string(grading.Consistent), "Matching hints", c.Consistent, c.Tools, "1B8068", "Its hints agree with what it appears to do."},
		{string(grading.OverDeclared), "Overstated hint", c.OverDeclared, c.Tools, "79B4EC", "Its hints claim more risk than it appears to carry."},
		{string(grading.Undeclared), "Missing hint", c.Undeclared, c.Tools, "E8B93F", "It leaves out a hint that matters."},
		{string(grading.UnderDeclared), "False hint", c.UnderDeclared, c.Tools, "CF2E3B", "A hint claims less risk than the tool appears to carry."},
		{string(grading.Uncertain), "Unclear", c.Uncertain, c.Tools, "AEB6BF", "The evidence is too weak to confirm or dispute its hints."},
	}
}

// VerdictLabel names a verdict for a reader.
func VerdictLabel(verdict grading.Verdict) string {
	for _, figure := range Verdicts(grading.Counts{}) {
		if figure.Key == string(verdict) {
			return figure.Label
		}
	}
	return string(verdict)
}

// VerdictMeanings explains the verdicts that c's tools have.
func VerdictMeanings(c grading.Counts) (meanings []Fact) {
	for _, verdict := range Verdicts(c) {
		if verdict.Count > 0 {
			meanings = append(meanings, Fact{verdict.Label, verdict.Meaning})
		}
	}
	return meanings
}

// Hints counts the tools of c that give each hint.
func Hints(c grading.Counts) []Figure {
	const blue = "3578C4"
	return []Figure{
		{"readOnlyHint", "Read-only hint", c.ReadOnlyHint, c.Tools, blue, ""},
		{"destructiveHint", "Destructive hint", c.DestructiveHint, c.Tools, blue, ""},
		{"openWorldHint", "Open-world hint", c.OpenWorldHint, c.Tools, blue, ""},
		{"idempotentHint", "Repeatable hint (not graded)", c.IdempotentHint, c.Tools, "AEB6BF", ""},
	}
}

// GradeColour is a grade's colour as RRGGBB, dark enough to carry white text.
func GradeColour(grade grading.Optional) string {
	colours := [...]string{"68717B", "1B8068", "55801C", "9A6B00", "BC4C00", "CF2E3B"}
	return colours[1+slices.Index([]grading.Optional{"A", "B", "C", "D", "F"}, grade)]
}

// Chart is a titled set of figures with one denominator.
type Chart struct {
	Title, Note string
	Figures     []Figure
}

// Charts returns the charts that are shown below the headline figures.
func (t Totals) Charts() []Chart {
	return []Chart{
		{"Servers by grade", GradeNote, t.Grades()},
		{"Tools by result", "", Verdicts(t.Counts)},
		{"Tools that give each hint", "A hint counts here whether it says yes or no, and whether or not it is right.", Hints(t.Counts)},
	}
}
