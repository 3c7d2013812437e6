package runs

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/atomicfile"
)

// A user may keep files of their own in a run or a published folder, so a file
// is removed only if something here shows that we wrote it.

const (
	// ledgerFile lists the reports that we wrote in its folder.
	ledgerFile    = ".mcpsurvey-files"
	ledgerVersion = 1
	// unfinishedFile lists our files in a folder of a published site, and exists only while they
	// are being replaced. It is not a dot file, so that a copy of a half-written site has it too.
	unfinishedFile = "mcpsurvey-unfinished.json"
	// A folder under issuesDir counts as a published run only if it holds archiveFile.
	archiveFile = "issue.jsonl.gz"
	issuesDir   = "issues"
)

type ledger struct {
	FormatVersion int      `json:"format_version"`
	Files         []string `json:"files"`
}

// fileSet holds slash-separated names, relative to one folder.
type fileSet map[string]bool

// readLedger returns the files that the ledger in dir lists. An unreadable ledger is treated
// as missing, which is safe because fewer files are then removed.
func readLedger(dir string) (files fileSet, found bool) {
	return readFileList(filepath.Join(dir, ledgerFile))
}

func readFileList(file string) (files fileSet, found bool) {
	var l ledger
	data, err := os.ReadFile(file)
	files = fileSet{}
	if err != nil || json.Unmarshal(data, &l) != nil || l.FormatVersion != ledgerVersion {
		return files, false
	}
	for _, name := range l.Files {
		files[name] = true
	}
	return files, true
}

func writeLedger(dir string, files fileSet) error {
	return writeFileList(filepath.Join(dir, ledgerFile), files)
}

func writeFileList(file string, files fileSet) error {
	data, err := json.MarshalIndent(ledger{ledgerVersion, slices.Sorted(maps.Keys(files))}, "", " ")
	if err != nil {
		return err
	}
	return writeFile(file, append(data, '\n'))
}

// recogniseReports adds to files the reports in a subfolder of dir, which it recognises by
// name and content without a ledger. A folder may have no ledger because it is old, or because
// it was copied without its dot files.
func (files fileSet) recogniseReports(dir, folder string, isRun bool) {
	if isRun || isPublished(filepath.Join(dir, folder)) {
		for _, name := range []string{
			"scorecard.xlsx", "charts/grades.svg", "charts/verdicts.svg", "charts/coverage.svg", "charts/trend.svg", archiveFile,
			"parquet/runs.parquet", "parquet/servers.parquet", "parquet/tools.parquet",
			"parquet/parameters.parquet", "parquet/findings.parquet", "parquet/changes.parquet",
			"parquet/relations.parquet", "parquet/observations.parquet", "parquet/history.parquet", "parquet/estimates.parquet",
		} {
			files[path.Join(folder, name)] = true
		}
	}
	if isRun {
		files["report.json"] = true
	}
	if isPublished(filepath.Join(dir, folder)) {
		files[path.Join(folder, "scorecard.md")] = true
	}
	// Every release's page opens with this content security policy.
	if index := path.Join(folder, "index.html"); startHolds(filepath.Join(dir, index), "; img-src data:; base-uri &#39;none&#39;; form-action &#39;none&#39;") {
		files[index] = true
	}
	pages, _ := os.ReadDir(filepath.Join(dir, folder, "servers")) // What cannot be read is spared.
	for _, entry := range pages {
		stem, isPage := strings.CutSuffix(entry.Name(), ".md")
		page, badge := path.Join(folder, "servers", entry.Name()), path.Join(folder, "badges", stem+".svg")
		// A page that we wrote links to the badge with the same file name. A copy that a user
		// saved under another name does not, so it is left alone.
		if isPage && !files[page] && startHolds(filepath.Join(dir, page), "](../badges/"+stem+".svg)") {
			files[page], files[badge] = true, true
		}
	}
}

// recognisable reports whether recogniseReports would know a report of this name by its content.
func recognisable(name string) bool {
	base := path.Base(name)
	return base == "index.html" || base == "scorecard.md" || path.Base(path.Dir(name)) == "servers"
}

// isPublished reports whether dir holds a scorecard that we wrote. It looks only for the
// scorecard's links, so that the wording is free to change.
func isPublished(dir string) bool {
	return startHolds(filepath.Join(dir, "scorecard.md"), "](index.html)", "](scorecard.xlsx)", "](#method)")
}

func startHolds(file string, marks ...string) bool {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 16<<10)) // A failed read shows no mark.
	return !slices.ContainsFunc(marks, func(mark string) bool { return !bytes.Contains(start, []byte(mark)) })
}

// storedCaptures returns the run's capture files, except those in keep. A file counts if the
// record lists it, or if it holds a capture and has the name that we would give that capture.
func (r *Run) storedCaptures(keep fileSet) fileSet {
	found := fileSet{}
	for _, listed := range r.Captured {
		if name := capturesDir + "/" + filepath.Base(listed.File); !keep[name] {
			found[name] = true
		}
	}
	for _, folder := range []string{capturesDir, previousDir} {
		names, _ := jsonFiles(filepath.Join(r.Dir, folder)) // What cannot be read is spared.
		for _, base := range names {
			name := folder + "/" + base
			file := filepath.Join(r.Dir, name)
			if keep[name] || found[name] || !startHolds(file, `{"format_version":`) {
				continue
			}
			if m, err := ReadManifest(file); err == nil && (base == m.FileName() || base == previousName(Listing{Status: m.Status, File: m.FileName()})) {
				found[name] = true
			}
		}
	}
	return found
}

// removeFiles removes regular files, and any folders that become empty. It never removes
// anything outside dir, even if a link or a name in a ledger points there.
func removeFiles(dir string, files fileSet) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name := range files {
		if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, folder := range slices.Backward(files.folders()) {
		if info, err := root.Lstat(folder); err == nil && info.IsDir() && folder != "." {
			_ = root.Remove(folder) // It fails, as it should, if anything is left.
		}
	}
	return nil
}

// folders lists every folder on the way to a file, parents first.
func (files fileSet) folders() []string {
	found := fileSet{".": true}
	for name := range files {
		for folder := path.Dir(name); !found[folder]; folder = path.Dir(folder) {
			found[folder] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// addTemporaries adds the temporary files that a killed process left in the given subfolders
// of dir.
func (files fileSet) addTemporaries(dir string, folders []string) {
	for _, folder := range folders {
		entries, _ := os.ReadDir(filepath.Join(dir, folder)) // Most of the folders may be missing.
		for _, entry := range entries {
			if atomicfile.IsTemporary(entry.Name()) {
				files[path.Join(folder, entry.Name())] = true
			}
		}
	}
}
