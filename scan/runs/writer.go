package runs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/atomicfile"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const lockFile = ".lock"

// Writer is a run folder that this process alone may write, until Close.
type Writer struct {
	Run
	lock *flock.Flock
}

// CreateOptions say where a new run goes.
type CreateOptions struct {
	// Dir is the run's folder. If it is empty, the folder is made under Parent,
	// named after the start time, and noted in Parent's "latest" file.
	Dir, Parent string
	// Overwrite allows Dir to hold a run already, which is then discarded.
	Overwrite bool
}

// Create starts a run with the given record, to which it adds an id.
func Create(record Record, o CreateOptions) (w *Writer, err error) {
	record.FormatVersion, record.Producer = FormatVersion, producer
	record.ID = record.Started.UTC().Format("20060102T150405Z")
	dir := o.Dir
	if dir == "" {
		if dir, err = freshDir(o.Parent, record.ID); err != nil {
			return nil, err
		}
		record.ID = filepath.Base(dir)
	} else if absolute, err := filepath.Abs(dir); err == nil {
		// Shards start in the same second, and their ids must differ.
		record.ID += "-" + filepath.Base(absolute)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	// The folder is checked before it is locked too, so that no lock file is left in a folder
	// that is not ours.
	if _, err := runToReplace(dir, true); err != nil {
		return nil, err
	}
	if w, err = lock(dir); err != nil {
		return nil, err
	}
	w.Record = record
	if err = w.claim(o.Overwrite); err == nil {
		err = w.SaveRecord()
	}
	if err == nil && o.Dir == "" {
		err = noteLatest(o.Parent, record.ID)
	}
	if err != nil {
		err = errors.Join(err, w.Close())
		if o.Dir == "" {
			// This call made the folder. Pruning would never remove it, since it may have no
			// record.
			_ = os.RemoveAll(dir)
		}
		return nil, err
	}
	return w, nil
}

// noteLatest writes the run's id into the "latest" file. It refuses to replace a file that
// holds anything but a run's name, since that file is the user's.
func noteLatest(parent, id string) error {
	file := filepath.Join(parent, latestFile)
	if old, err := os.ReadFile(file); err == nil && len(strings.Fields(string(old))) > 1 {
		if _, err := Open(file); err != nil {
			return fmt.Errorf("%s does not name a run, and a scan would replace it; move it away, or name a folder with --out", file)
		}
	}
	return writeFile(file, []byte(id+"\n"))
}

func freshDir(parent, name string) (string, error) {
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return "", err
	}
	dir := filepath.Join(parent, name)
	for n := 2; ; n++ {
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
		dir = filepath.Join(parent, fmt.Sprint(name, "-", n))
	}
}

// runToReplace returns the run in dir, if there is one, or the reason why a new
// run cannot go there.
func runToReplace(dir string, overwrite bool) (*Run, error) {
	old, err := Open(dir)
	if err != nil && !errors.Is(err, ErrNotRun) {
		// The record cannot be read and may be another program's, so the folder is replaced
		// only if something else shows it to be ours.
		damaged := &Run{Dir: dir}
		if startHolds(filepath.Join(dir, recordFile), `"producer": "`+producer+`"`) || len(damaged.storedCaptures(nil)) > 0 {
			old = damaged
		}
	}
	if old == nil {
		if name := firstPresent(dir, runEntries()); name != "" {
			return nil, fmt.Errorf("%s holds %s, which a run would replace; choose an empty folder", dir, name)
		}
	} else if !overwrite {
		return nil, fmt.Errorf("%s already holds a run; choose another folder, replace it with --overwrite, or finish it with scan --resume", dir)
	}
	return old, nil
}

func (w *Writer) claim(overwrite bool) error {
	old, err := runToReplace(w.Dir, overwrite)
	if old == nil {
		return err
	}
	return old.discard()
}

// Reopen locks an existing run, to finish it or to rewrite its reports.
func Reopen(path string) (*Writer, error) {
	run, err := Open(path)
	if err != nil {
		return nil, err
	}
	return run.reopen()
}

