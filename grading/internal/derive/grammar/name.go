package grammar

import lex "github.com/mcpsurvey/mcpsurvey/grading/internal/derive/lexicon"

// command reads an identifier, such as a tool's name, as a command whose verb comes first or
// last. own is that verb's clause, and joined is a second verb joined to it, as in
// get_or_create. If several words could be the verb, the description's leading verb helps to
// choose.
func (p *Passage) command(lead *Clause) (own, joined Clause) {
	verb := p.commandVerb(lead)
	if verb < 0 {
		return own, joined
	}
	own = p.clauseInName(verb)
	t := &p.Tokens[verb]
	// In deploy_status and funding_rate, the first word modifies a noun for information and is
	// not a verb.
	informs := verb+1 < len(p.Tokens) && own.Head.Is(lex.Report) && t.Is(lex.Thing) || own.Head.Is(lex.Advice) && t.Is(lex.Noun)
	own.MayBeNoun = !own.Paired && (t.Is(lex.Thing) || informs || t.Form == lex.Third)
	for i := verb + 2; i < len(p.Tokens); i++ {
		// This accepts "create" in get_or_create as a second verb, but not "end" in
		// get_start_and_end_time.
		next := &p.Tokens[i]
		likelyVerb := i == verb+2 || onlyVerb(next) || next.Is(lex.Stores)
		if p.Is(i-1, lex.Conjunction) && p.canAct(i) && next.Form == lex.Plain && likelyVerb {
			if c := p.clauseInName(i); c.Effect > joined.Effect {
				joined, joined.Quote = c, p.Quote(verb, p.phraseEnd(i+1)-1)
			}
		}
	}
	return own, joined
}

// clauseInName reads a verb with the object after it or, if it stands last, before it.
func (p *Passage) clauseInName(verb int) Clause {
	if verb == 0 || p.mainNoun(0, len(p.Tokens)) != verb {
		return p.clause(verb)
	}
	c := p.clauseOn(verb, 0, verb)
	c.Quote = p.Quote(verb-1, verb)
	return c
}

// commandVerb returns the index of the word that is most likely the identifier's verb, or -1
// if there is none.
func (p *Passage) commandVerb(lead *Clause) int {
	best, bestScore := -1, 0
	for i := range p.Tokens {
		t := &p.Tokens[i]
		// In time_to_close and how_to_delete, the verb after "to" is not something that the
		// tool does.
		if t.Is(lex.Preposition|lex.Subordinator|lex.Negation) && best >= 0 || t.Is(lex.Subordinator) && p.Is(i+1, lex.Purpose) {
			break
		}
		inflected := t.Form != lex.Plain && (i > 0 || t.Form != lex.Third || t.Is(lex.Noun|lex.Thing))
		if !p.canAct(i) || inflected {
			continue
		}
		if best < 0 && onlyVerb(t) && t.Form == lex.Plain {
			return i
		}
		if score := p.verbScore(i, best, lead); score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

// verbScore rates how likely the word at i is to be the identifier's verb. A word scores more
// if it can only be a verb, if it comes early, and if the description agrees with it.
func (p *Passage) verbScore(i, best int, lead *Clause) int {
	t, score := &p.Tokens[i], 8
	switch {
	case t.Is(lex.Thing), t.Form == lex.Third:
		score = 2
	case t.Weight < lex.Firm:
		score = 5
	case t.Is(lex.Noun):
		score = 6
	}
	switch {
	case i == 0:
		score += 2
	case best < 0:
		score++
	case i+1 < len(p.Tokens) && !p.Is(best, lex.Thing):
		// A word between a verb and a noun is usually a modifier, like "delete" in
		// list_delete_markers.
		score -= 2
	}
	switch effect := p.clauseInName(i).Effect; {
	case lead.Weight < lex.Vague:
	case t.Same(&lead.Verb) && !lead.MayBeNoun:
		score += 7
	case effect == lead.Effect:
		score += 4
	case effect.Writes() == lead.Effect.Writes():
		score += 3
	}
	return score
}
