package doc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/scanner"

	"github.com/tailscale/hujson"
)

// JSON parses a JSON file as it was saved, with any comments and trailing
// commas. A file with no value in it is an empty table.
func JSON(data []byte) (*Node, *Problem) {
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

// skimJSON measures nesting before the recursive parser meets it. It returns the offset at
// which the nesting becomes too deep, or -1. Go's scanner serves, because the strings and
// comments of JSON end where Go's do.
func skimJSON(data []byte) (empty bool, deepAt int) {
	s := new(scanner.Scanner).Init(bytes.NewReader(data))
	s.Mode = scanner.ScanStrings | scanner.ScanComments | scanner.SkipComments
	s.Error = func(*scanner.Scanner, string) {} // The parser reports bad syntax.
	token := s.Scan()
	empty = token == scanner.EOF && s.ErrorCount == 0
	for depth := 0; token != scanner.EOF; token = s.Scan() {
		switch token {
		case '[', '{':
			if depth++; depth > maxDepth {
				return false, s.Offset
			}
		case ']', '}':
			depth--
		}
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

func jsonError(err error, data []byte) *Problem {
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
		return &Problem{Line: line, Message: "the JSON ends too early; close every quote and bracket"}
	// hujson gives this error no type, so its text is matched. A wrong match affects only the
	// advice.
	case strings.Contains(err.Error(), "invalid literal") && strings.Contains(lines[line-1], `\`):
		cause = `write each backslash in a path twice`
	}
	return &Problem{Line: line, Message: fmt.Sprintf("not valid JSON at column %d; %s", column, cause)}
}

// Standard returns a document without its comments and trailing commas, or nil if it is no JSON.
func Standard(data []byte) []byte {
	data = append(Clean(data), '\n')
	if _, deepAt := skimJSON(data); deepAt >= 0 {
		return nil
	}
	standard, err := hujson.Standardize(data)
	if err != nil || !json.Valid(standard) {
		return nil
	}
	return standard
}
