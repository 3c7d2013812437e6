// Package grammar finds the verbs in a tool's text, and what each acts on. It
// draws no conclusion about the tool: the rules and the model do.
package grammar

import (
	"strings"
	"unicode/utf8"

	lex "github.com/mcpsurvey/mcpsurvey/grading/internal/derive/lexicon"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Only so many bytes of each text are read, which bounds the work on one tool
// by its number of parameters.
const (
	longestName        = 256
	longestDescription = 8 << 10
	longestParameter   = 400
	mostValues         = 256
)

// Text is all that may be known of a tool. It has no place for annotations.
type Text struct {
	Name        string
	Description string
	// Parameters are sorted by path.
	Parameters []manifest.Parameter
}

// Tool is a Text, parsed. It is valid until its Parser is used again.
type Tool struct {
	// Name is without Prefix, a product's name that is also a verb.
	Name   Passage
	Prefix string
	// NameVerb is the name's own verb, and NameJoined the "create" of get_or_create.
	NameVerb, NameJoined Clause
	Description
	Parameters []Parameter
	// Inputs holds the classes of the top-level parameters' names.
	Inputs lex.Class
}

// About returns the classes of the name and of the description's opening.
func (t *Tool) About() lex.Class { return t.Name.Classes | t.Opening.Classes }

// Parser parses one tool after another, reusing its buffers.
type Parser struct {
	lexicon *lex.Lexicon
	// tokens holds those of the current tool, and scratch those of one text.
	tokens, scratch []lex.Token
	tool            Tool
}

// NewParser returns a parser that knows the lexicon's words.
func NewParser(lexicon *lex.Lexicon) *Parser { return &Parser{lexicon: lexicon.Cached()} }

// Parse reads one of the tools that siblings was made from.
func (p *Parser) Parse(text *Text, siblings *Siblings) *Tool {
	t := &p.tool
	p.tokens = p.tokens[:0]
	*t = Tool{Parameters: t.Parameters[:0], Description: Description{Sentences: t.Sentences[:0], Acts: t.Acts[:0], Listed: t.Listed[:0]}}
	description := head(text.Description, longestDescription)
	t.read(p.prose(evidence.InDescription, description))
	t.Name = p.identifier(evidence.InName, text.Name)
	if len(t.Name.Tokens) > 1 && t.Name.Tokens[1].IsVerb() && siblings.isPrefix(t.Name.Tokens[0].Word) {
		t.Prefix, t.Name = t.Name.Quote(0, 0).Text, t.Name.part(1, len(t.Name.Tokens))
	}
	t.NameVerb, t.NameJoined = t.Name.command(&t.Lead)
	p.parameters(text.Parameters, description)
	return t
}

func (p *Parser) identifier(where, name string) Passage {
	name = head(name, longestName)
	p.scratch = p.lexicon.Name(p.scratch, name)
	return p.keep(where, name)
}

func (p *Parser) prose(where, text string) Passage {
	p.scratch = p.lexicon.Text(p.scratch, text)
	return p.keep(where, text)
}

func (p *Parser) keep(where, source string) Passage {
	start := len(p.tokens)
	p.tokens = append(p.tokens, p.scratch...)
	all := Passage{lexicon: p.lexicon, where: where, source: source, Tokens: p.tokens}
	return all.part(start, len(p.tokens))
}

// head returns at most limit bytes of s, and no part of a character.
func head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for n := 0; n < utf8.UTFMax-1 && !utf8.RuneStart(s[limit]); n++ {
		limit--
	}
	return s[:limit]
}

// oneLine keeps a quotation that runs over a line break to one line.
func oneLine(s string) string {
	if strings.ContainsAny(s, "\n\t") {
		return strings.Join(strings.Fields(s), " ")
	}
	return s
}
