package syntax

import (
	"strings"

	"github.com/tdewolff/parse/v2/js"
)

// JavaScript outlines a JavaScript, TypeScript or JSON file.
//
// The tokens come from a library's lexer, and this file only groups them. The Go parsers that
// build a whole syntax tree either drop positions or refuse modules and types.
func JavaScript(path, text string) (*File, error) {
	tokens, err := tokenize(text)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path, Text: text,
		Nodes: make([]Node, 1, len(tokens)/2+1), Words: make([]Word, 0, len(tokens)/2), Defs: make([]Def, 0, len(tokens)/8)}
	f.Nodes[Root].End = int32(len(text))
	p := &parser{File: f, tokens: tokens, typed: strings.HasSuffix(path, "ts"), unset: map[string]bool{}}
	if strings.HasSuffix(path, ".json") {
		p.expression(0, len(tokens), Root)
	} else {
		p.statements(0, len(tokens), Root)
	}
	f.index()
	p.bindAssignments()
	return f, nil
}

// A parser groups tokens. Its methods take a range of token indexes, from lo up to but not
// including hi, and the index of the node that holds the range.
type parser struct {
	*File
	tokens []token
	typed  bool
	// depth counts the expressions being read, because arrow functions nest without brackets.
	depth int
	// unset has the names that the file declares at its top level without a value, and
	// assignments has the items that may later give them one.
	unset       map[string]bool
	assignments []Def
}

func (p *parser) kind(i int) js.TokenType {
	if i < 0 || i >= len(p.tokens) {
		return js.ErrorToken
	}
	return p.tokens[i].kind
}

func (p *parser) text(i int) string { return p.Source(p.tokens[i].Span) }

// next returns the index of the token after i, skipping all that the token at i encloses.
func (p *parser) next(i int) int { return max(i, int(p.tokens[i].closer)) + 1 }

// add appends a node that covers the tokens from lo to hi, and returns its index.
func (p *parser) add(kind NodeKind, lo, hi int, parent int32) int32 {
	p.Nodes = append(p.Nodes, Node{Span{p.tokens[lo].Start, p.tokens[hi-1].End}, parent, kind})
	return int32(len(p.Nodes) - 1)
}

// statements reads the contents of a block or a class.
func (p *parser) statements(lo, hi int, parent int32) {
	inClass := p.Nodes[parent].Kind == Class
	for lo < hi {
		end := p.statementEnd(lo, hi, inClass)
		switch {
		case p.kind(lo) == js.SemicolonToken:
		case inClass:
			p.member(lo, end, p.add(Item, lo, end, parent))
		case p.startsCase(lo):
			end = p.switchCase(lo, hi, parent)
		default:
			p.statement(lo, end, parent)
		}
		lo = end
	}
}

func (p *parser) startsCase(i int) bool {
	return p.kind(i) == js.CaseToken || p.kind(i) == js.DefaultToken && p.kind(i+1) == js.ColonToken
}

// switchCase reads consecutive case labels with the statements that they share, and returns
// the index at which they end.
func (p *parser) switchCase(lo, hi int, parent int32) (end int) {
	body := lo
	for body < hi && p.startsCase(body) {
		body = p.statementEnd(body, hi, false)
	}
	for end = body; end < hi && !p.startsCase(end); {
		end = p.next(end)
	}
	branch := p.add(Branch, lo, end, parent)
	p.expression(lo, body, p.add(Test, lo, body, branch))
	p.statements(body, end, branch)
	return end
}

// statementEnd returns the index after the statement, case label or class member that starts
// at lo. An else begins a statement of its own, so each arm of a chain is a separate branch.
func (p *parser) statementEnd(lo, hi int, inClass bool) int {
	isLabel := !inClass && p.startsCase(lo)
	endsAtBrace := inClass || p.isCompound(p.skipModifiers(lo, hi))
	inHeader := false
	for i := lo; i < hi; {
		kind, after := p.kind(i), p.next(i)
		inHeader = kind == js.OpenParenToken && startsHeader(p.kind(i-1)) || inHeader && kind == js.AwaitToken
		isDecorator := p.kind(i-1) == decoratorToken || p.kind(i-2) == decoratorToken
		continues := p.kind(after) == js.CatchToken || p.kind(after) == js.FinallyToken
		switch {
		case isLabel && kind == js.ColonToken, kind == js.SemicolonToken:
			return after
		case inClass && kind == js.EqToken:
			endsAtBrace = false
		case continues || inHeader || isDecorator:
		case endsAtBrace && kind == js.OpenBraceToken && (i == lo || p.opensBlock(i)):
			return after
		case after < hi && p.breaksLine(after):
			return after
		}
		i = after
	}
	return hi
}

