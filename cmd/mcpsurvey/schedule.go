package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// schedule is how a new run relates to those before it.
type schedule struct {
	previousPath string
	keep         int

	previous *runs.Run
}

func scheduleFlags(cmd *cobra.Command, g *gate) *schedule {
	s, flags := &schedule{}, cmd.Flags()
	flags.StringVar(&s.previousPath, "previous", "", "compare with this `RUN`, not with the earlier runs beside the new one; \"none\" compares with nothing")
	flags.BoolVar(&g.failOnRegression, "fail-on-regression", false, "exit 1 if a change is a regression")
	countFlag(flags, &s.keep, "keep", "afterwards remove all but this many of the runs beside the new one")
	flags.Var(parsed[float64]{&g.minCaptured, "PERCENT", func(s string) (float64, error) {
		percent, err := strconv.ParseFloat(strings.TrimSuffix(s, "%"), 64)
		if inRange := percent >= 0 && percent <= 100; err != nil || !inRange {
			return 0, errors.New("give a percentage from 0 to 100")
		}
		return percent, nil
	}}, "min-captured", "exit 3 if a smaller share of the servers is captured")
	return s
}

// open must come before the new run is made, while "latest" still names the old
// one. out is the new run's folder, if that is known.
func (s *schedule) open(out string) (err error) {
	if s.previousPath == "" || s.previousPath == survey.NoPrevious {
		return nil
	}
	if s.previous, err = runs.Open(s.previousPath); err != nil {
		return fmt.Errorf("--previous: %w", err)
	}
	// A run that is compared with itself would pass --fail-on-regression whatever it held.
	if sameFolder(s.previous.Dir, out) {
		return fmt.Errorf("--previous: %s is the run being written; name an earlier run, or choose another folder", s.previous.Dir)
	}
	if s.previous.Finished.IsZero() {
		return fmt.Errorf("--previous: %s is unfinished; finish it with scan --resume, or name another run", s.previous.Dir)
	}
	return nil
}

// earlier lists the runs to compare the one in dir with. Damage to an old run
// is only a warning here and in recall, since it must not cost a new one.
func (a *app) earlier(in *survey.Inputs, s *schedule, dir string) []*runs.Run {
	if s.previous != nil {
		return []*runs.Run{s.previous}
	} else if s.previousPath == survey.NoPrevious {
		return nil
	}
	found, err := in.Earlier(dir)
	if err != nil {
		a.log.warn("not every earlier run can be read: %v", err)
	}
	return found
}

func (a *app) recall(in *survey.Inputs, earlier []*runs.Run) {
	if err := in.Recall(earlier); err != nil {
		a.log.warn("not every earlier capture can be read: %v", err)
	}
}

// concludeRun prunes only after a run that captured enough, so that a few bad
// nights cannot push out the last good one.
func (a *app) concludeRun(w *runs.Writer, s *grading.Survey, sched *schedule, g *gate, out *output) error {
	if sched.keep > 0 && g.captured(s) == nil {
		removed, err := w.Prune(sched.keep)
		for _, dir := range removed {
			a.log.note("Removed the old run %s", dir)
		}
		if err != nil {
			a.log.warn("cannot remove an old run: %v", err)
		}
	}
	defer a.noteFiles(w.Dir)
	return a.conclude(s, w.LeftOut, g, out)
}
