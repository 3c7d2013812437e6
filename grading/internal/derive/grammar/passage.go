package grammar

import (
	"slices"
	"strings"
	"unicode"

	lex "github.com/mcpsurvey/mcpsurvey/grading/internal/derive/lexicon"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// Passage is a name or a sentence, split into tokens.
type Passage struct {
	Tokens []lex.Token
	// Classes is the union of the tokens' word classes.
	Classes lex.Class

	lexicon             *lex.Lexicon
	where, path, source string
}

func (p *Passage) part(from, to int) Passage {
	part := *p
	part.Tokens, part.Classes = p.Tokens[from:to], 0
	for i := range part.Tokens {
		part.Classes |= part.Tokens[i].Class
	}
	return part
}

// sentenceEnd returns the end of the sentence that starts at i.
func (p *Passage) sentenceEnd(i int) int {
	for i++; i < len(p.Tokens) && p.Tokens[i].Gap < lex.Sentence; {
		i++
	}
	return min(i, len(p.Tokens))
}

// Spelling returns the token at i exactly as the tool spells it.
func (p *Passage) Spelling(i int) string { return p.source[p.Tokens[i].Start:p.Tokens[i].End] }

// Quote quotes the tokens from first to last.
func (p *Passage) Quote(first, last int) evidence.Quote {
	const maxQuoteBytes = 160
	end := int32(0)
	for i := first; i <= last; i++ {
		end = max(end, p.Tokens[i].PhraseEnd)
	}
	return evidence.Quote{Where: p.where, Path: p.path, Text: oneLine(head(p.source[p.Tokens[first].Start:end], maxQuoteBytes))}
}

// QuoteAround quotes the word at i with a few words on each side. It stops at punctuation.
func (p *Passage) QuoteAround(i int) evidence.Quote {
	first, last := i, i
	for first > max(0, i-4) && p.attached(first) && !p.Tokens[first-1].Aside {
		first--
	}
	for last < i+5 && p.attached(last+1) && !p.Tokens[last+1].Aside && !p.Is(last+1, lex.Conjunction|lex.Subordinator) {
		last++
	}
	for last > i && p.Is(last, lex.Determiner|lex.Preposition|lex.Of|lex.Negation) {
		last--
	}
	return p.Quote(first, last)
}

// Is reports whether there is a token at i, of one of the classes.
func (p *Passage) Is(i int, some lex.Class) bool {
	return i >= 0 && i < len(p.Tokens) && p.Tokens[i].Is(some)
}

// Spells reports whether the token at i is this very word.
func (p *Passage) Spells(i int, word string) bool {
	return i >= 0 && i < len(p.Tokens) && strings.EqualFold(p.Spelling(i), word)
}

// SpellsAny reports whether the token at i is one of the words, with or without a final "s".
func (p *Passage) SpellsAny(i int, words ...string) bool {
	if i < 0 || i >= len(p.Tokens) {
		return false
	}
	spelling := p.Spelling(i)
	singular, isPlural := strings.CutSuffix(spelling, "s")
	return slices.ContainsFunc(words, func(word string) bool {
		return strings.EqualFold(spelling, word) || isPlural && strings.EqualFold(singular, word)
	})
}

// IndexAny returns the position of the first token at or after from that is one of the words, or -1.
func (p *Passage) IndexAny(from int, words ...string) int {
	return p.IndexAnyUpTo(from, len(p.Tokens)-1, words...)
}

// IndexAnyUpTo is like IndexAny, but looks no further than the token at last.
func (p *Passage) IndexAnyUpTo(from, last int, words ...string) int {
	for i := from; i <= last; i++ {
		if p.SpellsAny(i, words...) {
			return i
		}
	}
	return -1
}

// Index returns the position of the first word that has one of the classes and is not negated,
// or -1 if there is none.
func (p *Passage) Index(some lex.Class) int {
	for i := 0; i < len(p.Tokens) && p.Classes.Has(some); i++ {
		if p.Tokens[i].Is(some) && !p.negated(i) {
			return i
		}
	}
	return -1
}

// Find quotes the word that Index finds.
func (p *Passage) Find(some lex.Class) evidence.Quote {
	if i := p.Index(some); i >= 0 {
		return p.Quote(i, i)
	}
	return evidence.Quote{}
}

// ProperName quotes the first unknown, capitalised word after an article, such as "Larkdesk"
// in "a Larkdesk page".
func (p *Passage) ProperName() evidence.Quote {
	for i := 1; i < len(p.Tokens); i++ {
		t, word := &p.Tokens[i], p.Spelling(i)
		capitalised := len(word) > 2 && unicode.IsUpper(rune(word[0])) && unicode.IsLower(rune(word[1]))
		if capitalised && t.Class == 0 && !t.IsVerb() && p.Is(i-1, lex.Determiner) {
			return p.Quote(i, i)
		}
	}
	return evidence.Quote{}
}

// Has reports whether the passage holds some form of a word.
func (p *Passage) Has(word lex.WordID) bool {
	return slices.ContainsFunc(p.Tokens, func(t lex.Token) bool { return t.Word == word })
}

// negated reports whether the word at i is negated. The negation either comes shortly before
// it with no punctuation between, or follows it after a colon, as in "Destructive: no".
func (p *Passage) negated(i int) bool {
	for j := i - 1; j >= max(0, i-5) && p.Tokens[j+1].Gap < lex.Comma; j-- {
		if p.Tokens[j].Is(lex.Negation) {
			return true
		}
	}
	return p.Is(i+1, lex.Negation) && p.Tokens[i+1].Gap == lex.Colon
}

// attached reports whether there is a token at i with only a space or a hyphen before it.
func (p *Passage) attached(i int) bool { return i < len(p.Tokens) && p.Tokens[i].Gap <= lex.Hyphen }

// inList reports whether the token at i looks like an item of a list: it follows a comma, a
// slash, a colon, a bullet or a conjunction, or it is the first word in quotation marks or
// brackets.
func (p *Passage) inList(i int) bool {
	t := &p.Tokens[i]
	opensAside := t.Aside && (i == 0 || !p.Tokens[i-1].Aside)
	return t.Gap >= lex.Slash && t.Gap != lex.Sentence || p.Is(i-1, lex.Conjunction) || opensAside
}

// canAct reports whether the token at i could be a verb that says what the tool does. A past
// participle cannot, and nor can "write" in "write-protected".
func (p *Passage) canAct(i int) bool {
	if i >= len(p.Tokens) {
		return false
	}
	t, hyphenated := &p.Tokens[i], i+1 < len(p.Tokens) && p.Tokens[i+1].Gap == lex.Hyphen
	return t.IsVerb() && !t.Aside && t.Form != lex.Past && !hyphenated
}

// onlyVerb reports whether the token is a verb with one meaning and no use as a noun.
func onlyVerb(t *lex.Token) bool { return t.Weight == lex.Firm && !t.Is(lex.Noun|lex.Thing) }

// Span returns the text from token first to token last, exactly as the tool wrote it.
func (p *Passage) Span(first, last int) string {
	return p.source[p.Tokens[first].Start:p.Tokens[last].End]
}
