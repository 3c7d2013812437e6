package grading

import "github.com/mcpsurvey/mcpsurvey/grading/internal/audit"

// auditRules lists the audit's rules, each of which is defined beside its check.
func auditRules() []Rule {
	var rules []Rule
	for _, r := range audit.Rules() {
		rules = append(rules, Rule{
			ID: r.ID, Title: r.Title, Group: "audit", Severity: Severity(r.Severity),
			Meaning: r.Meaning, Example: r.Example, Fix: r.Fix, References: r.References,
		})
	}
	return rules
}
