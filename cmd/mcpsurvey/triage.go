package main

import (
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/decide"
	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading/triage"
	"github.com/mcpsurvey/mcpsurvey/report"
)

// triageJob holds the flags of one triage command, and its session on the run.
type triageJob struct {
	*app
	out           *output
	options       decide.Options
	onlyNew, step bool
	noReports     bool
	sample        int
	seed          string
	// add is the tool that --add names. It is copied into choice once the flags are parsed.
	add    string
	choice decide.Choice
	ask    askFlags

	session *decide.Session
}

func (a *app) triageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "triage RUN",
		Short: "Decide on a run's accusations and leads before publishing",
		Long: `List the accusations and leads that have no decision, worst first. A decision is
written into the corpus and applied to the run. It lasts until the tool changes,
and then returns to the queue with its reason.`,
		Example: `  mcpsurvey triage results/latest --new --step
  mcpsurvey triage results/latest --withdraw 5f1c0e7a9b3d2c48 --reason "It only previews."
  mcpsurvey triage results/latest --sample 300 --step
  mcpsurvey triage results/latest --add ledger/tidy --effect destructive --reason "It drops rows."
  mcpsurvey triage results/latest --ask MODEL --all --qualify --requests requests.jsonl
  mcpsurvey triage results/latest --ask MODEL --answers answers.jsonl`,
		Args: wantArgs(1, 1),
	}
	j, flags := &triageJob{app: a, out: outputFlags(cmd), options: decide.Options{Warn: a.log.warn}}, cmd.Flags()
	j.out.verboseFlag(cmd, "give each tool's text in full")
	flags.BoolVar(&j.onlyNew, "new", false, "keep only what is new or changed since the previous run")
	flags.BoolVar(&j.step, "step", false, "go through the queue on the terminal, one key a decision")
	decisionFlag := func(name string, decision facts.Decision, usage string) {
		flags.Func(name, usage, func(subject string) error {
			j.choice.Decision, j.choice.Subjects = decision, append(j.choice.Subjects, subject)
			return nil
		})
	}
	decisionFlag("confirm", facts.Confirmed, "confirm the finding with this `FINGERPRINT`, or all those of a group (repeatable)")
	decisionFlag("withdraw", facts.Withdrawn, "withdraw the finding with this `FINGERPRINT`, or all those of a group (repeatable)")
	decisionFlag("accept", facts.Accepted, "record that the hints of `SERVER/TOOL` are true (repeatable)")
	flags.BoolVar(&j.options.ThisServer, "this-server", false, "do not let the decision cover identical tools in other servers")
	countFlag(flags, &j.sample, "sample", "draw this many tools at random, to measure grading's error, and list those still to check")
	flags.StringVar(&j.seed, "seed", "", "make the draw of --sample with this `TEXT`; the same seed gives the same draw")
	singleFlag(flags, &j.add, "add", "add a finding that grading missed on `SERVER/TOOL`, with --effect or --reach")
	choiceFlag(flags, &j.choice.Effect, "effect", "what the tool of --add does", "additive", "send", "modify", "destructive", "execute")
	choiceFlag(flags, &j.choice.Reach, "reach", "how far the tool of --add reaches", "open", "service", "closed")
	singleFlag(flags, &j.choice.Reason, "reason", "what was checked, as `TEXT` to publish with the decision")
	singleFlag(flags, &j.choice.Reply, "reply", "what the maintainer answered, as `TEXT` to publish with the decision")
	flags.StringVar(&j.options.Corpus, "corpus", "", "keep decisions in this corpus `FILE` (default: the one that the run was scanned from)")
	flags.BoolVar(&j.noReports, "no-reports", false, "save decisions or opinions, and leave the run's reports to a later report command")
	j.ask.addFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("confirm", "withdraw", "add", "accept", "step", "ask")
	cmd.MarkFlagsMutuallyExclusive("step", "format")
	cmd.MarkFlagsMutuallyExclusive("step", "output")
	cmd.MarkFlagsMutuallyExclusive("sample", "new")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if j.add != "" {
			j.choice.Decision, j.choice.Subjects = facts.Added, []string{j.add}
		}
		if err := j.checkFlags(cmd); err != nil {
			return err
		}
		if j.session, err = decide.Open(args[0], j.options); err != nil {
			return err
		}
		if err := j.drawSample(); err != nil {
			return err
		}
		if err = j.decide(); !j.noReports {
			err = errors.Join(err, j.session.UpdateReports(j.ctx))
		}
		if err != nil || j.ask.requests != "" && !j.printsQueue() {
			return err
		}
		if j.noReports && !j.printsQueue() {
			// The undecided findings are not counted, because that would mean grading the
			// whole run.
			j.log.note("The reports were not rewritten; mcpsurvey report %s does that.", args[0])
			return nil
		}
		return j.list()
	}
	return cmd
}

