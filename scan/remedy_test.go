package scan

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/sandboxtest"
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
