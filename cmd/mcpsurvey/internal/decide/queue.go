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

// Queue lists the findings that await a decision, going by the corpus file as it is now. With
// onlyNew it leaves out those that the previous run also had. After a call to Sample, it lists
// the sampled tools that are still to be checked.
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
	x, err := survey.FromRun(&run)
	if err != nil {
		return nil, err
	}
	// Only the servers that may need a decision are kept in memory.
	o := triage.Options{Opinions: run.Opinions, OnlyDrawn: s.onlyDrawn}
	kept := map[string]bool{}
	for server := range x.Servers(ctx, &err) {
		if mayBeQueued(server) {
			o.Servers, kept[server.Name] = append(o.Servers, *server), true
		}
	}
	if err != nil {
		return nil, err
	}
	previous, err := x.Earlier().Only(func(server string) bool { return kept[server] }).Survey(ctx)
	if err != nil {
		return nil, err
	}
	o.Previous = previous.Servers
	for _, name := range run.Settled {
		if _, first := slices.BinarySearch(run.FirstCaptured, name); !first && len(run.Compared) > 0 {
			o.Unchanged = append(o.Unchanged, name)
		}
	}
	return slices.DeleteFunc(triage.Queue(o), func(item triage.Item) bool { return onlyNew && !item.New }), nil
}

// mayBeQueued reports whether a server may have a tool that awaits a decision. Any server with
// an earlier decision may, because that decision can have ceased to apply.
func mayBeQueued(server *grading.Server) bool {
	for _, f := range server.AllFindings() {
		if f.Accusation() || f.Lead() {
			return true
		}
	}
	return len(server.Decisions) > 0 || slices.ContainsFunc(server.Tools, func(t grading.Tool) bool { return t.Check.Drawn })
}
