package survey

import (
	"slices"

	"github.com/mcpsurvey/mcpsurvey/scan"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// ObserveOptions sets the order in which --observe calls tools. Tools with a suspected hint
// come first, because a call can settle the doubt. Tools already found to have a false hint
// come next. If the list only is not empty, just the tools in it are called.
func ObserveOptions(r *runs.Record, only []string) (*scan.ObserveOptions, error) {
	grader, err := Grader(r)
	if err != nil {
		return nil, err
	}
	return &scan.ObserveOptions{Tools: only, First: func(m *manifest.Manifest) []string {
		var leads, accused []string
		server := grader.Server(m)
		for tool, f := range server.AllFindings() {
			if f.Lead() {
				leads = append(leads, tool.Name)
			} else if f.Accusation() {
				accused = append(accused, tool.Name)
			}
		}
		return slices.Compact(slices.Concat(leads, accused))
	}}, nil
}
