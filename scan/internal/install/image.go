package install

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const (
	digestPrefix = "sha256:"
	imageFolder  = "root"
	// shortDigest is the length of a digest as Docker abbreviates it.
	shortDigest = len(digestPrefix) + 12
)

// image pulls OCI images and unpacks them, for the sandbox to use as a root.
type image struct{}

// imageConfig is the part of an image's configuration that says how it starts.
type imageConfig struct {
	Entrypoint []string `json:"entrypoint,omitempty"`
	Cmd        []string `json:"cmd,omitempty"`
	Env        []string `json:"env,omitempty"`
	Dir        string   `json:"dir,omitempty"`
	// Home is the home folder of the image's user, if the image has that folder.
	Home string `json:"home,omitempty"`
}

func (image) check(r *Request) (exact bool, err error) {
	if r.SHA256 != "" {
		r.Version = digestPrefix + r.SHA256
	}
	r.Version = cmp.Or(r.Version, "latest")
	ref, err := imageReference(*r)
	if err != nil {
		return false, fmt.Errorf("%s at %s is not an image with a tag or digest", quote(r.Package), quote(r.Version))
	}
	r.Package = ref.Context().Name()
	return strings.HasPrefix(r.Version, digestPrefix), nil
}

func imageReference(r Request) (name.Reference, error) {
	if strings.HasPrefix(r.Version, digestPrefix) {
		return name.NewDigest(r.Package + "@" + r.Version)
	}
	return name.NewTag(r.Package + ":" + r.Version)
}

// pullOptions returns the options that sign in as Docker would, and that choose this machine's
// image from an index.
func pullOptions(ctx context.Context, r Request) []remote.Option {
	return []remote.Option{
		remote.WithContext(ctx), remote.WithTransport(r.Client.Transport), remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH}),
	}
}

func (image) resolve(ctx context.Context, _ workDir, r Request) (resolution, error) {
	ref, err := imageReference(r)
	if err != nil {
		return resolution{}, err
	}
	// HEAD is tried first because registries do not count it against their pull limit. Some
	// registries do not answer it fully.
	found, err := remote.Head(ref, pullOptions(ctx, r)...)
	if err == nil {
		return resolution{version: found.Digest.String()}, nil
	}
	if reason := ReasonFor(pullError(err)); reason == Unreachable || reason == PullLimit {
		return resolution{}, pullError(err)
	}
	fetched, err := remote.Get(ref, pullOptions(ctx, r)...)
	if err != nil {
		return resolution{}, pullError(err)
	}
	return resolution{version: fetched.Digest.String()}, nil
}

func (image) versions(ctx context.Context, _ workDir, r Request, n int) ([]string, error) {
	repository, err := name.NewRepository(r.Package)
	if err != nil {
		return nil, err
	}
	tags, err := remote.List(repository, pullOptions(ctx, r)...)
	return newestStable(parseVersions(tags), n), pullError(err)
}

func (image) install(ctx context.Context, _ workDir, dir string, r Request) (record, error) {
	ref, err := imageReference(r)
	if err != nil {
		return record{}, err
	}
	img, err := pullImage(ctx, ref, r)
	if err != nil {
		return record{}, pullError(err)
	}
	file, err := img.ConfigFile()
	if err != nil {
		return record{}, pullError(err)
	}
	if cmp.Or(file.OS, "linux") != "linux" || cmp.Or(file.Architecture, runtime.GOARCH) != runtime.GOARCH {
		return record{}, Platform.errorf("the image is for %s, and this machine needs linux/%s", quote(file.OS+"/"+file.Architecture), runtime.GOARCH)
	}
	u, err := newUnpacker(ctx, filepath.Join(dir, imageFolder), installQuota(r.MaxBytes))
	if err != nil {
		return record{}, err
	}
	defer u.close()
	config := file.Config
	if err := unpackImage(u, img); err != nil {
		return record{}, pullError(err)
	}
	if err := makeFolders(u, append(slices.Sorted(maps.Keys(config.Volumes)), config.WorkingDir)); err != nil {
		return record{}, err
	}
	created, err := time.Parse(time.RFC3339, config.Labels["org.opencontainers.image.created"])
	if err != nil {
		created = file.Created.Time
	}
	return record{
		Version: r.Version[:shortDigest], TreeHash: r.Version,
		Release: newRelease(config.Labels["org.opencontainers.image.source"], created, ""),
		Image:   imageConfig{config.Entrypoint, config.Cmd, config.Env, config.WorkingDir, homeFolder(u, config)},
	}, nil
}

