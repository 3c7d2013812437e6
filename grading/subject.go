package grading

import (
	"cmp"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/rules"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// subject is a tool with everything that the rules judge it on.
type subject struct {
	*manifest.Tool
	evidence.Conclusion
	claims   []evidence.Claim
	exposure rules.Exposure
	schema   manifest.Schema
	// hash is the tool's content hash. key identifies the tool within its server, even among
	// tools of the same name, and goes into fingerprints.
	hash, key string

	confirmedOnly bool
	// decisions are the publisher's decisions that hold for the tool as it is now. decided has
	// the one that applies to each risk.
	decisions []*facts.Correction
	decided   [3]*facts.Correction
	// inherited are the decisions on identical tools in other servers.
	inherited []*facts.Correction
	check     Check

	graded *Tool
}

// grade applies each rule, and fills in t.
func (s *subject) grade(server string, t *Tool) {
	slices.SortStableFunc(s.claims, func(a, b evidence.Claim) int { return cmp.Or(s.dissent(&a)-s.dissent(&b), a.Compare(&b)) })
	*t = Tool{
		Name: s.Name, Effect: s.Effect.String(), Reach: s.Reach.String(),
		Confidence: s.EffectConfidence.String(), ReachConfidence: s.ReachConfidence.String(),
		Declared: s.Hints, Admissible: s.PlainlyReads && s.readWhole(), Hash: s.hash, Findings: []Finding{}, Source: s.Tool, Schema: new(s.schema),
		Evidence: s.evidence(func(c *evidence.Claim) bool {
			return c.Effect != evidence.UnknownEffect || c.Reach == evidence.UnknownReach
		}),
		ReachEvidence: s.evidence(func(c *evidence.Claim) bool { return c.Reach != evidence.UnknownReach }),
	}
	s.graded = t
	for _, rule := range gradingRules {
		if rule.applies == nil || !rule.applies(s) {
			continue
		}
		f := rule.finding(s)
		f.Rule = rule.ID
		f = f.Complete(server, s.key)
		// A suspicion that is reported in place of an unconfirmed accusation needs a new
		// decision, even if a weaker suspicion was withdrawn before.
		if !f.Lead() || !s.awaitsReview() {
			f.Correction = cmp.Or(f.Correction, decisionOn(s.decisions, f.Fingerprint))
		}
		if !f.Withdrawn() {
			t.Verdict = cmp.Or(t.Verdict, rule.verdict)
		}
		t.Findings = append(t.Findings, f)
	}
	t.Check = s.check
	t.Check.Outcome = s.outcome()
	if t.Verdict == "" {
		if t.Verdict = Uncertain; s.bearsOutHints() {
			t.Verdict = Consistent
		}
	}
}

// dissent is 0 for a claim that agrees with the conclusion, and grows with the distance from it.
func (s *subject) dissent(c *evidence.Claim) int {
	switch {
	case c.Effect == evidence.UnknownEffect && c.Reach != s.Reach, c.Effect != evidence.UnknownEffect && c.Effect.Writes() != s.Effect.Writes():
		return 2
	case c.Effect != evidence.UnknownEffect && c.Effect.Destroys() != s.Effect.Destroys():
		return 1
	}
	return 0
}

// readWhole reports whether all of the tool's name and schema could be read. If not, its hints
// cannot be called consistent.
func (s *subject) readWhole() bool { return !s.schema.Partial && !s.NameMasked() }

// bearsOutHints reports whether the evidence supports the hints of a tool that has no finding
// against it. The tool is consistent if it does, and uncertain if not.
func (s *subject) bearsOutHints() bool {
	doubted := s.anyDenied(func(risk evidence.Risk) bool { return s.Risks[risk] == evidence.Doubted && !s.withdrawn(risk) })
	switch {
	case !s.readWhole(), doubted:
		return false
	case isTrue(s.Hints.ReadOnly):
		return s.Reads || s.withdrawn(evidence.Writes)
	case s.Reads:
		// The tool seems to read. If its hints say that it writes, weak evidence can neither
		// confirm nor refute them.
		return s.PlainlyReads || !isFalse(s.Hints.ReadOnly) && !isTrue(s.Hints.Destructive)
	case isFalse(s.Hints.Destructive):
		return s.shows(evidence.Writes) || s.withdrawn(evidence.Destroys)
	}
	// These hints do not make the tool look safer, so a suspected write is enough to agree
	// with them.
	return s.Risks[evidence.Writes] >= evidence.Doubted
}

func isTrue(hint *bool) bool  { return hint != nil && *hint }
func isFalse(hint *bool) bool { return hint != nil && !*hint }

// silentOnWrites reports whether the hints leave a host to guess whether the tool writes.
func silentOnWrites(h manifest.Hints) bool { return h.ReadOnly == nil && h.Destructive == nil }

// denies reports whether the hints say that the tool does not have a risk. A tool that claims
// to be read-only is not also counted as denying that it destroys, so that one false claim
// gives one finding.
func (s *subject) denies(risk evidence.Risk) bool {
	return [...]bool{
		evidence.Writes:     isTrue(s.Hints.ReadOnly),
		evidence.Destroys:   !isTrue(s.Hints.ReadOnly) && isFalse(s.Hints.Destructive),
		evidence.ReachesOut: isFalse(s.Hints.OpenWorld),
	}[risk]
}

// firstDenied returns the most serious risk that the hints deny and for which passes returns
// true.
func (s *subject) firstDenied(passes func(evidence.Risk) bool) (risk evidence.Risk, found bool) {
	for risk := range evidence.Risk(len(s.Risks)) {
		if s.denies(risk) && passes(risk) {
			return risk, true
		}
	}
	return 0, false
}

func (s *subject) anyDenied(passes func(evidence.Risk) bool) bool {
	_, found := s.firstDenied(passes)
	return found
}

// shows reports whether the tool has a risk, firmly enough to say so in public.
func (s *subject) shows(risk evidence.Risk) bool { return s.Risks[risk] >= evidence.Shown }

// does reports whether the tool has one of the effects, firmly enough to say so in public.
func (s *subject) does(effects ...evidence.Effect) bool {
	return s.EffectConfidence >= evidence.Fair && slices.Contains(effects, s.Effect)
}

// provedAlone reports whether an observed act or the code shows the risk without help from the tool's text.
func (s *subject) provedAlone(risk evidence.Risk) bool {
	return slices.ContainsFunc(s.claims, func(c evidence.Claim) bool {
		return c.Source.SeesImplementation() && c.Strength == evidence.Strong && c.Supports(risk)
	})
}

func (s *subject) evidence(wanted func(*evidence.Claim) bool) []Evidence {
	count := 0
	for i := range s.claims {
		if wanted(&s.claims[i]) {
			count++
		}
	}
	all := make([]Evidence, 0, count)
	for i := range s.claims {
		if c := &s.claims[i]; wanted(c) {
			all = append(all, Evidence{Source: c.Source.String(), Rule: c.Rule, Where: c.Where, Path: c.Path, Text: c.Text, Note: c.Note})
		}
	}
	return all
}

func (s *subject) label() string {
	if s.Name == "" {
		return "A tool with no name"
	}
	return text.Clip(s.Name, 128)
}
