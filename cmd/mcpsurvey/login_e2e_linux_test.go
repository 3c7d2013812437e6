//go:build e2e

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const conformanceSuite = "@modelcontextprotocol/conformance"

// TestE2ELoginConformance runs the official suite's scenarios for the
// authorization code flow. The suite needs Node 22, as node22 or node.
func TestE2ELoginConformance(t *testing.T) {
	dir := t.TempDir()
	install := exec.CommandContext(t.Context(), "npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund", conformanceSuite+"@0.1.16")
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	node, err := exec.LookPath("node22")
	if err != nil {
		node = "node"
	}
	// passes runs one scenario. The suite listens on every interface, so it gets a network with only loopback.
	passes := func(scenario string) (passed, scanned bool, output string) {
		mark := filepath.Join(t.TempDir(), "scanned")
		suite := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh",
			node, filepath.Join(dir, "node_modules", conformanceSuite, "dist", "index.js"),
			"client", "--scenario", "auth/"+scenario, "--timeout", "120000", "--command", "sh testdata/conformance-client.sh")
		suite.Env = append(os.Environ(), "SCANNED="+mark, "TMPDIR="+dir)
		out, err := suite.CombinedOutput()
		_, unmarked := os.Stat(mark)
		return err == nil, unmarked == nil, string(out)
	}
	for scenario := range strings.FieldsSeq(`metadata-default metadata-var1 metadata-var2 metadata-var3 basic-cimd pre-registration
		scope-from-www-authenticate scope-from-scopes-supported scope-omitted-when-undefined offline-access-scope offline-access-not-supported
		token-endpoint-auth-basic token-endpoint-auth-post token-endpoint-auth-none 2025-03-26-oauth-endpoint-fallback`) {
		if passed, scanned, output := passes(scenario); !passed || !scanned {
			t.Errorf("%s: passed %t, scanned %t\n%s", scenario, passed, scanned, output)
		}
	}
	// In these the right thing is to give up.
	for _, scenario := range []string{"scope-retry-limit", "resource-mismatch"} {
		if passed, scanned, output := passes(scenario); !passed || scanned {
			t.Errorf("%s: passed %t, scanned %t\n%s", scenario, passed, scanned, output)
		}
	}
	for scenario, reason := range map[string]string{
		// It asks for more scope only on tools/call, which is never sent.
		"scope-step-up": "did not make a second authorization request",
		// Its metadata names another issuer, which RFC 8414 has a client refuse.
		"2025-03-26-oauth-metadata-backcompat": "does not match issuer URL",
	} {
		if passed, _, output := passes(scenario); passed || !strings.Contains(output, reason) {
			t.Errorf("%s no longer fails for the known reason\n%s", scenario, output)
		}
	}
}
