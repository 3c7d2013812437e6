package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/grading/search"
	"github.com/mcpsurvey/mcpsurvey/report"
)

func (a *app) searchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search QUERY",
		Short: "Find tools in a run",
		Long: `Rank a run's tools by how well their names, descriptions and parameters match
the query. With a filter, the query may be left out. A hit that takes an
identifier is shown with the tools that can supply it.`,
		Example: `  mcpsurvey search "delete a file" --effect destructive
  mcpsurvey search --verdict under-declared --format json`,
	}
	out, flags := outputFlags(cmd), cmd.Flags()
	q := search.Query{Limit: 20}
	var run string
	flags.StringVar(&run, "run", defaultResults+"/latest", "search this `RUN`, or a folder of manifests")
	flags.StringSliceVar(&q.Effects, "effect", nil, "keep tools with this `EFFECT`: read, additive, send, modify, destructive, execute, unknown")
	flags.StringSliceVar(&q.Reaches, "reach", nil, "keep tools with this `REACH`: open, service, closed, unknown")
	flags.StringSliceVar(&q.Verdicts, "verdict", nil, "keep tools with this `VERDICT`: under-declared, undeclared, over-declared, uncertain, consistent")
	flags.StringArrayVar(&q.Servers, "server", nil, "keep the tools of the server with this `NAME` (repeatable)")
	countFlag(flags, &q.Limit, "limit", "show at most this many")
	cmd.RunE = func(_ *cobra.Command, words []string) error {
		q.Text = strings.Join(words, " ")
		if err := q.Validate(); err != nil {
			return err
		}
		x, err := a.browse(q.Servers, nil).Load(a.ctx, run)
		if err != nil {
			return fmt.Errorf("--run: %w", err)
		}
		if len(x.Names()) == 0 && len(q.Servers) > 0 {
			return fmt.Errorf("%s has no server named %q; mcpsurvey grade lists its servers", run, q.Servers[0])
		}
		result := search.FindIn(x.Servers(a.ctx, &err), q)
		if err != nil {
			return fmt.Errorf("--run: %w", err)
		}
		return a.print(out, func(w io.Writer, o report.Options) error { return report.Search(w, result, o) })
	}
	return cmd
}
