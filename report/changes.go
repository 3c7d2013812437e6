package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/jsondoc"
	"github.com/mcpsurvey/mcpsurvey/report/internal/md"
	"github.com/mcpsurvey/mcpsurvey/report/internal/terminal"
)

// Changes prints a comparison as text, JSON, or Markdown for a pull-request comment.
func Changes(w io.Writer, changes []grading.Change, o Options) error {
	switch o.Format {
	case FormatJSON:
		return jsondoc.Write(w, struct {
			SchemaVersion int              `json:"schema_version"`
			Changes       []grading.Change `json:"changes"`
		}{grading.SchemaVersion, changes})
	case FormatMarkdown:
		_, err := io.WriteString(w, changesMarkdown(changes))
		return err
	default:
		p := o.printer(w)
		p.Line(0, terminal.Bold.Of(changesSummary(changes)))
		changesText(p, 0, changes)
		return p.Flush()
	}
}

func regressions(changes []grading.Change) []grading.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c grading.Change) bool { return !c.Regression })
}

func changesSummary(changes []grading.Change) string {
	if len(changes) == 0 {
		return "No changes."
	}
	summary := text.Plural(len(changes), "change") + ", " + text.Plural(len(regressions(changes)), "regression") + "."
	if ours := slices.DeleteFunc(slices.Clone(changes), func(c grading.Change) bool { return c.Kind != "configuration-changed" }); len(ours) > 0 {
		summary += " The survey's own settings may have caused " + text.Number(len(ours)) + " (configuration-changed)."
	}
	return summary
}

func stepText(c grading.Change) string {
	if c.From == c.To || c.From == "" || c.To == "" {
		return withVersion(c.Server, max(c.From, c.To))
	}
	return c.Server + " " + c.From + " to " + c.To
}

func changesText(p *terminal.Printer, indent int, changes []grading.Change) {
	for i, c := range changes {
		newStep := i == 0 || stepText(c) != stepText(changes[i-1])
		if newStep {
			p.Line(0)
			p.Line(indent, terminal.Bold.Of(stepText(c)))
		}
		if c.Tool != "" && (newStep || c.Tool != changes[i-1].Tool) {
			p.Line(indent+2, terminal.Text(string(c.Tool)))
		}
		depth, line := indent+2, terminal.Text(c.Kind+": "+c.Detail)
		if c.Tool != "" {
			depth += 2
		}
		if c.Regression {
			line = terminal.Red.Of("REGRESSION " + line.Text)
		}
		p.Prose(depth, line)
	}
}

// changesMarkdown puts regressions first and stops short of the 65,536
// characters that a GitHub comment may have.
func changesMarkdown(changes []grading.Change) string {
	const budget = 60_000
	var out strings.Builder
	table := func(rows []grading.Change) {
		out.WriteString(md.Header("Server", "Tool", "Change", "Detail"))
		for i, c := range rows {
			row := md.Row(md.Text(stepText(c)), md.Code(string(c.Tool)), c.Kind, md.Text(c.Detail))
			if out.Len()+len(row) > budget {
				fmt.Fprintf(&out, "\n%d more did not fit; `--format json` has them all.\n", len(rows)-i)
				return
			}
			out.WriteString(row)
		}
	}
	out.WriteString("### MCP tool changes\n\n" + changesSummary(changes) + "\n")
	if bad := regressions(changes); len(bad) > 0 {
		out.WriteString("\n#### Regressions\n\n")
		table(bad)
	}
	if rest := slices.DeleteFunc(slices.Clone(changes), func(c grading.Change) bool { return c.Regression }); len(rest) > 0 {
		out.WriteString("\n#### Not regressions\n\n")
		table(rest)
	}
	return out.String()
}
