package report_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/report/internal/surveytest"
)

func TestFolderCountsAgreeAcrossFormats(t *testing.T) {
	s := surveytest.Sample(t)
	f := writeFolder(t, s, false)

	// The JSON is the reference: it is the survey itself, with none of our sums.
	var document struct {
		Servers []struct {
			Newest bool
			Grade  string
			Tools  []struct{ Verdict string }
		}
	}
	if data, err := json.Marshal(s); err != nil || json.Unmarshal(data, &document) != nil {
		t.Fatal("the survey does not survive JSON", err)
	}
	want := map[string]int{}
	for _, server := range document.Servers {
		if server.Newest {
			want[server.Grade]++
			for _, tool := range server.Tools {
				want[tool.Verdict]++
			}
		}
	}
	delete(want, "")
	if want["under-declared"] != 1 || want["undeclared"] != 3 || want["A"] != 2 {
		t.Fatalf("the sample has drifted: %v", want)
	}

	got := map[string]map[string]int{}
	verdicts := map[string]string{
		"Matching hints": "consistent", "Overstated hint": "over-declared", "Missing hint": "undeclared", "False hint": "under-declared", "Unclear": "uncertain",
	}
	add := func(format, label, count string) {
		if verdict, found := verdicts[label]; found {
			label = verdict
		}
		if n, _ := strconv.Atoi(strings.Fields(count + " 0")[0]); want[label] > 0 {
			if got[format] == nil {
				got[format] = map[string]int{}
			}
			got[format][label] += n
		}
	}
	for _, row := range tableRows(f.tree("scorecard.md")) {
		if add("Markdown", row[0], row[1]); len(row) == 10 {
			add("Markdown", strings.TrimSuffix(row[2], " with 1 false hint"), "1")
		}
	}
	for _, row := range tableRows(f.tree("index.html")) {
		if len(row) == 4 {
			add("HTML", row[0], row[2])
		}
	}
	for _, row := range f.sheet("Summary") {
		if len(row) > 1 {
			add("Summary sheet", row[0], row[1])
		}
	}
	for _, row := range slices.Concat(f.sheet("Servers"), f.sheet("Tools")) {
		if row[3] == "TRUE" {
			add("data sheets", row[4], "1")
		}
	}
	type graded struct {
		Newest  bool   `parquet:"newest"`
		Grade   string `parquet:"grade,optional"`
		Verdict string `parquet:"verdict"`
	}
	for _, row := range slices.Concat(readTable[graded](f, "servers"), readTable[graded](f, "tools")) {
		if row.Newest {
			add("Parquet", row.Grade+row.Verdict, "1")
		}
	}
	for _, format := range []string{"Markdown", "HTML", "Summary sheet", "data sheets", "Parquet"} {
		if diff := cmp.Diff(want, got[format]); diff != "" {
			t.Errorf("%s (-JSON +got):\n%s", format, diff)
		}
	}

	findings := 0
	for i := range s.Servers {
		for range s.Servers[i].AllFindings() {
			findings++
		}
	}
	for sheet, want := range map[string]int{"Servers": len(s.Servers), "Findings": findings, "Changes": len(s.Changes)} {
		if inSheet, inTable := len(f.sheet(sheet))-1, len(readTable[graded](f, strings.ToLower(sheet))); inSheet != want || inTable != want {
			t.Errorf("%s: %d rows in the workbook and %d in Parquet, want %d", sheet, inSheet, inTable, want)
		}
	}
}

func TestFolderRepeatsByteForByte(t *testing.T) {
	first := writeFolder(t, surveytest.Sample(t), false)
	for range 5 {
		again := writeFolder(t, surveytest.Sample(t), false)
		for name := range first.files {
			if !bytes.Equal(first.bytes(name), again.bytes(name)) {
				t.Fatalf("%s differs", name)
			}
		}
	}
}

// stream yields a survey one server at a time, with no ranks.
func stream(t *testing.T, s *grading.Survey, o report.Options) *report.Stream {
	head := *s
	head.Servers, head.Changes = nil, nil
	streamed := &report.Stream{Head: head, Options: o, Parts: func(yield func(*grading.Survey, error) bool) {
		for _, server := range s.Servers {
			if !server.Newest {
				continue
			}
			part := only(s, server.Name)
			part.Servers[len(part.Servers)-1].Rank = 0
			part.Changes = slices.DeleteFunc(slices.Clone(s.Changes), func(c grading.Change) bool { return c.Server != server.Name })
			if !yield(part, nil) {
				return
			}
		}
	}}
	t.Cleanup(streamed.Close)
	return streamed
}

