package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/install"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/reuse"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const mostReuseBytes = 512 << 20

// installer is what a scan needs of install.Cache.
type installer interface {
	Dir() string
	Close()
	Versions(ctx context.Context, r install.Request, n int) ([]string, error)
	Install(ctx context.Context, r install.Request) (*install.Package, error)
}

func (s *scanner) openCache() (err error) {
	if s.packages == nil {
		cache, err := install.Open(install.Options{Dir: s.CacheDir, MaxBytes: s.CacheBytes})
		if err != nil {
			return err
		}
		s.packages = cache
	}
	room := min(positive(s.CacheBytes/10, mostReuseBytes), mostReuseBytes)
	if s.captures, err = reuse.Open(filepath.Join(s.packages.Dir(), "reuse"), room); err != nil {
		return fmt.Errorf("opening the capture cache: %w", err)
	}
	return nil
}

func (s *scanner) closeCache() {
	if s.packages != nil {
		s.packages.Close()
	}
	if s.captures != nil {
		s.warnOfCache(s.captures.Close())
	}
}

func (s *scanner) warnOfCache(err error) {
	if err != nil {
		s.warn("cache", fmt.Sprintf("the next scan will be slower, because the cache cannot be written: %v", err))
	}
}

func (j *job) startupKey() string { return string(j.Kind) + ":" + j.Package }

// slowestFirst keeps a slow server from running alone at the end. Packages
// never seen before go first of all, since they have yet to be installed.
func (s *scanner) slowestFirst(jobs []*job) {
	if s.captures == nil {
		return
	}
	startup := func(j *job) time.Duration {
		if took, known := s.captures.Startup(j.startupKey()); known {
			return took
		}
		return math.MaxInt64
	}
	slices.SortStableFunc(jobs, func(a, b *job) int { return cmp.Compare(startup(b), startup(a)) })
}

func (s *scanner) capturePackage(ctx context.Context, j *job, launched func()) *manifest.Manifest {
	if j.Kind == corpus.OCI && !s.fullSandbox(s.spec(j)) {
		return j.failed(phaseLaunch, &launchError{errors.New("an image runs only in the full sandbox"),
			"Scan on a Linux machine that allows the sandbox, and leave the sandbox on."})
	}
	m, damaged := s.installAndLaunch(ctx, j, launched)
	if damaged {
		s.warn("damaged "+j.startupKey(), j.Name+" had lost files in the cache, and is installed again")
		m, _ = s.installAndLaunch(ctx, j, launched)
	}
	return m
}

func (s *scanner) fullSandbox(spec sandbox.Spec) bool {
	spec.Network = false
	return s.offline(spec)
}

// installAndLaunch also reports whether the server failed from an install that was damaged and is now discarded.
func (s *scanner) installAndLaunch(ctx context.Context, j *job, launched func()) (m *manifest.Manifest, damaged bool) {
	pkg, took, err := s.install(ctx, j)
	if err != nil {
		m = j.failed(phaseInstall, err)
		m.Version = cmp.Or(m.Version, j.exactGoVersion())
		m.Timings = manifest.Timings{Install: took.Milliseconds(), Total: took.Milliseconds()}
		return m, false
	}
	defer pkg.Release()
	if pkg.Note != "" {
		s.warn("version "+j.startupKey(), j.Name+": "+pkg.Note)
	}
	j.resolved, j.installed = pkg.Version, pkg.Dir
	if len(pkg.Secrets) > 0 {
		entry := *j.Entry
		entry.Secrets, j.Entry = slices.Concat(j.Secrets, pkg.Secrets), &entry
	}
	spec := s.packageSpec(j, pkg)

	key := s.reuseKey(j, pkg, spec)
	if m = s.reusable(j, key); m == nil {
		var repeatable bool
		m, repeatable = s.launch(ctx, j, spec, launched)
		if m.Status != manifest.OK && m.Status != manifest.Cancelled {
			damaged = pkg.Cached && pkg.DiscardIfDamaged()
			adviseOnPackage(ctx, m, pkg)
		}
		if len(pkg.Placeholders) > 0 {
			m.Placeholders = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.Placeholders, pkg.Placeholders))))
			m.AddQuirks("placeholders")
		}
		s.remember(j, key, m, repeatable && !damaged)
	}
	m.Origin.TreeHash, m.Release = pkg.TreeHash, pkg.Metadata
	m.Timings.Install = took.Milliseconds()
	m.Timings.Total += m.Timings.Install
	return m, damaged
}

