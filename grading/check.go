package grading

import (
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// Check holds what is needed of a tool to estimate how often grading is wrong. It is the same
// whether or not the survey is ConfirmedOnly.
type Check struct {
	// Stratum is the set (accused, suspected or unflagged) that the tool was in when the run's
	// random sample was drawn. If no sample was drawn, it follows from the present evidence.
	// No decision changes it.
	Stratum facts.Stratum
	// Drawn says that the tool is in the random sample. The publisher chose which other
	// tools to decide on, so their outcomes would bias an estimate.
	Drawn   bool
	Outcome Outcome
}

// Outcome is what the publisher's decisions say of a tool's hints. It is empty if they
// do not settle the matter.
type Outcome string

const (
	// HintsFalse is the outcome of a tool with a confirmed or added finding.
	HintsFalse Outcome = "false"
	// HintsTrue is the outcome of a tool whose hints the publisher accepted, or whose
	// accusations and suspected-hint findings were all withdrawn.
	HintsTrue Outcome = "true"
)

// toolKey identifies one definition of a tool in one server.
type toolKey struct{ server, toolHash string }

// stratify decides whether a tool is sampled as accused, suspected or unflagged. It must be
// called before the publisher's claims are added to the tool's evidence.
func (g *Grader) stratify(server string, s *subject) Check {
	deniesAt := func(level evidence.Level) bool {
		return s.anyDenied(func(risk evidence.Risk) bool { return s.Risks[risk] >= level })
	}
	recorded, listed := g.draw[toolKey{server, s.hash}]
	switch {
	case listed:
		return Check{Stratum: recorded.Stratum, Drawn: recorded.Drawn}
	case !deniesAt(evidence.Unsuspected):
		return Check{}
	case len(g.draw) > 0, !deniesAt(evidence.Suspected), s.leadClosed() && !deniesAt(evidence.Shown):
		return Check{Stratum: facts.Unflagged}
	case deniesAt(evidence.Shown):
		return Check{Stratum: facts.Accused}
	}
	return Check{Stratum: facts.Suspected}
}

// outcome must be called once the tool has its findings.
func (s *subject) outcome() Outcome {
	isUpheld := func(risk evidence.Risk) bool { return s.decided[risk] != nil && !s.withdrawn(risk) }
	isOpen := func(f Finding) bool { return f.Open() }
	switch {
	case s.anyDenied(isUpheld):
		return HintsFalse
	case s.anyDenied(s.withdrawn) && !slices.ContainsFunc(s.graded.Findings, isOpen):
		return HintsTrue
	}
	return ""
}
