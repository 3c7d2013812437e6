package rules

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/grammar"
	lex "github.com/mcpsurvey/mcpsurvey/grading/internal/derive/lexicon"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// The rules in this file find a write in a tool's parameters.

var modeWrites = &Rule{
	ID: "mode-writes", Says: "offers an operation that changes something",
	Example: "notes | Your notes. | action*=list/get/delete", NearMiss: "list_events | Lists events. | action=create/delete: Filter by action",
	check: func(t *tool) (found claim) {
		for i := range t.Parameters {
			p := &t.Parameters[i]
			o := offered(p)
			if o.worst == nil || !o.worst.Writes() {
				continue
			}
			// If the tool's name has its own verb, the parameter more often holds a field of
			// the record than selects an operation.
			ownVerb := t.NameVerb.Firm() && !t.NameVerb.Verb.Is(lex.Manages|lex.Runs)
			selects := p.Top && len(p.Words.Tokens) == 1
			// A tool with a reading verb that lists several kinds of write may only report on
			// them, as an audit log does.
			kinds := t.NameVerb.Reads() && (o.writes > 1 || t.NameVerb.Head.Is(lex.Advice)) && !t.alsoDoes(o.worst)
			stored := ownVerb && t.NameVerb.Writes()
			// A parameter named "mode" often selects a style, and a verb such as "replace" may
			// act only on the input, so neither is certain.
			sure := o.worst.Firm() && (o.worst.Effect.Destroys() || !o.worst.Verb.Is(lex.Transforms) && !p.Words.Spells(0, "mode"))
			readsOrWrites := o.reads && (selects || !ownVerb) && (!stored || p.Needed)
			strength := fairIf(selects && !ownVerb || readsOrWrites)
			if selects && o.reads && sure && !kinds && !stored {
				strength = evidence.Strong
			} else if stored && strength == evidence.Weak && o.worst.Effect.Destroys() {
				// The DELETE of a saved request's method, or of a permission, deletes nothing now.
				continue
			}
			found = worse(found, effectAt(o.worst.Quote, o.worst.Effect, strength))
		}
		return found
	},
}

// offer sums up the operations that a parameter selects among.
type offer struct {
	// worst is the most harmful operation. It is nil if the parameter does not select
	// operations.
	worst  *grammar.Clause
	reads  bool
	writes int
}

// offered sums up the operations that a parameter selects among.
func offered(p *grammar.Parameter) (o offer) {
	verbs := 0
	for i := range p.Operations {
		c := &p.Operations[i]
		if c.Verb.Is(lex.Maths) {
			// In a list that has "subtract", "add" is arithmetic and stores nothing.
			return offer{}
		}
		if o.reads = o.reads || c.Effect == evidence.Read; c.Weight == lex.Firm || c.Weight == lex.Vague && !c.MayBeNoun {
			if c.Writes() {
				o.writes++
			}
			if verbs++; o.worst == nil || c.Effect > o.worst.Effect {
				o.worst = c
			}
		}
	}
	// One or two verbs in a list that is mostly nouns do not make it a list of operations.
	mixed := o.reads && o.worst != nil && o.worst.Firm()
	stray := 3*verbs < len(p.Enum) && !mixed || len(p.Enum) == 0 && verbs < 2
	if stray || isFilter(p) {
		return offer{}
	}
	return o
}

// isFilter reports whether a parameter narrows down what is read.
func isFilter(p *grammar.Parameter) bool {
	return p.Modifiers.Has(lex.Filter) || p.Gist.Is(0, lex.Filter) || p.Gist.Is(1, lex.Filter) || len(p.Enum) > 0 && p.Gist.Classes.Has(lex.Filter)
}