// exactGoVersion is the version of a Go program that was pinned and could not be installed.
func (j *job) exactGoVersion() string {
	if j.Kind == corpus.Go && j.requested[0] == 'v' {
		return j.requested
	}
	return ""
}

// adviseOnPackage replaces a failure's next step where the package's own metadata points to a better one.
func adviseOnPackage(ctx context.Context, m *manifest.Manifest, pkg *install.Package) {
	switch {
	case m.Status == manifest.LaunchFailed && pkg.Root != "":
		m.NextStep = "Check the image's entry point, and the entry's args and mounts."
	case m.Status == manifest.Exited && (m.Reason == "" || m.Reason == string(diagnose.OldRuntime)):
		if misfit := pkg.Misfit(ctx); misfit != "" {
			m.Reason, m.NextStep = string(diagnose.OldRuntime), "This version "+misfit+": install one that fits, or leave version out to get a release that does."
		}
	}
}

// packageSpec lays the entry's settings over the package's.
func (s *scanner) packageSpec(j *job, pkg *install.Package) sandbox.Spec {
	spec := s.spec(j)
	spec.Program, spec.Args, spec.Dir = pkg.Program, pkg.Args, cmp.Or(j.Cwd, pkg.Cwd)
	spec.Visible, spec.Root = pkg.Visible, pkg.Root
	own := maps.Clone(pkg.Env)
	maps.DeleteFunc(own, func(name, _ string) bool { _, given := j.Env[name]; return given })
	switch {
	case len(j.Wrapper) == 0:
		if spec.Path = pkg.Path; len(own) > 0 {
			maps.Copy(own, j.Env)
			spec.Env = own
		}
	case len(own) > 0:
		// A wrapper runs unconfined, so a package's variables and PATH must not reach it.
		pairs := []string{"--"}
		for _, name := range slices.Sorted(maps.Keys(own)) {
			pairs = append(pairs, name+"="+own[name])
		}
		spec.Program, spec.Args = "env", slices.Concat(pairs, []string{pkg.Program}, pkg.Args)
	}
	return spec
}

// request says what to install for a job. done closes the connections that it took.
func (s *scanner) request(j *job) (r install.Request, done func()) {
	o := s.Options
	o.AllowPrivate = o.AllowPrivate || j.AllowPrivate
	r = install.Request{
		Kind: j.Kind, Package: j.Package, Version: install.Asked(j.Entry, j.requested), Bin: j.Bin, Bundle: j.Bundle, SHA256: j.SHA256,
		Client: HTTPClient(o), Args: j.Args, Env: j.Env, Starting: func() { s.announce("installing", j) },
	}
	if j.Kind == corpus.MCPB {
		// Without the full sandbox the home is not known yet, and a bundle starts in its own folder.
		if r.Home = "."; s.fullSandbox(s.spec(j)) {
			r.Home = steadyHome
		}
		if !j.Network && !j.NoPlaceholders {
			r.Placeholder = diagnose.Placeholder
		}
	}
	return r, r.Client.CloseIdleConnections
}

func (s *scanner) install(ctx context.Context, j *job) (*install.Package, time.Duration, error) {
	release, err := s.installs.acquire(ctx)
	defer release()
	if err != nil {
		return nil, 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, j.installTimeout())
	defer cancel()
	started := time.Now()
	request, done := s.request(j)
	defer done()
	pkg, err := s.packages.Install(ctx, request)
	if err != nil {
		return nil, time.Since(started), s.installFailure(ctx, j, err)
	}
	return pkg, time.Since(started), nil
}
