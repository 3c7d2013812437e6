package report_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"maps"
	"os"
	"path"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/report/internal/surveytest"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// publish adds an issue to the site, and removes stale files as Site asks.
func (f folder) publish(s *grading.Survey, embargoed ...string) error {
	var mu sync.Mutex
	written := fstest.MapFS{}
	err := report.Site(s, report.SiteOptions{Existing: f.files, Embargoed: embargoed, Create: func(name string) (io.WriteCloser, error) {
		mu.Lock()
		defer mu.Unlock()
		written[name] = &fstest.MapFile{}
		return &memoryFile{file: written[name]}, nil
	}})
	if err != nil {
		return err
	}
	maps.DeleteFunc(f.files, func(name string, _ *fstest.MapFile) bool {
		parts := strings.Split(name, "/")
		return parts[0] != "issues" || written[path.Join(parts[0], parts[1], "index.html")] != nil
	})
	maps.Copy(f.files, written)
	return nil
}

func site(t *testing.T, issues ...*grading.Survey) folder {
	t.Helper()
	f := folder{t, fstest.MapFS{}}
	for _, s := range issues {
		if err := f.publish(s); err != nil {
			t.Fatal(err)
		}
	}
	return f
}

// news is the opening of the scorecard, before its figures.
func (f folder) news() string {
	_, rest, _ := strings.Cut(textWithin(f.tree("scorecard.md")), "The figures")
	news, _, _ := strings.Cut(rest, "Ranking")
	return news
}

func TestAnIssueOpensWithWhatChangedAndKeepsTheLast(t *testing.T) {
	march := surveytest.Issue(t, 0, map[string]bool{"mended": false, "slipped": true, "steady": false})
	f := site(t, march)
	kept := f.bytes("issues/2026-03-14/index.html")
	wantPhrases(t, "the first issue", f.news(), "!What changed")
	if err := f.publish(surveytest.Issue(t, 1, map[string]bool{"mended": true, "slipped": false, "steady": false, "newcomer": false})); err != nil {
		t.Fatal(err)
	}
	wantPhrases(t, "the second issue", f.news(), "What changed since the issue of 14 March 2026", "Tools with a false hint 2 3 +1", "the 3 servers that both issues examined", "(servers) 67% 67%", "mended F → A", "slipped A → F",
		"Hints fixed Server Tool What happened mended delete_note", "Hints broken Server Tool What happened slipped delete_note", "!steady", "!newcomer", "!survey's own")
	wantPhrases(t, "the page", textWithin(elementsNamed(f.tree("index.html"), "section")[3]), "Hints fixed (1)", "False hints per hundred tools", "33.3", "37.5")
	wantPhrases(t, "the permanent copy", string(f.bytes("issues/2026-03-14/servers/mended.md")), "permanent copy", "Grade F")
	if !bytes.Equal(kept, f.bytes("issues/2026-03-14/index.html")) {
		t.Error("the first issue was changed")
	}
	xmlElements(t, "the trend", f.bytes("charts/trend.svg"))
	for name := range f.files {
		if extension := path.Ext(name); extension == ".md" || extension == ".html" {
			f.checkLinks(name)
		}
	}

	// An older run takes its own place again, and the latest comes back from its archive unchanged.
	before := maps.Clone(f.files)
	if err := f.publish(march); err != nil || len(before) != len(f.files) {
		t.Fatalf("%v; %d files became %d", err, len(before), len(f.files))
	}
	for name, file := range before {
		if !bytes.Equal(file.Data, f.bytes(name)) {
			t.Errorf("%s differs", name)
		}
	}
}

func TestArchivesGiveBackEveryReport(t *testing.T) {
	for _, s := range []*grading.Survey{surveytest.Marked(t), surveytest.Sample(t)} {
		older := surveytest.Issue(t, -1, map[string]bool{"old": true})
		direct, restored := site(t, older, s), site(t, s, older)
		for name, file := range direct.files {
			if !bytes.Equal(file.Data, restored.bytes(name)) {
				t.Errorf("%s differs", name)
			}
		}
	}
}

