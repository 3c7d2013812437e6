package survey

import (
	"slices"

	"github.com/mcpsurvey/mcpsurvey/scan"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// ObserveOptions has the tools with a lead called first, since a call can settle
// those, and then the accused. If only names any tools, no others are called.
func (in *Inputs) ObserveOptions(only []string) (*scan.ObserveOptions, error) {
	grader, err := in.Grader()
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
