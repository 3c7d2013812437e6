package lexicon

// recentWords caches the meaning of recently seen words, keyed by their exact spelling. Most
// words recur across a server's tools, and lower-casing and stemming them is a large part of
// the cost of grading.
type recentWords [4096]struct {
	spelling [15]byte
	length   uint8
	meaning  Token
}

// Cached returns a copy of the lexicon that caches recent words. The copy is faster, but only
// one goroutine may use it.
func (l *Lexicon) Cached() *Lexicon {
	cached := *l
	cached.recent = new(recentWords)
	return &cached
}

// lookUp copies what the vocabulary says about a word into t. It does not change t's position
// in the text or the punctuation before it.
func (l *Lexicon) lookUp(t *Token, word string) {
	var buf [2 * maxWordBytes]byte
	if l.recent == nil || len(word) > len(l.recent[0].spelling) {
		if len(word) <= maxWordBytes {
			l.look(t, fold(buf[:0], word))
		}
		return
	}
	slot := &l.recent[idOf(word)%WordID(len(l.recent))]
	m := &slot.meaning
	if string(slot.spelling[:slot.length]) != word {
		slot.length, *m = uint8(copy(slot.spelling[:], word)), Token{}
		l.look(m, fold(buf[:0], word))
	}
	t.word, t.base, t.Word, t.Class = m.word, m.base, m.Word, m.Class
	t.Effect, t.Weight, t.Form, t.Foreign = m.Effect, m.Weight, m.Form, m.Foreign
}
