package runs

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// runEntries are the names at the top of a run folder.
func runEntries() []string {
	return []string{"servers", "charts", "badges", "parquet", capturesDir, previousDir, "report.json", "scorecard.md", "scorecard.xlsx", "index.html", recordFile}
}

func firstPresent(dir string, names []string) string {
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return name
		}
	}
	return ""
}

// discard removes the files that mcpsurvey wrote in the run's folder. The record is removed
// last, so that an interrupted removal can be repeated.
func (r *Run) discard() error {
	ours, _ := readLedger(r.Dir)
	ours.recogniseReports(r.Dir, ".", true)
	maps.Copy(ours, r.storedCaptures(nil))
	ours.addTemporaries(r.Dir, append(ours.folders(), capturesDir, previousDir))
	if err := removeFiles(r.Dir, ours); err != nil {
		return err
	}
	return removeFiles(r.Dir, fileSet{ledgerFile: true, recordFile: true})
}

// wasRenamed reports whether a user has copied or moved the run to another name, which is
// taken as a wish to keep it.
func (r *Run) wasRenamed() bool {
	name := filepath.Base(r.Dir)
	return r.ID != name && !strings.HasSuffix(r.ID, "Z-"+name)
}

// Prune removes the oldest of the runs beside this one until keep are left, this
// one among them, and returns their folders. Each shard is counted separately, so
// that the parts of one scan do not push each other out.
//
// It spares runs that are in use, renamed or newer than this one, and any file of
// the user's inside a run. It also spares a run that has the last good capture of
// a server in the corpus, because the next scan of that server is compared with it.
func (w *Writer) Prune(keep int) (removed []string, err error) {
	dir, err := filepath.Abs(w.Dir)
	if err != nil {
		return nil, err
	}
	all, _ := ListWithoutOpinions(filepath.Dir(dir)) // A run that cannot be read may not be ours, so it stays.
	shards := map[string][]*Run{w.Shard: {&w.Run}}
	for _, run := range all {
		if run.Dir != dir && !run.Started.After(w.Started) && !run.wasRenamed() {
			shards[run.Shard] = append(shards[run.Shard], run)
		}
	}
	for _, shard := range slices.Sorted(maps.Keys(shards)) {
		for _, run := range w.surplus(shards[shard], keep) {
			old, err := lock(run.Dir)
			if err != nil {
				continue
			}
			if err := errors.Join(run.discard(), old.Close(), os.Remove(filepath.Join(run.Dir, lockFile))); err != nil {
				return removed, err
			}
			_ = os.Remove(run.Dir) // This fails, as it should, if files of the user's are left.
			removed = append(removed, run.Dir)
		}
	}
	return removed, nil
}

// surplus returns the runs after the first keep, less those that have a good
// capture of one of r's servers which no newer run has.
func (r *Run) surplus(newestFirst []*Run, keep int) (surplus []*Run) {
	if len(newestFirst) <= keep {
		return nil
	}
	lacking := map[string]bool{}
	for _, listing := range r.Captured {
		lacking[listing.Server] = true
	}
	for _, name := range r.LeftOut {
		lacking[name] = true
	}
	for i, run := range newestFirst {
		before := len(lacking)
		run.strikeGoodCaptures(lacking)
		if i >= keep && len(lacking) == before && run != r {
			surplus = append(surplus, run)
		}
	}
	return surplus
}

// strikeGoodCaptures deletes from servers those that the run has a good capture
// of, whether it made that capture or keeps a copy of an earlier run's.
func (r *Run) strikeGoodCaptures(servers map[string]bool) {
	if r.Finished.IsZero() {
		return // Nothing is compared with an unfinished run.
	}
	for _, listing := range r.Captured {
		if listing.Status == manifest.OK {
			delete(servers, listing.Server)
		}
	}
	if len(servers) == 0 {
		return
	}
	copies, _ := r.Previous() // A copy that cannot be read is not a good capture.
	for _, capture := range copies {
		if capture.Status == manifest.OK {
			delete(servers, capture.Server)
		}
	}
}
