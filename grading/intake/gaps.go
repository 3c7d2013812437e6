package intake

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/relations"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// warnings explains where a review or its policy may not cover all of the server's tools.
func warnings(s *grading.Server) (all []string) {
	if slices.Contains(s.Quirks, manifest.MaybePartial) {
		sentences := []string{"The tool list may be short (" + manifest.MaybePartial + "), and the verdict covers only the tools that were listed."}
		all = append(all, strings.Join(append(sentences, s.Capture.PartialReasons...), " "))
	}
	var masked []string
	for i := range s.Tools {
		if t := &s.Tools[i]; t.Source.NameMasked() {
			masked = append(masked, text.Clip(t.Name, 128))
		}
	}
	if len(masked) > 0 {
		all = append(all, "A credential was masked in the name of "+text.List(masked, 5)+
			", so no policy is written for that name. Capture again with a credential that is not part of one.")
	}
	return all
}

// noteMissingPrerequisites reports each allowed tool that needs an identifier which no other
// allowed tool can supply.
func (r *Review) noteMissingPrerequisites(s *grading.Server) {
	isAllowed := func(name string) bool {
		_, found := slices.BinarySearch(r.Allowed, name)
		return found
	}
	type input struct{ tool, parameter string }
	var inputs []input
	sources := map[input][]string{}
	for _, relation := range relations.Of(s) {
		if in := (input{relation.Tool, relation.Parameter}); relation.Kind == relations.Requires && isAllowed(in.tool) {
			if sources[in] = append(sources[in], relation.Other); len(sources[in]) == 1 {
				inputs = append(inputs, in)
			}
		}
	}
	// Only one finding is reported for each tool, because a second would have the same
	// fingerprint.
	var last string
	for _, in := range inputs {
		if in.tool == last || slices.ContainsFunc(sources[in], isAllowed) {
			continue
		}
		last = in.tool
		r.Findings = append(r.Findings, grading.Finding{
			Rule: "missing-prerequisite", Tools: []string{in.tool}, Confidence: "medium",
			Message:  fmt.Sprintf("%s is allowed, but gets its %s only from what is not: %s.", in.tool, in.parameter, text.List(sources[in], 0)),
			Evidence: []grading.Evidence{{Where: "inputSchema", Path: in.parameter, Note: "an identifier that no allowed tool supplies"}},
		}.Complete(r.Server, "tool "+in.tool))
	}
}
