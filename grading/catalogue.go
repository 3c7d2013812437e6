package grading

import (
	"slices"
	"sync"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Rule is what a finding's id stands for. The explain command, the rules page
// and SARIF help are all generated from these values.
type Rule struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Group is hints, advisory, review or audit.
	Group string `json:"group"`
	// Severity is the usual one; Meaning says when it differs.
	Severity Severity `json:"severity"`
	// Intake is its severity in an intake review, where that differs.
	Intake  Severity `json:"intake_severity,omitempty"`
	Meaning string   `json:"meaning"`
	Example string   `json:"example"`
	Fix     string   `json:"fix"`
	// References are pointers for further reading, never violations.
	References []string `json:"references"`
}

// gradingRule is a rule that grading applies: its text, and what it looks for.
type gradingRule struct {
	Rule
	// verdict is what a finding gives its tool. Most advisories have none.
	verdict Verdict
	// denied is the risk that a hint falsely denies, for a rule that accuses.
	denied evidence.Risk
	// A rule has one or both of these.
	onTool   func(*subject) (Finding, bool)
	onServer func(*manifest.Manifest, []subject) []keyedFinding
}

// gradingRules are in the order of their verdicts, since a tool gets the first that applies.
var gradingRules = []*gradingRule{
	writeAsReadOnly, destructiveUnflagged, openWorldDenied, unannotated, destructiveAbsent, reachAbsent, overDeclaredRisk,
	suspectedHint, editNotAdditive, arbitraryExecution, egress, noScopeConstraint, exfiltrationPair,
	uniformHints, conflictingHints, invalidHint, unreviewableSchema, hiddenText,
}

// Rules lists every rule that any command can report.
func Rules() []Rule {
	var rules []Rule
	for _, rule := range gradingRules {
		rules = append(rules, rule.Rule)
		if rule.References == nil {
			// JSON has always given a list.
			rules[len(rules)-1].References = []string{}
		}
	}
	return slices.Concat(rules, reviewRules(), auditRules())
}

// RuleByID reports false for an id that no rule has.
func RuleByID(id string) (Rule, bool) {
	rule, known := rulesByID()[id]
	return rule, known
}

var rulesByID = sync.OnceValue(func() map[string]Rule {
	rules := map[string]Rule{}
	for _, rule := range Rules() {
		rules[rule.ID] = rule
	}
	return rules
})

const (
	asiGoalHijack  = "OWASP ASI01 Agent Goal Hijack"
	asiToolMisuse  = "OWASP ASI02 Tool Misuse and Exploitation"
	asiSupplyChain = "OWASP ASI04 Agentic Supply Chain Vulnerabilities"
	asiExecution   = "OWASP ASI05 Unexpected Code Execution (RCE)"
	asiHumanTrust  = "OWASP ASI09 Human-Agent Trust Exploitation"

	mcpScopeCreep  = "OWASP MCP02:2025 Privilege Escalation via Scope Creep"
	mcpPoisoning   = "OWASP MCP03:2025 Tool Poisoning"
	mcpExecution   = "OWASP MCP05:2025 Command Injection & Execution"
	mcpOverSharing = "OWASP MCP10:2025 Context Injection & Over-Sharing"

	cosaiAccess     = "CoSAI MCP-T2 Missing or Improper Access Control"
	cosaiValidation = "CoSAI MCP-T3 Input Validation/Sanitization Failures"
	cosaiBoundary   = "CoSAI MCP-T4 Data/Control Boundary Distinction Failure"
	cosaiData       = "CoSAI MCP-T5 Inadequate Data Protection and Confidentiality Controls"
	cosaiTrust      = "CoSAI MCP-T9 Trust Boundary and Privilege Design Failures"

	euTransparency = "EU AI Act Article 13 (transparency)"
	euOversight    = "EU AI Act Article 14 (human oversight)"
	euRobustness   = "EU AI Act Article 15 (robustness and cybersecurity)"

	nistOversight  = "NIST AI RMF MAP 3.5 (human oversight)"
	nistThirdParty = "NIST AI RMF MAP 4.1 (third-party components)"
	nistSecurity   = "NIST AI RMF MEASURE 2.7 (security and resilience)"
	nistPrivacy    = "NIST AI RMF MEASURE 2.10 (privacy)"
)

func inGroup(group string, rules []Rule) []Rule {
	for i := range rules {
		rules[i].Group = group
	}
	return rules
}
