package grammar

import (
	"strings"
	"unicode"

	lex "github.com/mcpsurvey/mcpsurvey/grading/internal/derive/lexicon"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

const (
	// leadSentences is how many sentences are searched for the description's main verb.
	leadSentences = 3
	// maxSentenceWords is how many words after a verb are searched for further verbs.
	maxSentenceWords = 60
)

// Description holds what a tool's description says that the tool itself does.
type Description struct {
	// Sentences are the description's sentences, without the sections that are about something
	// else, such as "Args:".
	Sentences []Passage
	// Opening is the sentence that holds the leading verb, which is the first verb that says
	// what the tool does. If there is none, Opening is the first sentence. Lead is that verb's
	// clause.
	Opening Passage
	Lead    Clause
	// UnknownVerb is true if the description opens like a command, but with a word that the
	// vocabulary does not know.
	UnknownVerb bool
	// Acts are the further verbs that have the tool for their subject.
	Acts []Act
	// Listed are the verbs that start list items. They may describe the tool, or may be steps
	// for the caller to take.
	Listed []Clause
}

// Act is something that the tool says it does, besides its leading verb.
type Act struct {
	Clause
	// SharesObject is true for a verb that shares the leading verb's object, such as "delete"
	// in "Create or delete a tag".
	SharesObject bool
	// OpensSentence is true for the first verb of a later sentence, such as "Also deletes the copy".
	OpensSentence bool
}

func (d *Description) read(text Passage) {
	elsewhere := false
	for start, end := 0, 0; start < len(text.Tokens); start = end {
		end = text.sentenceEnd(start)
		p := text.part(start, end)
		// Under a heading such as "Args:", a label in lower case names another argument and
		// does not end the section.
		argument := elsewhere && unicode.IsLower(rune(p.Spelling(0)[0]))
		switch label, heading := p.label(); {
		case heading:
			elsewhere = len(d.Sentences) > 0 || len(p.Tokens) <= 3
		case label && len(p.Tokens) <= 3 && !argument:
			elsewhere = false
			continue
		}
		if !elsewhere {
			d.sentence(p)
		}
	}
}

// label reports whether the sentence starts with a label and a colon, and whether that label
// opens a section, such as "Args:", that is not about what the tool does.
func (p *Passage) label() (label, heading bool) {
	plain := !p.Tokens[0].IsVerb()
	for i := range min(3, len(p.Tokens)) {
		t := &p.Tokens[i]
		if strings.HasPrefix(strings.TrimPrefix(p.source[t.End:], "**"), ":") {
			return plain || i == 0 && t.Form == lex.Third, t.Is(lex.Heading) && (i == 0 || plain)
		}
	}
	return false, false
}

// sentence records one sentence about the tool, with the verbs that it has.
func (d *Description) sentence(p Passage) {
	d.Sentences = append(d.Sentences, p)
	first := len(d.Sentences) == 1
	if first {
		d.Opening, d.UnknownVerb = p, p.Tokens[0].Class == 0 && !p.Tokens[0].IsVerb() && p.Is(1, lex.Determiner) && p.attached(1)
		if lead, unspaced := p.unspacedLead(); unspaced {
			d.Lead = lead
			return
		}
	}
	i := p.leadingVerb()
	if i < 0 && first {
		i = p.buriedVerb()
	}
	if i < 0 || p.namesThings(i) {
		d.list(&p, len(p.Tokens))
		return
	}
	// After the first sentence, a command such as "Set limit to 5" is addressed to the caller
	// and is not something that the tool does.
	own := first || p.speaksOfItself(i)
	underTitle := len(d.Sentences) == 2 && len(d.Opening.Tokens) <= 6 && p.Tokens[0].Gap != lex.Bullet
	writes := p.Tokens[i].Effect.Writes()
	needsLead := !d.Lead.Found() && len(d.Sentences) <= leadSentences && (!d.UnknownVerb || writes)
	switch {
	case needsLead && (own || underTitle || !writes):
		i = p.purposeVerb(i)
		d.Opening, d.Lead = p, p.clause(i)
		d.Lead.MayBeNoun = p.Is(i, lex.Thing) && !d.Lead.Paired && !p.Is(i+1, lex.Determiner|lex.Pronoun) && !p.Is(i-1, lex.Purpose)
		d.series(&p, i, true)
	case own && !p.Is(i-1, lex.Purpose):
		d.Acts = append(d.Acts, Act{Clause: p.clause(i), OpensSentence: true})
		d.series(&p, i, false)
	}
	d.list(&p, i)
}

// series records, as further acts, the verbs that "and", "or" or a comma join to the verb at
// index first.
func (d *Description) series(p *Passage, first int, leading bool) {
	previous, shares := first, leading
	for j := first + 1; j < min(len(p.Tokens), first+maxSentenceWords); j++ {
		t := &p.Tokens[j]
		// After a negation, a colon, a subordinate clause or a "to" of purpose, a verb need
		// not have the tool as its subject.
		subordinate, purpose := t.Is(lex.Subordinator) && !t.Is(lex.Condition), onlyVerb(t) && p.Is(j-1, lex.Purpose)
		if !t.Aside && (t.Is(lex.Negation) || t.Gap == lex.Colon || subordinate || purpose) {
			return
		}
		if joins, adjacent := p.joins(first, previous, j); joins {
			previous, shares = j, shares && adjacent
			act := Act{Clause: p.clause(j), SharesObject: shares}
			if shares {
				act.Quote = p.Quote(first, max(j, p.phraseEnd(p.objectStart(j))-1))
			}
			d.Acts = append(d.Acts, act)
		}
	}
}

// joins reports whether the word at j is a verb in a series with the one at
// first, and whether it directly follows the series' previous verb.
func (p *Passage) joins(first, previous, j int) (joins, adjacent bool) {
	t, k := &p.Tokens[j], j-1
	if !p.canAct(j) {
		return false, false
	}
	for k > previous && p.Is(k, lex.Opener) && !p.Is(k, lex.Conjunction|lex.Determiner|lex.Purpose) && p.attached(k+1) {
		k--
	}
	conjoined := p.Is(k, lex.Conjunction)
	if gap := p.Tokens[k+1].Gap; !conjoined && gap != lex.Comma && gap != lex.Slash {
		return false, false
	}
	adjacent = k == previous || conjoined && k-1 == previous
	if p.Is(j+1, lex.Determiner|lex.Pronoun) && p.attached(j+1) {
		return true, adjacent
	}
	// A word with no article after it could be a noun in a list, so it needs more signs of
	// being a verb.
	hasObject := p.attached(j+1) && !p.Is(j+1, lex.Conjunction|lex.Of)
	stores := t.Is(lex.Stores) && !t.Is(lex.Thing) && conjoined
	surelyVerb := onlyVerb(t) && !t.Foreign || stores
	return t.Form == p.Tokens[first].Form && (adjacent || hasObject && surelyVerb), adjacent
}

// list records the operations that a sentence lists. They are the verb of a list item, whose
// index is verb, and the verbs after a colon or in brackets, as in "Manage keys: list, create
// or revoke".
func (d *Description) list(p *Passage, verb int) {
	// An item such as "You can adjust the total" tells the caller what to do.
	listing := p.Tokens[0].Gap == lex.Bullet && verb < len(p.Tokens) && !p.Spells(0, "you")
	for j := 0; j < min(len(p.Tokens), maxSentenceWords) && !p.Is(j, lex.Negation); j++ {
		t := &p.Tokens[j]
		opens := t.Gap == lex.Colon || t.Aside || p.Is(j-1, lex.Purpose|lex.Subordinator)
		listing = listing || opens && (p.Is(verb, lex.Manages) || p.Is(j-1, lex.ModeParameter))
		isOperation := t.IsVerb() && t.Form != lex.Past && !t.Is(lex.Thing)
		startsItem := j == verb || opens || p.inList(j)
		if listing && isOperation && startsItem && len(d.Listed) < maxValues {
			d.Listed = append(d.Listed, p.clause(j))
		}
	}
}

// unspacedLead finds the leading verb of a sentence in Chinese, Japanese or Korean. unspaced
// is false for a sentence in any other language. In these languages most verbs are also nouns
// and no spaces separate the words, so a verb counts as unambiguous only in the position where
// the language puts its main verb.
func (p *Passage) unspacedLead() (lead Clause, unspaced bool) {
	script := lex.Latin
	for i := range p.Tokens {
		script = max(script, p.Tokens[i].Script)
	}
	if script == lex.Latin || p.Tokens[0].Script == lex.Latin && p.canAct(0) && p.Tokens[0].Weight == lex.Firm {
		return lead, false
	}
	for i := range p.Tokens {
		// A verb before 的, or after 已 or 是否, describes a noun and is not something that the
		// tool does.
		if p.Tokens[i].Script == lex.Latin || !p.canAct(i) || p.Is(i+1, lex.Of|lex.Negation) || p.Is(i-1, lex.Negation|lex.Subordinator|lex.Of) {
			continue
		}
		if script == lex.VerbLast {
			lead = p.clauseOn(i, max(0, i-3), i)
			lead.Quote, lead.MayBeNoun = p.Quote(max(0, i-3), i), i+3 < len(p.Tokens)
		} else if lead.Weight < lex.Vague || !lead.Firm() && p.Tokens[i].Effect == evidence.Read && p.Tokens[i].Weight == lex.Firm {
			lead = p.clause(i)
			lead.MayBeNoun = i > 0 && p.attached(i)
		}
	}
	return lead, true
}
