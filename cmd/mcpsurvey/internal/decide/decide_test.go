package decide

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/triage"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func tool(name, description string) string {
	return fmt.Sprintf(`{"name":%q,"description":%q,"annotations":{"readOnlyHint":true}}`, name, description)
}

var (
	deleteNote = tool("delete_note", "Delete a note permanently.")
	deleteUser = tool("delete_user", "Delete a user permanently.")
	createNote = tool("create_note", "Create a new note.")
)

// project is a folder with a corpus of one server, whose name holds a slash.
func project(t *testing.T) (corpusFile string) {
	corpusFile = filepath.Join(t.TempDir(), "servers.toml")
	if err := os.WriteFile(corpusFile, []byte("[[server]]\nname = 'acme/notes'\ncommand = 'notes'\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return corpusFile
}

// scanned opens the run that a scan in that month would write, if the server listed those tools.
func scanned(t *testing.T, corpusFile string, month time.Month, tools ...string) *Session {
	t.Helper()
	started := time.Date(2026, month, 1, 0, 0, 0, 0, time.UTC)
	m := must(manifest.Parse("m", []byte(`{"server":"acme/notes","tools":[`+strings.Join(tools, ",")+`]}`)))
	record := &runs.Record{Started: started, Finished: started, Settings: runs.Settings{Corpus: corpusFile}}
	survey.UseCorpus(record, must(corpus.Load(corpusFile, corpus.Options{})), "")
	dir := filepath.Join(filepath.Dir(corpusFile), month.String())
	w, _, err := survey.Store(must(new(survey.Comparison).RecallForScan(survey.Of(record, m), dir)), runs.CreateOptions{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	w.Close()
	return must(Open(dir, Options{Warn: t.Errorf}))
}

// graded grades the session's run as it is stored.
func graded(t *testing.T, d *Session) *grading.Survey {
	return &grading.Survey{Servers: must(gradeServers(t.Context(), must(runs.Open(d.run.Dir)), func(string) bool { return true }))}
}

// wantQueue marks what is new with "*", and gives the reason of a lapsed decision.
func decide(t *testing.T, d *Session, decision facts.Decision, subjects []string, r Remarks) ([]facts.Correction, error) {
	return d.Decide(t.Context(), Choice{Decision: decision, Subjects: subjects, Remarks: r})
}

func add(t *testing.T, d *Session, tool, effect, reach string, r Remarks) ([]facts.Correction, error) {
	return d.Decide(t.Context(), Choice{Decision: facts.Added, Subjects: []string{tool}, Effect: effect, Reach: reach, Remarks: r})
}

func wantQueue(t *testing.T, d *Session, want string) []triage.Item {
	t.Helper()
	items := must(d.Queue(t.Context(), false))
	var got []string
	for _, item := range items {
		word := item.Name + map[bool]string{true: "*"}[item.New]
		if item.Lapsed != nil {
			word += "(" + item.Lapsed.Reason + ")"
		}
		got = append(got, word)
	}
	if strings.Join(got, " ") != want {
		t.Fatalf("the queue is %q, want %q", got, want)
	}
	return items
}

func TestDecisionLastsUntilTheToolChanges(t *testing.T) {
	file := project(t)
	d := scanned(t, file, time.January, createNote, deleteNote, deleteUser)
	items := wantQueue(t, d, "delete_note* delete_user* create_note*")
	if _, err := decide(t, d, facts.Withdrawn, []string{items[0].Fingerprint}, Remarks{}); !errors.Is(err, errNoReason) {
		t.Errorf("withdrawing without a reason gave %v", err)
	}
	if _, err := decide(t, d, facts.Confirmed, []string{items[0].Fingerprint, "0000"}, Remarks{}); err == nil || len(d.run.Corrections) > 0 {
		t.Errorf("an unknown fingerprint gave %v, and stored %v", err, d.run.Corrections)
	}
	must(decide(t, d, facts.Withdrawn, []string{items[0].Fingerprint, items[1].Fingerprint}, Remarks{Reason: "A preview."}))
	wantQueue(t, d, "create_note*")
	wantQueue(t, scanned(t, file, time.February, createNote, deleteNote, deleteUser), "create_note")

	d = scanned(t, file, time.March, createNote, tool("delete_note", "Delete a note permanently, at once."), deleteUser)
	wantQueue(t, d, "delete_note*(A preview.) create_note")
	if c := must(decide(t, d, facts.Withdrawn, []string{items[0].Fingerprint}, Remarks{}))[0]; c.Reason != "A preview." || len(d.run.Corrections) != 3 {
		t.Errorf("deciding alike again wrote %+v, one of %d", c, len(d.run.Corrections))
	}
}

func TestExpiredDecisionIsNewAgain(t *testing.T) {
	file := project(t)
	d := scanned(t, file, time.January, deleteNote)
	must(decide(t, d, facts.Confirmed, []string{wantQueue(t, d, "delete_note*")[0].Fingerprint}, Remarks{Reason: "Seen."}))
	if err := os.WriteFile(file, append(must(os.ReadFile(file)), "expires = 2026-01-15\n"...), 0o600); err != nil {
		t.Fatal(err)
	}
	d = scanned(t, file, time.February, deleteNote)
	must(decide(t, d, facts.Confirmed, []string{wantQueue(t, d, "delete_note*(Seen.)")[0].Fingerprint}, Remarks{}))
	wantQueue(t, d, "")
}

// typist gives its answers in turn, whether a key or a line is asked for.
type typist struct{ answers []string }

func (*typist) Show([]triage.Item) error { return nil }

func (p *typist) Key(string) (rune, error) {
	line, err := p.Line("")
	return []rune(line + " ")[0], err
}

func (p *typist) Line(string) (line string, err error) {
	if len(p.answers) == 0 {
		return "", io.EOF
	}
	line, p.answers = p.answers[0], p.answers[1:]
	return line, nil
}

func TestStep(t *testing.T) {
	for typed, want := range map[string]string{
		"x|c|s|w|Harmless.":  "delete_note confirmed Checked by the publisher.; create_note withdrawn Harmless.; ",
		"w||r|I ran it.|c|q": "delete_note confirmed I ran it.; ",
		"w":                  "",
	} {
		file := project(t)
		d := scanned(t, file, time.January, createNote, deleteNote, deleteUser)
		must(d.Step(t.Context(), must(d.Queue(t.Context(), false)), &typist{strings.Split(typed, "|")}))
		got := ""
		for _, c := range must(corpus.Load(file, corpus.Options{})).Corrections {
			got += fmt.Sprint(c.Tool, " ", c.Decision, " ", c.Reason, "; ")
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", typed, got, want)
		}
	}
}

func wantUnderDeclared(t *testing.T, d *Session, want int) {
	t.Helper()
	s := graded(t, d)
	if got := s.Servers[0].Counts.UnderDeclared; got != want {
		t.Fatalf("%d tools are under-declared, want %d", got, want)
	}
	if warnings := grading.DecisionWarnings(s.Servers, s.Changes); warnings != nil {
		t.Errorf("warnings: %v", warnings)
	}
}

func TestConfirmedLeadAccusesAndCanBeTakenBack(t *testing.T) {
	d := scanned(t, project(t), time.January, `{"name":"check_files","description":"Checks the files for mistakes and lists them.",
		"inputSchema":{"type":"object","properties":{"autoFix":{"type":"boolean"}}},"annotations":{"readOnlyHint":true}}`)
	lead := wantQueue(t, d, "check_files*")[0]
	wantUnderDeclared(t, d, 0)
	must(decide(t, d, facts.Confirmed, []string{lead.Fingerprint}, Remarks{}))
	wantUnderDeclared(t, d, 1)
	accusation := graded(t, d).Servers[0].Tools[0].Findings[0]
	must(decide(t, d, facts.Confirmed, []string{lead.Fingerprint}, Remarks{Reply: "It is a preview."}))
	must(decide(t, d, facts.Withdrawn, []string{accusation.Fingerprint}, Remarks{Reason: "They are right."}))
	wantUnderDeclared(t, d, 0)
	wantQueue(t, d, "")
	if len(d.run.Corrections) != 1 || d.run.Corrections[0].Reply != "It is a preview." {
		t.Errorf("corrections: %+v", d.run.Corrections)
	}
}

func TestAddedFindingReturnsWhenItsToolChanges(t *testing.T) {
	const name = "acme/notes/list_notes"
	file, because := project(t), Remarks{Reason: "It purges."}
	d := scanned(t, file, time.January, tool("list_notes", "List all notes."))
	if _, err := add(t, d, name, "", "open", because); err == nil {
		t.Error("a reach that the hints do not deny was added")
	}
	if _, err := add(t, d, name+"z", "destructive", "", because); err == nil || !strings.Contains(err.Error(), "did you mean") {
		t.Errorf("a slip in the name gave %v", err)
	}
	must(add(t, d, name, "destructive", "", because))
	wantUnderDeclared(t, d, 1)
	added := []string{graded(t, d).Servers[0].Tools[0].Findings[0].Fingerprint}
	must(decide(t, d, facts.Withdrawn, added, Remarks{Reason: "A slip."}))
	wantUnderDeclared(t, d, 0)
	must(add(t, d, name, "destructive", "", because))
	must(decide(t, d, facts.Confirmed, added, Remarks{Reply: "True."}))
	wantUnderDeclared(t, d, 1)

	for month, decision := range []facts.Decision{facts.Confirmed, facts.Withdrawn} {
		d = scanned(t, file, time.February+time.Month(month), tool("list_notes", "List all notes."+strings.Repeat(" Quickly.", month+1)))
		must(decide(t, d, decision, []string{wantQueue(t, d, "list_notes*(It purges.)")[0].Fingerprint}, because))
		wantQueue(t, d, "")
		wantUnderDeclared(t, d, 1-month)
	}
}
