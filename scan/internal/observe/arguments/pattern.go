package arguments

import (
	"path"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	longestPattern = 1000
	longestText    = 1000
	// patternSteps is what compiling a pattern is charged.
	patternSteps = 100
)

// fit returns a string of the form if the schema allows one. Otherwise it prefers
// one that still holds the token, then the schema's own, then any that matches.
func fit(s schema, f form, tag string) string {
	candidates := []string{f.spell(tag, extensionFor(s))}
	matches := func(string) bool { return true }
	sample := ""
	if pattern, tree := compile(s.Pattern); pattern != nil {
		matches, sample = pattern.MatchString, sampleOf(tree)
	}
	if f.canary() {
		bare := path.Base(f.spell(tag, path.Ext(sample)))
		candidates = append(candidates, inWorkFolder(bare), bare)
	}
	for _, other := range []form{plainWord, digits, uuid, date, dateTime} {
		candidates = append(candidates, other.spell(tag, ""))
	}
	for _, given := range append(slices.Clone(s.Examples[:min(len(s.Examples), mostChoices)]), s.Default) {
		if value := gjson.ParseBytes(given); value.Type == gjson.String {
			candidates = append(candidates, value.Str)
		}
	}
	for _, candidate := range append(candidates, sample) {
		candidate += strings.Repeat("0", max(0, int(min(max(s.MinLength, 0), longestText))-len(candidate)))
		short := len(candidate) <= longestText && (s.MaxLength <= 0 || float64(len(candidate)) <= s.MaxLength)
		if candidate != "" && short && matches(candidate) {
			return candidate
		}
	}
	return strings.Repeat("a", int(min(max(s.MinLength, 1), longestText)))
}

// compile returns nil for no pattern, and for one that Go cannot read or that is too costly.
func compile(pattern string) (*regexp.Regexp, *syntax.Regexp) {
	if pattern == "" || len(pattern) > longestPattern {
		return nil, nil
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil || expandedSize(tree) > longestPattern*2 {
		return nil, nil
	}
	compiled, _ := regexp.Compile(pattern)
	return compiled, tree
}

// expandedSize is a pattern's length with its repeats written out, as compiling does.
func expandedSize(r *syntax.Regexp) int {
	size := 1
	if r.Op == syntax.OpLiteral {
		size = len(r.Rune)
	}
	for _, part := range r.Sub {
		size += expandedSize(part) * max(r.Min, r.Max, 1)
	}
	return size
}

// sampleOf returns a short string that matches, by taking every first alternative.
func sampleOf(r *syntax.Regexp) string {
	switch r.Op {
	case syntax.OpLiteral:
		return string(r.Rune)
	case syntax.OpCharClass:
		return memberOf(r.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCapture, syntax.OpPlus, syntax.OpAlternate:
		return sampleOf(r.Sub[0])
	case syntax.OpRepeat:
		return strings.Repeat(sampleOf(r.Sub[0]), r.Min)
	case syntax.OpConcat:
		var sample strings.Builder
		for _, part := range r.Sub {
			sample.WriteString(sampleOf(part))
		}
		return sample.String()
	default:
		return ""
	}
}

// memberOf picks an ordinary character from pairs of bounds, if it can.
func memberOf(ranges []rune) string {
	for _, preferred := range "a1A" {
		for bounds := range slices.Chunk(ranges, 2) {
			if bounds[0] <= preferred && preferred <= bounds[1] {
				return string(preferred)
			}
		}
	}
	return string(ranges[:min(len(ranges), 1)])
}
