package survey

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// Embargoed names the servers under embargo at the start of the run, whether or
// not it scanned them.
func (in *Inputs) Embargoed() map[string]bool {
	names := map[string]bool{}
	for _, e := range in.Embargoes {
		if e.InForce(in.Started) {
			names[e.Server] = true
		}
	}
	return names
}

// Publish adds s, which is the inputs graded, to the site in dir as an issue. It
// returns the survey as it was published.
func (in *Inputs) Publish(ctx context.Context, dir string, s *grading.Survey, confirmedOnly bool) (*grading.Survey, error) {
	if confirmedOnly {
		strict := *in
		strict.ConfirmedOnly = true
		var err error
		if s, err = strict.Survey(ctx); err != nil {
			return nil, err
		}
	}
	grader, err := in.Grader()
	if err != nil {
		return nil, err
	}
	return s.Public(), runs.Publish(dir, cancellable(ctx, func(create func(string) (io.WriteCloser, error)) error {
		err := report.Site(s, report.SiteOptions{Grader: grader, Create: create, Existing: os.DirFS(dir), Embargoed: slices.Collect(maps.Keys(in.Embargoed()))})
		if errors.Is(err, report.ErrEarlierIssue) {
			return err
		}
		return reportsError(err)
	}))
}
