package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/decide"
	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/opinion"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// defaultQueueRequests limits the cost of asking an endpoint about a long list of undecided
// findings. With --all or --qualify the user has asked for many requests, so it does not
// apply.
const defaultQueueRequests = 200

// askFlags are the flags of triage that go with --ask.
type askFlags struct {
	model, requests, answers string
	all, qualify, code       bool
	opinion.Options
}

func (a *askFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&a.model, "ask", "", "ask this `MODEL` what the queue's tools do, through --endpoint, or --requests and --answers")
	flags.BoolVar(&a.all, "all", false, "with --ask, ask about every tool whose hints lower risk")
	flags.BoolVar(&a.code, "code", false, "with --ask, also send each tool's code, which scan --code stored")
	flags.BoolVar(&a.qualify, "qualify", false, "with --ask, give the model the exam that it must pass to close leads")
	flags.StringVar(&a.Endpoint, "endpoint", "", "the OpenAI-compatible `URL` for --ask; the key comes from $"+opinion.KeyVariable)
	flags.StringVar(&a.requests, "requests", "", "write the requests of --ask to this OpenAI batch `FILE`")
	flags.StringVar(&a.answers, "answers", "", "read the answers to --requests from this batch output `FILE`")
	countFlag(flags, &a.MaxRequests, "max-requests", fmt.Sprintf("requests that --ask may send or write, including retries (default %d to an endpoint, unless --all or --qualify is given)", defaultQueueRequests))
	countFlag(flags, &a.MaxTokens, "max-tokens", fmt.Sprintf("tokens for each reply to --ask, including the model's thinking (default %d)", opinion.DefaultMaxTokens))
	countFlag(flags, &a.Jobs, "jobs", fmt.Sprintf("requests that --ask sends at once (default %d)", opinion.DefaultJobs))
	timeoutFlag(flags, &a.Timeout, "time for each request of --ask (default 2m)")
}

func (a *askFlags) usesBatch() bool { return a.requests != "" || a.answers != "" }

func (a *askFlags) check(cmd *cobra.Command) error {
	if strings.TrimSpace(a.model) == "" {
		for _, name := range []string{"endpoint", "requests", "answers", "all", "code", "qualify", "jobs", "max-tokens"} {
			if flag := cmd.Flags().Lookup(name); flag.Changed && flag.Value.String() != "" {
				return fmt.Errorf("--%s goes with --ask MODEL", name)
			}
		}
		a.model = ""
		return nil
	}
	switch {
	case a.Endpoint == "" && !a.usesBatch():
		return errors.New("--ask MODEL needs --endpoint URL, or the batch files --requests FILE or --answers FILE")
	case a.Endpoint != "" && a.usesBatch():
		return errors.New("--requests and --answers take the place of --endpoint; give one or the other")
	case sameFile(a.requests, a.answers):
		return errors.New("--requests would overwrite the file of --answers; give it another name")
	}
	return nil
}

// askModel carries out --ask. It reads --answers before it writes --requests, so that one
// command can take in a finished batch and prepare the next.
func (j *triageJob) askModel() error {
	if j.ask.answers != "" {
		if err := j.readAnswers(); err != nil || j.ask.requests == "" {
			return err
		}
	}
	round, err := j.session.Round(j.ctx, j.ask.model, decide.Scope{All: j.ask.all, OnlyNew: j.onlyNew, Exam: j.ask.qualify, Code: j.ask.code})
	if err != nil {
		return err
	}
	j.log.announce(round)
	if j.ask.requests != "" {
		return j.writeRequests(round)
	}
	return j.askEndpoint(round)
}

func (j *triageJob) askEndpoint(round *opinion.Round) error {
	o := j.ask.Options
	if o.MaxRequests == 0 && !j.ask.all && !j.ask.qualify {
		o.MaxRequests = defaultQueueRequests
	}
	err := j.send(round.Model, o, func(ctx context.Context, o opinion.Options) error { return j.session.Ask(ctx, round, o) })
	if err == nil || len(round.Opinions) > 0 {
		j.noteAnswers(round)
	}
	if left := round.Cost().Requests - round.CutOff; err == nil && left > 0 {
		j.log.warn("no opinion yet on %s; ask again, or raise --max-requests", text.Plural(left, "tool"))
	}
	return err
}

func (j *triageJob) writeRequests(round *opinion.Round) error {
	written := 0
	write := func(w io.Writer) (err error) {
		written, err = round.WriteRequests(w, j.ask.Options)
		return err
	}
	if err := runs.WriteFile(j.ask.requests, write); err != nil {
		return fmt.Errorf("--requests: %w", err)
	}
	if written == 0 {
		j.log.note("Nothing is left to ask, so %s is empty.", j.ask.requests)
		return nil
	}
	j.log.note("Wrote %s to %s. Run the batch, and read its output with --answers.", text.Plural(written, "request"), j.ask.requests)
	if left := round.Cost().Requests - written; left > 0 {
		j.log.warn("%s did not fit; write the requests again once you have read these answers", text.Plural(left, "request"))
	}
	return nil
}

func (j *triageJob) readAnswers() error {
	file := j.ask.answers
	data, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("--answers: %w", err)
	}
	// Every possible question is prepared, so that the answers match whichever flags the
	// requests were written with.
	round, err := j.session.Round(j.ctx, j.ask.model, decide.Scope{All: true, Exam: true, Code: true, AlsoText: true})
	if err != nil {
		return err
	}
	batch, err := round.ReadAnswers(file, data)
	if err != nil {
		return err
	}
	if err := j.session.Store(j.ctx, round); err != nil {
		return err
	}
	j.noteAnswers(round)
	if batch.Repeated > 0 {
		j.log.note("Skipped %s for requests that were already answered.", text.Plural(batch.Repeated, "line"))
	}
	if s := batch.Failed; s.Lines > 0 {
		j.log.warn("%s:%d: %s; %s failed in all, and the next --requests asks again", file, s.FirstLine, s.Detail, text.Plural(s.Lines, "line"))
	}
	if s := batch.Damaged; s.Lines > 0 {
		j.log.warn("%s:%d: %s; skipped %s in all, and the next --requests asks again", file, s.FirstLine, s.Detail, text.Plural(s.Lines, "damaged line"))
	}
	if s := batch.Unmatched; s.Lines > 0 {
		j.log.warn("%s:%d: this run has no request with the id %s; skipped %s in all", file, s.FirstLine, s.Detail, text.Plural(s.Lines, "such line"))
	}
	return nil
}

func (j *triageJob) noteAnswers(round *opinion.Round) {
	j.log.note("Stored %s in the run, and dropped %s.", text.Plural(round.Stored, "new opinion"), text.Plural(round.Dropped, "unusable answer"))
	if round.CutOff > 0 {
		j.log.warn("the cap on tokens cut off %s; ask again with a higher --max-tokens", text.Plural(round.CutOff, "answer"))
	}
	switch exam, settled := j.session.Exam(j.ask.model); {
	case round.ExamAnswers == 0 && !j.ask.qualify:
	case !settled:
		j.log.warn("the exam is not marked, because it lacks %s; ask again with --qualify", text.Plural(exam.Unanswered, "answer"))
	case exam.Code.Questions == 0 && j.ask.code && j.ask.qualify:
		j.log.warn("the exam's questions on code are not marked, because some lack an answer; ask again with --code --qualify")
		fallthrough
	default:
		j.log.note("%s", text.Line(exam.Summary()))
	}
}