func (j *triageJob) decides() bool { return j.choice.Decision != "" }

// printsQueue reports whether to list the findings that await a decision. They are not listed
// after a decision, --step, --requests or --answers, unless the output is JSON or goes to a
// file.
func (j *triageJob) printsQueue() bool {
	return j.out.Format == report.FormatJSON || j.out.file != "" || !j.decides() && !j.step && !j.ask.usesBatch()
}

func (j *triageJob) checkFlags(cmd *cobra.Command) error {
	switch described := j.choice.Effect != "" || j.choice.Reach != ""; {
	case cmd.Flags().Changed("add") && (j.add == "" || !described):
		return errors.New("--add needs SERVER/TOOL, and --effect or --reach to say what the tool does")
	case described && j.add == "":
		return errors.New("--effect and --reach go with --add SERVER/TOOL")
	case j.choice.Remarks != decide.Remarks{} && !j.decides():
		return errors.New("--reason and --reply go with --confirm, --withdraw, --add or --accept; to record a reply, repeat the decision with it")
	case j.options.ThisServer && !j.decides() && !j.step:
		return errors.New("--this-server goes with a decision or with --step")
	case cmd.Flags().Changed("seed") && j.sample == 0:
		return errors.New("--seed goes with --sample N")
	}
	return j.ask.check(cmd)
}

func (j *triageJob) drawSample() error {
	if j.sample == 0 {
		return nil
	}
	draw, err := j.session.Sample(j.ctx, j.sample, j.seed)
	if err != nil {
		return err
	}
	drawn := map[facts.Stratum]int{}
	for _, t := range draw.Tools {
		if t.Drawn {
			drawn[t.Stratum]++
		}
	}
	j.log.note("The sample has %s with an accusation, %d with a lead and %d with neither.",
		text.Plural(drawn[facts.Accused], "tool"), drawn[facts.Suspected], drawn[facts.Unflagged])
	return nil
}

func (j *triageJob) decide() (err error) {
	var written []facts.Correction
	switch {
	case j.decides():
		written, err = j.session.Decide(j.ctx, j.choice)
	case j.step:
		written, err = j.stepThrough()
	case j.ask.model != "":
		return j.askModel()
	}
	for _, c := range written {
		scope := ""
		if c.Shared {
			scope = ", and any identical tool"
		}
		j.log.note("%s: %s%s", c.Decision, text.Line(c.Server+"/"+c.Tool+" "+c.Fingerprint), scope)
	}
	if len(written) > 0 && j.session.CorpusFile == "" {
		j.log.warn("the run was not scanned from a corpus, so only the run holds this; name one with --corpus for it to last")
	} else if len(written) > 0 {
		j.log.note("Saved in %s and applied to the run.", j.session.CorpusFile)
	}
	return err
}

func (j *triageJob) stepThrough() ([]facts.Correction, error) {
	person, err := j.keyboard(j.out)
	if err != nil {
		return nil, err
	}
	items, err := j.session.Queue(j.ctx, j.onlyNew)
	if err != nil {
		return nil, err
	}
	return j.session.Step(j.ctx, items, person)
}

func (j *triageJob) noteSampleLeft(items []triage.Item) {
	if left := len(slices.Concat(triage.Groups(items)...)); left == 0 {
		j.log.note("Every tool in the sample has been checked.")
	} else {
		j.log.note("The sample needs %s more: use --step, or --confirm or --withdraw for a finding, and --accept or --add for a tool without one.", text.Plural(left, "decision"))
	}
}

func (j *triageJob) list() error {
	items, err := j.session.Queue(j.ctx, j.onlyNew)
	if err != nil {
		return err
	}
	if j.printsQueue() {
		if err := j.print(j.out, func(w io.Writer, o report.Options) error { return report.Queue(w, items, o) }); err != nil {
			return err
		}
	}
	if j.sample > 0 {
		j.noteSampleLeft(items)
		return nil
	}
	noun := "finding"
	if j.onlyNew {
		noun = "new finding"
	}
	if len(items) == 0 {
		j.log.note("No %s awaits a decision.", noun)
	} else {
		j.log.note("%s to decide: use --step, or --confirm or --withdraw with a fingerprint.", text.Plural(len(items), noun))
	}
	return nil
}
