package hosts

import (
	"fmt"
	"path"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/hostconfig"
)

// claudeSkills reads the front matter of skills, commands and subagents. A grant there lasts
// only for the turn in which the skill is used, but the agent can choose to use the skill by
// itself.
func (r *reader) claudeSkills() {
	before := len(r.grants.Rules) + len(r.grants.Hooks)
	for _, kind := range []struct{ pattern, noun string }{
		{".claude/skills/*/SKILL.md", "skill"}, {".claude/commands/**/*.md", "command"}, {".claude/agents/**/*.md", "subagent"},
	} {
		for _, name := range r.finder.Glob(kind.pattern) {
			f := &hostconfig.File{Path: name, Host: facts.ClaudeCode}
			if !r.load(f, doc.FrontMatter) {
				continue
			}
			if len(r.grants.Rules)+len(r.grants.Hooks)-before > maxValues {
				f.Problem(1, fmt.Sprintf("skills and commands hold more than %d rules and hooks, so the rest were not read; remove some", maxValues))
				r.finish(f)
				return
			}
			title := strings.TrimSuffix(path.Base(name), path.Ext(name))
			if kind.noun == "skill" {
				title = path.Base(path.Dir(name))
			}
			r.claudeSkill(f, "while the "+kind.noun+" "+hostconfig.Shown(title)+" runs")
			r.finish(f)
		}
	}
}

func (r *reader) claudeSkill(f *hostconfig.File, when string) {
	for _, item := range allowedTools(f, r.take(f.Root, "allowed-tools")) {
		rule := r.claudeRule(facts.Allow, item.Text)
		rule.Text, rule.When = "allowed-tools: "+rule.Text, when
		r.add(f, item, rule)
	}
	if hooks := f.Root.Get("hooks"); hooks.Is(doc.String) {
		f.Problem(hooks.Line, "hooks is not a table in valid YAML; check the indentation and quotes")
		r.take(hooks)
	} else {
		r.hooks(f, when)
	}
	// A subagent may define servers of its own. The audit reports them as a setting that it
	// does not understand.
	if servers := r.take(f.Root, "mcpServers"); servers != nil {
		r.unread(f, servers, servers.Key)
	}
	r.findUnread(f, f.Root, "", false)
}

// allowedTools splits a list or a string at the commas and spaces outside parentheses.
func allowedTools(f *hostconfig.File, n *doc.Node) (tools []*doc.Node) {
	items := []*doc.Node{n}
	if !n.Is(doc.String) {
		items = f.Strings(n)
	}
	var word strings.Builder
	depth := 0
	for i, item := range items {
		// YAML splits [Bash(a, b)] into two items at the comma. Adding a comma after each item
		// joins them again.
		for _, c := range item.Text + "," {
			switch {
			case c == '(':
				depth++
			case c == ')':
				depth = max(0, depth-1)
			case depth == 0 && strings.ContainsRune(", \t\n", c):
				if name := strings.Trim(word.String(), `"'[]`); name != "" && name != "-" {
					tools = append(tools, &doc.Node{Text: name, Line: item.Line})
				}
				word.Reset()
				continue
			}
			word.WriteRune(c)
		}
		if depth > 0 && i == len(items)-1 {
			f.Problem(item.Line, "allowed-tools has a parenthesis that is not closed; close it")
		}
	}
	if len(tools) > maxValues {
		f.Problem(n.Line, fmt.Sprintf("allowed-tools lists more than %d tools; no skill needs to", maxValues))
		return nil
	}
	return tools
}
