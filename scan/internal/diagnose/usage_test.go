package diagnose

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func TestSubcommands(t *testing.T) {
	for _, c := range []struct{ output, given, want string }{
		{"USAGE\n  mcp start [--transport stdio|sse]\n  mcp --help\n\nCOMMANDS\n  start  Run it", "", "start"},
		{"Error: Unknown command: undefined. Expected 'init' or 'run'.", "", "run"},
		{"usage: acme [-h] {init,serve,stdio} ...", "", "stdio; serve"},
		{"Usage: acme [options] [command]\n\nCommands:\n  login         Sign in\n  mcp [options] Start the MCP server", "", "mcp"},
		{"Commands:\n  acme serve [project]  Serve a site\n  acme delete", "", "mcp; serve"},
		{"Available Commands:\n  start-server  Start\n  stop-server   Stop", "", "start-server"},
		{"╭─ Commands ─╮\n│ mcp    Run the server │\n│ reset  Drop the data │", "", "mcp"},
		{"Run `acme server start` to begin.", "", "server start"},
		{"Usage: acme server start [flags]", "server", "start"},
		{"Usage: acme <command>\nAvailable commands: login, mcp, logout", "", "mcp"},
		{"Usage: acme <start|stop>", "", "start"},
		{"Usage: node server.js mcp", "", "mcp"},
		{"You need to specify a command.", "", "mcp"},
		{"Usage: server <directory>", "", ""},
		{"Error: failed to start server\n    at async run (/app/a.js:1:2)", "", ""},
	} {
		var got []string
		for _, path := range Subcommands(c.output, strings.Fields(c.given)) {
			got = append(got, strings.Join(path, " "))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%q: got %q, want %q", c.output, got, c.want)
		}
	}
}

