package survey

import (
	"context"
	"io"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// Material is the former name of Inputs.
type Material = Inputs

// Grade is Survey without a context.
func (in *Inputs) Grade() (*grading.Survey, error) { return in.Survey(context.Background()) }

// Report is WriteReports without a context.
func (in *Inputs) Report(w *runs.Writer) (*grading.Survey, error) {
	return in.WriteReports(context.Background(), w)
}

// Publish writes the scorecards and Parquet of a public survey to dir.
func Publish(dir string, s *grading.Survey) error {
	return runs.Publish(dir, func(create func(string) (io.WriteCloser, error)) error {
		return reportsError(report.Folder(s, report.FolderOptions{Create: create, Published: true}))
	})
}
