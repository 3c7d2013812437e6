package code

import (
	"slices"
	"sort"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/code/syntax"
)

// These are the ways in which a handler is found.
const (
	byFunction     = "function"
	byRegistration = "registration"
	byRow          = "row"
	byBranch       = "branch"
	byModule       = "module"
)

// An action says whether a piece of code is only data, calls a function, or holds a handler.
type action int

const (
	holdsData action = iota
	// callsOwnCode means that it calls a function of the package.
	callsOwnCode
	// holdsHandler means that it is a branch, or contains a function, or passes one as a value.
	holdsHandler
)

// A site is a place that may be a tool's handler.
type site struct {
	place
	foundBy string
	action  action
	shape   shape
	// support counts the tools that have a site written in the same way.
	support int
	// named says that the mention follows a key such as name or id. described says that the
	// site holds the tool's description.
	named, described bool
	// alias is the key under which an enum or a class holds the tool's name.
	alias string
	// shared marks a dispatcher, which is not the tool's own code.
	shared bool
}

// A shape is what the sites of different tools have in common if they are written alike.
type shape struct {
	foundBy, lead string
	within        place
}

func (s site) score() int {
	const maxSupport = 3
	score := int(s.action) + min(s.support, maxSupport)
	if s.described {
		score += 4
	}
	if s.named {
		score++
	}
	if s.foundBy == byFunction && !s.named {
		score -= 3 // An API client's methods are often named like the tools that call them.
	}
	return score
}

// declaresTool reports whether the site is likely to be where the tool is declared.
func (s site) declaresTool() bool {
	return s.described || s.named || s.action == callsOwnCode && s.support > 1
}

// hasOwnCode reports whether the site holds statements, and does not merely refer to some.
func (s site) hasOwnCode() bool { return s.foundBy == byBranch || s.containsFunction() }

func functionSite(at place) site {
	s := site{place: at, foundBy: byFunction, action: holdsHandler, shape: shape{foundBy: byFunction}}
	if first, _ := at.WordsIn(at.span()); strings.HasPrefix(at.Source(at.span()), "@") {
		s.shape.lead, s.named = at.Word(first), true
	}
	return s
}

// siteOf returns the construct, such as a branch or a table's row, that mentions a tool's name.
func (f *finder) siteOf(m mention) site {
	at := m.wordPlace(m.word)
	for up := at; up.kind() != syntax.Block && up.kind() != syntax.Function; up = up.parent() {
		if up.kind() == syntax.Test {
			return site{place: up.parent(), foundBy: byBranch, action: holdsHandler,
				shape: shape{foundBy: byBranch, within: up.enclosing(syntax.Function)}}
		}
	}
	at = at.enclosing(syntax.Item)
	first, end := m.WordsIn(at.span())
	container := at.parent()
	switch isKey := m.Words[m.word].Kind == syntax.Key || container.kind() == syntax.Row && first == m.word; {
	case isKey:
		return site{place: at, foundBy: byRow, action: f.actionOf(at), shape: shape{foundBy: byRow, within: container}}
	case container.kind() == syntax.Function && end == first+1 && m.Python:
		return functionSite(container.parent()) // The mention is a docstring.
	}

	lead := m.Word(m.word - 1)
	s := site{foundBy: byRegistration, named: strings.HasSuffix(fold(lead), "name") || fold(lead) == "id" || fold(lead) == "operationid"}
	if end == first+2 && m.Words[first].Kind == syntax.Key && !s.named {
		s.alias = lead
	}
	if container.kind() == syntax.Row || container.kind() == syntax.List {
		s.foundBy = byRow
	}
	s.place = f.widen(at, m.tool)
	s.action, s.shape = f.actionOf(s.place), shape{foundBy: s.foundBy, lead: lead}
	if container.kind() == syntax.List {
		s.shape = shape{foundBy: byRow, within: s.parent()}
	}
	return s
}

// widen returns the largest part of a statement that holds an item and names no other tool.
// The call or row that directly holds the item is taken even if it does name another.
func (f *finder) widen(item place, tool int) place {
	at := item
	for {
		switch up := at.parent(); up.kind() {
		case syntax.Item, syntax.Call, syntax.Row, syntax.List:
			if isDirect := at == item && up.kind() != syntax.List; !isDirect && f.namesOtherTool(up, tool, false) {
				return at
			}
			at = up
		default:
			return at
		}
	}
}

