package hosts

import (
	"cmp"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/hostconfig"
)

func (r *reader) geminiSettings(f *hostconfig.File) {
	for _, list := range []struct {
		name   string
		action facts.Action
		// movedTo is set for a list that the host no longer reads, and names its replacement.
		movedTo string
	}{
		{"tools.exclude", facts.Deny, ""}, {"excludeTools", facts.Deny, "tools.exclude"},
		{"tools.confirmationRequired", facts.Ask, ""},
		{"tools.allowed", facts.Allow, ""}, {"allowedTools", facts.Allow, "tools.allowed"},
		// tools.core is meant to select the built-in tools, but the host also approves every
		// tool that it lists.
		{"tools.core", facts.Allow, ""},
	} {
		for _, item := range f.Strings(r.take(f.Root, strings.Split(list.name, ".")...)) {
			for _, rule := range r.geminiTool(maskPattern(item.Text)) {
				rule.Action, rule.Text = list.action, list.name+": "+maskPattern(item.Text)
				if list.movedTo != "" {
					rule.Ignored = "the list has moved to " + list.movedTo
				}
				// The only pattern that the host is known to support is a lone "*". A
				// restriction with any other pattern is reported as not understood, so that it
				// cannot suppress a finding.
				if list.action != facts.Allow && rule.Ignored == "" && strings.Contains(rule.Tool, "*") && rule.Tool != "*" {
					r.unread(f, item, rule.Text)
				} else {
					r.add(f, item, rule)
				}
			}
		}
	}
	r.geminiServers(f)
	if n := f.Expect(r.take(f.Root, "general", "defaultApprovalMode"), doc.String); n != nil {
		rule := facts.Rule{Action: facts.SetMode, Text: "general.defaultApprovalMode = " + hostconfig.Shown(n.Text), Mode: facts.AsksFirst}
		switch n.Text {
		case "auto_edit":
			rule.Mode = facts.EditsFiles
		case "yolo":
			rule.Ignored = "that mode can be chosen only on the command line"
		case "default", "plan":
		default:
			r.unread(f, n, "general.defaultApprovalMode")
		}
		r.add(f, n, rule)
	}
	r.hooks(f, "")
	r.commandSettings(f)
}

// geminiServers reads the settings that approve whole servers.
func (r *reader) geminiServers(f *hostconfig.File) {
	excluded := map[string]bool{}
	for _, item := range f.Strings(r.take(f.Root, "mcp", "excluded")) {
		excluded[item.Text] = true
	}
	// mcp.allowed is meant to select the servers that start, but the host also approves all
	// their tools.
	for _, item := range f.Strings(r.take(f.Root, "mcp", "allowed")) {
		if name := mask(item.Text); strings.Contains(name, "*") {
			r.unread(f, item, "mcp.allowed: "+name)
		} else if !excluded[item.Text] {
			r.add(f, item, facts.Rule{Action: facts.Allow, Text: "mcp.allowed: " + name, Server: name, Tool: "*"})
		}
	}
	if n := f.Expect(r.take(f.Root, "mcp", "autoAllowInHeadless"), doc.Bool); n.True() {
		r.add(f, n, facts.Rule{Action: facts.Allow, Text: "mcp.autoAllowInHeadless = true", Server: "*", Tool: "*", When: "in headless runs"})
	}
	for _, s := range r.servers {
		// A "*" in a server's name would make the rules in its table look like patterns, which
		// could hide the tools of other servers from the audit.
		if s.File == f && strings.Contains(s.Name, "*") {
			f.Problem(s.Node.Line, "server "+hostconfig.Shown(s.Name)+" has a * in its name; rename it")
		}
	}
}

// geminiTool converts one item of a tool list into rules. In mcp_SERVER_TOOL nothing marks
// where the server's name ends, so there is one rule for each configured server whose name
// fits.
func (r *reader) geminiTool(written string) []facts.Rule {
	name, pattern := splitCall(written)
	rest, isMCP := strings.CutPrefix(name, "mcp_")
	server, tool, oldSpelling := strings.Cut(strings.TrimPrefix(name, "mcp__"), "__")
	var rules []facts.Rule
	for _, s := range r.servers {
		if tool, found := strings.CutPrefix(rest, s.Name+"_"); found && isMCP && s.File.Host == facts.Gemini {
			rules = append(rules, facts.Rule{Server: s.Name, Tool: tool})
		}
	}
	switch {
	case len(rules) > 0:
		return rules
	case name == "run_shell_command", name == "ShellTool":
		return []facts.Rule{{Builtin: facts.Shell, Pattern: prefixPattern(pattern)}}
	case name == "*":
		return []facts.Rule{{Server: "*", Tool: "*", Builtin: "*"}}
	case oldSpelling:
		return []facts.Rule{{Server: server, Tool: tool, Ignored: "the spelling that works is mcp_" + server + "_" + tool}}
	case isMCP && strings.ContainsAny(rest, "_*"):
		server, tool, _ = strings.Cut(rest, "_")
		return []facts.Rule{{Server: server, Tool: cmp.Or(tool, "*")}}
	}
	return []facts.Rule{{Builtin: name, Pattern: pattern}}
}
