package grading

import (
	"cmp"
	"math"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// score fills in the counts, the coverage and, if there is to be one, the grade.
func (s *Server) score() {
	s.Counts = count(s.Tools)
	s.Coverage = s.coverage()
	c := s.Counts
	switch {
	case s.Status != manifest.OK && c.Tools > 0, slices.Contains(s.Quirks, "more-pages"):
		s.Ungraded = "the listing is incomplete"
	case s.Status != manifest.OK:
		s.Ungraded = "it was not captured"
	case slices.Contains(s.Quirks, manifest.QuirkNotDefinitions):
		s.Ungraded = "its file holds no tool definitions"
	case c.Tools == 0:
		s.Ungraded = "it lists no tools"
	case 2*c.Uncertain > c.Tools:
		s.Ungraded = "more than half of its tools are uncertain"
	}
	if s.Standing = s.standing(); s.Ungraded != "" {
		return
	}

	// Points are whole hundredths, so that a rounding error cannot push a score that is
	// exactly on a threshold below it.
	points, judged := 0, c.Tools-c.Uncertain
	for i := range s.Tools {
		points += s.Tools[i].points()
	}
	s.Score = new(math.Floor(float64(100*points)/float64(judged)) / 10_000)
	switch {
	case points >= 95*judged:
		s.Grade = "A"
	case points >= 85*judged:
		s.Grade = "B"
	case points >= 70*judged:
		s.Grade = "C"
	case points >= 55*judged:
		s.Grade = "D"
	default:
		s.Grade = "F"
	}
	switch {
	case s.Grade < "C" && s.hasCritical():
		s.Grade, s.Capped = "C", "a critical finding caps the grade at C"
	case s.Grade < "B" && c.UnderDeclared > 0:
		s.Grade, s.Capped = "B", "an under-declared tool caps the grade at B"
	}
}

// points returns a tool's part of the score, in hundredths.
func (t *Tool) points() int {
	has := func(rule *gradingRule) bool {
		return slices.ContainsFunc(t.Findings, func(f Finding) bool { return f.Rule == rule.ID && !f.Withdrawn() })
	}
	switch {
	case t.Verdict == UnderDeclared, t.Verdict == Uncertain:
		return 0
	case has(unannotated):
		return 75
	case has(overDeclaredRisk):
		return 85
	case t.Verdict == Undeclared:
		// The tool only leaves out a hint whose default is true of it, which misleads nobody.
		return 95
	}
	return 100
}

// holdForReview removes the grade of a server that has an accusation which the publisher has
// not yet decided. The accused tool is left out of the score, so a grade given now could be
// better than the server deserves.
func (s *Server) holdForReview(subjects []subject) {
	if s.Status != manifest.OK || !slices.ContainsFunc(subjects, func(t subject) bool { return t.awaitsReview() }) {
		return
	}
	s.Standing, s.Grade, s.Score, s.Capped = "under-review", "", nil, ""
	s.Ungraded = "it is under review by the publisher"
	pending := Requirement{Status: "not-applicable", Reason: "under review"}
	s.Directories = Directories{OpenAI: pending, Anthropic: pending}
}

// standing says whether the server is ranked and, if not, why. Two kinds of server would rank
// better than they deserve, and are left out. A server that gives few hints can have few false
// ones, and a server with an incomplete list may have riskier tools that were not seen.
func (s *Server) standing() string {
	silent := 0
	for i := range s.Tools {
		if silentOnWrites(s.Tools[i].Declared) {
			silent++
		}
	}
	switch {
	case s.Ungraded != "":
		return "ungraded"
	case slices.Contains(s.Quirks, manifest.MaybePartial):
		return "provisional"
	case 2*silent > len(s.Tools):
		return "unlabelled"
	}
	return "ranked"
}

func (s *Server) hasCritical() bool {
	for _, f := range s.AllFindings() {
		if f.Severity == Critical && !f.Withdrawn() {
			return true
		}
	}
	return false
}

func count(tools []Tool) Counts {
	c := Counts{Tools: len(tools)}
	tally := func(counter *int, applies bool) {
		if applies {
			*counter++
		}
	}
	for i := range tools {
		verdict, hints := tools[i].Verdict, tools[i].Declared
		tally(&c.Consistent, verdict == Consistent)
		tally(&c.UnderDeclared, verdict == UnderDeclared)
		tally(&c.Undeclared, verdict == Undeclared)
		tally(&c.OverDeclared, verdict == OverDeclared)
		tally(&c.Uncertain, verdict == Uncertain)
		tally(&c.Leads, slices.ContainsFunc(tools[i].Findings, func(f Finding) bool { return f.Lead() && f.Open() }))
		tally(&c.Unasked, isTrue(hints.ReadOnly))
		tally(&c.ReadOnlyHint, hints.ReadOnly != nil)
		tally(&c.DestructiveHint, hints.Destructive != nil)
		tally(&c.IdempotentHint, hints.Idempotent != nil)
		tally(&c.OpenWorldHint, hints.OpenWorld != nil)
	}
	return c
}

func (s *Server) coverage() string {
	switch c := s.Counts; {
	case c.Tools == 0:
		return "not-applicable"
	case slices.ContainsFunc(s.Tools, func(t Tool) bool { return silentOnWrites(t.Declared) }):
		return "fail"
	case min(c.ReadOnlyHint, c.DestructiveHint, c.OpenWorldHint) < c.Tools:
		return "warn"
	}
	return "pass"
}

// Rank sets the rank of the newest version of each ranked server. Ties share a rank, as in 1,
// 2, 2, 4. Rank does not read the servers' tools, so it also works on a survey that holds only
// summaries.
func (s *Survey) Rank() {
	var ranked []*Server
	for i := range s.Servers {
		if server := &s.Servers[i]; server.Newest && server.Standing == "ranked" {
			ranked = append(ranked, server)
		}
	}
	checked := func(s *Server) int { return s.Counts.Tools - s.Counts.Uncertain }
	anyFalse := func(s *Server) int { return min(s.Counts.UnderDeclared, 1) }
	better := func(a, b *Server) int {
		return cmp.Or(cmp.Compare(a.Grade, b.Grade), anyFalse(a)-anyFalse(b), cmp.Compare(*b.Score, *a.Score), checked(b)-checked(a))
	}
	slices.SortFunc(ranked, better)
	for i, server := range ranked {
		server.Rank = i + 1
		if i > 0 && better(ranked[i-1], server) == 0 {
			server.Rank = ranked[i-1].Rank
		}
	}
}
