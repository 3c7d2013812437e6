package manifest

import (
	"iter"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// Strings yields the place and the text of each string in j that keep accepts,
// keys included, in the order of the document. A place is like
// "inputSchema.properties.mode.enum[1]", and a key's place ends in that key.
// The walk is one pass that follows no references.
func (j JSON) Strings(keep func(text string) bool) iter.Seq2[string, string] {
	return func(yield func(place, text string) bool) {
		var open []container
		for i := 0; i < len(j); i++ {
			switch c := j[i]; {
			case c == '{' || c == '[':
				open = append(open, container{array: c == '[', wantsKey: c == '{'})
			case len(open) > 0 && (c == '}' || c == ']'):
				open = open[:len(open)-1]
			case len(open) > 0 && c == ',':
				inner := &open[len(open)-1]
				inner.index, inner.wantsKey = inner.index+1, !inner.array
			case c == '"':
				var s string
				s, i = stringAt(string(j), i)
				if last := len(open) - 1; last >= 0 && open[last].wantsKey {
					open[last].key, open[last].wantsKey = s, false
				}
				if keep(s) && !yield(placeOf(open), s) {
					return
				}
			}
		}
	}
}

// container is an object or array that the walk is inside, and how far it has come there.
type container struct {
	array, wantsKey bool
	key             string
	index           int
}

// stringAt decodes the string that opens at start, and returns the index of its closing quote.
func stringAt(doc string, start int) (s string, end int) {
	if length := strings.IndexByte(doc[start+1:], '"'); length >= 0 && strings.IndexByte(doc[start+1:][:length], '\\') < 0 {
		return doc[start+1:][:length], start + 1 + length
	}
	escaped := false
	for end = start + 1; end < len(doc) && doc[end] != '"'; end++ {
		if doc[end] == '\\' {
			escaped = true
			end++
		}
	}
	switch {
	case end >= len(doc):
		return "", end
	case escaped:
		return gjson.Parse(doc[start : end+1]).Str, end
	}
	return doc[start+1 : end], end
}

// placeOf is bounded, or a deep document would cost its depth for every string.
func placeOf(open []container) string {
	var place strings.Builder
	for _, c := range open {
		switch {
		case place.Len() > longestPath:
			return place.String() + "…"
		case c.array:
			place.WriteString("[" + strconv.Itoa(c.index) + "]")
		case place.Len() > 0:
			place.WriteByte('.')
			fallthrough
		default:
			place.WriteString(text.Clip(c.key, longestPath))
		}
	}
	return place.String()
}
