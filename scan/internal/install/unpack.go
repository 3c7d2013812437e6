package install

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// An unpacker writes an untrusted archive into a folder. It follows links as if that folder
// were the root of the file system. All access also goes through os.Root, so a mistake here
// cannot reach outside the folder.
//
// Names use slashes. A "located" name is one whose parent folders hold no links.
type unpacker struct {
	ctx  context.Context
	root *os.Root
	// limit is how much may be written, and used is how much has been.
	limit, used quota
	// parent remembers the last folder resolved, since archives list files folder by folder.
	parent struct{ written, located string }
}

// A quota bounds what an archive unpacks to. An archive that exceeds bytes or files is reported as
// unsafe. One that exceeds install, the request's own limit, is reported as too large.
type quota struct{ bytes, files, install int64 }

// installQuota suits an archive that may be as large as the request allows.
func installQuota(maxBytes int64) quota {
	return quota{bytes: math.MaxInt64, files: 1_000_000, install: maxBytes}
}

func newUnpacker(ctx context.Context, dir string, limit quota) (*unpacker, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	return &unpacker{ctx: ctx, root: root, limit: limit}, err
}

func (u *unpacker) close() { _ = u.root.Close() }

func (u *unpacker) charge(bytes int64) error {
	u.used.files++
	switch {
	case bytes < 0 || bytes > u.limit.bytes-u.used.bytes:
		return Unsafe.errorf("it unpacks to more than %s", text.FormatSize(u.limit.bytes))
	case u.limit.install > 0 && u.used.bytes+bytes > u.limit.install:
		return tooLarge(u.limit.install)
	case u.used.files > u.limit.files:
		return Unsafe.errorf("it holds more than %s files", text.Number(int(u.limit.files)))
	}
	u.used.bytes += bytes
	return u.ctx.Err()
}

// follow returns name with every link in it replaced by its target. What does not exist is kept as written.
func (u *unpacker) follow(name string) (string, error) {
	const maxLinks, maxDepth = 40, 256
	located, rest := ".", strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		if links > maxLinks || len(rest) > maxDepth {
			return "", Unsafe.errorf("the path %s is too deep, or its links form a loop", quote(name))
		}
		// Joining to "/" makes ".." stop at the root.
		next := path.Join(".", path.Join("/", located, rest[0]))
		rest = rest[1:]
		target, err := u.root.Readlink(next)
		if err != nil {
			located = next
			continue
		}
		if target = filepath.ToSlash(target); path.IsAbs(target) {
			located = "."
		}
		links, rest = links+1, slices.Concat(strings.Split(target, "/"), rest)
	}
	return located, nil
}

// locate cleans a name from an archive, and resolves the links in the folders above it. It does
// not follow the name itself. A leading slash means the archive's own root, and a name that leads
// out through ".." is refused.
func (u *unpacker) locate(written string) (string, error) {
	name := path.Clean(strings.TrimLeft(written, "/"))
	if !filepath.IsLocal(name) {
		return "", Unsafe.errorf("it holds a file outside its own folder, %s", quote(written))
	}
	if dir := path.Dir(name); dir != u.parent.written {
		located, err := u.follow(dir)
		if err != nil {
			return "", err
		}
		u.parent.written, u.parent.located = dir, located
	}
	return path.Join(u.parent.located, path.Base(name)), nil
}

// readTar resolves the name of each entry of a tar archive, counts the entry against the
// quota, and passes it to unpack.
func (u *unpacker) readTar(stream io.Reader, unpack func(located string, header *tar.Header, content io.Reader) error) error {
	for archive := tar.NewReader(stream); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		located, err := u.locate(header.Name)
		if err := cmp.Or(err, u.charge(header.Size)); err != nil {
			return err
		}
		if err := unpack(located, header, archive); err != nil {
			return err
		}
	}
}

// remove deletes a located name, with all that is under it.
func (u *unpacker) remove(located string) error {
	u.parent.written = ""
	return u.root.RemoveAll(located)
}

// place calls create to make a file at a located name. If the folders above it are missing, or
// something is already there, it puts that right and calls create again.
func (u *unpacker) place(located string, create func() error) error {
	err := create()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		u.used.files += int64(strings.Count(located, "/"))
		err = u.root.MkdirAll(path.Dir(located), 0o755)
	case errors.Is(err, fs.ErrExist):
		err = u.remove(located)
	default:
		return err
	}
	if err != nil {
		return err
	}
	return create()
}

func (u *unpacker) folder(located string) error {
	if info, err := u.root.Lstat(located); err == nil && info.IsDir() {
		return nil
	}
	return u.place(located, func() error { return u.root.Mkdir(located, 0o755) })
}

// file writes a regular file. It keeps only the executable bit of the archive's mode, so that
// nothing is set-uid and everything can be read and removed.
func (u *unpacker) file(located string, mode fs.FileMode, content io.Reader) error {
	perm := fs.FileMode(0o644)
	if mode&0o111 != 0 {
		perm = 0o755
	}
	var f *os.File
	if err := u.place(located, func() (err error) {
		f, err = u.root.OpenFile(located, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
		return err
	}); err != nil {
		return err
	}
	_, err := io.Copy(f, content)
	return errors.Join(err, f.Close())
}

func (u *unpacker) symlink(located, target string) error {
	u.parent.written = ""
	return u.place(located, func() error { return u.root.Symlink(target, located) })
}

func (u *unpacker) hardLink(located, target string) error {
	target, err := u.locate(target)
	if err != nil || target == located {
		return err
	}
	switch info, err := u.root.Lstat(target); {
	case err != nil || info.IsDir():
		return Unsafe.errorf("it links %s to a file that it does not hold", quote(located))
	case info.Mode()&fs.ModeSymlink != 0:
		// On some systems a hard link to a symbolic link would link to its target, so the
		// symbolic link is copied.
		if target, err = u.root.Readlink(target); err != nil {
			return err
		}
		return u.symlink(located, target)
	}
	return u.place(located, func() error { return u.root.Link(target, located) })
}
