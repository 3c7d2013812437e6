package decide

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/triage"
)

// Queue lists the findings on which the corpus, as it is now, has no decision.
// With onlyNew it leaves out those that the run before also had. After Sample, it
// lists the drawn tools that are still to be checked.
func (s *Session) Queue(ctx context.Context, onlyNew bool) ([]triage.Item, error) {
	run := *s.run
	if s.CorpusFile != "" {
		switch c, err := corpus.Load(s.CorpusFile, corpus.Options{DecisionsOnly: true}); {
		case err == nil:
			survey.UseCorpus(&run.Record, c, s.options.Corpus)
		case s.options.Corpus != "":
			return nil, err
		case !errors.Is(err, fs.ErrNotExist):
			s.options.Warn("the queue shows the run's own copy of the decisions, because the corpus does not load: %v", err)
		}
	}
	grader, err := grading.New(survey.GradingOptions(&run.Record))
	if err != nil {
		return nil, err
	}
	captures, err := run.Captures()
	if err != nil {
		return nil, err
	}
	previous, err := run.Previous()
	if err != nil {
		return nil, err
	}
	now, err := grader.SurveyContext(ctx, grading.Run{}, captures)
	if err != nil {
		return nil, err
	}
	before, err := grader.SurveyContext(ctx, grading.Run{}, previous)
	if err != nil {
		return nil, err
	}
	o := triage.Options{Servers: now.Servers, Previous: before.Servers, Opinions: run.Opinions, OnlyDrawn: s.onlyDrawn}
	for _, name := range run.Settled {
		if _, first := slices.BinarySearch(run.FirstCaptured, name); !first && len(run.Compared) > 0 {
			o.Unchanged = append(o.Unchanged, name)
		}
	}
	return slices.DeleteFunc(triage.Queue(o), func(item triage.Item) bool { return onlyNew && !item.New }), nil
}
