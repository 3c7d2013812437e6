package grammar

import (
	"slices"

	lex "github.com/mcpsurvey/mcpsurvey/grading/internal/derive/lexicon"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// maxOpeningBytes is how much of each tool's description is read to find what a server's tools
// have in common.
const maxOpeningBytes = 120

// Siblings holds what the tools of one server have in common. It does not depend on their
// order.
type Siblings struct {
	// Common are the words that occur in the name or opening of at least a quarter of the
	// tools, and of at least two. They are sorted.
	Common []lex.WordID
	// Mostly holds the word classes that occur in at least a third of the tools. Some holds
	// those that occur in any.
	Mostly, Some lex.Class

	// following maps the first word of a tool's name to the effects of the verbs that follow
	// that word in the server's names.
	following map[lex.WordID]map[evidence.Effect]bool
	// product is the word that starts every name, if it is followed by reading verbs.
	product lex.WordID
}

func (p *Parser) siblings(tools []Text) *Siblings {
	s := &Siblings{following: map[lex.WordID]map[evidence.Effect]bool{}}
	type use struct{ tools, last int }
	uses := make(map[lex.WordID]use, min(8*len(tools), 1024))
	var speaking [64]int
	firstWords, readersAfterFirst := map[lex.WordID]bool{}, 0
	for i := range tools {
		p.tokens = p.tokens[:0]
		name, opening := p.identifier(evidence.InName, tools[i].Name), p.prose(evidence.InDescription, head(tools[i].Description, maxOpeningBytes))
		if s.notePrefix(name.Tokens); len(name.Tokens) > 1 {
			firstWords[name.Tokens[0].Word] = true
			if next := &name.Tokens[1]; next.Effect == evidence.Read && next.Weight == lex.Firm && next.Form == lex.Plain && len(name.Tokens) > 2 {
				s.product, readersAfterFirst = name.Tokens[0].Word, readersAfterFirst+1
			}
		}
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
	if len(firstWords) > 1 || readersAfterFirst < 3 {
		s.product = 0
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
	if len(name) < 2 {
		return
	}
	mayBeProduct := name[0].IsVerb() && !onlyVerb(&name[0])
	verbFollows := name[1].Weight == lex.Firm && name[1].Form == lex.Plain && !name[1].Is(lex.Thing)
	if !mayBeProduct || !verbFollows {
		return
	}
	if s.following[name[0].Word] == nil {
		s.following[name[0].Word] = map[evidence.Effect]bool{}
	}
	s.following[name[0].Word][name[1].Effect] = true
}

// isPrefix reports whether a name's first word, though a verb, is the product's name. The
// sign is that verbs with different effects follow it, as in deploy_list_sites and
// deploy_delete_site.
func (s *Siblings) isPrefix(name []lex.Token) bool {
	if len(name) < 2 || !name[0].IsVerb() {
		return false
	}
	return name[0].Word == s.product || name[1].IsVerb() && len(s.following[name[0].Word]) > 1
}
