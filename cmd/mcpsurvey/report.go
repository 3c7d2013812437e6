package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

type reportFlags struct {
	out             *output
	corpus, publish string
	notice, notices string
	vocabulary      []string
	confirmedOnly   bool
}

func (a *app) reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report RUN",
		Short: "Regrade a run and rewrite its reports, or publish them",
		Long: `Regrade a run's captures under today's ruleset and rewrite its reports.
Nothing is launched. What --corpus and --vocabulary bring is stored in the run,
in place of what it had. With --publish, the run becomes one issue of the site
in DIR, earlier issues stay, and what is printed is the public survey too.`,
		Example: `  mcpsurvey report results/latest
  mcpsurvey report results/latest --notice files -o files.md
  mcpsurvey report results/latest --corpus servers.toml --publish site --confirmed-only`,
		Args: wantArgs(1, 1),
	}
	f := reportFlags{out: surveyOutputFlags(cmd)}
	cmd.Flags().StringVar(&f.corpus, "corpus", "", "take decisions, embargoes and the publisher from this corpus `FILE`")
	cmd.Flags().StringVar(&f.publish, "publish", "", "also write the scorecards and Parquet to this `DIR`, fit for the web")
	cmd.Flags().BoolVar(&f.confirmedOnly, "confirmed-only", false, "with --publish, accuse only where a person confirmed, and count the rest as open")
	cmd.Flags().StringVar(&f.notice, "notice", "", "print a Markdown letter to the maintainers of this `SERVER`, to send before publishing")
	cmd.Flags().StringVar(&f.notices, "notices", "", "write a letter to each vendor into this `DIR`, and list where to send them")
	vocabularyFlag(cmd.Flags(), &f.vocabulary)
	cmd.MarkFlagsMutuallyExclusive("notice", "notices")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case f.confirmedOnly && f.publish == "":
			return errors.New("--confirmed-only needs --publish DIR")
		case f.notice != "" && f.publish != "":
			return errors.New("a notice is private and comes before publishing; give --notice or --publish")
		case f.notices != "" && f.publish != "":
			return errors.New("notices are private and come before publishing; give --notices or --publish")
		case f.notices != "" && f.out.Format != report.FormatText && f.out.Format != report.FormatJSON:
			return errors.New("the list of notices is text or JSON; the notices themselves are always Markdown")
		case f.notice != "" && cmd.Flags().Changed("format") && f.out.Format != report.FormatMarkdown:
			return errors.New("a notice is always Markdown; leave out --format")
		}
		return a.report(args[0], f)
	}
	return cmd
}

func (a *app) report(run string, f reportFlags) error {
	w, err := runs.Reopen(run)
	if err != nil {
		return err
	}
	defer w.Close()
	x, err := survey.FromRun(&w.Run)
	if err != nil {
		return err
	}
	warnings, err := survey.Amend(w, survey.Amendments{Corpus: f.corpus, Vocabulary: f.vocabulary, Publishing: f.publish != "" || f.notice != "" || f.notices != ""})
	if err != nil {
		return err
	}
	x.WarnUnfinished(a.log.warn)
	// The log of a publishing job is often public, so warnings about embargoed servers are
	// left out of it.
	var embargoed []string
	if f.publish != "" {
		embargoed = survey.Embargoed(&w.Run)
	}
	for _, warning := range warnings {
		if !slices.Contains(embargoed, warning.Server) {
			a.log.warn("%s", warning.Message)
		}
	}
	serversOf := map[string][]string{}
	s, err := x.Report(a.ctx, w, f.out.Options, func(part *grading.Survey) {
		if len(part.Servers) == 0 || slices.Contains(embargoed, part.Servers[0].Name) {
			return
		}
		a.warnUnapplied(part)
		newest := &part.Servers[len(part.Servers)-1]
		serversOf[newest.Vendor] = append(serversOf[newest.Vendor], strings.Clone(newest.Name))
	})
	if err != nil {
		return err
	}
	defer s.Close()
	if f.notices != "" {
		notices, err := x.WithEmbargoes(survey.Embargoed(&w.Run)).WriteNotices(a.ctx, f.notices, serversOf)
		if err != nil {
			return fmt.Errorf("--notices: %w", err)
		}
		defer a.log.note("Wrote %s in %s.", text.Plural(len(notices), "notice"), f.notices)
		return a.print(f.out, func(w io.Writer, o report.Options) error { return report.Notices(w, notices, o) })
	}
	if f.notice != "" {
		return a.printNotice(x.WithEmbargoes(survey.Embargoed(&w.Run)), f.notice, f.out)
	}
	if f.publish != "" {
		s.Close()
		s, err = survey.Publish(a.ctx, x, survey.Publication{Dir: f.publish, Embargoed: embargoed, ConfirmedOnly: f.confirmedOnly, Print: f.out.Options})
		if err != nil {
			return err
		}
		defer s.Close()
		defer a.log.note("The folder to publish is %s", f.publish)
	}
	defer a.noteFiles(w.Dir)
	return a.print(f.out, s.Print)
}

// warnUnapplied warns about each decision on one server that has no effect.
func (a *app) warnUnapplied(part *grading.Survey) {
	for _, message := range grading.DecisionWarnings(part.Servers, part.Changes) {
		a.log.warn("%s", message)
	}
}

// printNotice prints the notice for one server.
func (a *app) printNotice(x survey.Index, server string, out *output) error {
	s, err := x.Only(func(name string) bool { return name == server }).Survey(a.ctx)
	if err != nil {
		return err
	}
	if len(s.Servers) > 0 {
		return a.print(out, func(w io.Writer, _ report.Options) error { return report.Notice(w, s, server) })
	}
	if near := text.Suggest(server, x.Names()); near != "" {
		return fmt.Errorf("--notice: the run has no server named %q; did you mean %q?", server, near)
	}
	return fmt.Errorf("--notice: the run has no server named %q", server)
}
