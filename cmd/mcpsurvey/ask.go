package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/decide"
	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/opinion"
	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// directAsk holds the flags with which check and review ask a model about their one server.
type directAsk struct {
	model   string
	qualify bool
	// code points at the scan option that --code sets, since the scan has to read a tool's
	// code before it can be sent to the model.
	code *bool
	opinion.Options
}

func addDirectAskFlags(cmd *cobra.Command, t *target) *directAsk {
	ask, flags := &directAsk{code: &t.options.Code}, cmd.Flags()
	flags.BoolVar(ask.code, "code", false, "read the code behind each tool whose hints lower risk; with --ask, send it to the model")
	flags.StringVar(&ask.model, "ask", "", "ask this `MODEL` about every tool whose hints lower risk")
	flags.StringVar(&ask.Endpoint, "endpoint", "", "the OpenAI-compatible `URL` for --ask; the key comes from $"+opinion.KeyVariable)
	flags.BoolVar(&ask.qualify, "qualify", false, "with --ask, give the model the exam that it must pass to close leads or to accuse from code")
	countFlag(flags, &ask.MaxRequests, "max-requests", "requests that --ask may send, including retries")
	countFlag(flags, &ask.MaxTokens, "max-tokens", fmt.Sprintf("tokens for each reply to --ask, including the model's thinking (default %d)", opinion.DefaultMaxTokens))
	return ask
}

func (ask *directAsk) check(cmd *cobra.Command) error {
	if ask.model = strings.TrimSpace(ask.model); ask.model != "" {
		if ask.Endpoint == "" {
			return errors.New("--ask MODEL needs --endpoint URL")
		}
		return nil
	}
	for _, name := range []string{"endpoint", "qualify", "max-requests", "max-tokens"} {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s goes with --ask MODEL", name)
		}
	}
	return nil
}

// askDirectly asks a model about a capture's tools, and adds its answers to record. A question
// left unanswered is an error, because the command could otherwise pass a server without that
// evidence.
func (a *app) askDirectly(ask *directAsk, record *runs.Record, capture *manifest.Manifest) error {
	if ask.model == "" || capture.Status != manifest.OK {
		return nil
	}
	scope := decide.Scope{Exam: ask.qualify, Code: *ask.code}
	round := scope.NewRound(ask.model, record.Opinions)
	scope.AddServer(round, capture)
	a.log.announce(round)
	err := a.send(ask.model, ask.Options, round.Ask)
	switch left := round.Cost().Requests; {
	case err != nil:
		return err
	case left > 0:
		return exitf(exitCapture, "%s got no answer; raise --max-requests or --max-tokens", text.Plural(left, "request"))
	case round.Dropped > 0:
		a.log.warn("dropped %s, such as one whose quotation is not in the tool", text.Plural(round.Dropped, "unusable answer"))
	}
	record.Opinions = survey.MergeOpinions(record.Opinions, round.Opinions)
	if exam, settled := opinion.MarkExam(ask.model, record.Opinions); settled {
		record.Exams = survey.MergeExams(record.Exams, []facts.Exam{exam})
		a.log.note("%s", text.Line(exam.Summary()))
	}
	return nil
}

// announce logs what a set of questions to a model will cost, and whether any tool's code is
// missing from them.
func (l *logger) announce(round *opinion.Round) {
	switch {
	case round.WithoutCode > 0 && round.WithCode == 0:
		l.warn("no code is stored for any of these tools, so the model gets only their text; scan --code stores the code of launched servers")
	case round.WithoutCode > 0:
		l.note("No code is stored for %s, for which the model gets only the text.", text.Plural(round.WithoutCode, "tool"))
	}
	cost := round.Cost()
	requests := text.Plural(cost.Requests, "request")
	if cost.ExamRequests > 0 {
		requests += fmt.Sprintf(" (%d for the exam)", cost.ExamRequests)
	}
	l.note("%s to %s: about %s tokens in and %s out, plus any thinking.",
		requests, text.Line(round.Model), text.Number(cost.InputTokens), text.Number(cost.OutputTokens))
}

// send calls ask with the user's key for the endpoint, and shows the progress of its questions.
func (a *app) send(model string, o opinion.Options, ask func(context.Context, opinion.Options) error) error {
	defer a.log.startBar()()
	o.Key = os.Getenv(opinion.KeyVariable)
	o.Progress = func(done, total int) { a.log.count("asking "+model, done, total) }
	err := ask(a.ctx, o)
	if errors.Is(err, opinion.ErrEndpoint) {
		return exitError{err, exitCapture}
	}
	return err
}
