// Package tree reads single files from a repository that may be hostile, on
// disk or at a Git revision. It follows no link out of the repository, and reads
// nothing but regular files of a bounded size.
package tree

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"
)

const maxFileBytes = 2 << 20

// A Tree gives access to a repository's files. Names are relative to its top and use forward
// slashes. A missing file or folder gives fs.ErrNotExist.
type Tree interface {
	Read(name string) ([]byte, error)
	// List returns the sorted names in a folder.
	List(dir string) ([]string, error)
}

// A Refusal is an error that concerns only one file, such as its being too large. Any other
// error means that the tree as a whole could not be read.
type Refusal string

func (r Refusal) Error() string { return string(r) }

const (
	errOutside   Refusal = "is behind a symbolic link that loops, is absolute or leaves the repository; replace the link with the file"
	errIrregular Refusal = "is not a regular file; replace it with one"
	errTooLarge  Refusal = "is larger than 2 MB; no configuration needs to be"
	errForbidden Refusal = "may not be read by this user; change its permissions"
)

// Disk is the Tree below a folder.
type Disk struct{ Root *os.Root }

// Read implements Tree.
func (d Disk) Read(name string) ([]byte, error) {
	file, err := d.open(name, fs.FileMode.IsRegular)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readBounded(file)
}

// List implements Tree.
func (d Disk) List(dir string) ([]string, error) {
	file, err := d.open(dir, fs.FileMode.IsDir)
	if errors.Is(err, errIrregular) {
		return nil, fs.ErrNotExist
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	names, err := file.Readdirnames(0)
	slices.Sort(names)
	return names, err
}

func (d Disk) open(name string, wanted func(fs.FileMode) bool) (*os.File, error) {
	var file *os.File
	info, err := d.Root.Stat(name)
	if err == nil {
		if !wanted(info.Mode()) {
			return nil, errIrregular
		}
		// Without O_NONBLOCK, a FIFO swapped in after the check would hang the open.
		file, err = d.Root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	}
	switch {
	case err == nil:
		return file, nil
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return nil, fs.ErrNotExist
	case errors.Is(err, fs.ErrPermission):
		return nil, errForbidden
	}
	// os.Root has no exported error for a path that escapes it, so any remaining error is
	// assumed to be that.
	return nil, errOutside
}

func readBounded(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, errTooLarge
	}
	return data, err
}