// makeFolders creates the folders that an image names and lacks, as Docker does.
func makeFolders(u *unpacker, folders []string) error {
	for _, folder := range folders {
		located, err := u.follow(folder)
		if _, missing := u.root.Lstat(located); err == nil && errors.Is(missing, fs.ErrNotExist) {
			err = cmp.Or(u.charge(0), u.folder(located))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// homeFolder follows Docker: the home is the image's HOME variable, or else the one
// that its /etc/passwd gives its user. It is empty if the image has no such folder.
func homeFolder(u *unpacker, config v1.Config) (home string) {
	user, _, _ := strings.Cut(cmp.Or(config.User, "0"), ":")
	passwd, _ := readInside(u.root.Name(), "etc/passwd")
	for line := range strings.Lines(string(passwd)) {
		if fields := strings.Split(line, ":"); len(fields) > 5 && (fields[0] == user || fields[2] == user) {
			home = cmp.Or(home, fields[5])
		}
	}
	for _, variable := range config.Env {
		if value, ok := strings.CutPrefix(variable, "HOME="); ok {
			home = value
		}
	}
	located, _ := u.follow(home)
	if info, err := u.root.Lstat(located); err != nil || !info.IsDir() || located == "." {
		return ""
	}
	return home
}

func pullImage(ctx context.Context, ref name.Reference, r Request) (v1.Image, error) {
	found, err := remote.Get(ref, pullOptions(ctx, r)...)
	if err != nil {
		return nil, err
	}
	if found.MediaType.IsIndex() {
		index, err := v1.ParseIndexManifest(bytes.NewReader(found.Manifest))
		if err == nil && !slices.ContainsFunc(index.Manifests, func(d v1.Descriptor) bool {
			return d.Platform == nil || d.Platform.OS == "linux" && d.Platform.Architecture == runtime.GOARCH
		}) {
			return nil, Platform.errorf("the image has no build for linux/%s", runtime.GOARCH)
		}
	}
	img, err := found.Image()
	if err != nil {
		return nil, err
	}
	// The library reads the configuration into memory, however large the manifest says it is.
	contents, err := img.Manifest()
	if err == nil && (contents.Config.Size < 0 || contents.Config.Size > maxMetadataBytes) {
		err = Unsafe.errorf("the image's configuration is larger than %s", text.FormatSize(maxMetadataBytes))
	}
	return img, err
}

// pullError adds a Reason to the error of a failed pull.
func pullError(err error) error {
	if err == nil || ReasonFor(err) != "" {
		return err
	}
	if answer, ok := errors.AsType[*transport.Error](err); ok {
		if answer.StatusCode == http.StatusTooManyRequests {
			return PullLimit.errorf("the registry's pull limit for this address or account is used up")
		}
		return statusReason(answer.StatusCode).errorf("the registry answered %d %s", answer.StatusCode, http.StatusText(answer.StatusCode))
	}
	return downloadError(err)
}

func unpackImage(u *unpacker, img v1.Image) error {
	layers, err := img.Layers()
	if err != nil {
		return err
	}
	for _, layer := range layers {
		content, err := layer.Uncompressed()
		if err != nil {
			return err
		}
		err = applyLayer(u, content)
		if err == nil {
			// The library checks the layer's digest at the end of the stream, which may come
			// after the end of the archive.
			if _, err = io.CopyN(io.Discard, content, 16<<20); errors.Is(err, io.EOF) {
				err = nil
			} else if err == nil {
				err = Unsafe.errorf("a layer goes on after its archive ends")
			}
		}
		if err := cmp.Or(err, content.Close()); err != nil {
			return err
		}
	}
	return nil
}

// applyLayer unpacks a layer over the layers before it. A whiteout entry deletes files from
// those earlier layers only, wherever it appears in its own archive.
func applyLayer(u *unpacker, layer io.Reader) error {
	const whiteout, opaque = ".wh.", ".wh..wh..opq"
	own := map[string]bool{}
	return u.readTar(layer, func(located string, header *tar.Header, content io.Reader) error {
		switch hidden, hides := strings.CutPrefix(path.Base(located), whiteout); {
		case located == ".":
			return nil
		case path.Base(located) == opaque:
			return removeLower(u, path.Dir(located), own, true)
		case hides && (hidden == "" || hidden == "." || hidden == ".."):
			return Unsafe.errorf("it holds a whiteout that names no file, %s", quote(header.Name))
		case hides:
			return removeLower(u, path.Join(path.Dir(located), hidden), own, false)
		}
		for above := located; !own[above]; above = path.Dir(above) {
			own[above] = true
		}
		return addEntry(u, located, header, content)
	})
}

// addEntry unpacks one entry of a layer. It skips devices and pipes, because the sandbox
// supplies its own devices.
func addEntry(u *unpacker, located string, header *tar.Header, content io.Reader) error {
	switch header.Typeflag {
	case tar.TypeDir:
		return u.folder(located)
	case tar.TypeReg, tar.TypeGNUSparse:
		if err := u.file(located, fs.FileMode(header.Mode), content); err != nil {
			return err
		}
		// Python trusts an image's bytecode only while the source has its original time.
		return u.root.Chtimes(located, time.Time{}, header.ModTime)
	case tar.TypeSymlink:
		return u.symlink(located, header.Linkname)
	case tar.TypeLink:
		return u.hardLink(located, header.Linkname)
	}
	return nil
}

// removeLower deletes what earlier layers put at a name or under it, and keeps the names in
// own. With keepFolder, the folder itself stays.
func removeLower(u *unpacker, located string, own map[string]bool, keepFolder bool) error {
	info, err := u.root.Lstat(located)
	switch {
	case err != nil:
		return nil //nolint:nilerr // What is not there needs no deleting.
	case !own[located] && !keepFolder:
		return u.remove(located)
	case !info.IsDir():
		return nil
	}
	entries, err := fs.ReadDir(u.root.FS(), located)
	for _, entry := range entries {
		err = cmp.Or(err, u.ctx.Err(), removeLower(u, path.Join(located, entry.Name()), own, false))
	}
	return err
}

// prepare follows docker run: the entry's arguments take the place of the image's Cmd.
func (image) prepare(p *Package, installed record, r Request) error {
	config := installed.Image
	argv := slices.Concat(config.Entrypoint, config.Cmd)
	if len(r.Args) > 0 {
		argv = slices.Concat(config.Entrypoint, r.Args)
	}
	if len(argv) == 0 {
		return NoProgram.errorf("the image names no program; give one in args")
	}
	p.Program, p.Args, p.Root, p.Cwd, p.Env = argv[0], argv[1:], filepath.Join(p.Dir, imageFolder), config.Dir, map[string]string{}
	if config.Home != "" {
		// The sandbox may replace the home, and Python must still find what pip install --user put there.
		p.Env["HOME"], p.Env["PYTHONUSERBASE"] = config.Home, path.Join(config.Home, ".local")
	}
	for _, variable := range config.Env {
		if name, value, _ := strings.Cut(variable, "="); name != "HOME" && name != "" {
			p.Env[name] = value
		}
	}
	return nil
}
