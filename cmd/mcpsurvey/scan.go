package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/scan"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

const (
	defaultCorpus  = "servers.toml"
	defaultResults = "results"
)

// scanJob holds the flags of one scan command, and the run that it has opened.
type scanJob struct {
	*app
	out        *output
	gate       *gate
	comparison *survey.Comparison
	folder     runs.CreateOptions
	// settings are the flags that the run stores, so that a resumed scan can use them again.
	settings                    runs.Settings
	timeout                     time.Duration
	shard                       string
	sample                      facts.Sample
	vocabulary                  []string
	resume, retryFailed, dryRun bool

	writer *runs.Writer
	// record is a new, unsaved record until the run folder is open. It then points to the
	// writer's record.
	record *runs.Record
	// finished are the captures that a resumed run has already, without their content.
	finished []*manifest.Manifest
}

func (a *app) scanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scan [CORPUS]",
		Short: "Capture and grade every server in a corpus",
		Long: `Install and launch the servers in a corpus (servers.toml by default), list their
tools without calling any, grade them, and write a run folder. A server that
fails is a row with a cause, not an error. Ctrl-C keeps what has finished.`,
		Example: `  mcpsurvey scan --tag starter
  mcpsurvey scan corpus.toml --sandbox require --min-captured 80 --keep 30
  mcpsurvey scan --resume`,
		Args: wantArgs(0, 1),
	}
	j := &scanJob{app: a, record: &runs.Record{}, out: surveyOutputFlags(cmd), gate: gateFlags(cmd, never), folder: runs.CreateOptions{Parent: defaultResults}}
	j.comparison = scheduleFlags(cmd, j.gate)
	folderFlags(cmd, &j.folder, "write the run to this `DIR` (default results/<UTC time>, named in results/latest)")
	flags := cmd.Flags()
	flags.StringArrayVar(&j.settings.Only, "only", nil, "scan the entry with this `NAME` (repeatable)")
	flags.StringSliceVar(&j.settings.Tags, "tag", nil, "scan the entries with this `TAG` (repeatable)")
	flags.StringVar(&j.shard, "shard", "", "scan part `I/N` of the corpus, from 0; auto/N takes I from Kubernetes or Slurm")
	countFlag(flags, &j.sample.Size, "sample", "scan only this many entries, taken at random")
	flags.StringVar(&j.sample.Seed, "seed", "", "take the sample with this `TEXT`; the same seed keeps the same servers")
	flags.BoolVar(&j.settings.Bisect, "bisect", false, "also scan the releases between an entry's versions, to find where each accusation came or went")
	flags.StringArrayVar(&j.settings.BisectTools, "bisect-tool", nil, "as --bisect, but only for the accusations of the tool with this `NAME` (repeatable)")
	flags.BoolVar(&j.dryRun, "dry-run", false, "validate the corpus and show what would run")
	flags.BoolVar(&j.resume, "resume", false, "finish the run in --out, else the latest run")
	flags.BoolVar(&j.retryFailed, "retry-failed", false, "as --resume, and try the failed entries again")
	flags.BoolVar(&j.settings.Fresh, "fresh", false, "launch every package, even if an earlier capture of it could be reused")
	flags.BoolVar(&j.settings.AllowPrivate, "allow-private", false, "let remote entries reach private and loopback addresses")
	sandboxFlag(flags, &j.settings.Sandbox)
	timeoutFlag(flags, &j.timeout, "time for each server to list its tools, in place of the corpus's (default 60s)")
	countFlag(flags, &j.settings.Jobs, "jobs", "launched servers starting at once (default: by processor count)")
	countFlag(flags, &j.settings.InstallJobs, "install-jobs", "package installs at once")
	countFlag(flags, &j.settings.RemoteJobs, "remote-jobs", "remote servers at once")
	countFlag(flags, &j.settings.HostJobs, "host-jobs", "remote servers at once on one host")
	flags.Float64Var(&j.settings.HostRate, "host-rate", 0, "send one host at most `N` requests a second")
	flags.StringVar(&j.settings.CacheDir, "cache-dir", "", "keep installed packages in this `DIR` (default: mcpsurvey in the user's cache folder)")
	flags.Var(parsed[int64]{&j.settings.CacheBytes, "SIZE", text.ParseSize}, "cache-size", "evict packages to keep the cache under this size, such as 10GB")
	observeFlags(flags, &j.settings.Observe, &j.settings.ObserveTools)
	flags.BoolVar(&j.settings.Code, "code", false, "store the code behind each tool whose hints lower risk")
	vocabularyFlag(flags, &j.vocabulary)
	cmd.MarkFlagsMutuallyExclusive("overwrite", "resume")
	cmd.MarkFlagsMutuallyExclusive("overwrite", "retry-failed")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			j.settings.Corpus = args[0]
		}
		if j.timeout > 0 {
			j.settings.Timeout = j.timeout.String()
		}
		defer func() {
			if j.writer != nil {
				_ = j.writer.Close() // Closing only releases the lock, which exiting does too.
			}
		}()
		return j.run(cmd)
	}
	return cmd
}

