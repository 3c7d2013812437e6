package doc

import (
	"cmp"
	"slices"
	"strings"
)

// Editor changes parts of a TOML file. Every byte that no change touches stays
// as it was saved, whatever the file's encoding and line endings.
//
// Changes are collected and then made together, so the offsets in Root and Text
// always refer to the file as it was read.
type Editor struct {
	Root *Node
	// Text is the file as Clean returns it, with a line feed at its end.
	Text string

	saved   []byte
	changes []change
	// addedLineFeed says that the saved file lacks the last line feed of Text.
	addedLineFeed bool
}

// A change replaces Text[start:end].
type change struct {
	start, end int
	with       string
}

// NewEditor parses a TOML file as it was saved.
func NewEditor(saved []byte) (*Editor, *Problem) {
	root, syntax := TOML(saved)
	if syntax != nil {
		return nil, syntax
	}
	e := &Editor{Root: root, Text: string(Clean(saved)), saved: saved}
	if e.Text != "" && !strings.HasSuffix(e.Text, "\n") {
		e.Text, e.addedLineFeed = e.Text+"\n", true
	}
	return e, nil
}

// Replace puts new text in place of Text[start:end]. The new text may have
// characters beyond ASCII only in comments and between double quotes.
func (e *Editor) Replace(start, end int, with string) {
	e.changes = append(e.changes, change{start, end, with})
}

// Insert adds text at an offset, after whatever was inserted there before.
func (e *Editor) Insert(offset int, text string) { e.Replace(offset, offset, text) }

// Changed reports whether any change has been asked for.
func (e *Editor) Changed() bool { return len(e.changes) > 0 }

// IsInline reports whether a table is written between braces, not under a header.
func (e *Editor) IsInline(table *Node) bool { return e.Text[table.Start] == '{' }

// Set sets a key in a table that is not inline. The value must already be written as TOML. A
// new key goes on the line below the node given as after. An empty value removes the key, but
// not a comment that follows it.
func (e *Editor) Set(table *Node, key, value string, after *Node) {
	switch old := table.Get(key); {
	case old == nil && value == "":
	case old == nil:
		e.Insert(e.lineEnd(after.End), key+" = "+value+"\n")
	case value != "":
		e.Replace(old.Start, old.End, value)
	default:
		end := e.lineEnd(old.End)
		comment := strings.TrimLeft(e.Text[old.End:end], " \t\n")
		e.Replace(e.lineStart(old.Start), end-len(comment), "")
	}
}

// End returns the offset just past a table that is not inline, including its subtables and the
// comments directly below it. Comments that continue up to the next header belong to the next
// table, so they are not included.
func (e *Editor) End(table *Node) int {
	last := slices.MaxFunc(table.spans(), func(a, b *Node) int { return a.End - b.End })
	lastLineEnd := e.lineEnd(last.End)
	end := lastLineEnd
	for line := range strings.Lines(e.Text[end:]) {
		if trimmed := strings.TrimSpace(line); trimmed == "" {
			break
		} else if trimmed[0] != '#' {
			return lastLineEnd
		}
		end += len(line)
	}
	return end
}

// CommentOut turns a table that has a header into comments, with its subtables,
// and writes a note above it. Another table that stands between them is left alone.
func (e *Editor) CommentOut(table *Node, note string) {
	offset := e.lineStart(table.Start)
	e.Insert(offset, "# "+note+"\n")
	for _, n := range table.spans() {
		for offset = max(offset, e.lineStart(n.Start)); offset < n.End; offset = e.lineEnd(offset) {
			if first := e.Text[offset]; first != '\n' && first != '#' {
				e.Insert(offset, "# ")
			}
		}
	}
}

// spans returns the node and every header and value within it, in the file's order.
func (n *Node) spans() []*Node {
	var all []*Node
	var visit func(*Node)
	visit = func(n *Node) {
		// A table that only a dotted key implies is not written anywhere itself.
		if n.End > 0 {
			all = append(all, n)
		}
		for _, child := range n.Children {
			visit(child)
		}
	}
	visit(n)
	slices.SortFunc(all, func(a, b *Node) int { return a.Start - b.Start })
	return all
}

func (e *Editor) lineStart(offset int) int { return strings.LastIndexByte(e.Text[:offset], '\n') + 1 }

func (e *Editor) lineEnd(offset int) int {
	return offset + strings.IndexByte(e.Text[offset:], '\n') + 1
}

// Preview calls edit, which must change nothing outside the table, and returns
// the table's text with those changes. One table of a large file can then be
// checked without parsing the whole file again.
func (e *Editor) Preview(table *Node, edit func()) string {
	before := len(e.changes)
	edit()
	start, end := table.Start, table.End
	if !e.IsInline(table) {
		end = e.End(table)
	}
	var out strings.Builder
	for _, c := range ordered(e.changes[before:]) {
		out.WriteString(e.Text[start:c.start] + c.with)
		start = c.end
	}
	return out.String() + e.Text[start:end]
}

// Bytes returns the file with the changes made, in the form in which it was saved.
func (e *Editor) Bytes() []byte {
	changes, file := ordered(e.changes), newSavedForm(e.saved)
	if e.addedLineFeed && len(changes) > 0 && changes[len(changes)-1].end >= e.lineStart(len(e.Text)-1) {
		file = newSavedForm(slices.Concat(e.saved, file.encode("\n")))
	}
	var out []byte
	copied := 0
	for _, c := range changes {
		out = append(append(out, file.data[copied:file.seek(c.start)]...), file.encode(c.with)...)
		copied = file.seek(c.end)
	}
	return append(out, file.data[copied:]...)
}

// ordered returns the changes in the file's order, without any that overlaps an earlier one.
func ordered(changes []change) []change {
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var kept []change
	for _, c := range changes {
		if len(kept) == 0 || c.start >= kept[len(kept)-1].end {
			kept = append(kept, c)
		}
	}
	return kept
}
