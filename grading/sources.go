package grading

import (
	"cmp"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/observed"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// subjects gathers what every source says of each tool, and sorts the tools by name.
func (g *Grader) subjects(m *manifest.Manifest) []subject {
	subjects := make([]subject, len(m.Tools))
	blind := make([]derive.Tool, len(m.Tools))
	for i := range m.Tools {
		t := &m.Tools[i]
		subjects[i] = subject{Tool: t, schema: t.Schema(), hash: t.Raw.Hash(), confirmedOnly: g.confirmedOnly}
		blind[i] = derive.Tool{Name: t.Name, Description: t.Description, Parameters: subjects[i].schema.Parameters}
	}
	seen := observedClaims(m.Observation)
	for i, result := range g.deriver.Server(blind) {
		s := &subjects[i]
		s.claims, s.exposure = append(append(result.Claims, seen[s.Name]...), g.opinions.claims(s.hash)...), result.Exposure
		s.claims = append(s.claims, g.opinions.codeClaims(s, m.Code)...)
		s.decisions = g.decisions(m.Server, s.hash)
	}
	slices.SortFunc(subjects, func(a, b subject) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.hash, b.hash))
	})
	namesakes := 0
	for i := range subjects {
		s := &subjects[i]
		if namesakes++; i == 0 || subjects[i-1].Name != s.Name {
			namesakes = 0
		}
		s.key, s.Conclusion = fingerprintKey(s.Name, namesakes), evidence.Combine(s.claims)
		s.check = g.stratify(m.Server, s)
		// A decision confirms what the other sources concluded, so their claims are combined
		// first, and then again with the publisher's.
		if s.inherited = g.inherited(m.Server, s); s.decisions != nil || s.inherited != nil {
			s.claims = append(s.claims, s.publisherClaims(m.Server)...)
			s.Conclusion = evidence.Combine(s.claims)
		}
	}
	return subjects
}

// observedClaims returns what the recorded calls show, by tool name.
func observedClaims(o *manifest.Observation) map[string][]evidence.Claim {
	if o == nil {
		return nil
	}
	claims := map[string][]evidence.Claim{}
	for _, tool := range o.Tools {
		for _, sighting := range observed.Judge(tool) {
			claims[tool.Name] = append(claims[tool.Name], sighting.Claim)
		}
	}
	return claims
}
