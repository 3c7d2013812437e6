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
	maxPatternBytes = 1000
	maxTextLength   = 1000
	// patternSteps is how many steps compiling a pattern counts for, towards maxSteps.
	patternSteps = 100
)

// fit returns a string of the given form, if the schema's pattern and lengths allow it.
// Otherwise it tries other strings that contain the token, then the schema's examples and
// default, and then any string that matches.
func fit(s schema, f form, tag, extension string) string {
	candidates := []string{f.spell(tag, extension)}
	matches := func(string) bool { return true }
	sample := ""
	if pattern, tree := compile(s.Pattern); pattern != nil {
		matches, sample = pattern.MatchString, sampleOf(tree)
	}
	if f.canary() {
		bare := path.Base(f.spell(tag, path.Ext(sample)))
		candidates = append(candidates, inWorkFolder+bare, bare)
	}
	for _, other := range []form{plainWord, digits, uuid, date, dateTime} {
		candidates = append(candidates, other.spell(tag, ""))
	}
	for _, given := range append(slices.Clone(s.Examples[:min(len(s.Examples), maxChoices)]), s.Default) {
		if value := gjson.ParseBytes(given); value.Type == gjson.String {
			candidates = append(candidates, value.Str)
		}
	}
	for _, candidate := range append(candidates, sample) {
		candidate += strings.Repeat("0", max(0, int(min(max(s.MinLength, 0), maxTextLength))-len(candidate)))
		short := len(candidate) <= maxTextLength && (s.MaxLength <= 0 || float64(len(candidate)) <= s.MaxLength)
		if candidate != "" && short && matches(candidate) {
			return candidate
		}
	}
	return strings.Repeat("a", int(min(max(s.MinLength, 1), maxTextLength)))
}

// compile returns nil if the pattern is empty, is not valid in Go's syntax, or would be too
// costly to compile.
func compile(pattern string) (*regexp.Regexp, *syntax.Regexp) {
	if pattern == "" || len(pattern) > maxPatternBytes {
		return nil, nil
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil || expandedSize(tree) > maxPatternBytes*2 {
		return nil, nil
	}
	compiled, _ := regexp.Compile(pattern)
	return compiled, tree
}

// expandedSize estimates the size of a pattern once its repeats are written out, which is what
// compiling it costs.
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

// sampleOf returns a short string that matches a pattern. Where there are alternatives, it
// takes the first.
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

// memberOf returns a character from a class, given as pairs of lower and upper bounds. It
// prefers a letter or a digit.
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
