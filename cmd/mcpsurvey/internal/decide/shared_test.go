package decide

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/triage"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// clones opens a run in which the servers a, b and c all list the same tools.
func clones(t *testing.T, tools ...string) *Session {
	dir := t.TempDir()
	record := &runs.Record{Started: time.Now(), Finished: time.Now(), Settings: runs.Settings{Corpus: filepath.Join(dir, "servers.toml")}}
	var captures []*manifest.Manifest
	var entries []byte
	for _, name := range []string{"a", "b", "c"} {
		entries = fmt.Appendf(entries, "[[server]]\nname = %q\ncommand = 'notes'\n", name)
		captures = append(captures, must(manifest.Parse("m", fmt.Appendf(nil, `{"server":%q,"tools":[%s]}`, name, strings.Join(tools, ",")))))
	}
	if err := os.WriteFile(record.Settings.Corpus, entries, 0o600); err != nil {
		t.Fatal(err)
	}
	w, _, err := survey.Store(survey.Of(record, captures...), runs.CreateOptions{Dir: filepath.Join(dir, "run")})
	if err != nil {
		t.Fatal(err)
	}
	w.Close()
	return must(Open(w.Dir, Options{Warn: t.Errorf}))
}

// wantOutcomes takes one word for each server, with a letter for each tool: f if its hints
// were found false, t if they were found true, and a dot if that is undecided.
func wantOutcomes(t *testing.T, d *Session, want string) {
	t.Helper()
	var got []string
	for _, server := range graded(t, d).Servers {
		word := ""
		for _, tool := range server.Tools {
			word += (string(tool.Check.Outcome) + ".")[:1]
		}
		got = append(got, word)
		if warnings := grading.DecisionWarnings([]grading.Server{server}, nil); warnings != nil {
			t.Errorf("warnings: %v", warnings)
		}
	}
	if strings.Join(got, " ") != want {
		t.Fatalf("the outcomes are %q, want %q", got, want)
	}
}

func TestOneDecisionCoversIdenticalTools(t *testing.T) {
	d, because := clones(t, deleteNote), Remarks{Reason: "A preview."}
	items := must(d.Queue(t.Context(), false))
	if len(items) != 3 || items[0].Copies != 2 || len(triage.Groups(items)) != 1 {
		t.Fatalf("the queue is %+v", items)
	}
	a, b, c := []string{items[0].Fingerprint}, []string{items[1].Fingerprint}, []string{items[2].Fingerprint}
	must(decide(t, d, facts.Confirmed, append(a, b...), Remarks{}))
	wantOutcomes(t, d, "f f f")
	must(decide(t, d, facts.Withdrawn, c, because))
	wantOutcomes(t, d, "t t t")
	if len(d.run.Corrections) != 1 {
		t.Errorf("the corpus has %+v", d.run.Corrections)
	}

	must(decide(t, d, facts.Withdrawn, a, Remarks{Reply: "From a."}))
	must(decide(t, d, facts.Withdrawn, b, Remarks{Reply: "From b."}))
	for i, reply := range []string{"From a.", "From b.", ""} {
		if got := graded(t, d).Servers[i].Tools[0].Findings[0].Correction; got.Reply != reply || got.Reason != because.Reason || got.Server != items[i].Server {
			t.Errorf("%s has %+v", items[i].Server, got)
		}
	}

	d.options.ThisServer = true
	must(decide(t, d, facts.Confirmed, c, Remarks{}))
	wantOutcomes(t, d, "t t f")
}

func TestSharedReasonOfAServerUnderEmbargoIsNotPublished(t *testing.T) {
	const reason = "Acme's unreleased server wipes the disk."
	d := clones(t, deleteNote)
	first := must(d.Queue(t.Context(), false))[0]
	must(decide(t, d, facts.Confirmed, []string{first.Fingerprint}, Remarks{Reason: reason}))
	x := must(survey.FromRun(must(runs.Open(d.run.Dir))))
	for _, embargoed := range [][]string{nil, {first.Server}} {
		site := filepath.Join(t.TempDir(), "site")
		must(survey.Publish(t.Context(), x, survey.Publication{Dir: site, Embargoed: embargoed, ConfirmedOnly: true})).Close()
		page := string(must(os.ReadFile(filepath.Join(site, "servers", "c.md"))))
		if !strings.Contains(page, "write-as-readonly") || strings.Contains(page, reason) != (embargoed == nil) {
			t.Errorf("with %q under embargo, the copy's page is:\n%s", embargoed, page)
		}
	}
}

func TestExceptionForTheServerThatStoresASharedDecision(t *testing.T) {
	d, because := clones(t, deleteNote, tool("list_notes", "List all notes.")), Remarks{Reason: "Its code differs."}
	a := []string{must(d.Queue(t.Context(), false))[0].Fingerprint}
	must(decide(t, d, facts.Confirmed, a, Remarks{}))
	must(decide(t, d, facts.Accepted, []string{"a/list_notes"}, Remarks{}))
	wantOutcomes(t, d, "ft ft ft")

	d.options.ThisServer = true
	must(decide(t, d, facts.Withdrawn, a, because))
	wantOutcomes(t, d, "tt ft ft")
	must(add(t, d, "a/list_notes", "destructive", "", because))
	wantOutcomes(t, d, "tf ft ft")
}

