package runs

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/atomicfile"
)

// Render writes a set of reports through create, which takes slash-separated
// names and may be called concurrently. If it fails, no file is replaced.
type Render func(create func(name string) (io.WriteCloser, error)) error

// WriteReports replaces the run's reports.
func (w *Writer) WriteReports(render Render) error {
	return replaceReports(w.Dir, true, render)
}

// Publish writes reports to a folder that is no run. Pages that an earlier
// publication left there are removed, since their servers may now be embargoed.
// A folder under "issues" stays as it is unless render writes to it.
func Publish(dir string, render Render) error {
	if name := firstPresent(dir, []string{recordFile, capturesDir, "report.json"}); name != "" {
		return fmt.Errorf("%s holds %s, which must not be published; choose a folder of its own", dir, name)
	}
	if _, claimed := readLedger(dir); !claimed && !isPublished(dir) {
		if name := firstPresent(dir, runEntries()); name != "" {
			return fmt.Errorf("%s holds %s, which publishing would replace; choose an empty folder", dir, name)
		}
		// The ledger comes first, so that whatever a failure leaves is known to be ours.
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
		if err := writeLedger(dir, nil); err != nil {
			return err
		}
	}
	return replaceReports(dir, false, render)
}

// reportSet is the folder's reports while they are being replaced.
type reportSet struct {
	dir   string
	isRun bool
	batch *atomicfile.Batch
	// hasLedger says that a file which ours lacks is somebody else's.
	hasLedger bool

	mu                            sync.Mutex
	ours, written, made, editions fileSet
}

func replaceReports(dir string, isRun bool, render Render) error {
	s := &reportSet{dir: dir, isRun: isRun, batch: atomicfile.NewBatch(), written: fileSet{}, made: fileSet{}, editions: fileSet{}}
	defer s.batch.Abort()
	s.ours, s.hasLedger = readLedger(dir)
	s.enter(".")
	if err := render(s.create); err != nil {
		return err
	}
	// Until the old files are gone, the ledger lists them beside the new.
	maps.Copy(s.ours, s.written)
	if err := writeLedger(dir, s.ours); err != nil {
		return err
	}
	if err := s.batch.Commit(); err != nil {
		return err
	}
	stale, listed := fileSet{}, len(s.ours)
	for name := range s.ours {
		if !s.written[name] && s.editions[editionOf(name)] {
			stale[name] = true
			delete(s.ours, name)
		}
	}
	stale.addTemporaries(dir, s.written.folders())
	if err := removeFiles(dir, stale); err != nil || len(s.ours) == listed {
		return err
	}
	return writeLedger(dir, s.ours)
}

// editionOf is the folder that holds a whole set of reports with name among them.
func editionOf(name string) string {
	if parts := strings.SplitN(name, "/", 3); len(parts) == 3 && parts[0] == "issues" {
		return parts[0] + "/" + parts[1]
	}
	return "."
}

func (s *reportSet) enter(edition string) {
	if !s.editions[edition] {
		s.editions[edition] = true
		s.ours.recogniseReports(s.dir, edition, s.isRun)
	}
}

func (s *reportSet) create(name string) (io.WriteCloser, error) {
	local, err := filepath.Localize(name)
	if err != nil {
		return nil, fmt.Errorf("report name %q: %w", name, err)
	}
	path := filepath.Join(s.dir, local)
	if err := s.prepare(name, path); err != nil {
		return nil, err
	}
	file, err := s.batch.Create(path, 0o666)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (s *reportSet) prepare(name, path string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.enter(editionOf(name))
	if (s.hasLedger || recognisable(name)) && !s.ours[name] && firstPresent(s.dir, []string{name}) != "" {
		return fmt.Errorf("mcpsurvey did not write %s, and a report would replace it; move it away", path)
	}
	s.written[name] = true
	if folder := filepath.Dir(path); !s.made[folder] {
		s.made[folder] = true
		return os.MkdirAll(folder, 0o777)
	}
	return nil
}
