package runs

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const (
	capturesDir = "captures"
	previousDir = "previous"
)

// File is a capture that is read only when it is needed.
type File struct {
	// Listing is needed only to write the capture into a run.
	Listing
	Read func() (*manifest.Manifest, error)
}

// Files finds the run's captures, and those that it keeps from earlier runs.
// A capture that the record lists is among them even if its file is missing.
func (r *Run) Files() (captures, previous []File, err error) {
	names, capturesErr := jsonFiles(filepath.Join(r.Dir, capturesDir))
	if len(r.Captured) > 0 {
		// When the record lists the captures, an unlisted file is included only if it can be
		// read as a capture. Any other file there is the user's.
		listed := fileSet{}
		for _, l := range r.Captured {
			listed[filepath.Base(l.File)] = true
		}
		for _, name := range names {
			if !listed[name] {
				if _, err := r.Capture(Listing{File: name}); err == nil {
					listed[name] = true
				}
			}
		}
		names = slices.Sorted(maps.Keys(listed))
	}
	earlier, previousErr := jsonFiles(filepath.Join(r.Dir, previousDir))
	return r.files(capturesDir, names), r.files(previousDir, earlier), errors.Join(capturesErr, previousErr)
}

func (r *Run) files(folder string, names []string) (files []File) {
	for _, name := range names {
		files = append(files, File{Read: func() (*manifest.Manifest, error) { return readCapture(filepath.Join(r.Dir, folder, name)) }})
	}
	return files
}

// Captures reads the run's captures. It returns those that could be read, and an error that
// lists the damaged or missing ones.
func (r *Run) Captures() ([]*manifest.Manifest, error) {
	files, _, err := r.Files()
	return readFiles(files, err)
}

// Capture reads one of the captures that the record lists.
func (r *Run) Capture(l Listing) (*manifest.Manifest, error) {
	return readCapture(filepath.Join(r.Dir, capturesDir, filepath.Base(l.File)))
}

// Previous reads the captures that the run keeps from earlier runs.
func (r *Run) Previous() ([]*manifest.Manifest, error) {
	names, err := jsonFiles(filepath.Join(r.Dir, previousDir))
	return readFiles(r.files(previousDir, names), err)
}

// readFiles returns the captures that can be read. Its error joins findErr with the errors from reading.
func readFiles(files []File, findErr error) (captures []*manifest.Manifest, err error) {
	problems := []error{findErr}
	for _, file := range files {
		if m, err := file.Read(); err != nil {
			problems = append(problems, err)
		} else {
			captures = append(captures, m)
		}
	}
	return captures, errors.Join(problems...)
}

func readCapture(file string) (*manifest.Manifest, error) {
	m, err := ReadManifest(file)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, fmt.Errorf("%w; restore the capture, or take it again with scan --resume", err)
	}
	return m, err
}

// jsonFiles returns the names of the JSON files in dir. It skips dot files, which include the
// temporary files that a killed scan leaves.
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
