package survey

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// Embargoed names the servers that a publication of the run must leave out, whether or not the
// run scanned them. Embargoes in later runs in the same folder count too, so that publishing
// an old run again cannot reveal a server. Among those later runs, the newest that scanned a
// server decides whether it is embargoed.
func Embargoed(run *runs.Run) (names []string) {
	add := func(r *runs.Run, except map[string]bool) {
		for _, e := range r.Embargoes {
			if !except[e.Server] && e.InForce(r.Started) {
				names = append(names, e.Server)
			}
		}
	}
	add(run, nil)
	beside, _ := runs.ListWithoutOpinions(filepath.Join(run.Dir, "..")) // Runs that cannot be read are ignored.
	decided := map[string]bool{}
	for _, later := range beside {
		if later.Started.After(run.Started) {
			add(later, decided)
			for _, listing := range later.Captured {
				decided[listing.Server] = true
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// WithEmbargoes returns an index in which these servers are under embargo too, and leaves the
// run as it is. The grader must know of every embargo, so that it can hide the reason for a
// decision that an embargoed server shares with identical tools elsewhere.
func (x Index) WithEmbargoes(servers []string) Index {
	x.Record = new(*x.Record)
	x.Embargoes = slices.Clone(x.Embargoes)
	for _, server := range servers {
		x.Embargoes = append(x.Embargoes, facts.Embargo{Server: server})
	}
	return x
}

// Publication says where and how a run is published.
type Publication struct {
	Dir string
	// Embargoed names the servers to leave out. Get it from the function Embargoed.
	Embargoed     []string
	ConfirmedOnly bool
	// Print says how the survey that Publish returns will be printed.
	Print report.Options
}

// Publish adds the survey to the website in p.Dir as a new edition, and returns the published
// survey for printing. The caller must close it.
func Publish(ctx context.Context, x Index, p Publication) (*report.Stream, error) {
	if x.unfinished() {
		return nil, fmt.Errorf("run %s is unfinished, so its figures would mislead; finish it with scan --resume, then publish it", x.ID)
	}
	o := GradingOptions(x.WithEmbargoes(p.Embargoed).Record)
	o.ConfirmedOnly = p.ConfirmedOnly
	grader, err := grading.New(o)
	if err != nil {
		return nil, err
	}
	s := &report.Stream{Head: x.head(grader), Parts: x.parts(ctx, grader), Options: p.Print, ScratchDir: p.Dir}
	err = runs.Publish(p.Dir, cancellable(ctx, func(create func(string) (io.WriteCloser, error)) error {
		err := s.WriteSite(report.SiteOptions{Grader: grader, Create: create, Existing: os.DirFS(p.Dir), Embargoed: p.Embargoed})
		if errors.Is(err, report.ErrEarlierIssue) {
			return err
		}
		return reportsError(err)
	}))
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}
