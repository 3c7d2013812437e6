package rows

import (
	"math"
	"strconv"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/report/internal/estimate"
)

// With adds the estimates to s, sets each version's family, and returns s.
func (s *Survey) With(figures *estimate.Figures) *Survey {
	s.Figures = figures
	for i, v := range s.Versions {
		v.Family = figures.Families[i]
	}
	return s
}

// IntervalNote explains a table of shares.
const IntervalNote = "A family is a set of servers with identical or nearly identical tool lists. A family or a vendor counts if any of its servers does. " +
	"Each margin of error is a 95% interval, which allows for one vendor publishing many servers and for copies of one template."

// Funnel counts the servers that remain at each step from being listed to being graded. Each
// count's denominator is the count of the step before.
func (s *Survey) Funnel() []Figure {
	f := s.Figures.Funnel
	steps := []Figure{{Label: "Servers in the survey", Count: f.Listed, Of: f.Listed}}
	if sample := s.Run.Sample; sample.Size > 0 {
		steps[0].Label = "Servers in the survey, from a random sample of " + text.Number(sample.Size) + " of " + text.Number(sample.Of) + " entries"
	}
	return append(steps,
		Figure{Label: "Able to run on the survey's machine", Count: f.Runnable, Of: f.Listed},
		Figure{Label: "Examined, by listing their tools", Count: f.Captured, Of: f.Runnable},
		Figure{Label: "Giving hints", Count: f.Hinted, Of: f.Captured},
		Figure{Label: "Giving hints, and graded", Count: f.Graded, Of: f.Hinted})
}

// MeasureLabel says what a measure counts, and out of what.
func MeasureLabel(m estimate.Measure) string {
	return map[estimate.Measure]string{
		estimate.Runnable:           "Able to run, of those in the survey",
		estimate.Captured:           "Examined, of those able to run",
		estimate.Hinted:             "Giving hints, of those examined",
		estimate.Graded:             "Graded, of those giving hints",
		estimate.FalseHint:          "With a false hint, of those giving hints",
		estimate.MissingHint:        "With a missing hint, of those examined",
		estimate.ReadOnly:           "Claiming to be read-only, of those examined",
		estimate.FullCoverage:       "With every hint given, of those examined",
		estimate.OpenAI:             "Meeting OpenAI's directory rules, of those examined",
		estimate.Anthropic:          "Meeting Anthropic's directory rules, of those examined",
		estimate.AccusationStands:   "Findings of a false hint that stand, of those checked at random",
		estimate.FalseHintCorrected: "Estimated to have a false hint, of those giving hints",
	}[m]
}

// Percent writes a share with one decimal below 10%. It says 0% and 100% only when they are exact.
func Percent(share float64) string {
	switch percent := 100 * share; {
	case percent > 0 && percent < 0.05:
		return "<0.1%"
	case percent >= 99.5 && percent < 100:
		return ">99%"
	case percent > 0 && percent < 9.95:
		return strconv.FormatFloat(percent, 'f', 1, 64) + "%"
	default:
		return strconv.Itoa(int(math.Round(percent))) + "%"
	}
}

// Interval formats a share's 95% interval, as in "3.2% to 38%".
func Interval(s estimate.Share) string { return Percent(s.Low) + " to " + Percent(s.High) }

// ShareCell formats a share for a table, as in "3 of 20, 15% (3.2% to 38%)". It returns a dash
// if the survey has no such share.
func (s *Survey) ShareCell(measure estimate.Measure, unit estimate.Unit, group string) string {
	share, found := s.Figures.Find(measure, unit, group)
	if !found {
		return Dash
	}
	return Figure{Count: share.Count, Of: share.Total}.Fraction() + ", " + Percent(share.Estimate) + " (" + Interval(share) + ")"
}

// KeyShare is one of the few headline shares that a page shows in large type.
type KeyShare struct{ Label, Percent, Fraction, Interval string }

// KeyShares gives the shares of servers, vendors and tools with a false hint, and then the share of servers with a missing hint.
func (s *Survey) KeyShares() (shares []KeyShare) {
	add := func(measure estimate.Measure, unit estimate.Unit, label string) {
		if share, found := s.Figures.Find(measure, unit, estimate.All); found {
			shares = append(shares, KeyShare{label, Percent(share.Estimate), Figure{Count: share.Count, Of: share.Total}.Fraction(), Interval(share)})
		}
	}
	add(estimate.FalseHint, estimate.Server, "of the servers that give hints have "+s.countedFinding())
	add(estimate.FalseHint, estimate.Vendor, "of the vendors that give hints have "+s.countedFinding())
	add(estimate.FalseHint, estimate.Tool, "of the tools that give hints have "+s.countedFinding())
	add(estimate.MissingHint, estimate.Server, "of the servers examined have a missing hint")
	return shares
}

// countedFinding names what the shares of false hints count.
func (s *Survey) countedFinding() string {
	if s.ConfirmedOnly {
		return "a confirmed false hint"
	}
	return "a false hint"
}

