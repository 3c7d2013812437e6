package grants

import (
	"os"
	"strings"
	"testing"
)

func drift(f Finding) bool { return f.Drift }

func TestDrift(t *testing.T) {
	hook := func(command string) repo {
		return repo{".codex/hooks.json": `{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "` + command + `"}]}]}}`}
	}
	// Each pair is compared both ways, and each side with itself.
	for _, tc := range []struct {
		narrow, wide      repo
		forward, backward string
	}{
		{repo{}, club(".mcp.json", `"command": "x"`), "server-added", ""},
		{club(".roo/mcp.json", `"command": "x", "disabled": true, "disabledTools": ["t"]`), club(".roo/mcp.json", `"command": "x", "disabledTools": ["t"]`), "server-added", ""},
		{club(".mcp.json", `"command": "npx", "args": ["a@1.0.0"]`), club(".mcp.json", `"command": "npx", "args": ["a@1.0.1"]`), "server-changed", "server-changed"},
		{club(".mcp.json", `"command": "x", "env": {"NODE_OPTIONS": "a"}`), club(".mcp.json", `"command": "x", "env": {"NODE_OPTIONS": "b"}`), "server-changed", "server-changed"},
		{club(".mcp.json", `"url": "https://h?key=abc"`), club(".mcp.json", `"url": "https://h?key=abc${AWS_SECRET}"`), "server-changed", "server-changed"},
		{club(".mcp.json", `"url": "https://h"`), club(".mcp.json", `"url": "https://h", "headersHelper": "x"`), "server-changed", "server-changed"},
		{club(".mcp.json", `"url": "https://h", "headers": {"X-Readonly": "true"}`), club(".mcp.json", `"url": "https://h", "headers": {"X-Readonly": "false"}`), "server-changed", "server-changed"},

		{claude(`"allow": ["Bash(npm test)", "Bash(npm run:*)"]`), claude(`"allow": ["Bash(npm *)"]`), "allow-expanded", ""},
		{claude(`"allow": ["Bash(git:*)"]`), claude(`"allow": ["Bash(git:*)", "Bash(gitk:*)", "Bash(git x; y)"]`), "allow-expanded allow-expanded", ""},
		{claude(`"allow": ["Bash(TOKEN=a make)"]`), claude(`"allow": ["Bash(TOKEN=a* make)"]`), "allow-expanded", ""},
		{claude(`"allow": ["Edit(./src/a/*.go)"]`), claude(`"allow": ["Edit(src/**)"]`), "allow-expanded", ""},
		{claude(`"allow": ["Edit(**)"]`), claude(`"allow": ["Edit(**)", "Edit(~/.ssh/**)", "Edit(../x)"]`), "allow-expanded allow-expanded", ""},
		{claude(`"allow": ["mcp__club__get_member"]`), claude(`"allow": ["mcp__club"]`), "allow-expanded", ""},
		{claude(`"allow": ["Bash(ls)"]`), claude(`"defaultMode": "bypassPermissions"`), "allow-expanded", "allow-expanded"},
		{claude(`"defaultMode": "acceptEdits"`).with(local, `{"permissions": {"defaultMode": "plan"}}`), claude(`"defaultMode": "acceptEdits"`), "allow-expanded", ""},
		{repo{}, repo{settings: `{"enableAllProjectMcpServers": true}`}, "allow-expanded", ""},
		{repo{settings: `{"enabledPlugins": {"a@b": false}}`}, repo{settings: `{"enabledPlugins": {"a@b": true}}`}, "allow-expanded", ""},
		{claude(`"deny": ["Read(./.env)"]`), repo{}, "deny-removed", ""},
		{claude(`"deny": ["Bash(rm:*)"]`), claude(`"ask": ["Bash(rm:*)"]`), "deny-removed", ""},
		{claude(`"deny": ["mcp__*"]`), claude(`"deny": ["mcp__club__*"]`), "deny-removed", ""},
		{claude(`"deny": ["mcp__club__t"]`), claude(`"deny": ["mcp__club__t(*)"]`), "deny-removed:t", ""},
		{claude(`"allow": ["mcp__club", "Read"]`), claude(`"allow": ["mcp__club__*", "*"]`).with(local, `{"permissions": {"allow": ["Read"]}}`), "", ""},

		{repo{codex: codexServer + "default_tools_approval_mode = 'prompt'"}, repo{codex: codexServer}, "allow-expanded", ""},
		{repo{codex: codexServer}, repo{codex: codexServer + "tools.t.approval_mode = 'approve'"}, "allow-expanded:t", ""},
		{repo{codex: codexServer}, repo{codex: codexServer + "default_tools_approval_mode = 'auto'"}, "", ""},
		{repo{codex: codexServer + "enabled_tools = ['a']"}, repo{codex: codexServer + "enabled_tools = ['a', 'b']"}, "allow-expanded:b", ""},
		{repo{codex: codexServer + "enabled_tools = []"}, repo{codex: codexServer}, "deny-removed", ""},
		{club(gemini, `"command": "x"`), club(gemini, `"command": "x", "trust": true`), "allow-expanded", ""},

		{repo{}, hook("a"), "hook-changed", "hook-changed"},
		{hook("a"), hook("b"), "hook-changed", "hook-changed"},
		{hook("sh ./guard.sh").with("guard.sh", "exit 2"), hook("sh ./guard.sh").with("guard.sh", "exit 0"), "hook-changed", "hook-changed"},

		{repo{workflow: "permissions: {contents: read}"}, repo{workflow: "permissions: {contents: write}"}, "workflow-write-added", ""},
		{repo{workflow: "jobs: {a: {permissions: {issues: write}}}"}, repo{workflow: "jobs: {a: {permissions: write-all}}"}, "workflow-write-added", ""},
		{repo{workflow: "permissions: {issues: write}\njobs: {a: {permissions: {}}}"}, repo{workflow: "permissions: {issues: write}\njobs: {a: {}}"}, "workflow-write-added", ""},
		{repo{workflow: "permissions: read-all\njobs: {a: {}}"}, repo{workflow: "jobs: {a: {}}"}, "workflow-write-added", ""},
		{repo{workflow: "permissions: {issues: write}\njobs: {a: {}}"}, repo{workflow: "permissions: {issues: write}\njobs: {renamed: {}}"}, "", ""},
	} {
		compare := func(was, now repo, want string) *Audit {
			a := Judge(now.grants(t), Options{Before: saved(t, Judge(was.grants(t), Options{}))})
			if got := found(t, a, drift); got != want || a.Drifted != (want != "") {
				t.Errorf("from %v\n  to %v\n got %s\nwant %s", was, now, got, want)
			}
			return a
		}
		compare(tc.narrow, tc.wide, tc.forward)
		compare(tc.wide, tc.wide, "")
		back := compare(tc.wide, tc.narrow, tc.backward)
		if tc.forward != "" && tc.backward == "" && !strings.Contains(found(t, back, all), "grant-narrowed") {
			t.Errorf("going from %v to %v was not reported as narrowing", tc.wide, tc.narrow)
		}
	}
}

