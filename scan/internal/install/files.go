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

// fileInside reports whether name is a regular file that no link leads out of dir.
func fileInside(dir, name string) bool {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false
	}
	defer root.Close()
	info, err := root.Stat(filepath.FromSlash(name))
	return err == nil && info.Mode().IsRegular()
}

const largestMetadata = 8 << 20

// readInside reads a package's metadata file, unless a link leads it out of dir.
func readInside(dir, name string) ([]byte, error) {
	file, err := os.OpenInRoot(dir, filepath.FromSlash(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, largestMetadata+1))
	if len(data) > largestMetadata {
		return nil, fmt.Errorf("%s is larger than %s", name, text.FormatSize(largestMetadata))
	}
	return data, err
}

// ensureFile gives a file its content while other installers may be reading it.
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
