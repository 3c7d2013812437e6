package manifest

import "strings"

// DefaultMaxDepth is how deep a tool's JSON may nest before the rest is cut.
const DefaultMaxDepth = 200

// cutMarker replaces a value that was nested too deep, so that anyone who reads the stored
// capture can tell that it is incomplete.
const cutMarker = `"mcpsurvey: nested too deep, cut here"`

// CutDeep replaces every array and object nested more than depth levels deep
// with a marker. It does not recurse, so it can run before parsers that do.
// Text that needs no cut is returned as it is.
func CutDeep(doc string, depth int) string {
	if strings.Count(doc, "{")+strings.Count(doc, "[") <= depth {
		return doc
	}
	var out strings.Builder
	level, copied := 0, 0
	for i := 0; i < len(doc); i++ {
		switch doc[i] {
		case '"':
			for i++; i < len(doc) && doc[i] != '"'; i++ {
				if doc[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			if level++; level == depth+1 {
				out.WriteString(doc[copied:i])
				out.WriteString(cutMarker)
				copied = len(doc)
			}
		case '}', ']':
			if level--; level == depth {
				copied = i + 1
			}
		}
	}
	if out.Len() == 0 {
		return doc
	}
	return out.String() + doc[copied:]
}
