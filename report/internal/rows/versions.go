package rows

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/drift"
)

// Life says, in words for a reader, which version introduced a finding and which version ended
// it.
type Life struct {
	Brought, Ended string
	// EndedIn is the first version without the finding. It is nil while the finding stands.
	EndedIn *Version
}

// Ending is a sentence on how and when the finding ended. It is empty while the finding stands.
func (l Life) Ending() string {
	if l.EndedIn == nil {
		return ""
	}
	sentence := "The finding has ended: " + l.Ended
	if released := l.EndedIn.Capture.Release.Date; !released.IsZero() {
		sentence += ", which was released on " + Date(released)
	}
	return sentence + "."
}

func (l Life) String() string { return l.Brought + "; " + l.Ended }

// Life returns when f began and ended. That is known only for a finding that affects the
// grade, on a server with several versions.
func (f Finding) Life() (life Life, known bool) {
	life, known = f.Version.lives[f.Fingerprint]
	return life, known
}

// Span is a series of consecutive versions that have the same finding.
type Span struct {
	drift.Span
	// EndedIn is the first version without the finding, and nil while it stands.
	EndedIn *Version
}

// traceVersions works out in which version each finding began and ended, and sets the Spans
// and lives of every version.
func (s *Server) traceVersions() {
	captured := map[string]*Version{}
	for _, v := range slices.Backward(s.History) {
		if v.Captured() {
			captured[v.Version] = v
		}
	}
	var states []drift.State
	for _, v := range s.History {
		states, v.lives = append(states, drift.State{Server: v.Server}), map[string]Life{}
	}
	for _, span := range drift.Trace(nil, states).Findings {
		first, traced := captured[span.Introduced], Span{Span: span}
		if span.Fixed != nil {
			traced.EndedIn = captured[*span.Fixed]
		}
		first.Spans = append(first.Spans, traced)
		for _, v := range s.History {
			if len(s.History) > 1 && v.Captured() && spans(span, v.Version) {
				v.lives[span.Fingerprint] = lifeOf(traced)
			}
		}
	}
}

func spans(span drift.Span, version string) bool {
	return grading.CompareVersions(span.Introduced, version) <= 0 && (span.Fixed == nil || grading.CompareVersions(version, *span.Fixed) < 0)
}

func lifeOf(span Span) Life {
	life := Life{"introduced in " + VersionName(span.Introduced), "not fixed", span.EndedIn}
	if span.IntroducedAfter != "" && !span.OrEarlier {
		life.Brought = "introduced after " + VersionName(span.IntroducedAfter) + ", by " + VersionName(span.Introduced)
	} else if span.OrEarlier {
		life.Brought = "since " + VersionName(span.Introduced) + " or earlier"
	}
	if span.Fixed == nil {
		return life
	}
	life.Ended = map[drift.Outcome]string{
		drift.Fixed: "fixed in ", drift.Replaced: "replaced by another finding in ", drift.Dropped: "no longer found in ",
		drift.Removed: "the tool is not listed in ", drift.Renamed: "the tool has another name in ",
	}[span.Ending] + VersionName(*span.Fixed)
	return life
}

// EarlierFindings are the false hints of the versions before the newest, the
// latest first. One that lasted for several versions is given once.
func (s *Server) EarlierFindings() (earlier []Finding) {
	type spell struct {
		fingerprint string
		life        Life
	}
	seen := map[spell]bool{}
	for _, v := range slices.Backward(s.History) {
		for f := range v.AllFindings() {
			life, _ := f.Life()
			if key := (spell{f.Fingerprint, life}); f.Class() == Serious && !seen[key] {
				if seen[key] = true; !v.Newest {
					earlier = append(earlier, f)
				}
			}
		}
	}
	return earlier
}

// Step is the changes from one version of a server to another.
type Step struct {
	Title   string
	Changes []*grading.Change
}

// Steps groups the server's changes by version, the newest first.
func (s *Server) Steps() (steps []Step) {
	changes := slices.Clone(s.Changes)
	slices.SortStableFunc(changes, func(a, b *grading.Change) int {
		return cmp.Or(grading.CompareVersions(cmp.Or(b.To, b.From), cmp.Or(a.To, a.From)), grading.CompareVersions(b.From, a.From))
	})
	for _, c := range changes {
		if title := cmp.Or(StepName(c), "Since the earlier run"); len(steps) == 0 || steps[len(steps)-1].Title != title {
			steps = append(steps, Step{Title: title})
		}
		last := &steps[len(steps)-1]
		last.Changes = append(last.Changes, c)
	}
	return steps
}

// StepName returns the versions on either side of a change, as in "1.0 → 1.1". It returns a
// single version if they are the same or one is unknown.
func StepName(c *grading.Change) string {
	if c.From != c.To && c.From != "" && c.To != "" {
		return VersionName(c.From) + " → " + VersionName(c.To)
	}
	return VersionName(cmp.Or(c.To, c.From))
}

// ChangeTitles returns the column titles for ChangeCells.
func ChangeTitles() []string { return []string{"Tool", "Change", "Detail"} }

// ChangeCells returns a change's row in a table. The functions prose and quote escape text, as
// they do for Evidence.
func ChangeCells(c *grading.Change, prose, quote func(string) string) []string {
	tool, kind, detail := "", strings.ReplaceAll(c.Kind, "-", " "), c.Detail
	// The details of these kinds of change use the verdicts' ids, which are replaced here by
	// labels for a reader. That is safe because these details quote nothing from the server.
	if c.Kind == "tool-added" || strings.HasPrefix(c.Kind, "verdict-") {
		for _, verdict := range Verdicts(grading.Counts{}) {
			detail = strings.ReplaceAll(detail, " "+verdict.Key, " "+Quote(strings.ToLower(verdict.Label)))
		}
	}
	if c.Tool != "" {
		tool = quote(Name(string(c.Tool)))
	}
	if c.Regression {
		kind += " (regression)"
	}
	return []string{tool, prose(kind), prose(text.Clip(detail, 400))}
}
