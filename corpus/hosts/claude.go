package hosts

import (
	"cmp"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/hostconfig"
)

func (r *reader) claudeSettings(f *hostconfig.File) {
	if f.Servers {
		return
	}
	f.Expect(f.Root.Get("permissions"), doc.Table)
	permission := func(key string) *doc.Node { return r.take(f.Root, "permissions", key) }
	for _, action := range []facts.Action{facts.Deny, facts.Ask, facts.Allow} {
		for _, item := range f.Strings(permission(string(action))) {
			r.add(f, item, r.claudeRule(action, strings.TrimSpace(item.Text)))
		}
	}
	r.claudeMode(f)
	if n := permission("disableBypassPermissionsMode"); n.Scalar() == "disable" {
		r.add(f, n, facts.Rule{Action: facts.Deny, Text: n.Key + " = disable", Mode: facts.Bypasses})
	}
	for _, list := range []*doc.Node{permission("additionalDirectories"), r.take(f.Root, "enabledMcpjsonServers")} {
		for _, item := range f.Strings(list) {
			r.add(f, item, facts.Rule{Action: facts.Allow, Text: list.Key + ": " + mask(item.Text), Builtin: list.Key, Pattern: mask(item.Text)})
		}
	}
	// An enabled plugin counts as a grant, because it can bring hooks and servers of its own.
	for _, plugin := range r.take(f.Root, "enabledPlugins").Fields() {
		if name := mask(plugin.Key); !plugin.False() {
			r.add(f, plugin, facts.Rule{Action: facts.Allow, Text: "enabledPlugins: " + name, Builtin: "enabledPlugins", Pattern: name})
		}
	}
	if n := r.take(f.Root, "enableAllProjectMcpServers"); n.True() {
		r.add(f, n, facts.Rule{Action: facts.Allow, Text: n.Key + " = true", Builtin: "enabledMcpjsonServers"})
	}
	r.hooks(f, "")
	r.commandSettings(f)
}

func (r *reader) claudeMode(f *hostconfig.File) {
	inPlace := r.take(f.Root, "permissions", "defaultMode")
	n := f.Expect(cmp.Or(inPlace, f.Root.Get("defaultMode")), doc.String)
	if n == nil {
		return
	}
	rule := facts.Rule{Action: facts.SetMode, Text: "defaultMode = " + hostconfig.Shown(n.Text), Mode: facts.AsksFirst}
	switch n.Text {
	case "default", "manual", "plan", "dontAsk":
	case "acceptEdits":
		rule.Mode = facts.EditsFiles
	case "auto":
		rule.Mode = facts.SelfReviews
	case "bypassPermissions":
		rule.Mode, rule.When = facts.Bypasses, "in older builds (Claude Code "+facts.ClaudeCode.Behaviour().Version+" ignores it in a project's settings)"
	default:
		r.unread(f, n, "permissions.defaultMode")
	}
	if n != inPlace {
		rule.Ignored = "defaultMode belongs inside permissions"
	}
	r.add(f, n, rule)
}

func (r *reader) claudeRule(action facts.Action, written string) facts.Rule {
	name, pattern := splitCall(written)
	// The ":*" that ends a prefix rule is removed before masking, which could otherwise take
	// it for part of a secret.
	words, isPrefix := strings.CutSuffix(pattern, ":*")
	masked := maskPattern(words)
	rule := facts.Rule{Action: action, Text: mask(name) + strings.Replace(written[len(name):], words, masked, 1)}
	name = mask(name)
	rest, isMCP := strings.CutPrefix(name, "mcp__")
	switch {
	case name == "Bash" && isPrefix:
		rule.Builtin, rule.Pattern = facts.Shell, prefixPattern(masked)
	case name == "Bash":
		rule.Builtin, rule.Pattern = facts.Shell, masked
	case isMCP:
		rule.Server, rule.Tool = r.splitMCP(rest)
	case strings.Contains(name, "*"):
		// The host matches such a pattern against the name of every tool, including its
		// built-in tools.
		rule.Server, rule.Tool, rule.Builtin = "*", "*", name
	default:
		rule.Builtin, rule.Pattern = name, masked+pattern[len(words):]
	}
	switch {
	case rule.Server != "" && strings.Contains(written, "("):
		rule.Ignored = "a rule on MCP tools takes no parentheses"
	case action == facts.Allow && strings.Contains(rule.Server, "*"):
		rule.Ignored = "in allow, a pattern works only after a server's full name, as in mcp__server__*"
	}
	return rule
}

// splitMCP splits "server__tool" into its two names. It tries the configured servers first,
// because a server's name may itself contain "__".
func (r *reader) splitMCP(rest string) (server, tool string) {
	for _, s := range r.servers {
		if s.File.Host == facts.ClaudeCode && strings.Contains(s.Name, "__") && strings.HasPrefix(rest+"__", s.Name+"__") {
			return s.Name, cmp.Or(strings.TrimPrefix(rest[len(s.Name):], "__"), "*")
		}
	}
	server, tool, _ = strings.Cut(rest, "__")
	return server, cmp.Or(tool, "*")
}
