package atomicfile

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"
)

const (
	// Files are synced concurrently, because overlapping syncs share one commit of the file
	// system's journal.
	syncsAtOnce = 16
	// With more files than this, one sync of the whole file system is cheaper than a sync of
	// each file.
	maxSyncedAlone = 256
)

// A Batch replaces a set of files in one folder tree. No file is replaced until all have been
// written. Create, and the methods of different files, may be called concurrently.
type Batch struct {
	flushes errgroup.Group

	mu     sync.Mutex
	files  []*File
	closed map[*File]bool
}

// NewBatch returns a batch that must be ended by Commit or Abort.
func NewBatch() *Batch {
	b := &Batch{closed: map[*File]bool{}}
	b.flushes.SetLimit(syncsAtOnce)
	return b
}

// Create adds a file to the batch. Its mode is chosen as in Write.
func (b *Batch) Create(path string, perm fs.FileMode) (*File, error) {
	file, err := Create(path, perm)
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	file.batch, b.files = b, append(b.files, file)
	return file, nil
}

func (b *Batch) flush(f *File) {
	b.mu.Lock()
	b.closed[f] = true
	alone := !b.syncsTogether()
	b.mu.Unlock()
	b.flushes.Go(func() error { return f.flush(alone) })
}

func (b *Batch) syncsTogether() bool { return canSyncFileSystem && len(b.closed) > maxSyncedAlone }

// Commit puts every file in place, provided that each was written and closed.
func (b *Batch) Commit() error {
	defer b.Abort()
	if err := b.flushes.Wait(); err != nil {
		return err
	}
	for _, file := range b.files {
		if file.err != nil {
			return file.err
		} else if !b.closed[file] {
			return fmt.Errorf("%s was not finished", file.path)
		}
	}
	if b.syncsTogether() {
		if err := syncFileSystem(filepath.Dir(b.files[0].path)); err != nil {
			return err
		}
	}
	for ; len(b.files) > 0; b.files = b.files[1:] {
		if err := b.files[0].rename(); err != nil {
			return err
		}
	}
	return nil
}

// Abort drops the files that are not in place. It can be deferred.
func (b *Batch) Abort() {
	_ = b.flushes.Wait() // The content is being dropped.
	for _, file := range b.files {
		file.discard()
	}
	b.files = nil
}
