package survey

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// NoPrevious stands in place of a run, to ask for a comparison with nothing.
const NoPrevious = "none"

// Comparison chooses the runs that a new one is compared with.
type Comparison struct {
	// Previous names a run, or is NoPrevious, or is empty for the runs beside the new one.
	Previous string

	named *runs.Run
}

// Open must come before the new run is made, while "latest" still names the old
// one, and leaves its folder in Previous. out is the new run's, if that is known.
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

// RecallForScan gives a scan in dir what it is compared with. Its error is about
// damage to old runs, which must not cost the new one.
func (c *Comparison) RecallForScan(in *Inputs, dir string) error {
	earlier, err := c.earlier(in, dir)
	return errors.Join(err, in.Recall(earlier))
}

// RecallForMerge is RecallForScan for joined shards. What those recalled on
// their own machines stands, unless there is more to go on here.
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

// known is every server in the corpus, whether or not it was scanned.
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

// Recall takes from earlier runs, newest first, what the inputs are to be
// compared with: each server's last good captures, its last failure if that came
// later, and the servers that have left the corpus. It keeps only what differs
// from today, and all their opinions. The error lists captures that could not be read; the rest stand.
func (in *Inputs) Recall(earlier []*runs.Run) error {
	in.Previous, in.Compared, in.Settled, in.FirstCaptured = nil, nil, nil, nil
	if len(earlier) == 0 {
		return nil
	}
	in.recallOpinions(earlier)
	known, pending := in.known(), byServer(in.Captures)
	recalled, settled := map[string][]*manifest.Manifest{}, map[string]bool{}
	listed := slices.Concat(earlier[0].LeftOut, slices.Collect(maps.Keys(listingsByServer(earlier[0].Captured))))
	removed := map[string]bool{}
	for _, name := range listed {
		if !known[name] {
			removed[name] = true
		}
	}
	var problems []error
	for i, run := range earlier {
		for _, name := range run.LeftOut {
			settled[name] = true
		}
		used := i == 0
		for name, listings := range listingsByServer(run.Captured) {
			if !removed[name] && pending[name] == nil {
				continue
			}
			delete(removed, name)
			settled[name] = true
			found, good, err := readServer(run, listings, len(recalled[name]) == 0)
			problems, used = append(problems, err), used || len(found) > 0
			recalled[name] = append(recalled[name], found...)
			if good {
				// Dropped here rather than at the end, so that two whole runs are never in memory.
				if unchanged(recalled[name], pending[name]) {
					delete(recalled, name)
				}
				delete(pending, name)
			}
		}
		if used {
			in.Compared = append(in.Compared, run.ID)
		}
		if len(pending)+len(removed) == 0 {
			break
		}
	}
	for _, name := range slices.Sorted(maps.Keys(recalled)) {
		if len(recalled[name]) > 0 && !unchanged(recalled[name], pending[name]) {
			in.Previous = append(in.Previous, recalled[name]...)
			delete(settled, name)
		}
	}
	scanned := byServer(in.Captures)
	maps.DeleteFunc(settled, func(name string, _ bool) bool { return scanned[name] == nil })
	in.Settled = slices.Sorted(maps.Keys(settled))
	for _, name := range slices.Sorted(maps.Keys(pending)) {
		if slices.ContainsFunc(pending[name], func(m *manifest.Manifest) bool { return m.Status == manifest.OK }) {
			in.FirstCaptured = append(in.FirstCaptured, name)
		}
	}
	return errors.Join(problems...)
}

// recallOpinions keeps those on tools that are not listed today as well, since a
// server that is out may come back after the run that has them is pruned.
func (in *Inputs) recallOpinions(earlier []*runs.Run) {
	own := in.Opinions
	in.Opinions = nil
	for _, run := range slices.Backward(earlier) {
		in.Opinions = MergeOpinions(in.Opinions, run.Opinions)
	}
	in.Opinions = MergeOpinions(in.Opinions, own)
}

// readServer loads one server's captures from a run. A cancelled one tells nothing of the server.
func readServer(run *runs.Run, listings []runs.Listing, failuresToo bool) (found []*manifest.Manifest, good bool, err error) {
	for _, listing := range listings {
		if listing.Status == manifest.OK || failuresToo && listing.Status != manifest.Cancelled {
			capture, err := run.Capture(listing)
			if err != nil {
				return found, good, err
			}
			found, good = append(found, capture), good || capture.Status == manifest.OK
		}
	}
	return found, good, nil
}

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
