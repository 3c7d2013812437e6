package runs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/atomicfile"
)

func reportDirs() []string { return []string{"servers", "charts", "badges", "parquet"} }

// runEntries are the names in a run folder that belong to us. The record is
// last, so that a removal that is cut short can be done again.
func runEntries() []string {
	return append(reportDirs(), capturesDir, previousDir, "report.json", "scorecard.md", "scorecard.xlsx", "index.html", recordFile)
}

func firstPresent(dir string, names []string) string {
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return name
		}
	}
	return ""
}

// sweep removes from each subfolder the files of our kinds that keep does not
// list, and anything left half written.
func sweep(root string, subfolders []string, keep map[string]bool) error {
	for _, sub := range append(subfolders, ".") {
		entries, err := os.ReadDir(filepath.Join(root, sub))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, entry := range entries {
			name := entry.Name()
			ours := sub != "." && slices.Contains([]string{".json", ".md", ".svg", ".parquet"}, filepath.Ext(name))
			if entry.Type().IsRegular() && (ours && !keep[sub+"/"+name] || atomicfile.IsTemporary(name)) {
				if err := os.Remove(filepath.Join(root, sub, name)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func discard(dir string) error {
	for _, name := range runEntries() {
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return sweep(dir, nil, nil)
}

// Prune removes the oldest of the runs beside this one until keep are left, this
// one among them, and returns their folders. Each shard is counted on its own,
// or the parts of one scan would push each other out. It spares runs that are in
// use or newer than this one, and any file of the user's inside a run.
func (w *Writer) Prune(keep int) (removed []string, err error) {
	dir, err := filepath.Abs(w.Dir)
	if err != nil {
		return nil, err
	}
	all, _ := List(filepath.Dir(dir)) // What cannot be read is not known to be ours.
	older := slices.DeleteFunc(all, func(r *Run) bool { return r.Dir == dir || r.Started.After(w.Started) })
	seen := map[string]int{w.Shard: 1}
	for _, run := range older {
		if seen[run.Shard]++; seen[run.Shard] <= keep {
			continue
		}
		old, err := lock(run.Dir)
		if err != nil {
			continue
		}
		if err := errors.Join(discard(run.Dir), old.Close(), os.Remove(filepath.Join(run.Dir, lockFile))); err != nil {
			return removed, err
		}
		_ = os.Remove(run.Dir) // It fails, as it should, if the user's files are left.
		removed = append(removed, run.Dir)
	}
	return removed, nil
}
