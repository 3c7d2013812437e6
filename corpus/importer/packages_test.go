package importer

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestListedValues(t *testing.T) {
	const npm, pypi = `"registryType": "npm", "identifier": "a", "version": "1.0.0", `, `"registryType": "pypi", "identifier": "a-b", "version": "1.0", `
	sum := strings.Repeat("ab", 32)
	for pkg, want := range map[string]string{
		npm + `"runtimeArguments": [{"type": "positional", "value": "mcp"}]`:                                                                                                  `args = ["mcp"]`,
		npm + `"runtimeArguments": [{"value": "mcp"}], "packageArguments": [{"value": "mcp"}, {"value": "x"}]`:                                                                `args = ["mcp", "x"]`,
		npm + `"runtimeArguments": [{"type": "named", "name": "-y"}, {"value": "--registry"}, {"value": "https://h"}, {"value": "a@latest"}, {"value": "--stdio"}]`:           `version = "1.0.0"|args = ["--stdio"]`,
		npm + `"runtimeArguments": [{"type": "named", "name": "--package", "value": "other"}, {"value": "sh"}]`:                                                               `version = "1.0.0"|sandbox`,
		pypi + `"runtimeArguments": [{"type": "named", "name": "--python", "default": 3.12}, {"type": "named", "name": "--from", "value": "a_b[cli]"}, {"value": "a-serve"}]`: `pypi = "a-b[cli]"|version = "1.0"|bin = "a-serve"|python = "3.12"|sandbox`,

		pypi + `"runtimeArguments": [{"type": "named", "name": "--with", "value": "mcp<2"}, {"value": "--with=./here"}]`: `version = "1.0"|with = ["mcp<2"]|sandbox`,
		pypi + `"runtimeArguments": [{"value": "--from=a-b"}, {"value": "python"}, {"value": "-m"}, {"value": "a.b"}]`:   `version = "1.0"|module = "a.b"|sandbox`,
		pypi + `"runtimeHint": "python", "packageArguments": [{"value": "-m"}, {"value": "a.b"}, {"value": "x"}]`:        `module = "a.b"|args = ["x"]`,
		pypi + `"runtimeArguments": [{"type": "named", "name": "-m", "value": "a.b"}]`:                                   `module = "a.b"|sandbox`,
		`"registryType": "npm", "identifier": "a", "version": "latest"`:                                                  `npm = "a"|version = "latest"`,

		npm + `"runtimeArguments": [{"type": "named", "name": "--transport", "value": "stdio"}]`:           `args = ["--transport", "stdio"]`,
		npm + `"runtimeArguments": [{"type": "named", "name": "--novel", "value": "x"}, {"value": "a@1"}]`: `version = "1.0.0"|sandbox`,
		npm + `"packageArguments": [{"name": "--mode", "value": "all"}, {"type": "named", "name": "port", "default": 80}, {"type": "named", "name": "--tier=", "value": "a"},
			{"type": "named", "name": "--stdio", "isRequired": true}, {"type": "named", "name": "--project-id", "isRequired": true},
			{"type": "named", "name": "--team", "format": "string", "isRequired": true}]`: `args = ["--mode", "all", "--port", "80", "--tier=a", "--stdio", "--project-id", "placeholder", "--team", "placeholder"]`,
		npm + `"transport": {"type": "streamable-http", "url": "http://{HOST}:{PORT}/{BASE}"}, "environmentVariables": [{"name": "HOST", "default": "example.org"},
			{"name": "PORT"}, {"name": "BASE", "default": "/mcp"}]`: `env = { BASE = "/mcp", HOST = "127.0.0.1", PORT = "{port}" }|url = "http://127.0.0.1:{port}/mcp"`,
		`"registryType": "oci", "identifier": "o/a:1"}], "remotes": [{"type": "sse", "url": "https://h.example", "headers": [{"name": "X-A", "isSecret": true}]`: `oci = "o/a"`,
		`"registryType": "oci", "identifier": "o/a:1"}], "remotes": [{"type": "sse", "url": "https://h.example"`:                                                 `url = "https://h.example"`,

		npm + `"packageArguments": [{"type": "named", "name": "--transport", "default": "http", "choices": ["http", "stdio"]},
			{"type": "named", "name": "--tier", "isRequired": true, "choices": ["free", "paid"]}, {"type": "named", "name": "--color", "choices": ["red"]},
			{"type": "named", "name": "--on", "format": "boolean", "default": "true"}, {"type": "named", "name": "--off", "format": "boolean", "default": false},
			{"format": "filepath", "isRequired": true, "default": "/home/me"}]`: `args = ["--transport", "stdio", "--tier", "free", "--on", "."]`,
		npm + `"environmentVariables": [{"name": "MODE", "value": "all"}, {"name": "REGION", "isRequired": true, "default": "eu"}, {"name": "UNUSED"},
			{"name": "API_KEY", "isRequired": true, "default": "theirs"}, {"name": "DB", "value": "pg://u:theirs@h/{db}", "variables": {"db": {"default": "main"}}},
			{"name": "LD_PRELOAD", "isRequired": true, "value": "x.so"}]`: `env = { API_KEY = "placeholder", DB = "pg://u:placeholder@h/main", MODE = "all", REGION = "eu" }`,

		`"registryType": "oci", "identifier": "ghcr.io/o/a:1.2", "runtimeArguments": [{"value": "run"}, {"type": "named", "name": "--privileged"},
			{"type": "named", "name": "-v", "value": "/:/host"}, {"type": "named", "name": "-e", "value": "TOKEN={t}", "variables": {"t": {"isSecret": true, "isRequired": true}}},
			{"value": "-e"}, {"value": "MODE=all"}, {"value": "ghcr.io/o/a"}, {"value": "stdio"}]`: `oci = "ghcr.io/o/a"|version = "1.2"|args = ["stdio"]|env = { MODE = "all", TOKEN = "placeholder" }`,
		`"registryType": "oci", "registryBaseUrl": "https://docker.io", "identifier": "o/a", "version": "2"`: `oci = "docker.io/o/a"|version = "2"`,
		`"registryType": "oci", "identifier": "o/a:1@sha256:` + sum + `"`:                                    `oci = "o/a"|version = "sha256:` + sum + `"`,
		`"registryType": "oci", "identifier": "o/a:1", "transport": {"type": "streamable-http", "url": "http://localhost:9000/mcp"},
			"runtimeArguments": [{"type": "named", "name": "-p", "value": "9000:80"}]`: `url = "http://127.0.0.1:80/mcp"`,
		`"registryType": "mcpb", "identifier": "https://h.example/${HOME}.mcpb", "version": "1", "fileSha256": "` + sum + `"`: `mcpb = "https://h.example/$${HOME}.mcpb"|sha256 = "` + sum + `"|sandbox`,

		`"registryType": "cargo", "identifier": "a"}], "remotes": [{"type": "streamable-http", "url": "https://{region}.example/mcp", "variables": {"region": {"choices": ["eu", "us"]}},
			"headers": [{"name": "X-Set", "value": "all"}, {"name": "Authorization", "isRequired": true, "value": "Token {key}"}, {"name": "X-Key", "value": "{key}"}]`: `url = "https://eu.example/mcp"|headers = { Authorization = "Token placeholder", X-Set = "all" }`,
	} {
		r := importText(t, `{"name": "io.example/a", "packages": [{`+pkg+`}]}`, Options{})
		if !strings.Contains(r.TOML, strings.ReplaceAll(want, "|", "\n")) {
			t.Errorf("%s\ngave %s%v\nwant %s", pkg, r.TOML, r.Skipped, want)
		}
	}
}

