package survey

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/drift"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// Now returns the current time in UTC, truncated to milliseconds because the Parquet tables
// store nothing finer.
func Now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// Grader returns a grader that uses the record's vocabulary, decisions, opinions and
// embargoes.
func Grader(r *runs.Record) (*grading.Grader, error) { return grading.New(GradingOptions(r)) }

// UseVocabulary puts the named files, if there are any, in place of a record's vocabulary.
func UseVocabulary(r *runs.Record, files []string) error {
	if len(files) == 0 {
		return nil
	}
	r.Vocabulary = nil
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return fmt.Errorf("--vocabulary: %w", err)
		}
		r.Vocabulary = append(r.Vocabulary, runs.Vocabulary{Name: filepath.Base(file), TOML: string(text.Decode(data))})
	}
	// A bad file must stop a scan before it starts, not after it has finished.
	_, err := Grader(r)
	return err
}

// Stream returns a survey that grades each server as it is read. The argument printing says how
// the survey will be printed. If visit is not nil, it is called with each server's part of the
// survey before any report sees that part.
func (x Index) Stream(ctx context.Context, printing report.Options, visit func(part *grading.Survey)) (*report.Stream, error) {
	grader, err := Grader(x.Record)
	if err != nil {
		return nil, err
	}
	return &report.Stream{Head: x.head(grader), Options: printing, Parts: func(yield func(*grading.Survey, error) bool) {
		for part, err := range x.parts(ctx, grader) {
			if err == nil {
				markBaselined(x.Baseline, part.Servers)
			}
			if err == nil && visit != nil {
				visit(part)
			}
			if !yield(part, err) {
				return
			}
		}
	}}, nil
}

// Report grades the survey as Stream does. Unless w is nil, it also replaces the reports in w.
// The caller must close the result, which is ready to be printed.
func (x Index) Report(ctx context.Context, w *runs.Writer, printing report.Options, visit func(part *grading.Survey)) (*report.Stream, error) {
	s, err := x.Stream(ctx, printing, visit)
	if err != nil {
		return nil, err
	}
	if w == nil {
		err = s.Read()
	} else {
		err = WriteReports(ctx, w, s)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Servers grades one server at a time, and yields each of its versions. If it has to stop
// early, it stores the reason in failure.
func (x Index) Servers(ctx context.Context, failure *error) iter.Seq[*grading.Server] {
	x.previous = nil // The changes are not wanted, so the earlier captures need not be graded.
	return func(yield func(*grading.Server) bool) {
		stream, err := x.Stream(ctx, report.Options{}, nil)
		if *failure = err; err != nil {
			return
		}
		for part, err := range stream.Parts {
			if *failure = err; err != nil {
				return
			}
			for i := range part.Servers {
				if !yield(&part.Servers[i]) {
					return
				}
			}
		}
	}
}

// markBaselined marks the findings that the baseline accepts, so that they do not fail the
// command.
func markBaselined(b runs.Baseline, servers []grading.Server) {
	for i := range servers {
		for tool, f := range servers[i].AllFindings() {
			_, listed := slices.BinarySearch(b.Fingerprints, f.Fingerprint)
			f.Baselined = listed || b.Rewritten && tool != nil && f.Scored()
		}
	}
}

// Survey grades every capture and keeps the result in memory, for a command that
// needs all the tools at once.
func (x Index) Survey(ctx context.Context) (*grading.Survey, error) {
	grader, err := Grader(x.Record)
	if err != nil {
		return nil, err
	}
	s := x.head(grader)
	for part, err := range x.parts(ctx, grader) {
		if err != nil {
			return nil, err
		}
		s.Servers, s.Changes = append(s.Servers, part.Servers...), append(s.Changes, part.Changes...)
	}
	s.Rank()
	return &s, nil
}

// head returns the survey without its servers.
func (x Index) head(grader *grading.Grader) grading.Survey {
	head := grader.Survey(grading.Run{ID: x.ID, Started: x.Started, Finished: x.Finished, Scanner: x.Scanner, Shard: x.Shard, Partial: x.Partial, Sample: x.Sample}, nil)
	head.Publisher = x.Publisher
	return *head
}

// parts yields one small survey for each server, with its changes, in order of name. The part
// for a server that has left the corpus holds only that change. The next few servers are
// graded in the background while the caller handles one. After an error, such as the
// cancellation of ctx, nothing more is yielded.
func (x Index) parts(ctx context.Context, grader *grading.Grader) iter.Seq2[*grading.Survey, error] {
	head, now, was := x.head(grader), byServer(x.captures), byServer(x.previous)
	names := slices.AppendSeq(slices.Collect(maps.Keys(now)), maps.Keys(was))
	slices.Sort(names)
	names = slices.Compact(names)
	notCompared := setOf(slices.Concat(x.Settled, x.LeftOut))
	grade := func(name string) (*grading.Survey, error) {
		o := drift.Options{Grader: grader, Versions: true}
		// If there is no earlier run to compare with, servers are not reported as newly added.
		if notCompared[name] || len(x.Compared) == 0 && now[name] != nil {
			o.Ignore = []string{name}
		}
		var oldErr, newErr error
		o.Old, oldErr = gradeVersions(grader, was[name])
		o.New, newErr = gradeVersions(grader, now[name])
		part := head
		part.Servers, part.Changes = o.New, drift.Changes(o)
		return &part, cmp.Or(oldErr, newErr)
	}
	type result struct {
		part *grading.Survey
		err  error
	}
	return func(yield func(*grading.Survey, error) bool) {
		// Each worker has its own queue and takes every nth name. Reading the queues in
		// rotation therefore gives the results in order of name.
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		queues := make([]chan result, runtime.GOMAXPROCS(0))
		for worker := range queues {
			queues[worker] = make(chan result, 4)
			go func() {
				for i := worker; i < len(names) && ctx.Err() == nil; i += len(queues) {
					part, err := recovered(func() (*grading.Survey, error) { return grade(names[i]) })
					select {
					case queues[worker] <- result{part, err}:
					case <-ctx.Done():
					}
				}
			}()
		}
		for i := range names {
			var next result
			select {
			case next = <-queues[i%len(queues)]:
			case <-ctx.Done():
			}
			if err := cmp.Or(ctx.Err(), next.err); !yield(next.part, err) || err != nil {
				return
			}
		}
	}
}

// gradeVersions reads and grades the captures of one server, and returns them oldest first.
func gradeVersions(grader *grading.Grader, captures []capture) ([]grading.Server, error) {
	manifests, err := readAll(captures)
	return grader.Survey(grading.Run{}, manifests).Servers, err
}
