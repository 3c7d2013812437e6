package lexicon

// recentWords remembers what words were found to mean, as they were spelt. Most
// words of a server's tools recur, and folding and stemming them is much of the
// cost of grading.
type recentWords [1024]struct {
	spelling [15]byte
	length   uint8
	meaning  Token
}

// Cached returns a faster copy, for use by one goroutine.
func (l *Lexicon) Cached() *Lexicon {
	cached := *l
	cached.recent = new(recentWords)
	return &cached
}

// lookUp fills in what is known of a word, and leaves the token's place as it is.
func (l *Lexicon) lookUp(t *Token, word string) {
	var buf [2 * longestWord]byte
	if l.recent == nil || len(word) > len(l.recent[0].spelling) {
		if len(word) <= longestWord {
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
