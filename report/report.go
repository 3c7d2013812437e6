// Package report lays out graded results: for a terminal, as JSON, SARIF and
// Markdown, and as the files of a run folder. It decides nothing, and gives the
// same bytes for the same input.
package report

import (
	"io"

	"github.com/mcpsurvey/mcpsurvey/report/internal/jsondoc"
	"github.com/mcpsurvey/mcpsurvey/report/internal/terminal"
)

// Format is a way to print a result. Each writer falls back to text for a
// format that it does not have.
type Format string

// The formats.
const (
	FormatText     Format = "text"
	FormatJSON     Format = "json"
	FormatSARIF    Format = "sarif"
	FormatMarkdown Format = "markdown"
)

// Options say how to print a result.
type Options struct {
	Format Format
	// Color and Width apply only to text. A Width of 0 selects a default width.
	Color bool
	Width int
	// Verbose prints in full what the text format would otherwise summarise.
	Verbose bool

	// Version is the version of mcpsurvey, which SARIF output records.
	Version string
	// Base is the folder that SARIF paths are relative to.
	Base string
	// Anchor is the file that SARIF results point at if they have none of their own.
	Anchor string
	// IncludeSuppressed keeps baselined and withdrawn findings in SARIF, marked as suppressed.
	IncludeSuppressed bool
}

// JSON prints v as an indented document. Characters that a terminal would act on or hide are
// written as escapes, which a parser reads back unchanged.
func JSON[T any](w io.Writer, v T) error { return jsondoc.Write(w, v) }

func (o Options) printer(w io.Writer) *terminal.Printer {
	return terminal.New(w, o.Color, o.Width)
}

func orDash(s string) string {
	if s == "" {
		return "-"
	}
	return s
}

func withVersion(name, version string) string {
	if version == "" {
		return name
	}
	return name + " " + version
}
