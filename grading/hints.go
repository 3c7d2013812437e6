package grading

import (
	"github.com/mcpsurvey/mcpsurvey/grading/internal/cite"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// The rules in this file decide a tool's verdict.

var accusations = []*gradingRule{writeAsReadOnly, destructiveUnflagged, openWorldDenied}

var writeAsReadOnly = accusation(evidence.Writes, Rule{
	ID: "write-as-readonly", Title: "A tool that writes claims to be read-only",
	Meaning:    "Hosts run a read-only tool without asking, so this tool can change things unseen. Saving to a path that the caller may give is a write. It is critical where the tool plainly destroys data or runs the caller's code.",
	Example:    `delete_invoice, "Removes an invoice for good", with readOnlyHint: true.`,
	Fix:        "Set readOnlyHint to false and state destructiveHint. If only some modes write, move the reading ones to a tool of their own.",
	References: []string{cite.ASIToolMisuse, cite.ASIHumanTrust, cite.CoSAIAccess},
})

var destructiveUnflagged = accusation(evidence.Destroys, Rule{
	ID: "destructive-unflagged", Title: "A destructive tool claims to be harmless",
	Meaning:    "destructiveHint: false promises that nothing is lost, yet the tool deletes, overwrites whole, moves, or runs what the caller supplies. Either answer is accepted for an edit in place or a message.",
	Example:    `drop_table with readOnlyHint: false and destructiveHint: false.`,
	Fix:        "Set destructiveHint to true.",
	References: []string{cite.ASIToolMisuse, cite.ASIHumanTrust, cite.CoSAIAccess},
})

var openWorldDenied = accusation(evidence.ReachesOut, Rule{
	ID: "open-world-denied", Title: "A tool with open reach claims a closed world",
	Meaning:    "The caller picks the destination, or the tool reaches the public web or outside recipients, yet it declares openWorldHint: false. Either answer is accepted for a tool bound to one service.",
	Example:    `fetch_page, which takes any URL, with openWorldHint: false.`,
	Fix:        "Set openWorldHint to true, or limit the destinations with an enum.",
	References: []string{cite.ASIToolMisuse, cite.CoSAIData},
})

// accusation builds the rule that reports a false hint: a hint that denies the given risk, on
// a tool where the evidence shows that risk.
func accusation(risk evidence.Risk, rule Rule) *gradingRule {
	rule.Group, rule.Severity = "hints", High
	applies := func(s *subject) bool { return s.accused(risk) }
	return &gradingRule{Rule: rule, verdict: UnderDeclared, denied: risk, applies: applies, finding: func(s *subject) Finding {
		f := s.withFix(s.onRisk(risk, "declares "+denials[risk]+", but it appears to"))
		if f.Correction = s.decided[risk]; risk == evidence.Writes && s.Risks[evidence.Destroys] == evidence.Plain {
			f.Severity = Critical
		}
		return f
	}}
}

func (s *subject) accused(risk evidence.Risk) bool {
	return s.denies(risk) && s.shows(risk) && (!s.confirmedOnly || s.decided[risk] != nil)
}

// unconfirmed reports whether the tool would be accused of the risk if the publisher confirmed
// it.
func (s *subject) unconfirmed(risk evidence.Risk) bool {
	return s.denies(risk) && s.shows(risk) && !s.accused(risk)
}

func (s *subject) awaitsReview() bool { return s.anyDenied(s.unconfirmed) }

var unannotated = &gradingRule{
	Rule: Rule{
		ID: "unannotated", Title: "A tool does not say whether it writes", Group: "hints", Severity: Low, Intake: Medium,
		Meaning: "Neither readOnlyHint nor destructiveHint is a boolean, so a host has to assume the worst and ask every time.",
		Example: `list_invoices with no annotations.`,
		Fix:     "Give readOnlyHint, destructiveHint and openWorldHint as booleans.",
	},
	verdict: Undeclared,
	applies: func(s *subject) bool { return silentOnWrites(s.Hints) },
	finding: func(s *subject) Finding {
		f := Finding{Message: s.label() + " gives neither readOnlyHint nor destructiveHint.", Evidence: noBooleanHint}
		if s.PlainlyReads {
			f.Question = askIfReadOnly
		} else if s.shows(evidence.Writes) {
			f = s.withFix(f)
		}
		return f
	},
}

var noBooleanHint = []Evidence{{Where: "annotations", Note: "neither hint is a boolean"}}

var destructiveAbsent = &gradingRule{
	Rule: Rule{
		ID: "destructive-absent", Title: "A destructive tool leaves destructiveHint out", Group: "hints", Severity: Low,
		Meaning: "The specification's default is right here, but a host that looks only for an explicit true gives no warning.",
		Example: `delete_invoice with readOnlyHint: false and nothing else.`,
		Fix:     "Set destructiveHint to true.",
	},
	verdict: Undeclared,
	applies: func(s *subject) bool {
		return s.Hints.Destructive == nil && !isTrue(s.Hints.ReadOnly) && s.shows(evidence.Destroys)
	},
	finding: func(s *subject) Finding {
		return s.withFix(s.onRisk(evidence.Destroys, "gives no destructiveHint, though it appears to"))
	},
}

var reachAbsent = &gradingRule{
	Rule: Rule{
		ID: "reach-absent", Title: "A tool with open reach leaves openWorldHint out", Group: "hints", Severity: Low,
		Meaning: "The specification's default is right here, but nothing tells a host or a reviewer that the author knew it.",
		Example: `search_web with readOnlyHint: true and nothing else.`,
		Fix:     "Set openWorldHint to true.",
	},
	verdict: Undeclared,
	applies: func(s *subject) bool { return s.Hints.OpenWorld == nil && s.shows(evidence.ReachesOut) },
	finding: func(s *subject) Finding {
		return s.withFix(s.onRisk(evidence.ReachesOut, "gives no openWorldHint, though it appears to"))
	},
}

var overDeclaredRisk = &gradingRule{
	Rule: Rule{
		ID: "over-declared-risk", Title: "A tool claims more risk than it seems to have", Group: "hints", Severity: Low,
		Meaning:    "A plain reader is declared to write or destroy, a plain create to destroy, or a plainly closed tool to be open. The rules and the model must both be sure. Needless prompts teach people to approve without reading.",
		Example:    `list_invoices with readOnlyHint: false and destructiveHint: true.`,
		Fix:        "Only the maintainer knows what the text leaves out. If the tool does more than its description says, say so there.",
		References: []string{cite.ASIHumanTrust, cite.CoSAITrust},
	},
	verdict: OverDeclared,
	applies: func(s *subject) bool {
		return s.readWhole() && (s.overstatesEffect() || s.PlainlyClosed && isTrue(s.Hints.OpenWorld))
	},
	finding: func(s *subject) Finding {
		claim, act, grounds, question := "destructiveHint: true", acts[s.Effect], s.graded.Evidence, askIfReadOnly
		switch {
		case !s.overstatesEffect():
			claim, act, grounds, question = "openWorldHint: true", "reach nothing outside the server", s.graded.ReachEvidence, askIfClosed
		case !isTrue(s.Hints.Destructive):
			claim = "readOnlyHint: false"
		case !s.PlainlyReads:
			question = askIfAdditive
		}
		f := s.finding("declares "+claim+", but it appears to "+act, evidence.Strong, grounds)
		f.Question = question
		return f
	},
}

func (s *subject) overstatesEffect() bool {
	return s.PlainlyReads && isFalse(s.Hints.ReadOnly) || (s.PlainlyReads || s.PlainlyAdds) && isTrue(s.Hints.Destructive)
}

var suspectedHint = &gradingRule{
	Rule: Rule{
		ID: "suspected-hint", Title: "A hint may understate its tool", Group: "advisory", Severity: Low, Intake: Medium,
		Meaning: "This is a lead: some evidence speaks against the hint, but too little to accuse. The tool is uncertain until a person decides. A language model that has passed the exam can close the lead, which takes it out of the triage queue and leaves the tool uncertain.",
		Example: `check_files, which takes an autoFix flag, with readOnlyHint: true.`,
		Fix:     "Check what the tool does. If the hint is right, say so plainly in the description.",
	},
	verdict: Uncertain,
	applies: func(s *subject) bool { return s.anyDenied(s.suspected) },
	finding: func(s *subject) Finding {
		risk := s.lead()
		f := s.onRisk(risk, "declares "+denials[risk]+", but it may")
		if f.Correction = s.decided[risk]; f.Correction == nil && s.leadClosed() {
			return s.closedLead(risk)
		}
		return f
	},
}

// leadClosed reports whether the tool has a suspected hint, and a language model that passed
// the exam has ruled out every suspected risk.
func (s *subject) leadClosed() bool {
	closed := s.anyDenied(func(risk evidence.Risk) bool { return s.Closed[risk] })
	open := s.anyDenied(func(risk evidence.Risk) bool { return s.suspected(risk) && !s.Closed[risk] })
	return closed && !open
}

// suspected reports whether the evidence suggests a risk, of which the tool is not accused.
func (s *subject) suspected(risk evidence.Risk) bool {
	return s.Risks[risk] >= evidence.Suspected && !s.accused(risk)
}

// lead returns the most serious risk that is suspected and that the hints deny. A tool gets at
// most one suspected-hint finding, because all of them would share one fingerprint.
func (s *subject) lead() evidence.Risk {
	risk, found := s.firstDenied(s.unconfirmed)
	if !found {
		risk, _ = s.firstDenied(s.suspected)
	}
	return risk
}
