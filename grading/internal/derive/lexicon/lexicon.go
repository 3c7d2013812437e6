// Package lexicon holds the vocabulary, and splits names and prose into tokens. Each token
// carries what the vocabulary says about its word. The package draws no conclusion about a
// tool as a whole.
package lexicon

import (
	"slices"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// Weight says how reliably a verb shows its effect when nothing else is known.
type Weight uint8

const (
	// Doubtful verbs, such as "connect", are too ambiguous to confirm a hint or to contradict
	// one.
	Doubtful Weight = iota + 1
	// Vague verbs, such as "generate", count only when the tool has no firm verb.
	Vague
	// Firm verbs, such as "delete", have only one meaning.
	Firm
)

// entry is all that is known of one word or phrase.
type entry struct {
	id     WordID
	class  Class
	effect evidence.Effect
	weight Weight
	// compound marks a noun of several words.
	compound bool
	// verbOf and objectOf list the verb-and-object pairs in which this word is the verb or the
	// object. They are indexes into Lexicon.pairs, in ascending order.
	verbOf, objectOf []int32
	// phrases are those that start with this word.
	phrases []phrase
}

type phrase struct {
	rest    []*entry
	meaning *entry
}

// joins reports whether the words of this phrase are merged into one token. A phrase that is
// not merged only adds its classes to its first word, so that "search" in "web search" can
// still be read as a verb.
func (e *entry) joins() bool {
	return e.compound || e.effect != evidence.UnknownEffect || e.class.Has(grammar) || len(e.verbOf)+len(e.objectOf) > 0
}

// Lexicon is a loaded vocabulary. It is safe for concurrent use, unless it came from Cached.
type Lexicon struct {
	version string
	words   map[string]*entry
	// foreign maps the words of other languages to English ones.
	foreign map[string]*entry
	// maxWordRunes maps a character to the length of the longest known word that starts with
	// it. It is used for scripts that put no spaces between words.
	maxWordRunes map[rune]int
	pairs        []evidence.Effect
	recent       *recentWords
}

// Version returns the built-in vocabulary's version, followed by a hash of the user's files if
// there are any.
func (l *Lexicon) Version() string { return l.version }

// Pair looks up the effect of a verb on this particular object, as in "run a search" or "run a
// script". found is false if the vocabulary has no such pair. A pair that is marked "unclear"
// gives the unknown effect. If several pairs match, the last one wins, so that a user's file
// overrides the built-in ones.
func (l *Lexicon) Pair(verb, object *Token) (effect evidence.Effect, found bool) {
	if verb.base == nil {
		return 0, false
	}
	for _, pair := range slices.Backward(verb.base.verbOf) {
		if object.word != nil && slices.Contains(object.word.objectOf, pair) ||
			object.base != nil && slices.Contains(object.base.objectOf, pair) {
			return l.pairs[pair], true
		}
	}
	return 0, false
}
