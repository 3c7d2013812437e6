// Package install fetches npm and PyPI packages, Go programs, bundles and
// images into a cache that scanners can share, without running any of their code.
package install

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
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

// Cache holds installed packages. It is safe for concurrent use. A tag or range
// keeps its first resolution for the life of the value, so open one for each scan, and Close it after.
type Cache struct {
	dir        string
	maxBytes   int64
	ecosystems map[corpus.Kind]ecosystem
	downloads  *downloads
	resolved   sync.Map // what was asked for -> resolution
	trimming   sync.Mutex
	// fits is set while the last trim left the cache within its cap.
	fits atomic.Bool
}

// Request names a package to install.
type Request struct {
	Kind    corpus.Kind
	Package string
	// Version is an exact version, a tag or a range. Empty means the release
	// that the kind's own launcher picks when it is given only a name.
	Version string
	// Bin picks among the package's programs.
	Bin string
	// With lists further PyPI requirements, and Python chooses the interpreter,
	// as uvx's options of those names do. Module is run in place of a program.
	With           []string
	Python, Module string
	// MaxBytes limits the size of this install. Zero means DefaultInstallBytes.
	MaxBytes int64
	// ReleaseDay leaves out every dependency that was uploaded more than a day
	// after the package itself. It applies to npm and PyPI.
	ReleaseDay bool
	// Build allows source-only PyPI releases and npm's native addons to be built,
	// which happens in the full sandbox with no network.
	Build bool
	// Precompile allows a Python package to be imported once, in the full sandbox
	// with no network, so that its launches find compiled bytecode.
	Precompile bool
	// Bundle is a bundle's path or URL. SHA256 pins a bundle or an image.
	Bundle, SHA256 string
	// Client fetches bundles and images.
	Client *http.Client

	// Args and Env are the entry's own.
	Args []string
	Env  map[string]string
	// Home is what a bundle is told of the user's folders.
	Home string
	// Placeholder makes up a setting that a bundle requires. Without it, the error is an UnsetError.
	Placeholder func(name string) string

	// Starting, if set, is called when the cache lacks the package and its install begins.
	Starting func()
}

// Package is an installed package, and how to launch it.
type Package struct {
	Version string
	// TreeHash identifies the resolved dependency tree, wherever it is installed.
	TreeHash string
	// Copy tells this install from any other of the same tree.
	Copy     string
	Metadata manifest.Release
	// Note says why this is not the newest release, if it was passed over.
	Note string
	// Cached says that this call installed nothing.
	Cached bool
	// Built says that part of the install was built from source. Buildable says
	// that it holds native addons which Request.Build would build.
	Built, Buildable bool
	// Deprecated says that the publisher has deprecated or yanked the release.
	Deprecated bool
	// OtherPrograms are the values of Request.Bin that could also start the
	// server, the likeliest first. It is empty if the request chose a program.
	OtherPrograms []string

	Dir     string
	Program string
	// Args end with the entry's own. Env gives way to the entry's.
	Args []string
	Env  map[string]string
	// Cwd is where the package expects to start, if it minds.
	Cwd string
	// Visible are the folders that the program must be able to read, and Path those that go first on its PATH.
	Visible, Path []string
	// Root is the folder of an image, inside which Program and Cwd are.
	Root string
	// Placeholders names the settings of a bundle that were made up, and Secrets
	// holds the values of those that it calls sensitive.
	Placeholders, Secrets []string

	release func()
	damaged func() bool
	misfit  func(context.Context) string
}

// Release lets the size cap evict the package, which until then no scanner
// will. It may be called more than once.
func (p *Package) Release() {
	if p.release != nil {
		p.release()
	}
}

// DiscardIfDamaged reports whether the install has lost files, and if so sees
// to it that the next Install starts afresh. It reads the whole tree.
func (p *Package) DiscardIfDamaged() bool { return p.damaged != nil && p.damaged() }

// Misfit says which runtime the package asks for and this machine lacks, if any.
func (p *Package) Misfit(ctx context.Context) string {
	if p.misfit == nil {
		return ""
	}
	return p.misfit(ctx)
}

