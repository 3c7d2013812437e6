package scan

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/sandboxtest"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func sandboxed(t *testing.T, args ...string) corpus.Entry {
	t.Helper()
	sandboxtest.Need(t, sandbox.Obstacle())
	e := launched(t, args...)
	// The race detector needs far more address space than a server is given.
	e.Sandbox, e.Limits.MemoryBytes, e.Shown.Command = resolve.SandboxRequire, 1<<46, append([]string{"fake"}, e.Args...)
	return e
}

func TestUsageTextIsFollowedOnlyWhereTheServerReachesNothing(t *testing.T) {
	t.Parallel()
	sealed := sandboxed(t, "command-line")
	networked, forbidden := sealed, sealed
	networked.Network, forbidden.NoPlaceholders = true, true
	captures := runAll(t, Options{}, sealed, networked, forbidden)
	ok(3, "added-arguments").check(t, captures[0])
	lines := []string{`args = ["fakeserver", "command-line", "server", "start", "--api-key", "mcpsurvey-placeholder", "mysql://localhost/placeholder"]`}
	if diff := cmp.Diff(lines, captures[0].CorpusLines); diff != "" {
		t.Error(diff)
	}
	for _, m := range captures[1:] {
		want{manifest.NeedsConfig, "connect", 0, "", "USAGE"}.check(t, m)
	}
}

func TestAWrongGuessLeavesTheServersOwnCause(t *testing.T) {
	t.Parallel()
	m := runOne(t, sandboxed(t, "crash", "-say", "Usage: fake {start,serve,run,mcp,stdio} --stdio <dir>"))
	want{manifest.NeedsConfig, "connect", 0, "", "Usage: fake"}.check(t, m)
}

func TestTheNextStepFitsTheCause(t *testing.T) {
	t.Parallel()
	for said, step := range map[string]string{
		"Error: Cannot find module '../build/Release/addon.node'":  "install script",
		"Error: Cannot find module 'left-pad'":                     "dependencies",
		"This tool requires Node.js version 99 or later":           "Node.js",
		"Error: getaddrinfo EAI_AGAIN api.example.com":             "network = true",
		"TypeError: Cannot read properties of undefined (reading)": "stderr",
	} {
		m := runOne(t, sandboxed(t, "crash", "-say", said))
		want{manifest.Exited, "connect", 0, "", said}.check(t, m)
		if !strings.Contains(m.NextStep, step) || strings.Contains(m.NextStep, "network") != (step == "network = true") {
			t.Errorf("%s: %s", said, m.NextStep)
		}
	}
}

// picky is a server that exits with a complaint unless the pattern matches its added arguments or one of its variables.
func picky(t *testing.T, complaint, pattern string, env map[string]string) corpus.Entry {
	t.Helper()
	e := sandboxed(t, "crash", "-unless", pattern, "--")
	// In the arguments, the flags of the complaint would look as if they had been given.
	e.Env = start.Merged(start.Merged(e.Env, env), map[string]string{"FAKE_SAY": complaint})
	return e
}

func TestServersThatWantSomethingAtStart(t *testing.T) {
	t.Parallel()
	withEnv := func(e corpus.Entry, name, value string) corpus.Entry { e.Env[name] = value; return e }
	for name, c := range map[string]struct {
		entry        corpus.Entry
		quirks, line string
	}{
		"a logged address": {sandboxed(t, "ok", "-listen", "127.0.0.1:8412"), "logged-address", `url = "http://127.0.0.1:8412/mcp"`},
		"a health check":   {sandboxed(t, "ok", "-get", "https://service.invalid/api/health"), "stand-in-network", ""},
		"a download":       {sandboxed(t, "ok", "-get", "https://service.invalid/openapi.json"), "maybe-partial stand-in-network", ""},
		"a choice":         {picky(t, "Error: ACME_STAGE must be one of: uat, prod", "^ACME_STAGE=uat$", nil), "placeholders", `ACME_STAGE = "uat"`},
		"a shape for an imported placeholder": {picky(t, "Error: ACME_LOGIN must have the form name:secret", "^ACME_LOGIN=.+:.+", map[string]string{"ACME_LOGIN": "placeholder"}),
			"placeholders", `ACME_LOGIN = "placeholder:placeholder"`},
		"no imported placeholder":   {withEnv(sandboxed(t, "ok", "-needs-file", "/dev/null${ACME_PLUGIN}"), "ACME_PLUGIN", "placeholder"), "removed-placeholders", ""},
		"a file that it is told of": {withEnv(sandboxed(t, "ok", "-needs-file", "${ACME_KEY_FILE}"), "ACME_KEY_FILE", "placeholder"), "placeholders", ""},
		"a file in its home":        {sandboxed(t, "ok", "-needs-file", "${HOME}/.acme/settings.json"), "placeholder-files", ""},
		"a flag with a value":       {picky(t, "Who are you? Say so with --token or -t", "^--token .+", nil), "added-arguments", `"--token", "mcpsurvey-placeholder"]`},
		"a switch":                  {picky(t, "Sorry, this needs the --read-write flag", "^--read-write$", nil), "added-arguments", `"--read-write"]`},
		"a reduced mode":            {picky(t, "Nothing to serve. Try --demo", "^--demo$", nil), "added-arguments maybe-partial", `"--demo"]`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := runOne(t, c.entry)
			if ok(3, c.quirks).check(t, m); !strings.Contains(strings.Join(m.CorpusLines, "\n"), c.line) {
				t.Errorf("corpus lines %q", m.CorpusLines)
			}
		})
	}
}

func TestTheUsersOwnValueIsNeverReplaced(t *testing.T) {
	t.Parallel()
	m := runOne(t, picky(t, "Error: ACME_STAGE must be one of: uat, prod", "^ACME_STAGE=uat$", map[string]string{"ACME_STAGE": "test"}))
	if m.Status == manifest.OK || len(m.Placeholders) > 0 || !strings.Contains(m.Error, "uat, prod") {
		t.Errorf("%s, with placeholders %q: %s", m.Status, m.Placeholders, m.Error)
	}
}

func TestAnErrorThatAPlaceholderCausedIsNotReported(t *testing.T) {
	t.Parallel()
	e := sandboxed(t, "needs-env", "-get", "https://service.invalid:8443/")
	e.Env["FAKE_BASE_URL"] = "https://placeholder.invalid"
	m := runOne(t, e)
	if m.Status != manifest.NeedsConfig || strings.Contains(m.Error, ".invalid") || !strings.Contains(m.NextStep, "FAKE_BASE_URL") {
		t.Errorf("%s: %s. %s", m.Status, m.Error, m.NextStep)
	}
}
