package grammar

import (
	"strings"
	"unicode"

	lex "github.com/mcpsurvey/mcpsurvey/grading/internal/derive/lexicon"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

const (
	// The leading verb is looked for in this many sentences.
	leadSentences = 3
	// A sentence is followed for this many words past its verb.
	longestSentence = 60
)

// Description is what a description says that the tool itself does.
type Description struct {
	// Sentences leave out the parts about something else, such as "Args:".
	Sentences []Passage
	// Opening is the sentence with the leading verb, or else the first.
	Opening Passage
	Lead    Clause
	// UnknownVerb says that it opens like a command, with a word that the vocabulary lacks.
	UnknownVerb bool
	// Acts are the further verbs that have the tool for their subject.
	Acts []Act
	// Listed are the verbs that start list items, which may be anyone's acts.
	Listed []Clause
}

// Act is something that the tool says it does, besides its leading verb.
type Act struct {
	Clause
	// SharesObject marks the "delete" of "Create or delete a tag".
	SharesObject bool
}

func (d *Description) read(text Passage) {
	elsewhere := false
	for start, end := 0, 0; start < len(text.Tokens); start = end {
		end = text.sentenceEnd(start)
		p := text.part(start, end)
		// Under "Args:", a label in lower case is one more argument.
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

// label reports whether the sentence starts with a label and a colon, and
// whether that label heads a part about something other than the tool's work.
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
	// Past the first sentence, "Set limit to 5" speaks to the caller.
	own := first || p.speaksOfItself(i)
	underTitle := len(d.Sentences) == 2 && len(d.Opening.Tokens) <= 6 && p.Tokens[0].Gap != lex.Bullet
	switch {
	case !d.Lead.Found() && (!d.UnknownVerb || p.Tokens[i].Effect.Writes()) && len(d.Sentences) <= leadSentences && (own || underTitle || !p.Tokens[i].Effect.Writes()):
		i = p.purposeVerb(i)
		d.Opening, d.Lead = p, p.clause(i)
		d.Lead.MayBeNoun = p.Is(i, lex.Thing) && !d.Lead.Paired && !p.Is(i+1, lex.Determiner|lex.Pronoun) && !p.Is(i-1, lex.Purpose)
		d.series(&p, i, true)
	case own && !p.Is(i-1, lex.Purpose):
		d.Acts = append(d.Acts, Act{Clause: p.clause(i)})
		d.series(&p, i, false)
	}
	d.list(&p, i)
}

// series takes the verbs that "and", "or" or a comma join to the one at first.
func (d *Description) series(p *Passage, first int, leading bool) {
	previous, shares := first, leading
	for j := first + 1; j < min(len(p.Tokens), first+longestSentence); j++ {
		t := &p.Tokens[j]
		// What follows these may be anyone's doing.
		if !t.Aside && (t.Is(lex.Negation) || t.Gap == lex.Colon || t.Is(lex.Subordinator) && !t.Is(lex.Condition) || onlyVerb(t) && p.Is(j-1, lex.Purpose)) {
			return
		}
		if joins, adjacent := p.joins(first, previous, j); joins {
			previous, shares = j, shares && adjacent
			act := Act{p.clause(j), shares}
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
	// With no article after it, it could be one more noun in a list.
	hasObject := p.attached(j+1) && !p.Is(j+1, lex.Conjunction|lex.Of)
	stores := t.Is(lex.Stores) && !t.Is(lex.Thing) && conjoined
	return t.Form == p.Tokens[first].Form && (adjacent || hasObject && (onlyVerb(t) && !t.Foreign || stores)), adjacent
}

// list takes the operations of a list item whose verb is at the given place, and
// those after a colon or in brackets, as in "Manage keys: list, create or revoke".
func (d *Description) list(p *Passage, verb int) {
	listing := p.Tokens[0].Gap == lex.Bullet && verb < len(p.Tokens)
	for j := 0; j < min(len(p.Tokens), longestSentence) && !p.Is(j, lex.Negation); j++ {
		t := &p.Tokens[j]
		opens := t.Gap == lex.Colon || t.Aside || p.Is(j-1, lex.Purpose|lex.Subordinator)
		listing = listing || opens && (p.Is(verb, lex.Manages) || p.Is(j-1, lex.ModeParameter))
		if listing && t.IsVerb() && t.Form != lex.Past && !t.Is(lex.Thing) && (j == verb || opens || p.inList(j)) && len(d.Listed) < mostValues {
			d.Listed = append(d.Listed, p.clause(j))
		}
	}
}

// unspacedLead reads a sentence of Chinese, Japanese or Korean, and reports
// whether it was one. Their verbs double as nouns and no spaces mark the words,
// so a verb is firm only where the language puts its main verb.
func (p *Passage) unspacedLead() (lead Clause, unspaced bool) {
	script := lex.Latin
	for i := range p.Tokens {
		script = max(script, p.Tokens[i].Script)
	}
	if script == lex.Latin || p.Tokens[0].Script == lex.Latin && p.canAct(0) && p.Tokens[0].Weight == lex.Firm {
		return lead, false
	}
	for i := range p.Tokens {
		// A verb before 的, or after 已 or 是否, describes a noun.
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
