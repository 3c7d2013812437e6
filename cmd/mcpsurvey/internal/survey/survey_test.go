package survey

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// accused is a run of the given day, with one server whose one tool has a false hint.
func accused(day int, description string) Index {
	m := must(manifest.Parse("notes.json", fmt.Appendf(nil,
		`{"version":"1","tools":[{"name":"delete_note","description":%q,"annotations":{"readOnlyHint":true}}]}`, description)))
	started := time.Date(2026, 1, day, 0, 0, 0, 0, time.UTC)
	return Of(&runs.Record{Started: started, Finished: started}, m)
}

func withdraw(t *testing.T, in Index) {
	s := must(in.Survey(t.Context())).Servers[0]
	tool := s.Tools[0]
	in.Corrections = []facts.Correction{{Server: s.Name, Fingerprint: tool.Findings[0].Fingerprint, ToolHash: tool.Hash, Decision: facts.Withdrawn, Reason: "A preview."}}
}

// store writes the run after comparing it with those beside it, as a scan does.
func store(t *testing.T, in Index, dir string) *grading.Survey {
	t.Helper()
	w, stored, err := Store(must(new(Comparison).RecallForScan(in, dir)), runs.CreateOptions{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	in.ID = w.ID
	if err := WriteReports(t.Context(), w, must(stored.Stream(t.Context(), report.Options{}, nil))); err != nil {
		t.Fatal(err)
	}
	return must(stored.Survey(t.Context()))
}

func unapplied(s *grading.Survey) []string { return grading.DecisionWarnings(s.Servers, s.Changes) }

const deletes = "Delete a note permanently."

func TestCombinedRunsKeepWhatEachDecided(t *testing.T) {
	first, second := filepath.Join(t.TempDir(), "a"), filepath.Join(t.TempDir(), "b")
	for day, dir := range []string{first, second} {
		in := accused(day+1, deletes)
		withdraw(t, in)
		in.Embargoes = []facts.Embargo{{Server: "notes"}}
		in.Opinions = []facts.Opinion{{ToolHash: dir, Model: "m"}}
		in.Vocabulary = []runs.Vocabulary{{Name: "words.toml", TOML: "# " + filepath.Base(dir)}}
		store(t, in, dir)
	}
	in := must(Load(t.Context(), []string{first, second}, nil))
	if len(in.Opinions) != 2 || len(in.Vocabulary) != 2 || len(in.captures) != 2 {
		t.Errorf("got %+v", in)
	}
	// The second has the same name and version, and is numbered.
	for _, s := range must(in.Survey(t.Context())).Servers {
		if s.Counts.UnderDeclared != 0 || !s.Embargoed {
			t.Errorf("%s: %d accused, embargoed %t", s.Name, s.Counts.UnderDeclared, s.Embargoed)
		}
	}
}

func TestLapsedCorrectionIsAWarningAndNoChange(t *testing.T) {
	dir := t.TempDir()
	first, second := accused(1, deletes), accused(2, deletes+" See the guide.")
	withdraw(t, first)
	first.Opinions, second.Corrections = []facts.Opinion{{ToolHash: "gone", Model: "m"}}, first.Corrections
	if warnings := unapplied(store(t, first, filepath.Join(dir, "1"))); warnings != nil {
		t.Errorf("a correction in force gave %v", warnings)
	}
	s := store(t, second, filepath.Join(dir, "2"))
	if len(s.Changes) != 2 || s.Changes[1].Kind != "description-changed" {
		t.Errorf("changes: %+v", s.Changes)
	}
	if warnings := unapplied(s); len(warnings) != 1 || !strings.Contains(warnings[0], `"notes"`) || !strings.Contains(warnings[0], "lapsed") {
		t.Errorf("warnings: %v", warnings)
	}
	if !slices.Equal(second.Opinions, first.Opinions) {
		t.Errorf("opinions carried: %v", second.Opinions)
	}
	spans := must(Browse{}.Histories(t.Context(), dir))[0].Findings
	if len(spans) == 0 || spans[0].IntroducedRun != first.ID || spans[0].Fixed != nil {
		t.Errorf("history: %+v", spans)
	}

	withdraw(t, second)
	second.Corrections = append(second.Corrections, first.Corrections...)
	if warnings := unapplied(must(second.Survey(t.Context()))); warnings != nil {
		t.Errorf("a replaced correction gave %v", warnings)
	}
}

func TestWithdrawalIsNotTheVendorsFix(t *testing.T) {
	dir := t.TempDir()
	first, second := accused(1, deletes), accused(2, deletes+" See the guide.")
	withdraw(t, second)
	store(t, first, filepath.Join(dir, "1"))
	if s := store(t, second, filepath.Join(dir, "2")); len(s.Changes) != 2 || s.Changes[1].Kind != "description-changed" {
		t.Errorf("changes: %+v", s.Changes)
	}
	for _, span := range must(Browse{}.Histories(t.Context(), dir))[0].Findings {
		if span.Rule == "write-as-readonly" {
			t.Errorf("history has %+v", span)
		}
	}
}

func TestInterruptEndsEachStage(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	stdin, feed := io.Pipe()
	defer feed.Close()
	in := accused(1, deletes)
	_, loadErr := Load(ctx, []string{"-"}, stdin)
	_, gradeErr := in.Survey(ctx)
	writeErr := runs.Publish(t.TempDir(), cancellable(ctx, func(create func(string) (io.WriteCloser, error)) error {
		_, err := must(create("index.html")).Write([]byte("half"))
		return err
	}))
	for stage, err := range map[string]error{"loading": loadErr, "grading": gradeErr, "writing": writeErr} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", stage, err)
		}
	}
}

func TestResumedSettings(t *testing.T) {
	began := runs.Settings{Corpus: "c.toml", HostRate: 1, Jobs: 2, Sandbox: "require", Tags: []string{"a"}, Previous: NoPrevious, Observe: true}
	s := Resumed(began, runs.Settings{Jobs: 4, Sandbox: "auto", Only: []string{"x"}}, func(flag string) bool { return flag == "only" })
	if got := fmt.Sprintln(s.Corpus, s.HostRate, s.Jobs, s.Sandbox, s.Only, s.Tags, s.Previous, s.Observe); got != "c.toml 1 4 require [x] [] none true\n" {
		t.Errorf("got %s", got)
	}
}

func TestACopiedRunIsStoredAndReportedAlike(t *testing.T) {
	dir := t.TempDir()
	source := filepath.Join(dir, "2")
	store(t, accused(1, deletes), filepath.Join(dir, "1"))
	store(t, accused(2, deletes+" See the guide."), source)
	w, x, err := Store(must(Load(t.Context(), []string{source}, nil)), runs.CreateOptions{Dir: filepath.Join(t.TempDir(), "2")})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	if err := WriteReports(t.Context(), w, must(x.Stream(t.Context(), report.Options{}, nil))); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"captures/notes.json", "previous/ok.notes.json", "report.json", "servers/notes.md", "parquet/tools.parquet"} {
		if !bytes.Equal(must(os.ReadFile(filepath.Join(source, name))), must(os.ReadFile(filepath.Join(w.Dir, name)))) {
			t.Errorf("%s differs", name)
		}
	}
}
