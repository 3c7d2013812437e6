package importer

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
)

const dockerCatalogue = `version: 2
registry:
  orchard:
    type: server
    image: example/orchard:1.2
    upstream: https://h.example/o/orchard
    command: [--root, '{{orchard.paths|volume-target|into}}', '--team={{orchard.team}}']
    volumes: ['{{orchard.paths|volume|into}}']
    secrets:
      - {name: orchard.key, env: ORCHARD_KEY, example: theirs}
    env:
      - {name: ORCHARD_URL, value: '{{orchard.api.url}}'}
      - {name: UNUSED, value: '{{orchard.unused}}'}
      - {name: MODE, value: all}
    config:
      - name: orchard
        properties:
          team: {type: string, default: pickers}
          api: {type: object, required: [url], properties: {url: {type: string}}}
  apiary:
    type: remote
    remote: {transport_type: sse, url: 'https://h.example/sse', headers: {Authorization: 'Bearer ${APIARY_KEY}'}}
  curl:
    type: poci
`

func wantLines(t *testing.T, r *Result, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(r.TOML, strings.ReplaceAll(want, "|", "\n")) {
			t.Errorf("got %s%v\nwant %s", r.TOML, r.Skipped, want)
		}
	}
}

func TestDockerCatalogue(t *testing.T) {
	r := importText(t, dockerCatalogue, Options{})
	wantLines(t, r, `oci = "example/orchard"|version = "1.2"|args = ["--root", ".", "--team=pickers"]|`+
		`env = { MODE = "all", ORCHARD_KEY = "placeholder", ORCHARD_URL = "https://placeholder.invalid" }|`+
		`sandbox = "require"|tags = ["registry", "oci"]|repository = "https://h.example/o/orchard"`,
		`url = "https://h.example/sse"|transport = "sse"|headers = { Authorization = "Bearer placeholder" }`)
	if len(r.Skipped) != 1 || r.Skipped[0].Name != "curl" {
		t.Errorf("skipped %v", r.Skipped)
	}
}

func TestCatalogueAtAnAddress(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/catalog.yaml" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, dockerCatalogue)
	})
	if r, err := Import(t.Context(), address+"/catalog.yaml", Options{}); err != nil || len(r.Added) != 2 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestToolHiveRegistries(t *testing.T) {
	const want = `oci = "r.example/a"|version = "1"|args = ["serve"]|env = { KEY = "placeholder", MCP_PORT = "9000", MCP_TRANSPORT = "streamable-http" }|` +
		`url = "http://127.0.0.1:9000/mcp"|sandbox = "require"|tags = ["registry", "oci", "deprecated"]`
	wantLines(t, importText(t, `{"data": {"servers": [{"name": "a", "packages": [{"registryType": "oci", "identifier": "r.example/a:1",
		"transport": {"type": "streamable-http", "url": "http://localhost:9000"}, "environmentVariables": [{"name": "KEY", "isRequired": true, "isSecret": true}]}],
		"_meta": {"io.modelcontextprotocol.registry/publisher-provided": {"io.github.stacklok": {"r.example/a:1": {"status": "Deprecated", "args": ["serve"]}}}}}]}}`, Options{}), want)
	wantLines(t, importText(t, `{"servers": {"a": {"image": "r.example/a:1", "transport": "streamable-http", "target_port": 9000, "args": ["serve"],
		"status": "Deprecated", "env_vars": [{"name": "KEY", "required": true, "secret": true}, {"name": "UNUSED"}]}},
		"remote_servers": {"b": {"url": "https://h.example/mcp", "transport": "streamable-http"}}}`, Options{}), want, `name = "b"|url = "https://h.example/mcp"`)
}

func TestCatalogueCheckout(t *testing.T) {
	r := importFiles(t, t.TempDir(), ".", map[string]string{
		"servers/a/server.yaml": "name: a\nimage: o/a\nsource: {project: 'https://h.example/a'}\nrun: {command: [stdio], env: {MODE: all}}\n" +
			"config:\n  env: [{name: N, value: '{{a.n}}'}]\n  parameters: {required: [n], properties: {n: {type: integer}}}",
		"servers/b/server.json": `{"name": "b", "packages": [{"registryType": "oci", "identifier": "o/b"}]}`,
		"servers/c/server.yaml": "name: [",
	})
	wantLines(t, r, `oci = "o/a"|version = "latest"|args = ["stdio"]|env = { MODE = "all", N = "1" }`, `repository = "https://h.example/a"`)
	if !slices.Equal(r.Added, []string{"a", "b"}) || len(r.Skipped) != 1 || !strings.Contains(r.Skipped[0].Text, "servers/c/server.yaml:1: not valid YAML") {
		t.Errorf("got %+v", r)
	}
}

func TestAliasesThatMultiplyAreRefused(t *testing.T) {
	source := "a0: &a0 [x, x]\n"
	for i := range 60 {
		source += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	if _, err := Import(t.Context(), "-", Options{Stdin: strings.NewReader(source)}); err == nil || !strings.Contains(err.Error(), "aliases") {
		t.Errorf("got %v", err)
	}
}