// An ecosystem is a registry with its installer.
type ecosystem interface {
	// check refuses text that is not plainly a name and a version, tag or range,
	// gives both their usual spelling, and reports whether the version is exact.
	check(r *Request) (exact bool, err error)
	resolve(ctx context.Context, w workplace, r Request) (resolution, error)
	versions(ctx context.Context, w workplace, r Request, n int) ([]string, error)
	// install fills the empty folder dir, which is renamed afterwards.
	install(ctx context.Context, w workplace, dir string, r Request) (record, error)
	// prepare says how to launch what is installed in p.Dir.
	prepare(p *Package, installed record, r Request) error
}

// A resolution is the exact version for a tag or range, and Package.Note.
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

// Dir is the cache's folder. The cache touches only packages and downloads in it.
func (c *Cache) Dir() string { return c.dir }

func (c *Cache) check(r *Request) (eco ecosystem, exact bool, err error) {
	if eco = c.ecosystems[r.Kind]; eco == nil {
		return nil, false, fmt.Errorf("a %s entry has no package to install", r.Kind)
	}
	exact, err = eco.check(r)
	return eco, exact, err
}

// Versions returns a package's newest n stable releases, oldest first.
func (c *Cache) Versions(ctx context.Context, r Request, n int) ([]string, error) {
	r.Version = ""
	eco, _, err := c.check(&r)
	if err != nil {
		return nil, err
	}
	w, err := c.workplace(ctx)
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

// installLaunched serves a bundle that only runs npx or uvx, which the sandbox leaves no network for.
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
	p.Built, p.Buildable = inner.Built, inner.Buildable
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
		Note: chosen.note, Cached: cached, Built: installed.Built, Dir: s.tree(), Visible: []string{s.tree()},
		damaged: func() bool { return s.discardIfDamaged(installed) },
		release: sync.OnceFunc(func() {
			s.release()
			if !c.fits.Load() {
				c.trim()
			}
		}),
	}
	if err == nil {
		err = eco.prepare(p, installed, r)
	}
	if p.Deprecated = p.Metadata.Deprecated != ""; p.Deprecated && ReasonFor(err) == NotAServer {
		err = Retired.errorf("%w, and is deprecated: %s", err, p.Metadata.Deprecated)
	}
	if err != nil {
		// The trim clears away a slot that stayed empty.
		s.release()
		c.trim()
		return nil, err
	}
	s.touch()
	return p, nil
}

// slotName differs for any two requests that can install different files.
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
	// A second install with other dependencies must be of the same release.
	asked := [...]string{string(r.Kind), r.Package, r.Version, r.Python, r.Bundle, r.SHA256}
	if known, ok := c.resolved.Load(asked); ok {
		return known.(resolution), nil
	}
	w, err := c.workplace(ctx)
	if err != nil {
		return resolution{}, err
	}
	defer c.leave(w)
	chosen, err := eco.resolve(ctx, w, r)
	if err != nil {
		return resolution{}, err
	}
	// The registry's answer is no more to be trusted than the corpus.
	r.Version = chosen.version
	if exact, err := eco.check(&r); err != nil || !exact {
		return resolution{}, fmt.Errorf("the registry resolves %s to %s, which is not a version", r.Package, quote(chosen.version))
	}
	first, _ := c.resolved.LoadOrStore(asked, chosen)
	return first.(resolution), nil
}

// fill makes sure that the held slot has a whole install.
func (c *Cache) fill(ctx context.Context, s slot, eco ecosystem, r Request) (installed record, cached bool, err error) {
	if installed, ok := s.installed(); ok {
		return installed, true, nil
	}
	unlock, err := s.lockBuild(ctx)
	if err != nil {
		return record{}, false, err
	}
	defer unlock()
	if installed, ok := s.installed(); ok {
		return installed, true, nil
	}
	if r.Starting != nil {
		r.Starting()
	}
	w, err := c.workplace(ctx)
	if err != nil {
		return record{}, false, err
	}
	defer c.leave(w)
	if err := s.empty(); err != nil {
		return record{}, false, err
	}
	// A name of its own keeps the folder from an installer that is still dying.
	// Its mode follows the umask like the files in it, which tells the sandbox
	// whether another user could read them.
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
