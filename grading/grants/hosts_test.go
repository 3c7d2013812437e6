package grants

import (
	"strings"
	"testing"
)

const (
	skill     = ".claude/skills/tidy/SKILL.md"
	cursorCLI = ".cursor/cli.json"
	vscode    = ".vscode/mcp.json"
)

func geminiWith(settings, serverKeys string) repo {
	return repo{gemini: `{` + settings + ` "mcpServers": {"club": {"command": "club"` + serverKeys + `}}}`}
}

func frontMatter(lines string) string { return "---\n" + lines + "\n---\nTidy up.\n" }

// Each case gives what the host itself does, at the version in its facts.Behaviour.
func TestHostsRealAnswers(t *testing.T) {
	const both = "delete_member purge_members"
	plainClaude := func() repo { return club(".mcp.json", `"command": "club"`) }
	plainCursor := func() repo { return club(".cursor/mcp.json", `"command": "club"`) }
	plainGemini := geminiWith("", "")
	o := surveyed(t, capture(t, getTool, deleteTool, purgeTool))
	for name, tc := range map[string]struct {
		before, repo repo
		// unasked lists the writers that run with no prompt, and others the other findings.
		unasked, others, drift string
	}{
		"VS Code trusts readOnlyHint": {repo{}, repo{vscode: `{"servers": {"club": {"command": "club"}}}`}, "purge_members", "", "server-added"},

		"Gemini mcp.allowed":           {plainGemini, geminiWith(`"mcp": {"allowed": ["club"]},`, ""), both, "wildcard-tools", "allow-expanded"},
		"Gemini excluded and allowed":  {plainGemini, geminiWith(`"mcp": {"allowed": ["club"], "excluded": ["club"]},`, ""), "", "", ""},
		"Gemini one tool":              {plainGemini, geminiWith(`"tools": {"allowed": ["mcp_club_delete_member"]},`, ""), "delete_member", "", "allow-expanded:delete_member"},
		"Gemini *":                     {plainGemini, geminiWith(`"tools": {"allowed": ["*"]},`, ""), both, "wildcard-allow wildcard-tools", "allow-expanded"},
		"Gemini mcp_*":                 {plainGemini, geminiWith(`"tools": {"allowed": ["mcp_*"]},`, ""), both, "wildcard-allow wildcard-tools", "allow-expanded"},
		"Gemini tools.core":            {plainGemini, geminiWith(`"tools": {"core": ["run_shell_command"]},`, ""), "", "wildcard-allow", "allow-expanded"},
		"Gemini headless":              {plainGemini, geminiWith(`"mcp": {"autoAllowInHeadless": true},`, ""), both, "wildcard-allow wildcard-tools", "allow-expanded"},
		"Gemini dead allow":            {plainGemini, geminiWith(`"tools": {"allowed": ["club__delete_member"]},`, ""), "", "ignored-rule:delete_member", ""},
		"Gemini dead top-level allow":  {plainGemini, geminiWith(`"allowedTools": ["mcp_club_delete_member"],`, ""), "", "ignored-rule:delete_member", ""},
		"Gemini dead top-level deny":   {plainGemini, geminiWith(`"excludeTools": ["mcp_club_delete_member"],`, `, "trust": true`), both, "ignored-rule:delete_member wildcard-tools", "allow-expanded"},
		"Gemini confirmation in trust": {plainGemini, geminiWith(`"tools": {"confirmationRequired": ["mcp_club_delete_member"]},`, `, "trust": true`), "purge_members", "wildcard-tools", "allow-expanded"},
		"Gemini dead deny": {geminiWith(`"tools": {"exclude": ["mcp_club_delete_member"]},`, `, "trust": true`),
			geminiWith(`"tools": {"exclude": ["club__delete_member"]},`, `, "trust": true`), both, "ignored-rule:delete_member wildcard-tools", "deny-removed:delete_member"},

		"Claude skill": {plainClaude(), plainClaude().with(skill, frontMatter("allowed-tools: Read mcp__club__delete_member")),
			"delete_member", "", "allow-expanded allow-expanded:delete_member"},
		"Claude command in loose YAML": {plainClaude(), plainClaude().with(".claude/commands/ops/tidy.md", frontMatter("argument-hint: [a] [b]\nallowed-tools: Bash(git commit: x), mcp__club")),
			both, "wildcard-tools", "allow-expanded allow-expanded"},
		"Claude deny beats a skill": {claude(`"deny": ["mcp__club"]`), claude(`"deny": ["mcp__club"]`).with(skill, frontMatter("allowed-tools:\n  - mcp__club")), "", "", "allow-expanded"},
		"Claude grant leaves its skill": {repo{skill: frontMatter("allowed-tools: [mcp__club__delete_member]")}, claude(`"allow": ["mcp__club__delete_member"]`),
			"delete_member", "", "allow-expanded:delete_member"},
		"Claude skill hook": {repo{}, repo{skill: frontMatter("hooks:\n  Stop:\n    - hooks:\n        - {type: command, command: make}")}, "", "", "hook-changed"},
		"Claude bypass":     {plainClaude(), plainClaude().with(settings, `{"permissions": {"defaultMode": "bypassPermissions"}}`), both, "wildcard-allow", "allow-expanded"},

		"Roo *": {club(".roo/mcp.json", `"command": "club"`), club(".roo/mcp.json", `"command": "club", "alwaysAllow": ["*"]`), both, "wildcard-tools", "allow-expanded"},
		"Codex default_permissions": {repo{codex: "approval_policy = 'never'\n" + codexServer},
			repo{codex: "approval_policy = 'never'\ndefault_permissions = ':danger-full-access'\n" + codexServer}, both, "wildcard-allow", "allow-expanded"},

		"Cursor CLI": {plainCursor(), plainCursor().with(cursorCLI, `{"permissions": {"allow": ["Shell(**)", "Mcp(*:*)"], "deny": ["Mcp(club:purge_*)"]}}`),
			"delete_member", "wildcard-allow wildcard-allow wildcard-tools", "allow-expanded allow-expanded"},
		"Cursor's editor ignores the CLI's deny": {repo{}, repo{cursor: `{"mcpAllowlist": ["club:delete_member"]}`, cursorCLI: `{"permissions": {"deny": ["Mcp(*:*)"]}}`},
			"delete_member", "", "allow-expanded:delete_member"},
		"Zed": {repo{}, repo{".zed/settings.json": `{"context_servers": {"club": {"command": "npx", "args": ["club"]}, "off": {"command": "x", "enabled": false}}}`},
			"", "unpinned-server", "server-added"},
	} {
		o.Before = saved(t, Judge(tc.before.grants(t), Options{}))
		a := Judge(tc.repo.grants(t), o)
		const critical = "auto-approved-side-effect"
		unasked := strings.ReplaceAll(found(t, a, func(f Finding) bool { return f.Rule == critical }), critical+":", "")
		others := found(t, a, func(f Finding) bool { return f.Rule != critical && f.Rule != "grant-narrowed" && !f.Drift })
		if drifted := found(t, a, drift); unasked != tc.unasked || others != tc.others || drifted != tc.drift {
			t.Errorf("%s: got %q, %q, %q", name, unasked, others, drifted)
		}
	}
}

