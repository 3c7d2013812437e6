package report_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/report/internal/surveytest"
)

// wantPhrases ignores how the text is wrapped. A phrase that starts with "!" must be absent.
func wantPhrases(t *testing.T, where, shown string, phrases ...string) {
	t.Helper()
	shown = strings.Join(strings.Fields(shown), " ")
	for _, phrase := range phrases {
		if banned, absent := strings.CutPrefix(phrase, "!"); strings.Contains(shown, banned) == absent {
			t.Errorf("%s fails %q", where, phrase)
		}
	}
}

func printed(t *testing.T, s *grading.Survey, o report.Options) string {
	t.Helper()
	var out bytes.Buffer
	if err := report.Survey(&out, s, o); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func only(s *grading.Survey, name string) *grading.Survey {
	one := *s
	one.Changes, one.Servers = nil, slices.DeleteFunc(slices.Clone(s.Servers), func(s grading.Server) bool { return s.Name != name })
	return &one
}

func TestEveryFormatCarriesTheMarks(t *testing.T) {
	s := surveytest.Marked(t)
	f := writeFolder(t, s, false)
	for where, shown := range map[string]string{
		"Markdown": textWithin(f.tree("servers/files.md")) + textWithin(f.tree("scorecard.md")),
		"page":     string(f.bytes("index.html")),
		"workbook": fmt.Sprint(f.sheet("Summary"), f.sheet("Servers"), f.sheet("Findings")),
		"terminal": printed(t, s, report.Options{Verbose: true}),
	} {
		wantPhrases(t, where, shown,
			"It has a tool that enables toolsets.", "caps the grade at", "rules, observed", "not reviewed",
			"it deleted old2.txt", "--only=files --observe-tool=delete_note",
			"2 of 4 tools called, 1 answered, 1 finding proved. Failed: it wanted a real credential or another setting (1). Not called: out of time (2).",
			"Does it write?", "Does get_size only read?", "set_size", "!pasted", "!/home/ada", "!ada-inc")
	}
	wantPhrases(t, "SARIF", printed(t, s, report.Options{Format: report.FormatSARIF}), "Does get_size only read?", "!pasted", "enables toolsets")
}

func TestAGradeWithAFalseHintDoesNotLookLikeApproval(t *testing.T) {
	s := only(surveytest.Marked(t), "capped")
	s.Servers[0].Grade = "B"
	f := writeFolder(t, s, false)
	wantPhrases(t, "the badge", string(f.bytes("badges/capped.svg")), "B with 1 false hint", "#CF2E3B", "!#55801C")
	wantPhrases(t, "its page", textWithin(f.tree("servers/capped.md")), "Grade B with 1 false hint")
	wantPhrases(t, "the terminal", printed(t, s, report.Options{Color: true}), "\x1b[31mB\x1b")
}

func TestMarkdownKeepsGroupsLeadsAndVersionsApart(t *testing.T) {
	f := writeFolder(t, surveytest.Marked(t), true)
	scorecard := textWithin(f.tree("scorecard.md"))
	wantPhrases(t, "scorecard.md", scorecard, "The Hint Report", "Published by Example Watch.", "desk@example.org",
		"no rank. Rank Server Grade Open questions Score Hints given Tools False hint False per 100 Missing hint – short", "– quiet 1.0.0 C",
		"capped 1.0.0 C with 1 false hint (capped) 0 0.96 all 31 1 3.2", "2 of 5 tools called, 1 answered, 1 finding proved.", "Not called: out of time (2); it is remote (1).", "!No tool was called")
	_, findings, _ := strings.Cut(scorecard, "These hints claim less risk")
	accusations, questions, _ := strings.Cut(findings, "Open questions")
	wantPhrases(t, "the accusations", accusations, "proved, not reviewed", "!get_page")
	wantPhrases(t, "the questions", questions, "get_page")

	wantPhrases(t, "files.md", textWithin(f.tree("servers/files.md")),
		"Arguments: serve --root PATH --org=VALUE", "Variables: STORAGE_TOKEN", "“Delete a note (https://example.com/docs/note) permanently.”",
		`Called with: {"note_id":"old2.txt"}`, "Confidence: high", "(SITE/badges/files.svg)")
	notes := textWithin(f.tree("servers/notes.md"))
	wantPhrases(t, "notes.md", notes, "since 1.0.0 or earlier fixed in 10.0.0", "introduced after 1.0.0, by 2.0.0 the tool is not listed in 10.0.0", "!introduced in 1.0.0")
	if newer, older := strings.Index(notes, "2.0.0 → 10.0.0"), strings.Index(notes, "1.0.0 → 2.0.0"); newer < 0 || older < newer {
		t.Error("the changes are not grouped newest first")
	}
	if broken := f.sheet("Servers")[8]; broken[1] != "broken" || broken[7] != "–" {
		t.Errorf("a server that was not captured has the row %q", broken)
	}
}

func TestParquetCarriesTheMarks(t *testing.T) {
	f := writeFolder(t, surveytest.Marked(t).Public(), true)
	type row struct {
		Server     string   `parquet:"server"`
		Tool       string   `parquet:"tool,optional"`
		Other      string   `parquet:"other"`
		Kind       string   `parquet:"kind,optional"`
		Skipped    string   `parquet:"skipped,optional"`
		Error      string   `parquet:"error,optional"`
		Standing   string   `parquet:"standing"`
		Repository string   `parquet:"repository,optional"`
		Deprecated string   `parquet:"deprecated,optional"`
		Question   string   `parquet:"question,optional"`
		Basis      []string `parquet:"basis,list"`
		Reasons    []string `parquet:"partial_reasons,list"`
	}
	for table, phrases := range map[string][]string{
		"servers":      {"files ranked https://example.com/acme/storage Use storage2.", "short provisional [] [It has a tool that enables toolsets.]"},
		"findings":     {"files delete_note [rules observed]", "Does get_size only read? [rules model]"},
		"observations": {"files delete_note file-deleted", "files get_page out of time", "short it is remote", "!/home/ada"},
		"relations":    {"notes delete_note list_notes requires"},
	} {
		wantPhrases(t, table, fmt.Sprint(readTable[row](f, table)), phrases...)
	}
}

func TestVerboseNamesEachRuleThatFired(t *testing.T) {
	files := only(surveytest.Marked(t), "files")
	wantPhrases(t, "-v", printed(t, files, report.Options{Verbose: true}), "[rules reading-verb] name “get”", "[rules has-writer] siblings “set_size”")
	wantPhrases(t, "the default", printed(t, files, report.Options{}), "!reading-verb", "Open questions", "Question: Does get_size only read? Evidence (high confidence): name “get”")
}

func TestRankingFits80Columns(t *testing.T) {
	s := surveytest.Marked(t)
	s.Servers[1].Name, s.Servers[1].Version = "io.github.some-organisation/a-server-with-a-very-long-name", "2026.10.31-beta.12+build"
	shown := printed(t, s, report.Options{})
	for line := range strings.Lines(shown) {
		if runewidth.StringWidth(strings.TrimSuffix(line, "\n")) > 80 {
			t.Errorf("too wide: %s", line)
		}
	}
	wantPhrases(t, "the ranking", shown, "C* 0 0.96 pass 31 1 3.2", "Provisional", "Unlabelled", "Earlier versions", "long-name")
}

func TestNoticeIsAboutOneServerAndStandsAlone(t *testing.T) {
	s := surveytest.Marked(t)
	for i := range s.Servers {
		s.Servers[i].Embargoed = true
	}
	var notice bytes.Buffer
	if err := report.Notice(&notice, s, "files"); err != nil {
		t.Fatal(err)
	}
	wantPhrases(t, "the notice", notice.String(), "Example Watch", "`delete_note`: write-as-readonly (proved)", "Does it write?", "Fingerprint", "!capped", "!/home/ada", "!.md)", "!rank")
	if err := report.Notice(&notice, s, "nobody"); err == nil {
		t.Error("a notice was written for a server that is not there")
	}
}

func TestTheScorecardOpensWithTheWorstCases(t *testing.T) {
	opening := func(s *grading.Survey) string {
		text, _, _ := strings.Cut(textWithin(writeFolder(t, s, true).tree("scorecard.md")), "The figures")
		return text
	}
	wantPhrases(t, "a proved finding", opening(surveytest.Marked(t)), "AI assistants act through tools", "this survey found 2 with a false hint",
		"delete_note is a tool of the server files. Published by example.com", "Status files example.com 1", "capped unknown 1")
	wantPhrases(t, "copies of one server", opening(surveytest.Issue(t, 0, map[string]bool{"alpha": false, "beta": false, "gamma": false})),
		"also found in 2 other servers", "“Delete a note permanently.”", "!beta")
}
