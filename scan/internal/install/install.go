// Package install fetches npm and PyPI packages, Go programs, bundles and images into a cache
// that scanners can share. A package's code runs during an install only if the Request allows
// it, and then only in the full sandbox with no network.
package install

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// DefaultMaxBytes is the cache's size cap unless Options sets another.
const DefaultMaxBytes = 10 << 30

// DefaultInstallBytes is the size limit of one install unless its Request sets another.
const DefaultInstallBytes = 2 << 30

// Options configure a Cache.
type Options struct {
	// Dir defaults to mcpsurvey in the user's cache folder.
	Dir string
	// MaxBytes caps installs and downloads together. Packages in use may exceed it.
	MaxBytes int64
}

// Cache holds installed packages. It is safe for concurrent use. A Cache resolves each tag or
// range only once, so open one for each scan and Close it afterwards.
type Cache struct {
	dir        string
	maxBytes   int64
	ecosystems map[corpus.Kind]ecosystem
	downloads  *downloads
	resolved   sync.Map // what was asked for -> resolution
	trimming   sync.Mutex
	// fits says that the last trim left the cache within its cap.
	fits atomic.Bool
}

// An ecosystem is a registry with its installer.
type ecosystem interface {
	// check refuses a request unless it plainly holds a name and a version, tag or range. It
	// normalises their spelling, and reports whether the version is exact.
	check(r *Request) (exact bool, err error)
	resolve(ctx context.Context, w workDir, r Request) (resolution, error)
	versions(ctx context.Context, w workDir, r Request, n int) ([]string, error)
	// install fills the empty folder dir, which is renamed afterwards.
	install(ctx context.Context, w workDir, dir string, r Request) (record, error)
	// prepare fills in the fields of p that say how to launch what is installed in p.Dir.
	prepare(p *Package, installed record, r Request) error
}

// A resolution is the exact version chosen for a tag or range. Its note becomes Package.Note.
type resolution struct{ version, note string }

// Open returns the cache, and creates its folder if need be.
func Open(o Options) (*Cache, error) {
	if o.Dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("finding a folder for the install cache: %w", err)
		}
		o.Dir = filepath.Join(base, "mcpsurvey")
	}
	dir, err := filepath.Abs(o.Dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the install cache: %w", err)
	}
	return &Cache{dir: dir, maxBytes: cmp.Or(max(o.MaxBytes, 0), DefaultMaxBytes), downloads: newDownloads(), ecosystems: map[corpus.Kind]ecosystem{
		corpus.NPM: &npm{dir: dir}, corpus.PyPI: pypi{}, corpus.Go: golang{}, corpus.MCPB: bundle{}, corpus.OCI: image{},
	}}, nil
}

// Dir returns the cache's folder. The cache uses only the packages and downloads folders in
// it.
func (c *Cache) Dir() string { return c.dir }

func (c *Cache) check(r *Request) (eco ecosystem, exact bool, err error) {
	if eco = c.ecosystems[r.Kind]; eco == nil {
		return nil, false, fmt.Errorf("a %s entry has no package to install", r.Kind)
	}
	exact, err = eco.check(r)
	return eco, exact, err
}

// Pinned reports whether a request names a release whose files cannot change.
func (c *Cache) Pinned(r Request) bool {
	_, exact, err := c.check(&r)
	return exact && err == nil
}

// Versions returns a package's newest n stable releases, oldest first.
func (c *Cache) Versions(ctx context.Context, r Request, n int) ([]string, error) {
	r.Version = ""
	eco, _, err := c.check(&r)
	if err != nil {
		return nil, err
	}
	w, err := c.workDir(ctx)
	if err != nil {
		return nil, err
	}
	defer c.leave(w)
	versions, err := eco.versions(ctx, w, r, max(n, 1))
	if err == nil && len(versions) == 0 {
		err = NotFound.errorf("%s has no stable release", r.Package)
	}
	return versions, err
}

