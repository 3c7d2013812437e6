package hosts

import (
	"cmp"
	"io/fs"
	"path"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/hostconfig"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/launcher"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/secret"
)

// hooks reads the "hooks" table, which has the same shape in Claude Code, Codex and Gemini.
// The argument when is empty for hooks that always apply, and is otherwise a phrase such as
// "while the skill deploy runs".
func (r *reader) hooks(f *hostconfig.File, when string) {
	for _, event := range f.Expect(r.take(f.Root, "hooks"), doc.Table).Fields() {
		if !event.Is(doc.List) {
			r.addHook(f, event, facts.Hook{Event: "hooks." + event.Key}, when)
		}
		for _, group := range event.Items() {
			trigger := facts.Hook{Event: event.Key, Matcher: group.Get("matcher").Scalar()}
			if !group.Get("hooks").Is(doc.List) {
				r.addHook(f, group, trigger, when)
			}
			for _, hook := range group.Get("hooks").Items() {
				r.addHook(f, hook, trigger, when)
			}
		}
	}
}

// commandSettings reads the settings, other than hooks, that make a host run a command without
// a prompt. Each is recorded as a hook.
func (r *reader) commandSettings(f *hostconfig.File) {
	for key := range strings.FieldsSeq(`apiKeyHelper awsAuthRefresh awsCredentialExport otelHeadersHelper statusLine
		fileSuggestion disableAllHooks tools.discoveryCommand tools.callCommand mcp.serverCommand`) {
		if n := r.take(f.Root, strings.Split(key, ".")...); n != nil && !n.False() {
			r.addHook(f, n, facts.Hook{Event: key}, "")
		}
	}
}

func (r *reader) addHook(f *hostconfig.File, n *doc.Node, hook facts.Hook, when string) {
	command := cmp.Or(n.Get("command").Scalar(), n.Text)
	scripts := scriptsIn(command, ".")
	if when != "" {
		// A skill's hook may also name scripts relative to the skill's own folder.
		scripts = append(scripts, scriptsIn(command, path.Dir(f.Path))...)
	}
	hook.Digest = r.digestOf(func(rules secret.Rules) string {
		definition := n.Canonical(func(key, value string) string {
			// A setting such as apiKeyHelper is named like a secret but holds a command, so
			// only the secrets inside it are masked.
			if key == n.Key || key == "command" && !rules.Format1 {
				return maskCode(rules, value)
			}
			return rules.Value(key, value, secret.Mask)
		})
		for _, name := range scripts {
			definition += r.scriptDigest(name, rules)
		}
		return definition + when
	})
	if hook.Matcher == "*" {
		hook.Matcher = ""
	}
	hook.Place, hook.Host, hook.Event, hook.Matcher = place(f, n), f.Host, hostconfig.Shown(hook.Event), mask(hook.Matcher)
	hook.Runs = mask(cmp.Or(command, n.Get("url").Scalar(), n.Get("prompt").Scalar(), n.Get("tool").Scalar(), n.Get("type").Scalar()))
	r.grants.Hooks = append(r.grants.Hooks, hook)
}

// scriptsIn lists the scripts in the repository that a command names. Editing such a script
// changes the hook just as editing the command does.
func scriptsIn(command, dir string) (names []string) {
	pairs := []string{`"`, "", "'", "", "$(git rev-parse --show-toplevel)", "."}
	for _, variable := range []string{"CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "CLAUDE_SKILL_DIR"} {
		pairs = append(pairs, "${"+variable+"}", ".", "$"+variable, ".")
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\n;&|()", r) }
	for i, word := range strings.FieldsFunc(strings.NewReplacer(pairs...).Replace(command), isSeparator) {
		isScript := launcher.Script([]string{word}) != "" || i == 0 && strings.Contains(word, "/")
		if name := path.Join(dir, word); isScript && !path.IsAbs(word) && fs.ValidPath(name) {
			names = append(names, name)
		}
	}
	return names
}

type scriptKey struct {
	name  string
	rules secret.Rules
}

// scriptDigest returns the digest of a script with its secrets masked, or "" if the file does
// not exist.
func (r *reader) scriptDigest(name string, rules secret.Rules) string {
	key := scriptKey{name, rules}
	if _, known := r.scripts[key]; !known {
		switch data, found := r.readOther(name); {
		case !found:
			r.scripts[key] = ""
		case data == nil:
			r.scripts[key] = "unreadable"
		default:
			r.scripts[key] = digest(maskCode(rules, string(doc.Clean(data))))
		}
	}
	return r.scripts[key]
}
