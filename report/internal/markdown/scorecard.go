package markdown

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/md"
	"github.com/mcpsurvey/mcpsurvey/report/internal/parquet"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
)

// In a folder, lists stop at these lengths and link to the files that have the rest.
// That keeps a survey of any size small enough for GitHub to render.
const (
	maxRanked = 250
	maxListed = 100
)

// Scorecard writes scorecard.md, which links to the other files of its folder.
func Scorecard(w io.Writer, s *rows.Survey) error {
	return scorecard{newDocument(w, s), true}.write()
}

// Standalone writes the scorecard whole, with no links and no charts.
func Standalone(w io.Writer, s *rows.Survey) error {
	return scorecard{newDocument(w, s), false}.write()
}

type scorecard struct {
	*document
	inFolder bool
}

func (d scorecard) write() error {
	d.paragraph("# ", md.Text(d.survey.Title()))
	d.paragraph(md.Text(d.survey.Dateline()))
	d.text(d.survey.Byline())
	d.archiveNote("")
	d.paragraph(rows.WhatHintsAre, " ", rows.WhyHintsMatter, " **", md.Text(d.survey.Headline()), "**")
	d.text(d.survey.ErrorNote())
	d.siblings()
	d.worstCases()
	d.figures()
	d.news()
	d.ranking()
	d.falseHints()
	d.leads()
	d.withdrawn()
	d.changes()
	d.ungraded(rows.UnderReview)
	d.ungraded(rows.Ungraded)
	d.failures()
	d.issues()
	d.method()
	return d.Flush()
}

func (d scorecard) siblings() {
	if !d.inFolder {
		return
	}
	links := []string{"[Searchable page](index.html)", "[Workbook](scorecard.xlsx)"}
	if !d.survey.Published {
		links = append(links, "[JSON](report.json)")
	}
	d.paragraph(strings.Join(append(links, "[Method](#method)"), " · "))
	var tables []string
	for _, table := range parquet.Tables() {
		tables = append(tables, "["+table.Name+"]("+table.File()+")")
	}
	d.paragraph("Parquet tables: ", strings.Join(tables, " · "))
}

func (d scorecard) chart(file, description string) {
	if d.inFolder {
		d.paragraph("![", description, "](charts/", file, ".svg)")
	}
}

// server returns a server's name, as a link if the server has a page.
func (d scorecard) server(name string) string {
	label := md.Text(rows.Name(name))
	if server := d.survey.Find(name); server != nil && d.inFolder {
		return "[" + label + "](servers/" + server.File + ".md)"
	}
	return label
}

// shorten returns the part of a list that is shown. If that is not all of it, it writes a note that says so.
func shorten[T any](d scorecard, list []T, limit int) []T {
	if !d.inFolder || len(list) <= limit {
		return list
	}
	d.paragraph(fmt.Sprintf("The first %d of %s are shown. The [workbook](scorecard.xlsx) has them all, and the [searchable page](index.html) has every server.",
		limit, text.Number(len(list))))
	return list[:limit]
}

// worstCases gives one finding as an example, and then lists the servers with the worst false hints.
func (d scorecard) worstCases() {
	cases := d.survey.WorstCases()
	if len(cases) == 0 {
		return
	}
	d.paragraph("## An example")
	d.paragraph(about(cases[0].Worst()), " is a tool of the server ", d.server(cases[0].Name), ". ", prose(cases[0].Byline()))
	d.list(cases[0].Worst().Account())
	d.paragraph("## The worst cases")
	d.paragraph(rows.CasesNote, " ", rows.VendorNote)
	d.table("Server", "Published by", "False hints:", "The worst of them", "Status")
	for _, c := range cases {
		d.row(d.server(c.Name), vendor(c.Version), text.Number(c.Counts.UnderDeclared),
			about(c.Worst())+" "+prose(c.Worst().Brief()+" "+c.CopiesNote()), strings.Join(c.Worst().Marks(), ", "))
	}
}

func vendor(v *rows.Version) string { return prose(cmp.Or(v.KnownVendor(), "unknown")) }