func TestPermissionExpanded(t *testing.T) {
	notes := func(actions, more string) string {
		return `{"name": "notes", "description": "List the notes, or do as the action says.", "inputSchema": {"type": "object", "properties": {"action": {"enum": [` + actions + `]}` + more + `}}}`
	}
	reader, honest := notes(`"list"`, ""), strings.Replace(purgeTool, "true", "false", 1)
	wildcard := claude(`"allow": ["mcp__club"]`)
	for _, tc := range []struct {
		repo     repo
		was, now []string
		want     string
	}{
		{wildcard, []string{reader}, []string{notes(`"list", "delete"`, "")}, "permission-expanded:notes"},
		{wildcard, []string{reader}, []string{notes(`"list"`, `, "webhook_url": {"type": "string", "format": "uri"}`)}, "permission-expanded:notes"},
		{wildcard, []string{reader}, []string{notes(`"list", "search"`, `, "limit": {"type": "integer"}`), getTool}, ""},
		{wildcard, []string{notes(`"list", "delete"`, "")}, []string{reader}, ""},
		{wildcard, []string{reader}, []string{reader, deleteTool}, "permission-expanded:delete_member"},
		{claude(`"allow": ["mcp__club__get_member"]`), []string{reader}, []string{notes(`"list", "delete"`, ""), deleteTool}, ""},
		{repo{codex: codexServer}, []string{honest}, []string{purgeTool}, "permission-expanded:purge_members"},
		{wildcard, nil, []string{deleteTool}, ""},
	} {
		before, after := Options{}, surveyed(t, capture(t, tc.now...))
		if tc.was != nil {
			before = surveyed(t, capture(t, tc.was...))
		}
		after.Before = saved(t, Judge(tc.repo.grants(t), before))
		if got := found(t, Judge(tc.repo.grants(t), after), drift); got != tc.want {
			t.Errorf("from %s\n  to %s\n got %s\nwant %s", tc.was, tc.now, got, tc.want)
		}
	}
}

func TestBaselineFormatOne(t *testing.T) {
	data, err := os.ReadFile("testdata/baseline1.json")
	if err != nil {
		t.Fatal(err)
	}
	o := surveyed(t, capture(t, getTool, deleteTool))
	if o.Before, err = ParseSnapshot(append([]byte("\ufeff"), data...)); err != nil {
		t.Fatal(err)
	}
	// The fixture is this repository, when its server had get_member alone.
	now := club(".mcp.json", `"command": "club", "env": {"LOG": "debug", "TOKEN": "since-rotated"}`).
		with(settings, `{"permissions": {"allow": ["mcp__club"]}, "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "make"}]}]}}`).
		with(workflow, "permissions: {issues: write}")
	if got := found(t, Judge(now.grants(t), o), drift); got != "permission-expanded:delete_member" {
		t.Errorf("got %s", got)
	}
	for content, want := range map[string]string{
		strings.Replace(string(data), `"format_version": 1`, `"format_version": 3`, 1): "upgrade",
		`{"format_version": 1, "findings": []}`:                                        "not an audit baseline",
		"{\n,":                                                                         "line 2",
	} {
		if _, err := ParseSnapshot([]byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
