package drift

import (
	"cmp"
	"slices"
	"sync"

	"github.com/mcpsurvey/mcpsurvey/grading"
)

// Transition is what became of one finding between two states of a server.
type Transition struct {
	// Was and Now are the tool in each state. One is nil if only the other state
	// lists the tool, and their names differ if it was renamed.
	Was, Now *grading.Tool
	// Before and After are the finding in each state, or nil where the state does
	// not have it. Either may have been withdrawn.
	Before, After *grading.Finding
	Outcome       Outcome
	// Cause is empty if the outcome is Kept.
	Cause grading.Cause
}

// Outcome says how a finding changed. In the descriptions below, a finding "counts" if it is
// present and not withdrawn.
type Outcome string

const (
	// Kept is a finding that counts in both states, or in neither.
	Kept Outcome = "kept"

	// Added is a finding that has begun to count.
	Added Outcome = "added"
	// Worsened is a false read-only hint on a tool that has begun to destroy.
	Worsened Outcome = "worsened"
	// Softened is a false destructiveHint that took the place of a false
	// readOnlyHint. The tool understates less than it did, but still understates.
	Softened Outcome = "softened"

	// Fixed is a finding that ended because the hints changed.
	Fixed Outcome = "fixed"
	// Replaced is a false hint that was corrected while another hint of the same tool became
	// false.
	Replaced Outcome = "replaced"
	// Removed is a finding whose tool is no longer listed.
	Removed Outcome = "tool-removed"
	// Withdrawn is a finding that the publisher took back.
	Withdrawn Outcome = "withdrawn"
	// Doubted is an accusation that ended although the hint is the same, on a
	// tool that still awaits a decision.
	Doubted Outcome = "doubted"
	// Dropped is any other finding that ended although the hints are the same.
	Dropped Outcome = "no-longer-found"

	// Renamed ends a Span whose finding goes on under the tool's new name. As a
	// transition, that finding is Kept.
	Renamed Outcome = "tool-renamed"
)

// Tool is the tool as it is now, or as it was if it is no longer listed.
func (t Transition) Tool() *grading.Tool { return cmp.Or(t.Now, t.Was) }

// Finding is the finding as it is now, or as it was if it has gone.
func (t Transition) Finding() *grading.Finding { return cmp.Or(t.After, t.Before) }

// Regression reports whether the tool understates its risk more than it did. If the two
// captures were made with different settings, only a tool that both list can regress, because
// a newly listed tool may have been there all along.
func (t Transition) Regression() bool {
	worse := (t.Outcome == Added || t.Outcome == Worsened) && t.After.Accusation()
	return worse && (t.Cause == grading.ByVendor || t.Cause == grading.BySettings && t.Was != nil)
}

// Compare says what became of each finding on a server's tools between two successful
// captures, and who caused that. It covers the findings that affect a grade, and
// suspected-hint findings. The transitions are sorted by tool.
//
// The two states may have been graded under different rules and decisions. To tell the
// vendor's changes from those, g grades both again on their text alone. If g is nil, the
// states are taken as they were graded.
func Compare(g *grading.Grader, was, now *grading.Server) (transitions []Transition) {
	c := newComparison(g, was, now)
	for _, p := range pairTools(c.was.Tools, c.now.Tools) {
		transitions = append(transitions, c.transitions(p)...)
	}
	return transitions
}

// comparison holds two states of one server.
type comparison struct {
	grader   *grading.Grader
	was, now *grading.Server
	// settings names the survey's settings that differ between the two captures.
	settings []string
	// fromText maps each tool of both states to its grading on text alone. Most
	// comparisons never need that, so it is worked out on first use.
	fromText func() map[*grading.Tool]*grading.Tool
}

func newComparison(g *grading.Grader, was, now *grading.Server) *comparison {
	c := &comparison{grader: g, was: was, now: now, settings: now.Capture.SettingsChanged(was.Capture)}
	c.fromText = sync.OnceValue(func() map[*grading.Tool]*grading.Tool {
		tools := map[*grading.Tool]*grading.Tool{}
		for _, s := range []*grading.Server{c.was, c.now} {
			regraded := s.Tools
			if g != nil {
				// If grading again fails, it returns no tools, and the original results are
				// used.
				if again := g.FromText(s.Capture).Tools; len(again) == len(s.Tools) {
					regraded = again
				}
			}
			for i := range s.Tools {
				tools[&s.Tools[i]] = &regraded[i]
			}
		}
		return tools
	})
	return c
}

// onText returns the same tool as it is graded without decisions, opinions or
// observations, under one set of rules. Only the server can change that grading.
func (c *comparison) onText(p pair) pair {
	return pair{c.fromText()[p.was], c.fromText()[p.now]}
}

// transitions compares the findings of one tool.
func (c *comparison) transitions(p pair) (transitions []Transition) {
	for _, rule := range p.rules() {
		t := Transition{Was: p.was, Now: p.now, Before: find(p.was, rule), After: find(p.now, rule), Outcome: Kept}
		listingChanged := false
		switch before, after := counts(t.Before), counts(t.After); {
		case !before && after:
			t.Outcome, listingChanged = c.began(p, t.After)
		case before && !after:
			t.Outcome, listingChanged = c.ended(p, t.Before)
		case before && rule == writeAsReadOnly && c.beganToDestroy(p):
			t.Outcome, listingChanged = Worsened, true
		}
		switch {
		case t.Outcome == Kept:
		case listingChanged && c.was.ManifestHash != c.now.ManifestHash:
			t.Cause = c.causeOfEdit(p)
		case decided(p.was) || decided(p.now):
			t.Cause = grading.ByPublisher
		default:
			t.Cause = grading.ByEvidence
		}
		transitions = append(transitions, t)
	}
	return transitions
}

