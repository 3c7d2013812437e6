package hosts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/hostconfig"
)

// A dialect converts one host's settings into rules and hooks. facts.Behaviour describes how
// the host then applies those rules.
type dialect struct {
	// serverKeys has a reader for each key of a server's table that approves or restricts
	// tools.
	serverKeys map[string]serverKey
	// file reads the settings outside the servers' tables.
	file func(r *reader, f *hostconfig.File)
}

// A serverKey reads the value of one key in a server's table. It is called only if the key is
// present.
type serverKey func(r *reader, s *hostconfig.Server, n *doc.Node)

func dialectOf(host facts.Host) dialect {
	switch host {
	case facts.ClaudeCode:
		return dialect{file: (*reader).claudeSettings}
	case facts.Codex:
		return codex()
	case facts.Gemini:
		return gemini()
	case facts.Cursor:
		return dialect{file: (*reader).cursorPermissions}
	case facts.CursorCLI:
		return dialect{file: (*reader).cursorCLI}
	case facts.VSCode:
		return dialect{serverKeys: map[string]serverKey{"sandboxEnabled": (*reader).trustServer}}
	case facts.Cline:
		return dialect{serverKeys: map[string]serverKey{"autoApprove": namedTools(facts.Allow, false)}}
	case facts.Roo:
		return dialect{serverKeys: map[string]serverKey{"alwaysAllow": namedTools(facts.Allow, true), "disabledTools": namedTools(facts.Deny, false)}}
	}
	return dialect{}
}

func (r *reader) serverRules(s *hostconfig.Server) {
	keys := dialectOf(s.File.Host).serverKeys
	for _, field := range s.Node.Fields() {
		if read := keys[field.Key]; read != nil && s.Node.Get(field.Key) == field {
			read(r, s, r.take(field))
		}
	}
}

func (r *reader) add(f *hostconfig.File, at *doc.Node, rule facts.Rule) {
	rule.Place, rule.Host = place(f, at), f.Host
	if f.Void {
		rule.Ignored = "the host rejects the whole file"
	}
	r.grants.Rules = append(r.grants.Rules, rule)
}

// trustServer reads a switch that approves every tool of its server.
func (r *reader) trustServer(s *hostconfig.Server, n *doc.Node) {
	if s.File.Expect(n, doc.Bool).True() {
		r.add(s.File, n, facts.Rule{Action: facts.Allow, Text: n.Key + " = true", Server: s.Name, Tool: "*"})
	}
}

// namedTools returns a reader for a list of exact tool names. If starIsAll is true, a lone "*"
// in the list stands for every tool.
func namedTools(action facts.Action, starIsAll bool) serverKey {
	return func(r *reader, s *hostconfig.Server, list *doc.Node) {
		for _, item := range s.File.Strings(list) {
			name := mask(item.Text)
			rule := facts.Rule{Action: action, Text: list.Key + ": " + name, Server: s.Name, Tool: name}
			if strings.Contains(name, "*") && (name != "*" || !starIsAll) {
				rule.Ignored = "this list takes exact tool names, not patterns"
			}
			r.add(s.File, item, rule)
		}
	}
}

// onlyTools reads a list of the only tools that a server may offer. The host hides all its
// other tools.
func (r *reader) onlyTools(s *hostconfig.Server, list *doc.Node) {
	if s.File.Expect(list, doc.List) == nil {
		return
	}
	var tools []string
	for _, item := range s.File.Strings(list) {
		// Gemini treats "name(arguments)" as the whole tool, whatever the arguments.
		name, _, _ := strings.Cut(mask(item.Text), "(")
		tools = append(tools, name)
	}
	slices.Sort(tools)
	r.add(s.File, list, facts.Rule{Action: facts.Only, Text: list.Key + ": " + cmp.Or(strings.Join(tools, ", "), "none"), Server: s.Name, Tools: tools})
}

// prefixPattern returns a pattern that matches the commands which start with the given words.
func prefixPattern(words string) string {
	switch words = strings.TrimSpace(words); {
	case strings.Trim(words, "* ") == "":
		return ""
	case strings.HasSuffix(words, "*"):
		return words
	}
	return words + " *"
}

// splitCall splits "Name(pattern)" into its two parts. A pattern that matches everything is
// returned as "".
func splitCall(written string) (name, pattern string) {
	name, pattern, _ = strings.Cut(strings.TrimSpace(written), "(")
	pattern = strings.TrimSpace(strings.TrimSuffix(pattern, ")"))
	if pattern == "*" || pattern == ":*" || pattern == "*:*" {
		pattern = ""
	}
	return name, pattern
}
