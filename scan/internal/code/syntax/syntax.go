// Package syntax outlines JavaScript, TypeScript and Python files in one model, which has only
// what is needed to find a handler and follow its calls: nested spans, words, and definitions.
// It runs none of the code that it reads.
package syntax

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

// A File is the outline of one source file. All positions are byte offsets into Text.
type File struct {
	// Path is relative to the package's folder, and uses slashes.
	Path   string
	Text   string
	Python bool
	// Nodes are in order of their start, parents first. The node at Root is the whole file.
	Nodes []Node
	// Words are in order, and do not overlap.
	Words []Word
	// Defs are in order of their scope, and then of their name.
	Defs []Def
	// Modules are the names under which the file imports other files and packages.
	Modules []string
}

// Span is a range of bytes. End is not included.
type Span struct{ Start, End int32 }

// Holds reports whether other lies within s.
func (s Span) Holds(other Span) bool { return s.Start <= other.Start && other.End <= s.End }

// Root is the index of the node that covers a whole file.
const Root int32 = 0

// Exports is the scope of a file's renamed exports, such as b in "export {a as b}".
const Exports int32 = -1

// A Node is a piece of syntax that contains others.
type Node struct {
	Span
	Parent int32
	Kind   NodeKind
}

// NodeKind says what a node is. outline.py uses the same numbers.
type NodeKind uint8

// These are the kinds of node.
const (
	// Block is a file or a sequence of statements.
	Block NodeKind = iota
	// Item is a statement, a member of a class, or one element of a Call, Row or List.
	// It includes its decorators.
	Item
	// Call is the arguments of a call, with their parentheses.
	Call
	// Row is an object or a dictionary.
	Row
	// List is an array, a tuple, or an expression in parentheses.
	List
	// Function is the parameters and the body of a function.
	Function
	// Class is the body of a class.
	Class
	// Branch is a Test with the statements that run if it holds.
	Branch
	// Test is the condition of an if statement, or the label of a case.
	Test
)

// A Word is a name or a string.
type Word struct {
	Span
	Kind WordKind
}

// WordKind says what a word is. outline.py uses the same numbers.
type WordKind uint8

// These are the kinds of word.
const (
	// Name is a variable, whether it is being defined or used.
	Name WordKind = iota
	// Member is a name that follows a dot.
	Member
	// Key is the name of a method or a property where it is defined, or of a keyword argument.
	Key
	// String is the content of a string or a regular expression, without its quotes.
	String
	// Fragment is a fixed part of a string that also has computed parts.
	Fragment
)

// A Def gives a name its meaning within a scope.
type Def struct {
	Name string
	// Scope is the index of the node within which the name is visible, or Exports.
	Scope int32
	// Node is the index of the defining item. It is Root for a parameter, an import, and a
	// variable that is never given a value.
	Node int32
	// Import is set if the name stands for another one.
	Import *Import
}

// An Import names something that a module exports. An empty Name means the module itself, and
// an empty Module means the importing file.
type Import struct{ Module, Name string }

// Source returns the text of a span.
func (f *File) Source(s Span) string { return f.Text[s.Start:s.End] }

// Word returns the text of the word at index i, or nothing if there is no such word.
func (f *File) Word(i int) string {
	if i < 0 || i >= len(f.Words) {
		return ""
	}
	return f.Source(f.Words[i].Span)
}

// Gap returns the text between the word at index i and the next one. It holds only
// punctuation, keywords, numbers and comments.
func (f *File) Gap(i int) string {
	gap := Span{f.Words[i].End, int32(len(f.Text))}
	if i+1 < len(f.Words) {
		gap.End = f.Words[i+1].Start
	}
	return f.Source(gap)
}

// WordsIn returns the range of indexes of the words that start within s.
func (f *File) WordsIn(s Span) (first, end int) {
	from := func(offset int32) int {
		return sort.Search(len(f.Words), func(i int) bool { return f.Words[i].Start >= offset })
	}
	return from(s.Start), from(s.End)
}

// NodesIn returns the nodes that lie within the node at index n.
func (f *File) NodesIn(n int32) []Node {
	rest := f.Nodes[n+1:]
	return rest[:sort.Search(len(rest), func(i int) bool { return rest[i].Start >= f.Nodes[n].End })]
}

// NodeAt returns the index of the innermost node that holds s.
func (f *File) NodeAt(s Span) int32 {
	n := int32(sort.Search(len(f.Nodes), func(i int) bool { return f.Nodes[i].Start > s.Start })) - 1
	for n > Root && !f.Nodes[n].Holds(s) {
		n = f.Nodes[n].Parent
	}
	return n
}

// Enclosing returns the nearest node of the given kind, starting from n itself, or else Root.
func (f *File) Enclosing(n int32, kind NodeKind) int32 {
	for n != Root && f.Nodes[n].Kind != kind {
		n = f.Nodes[n].Parent
	}
	return n
}

// Lookup returns the definition that a name has within the node at index n, or nil.
func (f *File) Lookup(name string, n int32) *Def {
	for ; ; n = f.Nodes[n].Parent {
		if kind := f.Nodes[n].Kind; kind == Block || kind == Function {
			if def := f.Defined(name, n); def != nil || n == Root {
				return def
			}
		}
	}
}

// Defined returns the definition of a name in one scope, or nil.
func (f *File) Defined(name string, scope int32) *Def {
	if i, found := slices.BinarySearchFunc(f.Defs, Def{Scope: scope, Name: name}, byScopeAndName); found {
		return &f.Defs[i]
	}
	return nil
}

func byScopeAndName(a, b Def) int {
	if a.Scope != b.Scope {
		return cmp.Compare(a.Scope, b.Scope)
	}
	return strings.Compare(a.Name, b.Name)
}

// index prepares a parsed file for lookups. Where a scope defines a name several times, the
// last definition that has a value comes first, and is the one that lookups find.
func (f *File) index() {
	slices.SortFunc(f.Defs, func(a, b Def) int { return cmp.Or(cmp.Compare(a.Scope, b.Scope), cmp.Compare(b.Node, a.Node)) })
	slices.SortStableFunc(f.Defs, byScopeAndName)
}
