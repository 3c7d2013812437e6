package hosts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/hostconfig"
)

// These two tables convert each host's settings into rules and hooks. facts.Behaviour
// describes how the host then applies those rules.
var (
	// fileReaders read the settings outside the servers' tables.
	fileReaders = map[facts.Host]func(*reader, *hostconfig.File){
		facts.ClaudeCode: (*reader).claudeSettings,
		facts.Codex:      (*reader).codexSettings,
		facts.Gemini:     (*reader).geminiSettings,
		facts.Cursor:     (*reader).cursorPermissions,
		facts.CursorCLI:  (*reader).cursorCLI,
	}
	// serverKeys has a reader for each key of a server's table that approves or restricts tools.
	serverKeys = map[facts.Host]map[string]serverKey{
		facts.Codex: {
			"enabled_tools":               (*reader).onlyTools,
			"disabled_tools":              namedTools(facts.Deny, false),
			"default_tools_approval_mode": func(r *reader, s *hostconfig.Server, n *doc.Node) { r.codexApproval(s, n, "*") },
			"tools":                       (*reader).codexTools,
		},
		facts.Gemini: {
			"trust":        (*reader).trustServer,
			"includeTools": (*reader).onlyTools,
			"excludeTools": namedTools(facts.Deny, false),
		},
		facts.VSCode: {"sandboxEnabled": (*reader).trustServer},
		facts.Cline:  {"autoApprove": namedTools(facts.Allow, false)},
		facts.Roo:    {"alwaysAllow": namedTools(facts.Allow, true), "disabledTools": namedTools(facts.Deny, false)},
	}
)

// A serverKey reads the value of one key in a server's table. It is called only if the key is
// present.
type serverKey func(r *reader, s *hostconfig.Server, n *doc.Node)

func (r *reader) serverRules(s *hostconfig.Server) {
	for _, field := range s.Node.Fields() {
		if read := serverKeys[s.File.Host][field.Key]; read != nil && s.Node.Get(field.Key) == field {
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