// ReopenWhenFree is Reopen for a run that is open for reading. It waits for
// another writer of the run until ctx ends.
func (r *Run) ReopenWhenFree(ctx context.Context) (*Writer, error) {
	for {
		w, err := r.reopen()
		if !errors.Is(err, errLocked) || ctx.Err() != nil {
			return w, err
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (r *Run) reopen() (*Writer, error) {
	w, err := lock(r.Dir)
	if err != nil {
		return nil, err
	}
	// Whoever held the lock may have changed the record since it was read.
	current, err := Open(r.Dir)
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	w.Run = *current
	return w, nil
}

var errLocked = errors.New("is being written by another mcpsurvey; wait for it, or choose another folder")

// lock takes the run's lock without waiting. The system releases the lock if the process dies,
// so it is never stale.
func lock(dir string) (*Writer, error) {
	l := flock.New(filepath.Join(dir, lockFile), flock.SetPermissions(0o666))
	if held, err := l.TryLock(); err != nil {
		return nil, err
	} else if !held {
		return nil, fmt.Errorf("%s %w", dir, errLocked)
	}
	return &Writer{Run: Run{Dir: dir}, lock: l}, nil
}

// Close releases the folder.
func (w *Writer) Close() error { return w.lock.Close() }

// SaveRecord writes run.json.
func (w *Writer) SaveRecord() error {
	record := w.Record
	if dir := record.Settings.WorkDir; dir != "" {
		record.Settings.WorkDir = relativeTo(w.Dir, realPath(dir))
	}
	data, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(w.Dir, recordFile), append(data, '\n'))
}

// Save writes one capture. It may be called concurrently.
func (w *Writer) Save(m *manifest.Manifest) error { return w.SaveAll([]*manifest.Manifest{m}) }

// SaveAll writes captures, faster than one Save for each.
func (w *Writer) SaveAll(captures []*manifest.Manifest) error { return w.SaveFiles(inMemory(captures)) }

// SaveFiles is SaveAll for captures that need not all be in memory at once.
func (w *Writer) SaveFiles(captures []File) error {
	return w.save(capturesDir, captures, func(l Listing) string { return l.File })
}

func inMemory(captures []*manifest.Manifest) (files []File) {
	for _, m := range captures {
		files = append(files, File{Listing{m.Server, m.Status, m.FileName()}, func() (*manifest.Manifest, error) { return m, nil }})
	}
	return files
}

func (w *Writer) save(folder string, captures []File, name func(Listing) string) error {
	if len(captures) == 0 {
		return nil
	}
	dir := filepath.Join(w.Dir, folder)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	batch := atomicfile.NewBatch()
	defer batch.Abort()
	var savers errgroup.Group
	savers.SetLimit(runtime.GOMAXPROCS(0))
	for _, capture := range captures {
		savers.Go(func() error {
			m, err := capture.Read()
			if err != nil {
				return err
			}
			data, err := m.Encode()
			if err != nil {
				return err
			}
			file, err := batch.Create(filepath.Join(dir, name(capture.Listing)), 0o666)
			if err != nil {
				return err
			}
			_, _ = file.Write(data) // Close reports it.
			return file.Close()
		})
	}
	if err := savers.Wait(); err != nil {
		return err
	}
	return batch.Commit()
}

// previousName is the file name of a capture that is kept from an earlier run. It includes the
// status, so that a server's last failure can be kept beside its last good capture.
func previousName(l Listing) string { return string(l.Status) + "." + l.File }

// Finish records that the given captures, which must be saved already, are the whole run. It
// also stores previous, which are the earlier captures to compare them with.
func (w *Writer) Finish(captures, previous []*manifest.Manifest) error {
	return w.FinishFiles(inMemory(captures), inMemory(previous))
}

// FinishFiles is Finish for captures that need not all be in memory at once.
func (w *Writer) FinishFiles(captures, previous []File) error {
	if err := w.save(previousDir, previous, previousName); err != nil {
		return err
	}
	keep := fileSet{}
	var listings []Listing
	for _, capture := range captures {
		listings = append(listings, capture.Listing)
		keep[capturesDir+"/"+capture.File] = true
	}
	for _, capture := range previous {
		keep[previousDir+"/"+previousName(capture.Listing)] = true
	}
	// A retry can give a capture another file name, as when "latest" is resolved to a version,
	// so the old file must go.
	stale := w.storedCaptures(keep)
	stale.addTemporaries(w.Dir, []string{".", capturesDir, previousDir})
	if err := removeFiles(w.Dir, stale); err != nil {
		return err
	}
	slices.SortFunc(listings, func(a, b Listing) int { return strings.Compare(a.File, b.File) })
	w.Captured = listings
	return w.SaveRecord()
}
