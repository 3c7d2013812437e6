// Package atomicfile replaces files so that a reader, a crash or a full disk
// finds the old content or the new, never a part. New content is written to a
// temporary file beside its place, synced, and then renamed. A link is replaced,
// not followed.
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

// IsTemporary reports whether name is that of a file that a killed writer left.
func IsTemporary(name string) bool {
	random, ok := strings.CutPrefix(name, temporaryPrefix)
	return ok && len(random) >= randomLength && strings.Trim(random, randomAlphabet) == ""
}

// Write replaces the file at path with data. A file that exists keeps its mode,
// and a new one gets perm, less the umask.
func Write(path string, data []byte, perm fs.FileMode) error {
	file, err := Create(path, perm)
	if err != nil {
		return err
	}
	_, _ = file.Write(data) // Close reports it.
	return file.Close()
}

// File is new content on its way to a path.
type File struct {
	temporary *os.File
	path      string
	batch     *Batch
	err       error
	ended     bool
}

// Create starts to replace the file at path. Modes are as for Write.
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
		// The umask may have narrowed it. A file system without modes refuses, and loses nothing.
		_ = temporary.Chmod(perm)
	}
	return &File{temporary: temporary, path: path}, nil
}

func (f *File) Write(p []byte) (int, error) {
	n, err := f.temporary.Write(p)
	f.err = cmp.Or(f.err, writeError(f.path, err))
	return n, f.err
}

// Close puts the content in place, unless a write failed or Abort came first.
// A file of a batch waits for the batch's Commit.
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

// discard ignores errors, since the failure that led here is the one to report.
func (f *File) discard() {
	_ = f.temporary.Close()
	_ = os.Remove(f.temporary.Name())
}

// writeError names the file that the user knows in place of the temporary one.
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
