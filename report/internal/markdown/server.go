package markdown

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/md"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/report/internal/spool"
)

// Pages writes the files of the folder "servers". A page opens with its server's rank, so the
// rest of the page is kept in a temporary file until the ranks are known.
type Pages struct {
	head   *rows.Survey
	bodies *spool.Spool
	spans  map[string]spool.Span
}

// NewPages reads only the run's details from head, which may lack its servers.
func NewPages(head *rows.Survey, scratch *spool.Scratch) *Pages {
	return &Pages{head, scratch.New(), map[string]spool.Span{}}
}

// Add lays out all of a server's page but its opening.
func (p *Pages) Add(server *rows.Server) {
	p.spans[strings.Clone(server.Name)] = p.bodies.Add(func(w io.Writer) error {
		d := serverPage{newDocument(w, p.head), server}
		d.started = true
		d.failure()
		d.summary()
		d.findings()
		d.tools()
		d.history()
		d.launch()
		d.paragraph("## Badge")
		d.paragraph("Put the scorecard's address in place of SITE.")
		d.block("markdown", "[!["+rows.BadgeLabel+"](SITE/badges/"+server.File+".svg)](SITE/index.html#server="+server.File+")")
		if command := p.head.Reproduce(server.Version); command != "" {
			d.paragraph("## Reproduce this page")
			d.paragraph(rows.ReproduceNote, " This page used ruleset ", md.Text(p.head.Ruleset), ".")
			d.block("sh", command)
		}
		return d.Flush()
	})
}

// Write writes the page of one of the servers in s.
func (p *Pages) Write(w io.Writer, s *rows.Survey, server *rows.Server) error {
	body, err := p.bodies.AppendTo(nil, p.spans[server.Name])
	if err != nil {
		return err
	}
	d := newDocument(w, s)
	d.paragraph("# ", md.Text(rows.Name(server.Name)))
	d.paragraph("![Safety hints: ", server.GradeLabel(), server.FalseHintMark(), "](../badges/", server.File, ".svg)")
	d.text(server.Byline() + " " + rows.VendorNote)
	d.paragraph("**", md.Text(s.Standing(server.Version)), "** ", rows.Caveat, " See the [scorecard](../scorecard.md) and its [method](../scorecard.md#method).")
	d.text(strings.Join(server.Caveats(), " "))
	d.text(s.Byline())
	d.archiveNote("../")
	_, _ = d.Write(body) // Flush reports any error.
	return d.Flush()
}

type serverPage struct {
	*document
	server *rows.Server
}

func (d serverPage) launch() {
	if facts := d.server.Launch(); len(facts) > 0 {
		d.paragraph("## How it was started")
		d.paragraph(rows.LaunchNote)
		d.list(facts)
	}
}

func (d serverPage) failure() {
	s := d.server
	if s.Captured() {
		return
	}
	d.paragraph("## Why it could not be examined")
	d.list(s.Failure())
	if s.Capture.Stderr != "" && !d.survey.Published {
		d.paragraph("The end of its standard error:")
		d.block("text", s.Capture.Stderr)
	}
}

func (d serverPage) summary() {
	facts := append(d.server.Facts(), d.server.Technical()...)
	if len(facts) == 0 {
		return
	}
	d.paragraph("## Summary")
	if d.server.Counts.Tools > 0 {
		d.table(rows.CountTitles()...)
		d.row(d.server.CountCells()...)
		d.list(rows.VerdictMeanings(d.server.Counts))
		d.paragraph(rows.GradeNote)
	}
	d.list(facts)
}

func (d serverPage) findings() {
	byClass := map[rows.Class][]rows.Finding{}
	for f := range d.server.AllFindings() {
		byClass[f.Class()] = append(byClass[f.Class()], f)
	}
	if len(byClass[rows.Serious])+len(byClass[rows.Minor]) == 0 && len(d.server.Tools) > 0 {
		d.paragraph("## Findings")
		d.paragraph("None that counts against the grade.")
	}
	for class := rows.Serious; class <= rows.Withdrawn; class++ {
		findings := byClass[class]
		if len(findings) == 0 {
			continue
		}
		heading, note := class.Heading()
		d.paragraph("## ", heading)
		d.paragraph(note)
		if class.InFull() {
			for _, f := range findings {
				d.inFull(f)
			}
		} else {
			d.byRule(findings)
		}
	}
}

