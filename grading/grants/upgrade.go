package grants

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// Baselines of format 1 cover fewer files and keys than format 2, and record some rules
// wrongly. This file describes what format 1 covered, so that those differences are not
// reported as changes in the repository.

func format1Reads(file string) bool {
	const files = `.mcp.json .claude/settings.json .claude/settings.local.json claude_desktop_config.json .cursor/mcp.json
		.cursor/permissions.json .vscode/mcp.json .codex/config.toml .codex/hooks.json .gemini/settings.json .cline/mcp.json
		cline_mcp_settings.json .roo/mcp.json`
	return strings.HasPrefix(file, ".github/workflows") || text.OneOf(strings.ToLower(file), files)
}

func format1Skips(r facts.Rule) bool {
	key := strings.TrimSuffix(strings.SplitN(r.Text, " ", 2)[0], ":")
	return r.Host == facts.Gemini && slices.Contains([]string{"mcp.allowed", "mcp.autoAllowInHeadless", "tools.core", "tools.confirmationRequired"}, key)
}

// format1Knew reports whether a baseline of format 1 would have recorded a tool with this
// approval as running without a prompt.
func format1Knew(host facts.Host, why approval) bool {
	return host == facts.Codex || host == facts.ClaudeCode && why.rule != nil && format1Reads(why.rule.File)
}

// upgrade converts grants from a baseline of format 1 into what format 2 would have recorded
// for the same repository. Settings that format 1 could not record are assumed to be
// unchanged, and are counted in uncompared.
func upgrade(old, now *facts.Grants) (was *facts.Grants, uncompared int) {
	// If format 1 covers a file and the baseline does not list it, then the file and
	// everything in it are new.
	unseen := func(file string) bool { return !format1Reads(file) }
	couldHide := func(file string) bool { return unseen(file) || slices.Contains(old.Files, file) }
	was = &facts.Grants{Files: old.Files, Jobs: old.Jobs, Problems: old.Problems}
	for _, s := range old.Servers {
		s.Settings = maps.Clone(s.Settings)
		for key, digest := range s.Settings {
			s.Settings[key] = cmp.Or(now.FormerDigests[digest], digest)
		}
		was.Servers = append(was.Servers, s)
	}
	for _, h := range old.Hooks {
		h.Digest = cmp.Or(now.FormerDigests[h.Digest], h.Digest)
		was.Hooks = append(was.Hooks, h)
	}
	for _, r := range old.Rules {
		was.Rules = append(was.Rules, reread(r, now.Rules)...)
	}
	for _, r := range now.Rules {
		if former := format1Text(r); former != "" && former != r.Text {
			uncompared++
		}
	}
	hadMode := func(file string) bool {
		return slices.ContainsFunc(old.Rules, func(r facts.Rule) bool { return r.Action == facts.SetMode && r.File == file })
	}
	uncompared += adopt(&was.Servers, now.Servers, func(s facts.Server) bool { return unseen(s.File) })
	uncompared += adopt(&was.Hooks, now.Hooks, func(h facts.Hook) bool { return unseen(h.File) })
	uncompared += adopt(&was.Unread, now.Unread, func(u facts.Unread) bool { return couldHide(u.File) })
	uncompared += adopt(&was.Rules, now.Rules, func(r facts.Rule) bool {
		onlyNewKey := r.Action == facts.SetMode && format1Text(r) == "" && !hadMode(r.File)
		return unseen(r.File) || couldHide(r.File) && (format1Skips(r) || onlyNewKey)
	})
	return was, uncompared
}

func adopt[T any](into *[]T, from []T, wanted func(T) bool) (count int) {
	for _, item := range from {
		if wanted(item) {
			*into = append(*into, item)
			count++
		}
	}
	return count
}

// format1Text returns a rule's text as format 1 recorded it, which is without Codex's
// default_permissions.
func format1Text(r facts.Rule) string {
	if r.Host != facts.Codex || r.Action != facts.SetMode {
		return r.Text
	}
	before, _, _ := strings.Cut(r.Text, "default_permissions = ")
	return strings.TrimSuffix(before, ", ")
}

// reread converts one rule from a baseline of format 1. If the same rule is still in the
// repository, it returns the present reading of it. Otherwise it corrects the known mistakes
// of format 1.
func reread(old facts.Rule, now []facts.Rule) (rules []facts.Rule) {
	for _, r := range now {
		sameServer := r.Server == old.Server || old.Server == "" && r.Host == facts.Gemini && !strings.HasPrefix(r.Text, "excludeTools")
		sameSetting := r.File == old.File && r.Action == old.Action && format1Text(r) == old.Text
		if sameSetting && (sameServer || r.Ignored != "" && old.Server == "") {
			rules = append(rules, r)
		}
	}
	if len(rules) > 0 {
		return rules
	}
	list, item, _ := strings.Cut(old.Text, ": ")
	// Gemini ignores allowedTools and excludeTools at the top level. It does apply an
	// excludeTools inside a server's table, whose items are bare tool names.
	topLevel := list == "allowedTools" || list == "excludeTools" && item != old.Tool
	switch {
	case old.Host == facts.Roo && old.Text == "alwaysAllow: *":
		old.Ignored = ""
	case old.Host == facts.ClaudeCode && old.Action == facts.SetMode && old.Mode == facts.Bypasses:
		old.When = "in older builds"
	case old.Host != facts.Gemini:
	case topLevel, strings.HasPrefix(list, "tools.") && strings.Contains(item, "__") && old.Builtin != facts.Shell && !strings.HasPrefix(item, "mcp_"+old.Server+"_"):
		old.Ignored = "the host no longer reads it"
	case item == "*" && old.Server == "":
		old.Server, old.Tool = "*", "*"
	case item == "mcp_*":
		old.Server, old.Tool, old.Builtin = "*", "*", ""
	}
	return []facts.Rule{old}
}
