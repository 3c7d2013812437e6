package survey

import (
	"fmt"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
)

// Warning is a sentence about one server, which may be under embargo.
type Warning struct {
	Server, Message string
}

// Unapplied tells of each correction that has no effect on s, and why, since a
// publisher would otherwise believe a finding to be withdrawn. A correction that
// a later one has replaced is history, and is passed over.
func (in *Inputs) Unapplied(s *grading.Survey) (warnings []Warning) {
	servers := map[string]*corrected{}
	for _, c := range in.Corrections {
		servers[c.Server] = &corrected{
			applied: map[facts.Correction]bool{}, decidedFindings: map[string]bool{}, decidedTools: map[string]bool{},
			findings: map[string]*grading.Tool{}, hashes: map[string]bool{}, changes: map[string][]string{},
		}
	}
	for _, change := range s.Changes {
		if server := servers[change.Server]; server != nil {
			server.changes[string(change.Tool)] = append(server.changes[string(change.Tool)], change.Kind)
		}
	}
	for i := range s.Servers {
		if server := servers[s.Servers[i].Name]; server != nil {
			server.add(&s.Servers[i])
		}
	}
	for _, c := range in.Corrections {
		if server := servers[c.Server]; c.Tool != "" && server.hashes[c.ToolHash] && !in.Expired(c) {
			server.decidedTools[c.Tool] = true
		}
	}
	for _, c := range in.Corrections {
		if why := in.whyUnapplied(c, servers[c.Server]); why != "" {
			name := c.Fingerprint
			if c.Decision == facts.Added {
				name = fmt.Sprintf("on %q", c.Tool)
			}
			warnings = append(warnings, Warning{c.Server, fmt.Sprintf("correction %s of %q is not applied: %s", name, c.Server, why)})
		}
	}
	return warnings
}

// Expired judges a correction's expiry at the start of the run.
func (in *Inputs) Expired(c facts.Correction) bool {
	return !c.Expires.IsZero() && !in.Started.Before(c.Expires)
}

// corrected is a server that has corrections, over all its versions.
type corrected struct {
	applied map[facts.Correction]bool
	// These hold the fingerprints and the tools' names that have a decision in force.
	decidedFindings, decidedTools map[string]bool
	// findings gives the tool of each fingerprint, or nil for one on the whole server.
	findings map[string]*grading.Tool
	hashes   map[string]bool
	// changes gives the kinds of change that this run found in each tool.
	changes map[string][]string
}

// changedUnmended reports whether the tool changed in this run, and kept hints that claim as little.
func (c *corrected) changedUnmended(tool string) bool {
	kinds := c.changes[tool]
	return len(kinds) > 0 && !slices.Contains(kinds, "hint-tightened") && !slices.Contains(kinds, "tool-removed")
}

func (c *corrected) add(s *grading.Server) {
	for i := range s.Tools {
		c.hashes[s.Tools[i].Hash] = true
	}
	for tool, f := range s.AllFindings() {
		c.findings[f.Fingerprint] = tool
		if f.Correction != nil {
			c.applied[*f.Correction], c.decidedFindings[f.Correction.Fingerprint] = true, true
		}
	}
}

func (in *Inputs) whyUnapplied(c facts.Correction, s *corrected) string {
	tool, found := s.findings[c.Fingerprint]
	sameTool := s.hashes[c.ToolHash]
	replaced := c.Fingerprint != "" && s.decidedFindings[c.Fingerprint] || !sameTool && s.decidedTools[c.Tool]
	switch {
	case len(s.hashes) == 0, s.applied[c], replaced:
		return ""
	case in.Expired(c):
		return "it has expired"
	case !found && c.Tool == "":
		return "no finding has that fingerprint"
	case !found && c.Decision == facts.Withdrawn:
		return "" // There is nothing left to withdraw.
	case !found && sameTool && c.Decision == facts.Added:
		return "the tool's hints do not understate that effect or reach"
	case !found && sameTool:
		return "grading no longer gives that finding; to keep it, use triage --add"
	case !found && s.changedUnmended(c.Tool):
		return "the tool has changed, so it has lapsed; if its hints are still false, decide again with triage or its --add"
	case !found:
		return "" // The vendor has mended it, or the run that saw the change has told of it.
	case tool == nil:
		return "a finding on a whole server takes no tool_hash"
	case c.ToolHash == "":
		return `it needs tool_hash = "` + tool.Hash + `", so that it lapses when the tool changes`
	}
	return `the tool has changed, so it has lapsed; decide again with triage, or set tool_hash = "` + tool.Hash + `"`
}
