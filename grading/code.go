package grading

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// codeClaims returns a claim for each usable opinion on a tool's code as it is now.
func (o *opinions) codeClaims(s *subject, captured *manifest.Code) (claims []evidence.Claim) {
	code, pieces := captured.Excerpt(s.Name)
	if code.Hash == "" {
		return nil
	}
	for _, opinion := range o.on(facts.CodeSubject(s.hash, code.Hash)) {
		c := evidence.Claim{
			Source: evidence.Code, Effect: evidence.ParseEffect(opinion.Effect), Reach: evidence.ParseReach(opinion.Reach), Strength: evidence.Weak,
			Qualified: slices.ContainsFunc(o.exams, func(e facts.Exam) bool { return e.Model == opinion.Model && e.AccusesFromCode() }),
			Quote:     evidence.Quote{Where: evidence.InCode},
		}
		if opinion.Sure && c.Qualified {
			c.Strength = evidence.Strong
		} else if opinion.Sure {
			c.Strength = evidence.Fair
		}
		model := text.Clip(opinion.Model, 80)
		c.Note = fmt.Sprintf("%s reads the code as %s, with %s reach", model, c.Effect, c.Reach)
		// Evidence is published, so code is quoted only where it speaks against a hint.
		if s.anyDenied(c.Supports) {
			// The same code may have moved since the model read it.
			if file, line, found := manifest.FindCode(pieces, opinion.Quote); found {
				opinion.File, opinion.Line = file, line
			}
			c.Path, c.Text = fmt.Sprintf("%s line %d", text.Clip(opinion.File, 160), opinion.Line), text.Clip(opinion.Quote, 300)
			c.Note = cmp.Or(text.Clip(opinion.Act, 120), "shows this") + ", according to " + model
		}
		claims = append(claims, c)
	}
	return claims
}

// citedCode returns a clause such as "dist/auth.js line 88 removes the profile folder", or
// nothing if the evidence quotes no code.
func citedCode(e Evidence) string {
	if e.Where != evidence.InCode || e.Path == "" {
		return ""
	}
	return e.Path + " " + e.Note
}
