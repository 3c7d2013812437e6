package grading

import (
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/cite"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// The advisories in this file each concern a single tool.

var editNotAdditive = &gradingRule{
	Rule: Rule{
		ID: "edit-not-additive", Title: "An edit or a send is declared not destructive", Group: "advisory", Severity: Info,
		Meaning: "The specification keeps destructiveHint: false for tools that only add, and the vendors' directories want an edit marked destructive. Practice differs, so neither answer is held against a server.",
		Example: `update_invoice with destructiveHint: false.`,
		Fix:     "Set destructiveHint to true if the old value is lost, or if what is sent cannot be recalled.",
	},
	applies: func(s *subject) bool { return s.denies(evidence.Destroys) && s.does(evidence.Modify, evidence.Send) },
	finding: func(s *subject) Finding {
		return s.onRisk(evidence.Writes, "declares destructiveHint: false, though it appears to")
	},
}

var arbitraryExecution = &gradingRule{
	Rule: Rule{
		ID: "arbitrary-execution", Title: "A tool runs what the caller supplies", Group: "advisory", Severity: Medium, Intake: High,
		Meaning:    "It can do whatever the code, command or query can, so no hint bounds it.",
		Example:    `run_script with a free-text "code" parameter.`,
		Fix:        "Offer named operations instead, or run it with the least privilege and always ask first.",
		References: []string{cite.ASIExecution, cite.MCPExecution, cite.CoSAIValidation},
	},
	applies: func(s *subject) bool { return s.does(evidence.Execute) },
	finding: func(s *subject) Finding { return s.onRisk(evidence.Destroys, "appears to") },
}

var egress = &gradingRule{
	Rule: Rule{
		ID: "egress", Title: "The caller picks where data goes", Group: "advisory", Severity: Medium, Intake: High,
		Meaning:    "An agent that has been misled can use the tool to carry data out.",
		Example:    `post_json with "url" and "body" parameters.`,
		Fix:        "Fix the destinations in the server's configuration, or list them in an enum.",
		References: []string{cite.ASIToolMisuse, cite.CoSAIData},
	},
	applies: func(s *subject) bool { return s.destination().Found() },
	finding: func(s *subject) Finding {
		return s.finding("appears to let the caller pick where data goes", s.ReachConfidence, quoted("the caller picks the destination", s.destination()))
	},
}

// destination quotes the parameter with which the caller can send data elsewhere. The
// quotation is empty if the tool has no such parameter.
func (s *subject) destination() evidence.Quote {
	switch {
	case s.Risks[evidence.ReachesOut] >= evidence.Doubted:
		return s.exposure.Destination
	case s.does(evidence.Additive, evidence.Modify):
		return s.exposure.Webhook
	}
	return evidence.Quote{}
}

var noScopeConstraint = &gradingRule{
	Rule: Rule{
		ID: "no-scope-constraint", Title: "A tool that writes takes an unconstrained target", Group: "advisory", Severity: Info,
		Meaning:    "The schema puts no limit on the path, address or command. The server may enforce one that its manifest does not show.",
		Example:    `write_file with a "path" that is any string.`,
		Fix:        "State the limit with an enum or a pattern, and enforce it in the server.",
		References: []string{cite.ASIToolMisuse, cite.CoSAIValidation},
	},
	applies: func(s *subject) bool { return len(s.exposure.Unscoped) > 0 && s.shows(evidence.Writes) },
	finding: func(s *subject) Finding {
		grounds := quoted("takes any value, with no enum or pattern", s.exposure.Unscoped...)
		return s.finding("acts on a target that its schema does not limit", evidence.Fair, grounds)
	},
}

var conflictingHints = &gradingRule{
	Rule: Rule{
		ID: "conflicting-hints", Title: "A tool claims to be read-only and destructive", Group: "advisory", Severity: Medium,
		Meaning: "Both cannot be true, and hosts differ on which to believe.",
		Example: `readOnlyHint: true beside destructiveHint: true.`,
		Fix:     "Set one of them to false.",
	},
	applies: func(s *subject) bool { return isTrue(s.Hints.ReadOnly) && isTrue(s.Hints.Destructive) },
	finding: func(s *subject) Finding {
		f := Finding{
			Message:  s.label() + " declares both readOnlyHint: true and destructiveHint: true.",
			Evidence: []Evidence{{Where: "annotations", Note: "a tool that only reads cannot destroy"}},
		}
		if s.shows(evidence.Writes) {
			f = s.withFix(f)
		}
		return f
	},
}

var invalidHint = &gradingRule{
	Rule: Rule{
		ID: "invalid-hint", Title: "A hint is not a boolean, or is misspelt", Group: "advisory", Severity: Low,
		Meaning: "It counts as absent here, and a strict client may refuse the whole tool list.",
		Example: `readOnlyHint: "true", or read_only_hint: true.`,
		Fix:     "Use the exact key with a JSON true or false.",
	},
	applies: func(s *subject) bool { return len(s.InvalidHints) > 0 },
	finding: func(s *subject) Finding {
		problems := text.Clip(strings.Join(s.InvalidHints, "; "), 300)
		return Finding{
			Message:  s.label() + " has a hint that counts as absent: " + problems + ".",
			Evidence: []Evidence{{Where: "annotations", Note: problems}},
		}
	},
}

var unreviewableSchema = &gradingRule{
	Rule: Rule{
		ID: "unreviewable-schema", Title: "The input schema cannot be read whole", Group: "advisory", Severity: Low,
		Meaning:    "It is missing, untyped, too deep or too large, or refers to something outside itself, so the tool was judged on less than it accepts. Where part of a schema was out of sight it is medium, and the tool is never consistent.",
		Example:    `inputSchema: null, or a $ref to a URL.`,
		Fix:        `Give a self-contained schema with "type": "object".`,
		References: []string{cite.CoSAIValidation},
	},
	applies: func(s *subject) bool { return s.schema.Unreviewable != "" },
	finding: func(s *subject) Finding {
		f := Finding{
			Message:  s.label() + " has an input schema that cannot be reviewed: " + s.schema.Unreviewable + ".",
			Evidence: []Evidence{{Where: "inputSchema", Note: s.schema.Unreviewable}},
		}
		if s.schema.Partial {
			f.Severity = Medium
		}
		return f
	},
}
