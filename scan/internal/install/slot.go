package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/atomicfile"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const (
	recordFormat = 1
	recordFile   = "install.json"
	useLock      = "use.lock"
	buildLock    = "build.lock"
	lockRetry    = 25 * time.Millisecond
)

// A record describes a slot's content. It is written last and removed first,
// so a slot without one holds nothing usable. Its modification time is the
// slot's last use.
type record struct {
	Format   int    `json:"format_version"`
	Version  string `json:"version,omitempty"`
	TreeHash string `json:"tree_hash,omitempty"`
	// Copy is a random name that differs for each install, even of the same tree.
	Copy    string           `json:"copy,omitempty"`
	Bytes   int64            `json:"bytes"`
	Files   int              `json:"files,omitempty"`
	Release manifest.Release `json:"release,omitzero"`
	Image   imageConfig      `json:"image,omitzero"`
	// Programs maps the package's own commands to slash paths in its tree.
	Programs map[string]string `json:"programs,omitempty"`
	// Addons are the folders of npm packages that have native code to compile.
	Addons []string `json:"addons,omitempty"`
	// Built says that part of the tree was built from source.
	Built bool `json:"built,omitempty"`
	// Interpreter is the Python outside the cache that the install cannot run without.
	Interpreter string `json:"interpreter,omitempty"`
	// Needs takes the place of Interpreter in older records. A wheel could choose its value, and
	// with it the folders that the server sees, so such a package is installed again.
	Needs string `json:"needs,omitempty"`
}

// A slot is a folder of the cache that is evicted as a whole. Everyone who uses it holds a
// shared lock, and eviction takes that lock exclusively. The system releases the locks of a
// process that dies.
type slot struct {
	dir  string
	lock *flock.Flock
}

// hold creates the slot if need be, and keeps it from eviction until release.
func hold(ctx context.Context, dir string) (slot, error) {
	for {
		if err := os.MkdirAll(dir, 0o700); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			return slot{}, err
		}
		s := slot{dir, flock.New(filepath.Join(dir, useLock))}
		locked, err := s.lock.TryRLock()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return slot{}, fmt.Errorf("locking the install cache: %w", err)
		}
		if locked && s.current() {
			return s, nil
		}
		s.release()
		select {
		case <-ctx.Done():
			return slot{}, ctx.Err()
		case <-time.After(lockRetry):
		}
	}
}

// current reports whether the locked file is still the slot's: an eviction may
// have unlinked it between opening and locking.
func (s slot) current() bool {
	held, err := s.lock.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(s.lock.Path())
	return err == nil && os.SameFile(held, named)
}

func (s slot) release() { _ = s.lock.Close() }

func (s slot) tree() string { return filepath.Join(s.dir, "tree") }

func readRecord(dir string) (record, bool) {
	var r record
	data, err := os.ReadFile(filepath.Join(dir, recordFile))
	if err != nil || json.Unmarshal(data, &r) != nil {
		return record{}, false
	}
	return r, r.Format == recordFormat
}

// installed returns the record of a whole install that can still be launched.
func (s slot) installed() (record, bool) {
	r, ok := readRecord(s.dir)
	ok = ok && exists(s.tree()) && r.Needs == "" && (r.Interpreter == "" || exists(r.Interpreter))
	for _, program := range r.Programs {
		ok = ok && exists(filepath.Join(s.tree(), program))
	}
	return r, ok
}

// discardIfDamaged removes the record of an install that has lost files, unless
// another scanner has installed it again since.
func (s slot) discardIfDamaged(r record) bool {
	if _, files := diskUsage(s.tree()); files >= r.Files {
		return false
	}
	if now, _ := readRecord(s.dir); now.Copy == r.Copy {
		_ = os.Remove(filepath.Join(s.dir, recordFile)) // If this fails, so does the next launch.
	}
	return true
}

func (s slot) write(r record) error {
	r.Format = recordFormat
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(s.dir, recordFile), append(data, '\n'), 0o600)
}

// touch marks the slot as just used. If that fails, the slot is only evicted sooner.
func (s slot) touch() {
	_ = os.Chtimes(filepath.Join(s.dir, recordFile), time.Time{}, time.Now())
}

// empty removes everything but the locks.
func (s slot) empty() error {
	if err := os.RemoveAll(filepath.Join(s.dir, recordFile)); err != nil {
		return err
	}
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if name := entry.Name(); name != useLock && name != buildLock {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.dir, name)))
		}
	}
	return err
}

// evict removes the slot at dir, and reports whether it did. It keeps a slot that is in use.
// It also keeps one for which spare returns true, and it calls spare with the slot locked.
func evict(dir string, spare func() bool) bool {
	// The lock file is opened without O_CREATE, so a folder that is not a slot is left alone.
	s := slot{dir, flock.New(filepath.Join(dir, useLock), flock.SetFlag(os.O_RDWR))}
	defer s.release()
	if locked, _ := s.lock.TryLock(); !locked || !s.current() || spare() || s.empty() != nil {
		return false
	}
	// These removals fail on systems that cannot remove open files, or if another scanner has
	// just taken the slot. In both cases an empty slot stays behind, which is harmless.
	_ = os.Remove(filepath.Join(dir, buildLock))
	_ = os.Remove(s.lock.Path())
	_ = os.Remove(dir)
	return true
}
