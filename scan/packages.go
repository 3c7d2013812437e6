package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/install"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/list"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/record"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/remedy"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// installer is what a scan needs of install.Cache.
type installer interface {
	Dir() string
	Close()
	Pinned(r install.Request) bool
	Versions(ctx context.Context, r install.Request, n int) ([]string, error)
	Install(ctx context.Context, r install.Request) (*install.Package, error)
}

func (s *scanner) capturePackage(ctx context.Context, l *list.Lister) *manifest.Manifest {
	j := l.Job
	pinnedKey := s.pinnedKey(j)
	if m := s.reusable(j, pinnedKey); m != nil {
		return m
	}
	if err := s.launcher.Check(j); err != nil {
		return record.Failed(j, list.PhaseLaunch, err)
	}
	m, damaged := s.installAndLaunch(ctx, l, pinnedKey)
	if damaged {
		s.warn("damaged "+packageName(j), j.Name+" had lost files in the cache, and is installed again")
		m, _ = s.installAndLaunch(ctx, l, pinnedKey)
	}
	return m
}

// installAndLaunch captures a package, and reports whether the server failed because its
// install was damaged. Such an install has been discarded.
func (s *scanner) installAndLaunch(ctx context.Context, l *list.Lister, pinnedKey string) (m *manifest.Manifest, damaged bool) {
	j := l.Job
	installs := &jobInstalls{scanner: s, job: j, results: map[remedy.Install]installResult{}}
	defer installs.release()
	plain, _ := installs.get(ctx, remedy.Install{}) // s.launch gets the same error and reports it.
	keys := reuseKeys{pinnedKey, s.installKey(j, plain)}
	if plain != nil && plain.LaunchesUnpinned {
		keys.pinned = ""
	}
	if m = s.reusable(j, keys.install); m != nil {
		s.store(keys, m, true)
	} else {
		var trial *remedy.Trial
		var repeatable bool
		m, trial, repeatable = s.launch(ctx, &remedy.Search{Lister: l, Install: installs.get})
		// An install that has lost files must not be reported as a broken package, even if
		// another install works.
		if m.Status != manifest.Cancelled && (m.Status != manifest.OK || trial.Plan.Package != plain) {
			damaged = installs.discardDamaged()
			record.AdviseOnPackage(ctx, m, trial.Plan.Package)
		}
		s.noteStartup(j, m)
		s.store(keys, m, repeatable && !damaged)
	}
	m.Timings.Install = installs.took.Milliseconds()
	m.Timings.Total += m.Timings.Install
	return m, damaged
}

// jobInstalls holds the installs of one job's package. Remedies may ask for several.
type jobInstalls struct {
	*scanner
	job     *resolve.Job
	results map[remedy.Install]installResult
	took    time.Duration
}

type installResult struct {
	pkg *install.Package
	err error
}

// get installs the package in the given way, unless it already has. It also gives
// the job the version and the secrets of its package.
func (in *jobInstalls) get(ctx context.Context, how remedy.Install) (pkg *install.Package, err error) {
	if known, ok := in.results[how]; ok {
		return known.pkg, known.err
	}
	release, err := in.installs.Acquire(ctx)
	defer release()
	if err != nil {
		return nil, err
	}
	j, started := in.job, time.Now()
	err = in.askInstaller(ctx, j, func(ctx context.Context, r install.Request) (err error) {
		r.ReleaseDay, r.Build, r.Bin = how.ReleaseDay, how.Build, cmp.Or(how.Bin, r.Bin)
		if how.Python != "" {
			// With another Python, "latest" could resolve to another release.
			r.Python, r.Version = how.Python, j.Version
		}
		pkg, err = in.packages.Install(ctx, r)
		return err
	})
	if err != nil {
		pkg = nil
	} else if j.Version, j.Secrets = pkg.Version, slices.Concat(j.Secrets, pkg.Secrets); pkg.Note != "" {
		in.warn("version "+packageName(j), j.Name+": "+pkg.Note)
	}
	in.results[how] = installResult{pkg, err}
	in.took += time.Since(started)
	return pkg, err
}

// discardDamaged reports whether any install that came from the cache had lost files.
func (in *jobInstalls) discardDamaged() (damaged bool) {
	for _, result := range in.results {
		if result.pkg != nil && result.pkg.Cached && result.pkg.DiscardIfDamaged() {
			damaged = true
		}
	}
	return damaged
}

func (in *jobInstalls) release() {
	for _, result := range in.results {
		if result.pkg != nil {
			result.pkg.Release()
		}
	}
}

func (s *scanner) lastVersions(ctx context.Context, j *resolve.Job) (versions []string, err error) {
	err = s.askInstaller(ctx, j, func(ctx context.Context, r install.Request) (err error) {
		versions, err = s.packages.Versions(ctx, r, j.LastVersions)
		return err
	})
	return versions, err
}

// askInstaller calls ask with the job's request, under the job's install timeout.
// A full disk is not the package's fault, so it stops the scan.
func (s *scanner) askInstaller(ctx context.Context, j *resolve.Job, ask func(context.Context, install.Request) error) error {
	timed, cancel := context.WithTimeoutCause(ctx, j.InstallTimeout, clock.ErrTimeout)
	defer cancel()
	request := s.request(j)
	defer request.Client.CloseIdleConnections()
	switch err := ask(timed, request); {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		s.abort(fmt.Errorf("install %s: %w", j.Package, err))
		return context.Canceled
	case ctx.Err() != nil:
		return context.Canceled
	default:
		return cmp.Or(context.Cause(timed), err)
	}
}

func (s *scanner) request(j *resolve.Job) install.Request {
	r := install.Request{
		Kind: j.Kind, Package: j.Package, Version: install.Asked(&j.Entry, j.Requested), Bin: j.Bin, Bundle: j.Bundle, SHA256: j.SHA256,
		With: j.With, Python: j.Python, Module: j.Module, MaxBytes: j.Limits.InstallBytes, Precompile: s.launcher.FullSandbox(j),
		Client: HTTPClient(Options{AllowPrivate: j.AllowPrivate, AllowLoopback: s.AllowLoopback, Version: s.Version}),
		Args:   j.Args, Env: j.Env, Starting: func() { s.announce("installing", j) },
	}
	// Without the full sandbox the home is not known yet, and a bundle starts in its own folder.
	if r.Home = "."; s.launcher.FullSandbox(j) {
		r.Home = sandbox.HomeFolder
	}
	if !j.Network && !j.NoPlaceholders {
		r.Placeholder = diagnose.Placeholder
	}
	return r
}

// packageName identifies a job's package, whatever its version.
func packageName(j *resolve.Job) string { return string(j.Kind) + ":" + j.Package }
