package doc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// JSON parses a JSON file as it was saved, with any comments and trailing
// commas. A file with no value in it is an empty table.
func JSON(data []byte) (*Node, *SyntaxError) {
	data = append(Clean(data), '\n')
	lines := indexLines(data)
	empty, deepAt := skimJSON(data)
	switch {
	case deepAt >= 0:
		return nil, tooDeep(lines.at(deepAt))
	case empty:
		return &Node{Kind: Table, Line: 1}, nil
	}
	root, err := hujson.Parse(data)
	if err != nil {
		return nil, jsonError(err, data)
	}
	return jsonNode(root, lines), nil
}

// NonStandardLine returns where a file first departs from strict JSON, or 0.
func NonStandardLine(data []byte) int {
	data = Clean(data)
	var syntax *json.SyntaxError
	if len(bytes.TrimSpace(data)) > 0 && errors.As(json.Unmarshal(data, new(json.RawMessage)), &syntax) {
		return indexLines(data).at(int(syntax.Offset) - 1)
	}
	return 0
}

// skimJSON measures nesting before the recursive parser meets it.
func skimJSON(data []byte) (empty bool, deepAt int) {
	skipPast := func(from int, end string) int {
		if at := bytes.Index(data[from:], []byte(end)); at >= 0 {
			return from + at + len(end) - 1
		}
		empty = false
		return len(data)
	}
	empty = true
	for i, depth := 0, 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == ' ' || c == '\t' || c == '\n':
			continue
		case bytes.HasPrefix(data[i:], []byte("//")):
			i = skipPast(i, "\n")
			continue
		case bytes.HasPrefix(data[i:], []byte("/*")):
			i = skipPast(i+2, "*/")
			continue
		case c == '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case c == '[' || c == '{':
			if depth++; depth > maxDepth {
				return false, i
			}
		case c == ']' || c == '}':
			depth--
		}
		empty = false
	}
	return empty, -1
}

func jsonNode(v hujson.Value, lines lineIndex) *Node {
	n := &Node{Line: lines.at(v.StartOffset)}
	switch value := v.Value.(type) {
	case *hujson.Object:
		n.Kind = Table
		seen := map[string]bool{}
		for _, member := range slices.Backward(value.Members) {
			name := jsonNode(member.Name, lines)
			if !seen[name.Text] {
				seen[name.Text] = true
				child := jsonNode(member.Value, lines)
				child.Key, child.Line = name.Text, name.Line
				n.Children = append(n.Children, child)
			}
		}
		slices.Reverse(n.Children)
	case *hujson.Array:
		n.Kind = List
		for _, element := range value.Elements {
			n.Children = append(n.Children, jsonNode(element, lines))
		}
	case hujson.Literal:
		n.Text = value.String()
		switch value.Kind() {
		case '"':
			n.Kind = String
		case 't', 'f':
			n.Kind = Bool
		case 'n':
			n.Kind, n.Text = Null, ""
		default:
			if n.Kind = Integer; strings.ContainsAny(n.Text, ".eE") {
				n.Kind = Float
			}
		}
	}
	return n
}

func jsonError(err error, data []byte) *SyntaxError {
	line, column := 1, 1
	// Without a position the error is still worth reporting, at the top.
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
	lines := strings.Split(strings.TrimRight(string(data), "\n"), "\n")
	line = max(1, min(line, len(lines)))
	cause := "check the commas, quotes and brackets"
	switch {
	case pasteMark(lines[line-1]) != "":
		cause = pasteMark(lines[line-1])
	case errors.Is(err, io.ErrUnexpectedEOF):
		return &SyntaxError{Line: line, Message: "the JSON ends too early; close every quote and bracket"}
	// hujson gives this error no type, and it only picks the advice.
	case strings.Contains(err.Error(), "invalid literal") && strings.Contains(lines[line-1], `\`):
		cause = `write each backslash in a path twice`
	}
	return &SyntaxError{Line: line, Message: fmt.Sprintf("not valid JSON at column %d; %s", column, cause)}
}

// Standard returns a document without its comments and trailing commas, or nil if it is no JSON.
func Standard(data []byte) []byte {
	// This also bounds the nesting, which hujson does not.
	if _, syntax := JSON(data); syntax != nil {
		return nil
	}
	standard, err := hujson.Standardize(append(Clean(data), '\n'))
	if err != nil || !json.Valid(standard) {
		return nil
	}
	return standard
}