// namesOtherTool reports whether a place mentions a tool other than the given one. A handler
// may name any tool in its messages, so nested functions count only if inFunctions is set.
func (f *finder) namesOtherTool(at place, tool int, inFunctions bool) bool {
	first, end := at.WordsIn(at.span())
	mentions, function := f.mentions[at.file], at.enclosing(syntax.Function)
	for _, m := range mentions[sort.Search(len(mentions), func(i int) bool { return mentions[i].word >= first }):] {
		if m.word >= end {
			break
		}
		if m.tool != tool && (inFunctions || m.wordPlace(m.word).enclosing(syntax.Function) == function) {
			return true
		}
	}
	return false
}

func (f *finder) actionOf(at place) action {
	found, known := f.actions[at]
	if known {
		return found
	}
	if at.containsFunction() {
		found = holdsHandler
	}
	first, end := at.WordsIn(at.span())
	for i := first; i < min(end, first+maxHandlerWords) && found != holdsHandler; i++ {
		isFunction := at.Words[i].Kind == syntax.Member && len(f.methods[at.Word(i)]) > 0 && !isCommonMethod(at.Word(i))
		if at.Words[i].Kind == syntax.Name {
			var m meaning
			m, i = f.meaningOf(at.file, i)
			isFunction = m.value.file != nil && !at.holds(m.value) && !at.hasMember(i) && m.value.isCallable()
		}
		if isFunction && at.isCalled(i) {
			found = callsOwnCode
		} else if isFunction {
			found = holdsHandler
		}
	}
	f.actions[at] = found
	return found
}

// isCallable reports whether an item defines a function, or passes one directly to a wrapper.
func (at place) isCallable() bool {
	return at.defines(syntax.Function) || slices.ContainsFunc(at.NodesIn(at.node), func(n syntax.Node) bool {
		call := place{at.file, n.Parent}.parent()
		return n.Kind == syntax.Function && call.kind() == syntax.Call && call.parent() == at
	})
}

// describes reports whether a place holds the start of a tool's description.
func (f *finder) describes(at place, tool int) bool {
	key := descriptionKey(f.tools[tool].Description)
	source := at.Source(at.span())
	return key != "" && strings.Contains(source[:min(len(source), maxExcerptBytes)], key)
}

// constant returns the variable whose value holds the site, or an empty name.
func (s site) constant() (name string, item place) {
	for item = s.place; item.kind() != syntax.Block && item.kind() != syntax.Function; item = item.parent() {
		if first, end := item.WordsIn(item.span()); item.kind() == syntax.Item && first < end {
			if def := item.definition(first); def != nil && def.Node == item.node {
				return def.Name, item
			}
		}
	}
	return "", place{}
}

// user returns the function that holds a place, or else the top-level statement that does.
func (at place) user() place {
	if function := at.enclosing(syntax.Function); function.node != syntax.Root {
		return function.parent()
	}
	for at.parent().node != syntax.Root {
		at = at.parent()
	}
	return at
}

// ownModule returns the class, function or file around a declaration, if it has code and
// belongs to this tool alone.
func (f *finder) ownModule(declaration place, tool int) (module place, found bool) {
	for _, kind := range []syntax.NodeKind{syntax.Class, syntax.Function} {
		around := declaration.enclosing(kind)
		module = around.parent()
		first, end := module.WordsIn(module.span())
		if end-first <= maxModuleWords && around.containsFunction() && !f.namesOtherTool(module, tool, true) {
			return module, true
		}
	}
	return place{}, false
}

// dispatchers returns the functions that the package registers to answer every tool call.
func (f *finder) dispatchers() []place {
	if f.dispatchersFrom == len(f.files) {
		return f.knownDispatchers
	}
	var registered, branches []place
	for _, file := range f.files {
		for i := range file.Words {
			switch file.Word(i) {
			case "tools/call", "CallToolRequestSchema", "CallToolRequest", "call_tool", "on_call_tool":
				switch s := f.siteOf(mention{file, i, -1}); {
				case s.action != holdsHandler || f.bundledPackage(s.place) != "":
				case s.foundBy == byBranch:
					branches = append(branches, s.place)
				default:
					registered = append(registered, s.place)
				}
			}
		}
	}
	// An SDK's own code has such branches too, so they count only in a server that uses no SDK.
	if registered == nil {
		registered = branches
	}
	f.knownDispatchers, f.dispatchersFrom = registered[:min(len(registered), maxSites)], len(f.files)
	return f.knownDispatchers
}