func (j *scanJob) run(cmd *cobra.Command) error {
	if (j.resume || j.retryFailed) && !j.dryRun {
		if err := j.reopen(cmd); err != nil {
			return err
		}
	}
	if err := errors.Join(j.gate.open(), j.comparison.Open(j.folder.Dir)); err != nil {
		return err
	}
	c, entries, err := j.entries()
	if err == nil {
		err = survey.UseVocabulary(j.record, j.vocabulary)
	}
	if err != nil {
		return err
	}
	if j.dryRun {
		return j.printPlan(entries)
	}
	if err := j.begin(c); err != nil {
		return err
	}
	howToFinish := "scan --resume --out " + j.writer.Dir + " finishes the run"
	x, err := j.capture(c, entries)
	if err != nil {
		return exitf(exitScanner, "%w; what was captured is kept, and %s", err, howToFinish)
	}
	if x, err = j.comparison.RecallForScan(x, j.writer.Dir); err != nil {
		j.log.warn("not every earlier run can be read: %v", err)
	}
	// If Ctrl-C stopped the capturing, the reports are still written. If the first Ctrl-C
	// comes after this point, it stops the reports.
	ctx, interrupted := j.ctx, j.ctx.Err() != nil
	if interrupted {
		ctx = context.WithoutCancel(ctx)
	}
	var s *report.Stream
	if err = survey.Finish(j.writer, x); err == nil {
		s, err = x.Report(ctx, j.writer, j.out.Options, func(part *grading.Survey) {
			j.warnUnapplied(part)
			j.gate.see(part)
		})
	}
	if err != nil {
		return exitf(exitScanner, "%w; the captures are kept, and %s", err, howToFinish)
	}
	defer s.Close()
	if interrupted {
		defer j.noteFiles(j.writer.Dir)
		return errors.Join(j.print(j.out, s.Print), exitf(exitInterrupted, "interrupted; %s", howToFinish))
	}
	return j.conclude(s, x.LeftOut, j.writer, j.gate, j.out)
}

// reopen opens an earlier run to resume it. The run's stored settings apply, except where a
// flag gives a new value.
func (j *scanJob) reopen(cmd *cobra.Command) (err error) {
	if j.writer, err = survey.Reopen(j.folder); j.writer == nil {
		return err
	}
	w := j.writer
	j.record, j.folder.Dir, j.shard = &w.Record, w.Dir, cmp.Or(j.shard, w.Shard)
	if j.finished, err = survey.Finished(w); err != nil {
		j.log.warn("some captures cannot be read and will be taken again: %v", err)
	}
	j.settings = survey.Resumed(w.Settings, j.settings, cmd.Flags().Changed)
	j.timeout, _ = time.ParseDuration(j.settings.Timeout) // If none is stored, the corpus's timeout applies.
	if stored := j.settings.Previous; stored != "" && j.comparison.Previous == "" {
		if _, err := runs.Open(stored); err != nil && stored != survey.NoPrevious {
			j.log.warn("the run that --previous named cannot be compared with any more: %v", err)
		} else {
			j.comparison.Previous = stored
		}
	}
	return nil
}