var savesToPath = &Rule{
	ID: "saves-to-path", Says: "saves to a path that the caller may give",
	Example: "get_picture | Gets a picture. | file: Where to save the picture", NearMiss: "get_picture | Gets a picture. | file: The saved picture to open",
	check: func(t *tool) (found claim) {
		for i := range t.Parameters {
			p := &t.Parameters[i]
			namedOutput := p.Modifiers.Has(lex.Output) && p.Last.Has(lex.Path|lex.Purpose)
			mayBePath := namedOutput || p.Last.Has(lex.Path) || p.Last.Has(lex.Output) && p.Gist.Classes.Has(lex.Path)
			switch saves := savingWords(&p.Gist); {
			case !p.FreeText() || !mayBePath:
			case saves.Found():
				found = worse(found, effectAt(saves, evidence.Additive, evidence.Strong))
			case namedOutput:
				found = worse(found, effectAt(p.Quote(), evidence.Additive, evidence.Fair))
			}
		}
		return found
	},
}

// savingWords quotes the words in a parameter's description that say that something is saved there,
// such as "to save the file", "Save it to" or "will be written".
func savingWords(p *grammar.Passage) evidence.Quote {
	for i := range p.Tokens {
		t := &p.Tokens[i]
		opensSentence := i == 0 && len(p.Tokens) > 3 && !t.Is(lex.Produces)
		commands := t.Form <= lex.Third && (opensSentence || p.Spells(i-1, "to") || t.Gap == lex.Comma)
		willBe := t.Form == lex.Past && p.Spells(i-1, "be")
		if t.Is(lex.Saves) && (commands || willBe) {
			return p.QuoteAround(i)
		}
		if t.Is(lex.Negation) {
			break
		}
	}
	return evidence.Quote{}
}

var writeFlag = &Rule{
	ID: "write-flag", Says: "can be told to save or change something",
	Example: "lint | Checks the files. | auto_fix?", NearMiss: "lint | Checks the files. | strip_comments?",
	check: func(t *tool) claim {
		for i := 0; i < len(t.Parameters) && !t.writes(); i++ {
			p, verb := &t.Parameters[i], 0
			if p.Words.Is(0, lex.Opener) {
				verb++
			}
			if p.Top && p.Type == "boolean" && p.Words.Is(verb, lex.Saves|lex.Changes) && !p.Words.Classes.Has(lex.Incidental) {
				if word := &p.Words.Tokens[verb]; word.Form == lex.Plain && word.Effect.Writes() && !word.Is(lex.Thing) {
					return effectAt(p.Quote(), word.Effect, evidence.Fair)
				}
			}
		}
		return claim{}
	},
}

var deletingFlag = &Rule{
	ID: "deleting-flag", Says: "can be told to overwrite or discard what is there",
	Example: "copy_page | Copies a page. | overwrite?", NearMiss: "copy_page | Copies a page. | dry_run?",
	check: func(t *tool) claim {
		p := t.find(func(p *grammar.Parameter) bool {
			deletes := len(p.Words.Tokens) > 0 && p.Words.Tokens[0].Effect == evidence.Destructive && p.Words.Tokens[0].Form == lex.Plain
			if p.Type == "boolean" {
				return p.Top && (deletes || p.Words.Index(lex.Overwrite) >= 0)
			}
			overwrite := p.Text.Index(lex.Overwrite)
			offersOverwrite := overwrite >= 0 && p.Text.Tokens[overwrite].Aside
			return p.Top && (offersOverwrite || slices.ContainsFunc(p.Enum, func(value string) bool { return strings.EqualFold(value, "overwrite") }))
		})
		if p == nil || !t.writes() {
			return claim{}
		}
		return effectAt(p.Quote(), evidence.Destructive, evidence.Weak)
	},
}

// carriesCode reports whether a parameter holds a command, a script or a database statement. A
// "query" counts only if it is in a language that can write, such as SQL.
func carriesCode(p *grammar.Parameter) bool {
	language := p.About().Has(lex.Code | lex.SQL)
	switch {
	case !p.FreeText():
		return false
	case p.Last.Has(lex.CodeParameter):
		// A name such as product_code or problem_statement counts only if a programming
		// language is mentioned too.
		return language || len(p.Words.Tokens) == 1
	}
	return p.Last.Has(lex.QueryParameter) && p.About().Has(lex.SQL) && !p.About().Has(lex.SearchLanguage|lex.Filter)
}

