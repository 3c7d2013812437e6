package grammar

import (
	lex "github.com/mcpsurvey/mcpsurvey/grading/internal/derive/lexicon"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// maxClauseWords is how many words after a verb are read as part of its clause.
const maxClauseWords = 14

// Clause is one verb with its object. Its zero value says nothing.
type Clause struct {
	evidence.Quote
	// Effect and Weight come from the vocabulary's pair for this verb and object if there is
	// one, and otherwise from the verb alone. A pair that is marked "unclear" leaves the
	// effect unknown.
	Effect evidence.Effect
	Weight lex.Weight
	// Paired is true if a verb-and-object pair decided the effect.
	Paired bool
	// Verb and Head are the tokens of the verb and of the object's main noun.
	Verb, Head lex.Token
	// Object holds the word classes of the verb's object. Target holds those of the words
	// after the object, and Destination those of the words from "to" or "into" onwards.
	Object, Target, Destination lex.Class
	// MayBeNoun is true if, in this position, the verb could equally be read as a noun.
	MayBeNoun bool
}

// Firm reports whether the clause can mean only one thing.
func (c *Clause) Firm() bool { return c.Weight == lex.Firm && !c.MayBeNoun }

// Reads reports whether the clause's verb only reads, and is not too ambiguous to count.
func (c *Clause) Reads() bool { return c.Effect == evidence.Read && c.Weight >= lex.Vague }

// Writes reports whether the clause's verb changes something, and is not too ambiguous to
// count.
func (c *Clause) Writes() bool { return c.Effect.Writes() && c.Weight >= lex.Vague }

// clause reads the verb at i with the object that follows it.
func (p *Passage) clause(i int) Clause {
	from := p.objectStart(i)
	to := p.phraseEnd(from)
	c, last := p.clauseOn(i, from, to), i
	if to > from {
		last = to - 1
	}
	for j := to; j < min(len(p.Tokens), i+maxClauseWords) && p.Tokens[j].Gap < lex.Comma; j++ {
		t := &p.Tokens[j]
		if t.Is(lex.Subordinator|lex.Negation) || t.Is(lex.Conjunction) && p.canAct(j+1) {
			break
		}
		if c.Destination != 0 || p.Spells(j, "to") || p.Spells(j, "into") {
			c.Destination |= t.Class
		}
		if c.Target |= t.Class; t.Is(lex.Durable|lex.URL|lex.File) && (!c.Object.Has(lex.Durable) || c.Destination != 0) {
			last = j
		}
	}
	for last > i && p.Tokens[last].Aside {
		last--
	}
	c.Quote = p.Quote(i, last)
	return c
}

// clauseOn reads the verb at i with tokens[from:to] as its object.
func (p *Passage) clauseOn(i, from, to int) Clause {
	verb := &p.Tokens[i]
	c := Clause{Quote: p.Quote(i, i), Effect: verb.Effect, Weight: verb.Weight, Verb: *verb}
	if from >= to {
		return c
	}
	c.Object, c.Head = p.part(from, to).Classes, p.Tokens[p.mainNoun(from, to)]
	effect, found := p.lexicon.Pair(verb, &c.Head)
	// A verb such as "run" takes its meaning from its object, so every word of the object is
	// tried for a pair, not only the main noun.
	borrows := verb.Is(lex.Runs) && (verb.Effect != evidence.Read || !c.Head.Is(lex.Report))
	for j := to - 1; j >= from && !found && borrows; j-- {
		effect, found = p.lexicon.Pair(verb, &p.Tokens[j])
	}
	if found && effect == evidence.UnknownEffect {
		c.Effect, c.Weight = effect, lex.Doubtful
	} else if found {
		c.Effect, c.Weight, c.Paired = effect, lex.Firm, true
	}
	return c
}

// objectStart returns where the object of the verb at i starts. It skips other verbs that
// share the object, as in "create or update a file", and a particle such as the "for" of
// "search for".
func (p *Passage) objectStart(i int) int {
	for i++; i < len(p.Tokens); i++ {
		t := &p.Tokens[i]
		listed := t.Gap == lex.Comma || t.Gap == lex.Slash || p.Is(i-1, lex.Conjunction)
		if !t.Is(lex.Conjunction) && (!listed || !t.IsVerb()) {
			break
		}
	}
	if p.Is(i, lex.Preposition) && p.attached(i) {
		i++
	}
	return i
}

// phraseEnd returns the end of the noun phrase that starts at i.
func (p *Passage) phraseEnd(i int) int {
	const stops = lex.Preposition | lex.Of | lex.Conjunction | lex.Subordinator | lex.Negation | lex.Be
	end := i
	for ; end < min(len(p.Tokens), i+maxClauseWords); end++ {
		t := &p.Tokens[end]
		// A participle after a plural noun starts a remark about that noun, as in "files
		// matching the pattern".
		remark := end > i && p.where != evidence.InName && p.Tokens[end-1].Form == lex.Third && t.Form >= lex.Gerund
		afterPause, stopWord := t.Gap >= lex.Comma && end > 0, t.Is(stops) && t.Gap != lex.Hyphen
		if !t.Aside && (afterPause || stopWord || remark) {
			break
		}
	}
	return end
}

// mainNoun returns the index of the main noun of tokens[from:to]. In English that is the last
// word of a noun phrase.
func (p *Passage) mainNoun(from, to int) int {
	for i := to - 1; i >= from; i-- {
		if t := &p.Tokens[i]; !t.Aside && !t.Symbol && !t.Is(lex.Filler) {
			return i
		}
	}
	return to - 1
}

// Subject returns the index of the main noun of a passage that has no verb, or -1 if it has no
// noun phrase.
func (p *Passage) Subject() int {
	return p.mainNoun(0, p.phraseEnd(0))
}
