package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// scale times grade --out alternately on the whole input and on a tenth of it. If -earlier
// names another build, that build is timed on the whole input too.
func (b *bench) scale(ctx context.Context) ([]row, error) {
	b.progress("scale: writing varied copies of %s", b.manifests)
	small, err := b.input(10)
	if err != nil {
		return nil, err
	}
	large, err := b.input(1)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(large.dir)
	var smallTimes, largeTimes, earlierTimes series
	var peak int64
	for range b.repeats {
		if b.earlier != "" {
			before, err := b.gradeOut(ctx, b.earlier, large)
			if err != nil {
				return nil, err
			}
			earlierTimes = append(earlierTimes, before.wall)
		}
		tenth, err := b.gradeOut(ctx, b.mcpsurvey, small)
		if err != nil {
			return nil, err
		}
		whole, err := b.gradeOut(ctx, b.mcpsurvey, large)
		if err != nil {
			return nil, err
		}
		smallTimes, largeTimes, peak = append(smallTimes, tenth.wall), append(largeTimes, whole.wall), max(peak, whole.peakBytes)
	}
	full, ratio := large.tools >= targetTools, largeTimes.over(smallTimes)
	memory := row{"Its peak resident memory, worst repeat", "under 300 MB", fmt.Sprintf("%d MB", peak/1e6), judgeIf(full, peak < 300e6)}
	if peak == 0 {
		memory.result, memory.verdict = "measured only on Linux", ""
	}
	rows := []row{
		{"`grade --out` on " + large.String(), "under 60 s", largeTimes.String(), judgeIf(full, largeTimes.median() < time.Minute)},
		memory,
		{
			"`grade --out` on " + small.String(), "the whole within 11 times",
			fmt.Sprintf("%s; the whole takes %.1f times that", smallTimes, ratio), judgeIf(full, ratio <= 11),
		},
	}
	if b.earlier != "" {
		share := largeTimes.over(earlierTimes)
		rows = append(rows, row{
			"The whole input with `" + filepath.Base(b.earlier) + "`", "this build within 60%",
			fmt.Sprintf("%s; this build takes %.0f%% of that", earlierTimes, 100*share), judgeIf(full, share <= 0.6),
		})
	}
	return rows, nil
}

func (b *bench) gradeOut(ctx context.Context, program string, in input) (sample, error) {
	parent := unusedPath(b.work)
	defer os.RemoveAll(parent)
	out := filepath.Join(parent, "run")
	s, err := measure(exec.CommandContext(ctx, program, "grade", in.dir, "--out", out))
	if err != nil {
		return s, err
	}
	b.progress("scale: %s on %s took %s and %d MB", filepath.Base(program), in, series{s.wall}, s.peakBytes/1e6)
	return s, verifyReports(out, in.tools)
}

// verifyReports checks that the run has every report and every tool, so that a build cannot
// look fast by leaving something out.
func verifyReports(run string, tools int) error {
	for _, name := range []string{"report.json", "scorecard.md", "scorecard.xlsx", "index.html", "servers", "charts", "badges"} {
		if _, err := os.Stat(filepath.Join(run, name)); err != nil {
			return err
		}
	}
	file, err := os.Open(filepath.Join(run, "parquet", "tools.parquet"))
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	written, err := parquet.OpenFile(file, info.Size())
	if err == nil && written.NumRows() != int64(tools) {
		err = fmt.Errorf("tools.parquet has %d rows for %d tools", written.NumRows(), tools)
	}
	return err
}

// single times the grade command on one manifest, from the start of the process to its exit.
// Such a run is short, so each repeat consists of many runs.
func (b *bench) single(ctx context.Context) ([]row, error) {
	const runsPerRepeat = 15
	sources, err := originals(b.manifests)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(sources, func(x, y *manifest.Manifest) int { return cmp.Compare(len(x.Tools), len(y.Tools)) })
	picks := []*manifest.Manifest{sources[len(sources)/2], sources[len(sources)-1]}
	times := make([]series, len(picks))
	for range runsPerRepeat * b.repeats {
		for i, m := range picks {
			s, err := b.survey(ctx, "grade", "--", m.File)
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], s.wall)
		}
	}
	var rows []row
	for i, which := range []string{"median", "largest"} {
		what := fmt.Sprintf("`grade` on the %s manifest (%d tools), whole process", which, len(picks[i].Tools))
		rows = append(rows, row{what, "under 30 ms", times[i].String(), judge(times[i].median() < 30*time.Millisecond)})
		b.progress("single: the %s manifest took %s", which, times[i])
	}
	return rows, nil
}

// grading times reading and grading alone. It calls the library, because every command would
// also spend time on writing a report.
func (b *bench) grading(ctx context.Context) ([]row, error) {
	in, err := b.input(10)
	if err != nil {
		return nil, err
	}
	var all, one series
	for range b.repeats {
		for cores, times := range map[int]*series{0: &all, 1: &one} {
			took, err := readAndGrade(in, cores)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			*times = append(*times, took)
		}
	}
	rate := func(took time.Duration) int { return int(float64(in.tools) / took.Seconds()) }
	result := func(s series) string {
		return fmt.Sprintf("%s tools a second (%s to %s)", text.Number(rate(s.median())), text.Number(rate(slices.Max(s))), text.Number(rate(slices.Min(s))))
	}
	b.progress("grading: %s", result(all))
	return []row{
		{"Reading and grading " + in.String(), "20,000 tools a second", result(all), judge(rate(all.median()) >= 20_000)},
		{what: "The same on one core", result: result(one)},
	}, nil
}

// readAndGrade times reading and grading the input on the given number of cores, or on every
// core if that is 0.
func readAndGrade(in input, cores int) (time.Duration, error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	runtime.GC()
	started := time.Now()
	manifests := make([]*manifest.Manifest, len(in.files))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range in.files {
		readers.Go(func() (err error) {
			manifests[i], err = runs.ReadManifest(file)
			return err
		})
	}
	grader, err := grading.New(grading.Options{})
	if err := cmp.Or(readers.Wait(), err); err != nil {
		return 0, err
	}
	survey := grader.Survey(grading.Run{}, manifests)
	took, graded := time.Since(started), 0
	for i := range survey.Servers {
		graded += len(survey.Servers[i].Tools)
	}
	if graded != in.tools {
		return 0, fmt.Errorf("%d of %d tools were graded", graded, in.tools)
	}
	return took, nil
}
