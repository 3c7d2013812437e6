package grants

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
)

// A need is an input that a check requires besides the repository's files.
type need int

const (
	captures need = 1 << iota
	earlierState
)

// checks pairs each audit rule in grading.Rules with the code that applies it.
var checks = []struct {
	rule  string
	run   func(*auditor) []finding
	needs need
	// drift is true if every finding of the rule shows that the grants have widened.
	drift bool
}{
	{rule: "auto-approved-side-effect", run: (*auditor).autoApprovedSideEffect, needs: captures},
	{rule: "wildcard-allow", run: (*auditor).wildcardAllow},
	{rule: "wildcard-tools", run: (*auditor).wildcardTools},
	{rule: "secret-passthrough", run: (*auditor).secretPassthrough},
	{rule: "unpinned-server", run: (*auditor).unpinnedServer},
	{rule: "unreviewable", run: (*auditor).unreviewable, needs: captures},
	{rule: "unverified-tool", run: (*auditor).unverifiedTool, needs: captures},
	{rule: "version-mismatch", run: (*auditor).versionMismatch, needs: captures},
	{rule: "ignored-rule", run: (*auditor).ignoredRule},
	{rule: "unreadable-config", run: (*auditor).unreadableConfig},
	{rule: "unread-setting", run: (*auditor).unreadSetting},
	{rule: "server-added", run: (*auditor).serverAdded, needs: earlierState, drift: true},
	{rule: "server-changed", run: (*auditor).serverChanged, needs: earlierState, drift: true},
	{rule: "allow-expanded", run: (*auditor).allowExpanded, needs: earlierState, drift: true},
	{rule: "deny-removed", run: (*auditor).denyRemoved, needs: earlierState, drift: true},
	{rule: "hook-changed", run: (*auditor).hookChanged, needs: earlierState, drift: true},
	{rule: "workflow-write-added", run: (*auditor).workflowWriteAdded, needs: earlierState, drift: true},
	{rule: "permission-expanded", run: (*auditor).permissionExpanded, needs: captures | earlierState, drift: true},
	{rule: "unread-changed", run: (*auditor).unreadChanged, needs: earlierState, drift: true},
	{rule: "grant-narrowed", run: (*auditor).grantNarrowed, needs: earlierState},
}

// An auditor holds everything that the checks look at.
type auditor struct {
	Options
	// available says which of the optional inputs were given.
	available need
	// now is the repository's present state. was is its earlier state, or nil if none was
	// given.
	now, was *state
	joined   []joinedServer
	// changes is worked out once, because three checks read it.
	changes ruleChanges
}

// findings runs every check whose inputs are available.
func (a *auditor) findings() []Finding {
	all, seen := []Finding{}, map[string]bool{}
	for _, check := range checks {
		if check.needs&^a.available != 0 {
			continue
		}
		rule, _ := grading.RuleByID(check.rule)
		for _, f := range check.run(a) {
			identity := []string{rule.ID, f.File, string(f.Host), string(f.Server), string(f.Tool), f.detail}
			f.Rule, f.Fingerprint = rule.ID, text.ShortHash(strings.Join(identity, "\x00"), 8)
			f.Severity, f.Drift = cmp.Or(f.Severity, rule.Severity), f.Drift || check.drift
			if !seen[f.Fingerprint] {
				seen[f.Fingerprint] = true
				all = append(all, f.Finding)
			}
		}
	}
	return all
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
