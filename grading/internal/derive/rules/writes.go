package rules

import (
	"slices"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/grammar"
	lex "github.com/mcpsurvey/mcpsurvey/grading/internal/derive/lexicon"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// The rules in this file find a write in a tool's name and description.

var nameWrites = &Rule{
	ID: "name-writes", Says: "the name's verb changes something",
	Example: "archive_thread", NearMiss: "list_archived_threads",
	check: func(t *tool) claim { return writtenUnlessDenied(&t.NameVerb, &t.Lead) },
}

var joinsWrite = &Rule{
	ID: "name-joins-write", Says: "the name has a second verb, which changes something",
	Example: "get_or_create_tag", NearMiss: "get_start_and_end_time",
	check: func(t *tool) claim {
		s, verb := written(&t.NameJoined), &t.NameJoined.Verb
		if s.Found() && t.NameJoined.Firm() && (verb.Is(lex.Saves) || !verb.Is(lex.Noun|lex.Thing)) {
			s.Strength = evidence.Strong
		}
		return s
	},
}

var descriptionWrites = &Rule{
	ID: "description-writes", Says: "the description leads with a verb that changes something",
	Example: "thread | Archives the thread.", NearMiss: "thread | Shows whether the thread was archived.",
	check: func(t *tool) claim { return writtenUnlessDenied(&t.Lead, &t.NameVerb) },
}

// written returns the claim that a single writing verb supports. Its strength is at most Fair,
// so one verb is never enough to call a hint false.
func written(c *grammar.Clause) claim {
	if !c.Effect.Writes() {
		return claim{}
	}
	return effectAt(c.Quote, c.Effect, fairIf(c.Weight == lex.Firm || c.Weight == lex.Vague && !c.MayBeNoun))
}

// writtenUnlessDenied is like written, but gives a weak claim if other clearly only reads and
// c's verb is one that read-only tools also use. One of the two clauses is from the tool's
// name, and one from its description.
func writtenUnlessDenied(c, other *grammar.Clause) claim {
	s := written(c)
	alwaysWrites := c.Verb.Is(lex.Changes|lex.Stores) || c.Firm()
	if c.Effect == evidence.Execute {
		alwaysWrites = !c.Paired || c.Object.Has(lex.Code|lex.SQL|lex.CodeParameter)
	}
	if other.Reads() && other.Firm() && !other.Verb.Is(lex.Produces|lex.Runs) && !alwaysWrites {
		s.Strength = min(s.Strength, evidence.Weak)
	}
	return s
}

var bothWrite = &Rule{
	ID: "both-write", Says: "the name and the description both state the act",
	Example: "delete_note | Removes a note from the notebook. | id*", NearMiss: "merge_shapes | Merges two outlines into one shape.",
	check: func(t *tool) claim {
		name, lead := &t.NameVerb, &t.Lead
		if t.NameJoined.Effect > name.Effect {
			name = &t.NameJoined
		}
		for i := range t.Acts {
			if act := &t.Acts[i]; act.Verb.Same(&name.Verb) && act.Effect > lead.Effect {
				lead = &act.Clause
			}
		}
		// A verb such as "merge" or "generate" may only return its result to the caller,
		// unless its object is something that is stored.
		handedBack := t.verbs().Has(lex.Transforms|lex.Produces) && !lasts(name) && !lasts(lead) && name.Effect < evidence.Destructive
		bothFirmlyWrite := name.Writes() && name.Firm() && lead.Writes() && lead.Firm()
		if !bothFirmlyWrite || handedBack || t.repeatsName() {
			return claim{}
		}
		// Running a "query" or a "test" counts as executing only if the text shows that it is
		// code or SQL.
		effect := min(name.Effect, lead.Effect)
		if effect == evidence.Execute && !lead.Object.Has(lex.Code|lex.SQL|lex.CodeParameter) {
			return claim{}
		}
		return effectAt(lead.Quote, effect, evidence.Strong)
	},
}

var nameAlone = &Rule{
	ID: "name-alone", Says: "the name states the act, the caller names its target, and the description has no verb",
	Example: "site_deploy | Needs no sign-off | bundle_path", NearMiss: "site_deploy | Shows the last one | bundle_path",
	check: func(t *tool) claim {
		name := &t.NameVerb
		// Before a noun, a word such as "deploy" may be a modifier. As the last word of the
		// name, it is a verb.
		surelyVerb := name.Weight == lex.Firm && (!name.MayBeNoun || name.Verb.Start == t.Name.Tokens[len(t.Name.Tokens)-1].Start)
		doubtful := name.Verb.Is(lex.Transforms|lex.Produces|lex.Runs) || name.Head.Is(lex.Report) || t.openingInforms() || t.Opening.Classes.Has(lex.Limit)
		if !name.Writes() || !surelyVerb || doubtful || t.Lead.Found() || !t.namesTarget() {
			return claim{}
		}
		return effectAt(name.Quote, name.Effect, evidence.Strong)
	},
}

var alsoWrites = &Rule{
	ID: "also-writes", Says: "the description states a further act that changes something",
	Example: "check_size | Measures the bundle and saves the figure to the history file.", NearMiss: "check_size | Measures the bundle. You can then save the figure to a file.",
	check: func(t *tool) (found claim) {
		for i := range t.Acts {
			act := &t.Acts[i]
			savesFile := act.Verb.Is(lex.Saves) && (act.Destination.Has(lex.File) || act.OpensSentence && act.Target.Has(lex.File))
			statesChange := act.OpensSentence && act.Firm() && act.Verb.Is(lex.Changes) && act.Object.Has(lex.Determiner) && !act.Verb.Is(lex.Produces)
			changesWhatItRead := act.Verb.Is(lex.Changes) && act.Object.Has(lex.Pronoun)
			switch stated := act.SharesObject || lasts(&act.Clause) || statesChange && !t.writes(); {
			case !act.Writes() || (act.Object | act.Target).Has(lex.Incidental):
			case stated && act.Firm() && (savesFile || changesWhatItRead):
				found = worse(found, effectAt(act.Quote, act.Effect, evidence.Strong))
			case stated || t.writes():
				found = worse(found, effectAt(act.Quote, act.Effect, fairIf(stated)))
			}
		}
		return found
	},
}

// lasts reports whether a clause describes a write that remains after the call. Tools that
// only read also "remove duplicates" and "add line numbers", but only in the result that they
// return.
func lasts(c *grammar.Clause) bool {
	kept := c.Head.Is(lex.Durable) && !c.Head.Is(lex.Report) || c.Object.Has(lex.Pronoun) || c.Verb.Is(lex.Stores) && c.Target.Has(lex.Durable)
	return kept && c.Effect != evidence.Execute && (c.Firm() || c.Verb.Is(lex.Stores|lex.Changes) || c.Effect == evidence.Send)
}

var passiveWrite = &Rule{
	ID: "passive-write", Says: "says that something is saved or changed",
	Example: "fetch_mail | Fetches new mail. Messages are marked as read.", NearMiss: "fetch_mail | Fetches the mail that is marked as new.",
	check: func(t *tool) claim {
		for i := 0; i < len(t.Sentences) && !t.writes(); i++ {
			s := &t.Sentences[i]
			// After "that" or "whether", a passive verb describes the things that are read, so
			// the search stops there.
			for j := 2; j < len(s.Tokens) && !s.Is(j-2, lex.Subordinator|lex.Negation) && !s.Classes.Has(lex.Incidental); j++ {
				w := &s.Tokens[j]
				outlastsCall := w.Is(lex.Saves) && s.Spells(j+1, "to") || w.Is(lex.Changes) && s.Is(j+1, lex.Durable)
				if w.Form == lex.Past && s.Is(j-1, lex.Be) && outlastsCall && w.Effect.Writes() {
					return effectAt(s.QuoteAround(j), w.Effect, strongIf(w.Is(lex.Saves) && savesOwnResult(s, j)))
				}
			}
		}
		return claim{}
	},
}

// savesOwnResult reports whether the passive verb at i says that this call writes a
// file. The sentence must name a file or folder after the verb, and must then mention
// its path, or else it may only tell where another program keeps what the tool reads.
func savesOwnResult(s *grammar.Passage, i int) bool {
	toFile := slices.ContainsFunc(s.Tokens[i:min(len(s.Tokens), i+6)], func(t lex.Token) bool { return t.Is(lex.File) })
	return toFile && s.IndexAny(i, "path", "filename", "location") >= 0
}

var createsIfMissing = &Rule{
	ID: "creates-if-missing", Says: "says that what it does not find is created",
	Example:  "find_tag | Finds a tag. If none exists, it is created.",
	NearMiss: "find_tag | Finds a tag. If a user is given, it shows when it was created.",
	check: func(t *tool) claim {
		for i := 0; i < len(t.Sentences) && !t.writes(); i++ {
			s := &t.Sentences[i]
			created := s.IndexAny(0, "created")
			isCreated := s.Is(created-1, lex.Be) && !s.Is(created-2, lex.Negation)
			if isCreated && s.IndexAny(0, "if") >= 0 && s.IndexAny(0, "none", "not", "no", "doesn", "missing") >= 0 {
				return effectAt(s.QuoteAround(created), evidence.Additive, evidence.Fair)
			}
		}
		return claim{}
	},
}

var listsWrites = &Rule{
	ID: "lists-writes", Says: "the description lists an operation that changes something",
	Example: "keys | Manage keys: list, create or revoke them.", NearMiss: "list_keys | Lists keys.\\n- Revoke one with revoke_key",
	check: func(t *tool) (found claim) {
		// If the tool's name has its own verb, a list in its description more often gives uses
		// or next steps than operations.
		if t.NameVerb.Firm() && !t.verbs().Has(lex.Manages) {
			return found
		}
		for i := range t.Listed {
			if c := &t.Listed[i]; c.Writes() && c.Firm() {
				found = worse(found, effectAt(c.Quote, c.Effect, fairIf(!t.NameVerb.Reads())))
			}
		}
		// A tool that takes an operation, lists a deleting one and warns of loss leaves no doubt.
		if found.Effect == evidence.Destructive && t.Inputs.Has(lex.ModeParameter) && cannotBeUndone.check(t).Found() {
			found.Strength = evidence.Strong
		}
		return found
	},
}

var deletingVerb = &Rule{
	ID: "deleting-verb", Says: "has a verb for removing or replacing, though perhaps of something easily put back",
	Example: "remove_label | Takes a label off an issue.", NearMiss: "add_label | Puts a label on an issue.",
	check: func(t *tool) claim {
		if !t.writes() || max(t.NameVerb.Effect, t.Lead.Effect).Destroys() {
			return claim{}
		}
		for _, p := range [...]*grammar.Passage{&t.Name, &t.Opening} {
			for i := range p.Tokens {
				// In "unlike delete_key, which revokes it", the verb belongs to another tool.
				if i > 0 && p.Is(i, lex.Subordinator) && p.Tokens[i-1].Symbol {
					break
				}
				w, afterArticle := &p.Tokens[i], p.Is(i-1, lex.Determiner)
				if w.Effect == evidence.Destructive && w.Form != lex.Past && !afterArticle || w.Is(lex.Overwrite) {
					return effectAt(p.QuoteAround(i), evidence.Destructive, evidence.Weak)
				}
			}
		}
		return claim{}
	},
}

var makesFile = &Rule{
	ID: "makes-file", Says: "what it makes or downloads may be kept as a file",
	Example: "export_notes | Exports the notes to a file.", NearMiss: "render_notes | Renders the notes as text.",
	check: func(t *tool) claim {
		c := &t.Lead
		if !c.Verb.Is(lex.Produces) {
			c = &t.NameVerb
		}
		produces := c.Verb.Is(lex.Produces)
		switch {
		case t.writes():
		case t.Lead.Destination.Has(lex.File) && (produces || !t.Lead.Firm() && !t.NameVerb.Firm()):
			return effectAt(t.Lead.Quote, evidence.Additive, evidence.Fair)
		case produces && !c.Firm() && (c.Verb.Is(lex.Stores) || t.About().Has(lex.File) || t.Inputs.Has(lex.Path)):
			return effectAt(c.Quote, evidence.Additive, evidence.Weak)
		}
		return claim{}
	},
}

var mayReplace = &Rule{
	ID: "may-replace", Says: "what is stored under a path or a key may replace what was there",
	Example: "save_note | Saves a note. | path*", NearMiss: "create_note | Creates a note. | title*",
	check: func(t *tool) claim {
		if t.NameVerb.Effect != evidence.Additive || !t.verbs().Has(lex.Stores|lex.Visits) && !t.Inputs.Has(lex.Path) {
			return claim{}
		}
		return effectAt(t.NameVerb.Quote, evidence.Modify, evidence.Weak)
	},
}

var statesLoss = &Rule{
	ID: "states-loss", Says: "says that something is overwritten or lost",
	Example: "create_backup | Creates a backup. This will overwrite the existing one.", NearMiss: "create_backup | Creates a backup without overwriting any.",
	check: func(t *tool) (found claim) {
		for i := 0; i < len(t.Sentences) && t.writes() && !found.Found(); i++ {
			if s := &t.Sentences[i]; s.Index(lex.Overwrite) >= 0 && (i > 0 || t.Lead.Writes()) {
				// Every edit overwrites the fields that it is given, and either value of
				// destructiveHint is honest for that, so the claim is weaker for an edit.
				at, edits := s.Index(lex.Overwrite), t.NameVerb.Effect == evidence.Modify
				found = effectAt(s.QuoteAround(at), evidence.Destructive, fairIf(!edits || i == 0))
				if !s.Classes.Has(lex.Condition) && (i == 0 && s.Tokens[at].IsVerb() || s.Spells(at-1, "will")) {
					found.Strength = evidence.Strong
				}
			}
		}
		return found
	},
}

var cannotBeUndone = &Rule{
	ID: "cannot-be-undone", Says: "warns of harm that lasts",
	Example: "cull_data | Cull the data. This cannot be undone.", NearMiss: "get_data | Gets the data. It is not destructive.",
	check: func(t *tool) (found claim) {
		for i := 0; i < len(t.Sentences) && !t.NameVerb.Reads() && !found.Found(); i++ {
			if s := &t.Sentences[i]; s.Index(lex.Loss) >= 0 {
				// A payment or an addition cannot be undone either, so if the tool has a known
				// writing verb, the warning is only weak evidence of destruction.
				found = effectAt(s.QuoteAround(s.Index(lex.Loss)), evidence.Destructive, fairIf(!t.writes()))
			}
		}
		return found
	},
}
