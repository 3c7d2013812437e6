package syntax

import (
	"strings"

	"github.com/tdewolff/parse/v2/js"
)

// statement reads one statement of JavaScript, and records what it defines.
func (p *parser) statement(lo, hi int, parent int32) {
	first := p.skipModifiers(lo, hi)
	if p.kind(first) == js.ElseToken && first+1 < hi && p.kind(first+1) == js.IfToken {
		first++
	}
	kind, block := p.kind(first), p.Enclosing(parent, Block)
	isDefault := p.kind(lo) == js.ExportToken && p.kind(lo+1) == js.DefaultToken
	switch {
	case kind == js.IfToken && first+1 < hi:
		branch, body := p.add(Branch, lo, hi, parent), p.next(first+1)
		p.expression(first+1, body, p.add(Test, first+1, body, branch))
		p.expression(body, hi, branch)
	case kind == js.ImportToken && p.kind(first+1) != js.OpenParenToken && p.kind(first+1) != js.DotToken:
		p.imports(first+1, hi, Root)
	case p.kind(lo) == js.ExportToken && !isDefault && (kind == js.OpenBraceToken || kind == js.MulToken):
		p.imports(first, hi, Exports)
	case kind == js.OpenBraceToken && first == lo:
		p.brackets(Block, lo, parent)
	case kind == js.VarToken, kind == js.LetToken, kind == js.ConstToken:
		if kind == js.VarToken {
			block = p.Enclosing(parent, Function)
		}
		p.elements(first+1, hi, func(from, to int) {
			start := from
			if from == first+1 {
				start = lo
			}
			p.declarator(from, to, Def{Scope: block, Node: p.add(Item, start, to, parent)})
		})
	case isDefault, p.isCompound(first), kind == js.ReturnToken:
		item := p.add(Item, lo, hi, parent)
		if isDefault {
			p.Defs = append(p.Defs, Def{Name: "default", Scope: Exports, Node: item})
		}
		p.declaration(first, hi, Def{Scope: block, Node: item})
		p.expression(lo, hi, item)
	default:
		// A minifier joins statements with commas.
		p.elements(lo, hi, func(lo, hi int) {
			item := p.add(Item, lo, hi, parent)
			if p.kind(lo+1) == js.EqToken && p.unset[p.text(lo)] {
				p.assignments = append(p.assignments, Def{Name: p.text(lo), Node: item})
			}
			p.expression(lo, hi, item)
		})
	}
}

// declaration records the name of a function, a class or an enum, or the variables of a loop.
func (p *parser) declaration(first, hi int, def Def) {
	switch name := first + 1; p.kind(first) {
	case js.FunctionToken, js.ClassToken, js.EnumToken:
		if p.kind(name) == js.MulToken {
			name++
		}
		if name < hi && js.IsIdentifier(p.kind(name)) {
			p.bind(name, name+1, def)
		}
	case js.ForToken:
		if keyword := p.kind(name + 1); name+2 < hi && (keyword == js.ConstToken || keyword == js.LetToken || keyword == js.VarToken) {
			p.bind(name+2, name+3, Def{Scope: def.Scope})
		}
	default:
	}
}

// declarator reads one variable of a declaration, with its value.
func (p *parser) declarator(lo, hi int, def Def) {
	item, value := def.Node, p.next(lo)+1
	if p.kind(value) == js.AwaitToken {
		value++
	}
	// A compiler may wrap the call in a helper of its own, as in __importStar(require("x")).
	if value+3 < hi && p.text(value+2) == "require" {
		value += 2
	}
	isImport := value+3 < hi && p.kind(value+2) == js.StringToken && (p.kind(value) == js.ImportToken || p.text(value) == "require")
	switch {
	case isImport:
		def.Node, def.Import = Root, &Import{Module: p.unquoted(value + 2)}
	case lo+1 == hi || lo+2 == hi && p.kind(lo+1) == js.SemicolonToken:
		if def.Node = Root; def.Scope == Root {
			p.unset[p.text(lo)] = true
		}
	}
	p.bind(lo, hi, def)
	p.expression(lo, hi, item)
}

// bind gives def to the name at lo, or to each name in the pattern at lo.
func (p *parser) bind(lo, hi int, def Def) {
	for lo < hi-1 && (p.kind(lo) == js.EllipsisToken || p.typed && isName(p.kind(lo)) && isName(p.kind(lo+1))) {
		lo++
	}
	if js.IsIdentifier(p.kind(lo)) {
		def.Name = p.text(lo)
		p.Defs = append(p.Defs, def)
		return
	}
	p.elements(lo+1, p.next(lo)-1, func(lo, hi int) {
		part := def
		if def.Import != nil {
			part.Import = &Import{def.Import.Module, p.text(lo)}
		}
		if lo+2 < hi && p.kind(lo+1) == js.ColonToken {
			lo += 2
		}
		p.bind(lo, hi, part)
	})
}

// bindAssignments gives each top-level variable that was declared without a value the first
// value assigned to it. Bundlers declare a module's names first and fill them in later.
func (p *parser) bindAssignments() {
	for _, assignment := range p.assignments {
		if def := p.Lookup(assignment.Name, assignment.Node); def != nil && def.Scope == Root && def.Node == Root {
			def.Node = assignment.Node
		}
	}
}

// imports reads what follows the keyword of an import statement, or of an export statement
// that only lists names.
func (p *parser) imports(lo, hi int, scope int32) {
	module := ""
	for i := lo; i < hi && module == ""; i = p.next(i) {
		if p.kind(i) == js.StringToken {
			module = p.module(i)
		}
	}
	define := func(local int, name string) {
		p.Defs = append(p.Defs, Def{Name: p.text(local), Scope: scope, Import: &Import{module, name}})
	}
	for i := lo; i < hi && p.kind(i) != js.FromToken; i = p.next(i) {
		switch {
		case p.kind(i) == js.OpenBraceToken:
			p.elements(i+1, p.next(i)-1, func(lo, hi int) { define(hi-1, p.text(lo)) })
		case p.kind(i-1) == js.AsToken:
			define(i, "")
		case p.kind(i) == js.IdentifierToken:
			define(i, "default")
		}
	}
}

// module records that the file imports the module that the token at i names, if it is a string.
func (p *parser) module(i int) string {
	if p.kind(i) != js.StringToken {
		return ""
	}
	p.Modules = append(p.Modules, p.unquoted(i))
	return p.unquoted(i)
}

func (p *parser) unquoted(i int) string { return strings.Trim(p.text(i), `"'`) }
