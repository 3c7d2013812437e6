// Package relations works out, from names and parameters, which tools of a server depend on
// each other and which work on the same kind of record. It would rather miss a relation than
// invent one.
package relations

import (
	"cmp"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/grading"
)

// The kinds of relation.
const (
	// Requires means that Tool takes an identifier which Other lists, finds or creates. If
	// several relations have the same Tool and Parameter, any one of the others can supply it.
	Requires = "requires"
	// Complements means that both tools work on the same kind of record. It is reported in
	// both directions.
	Complements = "complements"
)

// Relation links two tools of a server, by name.
type Relation struct {
	Tool  string `json:"tool"`
	Other string `json:"other"`
	Kind  string `json:"kind"`
	// Parameter is the parameter of Tool that takes the identifier. It is set only for
	// Requires.
	Parameter string `json:"parameter,omitempty"`
}

// These bounds keep the work and the result linear in the number of tools.
const (
	maxSources    = 8
	maxNeighbours = 8
)

// Of returns the relations among a server's tools, sorted by tool, kind and other.
func Of(s *grading.Server) []Relation {
	tools := outlines(s)
	all := complements(tools)
	sources := indexSources(tools)
	for i := range tools {
		for _, id := range tools[i].identifiers {
			for _, source := range sources.find(&tools[i], id) {
				all = append(all, Relation{tools[i].Name, source.Name, Requires, id.parameter})
			}
		}
	}
	slices.SortFunc(all, func(a, b Relation) int {
		return cmp.Or(cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Other, b.Other), cmp.Compare(a.Parameter, b.Parameter))
	})
	return slices.Compact(all)
}

// complements links tools that work on the same kind of record. To bound the result, each tool
// is linked only to its nearest neighbours in name order.
func complements(tools []outline) (all []Relation) {
	earlier := map[string][]string{}
	for i := range tools {
		t := &tools[i]
		if len(t.record) == 0 {
			continue
		}
		group := t.family + "/" + key(t.record)
		for _, other := range earlier[group][max(0, len(earlier[group])-maxNeighbours):] {
			all = append(all, Relation{Tool: t.Name, Other: other, Kind: Complements}, Relation{Tool: other, Other: t.Name, Kind: Complements})
		}
		earlier[group] = append(earlier[group], t.Name)
	}
	return all
}
