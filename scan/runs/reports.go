package runs

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/atomicfile"
)

// Render writes a set of reports through create, which takes slash-separated names and may be
// called concurrently. If a Render returns an error, no file is replaced.
type Render func(create func(name string) (io.WriteCloser, error)) error

// WriteReports replaces the run's reports.
func (w *Writer) WriteReports(render Render) error {
	return replaceReports(w.Dir, true, render)
}

// Publish writes reports to a site, which must not be a run folder, and locks the site
// meanwhile. Pages from an earlier publication are removed, since their servers may now be
// embargoed. A folder under "issues" is left alone, unless render writes to it or a killed
// publication left it incomplete.
func Publish(dir string, render Render) error {
	if name := firstPresent(dir, []string{recordFile, capturesDir, "report.json"}); name != "" {
		return fmt.Errorf("%s holds %s, which must not be published; choose a folder of its own", dir, name)
	}
	// The folder is checked before it is locked, so that no lock file is left in a folder that
	// is not ours. If it has a lock file already, another process may be writing it, so only
	// the check under the lock counts.
	if err := checkSite(dir); err != nil && firstPresent(dir, []string{lockFile}) == "" {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	site, err := lock(dir)
	if err != nil {
		return err
	}
	defer site.Close()
	if err := checkSite(dir); err != nil {
		return err
	}
	if !isSite(dir) {
		// The ledger, which lists our files, is written first. The folder is then recognised
		// as our site even if publishing fails midway.
		if err := writeLedger(dir, nil); err != nil {
			return err
		}
	}
	return replaceReports(dir, false, render)
}

func isSite(dir string) bool {
	_, claimed := readLedger(dir)
	_, interrupted := readFileList(filepath.Join(dir, unfinishedFile))
	return claimed || interrupted || isPublished(dir)
}

// checkSite refuses a folder in which somebody else's files would be replaced.
func checkSite(dir string) error {
	if name := firstPresent(dir, runEntries()); name != "" && !isSite(dir) {
		return fmt.Errorf("%s holds %s, which publishing would replace; choose an empty folder", dir, name)
	}
	return nil
}

// reportSet is the folder's reports while they are being replaced.
type reportSet struct {
	dir   string
	isRun bool
	batch *atomicfile.Batch
	// hasLedger says that the folder has a list of the files that we wrote. Any file that is
	// not in s.ours then belongs to the user.
	hasLedger bool

	mu                            sync.Mutex
	ours, written, made, editions fileSet
}

func replaceReports(dir string, isRun bool, render Render) error {
	s := &reportSet{dir: dir, isRun: isRun, batch: atomicfile.NewBatch(), written: fileSet{}, made: fileSet{}, editions: fileSet{}}
	defer s.batch.Abort()
	s.ours, s.hasLedger = readLedger(dir)
	s.enter(".")
	if err := s.clearInterrupted(); err != nil {
		return err
	}
	if err := render(s.create); err != nil {
		return err
	}
	// Until the old files are gone, the list of our files includes them beside the new ones.
	maps.Copy(s.ours, s.written)
	if err := writeLedger(dir, s.ours); err != nil {
		return err
	}
	markers, err := s.markUnfinished()
	if err != nil {
		return err
	}
	if err := s.batch.Commit(); err != nil {
		return err
	}
	stale := fileSet{}
	for name := range s.ours {
		if !s.written[name] && s.editions[editionOf(name)] {
			stale[name] = true
			delete(s.ours, name)
		}
	}
	if err := removeFiles(dir, stale); err != nil {
		return err
	}
	if err := writeLedger(dir, s.ours); err != nil {
		return err
	}
	return removeFiles(dir, markers)
}

// clearInterrupted cleans up after a writer that was killed. It removes temporary files, and
// marks the files of any half-published run for removal.
func (s *reportSet) clearInterrupted() error {
	editions := []string{"."}
	issues, _ := os.ReadDir(filepath.Join(s.dir, issuesDir)) // A run or a new site has none.
	for _, entry := range issues {
		edition := issuesDir + "/" + entry.Name()
		editions = append(editions, edition)
		if firstPresent(filepath.Join(s.dir, edition), []string{archiveFile, unfinishedFile}) == unfinishedFile {
			s.enter(edition)
		}
	}
	temporaries := fileSet{}
	for _, edition := range editions {
		for _, folder := range []string{".", "servers", "badges", "charts", "parquet"} {
			temporaries.addTemporaries(s.dir, []string{path.Join(edition, folder)})
		}
	}
	return removeFiles(s.dir, temporaries)
}

// markUnfinished writes a marker file into each folder of a site that is about to change, and
// returns the markers' names. A marker lists our old and new files in its folder. If this
// process is killed, the next publication finds the marker and rewrites that folder, so that
// no page of an embargoed server stays behind.
func (s *reportSet) markUnfinished() (markers fileSet, err error) {
	if s.isRun {
		return nil, nil
	}
	markers = fileSet{}
	for edition := range s.editions {
		files, marker := maps.Clone(s.ours), path.Join(edition, unfinishedFile)
		maps.DeleteFunc(files, func(name string, _ bool) bool { return editionOf(name) != edition })
		if err := writeFileList(filepath.Join(s.dir, marker), files); err != nil {
			return nil, err
		}
		markers[marker] = true
	}
	return markers, nil
}

// editionOf returns the edition that a file belongs to. An edition is a folder with a complete
// set of reports: either the top folder, ".", or the folder of one published run.
func editionOf(name string) string {
	if parts := strings.SplitN(name, "/", 3); len(parts) == 3 && parts[0] == issuesDir {
		return parts[0] + "/" + parts[1]
	}
	return "."
}

// enter notes that an edition is being replaced, and finds the files there that are ours.
func (s *reportSet) enter(edition string) {
	if !s.editions[edition] {
		s.editions[edition] = true
		unfinished, _ := readFileList(filepath.Join(s.dir, edition, unfinishedFile))
		maps.Copy(s.ours, unfinished)
		s.ours.recogniseReports(s.dir, edition, s.isRun)
	}
}

func (s *reportSet) create(name string) (io.WriteCloser, error) {
	local, err := filepath.Localize(name)
	if err != nil {
		return nil, fmt.Errorf("report name %q: %w", name, err)
	}
	target := filepath.Join(s.dir, local)
	if err := s.prepare(name, target); err != nil {
		return nil, err
	}
	file, err := s.batch.Create(target, 0o666)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (s *reportSet) prepare(name, target string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.enter(editionOf(name))
	if (s.hasLedger || recognisable(name)) && !s.ours[name] && firstPresent(s.dir, []string{name}) != "" {
		return fmt.Errorf("mcpsurvey did not write %s, and a report would replace it; move it away", target)
	}
	s.written[name] = true
	if folder := filepath.Dir(target); !s.made[folder] {
		s.made[folder] = true
		return os.MkdirAll(folder, 0o777)
	}
	return nil
}
