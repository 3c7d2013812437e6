package rows

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Sentences that every format carries.
const (
	// WhatHintsAre and WhyHintsMatter open a scorecard, and its Headline follows them.
	WhatHintsAre = "AI assistants act through tools that MCP servers provide, and each tool can carry labels, called hints, " +
		"that say whether it only reads, can destroy data or reaches the open internet."
	WhyHintsMatter = "Many assistants trust those hints and skip asking for permission, so a false hint can let a tool change or delete things before anyone has agreed."

	Intro = "MCP tools carry hints that tell an agent's host whether they only read, can destroy data or reach the open world. " +
		"This survey checks those hints against what each tool's name, description and parameters say it does."
	Caveat = "A grade measures honesty, not safety: a server of truthfully labelled destructive tools earns an A."
	Basis  = "Figures and ranks count the newest version of each server."

	RankOrder   = "By grade. Within a grade, servers with no false hint come first; then the higher score, then the most tools checked."
	RankingNote = "The columns count each server's tools. An open question is a doubt about a hint, and moves no grade. " +
		"Hints given says whether the hints are there, not whether they are true. " + VendorNote
	GradeNote = "A grade comes from the mean score of a server's tools: A from 0.95, B from 0.85, C from 0.70, D from 0.55, otherwise F. " +
		"One false hint caps it at B, and a critical one at C."

	BadgeLabel = "MCP hint honesty"

	// Dash stands for a figure that was not measured.
	Dash = "–"
)

// MaxTextLength is the length to which pages shorten a text. The Parquet tables keep the whole
// text.
const MaxTextLength = 2000

// Percent is the figure's share. It says 0% and 100% only when they are exact.
func (f Figure) Percent() string {
	percent := 100 * f.Share()
	switch {
	case f.Of == 0:
		return Dash
	case f.Count > 0 && percent < 0.5:
		return "<1%"
	case f.Count < f.Of && percent >= 99.5:
		return ">99%"
	default:
		return strconv.Itoa(int(math.Round(percent))) + "%"
	}
}

// Fraction is like "3 of 1,200".
func (f Figure) Fraction() string { return text.Number(f.Count) + " of " + text.Number(f.Of) }

// Tally is like "A 3, B 12".
func Tally(figures []Figure) string {
	var parts []string
	for _, f := range figures {
		parts = append(parts, f.Label+" "+text.Number(f.Count))
	}
	return strings.Join(parts, ", ")
}

// Score formats a score with two decimals. It rounds down, so that a score just below a
// grade's threshold is never shown as reaching it.
func Score(score *float64) string {
	if score == nil {
		return Dash
	}
	return strconv.FormatFloat(math.Floor(*score*100+1e-6)/100, 'f', 2, 64)
}

// GradeName is the grade, or a word for its absence.
func GradeName(grade grading.Optional) string { return cmp.Or(string(grade), "Ungraded") }

// Label shortens a name or a version that every row of a table repeats. Otherwise a server
// with a megabyte-long version string would have it written once for each of its tools.
func Label(s string) string { return text.Clip(s, 1000) }

// Name is a server's or a tool's name on one line, and never blank.
func Name(name string) string { return cmp.Or(text.Clip(text.Line(Label(name)), 130), "(unnamed)") }

// VersionName is a version on one line. It may be empty.
func VersionName(version string) string { return text.Clip(text.Line(Label(version)), 40) }

// Date is like "2 January 2026", in UTC.
func Date(t time.Time) string { return t.UTC().Format("2 January 2006") }

// Title is the survey's heading, on one line.
func (s *Survey) Title() string {
	return cmp.Or(text.Clip(text.Line(s.Publisher.Title), 200), "MCP safety-hint scorecard")
}

// Byline says who publishes the survey and how to reach them, or is empty.
func (s *Survey) Byline() string {
	var sentences []string
	if name := s.Publisher.Name; name != "" {
		sentences = append(sentences, "Published by "+strings.TrimSuffix(name, ".")+".")
	}
	if contact := s.Publisher.Contact; contact != "" {
		sentences = append(sentences, "To dispute a finding: "+contact)
	}
	return text.Line(strings.Join(sentences, " "))
}

// ReviewNote says how far a person has checked the accusations.
func (s *Survey) ReviewNote() string {
	t := s.Totals
	if s.ConfirmedOnly {
		return "Only findings that the survey's publisher confirmed count as false hints. Still open, and counted as questions: " + text.Plural(t.Leads, "finding") + "."
	}
	var sentences []string
	if t.Accusations > 0 {
		sentences = append(sentences, "The survey's publisher has reviewed "+text.Number(t.Reviewed)+" of "+text.Plural(t.Accusations, "finding")+" of a false hint.")
	}
	if t.Leads > 0 {
		sentences = append(sentences, "Still open: "+text.Plural(t.Leads, "question")+".")
	}
	return strings.Join(sentences, " ")
}

// Dateline says what was surveyed, and when.
func (s *Survey) Dateline() string {
	parts := []string{text.Plural(s.Totals.Servers, "server"), text.Plural(s.Totals.Tools, "tool")}
	if !s.Run.Started.IsZero() {
		parts = append(parts, Date(s.Run.Started))
	}
	if s.Run.Shard != "" {
		parts = append(parts, "only part "+s.Run.Shard+" of the survey")
	}
	if s.Run.Partial {
		parts = append(parts, "incomplete, as parts of the scan are missing")
	}
	return text.Line(strings.Join(parts, " · "))
}

// Claimed describes the graded hints in words, such as "read-only". Hints that are not given
// are left out.
func Claimed(h manifest.Hints) string {
	var claims []string
	claim := func(hint *bool, yes, no string) {
		if hint != nil && *hint {
			claims = append(claims, yes)
		} else if hint != nil {
			claims = append(claims, no)
		}
	}
	claim(h.ReadOnly, "read-only", "writes")
	claim(h.Destructive, "destructive", "not destructive")
	claim(h.OpenWorld, "open world", "closed world")
	return cmp.Or(strings.Join(claims, ", "), "nothing")
}

// These words can follow "It appears to". A confidence is given as the strength of the
// evidence, because a bare "low" would be read as low risk.
var (
	effectWords = map[string]string{
		"read": "only read", "additive": "create or add data", "send": "send a message or payment", "modify": "change data",
		"destructive": "delete or overwrite data", "execute": "run code or commands",
	}
	reachWords    = map[string]string{"open": "reach the open internet", "service": "reach one service", "closed": "stay within a closed system"}
	evidenceWords = map[string]string{"high": " (strong evidence)", "medium": " (some evidence)", "low": " (weak evidence)"}
)

// Derived puts a tool's effect and reach into words that can follow "It appears to".
func Derived(t *grading.Tool) string {
	effect := "do something that its text does not make clear"
	if words, known := effectWords[t.Effect]; known {
		effect = words + evidenceWords[t.Confidence]
	}
	if words, known := reachWords[t.Reach]; known {
		return effect + ", and " + words + evidenceWords[t.ReachConfidence]
	}
	return effect
}

// Fact is a label and its value. We wrote the label, but the value may be untrusted.
type Fact struct{ Label, Value string }

// factList leaves out the facts that have no value.
type factList []Fact

func (l *factList) add(label string, values ...string) {
	values = slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == "" })
	if len(values) > 0 {
		*l = append(*l, Fact{label, strings.Join(values, ", ")})
	}
}
