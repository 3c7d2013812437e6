package grammar

import (
	"cmp"
	"slices"
	"strings"

	lex "github.com/mcpsurvey/mcpsurvey/grading/internal/derive/lexicon"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// maxDocumented is how many of a tool's parameters are looked up in its docstring.
const maxDocumented = 16

// Parameter is one parameter of a tool's input schema, with its name and description parsed.
type Parameter struct {
	*manifest.Parameter
	// Top is true if the parameter is not nested in another. Needed is true if it is also
	// required.
	Top, Needed bool
	// Words are the words of the parameter's name. Last holds the classes of the last word,
	// and Modifiers those of the words before it.
	Words           Passage
	Last, Modifiers lex.Class
	// Text is the parameter's description, and Gist is the first sentence of that. Parameter
	// descriptions are most of a tool's text, so to save time both are left empty unless the
	// parameter's name suggests that they matter.
	Text, Gist Passage
	// Operations are the verbs among the parameter's allowed values, if it looks as though it
	// selects an operation.
	Operations []Clause
}

// Quote returns a quotation of the parameter's name.
func (p *Parameter) Quote() evidence.Quote {
	return evidence.Quote{Where: evidence.InSchema, Path: p.Path, Text: head(p.Name, maxNameBytes)}
}

// FreeText reports whether the caller may put any text in the parameter.
func (p *Parameter) FreeText() bool {
	return len(p.Enum) == 0 && (p.Type == "" || strings.Contains(p.Type, "string"))
}

// About returns the word classes of the parameter's name and of the first sentence of its
// description.
func (p *Parameter) About() lex.Class { return p.Words.Classes | p.Gist.Classes }

func (p *Parser) parameters(all []manifest.Parameter, docstring string) {
	t, top := &p.tool, 0
	// Some frameworks wrap the real parameters in a single object, which is skipped.
	if len(all) > 1 && strings.HasPrefix(all[1].Path, all[0].Path+".") && strings.HasPrefix(all[len(all)-1].Path, all[0].Path+".") {
		all, top = all[1:], 1
	}
	for i := range all {
		f, described := Parameter{Parameter: &all[i], Top: all[i].Depth == top}, &all[i]
		if list, isItem := strings.CutSuffix(f.Path, "[]"); isItem {
			// The item of an array uses the array's description, and is required if the array
			// is.
			if j, found := slices.BinarySearchFunc(all[:i], list, func(p manifest.Parameter, path string) int { return cmp.Compare(p.Path, path) }); found {
				described = &all[j]
			}
		}
		if f.Needed = f.Top && described.Required; f.Depth > top+1 {
			continue
		}
		text, where := cmp.Or(described.Description, f.Description), evidence.InSchema
		if text == "" && f.Top && i < maxDocumented {
			text, where = documented(docstring, f.Name), evidence.InDescription
		}
		if p.parameter(&f, text, where); f.Top {
			t.Inputs |= f.Words.Classes
		}
		if f.Top && f.Last.Has(lex.ModeParameter) && len(f.Words.Tokens) == 1 {
			p.documentedModes(&f, docstring)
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
	outsideFlag := f.Type == "boolean" && f.Words.Classes.Has(lex.Anywhere)
	tellingText := f.Top && (strings.Contains(head(text, 100), "URL") || strings.Contains(head(text, maxParameterBytes), "verwrit"))
	if f.Words.Classes.Has(telling) || outsideFlag || tellingText {
		if f.Text = p.prose(where, head(text, maxParameterBytes)); where == evidence.InSchema {
			f.Text.path = f.Path
		}
		f.Gist = f.Text.part(0, f.Text.sentenceEnd(0))
	}
	if f.Words.Classes.Has(lex.ModeParameter) || len(f.Enum) > 0 && !f.Top && p.inBatch(f) {
		p.operations(f)
	}
}

// inBatch reports whether a parameter names the type of each step in a batch, as
// operations[].type does.
func (p *Parser) inBatch(f *Parameter) bool {
	list, isType := strings.CutSuffix(f.Path, "[].type")
	return isType && p.identifier(evidence.InSchema, list).Classes.Has(lex.ModeParameter)
}

// operations finds the verbs among the parameter's enum values. If it has no enum, it looks
// for a list of verbs in the parameter's description.
func (p *Parser) operations(f *Parameter) {
	for _, value := range f.Enum[:min(len(f.Enum), maxValues)] {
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
