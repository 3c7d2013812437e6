package scan

import "github.com/mcpsurvey/mcpsurvey/scan/manifest"

// ObserveOptions say which tools to call in the sealed sandbox. The zero value
// calls those whose hints lower risk, in the server's order.
type ObserveOptions struct {
	// Tools, if any, are the only ones to call, whatever their hints.
	Tools []string
	// First names the tools of a capture to call ahead of the rest, so that a
	// deadline cannot cut them off. Calls of it may overlap.
	First func(*manifest.Manifest) []string
}
