// Package grants judges what a repository lets its agents do: which tools each host would run
// without a prompt, and which permissions have widened since an earlier state. It uses no I/O,
// clock or randomness.
package grants

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Options hold the optional inputs of an audit.
type Options struct {
	// Survey supplies the servers' tools, and Grader is the one that graded it.
	// Without them only the configuration itself is judged.
	Survey *grading.Survey
	Grader *grading.Grader
	// Before is an earlier state to measure drift from. It does not suppress any finding.
	Before *Snapshot
}

// Audit is the result of auditing one repository. It marshals as the audit command's JSON.
type Audit struct {
	SchemaVersion int `json:"schema_version"`
	// Ruleset is the version of the ruleset that graded the tools. It is empty if there was no
	// survey.
	Ruleset string `json:"ruleset,omitempty"`
	// Compared is true if an earlier state was given. Drifted is true if any finding has Drift
	// set.
	Compared bool `json:"compared"`
	Drifted  bool `json:"drifted"`
	// Uncompared counts the settings that could not be compared, because the baseline is of
	// format 1, which does not record their kind.
	Uncompared int `json:"uncompared,omitempty"`
	// Hosts describes the behaviour that the audit assumed for each host in the inventory.
	Hosts []facts.Behaviour `json:"hosts"`
	// Findings are sorted by severity, worst first, and then by place.
	Findings  []Finding     `json:"findings"`
	Inventory *facts.Grants `json:"inventory"`
	// Reviewed lists the granted servers for which the survey has a successful capture.
	Reviewed []Review `json:"reviewed"`
}

// Finding is one problem that a rule found with a grant. Its text quotes the repository and
// the servers, so it must be treated as untrusted.
type Finding struct {
	Rule     string           `json:"rule"`
	Severity grading.Severity `json:"severity"`
	facts.Place
	Host   grading.Optional `json:"host"`
	Server grading.Optional `json:"server"`
	// Tool is an MCP tool's name, without a server prefix.
	Tool    grading.Optional `json:"tool"`
	Message string           `json:"message"`
	// Drift says that grants widened, or may have, since the earlier state.
	Drift bool `json:"drift"`
	// Fingerprint identifies the finding. It stays the same if the finding moves to another
	// line of its file.
	Fingerprint string `json:"fingerprint"`
}

// Review describes a configured server and the tools in the capture that matched it.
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
	// Effect and Reach are "unknown" if the evidence for them is weak.
	Effect string `json:"effect"`
	Reach  string `json:"reach"`
	Hash   string `json:"hash"`
	// Powers lists the modes, destinations and code that a caller can choose through the
	// tool's parameters.
	Powers []string `json:"powers,omitempty"`
}

// Judge audits the grants. It does not change g, and the result's Inventory points to g
// itself.
func Judge(g *facts.Grants, o Options) *Audit {
	result := &Audit{SchemaVersion: grading.SchemaVersion, Compared: o.Before != nil, Inventory: g, Hosts: hostsOf(g)}
	a := &auditor{Options: o, now: newState(g), findings: []Finding{}, seen: map[string]bool{}}
	if o.Survey != nil {
		result.Ruleset = o.Survey.Ruleset
		a.join()
	}
	a.checkPresent()
	if o.Before != nil {
		was := &o.Before.Grants
		if o.Before.isFormat1() {
			was, result.Uncompared = upgrade(was, g)
		}
		a.was = newState(was)
		a.checkChanges()
	}
	result.Findings, result.Reviewed = a.findings, a.reviews()
	result.Drifted = slices.ContainsFunc(result.Findings, func(f Finding) bool { return f.Drift })
	slices.SortStableFunc(result.Findings, func(a, b Finding) int {
		return cmp.Or(b.Severity.Compare(a.Severity), cmp.Compare(a.File, b.File), a.Line-b.Line)
	})
	return result
}

func hostsOf(g *facts.Grants) []facts.Behaviour {
	used := map[facts.Host]bool{}
	for _, s := range g.Servers {
		used[s.Host] = true
	}
	for _, r := range g.Rules {
		used[r.Host] = true
	}
	for _, h := range g.Hooks {
		used[h.Host] = true
	}
	for _, u := range g.Unread {
		used[u.Host] = true
	}
	delete(used, "")
	hosts := []facts.Behaviour{}
	for _, host := range slices.Sorted(maps.Keys(used)) {
		hosts = append(hosts, host.Behaviour())
	}
	return hosts
}

// powers lists what a caller can choose through a tool's parameters. Each value of an enum is
// a separate item, so a tool that gains a value also gains an item.
func powers(grader *grading.Grader, t *manifest.Tool) (powers []string) {
	for _, p := range t.Schema().Parameters {
		role := grader.Role(p)
		if role == "" {
			continue
		}
		if len(p.Enum) == 0 {
			powers = append(powers, role+" "+p.Path)
		}
		for _, value := range p.Enum {
			powers = append(powers, role+" "+p.Path+" = "+value)
		}
	}
	return powers
}