func TestBundleForThisPlatform(t *testing.T) {
	for name, want := range map[string]platformFit{
		"a_1.0_Linux_x86_64.mcpb": namesPlatform, "a-x86_64-unknown-linux-gnu.mcpb": namesPlatform, "a-linux.mcpb": namesSystemOnly,
		"darwinian-winner.mcpb": namesNoPlatform, "a-linux-aarch64.mcpb": namesOtherProcessor, "a-darwin-x64.mcpb": namesOtherSystem, "a.win32.mcpb": namesOtherSystem,
	} {
		if got := bundleFit("https://h.example/mac/"+name, "linux", "amd64"); got != want {
			t.Errorf("%s: got %d, want %d", name, got, want)
		}
	}
	ours := "a-" + runtime.GOOS + "-" + runtime.GOARCH
	var packages []string
	for _, name := range []string{"a-freebsd-386", "a", ours} {
		packages = append(packages, `{"registryType": "mcpb", "identifier": "https://h.example/`+name+`.mcpb", "fileSha256": "`+strings.Repeat("ab", 32)+`"}`)
	}
	if r := importText(t, `{"name": "a", "packages": [`+strings.Join(packages, ",")+`]}`, Options{}); !strings.Contains(r.TOML, ours) {
		t.Error(r.TOML)
	}
}