// This test fails if a front page reads something that a server's summary lacks.
func TestAStreamGivesTheReportsOfTheWholeSurvey(t *testing.T) {
	decided := surveytest.Sample(t)
	decided.Changes = decided.Changes[:1]
	for _, s := range []*grading.Survey{surveytest.Marked(t), decided, only(decided, "billing")} {
		s.Changes = append([]grading.Change{}, s.Changes...)
		s.Rank()
		for _, o := range []report.Options{{}, {Verbose: true}, {Format: report.FormatJSON}, {Format: report.FormatSARIF}, {Format: report.FormatMarkdown}} {
			var out strings.Builder
			streamed := stream(t, s, o)
			if err := errors.Join(streamed.Read(), streamed.Print(&out, o)); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(printed(t, s, o), out.String()); diff != "" {
				t.Errorf("%+v (-whole +streamed):\n%s", o, diff)
			}
		}
		streamed := folder{t, fstest.MapFS{}}
		if err := stream(t, s, report.Options{}).WriteFolder(report.FolderOptions{Create: streamed.creator()}); err != nil {
			t.Fatal(err)
		}
		for name, file := range writeFolder(t, s, false).files {
			if !bytes.Equal(file.Data, streamed.bytes(name)) {
				t.Errorf("%s differs", name)
			}
		}
	}
}

func TestFolderOfAnEmptySurveyIsWhole(t *testing.T) {
	f := writeFolder(t, surveytest.Empty(t), false)
	type keyed struct {
		RunID string `parquet:"run_id"`
	}
	for table, want := range map[string]int{"runs": 1, "servers": 0, "tools": 0, "parameters": 0, "findings": 0, "changes": 0, "relations": 0, "observations": 0, "history": 0, "estimates": 0} {
		if got := len(readTable[keyed](f, table)); got != want {
			t.Errorf("%s has %d rows, want %d", table, got, want)
		}
	}
	if diff := cmp.Diff([]string{"Summary", "Servers", "Tools", "Findings", "Changes", "Failures", "Estimates", "Method"}, f.workbook().GetSheetList()); diff != "" {
		t.Error(diff)
	}
	for _, name := range []string{"scorecard.md", "charts/grades.svg", "charts/verdicts.svg", "charts/coverage.svg"} {
		if content := string(f.bytes(name)); strings.Contains(content, "NaN") || strings.Contains(content, "0001") {
			t.Errorf("%s shows a zero value:\n%s", name, content)
		}
	}
}

func TestFolderPagesShowWhatAVendorNeeds(t *testing.T) {
	s := surveytest.Sample(t)
	f := writeFolder(t, s, false)
	wanted := map[string][]string{
		"scorecard.md": {"14 March 2026", "Ruleset: " + s.Ruleset, "honesty, not safety", "critical severity, confirmed", "We will rename it.", "(regression)", "It exited with status 1.", "it lists no tools"},
		"servers/billing.md": {
			"Confirmed by the survey's publisher: It does delete.", "Withdrawn by the survey's publisher until 14 March 2027: It is a dry run.", "Maintainer's reply: We will rename it.",
			`"destructiveHint": true`, "OpenAI directory rules: fail", "claim to be read-only: 4 of 5", "Repeatable hint (not graded) 1",
		},
		"servers/notes.md":  {"Grade A", "Version history", "1.0.0", "no longer claims", "mcpsurvey grade captures/notes@2.0.0.json"},
		"servers/web.md":    {"Other notes", "arbitrary-execution"},
		"servers/broken.md": {"could not get its list of tools", "exited", "cannot open"},
	}
	for _, server := range s.Servers {
		for tool, finding := range server.AllFindings() {
			if page := "servers/" + server.Name + ".md"; server.Newest && tool != nil {
				wanted[page] = append(wanted[page], finding.Fingerprint+", tool hash "+tool.Hash)
			}
		}
	}
	for name, phrases := range wanted {
		shown := textWithin(f.tree(name))
		for _, phrase := range phrases {
			if !strings.Contains(shown, phrase) {
				t.Errorf("%s lacks %q", name, phrase)
			}
		}
	}
	if bytes.Contains(f.bytes("scorecard.md"), []byte("`delete_note` declares")) {
		t.Error("the scorecard holds an old version's finding against the server")
	}
}

