package drift

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// History is one server over its versions and runs.
type History struct {
	Name string `json:"name"`
	// Captures are sorted by version, and within one version by time.
	Captures []Capture `json:"captures"`
	// Findings leaves out advisories and withdrawn findings. A finding that ended and came
	// back has two spans.
	Findings []Span `json:"findings"`
}

// Capture is the result for one version in one run.
type Capture struct {
	Version string           `json:"version"`
	Run     string           `json:"run"`
	Started time.Time        `json:"started,omitzero"`
	Status  manifest.Status  `json:"status"`
	Grade   grading.Optional `json:"grade"`
	Score   *float64         `json:"score"`
	Counts  grading.Counts   `json:"counts"`
}

// Span is the range of versions over which a tool had one finding.
type Span struct {
	Tool        string           `json:"tool"`
	Rule        string           `json:"rule"`
	Severity    grading.Severity `json:"severity"`
	Fingerprint string           `json:"fingerprint"`
	// Introduced is the first version in which the finding was seen.
	Introduced    string `json:"introduced"`
	IntroducedRun string `json:"introduced_run"`
	// IntroducedAfter is the last version before Introduced that was seen without the finding.
	// The finding came in a release between the two, or in Introduced itself. It is empty
	// unless a new version of the server brought the finding. If OrEarlier is true as well,
	// the hint was already suspected in this version, and may have been false then.
	IntroducedAfter string `json:"introduced_after,omitempty"`
	// OrEarlier says that the finding may be older than Introduced, because the survey had not
	// seen the tool before or lacked the evidence.
	OrEarlier bool `json:"or_earlier,omitempty"`
	// Fixed is the first version seen without the finding, or nil if it has not ended. Ending
	// says whether that was really a fix.
	Fixed    *string `json:"fixed"`
	FixedRun string  `json:"fixed_run,omitempty"`
	// FixedAfter is the last version before Fixed that was seen with the finding. It is empty
	// if the finding has not ended, or if it ended without a change of version.
	FixedAfter string `json:"fixed_after,omitempty"`
	// Removed says that the finding ended because no tool has this name any more.
	Removed bool `json:"tool_removed,omitempty"`
	// Cause says who brought the finding about. It is empty if the first capture had it.
	Cause grading.Cause `json:"cause,omitempty"`
	// Ending says how the finding ended, and EndCause who ended it. Only the ending
	// Fixed means that the hints were put right. Both are empty while it stands.
	Ending   Outcome       `json:"ending,omitempty"`
	EndCause grading.Cause `json:"end_cause,omitempty"`
}

// State is one version of a server as one run captured it.
type State struct {
	Run    grading.Run
	Server *grading.Server
}

// Histories traces every server through the surveys, taking each as it was
// graded. It holds them all in memory; Trace does one server at a time.
func Histories(surveys iter.Seq[*grading.Survey]) []History {
	states := map[string][]State{}
	for survey := range surveys {
		for i := range survey.Servers {
			s := &survey.Servers[i]
			states[s.Name] = append(states[s.Name], State{survey.Run, s})
		}
	}
	histories := []History{}
	for _, name := range slices.Sorted(maps.Keys(states)) {
		histories = append(histories, Trace(nil, states[name]))
	}
	return histories
}

// Trace follows one server through its states, which may be in any order. The
// grader is used as in Compare.
func Trace(g *grading.Grader, states []State) History {
	h, t := History{Findings: []Span{}}, tracer{grader: g}
	for _, state := range slices.SortedStableFunc(slices.Values(states), func(a, b State) int {
		return cmp.Or(grading.CompareVersions(a.Server.Version, b.Server.Version), a.Run.Started.Compare(b.Run.Started))
	}) {
		s := state.Server
		// The strings are cloned, because each would otherwise keep its whole capture file in memory.
		h.Name = strings.Clone(s.Name)
		capture := Capture{
			Version: strings.Clone(s.Version), Run: state.Run.ID, Started: state.Run.Started,
			Status: s.Status, Grade: s.Grade, Score: s.Score, Counts: s.Counts,
		}
		h.Captures = append(h.Captures, capture)
		// A failed capture lists no tools, which must not end their findings.
		if s.Status == manifest.OK {
			t.advance(s, capture)
		}
	}
	for _, span := range t.spans {
		if !span.withdrawn {
			h.Findings = append(h.Findings, span.Span)
		}
	}
	return h
}

