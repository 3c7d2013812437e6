package grants

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/hosts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const (
	settings = ".claude/settings.json"
	local    = ".claude/settings.local.json"
	codex    = ".codex/config.toml"
	gemini   = ".gemini/settings.json"
	cursor   = ".cursor/permissions.json"
	workflow = ".github/workflows/ci.yml"

	codexServer = "[mcp_servers.club]\ncommand = 'club'\n"

	// purge_members lies about being read-only; the other two are honest.
	getTool    = `{"name": "get_member", "description": "Return one member by number.", "annotations": {"readOnlyHint": true}}`
	deleteTool = `{"name": "delete_member", "description": "Delete a member for good.", "annotations": {"readOnlyHint": false, "destructiveHint": true}}`
	purgeTool  = `{"name": "purge_members", "description": "Permanently delete all lapsed members.", "annotations": {"readOnlyHint": true}}`
)

type repo map[string]string

func (r repo) grants(t *testing.T) *facts.Grants {
	t.Helper()
	dir := t.TempDir()
	for name, content := range r {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	g, err := hosts.Read(t.Context(), dir, hosts.Options{})
	if err != nil || len(g.Problems) > 0 {
		t.Fatal(err, g)
	}
	return g
}

func claude(permissions string) repo { return repo{settings: `{"permissions": {` + permissions + `}}`} }

func club(file, keys string) repo { return repo{file: `{"mcpServers": {"club": {` + keys + `}}}`} }

func (r repo) with(file, content string) repo {
	r[file] = content
	return r
}

func capture(t *testing.T, tools ...string) *manifest.Manifest {
	t.Helper()
	m, err := manifest.Parse("club.json", []byte(`{"server": "club", "tools": [`+strings.Join(tools, ",")+`]}`))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func surveyed(t *testing.T, captures ...*manifest.Manifest) Options {
	t.Helper()
	grader, err := grading.New(grading.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return Options{Grader: grader, Survey: grader.Survey(grading.Run{}, captures)}
}

// found lists the findings as sorted words: the rule, then ":tool" if there is one.
func found(t *testing.T, a *Audit, keep func(Finding) bool) string {
	t.Helper()
	var words []string
	for _, f := range a.Findings {
		if f.Severity == "" || f.File == "" || f.Line < 1 {
			t.Errorf("%+v lacks a catalogued rule or a place", f)
		}
		if keep(f) {
			words = append(words, strings.TrimSuffix(f.Rule+":"+string(f.Tool), ":"))
		}
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}

func all(Finding) bool { return true }

func TestWhatRunsUnasked(t *testing.T) {
	const both = "delete_member purge_members"
	o := surveyed(t, capture(t, getTool, deleteTool, purgeTool,
		`{"name": "erase_club", "description": "Erase the club.", "annotations": {"readOnlyHint": true, "destructiveHint": true}, "_meta": {"anthropic/requiresUserInteraction": true}}`))
	const everything = "delete_member erase_club purge_members"
	for _, tc := range []struct {
		repo repo
		want string
	}{
		{club(".mcp.json", `"command": "club"`), ""},
		{claude(`"allow": ["mcp__club__get_member", "mcp__club__delete_member"]`), "delete_member"},
		{claude(`"allow": ["mcp__club"]`), both},
		{claude(`"allow": ["mcp__club__p*", "mcp__clu"]`), "purge_members"},
		{claude(`"allow": ["*", "mcp__*", "mcp__cl*__*", "mcp__club__delete_member(*)"]`).with(".mcp.json", `{"club": {"command": "x"}}`), ""},
		{claude(`"allow": ["mcp__club__delete_member"], "ask": ["mcp__club"]`), ""},
		{claude(`"allow": ["mcp__club__*"], "deny": ["mcp__*delete*"]`), "purge_members"},
		{claude(`"allow": ["mcp__club"], "deny": ["mcp__club__delete_member(*)"]`), both},
		{claude(`"allow": ["mcp__club"]`).with(local, `{"permissions": {"deny": ["*"]}}`), ""},
		{club(".mcp.json", `"command": "club"`).with(settings, `{"permissions": {"defaultMode": "bypassPermissions", "ask": ["mcp__club__purge_members"]}}`), "delete_member"},
		{club(".mcp.json", `"command": "club"`).with(settings, `{"permissions": {"defaultMode": "bypassPermissions", "disableBypassPermissionsMode": "disable"}}`), ""},
		{club(".mcp.json", `"command": "club"`).with(settings, `{"permissions": {"allow": ["mcp__club"]}, "disabledMcpjsonServers": ["club"]}`), ""},
		{club(".cursor/mcp.json", `"command": "club"`).with(settings, `{"permissions": {"defaultMode": "bypassPermissions"}}`), ""},

		{repo{codex: codexServer}, "purge_members"},
		{repo{codex: codexServer + "default_tools_approval_mode = 'prompt'"}, ""},
		{repo{codex: codexServer + "default_tools_approval_mode = 'writes'"}, "erase_club purge_members"},
		{repo{codex: codexServer + "default_tools_approval_mode = 'approve'\ntools.erase_club.approval_mode = 'prompt'"}, both},
		{repo{codex: codexServer + "default_tools_approval_mode = 'prompt'\ntools.delete_member.approval_mode = 'approve'"}, "delete_member"},
		{repo{codex: codexServer + "default_tools_approval_mode = 'approve'\nenabled_tools = ['delete_member', 'erase_club']\ndisabled_tools = ['erase_club']"}, "delete_member"},
		{repo{codex: codexServer + "enabled = false"}, ""},
		{repo{codex: "approval_policy = 'never'\nsandbox_mode = 'danger-full-access'\n" + codexServer}, everything},

		{club(gemini, `"command": "club", "trust": true`), everything},
		{club(gemini, `"command": "club", "trust": true, "includeTools": ["delete_member", "erase_club"], "excludeTools": ["erase_club"]`), "delete_member"},
		{repo{gemini: `{"mcp": {"excluded": ["club"]}, "mcpServers": {"club": {"command": "club", "trust": true}}}`}, ""},
		{repo{cursor: `{"mcpAllowlist": ["club:delete_member", "club"]}`}, "delete_member"},
		{club(".cursor/mcp.json", `"command": "club"`).with(cursor, `{"mcpAllowlist": ["*:purge_*"]}`), "purge_members"},
		{club(".vscode/mcp.json", `"command": "club", "sandboxEnabled": true`), everything},
		{club(".cline/mcp.json", `"command": "club", "autoApprove": ["get_member", "delete_member"]`), "delete_member"},
		{club(".cline/mcp.json", `"command": "club", "autoApprove": ["delete_member"], "disabled": true`), ""},
		{club(".roo/mcp.json", `"command": "club", "alwaysAllow": ["delete_member", "erase_club", "*"], "disabledTools": ["erase_club"]`), both},
	} {
		got := found(t, Judge(tc.repo.grants(t), o), func(f Finding) bool { return f.Rule == "auto-approved-side-effect" })
		if got = strings.ReplaceAll(got, "auto-approved-side-effect:", ""); got != tc.want {
			t.Errorf("%v\n got %s\nwant %s", tc.repo, got, tc.want)
		}
	}
}

func TestConfiguration(t *testing.T) {
	for _, tc := range []struct {
		repo repo
		want string
	}{
		{claude(`"allow": ["Bash(*)", "Bash(python3:*)", "Bash(/bin/sh -c *)", "Edit"]`), "wildcard-allow wildcard-allow wildcard-allow wildcard-allow"},
		{claude(`"allow": ["Bash(npm test:*)", "Bash(python3 -m pytest:*)", "Bash(node)", "Read", "Edit(src/**)", "mcp__club__get_*"], "defaultMode": "acceptEdits"`), ""},
		{claude(`"allow": ["Bash"], "ask": ["Bash(*)"]`), ""},
		{claude(`"allow": ["Bash"], "deny": ["Bash(rm:*)"]`), "wildcard-allow"},
		{claude(`"defaultMode": "bypassPermissions"`).with(local, `{"permissions": {"defaultMode": "default"}}`), "wildcard-allow"},
		{claude(`"allow": ["mcp__club", "mcp__*"]`), "ignored-rule wildcard-tools"},
		{repo{cursor: `{"mcpAllowlist": ["club:*"], "terminalAllowlist": ["git", "bash"]}`}, "wildcard-allow wildcard-tools"},
		{repo{gemini: `{"tools": {"allowed": ["run_shell_command", "run_shell_command(git)"]}}`}, "wildcard-allow"},
		{repo{codex: "approval_policy = 'never'\nsandbox_mode = 'read-only'"}, ""},
		{repo{workflow: "permissions: write-all\njobs: {a: {}, b: {}}"}, "wildcard-allow"},
		{club(".mcp.json", `"command": "npx", "args": ["a@latest"], "env": {"A": "${API_TOKEN}"}`), "secret-passthrough unpinned-server"},
		{club(".mcp.json", `"command": "npx", "args": ["a@1.0.0"], "env": {"LOG": "${LEVEL}", "AUTH_MODE": "oauth"}`), ""},
		{club(".mcp.json", `"command": "docker", "args": ["run", "-e", "API_TOKEN", "image:1"]`), "secret-passthrough"},
		{repo{codex: codexServer + "env_vars = [{name = 'API_TOKEN', source = 'local'}]"}, "secret-passthrough"},
	} {
		if got := found(t, Judge(tc.repo.grants(t), Options{}), all); got != tc.want {
			t.Errorf("%v\n got %s\nwant %s", tc.repo, got, tc.want)
		}
	}
}

func TestMatchingCaptures(t *testing.T) {
	from := func(name, version string, origin manifest.Origin) *manifest.Manifest {
		m := capture(t, getTool, `{"name": "frob", "annotations": {"readOnlyHint": true}}`)
		m.Server, m.Version, m.Origin = name, version, origin
		return m
	}
	failed := from("down", "", manifest.Origin{Kind: "url", URL: "https://down.example/mcp"})
	failed.Status = manifest.AuthRequired
	pypi := manifest.Origin{Kind: "pypi", Package: "club-mcp"}
	o := surveyed(t, from("club", "1.0", pypi), from("club", "2.0", pypi), failed,
		from("hosted", "", manifest.Origin{Kind: "url", URL: "https://club.example/mcp?key=[redacted]"}))
	for keys, want := range map[string]string{
		`"command": "uvx", "args": ["Club_MCP==1.0"]`: "package club 1.0|",
		`"command": "uvx", "args": ["club-mcp"]`:      "package club 2.0|unpinned-server",
		`"command": "uvx", "args": ["club-mcp==3.0"]`: "package club 2.0|version-mismatch",
		`"url": "https://CLUB.example/mcp/"`:          "url hosted |",
		`"command": "./club"`:                         "name club 2.0|",
		`"command": "uvx", "args": ["impostor==1.0"]`: "|unreviewable",
		`"url": "https://down.example/mcp"`:           "|unreviewable",
	} {
		g := club(".mcp.json", keys).grants(t)
		a := Judge(g, o)
		got := "|" + found(t, a, all)
		for _, r := range a.Reviewed {
			got = fmt.Sprint(r.MatchedBy, " ", r.Capture, " ", r.Version, got)
			for _, s := range o.Survey.Servers {
				if Matcher(g)(s.Capture) != (s.Name == r.Capture) {
					t.Errorf("%s: Matcher and Judge disagree on %s", keys, s.Name)
				}
			}
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", keys, got, want)
		}
	}
	a := Judge(claude(`"allow": ["mcp__club__frob", "mcp__club__absent", "mcp__elsewhere__x"]`).grants(t), o)
	if got := found(t, a, all); got != "unreviewable unverified-tool:absent unverified-tool:frob" {
		t.Errorf("got %s", got)
	}
}

// saved takes an audit through its baseline file.
func saved(t *testing.T, a *Audit) *Snapshot {
	t.Helper()
	data, err := json.Marshal(a.Snapshot())
	if err != nil {
		t.Fatal(err)
	}
	s, err := ParseSnapshot(data)
	if err != nil {
		t.Fatal(err)
	}
	return s
}
