// Package doc parses TOML, JSON and YAML into one kind of tree that remembers where each value
// was written, and edits TOML files. Its errors never quote a value, because a value could be
// a secret.
package doc

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// maxDepth limits nesting, because the parsers recurse. No real configuration comes near it.
const maxDepth = 100

// Kind is the type of a value, worded to follow "is" in a message.
type Kind string

// These are the kinds of value.
const (
	Null    Kind = "null"
	String  Kind = "a string"
	Integer Kind = "a whole number"
	Float   Kind = "a decimal number"
	Bool    Kind = "true or false"
	Time    Kind = "a date"
	List    Kind = "a list"
	Table   Kind = "a table"
)

// Node is one value in a document. Its methods accept a nil Node, which stands for a missing
// value.
type Node struct {
	Kind Kind
	// Key is the value's name in its table.
	Key string
	// Text is the value as text, unless it is a list or a table. A date is given in UTC, in the
	// form of RFC 3339.
	Text string
	// Children are a list's items or a table's values, in the file's order.
	Children []*Node
	Line     int
	// Start and End are byte offsets of a TOML value, or of a table's header.
	Start, End int
}

// Get follows a path of keys through nested tables. If a table repeats a key, the last value
// counts, as in JavaScript.
func (n *Node) Get(path ...string) *Node {
	if len(path) == 0 {
		return n
	}
	for _, child := range slices.Backward(n.Fields()) {
		if child.Key == path[0] {
			return child.Get(path[1:]...)
		}
	}
	return nil
}

// Is reports whether the value is present and of that kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Fields returns a table's values, and nil for anything else.
func (n *Node) Fields() []*Node {
	if !n.Is(Table) {
		return nil
	}
	return n.Children
}

// Items returns a list's items, and nil for anything else.
func (n *Node) Items() []*Node {
	if !n.Is(List) {
		return nil
	}
	return n.Children
}

// Scalar returns a scalar's spelling, and "" for anything else.
func (n *Node) Scalar() string {
	if n == nil {
		return ""
	}
	return n.Text
}

// True reports whether the value is the boolean true.
func (n *Node) True() bool { return n.Is(Bool) && n.Text == "true" }

// False reports whether the value is the boolean false.
func (n *Node) False() bool { return n.Is(Bool) && n.Text == "false" }

// Exceeds reports whether n and the values below it number more than limit. It stops counting
// at the limit, because YAML aliases can make the full count enormous.
func (n *Node) Exceeds(limit int) bool {
	var exceeds func(*Node) bool
	exceeds = func(n *Node) bool {
		limit--
		return limit < 0 || slices.ContainsFunc(n.Children, exceeds)
	}
	return n != nil && exceeds(n)
}

// Canonical returns a spelling of the value that does not depend on its layout or on the order
// of its keys. The function scalar may rewrite each scalar first, and is given the nearest key
// above it.
func (n *Node) Canonical(scalar func(key, value string) string) string {
	return n.canonical("", scalar)
}

func (n *Node) canonical(key string, scalar func(key, value string) string) string {
	if n == nil {
		return ""
	}
	key = cmp.Or(n.Key, key)
	if n.Kind != List && n.Kind != Table {
		return strconv.Quote(scalar(key, n.Text))
	}
	parts := make([]string, len(n.Children))
	for i, child := range n.Children {
		parts[i] = strconv.Quote(child.Key) + child.canonical(key, scalar)
	}
	if n.Kind == Table {
		slices.Sort(parts)
	}
	return "(" + strings.Join(parts, ",") + ")"
}

// A Parser parses a file as it was saved.
type Parser func([]byte) (*Node, *Problem)

// ParserFor returns the parser for a file's extension, or nil if there is none.
func ParserFor(name string) Parser {
	return map[string]Parser{".json": JSON, ".jsonc": JSON, ".toml": TOML, ".yaml": YAML, ".yml": YAML}[strings.ToLower(path.Ext(name))]
}

// Problem says what is wrong at one line of a document.
type Problem struct {
	// File is empty in the problem that a parser returns, since a parser sees only the content.
	File string
	Line int
	// Subject names the entry or table that has the problem, and may be empty.
	Subject string
	// Message gives the cause. Any advice follows it, after a semicolon.
	Message string
}

func (p *Problem) Error() string {
	if p.Subject == "" {
		return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
	}
	return fmt.Sprintf("%s:%d: %s: %s", p.File, p.Line, p.Subject, p.Message)
}

func tooDeep(line int) *Problem {
	return &Problem{Line: line, Message: fmt.Sprintf("values are nested more than %d deep", maxDepth)}
}

// pasteMark returns advice if the line has characters that copying from a web page or a chat
// tends to leave, and "" otherwise.
func pasteMark(line string) string {
	switch {
	case strings.HasPrefix(strings.TrimSpace(line), "```"):
		return "this line is a Markdown fence; remove it and the closing one"
	case strings.ContainsAny(line, "“”‘’"):
		return `this line has typographic quotes; use straight ones (")`
	case strings.ContainsAny(line, "\u00a0\u202f\u200b"):
		return "this line has a non-breaking space or an invisible one; retype the spaces"
	}
	return ""
}

// Clean returns a file as UTF-8 with plain line feeds. The parsers' offsets refer to this form.
func Clean(data []byte) []byte {
	data = bytes.ReplaceAll(text.Decode(data), []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
}

// lineIndex holds the offset of each line feed.
type lineIndex []int

func indexLines(data []byte) lineIndex {
	var index lineIndex
	for offset, b := range data {
		if b == '\n' {
			index = append(index, offset)
		}
	}
	return index
}

func (index lineIndex) at(offset int) int {
	before, _ := slices.BinarySearch(index, offset)
	return before + 1
}
