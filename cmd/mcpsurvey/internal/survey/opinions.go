package survey

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// MergeOpinions returns one opinion for each tool and model, and prefers an added one to an old
// one. The result is sorted by tool hash, so that a grader can search it without a copy.
func MergeOpinions(old, added []facts.Opinion) []facts.Opinion {
	merged := overlay(old, added, func(o facts.Opinion) [2]string { return [2]string{o.ToolHash, o.Model} })
	slices.SortFunc(merged, func(a, b facts.Opinion) int {
		return cmp.Or(strings.Compare(a.ToolHash, b.ToolHash), strings.Compare(a.Model, b.Model))
	})
	return merged
}

// MergeExams returns one score for each model, and prefers an added one to an old one.
func MergeExams(old, added []facts.Exam) []facts.Exam {
	return overlay(old, added, func(e facts.Exam) string { return e.Model })
}

// inheritOpinions adds to r the opinions and exam scores of other runs, given newest first.
// Every run is read, because a model's batch answers may be stored in an old run after a newer
// run was made. Only one run's opinions are in memory at a time, besides the result.
func inheritOpinions(r *runs.Record, others []*runs.Run) error {
	var problems []error
	for _, listed := range others {
		run, err := runs.Open(listed.Dir)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		r.Opinions, r.Exams = MergeOpinions(run.Opinions, r.Opinions), MergeExams(run.Exams, r.Exams)
	}
	return errors.Join(problems...)
}
