package install

import (
	"archive/zip"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const (
	bundleFolder   = "bundle"
	maxBundleBytes = 1 << 30
)

// bundleLimit returns how much a bundle of the given size may unpack to. The ratio is far
// above that of real archives, and far below that of a zip bomb.
func bundleLimit(fileSize, maxInstall int64) quota {
	const megabyte = 1 << 20
	return quota{bytes: min(64*megabyte+50*(fileSize/megabyte)*megabyte, 4<<30), files: 250_000, install: maxInstall}
}

// bundle is the ecosystem of MCPB files. The cache uses a bundle's SHA-256 as its version.
type bundle struct{}

func isURL(location string) bool { return strings.Contains(location, "://") }

func (bundle) check(r *Request) (exact bool, err error) {
	// A file on disk is hashed every time, so that a changed file is never taken for the
	// pinned one.
	if !strings.HasPrefix(r.Version, digestPrefix) {
		r.Version = ""
		if r.SHA256 != "" && isURL(r.Bundle) {
			r.Version = digestPrefix + r.SHA256
		}
	}
	return r.Version != "", nil
}

func (bundle) versions(context.Context, workDir, Request, int) ([]string, error) {
	return nil, errors.New("a bundle has only its own version")
}

func (b bundle) resolve(ctx context.Context, w workDir, r Request) (resolution, error) {
	file, digest, err := b.open(ctx, w, r)
	if err != nil {
		return resolution{}, err
	}
	return resolution{version: digest}, file.Close()
}

// open returns the bundle's file and its digest. It checks the digest if the request gives one.
func (bundle) open(ctx context.Context, w workDir, r Request) (*os.File, string, error) {
	location := r.Bundle
	if isURL(location) {
		// The file is kept, because an address that is not pinned is opened by resolve and again by install.
		if location = filepath.Join(w.dir, text.ShortHash(r.Bundle+r.SHA256, 16)+".mcpb"); !exists(location) {
			if err := download(ctx, r.Client, r.Bundle, location); err != nil {
				return nil, "", err
			}
		}
	}
	if info, err := os.Stat(location); errors.Is(err, fs.ErrNotExist) {
		return nil, "", NotFound.errorf("there is no file %s", text.Line(location))
	} else if err == nil && !info.Mode().IsRegular() {
		return nil, "", fmt.Errorf("%s is not a file; a bundle is a zip archive", text.Line(location))
	}
	file, err := os.Open(location)
	if err != nil {
		return nil, "", err
	}
	digest, err := hashBundle(file, r)
	if err != nil {
		if err = errors.Join(err, file.Close()); isURL(r.Bundle) {
			_ = os.Remove(location) // It may be very large. The end of the scan removes it otherwise.
		}
		return nil, "", err
	}
	return file, digest, nil
}

// hashBundle returns a bundle's digest. It fails if the bundle is too large, or is not the one
// that the request pins.
func hashBundle(file io.Reader, r Request) (digest string, err error) {
	hash := sha256.New()
	size, err := io.Copy(hash, io.LimitReader(file, maxBundleBytes+1))
	sum, wanted := hex.EncodeToString(hash.Sum(nil)), cmp.Or(r.SHA256, strings.TrimPrefix(r.Version, digestPrefix))
	switch {
	case err != nil:
		return "", err
	case size > maxBundleBytes:
		return "", Unsafe.errorf("the bundle is larger than %s", text.FormatSize(maxBundleBytes))
	case wanted != "" && sum != wanted:
		return "", Checksum.errorf("the bundle's sha256 is %s, not %s", sum, wanted)
	}
	return digestPrefix + sum, nil
}

func (b bundle) install(ctx context.Context, w workDir, dir string, r Request) (record, error) {
	file, digest, err := b.open(ctx, w, r)
	if err != nil {
		return record{}, err
	}
	defer file.Close()
	home := filepath.Join(dir, bundleFolder)
	if err := unzip(ctx, file, home, r.MaxBytes); err != nil {
		return record{}, fmt.Errorf("the bundle cannot be unpacked: %w", err)
	}
	m, err := readBundleManifest(home)
	if err != nil {
		return record{}, err
	}
	installed := record{Version: text.Clip(text.Line(m.Version), 80), TreeHash: digest, Release: newRelease(repositoryField(gjson.ParseBytes(m.Repository)), time.Time{}, "")}
	// An archive that was made on Windows marks no file as executable.
	for _, program := range []string{m.Server.EntryPoint, m.launch().Command} {
		if program = strings.TrimPrefix(program, "${__dirname}"); fileInside(home, path.Join(".", program)) {
			err = errors.Join(err, os.Chmod(filepath.Join(home, program), 0o755))
		}
	}
	if run := m.uvRun(home); err == nil && run != nil {
		err = run.install(ctx, w, dir, r, &installed)
	}
	return installed, err
}

func unzip(ctx context.Context, file *os.File, dir string, maxInstall int64) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(file, info.Size())
	if err != nil {
		return err
	}
	u, err := newUnpacker(ctx, dir, bundleLimit(info.Size(), maxInstall))
	if err != nil {
		return err
	}
	defer u.close()
	// The zip reader never gives more than a file's declared size, so a zip bomb can be
	// refused before anything is written.
	for _, entry := range archive.File {
		if err := u.charge(int64(entry.UncompressedSize64)); err != nil {
			return err
		}
	}
	var links []string
	for _, entry := range archive.File {
		located, err := unzipEntry(u, entry)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if entry.Mode()&fs.ModeSymlink != 0 {
			links = append(links, located)
		}
	}
	// Unlike an image, a bundle runs among the host's files, so its links must not lead out of
	// its folder.
	for _, link := range links {
		if _, err := u.root.Stat(link); errors.Is(err, fs.ErrNotExist) {
			if err := u.remove(link); err != nil {
				return err
			}
		} else if err != nil {
			return Unsafe.errorf("it holds a link that leads outside its own folder, %s", quote(link))
		}
	}
	return nil
}

func unzipEntry(u *unpacker, entry *zip.File) (located string, err error) {
	written := strings.ReplaceAll(entry.Name, `\`, "/")
	if path.IsAbs(written) {
		return "", Unsafe.errorf("it holds a file outside its own folder, %s", quote(written))
	}
	if located, err = u.locate(written); err != nil || located == "." {
		return "", err
	}
	if entry.Mode().IsDir() || strings.HasSuffix(written, "/") {
		return located, u.folder(located)
	}
	content, err := entry.Open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	if entry.Mode()&fs.ModeSymlink == 0 {
		return located, u.file(located, entry.Mode(), content)
	}
	target, err := io.ReadAll(io.LimitReader(content, 4096))
	return located, cmp.Or(err, u.symlink(located, string(target)))
}