var runsCode = &Rule{
	ID: "runs-code", Says: "the caller supplies what is run",
	Example: "shell | Runs it in the sandbox. | command*", NearMiss: "explain_command | Explains a shell command. | command*",
	check: func(t *tool) claim {
		p := t.find(carriesCode)
		runs := t.verbs().Has(lex.Runs)
		switch {
		case p == nil:
			return claim{}
		case !runs && (t.NameVerb.Firm() || t.Lead.Firm()), t.NameVerb.Reads() && !t.NameVerb.Verb.Is(lex.Runs):
			// The tool's verb says that the code is only read or stored, so it counts as run
			// only if the parameter's description says so.
			return effectAt(toBeRun(&p.Gist), evidence.Execute, fairIf(!t.writes()))
		case runs && p.Needed && max(t.NameVerb.Effect, t.Lead.Effect) == evidence.Execute && !t.NameVerb.Reads() && (p.About() | t.About()).Has(lex.Code|lex.SQL):
			return effectAt(p.Quote(), evidence.Execute, evidence.Strong)
		}
		hasNoVerb := !t.NameVerb.Found() && !t.Lead.Found()
		return effectAt(p.Quote(), evidence.Execute, fairIf(p.Needed && (runs || hasNoVerb) || toBeRun(&p.Gist).Found()))
	},
}

// toBeRun quotes a phrase such as "to run" or "to execute" in a parameter's description.
func toBeRun(p *grammar.Passage) evidence.Quote {
	for i := range p.Tokens {
		if p.Is(i, lex.Runs) && p.Spells(i-1, "to") {
			return p.QuoteAround(i)
		}
	}
	return evidence.Quote{}
}

var runsRecord = &Rule{
	ID: "runs-record", Says: "runs something that the caller picks",
	Example: "invoke_recipe | Invokes a recipe. | recipe*", NearMiss: "run_search | Runs a search. | query*",
	check: func(t *tool) claim {
		for _, c := range [...]*grammar.Clause{&t.NameVerb, &t.Lead} {
			open := c.Verb.Is(lex.Runs) && c.Verb.Weight == lex.Doubtful && (!c.Paired || c.Effect == evidence.Additive)
			if open && !t.NameVerb.Reads() {
				return effectAt(c.Quote, evidence.Execute, evidence.Weak)
			}
		}
		return claim{}
	},
}

var storesCommand = &Rule{
	ID: "stores-command", Says: "keeps a command of the caller's, to be run later",
	Example: "add_timer | Creates a timer from a shell command. | command*", NearMiss: "add_snippet | Saves a Python snippet. | code*",
	check: func(t *tool) claim {
		p := t.find(func(p *grammar.Parameter) bool {
			return p.Needed && p.FreeText() && p.Last.Has(lex.Command)
		})
		if p == nil || t.NameVerb.Effect != evidence.Additive || t.verbs().Has(lex.Runs) {
			return claim{}
		}
		return effectAt(p.Quote(), evidence.Execute, strongIf((t.Opening.Classes | p.Gist.Classes).Has(lex.Code)))
	},
}

var freeRequest = &Rule{
	ID: "free-request", Says: "the caller makes up the whole request",
	Example: "call_api | Calls the API. | method*; path*", NearMiss: "save_request | Saves a request. | method*; path*",
	check: func(t *tool) claim {
		p := t.find(func(p *grammar.Parameter) bool {
			return p.Top && p.Words.Spells(0, "method") && len(p.Words.Tokens) == 1
		})
		if p == nil || !t.Inputs.Has(lex.URL|lex.Path) || t.NameVerb.Firm() && !t.verbs().Has(lex.Runs|lex.Visits) {
			return claim{}
		}
		if o := offered(p); len(p.Enum) > 0 && (o.worst == nil || !o.worst.Writes()) {
			return claim{}
		}
		return effectAt(p.Quote(), evidence.Execute, fairIf(!t.NameVerb.Reads()))
	},
}
