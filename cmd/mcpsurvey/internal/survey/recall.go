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
	if SamePath(c.Previous, out) {
		return fmt.Errorf("--previous: %s is the run being written; name an earlier run, or choose another folder", c.Previous)
	}
	if c.named.Finished.IsZero() {
		return fmt.Errorf("--previous: %s is unfinished; finish it with scan --resume, or name another run", c.Previous)
	}
	return nil
}

// RecallForScan adds the earlier captures to the index of a scan that writes to dir. An error
// means only that an old run is damaged, so the caller should warn and go on.
func (c *Comparison) RecallForScan(x Index, dir string) (Index, error) {
	earlier, err := c.earlier(x, dir)
	x, recallErr := recall(x, earlier)
	return x, errors.Join(err, recallErr)
}

// RecallForMerge is like RecallForScan, for joined shards. If there are no earlier whole runs
// to compare with, the earlier captures that the shards stored are kept.
func (c *Comparison) RecallForMerge(x Index, dir string) (Index, error) {
	earlier, err := c.earlier(x, dir)
	earlier = slices.DeleteFunc(earlier, func(run *runs.Run) bool { return run.Shard != "" && run != c.named })
	if len(earlier) == 0 && c.Previous != NoPrevious {
		return x, err
	}
	x, recallErr := recall(x, earlier)
	return x, errors.Join(err, recallErr)
}

// earlier lists the runs to compare with, newest first. Unless Previous says otherwise, they
// are the finished runs in dir's parent folder that began before x and share a server with its
// corpus.
func (c *Comparison) earlier(x Index, dir string) ([]*runs.Run, error) {
	switch {
	case c.named != nil:
		return []*runs.Run{c.named}, nil
	case c.Previous == NoPrevious:
		return nil, nil
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	beside, unreadable := runs.ListWithoutOpinions(filepath.Dir(dir))
	known := x.known()
	return slices.DeleteFunc(beside, func(run *runs.Run) bool {
		related := slices.ContainsFunc(run.Captured, func(l runs.Listing) bool { return known[l.Server] })
		return run.Dir == dir || run.Finished.IsZero() || run.Started.After(x.Started) || !related
	}), errors.Join(unreadable...)
}

// known returns the name of every server in the corpus, whether or not it was scanned.
func (x Index) known() map[string]bool {
	names := setOf(x.LeftOut)
	for _, c := range x.captures {
		names[c.Server] = true
	}
	return names
}

// recall finds in earlier runs, given newest first, what the survey is to be
// compared with: each entry's last good capture, its last failure if that came
// later, and the servers that have left the corpus. It keeps only the captures
// that differ from today's, and it keeps every opinion. The error lists the
// captures that could not be read; the others are still used.
func recall(x Index, earlier []*runs.Run) (Index, error) {
	x.previous, x.Compared, x.Settled, x.FirstCaptured = nil, nil, nil, nil
	if len(earlier) == 0 {
		return x, nil
	}
	// The opinions on tools that are not listed today are kept too, because a server that is
	// down may come back after the run that holds them has been removed.
	problems := []error{inheritOpinions(x.Record, earlier)}
	searches := map[string]*search{}
	for name, today := range byServer(x.captures) {
		searches[name] = &search{today: today}
	}
	known := x.known()
	for _, name := range slices.Concat(earlier[0].LeftOut, slices.Collect(maps.Keys(listingsByServer(earlier[0].Captured)))) {
		if !known[name] {
			searches[name] = &search{}
		}
	}
	for i, run := range earlier {
		used, err := searchRun(run, searches)
		if problems = append(problems, err); used || i == 0 {
			x.Compared = append(x.Compared, run.ID)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(searches)) {
		s := searches[name]
		if len(s.found) > 0 && !unchanged(s.found, s.today) {
			x.previous = append(x.previous, s.found...)
		} else if s.wasInCorpus && s.today != nil {
			x.Settled = append(x.Settled, name)
		}
		if !s.foundGood && slices.ContainsFunc(s.today, succeeded) {
			x.FirstCaptured = append(x.FirstCaptured, name)
		}
	}
	return x, errors.Join(problems...)
}

// search is the progress of looking for one server's earlier captures.
type search struct {
	// today is nil for a server that has left the corpus.
	today, found []capture
	// failed holds the file names of the entries that the last run to scan the server
	// did not capture, until a good capture of each is found.
	failed                       map[string]bool
	wasInCorpus, foundGood, done bool
}

// searchRun looks in one run for the captures that the searches still need, and reports
// whether it found any.
func searchRun(run *runs.Run, searches map[string]*search) (used bool, err error) {
	for _, name := range run.LeftOut {
		if s := searches[name]; s != nil {
			s.wasInCorpus = true
		}
	}
	var problems []error
	// When a run fails to capture a server, it stores a copy of that server's last good
	// capture. The copy is still there after --keep has removed the run that it came from.
	carried := sync.OnceValue(func() map[string][]capture {
		_, files, findErr := run.Files()
		captures, err := indexFiles(files)
		problems = append(problems, findErr, err)
		return byServer(slices.DeleteFunc(captures, func(c capture) bool { return !succeeded(c) }))
	})
	for name, listings := range listingsByServer(run.Captured) {
		s := searches[name]
		if s == nil || s.done {
			continue
		}
		before := len(s.found)
		problems = append(problems, s.read(run, listings))
		if !s.complete() {
			s.add(slices.DeleteFunc(carried()[name], func(c capture) bool { return !s.wants(c.File) }))
		}
		s.wasInCorpus, s.done, used = true, s.complete(), used || len(s.found) > before
	}
	return used, errors.Join(problems...)
}

// read loads the captures that the search needs from a run. A failed capture is needed only
// from the most recent run that tried the server. A cancelled capture does not count as a try.
func (s *search) read(run *runs.Run, listings []runs.Listing) error {
	var captures []capture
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
		if m, err := run.Capture(listing); err != nil {
			problems = append(problems, err)
		} else {
			captures = append(captures, stored(m))
		}
	}
	s.add(captures)
	return errors.Join(problems...)
}

// wants reports whether a good capture with this file name would be of use.
func (s *search) wants(file string) bool { return !s.foundGood || s.failed[file] }

func (s *search) add(captures []capture) {
	s.found = append(s.found, captures...)
	for _, c := range captures {
		if succeeded(c) {
			s.foundGood = true
			delete(s.failed, c.File)
		}
	}
}

// complete reports whether older runs have nothing to add.
func (s *search) complete() bool { return s.today == nil || s.foundGood && len(s.failed) == 0 }

func succeeded(c capture) bool { return c.Status == manifest.OK }

// unchanged reports whether two sets of captures have the same versions, statuses and tools.
func unchanged(was, now []capture) bool {
	return len(was) == len(now) && !slices.ContainsFunc(now, func(a capture) bool {
		return !slices.ContainsFunc(was, func(b capture) bool {
			return a.version == b.version && a.Status == b.Status && a.contents == b.contents
		})
	})
}

func listingsByServer(listings []runs.Listing) map[string][]runs.Listing {
	groups := map[string][]runs.Listing{}
	for _, listing := range listings {
		groups[listing.Server] = append(groups[listing.Server], listing)
	}
	return groups
}
