package survey

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// NoPrevious is the value of --previous that asks for no comparison with earlier runs.
const NoPrevious = "none"

// Comparison chooses the runs that a new one is compared with.
type Comparison struct {
	// Previous is the path of a run, or NoPrevious. If it is empty, the runs in the same
	// folder as the new one are used.
	Previous string

	named *runs.Run
}

// Open checks the run that Previous names, and replaces Previous with its folder. Call it
// before the new run is created, while "latest" still names the old one. out is the new run's
// folder, if that is known yet.
func (c *Comparison) Open(out string) (err error) {
	if c.Previous == "" || c.Previous == NoPrevious {
		return nil
	}
	if c.named, err = runs.Open(c.Previous); err != nil {
		return fmt.Errorf("--previous: %w", err)
	}
	c.Previous = c.named.Dir
	// A run that is compared with itself would pass --fail-on-regression whatever it held.
	if sameFolder(c.Previous, out) {
		return fmt.Errorf("--previous: %s is the run being written; name an earlier run, or choose another folder", c.Previous)
	}
	if c.named.Finished.IsZero() {
		return fmt.Errorf("--previous: %s is unfinished; finish it with scan --resume, or name another run", c.Previous)
	}
	return nil
}

// RecallForScan finds the earlier captures for a scan that writes to dir. An error means only
// that an old run is damaged, so the caller should warn and go on.
func (c *Comparison) RecallForScan(in *Inputs, dir string) error {
	earlier, err := c.earlier(in, dir)
	return errors.Join(err, in.Recall(earlier))
}

// RecallForMerge is like RecallForScan, for joined shards. If there are no earlier whole runs
// to compare with, the earlier captures that the shards stored are kept.
func (c *Comparison) RecallForMerge(in *Inputs, dir string) error {
	earlier, err := c.earlier(in, dir)
	earlier = slices.DeleteFunc(earlier, func(run *runs.Run) bool { return run.Shard != "" && run != c.named })
	if len(earlier) == 0 && c.Previous != NoPrevious {
		return err
	}
	return errors.Join(err, in.Recall(earlier))
}

func (c *Comparison) earlier(in *Inputs, dir string) ([]*runs.Run, error) {
	switch {
	case c.named != nil:
		return []*runs.Run{c.named}, nil
	case c.Previous == NoPrevious:
		return nil, nil
	}
	return in.Earlier(dir)
}

// Earlier lists the finished runs beside dir that came before the inputs and
// surveyed some of the same corpus, newest first.
func (in *Inputs) Earlier(dir string) ([]*runs.Run, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	beside, unreadable := runs.List(filepath.Dir(dir))
	known := in.known()
	return slices.DeleteFunc(beside, func(run *runs.Run) bool {
		related := slices.ContainsFunc(run.Captured, func(l runs.Listing) bool { return known[l.Server] })
		return run.Dir == dir || run.Finished.IsZero() || run.Started.After(in.Started) || !related
	}), errors.Join(unreadable...)
}

// known returns the name of every server in the corpus, whether or not it was scanned.
func (in *Inputs) known() map[string]bool {
	names := map[string]bool{}
	for _, capture := range in.Captures {
		names[capture.Server] = true
	}
	for _, name := range in.LeftOut {
		names[name] = true
	}
	return names
}

