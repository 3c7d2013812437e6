package decide

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/opinion"
	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// saveInterval is how often a model's answers are saved while it is being asked, so that few
// are lost if the process is killed.
const saveInterval = time.Minute

// Scope says what to ask a model about.
type Scope struct {
	// All chooses every tool whose hints make it look safer than MCP's defaults. Otherwise
	// only the tools that await the publisher's decision are chosen, and OnlyNew narrows those
	// to what is new since the previous run.
	All, OnlyNew bool
	Exam         bool
	// Code asks about each tool's code together with its text, and adds questions about code
	// to the exam that tests the model. AlsoText then also asks about each tool's text alone.
	Code, AlsoText bool
}

// NewRound starts a set of questions for a model. If the scope includes the exam that tests
// the model, the exam comes first, so that a limit on requests cuts other questions before it.
func (scope Scope) NewRound(model string, known []facts.Opinion) *opinion.Round {
	round := opinion.NewRound(model, known)
	if scope.Exam {
		round.AddExam(scope.Code)
	}
	return round
}

// AddServer adds questions about each of a capture's tools that claims to be read-only, not
// destructive or not open-world.
func (scope Scope) AddServer(round *opinion.Round, m *manifest.Manifest) {
	for i := range m.Tools {
		if hints := m.Tools[i].Hints.Effective(); hints.ReadOnly || !hints.Destructive || !hints.OpenWorld {
			scope.addTool(round, &m.Tools[i], m.Code)
		}
	}
}

func (scope Scope) addTool(round *opinion.Round, t *manifest.Tool, code *manifest.Code) {
	if scope.Code {
		round.AddCode(t, code)
	}
	if !scope.Code || scope.AlsoText {
		round.Add(t)
	}
}

// Round returns the questions that the scope selects from the session's run.
func (s *Session) Round(ctx context.Context, model string, scope Scope) (*opinion.Round, error) {
	round := scope.NewRound(model, s.run.Opinions)
	if !scope.All {
		return round, s.addQueue(ctx, round, scope)
	}
	files, _, err := s.run.Files()
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		m, err := file.Read()
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		scope.AddServer(round, m)
	}
	return round, nil
}

// addQueue adds questions about the tools that await a decision, in the order in which triage
// lists them.
func (s *Session) addQueue(ctx context.Context, round *opinion.Round, scope Scope) error {
	items, err := s.Queue(ctx, scope.OnlyNew)
	if err != nil {
		return err
	}
	if !scope.Code {
		for i := range items {
			round.Add(items[i].Tool.Source)
		}
		return nil
	}
	queued := map[string]bool{}
	for i := range items {
		queued[items[i].Server] = true
	}
	x, err := index(s.run)
	if err != nil {
		return err
	}
	captures, err := x.Only(func(server string) bool { return queued[server] }).Manifests()
	if err != nil {
		return err
	}
	type listedTool struct{ server, hash string }
	// Two versions of a server can list the same tool with different code behind it.
	code := map[listedTool][]*manifest.Code{}
	for _, m := range captures {
		for i := range m.Tools {
			listed := listedTool{m.Server, m.Tools[i].Raw.Hash()}
			code[listed] = append(code[listed], m.Code)
		}
	}
	for i := range items {
		tool := items[i].Tool.Source
		for _, version := range code[listedTool{items[i].Server, tool.Raw.Hash()}] {
			scope.addTool(round, tool, version)
		}
	}
	return nil
}

// Ask sends the questions to a model's endpoint. If that fails partway, the answers received
// so far are still stored.
func (s *Session) Ask(ctx context.Context, round *opinion.Round, o opinion.Options) error {
	// Answers cost money, so the lock that is needed to store them is taken first.
	w, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer w.Close()
	report, saved := o.Progress, time.Now()
	o.Progress = func(done, total int) {
		if report(done, total); time.Since(saved) > saveInterval {
			_ = s.store(w, round) // If the fault lasts, the final save reports it.
			saved = time.Now()
		}
	}
	err = round.Ask(ctx, o)
	return errors.Join(err, s.store(w, round))
}

// Store saves a model's new answers in the run.
func (s *Session) Store(ctx context.Context, round *opinion.Round) error {
	w, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer w.Close()
	return s.store(w, round)
}

// store saves a model's new answers in w. It also saves the model's score on the exam, once
// the model has either passed or can no longer pass.
func (s *Session) store(w *runs.Writer, round *opinion.Round) error {
	w.Opinions = survey.MergeOpinions(w.Opinions, round.Opinions)
	if exam, settled := s.Exam(round.Model); settled && !slices.Contains(w.Exams, exam) {
		w.Exams = survey.MergeExams(w.Exams, []facts.Exam{exam})
	} else if len(round.Opinions) == 0 {
		return nil
	}
	s.staleReports = true
	return w.SaveRecord()
}

// Exam scores one model's answers to the exam, as stored in the run.
func (s *Session) Exam(model string) (exam facts.Exam, settled bool) {
	return opinion.MarkExam(model, s.run.Opinions)
}
