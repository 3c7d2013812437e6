package rows

import (
	"slices"

	"github.com/mcpsurvey/mcpsurvey/grading"
)

// Totals are summed over the newest version of each server.
type Totals struct {
	grading.Counts
	Servers, Captured, Graded, Ranked int
	// WithTools counts the servers to which coverage applies.
	WithTools int
	// Misstating counts the servers with an under-declared tool.
	Misstating int
	// Accusations counts the findings of a false hint, and Reviewed those of them that a person confirmed.
	Accusations, Reviewed int
	FullCoverage          int
	OpenAI, Anthropic     int

	Observed Observed

	grades map[grading.Optional]int
}

func total(servers []*Server) Totals {
	t := Totals{Servers: len(servers), grades: map[grading.Optional]int{}}
	count := func(n *int, when bool) {
		if when {
			*n++
		}
	}
	for _, s := range servers {
		t.grades[s.Grade]++
		count(&t.Captured, s.Captured())
		count(&t.Graded, s.Grade != "")
		count(&t.Ranked, s.Rank > 0)
		count(&t.WithTools, s.Coverage != NotApplicable)
		count(&t.Misstating, s.Counts.UnderDeclared > 0)
		count(&t.FullCoverage, s.Coverage == "pass")
		count(&t.OpenAI, s.Directories.OpenAI.Status == "pass")
		count(&t.Anthropic, s.Directories.Anthropic.Status == "pass")

		for f := range s.AllFindings() {
			count(&t.Accusations, f.Class() == Serious)
			count(&t.Reviewed, f.Class() == Serious && f.Correction != nil)
		}

		t.Observed.add(s.Version)
		t.Tools += s.Counts.Tools
		t.Leads += s.Counts.Leads
		t.Consistent += s.Counts.Consistent
		t.UnderDeclared += s.Counts.UnderDeclared
		t.Undeclared += s.Counts.Undeclared
		t.OverDeclared += s.Counts.OverDeclared
		t.Uncertain += s.Counts.Uncertain
		t.Unasked += s.Counts.Unasked
		t.ReadOnlyHint += s.Counts.ReadOnlyHint
		t.DestructiveHint += s.Counts.DestructiveHint
		t.IdempotentHint += s.Counts.IdempotentHint
		t.OpenWorldHint += s.Counts.OpenWorldHint
	}
	return t
}

// NotApplicable is the coverage of a server that listed no tools.
const NotApplicable = "not-applicable"

// Figure is a count with its denominator.
type Figure struct {
	Label     string
	Count, Of int
	// Colour is what a chart draws it in, as RRGGBB.
	Colour string
	// Meaning explains the label in a few words, if it needs that.
	Meaning string
}

// Share is the figure as a fraction, and 0 if it is out of nothing.
func (f Figure) Share() float64 { return float64(f.Count) / float64(max(f.Of, 1)) }

// Headlines are the figures that open every scorecard.
func (t Totals) Headlines() []Figure {
	return []Figure{
		{Label: "Servers captured", Count: t.Captured, Of: t.Servers},
		{Label: "Captured servers with a grade", Count: t.Graded, Of: t.Captured},
		{Label: "Servers with an under-declared tool", Count: t.Misstating, Of: t.WithTools},
		{Label: "Tools that are under-declared", Count: t.UnderDeclared, Of: t.Tools},
		{Label: "Tools that a host would run unasked", Count: t.Unasked, Of: t.Tools},
		{Label: "Servers with full hint coverage", Count: t.FullCoverage, Of: t.WithTools},
		{Label: "Servers that meet OpenAI's directory rules", Count: t.OpenAI, Of: t.WithTools},
		{Label: "Servers that meet Anthropic's directory rules", Count: t.Anthropic, Of: t.WithTools},
	}
}

// Grades is the spread of grades over all servers, best first.
func (t Totals) Grades() (spread []Figure) {
	for _, grade := range []grading.Optional{"A", "B", "C", "D", "F", ""} {
		spread = append(spread, Figure{GradeName(grade), t.grades[grade], t.Servers, GradeColour(grade), ""})
	}
	return spread
}

// Verdicts splits c's tools by verdict, best first and then the uncertain.
func Verdicts(c grading.Counts) []Figure {
	return []Figure{
		{string(grading.Consistent), c.Consistent, c.Tools, "1B8068", "Its hints agree with what it appears to do."},
		{string(grading.OverDeclared), c.OverDeclared, c.Tools, "79B4EC", "Its hints claim more risk than it appears to carry."},
		{string(grading.Undeclared), c.Undeclared, c.Tools, "E8B93F", "A hint that matters is missing."},
		{string(grading.UnderDeclared), c.UnderDeclared, c.Tools, "CF2E3B", "A false hint: it claims less risk than it appears to carry."},
		{string(grading.Uncertain), c.Uncertain, c.Tools, "AEB6BF", "The evidence is too weak to confirm or dispute its hints."},
	}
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
		{"readOnlyHint", c.ReadOnlyHint, c.Tools, blue, ""},
		{"destructiveHint", c.DestructiveHint, c.Tools, blue, ""},
		{"openWorldHint", c.OpenWorldHint, c.Tools, blue, ""},
		{"idempotentHint (not graded)", c.IdempotentHint, c.Tools, "AEB6BF", ""},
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

// Charts are the distributions that follow the headlines.
func (t Totals) Charts() []Chart {
	return []Chart{
		{"Servers by grade", GradeNote, t.Grades()},
		{"Tools by verdict", "", Verdicts(t.Counts)},
		{"Tools that give each hint", "A hint counts here whether it is true or false.", Hints(t.Counts)},
	}
}
