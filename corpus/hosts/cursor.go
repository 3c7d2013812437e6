package hosts

import (
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/hostconfig"
)

// cursorPermissions reads the allow lists of the Cursor editor.
func (r *reader) cursorPermissions(f *hostconfig.File) {
	if f.Servers {
		return
	}
	for _, item := range f.Strings(r.take(f.Root, "mcpAllowlist")) {
		rule := facts.Rule{Action: facts.Allow, Text: mask(item.Text)}
		if rule.Server, rule.Tool, _ = strings.Cut(strings.TrimSpace(rule.Text), ":"); rule.Server == "" || rule.Tool == "" {
			rule.Ignored = "an entry has the form server:tool"
		}
		r.add(f, item, rule)
	}
	for _, item := range f.Strings(r.take(f.Root, "terminalAllowlist")) {
		written := maskPattern(item.Text)
		r.add(f, item, facts.Rule{Action: facts.Allow, Text: "terminalAllowlist: " + written, Builtin: facts.Shell, Pattern: cursorCommand(written)})
	}
}

// cursorCommand converts "program" or "program:arguments" into a pattern for shell commands.
func cursorCommand(written string) string {
	return prefixPattern(strings.Replace(written, ":", " ", 1))
}

// cursorCLI reads the rules of Cursor's command-line agent. The editor ignores these rules.
func (r *reader) cursorCLI(f *hostconfig.File) {
	f.Expect(f.Root.Get("permissions"), doc.Table)
	for _, action := range []facts.Action{facts.Deny, facts.Allow} {
		for _, item := range f.Strings(r.take(f.Root, "permissions", string(action))) {
			name, inside, _ := strings.Cut(strings.TrimSpace(item.Text), "(")
			inside = maskPattern(strings.TrimSpace(strings.TrimSuffix(inside, ")")))
			rule := facts.Rule{Action: action, Text: mask(name) + "(" + inside + ")"}
			switch server, tool, _ := strings.Cut(inside, ":"); {
			case name == "Mcp" && server != "" && tool != "":
				rule.Server, rule.Tool = strings.TrimSpace(server), strings.TrimSpace(tool)
			case name == "Shell" && inside != "":
				rule.Builtin, rule.Pattern = facts.Shell, cursorCommand(inside)
			case (name == "Read" || name == "Write" || name == "WebFetch") && inside != "":
				rule.Builtin, rule.Pattern = splitCall(rule.Text)
			default:
				r.unread(f, item, "permissions."+string(action)+": "+item.Text)
				continue
			}
			r.add(f, item, rule)
		}
	}
}
