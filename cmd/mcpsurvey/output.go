package main

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// output holds the values of --format and -o.
type output struct {
	report.Options
	file string
}

// outputFlags adds -o and --format, which accepts text, JSON and any further formats given.
func outputFlags(cmd *cobra.Command, further ...report.Format) *output {
	o := &output{Options: report.Options{Format: report.FormatText}}
	choiceFlag(cmd.Flags(), &o.Format, "format", "how to print the result", append([]report.Format{report.FormatText, report.FormatJSON}, further...)...)
	cmd.Flags().VarP(parsed[string]{&o.file, "FILE", outputPath}, "output", "o", "write the result to this file, not to standard output")
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		if slices.ContainsFunc(args, func(input string) bool { return sameFile(input, o.file) }) {
			return fmt.Errorf("%s is the source, and -o would replace it; choose another file", o.file)
		}
		return nil
	}
	return o
}

func (o *output) verboseFlag(cmd *cobra.Command, usage string) {
	cmd.Flags().BoolVarP(&o.Verbose, "verbose", "v", false, usage)
}

// outputPath rejects a folder while the flags are parsed. Otherwise the mistake would show
// only at the end of a long scan.
func outputPath(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return "", fmt.Errorf("%s is a folder; name a file", path)
	}
	return path, nil
}

// print calls render with standard output, or with the file that -o names.
func (a *app) print(o *output, render func(io.Writer, report.Options) error) error {
	options := o.Options
	options.Version = version()
	options.Base, _ = os.Getwd() // If this fails, paths are printed as they were typed.
	if o.file != "" && o.file != "-" {
		return runs.WriteFile(o.file, func(w io.Writer) error { return render(w, options) })
	}
	if width, isTerminal := terminalWidth(a.stdout); isTerminal {
		options.Width, options.Color = width, os.Getenv("NO_COLOR") == ""
	}
	if err := render(a.stdout, options); err != nil {
		return exitf(exitScanner, "cannot print the result: %w", err)
	}
	return nil
}

func terminalWidth(w io.Writer) (width int, isTerminal bool) {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return 0, false
	}
	width, _, _ = term.GetSize(int(file.Fd())) // If this fails, the width is 0 and a default is used.
	return width, true
}

func writeBytes(path string, data []byte) error {
	return runs.WriteFile(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
