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

// Feature is one thing about a tool that the model can weigh.
type Feature struct {
	Key uint32
	// Words is the tool's text that the feature came from. It is empty for a feature that
	// cannot be quoted.
	Words string
}

// extractor collects the features of one tool, without duplicates.
type extractor struct {
	features []Feature
	// seen is an open-addressed set of the keys in features.
	seen [2048]uint32
}

func key(f field, a, b uint32) uint32 {
	h := (uint64(f)<<32|uint64(a))*0x9E3779B97F4A7C15 ^ uint64(b)*0xC2B2AE3D27D4EB4F
	h = (h ^ h>>29) * 0xBF58476D1CE4E5B9
	return max(uint32(h>>32), 1) // Zero marks an empty slot.
}

func (e *extractor) add(f field, a, b uint32, words string) {
	if len(e.features) == len(e.seen)/2 {
		return
	}
	k := key(f, a, b)
	slot := k % uint32(len(e.seen))
	for ; e.seen[slot] != 0; slot = (slot + 1) % uint32(len(e.seen)) {
		if e.seen[slot] == k {
			return
		}
	}
	e.seen[slot] = k
	e.features = append(e.features, Feature{k, words})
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
func (e *extractor) classes(f field, of uint32, all lex.Class) {
	for all &^= lex.Stores - 1; all != 0; all &= all - 1 {
		e.add(f, of, uint32(bits.TrailingZeros64(uint64(all))), "")
	}
}

func (e *extractor) words(single, pair field, p *grammar.Passage) {
	for i := range p.Tokens[:min(len(p.Tokens), maxWords)] {
		t := &p.Tokens[i]
		if t.Word == 0 || t.Is(lex.Determiner) && pair == always {
			continue
		}
		e.add(single, id(t), 0, quotableSpan(p, i, i))
		if i > 0 && pair != always && p.Tokens[i-1].Word != 0 {
			e.add(pair, id(&p.Tokens[i-1]), id(t), quotableSpan(p, i-1, i))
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

func (e *extractor) clause(verb, verbKind, object field, c *grammar.Clause) {
	e.add(verbKind, kind(c), 0, c.Text)
	if c.Found() {
		e.add(verb, uint32(c.Verb.Word), 0, c.Text)
		e.add(object, uint32(c.Verb.Word), uint32(c.Head.Word), c.Text)
		e.add(object, uint32(c.Effect), uint32(c.Head.Word), c.Text)
		e.classes(verbKind, 1<<16|uint32(c.Effect), c.Head.Class)
		e.classes(verbKind, 2<<16|uint32(c.Effect), c.Target)
		e.classes(verbKind, 3<<16, c.Destination)
	}
}

func (e *extractor) extract(t *grammar.Tool, siblings *grammar.Siblings) []Feature {
	e.features = e.features[:0]
	clear(e.seen[:])
	e.add(always, 0, 0, "")
	e.clause(nameVerb, nameVerbKind, nameObject, &t.NameVerb)
	e.clause(leadVerb, leadVerbKind, leadObject, &t.Lead)
	e.add(verbKinds, kind(&t.NameVerb), kind(&t.Lead), "")
	e.add(actKind, kind(&t.NameJoined), 2, t.NameJoined.Text)
	e.words(nameWord, namePair, &t.Name)
	e.classes(nameClass, 0, t.Name.Classes)
	if last := len(t.Name.Tokens) - 1; last >= 0 {
		e.add(nameFirst, id(&t.Name.Tokens[0]), 0, t.Name.Spelling(0))
		e.add(nameLast, id(&t.Name.Tokens[last]), 0, t.Name.Spelling(last))
		e.add(shape, 0, uint32(t.Name.Tokens[last].Form), "")
	}
	e.description(t)
	e.parameters(t)
	for _, word := range siblings.Common[:min(len(siblings.Common), maxWords)] {
		e.add(siblingWord, uint32(word), 0, "")
	}
	e.classes(siblingClass, 0, siblings.Mostly)
	return e.features
}

func (e *extractor) description(t *grammar.Tool) {
	if len(t.Opening.Tokens) > 0 {
		e.add(openingFirst, id(&t.Opening.Tokens[0]), 0, quotableSpan(&t.Opening, 0, 0))
	}
	e.words(openingWord, openingPair, &t.Opening)
	e.classes(openingClass, 0, t.Opening.Classes)
	for i := 1; i < min(len(t.Sentences), maxSentences); i++ {
		e.words(laterWord, always, &t.Sentences[i])
		e.classes(laterClass, 0, t.Sentences[i].Classes&(lex.Limit|lex.Loss|lex.Overwrite|lex.Web|lex.Code|lex.SQL))
	}
	for i := range t.Acts {
		act, shares := &t.Acts[i], uint32(0)
		if act.SharesObject {
			shares = 1
		}
		e.add(actKind, kind(&act.Clause), shares, act.Text)
	}
	for i := range t.Listed {
		e.add(actKind, kind(&t.Listed[i]), 3, t.Listed[i].Text)
	}
}

func (e *extractor) parameters(t *grammar.Tool) {
	for i := range t.Parameters {
		p := &t.Parameters[i]
		for j := range p.Operations {
			e.add(operationKind, kind(&p.Operations[j]), 0, p.Operations[j].Text)
		}
		if len(p.Operations) > 0 {
			worst := slices.MaxFunc(p.Operations, func(a, b grammar.Clause) int { return cmp.Compare(a.Effect, b.Effect) })
			e.add(operationKind, uint32(worst.Effect), 1, worst.Text)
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
			e.add(parameterWord, uint32(p.Words.Tokens[j].Word), 0, p.Quote().Text)
		}
		e.add(parameterName, name, needed, p.Quote().Text)
		e.classes(parameterClass, needed, p.Last)
		if p.Words.Classes.Has(lex.URL | lex.Host | lex.CodeParameter | lex.Path | lex.QueryParameter) {
			e.words(parameterGist, always, &p.Gist)
			e.classes(parameterGistClass, uint32(p.Last&(lex.URL|lex.Host)>>32), p.Gist.Classes)
		}
	}
}
