package text

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// LazyRegexp returns a function that compiles the pattern when it is first called, so that a
// command does not pay at start-up for patterns that it never uses. That function panics if the
// pattern is not valid.
func LazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// OneOf reports whether word is in a list of words that white space separates.
func OneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }
