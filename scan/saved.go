package scan

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// readSaved reads a manifest entry. A saved capture keeps its own status,
// timings and isolation.
func readSaved(j *job) *manifest.Manifest {
	if err := checkRegular(j.Manifest); err != nil {
		return j.failed(phaseConfig, &fileError{err: err, unreadable: true})
	}
	m, err := runs.ReadManifest(j.Manifest)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return j.failed(phaseConfig, &fileError{err: err, unreadable: true})
	}
	if err != nil {
		return j.failed(phaseList, &fileError{err: err})
	}
	entry := j.blank()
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
