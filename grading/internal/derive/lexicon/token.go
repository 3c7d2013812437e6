package lexicon

import (
	"bytes"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// Form is a word's inflection.
type Form uint8

// The inflections. A word translated from another language always counts as Plain.
const (
	Plain Form = iota
	// Third is a verb's third person or a noun's plural.
	Third
	Gerund
	Past
)

// Gap is the strongest punctuation before a token.
type Gap uint8

// The gaps, weakest first.
const (
	Space Gap = iota
	Hyphen
	Slash
	Comma
	// Colon stands for a colon, a dash, or the end of a bracketed label.
	Colon
	Sentence
	// Bullet marks the start of a list item, which also starts a sentence.
	Bullet
)

// Script is a family of writing systems that share a word order.
type Script uint8

const (
	// Latin stands for every script that puts spaces between words.
	Latin Script = iota
	// Han is Chinese, or the Chinese characters of Japanese.
	Han
	// VerbLast is Japanese kana and Korean.
	VerbLast
)

// WordID identifies a word, whether or not the vocabulary knows it. The model's weights are
// keyed by it.
type WordID uint32

// idOf returns the FNV-1a hash of a word. It is written out because hash/fnv would allocate
// for every word of every tool.
func idOf[T string | []byte](word T) WordID {
	id := WordID(2166136261)
	for i := range len(word) {
		id = (id ^ WordID(word[i])) * 16777619
	}
	return id
}

// Token is a word, or a phrase that acts as one.
type Token struct {
	word, base *entry

	Class Class
	// Word is the same for every form and translation of a word.
	Word WordID
	// Start and End are byte offsets. PhraseEnd is the end of the longest phrase
	// that starts here and gave the token a class.
	Start, End, PhraseEnd int32

	// Effect and Weight are zero unless the word can be a verb.
	Effect evidence.Effect
	Weight Weight
	Form   Form
	Gap    Gap
	Script Script
	// Aside is true for a token inside brackets or quotation marks.
	Aside bool
	// Symbol is true for an identifier, an address or a number, as opposed to a word.
	Symbol  bool
	Foreign bool
}

// Is reports whether the token has any of the classes.
func (t *Token) Is(some Class) bool { return t.Class&some != 0 }

// IsVerb reports whether the word can be a verb.
func (t *Token) IsVerb() bool { return t.Effect != evidence.UnknownEffect }

// Same reports whether two tokens are forms of one known word.
func (t *Token) Same(other *Token) bool { return t.base != nil && t.base == other.base }

// mean gives the token the meaning of a vocabulary entry.
func (t *Token) mean(e *entry) {
	t.base, t.Word, t.Effect, t.Weight = e, e.id, e.effect, e.weight
	t.Class |= e.class
}

// translate gives a foreign word the meaning of its English translation. An English noun such
// as "file" can also be a verb, but the foreign word for it cannot, so the meaning as a verb
// is dropped.
func (t *Token) translate(e *entry) {
	t.mean(e)
	if t.Foreign = true; t.Is(Thing) {
		t.Effect, t.Weight = evidence.UnknownEffect, 0
	}
}

// look copies what the vocabulary says about a word into t. The word must already be in lower
// case and without accents, and look may overwrite its bytes.
func (l *Lexicon) look(t *Token, word []byte) {
	t.Word = idOf(bytes.TrimSuffix(word, []byte("s")))
	if t.word = l.words[string(word)]; t.word != nil {
		t.mean(t.word)
		if t.IsVerb() || t.Is(grammar) {
			return
		}
	}
	if t.word == nil || t.Class == 0 {
		if e := l.foreign[string(word)]; e != nil {
			t.translate(e)
			return
		}
	}
	if len(word) > 4 && bytes.HasSuffix(word, []byte("ly")) && t.word == nil {
		t.Class |= Opener
		return
	}
	redoes := t.word == nil && l.redoes(word)
	if e, form := l.stem(word); e != nil {
		t.mean(e)
		t.Form = form
	} else if redoes {
		t.Effect, t.Weight, t.Class = evidence.Modify, Vague, t.Class|Noun
	}
}

// redoes reports whether a word is "re" or "un" followed by a verb that writes, such as
// "reassign".
func (l *Lexicon) redoes(word []byte) bool {
	if len(word) < 6 || string(word[:2]) != "re" && string(word[:2]) != "un" {
		return false
	}
	e := l.words[string(bytes.TrimSuffix(word[2:], []byte("s")))]
	return e != nil && e.effect.Writes() && !e.effect.Destroys() && e.weight >= Vague
}

// stem removes a regular English ending, and returns the entry of the base word, if it is
// known, and the form that the ending shows.
func (l *Lexicon) stem(word []byte) (*entry, Form) {
	n := len(word)
	switch {
	case n < 4:
		return nil, Plain
	case string(word) == "written":
		return l.words["write"], Past
	case word[n-1] == 's' && word[n-2] != 's':
		if e := l.words[string(word[:n-1])]; e != nil || word[n-2] != 'e' {
			return e, Third
		}
		if word[n-3] == 'i' {
			word[n-3] = 'y'
		}
		return l.words[string(word[:n-2])], Third
	case word[n-1] == 'd' && word[n-2] == 'e':
		if word[n-3] == 'i' {
			word[n-3] = 'y'
		}
		return l.verbStem(word, n-2), Past
	case n > 4 && string(word[n-3:]) == "ing":
		return l.verbStem(word, n-3), Gerund
	}
	return nil, Plain
}

// verbStem finds the verb whose stem is word[:n]. It tries the stem with a final "e"
// (delet-ing), the stem itself (add-ing), and the stem without a doubled last letter
// (dropp-ing).
func (l *Lexicon) verbStem(word []byte, n int) *entry {
	word[n] = 'e'
	for _, stem := range [...][]byte{word[:n+1], word[:n], word[:n-1]} {
		if len(stem) < n && word[n-1] != word[n-2] {
			break
		}
		if e := l.words[string(stem)]; e != nil && (e.effect != evidence.UnknownEffect || e.class.Has(Opener)) {
			return e
		}
	}
	return nil
}

// joinPhrases finds the vocabulary's phrases in tokens. A phrase that acts as one word is
// merged into one token, in place. Any other phrase adds its classes to its first token.
func joinPhrases(tokens []Token) []Token {
	out := tokens[:0]
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		t.PhraseEnd = t.End
		var longest phrase
		for k, e := range [...]*entry{t.word, t.base} {
			if e == nil || k == 1 && e == t.word {
				continue
			}
			for _, p := range e.phrases {
				switch {
				case !p.follows(tokens[i+1:]):
				case !p.meaning.joins():
					t.Class |= p.meaning.class
					t.PhraseEnd = max(t.PhraseEnd, tokens[i+len(p.rest)].End)
				case len(p.rest) >= len(longest.rest):
					longest = p
				}
			}
		}
		if longest.meaning != nil {
			// The merged token keeps the topic classes of its words, but not their grammatical
			// classes or their classes as verbs.
			const topics = ^(Report - 1) &^ CodeParameter
			t.Class &= topics
			for range longest.rest {
				i++
				t.Class = t.Class&^Report | tokens[i].Class&topics
			}
			t.word, t.End, t.PhraseEnd = longest.meaning, tokens[i].End, max(t.PhraseEnd, tokens[i].End)
			t.mean(longest.meaning)
		}
		out = append(out, t)
	}
	return out
}

// follows reports whether tokens start with the remaining words of the phrase.
func (p phrase) follows(tokens []Token) bool {
	if len(tokens) < len(p.rest) {
		return false
	}
	for i, e := range p.rest {
		if t := &tokens[i]; t.Gap > Hyphen || t.word != e && (t.base != e || t.Form != Third && !t.Foreign) {
			return false
		}
	}
	return true
}