// inFull writes a finding under a heading of its own.
func (d serverPage) inFull(f rows.Finding) {
	heading := about(f) + ": " + f.Rule
	if f.Proved() {
		heading += " (proved)"
	}
	d.paragraph("### ", heading)
	d.paragraph(message(f))
	d.gap()
	if !f.Lead() {
		d.put("- **Severity:** ", string(f.Severity), ", with ", f.Confidence, " confidence\n")
	}
	for _, fact := range details(f) {
		d.put("- **", fact.Label, ":** ", fact.Value, "\n")
	}
	if fix := f.Suggestion(); fix != "" {
		d.paragraph("These annotations would settle it:")
		d.block("json", fix)
	}
	if command := f.Replay(); command != "" {
		d.paragraph(rows.ReplayNote)
		d.block("sh", command)
	}
}

// byRule lists findings briefly, since a server may have one on every tool.
func (d serverPage) byRule(findings []rows.Finding) {
	slices.SortStableFunc(findings, func(a, b rows.Finding) int { return cmp.Compare(a.Rule, b.Rule) })
	for i, f := range findings {
		if i == 0 || f.Rule != findings[i-1].Rule {
			d.paragraph("### ", f.Rule)
			d.gap()
		}
		d.put("- ", message(f), " Severity: ", string(f.Severity), ".\n")
		if fix := f.Suggestion(); fix != "" {
			d.put("  - Suggested annotations: ", md.Code(fix), "\n")
		}
		for _, fact := range details(f) {
			d.put("  - ", fact.Label, ": ", fact.Value, "\n")
		}
	}
}

// details lists the facts about f, with their values in Markdown. The last fact holds the
// fingerprint and the tool's hash, which a decision must quote.
func details(f rows.Finding) []rows.Fact {
	identity := rows.Fact{Label: "Fingerprint", Value: md.Code(f.Fingerprint)}
	if f.Tool != nil {
		identity.Value += ", tool hash " + md.Code(f.Tool.Hash)
	}
	facts := slices.Concat(escaped(f.Decision()), f.Grounds(prose, md.Code))
	if len(f.Basis) > 0 {
		facts = append(facts, rows.Fact{Label: "Sources of evidence", Value: strings.Join(f.Basis, ", ")})
	}
	return append(facts, identity)
}

// message is a finding's sentence, opening with its tool's name as code.
func message(f rows.Finding) string {
	if f.Tool == nil {
		return prose(f.Message)
	}
	if rest, named := f.Predicate(); named {
		return about(f) + " " + prose(rest)
	}
	return about(f) + ": " + prose(f.Message)
}

func about(f rows.Finding) string {
	if f.Tool == nil {
		return "The server"
	}
	return toolName(f.Tool.Name)
}

func (d serverPage) tools() {
	if len(d.server.Tools) == 0 {
		return
	}
	d.paragraph("## Every tool")
	d.paragraph(rows.ToolsNote)
	d.table("Tool", "Result", "Its hints say", "It appears to", "Strongest evidence")
	for i := range d.server.Tools {
		t := &d.server.Tools[i]
		verdict := rows.VerdictLabel(t.Verdict)
		if t.Verdict == grading.UnderDeclared {
			verdict = "**" + verdict + "**"
		}
		d.row(toolName(t.Name), verdict, rows.Claimed(t.Declared), rows.Derived(t), rows.Evidence(t, rows.Strongest(t), prose, md.Code))
	}
}

func (d serverPage) history() {
	if len(d.server.History) > 1 {
		d.paragraph("## Version history")
		d.table(rows.HistoryTitles()...)
		for _, v := range slices.Backward(d.server.History) {
			d.row(v.HistoryCells(prose)...)
		}
	}
	if earlier := d.server.EarlierFindings(); len(earlier) > 0 {
		d.paragraph("## False hints of earlier versions")
		d.table("Finding", "Status", "Began", "Ended", "Fingerprint")
		for _, f := range earlier {
			life, _ := f.Life()
			d.row(message(f), strings.Join(f.Marks(), ", "), prose(life.Brought), prose(life.Ended), md.Code(f.Fingerprint))
		}
	}
	if len(d.server.Changes) > 0 {
		d.paragraph("## What changed")
	}
	for _, step := range d.server.Steps() {
		d.paragraph("### ", prose(step.Title))
		d.table(rows.ChangeTitles()...)
		for _, c := range step.Changes {
			d.row(rows.ChangeCells(c, prose, md.Code)...)
		}
	}
}
