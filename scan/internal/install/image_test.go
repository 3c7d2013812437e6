//go:build linux || darwin

package install

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"pgregory.net/rapid"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// tarOf reads entries written as "folder/", "link -> target", "link => target"
// (a hard one), "name | pipe" or "file: content". Every mode is set-uid.
func tarOf(entries ...string) []byte {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, entry := range entries {
		name, content, _ := strings.Cut(entry, ": ")
		header := tar.Header{Name: name, Typeflag: tar.TypeReg, Mode: 0o4700, Size: int64(len(content))}
		for mark, kind := range map[string]byte{" -> ": tar.TypeSymlink, " => ": tar.TypeLink, " | ": tar.TypeFifo} {
			if name, target, found := strings.Cut(entry, mark); found {
				header.Name, header.Linkname, header.Typeflag = name, target, kind
			}
		}
		if strings.HasSuffix(header.Name, "/") {
			header.Typeflag = tar.TypeDir
		}
		if err := archive.WriteHeader(&header); err != nil {
			panic(err)
		}
		_, _ = archive.Write([]byte(content))
	}
	_ = archive.Close()
	return packed.Bytes()
}

func imageOf(t testing.TB, file v1.ConfigFile, layers ...[]string) v1.Image {
	img, err := mutate.ConfigFile(empty.Image, &file)
	must(t, err)
	for _, entries := range layers {
		img, err = mutate.AppendLayers(img, static.NewLayer(tarOf(entries...), types.OCIUncompressedLayer))
		must(t, err)
	}
	return img
}

// listTree is the reverse of tarOf, without folders.
func listTree(t testing.TB, dir string) (entries []string) {
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name := strings.TrimPrefix(path, dir+"/")
		if target, err := os.Readlink(path); err == nil {
			entries = append(entries, name+" -> "+target)
			return nil
		}
		if info, _ := entry.Info(); info.Mode()&^0o755 != 0 {
			t.Fatalf("%s has the mode %s", name, info.Mode())
		}
		content, err := os.ReadFile(path)
		entries = append(entries, name+": "+string(content))
		return err
	}))
	return entries
}

func TestLayers(t *testing.T) {
	for about, test := range map[string]struct {
		layers [][]string
		want   []string
	}{
		"later layers replace":            {[][]string{{"./", "a: 1", "b/c: 1", "d: 1"}, {"/a: 2", "b: 2", "d/", "d/e: 2"}}, []string{"a: 2", "b: 2", "d/e: 2"}},
		"whiteouts":                       {[][]string{{"a: 1", "b/c: 1", "d: 1"}, {".wh.a", ".wh.b", ".wh.absent"}}, []string{"d: 1"}},
		"a whiteout spares its own layer": {[][]string{{"a: 1", "b/old: 1"}, {"a: 2", ".wh.a", "b/new: 2", ".wh.b"}}, []string{"a: 2", "b/new: 2"}},
		"an opaque folder": {[][]string{{"a/old: 1", "a/b/old: 1", "c: 1"}, {"a/b/new: 2", "a/.wh..wh..opq", "a/late: 2"}},
			[]string{"a/b/new: 2", "a/late: 2", "c: 1"}},
		"links lead to the image's own root": {[][]string{{"usr/lib/", "lib -> /usr/lib", "up -> ../../.."}, {"lib/a: 1", "up/b: 1"}},
			[]string{"b: 1", "lib -> /usr/lib", "up -> ../../..", "usr/lib/a: 1"}},
		"a file replaces a link, and is not written through it": {[][]string{{"a: 1", "b -> a", "c => a"}, {"b: 2", "c: 3"}}, []string{"a: 1", "b: 2", "c: 3"}},
		"a whiteout removes a link, and not its target":         {[][]string{{"a/b: 1", "c -> a"}, {".wh.c"}}, []string{"a/b: 1"}},
		"hard links outlive their target":                       {[][]string{{"a: 1", "b => /a", "c -> a", "d => c"}, {".wh.a"}}, []string{"b: 1", "c -> a", "d -> a"}},
		"pipes are left out":                                    {[][]string{{"a | pipe"}}, nil},
	} {
		dir := t.TempDir()
		must(t, unpackInto(t, dir, imageOf(t, v1.ConfigFile{}, test.layers...)))
		if diff := cmp.Diff(test.want, listTree(t, dir)); diff != "" {
			t.Errorf("%s: %s", about, diff)
		}
	}
}