func TestRepositoryIsKeptAsAWebPage(t *testing.T) {
	const page = "https://h.example/o/a"
	for written, want := range map[string]string{
		`{"url": "https://h.example/o/a"}`: page, `"git+https://u:hush@h.example/o/a.git?key=hush"`: page, `{"url": "git@h.example:o/a.git"}`: page,
		`{"url": "javascript://h.example/x"}`: "", `{"url": ""}`: "", `7`: "",
	} {
		r := importText(t, `{"name": "a", "repository": `+written+`, "packages": [{"registryType": "oci", "identifier": "o/a"}]}`, Options{})
		if got := entries(t, r.TOML)[0].Repository; got != want {
			t.Errorf("%s: got %q", written, got)
		}
	}
}

func TestDeletedRelease(t *testing.T) {
	const old, recent = `"updatedAt": "2026-01-01T00:00:00Z", `, `"updatedAt": "2026-07-01T00:00:00Z", `
	deleted := npmItem("a", "2.0.0", recent+`"isLatest": false, "status": "deleted"`)
	earlier := npmItem("a", "1.0.0", old+`"isLatest": true`)
	since := time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)
	registry := func(latest ...string) string {
		return serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch query := r.URL.Query(); {
			case !query.Has("updated_since"):
				fmt.Fprint(w, reply(latest...))
			case query.Has("version"):
				fmt.Fprint(w, reply())
			default:
				fmt.Fprint(w, reply(deleted, npmItem("never-imported", "1.0.0", recent+`"isLatest": false, "status": "deleted"`)))
			}
		})
	}
	for _, tc := range []struct{ imported, source, saved, want string }{
		{"2.0.0", registry(npmItem("a-namesake", "9.0.0", ""), earlier), "", "\nversion = \"1.0.0\""},
		{"2.0.0", registry(), "", `# version = "2.0.0"`},
		{"2.0.0", "-", reply(deleted, earlier), "\nversion = \"1.0.0\""},
		{"2.0.0", "-", reply(deleted), `# version = "2.0.0"`},
		{"3.0.0", "-", reply(deleted), ""},
	} {
		into := filepath.Join(t.TempDir(), "c.toml")
		if err := os.WriteFile(into, []byte(importText(t, reply(npmItem("a", tc.imported, "")), Options{}).TOML), 0o666); err != nil {
			t.Fatal(err)
		}
		r, err := Import(t.Context(), tc.source, Options{Into: into, UpdatedSince: since, Stdin: strings.NewReader(tc.saved)})
		if err != nil || !strings.Contains(r.TOML, tc.want) || (tc.want == "") != (r.TOML == "") || len(r.Added) > 0 {
			t.Errorf("%+v gave %+v, %v", tc, r, err)
		}
	}
}

func TestShortSearchIsNotSent(t *testing.T) {
	r, err := Import(t.Context(), serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("search") {
			w.WriteHeader(http.StatusUnprocessableEntity)
		}
		fmt.Fprint(w, reply(npmItem("s3", "1.0.0", ""), npmItem("other", "1.0.0", "")))
	}), Options{Search: "s3"})
	if err != nil || len(r.Added) != 1 {
		t.Errorf("got %+v, %v", r, err)
	}
}
