package syntax

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"io"
	"slices"
)

//go:embed outline.py
var outlineScript string

// PythonArgs returns the arguments that start a Python interpreter as the parser for the
// Python function below. They keep it from loading anything but the standard library.
func PythonArgs() []string { return []string{"-I", "-S", "-B", "-c", outlineScript} }

// ErrParserStopped means that the interpreter has ended, so that it can parse no more files.
var ErrParserStopped = errors.New("the Python parser stopped before it answered")

// pythonOutline is a reply of outline.py. A node is its start, end, parent and kind, and a
// word is its start, end and kind.
type pythonOutline struct {
	Nodes   [][4]int32
	Words   [][3]int32
	Defs    []Def
	Modules []string
}

// Python outlines a file, whose text must be valid UTF-8. It sends the file to an interpreter
// that was started with PythonArgs, and takes that interpreter's standard input and output.
func Python(stdin io.Writer, stdout io.Reader, path, text string) (*File, error) {
	var reply *pythonOutline
	err := json.NewEncoder(stdin).Encode(text)
	if err == nil {
		err = json.NewDecoder(stdout).Decode(&reply)
	}
	if err != nil {
		return nil, ErrParserStopped
	}
	if reply == nil {
		return nil, errors.New("it is not valid Python")
	}
	f := &File{Path: path, Text: text, Python: true, Modules: reply.Modules, Nodes: []Node{{Span: Span{0, int32(len(text))}}}}
	f.addOutline(reply)
	f.index()
	return f, nil
}

// addOutline puts a reply in the order of the text, which is not always the order of Python's
// tree. It drops whatever does not fit the text, because old interpreters misplace the parts
// of f-strings.
func (f *File) addOutline(reply *pythonOutline) {
	order := make([]int, len(reply.Nodes))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(reply.Nodes[a][0], reply.Nodes[b][0]) })
	moved := map[int32]int32{Root: Root}
	for _, i := range order {
		n := reply.Nodes[i]
		parent, known := moved[n[2]]
		if span := (Span{n[0], n[1]}); i > 0 && known && span.Start < span.End && f.Nodes[parent].Holds(span) {
			moved[int32(i)] = int32(len(f.Nodes))
			f.Nodes = append(f.Nodes, Node{span, parent, NodeKind(n[3])})
		}
	}
	slices.SortFunc(reply.Words, func(a, b [3]int32) int { return cmp.Compare(a[0], b[0]) })
	rest := f.Nodes[Root].Span
	for _, w := range reply.Words {
		if span := (Span{w[0], w[1]}); span.Start < span.End && rest.Holds(span) {
			f.Words, rest.Start = append(f.Words, Word{span, WordKind(w[2])}), span.End
		}
	}
	for _, def := range reply.Defs {
		def.Scope, def.Node = moved[def.Scope], moved[def.Node]
		f.Defs = append(f.Defs, def)
	}
}
