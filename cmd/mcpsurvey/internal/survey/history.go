package survey

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/drift"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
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
	var tracers errgroup.Group
	tracers.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range slices.Sorted(maps.Keys(names)) {
		tracers.Go(func() error {
			if ctx.Err() == nil {
				histories[i], unreadable[i] = trace(name, sources)
			}
			return ctx.Err()
		})
	}
	if err := tracers.Wait(); err != nil {
		return nil, err
	}
	if err := errors.Join(unreadable...); err != nil {
		b.Warn("some captures cannot be read and are left out: %v", err)
	}
	return slices.DeleteFunc(histories, func(h drift.History) bool { return len(h.Captures) == 0 }), nil
}

// trace follows one server through the sources. The error lists the captures that
// could not be read, and the history is that of the others.
func trace(name string, sources []historySource) (drift.History, error) {
	var states []drift.State
	var unreadable []error
	for _, source := range sources {
		for _, read := range source.captures[name] {
			if capture, err := read(); err != nil {
				unreadable = append(unreadable, err)
			} else {
				states = append(states, drift.State{Run: source.run, Server: new(source.grader.Server(capture))})
			}
		}
	}
	return drift.Trace(sources[len(sources)-1].grader, states), errors.Join(unreadable...)
}

// historySource is one run, or a set of manifests.
type historySource struct {
	run    grading.Run
	grader *grading.Grader
	// captures holds, for each server, a function that reads each of its captures.
	captures map[string][]func() (*manifest.Manifest, error)
}

// historySources returns the sources under dir, oldest first.
func (b Browse) historySources(ctx context.Context, dir string) (sources []historySource, err error) {
	found, unreadable := runs.List(dir)
	if len(found) == 0 {
		in, err := b.load(ctx, dir)
		if err != nil {
			return nil, err
		}
		source, err := newHistorySource(in)
		return []historySource{source}, err
	}
	if err := errors.Join(unreadable...); err != nil {
		b.Warn("not every run can be read: %v", err)
	}
	for _, run := range slices.Backward(found) {
		in := &Inputs{Record: run.Record}
		if in.Unfinished() {
			// The record does not list the captures yet, so they are all read now.
			if in, err = b.load(ctx, run.Dir); err != nil {
				return nil, err
			}
			in.Captured = nil
		}
		// Every run is graded with what the newest knows, so that a decision or a
		// new vocabulary does not look like a change in the server.
		in.addJudgements(&found[0].Record)
		in.Vocabulary = found[0].Vocabulary
		if err := in.UseVocabulary(b.Vocabulary); err != nil {
			return nil, err
		}
		source, err := newHistorySource(in)
		if err != nil {
			return nil, err
		}
		for _, listing := range in.Captured {
			source.captures[listing.Server] = append(source.captures[listing.Server], func() (*manifest.Manifest, error) { return run.Capture(listing) })
		}
		sources = append(sources, source)
	}
	return sources, nil
}

func newHistorySource(in *Inputs) (source historySource, err error) {
	source = historySource{run: grading.Run{ID: in.ID, Started: in.Started}, captures: map[string][]func() (*manifest.Manifest, error){}}
	for _, capture := range in.Captures {
		source.captures[capture.Server] = append(source.captures[capture.Server], func() (*manifest.Manifest, error) { return capture, nil })
	}
	source.grader, err = in.Grader()
	return source, err
}
