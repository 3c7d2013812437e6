package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/install"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/list"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/record"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/remedy"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// installer is what a scan needs of install.Cache.
type installer interface {
	Dir() string
	Close()
	Versions(ctx context.Context, r install.Request, n int) ([]string, error)
	Install(ctx context.Context, r install.Request) (*install.Package, error)
}

func (s *scanner) capturePackage(ctx context.Context, l *list.Lister) *manifest.Manifest {
	j := l.Job
	if j.Kind == corpus.OCI && !s.launcher.FullSandbox(j) {
		return record.Failed(j, list.PhaseLaunch, &start.Error{Err: errors.New("an image runs only in the full sandbox"),
			NextStep: "Scan on a Linux machine that allows the sandbox, and leave the sandbox on."})
	}
	m, damaged := s.installAndLaunch(ctx, l)
	if damaged {
		s.warn("damaged "+packageName(j), j.Name+" had lost files in the cache, and is installed again")
		m, _ = s.installAndLaunch(ctx, l)
	}
	return m
}

// installAndLaunch also reports whether the server failed because its install was
// damaged. Such an install has been discarded.
func (s *scanner) installAndLaunch(ctx context.Context, l *list.Lister) (m *manifest.Manifest, damaged bool) {
	j := l.Job
	pkg, took, err := s.install(ctx, j)
	defer func() {
		if m != nil {
			m.Timings.Install = took.Milliseconds()
			m.Timings.Total += m.Timings.Install
		}
	}()
	if err != nil {
		return record.Failed(j, list.PhaseInstall, err), false
	}
	defer pkg.Release()

	key := s.reuseKey(j, pkg)
	if m = s.reusable(j, key); m != nil {
		return m, false
	}
	m, repeatable := s.launch(ctx, &remedy.Search{Lister: l, Package: pkg})
	if m.Status != manifest.OK && m.Status != manifest.Cancelled {
		damaged = pkg.Cached && pkg.DiscardIfDamaged()
		record.AdviseOnPackage(ctx, m, pkg)
	}
	s.remember(j, key, m, repeatable && !damaged)
	return m, damaged
}

// install also gives the job the version and the secrets of its package.
func (s *scanner) install(ctx context.Context, j *resolve.Job) (pkg *install.Package, took time.Duration, err error) {
	release, err := s.installs.Acquire(ctx)
	defer release()
	if err != nil {
		return nil, 0, err
	}
	started := time.Now()
	err = s.askInstaller(ctx, j, func(ctx context.Context, r install.Request) (err error) {
		pkg, err = s.packages.Install(ctx, r)
		return err
	})
	if err == nil {
		j.Version, j.Secrets = pkg.Version, slices.Concat(j.Secrets, pkg.Secrets)
		if pkg.Note != "" {
			s.warn("version "+packageName(j), j.Name+": "+pkg.Note)
		}
	}
	return pkg, time.Since(started), err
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
