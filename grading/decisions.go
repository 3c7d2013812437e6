package grading

import (
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// decisionOn returns the last decision on a finding, or nil.
func decisionOn(decisions []*facts.Correction, fingerprint string) *facts.Correction {
	for _, c := range slices.Backward(decisions) {
		if c.Fingerprint == fingerprint {
			return c
		}
	}
	return nil
}

// publisherClaims settles which decision stands on each risk, and returns the
// claims of those that uphold one. A decision is on the tool's hint, so it holds
// when new evidence or a new ruleset turns a lead into an accusation, or back.
func (s *subject) publisherClaims(server string) (claims []evidence.Claim) {
	onLead := decisionOn(s.decisions, fingerprint(server, s.key, suspectedHint.ID))
	leadRisk := s.decidedLead()
	for _, rule := range accusations {
		risk := rule.denied
		decision := decisionOn(s.decisions, fingerprint(server, s.key, rule.ID))
		// To dismiss a suspicion is not to have weighed a proof.
		overtaken := onLead != nil && onLead.Decision == facts.Withdrawn && s.backedBy(evidence.Observed, risk)
		if decision == nil && risk == leadRisk && !overtaken {
			decision = onLead
		}
		claim := s.upheld(risk)
		for _, c := range s.decisions {
			added := evidence.Claim{Effect: evidence.ParseEffect(c.Effect), Reach: evidence.ParseReach(c.Reach)}
			if c.Decision == facts.Added && c.Tool == s.Name && added.Supports(risk) {
				decision, claim = c, added
			}
		}
		if s.decided[risk] = decision; decision == nil || decision.Decision == facts.Withdrawn {
			continue
		}
		claim.Source, claim.Strength, claim.Where, claim.Note = evidence.Publisher, evidence.Strong, evidence.InCorpus, "checked by the publisher"
		if !slices.Contains(claims, claim) {
			claims = append(claims, claim)
		}
	}
	return claims
}

// decidedLead is the risk that a decision on the tool's lead is about: the one
// that is suspected, or else the one that is likeliest to have been.
func (s *subject) decidedLead() evidence.Risk {
	for _, level := range [...]evidence.Level{evidence.Suspected, evidence.Shown, evidence.Plain} {
		if risk, found := s.firstDenied(func(risk evidence.Risk) bool { return s.Risks[risk] == level }); found {
			return risk
		}
	}
	risk, _ := s.firstDenied(func(evidence.Risk) bool { return true })
	return risk
}

// upheld is what a person affirms by confirming a finding on a risk.
func (s *subject) upheld(risk evidence.Risk) evidence.Claim {
	if risk == evidence.ReachesOut {
		return evidence.Claim{Reach: evidence.Open}
	}
	if claim := (evidence.Claim{Effect: s.Effect}); claim.Supports(risk) {
		return claim
	}
	if risk == evidence.Destroys {
		return evidence.Claim{Effect: evidence.Destructive}
	}
	return evidence.Claim{Effect: evidence.Modify}
}

func (s *subject) withdrawn(risk evidence.Risk) bool {
	return s.decided[risk] != nil && s.decided[risk].Decision == facts.Withdrawn
}
