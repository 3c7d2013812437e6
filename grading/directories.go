package grading

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// shortfall is one way to miss a directory's requirements. The directories ask
// more than honesty does: both want an edit in place marked destructive.
type shortfall struct {
	reason string
	has    func(*subject) bool
}

func directories(subjects []subject) Directories {
	const longestName = 64
	understated := shortfall{"a hint understates the tool", func(s *subject) bool { return s.graded.Verdict == UnderDeclared }}
	// A read-only claim is judged by understated alone, so that withdrawing its finding clears it.
	unmarked := func(s *subject, effects ...evidence.Effect) bool {
		return s.does(effects...) && !isTrue(s.Hints.Destructive) && !isTrue(s.Hints.ReadOnly)
	}
	return Directories{
		OpenAI: require(subjects,
			shortfall{"the read-only, destructive and open-world hints are not all booleans", func(s *subject) bool {
				return s.Hints.ReadOnly == nil || s.Hints.Destructive == nil || s.Hints.OpenWorld == nil
			}},
			understated,
			shortfall{"an edit or a send is declared not destructive", func(s *subject) bool {
				return s.Hints.Destructive != nil && unmarked(s, evidence.Modify, evidence.Send)
			}}),
		Anthropic: require(subjects,
			shortfall{"no title", func(s *subject) bool { return s.Title == "" }},
			shortfall{"the read-only or destructive hint that applies is not set", func(s *subject) bool {
				return s.Hints.ReadOnly == nil && s.Hints.Destructive == nil ||
					s.does(evidence.Read) && !isTrue(s.Hints.ReadOnly) || unmarked(s, evidence.Modify, evidence.Destructive, evidence.Execute)
			}},
			understated,
			shortfall{"safe and unsafe HTTP methods in one tool", func(s *subject) bool {
				// A method that has no bearing on the effect is data, as in a tool that saves a request.
				return slices.ContainsFunc(s.schema.Parameters, func(p manifest.Parameter) bool {
					isData := s.does(evidence.Read, evidence.Additive, evidence.Modify)
					return mixesMethods(p) && (!isData || slices.ContainsFunc(s.claims, func(c evidence.Claim) bool { return c.Path == p.Path && c.Strength > evidence.Weak }))
				})
			}},
			shortfall{"a name over 64 characters", func(s *subject) bool {
				return utf8.RuneCountInString(s.Name) > longestName
			}}),
	}
}

func require(subjects []subject, shortfalls ...shortfall) Requirement {
	if len(subjects) == 0 {
		return Requirement{Status: "not-applicable"}
	}
	var reasons []string
	for _, short := range shortfalls {
		failing := 0
		for i := range subjects {
			if short.has(&subjects[i]) {
				failing++
			}
		}
		if failing > 0 {
			reasons = append(reasons, fmt.Sprintf("%s (%d of %d)", short.reason, failing, len(subjects)))
		}
	}
	if len(reasons) == 0 {
		return Requirement{Status: "pass"}
	}
	return Requirement{Status: "fail", Reason: strings.Join(reasons, "; ")}
}

// mixesMethods wants capitals: a mode called "get" beside "delete" is no HTTP method.
func mixesMethods(p manifest.Parameter) bool {
	return slices.Contains(p.Enum, "GET") && slices.ContainsFunc(p.Enum, func(value string) bool {
		return value == "POST" || value == "PUT" || value == "PATCH" || value == "DELETE"
	})
}
