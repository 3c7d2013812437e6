// Package audit holds the rules that judge a repository's grants, each as one
// value with its text, severity and check. It stands below package grading, which
// lists the rules, and package grants, which runs them.
package audit

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"sync"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Rule is one thing that an audit objects to. Its texts are those of grading.Rule.
type Rule struct {
	ID, Title             string
	Severity              Severity
	Meaning, Example, Fix string
	References            []string

	needs need
	// drift says that each finding shows grants to have widened.
	drift bool
	check func(*auditor) []Finding
}

// A need is what a rule's check must have besides the repository's files.
type need int

const (
	captures need = 1 << iota
	earlierState
)

// Severity is spelt as grading.Severity is.
type Severity string

const (
	info     Severity = "info"
	low      Severity = "low"
	medium   Severity = "medium"
	high     Severity = "high"
	critical Severity = "critical"
)

// Rules lists every rule, in the catalogue's order.
func Rules() []Rule {
	return []Rule{
		autoApprovedSideEffect(), wildcardAllow(), wildcardTools(), secretPassthrough(), unpinnedServer(),
		unreviewable(), unverifiedTool(), versionMismatch(), ignoredRule(), unreadableConfig(), unreadSetting(),
		serverAdded(), serverChanged(), allowExpanded(), denyRemoved(), hookChanged(), workflowWriteAdded(),
		permissionExpanded(), unreadChanged(), grantNarrowed(),
	}
}

// Input is a repository's grants and what to set them against.
type Input struct {
	Grants *facts.Grants
	// Captures is nil if no run was given.
	Captures []Capture
	// Before is nil if there is no earlier state.
	Before *State
}

// Capture is a surveyed server.
type Capture struct {
	Name, Version string
	Status        manifest.Status
	Origin        manifest.Origin
	Newest        bool
	// Partial says that the list shows signs of being short, and Capable that it was
	// made by a client with the capabilities that hosts declare, which can get more tools.
	Partial, Capable bool
	// Tools is called only if the repository uses the server.
	Tools func() []Tool
}

// Tool is a graded tool.
type Tool struct {
	Record
	// Suspected says that grading has a lead on it.
	Suspected bool
	Declared  manifest.Hints
	Source    *manifest.Tool
}

// Record is what a baseline keeps of a tool. Its effect and reach are unknown unless firm.
type Record struct {
	Name    string
	Unasked bool
	Effect  evidence.Effect
	Reach   evidence.Reach
	Hash    string
	Powers  []string
}

// Review is a configured server joined with a whole capture.
type Review struct {
	Host                                facts.Host
	Server, Capture, Version, MatchedBy string
	Tools                               []Record
}

// State is a repository at an earlier time.
type State struct {
	Grants   facts.Grants
	Reviewed []Review
	// Format1 says that it comes from a baseline of that format, which records less.
	Format1 bool
}

// Result has its findings in the order of the rules.
type Result struct {
	Findings []Finding
	Reviewed []Review
	// Uncompared counts the settings that the earlier state could not have recorded.
	Uncompared int
}

// Finding is one rule's objection.
type Finding struct {
	facts.Place
	Host         facts.Host
	Server, Tool string
	Message      string
	// A check may set these two. Otherwise they are its rule's.
	Severity Severity
	Drift    bool

	Rule, Fingerprint string
	// detail tells apart the findings of one rule that agree on all the rest.
	detail string
}

// An auditor is what the checks look at.
type auditor struct {
	Input
	// was is nil without an earlier state.
	now, was *state
	joined   []joinedServer
	// ruleChanges serves three rules, and is costly.
	ruleChanges func() ruleChanges
}

// Run applies every rule that the input allows. It changes none of the input.
func Run(in Input) Result {
	var result Result
	var available need
	a := &auditor{Input: in, now: newState(in.Grants)}
	a.ruleChanges = sync.OnceValue(a.compareRules)
	if in.Captures != nil {
		available |= captures
		a.joined = a.join()
		result.Reviewed = a.reviews()
	}
	if in.Before != nil {
		available |= earlierState
		was := &in.Before.Grants
		if in.Before.Format1 {
			was, result.Uncompared = upgrade(was, in.Grants)
		}
		a.was = newState(was)
	}
	seen := map[string]bool{}
	for _, rule := range Rules() {
		if rule.needs&^available != 0 {
			continue
		}
		for _, f := range rule.check(a) {
			sum := sha256.Sum256([]byte(strings.Join([]string{rule.ID, f.File, string(f.Host), f.Server, f.Tool, f.detail}, "\x00")))
			f.Rule, f.Fingerprint = rule.ID, hex.EncodeToString(sum[:8])
			f.Severity, f.Drift = cmp.Or(f.Severity, rule.Severity), f.Drift || rule.drift
			if !seen[f.Fingerprint] {
				seen[f.Fingerprint] = true
				result.Findings = append(result.Findings, f)
			}
		}
	}
	return result
}

func aboutServer(s *facts.Server) Finding {
	return Finding{Place: s.Place, Host: s.Host, Server: s.Name}
}

func aboutRule(r *facts.Rule) Finding {
	f := Finding{Place: r.Place, Host: r.Host, detail: string(r.Action) + " " + r.Text}
	if !strings.Contains(r.Server, "*") {
		f.Server = r.Server
	}
	if !strings.Contains(r.Tool, "*") {
		f.Tool = r.Tool
	}
	return f
}

func (f Finding) says(message string) Finding {
	f.Message = message
	return f
}

func (f Finding) at(severity Severity) Finding {
	f.Severity = severity
	return f
}

func quote(s string) string { return `"` + text.Clip(s, 160) + `"` }

// mostListed is how many names a message gives.
const mostListed = 12

// describe names a rule in a sentence.
func describe(r *facts.Rule) string {
	if r.Action == facts.SetMode || r.Mode != "" || strings.Contains(r.Text, " = ") && r.Builtin != facts.Shell {
		return quote(r.Text)
	}
	return "the " + string(r.Action) + " rule " + quote(r.Text)
}

// when ends a sentence on what a rule does.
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
