package survey

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// Reopen opens the run to resume: the one in o.Dir, or else the latest. It returns nil if
// o.Dir holds no run yet, so that a scheduler can pass --resume every time.
func Reopen(o runs.CreateOptions) (*runs.Writer, error) {
	latest := filepath.Join(o.Parent, "latest")
	w, err := runs.Reopen(cmp.Or(o.Dir, latest))
	switch {
	case errors.Is(err, runs.ErrNotRun) && o.Dir != "":
		return nil, nil
	case errors.Is(err, runs.ErrNotRun):
		return nil, fmt.Errorf("%s names no run to resume; name one with --out DIR", filepath.ToSlash(latest))
	case err != nil:
		return nil, err
	case w.CorpusHash == "":
		return nil, errors.Join(fmt.Errorf("%s was not scanned from a corpus, so there is nothing to resume; choose another folder", w.Dir), w.Close())
	}
	return w, nil
}

// Finished reads the captures that a run has already, and lists in its error those that cannot
// be read. A resumed scan reports only how many tools each has, so the tools are left blank,
// and the scan's memory does not grow with their text.
func Finished(w *runs.Writer) ([]*manifest.Manifest, error) {
	files, _, err := w.Files()
	captures, readErr := readFiles(files, func(m *manifest.Manifest) *manifest.Manifest {
		m.Tools, m.Observation, m.Code = make([]manifest.Tool, len(m.Tools)), nil, nil
		return m
	})
	return captures, errors.Join(err, readErr)
}

// Resumed returns the settings for a resumed run: those that it began with, overridden by any
// that are set in given. Some flags have a default that is also a valid choice, so the
// function typed reports whether the user gave such a flag.
func Resumed(began, given runs.Settings, typed func(flag string) bool) runs.Settings {
	s := given
	s.Corpus = cmp.Or(s.Corpus, began.Path(began.Corpus))
	s.CacheDir, s.CacheBytes = cmp.Or(s.CacheDir, began.Path(began.CacheDir)), cmp.Or(s.CacheBytes, began.CacheBytes)
	s.Jobs, s.InstallJobs = cmp.Or(s.Jobs, began.Jobs), cmp.Or(s.InstallJobs, began.InstallJobs)
	s.RemoteJobs, s.HostJobs = cmp.Or(s.RemoteJobs, began.RemoteJobs), cmp.Or(s.HostJobs, began.HostJobs)
	s.HostRate, s.Timeout = cmp.Or(s.HostRate, began.HostRate), cmp.Or(s.Timeout, began.Timeout)
	if began.Previous == NoPrevious {
		s.Previous = cmp.Or(s.Previous, NoPrevious)
	}
	s.Previous = cmp.Or(s.Previous, began.Path(began.Previous))
	if !typed("only") && !typed("tag") {
		s.Only, s.Tags = began.Only, began.Tags
	}
	if !typed("sandbox") {
		s.Sandbox = began.Sandbox
	}
	if !typed("allow-private") {
		s.AllowPrivate = began.AllowPrivate
	}
	if !typed("bisect") && !typed("bisect-tool") {
		s.Bisect, s.BisectTools = began.Bisect, began.BisectTools
	}
	if !typed("fresh") {
		s.Fresh = began.Fresh
	}
	if !typed("code") {
		s.Code = began.Code
	}
	if !typed("observe") && !typed("observe-tool") {
		s.Observe, s.ObserveTools = began.Observe, began.ObserveTools
	}
	return s
}

// Resume checks that the run in w can continue with this corpus and shard, and stores the new
// settings. The corpus may have been edited, because that is how a failed entry is repaired.
// finished holds the captures that the run already has.
func Resume(w *runs.Writer, s runs.Settings, shard string, c *corpus.Corpus, finished []*manifest.Manifest) error {
	if shard != w.Shard {
		return fmt.Errorf("%s was scanned with --shard %q; resume it with the same, or choose another folder", w.Dir, w.Shard)
	}
	listed := entryNames(c.Entries)
	related := slices.ContainsFunc(finished, func(m *manifest.Manifest) bool { return listed[m.Server] })
	if c.Hash != w.CorpusHash && len(finished) > 0 && !related {
		return fmt.Errorf("%s has none of the servers in %s; name the corpus that the run began with", s.Corpus, w.Dir)
	}
	// The run keeps its original --only and --tag, even if just a few entries are retried.
	s.Only, s.Tags = w.Settings.Only, w.Settings.Tags
	// The random sample of tools for triage is discarded, because tools captured from now on
	// had no chance of being in it.
	w.Settings, w.Draw = s, facts.Draw{}
	return w.SaveRecord()
}

// Collect notes that a scan has ended, and indexes its captures as w stores them, so that
// they are exactly what a later report will see. earlier holds the captures from before
// the run was resumed; those of servers that were not scanned again are kept.
func Collect(w *runs.Writer, c *corpus.Corpus, scanned, earlier []*manifest.Manifest) (x Index, err error) {
	again := map[string]bool{}
	for _, m := range scanned {
		again[m.Server] = true
	}
	var saved []runs.File
	for _, m := range slices.Concat(scanned, slices.DeleteFunc(earlier, func(m *manifest.Manifest) bool { return again[m.Server] })) {
		listing := runs.Listing{File: m.FileName()}
		saved = append(saved, runs.File{Read: func() (*manifest.Manifest, error) { return w.Capture(listing) }})
	}
	x.Record, w.LeftOut, w.Finished = &w.Record, nil, Now()
	x.captures, err = indexFiles(saved)
	present := x.known()
	for i := range c.Entries {
		if name := c.Entries[i].Name; !present[name] {
			w.LeftOut = append(w.LeftOut, name)
		}
	}
	return x, err
}

func entryNames(entries []corpus.Entry) map[string]bool {
	names := map[string]bool{}
	for i := range entries {
		names[entries[i].Name] = true
	}
	return names
}
