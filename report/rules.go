package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/jsondoc"
	"github.com/mcpsurvey/mcpsurvey/report/internal/md"
	"github.com/mcpsurvey/mcpsurvey/report/internal/terminal"
)

// Rules prints rules as text, JSON or Markdown. As text, a single rule is explained in full,
// while several rules are printed as a short list.
func Rules(w io.Writer, rules []grading.Rule, o Options) error {
	switch o.Format {
	case FormatJSON:
		return jsondoc.Write(w, struct {
			SchemaVersion int            `json:"schema_version"`
			Rules         []grading.Rule `json:"rules"`
		}{grading.SchemaVersion, rules})
	case FormatMarkdown:
		_, err := io.WriteString(w, rulesMarkdown(rules))
		return err
	}
	p := o.printer(w)
	if len(rules) == 1 {
		ruleText(p, rules[0])
		return p.Flush()
	}
	var rows [][]terminal.Span
	for _, r := range rules {
		rows = append(rows, []terminal.Span{terminal.Text(r.ID), terminal.Text(r.Group), terminal.Signal(string(r.Severity)), terminal.Text(r.Title)})
	}
	p.Table(0, []string{"RULE", "GROUP", "SEVERITY", "FINDS THAT"}, rows)
	p.Line(0)
	p.Line(0, terminal.Text("mcpsurvey explain RULE gives a rule's meaning, an example and the fix."))
	return p.Flush()
}

func ruleText(p *terminal.Printer, r grading.Rule) {
	p.Line(0, terminal.Bold.Of(r.ID+":"), terminal.Text(r.Title))
	_, purpose := groupHeading(r.Group)
	p.Prose(0, terminal.Text(fmt.Sprintf("Severity %s. %s", r.Severity, purpose)))
	for _, part := range [][2]string{{"Meaning", r.Meaning}, {"Example", r.Example}, {"Fix", r.Fix}} {
		p.Heading(part[0])
		p.Prose(2, terminal.Text(part[1]))
	}
	if r.Intake != "" {
		p.Heading("In an intake review")
		p.Prose(2, terminal.Text(fmt.Sprintf("Severity %s.", r.Intake)))
	}
	if len(r.References) > 0 {
		p.Heading("References (pointers for further reading, not violations)")
	}
	for _, reference := range r.References {
		p.Line(2, terminal.Text(reference))
	}
}

func groupHeading(group string) (title, purpose string) {
	switch group {
	case "hints":
		return "Hints", "Hint rules decide a tool's verdict, and so the grade."
	case "advisory":
		return "Advisories", "Advisories never move a grade or fail a gate."
	case "review":
		return "Intake review", "Only the review command applies these rules."
	default:
		return "Repository audit", "Only the audit command applies these rules."
	}
}

func rulesMarkdown(rules []grading.Rule) string {
	var out strings.Builder
	out.WriteString("# Rules\n\nThis page is the output of `mcpsurvey explain --format markdown`. " +
		"References are pointers for further reading, never violations.\n")
	for i, r := range rules {
		if i == 0 || r.Group != rules[i-1].Group {
			title, purpose := groupHeading(r.Group)
			fmt.Fprintf(&out, "\n## %s\n\n%s\n", title, purpose)
		}
		severity := string(r.Severity)
		if r.Intake != "" {
			severity += "; " + string(r.Intake) + " in an intake review"
		}
		fmt.Fprintf(&out, "\n### %s\n\n**%s** (%s). %s\n\n- Example: %s\n- Fix: %s\n",
			r.ID, md.Text(r.Title), severity, md.Text(r.Meaning), md.Text(r.Example), md.Text(r.Fix))
		if len(r.References) > 0 {
			fmt.Fprintf(&out, "- References: %s\n", strings.Join(r.References, "; "))
		}
	}
	return out.String()
}
