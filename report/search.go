package report

import (
	"fmt"
	"io"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/search"
	"github.com/mcpsurvey/mcpsurvey/report/internal/jsondoc"
	"github.com/mcpsurvey/mcpsurvey/report/internal/terminal"
)

// Search prints the hits of a search as text, or as one line of JSON.
func Search(w io.Writer, r search.Result, o Options) error {
	if o.Format == FormatJSON {
		data, err := jsondoc.Compact(struct {
			SchemaVersion int `json:"schema_version"`
			search.Result
		}{grading.SchemaVersion, r})
		if err == nil {
			_, err = w.Write(append(data, '\n'))
		}
		return err
	}
	p := o.printer(w)
	for _, hit := range r.Hits {
		p.Line(0, terminal.Bold.Of(orDash(hit.Tool)), terminal.Text("in "+withVersion(hit.Server, hit.Version)+":"),
			terminal.Text(fmt.Sprintf("effect %s, reach %s,", hit.Effect, hit.Reach)), terminal.Signal(hit.Verdict))
		if hit.Description != "" {
			p.Prose(2, terminal.Dim.Of(hit.Description))
		}
		if hit.Requires != nil {
			p.Prose(2, terminal.Text("Requires an identifier from: "+text.List(*hit.Requires, 8)+"."))
		}
	}
	if r.Total == 0 {
		p.Line(0, terminal.Text("No tool matches."))
	} else if r.Total > len(r.Hits) {
		p.Line(0, terminal.Text(fmt.Sprintf("These are the best %d of %d; --limit shows more.", len(r.Hits), r.Total)))
	}
	return p.Flush()
}
