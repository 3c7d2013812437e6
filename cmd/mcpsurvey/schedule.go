package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// schedule holds the flags that say which earlier runs a new one is compared with, and how
// many runs are kept.
type schedule struct {
	survey.Comparison
	keep int
}

func scheduleFlags(cmd *cobra.Command, g *gate) *schedule {
	s, flags := &schedule{}, cmd.Flags()
	flags.StringVar(&s.Previous, "previous", "", "compare with this `RUN`, not with the earlier runs beside the new one; \"none\" compares with nothing")
	flags.BoolVar(&g.failOnRegression, "fail-on-regression", false, "exit 1 if something got worse since the last run")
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

// concludeRun removes old runs, prints the survey and applies the gates. Old runs are removed
// only if this one captured enough servers, so that a few bad nights cannot push out the last
// good run.
func (a *app) concludeRun(w *runs.Writer, s *report.Stream, sched *schedule, g *gate, out *output) error {
	if sched.keep > 0 && g.captured() == nil {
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
