// Package grants judges what a repository lets its agents do: which tools run
// unasked under each host's order of rules, and what has widened since an
// earlier state. It uses no I/O, clock or randomness.
package grants

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
)

// Options say what to set the grants against.
type Options struct {
	// Survey supplies the servers' tools, and Grader is the one that graded it.
	// Without them only the configuration itself is judged.
	Survey *grading.Survey
	Grader *grading.Grader
	// Before is an earlier state to measure drift from. It suppresses nothing.
	Before *Snapshot
}

// Audit is the judgement of one repository. It marshals as the audit command's JSON.
type Audit struct {
	SchemaVersion int `json:"schema_version"`
	// Ruleset graded the tools. It is empty if there was no survey.
	Ruleset string `json:"ruleset,omitempty"`
	// Compared says that there was an earlier state, and Drifted that a finding is drift.
	Compared bool `json:"compared"`
	Drifted  bool `json:"drifted"`
	// Findings are sorted by severity, worst first, and then by place.
	Findings  []Finding     `json:"findings"`
	Inventory *facts.Grants `json:"inventory"`
	// Reviewed are the enabled servers for which the survey has a whole capture.
	Reviewed []Review `json:"reviewed"`
}

// Finding is one rule's objection to a grant. Its texts quote the repository
// and the servers, so they are as untrusted as those are.
type Finding struct {
	Rule     string           `json:"rule"`
	Severity grading.Severity `json:"severity"`
	facts.Place
	Host   grading.Optional `json:"host"`
	Server grading.Optional `json:"server"`
	// Tool is an MCP tool's bare name.
	Tool    grading.Optional `json:"tool"`
	Message string           `json:"message"`
	// Drift says that grants widened, or may have, since the earlier state.
	Drift bool `json:"drift"`
	// Fingerprint does not depend on the line.
	Fingerprint string `json:"fingerprint"`
}

// Review is a configured server joined with its capture.
type Review struct {
	Host   facts.Host `json:"host"`
	Server string     `json:"server"`
	// Capture and Version name the server in the survey.
	Capture string `json:"capture"`
	Version string `json:"version"`
	// MatchedBy is package, url or name.
	MatchedBy string `json:"matched_by"`
	Tools     []Tool `json:"tools"`
}

// Tool is what a reviewed tool can do, and whether its host asks first.
type Tool struct {
	Name    string `json:"name"`
	Unasked bool   `json:"unasked"`
	// Effect and Reach are unknown where the evidence is weak.
	Effect string `json:"effect"`
	Reach  string `json:"reach"`
	Hash   string `json:"hash"`
	// Powers are the modes, destinations and code that its parameters accept.
	Powers []string `json:"powers,omitempty"`
}

// Judge audits the grants, which it neither changes nor copies.
func Judge(g *facts.Grants, o Options) *Audit {
	j := judge{Options: o, now: newState(g), seen: map[string]bool{}, audit: &Audit{
		SchemaVersion: grading.SchemaVersion, Compared: o.Before != nil, Findings: []Finding{}, Inventory: g, Reviewed: []Review{},
	}}
	if o.Before != nil {
		j.was = newState(&o.Before.Grants)
	}
	j.configuration()
	if o.Survey != nil {
		j.audit.Ruleset = o.Survey.Ruleset
		j.captures()
	}
	if o.Before != nil {
		j.serverDrift()
		j.ruleDrift()
		j.hookDrift()
		j.workflowDrift()
	}
	slices.SortStableFunc(j.audit.Findings, func(a, b Finding) int {
		return cmp.Or(b.Severity.Compare(a.Severity), cmp.Compare(a.File, b.File), a.Line-b.Line)
	})
	return j.audit
}

type judge struct {
	Options
	// was is nil without an earlier state.
	now, was *state
	seen     map[string]bool
	audit    *Audit
}

// A subject is what a finding is about.
type subject struct {
	facts.Place
	host         facts.Host
	server, tool string
	// detail tells apart the findings of one rule that agree on all the rest.
	detail string
	// severity replaces the rule's usual one.
	severity grading.Severity
	drift    bool
}

func ofServer(s *facts.Server) subject { return subject{Place: s.Place, host: s.Host, server: s.Name} }

func ofRule(r *facts.Rule) subject {
	s := subject{Place: r.Place, host: r.Host, detail: string(r.Action) + " " + r.Text}
	if !strings.Contains(r.Server, "*") {
		s.server = r.Server
	}
	if !strings.Contains(r.Tool, "*") {
		s.tool = r.Tool
	}
	return s
}

func (s subject) at(severity grading.Severity) subject {
	s.severity = severity
	return s
}

func (j *judge) report(rule string, s subject, message string) {
	sum := sha256.Sum256([]byte(strings.Join([]string{rule, s.File, string(s.host), s.server, s.tool, s.detail}, "\x00")))
	fingerprint := hex.EncodeToString(sum[:8])
	if j.seen[fingerprint] {
		return
	}
	j.seen[fingerprint] = true
	j.audit.Drifted = j.audit.Drifted || s.drift
	usual, _ := grading.RuleByID(rule)
	j.audit.Findings = append(j.audit.Findings, Finding{
		Rule: rule, Severity: cmp.Or(s.severity, usual.Severity), Place: s.Place, Message: message, Drift: s.drift, Fingerprint: fingerprint,
		Host: grading.Optional(s.host), Server: grading.Optional(s.server), Tool: grading.Optional(s.tool),
	})
}

func quote(s string) string { return `"` + text.Clip(s, 160) + `"` }

// mostListed is how many names a message gives.
const mostListed = 12
