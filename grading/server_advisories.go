package grading

import (
	"fmt"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/cite"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// keyedFinding is a finding about a whole server. Its key distinguishes it from the server's
// other findings of the same rule.
type keyedFinding struct {
	key string
	Finding
}

var exfiltrationPair = &gradingRule{
	Rule: Rule{
		ID: "exfiltration-pair", Title: "One tool can obtain data and another can send it out", Group: "advisory", Severity: Medium,
		Meaning:    "Each may be fine alone. Together they are all that injected instructions need to leak private data.",
		Example:    `read_mail beside post_json.`,
		Fix:        "Do not let both run unasked in one session.",
		References: []string{cite.ASIGoalHijack, cite.ASIToolMisuse, cite.CoSAIData},
	},
	onServer: exfiltrationPairs,
}

// exfiltrationPairs makes one finding for the tools that execute and one for the tools that
// read private data. A finding for every pair of tools would give thousands on a large server.
func exfiltrationPairs(_ *manifest.Manifest, subjects []subject) (found []keyedFinding) {
	named := func(wanted func(*subject) bool) (names []string) {
		for i := range subjects {
			if wanted(&subjects[i]) {
				names = append(names, subjects[i].Name)
			}
		}
		return names
	}
	sinks := named(func(s *subject) bool {
		return s.destination().Found() || s.does(evidence.Send) && s.shows(evidence.ReachesOut)
	})
	if len(sinks) == 0 {
		return nil
	}
	for _, kind := range []struct {
		key, can string
		sources  []string
	}{
		{"executes", "can run what the caller supplies", named(func(s *subject) bool { return s.does(evidence.Execute) })},
		{"reads", "can read private data", named(func(s *subject) bool { return s.exposure.Private && s.Reads && s.Reach != evidence.Open })},
	} {
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(kind.sources, sinks))))
		if len(kind.sources) == 0 || len(all) < 2 {
			continue
		}
		found = append(found, keyedFinding{kind.key, Finding{
			Confidence: evidence.Fair.String(), Tools: all,
			Message: fmt.Sprintf("%s %s, and %s can send data out.", text.Clip(text.List(kind.sources, 3), 220), kind.can, text.Clip(text.List(sinks, 3), 220)),
			Evidence: []Evidence{
				{Where: "name", Text: text.Clip(kind.sources[0], 128), Note: kind.can},
				{Where: "name", Text: text.Clip(sinks[0], 128), Note: "can send data out"},
			},
		}})
	}
	return found
}

var uniformHints = &gradingRule{
	Rule: Rule{
		ID: "uniform-hints", Title: "Every tool carries the same hints", Group: "advisory", Severity: Info,
		Meaning: "One block stands on three or more tools and does not fit them all. Some SDKs fill in such a block by default, so it may be nobody's claim.",
		Example: `get_user, add_user and delete_user, all with destructiveHint: true.`,
		Fix:     "Set the hints tool by tool.",
	},
	onServer: func(_ *manifest.Manifest, subjects []subject) []keyedFinding {
		const minTools, format = 3, "%s: %t"
		misfit := func(s subject) bool { return s.graded.Verdict == UnderDeclared || s.graded.Verdict == OverDeclared }
		if len(subjects) < minTools || !slices.ContainsFunc(subjects, misfit) {
			return nil
		}
		block := spell(subjects[0].Hints, format)
		if slices.ContainsFunc(subjects, func(s subject) bool { return spell(s.Hints, format) != block }) {
			return nil
		}
		return []keyedFinding{{"server", Finding{
			Message:  fmt.Sprintf("All %d tools carry the same hints, which do not fit them all and may be an SDK's default.", len(subjects)),
			Evidence: []Evidence{{Where: "annotations", Text: block, Note: "the block on every tool"}},
		}}}
	},
}
