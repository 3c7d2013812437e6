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

// confirmedReason is the default reason for confirming a finding or accepting a tool's hints.
// Those decisions only agree with the grader or the server, so they need no explanation.
const confirmedReason = "Checked by the publisher."

// Remarks are the texts published with a decision. An empty field may be filled in from the
// decision that the new one replaces.
type Remarks struct {
	Reason, Reply string
}

// A Choice is one decision of the publisher's, on any number of findings or tools.
type Choice struct {
	Decision facts.Decision
	// Subjects say what is decided. To confirm or withdraw findings, they are fingerprints or
	// group ids, and cover every version of the server that has those findings. To accept
	// tools or add a finding, they name tools as SERVER/TOOL.
	Subjects []string
	// Effect and Reach say what a tool really does and how far it can go, contrary to its
	// hints. They are used only to add a finding.
	Effect, Reach string
	Remarks
	// shown has the hashes of the tool definitions that a person saw before choosing. Unless
	// it is nil, the choice applies only to those definitions.
	shown []string
}

func (c Choice) covers(toolHash string) bool {
	return c.shown == nil || slices.Contains(c.shown, toolHash)
}

// editsFor works out the edits that record a choice, from a run that has the corpus's current decisions.
func (s *Session) editsFor(ctx context.Context, run *runs.Run, c Choice) (edits []corpus.CorrectionEdit, err error) {
	if c.Decision == facts.Confirmed || c.Decision == facts.Withdrawn {
		targets, err := findTargets(ctx, run, c.Subjects)
		if err != nil {
			return nil, err
		}
		return s.edits(c.Decision, slices.DeleteFunc(targets, func(t target) bool { return !c.covers(t.toolHash) }), c.Remarks)
	}
	for _, name := range c.Subjects {
		server, tool, err := findTool(ctx, run, name, c.covers)
		if err != nil {
			return nil, err
		}
		edit, err := s.editOnTool(run, server, tool, facts.Correction{Decision: c.Decision, Effect: c.Effect, Reach: c.Reach}, c.Remarks)
		if err != nil {
			return nil, err
		}
		var withdrawals []corpus.CorrectionEdit
		if c.Decision == facts.Added {
			err = checkAddition(&edit, run, server)
		} else {
			withdrawals, err = s.edits(facts.Withdrawn, overruled(server, tool, edit.Correction), Remarks{edit.Correction.Reason, c.Reply})
		}
		if err != nil {
			return nil, err
		}
		edits = append(append(edits, withdrawals...), edit)
	}
	return edits, nil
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

// scope returns the target on which a decision is to be stored, and whether that decision also
// covers identical tools in other servers. If the finding was decided before, the new decision
// is by default shared only if the old one was.
func (t target) scope(thisServer, hasReply bool) (stored target, shared bool) {
	if t.Correction == nil {
		return t, !thisServer && t.Shareable()
	}
	if origin := t.Correction.Origin; origin != nil && origin.Server == t.server {
		t.Correction = origin
	} else if origin != nil && (thisServer || hasReply) {
		// The earlier decision was shared from another server. This server now gets its own,
		// which starts as a copy of that one.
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
	// A finding that the publisher added exists only through that decision, so confirming it
	// must be stored as adding it again.
	publishersOwn := before.Decision == facts.Added && (t.Correction != nil || slices.Equal(t.Basis, []string{"publisher"}))
	if decision == facts.Confirmed && publishersOwn {
		c.Decision, c.Fingerprint, c.Effect, c.Reach = facts.Added, "", before.Effect, before.Reach
	}
	err := complete(&c, before, t.Correction != nil, r)
	return corpus.CorrectionEdit{Correction: c, Replaces: t.Correction}, err
}

// complete fills in c's reason, reply and expiry date from the remarks, or else from the
// earlier decision. The old reason and date are kept only if the decision is the same, and the
// old reply only if the tool is unchanged.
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

// overruled returns the findings of false or suspected hints that must be withdrawn when the
// publisher accepts a tool's hints as true.
func overruled(server *grading.Server, tool *grading.Tool, acceptance facts.Correction) (targets []target) {
	for _, f := range tool.Findings {
		// A finding that the publisher added earlier needs no withdrawal, because saving the
		// acceptance overwrites that decision.
		replaced := f.Correction != nil && cmp.Or(f.Correction.Origin, f.Correction).SameSubject(acceptance)
		if (f.Accusation() || f.Lead()) && !f.Withdrawn() && !replaced {
			targets = append(targets, target{server: server.Name, tool: tool.Name, toolHash: tool.Hash, Finding: f})
		}
	}
	return targets
}

// editOnTool completes c, which either adds a finding to the tool or accepts its hints as
// true. A tool has at most one such decision, so the edit replaces any earlier one, even one
// shared from an identical tool in another server.
func (s *Session) editOnTool(run *runs.Run, server *grading.Server, tool *grading.Tool, c facts.Correction, r Remarks) (edit corpus.CorrectionEdit, err error) {
	c.Server, c.Tool, c.ToolHash, c.Shared = server.Name, tool.Name, tool.Hash, !s.options.ThisServer
	before, beforeIsApplied := facts.Correction{}, false
	for _, old := range server.Decisions {
		if old.Correction.SameSubject(c) {
			before, beforeIsApplied, edit.Replaces = *old.Correction, old.Applied(), old.Correction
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

// checkAddition returns an error if the edit would not produce a finding that a hint is false.
// If the publisher withdrew that same finding earlier, the edit is made to replace the
// withdrawal.
func checkAddition(edit *corpus.CorrectionEdit, run *runs.Run, server *grading.Server) error {
	record, added := run.Record, edit.Correction
	record.Corrections = []facts.Correction{added}
	grader, err := survey.Grader(&record)
	if err != nil {
		return err
	}
	var accusations []string
	regraded := grader.Server(server.Capture)
	for _, f := range regraded.AllFindings() {
		if f.Accusation() && f.Correction != nil {
			accusations = append(accusations, f.Fingerprint)
		}
	}
	if len(accusations) == 0 {
		return fmt.Errorf("the hints of %s/%s do not deny that, so there is no finding to add; a false hint is readOnlyHint on a tool that writes, "+
			"destructiveHint false on one that destroys or executes, or openWorldHint false on one whose reach is open", server.Name, added.Tool)
	}
	for _, old := range server.Decisions {
		if old := old.Correction; edit.Replaces == nil && old.ToolHash == added.ToolHash && old.Decision == facts.Withdrawn && slices.Contains(accusations, old.Fingerprint) {
			edit.Replaces = old
		}
	}
	return nil
}
