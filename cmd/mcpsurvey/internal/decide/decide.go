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

// confirmedReason is the default reason for confirming and accepting, which only agree with
// what grading or the server says.
const confirmedReason = "Checked by the publisher."

// Remarks are published with a decision. One that is left empty is kept from the earlier decision.
type Remarks struct {
	Reason, Reply string
}

// Decide confirms or withdraws the findings with these fingerprints or group ids, in
// every version that has them, and returns the decisions that it wrote.
func (s *Session) Decide(ctx context.Context, decision facts.Decision, ids []string, r Remarks) ([]facts.Correction, error) {
	return s.decide(ctx, decision, ids, func(target) bool { return true }, r)
}

// decide is Decide for only the targets that are wanted.
func (s *Session) decide(ctx context.Context, decision facts.Decision, typed []string, wanted func(target) bool, r Remarks) ([]facts.Correction, error) {
	var ids []string
	for _, id := range typed {
		ids = append(ids, strings.ToLower(strings.TrimSpace(id)))
	}
	return s.save(ctx, func(run *runs.Run) ([]corpus.CorrectionEdit, error) {
		found, err := findTargets(ctx, run, ids)
		if err != nil {
			return nil, err
		}
		var targets []target
		for _, id := range ids {
			targets = append(targets, found[id]...)
		}
		return s.edits(decision, slices.DeleteFunc(targets, func(t target) bool { return !wanted(t) }), r)
	})
}

// edits returns the changes to the corpus that record one decision on all the targets.
// Identical tools get a single shared decision, so that changing it later changes it for all.
func (s *Session) edits(decision facts.Decision, targets []target, r Remarks) (edits []corpus.CorrectionEdit, err error) {
	covered := map[[2]string]bool{}
	for _, t := range targets {
		t, shared := t.scope(s.options.ThisServer, r.Reply != "")
		if key := [2]string{t.toolHash, t.Rule}; shared && t.Correction == nil && r.Reply == "" {
			if covered[key] {
				continue
			}
			covered[key] = true
		}
		edit, err := t.edit(decision, r)
		if err != nil {
			return nil, err
		}
		edit.Correction.Shared = shared
		edits = append(edits, edit)
	}
	return edits, nil
}

// scope returns the target on which a decision is to be stored, and whether that decision
// covers identical tools. A decision that is made again keeps the scope that it had.
func (t target) scope(thisServer, hasReply bool) (stored target, shared bool) {
	if t.Correction == nil {
		return t, !thisServer && t.Shareable()
	}
	if origin := t.Correction.Origin; origin != nil && origin.Server == t.server {
		t.Correction = origin
	} else if origin != nil && (thisServer || hasReply) {
		// The server gets a decision of its own, which starts from the one that it inherited.
		return t, false
	} else if origin != nil {
		t.server, t.Fingerprint, t.Correction = origin.Server, t.FingerprintOn(origin.Server, t.tool), origin
	}
	return t, !thisServer && t.Correction.Shared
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
	if c.Decision == facts.Confirmed || c.Decision == facts.Accepted {
		c.Reason = cmp.Or(c.Reason, confirmedReason)
	}
	if c.Reason == "" {
		return errNoReason
	}
	return nil
}

// Add records that the tool named as SERVER/TOOL has an effect or a reach that its hints deny.
func (s *Session) Add(ctx context.Context, name, effect, reach string, r Remarks) ([]facts.Correction, error) {
	return s.add(ctx, name, "", effect, reach, r)
}

// add is Add for only the tool with this hash, if the hash is not empty.
func (s *Session) add(ctx context.Context, name, hash, effect, reach string, r Remarks) ([]facts.Correction, error) {
	return s.save(ctx, func(run *runs.Run) ([]corpus.CorrectionEdit, error) {
		server, tool, err := findTool(ctx, run, name, hash)
		if err != nil {
			return nil, err
		}
		edit, err := s.editOnTool(run, server, tool, facts.Correction{Decision: facts.Added, Effect: effect, Reach: reach}, r)
		if err != nil {
			return nil, err
		}
		c := &edit.Correction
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

// Accept records that the hints of each tool, named as SERVER/TOOL, are true. It also
// withdraws every accusation and lead that the tool has.
func (s *Session) Accept(ctx context.Context, names []string, r Remarks) ([]facts.Correction, error) {
	return s.accept(ctx, names, "", r)
}

// accept is Accept for only the tools with this hash, if the hash is not empty.
func (s *Session) accept(ctx context.Context, names []string, hash string, r Remarks) ([]facts.Correction, error) {
	return s.save(ctx, func(run *runs.Run) (edits []corpus.CorrectionEdit, err error) {
		for _, name := range names {
			server, tool, err := findTool(ctx, run, name, hash)
			if err != nil {
				return nil, err
			}
			accepted, err := s.editOnTool(run, server, tool, facts.Correction{Decision: facts.Accepted}, r)
			if err != nil {
				return nil, err
			}
			var standing []target
			for _, f := range tool.Findings {
				// A finding that the publisher added earlier needs no withdrawal, because saving the
				// acceptance overwrites that decision.
				replaced := f.Correction != nil && cmp.Or(f.Correction.Origin, f.Correction).SameSubject(accepted.Correction)
				if (f.Accusation() || f.Lead()) && !f.Withdrawn() && !replaced {
					standing = append(standing, target{server: server.Name, tool: tool.Name, toolHash: tool.Hash, Finding: f})
				}
			}
			withdrawals, err := s.edits(facts.Withdrawn, standing, Remarks{accepted.Correction.Reason, r.Reply})
			if err != nil {
				return nil, err
			}
			edits = append(append(edits, withdrawals...), accepted)
		}
		return edits, nil
	})
}

// editOnTool completes c, which adds a finding to the tool or accepts it. A tool has one
// such decision at most, so the edit replaces any earlier one, even one that it inherits.
func (s *Session) editOnTool(run *runs.Run, server *grading.Server, tool *grading.Tool, c facts.Correction, r Remarks) (edit corpus.CorrectionEdit, err error) {
	c.Server, c.Tool, c.ToolHash, c.Shared = server.Name, tool.Name, tool.Hash, !s.options.ThisServer
	before, beforeIsApplied := facts.Correction{}, false
	for _, old := range server.Decisions {
		if old.Correction.SameSubject(c) {
			before, beforeIsApplied, edit.Replaces = *old.Correction, old.State == grading.DecisionApplied, old.Correction
			c.Shared = c.Shared && before.Shared
		}
	}
	inherited := slices.IndexFunc(run.Corrections, func(old facts.Correction) bool {
		return old.Shared && old.Fingerprint == "" && old.ToolHash == c.ToolHash
	})
	if inherited >= 0 && edit.Replaces == nil && c.Shared && r.Reply == "" {
		before = run.Corrections[inherited]
		c.Server, edit.Replaces = before.Server, &before
	}
	if c.Decision == facts.Added {
		c.Effect, c.Reach = cmp.Or(c.Effect, before.Effect), cmp.Or(c.Reach, before.Reach)
	}
	err = complete(&c, before, beforeIsApplied, r)
	edit.Correction = c
	return edit, err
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
