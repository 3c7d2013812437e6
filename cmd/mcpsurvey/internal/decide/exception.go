package decide

import (
	"context"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// choose returns the edits that record a choice. A decision that covers identical tools in
// several servers is stored under just one of them. If the choice overwrites it for that
// server alone, choose adds an edit that moves it to another, so that it still covers the
// rest.
func (s *Session) choose(ctx context.Context, run *runs.Run, c Choice) ([]corpus.CorrectionEdit, error) {
	edits, err := s.editsFor(ctx, run, c)
	var displaced []facts.Correction
	for _, edit := range edits {
		old := edit.Replaces
		storesShared := old != nil && old.Shared && old.Origin == nil
		if storesShared && !edit.Correction.Shared && edit.Correction.Decision != old.Decision {
			displaced = append(displaced, *old)
		}
	}
	if err != nil || len(displaced) == 0 {
		return edits, err
	}
	x, err := survey.FromRun(run)
	if err != nil {
		return nil, err
	}
	taken := corpus.ApplyEdits(run.Corrections, edits)
	for server := range x.Servers(ctx, &err) {
		displaced = slices.DeleteFunc(displaced, func(old facts.Correction) bool {
			moved, inherits := inheritedBy(server, old)
			if !inherits || slices.ContainsFunc(taken, moved.SameSubject) {
				return false
			}
			// The reason is replaced, because it may describe a server that is under embargo.
			if slices.Contains(survey.Embargoed(run), old.Server) {
				moved.Reason = confirmedReason
			}
			edits = append(edits, corpus.CorrectionEdit{Correction: moved})
			return true
		})
		if len(displaced) == 0 {
			break
		}
	}
	return edits, err
}

// inheritedBy rewrites another server's shared decision so that this server can store it.
func inheritedBy(server *grading.Server, shared facts.Correction) (c facts.Correction, inherits bool) {
	c = shared
	c.Server, c.Reply = server.Name, ""
	if shared.Fingerprint == "" {
		return c, slices.ContainsFunc(server.Tools, func(t grading.Tool) bool { return t.Hash == shared.ToolHash })
	}
	for _, f := range server.AllFindings() {
		if own := f.Correction; own != nil && own.Origin != nil && own.Origin.SameSubject(shared) {
			c.Fingerprint = own.Fingerprint
			return c, true
		}
	}
	return c, false
}
