// Package lexicon holds the vocabulary and turns names and prose into tokens
// that carry what it knows of each word. It has no opinion on whole tools.
package lexicon

import (
	"slices"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// Weight is how far a verb can be trusted on its own.
type Weight uint8

const (
	// Doubtful verbs, such as "connect", neither confirm nor accuse.
	Doubtful Weight = iota + 1
	// Vague verbs, such as "generate", yield to any firm one.
	Vague
	// Firm verbs, such as "delete", mean one thing.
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
	// verbOf and objectOf index the pairs in which the word stands, ascending.
	verbOf, objectOf []int32
	// phrases are those that start with this word.
	phrases []phrase
}

type phrase struct {
	rest    []*entry
	meaning *entry
}

// joins reports whether a phrase acts as one word. Any other phrase only marks
// its first word, so that "web search" keeps its verb.
func (e *entry) joins() bool {
	return e.compound || e.effect != evidence.UnknownEffect || e.class.Has(grammar) || len(e.verbOf)+len(e.objectOf) > 0
}

// Lexicon is a loaded vocabulary. It is safe for concurrent use, unless it came from Cached.
type Lexicon struct {
	version string
	words   map[string]*entry
	// foreign maps the words of other languages to English ones.
	foreign map[string]*entry
	// longest is the most characters in a foreign word that starts with a given
	// character, for the scripts that are matched without spaces.
	longest map[rune]int
	pairs   []evidence.Effect
	recent  *recentWords
}

// Version is that of the embedded vocabulary, with a hash of any additions.
func (l *Lexicon) Version() string { return l.version }

// Pair returns what a verb does to this object, if a pair says; the effect is
// unknown for a pair that is unclear. Of several pairs the last one stands, so
// that a user's file has the final word.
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
