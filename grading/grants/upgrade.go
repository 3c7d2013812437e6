package grants

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
)

// A baseline of format 1 was made by a reader that knew fewer files and keys,
// and read some rules wrongly. This file holds what it knew, so that reading
// better is never taken for a change in the repository.

func format1Reads(file string) bool {
	const files = `.mcp.json .claude/settings.json .claude/settings.local.json claude_desktop_config.json .cursor/mcp.json
		.cursor/permissions.json .vscode/mcp.json .codex/config.toml .codex/hooks.json .gemini/settings.json .cline/mcp.json
		cline_mcp_settings.json .roo/mcp.json`
	return strings.HasPrefix(file, ".github/workflows") || slices.Contains(strings.Fields(files), strings.ToLower(file))
}

func format1Skips(r facts.Rule) bool {
	key := strings.TrimSuffix(strings.SplitN(r.Text, " ", 2)[0], ":")
	return r.Host == facts.Gemini && slices.Contains([]string{"mcp.allowed", "mcp.autoAllowInHeadless", "tools.core", "tools.confirmationRequired"}, key)
}

// format1Knew reports whether a tool with this approval was recorded as running unasked.
func format1Knew(host facts.Host, why approval) bool {
	return host == facts.Codex || host == facts.ClaudeCode && why.rule != nil && format1Reads(why.rule.File)
}

// upgrade returns what today's reader would have made of the earlier repository,
// as far as can be told. What the baseline could not hold is taken to be as it is
// now, and counted.
func upgrade(old, now *facts.Grants) (was *facts.Grants, uncompared int) {
	// A file that format 1 reads and did not find is new, with all that is in it.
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

// format1Text leaves out the part of Codex's mode that format 1 did not read.
func format1Text(r facts.Rule) string {
	if r.Host != facts.Codex || r.Action != facts.SetMode {
		return r.Text
	}
	before, _, _ := strings.Cut(r.Text, "default_permissions = ")
	return strings.TrimSuffix(before, ", ")
}

// reread gives today's reading of a rule that is still there, and else corrects the old one.
func reread(old facts.Rule, now []facts.Rule) (rules []facts.Rule) {
	for _, r := range now {
		sameServer := r.Server == old.Server || old.Server == "" && r.Host == facts.Gemini && !strings.HasPrefix(r.Text, "excludeTools")
		if r.File == old.File && r.Action == old.Action && format1Text(r) == old.Text && (sameServer || r.Ignored != "" && old.Server == "") {
			rules = append(rules, r)
		}
	}
	if len(rules) > 0 {
		return rules
	}
	list, item, _ := strings.Cut(old.Text, ": ")
	// A server's own excludeTools holds bare names, and is in force.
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
