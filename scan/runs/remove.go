package runs

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

// discard removes what we wrote in the run's folder. The record goes last, so
// that a removal that is cut short can be done again.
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

// wasRenamed is true of a run that a user has copied or moved to another name, as to keep it.
func (r *Run) wasRenamed() bool {
	name := filepath.Base(r.Dir)
	return r.ID != name && !strings.HasSuffix(r.ID, "Z-"+name)
}

// Prune removes the oldest of the runs beside this one until keep are left, this
// one among them, and returns their folders. Each shard is counted on its own,
// or the parts of one scan would push each other out. It spares runs that are in
// use, renamed or newer than this one, and any file of the user's inside a run.
func (w *Writer) Prune(keep int) (removed []string, err error) {
	dir, err := filepath.Abs(w.Dir)
	if err != nil {
		return nil, err
	}
	all, _ := List(filepath.Dir(dir)) // What cannot be read is not known to be ours.
	older := slices.DeleteFunc(all, func(r *Run) bool { return r.Dir == dir || r.Started.After(w.Started) || r.wasRenamed() })
	seen := map[string]int{w.Shard: 1}
	for _, run := range older {
		if seen[run.Shard]++; seen[run.Shard] <= keep {
			continue
		}
		old, err := lock(run.Dir)
		if err != nil {
			continue
		}
		if err := errors.Join(run.discard(), old.Close(), os.Remove(filepath.Join(run.Dir, lockFile))); err != nil {
			return removed, err
		}
		_ = os.Remove(run.Dir) // It fails, as it should, if the user's files are left.
		removed = append(removed, run.Dir)
	}
	return removed, nil
}
