package grants

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// A state holds a repository's grants at one time, indexed so that the audit can work out
// whether a host would prompt before a call.
type state struct {
	*facts.Grants
	// rules holds each host's rules, except those that the host ignores and those of disabled
	// servers.
	rules map[facts.Host][]*facts.Rule
	// inForce holds the same rules in one list, host by host.
	inForce []*facts.Rule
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
	var hosts []facts.Host
	for i := range g.Rules {
		r := &g.Rules[i]
		if !slices.Contains(hosts, r.Host) {
			hosts = append(hosts, r.Host)
		}
		if r.Ignored == "" && !disabled[key{r.File, r.Server}] {
			s.rules[r.Host] = append(s.rules[r.Host], r)
		}
	}
	for _, host := range hosts {
		s.inForce = append(s.inForce, s.rules[host]...)
	}
	return s
}

// server returns the host's enabled server with that name, or nil. If several files define
// one, it prefers the definition in the given file.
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

// mode returns the rule that sets the host's permission mode. The last such rule wins. The
// result is nil if there is none, or if a deny rule forbids that mode.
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

// A policy holds those rules of one host that can apply to the tools of one server.
type policy struct {
	host   facts.Behaviour
	server string
	rules  []*facts.Rule
	// bypass is the rule that sets the host's mode, if that mode skips every prompt. Otherwise
	// it is nil.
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

// An approval says why a tool runs without a prompt: because a rule allows it, or because the
// host trusts its hints.
type approval struct {
	// rule is nil if no rule applies and the host trusts hints by default.
	rule    *facts.Rule
	onHints bool
}

// unasked reports whether the host would run the tool without a prompt, and why. It applies
// the rules in the host's own order of precedence.
func (p policy) unasked(t *grading.Tool) (approval, bool) {
	hidden := slices.ContainsFunc(p.rules, func(r *facts.Rule) bool { return r.Action == facts.Only && !slices.Contains(r.Tools, t.Name) })
	if hidden || p.first(facts.Deny, t.Name) != nil || p.host.ToolsCanAsk && demandsUser(t) {
		return approval{}, false
	}
	switch action, rule := p.decide(t.Name); {
	case action == facts.Allow:
		return approval{rule: rule}, true
	// A mode that skips prompts overrides a server's own approval settings. It does not
	// override a host-wide ask rule.
	case p.bypass != nil && (rule == nil || p.host.NarrowestRule):
		return approval{rule: p.bypass}, true
	case action == facts.TrustReadOnly:
		return approval{rule, true}, is(t.Declared.ReadOnly, true)
	case action == facts.TrustHints:
		return approval{rule, true}, harmless(t.Declared)
	}
	return approval{}, false
}

// decide returns the action for a tool and the rule that chose it, or the host's default
// action and nil. It does not look at rules that hide or deny the tool.
func (p policy) decide(tool string) (facts.Action, *facts.Rule) {
	if p.host.NarrowestRule {
		for _, name := range []string{tool, "*"} {
			if at := slices.IndexFunc(p.rules, func(r *facts.Rule) bool { return r.Tool == name && isApprovalMode(r) }); at >= 0 {
				return p.rules[at].Action, p.rules[at]
			}
		}
		return p.host.Default, nil
	}
	// A matching ask rule wins over every allow rule, even a more specific one.
	for _, action := range []facts.Action{facts.Ask, facts.Allow} {
		if rule := p.first(action, tool); rule != nil {
			return action, rule
		}
	}
	return p.host.Default, nil
}

// isApprovalMode reports whether a rule sets the approval mode of a server or a tool, on a
// host (Codex) where a tool's own mode wins over its server's.
func isApprovalMode(r *facts.Rule) bool {
	return r.Server != "" && r.Action != facts.Deny && r.Action != facts.Only && r.Host.Behaviour().NarrowestRule
}

// first returns the first rule with that action that matches the tool, or nil. An
// unconditional rule is preferred to one that applies only in some sessions.
func (p policy) first(action facts.Action, tool string) (found *facts.Rule) {
	for _, r := range p.rules {
		if r.Action == action && (found == nil || found.When != "" && r.When == "") && matches(r, p.server, tool) {
			found = r
		}
	}
	return found
}

// mayApprove reports whether the rules could let any tool of the server run without a prompt.
// It is used when the server's tools are not all known.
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