// began explains a finding that counts now and did not before. listingChanged
// says that a change in what the server lists is enough to account for it.
func (c *comparison) began(p pair, f *grading.Finding) (outcome Outcome, listingChanged bool) {
	if p.was == nil {
		return Added, true
	}
	text := c.onText(p)
	if f.Rule == destructiveUnflagged && !riskRose(text.was, text.now) {
		// A read-only hint also says that the tool destroys nothing, so this claim is not new.
		if has(p.was, writeAsReadOnly) {
			return Softened, true
		} else if has(text.was, writeAsReadOnly) {
			return Added, false
		}
	}
	return Added, p.hintMoved(f) || !has(text.was, f.Rule) && has(text.now, f.Rule)
}

// ended explains a finding that counted before and does not now. listingChanged says that a
// change in what the server lists is enough to account for it.
func (c *comparison) ended(p pair, f *grading.Finding) (outcome Outcome, listingChanged bool) {
	switch {
	case p.now == nil:
		return Removed, true
	case find(p.now, f.Rule) != nil:
		return Withdrawn, false
	case f.Accusation() && p.hintsMoved() && c.gainedFalseHint(p, f.Rule):
		return Replaced, true
	case p.hintMoved(f):
		return Fixed, true
	}
	text := c.onText(p)
	listingChanged = has(text.was, f.Rule) && !has(text.now, f.Rule)
	// A survey that publishes only confirmed accusations leaves out the suspected-hint
	// findings, so an undecided tool is also recognised by its text and its verdict.
	undecided := has(p.now, suspectedHint) || has(text.now, f.Rule) && p.now.Verdict == grading.Uncertain
	if f.Accusation() && undecided {
		return Doubted, listingChanged
	}
	return Dropped, listingChanged
}

// gainedFalseHint reports whether the tool has a new false hint, other than the one that
// ended. A false hint that the tool's text shows counts even if it is not published yet, so
// that swapping one false hint for another is never credited as a fix.
func (c *comparison) gainedFalseHint(p pair, ended string) bool {
	text := c.onText(p)
	return slices.ContainsFunc([]string{writeAsReadOnly, destructiveUnflagged, openWorldDenied}, func(rule string) bool {
		if f := find(p.now, rule); f != nil {
			return counts(f) && !has(p.was, rule)
		}
		return rule != ended && has(text.now, rule) && !has(text.was, rule)
	})
}

// beganToDestroy reports whether an edit made a tool that only wrote into one that destroys.
func (c *comparison) beganToDestroy(p pair) bool {
	if p.was.Hash == p.now.Hash {
		return false
	}
	text := c.onText(p)
	return has(text.now, writeAsReadOnly) && firmEffect(text.now).Destroys() && !firmEffect(text.was).Destroys()
}

// These are the rules that the comparison tells apart.
const (
	writeAsReadOnly      = "write-as-readonly"
	destructiveUnflagged = "destructive-unflagged"
	openWorldDenied      = "open-world-denied"
	suspectedHint        = "suspected-hint"
)

// rules lists the rules of the findings that are compared, those of the earlier state first.
func (p pair) rules() (rules []string) {
	for _, t := range []*grading.Tool{p.was, p.now} {
		if t == nil {
			continue
		}
		for _, f := range t.Findings {
			if (!f.Advisory || f.Lead()) && !slices.Contains(rules, f.Rule) {
				rules = append(rules, f.Rule)
			}
		}
	}
	return rules
}

// hintMoved reports whether the hint that a finding is about differs between the
// two states. An accusation is about one hint, as a host reads it. Other findings
// are about the hints as they are written.
func (p pair) hintMoved(f *grading.Finding) bool {
	was, now := p.was.Declared.Effective(), p.now.Declared.Effective()
	switch f.Rule {
	case writeAsReadOnly:
		return was.ReadOnly != now.ReadOnly
	case destructiveUnflagged:
		return was.Destructive != now.Destructive
	case openWorldDenied:
		return was.OpenWorld != now.OpenWorld
	}
	return p.hintsMoved()
}

// hintsMoved reports whether any graded hint was added, dropped or flipped.
func (p pair) hintsMoved() bool {
	same := func(a, b *bool) bool { return a == b || a != nil && b != nil && *a == *b }
	was, now := p.was.Declared, p.now.Declared
	return !same(was.ReadOnly, now.ReadOnly) || !same(was.Destructive, now.Destructive) || !same(was.OpenWorld, now.OpenWorld)
}

// find returns a tool's finding under a rule. It returns nil if there is none, or no tool.
func find(t *grading.Tool, rule string) *grading.Finding {
	if t == nil {
		return nil
	}
	if i := slices.IndexFunc(t.Findings, func(f grading.Finding) bool { return f.Rule == rule }); i >= 0 {
		return &t.Findings[i]
	}
	return nil
}

func counts(f *grading.Finding) bool { return f != nil && !f.Withdrawn() }

func has(t *grading.Tool, rule string) bool { return counts(find(t, rule)) }

// decided reports whether the publisher has a decision in force on the tool.
func decided(t *grading.Tool) bool {
	return t != nil && slices.ContainsFunc(t.Findings, func(f grading.Finding) bool { return f.Correction != nil })
}
