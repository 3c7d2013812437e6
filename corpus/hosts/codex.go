package hosts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/hostconfig"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

func (r *reader) codexTools(s *hostconfig.Server, tools *doc.Node) {
	for _, tool := range s.File.Expect(tools, doc.Table).Fields() {
		if tool.Key != "*" {
			r.codexApproval(s, r.take(tool, "approval_mode"), tool.Key)
		}
		r.findUnread(s.File, tool, s.Node.Key+".tools."+tool.Key+".", true)
	}
}

func (r *reader) codexApproval(s *hostconfig.Server, n *doc.Node, tool string) {
	if s.File.Expect(n, doc.String) == nil {
		return
	}
	action, known := map[string]facts.Action{"approve": facts.Allow, "prompt": facts.Ask, "writes": facts.TrustReadOnly, "auto": facts.TrustHints}[n.Text]
	if !known {
		s.File.Problem(n.Line, n.Key+" is none of auto, prompt, writes and approve")
		return
	}
	written := n.Key + " = " + n.Text
	if tool != "*" {
		written = "tools." + tool + "." + written
	}
	r.add(s.File, n, facts.Rule{Action: action, Text: written, Server: s.Name, Tool: tool})
}

func (r *reader) codexSettings(f *hostconfig.File) {
	if f.Servers {
		r.codexMode(f)
	}
	r.hooks(f, "")
	r.commandSettings(f)
}

// codexMode combines Codex's approval policy and sandbox settings into one mode, because what
// runs without a prompt depends on both. A value that is not listed here, such as a user's own
// profile, is reported as not understood.
func (r *reader) codexMode(f *hostconfig.File) {
	var first *doc.Node
	var written, values []string
	for _, setting := range []struct{ key, known string }{
		{"approval_policy", "untrusted on-failure on-request never"},
		{"sandbox_mode", "read-only workspace-write danger-full-access"},
		{"default_permissions", ":read-only :workspace :danger-full-access"},
	} {
		n := f.Root.Get(setting.key)
		if !n.Is(doc.String) {
			continue
		}
		first, written = cmp.Or(first, n), append(written, n.Key+" = "+hostconfig.Shown(n.Text))
		if text.OneOf(n.Text, setting.known) {
			values = append(values, strings.TrimPrefix(r.take(n).Text, ":"))
		}
	}
	if first == nil {
		return
	}
	has := func(value string) bool { return slices.Contains(values, value) }
	// Where the two sandbox settings disagree, the looser one is assumed.
	open, writes := has("danger-full-access"), has("workspace-write") || has("workspace")
	mode := facts.AsksFirst
	switch silent := has("never"); {
	case silent && open:
		mode = facts.Bypasses
	case open, silent && (writes || !has("read-only")):
		mode = facts.RunsShell
	case writes:
		mode = facts.EditsFiles
	}
	r.add(f, first, facts.Rule{Action: facts.SetMode, Text: strings.Join(written, ", "), Mode: mode})
}