func (d scorecard) figures() {
	t := d.survey.Totals
	d.paragraph("## The figures")
	d.paragraph(rows.Basis)
	d.figureTable("Each step, out of the one before", d.survey.Funnel())
	d.plainTable(d.survey.Shares())
	d.paragraph(rows.IntervalNote)
	d.plainTable(d.survey.Breakdown())
	d.text(d.survey.ReviewNote())
	if observed := t.Observed.String(); observed != "" {
		d.paragraph("Test calls in a sealed sandbox: ", prose(observed))
	}
	d.table("Tools by result", "Count:", "Share:", "Meaning")
	for _, f := range rows.Verdicts(t.Counts) {
		d.row(f.Label, f.Fraction(), md.Text(f.Percent()), f.Meaning)
	}
	d.paragraph(rows.GradeNote)
	if d.inFolder {
		d.chart("grades", "Servers by grade: "+rows.Tally(t.Grades()))
		d.chart("coverage", "Tools that give each hint: "+rows.Tally(rows.Hints(t.Counts)))
		return
	}
	d.figureTable("Servers by grade", t.Grades())
	d.figureTable("Tools that give each hint", rows.Hints(t.Counts))
}

// plainTable writes nothing for a table with no rows.
func (d scorecard) plainTable(t rows.Table) {
	if len(t.Rows) == 0 {
		return
	}
	d.table(t.Titles...)
	for _, row := range t.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = md.Text(cell)
		}
		d.row(cells...)
	}
}

func (d scorecard) figureTable(title string, figures []rows.Figure) {
	d.table(title, "Count:", "Share:")
	for _, f := range figures {
		d.row(f.Label, f.Fraction(), md.Text(f.Percent()))
	}
}

func (d scorecard) ranking() {
	d.paragraph("## Ranking")
	if d.survey.Totals.Graded == 0 {
		d.paragraph("No server has a grade.")
		return
	}
	d.chart("verdicts", "Each server's tools by result")
	d.paragraph("**", rows.Caveat, "** ", rows.RankingNote)
	for group := rows.Ranked; group <= rows.Unlabelled; group++ {
		if servers := d.survey.In(group); len(servers) > 0 {
			heading, note := group.Heading()
			d.paragraph("### ", heading)
			d.paragraph(note)
			d.graded(shorten(d, servers, maxRanked))
		}
	}
}

func (d scorecard) graded(servers []*rows.Server) {
	// The table has no room for more columns, since GitHub would scroll them out of sight.
	d.table("Rank:", "Server", "Grade", "Open questions:", "Score:", "Hints given", "Tools:", "False hint:", "False per 100:", "Missing hint:")
	var caveats []rows.Fact
	for _, s := range servers {
		name, grade := strings.TrimSpace(d.server(s.Name)+" "+version(s.Server.Version)), "**"+string(s.Grade)+"**"+s.FalseHintMark()
		if s.KnownVendor() != "" {
			name += " by " + vendor(s.Version)
		}
		if s.Capped != "" {
			grade += " (capped)"
		}
		c := s.Counts
		d.row(s.RankCell(), name, grade, s.Count(c.Leads), rows.Score(s.Score), s.HintsGiven(),
			s.Count(c.Tools), s.Count(c.UnderDeclared), md.Text(s.PerHundred()), s.Count(c.Undeclared))
		if sentences := s.Caveats(); len(sentences) > 0 {
			caveats = append(caveats, rows.Fact{Label: rows.Name(s.Name), Value: strings.Join(sentences, " ")})
		}
	}
	d.list(caveats)
}

func (d scorecard) falseHints() {
	heading, note := rows.Serious.Heading()
	d.paragraph("## ", heading)
	var findings []rows.Finding
	for _, c := range d.survey.Cases() {
		findings = append(findings, c.Accusations...)
	}
	if len(findings) == 0 && d.survey.ConfirmedOnly {
		d.paragraph("The survey's publisher has confirmed no false hint.")
		return
	}
	if len(findings) == 0 {
		d.paragraph("No tool was found to claim less risk than it appears to carry.")
		return
	}
	t := d.survey.Totals
	d.paragraph(note, " ", text.Plural(len(findings), "finding"), " on ", text.Plural(t.UnderDeclared, "tool"), " of ", text.Plural(t.WithFalseHint, "server"), ":")
	findings = shorten(d, findings, maxListed)
	d.table("Server", "Status", "Finding", "Sources of evidence", "Rule and fingerprint")
	for _, f := range findings {
		d.row(d.server(f.Version.Name), strings.Join(f.Marks(), ", "), message(f), strings.Join(f.Basis, ", "), f.Rule+" "+md.Code(f.Fingerprint))
	}
}

