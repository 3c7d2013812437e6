package manifest

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/parquet-go/jsonlite"
	"github.com/tidwall/gjson"
)

// Hash identifies a JSON value by its content. It ignores spacing, escapes, the spelling of
// numbers, and the order of keys and of the items in enum, type and required lists. Users'
// corpus files store these hashes, so they must never change.
func (j JSON) Hash() string {
	c := canonicalizers.Get().(*canonicalizer)
	defer canonicalizers.Put(c)
	c.tokens, c.out = *jsonlite.Tokenize(string(j)), c.out[:0]
	if first, found := c.next(); found {
		c.value(first, "")
	}
	sum := sha256.Sum256(c.out)
	return hex.EncodeToString(sum[:8])
}

// A canonicalizer reads JSON once, and writes the one spelling that all equal values share.
type canonicalizer struct {
	tokens jsonlite.Tokenizer
	out    []byte
	// children holds the members and items so far of the objects and arrays that are open.
	children []child
}

// A child is a member or an item, whose spelling is out[from:to].
type child struct {
	key      string
	from, to int
}

// canonicalizers saves allocating buffers for every tool of a survey.
var canonicalizers = sync.Pool{New: func() any { return new(canonicalizer) }}

// next returns the first token of the next key or value. found is false at the end of the
// enclosing object or array.
func (c *canonicalizer) next() (token string, found bool) {
	token, found = c.tokens.Next()
	if token == "," || token == ":" {
		token, found = c.tokens.Next()
	}
	return token, found && token != "}" && token != "]"
}

// value writes the value that starts with token. The key is the value's name in its object,
// which decides whether a list's order counts.
func (c *canonicalizer) value(token, key string) {
	switch token[0] {
	case '{':
		c.object()
	case '[':
		c.array(key == "enum" || key == "required" || key == "type")
	case '"':
		c.text(unquote(token))
	case 't', 'f', 'n':
		c.out = append(c.out, token...)
	default:
		number, _ := strconv.ParseFloat(token, 64) // A number that is too large counts as infinity.
		c.out = strconv.AppendFloat(c.out, number, 'g', -1, 64)
	}
}

// object writes the members as they come, then again in order, and keeps only the second copy.
func (c *canonicalizer) object() {
	start, outer := len(c.out), len(c.children)
	for token, found := c.next(); found; token, found = c.next() {
		key, from := unquote(token), len(c.out)
		c.text(key)
		if token, found := c.next(); found {
			c.value(token, key)
		}
		c.children = append(c.children, child{key, from, len(c.out)})
	}
	members, end := c.children[outer:], len(c.out)
	slices.SortStableFunc(members, func(a, b child) int { return strings.Compare(a.key, b.key) })
	c.out = append(c.out, '{')
	for i, member := range members {
		// If a key is repeated, only its last value counts.
		if i+1 == len(members) || members[i+1].key != member.key {
			c.out = append(append(c.out, c.spelling(member)...), ',')
		}
	}
	c.out, c.children = slices.Delete(append(c.out, '}'), start, end), c.children[:outer]
}

// array works as object does, but sorts the items only if they are a set.
func (c *canonicalizer) array(isSet bool) {
	start, outer := len(c.out), len(c.children)
	for token, found := c.next(); found; token, found = c.next() {
		from := len(c.out)
		c.value(token, "")
		c.children = append(c.children, child{from: from, to: len(c.out)})
	}
	items, end := c.children[outer:], len(c.out)
	if isSet {
		slices.SortFunc(items, func(a, b child) int { return bytes.Compare(c.spelling(a), c.spelling(b)) })
	}
	c.out = append(c.out, '[')
	for i, item := range items {
		if i > 0 {
			c.out = append(c.out, ',')
		}
		c.out = append(c.out, c.spelling(item)...)
	}
	c.out, c.children = slices.Delete(append(c.out, ']'), start, end), c.children[:outer]
}

func (c *canonicalizer) spelling(of child) []byte { return c.out[of.from:of.to] }

// text writes the length before the text, which is unambiguous and cheaper than quoting.
func (c *canonicalizer) text(s string) {
	c.out = append(append(strconv.AppendInt(append(c.out, '"'), int64(len(s)), 10), ':'), s...)
}

func unquote(token string) string {
	if s, err := jsonlite.Unquote(token); err == nil {
		return s
	}
	// Unlike jsonlite, gjson accepts half of a surrogate pair, as the hosts' parsers do.
	return gjson.Parse(token).Str
}
