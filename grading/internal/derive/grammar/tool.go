// Package grammar finds the verbs in a tool's text and the object of each. It draws no
// conclusion about the tool, which is left to the rules and the model.
package grammar

import (
	"iter"
	"strings"
	"unicode/utf8"

	lex "github.com/mcpsurvey/mcpsurvey/grading/internal/derive/lexicon"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// These limit how much of each text is read, so that the work on one tool grows only with its
// number of parameters.
const (
	maxNameBytes        = 256
	maxDescriptionBytes = 8 << 10
	maxParameterBytes   = 400
	maxValues           = 256
)

// Text holds the parts of a tool that may be read. It deliberately has no field for
// annotations.
type Text struct {
	Name        string
	Description string
	// Parameters are sorted by path.
	Parameters []manifest.Parameter
}

// Tool is a parsed Text. It is valid only until its Parser is used again.
type Tool struct {
	// Name is the tool's name without Prefix. Prefix is a product's name that starts the name
	// and could be mistaken for a verb.
	Name   Passage
	Prefix string
	// NameVerb is the main verb of the name. NameJoined is a second verb, such as "create" in
	// get_or_create.
	NameVerb, NameJoined Clause
	Description
	Parameters []Parameter
	// Inputs holds the classes of the top-level parameters' names.
	Inputs   lex.Class
	Siblings *Siblings
}

// About returns the classes of the name and of the description's opening.
func (t *Tool) About() lex.Class { return t.Name.Classes | t.Opening.Classes }

// Parser parses one tool after another, reusing its buffers.
type Parser struct {
	lexicon *lex.Lexicon
	// tokens holds all the tokens of the current tool. scratch holds those of the text that is
	// being split.
	tokens, scratch []lex.Token
	tool            Tool
}

// NewParser returns a parser that knows the lexicon's words.
func NewParser(lexicon *lex.Lexicon) *Parser { return &Parser{lexicon: lexicon.Cached()} }

// Parse parses the tools of one server, one at a time. Each is valid only until the next.
func (p *Parser) Parse(tools []Text) iter.Seq[*Tool] {
	return func(yield func(*Tool) bool) {
		siblings := p.siblings(tools)
		for i := range tools {
			if !yield(p.parse(&tools[i], siblings)) {
				return
			}
		}
	}
}

func (p *Parser) parse(text *Text, siblings *Siblings) *Tool {
	t := &p.tool
	p.tokens = p.tokens[:0]
	*t = Tool{Siblings: siblings, Parameters: t.Parameters[:0], Description: Description{Sentences: t.Sentences[:0], Acts: t.Acts[:0], Listed: t.Listed[:0]}}
	description := head(text.Description, maxDescriptionBytes)
	t.read(p.prose(evidence.InDescription, description))
	t.Name = p.identifier(evidence.InName, text.Name)
	if siblings.isPrefix(t.Name.Tokens) {
		t.Prefix, t.Name = t.Name.Quote(0, 0).Text, t.Name.part(1, len(t.Name.Tokens))
	}
	t.NameVerb, t.NameJoined = t.Name.command(&t.Lead)
	p.parameters(text.Parameters, description)
	return t
}

func (p *Parser) identifier(where, name string) Passage {
	name = head(name, maxNameBytes)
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

// head returns at most the first limit bytes of s, without cutting a character in two.
func head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for n := 0; n < utf8.UTFMax-1 && !utf8.RuneStart(s[limit]); n++ {
		limit--
	}
	return s[:limit]
}

// oneLine replaces the line breaks and tabs in a quotation with spaces.
func oneLine(s string) string {
	if strings.ContainsAny(s, "\n\t") {
		return strings.Join(strings.Fields(s), " ")
	}
	return s
}
