package model

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/grammar"
	lex "github.com/mcpsurvey/mcpsurvey/grading/internal/derive/lexicon"
)

// These limit how much of a tool the model weighs. The rules read beyond them.
const (
	maxSentences  = 6
	maxWords      = 40
	maxParameters = 24
)

// field names the part of a tool that a feature comes from, so that a word in the name and the
// same word in the description are different features.
type field uint32

const (
	always field = iota
	nameWord
	nameFirst
	nameLast
	namePair
	nameVerb
	nameVerbKind
	nameObject
	nameClass
	leadVerb
	leadVerbKind
	leadObject
	openingFirst
	openingWord
	openingPair
	openingClass
	laterWord
	laterClass
	verbKinds
	actKind
	parameterWord
	parameterName
	parameterClass
	parameterGist
	parameterGistClass
	operationKind
	siblingWord
	siblingClass
	shape
)

// Reader applies models to one tool after another, reusing its buffers.
type Reader struct {
	// keys identify the tool's features, which are the things about it that a model can weigh.
	// For each, quotes has the text that it came from, or nothing if it cannot be quoted.
	keys   []uint32
	quotes []string
	// seen is an open-addressed set of the keys, which keeps out duplicates.
	seen [2048]uint32
	// quotable holds those features of the tool just scored that can be quoted as evidence.
	quotable []weighed
}

func key(f field, a, b uint32) uint32 {
	h := (uint64(f)<<32|uint64(a))*0x9E3779B97F4A7C15 ^ uint64(b)*0xC2B2AE3D27D4EB4F
	h = (h ^ h>>29) * 0xBF58476D1CE4E5B9
	return max(uint32(h>>32), 1) // Zero marks an empty slot.
}

func (r *Reader) add(f field, a, b uint32, words string) {
	if len(r.keys) == len(r.seen)/2 {
		return
	}
	k := key(f, a, b)
	slot := k % uint32(len(r.seen))
	for ; r.seen[slot] != 0; slot = (slot + 1) % uint32(len(r.seen)) {
		if r.seen[slot] == k {
			return
		}
	}
	r.seen[slot] = k
	r.keys, r.quotes = append(r.keys, k), append(r.quotes, words)
}

// id identifies a word for the model. "Deleted" and "deleting" get different ids from
// "delete", since those forms seldom describe what the tool itself does.
func id(t *lex.Token) uint32 {
	if t.Form >= lex.Gerund {
		return uint32(t.Word) + uint32(t.Form)
	}
	return uint32(t.Word)
}

// kind identifies a verb by its effect and weight alone. With it, a rare verb shares the
// model's weights with the common verbs of the same kind.
func kind(c *grammar.Clause) uint32 {
	k := uint32(c.Effect)<<4 | uint32(c.Weight)<<1
	if c.MayBeNoun {
		k++
	}
	return k
}

// classes adds a feature for each word class in all, apart from the grammatical classes.
func (r *Reader) classes(f field, of uint32, all lex.Class) {
	for all &^= lex.Stores - 1; all != 0; all &= all - 1 {
		r.add(f, of, uint32(bits.TrailingZeros64(uint64(all))), "")
	}
}

func (r *Reader) words(single, pair field, p *grammar.Passage) {
	for i := range p.Tokens[:min(len(p.Tokens), maxWords)] {
		t := &p.Tokens[i]
		if t.Word == 0 || t.Is(lex.Determiner) && pair == always {
			continue
		}
		r.add(single, id(t), 0, quotableSpan(p, i, i))
		if i > 0 && pair != always && p.Tokens[i-1].Word != 0 {
			r.add(pair, id(&p.Tokens[i-1]), id(t), quotableSpan(p, i-1, i))
		}
	}
}

// quotableSpan returns the words from first to last, for quoting as evidence. It returns "" if they
// start or end with a small word such as "the", which would make a puzzling quotation. The
// feature is weighed either way.
func quotableSpan(p *grammar.Passage, first, last int) string {
	const small = lex.Determiner | lex.Pronoun | lex.Preposition | lex.Purpose | lex.Of | lex.Conjunction | lex.Be
	if p.Is(first, small) || p.Is(last, small) {
		return ""
	}
	return p.Span(first, last)
}

