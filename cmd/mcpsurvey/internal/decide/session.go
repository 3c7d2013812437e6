// Package decide records a publisher's decisions on a run's findings. It writes
// each decision into the corpus, so that later scans have it, and into the run,
// so that the run's reports have it.
package decide

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// maxLockWait is long enough for another triage of the same run to finish. A
// scan holds the lock for much longer, and is not worth waiting for.
const maxLockWait = 15 * time.Second

// Options say how to open a run.
type Options struct {
	// Corpus takes the place of the file that the run was scanned from.
	Corpus string
	// ThisServer keeps each decision from covering identical tools in other servers.
	ThisServer bool
	// Warn is told of anything that the user should know but that stops nothing.
	Warn func(format string, args ...any)
}

// Session is one person's work on one run. It holds no lock between calls, and
// reads the run and the corpus again for each decision, so several people can
// work at once.
type Session struct {
	// CorpusFile is where decisions go. It is empty if the run has no corpus and none was named.
	CorpusFile string

	options Options
	run     *runs.Run
	// staleReports says that this session has stored something that the run's reports lack.
	staleReports bool
	// onlyDrawn makes Queue list only the tools in the run's random sample.
	onlyDrawn bool
}

// Open starts a session on the run at path.
func Open(path string, o Options) (*Session, error) {
	run, err := runs.Open(path)
	if err != nil {
		return nil, err
	}
	survey.Index{Record: &run.Record}.WarnUnfinished(o.Warn)
	return &Session{CorpusFile: cmp.Or(o.Corpus, run.Settings.Path(run.Settings.Corpus)), options: o, run: run}, nil
}

// lock takes the run for writing, and reads its record again.
func (s *Session) lock(ctx context.Context) (*runs.Writer, error) {
	ctx, cancel := context.WithTimeout(ctx, maxLockWait)
	defer cancel()
	w, err := s.run.ReopenWhenFree(ctx)
	if err == nil {
		s.run = &w.Run
	}
	return w, err
}

// Decide records all of a choice or none of it, and returns the decisions that it
// wrote. The corpus is written first. If the run then cannot be written, the next
// triage or report --corpus brings it up to date.
func (s *Session) Decide(ctx context.Context, c Choice) (written []facts.Correction, err error) {
	w, err := s.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	var edits []corpus.CorrectionEdit
	if s.CorpusFile != "" {
		edits, err = s.saveInCorpus(ctx, c)
	} else if edits, err = s.choose(ctx, s.run, c); err == nil {
		s.run.Corrections = corpus.ApplyEdits(s.run.Corrections, edits)
	}
	if err != nil {
		return nil, err
	}
	for _, edit := range edits {
		written = append(written, edit.Correction)
	}
	s.staleReports = true
	return written, w.SaveRecord()
}

// saveInCorpus writes a choice into the corpus file, together with any earlier decisions that
// only the run held.
func (s *Session) saveInCorpus(ctx context.Context, choice Choice) (edits []corpus.CorrectionEdit, err error) {
	if _, err := os.Stat(s.CorpusFile); errors.Is(err, fs.ErrNotExist) && s.options.Corpus == "" {
		return nil, fmt.Errorf("%s, which the run was scanned from, is not there; name the corpus with --corpus", s.CorpusFile)
	} else if err != nil {
		return nil, err
	}
	var current runs.Run
	var moved []corpus.CorrectionEdit
	var warnings []survey.Warning
	edited, err := corpus.EditCorrections(ctx, s.CorpusFile, func(c *corpus.Corpus) (_ []corpus.CorrectionEdit, err error) {
		current, moved = *s.run, nil
		warnings = survey.UseCorpus(&current.Record, c, s.options.Corpus)
		for _, decision := range survey.RunOnly(&current.Record) {
			if slices.ContainsFunc(c.Entries, func(e corpus.Entry) bool { return e.Name == decision.Server }) {
				moved = append(moved, corpus.CorrectionEdit{Correction: decision})
			}
		}
		edits, err = s.choose(ctx, &current, choice)
		return slices.Concat(moved, edits), err
	})
	if err != nil {
		return nil, err
	}
	// The run's copies of the moved and replaced decisions are removed, or they would be
	// mistaken for decisions that only the run holds.
	saved := map[facts.Correction]bool{}
	for _, edit := range moved {
		saved[edit.Correction] = true
	}
	for _, edit := range edits {
		if edit.Replaces != nil {
			saved[*edit.Replaces] = true
		}
	}
	s.run.Record = current.Record
	s.run.Corrections = slices.DeleteFunc(current.Corrections, func(old facts.Correction) bool { return saved[old] })
	survey.UseCorpus(&s.run.Record, edited, s.options.Corpus)
	for _, warning := range warnings {
		s.options.Warn("%s", warning.Message)
	}
	if len(moved) > 0 {
		s.options.Warn("%s now also has %s that only the run held", s.CorpusFile, text.Plural(len(moved), "decision"))
	}
	return edits, nil
}

// UpdateReports rewrites the run's reports if the session has stored anything.
func (s *Session) UpdateReports(ctx context.Context) error {
	if !s.staleReports {
		return nil
	}
	err := s.writeReports(ctx)
	if s.staleReports = err != nil; err != nil {
		s.options.Warn("your work is saved, but the reports do not show it yet; mcpsurvey report %s rewrites them", s.run.Dir)
	}
	return err
}

func (s *Session) writeReports(ctx context.Context) error {
	w, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer w.Close()
	x, err := survey.FromRun(&w.Run)
	if err != nil {
		return err
	}
	stream, err := x.Report(ctx, w, report.Options{}, nil)
	if err == nil {
		stream.Close()
	}
	return err
}