// Install returns the package from the cache, installing it first if need be.
// The caller must Release it. On a full disk the error is syscall.ENOSPC.
func (c *Cache) Install(ctx context.Context, r Request) (*Package, error) {
	r.MaxBytes = cmp.Or(max(r.MaxBytes, 0), DefaultInstallBytes)
	p, err := c.install(ctx, r)
	if err != nil {
		return nil, err
	}
	named := r.Version != "" && r.Version != "latest"
	switch {
	case r.Kind == corpus.OCI && named && !strings.HasPrefix(r.Version, digestPrefix):
		p.Version = r.Version
	case r.Kind == corpus.MCPB && named && strings.TrimPrefix(r.Version, "v") != strings.TrimPrefix(p.Version, "v"):
		err = NotFound.errorf("the bundle holds version %s, not %s", quote(p.Version), r.Version)
	case r.Kind == corpus.MCPB:
		err = c.installLaunched(ctx, p, r)
	}
	if err != nil {
		p.Release()
		return nil, err
	}
	if r.Kind != corpus.OCI {
		p.Args = slices.Concat(p.Args, r.Args)
	}
	return p, nil
}

// installLaunched handles a bundle whose command is npx or uvx. Those need the network, which
// the sandbox does not give, so the package that they name is installed here and launched
// directly.
func (c *Cache) installLaunched(ctx context.Context, p *Package, r Request) error {
	e, err := corpus.Target{Command: slices.Concat([]string{p.Program}, p.Args)}.Entry(corpus.Options{})
	if err != nil || e.Kind != corpus.NPM && e.Kind != corpus.PyPI {
		return nil //nolint:nilerr // Any other command runs as it is written.
	}
	r.Kind, r.Package, r.Version, r.Bin, r.Args = e.Kind, e.Package, Asked(&e, e.Versions[0]), e.Bin, e.Args
	r.With, r.Python, r.Module = e.With, e.Python, e.Module
	inner, err := c.Install(ctx, r)
	if err != nil {
		return err
	}
	releaseBundle := p.release
	p.release = func() { inner.Release(); releaseBundle() }
	p.Program, p.Args, p.Path, p.Visible = inner.Program, inner.Args, inner.Path, append(p.Visible, inner.Visible...)
	p.Copy, p.TreeHash, p.damaged, p.misfit = p.Copy+inner.Copy, joinHashes(p.TreeHash, inner.TreeHash), inner.damaged, inner.misfit
	p.Built, p.Buildable, p.Note, p.LaunchesUnpinned = inner.Built, inner.Buildable, inner.Note, !c.Pinned(r)
	inner.Installed.Bytes += p.Installed.Bytes
	p.Installed, p.Interpreter = inner.Installed, inner.Interpreter
	return nil
}

// Asked returns the Request.Version for one of an entry's versions.
func Asked(e *corpus.Entry, version string) string {
	if version == "latest" && !e.LatestTag {
		return ""
	}
	return version
}

func (c *Cache) install(ctx context.Context, r Request) (*Package, error) {
	eco, exact, err := c.check(&r)
	if err != nil {
		return nil, err
	}
	chosen := resolution{version: r.Version}
	if !exact {
		if chosen, err = c.resolve(ctx, eco, r); err != nil {
			return nil, err
		}
	}
	r.Version = chosen.version

	s, err := hold(ctx, filepath.Join(c.dir, packagesFolder, slotName(r)))
	if err != nil {
		return nil, err
	}
	installed, cached, err := c.fill(ctx, s, eco, r)
	p := &Package{
		Version: installed.Version, TreeHash: installed.TreeHash, Copy: installed.Copy, Metadata: installed.Release,
		Note: chosen.note, Cached: cached, Built: installed.Built, Dir: s.tree(), Visible: []string{s.tree()}, Interpreter: installed.Interpreter,
		damaged: func() bool { return s.discardIfDamaged(installed) },
		release: sync.OnceFunc(func() {
			s.release()
			if !c.fits.Load() {
				c.trim()
			}
		}),
	}
	if err == nil {
		p.Installed = describeInstall(p.Dir, installed)
		err = eco.prepare(p, installed, r)
	}
	if p.Metadata.Deprecated != "" && ReasonFor(err) == NotAServer {
		err = Retired.errorf("%w, and is deprecated: %s", err, p.Metadata.Deprecated)
	}
	if err != nil {
		// The trim below removes the package's folder if it stayed empty.
		s.release()
		c.trim()
		return nil, err
	}
	s.touch()
	return p, nil
}

