package report

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/drift"
	"github.com/mcpsurvey/mcpsurvey/report/internal/jsondoc"
	"github.com/mcpsurvey/mcpsurvey/report/internal/terminal"
)

// History prints servers' grades and findings over time, as text or JSON.
func History(w io.Writer, histories []drift.History, o Options) error {
	if o.Format == FormatJSON {
		return jsondoc.Write(w, struct {
			SchemaVersion int             `json:"schema_version"`
			Servers       []drift.History `json:"servers"`
		}{grading.SchemaVersion, histories})
	}
	p := o.printer(w)
	for i, h := range histories {
		if i > 0 {
			p.Line(0)
		}
		p.Line(0, terminal.Bold.Of(h.Name))
		p.Table(2, []string{"VERSION", "STATUS", "GRADE", "SCORE>", "TOOLS>", "UNDER>", "RUNS>", "FIRST RUN"}, captureRows(h.Captures))
		if rows := spanRows(h.Findings, o.Verbose); len(rows) > 0 {
			p.Line(0)
			p.Table(2, []string{"SEVERITY", "RULE", "BEGAN", "FIXED", "TOOL"}, rows)
		}
	}
	return p.Flush()
}

// captureRows makes the table of captures. Consecutive runs with the same result share a row.
func captureRows(captures []drift.Capture) (rows [][]terminal.Span) {
	for len(captures) > 0 {
		c := captures[0]
		alike := slices.IndexFunc(captures, func(other drift.Capture) bool {
			return other.Version != c.Version || other.Status != c.Status || other.Grade != c.Grade || other.Counts != c.Counts
		})
		if alike < 0 {
			alike = len(captures)
		}
		rows = append(rows, []terminal.Span{
			terminal.Text(orDash(c.Version)), terminal.Signal(string(c.Status)), gradeSpan(c.Grade, c.Counts),
			terminal.Text(scoreText(c.Score)), terminal.Text(strconv.Itoa(c.Counts.Tools)),
			terminal.Text(strconv.Itoa(c.Counts.UnderDeclared)), terminal.Text(strconv.Itoa(alike)), terminal.Text(orDash(c.Run)),
		})
		captures = captures[alike:]
	}
	return rows
}

// afterAndBy says when something happened. The survey may not have scanned the releases between
// the two versions, so it cannot say which of them made the change.
func afterAndBy(after, by string) string {
	if after == "" {
		return by
	}
	return "after " + after + ", by " + by
}

// spanRows makes the table of findings. Unless verbose is set, findings below high severity
// share a row if they have the same rule, beginning and end.
func spanRows(spans []drift.Span, verbose bool) (rows [][]terminal.Span) {
	spans = slices.Clone(spans)
	slices.SortStableFunc(spans, func(a, b drift.Span) int { return b.Severity.Compare(a.Severity) })
	var tools [][]string
	shared := map[[3]string]int{}
	for _, s := range spans {
		fixed := "not yet"
		if s.Fixed != nil {
			if fixed = afterAndBy(s.FixedAfter, *s.Fixed); fixed == s.Introduced {
				fixed = withVersion(fixed, "run "+s.FixedRun)
			}
			if s.Ending != drift.Fixed && s.Ending != "" {
				fixed += " (" + strings.ReplaceAll(string(s.Ending), "-", " ") + ")"
			} else if s.Removed {
				fixed += " (tool removed)"
			}
		}
		introduced := afterAndBy(s.IntroducedAfter, cmp.Or(s.Introduced, s.IntroducedRun, "-"))
		if s.OrEarlier && s.IntroducedAfter != "" {
			introduced += " (a lead before)"
		} else if s.OrEarlier && introduced != "-" {
			introduced += " or earlier"
		}
		key := [3]string{s.Rule, introduced, fixed}
		if at, ok := shared[key]; ok && !verbose && !s.Severity.AtLeast(grading.High) {
			tools[at] = append(tools[at], s.Tool)
			continue
		}
		shared[key], tools = len(rows), append(tools, []string{s.Tool})
		rows = append(rows, []terminal.Span{terminal.Signal(string(s.Severity)), terminal.Text(s.Rule), terminal.Text(introduced), terminal.Text(fixed)})
	}
	for i, names := range tools {
		const maxNamed = 3
		listed := strings.Join(names, ", ")
		if len(names) > maxNamed {
			listed = text.Plural(len(names), "tool")
		}
		rows[i] = append(rows[i], terminal.Text(listed))
	}
	return rows
}