// breaksLine reports whether a statement ends before the token at i although it has no semicolon.
func (p *parser) breaksLine(i int) bool {
	switch kind := p.kind(i); kind {
	case js.InToken, js.InstanceofToken, js.AsToken, js.ExtendsToken, js.ImplementsToken, js.FromToken:
		return false
	default:
		return p.tokens[i].onNewLine && endsValue(p.kind(i-1)) && (isName(kind) || kind == decoratorToken)
	}
}

// skipModifiers returns the index of the first token that says what a statement is.
func (p *parser) skipModifiers(lo, hi int) int {
	for lo < hi-1 {
		switch kind := p.kind(lo); {
		case kind == decoratorToken, p.kind(lo-1) == decoratorToken:
		case kind == js.OpenParenToken && p.kind(lo-2) == decoratorToken:
		case kind == js.ExportToken, kind == js.DefaultToken, kind == js.AsyncToken:
		case kind == js.ConstToken && p.kind(lo+1) == js.EnumToken, p.typed && p.text(lo) == "abstract":
		default:
			return lo
		}
		lo = p.next(lo)
	}
	return min(lo, hi-1)
}

// isCompound reports whether the statement that starts at i ends with its block.
func (p *parser) isCompound(i int) bool {
	switch kind := p.kind(i); kind {
	case js.FunctionToken, js.ClassToken, js.TryToken, js.ElseToken, js.DoToken, js.OpenBraceToken, js.EnumToken, js.InterfaceToken:
		return true
	default:
		return startsHeader(kind)
	}
}

// opensBlock reports whether the brace at i opens statements and not an object.
func (p *parser) opensBlock(i int) bool {
	switch before := p.kind(i - 1); before {
	case js.ArrowToken, js.ElseToken, js.TryToken, js.CatchToken, js.FinallyToken, js.DoToken, js.ClassToken,
		js.VoidToken, js.GtToken, js.GtGtToken, js.GtGtGtToken: // The last four end a return type.
		return true
	default:
		return endsValue(before) && before != js.AsToken
	}
}

// elements calls visit with each part of a range that commas separate.
func (p *parser) elements(lo, hi int, visit func(lo, hi int)) {
	typeDepth := 0
	for i := lo; i < hi; i = p.next(i) {
		switch kind := p.kind(i); {
		case p.typed && kind == js.LtToken && i > 0 && p.tokens[i-1].End == p.tokens[i].Start:
			typeDepth++
		case kind == js.GtToken, kind == js.GtGtToken, kind == js.GtGtGtToken:
			typeDepth = max(0, typeDepth-len(p.text(i)))
		case kind == js.CommaToken && typeDepth == 0:
			if lo < i {
				visit(lo, i)
			}
			lo = i + 1
		}
	}
	if lo < hi {
		visit(lo, hi)
	}
}

// member reads one member of an object or a class into the item that covers it.
func (p *parser) member(lo, hi int, item int32) {
	for i := p.skipModifiers(lo, hi); i < hi; i++ {
		switch p.kind(i + 1) {
		case js.ColonToken, js.OpenParenToken, js.EqToken, js.LtToken, js.QuestionToken:
			if isName(p.kind(i)) {
				p.expression(lo, i, item)
				p.word(i, Key)
				p.tokens[i].kind = js.IdentifierToken // A method may be named like a keyword.
				p.expression(i+1, hi, item)
				return
			}
		default:
		}
		if !isName(p.kind(i)) && p.kind(i) != js.MulToken {
			break
		}
	}
	p.expression(lo, hi, item)
}

// expression reads the words, functions and brackets in a range.
func (p *parser) expression(lo, hi int, parent int32) {
	if p.depth++; p.depth > 2*maxDepth {
		lo = hi
	}
	var bodyKind NodeKind // This is Class or Row while the body of a class or an enum is awaited.
	for i := lo; i < hi; {
		kind, after := p.kind(i), p.next(i)
		switch body, end := p.functionAt(i, hi); {
		case end > 0 && bodyKind == Block:
			p.function(i, body, end, parent)
			after = end
		case kind == js.ClassToken:
			bodyKind = Class
		case kind == js.EnumToken:
			bodyKind = Row
		case kind == js.OpenBraceToken && bodyKind != Block:
			p.brackets(bodyKind, i, parent)
			bodyKind = Block
		case kind == js.TemplateStartToken:
			p.word(i, Fragment)
			p.expression(i+1, after, parent)
		case after > i+1:
			p.brackets(p.bracketKind(i), i, parent)
		default:
			p.token(i)
		}
		i = after
	}
	p.depth--
}

