package grammar

import (
	"cmp"
	"slices"
	"strings"

	lex "github.com/mcpsurvey/mcpsurvey/grading/internal/derive/lexicon"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Docstrings are searched for so many parameters.
const mostDocumented = 16

// Parameter is one place in a tool's input, parsed.
type Parameter struct {
	*manifest.Parameter
	// Top says that it is not nested, and Needed that it is also required.
	Top, Needed bool
	// Words are its name's. Last holds the classes of the last, and Modifiers those of the others.
	Words           Passage
	Last, Modifiers lex.Class
	// Text is its description and Gist that text's first sentence. Both are empty
	// unless the name suggests that they matter, since most of a tool's text is here.
	Text, Gist Passage
	// Operations are the verbs among the values of a parameter that may select one.
	Operations []Clause
}

// Quote points at the parameter by its name.
func (p *Parameter) Quote() evidence.Quote {
	return evidence.Quote{Where: evidence.InSchema, Path: p.Path, Text: head(p.Name, longestName)}
}

// FreeText reports whether the caller may put any text in the parameter.
func (p *Parameter) FreeText() bool {
	return len(p.Enum) == 0 && (p.Type == "" || strings.Contains(p.Type, "string"))
}

// About returns the classes of its name and gist.
func (p *Parameter) About() lex.Class { return p.Words.Classes | p.Gist.Classes }

func (p *Parser) parameters(all []manifest.Parameter, docstring string) {
	t, top := &p.tool, 0
	// Some frameworks put one object around the real parameters.
	if len(all) > 1 && strings.HasPrefix(all[1].Path, all[0].Path+".") && strings.HasPrefix(all[len(all)-1].Path, all[0].Path+".") {
		all, top = all[1:], 1
	}
	for i := range all {
		f, described := Parameter{Parameter: &all[i], Top: all[i].Depth == top}, &all[i]
		if list, isItem := strings.CutSuffix(f.Path, "[]"); isItem {
			// An array's item takes what the array says of it.
			if j, found := slices.BinarySearchFunc(all[:i], list, func(p manifest.Parameter, path string) int { return cmp.Compare(p.Path, path) }); found {
				described = &all[j]
			}
		}
		if f.Needed = f.Top && described.Required; f.Depth > top+1 {
			continue
		}
		text, where := cmp.Or(described.Description, f.Description), evidence.InSchema
		if text == "" && f.Top && i < mostDocumented {
			text, where = documented(docstring, f.Name), evidence.InDescription
		}
		if p.parameter(&f, text, where); f.Top {
			t.Inputs |= f.Words.Classes
		}
		t.Parameters = append(t.Parameters, f)
	}
}

func (p *Parser) parameter(f *Parameter, text, where string) {
	f.Words = p.identifier(evidence.InSchema, f.Name)
	for i := range f.Words.Tokens {
		if word := &f.Words.Tokens[i]; !word.Symbol {
			f.Last, f.Modifiers = word.Class, f.Modifiers|f.Last
		}
	}
	const telling = lex.ModeParameter | lex.CodeParameter | lex.QueryParameter | lex.URL | lex.Host | lex.Path | lex.Output
	if f.Words.Classes.Has(telling) || f.Top && strings.Contains(head(text, 100), "URL") {
		if f.Text = p.prose(where, head(text, longestParameter)); where == evidence.InSchema {
			f.Text.path = f.Path
		}
		f.Gist = f.Text.part(0, f.Text.sentenceEnd(0))
	}
	if f.Words.Classes.Has(lex.ModeParameter) || len(f.Enum) > 0 && !f.Top && p.inBatch(f) {
		p.operations(f)
	}
}

// inBatch recognises operations[].type.
func (p *Parser) inBatch(f *Parameter) bool {
	list, isType := strings.CutSuffix(f.Path, "[].type")
	return isType && p.identifier(evidence.InSchema, list).Classes.Has(lex.ModeParameter)
}

// operations reads the parameter's enum, or else a list in its description.
func (p *Parser) operations(f *Parameter) {
	for _, value := range f.Enum[:min(len(f.Enum), mostValues)] {
		words := p.identifier(evidence.InSchema, value)
		if c, _ := words.command(&Clause{}); c.Found() {
			c.Quote = evidence.Quote{Where: evidence.InSchema, Path: f.Path, Text: oneLine(words.source)}
			f.Operations = append(f.Operations, c)
		}
	}
	for i := 0; i < len(f.Text.Tokens) && len(f.Enum) == 0; i++ {
		if t := &f.Text.Tokens[i]; t.IsVerb() && t.Form == lex.Plain && !t.Is(lex.Opener) && f.Text.inList(i) {
			c := f.Text.clauseOn(i, 0, 0)
			c.MayBeNoun = t.Is(lex.Thing)
			f.Operations = append(f.Operations, c)
		}
	}
}
