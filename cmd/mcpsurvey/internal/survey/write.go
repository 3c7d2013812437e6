package survey

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// These mark failures that are never the input's fault.
var (
	ErrReports  = errors.New("cannot write the reports")
	ErrInternal = errors.New("internal error")
)

// CheckNotAnInput stops --overwrite from discarding the very run that is being read.
func CheckNotAnInput(out string, sources []string) error {
	for _, source := range sources {
		if run, err := runs.Open(source); err == nil && sameFolder(run.Dir, out) {
			return fmt.Errorf("--out %s is also an input; choose another folder, or use report to rewrite a run in place", out)
		}
	}
	return nil
}

func sameFolder(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// Create starts a run folder for the inputs, and saves the captures that they have.
func (in *Inputs) Create(o runs.CreateOptions) (*runs.Writer, error) {
	// Until Finish has listed the captures, the folder must not pass for a whole run.
	unfinished := in.Record
	unfinished.Finished, unfinished.Captured = time.Time{}, nil
	w, err := runs.Create(unfinished, o)
	if err != nil {
		return nil, err
	}
	in.FormatVersion, in.Producer, in.ID = w.FormatVersion, w.Producer, w.ID
	if err := w.SaveAll(in.Captures); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Finish completes the run in w, whose captures are saved, and writes its reports.
func (in *Inputs) Finish(ctx context.Context, w *runs.Writer) (*grading.Survey, error) {
	w.Record = in.Record
	if err := w.Finish(in.Captures, in.Previous); err != nil {
		return nil, err
	}
	if len(in.Captures) >= manyCaptures {
		for _, capture := range in.Captures {
			capture.Pack()
		}
	}
	return in.WriteReports(ctx, w)
}

// Amendments say what to bring into a finished run before its reports are rewritten.
type Amendments struct {
	// Corpus and Vocabulary name files whose content replaces what the run has.
	Corpus     string
	Vocabulary []string
	// Publishing adds the embargoes that the run's own corpus has gained since the scan.
	Publishing bool
}

// Amend loads the run in w, and stores the amendments in it.
func Amend(w *runs.Writer, a Amendments) (in *Inputs, warnings []Warning, err error) {
	w.PackFrom = manyCaptures
	if in, err = FromRun(&w.Run); err != nil || a.Corpus == "" && len(a.Vocabulary) == 0 && !a.Publishing {
		return in, nil, err
	}
	if err := in.UseVocabulary(a.Vocabulary); err != nil {
		return nil, nil, err
	}
	if a.Publishing {
		warnings, err = addNewEmbargoes(&in.Record)
	}
	if a.Corpus != "" {
		// The named corpus stands in for the run's own, which may then be missing or broken.
		var c *corpus.Corpus
		if c, err = corpus.Load(a.Corpus, corpus.Options{DecisionsOnly: true}); err == nil {
			warnings = UseCorpus(&in.Record, c, a.Corpus)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	return in, warnings, in.SaveRecord(w)
}

// SaveRecord stores in w, from which the inputs were loaded, what has changed in their record.
func (in *Inputs) SaveRecord(w *runs.Writer) error {
	w.Record = in.Record
	return w.SaveRecord()
}

// WriteReports grades the inputs and replaces the reports in w, unless ctx ends first.
func (in *Inputs) WriteReports(ctx context.Context, w *runs.Writer) (*grading.Survey, error) {
	in.limitMemory()
	s, err := in.Survey(ctx)
	if err != nil {
		return nil, err
	}
	markBaselined(in.Baseline, s.Servers)
	return s, w.WriteReports(cancellable(ctx, func(create func(string) (io.WriteCloser, error)) error {
		var writers errgroup.Group
		writers.Go(func() error {
			file, err := create("report.json")
			if err != nil {
				return err
			}
			if err := report.Survey(file, s, report.Options{Format: report.FormatJSON}); err != nil {
				return err
			}
			return file.Close()
		})
		writers.Go(func() error { return report.Folder(s, report.FolderOptions{Create: create}) })
		return reportsError(writers.Wait())
	}))
}

// markBaselined marks the findings that the run's gate accepted, as its printed result does.
func markBaselined(b runs.Baseline, servers []grading.Server) {
	for i := range servers {
		for tool, f := range servers[i].AllFindings() {
			_, listed := slices.BinarySearch(b.Fingerprints, f.Fingerprint)
			f.Baselined = listed || b.Rewritten && tool != nil && f.Scored()
		}
	}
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

// limitMemory stops the collector from letting the heap double while a large
// survey is written. The limit grows with the survey, since one below the live
// heap would make the collector run without pause.
func (in *Inputs) limitMemory() {
	const least, perRawByte, perTool = 520 << 20, 2, 2048
	var needed int64
	for _, capture := range slices.Concat(in.Captures, in.Previous) {
		needed += int64(len(capture.Packed))
		for i := range capture.Tools {
			needed += perRawByte*int64(len(capture.Tools[i].Raw)) + perTool
		}
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(max(least, needed))
	}
}

func reportsError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrReports, err)
}
