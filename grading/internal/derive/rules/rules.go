// Package rules is the source of evidence that reads a tool by named rules.
// Each rule looks at the parsed tool by itself and makes at most one claim.
package rules

import (
	"slices"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/grammar"
	lex "github.com/mcpsurvey/mcpsurvey/grading/internal/derive/lexicon"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// Rule is one named test on a tool's text.
type Rule struct {
	ID string
	// Says explains what it means when the rule fires. Reports print it after the quotation
	// that the rule found.
	Says string
	// A test checks that the rule fires on Example and not on NearMiss. Each holds one tool on
	// a line, written "name | description | parameters" as ../examples/README.md describes.
	// The first line is the tool under test, and any further lines are other tools of its
	// server.
	Example, NearMiss string

	check func(*tool) claim
	// overrules are the rules whose claims are dropped when this one fires.
	overrules []*Rule
}

// All lists the rules.
var All = []*Rule{
	nameWrites, descriptionWrites, bothWrite, nameAlone, joinsWrite, alsoWrites, passiveWrite, createsIfMissing, listsWrites, deletingVerb, makesFile, mayReplace,
	modeWrites, savesToPath, writeFlag, deletingFlag, statesLoss, cannotBeUndone, runsCode, runsRecord, storesCommand, freeRequest,
	namedForReading, fixedCommand, nounInName, onlyValues, nothingToKeep, sessionOnly, undoesMark, statesReadOnly, searchLanguage,
	modesOnlyRead, handsBackText, firesCallback, addsOrRemoves,
	nameReads, descriptionReads, bothRead, namesInformation, productPrefix,
	callerPicksAddress, callerPicksHost, publicWeb, speaksOfWeb, outsideRecipient, outsideFlag, drivesBrowser, addressInService,
	worksLocally, oneService,
}

// tool holds everything that a rule may look at.
type tool struct{ *grammar.Tool }

// claim is what a rule returns. One with no quotation means that the rule does not apply.
type claim = evidence.Claim

func effectAt(q evidence.Quote, effect evidence.Effect, strength evidence.Strength) claim {
	return claim{Quote: q, Effect: effect, Strength: strength}
}

func reachAt(q evidence.Quote, reach evidence.Reach, strength evidence.Strength) claim {
	return claim{Quote: q, Reach: reach, Strength: strength}
}

// worse returns the stronger of two claims. If they are equally strong, it returns the one with
// the more harmful effect.
func worse(a, b claim) claim {
	if b.Found() && (!a.Found() || b.Strength > a.Strength || b.Strength == a.Strength && b.Effect > a.Effect) {
		return b
	}
	return a
}

func fairIf(enough bool) evidence.Strength {
	if enough {
		return evidence.Fair
	}
	return evidence.Weak
}

func strongIf(plain bool) evidence.Strength {
	if plain {
		return evidence.Strong
	}
	return evidence.Fair
}

// Read returns the claim of each rule that fires and is not overruled. It reuses buf.
func Read(buf []evidence.Claim, parsed *grammar.Tool) []evidence.Claim {
	t, claims := &tool{parsed}, buf[:0]
	overruled := make([]*Rule, 0, 32)
	for _, rule := range All {
		if c := rule.check(t); c.Found() {
			c.Source, c.Rule, c.Note = evidence.Rules, rule.ID, rule.Says
			claims, overruled = append(claims, c), append(overruled, rule.overrules...)
		}
	}
	return slices.DeleteFunc(claims, func(c evidence.Claim) bool {
		return slices.ContainsFunc(overruled, func(r *Rule) bool { return r.ID == c.Rule })
	})
}

// find returns the first parameter for which fits is true, or nil.
func (t *tool) find(fits func(*grammar.Parameter) bool) *grammar.Parameter {
	for i := range t.Parameters {
		if fits(&t.Parameters[i]) {
			return &t.Parameters[i]
		}
	}
	return nil
}

// verbs returns the word classes of the name's verb and of the description's leading verb.
func (t *tool) verbs() lex.Class { return t.NameVerb.Verb.Class | t.Lead.Verb.Class }

func (t *tool) writes() bool { return t.NameVerb.Writes() || t.Lead.Writes() }

// alsoDoes reports whether the description lists the verb of c among the tool's further acts.
func (t *tool) alsoDoes(c *grammar.Clause) bool {
	return slices.ContainsFunc(t.Acts, func(act grammar.Act) bool { return act.Verb.Same(&c.Verb) })
}

// namesTarget reports whether a parameter lets the caller say which record or file to act on.
func (t *tool) namesTarget() bool { return t.Inputs.Has(lex.Identifier | lex.Path) }

// repeatsName reports whether the description only repeats the words of the name, in which
// case it is not independent evidence.
func (t *tool) repeatsName() bool {
	const grammarWords = lex.Determiner | lex.Preposition | lex.Of | lex.Self
	return len(t.Sentences) < 2 && !slices.ContainsFunc(t.Opening.Tokens, func(w lex.Token) bool { return !w.Is(grammarWords) && !t.Name.Has(w.Word) })
}

func (t *tool) wholeName() evidence.Quote {
	if len(t.Name.Tokens) == 0 {
		return evidence.Quote{}
	}
	return t.Name.Quote(0, len(t.Name.Tokens)-1)
}
