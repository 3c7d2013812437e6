package grants

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// A state is a repository's grants, arranged for deciding calls.
type state struct {
	*facts.Grants
	// rules leaves out those that the host ignores, and those of disabled servers.
	rules   map[facts.Host][]*facts.Rule
	enabled []*facts.Server
}

func newState(g *facts.Grants) *state {
	s := &state{Grants: g, rules: map[facts.Host][]*facts.Rule{}}
	type key struct{ file, name string }
	disabled := map[key]bool{}
	for i := range g.Servers {
		if server := &g.Servers[i]; server.Disabled {
			disabled[key{server.File, server.Name}] = true
		} else {
			s.enabled = append(s.enabled, server)
		}
	}
	for i := range g.Rules {
		if r := &g.Rules[i]; r.Ignored == "" && !disabled[key{r.File, r.Server}] {
			s.rules[r.Host] = append(s.rules[r.Host], r)
		}
	}
	return s
}

// inForce lists the rules of every host, in a fixed order.
func (s *state) inForce() []*facts.Rule {
	var all []*facts.Rule
	var done []facts.Host
	for _, r := range s.Rules {
		if !slices.Contains(done, r.Host) {
			all, done = append(all, s.rules[r.Host]...), append(done, r.Host)
		}
	}
	return all
}

// server finds an enabled server, in the given file if it is in several.
func (s *state) server(host facts.Host, name, file string) (found *facts.Server) {
	for _, server := range s.enabled {
		if server.Host == host && server.Name == name && (found == nil || server.File == file) {
			found = server
		}
	}
	return found
}

func uses(host facts.Host, s *facts.Server) bool {
	return s.Host == host || s.Host == host.Behaviour().ServersOf
}

// mode is the host's mode in force, or nil: the last one set, unless it is forbidden.
func (s *state) mode(host facts.Host) (chosen *facts.Rule) {
	for _, r := range s.rules[host] {
		if r.Action == facts.SetMode {
			chosen = r
		}
	}
	if chosen != nil && s.forbids(chosen) {
		return nil
	}
	return chosen
}

func (s *state) forbids(mode *facts.Rule) bool {
	return slices.ContainsFunc(s.rules[mode.Host], func(r *facts.Rule) bool { return r.Action == facts.Deny && r.Mode == mode.Mode })
}

// A policy is the rules of one host that can bear on one server.
type policy struct {
	host   facts.Behaviour
	server string
	rules  []*facts.Rule
	// bypass is the host's mode, if that skips every prompt.
	bypass *facts.Rule
}

func (s *state) policy(host facts.Host, server string) policy {
	p := policy{host: host.Behaviour(), server: server}
	for _, r := range s.rules[host] {
		if names(r, server) || p.host.JoinedNames && hasServerPattern(r) {
			p.rules = append(p.rules, r)
		}
	}
	if mode := s.mode(host); mode != nil && mode.Mode == facts.Bypasses {
		p.bypass = mode
	}
	return p
}

// An approval is why a tool runs unasked.
type approval struct {
	// rule is nil where the host trusts hints by default.
	rule    *facts.Rule
	onHints bool
}

// unasked follows the host's order of rules for one tool.
func (p policy) unasked(t *grading.Tool) (approval, bool) {
	hidden := slices.ContainsFunc(p.rules, func(r *facts.Rule) bool { return r.Action == facts.Only && !slices.Contains(r.Tools, t.Name) })
	if hidden || p.first(facts.Deny, t.Name) != nil || p.host.ToolsCanAsk && demandsUser(t) {
		return approval{}, false
	}
	switch action, rule := p.decide(t.Name); {
	case action == facts.Allow:
		return approval{rule: rule}, true
	// A mode overrides a server's own approval settings, but not a host's list of what to ask.
	case p.bypass != nil && (rule == nil || p.host.NarrowestRule):
		return approval{rule: p.bypass}, true
	case action == facts.TrustReadOnly:
		return approval{rule, true}, is(t.Declared.ReadOnly, true)
	case action == facts.TrustHints:
		return approval{rule, true}, harmless(t.Declared)
	}
	return approval{}, false
}

// decide returns the rule that decides a tool which is not hidden, or the host's default and nil.
func (p policy) decide(tool string) (facts.Action, *facts.Rule) {
	if p.host.NarrowestRule {
		for _, name := range []string{tool, "*"} {
			if at := slices.IndexFunc(p.rules, func(r *facts.Rule) bool { return r.Tool == name && isApprovalMode(r) }); at >= 0 {
				return p.rules[at].Action, p.rules[at]
			}
		}
		return p.host.Default, nil
	}
	// An ask rule comes before every allow rule, however narrow.
	for _, action := range []facts.Action{facts.Ask, facts.Allow} {
		if rule := p.first(action, tool); rule != nil {
			return action, rule
		}
	}
	return p.host.Default, nil
}

// isApprovalMode reports whether a rule is one of those of which the narrowest decides.
func isApprovalMode(r *facts.Rule) bool {
	return r.Server != "" && r.Action != facts.Deny && r.Action != facts.Only && r.Host.Behaviour().NarrowestRule
}

// first prefers a rule that always applies.
func (p policy) first(action facts.Action, tool string) (found *facts.Rule) {
	for _, r := range p.rules {
		if r.Action == action && (found == nil || found.When != "" && r.When == "") && matches(r, p.server, tool) {
			found = r
		}
	}
	return found
}

// mayApprove reports whether some tool that is not known could run unasked.
func (p policy) mayApprove() bool {
	action, _ := p.decide("*")
	return action != facts.Ask || p.bypass != nil || slices.ContainsFunc(p.rules, func(r *facts.Rule) bool { return r.Action == facts.Allow })
}

func demandsUser(t *grading.Tool) bool {
	return gjson.Get(string(t.Source.Raw), `_meta.anthropic/requiresUserInteraction`).Type == gjson.True
}

func harmless(h manifest.Hints) bool {
	return !is(h.Destructive, true) && (is(h.ReadOnly, true) || is(h.Destructive, false) && is(h.OpenWorld, false))
}

func is(hint *bool, value bool) bool { return hint != nil && *hint == value }
