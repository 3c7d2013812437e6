package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// row is a line of the table. Its verdict is empty if it has no target, or if it was measured
// on less input than the target specifies.
type row struct{ what, target, result, verdict string }

func judge(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}

func judgeIf(fullSize, met bool) string {
	if !fullSize {
		return ""
	}
	return judge(met)
}

func table(rows []row) string {
	var out strings.Builder
	out.WriteString("| Measurement | Target | Median (range) | Verdict |\n| --- | --- | --- | --- |\n")
	for _, r := range rows {
		for _, cell := range []string{r.what, r.target, r.result, r.verdict} {
			out.WriteString("| " + strings.ReplaceAll(text.Line(cell), "|", `\|`) + " ")
		}
		out.WriteString("|\n")
	}
	return out.String()
}

// series holds the repeats of one measurement.
type series []time.Duration

func (s series) median() time.Duration {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

func (s series) over(other series) float64 { return s.median().Seconds() / other.median().Seconds() }

func (s series) String() string {
	unit, scale := "s", time.Second
	if s.median() < time.Second {
		unit, scale = "ms", time.Millisecond
	}
	in := func(d time.Duration) float64 { return float64(d) / float64(scale) }
	if len(s) == 1 {
		return fmt.Sprintf("%.1f %s", in(s[0]), unit)
	}
	return fmt.Sprintf("%.1f %s (%.1f to %.1f)", in(s.median()), unit, in(slices.Min(s)), in(slices.Max(s)))
}
