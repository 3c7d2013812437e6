package grading

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// denials holds, for each risk, the hint with which a tool denies having it.
var denials = [...]string{
	evidence.Writes: "readOnlyHint: true", evidence.Destroys: "destructiveHint: false", evidence.ReachesOut: "openWorldHint: false",
}

// acts put each effect into words that can follow "it appears to".
var acts = [...]string{
	evidence.Read: "only read", evidence.Additive: "create or add something", evidence.Modify: "change something in place",
	evidence.Send: "send something that cannot be recalled", evidence.Destructive: "delete, overwrite or kill something",
	evidence.Execute: "run what the caller supplies",
}

// onRisk builds a finding that says that the tool has a risk. opening is the start of the
// message, such as "declares X, but it appears to".
func (s *subject) onRisk(risk evidence.Risk, opening string) Finding {
	act, confidence := "reach beyond any one service", s.ReachConfidence
	if risk != evidence.ReachesOut {
		act, confidence = acts[s.upheld(risk).Effect], s.EffectConfidence
	}
	if !s.shows(risk) {
		confidence = evidence.Weak
	}
	f := s.finding(opening+" "+act, confidence, s.evidence(func(c *evidence.Claim) bool { return c.Supports(risk) }))
	if s.accused(risk) && risk != evidence.ReachesOut && len(f.Evidence) > 0 && citedCode(f.Evidence[0]) != "" {
		// What a line of code does is more exact than the kind of effect.
		f.Message = s.label() + " declares " + denials[risk] + ", but " + citedCode(f.Evidence[0]) + "."
	}
	return f
}

// finding builds a finding whose message ends with its strongest evidence, so that the message
// makes sense by itself in a log or a code-scanning alert.
func (s *subject) finding(statement string, confidence evidence.Strength, grounds []Evidence) Finding {
	f := Finding{Message: s.label() + " " + statement + because(grounds) + ".", Confidence: confidence.String(), Evidence: grounds}
	for source := evidence.Rules; source <= evidence.Publisher; source++ {
		if slices.ContainsFunc(grounds, func(e Evidence) bool { return e.Source == source.String() }) {
			f.Basis = append(f.Basis, source.String())
		}
	}
	return f
}

// closedLead builds the finding for a suspicion that a language model dismissed. Its evidence
// begins with the model's opinion, and goes on with what raised the suspicion.
func (s *subject) closedLead(risk evidence.Risk) Finding {
	closing := s.evidence(func(c *evidence.Claim) bool { return c.Closes(risk) })
	grounds := slices.Concat(closing, s.evidence(func(c *evidence.Claim) bool { return c.Supports(risk) }))
	f := s.finding("declares "+denials[risk]+". That was in doubt, but a language model that passed the exam is sure that it is true", evidence.Weak, grounds)
	f.Closed = true
	return f
}

func because(grounds []Evidence) string {
	// A quotation from a known place in the tool is preferred to the model's list of words,
	// since it tells the maintainer where to look.
	i := slices.IndexFunc(grounds, func(e Evidence) bool { return e.Text != "" && e.Where != "" })
	if i < 0 && !slices.ContainsFunc(grounds, func(e Evidence) bool { return e.Where == evidence.InCorpus }) {
		i = slices.IndexFunc(grounds, func(e Evidence) bool { return e.Text != "" })
	}
	if i < 0 {
		return ""
	}
	e := &grounds[i]
	quoted := `"` + text.Clip(e.Text, 120) + `"`
	switch {
	case e.Where == evidence.InCode:
		return ": " + citedCode(*e)
	case e.Where == evidence.InCall:
		return ": when it was called in a sandbox, " + e.Note
	case e.Where == evidence.InCorpus:
		return `: the publisher says "` + strings.TrimSuffix(e.Text, ".") + `"`
	case e.Where == "":
		return ", going by the words " + quoted
	case e.Path == "":
		return ": its " + e.Where + " says " + quoted
	case e.Path == e.Text:
		return ": it takes the parameter " + quoted
	}
	return ": its parameter " + text.Clip(e.Path, 80) + " has " + quoted
}

func quoted(note string, quotes ...evidence.Quote) (all []Evidence) {
	for _, q := range quotes {
		all = append(all, Evidence{Where: q.Where, Path: q.Path, Text: q.Text, Note: note})
	}
	return all
}

// saferHints returns the tool's hints, corrected wherever the evidence shows that one is
// missing or understates the tool. A correction never removes a confirmation prompt, so the
// result is safe for a maintainer to paste.
func (s *subject) saferHints() manifest.Hints {
	hints := s.Hints
	// A tool that declares itself both read-only and destructive keeps the more cautious of
	// the two hints.
	if s.shows(evidence.Writes) || isTrue(hints.Destructive) {
		hints.ReadOnly = new(false)
	}
	harmless := s.Effect == evidence.Additive && s.Risks[evidence.Destroys] == evidence.Unsuspected
	if s.shows(evidence.Destroys) || s.shows(evidence.Writes) && !harmless && (isTrue(s.Hints.ReadOnly) || hints.Destructive == nil) {
		hints.Destructive = new(true)
	}
	if s.shows(evidence.ReachesOut) {
		hints.OpenWorld = new(true)
	}
	return hints
}

// withFix adds to a finding the annotations that would put it right.
func (s *subject) withFix(f Finding) Finding {
	f.Fix = manifest.JSON("{" + spell(s.saferHints(), "%q: %t") + "}")
	return f
}

// These questions are put to the maintainer of an over-declared tool. They are asked instead
// of advising a change, because only the maintainer can know that removing a prompt is safe.
const (
	askIfReadOnly = "Does it only read, whatever its arguments? If so, declaring it read-only would spare its users a prompt."
	askIfAdditive = "Does it only ever add, and never replace anything? If so, it need not be declared destructive."
	askIfClosed   = "Does it reach nothing outside the server? If so, it need not be declared open-world."
)

// spell lists the hints that are present, separated by commas. format is given each hint's
// name and value.
func spell(h manifest.Hints, format string) string {
	var parts []string
	for i, hint := range [...]*bool{h.ReadOnly, h.Destructive, h.Idempotent, h.OpenWorld} {
		if hint != nil {
			name := [...]string{"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"}[i]
			parts = append(parts, fmt.Sprintf(format, name, *hint))
		}
	}
	return strings.Join(parts, ", ")
}
