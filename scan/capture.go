package scan

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"golang.org/x/time/rate"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/code"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/list"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/login"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/observe"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/record"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/remedy"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// A capturer installs, starts and lists a server, as far as its kind of job needs those stages.
type capturer func(context.Context, *list.Lister) *manifest.Manifest

// run gives the job exactly one capture, even if the capturer panics. It calls admitted once,
// when the job first stops waiting for its turn to start or contact the server.
func (s *scanner) run(ctx context.Context, j *resolve.Job, capture capturer, admitted func()) {
	l := s.lister(j)
	defer l.Lease.Release()
	l.Admitted = sync.OnceFunc(func() {
		admitted()
		s.announce("capturing", j)
	})
	m := func() (m *manifest.Manifest) {
		defer func() {
			if cause := recover(); cause != nil {
				m = record.Failed(j, list.PhaseLaunch, &resolve.PanicError{Cause: cause})
			}
		}()
		switch {
		case len(j.Unset) > 0:
			return record.Failed(j, list.PhaseConfig, resolve.UnsetError(j.Unset))
		case ctx.Err() != nil:
			return record.Failed(j, "", context.Canceled)
		case j.Err != nil:
			return record.Failed(j, list.PhaseInstall, j.Err)
		}
		return capture(ctx, l)
	}()
	m.Release.Repository = cmp.Or(j.Repository, m.Release.Repository)
	if s.Observe != nil && m.Observation == nil {
		m.Observation = &manifest.Observation{Skipped: observe.WhyNot(j, m)}
	}
	if s.Code && m.Code == nil && m.Status == manifest.OK {
		m.Code = code.Skipped("the server was not launched here, so its code is not on disk")
	}
	s.finish(j, m)
}

func (s *scanner) lister(j *resolve.Job) *list.Lister {
	return &list.Lister{Job: j, Lease: s.memory.Lease(), Launcher: s.launcher,
		Version: s.Version, UserAgent: s.userAgent(), AllowLoopback: s.AllowLoopback}
}

func captureSaved(_ context.Context, l *list.Lister) *manifest.Manifest { return record.Saved(l.Job) }

func (s *scanner) captureRemote(ctx context.Context, l *list.Lister, slots start.Semaphore, pace *rate.Limiter) *manifest.Manifest {
	release, err := slots.Acquire(ctx)
	defer release()
	if err != nil {
		return record.Failed(l.Job, "", err)
	}
	l.Admitted()
	outcome, endSession := l.Hosted(ctx, login.File(s.LoginFile), pace)
	// The next server need not wait while this one's session ends.
	release()
	defer endSession()
	return record.Outcome(l.Job, outcome)
}

func (s *scanner) captureCommand(ctx context.Context, l *list.Lister) *manifest.Manifest {
	m, _, _ := s.launch(ctx, &remedy.Search{Lister: l})
	return m
}

// launch starts a server and lists its tools. If asked to, it also reads their code and
// observes them. repeatable says that doing all of it again would give the same capture.
func (s *scanner) launch(ctx context.Context, search *remedy.Search) (m *manifest.Manifest, trial *remedy.Trial, repeatable bool) {
	j := search.Job
	trial = search.Run(ctx)
	m = record.Trial(j, trial)
	settled := m.Status == manifest.OK || m.Status == manifest.NeedsConfig || trial.ExitedByChoice()
	repeatable = settled && !search.Inconclusive
	reads, observes := s.Code && m.Status == manifest.OK, s.Observe != nil && observe.WhyNot(j, m) == ""
	if reads {
		repeatable = s.readCode(ctx, j, trial.Plan, m) && repeatable
	}
	if observes {
		repeatable = s.observe(ctx, j, trial.Plan, m) && repeatable
	}
	if (reads || observes) && ctx.Err() != nil {
		// The capture is marked as cancelled, because a resumed scan skips one that looks complete.
		return record.Failed(j, list.PhaseList, context.Canceled), trial, false
	}
	return m, trial, repeatable
}

// readCode fills in m.Code, and reports whether it finished.
func (s *scanner) readCode(ctx context.Context, j *resolve.Job, plan start.Plan, m *manifest.Manifest) bool {
	m.Code = code.Skipped("mcpsurvey failed while reading it") // This stands if the stage panics.
	return s.optionalStage(ctx, "reading the code of "+j.Name, func() error {
		release, err := s.readers.Acquire(ctx)
		defer release()
		if err == nil {
			m.Code, err = code.Job(ctx, j, plan.Package, m.Tools)
		}
		return err
	})
}

// observe fills in m.Observation, and reports whether it finished.
func (s *scanner) observe(ctx context.Context, j *resolve.Job, plan start.Plan, m *manifest.Manifest) bool {
	observation := &manifest.Observation{Skipped: "mcpsurvey failed while observing it"} // This stands if the stage panics.
	finished := s.optionalStage(ctx, "observing "+j.Name, func() (err error) {
		options := observe.Options{Only: s.Observe.Tools, ClientVersion: s.Version}
		if s.Observe.First != nil {
			options.First = s.Observe.First(m)
		}
		observation, err = observe.Job(ctx, s.launcher, j, plan, m, options)
		return err
	})
	m.Observation = observation
	return finished && !observe.CutShort(observation)
}

// optionalStage runs a stage that adds to a capture, and reports whether it finished. An error or
// a panic is only a warning, because it must not cost the server its list of tools.
func (s *scanner) optionalStage(ctx context.Context, doing string, stage func() error) (finished bool) {
	defer func() {
		if cause := recover(); cause != nil {
			s.warn(doing, fmt.Sprintf("%s: internal error: %v", doing, cause))
		}
	}()
	err := stage()
	if err != nil && ctx.Err() == nil {
		s.warn(doing, doing+": "+err.Error())
	}
	return err == nil
}
