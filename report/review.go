package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/intake"
	"github.com/mcpsurvey/mcpsurvey/report/internal/jsondoc"
	"github.com/mcpsurvey/mcpsurvey/report/internal/md"
	"github.com/mcpsurvey/mcpsurvey/report/internal/terminal"
)

// Review prints the result of the review command as text, JSON or Markdown. Unless Verbose is
// set, text and Markdown group similar tools and findings, to keep the output short.
func Review(w io.Writer, r *intake.Review, o Options) error {
	if o.Format == FormatJSON {
		return jsondoc.Write(w, r)
	}
	v := reviewView{r, o.Verbose}
	if o.Format == FormatMarkdown {
		_, err := io.WriteString(w, v.markdown())
		return err
	}
	p := o.printer(w)
	p.Line(0, terminal.Bold.Of(withVersion(r.Server, r.Version)+":"), terminal.Signal(r.Verdict))
	p.Prose(0, terminal.Text(v.summary()))
	for _, warning := range r.Warnings {
		p.Prose(0, terminal.Text("Warning: "+warning))
	}
	if rows := v.table(); len(rows) > 0 {
		spans := make([][]terminal.Span, len(rows))
		for i, row := range rows {
			spans[i] = []terminal.Span{terminal.Text(row[0]), terminal.Text(row[1]), terminal.Text(row[2]), terminal.Text(row[3]), terminal.Text(row[4])}
		}
		p.Line(0)
		p.Table(0, []string{"TOOL", "CLAIMS", "EFFECT", "REACH", "STANDING"}, spans)
	}
	for i, f := range v.findings() {
		if i == 0 {
			p.Heading("Findings")
		}
		p.Line(2, terminal.Signal(string(f.Severity)), terminal.Text(f.Rule))
		p.Prose(4, terminal.Text(f.Message))
	}
	for _, list := range v.lists() {
		p.Heading(list[0])
		p.Prose(2, terminal.Text(list[1]))
	}
	return p.Flush()
}

// reviewView holds the wording that a review's text and Markdown forms share.
type reviewView struct {
	*intake.Review
	verbose bool
}

func (v reviewView) summary() string {
	return fmt.Sprintf("%s Of %s: %d allowed, %d for approval, %d withheld.",
		v.Reason, text.Plural(len(v.Tools), "tool"), len(v.Allowed), len(v.NeedsApproval), len(v.Withheld))
}

// table has a row for each tool of a small server. On a large one, tools whose
// rows would differ only by name share a row.
func (v reviewView) table() (rows [][5]string) {
	const maxSingleRows = 30
	names := map[[5]string][]string{}
	for _, t := range v.Tools {
		row := [5]string{"", claimText(t.Declared), derivedText(t.Effect, t.Confidence).Text, derivedText(t.Reach, t.ReachConfidence).Text, t.Standing}
		if t.Why != "" {
			row[4] += " (" + t.Why + ")"
		}
		if v.verbose || len(v.Tools) <= maxSingleRows || t.Verdict == grading.UnderDeclared {
			row[0] = orDash(t.Name)
		}
		if names[row] = append(names[row], t.Name); len(names[row]) == 1 {
			rows = append(rows, row)
		}
	}
	for i, row := range rows {
		if rows[i][0] = orDash(names[row][0]); len(names[row]) > 1 {
			rows[i][0] += fmt.Sprintf(" and %d more", len(names[row])-1)
		}
	}
	// Sorting the standings alphabetically happens to give the order in which they should be
	// shown.
	slices.SortStableFunc(rows, func(a, b [5]string) int { return strings.Compare(a[4], b[4]) })
	return rows
}

// findings returns the findings to print. Findings with the same rule and severity are merged
// into one, unless they are serious and there are only a few.
func (v reviewView) findings() (entries []grading.Finding) {
	const maxShownSingly = 3
	for rest := v.Findings; len(rest) > 0; {
		f := rest[0]
		run := slices.IndexFunc(rest, func(other grading.Finding) bool { return other.Rule != f.Rule || other.Severity != f.Severity })
		if run < 0 {
			run = len(rest)
		}
		switch singly := run == 1 || v.verbose || f.Rule == "exfiltration-pair" || f.Severity.AtLeast(grading.High) && run <= maxShownSingly; {
		case f.Rule == "falsified-hints" && len(f.Tools) > 0:
			f.Message = strings.TrimSuffix(f.Message, ".") + ": " + v.some(f.Tools, 8) + "."
			entries = append(entries, f)
		case singly:
			entries = append(entries, rest[:run]...)
		default:
			var tools []string
			for _, each := range rest[:run] {
				tools = append(tools, each.Tools...)
			}
			most := 5
			if f.Severity.AtLeast(grading.High) {
				most = 30
			}
			rule, _ := grading.RuleByID(f.Rule)
			f.Message = rule.Title + ": " + v.some(tools, most) + "."
			entries = append(entries, f)
		}
		rest = rest[run:]
	}
	return entries
}

// lists returns the review's lists of names, each as a title and its text.
func (v reviewView) lists() (lists [][2]string) {
	add := func(title string, names []string, always bool) {
		if len(names) > 0 || always {
			lists = append(lists, [2]string{fmt.Sprintf("%s (%d)", title, len(names)), v.some(names, 12) + "."})
		}
	}
	for _, kind := range [][2]string{
		{"name-clash", "Name clashes that could shadow an approved tool"},
		{"exact-copy", "Exact copies of approved tools"},
		{"near-identical", "Near-identical to approved tools"},
	} {
		var overlaps []string
		for _, o := range v.Overlap {
			if o.Kind == kind[0] && o.Tool == o.ApprovedTool {
				overlaps = append(overlaps, o.Tool+" (in "+o.Server+")")
			} else if o.Kind == kind[0] {
				overlaps = append(overlaps, o.Tool+" ("+o.ApprovedTool+" in "+o.Server+")")
			}
		}
		add(kind[1], overlaps, false)
	}
	add("New to the catalogue", v.Adds, v.Adds != nil)
	add("Allowed", v.Allowed, true)
	add("Needing approval, which --allow TOOL gives", v.NeedsApproval, false)
	return lists
}

func (v reviewView) some(names []string, most int) string {
	if v.verbose {
		most = 0
	}
	return cmp.Or(text.List(names, most), "None")
}

func (v reviewView) markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "### Intake review of %s: %s\n\n%s\n\n", md.Text(withVersion(v.Server, v.Version)), v.Verdict, v.summary())
	for _, warning := range v.Warnings {
		fmt.Fprintf(&out, "**Warning:** %s\n\n", md.Text(warning))
	}
	out.WriteString(md.Header("Tool", "Claims", "Effect", "Reach", "Standing"))
	for _, row := range v.table() {
		out.WriteString(md.Row(md.Text(row[0]), row[1], row[2], row[3], row[4]))
	}
	for i, f := range v.findings() {
		if i == 0 {
			out.WriteString("\n#### Findings\n\n")
		}
		fmt.Fprintf(&out, "- **%s** `%s`: %s\n", f.Severity, f.Rule, md.Text(f.Message))
	}
	for _, list := range v.lists() {
		fmt.Fprintf(&out, "\n**%s:** %s\n", list[0], md.Text(list[1]))
	}
	return out.String()
}
