package grading

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
)

// Resolution says what became of one decision on one version of a server. A decision that is
// neither applied nor expired has lapsed.
type Resolution struct {
	Correction *facts.Correction
	// Reason says why the decision is not applied. It is empty if it is.
	Reason string

	cause cause
}

// Applied reports whether the tool is the one that was checked, and still has the finding.
func (r Resolution) Applied() bool { return r.cause == causeApplied }

// Expired reports whether the decision has no effect because its date has passed.
func (r Resolution) Expired() bool { return r.cause == causeExpired }

// A cause says why a decision is or is not applied. If the versions of a server give a
// decision different causes, the one that is declared last below wins.
type cause int

const (
	// causeNothingToWithdraw is a withdrawal of a finding that has gone.
	causeNothingToWithdraw cause = iota
	// causeToolAndFindingGone is a finding that went away when its tool changed.
	causeToolAndFindingGone
	// causeFindingGone is a finding that grading does not give for the tool that was checked.
	causeFindingGone
	// causeOtherContent is a finding that is still there, on a tool with another hash.
	causeOtherContent
	causeExpired
	causeReplaced
	causeApplied
)

// resolve says whether a decision holds, at a time, for the tool with the given
// content hash. The hash is empty for the server as a whole. No other code
// compares a decision's hash or its date.
func resolve(c *facts.Correction, toolHash string, at time.Time) cause {
	switch {
	case !c.Expires.IsZero() && !at.Before(c.Expires):
		return causeExpired
	case c.ToolHash != toolHash:
		return causeOtherContent
	}
	return causeApplied
}

// decisions returns the server's decisions that hold for the tool with the given hash.
func (g *Grader) decisions(server, toolHash string) (found []*facts.Correction) {
	for _, c := range g.corrections[server] {
		if resolve(c, toolHash, g.at) == causeApplied {
			found = append(found, c)
		}
	}
	return found
}

// resolutions explains each of a graded server's decisions, in the corpus's order.
func (g *Grader) resolutions(s *Server) (all []Resolution) {
	if len(g.corrections[s.Name]) == 0 || len(s.Tools) == 0 {
		return nil
	}
	v := gradedVersion{
		at: g.at, toolOf: map[string]*Tool{}, hashes: map[string]bool{},
		applied: map[*facts.Correction]bool{}, decidedFindings: map[string]bool{}, decidedTools: map[string]bool{},
	}
	for i := range s.Tools {
		v.hashes[s.Tools[i].Hash] = true
		for _, c := range g.decisions(s.Name, s.Tools[i].Hash) {
			v.decidedTools[c.Tool] = c.Tool != ""
		}
	}
	for tool, f := range s.AllFindings() {
		v.toolOf[f.Fingerprint] = tool
		if c := f.Correction; c != nil {
			v.applied[c], v.decidedFindings[c.Fingerprint] = true, c.Fingerprint != ""
		}
	}
	for _, c := range g.corrections[s.Name] {
		r := Resolution{Correction: c}
		r.cause, r.Reason = v.explain(c)
		all = append(all, r)
	}
	return all
}

// gradedVersion indexes one graded version of a server.
type gradedVersion struct {
	at time.Time
	// toolOf gives the tool of each fingerprint, or nil for a finding on the whole server.
	toolOf  map[string]*Tool
	hashes  map[string]bool
	applied map[*facts.Correction]bool
	// decidedFindings and decidedTools hold the fingerprints and the tool names
	// on which some decision holds.
	decidedFindings, decidedTools map[string]bool
}

func (v gradedVersion) explain(c *facts.Correction) (cause, string) {
	tool, found := v.toolOf[c.Fingerprint]
	sameTool := v.hashes[c.ToolHash]
	switch {
	case v.applied[c], c.Decision == facts.Accepted && sameTool && resolve(c, c.ToolHash, v.at) == causeApplied:
		return causeApplied, ""
	case v.decidedFindings[c.Fingerprint], !sameTool && v.decidedTools[c.Tool]:
		return causeReplaced, "a later decision has replaced it"
	case resolve(c, c.ToolHash, v.at) == causeExpired:
		return causeExpired, "it has expired"
	case found && tool == nil:
		return causeOtherContent, "a finding on a whole server takes no tool_hash"
	case found && c.ToolHash == "":
		return causeOtherContent, `it needs tool_hash = "` + tool.Hash + `", so that it lapses when the tool changes`
	case found:
		return causeOtherContent, `the tool has changed, so it has lapsed; decide again with triage, or set tool_hash = "` + tool.Hash + `"`
	case c.Tool == "":
		return causeFindingGone, "no finding has that fingerprint"
	case c.Decision == facts.Accepted:
		return causeNothingToWithdraw, "the tool has changed since it was accepted"
	case c.Decision == facts.Withdrawn:
		return causeNothingToWithdraw, "the finding that it withdraws has gone"
	case sameTool && c.Decision == facts.Added:
		return causeFindingGone, "the tool's hints do not understate that effect or reach"
	case sameTool:
		return causeFindingGone, "grading no longer gives that finding; to keep it, use triage --add"
	}
	return causeToolAndFindingGone, "the tool has changed, so it has lapsed; if its hints are still false, decide again with triage or its --add"
}

// DecisionWarnings returns a sentence for each decision that is applied to none
// of one server's versions and needs the publisher's attention. Without it, a
// publisher would believe a finding to be withdrawn when it is not. The changes
// are those that the run found in that server.
func DecisionWarnings(versions []Server, changes []Change) (warnings []string) {
	var overall []Resolution
	for i := range versions {
		// Every version that has tools lists the same decisions in the same order.
		for j, r := range versions[i].Decisions {
			if j == len(overall) {
				overall = append(overall, r)
			} else if r.cause >= overall[j].cause {
				overall[j] = r
			}
		}
	}
	for _, r := range overall {
		if c := r.Correction; r.needsAttention(changes) {
			name := cmp.Or(c.Fingerprint, fmt.Sprintf("on %q", c.Tool))
			warnings = append(warnings, fmt.Sprintf("correction %s of %q is not applied: %s", name, c.Server, r.Reason))
		}
	}
	return warnings
}

func (r Resolution) needsAttention(changes []Change) bool {
	switch r.cause {
	case causeApplied, causeReplaced, causeNothingToWithdraw:
		return false
	case causeToolAndFindingGone:
		// Only the run that sees the tool change warns, and only if the vendor has not corrected the hints.
		var kinds []string
		for _, change := range changes {
			if string(change.Tool) == r.Correction.Tool {
				kinds = append(kinds, change.Kind)
			}
		}
		return len(kinds) > 0 && !slices.Contains(kinds, "hint-tightened") && !slices.Contains(kinds, "tool-removed")
	}
	return true
}
