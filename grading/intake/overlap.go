package intake

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
)

// Overlap pairs a tool of the candidate with a similar tool of an approved server.
type Overlap struct {
	Tool string `json:"tool"`
	// Server and ApprovedTool name the approved server and its tool.
	Server       string `json:"server"`
	ApprovedTool string `json:"approved_tool"`
	// Kind is exact-copy, name-clash (the same name on other content) or
	// near-identical (the same content under another name).
	Kind string `json:"kind"`
}

// An outline holds the parts of a tool that are compared with the catalogue. Its words and
// parameters are sorted.
type outline struct {
	*grading.Tool
	name              string
	words, parameters []string
}

func outlineOf(t *grading.Tool) outline {
	o := outline{Tool: t, name: strings.Join(text.Words(t.Name), "")}
	o.words = slices.Compact(slices.Sorted(slices.Values(text.Words(t.Source.Description))))
	for _, p := range t.Source.Schema().Parameters {
		o.parameters = append(o.parameters, p.Path)
	}
	return o
}

func (r *Review) compare(candidate *grading.Server, catalogue []grading.Server) {
	ours := make([]outline, len(candidate.Tools))
	for i := range candidate.Tools {
		ours[i] = outlineOf(&candidate.Tools[i])
	}
	for i := range catalogue {
		server := &catalogue[i]
		for j := range server.Tools {
			approved := outlineOf(&server.Tools[j])
			for k := range ours {
				if kind := likeness(&ours[k], &approved); kind != "" {
					r.Overlap = append(r.Overlap, Overlap{ours[k].Name, server.Name, approved.Name, kind})
				}
			}
		}
	}
	// Only the closest match is kept for each tool and approved server. The kinds of match
	// happen to sort alphabetically from the closest to the loosest.
	slices.SortFunc(r.Overlap, func(a, b Overlap) int {
		return cmp.Or(cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Server, b.Server), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.ApprovedTool, b.ApprovedTool))
	})
	r.Overlap = slices.CompactFunc(r.Overlap, func(a, b Overlap) bool { return a.Tool == b.Tool && a.Server == b.Server })

	known := map[string]bool{}
	var clashes []string
	for _, o := range r.Overlap {
		if known[o.Tool] = true; o.Kind == "name-clash" {
			clashes = append(clashes, o.Tool)
		}
	}
	r.Adds = []string{}
	for _, t := range ours {
		if !known[t.Name] {
			r.Adds, known[t.Name] = append(r.Adds, t.Name), true
		}
	}
	if len(clashes) > 0 {
		r.add(grading.Finding{
			Rule: "name-clash", Tools: slices.Compact(clashes),
			Message:  "Some tools have the name of an approved tool but differ from it, and so could shadow it.",
			Evidence: []grading.Evidence{{Where: "name", Text: text.Clip(clashes[0], 128), Note: "an approved tool has this name"}},
		})
	}
}

func likeness(a, b *outline) string {
	// A very short description such as "Lists users." fits many products, so it does not count
	// as a match.
	const minWords = 4
	switch {
	case a.Name == b.Name && a.Source.Description == b.Source.Description && a.Declared.Effective() == b.Declared.Effective() &&
		a.Source.InputSchema.Hash() == b.Source.InputSchema.Hash():
		return "exact-copy"
	case a.Name == b.Name || a.name != "" && a.name == b.name:
		return "name-clash"
	case len(a.words) >= minWords && a.Effect == b.Effect && alike(a.parameters, b.parameters) && alike(a.words, b.words):
		return "near-identical"
	}
	return ""
}

// alike reports whether two sorted sets share at least three quarters of their union.
func alike(a, b []string) bool {
	if 4*min(len(a), len(b)) < 3*max(len(a), len(b)) {
		return false
	}
	shared := 0
	for _, item := range a {
		if _, found := slices.BinarySearch(b, item); found {
			shared++
		}
	}
	return 4*shared >= 3*(len(a)+len(b)-shared)
}
