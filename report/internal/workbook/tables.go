package workbook

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
)

// tables are the sheets between Summary and Method. They hold every version;
// filtering on Newest gives the figures of the Summary.
func tables(s *rows.Survey) []table {
	return []table{servers(s), tools(s), findings(s), changes(s), failures(s)}
}

func servers(s *rows.Survey) table {
	return table{
		name: "Servers", frozen: 2, length: len(s.Versions),
		titles: []string{
			"Rank", "Server", "Version", "Newest", "Grade", "Score", "Coverage", "Tools", "Consistent", "Over-declared", "Undeclared", "Under-declared",
			"Uncertain", "Run unasked", "With idempotentHint", "OpenAI rules", "Anthropic rules", "Status", "Captured (UTC)", "Tags", "Why ungraded",
			"Standing", "Open leads", "False hints per 100 tools", "Caveats", "Observed",
		},
		rows: func(yield func([]any) bool) {
			for _, server := range s.Servers {
				for _, v := range slices.Backward(server.History) {
					var rank any
					if v.Rank > 0 {
						rank = v.Rank
					}
					c := v.Counts
					// A zero would pass for a measurement.
					count := func(n int) any {
						if !v.Captured() {
							return rows.Dash
						}
						return n
					}
					if !yield([]any{
						rank, v.Name, v.Version, v.Newest, v.Grade, v.Score, v.Coverage, count(c.Tools), count(c.Consistent), count(c.OverDeclared), count(c.Undeclared), count(c.UnderDeclared),
						count(c.Uncertain), count(c.Unasked), count(c.IdempotentHint), v.Directories.OpenAI.Status, v.Directories.Anthropic.Status, string(v.Status),
						v.Capture.CapturedAt, strings.Join(v.Tags, ", "), v.Ungraded,
						v.Standing, count(c.Leads), rate{v.FalseHintRate()}, paragraph(strings.Join(v.Caveats(), " ")), v.Observed().String(),
					}) {
						return
					}
				}
			}
		},
	}
}

func tools(s *rows.Survey) table {
	length := 0
	for _, v := range s.Versions {
		length += len(v.Tools)
	}
	return table{
		name: "Tools", frozen: 2, length: length,
		titles: []string{
			"Server", "Tool", "Version", "Newest", "Verdict", "Effect", "Confidence", "Reach",
			"readOnlyHint", "destructiveHint", "openWorldHint", "idempotentHint", "Description", "Tool hash",
		},
		rows: func(yield func([]any) bool) {
			for _, v := range s.Versions {
				v = v.Unpacked()
				for i := range v.Tools {
					t := &v.Tools[i]
					if !yield([]any{
						rows.Label(v.Name), t.Name, rows.Label(v.Version), v.Newest, alarmIf(t.Verdict == grading.UnderDeclared, string(t.Verdict)), t.Effect, t.Confidence, t.Reach,
						t.Declared.ReadOnly, t.Declared.Destructive, t.Declared.OpenWorld, t.Declared.Idempotent, t.Source.Description, t.Hash,
					}) {
						return
					}
				}
			}
		},
	}
}

// findings has the under-declarations first, and the withdrawn last.
func findings(s *rows.Survey) table {
	length := 0
	for _, v := range s.Versions {
		for range v.AllFindings() {
			length++
		}
	}
	return table{
		name: "Findings", frozen: 2, length: length,
		titles: []string{
			"Server", "Tool", "Version", "Newest", "Standing", "Rule", "Severity", "Confidence",
			"Message", "Evidence", "Suggested annotations", "Publisher's reason", "Maintainer's reply", "Fingerprint", "Tool hash",
			"Basis", "Review", "Question for the maintainer", "Replay",
		},
		rows: func(yield func([]any) bool) {
			for class := rows.Serious; class <= rows.Withdrawn; class++ {
				for _, v := range s.Versions {
					if v.Asks(class) {
						v = v.WithEvidence()
					}
					for f := range v.AllFindings() {
						if f.Class() == class && !yield(findingRow(f)) {
							return
						}
					}
				}
			}
		},
	}
}

func findingRow(f rows.Finding) []any {
	var tool, hash, reason, reply string
	if f.Tool != nil {
		tool, hash = f.Tool.Name, f.Tool.Hash
	}
	standing := "graded"
	if f.Lead() {
		standing = "open question"
	} else if f.Advisory {
		standing = "advisory"
	}
	if _, proved := f.Proof(); proved {
		standing += ", proved"
	}
	if c := f.Correction; c != nil {
		standing, reason, reply = standing+", confirmed", c.Reason, c.Reply
	}
	if f.Withdrawn() {
		standing = "withdrawn"
	}
	v := f.Version
	evidence, confidence := f.Support()
	return []any{
		rows.Label(v.Name), tool, rows.Label(v.Version), v.Newest, standing, f.Rule, alarmIf(f.Class() == rows.Serious, string(f.Severity)), confidence,
		paragraph(f.Message), paragraph(rows.PlainEvidence(evidence)), paragraph(f.Suggestion()), paragraph(reason), paragraph(reply), f.Fingerprint, hash,
		strings.Join(f.Basis, ", "), f.Review(), paragraph(f.Ask()), f.Replay(),
	}
}

func changes(s *rows.Survey) table {
	return table{
		name: "Changes", frozen: 1, length: len(s.Changes),
		titles: []string{"Server", "From", "To", "Tool", "Change", "Regression", "Detail"},
		rows: func(yield func([]any) bool) {
			for _, c := range s.Changes {
				if !yield([]any{rows.Label(c.Server), rows.Label(c.From), rows.Label(c.To), string(c.Tool), alarmIf(c.Regression, c.Kind), c.Regression, paragraph(c.Detail)}) {
					return
				}
			}
		},
	}
}

func failures(s *rows.Survey) table {
	failed := s.Failures()
	return table{
		name: "Failures", frozen: 1, length: len(failed),
		titles: []string{"Server", "Version", "Newest", "Status", "Phase", "Cause", "Next step"},
		rows: func(yield func([]any) bool) {
			for _, v := range failed {
				if !yield([]any{v.Name, v.Version, v.Newest, string(v.Status), v.Phase, paragraph(v.Error), paragraph(v.NextStep)}) {
					return
				}
			}
		},
	}
}

func alarmIf(alarming bool, word string) any {
	if alarming {
		return alarm(word)
	}
	return word
}
