package diagnose

import (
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
		"No ACME_TOKEN found; write tools are disabled":                     true,
		"Running in read-only mode":                                         true,
		`{"level":"info","msg":"Skipping 12 tools: not authenticated"}`:     true,
		"Set ACME_MODE=full to enable the admin tools.":                     true,
		"Without an API key, only the public tools are available.":          true,
		"Restart with --all for the full set of tools":                      true,
		"Warning: ACME_API_KEY is not set":                                  true,
		"ACME_API_KEY is not set, so tool calls will fail":                  false,
		"No API key given: lower rate limits apply":                         false,
		"No ACME_KEY set, running in keyless mode. Search is rate-limited.": true,
		"No ACME_KEY set. Lower rate limits apply.":                         false,
		"Read-only mode: false":                                             false,
		"Registered 14 tools. Server running in stdio mode":                 false,
		"Disabled tools: none (mode full)":                                  false,
		"Use these tools to get more details about a token.":                false,
		"If the token is not set, the tools are unavailable.":               false,
		"Only use these tools when the user asks. No API key is required.":  false,
		"Prefer the search tools; their output is limited to 50 rows a key": false,
	} {
		if got := ShortListSign(said); (got != "") != want {
			t.Errorf("%q: got %q", said, got)
		}
	}
	if got := ShortListSign("No credentials in /home/ada/.acme or https://corp.example/x"); got != "No credentials in … or …" {
		t.Errorf("got %q", got)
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
		ShortListSign(output)
		RequiredFlags(output, "", nil)
		RequiredValues(output)
		for _, path := range Subcommands(output, nil) {
			if !isServing(strings.Join(path, "-")) {
				t.Fatalf("would run %q", path)
			}
		}
	})
}