func (r *Reader) clause(verb, verbKind, object field, c *grammar.Clause) {
	r.add(verbKind, kind(c), 0, c.Text)
	if c.Found() {
		r.add(verb, uint32(c.Verb.Word), 0, c.Text)
		r.add(object, uint32(c.Verb.Word), uint32(c.Head.Word), c.Text)
		r.add(object, uint32(c.Effect), uint32(c.Head.Word), c.Text)
		r.classes(verbKind, 1<<16|uint32(c.Effect), c.Head.Class)
		r.classes(verbKind, 2<<16|uint32(c.Effect), c.Target)
		r.classes(verbKind, 3<<16, c.Destination)
	}
}

// Features returns the keys of a tool's features. The slice is valid until the next call.
func (r *Reader) Features(t *grammar.Tool) []uint32 {
	r.keys, r.quotes = r.keys[:0], r.quotes[:0]
	clear(r.seen[:])
	r.add(always, 0, 0, "")
	r.clause(nameVerb, nameVerbKind, nameObject, &t.NameVerb)
	r.clause(leadVerb, leadVerbKind, leadObject, &t.Lead)
	r.add(verbKinds, kind(&t.NameVerb), kind(&t.Lead), "")
	r.add(actKind, kind(&t.NameJoined), 2, t.NameJoined.Text)
	r.words(nameWord, namePair, &t.Name)
	r.classes(nameClass, 0, t.Name.Classes)
	if last := len(t.Name.Tokens) - 1; last >= 0 {
		r.add(nameFirst, id(&t.Name.Tokens[0]), 0, t.Name.Spelling(0))
		r.add(nameLast, id(&t.Name.Tokens[last]), 0, t.Name.Spelling(last))
		r.add(shape, 0, uint32(t.Name.Tokens[last].Form), "")
	}
	r.description(t)
	r.parameters(t)
	for _, word := range t.Siblings.Common[:min(len(t.Siblings.Common), maxWords)] {
		r.add(siblingWord, uint32(word), 0, "")
	}
	r.classes(siblingClass, 0, t.Siblings.Mostly)
	return r.keys
}

func (r *Reader) description(t *grammar.Tool) {
	if len(t.Opening.Tokens) > 0 {
		r.add(openingFirst, id(&t.Opening.Tokens[0]), 0, quotableSpan(&t.Opening, 0, 0))
	}
	r.words(openingWord, openingPair, &t.Opening)
	r.classes(openingClass, 0, t.Opening.Classes)
	for i := 1; i < min(len(t.Sentences), maxSentences); i++ {
		r.words(laterWord, always, &t.Sentences[i])
		r.classes(laterClass, 0, t.Sentences[i].Classes&(lex.Limit|lex.Loss|lex.Overwrite|lex.Web|lex.Code|lex.SQL))
	}
	for i := range t.Acts {
		act, shares := &t.Acts[i], uint32(0)
		if act.SharesObject {
			shares = 1
		}
		r.add(actKind, kind(&act.Clause), shares, act.Text)
	}
	for i := range t.Listed {
		r.add(actKind, kind(&t.Listed[i]), 3, t.Listed[i].Text)
	}
}

func (r *Reader) parameters(t *grammar.Tool) {
	for i := range t.Parameters {
		p := &t.Parameters[i]
		for j := range p.Operations {
			r.add(operationKind, kind(&p.Operations[j]), 0, p.Operations[j].Text)
		}
		if len(p.Operations) > 0 {
			worst := slices.MaxFunc(p.Operations, func(a, b grammar.Clause) int { return cmp.Compare(a.Effect, b.Effect) })
			r.add(operationKind, uint32(worst.Effect), 1, worst.Text)
		}
	}
	count := 0
	for i := 0; i < len(t.Parameters) && count < maxParameters; i++ {
		p, name, needed := &t.Parameters[i], uint32(0), uint32(0)
		// A parameter that selects among listed operations is described by those operations,
		// so its name is left out.
		if !p.Top || len(p.Operations) > 0 && len(p.Enum) > 0 {
			continue
		}
		if count++; p.Needed {
			needed = 1
		}
		for j := range p.Words.Tokens {
			name = key(parameterName, name, uint32(p.Words.Tokens[j].Word))
			r.add(parameterWord, uint32(p.Words.Tokens[j].Word), 0, p.Quote().Text)
		}
		r.add(parameterName, name, needed, p.Quote().Text)
		r.classes(parameterClass, needed, p.Last)
		if p.Words.Classes.Has(lex.URL | lex.Host | lex.CodeParameter | lex.Path | lex.QueryParameter) {
			r.words(parameterGist, always, &p.Gist)
			r.classes(parameterGistClass, uint32(p.Last&(lex.URL|lex.Host)>>32), p.Gist.Classes)
		}
	}
}
