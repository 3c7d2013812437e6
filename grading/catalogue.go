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

func inGroup(group string, rules []Rule) []Rule {
	for i := range rules {
		rules[i].Group = group
	}
	return rules
}
