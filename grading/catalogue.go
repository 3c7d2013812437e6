package grading

import (
	"slices"
	"sync"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Rule describes one kind of finding. The explain command, the rules page and SARIF help are
// all generated from these values.
type Rule struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Group is hints, advisory, review or audit.
	Group string `json:"group"`
	// Severity is the usual severity of the rule's findings. Meaning describes any exceptions.
	Severity Severity `json:"severity"`
	// Intake is the rule's severity in the review command, if that is different.
	Intake  Severity `json:"intake_severity,omitempty"`
	Meaning string   `json:"meaning"`
	Example string   `json:"example"`
	Fix     string   `json:"fix"`
	// References are suggestions for further reading. They do not claim that a standard was
	// violated.
	References []string `json:"references"`
}

// gradingRule is a rule that grading applies: its text, and what it looks for.
type gradingRule struct {
	Rule
	// verdict is the verdict that a tool gets from a finding of this rule. Most advisories
	// give none.
	verdict Verdict
	// denied is the risk that a hint falsely denies, for a rule that accuses.
	denied evidence.Risk
	// applies reports whether a tool gets a finding of this rule, and finding builds it.
	applies func(*subject) bool
	finding func(*subject) Finding
	// onServer checks a whole server. A rule sets onServer, or applies and finding, or all
	// three.
	onServer func(*manifest.Manifest, []subject) []keyedFinding
}

// gradingRules are in order of precedence: a tool gets the verdict of the first rule that
// applies and gives one.
var gradingRules = []*gradingRule{
	writeAsReadOnly, destructiveUnflagged, openWorldDenied, unannotated, destructiveAbsent, reachAbsent, overDeclaredRisk,
	suspectedHint, editNotAdditive, arbitraryExecution, egress, noScopeConstraint, exfiltrationPair,
	uniformHints, conflictingHints, invalidHint, unreviewableSchema, hiddenText,
}

// Rules lists every rule that any command can report.
func Rules() []Rule {
	rules := make([]Rule, len(gradingRules))
	for i, rule := range gradingRules {
		rules[i] = rule.Rule
		// The JSON format promises a list here, never null.
		rules[i].References = append([]string{}, rule.References...)
	}
	return slices.Concat(rules, reviewRules(), auditRules())
}

// RuleByID returns the rule with the given id, and reports whether there is one.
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
