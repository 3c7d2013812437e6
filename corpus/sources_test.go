package corpus

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
)

var someHash = strings.Repeat("ab", 32)

func TestGoProgramsBundlesAndImages(t *testing.T) {
	latest := []string{"latest"}
	for toml, want := range map[string]Entry{
		"go = 'example.com/A/cmd/b'":                                        {Kind: Go, Package: "example.com/A/cmd/b", Versions: latest},
		"command = 'go run example.com/a@v1.2.3 mcp'":                       {Kind: Go, Package: "example.com/a", Versions: []string{"v1.2.3"}, Args: []string{"mcp"}},
		"command = 'go run ./cmd/a'":                                        {Kind: Command, Command: "go", Args: []string{"run", "./cmd/a"}, Cwd: absolute(t, ".")},
		"oci = 'localhost:5000/a/b'":                                        {Kind: OCI, Package: "localhost:5000/a/b", Versions: latest},
		"oci = 'a/b:v1'\n[defaults]\nversion = 'latest'":                    {Kind: OCI, Package: "a/b", Versions: []string{"v1"}},
		"oci = 'a/b@sha256:" + someHash + "'":                               {Kind: OCI, Package: "a/b", Versions: []string{"sha256:" + someHash}, SHA256: someHash},
		"oci = 'a/b'\nversion = 'edge'\nsha256 = 'SHA256:" + someHash + "'": {Kind: OCI, Package: "a/b", Versions: []string{"edge"}, SHA256: someHash},
		"mcpb = 'in/a.mcpb'\n[defaults]\nversion = '1.0.0'":                 {Kind: MCPB, Package: "a.mcpb", Bundle: absolute(t, "in/a.mcpb")},
		"command = 'in/a.mcpb'":                                             {Kind: MCPB, Package: "a.mcpb", Bundle: absolute(t, "in/a.mcpb")},
		"mcpb = 'https://example.com/a.mcpb?token=hunter-two'": {Kind: MCPB, Package: "https://example.com/a.mcpb",
			Bundle: "https://example.com/a.mcpb?token=hunter-two", Secrets: []string{"hunter-two"}},
	} {
		if diff := cmp.Diff(want, mustParse(t, server+toml).Entries[0], cmpopts.EquateEmpty(), cmpopts.IgnoreFields(Entry{}, "Name", "Shown")); diff != "" {
			t.Errorf("%s: %s", toml, diff)
		}
	}
}

func TestPublisher(t *testing.T) {
	const entry = server + "npm = 'a'\n"
	c := mustParse(t, entry+"[publisher]\ntitle = 'Hints'\nname = 'Example Watch'\ncontact = 'disputes@example.org'")
	if want := (facts.Publisher{Title: "Hints", Name: "Example Watch", Contact: "disputes@example.org"}); c.Publisher != want {
		t.Errorf("got %+v", c.Publisher)
	}
	if c.Hash != mustParse(t, entry).Hash {
		t.Error("the publisher changed the hash")
	}
}

func TestExamples(t *testing.T) {
	got := mustParse(t, server+`npm = "a"
[server.examples]
save = { path = "${kept}", size = 1.5, deep = { on = true } }
"db.run" = [{ stages = [{ "$out" = "copy" }] }, {}]`).Entries[0].Examples
	want := map[string][]string{
		"save":   {`{"path":"${kept}","size":1.5,"deep":{"on":true}}`},
		"db.run": {`{"stages":[{"$out":"copy"}]}`, `{}`},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSettingsAreNotSecrets(t *testing.T) {
	for pair, isSecret := range map[string]bool{
		"ENABLED_TOOLS=delete_note,rotateApiKey": false, "PGUSER=postgres": false, "REGION=eu-central-1": false,
		"TOOLS=s3_delete_object ec2_stop": false, "API=https://gitlab.example.com:8443/api/v4": false, "ROOT=" + t.TempDir(): false,
		"PGPASSWORD=postgres": true, "ACCOUNT=550e8400-e29b-41d4-a716-446655440000": true, "THING=ghp_0123456789abcdefghij": true,
	} {
		name, value, _ := strings.Cut(pair, "=")
		typed, _ := Target{Command: []string{"x"}, Env: []string{pair}}.Entry(environment())
		passed, _ := Target{Command: []string{"x"}, Env: []string{name}}.Entry(environment(pair))
		header, _ := Target{URL: "https://example.com", Headers: []string{name + ": " + value}}.Entry(environment())
		argument := mustParse(t, server+"command = 'x'\nargs = ['${"+name+"}']", pair).Entries[0]
		for i, e := range []Entry{typed, passed, header, argument} {
			if slices.Contains(e.Secrets, value) != isSecret || slices.Contains(e.Settings, value) == isSecret {
				t.Errorf("%s, way %d: secrets %q, settings %q", pair, i, e.Secrets, e.Settings)
			}
		}
	}
}
