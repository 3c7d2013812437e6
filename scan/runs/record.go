// Package runs stores run folders: the captures of one survey, and everything
// else that its reports rest on.
package runs

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// FormatVersion is the version of run.json and of the folder's layout.
const FormatVersion = 1

const (
	recordFile = "run.json"
	latestFile = "latest"
	// producer marks a run.json as ours, so that pruning never removes another program's
	// folder.
	producer = "mcpsurvey"
)

// ErrNotRun is wrapped by the error for a path that is not a run folder.
var ErrNotRun = errors.New("not a run folder")

// Record is the content of run.json.
type Record struct {
	FormatVersion int       `json:"format_version"`
	Producer      string    `json:"producer"`
	ID            string    `json:"id"`
	Started       time.Time `json:"started"`
	// Finished is zero while the scan runs, and if it was killed.
	Finished time.Time `json:"finished,omitzero"`
	Scanner  string    `json:"scanner_version"`
	// Shard says which part of the corpus was scanned, such as "0/4". It is empty if the scan
	// was not split.
	Shard      string   `json:"shard"`
	CorpusHash string   `json:"corpus_hash,omitempty"`
	Settings   Settings `json:"settings"`
	// Partial says that the run was merged although shards were missing or interrupted.
	Partial bool `json:"partial,omitempty"`

	Vocabulary  []Vocabulary       `json:"vocabulary,omitempty"`
	Corrections []facts.Correction `json:"corrections,omitempty"`
	Embargoes   []facts.Embargo    `json:"embargoes,omitempty"`
	// Opinions are the language models' answers about tools, from this run and the runs before it.
	Opinions []facts.Opinion `json:"opinions,omitempty"`
	// Exams hold each language model's score on the test that qualifies it, from this run or
	// an earlier one.
	Exams     []facts.Exam    `json:"exams,omitempty"`
	Publisher facts.Publisher `json:"publisher,omitzero"`

	// Draw is the sample of tools that triage drew for the publisher to check.
	Draw facts.Draw `json:"draw,omitzero"`
	// Sample is zero unless the scan took a random sample of the corpus.
	Sample facts.Sample `json:"sample,omitzero"`

	// FromOtherCorpus repeats the publisher's decisions on findings that were copied from a
	// corpus other than the one that the run was scanned from. With it, a decision that
	// someone has deleted from a corpus can be told from one that the corpus never had.
	FromOtherCorpus []facts.Correction `json:"from_other_corpus,omitempty"`
	Baseline        Baseline           `json:"baseline,omitzero"`

	// Captured lists the captures, so that later runs need read only those they want.
	Captured []Listing `json:"captured,omitempty"`
	// LeftOut names the corpus's servers that this run was not asked to scan, so that they are
	// not taken to have been removed.
	LeftOut []string `json:"left_out,omitempty"`
	// Compared holds the ids of the earlier runs that this one is compared with.
	Compared []string `json:"compared_with,omitempty"`
	// Settled names the servers that have no change to report since those runs, so no copy of
	// their earlier captures is kept. The folder has copies for the other servers.
	Settled []string `json:"settled,omitempty"`
	// FirstCaptured names the servers that none of those runs captured successfully.
	FirstCaptured []string `json:"first_captured,omitempty"`
}

// Baseline says which findings the command that made the run was told to accept.
type Baseline struct {
	// Fingerprints are those in the file that --baseline named, sorted.
	Fingerprints []string `json:"fingerprints,omitempty"`
	// Rewritten says that --write-baseline accepted every finding that could fail the command.
	Rewritten bool `json:"rewritten,omitempty"`
}

// Vocabulary is a copy of a user's vocabulary file.
type Vocabulary struct {
	Name string `json:"name"`
	TOML string `json:"toml"`
}

// Listing names one capture.
type Listing struct {
	Server string          `json:"server"`
	Status manifest.Status `json:"status"`
	File   string          `json:"file"`
}

// Run is a run folder, opened for reading.
type Run struct {
	Dir string
	// PackFrom has no effect.
	//
	// Deprecated: To save memory, read one capture at a time with Capture.
	PackFrom int
	Record
}

// Open reads the record of the run at path, which is its folder, its run.json,
// or a "latest" file that names it.
func Open(path string) (*Run, error) { return open(path, true) }

// skipped takes the place of a JSON value that is not wanted.
type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

func open(path string, withOpinions bool) (*Run, error) {
	dir := locate(path)
	file := filepath.Join(dir, recordFile)
	if info, err := os.Stat(file); errors.Is(err, fs.ErrPermission) {
		return nil, err
	} else if err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: %w, as it has no %s; name a folder that scan or grade --out wrote", dir, ErrNotRun, recordFile)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	run := &Run{Dir: dir}
	data = text.Decode(data)
	if withOpinions {
		err = json.Unmarshal(data, &run.Record)
	} else {
		err = json.Unmarshal(data, &struct {
			*Record
			Opinions skipped `json:"opinions"`
		}{Record: &run.Record})
	}
	var syntax *json.SyntaxError
	switch {
	case errors.As(err, &syntax):
		line, column := text.Position(data, int(syntax.Offset)-1)
		return nil, fmt.Errorf("%s:%d:%d: damaged (%w); restore it, or grade the captures folder beside it", file, line, column, err)
	case run.Producer != producer:
		return nil, fmt.Errorf("%s: %w, as mcpsurvey did not write its %s", dir, ErrNotRun, recordFile)
	case run.FormatVersion > FormatVersion:
		return nil, fmt.Errorf("%s: run format %d was %w", file, run.FormatVersion, manifest.ErrNewerFormat)
	case err != nil:
		return nil, fmt.Errorf("%s: damaged (%w); restore it, or grade the captures folder beside it", file, err)
	}
	run.Settings.WorkDir = absoluteFrom(dir, run.Settings.WorkDir)
	return run, nil
}

func locate(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return path
	}
	switch filepath.Base(path) {
	case recordFile:
		return filepath.Dir(path)
	case latestFile:
		if data, err := os.ReadFile(path); err == nil {
			name := strings.TrimSpace(string(text.Decode(data)))
			return filepath.Join(filepath.Dir(path), filepath.Base(filepath.FromSlash(name)))
		}
	}
	return path
}

// List returns the runs directly under dir, newest first. It skips whatever is not a run, and
// returns an error for each run that it cannot read.
func List(dir string) (found []*Run, unreadable []error) { return list(dir, true) }

// ListWithoutOpinions is List, but leaves each run's Opinions empty. They are most of a large
// survey's record, and every run repeats them.
func ListWithoutOpinions(dir string) (found []*Run, unreadable []error) { return list(dir, false) }

func list(dir string, withOpinions bool) (found []*Run, unreadable []error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // No run has been made yet.
	} else if err != nil {
		return nil, []error{err}
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		run, err := open(filepath.Join(dir, entry.Name()), withOpinions)
		if err == nil {
			found = append(found, run)
		} else if !errors.Is(err, ErrNotRun) && !errors.Is(err, fs.ErrPermission) {
			unreadable = append(unreadable, err)
		}
	}
	slices.Reverse(found)
	slices.SortStableFunc(found, func(a, b *Run) int { return b.Started.Compare(a.Started) })
	return found, unreadable
}
