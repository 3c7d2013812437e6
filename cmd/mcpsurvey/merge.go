package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

func (a *app) mergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge RUN... --out DIR",
		Short: "Join the shards of a scan into one run",
		Long: `Join the runs that scan --shard wrote into the run that a single scan would
have written. The shards are left as they are.`,
		Example: "  mcpsurvey merge shards/* --out results/nightly",
		Args:    wantArgs(1, -1),
	}
	out, g := surveyOutputFlags(cmd), gateFlags(cmd, never)
	comparison := scheduleFlags(cmd, g)
	var folder runs.CreateOptions
	var allowPartial bool
	folderFlags(cmd, &folder, "write the joined run to this `DIR`")
	cmd.Flags().BoolVar(&allowPartial, "allow-partial", false, "go on although shards are missing or were interrupted")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		if folder.Dir == "" {
			return errors.New("merge needs --out DIR, the folder for the joined run")
		}
		if err := errors.Join(g.open(), comparison.Open(folder.Dir), survey.CheckNotAnInput(folder.Dir, paths)); err != nil {
			return err
		}
		x, err := a.joinShards(paths, allowPartial)
		if err != nil {
			return err
		}
		if x, err = comparison.RecallForMerge(x, folder.Dir); err != nil {
			a.log.warn("not every earlier run can be read: %v", err)
		}
		x.Baseline = g.accepted()
		w, x, err := survey.Store(x, folder)
		if err != nil {
			return err
		}
		defer w.Close()
		return a.gradeAndConclude(x, w, g, out)
	}
	return cmd
}

func (a *app) joinShards(paths []string, allowPartial bool) (survey.Index, error) {
	var gaps []string
	x, err := survey.Interruptible(a.ctx, func() (x survey.Index, err error) {
		x, gaps, err = survey.Merge(paths)
		return x, err
	})
	if err != nil || len(gaps) == 0 {
		return x, err
	}
	if !allowPartial {
		return x, fmt.Errorf("%s; finish the scan, or pass --allow-partial", strings.Join(gaps, ", "))
	}
	a.log.warn("the run is partial: %s", strings.Join(gaps, ", "))
	return x, nil
}
