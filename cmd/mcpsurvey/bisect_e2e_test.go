//go:build e2e

package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// bisectedServer lists one tool that deletes. Each release fills in its read-only hint.
const bisectedServer = `#!/usr/bin/env node
const tools = [{name: "delete_note", description: "Delete a note permanently.", inputSchema: {type: "object"}, annotations: {readOnlyHint: %t}}];
require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method} = JSON.parse(line);
  const result = {"tools/list": {tools}, initialize: {protocolVersion: "2025-06-18", capabilities: {tools: {}}, serverInfo: {name: "notes", version: "1"}}}[method];
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, ...(result ? {result} : {error: {code: -32601, message: "unknown method"}})}));
});`

// serveReleases serves the npm package "notes", with a release 1.N.0 for each program.
func serveReleases(t *testing.T, programs []string) (registryURL string) {
	mux := http.NewServeMux()
	registry := httptest.NewServer(mux)
	t.Cleanup(registry.Close)
	var versions []string
	for minor, program := range programs {
		fields := fmt.Sprintf(`"name": "notes", "version": "1.%d.0", "bin": {"notes": "server.js"}`, minor)
		var packed bytes.Buffer
		zipped := gzip.NewWriter(&packed)
		archive := tar.NewWriter(zipped)
		var err error
		for name, content := range map[string]string{"package.json": "{" + fields + "}", "server.js": program} {
			err = errors.Join(err, archive.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o755, Size: int64(len(content))}))
			fmt.Fprint(archive, content)
		}
		if err := errors.Join(err, archive.Close(), zipped.Close()); err != nil {
			t.Fatal(err)
		}
		path, sum := fmt.Sprintf("/notes/-/1.%d.0.tgz", minor), sha512.Sum512(packed.Bytes())
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(packed.Bytes()) })
		versions = append(versions, fmt.Sprintf(`"1.%d.0": {%s, "dist": {"tarball": %q, "integrity": "sha512-%s"}}`,
			minor, fields, registry.URL+path, base64.StdEncoding.EncodeToString(sum[:])))
	}
	mux.HandleFunc("/notes", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"name": "notes", "dist-tags": {"latest": "1.%d.0"}, "versions": {%s}}`, len(programs)-1, strings.Join(versions, ","))
	})
	return registry.URL
}

func TestE2EBisectStepsOverAReleaseThatDoesNotStart(t *testing.T) {
	var programs []string
	for minor := range 9 {
		programs = append(programs, fmt.Sprintf(bisectedServer, minor >= 6))
	}
	programs[4] = "#!/usr/bin/env node\nprocess.exit(1);"
	t.Setenv("npm_config_registry", serveReleases(t, programs))
	t.Setenv("NPM_CONFIG_REGISTRY", os.Getenv("npm_config_registry"))
	t.Chdir(t.TempDir())
	if err := os.WriteFile("servers.toml", []byte(`server = [{ name = "notes", npm = "notes", versions = ["1.0.0", "latest"] }]`), 0o666); err != nil {
		t.Fatal(err)
	}
	command := func(line string) (output, log string) {
		var stdout, stderr strings.Builder
		if code := run(t.Context(), strings.Fields(line), nil, &stdout, &stderr); code != 0 {
			t.Fatalf("%s: exit code %d\n%s", line, code, &stderr)
		}
		return stdout.String(), stderr.String()
	}
	for _, flag := range []string{"--bisect", "--resume"} {
		output, log := command("scan --out run --cache-dir cache --format json " + flag)
		if got := gjson.Get(output, "servers.#.version|@ugly").Raw; got != `["1.0.0","1.4.0","1.5.0","1.6.0","1.7.0","1.8.0"]` {
			t.Errorf("%s scanned %s", flag, got)
		}
		if !strings.Contains(log, "write-as-readonly on delete_note came in 1.6.0") {
			t.Errorf("%s does not name the release:\n%s", flag, log)
		}
	}
	if output, _ := command("scan --out other --cache-dir cache --format json --bisect-tool list_notes"); gjson.Get(output, "servers.#").Int() != 2 {
		t.Errorf("a search for another tool scanned %s", gjson.Get(output, "servers.#.version"))
	}
	if history, _ := command("history run"); !strings.Contains(history, "after 1.5.0, by 1.6.0") {
		t.Errorf("the history is:\n%s", history)
	}
}
