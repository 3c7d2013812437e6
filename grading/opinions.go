package grading

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// opinions holds what language models said of tools, and how those models did in the exam.
type opinions struct {
	// byHash is sorted by tool hash.
	byHash []facts.Opinion
	exams  []facts.Exam
}

// indexOpinions does not copy opinions that are already sorted, as a run's are. A large survey
// has over 100,000, and its history needs a grader for each run.
func indexOpinions(all []facts.Opinion, exams []facts.Exam) opinions {
	byHash := func(a, b facts.Opinion) int { return strings.Compare(a.ToolHash, b.ToolHash) }
	if !slices.IsSortedFunc(all, byHash) {
		all = slices.SortedStableFunc(slices.Values(all), byHash)
	}
	return opinions{all, slices.Clone(exams)}
}

// on returns the usable opinions on a tool. An unusable one has no quotation.
func (o *opinions) on(toolHash string) (usable []facts.Opinion) {
	first, _ := slices.BinarySearchFunc(o.byHash, toolHash, func(opinion facts.Opinion, hash string) int { return strings.Compare(opinion.ToolHash, hash) })
	for _, opinion := range o.byHash[first:] {
		if opinion.ToolHash != toolHash {
			break
		} else if opinion.Quote != "" {
			usable = append(usable, opinion)
		}
	}
	return usable
}

// claims returns a claim for each usable opinion on a tool's text.
func (o *opinions) claims(toolHash string) (claims []evidence.Claim) {
	for _, opinion := range o.on(toolHash) {
		c := evidence.Claim{
			Source: evidence.Opinion, Effect: evidence.ParseEffect(opinion.Effect), Reach: evidence.ParseReach(opinion.Reach), Strength: evidence.Fair,
			Qualified: slices.ContainsFunc(o.exams, func(e facts.Exam) bool { return e.Model == opinion.Model && e.Passed }),
			Quote:     evidence.Quote{Where: evidence.InText, Text: text.Clip(opinion.Quote, 300)},
		}
		c.Note = fmt.Sprintf("%s reads this as %s, with %s reach", text.Clip(opinion.Model, 80), c.Effect, c.Reach)
		if c.Sure = c.Qualified && opinion.Sure; c.Sure {
			c.Note += ", and is sure"
		} else if c.Qualified {
			c.Note += ", but is not sure"
		}
		claims = append(claims, c)
	}
	return claims
}