// checkLinks wants every link and image to lead to a file of the folder.
func (f folder) checkLinks(name string) {
	f.t.Helper()
	for n := range f.tree(name).Descendants() {
		for _, attribute := range n.Attr {
			target, _, _ := strings.Cut(attribute.Val, "#")
			if attribute.Key != "href" && attribute.Key != "src" || target == "" || target == "data:," {
				continue
			}
			// A static host does not list folders.
			if info, err := fs.Stat(f.files, path.Join(path.Dir(name), target)); err != nil || info.IsDir() {
				f.t.Errorf("%s refers to %q", name, attribute.Val)
			}
		}
	}
}

func TestFolderForPublishingRefersOnlyToItself(t *testing.T) {
	f := writeFolder(t, surveytest.Sample(t), true)
	for name, file := range f.files {
		if extension := path.Ext(name); extension == ".md" || extension == ".html" {
			f.checkLinks(name)
		}
		for _, private := range []string{"captures/", "report.json", "/home/ada"} {
			if bytes.Contains(file.Data, []byte(private)) {
				t.Errorf("%s mentions %s", name, private)
			}
		}
	}
}

func TestMarkdownStandsAloneWhileTheFolderCutsLongLists(t *testing.T) {
	s := surveytest.Large(t, 600, 1)
	ranked := func(f folder, name string) int {
		return len(slices.DeleteFunc(tableRows(f.tree(name)), func(row []string) bool { return len(row) != 10 || row[0] == "Rank" || row[0] == "–" }))
	}
	f := writeFolder(t, s, true)
	if got := ranked(f, "scorecard.md"); got != 250 || !bytes.Contains(f.bytes("scorecard.md"), []byte("The first 250 of 300")) {
		t.Errorf("scorecard.md ranks %d servers, or does not say that it stops", got)
	}
	if bars := bytes.Count(f.bytes("charts/verdicts.svg"), []byte(">server-")); bars != 40 {
		t.Errorf("the chart has %d servers, want 40", bars)
	}
	alone := standalone(t, s)
	if got := ranked(alone, "alone.md"); got != 300 {
		t.Errorf("alone, it ranks %d servers, want all 300", got)
	}
	alone.checkLinks("alone.md")
}

// standalone is a folder that holds report.Markdown's document as alone.md.
func standalone(t *testing.T, s *grading.Survey) folder {
	t.Helper()
	var document bytes.Buffer
	if err := report.Survey(&document, s, report.Options{Format: report.FormatMarkdown}); err != nil {
		t.Fatal(err)
	}
	return folder{t, fstest.MapFS{"alone.md": {Data: document.Bytes()}}}
}

// faultyFile discards what it is given, or fails.
type faultyFile struct {
	writeErr, closeErr error
	open               *atomic.Int64
}

func (f faultyFile) Write(p []byte) (int, error) {
	if f.writeErr != nil {
		return 0, f.writeErr
	}
	return len(p), nil
}

func (f faultyFile) Close() error {
	f.open.Add(-1)
	return f.closeErr
}

func TestFolderReportsEveryFailureAndClosesItsFiles(t *testing.T) {
	s, full := surveytest.Sample(t), errors.New("disk full")
	for _, victim := range []string{"scorecard.md", "scorecard.xlsx", "index.html", "parquet/tools.parquet", "charts/grades.svg", "servers/web.md", "badges/web.svg"} {
		for _, step := range []string{"create", "write", "close"} {
			var open atomic.Int64
			err := report.Folder(s, report.FolderOptions{Create: func(name string) (io.WriteCloser, error) {
				faults := map[string]error{}
				if name == victim {
					faults[step] = full
				}
				if faults["create"] == nil {
					open.Add(1)
				}
				return faultyFile{faults["write"], faults["close"], &open}, faults["create"]
			}})
			if !errors.Is(err, full) || !strings.Contains(err.Error(), victim) || open.Load() != 0 {
				t.Errorf("failing to %s %s: got %v, with %d files left open", step, victim, err, open.Load())
			}
		}
	}
}

func BenchmarkFolder(b *testing.B) {
	const toolsEach = 15
	for _, servers := range []int{1440, 14400} {
		b.Run(fmt.Sprintf("servers=%d", servers), func(b *testing.B) {
			s := surveytest.Large(b, servers, toolsEach)
			discard := func(string) (io.WriteCloser, error) { return faultyFile{open: new(atomic.Int64)}, nil }
			b.ReportAllocs()
			for b.Loop() {
				if err := report.Folder(s, report.FolderOptions{Create: discard}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N*servers*toolsEach)/b.Elapsed().Seconds(), "tools/s")
		})
	}
}
