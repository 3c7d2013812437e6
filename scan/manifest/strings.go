package manifest

import (
	"iter"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// Strings yields each string in j that keep accepts, together with its place, in the order of
// the document. Object keys count as strings. A place looks like
// "inputSchema.properties.mode.enum[1]", and the place of a key ends in that key. References
// are not followed.
func (j JSON) Strings(keep func(text string) bool) iter.Seq2[string, string] {
	return func(yield func(place, text string) bool) {
		var walk func(place string, value gjson.Result) (goOn bool)
		walk = func(place string, value gjson.Result) bool {
			if value.Type != gjson.JSON {
				return value.Type != gjson.String || !keep(value.Str) || yield(place, value.Str)
			}
			goOn := true
			value.ForEach(func(key, child gjson.Result) bool {
				inner := placeWithin(place, key)
				goOn = walk(inner, key) && walk(inner, child)
				return goOn
			})
			return goOn
		}
		walk("", gjson.Parse(string(j)))
	}
}

// placeWithin adds an object's key or an array's index to a place. A place that
// is already too long is cut off, so that deep nesting cannot make it costly.
func placeWithin(place string, key gjson.Result) string {
	switch {
	case len(place) > maxPathLength:
		return strings.TrimSuffix(place, "…") + "…"
	case key.Type == gjson.Number:
		return place + "[" + key.String() + "]"
	case place != "":
		place += "."
	}
	return place + text.Clip(key.Str, maxPathLength)
}
