package survey

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/drift"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// Histories traces servers through the runs under dir, or through dir itself if it
// holds no runs. It reads the captures of one server at a time.
func (b Browse) Histories(ctx context.Context, dir string) ([]drift.History, error) {
	sources, err := b.historySources(ctx, dir)
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for _, source := range sources {
		for name := range source.captures {
			names[name] = len(b.Servers) == 0 || slices.Contains(b.Servers, name)
		}
	}
	for _, name := range b.Servers {
		if !names[name] {
			return nil, fmt.Errorf("%s has no server named %q; without --server, history lists them all", dir, name)
		}
	}
	maps.DeleteFunc(names, func(_ string, wanted bool) bool { return !wanted })
	histories, unreadable := make([]drift.History, len(names)), make([]error, len(names))
	sorted := slices.Sorted(maps.Keys(names))
	inParallel(len(sorted), func(i int) {
		if ctx.Err() == nil {
			histories[i], unreadable[i] = trace(sorted[i], sources)
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := errors.Join(unreadable...); err != nil {
		b.Warn("some captures cannot be read and are left out: %v", err)
	}
	return slices.DeleteFunc(histories, func(h drift.History) bool { return len(h.Captures) == 0 }), nil
}

// trace returns the history of one server across the sources. Captures that cannot be read are
// left out of the history and listed in the error.
func trace(name string, sources []historySource) (drift.History, error) {
	var states []drift.State
	var unreadable []error
	for _, source := range sources {
		for _, c := range source.captures[name] {
			if m, err := c.read(); err != nil {
				unreadable = append(unreadable, err)
			} else {
				states = append(states, drift.State{Run: source.run, Server: new(source.grader.Server(m))})
			}
		}
	}
	return drift.Trace(sources[len(sources)-1].grader, states), errors.Join(unreadable...)
}

// historySource is one run, or a set of manifests.
type historySource struct {
	run      grading.Run
	grader   *grading.Grader
	captures map[string][]capture
}

// historySources returns the sources under dir, oldest first.
func (b Browse) historySources(ctx context.Context, dir string) (sources []historySource, err error) {
	found, unreadable := runs.ListWithoutOpinions(dir)
	if len(found) == 0 {
		x, err := b.Load(ctx, dir)
		if err != nil {
			return nil, err
		}
		source, err := newHistorySource(x)
		return []historySource{source}, err
	}
	var asked runs.Record
	if err := errors.Join(append(unreadable, inheritOpinions(&asked, found))...); err != nil {
		b.Warn("not every run can be read: %v", err)
	}
	newest := found[0].Record
	for _, run := range slices.Backward(found) {
		x := Listed(run)
		if x.unfinished() {
			if x, err = b.Load(ctx, run.Dir); err != nil {
				return nil, err
			}
		}
		// Every run is graded with the newest run's decisions, opinions and vocabulary, so
		// that a change in those does not look like a change in the server.
		mergeRecord(x.Record, &newest)
		x.Vocabulary, x.Opinions, x.Exams = newest.Vocabulary, asked.Opinions, asked.Exams
		if err := UseVocabulary(x.Record, b.Vocabulary); err != nil {
			return nil, err
		}
		source, err := newHistorySource(x)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
	}
	return sources, nil
}

func newHistorySource(x Index) (historySource, error) {
	grader, err := Grader(x.Record)
	return historySource{grading.Run{ID: x.ID, Started: x.Started}, grader, byServer(x.captures)}, err
}
