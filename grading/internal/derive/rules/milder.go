package rules

import (
	"slices"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/grammar"
	lex "github.com/mcpsurvey/mcpsurvey/grading/internal/derive/lexicon"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// The rules in this file recognise kinds of tool that do less than their verbs suggest.

var modesOnlyRead = &Rule{
	ID: "modes-only-read", Says: "every operation that the caller can choose only reads",
	Example: "manage_keys | Manages the keys. | action*=list/get/status", NearMiss: "manage_keys | Manages the keys. | action*=list/get/rotate",
	overrules: []*Rule{nameWrites, descriptionWrites, bothWrite, nameAlone, listsWrites, runsRecord, mayReplace, deletingVerb},
	check: func(t *tool) claim {
		p := t.find(func(p *grammar.Parameter) bool {
			return p.Needed && p.Last.Has(lex.ModeParameter) && len(p.Words.Tokens) == 1 && len(p.Enum) > 1
		})
		// For a tool such as create_job, the "operation" is what the job will do later.
		if p == nil || t.NameVerb.Writes() && t.NameVerb.Firm() && !t.NameVerb.Verb.Is(lex.Runs|lex.Manages) {
			return claim{}
		}
		if 2*len(p.Operations) < len(p.Enum) || slices.ContainsFunc(p.Operations, func(c grammar.Clause) bool { return !c.Reads() }) {
			return claim{}
		}
		return effectAt(p.Operations[0].Quote, evidence.Read, evidence.Weak)
	},
}

var handsBackText = &Rule{
	ID: "hands-back-text", Says: "says that what it makes is handed back, and names no place to keep it",
	Example:   "write_changelog | Writes a changelog entry for the commits. Returns the entry as Markdown. | commits*",
	NearMiss:  "write_changelog | Writes a changelog entry for the commits. Returns the id of the entry. | commits*",
	overrules: []*Rule{nameWrites, descriptionWrites, bothWrite, makesFile, mayReplace},
	check: func(t *tool) claim {
		makes := t.Lead.Verb.Is(lex.Produces|lex.Transforms) && t.Lead.Effect <= evidence.Modify && !t.Lead.Destination.Has(lex.Durable)
		// A tool that creates a record often returns it as text too.
		makesRecord := t.Lead.Head.Is(lex.Durable) && (t.Lead.Firm() && !t.Lead.Paired || t.Lead.Verb.Is(lex.Runs))
		namedForOtherWrite := t.NameVerb.Writes() && !t.NameVerb.Verb.Is(lex.Produces|lex.Transforms)
		if !makes || makesRecord || namedForOtherWrite || !t.writes() {
			return claim{}
		}
		for i := range t.Sentences {
			if quote := handedBack(&t.Sentences[i]).Or(keptNowhere(&t.Sentences[i])); quote.Found() {
				return effectAt(quote, evidence.Read, evidence.Weak)
			}
		}
		return claim{}
	},
}

// handedBack quotes words such as "returns it as Markdown" or "returns the generated SQL".
func handedBack(s *grammar.Passage) evidence.Quote {
	verb := s.IndexAny(0, "return", "returned", "returning", "hand", "output")
	if verb < 0 || s.IndexAny(verb, "id", "url", "link", "path", "created", "updated", "saved", "new", "confirmation", "status", "diff", "json") >= 0 {
		return evidence.Quote{}
	}
	text := s.IndexAnyUpTo(verb, verb+8, "text", "string", "markdown", "yaml", "sql", "html", "snippet", "source", "prose", "generated", "inline", "instruction")
	if text < 0 {
		return evidence.Quote{}
	}
	return s.Quote(verb, text)
}

// keptNowhere quotes words such as "does not save it" or "nothing is written".
func keptNowhere(s *grammar.Passage) evidence.Quote {
	for i := range s.Tokens {
		if !s.Is(i, lex.Negation) || s.Classes.Has(lex.Condition) {
			continue
		}
		for j := i + 1; j < min(len(s.Tokens), i+4); j++ {
			if s.Is(j, lex.Saves) && !s.Is(j, lex.Produces|lex.Output) || s.SpellsAny(j, "save", "saving") {
				return s.Quote(i, j)
			}
		}
	}
	return evidence.Quote{}
}

var firesCallback = &Rule{
	ID: "fires-callback", Says: "sets off a callback that was saved earlier, so the caller supplies neither code nor address",
	Example: "trigger_webhook | Invokes a saved webhook. | id*", NearMiss: "trigger_webhook | Invokes a webhook. | url*",
	overrules: []*Rule{nameWrites, descriptionWrites, bothWrite, runsRecord, speaksOfWeb, outsideRecipient},
	check: func(t *tool) claim {
		fires := t.Opening.IndexAnyUpTo(0, 3, "fire", "trigger", "invoke", "call", "run", "execute", "test", "send", "resend", "replay", "redeliver", "ping")
		if fires < 0 || t.NameVerb.Reads() && t.NameVerb.Firm() {
			return claim{}
		}
		if t.find(holdsURL) != nil || t.find(carriesCode) != nil {
			return claim{}
		}
		callback := t.Opening.IndexAnyUpTo(fires, fires+9, "callback", "webhook", "hook", "handler", "listener")
		saved := t.namesTarget() || len(t.Parameters) == 0 || t.Opening.IndexAny(fires, "saved", "registered", "configured", "stored") >= 0
		if callback < 0 || !saved {
			return claim{}
		}
		return effectAt(t.Opening.Quote(fires, callback), evidence.Send, evidence.Fair)
	},
}

var addsOrRemoves = &Rule{
	ID: "adds-or-removes", Says: "what it removes, the same tool can put back",
	Example: "thread_labels | Add or remove labels on a thread. | action*=add/remove", NearMiss: "thread_labels | Create or delete labels. | action*=create/delete",
	overrules: []*Rule{alsoWrites, deletingVerb, joinsWrite, modeWrites},
	check: func(t *tool) claim {
		s := &t.Opening
		adds := s.IndexAnyUpTo(0, 2, "add", "set", "grant", "attach", "assign")
		if adds < 0 || !s.Is(adds+1, lex.Conjunction) || !s.SpellsAny(adds+2, "remove", "revoke", "clear") {
			return claim{}
		}
		if s.IndexAny(adds, "label", "tag", "follower", "watcher", "assignee", "reviewer", "reaction", "access", "assignment", "flag", "star", "member", "role", "from") < 0 {
			return claim{}
		}
		return effectAt(s.Quote(adds, adds+2), evidence.Modify, evidence.Strong)
	},
}
