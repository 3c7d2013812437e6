package parquet

import (
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func observationRows(all []observationRow, v keyedVersion) []observationRow {
	for i, row := range flatten(v.Capture.Observation) {
		row.serverKey, row.Position = v.key, int32(i)
		all = append(all, row)
	}
	return all
}

// flatten gives a row for each thing that a server did during a call, and one for each call,
// tool or server that has none.
func flatten(record *manifest.Observation) (all []observationRow) {
	if record == nil {
		return nil
	}
	if record.Skipped != "" {
		return []observationRow{{Skipped: text.Visible(record.Skipped)}}
	}
	for _, tool := range record.Tools {
		name := new(label(tool.Name))
		if len(tool.Calls) == 0 {
			all = append(all, observationRow{Tool: name, Skipped: text.Visible(tool.Skipped)})
		}
		for i, call := range tool.Calls {
			row := observationRow{
				Tool: name, Call: int32(i + 1), Repeats: int32(call.Repeats), Token: text.Visible(call.Token),
				Arguments: visibleJSON(call.Arguments), Outcome: text.Visible(string(call.Outcome)), Error: text.Visible(call.Error),
				Cause: text.Visible(string(call.Cause)),
			}
			if len(call.Acts) == 0 {
				all = append(all, row)
			}
			for _, act := range call.Acts {
				row.Kind, row.Method, row.Host, row.Path = text.Visible(string(act.Kind)), text.Visible(act.Method), text.Visible(act.Host), text.Visible(act.Path)
				row.Own, row.Routine = act.Own, act.Routine
				all = append(all, row)
			}
		}
	}
	return all
}
