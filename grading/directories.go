package grading

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// shortfall is one way in which a tool can miss the requirements of OpenAI's or Anthropic's
// directory of servers. The directories are stricter than grading: both require a tool that
// edits data in place to be marked destructive.
type shortfall struct {
	reason string
	has    func(*subject) bool
}

func directories(subjects []subject) Directories {
	const maxNameLength = 64
	understated := shortfall{"a hint understates the tool", func(s *subject) bool { return s.graded.Verdict == UnderDeclared }}
	// unmarked skips a tool that claims to be read-only. That claim is left to the check named
	// understated, so that the tool passes if the publisher withdraws the finding.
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
				return silentOnWrites(s.Hints) ||
					s.does(evidence.Read) && !isTrue(s.Hints.ReadOnly) || unmarked(s, evidence.Modify, evidence.Destructive, evidence.Execute)
			}},
			understated,
			shortfall{"safe and unsafe HTTP methods in one tool", func(s *subject) bool {
				// An HTTP method parameter is ignored if it does not influence the tool's
				// effect, as in a tool that only saves a request for later.
				return slices.ContainsFunc(s.schema.Parameters, func(p manifest.Parameter) bool {
					isData := s.does(evidence.Read, evidence.Additive, evidence.Modify)
					return mixesMethods(p) && (!isData || slices.ContainsFunc(s.claims, func(c evidence.Claim) bool { return c.Path == p.Path && c.Strength > evidence.Weak }))
				})
			}},
			shortfall{"a name over 64 characters", func(s *subject) bool {
				return utf8.RuneCountInString(s.Name) > maxNameLength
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

// mixesMethods reports whether a parameter allows both GET and an HTTP method that writes.
// Only capitals count, because modes called "get" and "delete" are not HTTP methods.
func mixesMethods(p manifest.Parameter) bool {
	return slices.Contains(p.Enum, "GET") && slices.ContainsFunc(p.Enum, func(value string) bool {
		return value == "POST" || value == "PUT" || value == "PATCH" || value == "DELETE"
	})
}