func (d scorecard) leads() {
	findings := d.survey.Findings(rows.Lead)
	if len(findings) == 0 {
		return
	}
	heading, note := rows.Lead.Heading()
	d.paragraph("## ", heading)
	d.paragraph(note)
	findings = shorten(d, findings, maxListed)
	d.table("Server", "Question", "Sources of evidence", "Fingerprint")
	for _, f := range findings {
		d.row(d.server(f.Version.Name), strings.TrimSpace(message(f)+" "+prose(f.Ask())), strings.Join(f.Basis, ", "), md.Code(f.Fingerprint))
	}
}

func (d scorecard) withdrawn() {
	findings := d.survey.Findings(rows.Withdrawn)
	if len(findings) == 0 {
		return
	}
	heading, note := rows.Withdrawn.Heading()
	d.paragraph("## ", heading)
	d.paragraph(note)
	findings = shorten(d, findings, maxListed)
	d.table("Server", "About", "Rule", "Reason", "Maintainer's reply")
	for _, f := range findings {
		d.row(d.server(f.Version.Name), about(f), f.Rule, prose(f.Correction.Reason), prose(f.Correction.Reply))
	}
}

func (d scorecard) changes() {
	d.paragraph("## Changes to tools")
	changes := d.survey.Changes
	if len(changes) == 0 {
		d.paragraph("No changes were found, or there was no earlier run or version to compare with.")
		return
	}
	regressions := slices.IndexFunc(changes, func(c *grading.Change) bool { return !c.Regression })
	if regressions < 0 {
		regressions = len(changes)
	}
	d.paragraph(text.Plural(len(changes), "change"), " since earlier runs and between versions, with ", text.Plural(regressions, "regression"), ".")
	changes = shorten(d, changes, maxListed)
	d.table(append([]string{"Server", "Versions"}, rows.ChangeTitles()...)...)
	for _, c := range changes {
		d.row(append([]string{d.server(c.Server), prose(rows.StepName(c))}, rows.ChangeCells(c, prose, md.Code)...)...)
	}
}

func (d scorecard) ungraded(group rows.Group) {
	servers := d.survey.In(group)
	if len(servers) == 0 {
		return
	}
	heading, _ := group.Heading()
	d.paragraph("## ", heading)
	servers = shorten(d, servers, maxListed)
	d.table("Server", "Version", "Tools:", "Hints given", "Why")
	for _, s := range servers {
		d.row(d.server(s.Name), version(s.Server.Version), text.Number(s.Counts.Tools), s.HintsGiven(), prose(strings.TrimSpace(s.Ungraded+". "+strings.Join(s.Caveats(), " "))))
	}
}

func (d scorecard) failures() {
	d.paragraph("## Not examined")
	failed := d.survey.Failures()
	if len(failed) == 0 {
		d.paragraph("Every server listed its tools.")
		return
	}
	tally := map[string]int{}
	for _, v := range failed {
		tally[string(v.Status)]++
	}
	var causes []string
	for _, status := range slices.Sorted(maps.Keys(tally)) {
		causes = append(causes, text.Number(tally[status])+" "+md.Text(status))
	}
	d.paragraph(text.Number(len(failed)), " of ", text.Plural(len(d.survey.Versions), "version"), " gave no list of tools (", strings.Join(causes, ", "),
		"). A failure is not a grade, and may be the fault of the survey's setup.")
	failed = shorten(d, failed, maxListed)
	d.table("Server", "Version", "Status", "Cause")
	for _, v := range failed {
		d.row(d.server(v.Name), version(v.Version), md.Text(string(v.Status)), prose(v.Error))
	}
}

func (d scorecard) method() {
	d.paragraph("## Method")
	for _, section := range d.survey.Method() {
		d.paragraph("### ", section.Heading)
		for _, paragraph := range section.Paragraphs {
			d.paragraph(md.Text(paragraph))
		}
		d.list(section.Terms)
	}
}
