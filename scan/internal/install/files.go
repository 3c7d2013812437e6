package install

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/atomicfile"
)

func plainName(name string) bool {
	return filepath.IsLocal(name) && !strings.ContainsAny(name, `/\`)
}

// fileInside reports whether name is a regular file in dir. A link that leads out of dir does
// not count.
func fileInside(dir, name string) bool {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false
	}
	defer root.Close()
	// Callers join the name to dir, and that drops each ".." without following the link before it.
	// So the cleaned name is the one to check.
	info, err := root.Stat(filepath.Clean(name))
	return err == nil && info.Mode().IsRegular()
}

const maxMetadataBytes = 8 << 20

// readInside reads a package's metadata file, unless a link leads it out of dir.
func readInside(dir, name string) ([]byte, error) {
	file, err := os.OpenInRoot(dir, filepath.FromSlash(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxMetadataBytes+1))
	if len(data) > maxMetadataBytes {
		return nil, fmt.Errorf("%s is larger than %s", name, text.FormatSize(maxMetadataBytes))
	}
	return data, err
}

// ensureFile writes a file unless it already has the content. The write is atomic, because
// other installers may be reading the file.
func ensureFile(path, content string) error {
	if present, err := os.ReadFile(path); err == nil && string(present) == content {
		return nil
	}
	return atomicfile.Write(path, []byte(content), 0o644)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
