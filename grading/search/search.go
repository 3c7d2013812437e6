// Package search ranks the tools of a survey by their relevance to a query.
package search

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/relations"
)

// Query holds the words to search for, and filters. An empty filter passes every tool. If
// there are no words, every tool that passes the filters is a hit.
type Query struct {
	Text                                string
	Effects, Reaches, Verdicts, Servers []string
	// Limit is the maximum number of hits to return, or 0 for no limit.
	Limit int
}

// Validate returns an error for an empty query, and for a mistyped filter value, which would
// otherwise just find nothing.
func (q Query) Validate() error {
	if strings.TrimSpace(q.Text) == "" && len(q.Effects)+len(q.Reaches)+len(q.Verdicts)+len(q.Servers) == 0 {
		return errors.New("give words to search for, or a filter")
	}
	return cmp.Or(
		checkFilter("effect", q.Effects, "unknown", "read", "additive", "modify", "send", "destructive", "execute"),
		checkFilter("reach", q.Reaches, "open", "service", "closed", "unknown"),
		checkFilter("verdict", q.Verdicts, "under-declared", "undeclared", "over-declared", "uncertain", "consistent"),
	)
}

func checkFilter(name string, values []string, options ...string) error {
	for _, value := range values {
		if !slices.Contains(options, value) {
			return fmt.Errorf("there is no %s %q; choose from %s", name, value, strings.Join(options, ", "))
		}
	}
	return nil
}

// Result holds the best hits, best first.
type Result struct {
	// Total counts all the hits, including those that the limit cut off.
	Total int   `json:"total"`
	Hits  []Hit `json:"results"`
}

// Hit is one tool, in the newest version of its server.
type Hit struct {
	Server  string  `json:"server"`
	Version string  `json:"version"`
	Tool    string  `json:"tool"`
	Score   float64 `json:"score"`
	Effect  string  `json:"effect"`
	Reach   string  `json:"reach"`
	Verdict string  `json:"verdict"`
	// Description is the start of the tool's description, on one line.
	Description string `json:"description"`
	// Requires names the tools of its server that supply the identifiers it
	// takes, or is nil. It is a pointer so that hits can be compared with ==.
	Requires *[]string `json:"requires,omitempty"`
}

// weights gives the value of a match in each field: the tool's name, its description, a
// parameter's name, a parameter's description and the server's name.
var weights = [...]float64{4, 1, 0.7, 0.3, 0.5}

// A document is a tool that may become a hit. It shares no memory with the tool's capture.
type document struct {
	Hit
	lengths [len(weights)]float64
	// counts holds how often each term of the query occurs in each field.
	counts [][len(weights)]float64
}

// Find ranks by BM25F over a tool's name, description, parameter names,
// parameter descriptions and server name.
func Find(s *grading.Survey, q Query) Result {
	return FindIn(func(yield func(*grading.Server) bool) {
		for i := range s.Servers {
			if !yield(&s.Servers[i]) {
				return
			}
		}
	}, q)
}

