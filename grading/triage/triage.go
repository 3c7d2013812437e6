// Package triage lists the findings of false or suspected hints that await a person's
// decision.
package triage

import (
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/drift"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Item is one finding on one definition of a tool. Its texts quote the server, so they are
// untrusted. A tool in the random sample gets an item even without a finding, and that item
// has no rule, fingerprint or group.
type Item struct {
	Server string `json:"server"`
	// Versions are the versions of the server that list this definition, oldest first.
	Versions  []string `json:"versions"`
	Embargoed bool     `json:"embargoed,omitempty"`
	Name      string   `json:"tool"`
	ToolHash  string   `json:"tool_hash"`
	// Description is the tool's description.
	Description string `json:"description"`
	grading.Finding
	// New says that the run before did not have this finding on this definition of the tool.
	New bool `json:"new"`
	// Group is the id of the server's findings that have the same cause, and GroupSize is how
	// many of them await a decision.
	Group     string `json:"group"`
	GroupSize int    `json:"group_size"`
	// Copies is how many other items are the same finding on an identical tool.
	Copies int `json:"copies"`
	// Stratum is empty unless the tool is in the run's random sample.
	Stratum facts.Stratum `json:"stratum,omitempty"`
	// Lapsed is the last decision on the finding, if one stopped applying because the tool
	// changed or the decision expired.
	Lapsed *facts.Correction `json:"lapsed,omitempty"`
	// Opinions are the run's stored opinions on the tool.
	Opinions []facts.Opinion `json:"opinions,omitempty"`
	// Code is the excerpt of the tool's code, with the handler first. CodeMissing says why there
	// is none, if the scan looked for it.
	Code        []manifest.CodePiece `json:"code,omitempty"`
	CodeMissing string               `json:"code_missing,omitempty"`
	// CodeCut says that the handler reaches more code than the excerpt holds.
	CodeCut bool `json:"code_cut,omitempty"`

	// Tool is never nil.
	Tool *grading.Tool `json:"-"`
}

// Options say what to list.
type Options struct {
	// Servers are the graded servers. Opinions should be those that they were graded with.
	Servers []grading.Server
	// Deprecated: Corrections is not read, because each graded server carries its own decisions.
	Corrections []facts.Correction
	Opinions    []facts.Opinion
	// Previous holds earlier captures, graded in the same way as Servers. Unchanged names the
	// servers whose tools are the same as before, and which are therefore not in Previous.
	Previous  []grading.Server
	Unchanged []string
	// OnlyDrawn lists only the tools of the random sample that have no outcome yet, whether or
	// not they have a finding.
	OnlyDrawn bool
}

// Queue lists the findings that have no decision, in order of likely harm.
func Queue(o Options) []Item {
	q := newQueue(o)
	for i := range o.Servers {
		s := &o.Servers[i]
		isNew := q.newSincePrevious(s)
		for j := range s.Tools {
			t := &s.Tools[j]
			open := q.openFindings(s, t)
			if o.OnlyDrawn && open == nil && s.Newest && awaitsCheck(t) {
				open = []grading.Finding{noFinding}
			}
			for _, f := range open {
				q.add(s, t, f, isNew(t, f))
			}
		}
	}
	countAlike(q.items)
	q.items = slices.DeleteFunc(q.items, func(item Item) bool { return o.OnlyDrawn && !awaitsCheck(item.Tool) })
	slices.SortStableFunc(q.items, byLikelyHarm)
	return q.items
}

// noFinding takes the place of a finding on a randomly sampled tool that has none.
var noFinding = grading.Finding{
	Severity: grading.Info, Message: "This tool was drawn at random, and has no finding. Are its hints true?",
	Evidence: []grading.Evidence{}, Basis: []string{}, References: []string{},
}

func awaitsCheck(t *grading.Tool) bool { return t.Check.Drawn && t.Check.Outcome == "" }

// sighting identifies a finding on one definition of a tool.
type sighting struct{ server, fingerprint, toolHash string }

type queue struct {
	items     []Item
	position  map[sighting]int
	previous  map[string][]*grading.Server
	unchanged map[string]bool
	opinions  map[string][]facts.Opinion
}

func newQueue(o Options) *queue {
	q := &queue{
		items: []Item{}, position: map[sighting]int{}, previous: map[string][]*grading.Server{}, unchanged: map[string]bool{},
		opinions: map[string][]facts.Opinion{},
	}
	for _, opinion := range o.Opinions {
		q.opinions[opinion.ToolHash] = append(q.opinions[opinion.ToolHash], opinion)
	}
	for _, name := range o.Unchanged {
		q.unchanged[name] = true
	}
	for i := range o.Previous {
		s := &o.Previous[i]
		q.previous[s.Name] = append(q.previous[s.Name], s)
	}
	return q
}

// newSincePrevious returns a test of whether a finding on one of s's tools is new.
// It is not new if an earlier capture lists the very same tool, and the comparison
// with that capture does not show the finding as added.
func (q *queue) newSincePrevious(s *grading.Server) func(*grading.Tool, grading.Finding) bool {
	if q.unchanged[s.Name] {
		return func(*grading.Tool, grading.Finding) bool { return false }
	}
	// listed counts the earlier captures that have each tool. added counts how many of those
	// lack a given finding on it.
	listed, added := map[string]int{}, map[sighting]int{}
	for _, was := range q.previous[s.Name] {
		for i := range was.Tools {
			listed[was.Tools[i].Hash]++
		}
		for _, t := range drift.Compare(nil, was, s) {
			if t.Outcome == drift.Added && t.Was != nil && t.Was.Hash == t.Now.Hash {
				added[sighting{s.Name, t.After.Fingerprint, t.Now.Hash}]++
			}
		}
	}
	return func(t *grading.Tool, f grading.Finding) bool {
		return added[sighting{s.Name, f.Fingerprint, t.Hash}] == listed[t.Hash]
	}
}

func (q *queue) openFindings(s *grading.Server, t *grading.Tool) (open []grading.Finding) {
	questioned := false
	for _, f := range t.Findings {
		if f.Accusation() || f.Lead() {
			if questioned = questioned || !f.Closed; f.Open() {
				open = append(open, f)
			}
		}
	}
	if questioned || !s.Newest {
		return open
	}
	// The publisher added a finding here that grading does not make. Once that decision no
	// longer applies, nothing else would list the tool for a new decision.
	if last := lastDecision(s, t, "").Correction; last != nil && last.Decision == facts.Added && stillUnderstates(t, last) {
		lead := grading.Finding{
			Rule: "suspected-hint", Basis: []string{"publisher"},
			Message: "A finding was added to this tool by hand. That decision has lapsed, and the hints still claim less than it found.",
		}
		open = append(open, lead.Complete(s.Name, "lapsed "+t.Name))
	}
	return open
}

func stillUnderstates(t *grading.Tool, added *facts.Correction) bool {
	claims := t.Declared.Effective()
	effect := evidence.ParseEffect(added.Effect)
	understatesEffect := effect.Writes() && claims.ReadOnly || effect.Destroys() && !claims.Destructive
	return understatesEffect || added.Reach == "open" && !claims.OpenWorld
}

// lastDecision returns the newest decision on the finding that is no longer
// applied. If there is none, it returns the newest such decision on the tool.
func lastDecision(s *grading.Server, t *grading.Tool, fingerprint string) (found grading.Resolution) {
	for _, r := range slices.Backward(s.Decisions) {
		switch c := r.Correction; {
		case r.Applied():
		case fingerprint != "" && c.Fingerprint == fingerprint:
			return r
		case c.Tool == t.Name && c.Tool != "" && found.Correction == nil:
			found = r
		}
	}
	return found
}

func (q *queue) add(s *grading.Server, t *grading.Tool, f grading.Finding, isNew bool) {
	key := sighting{s.Name, f.Fingerprint, t.Hash}
	if at, listed := q.position[key]; listed {
		q.items[at].Versions = append(q.items[at].Versions, s.Version)
		return
	}
	q.position[key] = len(q.items)
	last := lastDecision(s, t, f.Fingerprint)
	// A finding whose decision has expired needs a new one, although its tool is unchanged.
	expired := last.Expired()
	item := Item{
		Server: s.Name, Versions: []string{s.Version}, Embargoed: s.Embargoed, Name: t.Name, ToolHash: t.Hash,
		Description: t.Source.Description, Finding: f, Tool: t, Lapsed: last.Correction, Opinions: q.opinions[t.Hash],
		New: expired || isNew,
	}
	if s.Capture != nil {
		code, pieces := s.Capture.Code.Excerpt(t.Name)
		item.Code, item.CodeMissing, item.CodeCut = pieces, code.Missing, code.Cut
	}
	if f.Rule != "" {
		item.Group = GroupOf(s.Name, t, &f)
	}
	if t.Check.Drawn {
		item.Stratum = t.Check.Stratum
	}
	q.items = append(q.items, item)
}
