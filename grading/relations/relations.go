// Package relations works out how the tools of one server depend on and go with
// each other, from their names and parameters. It prefers missing a relation to
// inventing one.
package relations

import (
	"cmp"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/grading"
)

// The kinds of relation.
const (
	// Requires says that Tool takes an identifier which Other lists, finds or
	// creates. Several with one Parameter are alternatives.
	Requires = "requires"
	// Complements says that both work on one kind of record. It holds both ways.
	Complements = "complements"
)

// Relation links two tools of a server, by name.
type Relation struct {
	Tool  string `json:"tool"`
	Other string `json:"other"`
	Kind  string `json:"kind"`
	// Parameter is Tool's identifier, for Requires.
	Parameter string `json:"parameter,omitempty"`
}

// These bounds keep the work and the result linear in the number of tools.
const (
	mostSources    = 8
	mostNeighbours = 8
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

// complements links each tool to those before and after it, by name, that share its record.
func complements(tools []outline) (all []Relation) {
	earlier := map[string][]string{}
	for i := range tools {
		t := &tools[i]
		if len(t.record) == 0 {
			continue
		}
		group := t.family + "/" + key(t.record)
		for _, other := range earlier[group][max(0, len(earlier[group])-mostNeighbours):] {
			all = append(all, Relation{Tool: t.Name, Other: other, Kind: Complements}, Relation{Tool: other, Other: t.Name, Kind: Complements})
		}
		earlier[group] = append(earlier[group], t.Name)
	}
	return all
}
