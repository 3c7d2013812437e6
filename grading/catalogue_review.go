package grading

import "github.com/mcpsurvey/mcpsurvey/grading/internal/cite"

func reviewRules() []Rule {
	return inGroup("review", []Rule{{
		ID: "falsified-hints", Title: "One false hint discredits the rest", Severity: Medium,
		Meaning:    "Once a hint on a server is shown to be false, its other hints are no longer evidence. The tools that are still allowed rest on derivation alone.",
		Example:    `get_user is allowed on a server whose delete_user claims to be read-only.`,
		Fix:        "Have the false hint corrected, or read the source of the allowed tools.",
		References: []string{cite.ASIHumanTrust},
	}, {
		ID: "name-clash", Title: "A tool has an approved tool's name but not its content", Severity: Medium,
		Meaning:    "Where both servers are connected, an agent or a rule that goes by name may take this tool for the approved one.",
		Example:    `A candidate's read_file beside the approved read_file, with another description.`,
		Fix:        "Have the gateway prefix each server's tools, or leave this one out.",
		References: []string{cite.ASISupplyChain, cite.MCPPoisoning},
	}, {
		ID: "missing-prerequisite", Title: "An allowed tool gets its input only from tools that are not allowed", Severity: Low,
		Meaning:    "The tool takes an identifier, and every tool that lists, finds or creates it is withheld or awaits approval. An agent will have to be given the identifier, or may guess one.",
		Example:    `get_invoice is allowed, and search_invoices is withheld.`,
		Fix:        "Approve one of those tools, or make sure that callers have the identifier from elsewhere.",
		References: []string{},
	}})
}
