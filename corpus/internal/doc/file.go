package doc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// EditFile locks the file at path, reads it, and replaces it with what edit
// returns. It waits for other programs that edit the file in this way, so that
// neither undoes the other's work. The file keeps its owner and its mode, and a
// link to it stays a link.
//
// A file that does not exist is read as nil. If edit returns nil, nothing is
// written. Edit is called again if a person saves the file in the meantime.
func EditFile(ctx context.Context, path string, edit func(saved []byte) ([]byte, error)) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	unlock, err := lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	for ctx.Err() == nil {
		saved, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		edited, err := edit(saved)
		if err != nil || edited == nil || bytes.Equal(edited, saved) {
			return err
		}
		// A text editor takes no lock, so the file is checked for changes first. If it cannot
		// be read now, the next pass of the loop returns the error.
		if now, _ := os.ReadFile(path); bytes.Equal(now, saved) && ctx.Err() == nil {
			return replace(path, edited)
		}
	}
	return ctx.Err()
}

// lock takes a lock on a file beside path, because path itself is about to be
// replaced. That file exists only while the lock is held.
func lock(ctx context.Context, path string) (unlock func(), err error) {
	name := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".lock")
	for {
		l := flock.New(name, flock.SetPermissions(0o666))
		if _, err := l.TryLockContext(ctx, 20*time.Millisecond); err != nil {
			return nil, fmt.Errorf("cannot lock %s for editing: %w", path, err)
		}
		held, err := l.Stat()
		if err != nil {
			return nil, errors.Join(err, l.Close())
		}
		if named, err := os.Stat(name); err == nil && os.SameFile(held, named) {
			return func() {
				_ = os.Remove(name) // Windows refuses, and the file that stays does no harm.
				_ = l.Close()
			}, nil
		}
		// The last holder removed the file after we had opened it, so this lock keeps nobody out.
		_ = l.Close()
	}
}

// replace writes a temporary file and renames it, so that a crash or a full disk
// leaves the old content whole.
func replace(path string, content []byte) error {
	old, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return os.WriteFile(path, content, 0o666)
	} else if err != nil {
		return err
	}
	// A rename would succeed on a file that this user may not write.
	writable, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		err = writable.Close()
	}
	if errors.Is(err, fs.ErrPermission) || old.Mode()&0o222 == 0 {
		return fmt.Errorf("%s is read-only, so it was left as it is; make it writable, or name another file", path)
	} else if err != nil {
		return err
	}

	temporary, err := os.CreateTemp(filepath.Dir(path), ".partial-")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	sameOwner := giveToOwnerOf(old, temporary)
	_ = temporary.Chmod(old.Mode().Perm()) // A file system without modes refuses, and loses nothing.
	_, err = temporary.Write(content)
	if err = errors.Join(err, temporary.Sync(), temporary.Close()); err != nil {
		return fmt.Errorf("cannot write %s, so it was left as it is: %w", path, err)
	}
	if sameOwner {
		return os.Rename(temporary.Name(), path)
	}
	// Only root can give a file away, so a colleague's file is rewritten in place.
	// The temporary file has shown that the disk has room.
	if err := os.Remove(temporary.Name()); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o666)
}
