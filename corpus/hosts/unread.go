package hosts

import (
	"path"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/hostconfig"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// Hosts often gain settings that the audit does not know yet. So a setting is reported as
// "unread" if its name suggests that it grants something and the audit did not interpret it.

// take returns the value at a path below n, and marks it as understood.
func (r *reader) take(n *doc.Node, keys ...string) *doc.Node {
	for _, key := range keys {
		if n.Is(doc.Table) {
			r.opened[n] = true
		}
		n = n.Get(key)
	}
	if n != nil {
		r.taken[n] = true
	}
	return n
}

func (r *reader) unread(f *hostconfig.File, n *doc.Node, key string) {
	r.grants.Unread = append(r.grants.Unread, facts.Unread{
		Place: place(f, n), Host: f.Host, Key: hostconfig.Shown(key), Digest: digest(n.Canonical(maskValue)),
	})
}

// findUnread records the keys in a table that the audit did not interpret and that are named
// like permissions. If the table itself is named like one, it records every uninterpreted key.
func (r *reader) findUnread(f *hostconfig.File, table *doc.Node, prefix string, everyKey bool) {
	for _, n := range table.Fields() {
		isEmpty := n.Kind == doc.Null || (n.Is(doc.Table) || n.Is(doc.List)) && len(n.Children) == 0
		switch suspect := everyKey || permissionLike(n.Key); {
		case r.taken[n], isEmpty, n.Key == "$schema", table.Get(n.Key) != n:
		case suspect && !r.opened[n]:
			r.unread(f, n, prefix+n.Key)
		default:
			r.findUnread(f, n, prefix+n.Key+".", suspect)
			for _, item := range n.Items() {
				r.findUnread(f, item, prefix+n.Key+".", false)
			}
		}
	}
}

// serverUnread records the settings in a server's table that the audit did not interpret. It
// skips the server's name, variables and headers, because the user chooses those names freely.
func (r *reader) serverUnread(s *hostconfig.Server) {
	for _, key := range strings.Fields("env headers http_headers env_http_headers command settings") {
		r.take(s.Node, key)
		r.take(s.Node, "transport", key)
	}
	r.findUnread(s.File, s.Node, s.Name+".", false)
	r.take(s.Node)
}

func permissionLike(key string) bool {
	words := text.Words(key)
	has := func(list string) bool {
		return slices.ContainsFunc(strings.Fields(list), func(stem string) bool {
			stem, isPrefix := strings.CutSuffix(stem, "*")
			return slices.ContainsFunc(words, func(word string) bool { return word == stem || isPrefix && strings.HasPrefix(word, stem) })
		})
	}
	return has(`allow* disallow* autoallow* approv* autoapprov* autorun permission* permit* grant* trust* untrusted deny* denied ask confirm* consent*
		whitelist* blacklist* blocklist* sandbox* unsandboxed yolo bypass* danger* unsafe unrestricted unattended policy policies hook hooks marketplaces directories`) ||
		has("auto always skip") && has("run accept* exec* apply edit* mode prompt*") ||
		has("tool tools mcp commands") && has("enable* disable* include* exclude* block* core safe")
}

// foreignFiles lists files that may grant something, but that belong to a host or have a
// format that the audit does not know.
const foreignFiles = `.claude/managed-settings.json .gemini/policies/**/* .gemini/extensions/*/gemini-extension.json .codex/rules/**/*
	.cursor/hooks.json .cursor/sandbox.json .clinerules/hooks/* .roomodes .github/hooks/*.json .github/mcp.json .copilot/mcp-config.json
	.windsurf/hooks.json .windsurf/mcp*.json .kiro/settings/mcp.json .amazonq/mcp.json .amazonq/cli-agents/*.json .kilocode/mcp.json
	.continue/mcpServers/* .qwen/settings.json .junie/mcp/mcp.json .trae/mcp.json .factory/mcp.json .factory/settings.json
	opencode.json opencode.jsonc .crush.json`

// editorPrefixes are the prefixes of the editor settings that concern agents. An editor's
// other settings are ignored.
const editorPrefixes = "chat github.copilot mcp claude roo-cline cline gemini codex chatgpt cursor agent assistant"

// unreadFiles looks for possible grants in the files that have not been read yet.
func (r *reader) unreadFiles() {
	seen := map[string]bool{}
	for _, name := range r.grants.Files {
		seen[name] = true
	}
	each := func(pattern string, visit func(name string)) {
		for _, name := range r.finder.Glob(pattern) {
			if !seen[name] {
				seen[name] = true
				visit(name)
			}
		}
	}
	for pattern := range strings.FieldsSeq(foreignFiles) {
		each(pattern, func(name string) { r.unreadFile(name, true) })
	}
	each(".vscode/settings.json", r.vscodeSettings)
	for folder := range strings.FieldsSeq(".claude .cursor .gemini .codex .roo .cline .vscode .zed") {
		// An editor's folder also holds launch and task settings, whose keys only look like
		// permissions. A file there counts only if its name suggests a grant.
		isEditor := folder == ".vscode" || folder == ".zed"
		for _, below := range []string{"/*.*", "/permissions/*.*", "/policies/*.*"} {
			each(folder+below, func(name string) {
				byName := permissionLike(name) || slices.Contains(text.Words(path.Base(name)), "mcp")
				if doc.ParserFor(name) != nil && (byName || !isEditor) {
					r.unreadFile(name, byName)
				}
			})
		}
	}
}

// unreadFile reports a whole file as not understood, if suspect is true or the file has a key
// that is named like a permission.
func (r *reader) unreadFile(name string, suspect bool) {
	data, found := r.readOther(name)
	if !found {
		return
	}
	content := mask(string(doc.Clean(data)))
	if parse := doc.ParserFor(name); parse != nil {
		if root, syntax := parse(data); syntax == nil && !root.Exceeds(maxValues) {
			content, suspect = root.Canonical(maskValue), suspect || hasPermissionKey(root)
		}
	}
	if suspect {
		r.grants.Unread = append(r.grants.Unread, facts.Unread{Place: facts.Place{File: name, Line: 1}, Digest: digest(content)})
	}
}

func hasPermissionKey(n *doc.Node) bool {
	return permissionLike(n.Key) || n.Key == "mcpServers" || slices.ContainsFunc(n.Children, hasPermissionKey)
}

func (r *reader) vscodeSettings(name string) {
	data, found := r.readOther(name)
	if root, syntax := doc.JSON(data); syntax != nil || root.Exceeds(maxValues) {
		r.unreadFile(name, true)
	} else if found {
		f := &hostconfig.File{Path: name, Host: facts.VSCode, Root: root}
		if servers := r.take(root, "mcp", "servers"); len(servers.Fields()) > 0 {
			r.unread(f, servers, "mcp.servers")
		}
		r.editorUnread(f)
	}
}

func (r *reader) editorUnread(f *hostconfig.File) {
	for _, n := range f.Root.Fields() {
		if !slices.ContainsFunc(strings.Fields(editorPrefixes), func(prefix string) bool { return strings.HasPrefix(n.Key, prefix) }) {
			r.take(n)
		}
	}
	r.findUnread(f, f.Root, "", false)
}
