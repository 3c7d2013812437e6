package report

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/grants"
	"github.com/mcpsurvey/mcpsurvey/report/internal/jsondoc"
	"github.com/mcpsurvey/mcpsurvey/report/internal/md"
	"github.com/mcpsurvey/mcpsurvey/report/internal/sarif"
	"github.com/mcpsurvey/mcpsurvey/report/internal/terminal"
)

// Audit prints a repository's grants and findings in any format. For SARIF,
// o.Anchor is the repository's folder.
func Audit(w io.Writer, a *grants.Audit, o Options) error {
	switch o.Format {
	case FormatJSON:
		return jsondoc.Write(w, a)
	case FormatSARIF:
		return auditSARIF(w, a, o)
	case FormatMarkdown:
		_, err := io.WriteString(w, auditMarkdown(a))
		return err
	default:
		p := o.printer(w)
		auditText(p, a)
		return p.Flush()
	}
}

// AuditBaseline writes the file that grants.ParseSnapshot reads.
func AuditBaseline(w io.Writer, a *grants.Audit) error { return jsondoc.Write(w, a.Snapshot()) }

func auditSARIF(w io.Writer, a *grants.Audit, o Options) error {
	var results []sarif.Finding
	for _, f := range a.Findings {
		results = append(results, sarif.Finding{
			Rule: f.Rule, Severity: f.Severity, Message: f.Message, Fingerprint: f.Fingerprint,
			File: filepath.Join(o.Anchor, f.File), Line: f.Line, Subject: string(cmp.Or(f.Tool, f.Server)),
		})
	}
	return sarif.Write(w, results, sarif.Options{Version: o.Version, Base: o.Base, Groups: []string{"audit"}})
}

func fileAndLine(p facts.Place) string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// auditSummary returns a sentence that counts the findings, and notes. The notes say what was
// not checked, so that a reader does not take a lack of findings for a pass.
func auditSummary(a *grants.Audit) (counts string, notes []string) {
	bySeverity := map[grading.Severity]int{}
	for _, f := range a.Findings {
		bySeverity[f.Severity]++
	}
	var parts []string
	for _, severity := range []grading.Severity{grading.Critical, grading.High, grading.Medium, grading.Low, grading.Info} {
		if n := bySeverity[severity]; n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", severity))
		}
	}
	switch files := text.Plural(len(a.Inventory.Files), "file"); {
	case len(parts) > 0:
		counts = fmt.Sprintf("Read %s. %s: %s.", files, text.Plural(len(a.Findings), "finding"), strings.Join(parts, ", "))
	case len(a.Inventory.Files) == 0:
		counts = "Found no agent host's config and no workflow."
	default:
		counts = "Read " + files + ". No findings."
	}
	if a.Drifted {
		notes = append(notes, "The grants have drifted.")
	} else if a.Compared {
		notes = append(notes, "No drift.")
	}
	if a.Uncompared > 0 {
		notes = append(notes, "The baseline is of an older format, so "+text.Plural(a.Uncompared, "setting")+" could not be compared; review the inventory and save a new one.")
	}
	if a.Ruleset == "" && len(a.Inventory.Servers)+len(a.Inventory.Rules) > 0 {
		notes = append(notes, "The servers' tools were not checked; that takes --run.")
	}
	return counts, notes
}

func auditText(p *terminal.Printer, a *grants.Audit) {
	counts, notes := auditSummary(a)
	p.Line(0, terminal.Bold.Of("Agent grants"))
	for _, table := range auditInventory(a) {
		p.Heading(table.title)
		var rows [][]terminal.Span
		for _, row := range table.rows {
			var cells []terminal.Span
			for _, cell := range row {
				cells = append(cells, terminal.Text(orDash(cell)))
			}
			rows = append(rows, cells)
		}
		p.Table(2, table.headers, rows)
	}
	advised := map[string]bool{}
	for _, section := range auditSections(a) {
		p.Heading(section.title)
		for _, f := range section.findings {
			p.Line(2, terminal.Signal(string(f.Severity)), terminal.Text(f.Rule), terminal.Dim.Of(fileAndLine(f.Place)))
			p.Prose(4, terminal.Text(f.Message))
			// Each rule's fix is printed only once. No fix is printed for drift, which someone
			// has to accept or reject.
			if rule, _ := grading.RuleByID(f.Rule); rule.Fix != "" && section.title == findingsTitle && !advised[f.Rule] {
				p.Prose(4, terminal.Dim.Of("Fix: "+rule.Fix))
				advised[f.Rule] = true
			}
		}
	}
	p.Heading(counts)
	if len(notes) > 0 {
		p.Prose(0, terminal.Text(strings.Join(notes, " ")))
	}
}

const findingsTitle = "Findings"

type auditSection struct {
	title    string
	findings []grants.Finding
}

// auditSections groups the findings under their headings, and leaves out empty groups.
func auditSections(a *grants.Audit) (sections []auditSection) {
	byTitle := map[string][]grants.Finding{}
	for _, f := range a.Findings {
		title := findingsTitle
		if f.Drift {
			title = "Drift"
		} else if f.Rule == "grant-narrowed" {
			title = "Narrowed"
		}
		byTitle[title] = append(byTitle[title], f)
	}
	for _, title := range []string{"Drift", findingsTitle, "Narrowed"} {
		if len(byTitle[title]) > 0 {
			sections = append(sections, auditSection{title, byTitle[title]})
		}
	}
	return sections
}

// auditMarkdown puts drift first and the inventory last. It drops the rows that would make the
// text too long for a GitHub comment.
func auditMarkdown(a *grants.Audit) string {
	const budget = 60_000
	var out strings.Builder
	omitted := 0
	row := func(cells ...string) {
		if line := md.Row(cells...); omitted == 0 && out.Len()+len(line) <= budget {
			out.WriteString(line)
		} else {
			omitted++
		}
	}
	table := func(title string, headers ...string) {
		if omitted == 0 {
			out.WriteString("\n#### " + title + "\n\n" + md.Header(headers...))
		}
	}
	counts, notes := auditSummary(a)
	out.WriteString("### Agent grants\n\n" + strings.Join(append([]string{counts}, notes...), " ") + "\n")
	for _, section := range auditSections(a) {
		table(section.title, "Severity", "Rule", "Where", "Detail")
		for _, f := range section.findings {
			row(string(f.Severity), md.Code(f.Rule), md.Code(fileAndLine(f.Place)), md.Text(f.Message))
		}
	}
	for _, t := range auditInventory(a) {
		table(t.title, t.headers...)
		for _, cells := range t.rows {
			for i := range cells {
				cells[i] = md.Code(cells[i])
			}
			row(cells...)
		}
	}
	if omitted > 0 {
		fmt.Fprintf(&out, "\n%d more rows did not fit; `--format json` has them all.\n", omitted)
	}
	return out.String()
}
