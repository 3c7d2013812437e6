package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/service"
	"github.com/mcpsurvey/mcpsurvey/report"
)

func (a *app) explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "explain [RULE]",
		Short:   "List the rules, or explain one",
		Long:    "List every rule, or give one rule's meaning, an example, the fix and references.",
		Example: "  mcpsurvey explain write-as-readonly",
		Args:    wantArgs(0, 1),
	}
	out := outputFlags(cmd, report.FormatMarkdown)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 1 && args[0] == "" {
			return errors.New(`no rule ""; mcpsurvey explain lists them`)
		}
		rules, err := service.Rules(append(args, "")[0])
		if err != nil {
			return err
		}
		return a.print(out, func(w io.Writer, o report.Options) error { return report.Rules(w, rules, o) })
	}
	return cmd
}
