package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/report"
)

func (a *app) diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Show what changed between two runs or two manifests",
		Long: `Regrade two runs, or two manifests of one server, and list what changed.
A regression is a new false hint, a relaxed hint that the evidence does not
confirm, or the loss of the mark that makes a host always prompt.`,
		Example: `  mcpsurvey diff released.json tools.json --fail-on-regression
  mcpsurvey diff results/last-week results/latest --format markdown`,
		Args: wantArgs(2, 2),
	}
	out := outputFlags(cmd, report.FormatMarkdown)
	var failOnRegression bool
	var vocabulary []string
	cmd.Flags().BoolVar(&failOnRegression, "fail-on-regression", false, "exit 1 if a change is a regression")
	vocabularyFlag(cmd.Flags(), &vocabulary)
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		before, beforeErr := a.load(paths[:1], nil)
		after, afterErr := a.load(paths[1:], nil)
		if err := errors.Join(beforeErr, afterErr); err != nil {
			return err
		}
		changes, err := survey.Diff(a.ctx, survey.Side{Index: before, Path: paths[0]}, survey.Side{Index: after, Path: paths[1]}, vocabulary)
		if err != nil {
			return err
		}
		if err := a.print(out, func(w io.Writer, o report.Options) error { return report.Changes(w, changes, o) }); err != nil {
			return err
		}
		return a.regressionGate(failOnRegression, changes)
	}
	return cmd
}
