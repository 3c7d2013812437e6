package decide

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// errNoReason refuses a decision that would be published without an explanation.
var errNoReason = errors.New("say what was checked with --reason; it is published with the decision")

// confirmedReason is the default reason for confirming, which only agrees with what the finding says.
const confirmedReason = "Checked by the publisher."

// Remarks are published with a decision. One that is left empty is kept from the earlier decision.
type Remarks struct {
	Reason, Reply string
}

// Decide confirms or withdraws the findings with these fingerprints, in every
// version that has them, and returns the decisions that it wrote.
func (s *Session) Decide(ctx context.Context, decision facts.Decision, fingerprints []string, r Remarks) ([]facts.Correction, error) {
	return s.decide(ctx, decision, fingerprints, "", r)
}

// decide is Decide for only the content of the tool that has toolHash, unless that is empty.
func (s *Session) decide(ctx context.Context, decision facts.Decision, typed []string, toolHash string, r Remarks) ([]facts.Correction, error) {
	var fingerprints []string
	for _, fingerprint := range typed {
		fingerprints = append(fingerprints, strings.ToLower(strings.TrimSpace(fingerprint)))
	}
	return s.save(ctx, func(run *runs.Run) (edits []corpus.CorrectionEdit, err error) {
		targets, err := findTargets(ctx, run, fingerprints)
		if err != nil {
			return nil, err
		}
		for _, fingerprint := range fingerprints {
			for _, t := range targets[fingerprint] {
				if toolHash != "" && t.toolHash != toolHash {
					continue
				}
				edit, err := t.edit(decision, r)
				if err != nil {
					return nil, err
				}
				edits = append(edits, edit)
			}
		}
		return edits, nil
	})
}

// edit returns the change to the corpus that records a decision on the target.
func (t target) edit(decision facts.Decision, r Remarks) (corpus.CorrectionEdit, error) {
	c := facts.Correction{Server: t.server, Fingerprint: t.Fingerprint, ToolHash: t.toolHash, Decision: decision}
	if strings.TrimSpace(t.tool) != "" {
		c.Tool = t.tool
	}
	before := *cmp.Or(t.Correction, t.lapsed, &facts.Correction{})
	if t.Correction != nil {
		c.Fingerprint = cmp.Or(before.Fingerprint, c.Fingerprint)
	}
	// Grading does not give a finding that the publisher added, so confirming it must add it again.
	publishersOwn := before.Decision == facts.Added && (t.Correction != nil || slices.Equal(t.Basis, []string{"publisher"}))
	if decision == facts.Confirmed && publishersOwn {
		c.Decision, c.Fingerprint, c.Effect, c.Reach = facts.Added, "", before.Effect, before.Reach
	}
	err := complete(&c, before, t.Correction != nil, r)
	return corpus.CorrectionEdit{Correction: c, Replaces: t.Correction}, err
}

// complete gives c its reason, reply and expiry date, from the remarks or else
// from the decision before it. The reason and the date are kept only if the
// decision is the same, and the reply only if the tool's content is.
func complete(c *facts.Correction, before facts.Correction, beforeIsApplied bool, r Remarks) error {
	clean := func(s string) string { return strings.TrimSpace(strings.ToValidUTF8(s, "\ufffd")) }
	c.Reason, c.Reply = clean(r.Reason), clean(r.Reply)
	if before.Decision == c.Decision {
		if c.Reason = cmp.Or(c.Reason, before.Reason); beforeIsApplied {
			c.Expires = before.Expires
		}
	}
	if before.ToolHash == c.ToolHash {
		c.Reply = cmp.Or(c.Reply, before.Reply)
	}
	if c.Decision == facts.Confirmed {
		c.Reason = cmp.Or(c.Reason, confirmedReason)
	}
	if c.Reason == "" {
		return errNoReason
	}
	return nil
}

// Add records that the tool named as SERVER/TOOL has an effect or a reach that its hints deny.
func (s *Session) Add(ctx context.Context, name, effect, reach string, r Remarks) ([]facts.Correction, error) {
	return s.save(ctx, func(run *runs.Run) ([]corpus.CorrectionEdit, error) {
		server, tool, err := findTool(ctx, run, name)
		if err != nil {
			return nil, err
		}
		edit := corpus.CorrectionEdit{Correction: facts.Correction{Server: server.Name, Tool: tool.Name, ToolHash: tool.Hash, Decision: facts.Added}}
		c, before, beforeIsApplied := &edit.Correction, facts.Correction{}, false
		for _, old := range server.Decisions {
			if old.Correction.SameSubject(*c) {
				before, beforeIsApplied, edit.Replaces = *old.Correction, old.State == grading.DecisionApplied, old.Correction
			}
		}
		c.Effect, c.Reach = cmp.Or(effect, before.Effect), cmp.Or(reach, before.Reach)
		if err := complete(c, before, beforeIsApplied, r); err != nil {
			return nil, err
		}
		accusations, err := accusationsFrom(*c, run, server)
		if err != nil {
			return nil, err
		} else if len(accusations) == 0 {
			return nil, fmt.Errorf("the hints of %s do not deny that, so there is no finding to add; a false hint is readOnlyHint on a tool that writes, "+
				"destructiveHint false on one that destroys or executes, or openWorldHint false on one whose reach is open", name)
		}
		for _, old := range server.Decisions {
			// The added finding takes the place of an earlier withdrawal of it, which it contradicts.
			if old := old.Correction; edit.Replaces == nil && old.ToolHash == c.ToolHash && old.Decision == facts.Withdrawn && slices.Contains(accusations, old.Fingerprint) {
				edit.Replaces = old
			}
		}
		return []corpus.CorrectionEdit{edit}, nil
	})
}

// accusationsFrom returns the fingerprints of the accusations that adding c to the server would make.
func accusationsFrom(c facts.Correction, run *runs.Run, server *grading.Server) (fingerprints []string, err error) {
	o := survey.GradingOptions(&run.Record)
	o.Corrections = []facts.Correction{c}
	grader, err := grading.New(o)
	if err != nil {
		return nil, err
	}
	regraded := grader.Server(server.Capture)
	for _, f := range regraded.AllFindings() {
		if f.Accusation() && f.Correction != nil {
			fingerprints = append(fingerprints, f.Fingerprint)
		}
	}
	return fingerprints, nil
}
