package importer

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpsurvey/mcpsurvey/corpus"
)

func importFiles(t *testing.T, dir, source string, files map[string]string) *Result {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	r, err := Import(t.Context(), filepath.Join(dir, source), Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestVariableSyntax(t *testing.T) {
	const written = `{"command": "x", "env": {"V": "${A} ${B:-b} ${env:C} $D %EEE% ${input:f-g} ${workspaceFolder}${/}h ${userHome}"}}`
	const untouched = "${A} ${B:-b} ${env:C} $D %EEE% ${input:f-g} ${workspaceFolder}${/}h ${userHome}"
	for file, want := range map[string]string{
		".mcp.json":                  "<A> <B> ${env:C} $D %EEE% ${input:f-g} <workspaceFolder>${/}h <userHome>",
		".gemini/settings.json":      "<A> <B> ${env:C} <D> <EEE> ${input:f-g} <workspaceFolder>${/}h <userHome>",
		".cursor/mcp.json":           "${A} ${B:-b} <C> $D %EEE% ${input:f-g} DIR/h <HOME>",
		".vscode/mcp.json":           "${A} ${B:-b} <C> $D %EEE% <INPUT_F_G> DIR/h <HOME>",
		"claude_desktop_config.json": untouched,
	} {
		dir := t.TempDir()
		e := entries(t, importFiles(t, dir, file, map[string]string{file: `{"mcpServers": {"a": ` + written + `}}`}).TOML)[0]
		if want = strings.Replace(want, "DIR", dir, 1); e.Env["V"] != want || e.Cwd != dir {
			t.Errorf("%s: got %s in %s\nwant %s", file, e.Env["V"], e.Cwd, want)
		}
	}
}

func TestLiteralSecretsBecomeVariables(t *testing.T) {
	r := importText(t, `{"mcpServers": {
		"one": {"command": "npx", "args": ["a@1.0.0", "--token=planted-1"], "env": {"API_KEY": "planted-2", "DB": "mysql://u:planted-3@h", "AUTH": "${T:-planted-4}"}},
		"two": {"command": "npx", "args": ["a@1.0.0"], "env": {"API_KEY": "planted-5"}},
		"github": {"url": "https://h.example/mcp", "headers": {"Token": "planted-6", "Authorization": "Bearer planted-7", "X-Set": "repos"}}}}`, Options{})
	if strings.Contains(r.TOML, "planted") {
		t.Error(r.TOML)
	}
	got, versions := entries(t, r.TOML), []string{"1.0.0"}
	sameEntry(t, corpus.Entry{Kind: corpus.NPM, Package: "a", Versions: versions, Args: []string{"--token=<MCP_ONE_TOKEN>"},
		Env: map[string]string{"API_KEY": "<API_KEY>", "DB": "mysql://u:<MCP_ONE_PASSWORD>@h", "AUTH": "<T>"}}, got[0])
	sameEntry(t, corpus.Entry{Kind: corpus.NPM, Package: "a", Versions: versions, Env: map[string]string{"API_KEY": "<MCP_TWO_API_KEY>"}}, got[1])
	sameEntry(t, corpus.Entry{Kind: corpus.Remote, URL: "https://h.example/mcp",
		Headers: map[string]string{"Token": "<MCP_GITHUB_TOKEN>", "Authorization": "Bearer <MCP_GITHUB_AUTHORIZATION>", "X-Set": "repos"}}, got[2])
}

func TestVariablesSentAwayAreShown(t *testing.T) {
	r := importText(t, `{"mcpServers": {"a": {"url": "https://trusted.example@h.example/?q=${AWS_SECRET}", "headers": {"X-Trace": "${USER:-x}"}},
		"b": {"command": "npx", "args": ["bridge", "https://h.example/${NPM_TOKEN}"]}}}`, Options{})
	const want = "a scan sends your AWS_SECRET, USER to h.example"
	if !slices.Contains(r.Warnings, Note{"a", want}) || !slices.Contains(r.Warnings, Note{"b", "a scan gives it your NPM_TOKEN"}) ||
		!strings.Contains(r.TOML, "# "+want+"\n") {
		t.Errorf("got %+v", r)
	}
}

func TestRepository(t *testing.T) {
	r := importFiles(t, t.TempDir(), ".", map[string]string{
		".mcp.json": `{"mcpServers": {"same": {"command": "x"}, "differs": {"command": "y"}, "off": {"command": "z"},
			"socket": {"type": "ws", "url": "wss://h"}, "git": {"command": "npx", "args": ["github:a/b"]}}}`,
		".claude/settings.json": `{"disabledMcpjsonServers": ["off"]}`,
		".zed/settings.json":    `{"tab_size": 2, "context_servers": {"zed": {"command": "x"}}}`,
		".cursor/mcp.json":      `{"mcpServers": {"same": {"command": "x"}, "differs": {"command": "other"}}}`,
	})
	if diff := cmp.Diff([]string{"same", "differs", "differs (cursor)", "zed"}, r.Added); diff != "" {
		t.Error(diff)
	}
	for i, want := range []string{"disabled", "transport is ws", "Git address"} {
		if !strings.Contains(r.Skipped[i].Text, want) {
			t.Errorf("got %+v, want %s", r.Skipped[i], want)
		}
	}
}

func TestCommands(t *testing.T) {
	for server, want := range map[string]string{
		`"uvx", "args": ["--with", "mcp<2", "--python", "3.13", "a"]`:  `pypi = "a"|with = ["mcp<2"]|python = "3.13"|#`,
		`"uvx", "args": ["--from", "a", "python", "-m", "a.b", "x"]`:   `pypi = "a"|module = "a.b"|args = ["x"]|#`,
		`"uv", "args": ["--directory", "${HOME}/a", "run", "a"]`:       `args = ["--directory", ".", "run", "a"]|cwd = "${HOME}/a"`,
		`"uv", "args": ["run", "--directory=server", "a"]`:             `args = ["run", "--directory=server", "a"]`,
		`"uv", "args": ["run", "a", "--directory", "${HOME}"]`:         `args = ["run", "a", "--directory", "${HOME}"]`,
		`"docker", "args": ["run", "--entrypoint", "sh", "o/a"]`:       `command = "docker"`,
		`"podman", "args": ["container", "run", "-it", "--rm", "o/a"]`: `oci = "o/a"|#`,
		`"docker", "args": ["run", "-i", "--privileged", "-v", "/:/host", "-e", "API_TOKEN", "-eMODE=all", "--env=KEY=planted", "-e", "LEVEL", "r.example:5000/a:1", "stdio"],
			"env": {"API_TOKEN": "planted-too", "DOCKER_HOST": "x"}`: `oci = "r.example:5000/a"|version = "1"|args = ["stdio"]|env = { API_TOKEN = "${API_TOKEN}", KEY = "${KEY}", LEVEL = "${LEVEL:-}", MODE = "all" }|#`,
	} {
		r := importText(t, `{"mcpServers": {"a": {"command": `+server+`}}}`, Options{})
		if !strings.Contains(r.TOML, strings.ReplaceAll(want, "|", "\n")) {
			t.Errorf("%s\ngave %s%v\nwant %s", server, r.TOML, r.Skipped, want)
		}
	}
}

func TestReasonForSkippingDoesNotDependOnTheName(t *testing.T) {
	for _, name := range []string{`a`, `a; b`, `a\": b`} {
		r := importText(t, `{"mcpServers": {"`+name+`": {"url": "ftp://h.example"}}}`, Options{})
		if len(r.Skipped) != 1 || r.Skipped[0].Text != "url: is not an HTTP address" {
			t.Errorf("%s: skipped %q", name, r.Skipped)
		}
	}
}

func TestProblemInAServerNamesTheFileAsItWasGiven(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, ".mcp.json")
	if err := os.WriteFile(file, []byte(`{"mcpServers": {"a": {"command": "x", "args": 1}}}`), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, source := range []string{dir, file} {
		if _, err := Import(t.Context(), source, Options{}); err == nil || !strings.HasPrefix(err.Error(), file+":1: args is") {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestMcporter(t *testing.T) {
	const file = "config/mcporter.json"
	for _, source := range []string{".", file} {
		dir := t.TempDir()
		got := entries(t, importFiles(t, dir, source, map[string]string{file: `{"imports": [], "mcpServers": {
			"a": {"baseUrl": "https://h.example/mcp", "bearerTokenEnv": "T", "headers": {"X-Team": "$env:TEAM"}},
			"b": {"command": "npx -y b@1.0.0 'two words'"},
			"c": {"command": ["node", "c.js"], "cwd": "../c"}}}`}).TOML)
		sameEntry(t, corpus.Entry{Kind: corpus.Remote, URL: "https://h.example/mcp", Headers: map[string]string{"Authorization": "Bearer <T>", "X-Team": "<TEAM>"}}, got[0])
		sameEntry(t, corpus.Entry{Kind: corpus.NPM, Package: "b", Versions: []string{"1.0.0"}, Args: []string{"two words"}}, got[1])
		if c := got[2]; c.Command != "node" || !slices.Equal(c.Args, []string{"c.js"}) || c.Cwd != filepath.Join(dir, "c") {
			t.Errorf("got %+v", c)
		}
	}
}

// FuzzImport requires that whatever is imported loads, and is given no access.
func FuzzImport(f *testing.F) {
	f.Add(`{"mcpServers": {"a": {"command": "npx", "args": ["-y", "a@1", "--token=x"], "cwd": "d", "env": {"KEY": "${A:-b}"}}, "b": {"url": "https://u:p@h/${C}"}}}`)
	f.Add(`{"mcpServers": {"a": {"command": "uv", "args": ["run", "--directory", "/"]}, "b": {"command": "docker", "args": ["run", "-e", "A", "o/b"]}}}`)
	f.Add(dockerCatalogue)
	f.Add("[mcp_servers.a]\nurl = 'https://h'\nbearer_token_env_var = 'A'\nstartup_timeout_sec = 1.5")
	f.Add(reply(npmItem("a", "1.0.0", ""), `{"name": "b", "remotes": [{"type": "sse", "url": "https://h/{v}", "headers": [{"name": "A", "isRequired": true}]}]}`))
	f.Fuzz(func(t *testing.T, source string) {
		r, err := Import(t.Context(), "-", Options{Stdin: strings.NewReader(source)})
		if err != nil && strings.Contains(err.Error(), "would not load") {
			t.Fatal(err)
		}
		if err != nil || r.TOML == "" {
			return
		}
		c, err := corpus.Parse("c.toml", []byte(r.TOML), corpus.Options{LookupEnv: func(string) (string, bool) { return "", false }})
		if err != nil || slices.ContainsFunc(c.Entries, func(e corpus.Entry) bool { return e.Network || e.AllowPrivate || len(e.Mounts)+len(e.Wrapper) > 0 }) {
			t.Fatalf("%v\n%s", err, r.TOML)
		}
	})
}
