package record

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/list"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// Saved returns the capture of a manifest entry. A saved capture keeps its own status,
// timings and isolation.
func Saved(j *resolve.Job) *manifest.Manifest {
	if err := checkRegular(j.Manifest); err != nil {
		return Failed(j, list.PhaseConfig, &fileError{err})
	}
	m, err := runs.ReadManifest(j.Manifest)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return Failed(j, list.PhaseConfig, &fileError{err})
	}
	if err != nil {
		return Failed(j, list.PhaseList, &fileError{err})
	}
	entry := Blank(j)
	m.Server, m.Tags, m.Origin, m.Reused = entry.Server, entry.Tags, entry.Origin, false
	m.Version = cmp.Or(m.Version, m.Info.Version)
	return m
}

// checkRegular refuses a pipe or a device, which could hang the scan.
func checkRegular(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist", path)
	}
	if err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file", path)
	}
	return err
}

// fileError reports a saved manifest that cannot be read or, in the phase list, cannot be parsed.
type fileError struct{ err error }

func (e *fileError) Error() string { return e.err.Error() }
func (e *fileError) Unwrap() error { return e.err }
