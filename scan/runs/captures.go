package runs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const (
	capturesDir = "captures"
	previousDir = "previous"
)

// Captures reads the run's captures. Those that are damaged or missing are
// reported in the error, beside the ones that could be read.
func (r *Run) Captures() ([]*manifest.Manifest, error) {
	names, err := jsonFiles(filepath.Join(r.Dir, capturesDir))
	if err != nil {
		return nil, err
	}
	if len(r.Captured) > 0 {
		// Once the record lists the captures, a file of the user's beside them is not one.
		listed := fileSet{}
		for _, l := range r.Captured {
			listed[l.File] = true
		}
		names = slices.DeleteFunc(names, func(name string) bool {
			if listed[name] {
				return false
			}
			_, err := r.Capture(Listing{File: name})
			return err != nil
		})
	}
	for _, listed := range r.Captured {
		names = append(names, filepath.Base(listed.File))
	}
	slices.Sort(names)
	return r.read(capturesDir, slices.Compact(names))
}

// Capture reads one of the captures that the record lists.
func (r *Run) Capture(l Listing) (*manifest.Manifest, error) {
	return readCapture(filepath.Join(r.Dir, capturesDir, filepath.Base(l.File)))
}

// Previous reads the captures that the run keeps from earlier runs.
func (r *Run) Previous() ([]*manifest.Manifest, error) {
	names, err := jsonFiles(filepath.Join(r.Dir, previousDir))
	if err != nil {
		return nil, err
	}
	return r.read(previousDir, names)
}

func (r *Run) read(dir string, names []string) ([]*manifest.Manifest, error) {
	captures, problems := make([]*manifest.Manifest, len(names)), make([]error, len(names))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range names {
		readers.Go(func() error {
			captures[i], problems[i] = readCapture(filepath.Join(r.Dir, dir, name))
			if problems[i] == nil && r.PackFrom > 0 && len(names) >= r.PackFrom {
				captures[i].Pack()
			}
			return nil
		})
	}
	err := errors.Join(readers.Wait(), errors.Join(problems...))
	return slices.DeleteFunc(captures, func(m *manifest.Manifest) bool { return m == nil }), err
}

func readCapture(file string) (*manifest.Manifest, error) {
	m, err := ReadManifest(file)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, fmt.Errorf("%w; restore the capture, or take it again with scan --resume", err)
	}
	return m, err
}

// jsonFiles skips dot files, among them what a killed scan left half written.
func jsonFiles(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".json") && !strings.HasPrefix(name, ".") {
			names = append(names, name)
		}
	}
	return names, err
}