func TestUnsafeLayersAreRefused(t *testing.T) {
	for _, entries := range [][]string{
		{"../a: 1"}, {"a/../../b: 1"}, {"a => ../outside"}, {"a => /etc/passwd"}, {"a/", "a/.wh..."}, {"a/.wh."}, {"a -> b", "b -> a", "a/c: 1"},
	} {
		if err := unpackInto(t, t.TempDir(), imageOf(t, v1.ConfigFile{}, entries)); ReasonFor(err) != Unsafe {
			t.Errorf("%q: %v", entries, err)
		}
	}
	for _, limit := range []quota{{bytes: 5, files: 9}, {bytes: 99, files: 1}} {
		u, err := newUnpacker(t.Context(), t.TempDir(), limit)
		must(t, err)
		if err := applyLayer(u, bytes.NewReader(tarOf("a: 123", "b: 456"))); ReasonFor(err) != Unsafe {
			t.Errorf("over %+v: %v", limit, err)
		}
		u.close()
	}
}

func TestNoLayerReachesOutside(t *testing.T) {
	parent := t.TempDir()
	outside, root := filepath.Join(parent, "outside"), filepath.Join(parent, "root")
	must(t, put(filepath.Join(outside, "a"), "private"))
	entry := rapid.Custom(func(t *rapid.T) string {
		part := rapid.SampledFrom([]string{"a", "a", "b", "b", "outside", ".wh.a", ".wh..wh..opq", ".."})
		name := strings.Join(rapid.SliceOfN(part, 1, 3).Draw(t, "name"), "/")
		target := rapid.SampledFrom([]string{outside, outside + "/a", "..", "../outside", "../outside/a", "/", "a", "b/a"}).Draw(t, "target")
		return name + rapid.SampledFrom([]string{": x", "/", " -> " + target, " -> " + target, " => " + target}).Draw(t, "kind")
	})
	for seed := range 300 {
		entries := rapid.SliceOfN(entry, 2, 8).Example(seed)
		u, err := newUnpacker(t.Context(), root, installQuota(DefaultInstallBytes))
		must(t, err)
		// Each is a layer, so that one which is refused does not shield the rest.
		for _, one := range entries {
			_ = applyLayer(u, bytes.NewReader(tarOf(one)))
		}
		u.close()
		inside := strings.Join(listTree(t, root), "\n")
		must(t, os.RemoveAll(root))
		if rest := listTree(t, parent); strings.Contains(inside, ": private") || !slices.Equal(rest, []string{"outside/a: private"}) {
			t.Fatalf("%q left %q outside and %q inside", entries, rest, inside)
		}
	}
}

// serveImages returns a repository on loopback. Its blobs pass through alter, if that is set.
func serveImages(t *testing.T, alter *func([]byte) []byte) (repository string) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	handler := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if alter == nil || *alter == nil {
			handler.ServeHTTP(w, r)
			return
		}
		honest := httptest.NewRecorder()
		handler.ServeHTTP(honest, r)
		w.Header().Set("Content-Type", honest.Header().Get("Content-Type"))
		_, _ = w.Write((*alter)(honest.Body.Bytes()))
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String() + "/acme/ledger"
}

func push(t *testing.T, reference string, content remote.Taggable) {
	ref, err := name.ParseReference(reference)
	must(t, err)
	must(t, remote.Push(ref, content, remote.WithTransport(loopbackClient(t).Transport)))
}

func loopbackClient(t *testing.T) *http.Client {
	client := web.Client(web.Options{AllowLoopback: true})
	t.Cleanup(client.CloseIdleConnections)
	return client
}

func unpackInto(t *testing.T, dir string, img v1.Image) error {
	u, err := newUnpacker(t.Context(), dir, installQuota(DefaultInstallBytes))
	must(t, err)
	defer u.close()
	return unpackImage(u, img)
}

func TestImageHomeVolumesAndSize(t *testing.T) {
	repository := serveImages(t, nil)
	push(t, repository+":latest", imageOf(t, v1.ConfigFile{Config: v1.Config{Cmd: []string{"run"}, User: "1000:1000", Volumes: map[string]struct{}{"/store/data": {}}}},
		[]string{"etc/passwd: root:x:0:0::/root:/bin/sh\napp:x:1000:1000::/home/app:/bin/sh", "home/app/.profile: ", "store -> /srv"}))
	r := Request{Kind: corpus.OCI, Package: repository, Client: loopbackClient(t)}
	p := installed(t, open(t, Options{}), r)
	if p.Env["HOME"] != "/home/app" || !exists(filepath.Join(p.Root, "srv", "data")) {
		t.Errorf("got %v and %v", p.Env, listTree(t, p.Root))
	}
	if info, err := os.Stat(filepath.Join(p.Root, "etc", "passwd")); err != nil || info.ModTime().Unix() != 0 {
		t.Errorf("the file's time was not kept: %v, %v", info, err)
	}
	r.MaxBytes = 10
	if _, err := open(t, Options{}).Install(t.Context(), r); ReasonFor(err) != TooLarge {
		t.Errorf("past its limit: %v", err)
	}
	if err := pullError(&transport.Error{StatusCode: http.StatusTooManyRequests}); ReasonFor(err) != PullLimit {
		t.Errorf("a rationed pull: %v", err)
	}
}

