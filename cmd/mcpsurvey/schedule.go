package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// scheduleFlags adds the flags that say which earlier runs a new one is compared with, how much
// it must capture, and how many runs are kept.
func scheduleFlags(cmd *cobra.Command, g *gate) *survey.Comparison {
	c, flags := &survey.Comparison{}, cmd.Flags()
	flags.StringVar(&c.Previous, "previous", "", "compare with this `RUN`, not with the earlier runs beside the new one; \"none\" compares with nothing")
	flags.BoolVar(&g.failOnRegression, "fail-on-regression", false, "exit 1 if something got worse since the last run")
	countFlag(flags, &g.keep, "keep", "afterwards remove all but this many of the runs beside the new one")
	flags.Var(parsed[float64]{&g.minCaptured, "PERCENT", func(s string) (float64, error) {
		percent, err := strconv.ParseFloat(strings.TrimSuffix(s, "%"), 64)
		if inRange := percent >= 0 && percent <= 100; err != nil || !inRange {
			return 0, errors.New("give a percentage from 0 to 100")
		}
		return percent, nil
	}}, "min-captured", "exit 3 if a smaller share of the servers is captured")
	return c
}

// prune removes all but the newest runs beside w.
func (a *app) prune(w *runs.Writer, keep int) {
	removed, err := w.Prune(keep)
	for _, dir := range removed {
		a.log.note("Removed the old run %s", dir)
	}
	if err != nil {
		a.log.warn("cannot remove an old run: %v", err)
	}
}