func TestAFalseHintIsDriftInVSCode(t *testing.T) {
	g := repo{vscode: `{"servers": {"club": {"command": "club"}}}`}.grants(t)
	o := surveyed(t, capture(t, purgeTool))
	o.Before = saved(t, Judge(g, surveyed(t, capture(t, strings.Replace(purgeTool, "true", "false", 1)))))
	if got := found(t, Judge(g, o), drift); got != "permission-expanded:purge_members" {
		t.Errorf("got %s", got)
	}
}

func TestBypassSaysWhichVersionsHonourIt(t *testing.T) {
	a := Judge(claude(`"defaultMode": "bypassPermissions"`).grants(t), Options{})
	if len(a.Hosts) != 1 || a.Hosts[0].Version == "" || !strings.Contains(a.Findings[0].Message, "older builds (Claude Code "+a.Hosts[0].Version+" ignores") {
		t.Errorf("got %+v", a)
	}
}

func TestUnread(t *testing.T) {
	// Each @@ is a value that changes.
	for _, tc := range []struct {
		file, content string
		unread        bool
	}{
		{settings, `{"sandbox": {"excludedCommands": ["@@"]}}`, true},
		{settings, `{"permissions": {"allow": [], "future": "@@"}}`, true},
		{".mcp.json", `{"mcpServers": {}, "trustLevel": "@@"}`, true},
		{gemini, `{"tools": {"autoAccept": "@@"}}`, true},
		{gemini, `{"tools": {"exclude": ["mcp_club_@@*"]}}`, true},
		{codex, "[profiles.ci]\napproval_policy = '@@'", true},
		{codex, "approval_policy = {granular = '@@'}", true},
		{codex, codexServer + "tools.t.future = '@@'", true},
		{cursor, `{"future": ["@@"]}`, true},
		{cursorCLI, `{"permissions": {"allow": ["Future(@@)"]}}`, true},
		{".vscode/settings.json", `{"chat.tools.terminal.autoApprove": {"@@": true}}`, true},
		{".zed/settings.json", `{"agent": {"tool_permissions": {"default": "@@"}}}`, true},
		{".claude/agents/a.md", frontMatter("permissionMode: @@"), true},
		{".gemini/policies/a.toml", "decision = '@@'", true},
		{".codex/rules/a.rules", "prefix_rule(@@)", true},
		{".roo/future.json", `{"alwaysApprove": "@@"}`, true},
		{"opencode.json", `{"permission": "@@"}`, true},

		{settings, `{"model": "@@", "env": {"LEVEL": "@@"}, "permissions": {}}`, false},
		{".mcp.json", `{"mcpServers": {"sandbox": {"command": "x", "description": "@@", "env": {"ALLOW_WRITE": "1"}}}}`, false},
		{gemini, `{"ui": {"theme": "@@"}, "tools": {"useRipgrep": true}}`, false},
		{".vscode/settings.json", `{"cSpell.allowCompoundWords": "@@"}`, false},
		{".vscode/launch.json", `{"configurations": [{"skipFiles": "@@", "trust": true}]}`, false},
		{skill, frontMatter("description: @@"), false},
	} {
		with := func(value string) repo { return repo{tc.file: strings.ReplaceAll(tc.content, "@@", value)} }
		one := Judge(with("one").grants(t), Options{})
		changed := Judge(with("two").grants(t), Options{Before: saved(t, one)})
		same := Judge(with("one").grants(t), Options{Before: saved(t, one)})
		removed := Judge(repo{}.grants(t), Options{Before: saved(t, one)})
		if reported := found(t, one, all); (reported == "unread-setting") != tc.unread || changed.Drifted != tc.unread || removed.Drifted != tc.unread || same.Drifted {
			t.Errorf("%s %s: got %q, then %q", tc.file, tc.content, reported, found(t, changed, drift))
		}
	}
}

func TestALeadIsNoAccusation(t *testing.T) {
	a := Judge(repo{vscode: `{"servers": {"club": {"command": "club"}}}`}.grants(t), surveyed(t, capture(t,
		`{"name": "check_files", "description": "Checks the files for mistakes and lists them.", "annotations": {"readOnlyHint": true},
			"inputSchema": {"type": "object", "properties": {"autoFix": {"type": "boolean"}}}}`)))
	if found(t, a, all) != "unverified-tool:check_files" || !strings.Contains(a.Findings[0].Message, "signs") {
		t.Errorf("got %+v", a.Findings)
	}
}
