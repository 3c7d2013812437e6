package rows

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Group is the list in which a server is shown.
type Group int

// The groups, in the order in which they are shown.
const (
	Ranked Group = iota
	Provisional
	Unlabelled
	UnderReview
	Ungraded
	NotCaptured
)

// Group returns the list in which v is shown.
func (v *Version) Group() Group {
	switch {
	case !v.Captured():
		return NotCaptured
	case v.Standing == "under-review":
		return UnderReview
	case v.Grade == "":
		return Ungraded
	case v.Standing == "provisional":
		return Provisional
	case v.Standing == "unlabelled":
		return Unlabelled
	}
	return Ranked
}

// Heading titles a group, and says what its servers have in common.
func (g Group) Heading() (heading, note string) {
	switch g {
	case Ranked:
		return "Ranked", RankOrder
	case Provisional:
		return "Provisional", "They may have more tools than they showed, so they have no rank."
	case Unlabelled:
		return "Unlabelled", "Most of their tools give no hint, so they have no rank."
	case UnderReview:
		return "Under review", "The survey's publisher has yet to check a finding on each of these, so they have no grade or rank."
	case Ungraded:
		return "Examined but not graded", "There was too little to judge."
	default:
		return "Not examined", "The survey could not get their lists of tools. That is not a grade, and may be the fault of the survey's setup."
	}
}

// In lists the servers of one group, the best first.
func (s *Survey) In(g Group) []*Server {
	return slices.DeleteFunc(slices.Clone(s.Servers), func(server *Server) bool { return server.Group() != g })
}

func byStanding(a, b *Version) int {
	order := cmp.Or(cmp.Compare(a.Group(), b.Group()), cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.Grade, b.Grade),
		min(a.Counts.UnderDeclared, 1)-min(b.Counts.UnderDeclared, 1))
	if order == 0 && a.Score != nil && b.Score != nil {
		return cmp.Compare(*b.Score, *a.Score)
	}
	return order
}

// HasFalseHint reports whether v has both a grade and a false hint. Reports must not make such
// a grade look like approval.
func (v *Version) HasFalseHint() bool { return v.Grade != "" && v.Counts.UnderDeclared > 0 }

// FalseHintMark returns a phrase such as " with 2 false hints", or an empty string if v has
// none. It is appended to a grade that is shown without the counts of verdicts.
func (v *Version) FalseHintMark() string {
	if !v.HasFalseHint() {
		return ""
	}
	return " with " + text.Plural(v.Counts.UnderDeclared, "false hint")
}

// GradeColour is the colour of v's grade as RRGGBB. With a false hint, any grade has the colour of an F.
func (v *Version) GradeColour() string {
	if v.HasFalseHint() {
		return GradeColour("F")
	}
	return GradeColour(v.Grade)
}

// Standing is a sentence on a version's grade and place, or on why it has none.
func (s *Survey) Standing(v *Version) string {
	grade := "Grade " + string(v.Grade) + v.FalseHintMark() + ", score " + Score(v.Score)
	switch group := v.Group(); {
	case group == NotCaptured:
		return "Not graded, because the survey could not get its list of tools."
	case group == UnderReview, group == Ungraded:
		return "Not graded: " + strings.TrimSuffix(v.Ungraded, ".") + "."
	case !v.Newest:
		return grade + ". This is an earlier version, so it has no rank."
	case group == Provisional:
		return grade + ". Provisional, with no rank."
	case group == Unlabelled:
		return grade + ". Unlabelled, with no rank: most of its tools give no hint."
	}
	return grade + ", rank " + text.Number(v.Rank) + " of " + text.Number(s.Totals.Ranked) + "."
}

// Caveats returns the sentences that must be shown wherever v's grade is shown.
func (v *Version) Caveats() (sentences []string) {
	if v.Capped != "" {
		sentences = append(sentences, map[grading.Optional]string{"B": "A false hint", "C": "A critical false hint"}[v.Grade]+" caps the grade at "+string(v.Grade)+".")
	}
	if slices.Contains(v.Quirks, manifest.MaybePartial) {
		sentences = append(sentences, strings.TrimSpace("It may have more tools than it showed. "+v.PartialReason()))
	}
	if slices.Contains(v.Quirks, manifest.ReleaseDayDependencies) {
		sentences = append(sentences, "A fresh install of it fails, so it was listed with the dependencies of its release day.")
	}
	return sentences
}

// PartialWarning says that v's tool list may be incomplete, and why. It is empty if nothing
// suggests that.
func (v *Version) PartialWarning() string {
	if !slices.Contains(v.Quirks, manifest.MaybePartial) {
		return ""
	}
	return strings.TrimSuffix("Its list may be short ("+manifest.MaybePartial+"): "+v.PartialReason(), ": ")
}

// PartialReason gives the reasons to think that v's tool list is incomplete. It is empty if
// there are none.
func (v *Version) PartialReason() string {
	var sentences []string
	for _, reason := range v.Capture.PartialReasons {
		if reason = text.Line(reason); reason != "" {
			sentences = append(sentences, strings.TrimSuffix(reason, ".")+".")
		}
	}
	return strings.Join(sentences, " ")
}

// Count formats one of v's counts. It returns a dash if v was not captured, because a zero
// would look like a real count.
func (v *Version) Count(n int) string {
	if !v.Captured() {
		return Dash
	}
	return text.Number(n)
}

// RankCell is the rank, or a dash for a version that has none.
func (v *Version) RankCell() string {
	if v.Rank == 0 {
		return Dash
	}
	return text.Number(v.Rank)
}

// CoverageCell says how completely v's tools declare hints, or is a dash if it has no tools.
func (v *Version) CoverageCell() string {
	if !v.Captured() || v.Coverage == NotApplicable {
		return Dash
	}
	return v.Coverage
}

// HintsGiven is CoverageCell in words that need no explanation.
func (v *Version) HintsGiven() string {
	return cmp.Or(map[string]string{"pass": "all", "warn": "the basics", "fail": "gaps"}[v.CoverageCell()], Dash)
}

// FalseHintRate returns the number of tools with a false hint for every hundred tools. It is
// nil if v was not captured or has no tools.
func (v *Version) FalseHintRate() *float64 {
	if !v.Captured() || v.Counts.Tools == 0 {
		return nil
	}
	return new(100 * float64(v.Counts.UnderDeclared) / float64(v.Counts.Tools))
}

// PerHundred formats FalseHintRate. A very small rate is written as "<0.1", so that "0" always
// means none.
func (v *Version) PerHundred() string {
	switch rate := v.FalseHintRate(); {
	case rate == nil:
		return Dash
	case *rate == 0, *rate == 100:
		return strconv.Itoa(int(*rate))
	case *rate < 0.05:
		return "<0.1"
	default:
		return strconv.FormatFloat(*rate, 'f', 1, 64)
	}
}
