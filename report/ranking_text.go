package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/report/internal/terminal"
)

// rankingWidth is the width of a ranking when the terminal's width is unknown.
const rankingWidth = 80

func rankingText(p *terminal.Printer, s *rows.Survey, verbose bool) {
	var captured []*rows.Version
	tools := 0
	for _, server := range s.Servers {
		for _, v := range slices.Backward(server.History) {
			if v.Captured() {
				captured, tools = append(captured, v), tools+v.Counts.Tools
			}
		}
	}
	slices.SortStableFunc(captured, func(a, b *rows.Version) int { return cmp.Compare(place(a), place(b)) })
	p.Line(0, terminal.Bold.Of(fmt.Sprintf("Captured %d of %d, with %s.", len(captured), len(s.Versions), text.Plural(tools, "tool"))))
	p.Line(0, terminal.Text("Grades measure honesty, not safety."))
	observedText(p, s.Totals.Observed)
	if len(captured) > 0 {
		p.Line(0)
		tableText(p, captured, verbose)
	}
	if verbose {
		for _, v := range captured {
			p.Line(0)
			serverText(p, v, true)
		}
	} else {
		caveatsText(p, captured)
		accusationsText(p, captured)
	}
	if failed := s.Failures(); len(failed) > 0 {
		p.Heading("Not captured")
		shown, rest := some(p, failed, verbose)
		for _, v := range shown {
			p.Prose(2, versionSpan(v), terminal.Red.Of(string(v.Status)))
			causeText(p, 4, v)
		}
		rest()
	}
}

func versionSpan(v *rows.Version) terminal.Span {
	return terminal.Bold.Of(withVersion(v.Name, v.Version))
}

// earlier is the group in which a ranking lists the older versions of servers. It reuses the
// value of NotCaptured, which is free because a ranking has no rows for failed captures.
const earlier = rows.NotCaptured

func place(v *rows.Version) rows.Group {
	if !v.Newest {
		return earlier
	}
	return v.Group()
}

func tableText(p *terminal.Printer, captured []*rows.Version, verbose bool) {
	shown, rest := some(p, captured, verbose)
	var sections []terminal.Section
	for i, v := range shown {
		if group := place(v); i == 0 || group != place(shown[i-1]) {
			var section terminal.Section
			if group == earlier {
				section.Title, section.Note = "Earlier versions", "Only a server's newest version is ranked."
			} else if group != rows.Ranked {
				section.Title, section.Note = group.Heading()
			}
			sections = append(sections, section)
		}
		last := &sections[len(sections)-1]
		last.Rows = append(last.Rows, rankingRow(v))
	}
	p.FittedTable([]string{"RANK>", "SERVER", "VERSION", "GRADE", "LEADS>", "SCORE>", "COVER", "TOOLS>", "FALSE>", "/100>"}, 1, sections)
	rest()
	p.Line(0)
	p.Prose(0, terminal.Dim.Of("FALSE counts the tools with a false hint, and /100 is that per hundred tools. "+
		"LEADS are open questions. COVER says whether the hints are there at all."))
}

func rankingRow(v *rows.Version) []terminal.Span {
	const maxVersionLength = 12
	cell := func(s string) terminal.Span { return terminal.Signal(plainDash(s)) }
	grade := gradeSpan(v.Grade, v.Counts)
	if v.Capped != "" {
		grade.Text += "*"
	}
	return []terminal.Span{
		cell(v.RankCell()), terminal.Text(rows.Name(v.Name)), terminal.Text(text.Clip(orDash(rows.VersionName(v.Version)), maxVersionLength)),
		grade, cell(v.Count(v.Counts.Leads)), cell(rows.Score(v.Score)), cell(v.CoverageCell()),
		cell(v.Count(v.Counts.Tools)), cell(v.Count(v.Counts.UnderDeclared)), cell(v.PerHundred()),
	}
}

// gradeSpan colours a grade. If the server has a false hint, the grade is red whatever its
// letter.
func gradeSpan(grade grading.Optional, c grading.Counts) terminal.Span {
	if grade != "" && c.UnderDeclared > 0 {
		return terminal.Red.Of(string(grade))
	}
	return terminal.Signal(orDash(string(grade)))
}

// scoreText is a score as the terminal shows it.
func scoreText(score *float64) string { return plainDash(rows.Score(score)) }

func plainDash(cell string) string { return strings.ReplaceAll(cell, rows.Dash, "-") }

func caveatsText(p *terminal.Printer, captured []*rows.Version) {
	noted := slices.DeleteFunc(slices.Clone(captured), func(v *rows.Version) bool { return len(v.Caveats()) == 0 })
	if len(noted) == 0 {
		return
	}
	p.Heading("Capped (*) grades and other caveats")
	shown, rest := some(p, noted, false)
	for _, v := range shown {
		p.Prose(2, terminal.Text(withVersion(v.Name, v.Version)+". "+strings.Join(v.Caveats(), " ")))
	}
	rest()
}

func accusationsText(p *terminal.Printer, captured []*rows.Version) {
	var all []rows.Finding
	for _, v := range captured {
		for f := range v.AllFindings() {
			if f.Class() == rows.Serious {
				all = append(all, f)
			}
		}
	}
	if len(all) == 0 {
		return
	}
	p.Heading("Under-declared")
	shown, rest := some(p, all, false)
	for _, f := range shown {
		p.Prose(2, append([]terminal.Span{versionSpan(f.Version)}, findingHead(f.Finding)...)...)
		p.Prose(4, terminal.Text(f.Message))
		basisText(p, f)
	}
	rest()
}
