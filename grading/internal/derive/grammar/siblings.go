package grammar

import (
	"slices"

	lex "github.com/mcpsurvey/mcpsurvey/grading/internal/derive/lexicon"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// A tool's opening, for its siblings' purposes, is this many bytes of its description.
const longestOpening = 120

// Siblings is what a server's tools show together, whatever their order.
type Siblings struct {
	// Common are the words of their names and openings that many of them share, sorted.
	Common []lex.WordID
	// Mostly holds the classes that a third of them speak of, and Some those that any does.
	Mostly, Some lex.Class

	// following maps a name's first word to the effects of the verbs that come second.
	following map[lex.WordID]map[evidence.Effect]bool
}

// Siblings surveys a server's tools.
func (p *Parser) Siblings(tools []Text) *Siblings {
	s := &Siblings{following: map[lex.WordID]map[evidence.Effect]bool{}}
	type use struct{ tools, last int }
	uses := make(map[lex.WordID]use, min(8*len(tools), 1024))
	var speaking [64]int
	for i := range tools {
		p.tokens = p.tokens[:0]
		name, opening := p.identifier(evidence.InName, tools[i].Name), p.prose(evidence.InDescription, head(tools[i].Description, longestOpening))
		s.notePrefix(name.Tokens)
		for _, passage := range [...]*Passage{&name, &opening} {
			for j := range passage.Tokens {
				word := passage.Tokens[j].Word
				if u := uses[word]; u.last <= i {
					uses[word] = use{u.tools + 1, i + 1}
				}
			}
		}
		for bit := range speaking {
			speaking[bit] += int((name.Classes | opening.Classes) >> bit & 1)
		}
	}
	for bit, count := range speaking {
		if count > 0 {
			s.Some |= 1 << bit
		}
		if count > 0 && 3*count >= len(tools) {
			s.Mostly |= 1 << bit
		}
	}
	for word, u := range uses {
		if word != 0 && u.tools > 1 && 4*u.tools >= len(tools) {
			s.Common = append(s.Common, word)
		}
	}
	slices.Sort(s.Common)
	return s
}

func (s *Siblings) notePrefix(name []lex.Token) {
	if len(name) < 2 || !name[0].IsVerb() || onlyVerb(&name[0]) || name[1].Weight != lex.Firm || name[1].Form != lex.Plain || name[1].Is(lex.Thing) {
		return
	}
	if s.following[name[0].Word] == nil {
		s.following[name[0].Word] = map[evidence.Effect]bool{}
	}
	s.following[name[0].Word][name[1].Effect] = true
}

// isPrefix recognises a verb that is really a product's name by the different
// verbs that follow it, as in deploy_list_sites and deploy_delete_site.
func (s *Siblings) isPrefix(word lex.WordID) bool { return len(s.following[word]) > 1 }
