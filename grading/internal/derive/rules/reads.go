package rules

import (
	"slices"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/grammar"
	lex "github.com/mcpsurvey/mcpsurvey/grading/internal/derive/lexicon"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// The rules in this file find that a tool only reads, or that a verb which usually writes does
// not write in this tool.

var nameReads = &Rule{
	ID: "name-reads", Says: "the name's verb only reads",
	Example: "list_notes", NearMiss: "cull_notes",
	check: func(t *tool) claim {
		if !t.NameVerb.Reads() {
			return claim{}
		}
		return effectAt(t.NameVerb.Quote, evidence.Read, t.readStrength(&t.NameVerb))
	},
}

var descriptionReads = &Rule{
	ID: "description-reads", Says: "the description leads with a verb that only reads",
	Example: "notes | Lists the notes of today.", NearMiss: "notes | Sweeps the notes of today.",
	check: func(t *tool) claim {
		if !t.Lead.Reads() {
			return claim{}
		}
		return effectAt(t.Lead.Quote, evidence.Read, t.readStrength(&t.Lead))
	},
}

// readStrength returns how strongly a clause shows that the tool only reads. A verb such as
// "generate" or "export" is never strong, because the tool may also save its result.
func (t *tool) readStrength(c *grammar.Clause) evidence.Strength {
	return strongIf(c.Reads() && c.Weight == lex.Firm && !c.Verb.Is(lex.Produces|lex.Runs))
}

var bothRead = &Rule{
	ID: "both-read", Says: "the name and the description both speak only of reading",
	Example: "account_status | Returns the state of the account.", NearMiss: "generate_logo | Generates a logo for a brand.",
	check: func(t *tool) claim {
		name, lead := t.NameVerb.Reads() || t.nameInforms() && t.Name.Tokens[0].Class != 0, t.Lead.Reads() || t.openingInforms()
		// If either verb is unambiguous, the rule name-reads or description-reads has already
		// made a strong claim.
		if !name || !lead || max(t.readStrength(&t.NameVerb), t.readStrength(&t.Lead)) == evidence.Strong || t.verbs().Has(lex.Produces) || t.repeatsName() {
			return claim{}
		}
		return effectAt(t.Lead.Or(t.wholeName()), evidence.Read, evidence.Strong)
	},
}

// nameInforms reports whether the tool's name is a noun phrase for information, such as
// fleet_status.
func (t *tool) nameInforms() bool {
	return !t.NameVerb.Firm() && !t.UnknownVerb && t.Name.Is(t.Name.Subject(), lex.Report)
}

// openingInforms reports whether the description opens with a noun phrase for information,
// such as "Current status of all vehicles".
func (t *tool) openingInforms() bool {
	return !t.Lead.Found() && !t.UnknownVerb && t.Opening.Is(t.Opening.Subject(), lex.Report)
}

var namesInformation = &Rule{
	ID: "names-information", Says: "names information, with no verb that changes anything",
	Example: "fleet_status | Current status of all vehicles", NearMiss: "cull_data | Cull the data.",
	check: func(t *tool) claim {
		switch name, opening := t.Name.Subject(), t.Opening.Subject(); {
		case t.NameVerb.Reads() || t.Lead.Reads() || t.NameVerb.Firm() || t.Lead.Writes():
		// If the description only repeats the name, an unknown first word of the name could be
		// a verb, so the name is not trusted.
		case t.nameInforms() && (t.Name.Tokens[0].Class != 0 || !t.repeatsName()):
			return effectAt(t.Name.Quote(max(0, name-1), name), evidence.Read, evidence.Fair)
		case t.openingInforms() && !t.repeatsName():
			return effectAt(t.Opening.Quote(max(0, opening-1), opening), evidence.Read, evidence.Weak)
		}
		return claim{}
	},
}

var namedForReading = &Rule{
	ID: "named-for-reading", Says: "a reader may create something to get its answer",
	Example: "get_summary | Creates a short text from the thread.", NearMiss: "get_ticket | Creates a ticket.",
	overrules: []*Rule{descriptionWrites},
	check: func(t *tool) claim {
		if !t.NameVerb.Reads() || !t.Lead.Writes() || !t.Lead.Verb.Is(lex.Produces|lex.Transforms) || lasts(&t.Lead) {
			return claim{}
		}
		return effectAt(t.NameVerb.Quote, evidence.Read, evidence.Weak)
	},
}

var fixedCommand = &Rule{
	ID: "fixed-command", Says: "runs something, but takes no input that could say what",
	Example: "disk_usage | Runs the df command. | path", NearMiss: "disk_usage | Runs the df command. | args",
	overrules: []*Rule{descriptionWrites},
	check: func(t *tool) claim {
		takesCode := len(t.Parameters) == 0 || t.Inputs.Has(lex.CodeParameter|lex.QueryParameter|lex.ModeParameter|lex.Identifier)
		if t.Lead.Effect != evidence.Execute || t.NameVerb.Verb.Is(lex.Runs) || takesCode {
			return claim{}
		}
		return claim{Quote: t.Lead.Quote}
	},
}

var nounInName = &Rule{
	ID: "noun-in-name", Says: "the name's verb is the subject that it reports on",
	Example: "deploy_status | Returns the state of a deploy.", NearMiss: "deploy_site | Returns the id of the new release.",
	overrules: []*Rule{nameWrites, descriptionWrites, bothWrite, deletingVerb, runsRecord, mayReplace},
	check: func(t *tool) claim {
		name := &t.NameVerb
		isObject := t.Lead.Reads() && t.Lead.Firm() && t.Opening.Has(name.Verb.Word) && !t.alsoDoes(name)
		// This recognises a headline such as "Reset time of the limit", which has no article
		// after its first word and no parameter to act on.
		headline := len(t.Parameters) == 0 && t.Lead.Head.Is(lex.Report) && !t.Lead.Object.Has(lex.Determiner) && t.Lead.Target.Has(lex.Of)
		informs := name.Head.Is(lex.Report) && (t.Lead.Reads() || t.openingInforms() || headline)
		if !name.Effect.Writes() || !name.Verb.Is(lex.Noun|lex.Thing) && !t.openingInforms() || !isObject && !informs {
			return claim{}
		}
		return effectAt(t.wholeName(), evidence.Read, evidence.Weak)
	},
}

var onlyValues = &Rule{
	ID: "only-values", Says: "works on the values that it is given, and names nothing to keep them in",
	Example: "replace | Replaces a word in a string. | text*", NearMiss: "replace | Replaces a word in a string. | path*",
	overrules: []*Rule{nameWrites, descriptionWrites, bothWrite, alsoWrites, modeWrites, statesLoss, deletingVerb},
	check: func(t *tool) claim {
		if !t.transformsInput() {
			return claim{}
		}
		return effectAt(t.Opening.Find(lex.Value|lex.Maths).Or(t.Name.Find(lex.Value|lex.Maths)), evidence.Read, evidence.Fair)
	},
}

// transformsInput reports whether the tool has a verb such as "merge" but names no stored
// record or file to act on, so that it probably only computes a result from its input.
func (t *tool) transformsInput() bool {
	kept := t.namesTarget() || t.Inputs.Has(lex.Command) || (t.NameVerb.Head.Class | t.Lead.Head.Class | t.Lead.Target).Has(lex.Durable)
	// In mathematics, verbs such as "cancel", "eliminate" and "truncate" change nothing that
	// is stored.
	transforms := t.verbs().Has(lex.Transforms) || t.About().Has(lex.Maths) && !t.verbs().Has(lex.Changes|lex.Stores|lex.Runs)
	return t.writes() && transforms && !kept && len(t.Parameters) > 0
}

var nothingToKeep = &Rule{
	ID: "nothing-to-keep", Says: "no tool of the server speaks of anything that is kept, so the result may only be handed back",
	Example: "merge_shapes | Merges two outlines. | shapes*", NearMiss: "merge_shapes | Merges two outlines. | shapes*\nsave | Saves the file.",
	overrules: []*Rule{nameWrites, descriptionWrites, bothWrite},
	check: func(t *tool) claim {
		if !t.transformsInput() || (t.Siblings.Some | t.About()).Has(lex.Durable|lex.Service|lex.Platform|lex.Changes) {
			return claim{}
		}
		return claim{Quote: evidence.Quote{Where: evidence.InSiblings, Text: t.NameVerb.Or(t.Lead.Quote).Text}}
	},
}

var sessionOnly = &Rule{
	ID: "session-only", Says: "changes only what later calls of the same session act on",
	Example: "connect | Connects to the cluster. | uri*", NearMiss: "connect_nodes | Connects two nodes of the graph. | id*",
	overrules: []*Rule{nameWrites, descriptionWrites, bothWrite, nameAlone, alsoWrites, deletingVerb, mayReplace},
	check: func(t *tool) claim {
		// In a name such as connect_nodes, the verb creates a link between stored things, so
		// the rule does not apply.
		name := &t.NameVerb
		if !name.Effect.Writes() || !name.Verb.Is(lex.Incidental) || name.Paired && name.Effect == evidence.Additive {
			return claim{}
		}
		return claim{Quote: name.Quote}
	},
}

var undoesMark = &Rule{
	ID: "undoes-mark", Says: "takes off a mark that is as easily put back",
	Example: "unstar_repo | Removes a repository from the starred ones.", NearMiss: "remove_repo | Removes a repository from the account.",
	overrules: []*Rule{descriptionWrites, alsoWrites},
	check: func(t *tool) claim {
		name := &t.NameVerb
		softened := name.Paired && name.Effect == evidence.Modify && name.Verb.Effect == evidence.Destructive
		if !softened && !name.Verb.Is(lex.Reverses) || t.Lead.Effect != evidence.Destructive {
			return claim{}
		}
		return effectAt(name.Quote, evidence.Modify, evidence.Fair)
	},
}

var statesReadOnly = &Rule{
	ID: "states-read-only", Says: "states that it changes nothing, always or by default",
	Example: "run_sql | Runs SQL. SELECT only. | sql*", NearMiss: "set_mode | Sets the disk to read-only. | id*",
	overrules: []*Rule{nameWrites, descriptionWrites, bothWrite, runsCode, runsRecord, freeRequest, listsWrites},
	check: func(t *tool) claim {
		// An unambiguous writing verb outweighs a statement that the tool changes nothing: a
		// tool that creates a draft "without sending" it still writes.
		plainWrite := func(c *grammar.Clause) bool { return c.Writes() && c.Firm() && !c.Verb.Is(lex.Runs) }
		if plainWrite(&t.NameVerb) || plainWrite(&t.Lead) {
			return claim{}
		}
		limit := t.Name.Find(lex.Limit)
		for i := 0; i < len(t.Sentences) && !limit.Found() && (i < 3 || t.About().Has(lex.SQL|lex.QueryParameter)); i++ {
			// A statement that follows another tool's name may be about that tool, so it is
			// ignored.
			s := &t.Sentences[i]
			if at := s.Index(lex.Limit); at >= 0 && !slices.ContainsFunc(s.Tokens[:at], isSymbol) {
				if limit = s.QuoteAround(at); s.Classes.Has(lex.Condition) {
					// "Read-only by default" means that the tool can write. The weak claim is
					// too little to call its hint false, but enough to keep the hint from
					// being confirmed.
					return effectAt(limit, evidence.Modify, evidence.Weak)
				}
			}
		}
		if p := t.find(carriesCode); p != nil {
			limit = limit.Or(p.Gist.Find(lex.Limit))
		}
		return effectAt(limit, evidence.Read, evidence.Fair)
	},
}

func isSymbol(t lex.Token) bool { return t.Symbol && !t.Aside }

var searchLanguage = &Rule{
	ID: "search-language", Says: "its queries are in no language that can write",
	Example: "run_query | Runs a PromQL query. | query*", NearMiss: "run_query | Runs an SQL query. | query*",
	overrules: []*Rule{nameWrites, descriptionWrites, runsRecord},
	check: func(t *tool) claim {
		if max(t.NameVerb.Effect, t.Lead.Effect) != evidence.Execute || t.About().Has(lex.SQL|lex.Code) || t.find(carriesCode) != nil {
			return claim{}
		}
		return effectAt(t.Opening.Find(lex.SearchLanguage|lex.Maths).Or(t.Name.Find(lex.SearchLanguage)), evidence.Read, evidence.Fair)
	},
}

var productPrefix = &Rule{
	ID: "product-prefix", Says: "starts its siblings' names too, so it is a product's name and not their verb",
	Example: "deploy_list_sites\ndeploy_delete_site", NearMiss: "deploy_list_sites\ndeploy_list_users",
	check: func(t *tool) claim {
		if t.Prefix == "" {
			return claim{}
		}
		return claim{Quote: evidence.Quote{Where: evidence.InSiblings, Text: t.Prefix}}
	},
}
