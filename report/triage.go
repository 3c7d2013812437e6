package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/triage"
	"github.com/mcpsurvey/mcpsurvey/report/internal/jsondoc"
	"github.com/mcpsurvey/mcpsurvey/report/internal/terminal"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Queue prints the findings that await a decision, as text or JSON. As text, findings with the
// same rule and cause are printed together, identical tools are printed once, and an empty
// list prints nothing.
func Queue(w io.Writer, items []triage.Item, o Options) error {
	if o.Format == FormatJSON {
		return jsondoc.Write(w, struct {
			SchemaVersion int           `json:"schema_version"`
			Queue         []triage.Item `json:"queue"`
		}{grading.SchemaVersion, items})
	}
	p := o.printer(w)
	for _, group := range triage.Groups(items) {
		queueGroupHeading(p, group)
		for i := range group {
			queueItemText(p, &group[i], o.Verbose)
			p.Line(0)
		}
	}
	return p.Flush()
}

// queueGroupHeading says how many findings a decision on the group would cover, which may be
// more than are shown.
func queueGroupHeading(p *terminal.Printer, shown []triage.Item) {
	first := &shown[0]
	if first.GroupSize < 2 {
		return
	}
	summary := fmt.Sprintf("%d findings in %s have one cause", first.GroupSize, first.Server)
	if len(shown) < first.GroupSize {
		summary += fmt.Sprintf(" (%d shown here)", len(shown))
	}
	p.Line(0, terminal.Bold.Of("group "+first.Group), terminal.Text(summary))
}

func queueItemText(p *terminal.Printer, item *triage.Item, verbose bool) {
	head := []terminal.Span{terminal.Signal(string(item.Severity)), terminal.Text(item.Rule), terminal.Dim.Of(item.Fingerprint)}
	if item.Rule == "" {
		head = []terminal.Span{terminal.Text("no finding")}
	}
	if item.Stratum != "" {
		head = append(head, terminal.Text("(drawn)"))
	}
	if item.New {
		head = append(head, terminal.Text("(new)"))
	}
	if item.Embargoed {
		head = append(head, terminal.Text("(under embargo)"))
	}
	p.Line(0, head...)
	p.Line(2, terminal.Bold.Of(item.Server+"/"+item.Name), terminal.Dim.Of(text.List(item.Versions, 5)))
	say := func(label, words string) {
		if !verbose {
			words = text.Clip(words, 1200)
		}
		p.Prose(2, terminal.Text(label+words))
	}
	say("", item.Message)
	if item.Copies > 0 {
		say("", "A decision also covers "+text.Plural(item.Copies, "identical tool")+" in the queue.")
	}
	if old := item.Lapsed; old != nil {
		say("Earlier decision, now lapsed: ", string(old.Decision)+". "+old.Reason)
		if old.Reply != "" {
			say("Earlier reply: ", old.Reply)
		}
	}
	say("Claims: ", claimText(item.Tool.Declared)+". Derived: effect "+item.Tool.Effect+", reach "+item.Tool.Reach+". Basis: "+orDash(strings.Join(item.Basis, ", "))+".")
	for _, e := range item.Evidence {
		quoted := ""
		if e.Text != "" {
			quoted = `"` + e.Text + `"`
		}
		say("Evidence: ", strings.Join([]string{cmp.Or(e.Where, e.Source), e.Path, quoted, e.Note}, " "))
	}
	for _, o := range item.Opinions {
		if o.Quote != "" {
			say("Opinion: ", fmt.Sprintf(`%s reads effect %s, reach %s, from "%s"`, o.Model, o.Effect, o.Reach, o.Quote))
		}
	}
	say("Description: ", orDash(item.Description))
	parametersText(p, item.Tool, verbose)
	codeText(p, item, verbose)
}

func parametersText(p *terminal.Printer, t *grading.Tool, verbose bool) {
	const maxParameters, maxLength = 12, 200
	parameters := slices.SortedStableFunc(slices.Values(t.Source.Schema().Parameters), func(a, b manifest.Parameter) int { return a.Depth - b.Depth })
	for i, parameter := range parameters {
		if i == maxParameters && !verbose {
			p.Line(4, terminal.Dim.Of(fmt.Sprintf("and %d more; --verbose lists them all", len(parameters)-i)))
			return
		}
		line := parameter.Path
		if len(parameter.Enum) > 0 {
			line += " (" + strings.Join(parameter.Enum, " | ") + ")"
		}
		if parameter.Description != "" {
			line += ": " + parameter.Description
		}
		if !verbose {
			line = text.Clip(line, maxLength)
		}
		p.Prose(4, terminal.Text(line))
	}
}
