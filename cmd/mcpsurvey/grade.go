package main

import (
	"cmp"
	"context"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

func (a *app) gradeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "grade PATH...",
		Short: "Grade saved manifests, offline",
		Long: `Grade manifest files, folders of them, a run folder, or "-" for standard input.
Nothing is launched. A manifest is an object with "tools", a reply to tools/list,
an array of tools, or a capture.`,
		Example: `  mcpsurvey grade tools.json --fail-on high
  mcpsurvey grade manifests/ --out results/offline`,
		Args: wantArgs(1, -1),
	}
	out, g := surveyOutputFlags(cmd), gateFlags(cmd, never)
	var folder runs.CreateOptions
	var vocabulary []string
	folderFlags(cmd, &folder, "also write a whole run folder to this `DIR`")
	vocabularyFlag(cmd.Flags(), &vocabulary)
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		if err := g.open(); err != nil {
			return err
		}
		started := survey.Now()
		in, err := a.prepare(survey.LoadForReports, paths, vocabulary)
		if err != nil {
			return err
		}
		if folder.Dir == "" {
			s, err := in.Survey(a.ctx)
			if err != nil {
				return err
			}
			return a.conclude(s, in.LeftOut, g, out)
		}
		if in.ID == "" {
			// Stored runs keep their own time, so that decisions expire as they do without --out.
			in.Started, in.Finished, in.Scanner = cmp.Or(in.Started, started), survey.Now(), version()
		}
		in.Baseline = g.accepted()
		s, err := a.writeRun(in, folder, paths)
		if err != nil {
			return err
		}
		defer a.noteFiles(folder.Dir)
		return a.conclude(s, in.LeftOut, g, out)
	}
	return cmd
}

func surveyOutputFlags(cmd *cobra.Command) *output {
	out := outputFlags(cmd, report.FormatSARIF, report.FormatMarkdown)
	out.verboseFlag(cmd, "print every tool and finding in full")
	cmd.Flags().BoolVar(&out.IncludeSuppressed, "include-suppressed", false, "keep baselined and withdrawn findings in SARIF; GitHub would raise alerts for them")
	return out
}

func folderFlags(cmd *cobra.Command, folder *runs.CreateOptions, usage string) {
	cmd.Flags().StringVar(&folder.Dir, "out", "", usage)
	cmd.Flags().BoolVar(&folder.Overwrite, "overwrite", false, "replace the run that is already in the --out folder")
}

// load reads manifests, folders or a run, to be graded with the vocabulary files.
func (a *app) load(paths, vocabulary []string) (*survey.Inputs, error) {
	return a.prepare(survey.Load, paths, vocabulary)
}

func (a *app) prepare(load func(context.Context, []string, io.Reader) (*survey.Inputs, error), paths, vocabulary []string) (*survey.Inputs, error) {
	in, err := load(a.ctx, paths, a.stdin)
	if err != nil {
		return nil, err
	}
	in.WarnUnfinished(a.log.warn)
	return in, in.UseVocabulary(vocabulary)
}

// writeRun stores inputs, which were read from sources, as a new run.
func (a *app) writeRun(in *survey.Inputs, folder runs.CreateOptions, sources []string) (*grading.Survey, error) {
	if err := survey.CheckNotAnInput(folder.Dir, sources); err != nil {
		return nil, err
	}
	w, err := in.Create(folder)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	return in.Finish(a.ctx, w)
}

func (a *app) noteFiles(dir string) {
	a.log.note("Reports are in %s: scorecard.md, index.html, scorecard.xlsx, report.json and parquet%c", dir, filepath.Separator)
}
