package grading

import (
	"cmp"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// maxReasonLength limits how much of a publisher's reason is kept as evidence.
const maxReasonLength = 300

// decisionOn returns the last decision on a finding, or nil.
func decisionOn(decisions []*facts.Correction, fingerprint string) *facts.Correction {
	for _, c := range slices.Backward(decisions) {
		if c.Fingerprint == fingerprint {
			return c
		}
	}
	return nil
}

// publisherClaims records in s.decided the decision that counts for each risk. It returns a
// claim for each decision that confirms or adds a finding. A decision on this server comes
// before one that is inherited from an identical tool.
func (s *subject) publisherClaims(server string) (claims []evidence.Claim) {
	for _, rule := range accusations {
		risk := rule.denied
		decision, claim := s.decisionOnRisk(s.decisions, server, rule)
		if decision == nil {
			decision, claim = s.decisionOnRisk(s.inherited, server, rule)
			// Whoever cleared another server's tool had not seen how this server behaves.
			if decision != nil && decision.Decision == facts.Withdrawn && s.backedByImplementation(risk) {
				decision = nil
			}
		}
		if s.decided[risk] = decision; decision == nil || decision.Decision == facts.Withdrawn {
			continue
		}
		claim.Source, claim.Strength, claim.Where, claim.Note = evidence.Publisher, evidence.Strong, evidence.InCorpus, "checked by the publisher"
		if !s.shows(risk) {
			// The other sources did not show this, so the finding rests on the publisher's word.
			claim.Text = text.Clip(text.Line(decision.Reason), maxReasonLength)
		}
		if !slices.Contains(claims, claim) {
			claims = append(claims, claim)
		}
	}
	return claims
}

// decisionOnRisk returns the decision that applies to the rule's risk, or nil. The claim is
// what the publisher affirms, unless the decision is a withdrawal.
//
// A decision is about the tool's hint, not about one rule. So it still holds when new evidence
// or a new ruleset turns a suspicion into an accusation, or the reverse.
func (s *subject) decisionOnRisk(decisions []*facts.Correction, server string, rule *gradingRule) (*facts.Correction, evidence.Claim) {
	risk := rule.denied
	var accepted *facts.Correction
	for _, c := range slices.Backward(decisions) {
		added := evidence.Claim{Effect: evidence.ParseEffect(c.Effect), Reach: evidence.ParseReach(c.Reach)}
		if c.Decision == facts.Added && c.Tool == s.Name && added.Supports(risk) {
			return c, added
		} else if c.Decision == facts.Accepted && s.denies(risk) {
			accepted = asWithdrawal(c)
		}
	}
	decision := decisionOn(decisions, fingerprint(server, s.key, rule.ID))
	if decision != nil {
		return decision, s.confirmed(risk)
	}
	if risk == s.decidedLead() {
		decision = decisionOn(decisions, fingerprint(server, s.key, suspectedHint.ID))
	}
	// Withdrawing a suspicion or accepting the hints does not suppress evidence that proves
	// the risk by itself. Had the publisher seen that evidence, there would be a decision on
	// its accusation.
	if decision = cmp.Or(decision, accepted); decision != nil && decision.Decision == facts.Withdrawn && s.provedAlone(risk) {
		decision = nil
	}
	return decision, s.confirmed(risk)
}

// asWithdrawal turns a decision that accepts a tool's hints into the withdrawal of a finding
// on that tool.
func asWithdrawal(accepted *facts.Correction) *facts.Correction {
	c := *accepted
	c.Decision, c.Origin = facts.Withdrawn, cmp.Or(accepted.Origin, accepted)
	return &c
}

// decidedLead returns the risk that a decision on the tool's suspected-hint finding is about.
// That is the suspected risk. If the evidence has changed and none is merely suspected now, it
// is the risk that the finding was most likely about.
func (s *subject) decidedLead() evidence.Risk {
	for _, level := range [...]evidence.Level{evidence.Suspected, evidence.Shown, evidence.Plain, evidence.Doubted} {
		if risk, found := s.firstDenied(func(risk evidence.Risk) bool { return s.Risks[risk] == level }); found {
			return risk
		}
	}
	risk, _ := s.firstDenied(func(evidence.Risk) bool { return true })
	return risk
}

// upheld returns the effect or reach that a publisher asserts by confirming a finding on the
// risk.
func (s *subject) upheld(risk evidence.Risk) evidence.Claim {
	if risk == evidence.ReachesOut {
		return evidence.Claim{Reach: evidence.Open}
	}
	if claim := (evidence.Claim{Effect: s.Effect}); claim.Supports(risk) {
		return claim
	}
	return mildestWith(risk)
}

// confirmed returns what a publisher affirms by confirming a finding. If only the linear
// model named the tool's effect, the publisher is not taken to have agreed with that guess.
func (s *subject) confirmed(risk evidence.Risk) evidence.Claim {
	claim := s.upheld(risk)
	if risk == evidence.ReachesOut || slices.ContainsFunc(s.claims, func(c evidence.Claim) bool { return c.Source != evidence.Model && c.Effect == claim.Effect }) {
		return claim
	}
	return mildestWith(risk)
}

// mildestWith returns a claim of the least specific effect that has the risk.
func mildestWith(risk evidence.Risk) evidence.Claim {
	if risk == evidence.Destroys {
		return evidence.Claim{Effect: evidence.Destructive}
	}
	return evidence.Claim{Effect: evidence.Modify}
}

func (s *subject) withdrawn(risk evidence.Risk) bool {
	return s.decided[risk] != nil && s.decided[risk].Decision == facts.Withdrawn
}