func (p *parser) bracketKind(i int) NodeKind {
	switch kind := p.kind(i); {
	case kind == js.OpenBraceToken && p.opensBlock(i):
		return Block
	case kind == js.OpenBraceToken:
		return Row
	case kind == js.OpenParenToken && (endsValue(p.kind(i-1)) || p.kind(i-1) == js.GtToken):
		return Call
	default:
		return List
	}
}

// brackets reads the brackets that open at i as a node of the given kind.
func (p *parser) brackets(kind NodeKind, i int, parent int32) {
	closer := int(p.tokens[i].closer)
	if closer <= i+1 {
		return
	}
	node := p.add(kind, i, closer+1, parent)
	if kind == Block || kind == Class {
		p.statements(i+1, closer, node)
		return
	}
	if kind == Call && closer == i+2 && p.text(i-1) == "require" || p.kind(i-1) == js.ImportToken {
		p.module(i + 1)
	}
	p.elements(i+1, closer, func(lo, hi int) {
		if item := p.add(Item, lo, hi, node); kind == Row {
			p.member(lo, hi, item)
		} else {
			p.expression(lo, hi, item)
		}
	})
}

// functionAt returns where the body of a function starts and ends, if its parameters start at
// i. Otherwise it returns zeros.
func (p *parser) functionAt(i, hi int) (body, end int) {
	body = p.next(i)
	hasList := p.kind(i) == js.OpenParenToken && !startsHeader(p.kind(i-1)) && p.kind(i-1) != js.AwaitToken
	if hasList && p.typed && p.kind(body) == js.ColonToken {
		const maxTypeTokens = 64
		for n := 0; n < maxTypeTokens && body < hi && p.kind(body) != js.ArrowToken && !p.isBlock(body); n++ {
			body = p.next(body)
		}
	}
	switch {
	case body >= hi:
	case hasList && p.isBlock(body):
		return body, p.next(body)
	case p.kind(body) != js.ArrowToken || body+1 == hi || !hasList && !js.IsIdentifier(p.kind(i)):
	case p.isBlock(body + 1):
		return body + 1, p.next(body + 1)
	default:
		return body + 1, hi
	}
	return 0, 0
}

func (p *parser) isBlock(i int) bool { return p.kind(i) == js.OpenBraceToken && p.opensBlock(i) }

func (p *parser) function(lo, body, hi int, parent int32) {
	function := p.add(Function, lo, hi, parent)
	parameters := p.next(lo)
	if parameters == lo+1 {
		p.bind(lo, parameters, Def{Scope: function})
		p.word(lo, Name)
	} else {
		p.elements(lo+1, parameters-1, func(lo, hi int) {
			p.bind(lo, hi, Def{Scope: function})
			p.expression(lo, hi, function)
		})
	}
	p.expression(body, hi, function)
}

// token records the word, if any, that a single token is.
func (p *parser) token(i int) {
	switch kind := p.kind(i); {
	case isName(kind) && isDot(p.kind(i-1)) && p.kind(i+1) == js.EqToken:
		p.word(i, Key)
	case isName(kind) && isDot(p.kind(i-1)):
		p.word(i, Member)
	case js.IsIdentifier(kind) && kind != js.AsyncToken && kind != js.LetToken && kind != js.OfToken, kind == js.ThisToken:
		p.word(i, Name)
	case kind == js.StringToken, kind == js.TemplateToken, kind == js.RegExpToken:
		p.word(i, String)
	case kind == js.TemplateMiddleToken, kind == js.TemplateEndToken:
		p.word(i, Fragment)
	}
}

func (p *parser) word(i int, kind WordKind) {
	span := p.tokens[i].Span
	if kind == String || kind == Fragment {
		span.Start, span.End = span.Start+1, span.End-1
		if p.kind(i) == js.TemplateStartToken || p.kind(i) == js.TemplateMiddleToken {
			span.End-- // These end with "${".
		}
	}
	if span.Start < span.End {
		p.Words = append(p.Words, Word{span, kind})
	}
}
