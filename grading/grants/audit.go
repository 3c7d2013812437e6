package grants

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
)

// An auditor holds everything that the checks look at, and collects their findings.
type auditor struct {
	Options
	// now is the repository's present state. was is its earlier state, or nil if none was
	// given.
	now, was *state
	// joined holds the servers that the repository enables or allows, each with its capture,
	// and unasked those of their tools that run without a prompt. Both are empty without a
	// survey, so the checks that need one then find nothing.
	joined   []joinedServer
	unasked  []joinedTool
	findings []Finding
	seen     map[string]bool
}

// checkPresent applies the audit rules in grading.Rules that need no earlier state.
func (a *auditor) checkPresent() {
	a.report("auto-approved-side-effect", a.autoApprovedSideEffect())
	a.report("wildcard-allow", a.wildcardAllow())
	a.report("wildcard-tools", a.wildcardTools())
	a.report("secret-passthrough", a.secretPassthrough())
	a.report("unpinned-server", a.unpinnedServer())
	a.report("unreviewable", a.unreviewable())
	a.report("unverified-tool", a.unverifiedTool())
	a.report("version-mismatch", a.versionMismatch())
	a.report("ignored-rule", a.ignoredRule())
	a.report("unreadable-config", a.unreadableConfig())
	a.report("unread-setting", a.unreadSetting())
}

// checkChanges applies the audit rules that compare the repository with its earlier state.
func (a *auditor) checkChanges() {
	rules := compareRules(a.was, a.now)
	a.reportDrift("server-added", a.serverAdded())
	a.reportDrift("server-changed", a.serverChanged())
	a.reportDrift("allow-expanded", rules.granted)
	a.reportDrift("deny-removed", rules.lifted)
	a.reportDrift("hook-changed", a.hookChanged())
	a.reportDrift("workflow-write-added", a.workflowWriteAdded())
	a.reportDrift("permission-expanded", a.permissionExpanded())
	a.reportDrift("unread-changed", a.unreadChanged())
	a.report("grant-narrowed", a.grantNarrowed(rules.narrowed))
}

// report completes the findings of one rule, and keeps those that are not repeats.
func (a *auditor) report(ruleID string, found []finding) {
	rule, _ := grading.RuleByID(ruleID)
	for _, f := range found {
		identity := []string{rule.ID, f.File, string(f.Host), string(f.Server), string(f.Tool), f.detail}
		f.Rule, f.Fingerprint = rule.ID, text.ShortHash(strings.Join(identity, "\x00"), 8)
		f.Severity = cmp.Or(f.Severity, rule.Severity)
		if !a.seen[f.Fingerprint] {
			a.seen[f.Fingerprint] = true
			a.findings = append(a.findings, f.Finding)
		}
	}
}

// reportDrift is like report, but also marks each finding as a widening of the grants.
func (a *auditor) reportDrift(ruleID string, found []finding) {
	for i := range found {
		found[i].Drift = true
	}
	a.report(ruleID, found)
}

// A finding is a Finding that a check is building. If the check sets no severity, the rule's applies.
type finding struct {
	Finding
	// detail goes into the fingerprint, to tell apart findings that agree in every other field.
	detail string
}

func aboutPlace(place facts.Place, host facts.Host, detail string) finding {
	return finding{Finding{Place: place, Host: grading.Optional(host)}, detail}
}

func aboutServer(s *facts.Server) finding { return aboutPlace(s.Place, s.Host, "").onServer(s.Name) }

func aboutRule(r *facts.Rule) finding {
	f := aboutPlace(r.Place, r.Host, string(r.Action)+" "+r.Text)
	if !strings.Contains(r.Server, "*") {
		f = f.onServer(r.Server)
	}
	if !strings.Contains(r.Tool, "*") {
		f = f.onTool(r.Tool)
	}
	return f
}

func (f finding) onServer(name string) finding {
	f.Server = grading.Optional(name)
	return f
}

func (f finding) onTool(name string) finding {
	f.Tool = grading.Optional(name)
	return f
}

func (f finding) says(message string) finding {
	f.Message = message
	return f
}

func (f finding) at(severity grading.Severity) finding {
	f.Severity = severity
	return f
}

func quote(s string) string { return `"` + text.Clip(s, 160) + `"` }

// maxListed is how many names a message lists before it counts the rest.
const maxListed = 12

// describe returns the words by which a finding's message refers to a rule.
func describe(r *facts.Rule) string {
	if r.Action == facts.SetMode || r.Mode != "" || strings.Contains(r.Text, " = ") && r.Builtin != facts.Shell {
		return quote(r.Text)
	}
	return "the " + string(r.Action) + " rule " + quote(r.Text)
}

// when returns the end of a sentence about a rule: the rule's condition, if it has one, and a
// full stop.
func when(r *facts.Rule) string {
	if r == nil || r.When == "" {
		return "."
	}
	return ", " + r.When + "."
}

// hasProblem reports whether the file, or a folder above it, could not be read whole.
func (s *state) hasProblem(file string) bool {
	return slices.ContainsFunc(s.Problems, func(p facts.Problem) bool { return strings.HasPrefix(file, strings.Split(p.File, "*")[0]) })
}