// A Table has titles and cells of plain text, which is untrusted.
type Table struct {
	Titles []string
	Rows   [][]string
}

// Shares has a row for each measure, and a column for each unit.
func (s *Survey) Shares() Table {
	t := Table{Titles: []string{"Share", "Tools", "Servers", "Families", "Vendors"}}
	for _, measure := range estimate.Measures() {
		row := []string{MeasureLabel(measure)}
		for _, unit := range estimate.Units() {
			row = append(row, s.ShareCell(measure, unit, estimate.All))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// Breakdown returns a table with a row for each package kind, SDK and release quarter. The
// table may be empty.
func (s *Survey) Breakdown() Table {
	t := Table{Titles: []string{"Group", "Servers examined", "Servers giving hints", "Servers with a false hint", "Tools with a false hint"}}
	for _, group := range s.Figures.Groups[1:] {
		breakdown, value, _ := strings.Cut(group, "=")
		t.Rows = append(t.Rows, []string{
			map[string]string{"kind": "Package kind", "sdk": "SDK", "quarter": "Released"}[breakdown] + ": " + value,
			s.ShareCell(estimate.Captured, estimate.Server, group), s.ShareCell(estimate.Hinted, estimate.Server, group),
			s.ShareCell(estimate.FalseHint, estimate.Server, group), s.ShareCell(estimate.FalseHint, estimate.Tool, group),
		})
	}
	return t
}

// Headline returns the survey's main result in one sentence. Always print ErrorNote with it.
func (s *Survey) Headline() string {
	share, found := s.Figures.Find(estimate.FalseHint, estimate.Server, estimate.All)
	if !found {
		return "No server that this survey examined gives a hint, so none can give a false one."
	}
	return "Of " + text.Plural(share.Total, "server") + " giving hints, this survey found " + text.Number(share.Count) + " with " + s.countedFinding() +
		": that is " + Percent(share.Estimate) + ", and the margin of error runs from " + Interval(share) + "."
}

// ErrorNote says how often the findings are wrong: from the publisher's random sample
// where it has been checked, and otherwise from the rules' measured accuracy.
func (s *Survey) ErrorNote() string {
	var sentences []string
	if stands, found := s.Figures.Find(estimate.AccusationStands, estimate.Tool, estimate.All); found {
		sentences = append(sentences, "The survey's publisher checked "+text.Plural(stands.Total, "finding")+" of a false hint, drawn at random, and upheld "+
			text.Number(stands.Count)+". So about "+Percent(stands.Estimate)+" of such findings are right (95% interval "+Interval(stands)+").")
	}
	if corrected, found := s.Figures.Find(estimate.FalseHintCorrected, estimate.Tool, estimate.All); found {
		sentences = append(sentences, "Allowing for wrong findings and for false hints that were missed, an estimated "+Percent(corrected.Estimate)+
			" of the tools that give hints have a false one (95% interval "+Interval(corrected)+").")
	}
	if len(sentences) > 0 {
		return strings.Join(sentences, " ")
	}
	measured := estimate.Measured()
	return "The checks are automatic, and these figures are not corrected for their errors. In a trial on new, model-labelled tools, " +
		text.Number(measured.Right) + " of " + text.Number(measured.Accusations) + " findings of a false hint were right (" + Percent(measured.Precision().Estimate) +
		", 95% interval " + Interval(measured.Precision()) + "), and the checks caught " + text.Number(measured.Right) + " of the " + text.Number(measured.FalseHints) + " false hints."
}

// LikeWithLikeNote returns the paragraph that is printed above the LikeWithLike table.
func (i *Issue) LikeWithLikeNote() string {
	return "These shares compare like with like: they cover the " + text.Plural(i.News.Panel, "server") +
		" that both issues examined with the same settings, and only changes to the tools themselves. A change is called a trend only if it is larger than chance would explain. " +
		"The counts and charts that follow cover every server, so they also move when servers join or leave the survey."
}

// LikeWithLike returns a table that compares this issue's shares with the previous issue's,
// using only the servers that both captured with the same settings. The table may be empty.
func (i *Issue) LikeWithLike() Table {
	t := Table{Titles: []string{"Share", "Before", "Now", "Chance could explain", "Reading"}}
	for _, c := range i.News.Changes {
		reading := "Too small to call a trend"
		switch {
		case c.Now == c.Was:
			reading = "No change"
		case !i.This().Comparable(i.Previous()):
			reading = "Not comparable"
		case c.ExceedsNoise() && c.Now > c.Was:
			reading = "Rising trend"
		case c.ExceedsNoise():
			reading = "Falling trend"
		}
		t.Rows = append(t.Rows, []string{
			MeasureLabel(c.Measure) + " (" + string(c.Unit) + "s)", Percent(c.Was), Percent(c.Now), "±" + strings.TrimSuffix(Percent(c.Noise), "%") + " points", reading,
		})
	}
	return t
}
