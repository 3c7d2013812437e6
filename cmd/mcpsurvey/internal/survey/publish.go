package survey

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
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

// AddLaterEmbargoes adds the embargoes of the later runs beside dir, so that publishing
// an old run again cannot bring a server back. The newest run that knows a server decides.
func (in *Inputs) AddLaterEmbargoes(dir string) {
	beside, _ := runs.List(filepath.Join(dir, "..")) // A run that cannot be read has no say.
	decided := map[string]bool{}
	for _, run := range beside {
		if !run.Started.After(in.Started) {
			break
		}
		for _, e := range run.Embargoes {
			if !decided[e.Server] && e.InForce(run.Started) {
				in.Embargoes = append(in.Embargoes, e)
			}
		}
		for _, listing := range run.Captured {
			decided[listing.Server] = true
		}
	}
}

// Publish adds s, which is the inputs graded, to the site in dir as an issue. It
// returns the survey as it was published.
func (in *Inputs) Publish(ctx context.Context, dir string, s *grading.Survey, confirmedOnly bool) (*grading.Survey, error) {
	if in.Unfinished() {
		return nil, fmt.Errorf("run %s is unfinished, so its figures would mislead; finish it with scan --resume, then publish it", in.ID)
	}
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
	embargoed := in.Embargoed()
	for i := range s.Servers {
		s.Servers[i].Embargoed = embargoed[s.Servers[i].Name]
	}
	return s.Public(), runs.Publish(dir, cancellable(ctx, func(create func(string) (io.WriteCloser, error)) error {
		err := report.Site(s, report.SiteOptions{Grader: grader, Create: create, Existing: os.DirFS(dir), Embargoed: slices.Collect(maps.Keys(embargoed))})
		if errors.Is(err, report.ErrEarlierIssue) {
			return err
		}
		return reportsError(err)
	}))
}
