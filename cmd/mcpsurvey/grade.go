package main

import (
	"cmp"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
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
		x, err := a.load(paths, vocabulary)
		if err != nil {
			return err
		}
		x.Baseline = g.accepted()
		var w *runs.Writer
		if folder.Dir != "" {
			if x.ID == "" {
				// If the input is a stored run, its start time is kept, so that the same
				// decisions have expired with and without --out.
				x.Started, x.Finished, x.Scanner = cmp.Or(x.Started, started), survey.Now(), version()
			}
			if err := survey.CheckNotAnInput(folder.Dir, paths); err != nil {
				return err
			}
			if w, x, err = survey.Store(x, folder); err != nil {
				return err
			}
			defer w.Close()
		}
		return a.gradeAndConclude(x, w, g, out)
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

// load indexes manifests, folders or a run, to be graded with the vocabulary files.
func (a *app) load(paths, vocabulary []string) (survey.Index, error) {
	x, err := survey.Load(a.ctx, paths, a.stdin)
	if err != nil {
		return x, err
	}
	x.WarnUnfinished(a.log.warn)
	return x, survey.UseVocabulary(x.Record, vocabulary)
}

func (a *app) noteFiles(dir string) {
	a.log.note("Reports are in %s: scorecard.md, index.html, scorecard.xlsx, report.json and parquet%c", dir, filepath.Separator)
}
