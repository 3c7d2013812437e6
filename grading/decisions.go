package grading

import (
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
// claim for each decision that confirms or adds a finding.
//
// A decision is about the tool's hint, not about one rule. So it still holds when new evidence
// or a new ruleset turns a lead into an accusation, or the reverse.
func (s *subject) publisherClaims(server string) (claims []evidence.Claim) {
	onLead := decisionOn(s.decisions, fingerprint(server, s.key, suspectedHint.ID))
	leadRisk := s.decidedLead()
	for _, rule := range accusations {
		risk := rule.denied
		decision := decisionOn(s.decisions, fingerprint(server, s.key, rule.ID))
		// A withdrawn lead does not suppress an act that accuses by itself. Such an act is never
		// a mere lead, so the publisher had not seen it.
		observedSince := onLead != nil && onLead.Decision == facts.Withdrawn && s.provedAlone(risk)
		if decision == nil && risk == leadRisk && !observedSince {
			decision = onLead
		}
		claim := s.confirmed(risk)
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

// decidedLead returns the risk that a decision on the tool's lead is about. That is the
// suspected risk. If the evidence has changed and none is merely suspected now, it is the risk
// that the lead was most likely about.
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
