//go:build e2e

package scan

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	ociregistry "github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	ociremote "github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/sandboxtest"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func mustAll(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// pushServerImage serves an image in which the program is found only through an absolute link.
func pushServerImage(t *testing.T, program []byte) (repository string) {
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	mustAll(t, archive.WriteHeader(&tar.Header{Name: "opt/real", Mode: 0o700, Size: int64(len(program))}))
	_, err := archive.Write(program)
	mustAll(t, err, archive.WriteHeader(&tar.Header{Name: "app/bin/server", Typeflag: tar.TypeSymlink, Linkname: "/opt/real"}), archive.Close())
	img, err := mutate.AppendLayers(empty.Image, static.NewLayer(layer.Bytes(), types.OCIUncompressedLayer))
	mustAll(t, err)
	img, err = mutate.Config(img, v1.Config{Entrypoint: []string{"server"}, Cmd: []string{"ok"}, Env: []string{"PATH=/app/bin"}, WorkingDir: "/app"})
	mustAll(t, err)

	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(ociregistry.New(ociregistry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	repository = server.Listener.Addr().String() + "/acme/server"
	tag, err := name.NewTag(repository + ":1.0")
	mustAll(t, err)
	mustAll(t, ociremote.Write(tag, img, ociremote.WithTransport(server.Client().Transport)))
	return repository
}

func writeServerBundle(t *testing.T, program []byte) (file string) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, content := range map[string][]byte{"bin/server": program, "manifest.json": []byte(`{"version": "2.0.0",
		"server": {"type": "binary", "mcp_config": {"command": "bin/server", "args": ["ok"], "env": {"KEY": "${user_config.key}"}}},
		"user_config": {"key": {"required": true}}}`)} {
		w, err := archive.Create(name)
		mustAll(t, err)
		_, err = w.Write(content)
		mustAll(t, err)
	}
	file = filepath.Join(t.TempDir(), "server.mcpb")
	mustAll(t, archive.Close(), os.WriteFile(file, packed.Bytes(), 0o600))
	return file
}

func TestE2EImagesAndBundlesAreCaptured(t *testing.T) {
	sandboxtest.Need(t, sandbox.Obstacle())
	built := filepath.Join(t.TempDir(), "server")
	build := exec.Command("go", "build", "-o", built, "./internal/fakeserver/cmd")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	mustAll(t, build.Run())
	program, err := os.ReadFile(built)
	mustAll(t, err)

	image := corpus.Entry{Name: "image", Kind: corpus.OCI, Package: pushServerImage(t, program), Versions: []string{"1.0"}, AllowPrivate: true}
	bundle := corpus.Entry{Name: "bundle", Kind: corpus.MCPB, Package: "server.mcpb", Bundle: writeServerBundle(t, program)}
	guarded, unconfined, crashing, strict := image, image, image, bundle
	guarded.AllowPrivate, guarded.Versions = false, []string{"other"}
	unconfined.Sandbox, crashing.Args, strict.NoPlaceholders = resolve.SandboxOff, []string{"crash"}, true

	o := Options{CacheDir: t.TempDir()}
	captures, err := Run(t.Context(), []corpus.Entry{image, bundle, guarded, unconfined, crashing, strict}, o)
	mustAll(t, err)
	for i, status := range []manifest.Status{manifest.OK, manifest.OK, manifest.Blocked, manifest.LaunchFailed, manifest.Exited, manifest.NeedsConfig} {
		if m := captures[i]; m.Status != status || status == manifest.OK && (len(m.Tools) != 3 || m.Isolation.Level != "full") {
			t.Errorf("entry %d is %s with %d tools: %s", i, m.Status, len(m.Tools), m.Error)
		}
	}
	if captures[0].Version != "1.0" || captures[1].Version != "2.0.0" || len(captures[1].Placeholders) != 1 {
		t.Errorf("got %+v\nand %+v", captures[0], captures[1])
	}
	again, err := Run(t.Context(), []corpus.Entry{image, bundle}, o)
	if err != nil || !again[0].Reused || !again[1].Reused {
		t.Errorf("the second scan launched them again (%v)", err)
	}
}
