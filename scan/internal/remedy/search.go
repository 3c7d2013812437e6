// Package remedy gets a server going with no help from the user. A remedy is a
// change that is tried after a start that failed, or that gave a doubtful list.
// remedies.go lists the remedies in order, and this file holds the search through them.
package remedy

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/install"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/list"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
)

// maxTrials bounds the launches after the first. A server that asks for one thing
// at a time needs a launch for each.
const maxTrials = 10

// A Search finds a way to start one job's server.
type Search struct {
	*list.Lister
	// Package is nil if the entry is a command.
	Package *install.Package

	trials int
	took   time.Duration
}

// A Trial is one way of starting the server, together with its outcome.
type Trial struct {
	*list.Outcome
	// Plan is the launch with Changes applied.
	Plan    start.Plan
	Changes Changes
	// Remedies holds the quirk of each remedy that contributed to Changes.
	Remedies []string
	// Rejected names the variables that later trials supplied to no avail.
	Rejected []string

	// signs holds a sentence for each sign of a short list that a remedy found.
	signs []string
	// warningIsHarmless says that the server's warning proved not to concern its list.
	warningIsHarmless bool
}

// Run returns the trial to record. If nothing starts the server, that is the
// failure which tells the most about it.
func (s *Search) Run(ctx context.Context) *Trial {
	best := s.try(ctx, Changes{}, s.Job.Timeout)
	if best.Err != nil {
		best = s.improve(ctx, best)
	}
	for _, r := range afterListing {
		if best.Err == nil {
			best = s.lengthen(ctx, best, r)
		}
	}
	if ctx.Err() != nil {
		// The launches that were cut short might have given another result.
		best.Err = context.Canceled
	}
	best.Took = s.took
	return best
}

func (s *Search) try(ctx context.Context, changes Changes, timeout time.Duration) *Trial {
	t := &Trial{Changes: changes, Plan: changes.applyTo(start.NewPlan(s.Job, s.Package))}
	t.Outcome = s.Launched(ctx, t.Plan, timeout)
	s.took += t.Took
	return t
}

// apply tries one of a remedy's changes on top of those of an earlier trial.
func (s *Search) apply(ctx context.Context, before *Trial, r remedy, change Changes) *Trial {
	timeout := s.Job.Timeout
	if before.Hung() {
		timeout = list.AfterTimeout(timeout)
	}
	t := s.try(ctx, before.Changes.plus(change), timeout)
	t.Remedies = append(slices.Clone(before.Remedies), r.quirk)
	return t
}

// proposals returns the changes that a remedy suggests for a trial, if it may be used at all.
func (s *Search) proposals(ctx context.Context, t *Trial, r remedy) []Changes {
	if !r.allowed(s) {
		return nil
	}
	return slices.DeleteFunc(r.propose(ctx, s, t), func(c Changes) bool { return t.Changes.plus(c).equal(t.Changes) })
}

// improve tries each remedy on a failure. When one leads to a different failure,
// it tries them all on that one before it goes on.
func (s *Search) improve(ctx context.Context, failed *Trial) *Trial {
	report := failed.Diagnosis()
	if !failed.Refused() && !failed.Hung() || report.Obstacle != "" {
		return failed
	}
	best := failed
	var tried []Changes
	for _, r := range afterFailure {
		for _, change := range s.proposals(ctx, failed, r) {
			if slices.ContainsFunc(tried, change.equal) || !s.spendTrial(ctx) {
				continue
			}
			tried = append(tried, change)
			t := s.apply(ctx, failed, r, change)
			asked := slices.ContainsFunc(report.Variables, func(name string) bool { return change.Env[name] != "" })
			if t.Err != nil && t.differsFrom(failed, change) {
				if t = s.improve(ctx, t); best == failed && (asked || t.explainsItself()) {
					best = t
				}
			} else if asked {
				failed.Rejected = append(failed.Rejected, change.Variables()...)
			}
			if _, short := start.ShortageIn(t.Err); short || t.Err == nil {
				return t
			}
		}
	}
	return best
}

// lengthen tries a remedy on a server that did list tools, and returns the trial to keep.
func (s *Search) lengthen(ctx context.Context, listed *Trial, r remedy) *Trial {
	for _, change := range s.proposals(ctx, listed, r) {
		if t := s.apply(ctx, listed, r, change); t.Err == nil {
			return r.choose(listed, t)
		}
	}
	return listed
}

func (s *Search) spendTrial(ctx context.Context) bool {
	s.trials++
	return s.trials <= maxTrials && ctx.Err() == nil
}

// differsFrom reports whether the server accepted a change and failed over something else.
func (t *Trial) differsFrom(before *Trial, change Changes) bool {
	// Digits are mostly times and process ids.
	withoutDigits := func(s string) string { return strings.Join(strings.FieldsFunc(s, unicode.IsDigit), "") }
	same := withoutDigits(t.Said()) == withoutDigits(before.Said()) && t.Err.Error() == before.Err.Error()
	return !same && !diagnose.Objects(t.Said(), change.Arguments())
}

// explainsItself tells a failure that shows what the server needs from one that
// a wrong guess may have caused.
func (t *Trial) explainsItself() bool {
	report := t.Diagnosis()
	return t.Phase == list.PhaseList || report.Obstacle != "" || report.NeedsConfig || diagnose.WantsCredentials(report.Cause)
}

// Placeholders names the variables that the scanner supplied, sorted.
func (t *Trial) Placeholders() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(t.Changes.Variables(), t.Rejected))))
}

// ExitedByChoice reports whether the server exited with a status. A signal, by
// contrast, may have come from a shortage of memory that will not recur.
func (t *Trial) ExitedByChoice() bool {
	exit, exited := errors.AsType[*start.ExitError](t.Err)
	return exited && !exit.Signalled && !exit.AtLimit
}
