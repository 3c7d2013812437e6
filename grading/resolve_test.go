package grading_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func TestResolutionOfADecision(t *testing.T) {
	now := time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)
	grade := func(description string, decisions ...facts.Correction) grading.Server {
		m, err := manifest.Parse("notes", fmt.Appendf(nil, `[{"name":"delete_note","description":%q,"annotations":{"readOnlyHint":true}}]`, description))
		if err != nil {
			t.Fatal(err)
		}
		g, err := grading.New(grading.Options{Corrections: decisions, At: now})
		if err != nil {
			t.Fatal(err)
		}
		return g.Server(m)
	}
	const checked, reworded = "Delete a note permanently.", "Delete a note permanently, at once."
	tool := grade(checked).Tools[0]
	withdrawal := facts.Correction{Server: "notes", Tool: tool.Name, Fingerprint: tool.Findings[0].Fingerprint, ToolHash: tool.Hash, Decision: facts.Withdrawn}

	for name, tc := range map[string]struct {
		edit    func(*facts.Correction)
		state   string
		warning string
	}{
		"as made":           {func(*facts.Correction) {}, "applied", ""},
		"expires later":     {func(c *facts.Correction) { c.Expires = now.Add(time.Second) }, "applied", ""},
		"expires now":       {func(c *facts.Correction) { c.Expires = now }, "expired", "has expired"},
		"another content":   {func(c *facts.Correction) { c.ToolHash = "0" }, "lapsed", "the tool has changed"},
		"no hash":           {func(c *facts.Correction) { c.ToolHash = "" }, "lapsed", "needs tool_hash"},
		"mistyped":          {func(c *facts.Correction) { c.Fingerprint, c.Tool = "0", "" }, "lapsed", "no finding has that fingerprint"},
		"withdrawn, gone":   {func(c *facts.Correction) { c.Fingerprint = "0" }, "lapsed", ""},
		"confirmed, gone":   {func(c *facts.Correction) { c.Fingerprint, c.Decision = "0", facts.Confirmed }, "lapsed", "no longer gives"},
		"added, not denied": {func(c *facts.Correction) { c.Fingerprint, c.Decision, c.Reach = "", facts.Added, "open" }, "lapsed", "do not understate"},
	} {
		c := withdrawal
		tc.edit(&c)
		s := grade(checked, c)
		r, warning := s.Decisions[0], strings.Join(grading.DecisionWarnings([]grading.Server{s}, nil), "\n")
		applied, expired := tc.state == "applied", tc.state == "expired"
		if r.Applied() != applied || r.Expired() != expired || (r.Reason == "") != applied || s.Tools[0].Findings[0].Withdrawn() != applied {
			t.Errorf("%s: got %+v and the verdict %s", name, r, s.Tools[0].Verdict)
		}
		if !strings.Contains(warning, tc.warning) || (warning == "") != (tc.warning == "") {
			t.Errorf("%s: the warning is %q, want %q", name, warning, tc.warning)
		}
	}

	if warnings := grading.DecisionWarnings([]grading.Server{grade(checked, withdrawal), grade(reworded, withdrawal)}, nil); warnings != nil {
		t.Errorf("a decision that is applied to one of two versions gave %q", warnings)
	}
}
