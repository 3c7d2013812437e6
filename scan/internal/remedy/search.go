// Package remedy gets a server going with no help from the user. A remedy is a
// change that is tried after a start that failed, or that gave a doubtful list.
// remedies.go lists the remedies in order, and this file holds the search through them.
package remedy

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/install"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/list"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
)

// maxRelaunches bounds the trials that change how a server is launched. A server
// that asks for one thing at a time needs a launch for each.
const maxRelaunches = 14

// A Search finds a way to start one job's server.
type Search struct {
	*list.Lister
	// Install returns the job's package, installed in the given way. It is nil if
	// the entry is a command.
	Install func(context.Context, Install) (*install.Package, error)
	// Inconclusive is set by Run if a remedy ran out of time or could not reach the registry,
	// so that another scan may do better.
	Inconclusive bool

	// tried holds the changes of every trial so far, as text.
	tried      map[string]bool
	relaunches int
	took       time.Duration
}

// Run returns the trial to record. If nothing starts the server, that is the
// failure which tells the most about it.
func (s *Search) Run(ctx context.Context) *Trial {
	s.tried = map[string]bool{fmt.Sprint(Changes{}): true}
	best := s.try(ctx, nil, Changes{})
	if best.Err != nil {
		best = s.improve(ctx, best)
	}
	for _, r := range afterListing {
		if best.Err == nil {
			best = s.reconsider(ctx, best, r)
		}
	}
	if ctx.Err() != nil {
		// The trials that were cut short might have given another result.
		best.Err = context.Canceled
	}
	best.Took = s.took
	return best
}

var errNothingMoved = errors.New("the dependencies are the same as on the day of the release")

// try installs, starts and lists the server. before is nil for the first trial.
func (s *Search) try(ctx context.Context, before *Trial, changes Changes) *Trial {
	t, timeout := &Trial{Changes: changes}, s.Job.Timeout
	var pkg *install.Package
	var err error
	if s.Install != nil {
		pkg, err = s.Install(ctx, changes.Install)
	}
	if before != nil {
		t.Remedies, t.FreshInstallFailure, timeout = before.Remedies, before.FreshInstallFailure, s.timeoutAfter(before)
		if changes.Install.ReleaseDay && !before.Changes.Install.ReleaseDay {
			t.FreshInstallFailure = before.trouble()
			if err == nil && before.Plan.Package != nil && before.Plan.Package.TreeHash == pkg.TreeHash {
				err = errNothingMoved
			}
		}
	}
	if err != nil {
		t.Outcome = list.Failed(s.Job, list.PhaseInstall, err)
		return t
	}
	t.Plan = changes.plan(s.Job, pkg)
	t.Outcome = s.Launched(ctx, t.Plan, timeout)
	if s.took += t.Took; t.LoggedURL != "" {
		t.Plan.URL, t.Plan.Relay = t.LoggedURL, true
	}
	if t.Err != nil {
		t.diagnose(s.Job)
	}
	return t
}

// timeoutAfter returns the timeout for the launch that follows a trial. It is short
// after a server that hung, which may well hang again.
func (s *Search) timeoutAfter(t *Trial) time.Duration {
	if t.Hung() {
		return list.AfterTimeout(s.Job.Timeout)
	}
	return s.Job.Timeout
}

// trials tries each change that a remedy proposes and that has not been tried yet.
func (s *Search) trials(ctx context.Context, before *Trial, r remedy) iter.Seq[*Trial] {
	return func(yield func(*Trial) bool) {
		if !r.allowed(s) || r.recognises != nil && !r.recognises(before) {
			return
		}
		for _, changes := range r.propose(ctx, s, before) {
			// Only a relaunch of the same install after a failure counts towards maxRelaunches.
			// There are few other ways to install a package, so all of those are tried.
			counts := before.Err != nil && changes.sameCode(before.Changes)
			if ctx.Err() != nil || !s.isNew(changes) || counts && !s.spendRelaunch() {
				continue
			}
			t := s.try(ctx, before, changes)
			s.Inconclusive = s.Inconclusive || errors.Is(t.Err, clock.ErrTimeout) || install.ReasonFor(t.Err) == install.Unreachable
			if r.quirk != "" {
				t.Remedies = append(slices.Clone(t.Remedies), r.quirk)
			}
			if !yield(t) {
				return
			}
		}
	}
}

func (s *Search) isNew(changes Changes) bool {
	key := fmt.Sprint(changes)
	defer func() { s.tried[key] = true }()
	return !s.tried[key]
}

func (s *Search) spendRelaunch() bool {
	s.relaunches++
	return s.relaunches <= maxRelaunches
}

// improve tries each remedy on a failure. When one leads to a different failure, it tries
// every remedy on the new failure before it goes on. If nothing starts the server, it returns
// the original failure, unless a later one shows that the server got further.
func (s *Search) improve(ctx context.Context, failed *Trial) *Trial {
	best := failed
	for _, r := range afterFailure {
		for t := range s.trials(ctx, failed, r) {
			if t.Err != nil && t.differsFrom(failed) {
				t = s.improve(ctx, t)
			}
			if _, short := start.ShortageIn(t.Err); short || t.Err == nil {
				return t
			}
			if best == failed && t.gotFurtherThan(failed) {
				best = t
			} else {
				failed.learnFrom(t)
			}
		}
	}
	return best
}

// reconsider tries a remedy on a server that did list tools, and returns the trial to keep.
func (s *Search) reconsider(ctx context.Context, listed *Trial, r remedy) *Trial {
	for t := range s.trials(ctx, listed, r) {
		if t.Err == nil {
			return r.choose(listed, t)
		}
	}
	return listed
}