func (j *scanJob) entries() (*corpus.Corpus, []corpus.Entry, error) {
	selection := corpus.Selection{Only: j.settings.Only, Tags: j.settings.Tags}
	var err error
	if j.shard, err = parseShard(j.shard, &selection); err != nil {
		return nil, nil, err
	}
	j.settings.Corpus = cmp.Or(j.settings.Corpus, defaultCorpus)
	j.out.Anchor = j.settings.Corpus
	c, err := corpus.Load(j.settings.Corpus, corpus.Options{})
	if err != nil {
		return nil, nil, err
	}
	entries, err := c.Select(selection)
	if err == nil {
		entries, err = j.takeSample(c, entries)
	}
	for i := range entries {
		entries[i].Timeout = cmp.Or(j.timeout, entries[i].Timeout)
	}
	return c, entries, err
}

// begin creates the run folder, unless one was reopened.
func (j *scanJob) begin(c *corpus.Corpus) (err error) {
	r, stored := j.record, j.settings
	survey.UseCorpus(r, c, "")
	r.Baseline = j.gate.accepted()
	stored.Corpus, stored.CacheDir = filepath.ToSlash(stored.Corpus), filepath.ToSlash(stored.CacheDir)
	stored.Previous = filepath.ToSlash(j.comparison.Previous)
	stored.WorkDir, _ = os.Getwd() // If this fails, paths are used as they were typed.
	if j.writer == nil {
		r.Started, r.Scanner, r.Shard, r.CorpusHash, r.Settings = survey.Now(), version(), j.shard, c.Hash, stored
		if j.writer, err = runs.Create(*r, j.folder); err == nil {
			j.record = &j.writer.Record
		}
		return err
	}
	if err = survey.Resume(j.writer, stored, j.shard, c, j.finished); err == nil && c.Hash != r.CorpusHash {
		j.log.warn("%s has changed since the run began; the captures that finished stand", j.settings.Corpus)
	}
	return err
}

func (j *scanJob) capture(c *corpus.Corpus, entries []corpus.Entry) (x survey.Index, err error) {
	s := &j.settings
	o := scan.Options{
		Jobs: s.Jobs, InstallJobs: s.InstallJobs, RemoteJobs: s.RemoteJobs, HostJobs: s.HostJobs, HostRate: s.HostRate,
		Sandbox: s.Sandbox, AllowPrivate: s.AllowPrivate, Fresh: s.Fresh, CacheDir: s.CacheDir, CacheBytes: s.CacheBytes,
		Code: s.Code, RetryFailed: j.retryFailed, Earlier: j.finished, Version: version(), Save: j.writer.Save, LoginFile: loginFile(),
	}
	if s.Observe || len(s.ObserveTools) > 0 {
		if o.Observe, err = survey.ObserveOptions(j.record, s.ObserveTools); err != nil {
			return x, err
		}
	}
	captures, err := j.scanEntries(entries, o)
	if err == nil && (s.Bisect || len(s.BisectTools) > 0) {
		captures, err = j.bisect(entries, captures, o)
	}
	if err != nil {
		return x, err
	}
	return survey.Collect(j.writer, c, captures, j.finished)
}

// scanEntries captures the entries, and shows its progress.
func (j *scanJob) scanEntries(entries []corpus.Entry, o scan.Options) ([]*manifest.Manifest, error) {
	defer j.log.startBar()()
	o.Progress = func(e scan.Event) {
		j.log.event(e)
		// A finished capture has been saved, and the reports read it from its file. Only its
		// name is needed from now on, so the scan's memory does not grow with the tools.
		if e.Capture != nil {
			e.Capture.Tools, e.Capture.Observation, e.Capture.Code = nil, nil, nil
		}
	}
	return scan.Run(j.ctx, entries, o)
}
