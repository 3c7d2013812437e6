// Package survey is the pipeline that commands share: load captures, grade
// them, compare them with earlier ones, and write the run folder.
package survey

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/drift"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// Inputs are everything that a survey rests on, which is what a run folder stores.
type Inputs struct {
	runs.Record
	Captures []*manifest.Manifest
	// Previous are the earlier captures that Captures are compared with.
	Previous []*manifest.Manifest
	// ConfirmedOnly grades as grading.Options says. It is not stored.
	ConfirmedOnly bool
}

// Now is the time as runs record it: Parquet keeps no more than milliseconds.
func Now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// Unfinished reports whether the inputs are a run whose scan was killed, or still goes on.
func (in *Inputs) Unfinished() bool { return in.ID != "" && in.Finished.IsZero() }

// UseVocabulary puts the named files, if there are any, in place of the stored vocabulary.
func (in *Inputs) UseVocabulary(files []string) error {
	if len(files) == 0 {
		return nil
	}
	in.Vocabulary = nil
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return fmt.Errorf("--vocabulary: %w", err)
		}
		in.Vocabulary = append(in.Vocabulary, runs.Vocabulary{Name: filepath.Base(file), TOML: string(text.Decode(data))})
	}
	// A bad file must stop a scan before it starts, not after it has finished.
	_, err := in.Grader()
	return err
}

func entryNames(entries []corpus.Entry) map[string]bool {
	names := map[string]bool{}
	for i := range entries {
		names[entries[i].Name] = true
	}
	return names
}

// Grader applies the vocabulary, corrections, opinions and embargoes.
func (in *Inputs) Grader() (*grading.Grader, error) {
	o := GradingOptions(&in.Record)
	o.ConfirmedOnly = in.ConfirmedOnly
	return grading.New(o)
}

// Survey grades the captures and finds what changed. It gives up once ctx ends.
func (in *Inputs) Survey(ctx context.Context) (*grading.Survey, error) {
	grader, err := in.Grader()
	if err != nil {
		return nil, err
	}
	run := grading.Run{ID: in.ID, Started: in.Started, Finished: in.Finished, Scanner: in.Scanner, Shard: in.Shard}
	return Interruptible(ctx, func() (*grading.Survey, error) {
		s, err := grader.SurveyContext(ctx, run, in.Captures)
		if err != nil {
			return nil, err
		}
		previous, err := grader.SurveyContext(ctx, grading.Run{}, in.Previous)
		if err != nil {
			return nil, err
		}
		s.Publisher = in.Publisher
		s.Changes = drift.Changes(drift.Options{Grader: grader, Old: previous.Servers, New: s.Servers, Ignore: in.notCompared(), Versions: true})
		return s, nil
	})
}

func (in *Inputs) notCompared() []string {
	names := slices.Concat(in.Settled, in.LeftOut)
	if len(in.Compared) == 0 {
		// With no earlier run, no server is news.
		for _, capture := range in.Captures {
			names = append(names, capture.Server)
		}
	}
	return names
}

// Interruptible returns as soon as ctx ends, even if work is blocked on a pipe
// or deep in one large file. Work must write nothing, since it is left to run out.
func Interruptible[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, nothing T
	if err := ctx.Err(); err != nil {
		return nothing, err
	}
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("%w: %v\n%s", ErrInternal, cause, debug.Stack())
			}
			done <- err
		}()
		result, err = work()
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return nothing, ctx.Err()
	}
}
