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
	schedule := scheduleFlags(cmd, g)
	var folder runs.CreateOptions
	var allowPartial bool
	folderFlags(cmd, &folder, "write the joined run to this `DIR`")
	cmd.Flags().BoolVar(&allowPartial, "allow-partial", false, "go on although shards are missing or were interrupted")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		if folder.Dir == "" {
			return errors.New("merge needs --out DIR, the folder for the joined run")
		}
		if err := errors.Join(g.open(), schedule.Open(folder.Dir), survey.CheckNotAnInput(folder.Dir, paths)); err != nil {
			return err
		}
		in, err := a.joinShards(paths, allowPartial)
		if err != nil {
			return err
		}
		if err := schedule.RecallForMerge(in, folder.Dir); err != nil {
			a.log.warn("not every earlier run can be read: %v", err)
		}
		in.Baseline = g.accepted()
		w, err := in.Create(folder)
		if err != nil {
			return err
		}
		defer w.Close()
		s, err := in.Finish(a.ctx, w)
		if err != nil {
			return err
		}
		return a.concludeRun(w, s, schedule, g, out)
	}
	return cmd
}

func (a *app) joinShards(paths []string, allowPartial bool) (*survey.Inputs, error) {
	var gaps []string
	in, err := survey.Interruptible(a.ctx, func() (in *survey.Inputs, err error) {
		in, gaps, err = survey.Merge(paths)
		return in, err
	})
	if err != nil || len(gaps) == 0 {
		return in, err
	}
	if !allowPartial {
		return nil, fmt.Errorf("%s; finish the scan, or pass --allow-partial", strings.Join(gaps, ", "))
	}
	a.log.warn("the run is partial: %s", strings.Join(gaps, ", "))
	return in, nil
}
