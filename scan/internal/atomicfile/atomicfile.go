// Package atomicfile replaces files so that they always hold either the old content or the
// new, even after a crash or on a full disk. New content is written to a temporary file in the
// same folder, synced, and then renamed into place. A symbolic link is replaced, not followed.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	temporaryPrefix = ".partial-"
	// These describe the result of rand.Text.
	randomLength   = 26
	randomAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
)

// IsTemporary reports whether name is that of one of this package's temporary files, which a
// killed process can leave behind.
func IsTemporary(name string) bool {
	random, ok := strings.CutPrefix(name, temporaryPrefix)
	return ok && len(random) >= randomLength && strings.Trim(random, randomAlphabet) == ""
}

// Write replaces the file at path with data. An existing file keeps its mode. A new file gets
// perm, reduced by the umask.
func Write(path string, data []byte, perm fs.FileMode) error {
	file, err := Create(path, perm)
	if err != nil {
		return err
	}
	_, _ = file.Write(data) // Close reports it.
	return file.Close()
}

// A File receives the new content for a path. The path itself does not change until Close.
type File struct {
	temporary *os.File
	path      string
	batch     *Batch
	err       error
	ended     bool
}

// Create returns a File that will replace the file at path. Its mode is chosen as in Write.
func Create(path string, perm fs.FileMode) (*File, error) {
	old, err := os.Lstat(path)
	replacing := err == nil && old.Mode().IsRegular()
	if replacing {
		perm = old.Mode().Perm()
	}
	name := filepath.Join(filepath.Dir(path), temporaryPrefix+rand.Text())
	temporary, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return nil, writeError(path, err)
	}
	if replacing {
		// The umask may have removed some of the old file's permissions, so they are restored.
		// An error is ignored, because some file systems have no modes.
		_ = temporary.Chmod(perm)
	}
	return &File{temporary: temporary, path: path}, nil
}

func (f *File) Write(p []byte) (int, error) {
	n, err := f.temporary.Write(p)
	f.err = cmp.Or(f.err, writeError(f.path, err))
	return n, f.err
}

// Close moves the new content into place, unless a write failed or Abort was called. A file
// that belongs to a batch is not moved until the batch's Commit.
func (f *File) Close() error {
	switch {
	case f.ended:
	case f.err != nil:
		f.Abort()
	case f.batch != nil:
		f.ended = true
		f.batch.flush(f)
	default:
		f.ended = true
		if f.err = f.flush(true); f.err == nil {
			f.err = f.rename()
		}
		if f.err != nil {
			f.discard()
		}
	}
	return f.err
}

// Abort drops the new content. After Close it does nothing, so it can be deferred.
func (f *File) Abort() {
	if !f.ended {
		f.ended = true
		f.discard()
	}
}

func (f *File) flush(sync bool) (err error) {
	if sync {
		err = f.temporary.Sync()
	}
	return writeError(f.path, cmp.Or(err, f.temporary.Close()))
}

func (f *File) rename() error { return writeError(f.path, os.Rename(f.temporary.Name(), f.path)) }

// discard removes the temporary file. It ignores errors, because the caller reports the
// failure that led here.
func (f *File) discard() {
	_ = f.temporary.Close()
	_ = os.Remove(f.temporary.Name())
}

// writeError rewrites an error so that it names the destination, and not the temporary file.
func writeError(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	} else if cause, ok := errors.AsType[*os.LinkError](err); ok {
		err = cause.Err
	}
	return &fs.PathError{Op: "write", Path: path, Err: err}
}
