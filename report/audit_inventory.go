package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading/grants"
)

// A grantTable is one table of an audit's inventory. Its cells are not yet escaped.
type grantTable struct {
	title   string
	headers []string
	rows    [][]string
}

// auditInventory returns the tables of hosts, servers, tools, rules, hooks and workflow
// scopes, without those that are empty.
func auditInventory(a *grants.Audit) []grantTable {
	const limit = 200
	hosts := grantTable{title: "Hosts", headers: []string{"Host", "Checked against", "Unasked by default"}}
	for _, h := range a.Hosts {
		unasked := map[facts.Action]string{facts.TrustReadOnly: "tools that claim to be read-only", facts.TrustHints: "tools that claim to be harmless"}[h.Default]
		hosts.rows = append(hosts.rows, []string{h.Title, cmp.Or(h.Version, h.Basis+", not run"), cmp.Or(unasked, "no MCP tool")})
	}
	servers := grantTable{title: "Servers", headers: []string{"Where", "Server", "Launch"}}
	for _, s := range a.Inventory.Servers {
		name := s.Name
		if s.Disabled {
			name += " (disabled)"
		}
		servers.rows = append(servers.rows, []string{fileAndLine(s.Place), name, text.Clip(strings.Join(s.Command, " ")+" "+s.URL, limit)})
	}
	reviewed := grantTable{title: "Tools", headers: []string{"Host", "Server", "Capture", "Matched by", "Run unasked"}}
	for _, r := range a.Reviewed {
		unasked := slices.DeleteFunc(slices.Clone(r.Tools), func(t grants.Tool) bool { return !t.Unasked })
		reviewed.rows = append(reviewed.rows, []string{
			string(r.Host), r.Server, withVersion(r.Capture, r.Version), r.MatchedBy, fmt.Sprintf("%d of %d", len(unasked), len(r.Tools)),
		})
	}
	rules := grantTable{title: "Rules", headers: []string{"Where", "Action", "Rule"}}
	for _, r := range a.Inventory.Rules {
		action, rule := string(r.Action), text.Clip(r.Text, limit)
		if r.Ignored != "" {
			action += " (ignored)"
		}
		if r.Server != "" && !r.Host.Behaviour().RulesApart && r.Server != "*" {
			rule = r.Server + ": " + rule
		}
		rules.rows = append(rules.rows, []string{fileAndLine(r.Place), action, rule})
	}
	hooks := grantTable{title: "Hooks", headers: []string{"Where", "Event", "Matcher", "Runs"}}
	for _, h := range a.Inventory.Hooks {
		hooks.rows = append(hooks.rows, []string{fileAndLine(h.Place), h.Event, cmp.Or(h.Matcher, "*"), text.Clip(h.Runs, limit)})
	}
	scopes := grantTable{title: "Workflow write scopes", headers: []string{"Where", "Job", "Writes"}}
	for _, job := range a.Inventory.Jobs {
		writes := cmp.Or(strings.Join(job.Writes, ", "), "nothing")
		if job.From == "repository" {
			writes = "the repository's default"
		}
		scopes.rows = append(scopes.rows, []string{fileAndLine(job.Place), job.Name, writes})
	}
	return slices.DeleteFunc([]grantTable{hosts, servers, reviewed, rules, hooks, scopes}, func(t grantTable) bool { return len(t.rows) == 0 })
}
