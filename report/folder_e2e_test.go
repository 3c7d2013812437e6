//go:build e2e

package report_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/surveytest"
)

// saveTo copies the folder to disk.
func (f folder) saveTo(dir string) string {
	f.t.Helper()
	if err := os.CopyFS(dir, f.files); err != nil {
		f.t.Fatal(err)
	}
	return dir
}

func runIn(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Stderr = dir, &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, stderr.String())
	}
	return strings.TrimSpace(string(out))
}

func TestE2EDuckDBTellsAbsentFromFalse(t *testing.T) {
	dir := writeFolder(t, surveytest.Sample(t), true).saveTo(t.TempDir())
	for query, want := range map[string]string{
		"SELECT read_only_hint, count(*) FROM 'parquet/tools.parquet' GROUP BY ALL ORDER BY 1":   "false|3\ntrue|8\nNULL|3",
		"SELECT typeof(started_at), epoch(finished_at - started_at) FROM 'parquet/runs.parquet'": "TIMESTAMP WITH TIME ZONE|60.0",
		"SELECT DISTINCT compression FROM parquet_metadata('parquet/*.parquet')":                 "ZSTD",
	} {
		if got := runIn(t, dir, "duckdb", "-noheader", "-list", "-c", query); got != want {
			t.Errorf("%s\ngave %q, want %q", query, got, want)
		}
	}
}

func TestE2EDocumentedQueriesFindRows(t *testing.T) {
	manual, err := os.ReadFile("../docs/parquet.md")
	if err != nil {
		t.Fatal(err)
	}
	// Three runs, one of them empty, must read as one table.
	dir, later := t.TempDir(), surveytest.Sample(t)
	later.Run.ID, later.Run.Started = "run-2", later.Run.Started.AddDate(0, 0, 1)
	for name, s := range map[string]*grading.Survey{"empty": surveytest.Empty(t), "first": surveytest.Sample(t), "second": later} {
		writeFolder(t, s, true).saveTo(filepath.Join(dir, "results", name))
	}
	queries := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllSubmatch(manual, -1)
	if len(queries) < 7 {
		t.Fatalf("found only %d queries", len(queries))
	}
	for _, match := range queries {
		query, in := string(match[1]), dir
		if !strings.Contains(query, "results/") {
			in = filepath.Join(dir, "results", "first")
		}
		if runIn(t, in, "duckdb", "-noheader", "-list", "-c", query) == "" {
			t.Errorf("no rows from\n%s", query)
		}
	}
}

func TestE2EPagesReproduceTheirGrades(t *testing.T) {
	bin := t.TempDir()
	runIn(t, ".", "go", "build", "-o", bin, "../cmd/mcpsurvey")
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	hashes := func(s grading.Server) (all []string) {
		for _, tool := range s.Tools {
			all = append(all, tool.Hash+" "+tool.Effect+" "+tool.Reach)
		}
		return all
	}
	s := surveytest.Hostile(t)
	s.Servers = append(s.Servers, surveytest.Sample(t).Servers...)
	for _, published := range []bool{true, false} {
		f := writeFolder(t, s, published)
		for _, server := range s.Servers {
			if capture, err := server.Capture.Encode(); err == nil && !published {
				f.files["captures/"+server.Capture.FileName()] = &fstest.MapFile{Data: capture}
			}
		}
		dir := f.saveTo(t.TempDir())
		for _, server := range s.Servers {
			if !server.Newest || len(server.Tools) == 0 {
				continue
			}
			blocks := elementsNamed(f.tree("servers/"+text.FileName(server.Name)+".md"), "pre")
			command := strings.TrimSpace(textWithin(blocks[len(blocks)-1])) + " --format json"
			var again grading.Survey
			if err := json.Unmarshal([]byte(runIn(t, dir, "sh", "-c", command)), &again); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(hashes(server), hashes(again.Servers[0])); diff != "" {
				t.Errorf("%s gives other tools:\n%s", command, diff)
			}
			if got := again.Servers[0]; server.Name == "web" && !cmp.Equal(got.Tools[0].Findings, server.Tools[0].Findings, cmpopts.IgnoreFields(grading.Finding{}, "Fix")) {
				t.Errorf("%s gives other findings", command)
			}
		}
		if _, err := os.Stat(filepath.Join(dir, "pwned")); err == nil {
			t.Error("a name ran as a command")
		}
	}
}

func TestE2ELibreOfficeOpensTheWorkbook(t *testing.T) {
	s := surveytest.Hostile(t)
	s.Servers = append(s.Servers, surveytest.Sample(t).Servers...)
	dir := writeFolder(t, s, true).saveTo(t.TempDir())
	const everySheetAsShown = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,true,false,false,-1"
	runIn(t, dir, "soffice", "-env:UserInstallation=file://"+filepath.ToSlash(t.TempDir()), "--headless", "--convert-to", everySheetAsShown, "scorecard.xlsx")
	for sheet, wanted := range map[string][]string{
		"Summary":  {"Examined, by listing their tools"},
		"Servers":  {"notes,2.0.0,TRUE,A,1.0000,pass,2", "2026-03-14 09:30", "+1+1,+1+1"},
		"Tools":    {"TRUE,FALSE,FALSE,absent", "_x001B_[2J _x0041_x001B_"},
		"Findings": {"withdrawn", "We will rename it."},
		"Changes":  {"=HYPERLINK("},
		"Failures": {"It exited with status 1."},
		"Method":   {"A from 0.95"},
	} {
		shown, err := os.ReadFile(filepath.Join(dir, "scorecard-"+sheet+".csv"))
		if err != nil {
			t.Fatal(err)
		}
		checkVisible(t, sheet, strings.ReplaceAll(string(shown), "\r\n", "\n"))
		for _, phrase := range wanted {
			if !strings.Contains(string(shown), phrase) {
				t.Errorf("%s lacks %q", sheet, phrase)
			}
		}
	}
}
