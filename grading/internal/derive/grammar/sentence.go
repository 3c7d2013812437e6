package grammar

import (
	"strings"

	lex "github.com/mcpsurvey/mcpsurvey/grading/internal/derive/lexicon"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// leadingVerb returns the index of the verb that the sentence leads with, or -1. A label or an
// introductory phrase may come before it, as in "Orders: list them" and "Given a city, ...".
func (p *Passage) leadingVerb() int {
	introduced := p.Is(0, lex.Preposition|lex.Subordinator|lex.Determiner|lex.Condition) && !p.Is(0, lex.Self)
	plain := p.verbAfterOpeners(0)
	if plain >= 0 && (p.Is(plain+1, lex.Determiner) || !p.Is(plain, lex.Thing)) && (p.Tokens[plain].Form != lex.Gerund || !introduced) {
		return plain
	}
	for i := 1; i < min(len(p.Tokens), maxClauseWords); i++ {
		t := &p.Tokens[i]
		afterLabel := t.Gap == lex.Colon && i <= 7 || i <= 3 && strings.HasSuffix(p.source[:t.Start], " | ")
		if !t.Aside && (afterLabel || t.Gap == lex.Comma && introduced) {
			if verb := p.verbAfterOpeners(i); verb >= 0 {
				return verb
			}
		}
	}
	return plain
}

// verbAfterOpeners starts at i, skips opening words such as "this tool", and returns the index
// of the verb that follows. It returns -1 if something else follows.
func (p *Passage) verbAfterOpeners(i int) int {
	for limit := min(len(p.Tokens), i+2*maxClauseWords); i < limit; i++ {
		t := &p.Tokens[i]
		// "Updates" is a verb in "This updates", but "update" is a noun in "the update".
		afterArticle := p.Is(i-1, lex.Determiner) && p.attached(i) && (!p.Is(i-1, lex.Self) || t.Form != lex.Third)
		opener := t.Is(lex.Opener) && (t.Is(lex.Self) || !p.Is(i+1, lex.Determiner))
		ownName := t.Symbol && p.Is(i-1, lex.Opener) && p.Is(i+1, lex.Purpose)
		switch {
		case p.canAct(i) && !afterArticle && !opener:
			return i
		case !t.Aside && !t.Is(lex.Opener) && !ownName:
			return -1
		}
	}
	return -1
}

// buriedVerb returns the index of a verb that comes after a subject or an object, as in "A
// chess tool for finding moves", "The Places API provides" and "Datei löschen". It returns -1
// if there is none.
func (p *Passage) buriedVerb() int {
	for i := 1; i < min(len(p.Tokens), maxClauseWords) && !p.Is(i, lex.Negation); i++ {
		t := &p.Tokens[i]
		if verb := p.verbAfterOpeners(i); t.Is(lex.Self) && !t.Aside && verb >= 0 {
			if v := &p.Tokens[verb]; !v.Is(lex.Noun|lex.Thing) || v.Form != lex.Plain || p.Is(verb-1, lex.Purpose) {
				return verb
			}
		}
		if t.Is(lex.Subordinator) {
			return -1
		}
		if p.canAct(i) && t.Effect == evidence.Read && !t.Is(lex.Thing) && (t.Form == lex.Third || p.Is(i-1, lex.Purpose)) {
			return i
		}
	}
	if last := len(p.Tokens) - 1; p.Tokens[last].Foreign && p.canAct(last) {
		return last
	}
	return -1
}

// namesThings reports whether the word at i, which looks like a verb, really starts a noun
// phrase, as in "Kills of a player", "Closing prices" and "Order book for a symbol".
func (p *Passage) namesThings(i int) bool {
	t := &p.Tokens[i]
	if p.Is(i+1, lex.Determiner|lex.Pronoun) || p.Is(i-1, lex.Purpose) || t.Effect == evidence.Read && !t.Is(lex.Thing) {
		return false
	}
	c := p.clause(i)
	plurals := t.Form == lex.Third && p.Is(i+1, lex.Conjunction) && p.Is(i+3, lex.Of) && !p.canAct(i+2)
	gerundAsNoun := t.Form == lex.Gerund && t.Is(lex.Noun|lex.Thing|lex.Runs)
	modifiesReport := t.Is(lex.Thing) && !c.Paired && c.Head.Is(lex.Report)
	return p.Is(i+1, lex.Of|lex.Be) || plurals || gerundAsNoun || modifiesReport
}

// purposeVerb handles a sentence such as "Calls the API to list orders", where the verb at i
// says only how the tool works. It returns the index of the later verb that says what the tool
// does, or i if there is none.
func (p *Passage) purposeVerb(i int) int {
	if c := p.clause(i); c.Weight == lex.Firm && c.Effect != evidence.Execute || c.Weight == lex.Vague && !c.Verb.Is(lex.Runs) {
		return i
	}
	for j := i + 2; j < min(len(p.Tokens), i+maxClauseWords) && !p.Is(j, lex.Negation); j++ {
		t := &p.Tokens[j]
		surelyVerb := !t.Is(lex.Noun|lex.Thing) || p.Is(j+1, lex.Determiner) || t.Effect == evidence.Read
		if p.Is(j-1, lex.Purpose) && p.canAct(j) && t.Weight == lex.Firm && t.Form != lex.Third && surelyVerb {
			return j
		}
	}
	return i
}

// speaksOfItself reports whether the verb at i has the tool for its subject, as
// in "Also deletes the copy", "This will send it" or "Use this to list them".
func (p *Passage) speaksOfItself(i int) bool {
	for j := range i {
		// An identifier before the verb is probably the name of another tool, which is then
		// the subject.
		if p.Is(j, lex.Negation) || p.Tokens[j].Symbol {
			return false
		}
	}
	if t := &p.Tokens[i]; t.Form == lex.Third {
		return !t.Is(lex.Noun|lex.Thing) || p.Is(i+1, lex.Determiner|lex.Pronoun) || p.Is(i-1, lex.Self) || t.Is(lex.Stores) && !t.Is(lex.Thing)
	}
	return p.Is(i-1, lex.Purpose) && p.attached(i) || p.Is(0, lex.Self) && i > 0
}
