package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/candidate"
	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/intake"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

type reviewJob struct {
	*app
	target                        *target
	out                           *output
	ask                           *directAsk
	server, catalogue, policyFile string
	allow, vocabulary             []string
	policy                        report.PolicyOptions
}

func (a *app) reviewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "review [flags] (MANIFEST | RUN --server NAME | --http URL | -- COMMAND...)",
		Short: "Decide whether to admit a server, and with which tools",
		Long: `Review one candidate server. The verdict is pass with no high or critical
finding, hold with one, and decline if it also brings no allowed tool that the
catalogue lacks. Hold and decline exit 1.`,
		Example: `  mcpsurvey review candidate.json --catalogue approved/ --policy policy.yaml
  mcpsurvey review results/latest --server filesystem --allow create_directory`,
	}
	j := &reviewJob{app: a, target: targetFlags(cmd), out: outputFlags(cmd, report.FormatMarkdown)}
	j.out.verboseFlag(cmd, "give every tool and finding its own entry")
	j.ask = addDirectAskFlags(cmd, j.target)
	flags := cmd.Flags()
	flags.StringVar(&j.server, "server", "", "review the server with this `NAME`, or NAME@VERSION, in a run or folder")
	flags.StringVar(&j.catalogue, "catalogue", "", "compare with the approved servers at this `PATH`: a run, a folder or a manifest")
	flags.StringArrayVar(&j.allow, "allow", nil, "also allow this `TOOL`, which a person has approved (repeatable)")
	flags.Var(parsed[string]{&j.policyFile, "FILE", outputPath}, "policy", "write the AgentgatewayPolicy for the allowed tools to this file")
	j.policy.Action = "allow"
	choiceFlag(flags, &j.policy.Action, "policy-action", "other policies can add tools to allow, and cannot to require", "allow", "require")
	flags.StringVar(&j.policy.Namespace, "namespace", "", "the policy's Kubernetes `NAMESPACE`")
	flags.StringVar(&j.policy.Backend, "backend", "", "the `NAME` of the AgentgatewayBackend to govern (default: the server's)")
	vocabularyFlag(flags, &j.vocabulary)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			args, j.target.Command = args[:dash], args[dash:]
		}
		if live := len(j.target.Command) > 0 || j.target.URL != ""; live && len(args) > 0 || !live && len(args) != 1 {
			return fmt.Errorf("name one candidate; usage: %s", cmd.UseLine())
		}
		if err := j.ask.check(cmd); err != nil {
			return err
		}
		return j.run(args)
	}
	return cmd
}

func (j *reviewJob) run(paths []string) error {
	catalogue, err := j.loadCatalogue(j.catalogue, j.vocabulary)
	if err != nil {
		return err
	}
	server, err := j.gradeCandidate(paths)
	if err != nil {
		return err
	}
	others := candidate.Others(server, catalogue)
	if len(others) < len(catalogue) {
		j.log.note("The candidate is in the catalogue, and is compared with the rest of it.")
	}
	r, err := candidate.Review(server, intake.Options{Catalogue: others, Allow: j.allow})
	if errors.Is(err, candidate.ErrNotCaptured) {
		return exitError{err, exitCapture}
	} else if err != nil {
		return err
	}
	// The warnings are printed as part of the review. They also go to standard error when a
	// person may not read that output.
	if j.policyFile != "" || j.out.Format == report.FormatJSON || j.out.file != "" {
		for _, warning := range r.Warnings {
			j.log.warn("%s", text.Line(warning))
		}
	}
	if j.policyFile != "" {
		var policy bytes.Buffer
		j.policy.Tools, j.policy.Server = r.Allowed, r.Server
		if err := report.Policy(&policy, j.policy); err != nil {
			return err
		}
		if err := writeBytes(j.policyFile, policy.Bytes()); err != nil {
			return err
		}
		j.log.note("The policy in %s allows %s.", j.policyFile, text.Plural(len(r.Allowed), "tool"))
	}
	if err := j.print(j.out, func(w io.Writer, o report.Options) error { return report.Review(w, r, o) }); err != nil || r.Verdict == "pass" {
		return err
	}
	return exitf(exitGate, "the verdict is %s", r.Verdict)
}

// candidates indexes the servers at paths, or else captures the live one.
func (j *reviewJob) candidates(paths []string) (survey.Index, error) {
	if len(paths) > 0 {
		return j.load(paths, j.vocabulary)
	}
	record := &runs.Record{}
	if err := survey.UseVocabulary(record, j.vocabulary); err != nil {
		return survey.Index{}, err
	}
	capture, err := j.capture(j.target)
	if err != nil {
		return survey.Index{}, err
	}
	return survey.Of(record, capture), nil
}

func (j *reviewJob) gradeCandidate(paths []string) (*grading.Server, error) {
	x, err := j.candidates(paths)
	if err != nil {
		return nil, err
	}
	capture, err := candidate.Pick(x, j.server)
	if err == nil {
		err = j.askDirectly(j.ask, x.Record, capture)
	}
	if err != nil {
		return nil, err
	}
	grader, err := survey.Grader(x.Record)
	if err != nil {
		return nil, err
	}
	return new(grader.Server(capture)), nil
}

// loadCatalogue grades the servers at path. It returns nil only if path is empty, so that
// callers can tell no catalogue from an empty one.
func (a *app) loadCatalogue(path string, vocabulary []string) ([]grading.Server, error) {
	if path == "" {
		return nil, nil
	}
	s, err := a.gradeAll(path, vocabulary)
	if err != nil {
		return nil, fmt.Errorf("--catalogue: %w", err)
	}
	for i := range s.Servers {
		if server := &s.Servers[i]; server.Status != manifest.OK {
			a.log.warn("--catalogue: %q is %s, so overlap with it may be missed", server.Name, server.Status)
		}
	}
	return s.Servers, nil
}
