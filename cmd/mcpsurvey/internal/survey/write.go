package survey

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// These errors mark failures that are not caused by the user's input.
var (
	ErrReports  = errors.New("cannot write the reports")
	ErrInternal = errors.New("internal error")
)

// CheckNotAnInput stops --overwrite from discarding the very run that is being read.
func CheckNotAnInput(out string, sources []string) error {
	for _, source := range sources {
		if run, err := runs.Open(source); err == nil && SamePath(run.Dir, out) {
			return fmt.Errorf("--out %s is also an input; choose another folder, or use report to rewrite a run in place", out)
		}
	}
	return nil
}

// SamePath reports whether two paths name one file or folder that exists.
func SamePath(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// Store writes the survey's record and captures as a new run. The index that it
// returns has that run's record.
func Store(x Index, o runs.CreateOptions) (*runs.Writer, Index, error) {
	// The record is first saved as unfinished, so that an interrupted write is not mistaken
	// for a complete run.
	unfinished := *x.Record
	unfinished.Finished, unfinished.Captured = time.Time{}, nil
	w, err := runs.Create(unfinished, o)
	if err != nil {
		return nil, x, err
	}
	w.Finished, x.Record = x.Finished, &w.Record
	if err = w.SaveFiles(files(x.captures)); err == nil {
		err = Finish(w, x)
	}
	if err != nil {
		return nil, x, errors.Join(err, w.Close())
	}
	return w, x, nil
}

// Finish completes the run in w. The index must use w's record, and its captures must already
// be saved.
func Finish(w *runs.Writer, x Index) error {
	return w.FinishFiles(files(x.captures), files(x.previous))
}

func files(captures []capture) (all []runs.File) {
	for _, c := range captures {
		all = append(all, runs.File{Listing: c.Listing, Read: c.read})
	}
	return all
}

// Amendments say what to bring into a finished run before its reports are rewritten.
type Amendments struct {
	// Corpus and Vocabulary name files whose content replaces what the run has.
	Corpus     string
	Vocabulary []string
	// Publishing adds the embargoes that the run's own corpus has gained since the scan. It is
	// for anything that others will read, which is a site or a notice.
	Publishing bool
}

// Amend stores the amendments in the run.
func Amend(w *runs.Writer, a Amendments) (warnings []Warning, err error) {
	if err := UseVocabulary(&w.Record, a.Vocabulary); err != nil || a.Corpus == "" && len(a.Vocabulary) == 0 && !a.Publishing {
		return nil, err
	}
	if a.Publishing {
		warnings, err = addNewEmbargoes(&w.Record)
	}
	if a.Corpus != "" {
		// The named corpus stands in for the run's own, which may then be missing or broken.
		var c *corpus.Corpus
		if c, err = corpus.Load(a.Corpus, corpus.Options{DecisionsOnly: true}); err == nil {
			warnings = UseCorpus(&w.Record, c, a.Corpus)
		}
	}
	if err != nil {
		return nil, err
	}
	return warnings, w.SaveRecord()
}

// WriteReports grades the survey and replaces the reports in w. If ctx ends first, the old
// reports stay.
func WriteReports(ctx context.Context, w *runs.Writer, s *report.Stream) error {
	s.ScratchDir = w.Dir
	return w.WriteReports(cancellable(ctx, func(create func(string) (io.WriteCloser, error)) error {
		return reportsError(s.WriteFolder(report.FolderOptions{Create: create}))
	}))
}

// cancellable makes render fail at its next write once ctx ends.
func cancellable(ctx context.Context, render runs.Render) runs.Render {
	return func(create func(string) (io.WriteCloser, error)) error {
		return render(func(name string) (io.WriteCloser, error) {
			file, err := create(name)
			return cancellableFile{file, ctx}, err
		})
	}
}

type cancellableFile struct {
	io.WriteCloser
	ctx context.Context
}

func (f cancellableFile) Write(p []byte) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	return f.WriteCloser.Write(p)
}

func reportsError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrReports, err)
}