func TestImages(t *testing.T) {
	repository, built := serveImages(t, nil), time.Date(2026, 5, 1, 0, 0, 0, 0, time.UTC)
	img := imageOf(t, v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, Created: v1.Time{Time: built}, Config: v1.Config{
		Entrypoint: []string{"ledger", "-q"}, Cmd: []string{"stdio"}, Env: []string{"HOME=/root", "MODE=a=b"}, WorkingDir: "/app",
		Labels: map[string]string{"org.opencontainers.image.source": "https://example.com/acme/ledger.git"},
	}}, []string{"bin/ledger: program"})
	foreign := imageOf(t, v1.ConfigFile{OS: "linux", Architecture: "other"})
	index := func(architectures map[string]v1.Image) (index v1.ImageIndex) {
		index = empty.Index
		for architecture, img := range architectures {
			index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: img, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: architecture}}})
		}
		return index
	}
	for tag, content := range map[string]remote.Taggable{
		"latest": img, "1.9.0": img, "v1.10.0": index(map[string]v1.Image{"other": foreign, runtime.GOARCH: img}), "1.0.0": foreign,
		"2": index(map[string]v1.Image{"other": foreign}), "2.0.0-rc.1": imageOf(t, v1.ConfigFile{}),
		"bloated": imageOf(t, v1.ConfigFile{Author: strings.Repeat("a", maxMetadataBytes)}),
	} {
		push(t, repository+":"+tag, content)
	}
	digest, err := img.Digest()
	must(t, err)
	c, client := open(t, Options{}), loopbackClient(t)
	at := func(version string, args ...string) Request {
		return Request{Kind: corpus.OCI, Package: repository, Version: version, Args: args, Client: client}
	}

	p := installed(t, c, at(""))
	got := []any{p.Version, p.TreeHash, p.Program, p.Args, p.Env, p.Cwd, p.Metadata, listTree(t, p.Root)}
	want := []any{
		digest.String()[:19], digest.String(), "ledger", []string{"-q", "stdio"}, map[string]string{"MODE": "a=b"}, "/app",
		manifest.Release{Repository: "https://example.com/acme/ledger", Date: built}, []string{"bin/ledger: program"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if p := installed(t, c, at("1.9.0", "serve")); !p.Cached || p.Version != "1.9.0" || !slices.Equal(p.Args, []string{"-q", "serve"}) {
		t.Errorf("another tag of it: %+v", p)
	}
	if p := installed(t, c, at("v1.10.0")); p.Program != "ledger" {
		t.Errorf("from an index: %+v", p)
	}
	pinned := at("1.0.0")
	pinned.SHA256, pinned.Client = digest.Hex, nil
	if p := installed(t, c, pinned); p.TreeHash != digest.String() {
		t.Errorf("the tag beat the pin: %+v", p)
	}
	if got, err := c.Versions(t.Context(), at(""), 2); err != nil || !slices.Equal(got, []string{"1.9.0", "v1.10.0"}) {
		t.Errorf("versions = %q, %v", got, err)
	}
	for version, want := range map[string]Reason{"absent": Unpublished, "1.0.0": Platform, "2": Platform, "2.0.0-rc.1": NoProgram, "bloated": Unsafe} {
		if _, err := c.Install(t.Context(), at(version)); ReasonFor(err) != want {
			t.Errorf("%s: %v", version, err)
		}
	}

	guarded := at("latest")
	guarded.Client = web.Client(web.Options{})
	if _, err := open(t, Options{}).Install(t.Context(), guarded); !isBlocked(err) {
		t.Errorf("a loopback registry without leave: %v", err)
	}
}

func isBlocked(err error) bool {
	_, blocked := errors.AsType[*web.BlockedError](err)
	return blocked
}

func TestAlteredLayerIsRefused(t *testing.T) {
	var alter func([]byte) []byte
	repository := serveImages(t, &alter)
	push(t, repository, imageOf(t, v1.ConfigFile{Config: v1.Config{Cmd: []string{"a"}}}, []string{"a: honest"}))
	alter = func(body []byte) []byte { return bytes.ReplaceAll(body, []byte("honest"), []byte("forged")) }
	c := open(t, Options{})
	_, err := c.Install(t.Context(), Request{Kind: corpus.OCI, Package: repository, Client: loopbackClient(t)})
	if left, _ := os.ReadDir(filepath.Join(c.Dir(), packagesFolder)); err == nil || !strings.Contains(err.Error(), "checksum") || len(left) > 0 {
		t.Errorf("got %v, and left %v", err, left)
	}
}