// FindIn is Find for servers that come one at a time. It keeps none of them in memory.
func FindIn(servers iter.Seq[*grading.Server], q Query) Result {
	terms := termsOf(q.Text)
	passes := func(filter []string, value string) bool { return len(filter) == 0 || slices.Contains(filter, value) }
	var found []document
	var all float64
	var totalLengths [len(weights)]float64
	for server := range servers {
		if !server.Newest || !passes(q.Servers, server.Name) {
			continue
		}
		required := sync.OnceValue(func() map[string]*[]string { return prerequisites(server) })
		for i := range server.Tools {
			t := &server.Tools[i]
			if !passes(q.Effects, t.Effect) || !passes(q.Reaches, t.Reach) || !passes(q.Verdicts, string(t.Verdict)) {
				continue
			}
			d := index(server, t, terms)
			all++
			for field, length := range d.lengths {
				totalLengths[field] += length
			}
			if d.counts != nil || strings.TrimSpace(q.Text) == "" {
				d.Hit = Hit{
					Server: strings.Clone(server.Name), Version: strings.Clone(server.Version), Tool: strings.Clone(t.Name),
					Effect: t.Effect, Reach: t.Reach, Verdict: string(t.Verdict), Requires: required()[t.Name],
					Description: strings.Clone(text.Clip(text.Line(text.Clip(t.Source.Description, 1000)), 160)),
				}
				found = append(found, d)
			}
		}
	}
	for term := range terms {
		scoreTerm(found, term, all, totalLengths)
	}
	slices.SortStableFunc(found, func(a, b document) int { return cmp.Compare(b.Score, a.Score) })

	result := Result{Total: len(found), Hits: []Hit{}}
	for _, d := range found[:min(len(found), cmp.Or(q.Limit, len(found)))] {
		d.Score = math.Round(d.Score*100) / 100
		result.Hits = append(result.Hits, d.Hit)
	}
	return result
}

// prerequisites maps each tool to those that it requires.
func prerequisites(s *grading.Server) map[string]*[]string {
	byTool := map[string]*[]string{}
	for _, r := range relations.Of(s) {
		switch names := byTool[r.Tool]; {
		case r.Kind != relations.Requires:
		case names == nil:
			byTool[r.Tool] = &[]string{strings.Clone(r.Other)}
		case !slices.Contains(*names, r.Other):
			*names = append(*names, strings.Clone(r.Other))
		}
	}
	return byTool
}

// termsOf returns the stems of a query's words. It drops very common words, unless the query
// has no others.
func termsOf(query string) []string {
	terms := slices.Compact(slices.Sorted(slices.Values(stems(query))))
	filler := stems("a an and by for from in of on or that the to with")
	if telling := slices.DeleteFunc(slices.Clone(terms), func(term string) bool { return slices.Contains(filler, term) }); len(telling) > 0 {
		return telling
	}
	return terms
}

// index counts the query's terms in each field of a tool. It leaves counts nil if the tool has
// none of them.
func index(server *grading.Server, t *grading.Tool, terms []string) (d document) {
	read := func(field int, content string) {
		for _, word := range stems(content) {
			d.lengths[field]++
			if term, wanted := slices.BinarySearch(terms, word); wanted {
				if d.counts == nil {
					d.counts = make([][len(weights)]float64, len(terms))
				}
				d.counts[term][field]++
			}
		}
	}
	read(0, t.Name)
	read(1, t.Source.Description)
	for _, p := range t.Source.Schema().Parameters {
		read(2, p.Name)
		read(3, p.Description)
	}
	read(4, server.Name)
	return d
}

func scoreTerm(found []document, term int, all float64, totalLengths [len(weights)]float64) {
	const saturation, lengthPenalty = 2.0, 0.75
	frequencies, having := make([]float64, len(found)), 0.0
	for i, d := range found {
		for field, count := range d.counts[term] {
			if count > 0 {
				relativeLength := d.lengths[field] * all / totalLengths[field]
				frequencies[i] += weights[field] * count / (1 - lengthPenalty + lengthPenalty*relativeLength)
			}
		}
		if frequencies[i] > 0 {
			having++
		}
	}
	rarity := math.Log(1 + (all-having+0.5)/(having+0.5))
	for i, frequency := range frequencies {
		found[i].Score += rarity * frequency * (saturation + 1) / (frequency + saturation)
	}
}

// stems splits text into words and removes the commonest English endings, so that "deleting
// files" finds delete_file.
func stems(s string) []string {
	words := text.Words(s)
	for i, word := range words {
		for _, ending := range []string{"ies", "ing", "es", "ed", "s", "e", "y"} {
			if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) >= 3 && !strings.HasSuffix(word, "ss") {
				words[i] = stem
				break
			}
		}
	}
	return words
}
