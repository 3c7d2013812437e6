package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report"
)

func (a *app) historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history [DIR]",
		Short: "Trace grades and findings over versions and runs",
		Long: `Give each server's grades over its versions and runs, and for each finding the
first version seen with it and the one that fixed it. DIR is a folder of runs
(results by default), one run, or a folder of manifests.`,
		Example: "  mcpsurvey history --server playwright",
		Args:    wantArgs(0, 1),
	}
	out := outputFlags(cmd)
	out.verboseFlag(cmd, "give every finding its own row")
	var servers, vocabulary []string
	cmd.Flags().StringArrayVar(&servers, "server", nil, "trace only the server with this `NAME` (repeatable)")
	vocabularyFlag(cmd.Flags(), &vocabulary)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		histories, err := a.browse(servers, vocabulary).Histories(a.ctx, append(args, defaultResults)[0])
		if err != nil {
			return err
		}
		return a.print(out, func(w io.Writer, o report.Options) error { return report.History(w, histories, o) })
	}
	return cmd
}

func (a *app) browse(servers, vocabulary []string) survey.Browse {
	return survey.Browse{Servers: servers, Vocabulary: vocabulary, Stdin: a.stdin, Warn: a.log.warn}
}

// gradeAll grades the servers at path, and holds them all in memory.
func (a *app) gradeAll(path string, vocabulary []string) (*grading.Survey, error) {
	x, err := a.browse(nil, vocabulary).Load(a.ctx, path)
	if err != nil {
		return nil, err
	}
	return x.Survey(a.ctx)
}