// slotName returns the name of a request's folder in the cache. Two requests share a folder
// only if they ask for the same files.
func slotName(r Request) string {
	name := string(r.Kind) + "-" + r.Package + "@" + r.Version
	if len(r.With) > 0 || r.Python != "" {
		name += fmt.Sprintf("+%q+%q", r.With, r.Python)
	}
	if r.ReleaseDay {
		name += "+release-day"
	}
	if r.Build {
		name += "+built"
	}
	return text.FileName(name)
}

func (c *Cache) resolve(ctx context.Context, eco ecosystem, r Request) (resolution, error) {
	// The key leaves out With, ReleaseDay and Build, so that a second install with other
	// dependencies is of the same release.
	asked := [...]string{string(r.Kind), r.Package, r.Version, r.Python, r.Bundle, r.SHA256}
	if known, ok := c.resolved.Load(asked); ok {
		return known.(resolution), nil
	}
	w, err := c.workDir(ctx)
	if err != nil {
		return resolution{}, err
	}
	defer c.leave(w)
	chosen, err := eco.resolve(ctx, w, r)
	if err != nil {
		return resolution{}, err
	}
	// The registry's answer goes into commands and paths, so it is checked like a version from
	// the corpus.
	r.Version = chosen.version
	if exact, err := eco.check(&r); err != nil || !exact {
		return resolution{}, fmt.Errorf("the registry resolves %s to %s, which is not a version", r.Package, quote(chosen.version))
	}
	first, _ := c.resolved.LoadOrStore(asked, chosen)
	return first.(resolution), nil
}

// fill makes sure that the cache folder s, which the caller holds, has a complete install.
func (c *Cache) fill(ctx context.Context, s slot, eco ecosystem, r Request) (installed record, cached bool, err error) {
	if installed, ok := s.installed(); ok {
		return installed, true, nil
	}
	building := flock.New(filepath.Join(s.dir, buildLock))
	if _, err := building.TryLockContext(ctx, lockRetry); err != nil {
		return record{}, false, err
	}
	defer building.Close()
	if installed, ok := s.installed(); ok {
		return installed, true, nil
	}
	if r.Starting != nil {
		r.Starting()
	}
	w, err := c.workDir(ctx)
	if err != nil {
		return record{}, false, err
	}
	defer c.leave(w)
	if err := s.empty(); err != nil {
		return record{}, false, err
	}
	// The folder gets a new name each time, because a killed installer may still be writing to
	// the last one. Its mode follows the umask, as its files' modes do, so the sandbox can
	// tell from the folder whether another user could read them.
	copyName := rand.Text()
	partial := filepath.Join(s.dir, "partial-"+copyName)
	if err := os.Mkdir(partial, 0o755); err != nil {
		return record{}, false, err
	}
	defer os.RemoveAll(partial)
	w.maxBytes = r.MaxBytes
	if installed, err = eco.install(ctx, w, partial, r); errors.Is(err, errStoppedAtLimit) {
		return record{}, false, tooLarge(r.MaxBytes)
	} else if err != nil {
		return record{}, false, err
	}
	installed.Copy = copyName
	if installed.Bytes, installed.Files = diskUsage(partial); installed.Bytes > r.MaxBytes {
		return record{}, false, tooLarge(r.MaxBytes)
	}
	if err := os.Rename(partial, s.tree()); err != nil {
		return record{}, false, err
	}
	return installed, false, s.write(installed)
}