// Recall finds in earlier runs, given newest first, what the inputs are to be
// compared with: each entry's last good capture, its last failure if that came
// later, and the servers that have left the corpus. It keeps only the captures
// that differ from today's, and it keeps every opinion. The error lists the
// captures that could not be read; the others are still used.
func (in *Inputs) Recall(earlier []*runs.Run) error {
	in.Previous, in.Compared, in.Settled, in.FirstCaptured = nil, nil, nil, nil
	if len(earlier) == 0 {
		return nil
	}
	in.recallOpinions(earlier)
	searches := map[string]*search{}
	for name, today := range byServer(in.Captures) {
		searches[name] = &search{today: today}
	}
	known := in.known()
	for _, name := range slices.Concat(earlier[0].LeftOut, slices.Collect(maps.Keys(listingsByServer(earlier[0].Captured)))) {
		if !known[name] {
			searches[name] = &search{}
		}
	}
	var problems []error
	for i, run := range earlier {
		used, err := searchRun(run, searches)
		if problems = append(problems, err); used || i == 0 {
			in.Compared = append(in.Compared, run.ID)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(searches)) {
		s := searches[name]
		if len(s.found) > 0 && !unchanged(s.found, s.today) {
			in.Previous = append(in.Previous, s.found...)
		} else if s.wasInCorpus && s.today != nil {
			in.Settled = append(in.Settled, name)
		}
		if !s.foundGood && slices.ContainsFunc(s.today, succeeded) {
			in.FirstCaptured = append(in.FirstCaptured, name)
		}
	}
	return errors.Join(problems...)
}

// search is the progress of looking for one server's earlier captures.
type search struct {
	// today is nil for a server that has left the corpus.
	today, found []*manifest.Manifest
	// failed holds the file names of the entries that the last run to scan the server
	// did not capture, until a good capture of each is found.
	failed                       map[string]bool
	wasInCorpus, foundGood, done bool
}

// searchRun takes from one run what the searches still lack, and reports whether it had any.
func searchRun(run *runs.Run, searches map[string]*search) (used bool, err error) {
	for _, name := range run.LeftOut {
		if s := searches[name]; s != nil {
			s.wasInCorpus = true
		}
	}
	var problems []error
	// A run keeps a copy of the last good capture of each server that it could not
	// capture, so an outage may outlast the runs that --keep leaves.
	carried := sync.OnceValue(func() map[string][]*manifest.Manifest {
		captures, err := run.Previous()
		problems = append(problems, err)
		return byServer(slices.DeleteFunc(captures, func(m *manifest.Manifest) bool { return !succeeded(m) }))
	})
	for name, listings := range listingsByServer(run.Captured) {
		s := searches[name]
		if s == nil || s.done {
			continue
		}
		before := len(s.found)
		problems = append(problems, s.read(run, listings))
		if !s.complete() {
			s.add(slices.DeleteFunc(carried()[name], func(m *manifest.Manifest) bool { return !s.wants(m.FileName()) }))
		}
		s.wasInCorpus, s.done, used = true, s.complete(), used || len(s.found) > before
		// Captures are dropped as early as they can be, so that two whole runs are never in memory.
		if s.done && unchanged(s.found, s.today) {
			s.found = nil
		}
	}
	return used, errors.Join(problems...)
}

// read loads the server's captures that are wanted from a run. Failures count only
// in the last run that tried the server, and a cancelled capture is not a try.
func (s *search) read(run *runs.Run, listings []runs.Listing) error {
	var captures []*manifest.Manifest
	var problems []error
	isLastTry := len(s.found) == 0
	if isLastTry {
		s.failed = map[string]bool{}
	}
	for _, listing := range listings {
		wanted := s.wants(listing.File)
		if listing.Status != manifest.OK {
			if wanted = isLastTry && listing.Status != manifest.Cancelled; isLastTry {
				s.failed[listing.File] = true
			}
		}
		if !wanted {
			continue
		}
		if capture, err := run.Capture(listing); err != nil {
			problems = append(problems, err)
		} else {
			captures = append(captures, capture)
		}
	}
	s.add(captures)
	return errors.Join(problems...)
}

// wants reports whether a good capture with this file name would be of use.
func (s *search) wants(file string) bool { return !s.foundGood || s.failed[file] }

func (s *search) add(captures []*manifest.Manifest) {
	s.found = append(s.found, captures...)
	for _, capture := range captures {
		if succeeded(capture) {
			s.foundGood = true
			delete(s.failed, capture.FileName())
		}
	}
}

// complete reports whether older runs have nothing to add.
func (s *search) complete() bool { return s.today == nil || s.foundGood && len(s.failed) == 0 }

func succeeded(m *manifest.Manifest) bool { return m.Status == manifest.OK }

// recallOpinions adds the earlier runs' opinions to the inputs. That includes opinions on
// tools that are not listed today, because a server that is down may come back after the run
// that holds them has been removed.
func (in *Inputs) recallOpinions(earlier []*runs.Run) {
	own := in.Opinions
	in.Opinions = nil
	for _, run := range slices.Backward(earlier) {
		in.Opinions = MergeOpinions(in.Opinions, run.Opinions)
	}
	in.Opinions = MergeOpinions(in.Opinions, own)
}

// unchanged reports whether two sets of captures have the same versions, statuses and tools.
func unchanged(was, now []*manifest.Manifest) bool {
	return len(was) == len(now) && !slices.ContainsFunc(now, func(a *manifest.Manifest) bool {
		return !slices.ContainsFunc(was, func(b *manifest.Manifest) bool {
			return a.Version == b.Version && a.Status == b.Status && (a.Observation == nil) == (b.Observation == nil) &&
				slices.EqualFunc(a.Tools, b.Tools, func(x, y manifest.Tool) bool { return x.Raw == y.Raw })
		})
	})
}

func byServer(captures []*manifest.Manifest) map[string][]*manifest.Manifest {
	groups := map[string][]*manifest.Manifest{}
	for _, capture := range captures {
		groups[capture.Server] = append(groups[capture.Server], capture)
	}
	return groups
}

func listingsByServer(listings []runs.Listing) map[string][]runs.Listing {
	groups := map[string][]runs.Listing{}
	for _, listing := range listings {
		groups[listing.Server] = append(groups[listing.Server], listing)
	}
	return groups
}
