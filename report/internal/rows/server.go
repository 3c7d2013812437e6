package rows

import (
	"cmp"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
)

// Failure says why v was not captured, and is empty if it was.
func (v *Version) Failure() []Fact {
	var facts factList
	if !v.Captured() {
		facts.add("Status", string(v.Status))
		facts.add("Phase", v.Phase)
		facts.add("Reason", v.Capture.Reason)
		facts.add("Cause", v.Error)
		facts.add("Next step", v.NextStep)
	}
	return facts
}

// Facts describe a version, leaving out whatever was not recorded.
func (v *Version) Facts() []Fact {
	var facts factList
	facts.add("Version", v.Version)
	if v.ReportedVersion != v.Version {
		facts.add("Calls itself version", v.ReportedVersion)
	}
	if origin := v.Capture.Origin; origin.Package != "" {
		facts.add("Package", origin.Package+" ("+origin.Kind+")")
	} else if origin.Kind == "url" {
		facts.add("Address", origin.URL)
	}
	facts.add("Published by", v.KnownVendor())
	facts.add("Repository", v.Capture.Release.Repository)
	if at := v.Capture.Release.Date; !at.IsZero() {
		facts.add("Released", Date(at))
	}
	facts.add("Deprecated", v.Capture.Release.Deprecated)
	facts.add("Why this version", v.Capture.VersionNote)
	facts.add("Error on a fresh install", v.Capture.FreshInstallError)
	if v.Coverage != NotApplicable {
		facts.add("False hints per hundred tools", v.PerHundred())
		facts.add("Open questions", text.Number(v.Counts.Leads))
		facts.add("Hints given", v.HintsGiven())
		facts.add("Tools that give each hint", Tally(Hints(v.Counts)))
		facts.add("Tools that claim to be read-only", Figure{Count: v.Counts.Unasked, Of: v.Counts.Tools}.Fraction())
		facts.add("OpenAI directory rules", requirement(v.Directories.OpenAI))
		facts.add("Anthropic directory rules", requirement(v.Directories.Anthropic))
	}
	facts.add("Test calls", v.Observed().String())
	if at := v.Capture.CapturedAt; !at.IsZero() && v.Reused {
		facts.add("Scanned", Date(at), "reused from an earlier run")
	} else if !at.IsZero() {
		facts.add("Scanned", Date(at))
	}
	return facts
}

// Technical lists the facts about v that only a developer needs.
func (v *Version) Technical() []Fact {
	var facts factList
	facts.add("Transport", v.Capture.Origin.Transport)
	facts.add("Protocol", v.Capture.Info.Protocol)
	facts.add("Isolation", v.Capture.Isolation.Level)
	facts.add("Quirks", v.Quirks...)
	facts.add("Tags", v.Tags...)
	return facts
}

// Launch returns the facts that a vendor needs to repeat the capture. Argument values and
// local paths are left out.
func (v *Version) Launch() []Fact {
	var facts factList
	m := v.Capture
	if m.Origin.Kind == "" || m.Origin.Kind == "manifest" {
		return nil
	}
	facts.add("Program", m.Settings.Bin)
	facts.add("Module", m.Settings.Module)
	facts.add("Python", m.Settings.Python)
	facts.add("Further requirements", m.Settings.With...)
	if m.Origin.Kind != "url" {
		facts.add("Arguments", cmp.Or(strings.Join(v.Arguments(), " "), "none"))
	}
	facts.add("Variables", m.Settings.Variables...)
	facts.add("Variables given placeholders", m.Placeholders...)
	facts.add("Headers", m.Settings.Headers...)
	facts.add("Client capabilities", m.Settings.Capabilities...)
	if m.Settings.Network {
		facts.add("Network", "allowed")
	}
	return facts
}

// LaunchNote is printed above the facts from Launch.
const LaunchNote = "How the tools were listed. Values and local paths are left out: VALUE, PATH and PROGRAM stand for them."

func requirement(r grading.Requirement) string {
	if r.Reason == "" {
		return r.Status
	}
	return r.Status + ": " + r.Reason
}

// Reproduce returns a shell command that grades v again from the files in the report's folder,
// or an empty string if there is nothing to grade. The command holds only file names and ids
// that mcpsurvey generated, so nothing in it needs quoting.
func (s *Survey) Reproduce(v *Version) string {
	if !s.Published {
		return "mcpsurvey grade captures/" + v.Capture.FileName()
	}
	if !v.Captured() || len(v.Tools) == 0 {
		return ""
	}
	return `duckdb -noheader -list -c "
  SELECT json_object('server', server, 'version', version, 'tools', list(raw_json::JSON))
  FROM 'parquet/tools.parquet' WHERE server_id = '` + v.ID + `' GROUP BY server, version
" | mcpsurvey grade -`
}

// ReproduceNote is printed with the command from Reproduce.
const ReproduceNote = "Run this in the scorecard's folder. It launches nothing and needs no network. " +
	"It grades by the built-in rules alone, without the publisher's corrections, vocabulary or second opinions."

// ToolsNote is printed above the table that sets each tool's hints (Claimed) beside what it
// appears to do (Derived).
const ToolsNote = "Each tool's hints are set beside what its name, description and parameters suggest that it does. " +
	"The words in brackets say how strong the evidence is, not how risky the tool is."

// Outcome is a version's grade, or words that say why it has none.
func (v *Version) Outcome() string {
	if !v.Captured() {
		return "Not examined"
	}
	return v.GradeLabel()
}

// GradeLabel is a version's grade, or words for its absence.
func (v *Version) GradeLabel() string {
	if v.Group() == UnderReview {
		return "Under review"
	}
	return GradeName(v.Grade)
}

// CountTitles returns the column titles for CountCells. A title that ends in a colon marks a
// column that Markdown aligns right.
func CountTitles() []string {
	titles := []string{"Tools:"}
	for _, verdict := range Verdicts(grading.Counts{}) {
		titles = append(titles, verdict.Label+":")
	}
	return titles
}

// CountCells are the number of tools, then the number with each verdict.
func (v *Version) CountCells() []string {
	cells := []string{v.Count(v.Counts.Tools)}
	for _, verdict := range Verdicts(v.Counts) {
		cells = append(cells, v.Count(verdict.Count))
	}
	return cells
}

// HistoryTitles returns the column titles for HistoryCells.
func HistoryTitles() []string {
	return append([]string{"Version", "Grade", "Score:", "Hints given"}, CountTitles()...)
}

// HistoryCells returns v's row in a table of versions. The function prose escapes text for the
// output format.
func (v *Version) HistoryCells(prose func(string) string) []string {
	return append([]string{prose(VersionName(v.Version)), prose(v.Outcome() + v.FalseHintMark()), Score(v.Score), v.HintsGiven()}, v.CountCells()...)
}