func TestAnIssueDoesNotBlameVendorsForTheSurveysChanges(t *testing.T) {
	lenient := surveytest.Issue(t, 0, map[string]bool{"rejudged": false, "reconfigured": true})
	lenient.Ruleset = "0.old"
	lenient.Servers[1].Grade, lenient.Servers[1].Tools[0].Findings = "A", nil
	strict := surveytest.Issue(t, 1, map[string]bool{"rejudged": false, "reconfigured": false})
	strict.Servers[0].Capture.Origin.Command = []string{"--all"}
	wantPhrases(t, "the news", site(t, lenient, strict).news(), "the survey's own", "Hints fixed None. Hints broken None.",
		"reconfigured A → F The survey ran it with other settings.", "rejudged A → F Its tools are the same.", "rejudged delete_note Newly counted")
}

func TestAddedHintsAreNews(t *testing.T) {
	silent := surveytest.Issue(t, 0, map[string]bool{"notes": true})
	for i := range silent.Servers[0].Tools {
		tool := &silent.Servers[0].Tools[i]
		tool.Verdict, tool.Declared = grading.Undeclared, manifest.Hints{}
		tool.Findings = []grading.Finding{grading.Finding{Rule: "unannotated"}.Complete("notes", tool.Name)}
	}
	silent.Servers[0].ManifestHash = "without hints"
	wantPhrases(t, "the news", site(t, silent, surveytest.Issue(t, 1, map[string]bool{"notes": true})).news(), "notes 2 tools Missing hints were added. Hints broken None.")
}

func TestAnEmbargoReachesEarlierIssues(t *testing.T) {
	f := site(t, surveytest.Issue(t, 0, map[string]bool{"open": true, "secretco": true}), surveytest.Issue(t, 1, map[string]bool{"open": false, "secretco": false}))
	if err := f.publish(surveytest.Issue(t, 2, map[string]bool{"open": true}), "secretco"); err != nil {
		t.Fatal(err)
	}
	for name, file := range f.files {
		data := file.Data
		if packed, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
			data, _ = io.ReadAll(packed)
		}
		wantPhrases(t, name, name+string(data), "!secretco")
	}
	wantPhrases(t, "the second issue", textWithin(f.tree("issues/2026-04-14/scorecard.md")), "open A → F", "!Servers surveyed", "Of 1 server giving hints")
}

func TestIssuesOfOneDayGetFoldersOfTheirOwn(t *testing.T) {
	again := surveytest.Issue(t, 0, map[string]bool{"notes": true})
	again.Run.ID = "run-2"
	f := site(t, surveytest.Issue(t, 0, map[string]bool{"notes": false}), again, again)
	wantPhrases(t, "the scorecard", string(f.bytes("scorecard.md")), "(issues/2026-03-14/scorecard.md)", "(issues/2026-03-14-2/scorecard.md)", "!2026-03-14-3")
}

// The fixture is what format 1 first wrote. Never regenerate it.
func TestAnArchiveOfFormat1Opens(t *testing.T) {
	const name = "issues/2026-03-14/issue.jsonl.gz"
	archive, err := os.ReadFile("testdata/issue-1.jsonl.gz")
	if err != nil {
		t.Fatal(err)
	}
	next := surveytest.Issue(t, 1, map[string]bool{"mended": true})
	f := folder{t, fstest.MapFS{name: {Data: archive}}}
	if err := f.publish(next, "secretco"); err != nil {
		t.Fatal(err)
	}
	wantPhrases(t, "the news", f.news(), "mended F → A")
	wantPhrases(t, "the old issue", textWithin(f.tree("issues/2026-03-14/servers/mended.md")), "Delete a note permanently.")

	f.files[name].Data = archive[:len(archive)/2]
	if err := f.publish(next); err == nil || !strings.Contains(err.Error(), name+" is damaged") {
		t.Errorf("half an archive gave %v", err)
	}
}

func TestAnEndedFalseHintIsRememberedUntilAnEmbargo(t *testing.T) {
	mended := map[string]bool{"notes": true, "secretco": true}
	first := surveytest.Issue(t, 0, map[string]bool{"notes": false, "secretco": false})
	notes, secret := first.Servers[0].Tools[0].Findings[0].Fingerprint, first.Servers[1].Tools[0].Findings[0].Fingerprint
	f := site(t, first, surveytest.Issue(t, 1, mended), surveytest.Issue(t, 2, mended))
	const story = "It was fixed between the issues of 14 March 2026 and 14 April 2026."
	wantPhrases(t, "the third issue", string(f.bytes("index.html")), story, notes, secret)

	if err := f.publish(surveytest.Issue(t, 3, mended), "secretco"); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"index.html", "issues/2026-05-14/index.html"} {
		wantPhrases(t, name, string(f.bytes(name)), story, notes, "!"+secret)
	}
}
