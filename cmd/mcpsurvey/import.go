package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/corpus/importer"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/scan"
)

func (a *app) importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import SOURCE",
		Short: "Make a corpus from host configs, the MCP Registry or server cards",
		Long: `Write corpus TOML for the servers in SOURCE, which is one of:

  registry   the official MCP Registry
  a URL      another registry with the same API, a Docker or ToolHive catalogue,
             or a site with server cards
  a file     a saved copy of any of those, or the config of an agent host or of
             mcporter; - is standard input
  a folder   a repository with host configs, or a checkout of a catalogue

Nothing is launched. A secret in a config becomes a ${VARIABLE}. Servers that
cannot be run, and variables that a scan would send to a remote host, are listed
on standard error.`,
		Example: `  mcpsurvey import . -o project.toml
  mcpsurvey import registry --search postgres --limit 20
  mcpsurvey import https://example.com
  mcpsurvey import registry --updated-since 24h --into ecosystem.toml`,
		Args: wantArgs(1, 1),
	}
	out, flags := outputFlags(cmd), cmd.Flags()
	o := importer.Options{Stdin: a.stdin, Save: true}
	flags.StringVar(&o.Search, "search", "", "take only servers whose name contains this `TEXT`")
	countFlag(flags, &o.Limit, "limit", "take at most this many servers")
	flags.Var(parsed[time.Time]{&o.UpdatedSince, "WHEN", parseSince}, "updated-since", "take only registry entries changed since a date, a time, or a while ago such as 24h")
	flags.Lookup("updated-since").DefValue = ""
	flags.Var(parsed[string]{&o.Into, "FILE", outputPath}, "into", "merge into this corpus, keeping its edits and comments")
	allowPrivate := flags.Bool("allow-private", false, "let server cards be fetched from private and loopback addresses")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if o.Into != "" && out.file != "" && out.Format == report.FormatText {
			return errors.New("--into writes the corpus in place; leave out -o")
		}
		if sameFile(args[0], out.file) || sameFile(args[0], o.Into) {
			return fmt.Errorf("%s is the source; write the corpus to another file", args[0])
		}
		o.Client = scan.HTTPClient(scan.Options{AllowPrivate: *allowPrivate, Version: version()})
		defer o.Client.CloseIdleConnections()
		o.SiteClient = scan.HTTPClient(scan.Options{AllowPrivate: *allowPrivate, AllowLoopback: typedLoopback(args[0]), Version: version()})
		defer o.SiteClient.CloseIdleConnections()
		result, err := importer.Import(a.ctx, args[0], o)
		if errors.Is(err, scan.ErrBlocked) {
			return fmt.Errorf("%w; add --allow-private if you trust the site", err)
		} else if err != nil {
			return err
		}
		return a.finishImport(result, o.Into, out)
	}
	return cmd
}

func parseSince(s string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, s); err == nil {
			return t, nil
		}
	}
	if ago, err := time.ParseDuration(s); err == nil && ago > 0 {
		return time.Now().Add(-ago), nil
	}
	return time.Time{}, errors.New("give a date such as 2026-01-31, a time such as 2026-01-31T09:00:00Z, or a while ago such as 24h")
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && first.Mode().IsRegular() && os.SameFile(first, second)
}

func (a *app) finishImport(r *importer.Result, into string, out *output) error {
	for _, n := range r.Skipped {
		a.log.note("skipped %s: %s", n.Name, n.Text)
	}
	for _, n := range r.Warnings {
		a.log.warn("%s: %s", n.Name, n.Text)
	}
	if _, err := os.Stat(into); r.TOML == "" && err != nil {
		return errors.New("there is no server to import, so nothing was written")
	}
	if into == "" || out.Format == report.FormatJSON {
		if err := a.print(out, func(w io.Writer, o report.Options) error { return printImport(w, r, o.Format) }); err != nil {
			return err
		}
	}
	if into == "" {
		a.log.note("Imported %s, skipped %d.", text.Plural(len(r.Added), "server"), len(r.Skipped))
	} else {
		a.logMerge(r, into)
	}
	return nil
}

func printImport(w io.Writer, r *importer.Result, format report.Format) error {
	if format != report.FormatJSON {
		_, err := io.WriteString(w, r.TOML)
		return err
	}
	return report.JSON(w, struct {
		SchemaVersion int `json:"schema_version"`
		*importer.Result
	}{1, r})
}

func (a *app) logMerge(r *importer.Result, into string) {
	const maxNamed = 20
	if len(r.Added) > 0 {
		a.log.note("added %s", text.List(r.Added, maxNamed))
	}
	for _, group := range []struct {
		verb  string
		notes []importer.Note
	}{{"updated", r.Updated}, {"left", r.Kept}, {"commented out", r.Retired}} {
		for _, n := range group.notes {
			a.log.note("%s %s: %s", group.verb, n.Name, n.Text)
		}
	}
	a.log.note("%s: %d added, %d updated, %d unchanged, %d left as you edited them, %d commented out, %d skipped.",
		into, len(r.Added), len(r.Updated), len(r.Unchanged), len(r.Kept), len(r.Retired), len(r.Skipped))
}
