package hosts

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
)

type files map[string]string

func (f files) write(t *testing.T, dir string) string {
	t.Helper()
	for name, content := range f {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func mustRead(t *testing.T, dir string, o Options) *facts.Grants {
	t.Helper()
	g, err := Read(t.Context(), dir, o)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestSecretsCountForNothing(t *testing.T) {
	read := func(value string) string {
		f := files{
			".mcp.json": `{"mcpServers": {
				"a": {"command": "sh", "args": ["-c", "TOKEN=@@ run --api-key @@"], "env": {"PASSWORD": "@@", "DB": "pg://u:@@@h", "AUTH": "${A:-@@}"}},
				"b": {"url": "https://u:@@@h/?key=@@", "headers": {"X-Any": "@@"}, "oauth": {"clientSecret": "@@"}, "headersHelper": "get --token @@"}}}`,
			".claude/settings.json": `{"permissions": {"allow": ["Bash(curl -H \"Authorization: Bearer @@\":*)", "Bash(PGPASSWORD=@@ psql:*)"]},
				"hooks": {"Stop": [{"hooks": [{"command": "./notify.sh --token=@@"}, {"type": "http", "url": "https://h?sig=@@", "headers": {"Authorization": "@@"}}]}]}}`,
			"notify.sh":                 "export SLACK_TOKEN='@@'\n",
			".codex/config.toml":        "[mcp_servers.c]\nurl = 'https://h'\nbearer_token = '@@'",
			".cursor/permissions.json":  `{"terminalAllowlist": ["deploy --password @@"]}`,
			".roo/mcp.json":             `{"mcpServers": {"d": {"env": {"TOKEN": @@}}}}`,
			".github/workflows/bad.yml": "a: *@@",
		}
		for name, content := range f {
			f[name] = strings.ReplaceAll(content, "@@", value)
		}
		data, err := json.MarshalIndent(mustRead(t, f.write(t, t.TempDir()), Options{}), "", " ")
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	if diff := cmp.Diff(read("planted-one"), read("rotated-value-two")); diff != "" {
		t.Error(diff)
	}
}

func TestProblemsNameThePlace(t *testing.T) {
	for _, tc := range []struct{ file, content, want string }{
		{".mcp.json", "{\n\"mcpServers\": {\n", "2: the JSON ends too early"},
		{".mcp.json", "[]", "1: the file holds a list"},
		{".mcp.json", "{\"mcpServers\": {\"a\": {\n\"args\": \"x\"}}}", "2: args is a string where the host expects a list"},
		{".mcp.json", strings.Repeat("[", 1<<20), "1: values are nested"},
		{".mcp.json", strings.Repeat(" ", 3<<20), "1: the file is larger than"},
		{".mcp.json", `{"a": [` + strings.Repeat("1,", maxValues) + `1]}`, "1: the file holds more than"},
		{".mcp.json/inner", "", "1: the file is not a regular file"},
		{".claude/settings.json", "{\"permissions\": {\n\"deny\": [\"Bash\",]}}", "2: this host's settings are strict JSON"},
		{".Claude/Settings.json", "{}", "1: the host reads this file only where the file system ignores case; rename it to .claude/settings.json"},
		{".roo/mcp.json", "{\"mcpServers\": {\"a\": {}},\n\"servers\": {\"a\": {\"disabled\": true}}}", "2: server a is in two sections"},
		{".codex/config.toml", "[mcp_servers.a]\ncommand = x", "2: expected a value"},
		{".codex/config.toml", "[mcp_servers.a]\ndefault_tools_approval_mode = 'yes'", "2: default_tools_approval_mode is none of"},
		{".claude/skills/a/SKILL.md", "---\nname: a\nhooks:\n  Stop: [\n---", "3: hooks is not a table in valid YAML"},
		{".claude/skills/a/SKILL.md", "---\nallowed-tools: Bash(ls Write\n---", "2: allowed-tools has a parenthesis"},
		{".claude/skills/a/SKILL.md", "---\na: &a [" + strings.Repeat("1,", 99) + "]\nb: &b [" + strings.Repeat("*a,", 99) + "]\nhooks: [*b]\n---", "1: the file holds more than"},
		{".github/workflows/a.yml", "jobs:\n  a: b\n   c: d", "3: not valid YAML"},
		{".github/workflows/a.yml", "x: &x {permissions: write-all}\njobs:\n  a: {<<: *x}", "3: the workflow has a merge key"},
	} {
		problems := mustRead(t, files{tc.file: tc.content}.write(t, t.TempDir()), Options{}).Problems
		if len(problems) != 1 || !strings.HasPrefix(fmt.Sprint(problems[0].Line, ": ", problems[0].Message), tc.want) {
			t.Errorf("%.60q: got %v, want %s", tc.content, problems, tc.want)
		}
	}
}

func TestFilesAreReadAsTheirHostsReadThem(t *testing.T) {
	g := mustRead(t, files{
		".claude/settings.json": `{"permissions": {"allow": ["Read"], "allow": ["Bash"]}}`,
		".mcp.json":             `{"mcpServers": {"a": {"command": "x", "disabled": true}}, "disabledMcpjsonServers": ["a"]}`,
		".cursor/mcp.json":      "// Nothing yet.",
	}.write(t, t.TempDir()), Options{})
	if len(g.Rules) != 1 || g.Rules[0].Text != "Bash" || g.Servers[0].Disabled || len(g.Problems) > 0 {
		t.Errorf("got %+v", g)
	}
}

func TestWorkflowJobs(t *testing.T) {
	const file = ".github/workflows/ci.yaml"
	got := mustRead(t, files{file: `permissions: &shared
  issues: write
  contents: read
jobs:
  inherits: {}
  aliased: {permissions: *shared}
  none: {permissions: {}}
  all: {permissions: write-all}
`}.write(t, t.TempDir()), Options{}).Jobs
	want := []facts.Job{
		{Place: facts.Place{File: file, Line: 1}, Name: "inherits", From: "workflow", Writes: []string{"issues"}},
		{Place: facts.Place{File: file, Line: 6}, Name: "aliased", From: "job", Writes: []string{"issues"}},
		{Place: facts.Place{File: file, Line: 7}, Name: "none", From: "job", Writes: []string{}},
		{Place: facts.Place{File: file, Line: 8}, Name: "all", From: "job", Writes: []string{"write-all"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`{"permissions": {"allow": ["Bash(a:*)", "mcp__a__b"]}, "hooks": {"Stop": [{"hooks": [{"command": "./a.sh"}]}]}, "mcpAllowlist": ["a:b"],
		"mcpServers": {"a": {"command": "docker", "args": ["run", "-e", "KEY", "i:1"], "autoApprove": ["t"], "includeTools": ["t"]}}}`)
	f.Add("approval_policy = 'never'\n[mcp_servers.a]\ncommand = 'uvx a'\ntools.t.approval_mode = 'auto'\nenv_vars = ['A']")
	f.Add("---\nallowed-tools: [Read, Bash(a, b)]\na: b: c\nhooks: {Stop: [{command: ./a.sh}]}\n---")
	f.Add("permissions: &p {issues: write}\njobs: {a: {permissions: *p}}")
	f.Fuzz(func(t *testing.T, content string) {
		g, err := read(everyFile(content))
		if err != nil {
			t.Fatal(err)
		}
		for _, p := range g.Problems {
			if p.Line < 1 || p.Message == "" {
				t.Fatalf("got %+v", p)
			}
		}
	})
}

// everyFile is a repository in which each file has the same content.
type everyFile string

func (e everyFile) Read(string) ([]byte, error) { return []byte(e), nil }

func (e everyFile) List(dir string) ([]string, error) {
	switch dir {
	case workflowDir:
		return []string{"ci.yml"}, nil
	case ".claude/commands":
		return []string{"a.md"}, nil
	}
	return nil, os.ErrInvalid
}

func TestFrontMatterAsPeopleWriteIt(t *testing.T) {
	for _, content := range []string{
		"---\nallowed-tools: Read, Bash(git log:*)\n---\nallowed-tools: Write",
		"\ufeff\r\n--- \r\nallowed-tools: \"Read Bash(git log:*)\" # Both.\r\n---\r\n",
		"---\ndescription: Use when: asked\nallowed-tools:\n- Read\n- Bash(git log:*)\n---",
		"---\nallowed-tools: [Read, Bash(git log:*)]\nargument-hint: [a] [b]\n---",
		"---\nallowed-tools: >\n  Read\n  Bash(git log:*)\n---",
		"---\nallowed-tools:\n\t- Read\n\t- Bash(git log:*)\n---",
	} {
		g := mustRead(t, files{".claude/commands/a.md": content}.write(t, t.TempDir()), Options{})
		if len(g.Rules) != 2 || g.Rules[0].Builtin != "Read" || g.Rules[1].Pattern != "git log *" || len(g.Problems) > 0 {
			t.Errorf("%q gave %+v", content, g)
		}
	}
}

func TestAVoidFileDeniesNothing(t *testing.T) {
	g := mustRead(t, files{
		".claude/settings.json": `{"permissions": {"deny": ["Bash"]}, "disabledMcpjsonServers": ["a"],}`,
		".mcp.json":             `{"mcpServers": {"a": {"command": "x"}}}`,
	}.write(t, t.TempDir()), Options{})
	if g.Rules[0].Ignored == "" || g.Servers[0].Disabled {
		t.Errorf("got %+v", g)
	}
}

func TestACommandCannotPassForAPassword(t *testing.T) {
	digest := func(password string) string {
		settings := `{"hooks": {"Stop": [{"hooks": [{"command": "curl https://u:` + password + `@h"}]}]}}`
		return mustRead(t, files{".claude/settings.json": settings}.write(t, t.TempDir()), Options{}).Hooks[0].Digest
	}
	if digest("one") != digest("t/w;o") || digest("one") == digest(";./run;") || digest("one") == digest("$(run)") {
		t.Error("a hook's digest must ignore a password, and nothing else")
	}
}

func TestZed(t *testing.T) {
	g := mustRead(t, files{".zed/settings.json": `// Project settings.
		{"context_servers": {"a": {"command": "x", "args": ["1"]}, "b": {"command": {"path": "y", "args": ["2"]}}, "c": {"url": "https://h"},}}`,
	}.write(t, t.TempDir()), Options{})
	var got []string
	for _, s := range g.Servers {
		got = append(got, strings.Join(s.Command, " ")+s.URL)
	}
	if diff := cmp.Diff([]string{"x 1", "y 2", "https://h"}, got); diff != "" || len(g.Problems) > 0 {
		t.Error(diff, g.Problems)
	}
}
