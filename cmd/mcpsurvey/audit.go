package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/grants"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

type auditFlags struct {
	run, base, baseRun     string
	baseline, saveBaseline string
	vocabulary             []string
	failOn                 grading.Severity
	failOnDrift            bool
}

func (a *app) auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit [DIR]",
		Short: "Show what a repository's agents may do without asking",
		Long: `Read the agent hosts' configs and the workflow permissions in DIR (by default
the current folder), and list the servers, rules, hooks and write scopes, with
findings. With --run, find the tools that change things and would run unasked.
With --base or --baseline, find what has widened.

No server is launched and no connection is opened. Only --base runs a program:
git, to read that revision.`,
		Example: `  mcpsurvey audit
  mcpsurvey audit --run results/latest --fail-on critical
  mcpsurvey audit --base origin/main --fail-on-drift --format markdown`,
		Args: wantArgs(0, 1),
	}
	out, flags := outputFlags(cmd, report.FormatSARIF, report.FormatMarkdown), cmd.Flags()
	f := &auditFlags{failOn: never}
	flags.StringVar(&f.run, "run", "", "take the servers' tools from this `RUN`, manifest or folder of manifests")
	flags.StringVar(&f.base, "base", "", "measure drift from this Git revision `REF`")
	flags.StringVar(&f.baseRun, "base-run", "", "take the tools of --base from this `RUN`, not from --run")
	flags.StringVar(&f.baseline, "baseline", "", "measure drift from the snapshot in this `FILE`; it suppresses nothing")
	flags.StringVar(&f.saveBaseline, "save-baseline", "", "save a snapshot of today's grants in this `FILE`")
	flags.BoolVar(&f.failOnDrift, "fail-on-drift", false, "exit 1 if the grants have widened")
	failOnFlag(cmd, &f.failOn)
	vocabularyFlag(flags, &f.vocabulary)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		// An empty value usually comes from an unset variable in a CI script, and must not
		// silently turn a check off.
		for _, name := range []string{"run", "base", "base-run", "baseline", "save-baseline"} {
			if flag := flags.Lookup(name); flag.Changed && flag.Value.String() == "" {
				return fmt.Errorf("--%s is empty; give it a value or leave it out", name)
			}
		}
		if err := f.check(); err != nil {
			return err
		}
		return a.audit(append(args, ".")[0], f, out)
	}
	return cmd
}

func (f *auditFlags) check() error {
	switch {
	case f.base != "" && f.baseline != "":
		return errors.New("--base and --baseline both say what to compare with; give one")
	case f.failOnDrift && f.base == "" && f.baseline == "":
		return errors.New("--fail-on-drift has nothing to compare with; add --base REF or --baseline FILE")
	case f.baseRun != "" && (f.base == "" || f.run == ""):
		return errors.New("--base-run needs both --base and --run")
	}
	return nil
}

func (a *app) audit(dir string, f *auditFlags, out *output) error {
	o := survey.AuditOptions{Base: f.base, Baseline: f.baseline}
	var err error
	if f.run != "" {
		o.Run, err = a.load([]string{f.run}, f.vocabulary)
	}
	if f.baseRun != "" && err == nil {
		o.BaseRun, err = a.load([]string{f.baseRun}, nil)
	}
	if err != nil {
		return err
	}
	audit, err := survey.Audit(a.ctx, dir, o)
	if err != nil {
		return err
	}
	if f.saveBaseline != "" {
		if err := runs.WriteFile(f.saveBaseline, func(w io.Writer) error { return report.AuditBaseline(w, audit) }); err != nil {
			return err
		}
		a.log.note("Saved the baseline in %s.", f.saveBaseline)
	}
	out.Anchor = dir
	if err := a.print(out, func(w io.Writer, o report.Options) error { return report.Audit(w, audit, o) }); err != nil {
		return err
	}
	return f.gate(audit)
}

func (f *auditFlags) gate(audit *grants.Audit) error {
	var failing, drifted int
	for _, finding := range audit.Findings {
		if finding.Severity.AtLeast(f.failOn) {
			failing++
		}
		if finding.Drift {
			drifted++
		}
	}
	switch {
	case f.failOnDrift && drifted > 0:
		return exitf(exitGate, "%s of drift from %s", text.Plural(drifted, "finding"), cmp.Or(f.base, f.baseline))
	case failing > 0:
		return exitf(exitGate, "%s at severity %s or above", text.Plural(failing, "finding"), f.failOn)
	}
	return nil
}
