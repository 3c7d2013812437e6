package survey

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// Reopen takes up the run that a scan would write to, or the latest. A named
// folder with no run in it yet gives nil, so that a scheduler can always resume.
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

// Resumed returns the settings with which a run goes on: those that it began
// with, except where given has others. typed reports whether a flag was given,
// for the flags whose default is a choice too.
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
	if !typed("fresh") {
		s.Fresh = began.Fresh
	}
	if !typed("observe") && !typed("observe-tool") {
		s.Observe, s.ObserveTools = began.Observe, began.ObserveTools
	}
	return s
}

// Resume checks that the run in w can go on with a corpus and a shard, and stores
// the new settings. The corpus may have been edited, since that is how a failed
// entry is mended. finished are the captures that the run has.
func (in *Inputs) Resume(w *runs.Writer, s runs.Settings, shard string, c *corpus.Corpus, finished []*manifest.Manifest) error {
	if shard != w.Shard {
		return fmt.Errorf("%s was scanned with --shard %q; resume it with the same, or choose another folder", w.Dir, w.Shard)
	}
	listed := entryNames(c.Entries)
	related := slices.ContainsFunc(finished, func(m *manifest.Manifest) bool { return listed[m.Server] })
	if c.Hash != w.CorpusHash && len(finished) > 0 && !related {
		return fmt.Errorf("%s has none of the servers in %s; name the corpus that the run began with", s.Corpus, w.Dir)
	}
	// Retrying a few entries does not narrow the run.
	s.Only, s.Tags = in.Settings.Only, in.Settings.Tags
	in.Settings = s
	return in.SaveRecord(w)
}

// Collect makes the inputs those of a scan that has ended. It reads the captures
// back from w, which is how report will see them. Of earlier, the captures that
// the run had before, it keeps the servers that were not scanned again.
func (in *Inputs) Collect(w *runs.Writer, c *corpus.Corpus, scanned, earlier []*manifest.Manifest) (err error) {
	again := byServer(scanned)
	earlier = slices.DeleteFunc(earlier, func(m *manifest.Manifest) bool { return again[m.Server] != nil })
	in.Captures, in.LeftOut, in.Finished = slices.Concat(scanned, earlier), nil, Now()
	// Each capture is let go as it is read back, so that the run is not in memory twice.
	clear(scanned)
	clear(earlier)
	present := map[string]bool{}
	for i, capture := range in.Captures {
		present[capture.Server] = true
		if in.Captures[i], err = w.Capture(runs.Listing{File: capture.FileName()}); err != nil {
			return err
		}
	}
	for i := range c.Entries {
		if name := c.Entries[i].Name; !present[name] {
			in.LeftOut = append(in.LeftOut, name)
		}
	}
	return nil
}
