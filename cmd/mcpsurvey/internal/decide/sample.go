package decide

import (
	"context"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading/triage"
)

// Sample picks tools at random for the publisher to check, and records them in the run. From
// then on, Queue lists only those tools. If the run already has a sample with the same size
// and seed, that one is kept.
func (s *Session) Sample(ctx context.Context, size int, seed string) (facts.Draw, error) {
	s.onlyDrawn = true
	if old := s.run.Draw; old.Size == size && old.Seed == seed {
		return old, nil
	}
	w, err := s.lock(ctx)
	if err != nil {
		return facts.Draw{}, err
	}
	defer w.Close()
	x, err := survey.FromRun(&w.Run)
	if err != nil {
		return facts.Draw{}, err
	}
	old := w.Draw
	w.Draw = facts.Draw{}
	if w.Draw = triage.Draw(x.Servers(ctx, &err), size, seed); err != nil {
		return old, err
	}
	if old.Size > 0 {
		s.options.Warn("this sample takes the place of the run's earlier one (--sample %d --seed %q); every decision is kept", old.Size, old.Seed)
	}
	s.staleReports = true
	return w.Draw, w.SaveRecord()
}
