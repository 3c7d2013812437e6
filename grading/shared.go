package grading

import (
	"fmt"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// This file applies a decision on one server's tool to identical tools in other servers.

// reasonUnderEmbargo replaces the reason of a decision that is inherited from a server under
// embargo, since the publisher's own words may name that server or describe its flaw.
const reasonUnderEmbargo = "The publisher checked a tool with the same definition."

// Shareable reports whether a decision on the finding can cover identical tools in other
// servers. It can for an accusation or a suspicion that does not rest on one server's code or
// observed behaviour.
func (f *Finding) Shareable() bool {
	restsOnImplementation := slices.Contains(f.Basis, evidence.Code.String()) || slices.Contains(f.Basis, evidence.Observed.String())
	return (f.Accusation() || f.Lead()) && !restsOnImplementation
}

// FingerprintOn returns the fingerprint that the finding has on a tool of another server.
func (f *Finding) FingerprintOn(server, tool string) string {
	return fingerprint(server, fingerprintKey(tool, 0), f.Rule)
}

// fingerprintKey identifies a tool within its server. Namesakes is the number of tools
// before it that have the same name.
func fingerprintKey(tool string, namesakes int) string {
	return fmt.Sprint("tool ", namesakes, " ", tool)
}

func (s *subject) backedByImplementation(risk evidence.Risk) bool {
	return slices.ContainsFunc(s.claims, func(c evidence.Claim) bool { return c.Source.SeesImplementation() && c.Supports(risk) })
}

// inherited returns the shared decisions on tools that are identical to s, each rewritten
// as if it had been made on this server. Withdrawals come last, so that they win a conflict.
func (g *Grader) inherited(server string, s *subject) []*facts.Correction {
	var others, withdrawals []*facts.Correction
	for _, origin := range g.shared[s.hash] {
		if origin.Server == server || resolve(origin, s.hash, g.at) != causeApplied {
			continue
		}
		// A maintainer's reply is dropped, so that it is not attributed to another server's
		// maintainer.
		c := *origin
		c.Server, c.Reply, c.Origin = server, "", origin
		if g.embargoed[origin.Server] {
			c.Reason = reasonUnderEmbargo
		}
		if origin.Fingerprint != "" {
			c.Fingerprint = s.ownFingerprint(server, origin)
		}
		if c.Decision == facts.Withdrawn {
			withdrawals = append(withdrawals, &c)
		} else {
			others = append(others, &c)
		}
	}
	return append(others, withdrawals...)
}

// ownFingerprint returns the fingerprint on this server of the accusation or lead that another
// server's decision is about. It is empty if the decision is about some other finding.
func (s *subject) ownFingerprint(server string, origin *facts.Correction) string {
	for _, rule := range append([]*gradingRule{suspectedHint}, accusations...) {
		for _, key := range []string{s.key, fingerprintKey(s.Name, 0)} {
			if fingerprint(origin.Server, key, rule.ID) == origin.Fingerprint {
				return fingerprint(server, s.key, rule.ID)
			}
		}
	}
	return ""
}
