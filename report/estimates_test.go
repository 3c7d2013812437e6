package report_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/report/internal/surveytest"
)

type estimateRow struct {
	Measure  string  `parquet:"measure"`
	Unit     string  `parquet:"unit"`
	Group    string  `parquet:"group"`
	Count    int32   `parquet:"count"`
	Total    int32   `parquet:"total"`
	Estimate float64 `parquet:"estimate"`
	Low      float64 `parquet:"low"`
	High     float64 `parquet:"high"`
}

// checkedSurvey has every tool drawn and decided.
func checkedSurvey(t *testing.T, day int) *grading.Survey {
	s := surveytest.Issue(t, day, map[string]bool{"honest": true, "one": false, "two": false})
	for _, server := range s.Servers {
		for i, tool := range server.Tools {
			check := grading.Check{Stratum: facts.Unflagged, Drawn: true, Outcome: grading.HintsTrue}
			if tool.Verdict == grading.UnderDeclared {
				check.Stratum, check.Outcome = facts.Accused, grading.HintsFalse
			}
			server.Tools[i].Check = check
		}
	}
	return s
}

func TestJSONAndParquetGiveTheSameEstimates(t *testing.T) {
	s := checkedSurvey(t, 0)
	var document struct {
		Estimates []estimateRow
		Servers   []struct{ Family string }
	}
	if err := json.Unmarshal([]byte(printed(t, s, report.Options{Format: report.FormatJSON})), &document); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(document.Estimates, readTable[estimateRow](site(t, s), "estimates")); diff != "" {
		t.Error(diff)
	}
	if !slices.ContainsFunc(document.Estimates, func(e estimateRow) bool { return e.Measure == "false-hint-corrected" && e.Count == 2 }) {
		t.Errorf("the corrected share is missing or wrong in %+v", document.Estimates)
	}
	if servers := document.Servers; servers[0].Family == "" || servers[1].Family != servers[2].Family {
		t.Errorf("the families are %v", servers)
	}
}

func TestAnEmbargoedServerIsInNoEstimate(t *testing.T) {
	embargoed, without := checkedSurvey(t, 1), checkedSurvey(t, 1)
	embargoed.Servers[2].Embargoed, without.Servers = true, without.Servers[:2]
	const earlier = "issues/2026-03-14/scorecard.md"
	f := site(t, checkedSurvey(t, 0), embargoed)
	if diff := cmp.Diff(readTable[estimateRow](site(t, without), "estimates"), readTable[estimateRow](f, "estimates")); diff != "" {
		t.Error(diff)
	}
	// The earlier issue's figures from the sample counted the server, so it is rewritten without them.
	unchecked := site(t, surveytest.Issue(t, 0, map[string]bool{"honest": true, "one": false, "two": false}), embargoed)
	if diff := cmp.Diff(string(unchecked.bytes(earlier)), string(f.bytes(earlier))); diff != "" {
		t.Error(diff)
	}
}

func TestTheErrorRateStandsBesideTheHeadline(t *testing.T) {
	unchecked := surveytest.Issue(t, 0, map[string]bool{"one": false})
	for want, s := range map[string]*grading.Survey{
		"The survey's publisher checked 2 findings of a false hint, drawn at random, and upheld": checkedSurvey(t, 0),
		"The checks are automatic, and these figures are not corrected":                          unchecked,
	} {
		f := site(t, s)
		for _, name := range []string{"scorecard.md", "index.html"} {
			opening, _, _ := strings.Cut(textWithin(f.tree(name)), "An example")
			wantPhrases(t, name, opening, "the margin of error runs from", want)
		}
	}
}