func TestMovedDecisionLeavesBehindAReasonUnderEmbargo(t *testing.T) {
	d := clones(t, deleteNote)
	a := []string{must(d.Queue(t.Context(), false))[0].Fingerprint}
	must(decide(t, d, facts.Confirmed, a, Remarks{Reason: "Server a wipes the disk."}))
	embargoed := strings.Replace(string(must(os.ReadFile(d.CorpusFile))), "command", "embargo = true\ncommand", 1)
	if err := os.WriteFile(d.CorpusFile, []byte(embargoed), 0o600); err != nil {
		t.Fatal(err)
	}
	d.options.ThisServer = true
	must(decide(t, d, facts.Withdrawn, a, Remarks{Reason: "Its code differs."}))
	if got := graded(t, d).Servers[1].Tools[0].Findings[0].Correction; got == nil || got.Reason != confirmedReason {
		t.Errorf("the copy has %+v", got)
	}
}

func TestDecisionWithoutSharedKeyCoversOneServer(t *testing.T) {
	d := clones(t, deleteNote)
	item := must(d.Queue(t.Context(), false))[2]
	table := fmt.Sprintf("[[server.correction]]\nfingerprint = %q\ntool_hash = %q\ndecision = 'confirmed'\nreason = 'Seen.'\n", item.Fingerprint, item.ToolHash)
	if err := os.WriteFile(d.CorpusFile, append(must(os.ReadFile(d.CorpusFile)), table...), 0o600); err != nil {
		t.Fatal(err)
	}
	must(decide(t, d, facts.Confirmed, []string{item.Fingerprint}, Remarks{}))
	wantOutcomes(t, d, ". . f")
}

func TestAddingAndAcceptingCoverIdenticalTools(t *testing.T) {
	d := clones(t, tool("list_notes", "List all notes."))
	must(decide(t, d, facts.Accepted, []string{"a/list_notes"}, Remarks{}))
	wantOutcomes(t, d, "t t t")
	must(add(t, d, "b/list_notes", "destructive", "", Remarks{Reason: "It purges."}))
	wantOutcomes(t, d, "f f f")
	must(decide(t, d, facts.Accepted, []string{"c/list_notes"}, Remarks{}))
	wantOutcomes(t, d, "t t t")
	must(add(t, d, "a/list_notes", "destructive", "", Remarks{Reason: "It purges."}))
	wantOutcomes(t, d, "f f f")
}

func TestGroupIsDecidedTogether(t *testing.T) {
	fetchPage := `{"name":"fetch_page","description":"Fetch any web page by its URL.","inputSchema":{"type":"object","properties":{"url":{"type":"string"}}},
		"annotations":{"readOnlyHint":true,"openWorldHint":false}}`
	d := clones(t, createNote, deleteNote, deleteUser, fetchPage)
	groups := triage.Groups(must(d.Queue(t.Context(), false)))
	if len(groups) != 2 || len(groups[0]) != 3 || groups[0][0].GroupSize != 3 || groups[1][0].Name != "fetch_page" {
		t.Fatalf("the groups are %+v", groups)
	}
	group := []string{groups[0][0].Group}
	must(decide(t, d, facts.Withdrawn, []string{groups[0][0].Fingerprint}, Remarks{Reason: "An exception."}))
	must(decide(t, d, facts.Confirmed, group, Remarks{}))
	wantOutcomes(t, d, "ftf. ftf. ftf.")
	must(decide(t, d, facts.Withdrawn, group, Remarks{Reason: "A mistake."}))
	wantOutcomes(t, d, "ttt. ttt. ttt.")
}

func TestStepAcceptsTheToolThatWasShownAndNotItsNamesake(t *testing.T) {
	d := clones(t, tool("notes", "Delete all notes permanently."), tool("notes", "List all notes."))
	must(d.Sample(t.Context(), 100, ""))
	must(d.Step(t.Context(), must(d.Queue(t.Context(), false)), &typist{strings.Split("s|a", "|")}))
	wantOutcomes(t, d, ".t .t .t")
}

func TestStepThroughGroupsAndDrawnTools(t *testing.T) {
	d := clones(t, deleteNote, deleteUser, tool("list_notes", "List all notes."), tool("list_users", "List all users."))
	must(d.Sample(t.Context(), 100, ""))
	must(d.Step(t.Context(), must(d.Queue(t.Context(), false)), &typist{strings.Split("g|c|c|a|f|o|f|m|It marks them.", "|")}))
	wantOutcomes(t, d, "fftf fftf fftf")
	wantQueue(t, d, "")
}