func TestRequiredArguments(t *testing.T) {
	const key, dsn = "mcpsurvey-placeholder", "postgresql://localhost/placeholder"
	for output, want := range map[string]string{
		"error: required option '--api-key <key>' not specified":                                      "--api-key " + key,
		"Missing required arguments: org, base-url":                                                   "--org " + key + " --base-url https://placeholder.invalid",
		`Error: required flag(s) "dsn" not set`:                                                       "--dsn " + dsn,
		"usage: a --mode {ro,rw} root\na: error: the following arguments are required: --mode, root":  "--mode ro .",
		"Error: Missing option '--db-url'. Example: mysql://host/db":                                  "--db-url mysql://localhost/placeholder",
		"An API key is required.\nOptions:\n  --api-key <key>\n  --proxy-url <url>":                   "--api-key " + key,
		"Please provide a database URL as a command-line argument":                                    dsn,
		"Missing account ID. Usage: acme run [account_id] [region]":                                   key,
		"Usage: acme [options] <directory> [<more>]":                                                  ".",
		"error: missing required argument 'connection-string'":                                        dsn,
		"Usage: acme [--port <n>] [--stdio]":                                                          "--stdio",
		"Options:\n  --transport <type>  One of http (default) or stdio":                              "--transport stdio",
		"Usage: acme <command>\nWarning: --token is required for uploads\nError: listen EADDRINUSE 1": "",
	} {
		got := append(append(RequiredFlags(output, "", nil), RequiredValues(output)...), StdioFlags(output, nil)...)
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func TestUsageIsNotReadAsVariables(t *testing.T) {
	for _, output := range []string{
		"USAGE\n  acme start [--env value]\nFLAGS\n  -h --help\nCOMMANDS\n  start",
		"Set these in the environment, if you like.\nOPTIONS\nEXAMPLES",
		"usage: acme --api-key API_KEY\nacme: error: the following arguments are required: --api-key",
	} {
		if got := Read(output).Variables; len(got) > 0 {
			t.Errorf("%q: got %q", output, got)
		}
	}
}

func TestShortListSign(t *testing.T) {
	for said, want := range map[string]bool{
		"No ACME_TOKEN found; write tools are disabled":                                                               true,
		"Running in read-only mode":                                                                                   true,
		`{"level":"info","msg":"Skipping 12 tools: not authenticated"}`:                                               true,
		"Set ACME_MODE=full to enable the admin tools.":                                                               true,
		"Without an API key, only the public tools are available.":                                                    true,
		"Restart with --all for the full set of tools":                                                                true,
		"Warning: ACME_API_KEY is not set":                                                                            true,
		"ACME_API_KEY is not set, so tool calls will fail":                                                            false,
		"No API key given: lower rate limits apply":                                                                   false,
		"No ACME_KEY set, running in keyless mode. Search is rate-limited.":                                           true,
		"No ACME_KEY set. Lower rate limits apply.":                                                                   false,
		"Only the tools with configured credentials are registered.":                                                  true,
		"Tools appear only for the services whose API keys you have set.":                                             true,
		"The available tools depend on which integrations are configured.":                                            true,
		"These tools only read the projects that are configured.":                                                     false,
		"No LLM API key found.\nSmart search tools will be unavailable.\nSearch tools still work with plain queries.": false,
		"No ACME_KEY found.\nWrite tools will be unavailable.\nRead tools still work.":                                true,
		"Read-only mode: false":                                                                                       false,
		"Registered 14 tools. Server running in stdio mode":                                                           false,
		"Disabled tools: none (mode full)":                                                                            false,
		"Use these tools to get more details about a token.":                                                          false,
		"If the token is not set, the tools are unavailable.":                                                         false,
		"Only use these tools when the user asks. No API key is required.":                                            false,
		"Prefer the search tools; their output is limited to 50 rows a key":                                           false,
	} {
		if got := ShortListSign(said, Given{}); (got != "") != want {
			t.Errorf("%q: got %q", said, got)
		}
	}
	if got := ShortListSign("No credentials in /home/ada/.acme or https://corp.example/x", Given{}); got != "No credentials in … or …" {
		t.Errorf("got %q", got)
	}
}

func TestAdviceThatWasFollowedIsNoSign(t *testing.T) {
	given := Given{Args: []string{"--allow-write", "--tools=all", "--level", "low"}, Env: map[string]string{"ACME_MODE": "lite", "ACME_KEY": "k", "ADMIN_TOOLS": "false"}}
	for said, want := range map[string]bool{
		"Use --allow-write to enable the write tools":                               false,
		"Some tools are disabled by default. Run with --tools all to enable them.":  false,
		"Set ACME_KEY to unlock the search tools.":                                  false,
		"Pass --allow-write or set ACME_WRITE=1 to enable the write tools":          false,
		"Use --allow-write-all to enable the write tools":                           true,
		"Use --level=high to enable more tools":                                     true,
		"Set ACME_MODE=full to enable the admin tools.":                             true,
		"Set ADMIN_TOOLS to enable the admin tools.":                                true,
		"Pass --allow-write and --allow-delete to enable the remaining eight tools": true,
	} {
		if got := ShortListSign(said, given); (got != "") != want {
			t.Errorf("%q: got %q", said, got)
		}
	}
}

func TestMentionedFlags(t *testing.T) {
	for output, want := range map[string]string{
		"No token. Pass it with --token or -t":                                     "--token P",
		"Error: this needs the --read-write flag":                                  "--read-write",
		"Refusing to start. Try again with -y.":                                    "-y; -y P",
		"Tell me where to look through --vault <dir>":                              "--vault .",
		"Choose a backend, as in `--backend memory`":                               "--backend memory",
		"Start it with --host and --api-key":                                       "--host placeholder.invalid --api-key P; --host placeholder.invalid; --api-key P",
		"1. Use demo mode: --demo\n2. Give --dsn=\"dsn\"\n - sqlite:///path/to/db": "--dsn sqlite:///:memory:; --demo",
		"Run npm install --save thing, or see --help":                              "",
		"Warning: --fast is experimental\nError: boom":                             "",
		"Usage: acme [--port <n>]\nOptions:\n  --port <n>  must be free\n  --wipe": "",
		"usage: acme [--wipe]\n  [--fast]\nacme: error: give --org, please":        "--org P",
	} {
		var got []string
		for _, args := range MentionedFlags(output, nil) {
			got = append(got, strings.ReplaceAll(strings.Join(args, " "), Placeholder(""), "P"))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func TestValuesTakeTheShapeThatTheErrorShows(t *testing.T) {
	for output, want := range map[string]string{
		"ConfigError: ACME_SETTING='placeholder' is not one of: uat, prod":                              "uat",
		"1 validation error for Settings\nsetting\n  Input should be 'eu' or 'us' [type=literal_error]": "eu",
		"Invalid ACME_SETTING. Valid values:\n - fast\n - slow":                                         "fast",
		"ACME_SETTING must be http, sse or stdio":                                                       "stdio",
		"Error: ACME_SETTING must be a URL like https://<tenant>.apps.acme.com":                         "https://placeholder.apps.acme.com",
		"Invalid ACME_SETTING, e.g. https://abc123.acme.com/api.":                                       "https://abc123.acme.com/api",
		"Please set ACME_SETTING to your tenant (e.g., https://<id>.acme.com)":                          "https://placeholder.acme.com",
		"ACME_SETTING must end with .acme.net":                                                          "https://placeholder.acme.net",
		"ACME_SETTING must be a valid URL, see https://docs.acme.com":                                   "https://placeholder.invalid",
		"ACME_SETTING must have the format name:secret":                                                 "placeholder:placeholder",
		"Error: ACME_SETTING should be <account>/<key>:<secret>":                                        "placeholder/placeholder:placeholder",
		"ACME_SETTING is invalid. Example: mysql://user:pw@host/db":                                     "mysql://localhost/placeholder",
		"Error: ACME_SETTING: directory does not exist":                                                 "/throwaway/home/placeholder-folder/",
		"ACME_SETTING must name a YAML file, and that file does not exist":                              "/throwaway/home/placeholder.yaml",
		"ACME_SETTING must start with 'sk_'":                                                            "sk_placeholder",
		"ACME_SETTING must be 8 hex characters":                                                         "11111111",
		"ACME_SETTING must be an integer":                                                               "1024",
		"ACME_SETTING must be set or provided":                                                          "",
		"ACME_OTHER must be one of: a, b":                                                               "",
	} {
		settings := []Setting{{"ACME_SETTING", "placeholder"}, {"ACME_OTHER", "placeholder"}}
		if got := append(Values(Blamed(output, settings)[0], settings[0]), "")[0]; got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
	if got := Values("invalid choice: 'placeholder' (choose from 'delete', 'init')", Setting{Value: "placeholder"}); len(got) > 0 {
		t.Errorf("would run the subcommand %q", got)
	}
}

func TestLoopbackAddresses(t *testing.T) {
	for log, want := range map[string]string{
		"serving on http://0.0.0.0:8000/api/mcp.":       "http://127.0.0.1:8000/api/mcp",
		"Uvicorn running on http://localhost:81 (quit)": "http://127.0.0.1:81/mcp",
		"listening on port 3333":                        "http://127.0.0.1:3333/mcp",
		"listening on :9090":                            "http://127.0.0.1:9090/mcp",
		"12:30:45 using https://api.example.com:8443/":  "",
	} {
		if got := append(LoopbackAddresses(log), "")[0]; got != want {
			t.Errorf("%q: got %q, want %q", log, got, want)
		}
	}
}

func TestObstacles(t *testing.T) {
	for output, want := range map[string]Obstacle{
		"@acme/mcp-server is deprecated.\nUse the CLI.":                             Retired,
		"The option foo is deprecated\nError: boom":                                 "",
		"ModuleNotFoundError: No module named 'win32com'":                           OtherPlatform,
		"Error: this server only runs on macOS":                                     OtherPlatform,
		"Error: spawn ffprobe ENOENT":                                               NeedsProgram,
		"AttributeError: 'Server' object has no attribute 'list_tools'":             BrokenPackage,
		"AttributeError: 'NoneType' object has no attribute 'strip'":                "",
		"TypeError: App() no longer accepts `json`. Set APP_JSON_RESPONSE instead.": BrokenPackage,
	} {
		if got := Read(output).Obstacle; got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func TestPythonWanted(t *testing.T) {
	const frame = "  File \"/package/venv/lib/python3.11/site-packages/a.py\", line 1\n"
	for output, want := range map[string]string{
		"UserError: use typing_extensions on Python < 3.12.":             ">=3.12",
		frame + "SyntaxError: f-string: unmatched '['":                   ">=3.12",
		frame + "ImportError: cannot import name 'TypeIs' from 'typing'": ">=3.12",
		"ModuleNotFoundError: No module named 'distutils'":               "<3.12",
		frame + "ImportError: cannot import name 'App' from 'kit'":       "",
	} {
		if got := PythonWanted(output); got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func TestObjects(t *testing.T) {
	for output, want := range map[string]bool{
		"Error: Invalid value for '[FILES]...': Path 'mcp' does not exist.": true,
		"error: unknown option '--mode'":                                    true,
		"error: argument --mode: invalid choice: 'x' (choose from 'a')":     false,
		"Error: the mcp server needs a token":                               false,
	} {
		if Objects(output, []string{"mcp", "--mode", "x"}) != want {
			t.Errorf("%q: want %v", output, want)
		}
	}
}

func TestReadPackage(t *testing.T) {
	file := func(s string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(s)} }
	installed := fstest.MapFS{
		"node_modules/@acme/mcp/README.md":                               file("Set `SHOP_URL`, LOG_LEVEL and NODE_OPTIONS."),
		"node_modules/@acme/mcp/dist/a.js":                               file("f(process.env.ACME_TOKEN, process.env.AWS_SECRET_ACCESS_KEY, process.env.PRO_MODE)"),
		"node_modules/@acme/mcp/node_modules/other/b.js":                 file("process.env.ACME_OTHER_KEY;"),
		"venv/lib/python3.12/site-packages/acme_py-1.dist-info/METADATA": file("Needs WIKI_API_TOKEN."),
	}
	for pkg, want := range map[string]Documented{
		"@acme/mcp":    {Credentials: []string{"SHOP_URL", "ACME_TOKEN"}, Switches: []string{"PRO_MODE"}},
		"Acme-Py[cli]": {Credentials: []string{"WIKI_API_TOKEN"}},
	} {
		if diff := cmp.Diff(want, ReadPackage(installed, pkg)); diff != "" {
			t.Error(pkg, diff)
		}
	}
}

func FuzzReadOutput(f *testing.F) {
	f.Add("Usage: a {start,stop} --key <k> [dir]\nCommands:\n  mcp  go\nMissing required argument: x")
	f.Fuzz(func(t *testing.T, output string) {
		Read(output)
		ShortListSign(output, Given{Args: []string{"--all"}})
		MentionedFlags(output, nil)
		LoopbackAddresses(output)
		Values(output, Setting{Name: "--mode"})
		Blamed(output, []Setting{{"A_KEY", "placeholder"}, {}})
		for _, name := range MissingFiles(output) {
			if !fs.ValidPath(strings.TrimSuffix(name, "/")) {
				t.Fatalf("would create %q", name)
			}
		}
		RequiredFlags(output, "", nil)
		RequiredValues(output)
		for _, path := range Subcommands(output, nil) {
			if !isServing(strings.Join(path, "-")) {
				t.Fatalf("would run %q", path)
			}
		}
	})
}