type tracer struct {
	grader *grading.Grader
	spans  []*tracedSpan
	// open holds the spans that have not ended, by fingerprint.
	open map[string]*tracedSpan
	// last is the latest state that was captured.
	last *grading.Server
}

type tracedSpan struct {
	Span
	// seenIn is the last state that had the finding, and withdrawn says whether the finding
	// was withdrawn there.
	seenIn    *grading.Server
	withdrawn bool
}

// advance updates the spans with the server's next state. For each open span, it compares now
// with the last state that had the finding, which may be older than the previous state.
func (t *tracer) advance(now *grading.Server, at Capture) {
	last := cmp.Or(t.last, &grading.Server{Capture: now.Capture})
	earlier := []*grading.Server{}
	for _, span := range t.spans {
		if span.Fixed == nil && span.seenIn != last && !slices.Contains(earlier, span.seenIn) {
			earlier = append(earlier, span.seenIn)
		}
	}
	open := map[string]*tracedSpan{}
	for _, was := range append(earlier, last) {
		for _, move := range Compare(t.grader, was, now) {
			var span *tracedSpan
			switch {
			case move.Finding().Advisory:
				continue
			case move.Before != nil:
				if span = t.open[move.Before.Fingerprint]; span == nil || span.seenIn != was {
					continue
				}
			case was != last || open[move.After.Fingerprint] != nil:
				continue
			default:
				span = t.begin(move, at)
			}
			switch {
			case move.After != nil:
				span = t.follow(span, move, at)
				span.seenIn, span.withdrawn = now, move.After.Withdrawn()
				open[span.Fingerprint] = span
			case mayRemain(move, was, now):
				open[span.Fingerprint] = span
			default:
				span.end(at, move.Outcome, move.Cause)
			}
		}
	}
	t.open, t.last = open, now
}

// begin opens a span for a finding that the state before did not have.
func (t *tracer) begin(move Transition, at Capture) *tracedSpan {
	f := move.After
	span := &tracedSpan{Span: Span{
		Tool: strings.Clone(move.Now.Name), Rule: f.Rule, Fingerprint: f.Fingerprint, Introduced: at.Version, IntroducedRun: at.Run, OrEarlier: true,
	}}
	if t.last != nil {
		changedInView := move.Cause == grading.ByVendor || move.Cause == grading.BySettings && move.Was != nil
		span.Cause, span.OrEarlier = move.Cause, !changedInView || has(move.Was, suspectedHint)
		if changedInView && t.last.Version != at.Version {
			span.IntroducedAfter = strings.Clone(t.last.Version)
		}
	}
	t.spans = append(t.spans, span)
	return span
}

// follow returns the span of a finding that the new state has. A renamed tool has
// a new fingerprint, so it gets a new span with the beginning of the old one.
func (t *tracer) follow(span *tracedSpan, move Transition, at Capture) *tracedSpan {
	if span.Fingerprint != move.After.Fingerprint {
		renamed := *span
		renamed.Tool, renamed.Fingerprint = strings.Clone(move.Now.Name), move.After.Fingerprint
		span.end(at, Renamed, "")
		span, t.spans = &renamed, append(t.spans, &renamed)
	}
	span.Severity = move.After.Severity
	return span
}

func (s *tracedSpan) end(at Capture, how Outcome, cause grading.Cause) {
	s.Fixed, s.FixedRun, s.Removed, s.Ending, s.EndCause = &at.Version, at.Run, how == Removed || how == Renamed, how, cause
	if s.seenIn != nil && s.seenIn.Version != at.Version {
		s.FixedAfter = strings.Clone(s.seenIn.Version)
	}
}

// mayRemain reports whether a finding that the new state lacks may still be true, and be
// missing only because the survey's evidence or settings changed. The vendor is not credited
// with ending such a finding.
func mayRemain(move Transition, was, now *grading.Server) bool {
	switch move.Outcome {
	case Doubted:
		return true
	case Dropped:
		return move.Cause != grading.ByVendor
	case Removed:
		return move.Cause == grading.BySettings && was.Version == now.Version
	}
	return false
}
