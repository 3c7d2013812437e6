package runs

import (
	"bytes"
	"io"
	"os"
	"path/filepath"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/atomicfile"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// CreateFile returns a writer whose content takes the place of path when it is
// closed, and only if every write succeeded. A reader, a crash or a full disk
// therefore finds the old file or the new one, never a part. The writer also has
// the method Abort(), which drops the content.
func CreateFile(path string) (io.WriteCloser, error) {
	file, err := atomicfile.Create(path, 0o666)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// WriteFile replaces the file at path with what write produces, and leaves it as it was if
// write fails. The file keeps its mode, a link keeps pointing at it, and missing folders are
// made. If path is a device or a pipe, the content is written to it directly.
func WriteFile(path string, write func(io.Writer) error) error {
	target, replaceable := fileBehind(path)
	if !replaceable {
		var content bytes.Buffer
		if err := write(&content); err != nil {
			return err
		}
		return os.WriteFile(path, content.Bytes(), 0o666)
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	file, err := atomicfile.Create(target, 0o666)
	if err != nil {
		return err
	}
	defer file.Abort()
	if err := write(file); err != nil {
		return err
	}
	return file.Close()
}

// fileBehind follows any links from path, and reports whether the target can be replaced by
// renaming another file over it.
func fileBehind(path string) (target string, replaceable bool) {
	if info, err := os.Lstat(path); err != nil || info.Mode().IsRegular() {
		return path, true
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || isStandardStream(info) {
		return path, false
	}
	target, err = filepath.EvalSymlinks(path)
	return target, err == nil
}

// isStandardStream reports whether the file is this process's standard output or error. Such a
// file must not be replaced by a rename, because the shell that redirected output to it still
// has the old one open.
func isStandardStream(info os.FileInfo) bool {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if open, err := stream.Stat(); err == nil && os.SameFile(info, open) {
			return true
		}
	}
	return false
}

// ReadManifest reads a capture or any other manifest file. A file that cannot be
// read gives an *fs.PathError, and one that is no manifest gives another error.
func ReadManifest(path string) (*manifest.Manifest, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return manifest.Parse(path, data)
}

func writeFile(path string, data []byte) error { return atomicfile.Write(path, data, 0o666) }
