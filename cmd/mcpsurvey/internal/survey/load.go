package survey

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// FromRun loads a run whole.
func FromRun(run *runs.Run) (*Material, error) {
	captures, err := run.Captures()
	if err != nil {
		return nil, err
	}
	previous, err := run.Previous()
	return &Material{Record: run.Record, Captures: captures, Previous: previous}, err
}

// Load reads manifest files, folders of them, runs, and "-" for stdin. A run on
// its own comes whole, and any other material has no ID. A bad file is an error
// if it is the only one, and a failed row among several.
func Load(paths []string, stdin io.Reader) (*Material, error) {
	m := &Material{}
	var files []string
	for _, path := range paths {
		if path == "-" {
			files = append(files, path)
			continue
		}
		run, err := runs.Open(path)
		if errors.Is(err, runs.ErrNotRun) {
			found, err := manifestFiles(path)
			if err != nil {
				return nil, err
			}
			files = append(files, found...)
			continue
		} else if err != nil {
			return nil, err
		}
		whole, err := FromRun(run)
		if err != nil || len(paths) == 1 {
			return whole, err
		}
		m.Captures = append(m.Captures, whole.Captures...)
		m.Embargoes = append(m.Embargoes, whole.Embargoes...)
	}

	// A file that is named twice is still one row.
	slices.Sort(files)
	files = slices.Compact(files)
	read := make([]*manifest.Manifest, len(files))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		readers.Go(func() (err error) {
			if read[i], err = readManifest(file, stdin); err != nil && len(files)+len(m.Captures) > 1 {
				read[i], err = failedRow(file, err), nil
			}
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, err
	}
	m.Captures = append(m.Captures, read...)
	tellApart(m.Captures)
	return m, nil
}

// manifestFiles returns path itself, or the JSON files below it. Runs below it
// are passed over, since grade --out may have put them there.
func manifestFiles(root string) (files []string, err error) {
	info, err := os.Stat(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: no such file or folder; name a manifest, a folder of manifests or a run", root)
	} else if err != nil || !info.IsDir() {
		return []string{filepath.Clean(root)}, err
	}
	// The separator makes the walk follow a root that is a link.
	err = filepath.WalkDir(filepath.Clean(root)+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Clean(path) == filepath.Clean(root) {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"
		if entry.IsDir() {
			if _, err := runs.Open(path); hidden || err == nil {
				return filepath.SkipDir
			}
		} else if !hidden && strings.EqualFold(filepath.Ext(path), ".json") && entry.Type()&^fs.ModeSymlink == 0 {
			files = append(files, path)
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s: holds no .json manifests and is not a run; if it holds runs, name one of them or its \"latest\" file", root)
	}
	return files, err
}

func readManifest(file string, stdin io.Reader) (*manifest.Manifest, error) {
	if file != "-" {
		return runs.ReadManifest(file)
	}
	data, err := io.ReadAll(stdin)
	if err != nil {
		return nil, err
	}
	m, err := manifest.Parse("stdin", data)
	if err == nil {
		m.File = ""
	}
	return m, err
}

func failedRow(file string, err error) *manifest.Manifest {
	name := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	return &manifest.Manifest{
		Server: strings.ToValidUTF8(name, "\ufffd"), Status: manifest.ProtocolError, Phase: "list", File: file,
		Error: strings.ToValidUTF8(err.Error(), "\ufffd"), Origin: manifest.Origin{Kind: "manifest"},
	}
}

// tellApart keeps manifests of one name as versions of one server, and numbers
// those that share a version too, so that each has its own row and file.
func tellApart(captures []*manifest.Manifest) {
	rows, files := map[[2]string]bool{}, map[string]int{}
	for _, m := range captures {
		for n, name := 2, m.Server; rows[[2]string{m.Server, m.Version}]; n++ {
			m.Server = fmt.Sprintf("%s (%d)", name, n)
		}
		rows[[2]string{m.Server, m.Version}] = true
		files[m.Server]++
	}
	for _, m := range captures {
		if files[m.Server] > 1 {
			m.Origin.Requested = m.Version
		}
	}
}
