package corpus

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
)

func environment(pairs ...string) Options {
	return Options{LookupEnv: func(name string) (string, bool) {
		for _, pair := range pairs {
			if value, found := strings.CutPrefix(pair, name+"="); found {
				return value, true
			}
		}
		return "", false
	}}
}

func mustParse(t *testing.T, toml string, env ...string) *Corpus {
	t.Helper()
	c, err := Parse("c.toml", []byte(toml), environment(env...))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func absolute(t *testing.T, path string) string {
	t.Helper()
	abs, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	return abs
}

const server = "[[server]]\nname = 'a'\n"

func TestFormatOne(t *testing.T) {
	got, err := Load("testdata/format1.toml", environment("TOKEN=from-the-environment"))
	if err != nil {
		t.Fatal(err)
	}
	dir, day := absolute(t, "testdata"), time.Date(2027, 1, 31, 0, 0, 0, 0, time.UTC)
	logging := map[string]string{"LOG": "error"}
	want := &Corpus{
		// Shards that different releases scanned are merged on this value.
		Hash: "c809405718244200dac07ee3a65a1d20f717880bccfc4b819b32b7ab344d17c0",
		Entries: []Entry{
			{Name: "files", Kind: NPM, Package: "@acme/files", Versions: []string{"1.2.3"}, Args: []string{"."}, Tags: []string{"starter"},
				Env: logging, Timeout: time.Minute, Limits: Limits{MessageBytes: 4 << 20}, Shown: Shown{Command: []string{"."}}},
			{Name: "time", Kind: PyPI, Package: "acme-time", LastVersions: 3, Bin: "acme", NoPlaceholders: true, Env: logging, Timeout: 5 * time.Second},
			{Name: "café", Kind: Command, Command: filepath.Join(dir, "bin", "server"), Cwd: dir, Args: []string{"--port", "{port}", "${kept}"},
				Mounts: []string{filepath.Join(dir, "..", "lib")}, Network: true, Sandbox: "require", URL: "http://127.0.0.1:{port}/mcp",
				Env: map[string]string{"LOG": "debug", "NEEDED": ""}, Headers: map[string]string{"Accept": "application/json"},
				Timeout: time.Minute, Unset: []string{"MISSING"},
				Shown: Shown{Command: []string{"./bin/server", "--port", "{port}", "$${kept}"}, URL: "http://127.0.0.1:{port}/mcp"}},
			{Name: "hosted", Kind: Remote, URL: "https://mcp.example.com/sse", Transport: "sse", AllowPrivate: true, Timeout: time.Minute,
				Headers: map[string]string{"accept": "text/event-stream", "Authorization": "Bearer from-the-environment"},
				Secrets: []string{"from-the-environment"}, Settings: []string{"Bearer from-the-environment"}, Shown: Shown{URL: "https://mcp.example.com/sse"}},
			{Name: "saved", Kind: Manifest, Manifest: filepath.Join(dir, "tools.json"), Timeout: time.Minute},
		},
		Corrections: []facts.Correction{{Server: "files", Fingerprint: "0123abcd", ToolHash: "4567ef", Decision: facts.Withdrawn, Reason: "It only reads.", Reply: "Agreed.", Expires: day}},
		Embargoes:   []facts.Embargo{{Server: "hosted", Until: day}, {Server: "saved"}},
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestShippedCorpus(t *testing.T) {
	c, err := Load("../servers.toml", environment())
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range c.Entries {
		if !e.Kind.IsPackage() || e.Kind != NPM && slices.Contains(e.Tags, "starter") || e.Network || len(e.Unset) > 0 || slices.Contains(e.Versions, "latest") {
			t.Errorf("%s is not a pinned package that runs offline, or is a starter that needs more than Node.js", e.Name)
		}
	}
}

func TestSavedForms(t *testing.T) {
	clean, err := os.ReadFile("testdata/format1.toml")
	if err != nil {
		t.Fatal(err)
	}
	windows := strings.ReplaceAll(string(clean), "\n", "\r\n")
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+windows)))
	want := mustParse(t, string(clean))
	for name, saved := range map[string]string{
		"mark": "\ufeff" + string(clean), "CRLF": windows, "decomposed": strings.ReplaceAll(windows, "é", "e\u0301"),
		"UTF-16": string(wide), "Windows-1252": strings.ReplaceAll(windows, "é", "\xe9"),
	} {
		if diff := cmp.Diff(want, mustParse(t, saved)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestProblems(t *testing.T) {
	const command = server + "command = 'x'\n"
	for _, tc := range []struct{ toml, want string }{
		{"", "c.toml:1: the corpus has no servers"},
		{"[[servers]]\nname = 'a'", "c.toml:1: servers: unknown table; start each entry with [[server]]"},
		{"[server]\nname = 'a'", "in double brackets"},
		{"timeout = '1s'\n" + command, "timeout: stands outside any table"},
		{"format_version = 2\nnovel = 1", "upgrade mcpsurvey"},
		{`{"mcpServers": {}}`, "this is JSON"},
		{"[mcp_servers.a]\ncommand = 'x'", "mcpsurvey import"},
		{"[[server]]\nnpm = 'a'", "c.toml:1: server 1: name: missing"},
		{command + command, `c.toml:5: server "a": name: is already used on line 2`},
		{server, "add one of npm, pypi"},
		{command + "npm = 'b'", "npm: cannot stand beside command"},
		{command + "Args = []", "keys are in lower case; write args"},
		{command + "timeot = '1s'", "did you mean timeout?"},
		{command + "timeout = 30000", `write "30000ms" or "30000s"`},
		{command + "timeout = '-1s'", "is not a length of time"},
		{command + "max_bytes = 32", `write "32MB"`},
		{command + "max_memory = 'NaN'", "is not a size"},
		{command + "max_tools = 0", "whole number from 1"},
		{command + "network = 'yes'", "write true or false"},
		{command + "sandbox = 'required'", `did you mean "require"?`},
		{command + "args = 'a b'", "args: is one string"},
		{command + "env = ['A=1']", "write a table"},
		{command + "args = ['${A']", "is not closed"},
		{command + "args = ['${env:A}']", "a variable is written"},
		{command + "args = ['{port}']", "nothing says where to connect"},
		{command + `cwd = "C:\temp\new"`, "single quotes"},
		{command + `cwd = "C:\Users"`, "c.toml:4: a backslash"},
		{command + "cwd =\u00a0'x'", "non-breaking space"},
		{"```toml\n" + command + "```", "Markdown"},
		{command + "cwd = “x”", "typographic quotes"},
		{command + "version = '1.0.0'", "applies only to an npm, pypi, go, mcpb or oci entry"},
		{server + "go = 'example.com/a@v1.0.0'", `write go = "example.com/a" and version = "v1.0.0"`},
		{server + "go = './cmd/a'", "is not the path of a Go program"},
		{server + "go = 'example.com/a/...'", "is not the path of a Go program"},
		{server + "go = 'example.com/a'\nversion = '1.2'", "is not an exact version"},
		{server + "go = 'example.com/a'\nbin = 'a'", "applies only to an npm or pypi entry"},
		{server + "oci = 'https://ghcr.io/a/b'", "is not an image's name"},
		{server + "oci = 'a/b:1'\nversion = '2'", "holds a tag"},
		{server + "oci = 'a/b'\nversion = '^1'", "is not a tag or a digest"},
		{server + "oci = 'a/b'\ncwd = '.'", "not from an image"},
		{server + "oci = 'a/b'\nlast_versions = 2\nsha256 = '" + someHash + "'", "pins one image"},
		{server + "mcpb = 'a.mcpb'\nsha256 = 'abc'", "is not a SHA-256"},
		{server + "mcpb = 'ftp://example.com/a.mcpb'", "neither a path nor an HTTP address"},
		{server + "npm = 'a'\nsha256 = '" + someHash + "'", "applies only to an mcpb or oci entry"},
		{command + "examples.save = 'x'", "examples.save: is a string; write a table of arguments"},
		{command + "examples.save = { n = nan }", "which JSON lacks"},
		{command + "[publisher]\ncontact = 'javascript:alert(1)'", "c.toml:5: [publisher]: contact: is not a web or mail address"},
		{command + "[publisher]\ntitel = 'x'", "did you mean title?"},
		{command + "[[publisher]]\nname = 'x'", "one [publisher] table"},
		{command + "url = 'https://example.com'", "must be on 127.0.0.1"},
		{command + "embargo = 'soon'", "is not a date"},
		{command + "[[server.correction]]\nfingerprint = 'f'\ndecision = 'withdrawn'", `c.toml:4: server "a": correction: reason is missing`},
		{command + "[[server.correction]]\ntags = []", "move it above"},
		{server + "command = 'a | b'", "is not run by a shell"},
		{server + "command = 'A=1 b'", "move that to env"},
		{server + "command = 'uvx --from git+https://example.com/r r'", "cannot be installed as a package"},
		{server + "npm = '--registry=x'", "is not a package's name"},
		{server + "npm = 'a@1.2.3'", `write npm = "a" and version = "1.2.3"`},
		{server + "npm = 'a'\nversion = 1.10", "write it as text in quotes"},
		{server + "npm = 'a'\nversion = '^1.0.0'", "is not an exact version"},
		{server + "npm = 'a'\nversion = '1.0.0'\nlast_versions = 2", "cannot stand beside version"},
		{server + "url = 'example.com/mcp'", "is not an HTTP address"},
		{server + "url = 'https://example.com'\nenv = {}", "applies only to a server that is launched"},
		{"[[server]]\nname = \"a\\u202E\"\nnpm = 'a'", "invisible character"},
		{"a = " + strings.Repeat("[", 100_000), "nested more than"},
	} {
		if _, err := Parse("c.toml", []byte(tc.toml), environment()); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%.80q\n got %v\nwant %s", tc.toml, err, tc.want)
		}
	}
}

func TestEveryProblemIsListedOnItsOwnLine(t *testing.T) {
	_, err := Parse("c.toml", []byte(`[defaults]
timeout = "soon"
[[server]]
name = "a"
npm = "a"
args = ["""
[[server]]
""",
  1.5]
[[server]]
name = "b"
npm = "b"
[server.env]
A = []
`), environment())
	var places []string
	for line := range strings.Lines(err.Error()) {
		places = append(places, strings.Join(strings.Split(line, ": ")[:3], " "))
	}
	want := []string{"c.toml:2 [defaults] timeout", `c.toml:9 server "a" args`, `c.toml:14 server "b" env.A`}
	if diff := cmp.Diff(want, places); diff != "" {
		t.Error(diff)
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	for _, rest := range []string{
		"command = 'x'\nenv = { TOKEN = hunter }", "command = 'x'\nenv = { 'TOKEN=hunter' = '' }", "command = 'x'\nenv = 'TOKEN=hunter'",
		"command = 'x'\nenv = { TOKEN = \"hunter\\u12\" }", "command = 'x'\nenv = { TOKEN = '${hunter' }", "command = 'TOKEN=hunter x'",
		"url = 'ftp://u:hunter@h'", "url = 'https://h/%zz?key=hunter'", "url = '${U}'", "url = 'https://h'\nheaders = { A = \"hunter\\n2\" }",
		"npm = 'git+https://hunter@h/r'", "command = 'npx --//h/:_authToken=hunter p'",
	} {
		if _, err := Parse("c.toml", []byte(server+rest), environment("U=hunter")); err == nil || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: got %v", rest, err)
		}
	}
}

func TestSecrets(t *testing.T) {
	e := mustParse(t, server+`command = "x"
args = ["--api-key", "flag-secret", "postgres://app:p%40ss-secret@db/main", "${ARG}", "--auth-mode", "password", "${PLAIN:-a-default}"]
env = { DB_PASSWORD = "env-secret", TOKEN_FILE = "/etc/not-a-secret", KEY = "placeholder" }
url = "http://127.0.0.1:{port}/mcp?token=query-secret&page=first-page"
headers = { X-Tenant = "acme-europe", X-Api-Key = "header-secret" }`, "ARG=x7k2m9q4w1").Entries[0]
	want := []string{"env-secret", "flag-secret", "header-secret", "p%40ss-secret", "p@ss-secret", "query-secret", "x7k2m9q4w1"}
	if diff := cmp.Diff(want, e.Secrets); diff != "" {
		t.Error(diff)
	}
	const shown = "x --api-key [redacted] postgres://app:[redacted]@db/main ${ARG} --auth-mode password ${PLAIN:-a-default} " +
		"http://127.0.0.1:{port}/mcp?token=[redacted]&page=first-page"
	if got := strings.Join(append(e.Shown.Command, e.Shown.URL), " "); got != shown {
		t.Errorf("shown as %s", got)
	}
}

func TestDatabasePasswordsAreNeverShown(t *testing.T) {
	const password = "hunter/tw'o"
	for _, command := range [][]string{
		{"server", "postgresql://admin@myserver:" + password + "@db.example.com/app"},
		{"server", "--dsn=app:" + password + "@tcp(db:3306)/app"},
		{"mysql", "-uroot", "-p" + password},
		{"npx", "-y", "server", "mongodb://app:" + password + "@db/app"},
	} {
		e, err := Target{Command: command}.Entry(environment())
		if err != nil || strings.Contains(strings.Join(e.Shown.Command, " "), "hunter") || !slices.ContainsFunc(e.Secrets, func(s string) bool { return strings.Contains(s, password) }) {
			t.Errorf("%q is shown as %q, with secrets %q (%v)", command, e.Shown.Command, e.Secrets, err)
		}
	}
}

func TestCommandForms(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my tools")
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"run me", "main.ts"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for toml, want := range map[string]Entry{
		`command = 'python3 "my server.py" #1'`:                 {Kind: Command, Command: "python3", Args: []string{"my server.py", "#1"}, Cwd: dir},
		"command = ['python3', '-u']\nargs = ['s.py']":          {Kind: Command, Command: "python3", Args: []string{"-u", "s.py"}, Cwd: dir},
		`command = './run me'`:                                  {Kind: Command, Command: filepath.Join(dir, "run me"), Cwd: dir},
		"command = 'npx'\nargs = ['-y', '@a/b@1.2', '.']":       {Kind: NPM, Package: "@a/b", Versions: []string{"1.2"}, Args: []string{"."}},
		"command = 'npx a@latest'":                              {Kind: NPM, Package: "a", Versions: []string{"latest"}, LatestTag: true},
		"command = 'uvx --from a==2.0 tool'":                    {Kind: PyPI, Package: "a", Versions: []string{"2.0"}, Bin: "tool"},
		"command = 'npx tsx main.ts'":                           {Kind: NPM, Package: "tsx", Versions: []string{"latest"}, Args: []string{"main.ts"}, Cwd: dir},
		"command = 'npx github:a/b'\nnetwork = true":            {Kind: Command, Command: "npx", Args: []string{"github:a/b"}, Cwd: dir, Network: true},
		"args = ['a.py']\n[defaults]\ncommand = 'python3'":      {Kind: Command, Command: "python3", Args: []string{"a.py"}, Cwd: dir},
		"npm = 'a'\ntimeout = 30\n[defaults]\ncwd = 'commands'": {Kind: NPM, Package: "a", Versions: []string{"latest"}, Timeout: 30 * time.Second},
	} {
		c, err := Parse(filepath.Join(dir, "c.toml"), []byte(server+toml), environment())
		if err != nil {
			t.Fatalf("%s: %v", toml, err)
		}
		if diff := cmp.Diff(want, c.Entries[0], cmpopts.EquateEmpty(), cmpopts.IgnoreFields(Entry{}, "Name", "Shown")); diff != "" {
			t.Errorf("%s: %s", toml, diff)
		}
	}
}

func TestHash(t *testing.T) {
	const base = server + "command = 'x'\nargs = ['${A}']\nenv = { TOKEN = 'first-secret' }\n"
	want := mustParse(t, base, "A=one").Hash
	elsewhere, err := Parse(filepath.Join(t.TempDir(), "d.toml"), []byte("# note\n"+strings.Replace(base, "first", "second", 1)+"embargo = true"), environment("A=two"))
	if err != nil || elsewhere.Hash != want {
		t.Errorf("the place, a comment, a secret or an embargo changed the hash (%v)", err)
	}
	for _, change := range []string{"network = true", "tags = ['t']", "max_tools = 1", "[[server]]\nname = 'b'\nnpm = 'b'"} {
		if mustParse(t, base+change).Hash == want {
			t.Errorf("%s left the hash alone", change)
		}
	}
}

func FuzzParse(f *testing.F) {
	fixture, err := os.ReadFile("testdata/format1.toml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(fixture))
	f.Add(server + "command = 'cmd /c npx -y -p a@1 b --token=x'")
	f.Add("server = [{name = 'a', url = 'http://u:p@h/?key=${A:-b}', headers.X = '''y'''}]")
	f.Fuzz(func(t *testing.T, toml string) {
		c, err := Parse("c.toml", []byte(toml), environment("A=value"))
		if err != nil {
			for line := range strings.Lines(err.Error()) {
				if !strings.HasPrefix(line, "c.toml:") || strings.ContainsRune(line, 0x1b) {
					t.Fatalf("malformed message %q", line)
				}
			}
			return
		}
		if len(c.Entries) == 0 || slices.ContainsFunc(c.Entries, func(e Entry) bool { return e.Name == "" || e.Kind == "" }) {
			t.Fatalf("accepted %+v", c.Entries)
		}
	})
}
