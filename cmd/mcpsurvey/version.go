package main

import (
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// release is the version. The Makefile sets it with a linker flag, and it is empty in other
// builds.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

type versions struct {
	Scanner string         `json:"version"`
	Ruleset string         `json:"ruleset"`
	Formats formatVersions `json:"formats"`
	Go      string         `json:"go"`
}

type formatVersions struct {
	Schema   int `json:"schema"`
	Run      int `json:"run"`
	Capture  int `json:"capture"`
	Baseline int `json:"baseline"`
}

func (a *app) versionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print the scanner, ruleset and format versions",
		Long:    "Print the versions of the scanner, of the ruleset that grades, and of the files that it writes.",
		Example: "  mcpsurvey version --format json",
		Args:    wantArgs(0, 0),
	}
	out := outputFlags(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		grader, err := grading.New(grading.Options{})
		if err != nil {
			return exitError{err, exitScanner}
		}
		f := formatVersions{grading.SchemaVersion, runs.FormatVersion, manifest.FormatVersion, survey.BaselineVersion}
		v := versions{version(), grader.Ruleset(), f, runtime.Version()}
		return a.print(out, func(w io.Writer, o report.Options) error {
			if o.Format == report.FormatJSON {
				return json.NewEncoder(w).Encode(v)
			}
			_, err := fmt.Fprintf(w, "mcpsurvey %s (%s)\nruleset %s\nformats: report and Parquet schema %d, run %d, capture %d, baseline %d\n",
				v.Scanner, v.Go, v.Ruleset, f.Schema, f.Run, f.Capture, f.Baseline)
			return err
		})
	}
	return cmd
}
