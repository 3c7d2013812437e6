package manifest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// Hash identifies a JSON value by its content. Spacing, escapes, the spelling
// of numbers and the order of keys, enums, types and required lists do not count.
// Corrections in users' corpora quote these hashes, so they must never change.
func (j JSON) Hash() string {
	c := canonicals.Get().(*canonical)
	defer canonicals.Put(c)
	c.doc, c.at, c.out = string(j), 0, c.out[:0]
	c.value(false)
	c.doc = ""
	sum := sha256.Sum256(c.out)
	return hex.EncodeToString(sum[:8])
}

// Every tool is hashed, and fresh buffers would be most of the cost.
var canonicals = sync.Pool{New: func() any { return new(canonical) }}

// canonical builds the one spelling that equal values share. It reads the
// document once: asking gjson for each level would read it once for each level.
type canonical struct {
	doc string
	at  int
	out []byte
	// parts is a stack of the members and items of the values being written.
	parts []part
	// unsorted holds one value's parts while they are put in order.
	unsorted []byte
}

// part is a member or an item, as it stands in out.
type part struct {
	key        string
	start, end int
}

// next skips spacing and separators, and returns the byte that follows, or 0 at the end.
func (c *canonical) next() byte {
	for ; c.at < len(c.doc); c.at++ {
		if b := c.doc[c.at]; b > ' ' && b != ',' && b != ':' {
			return b
		}
	}
	return 0
}

func (c *canonical) value(unordered bool) {
	switch c.next() {
	case 0:
	case '{':
		c.object()
	case '[':
		c.array(unordered)
	case '"':
		c.text()
	default:
		start := c.at
		for c.at++; c.at < len(c.doc) && c.doc[c.at] > ' ' && !strings.ContainsRune(",]}", rune(c.doc[c.at])); {
			c.at++
		}
		if word := gjson.Parse(c.doc[start:c.at]); word.Type == gjson.Number {
			c.out = strconv.AppendFloat(c.out, word.Num, 'g', -1, 64)
		} else {
			c.out = append(c.out, word.Raw...)
		}
	}
}

func (c *canonical) object() {
	c.at++
	base, start := len(c.parts), len(c.out)
	for c.next() == '"' {
		member := part{start: len(c.out)}
		member.key = c.text()
		c.value(member.key == "enum" || member.key == "required" || member.key == "type")
		member.end = len(c.out)
		c.parts = append(c.parts, member)
	}
	own := c.parts[base:]
	slices.SortStableFunc(own, func(a, b part) int { return cmp.Compare(a.key, b.key) })
	c.unsorted, c.out = append(c.unsorted[:0], c.out[start:]...), append(c.out[:start], '{')
	for i, member := range own {
		// Of members with one key, the last stands.
		if i+1 == len(own) || own[i+1].key != member.key {
			c.out = append(append(c.out, c.unsorted[member.start-start:member.end-start]...), ',')
		}
	}
	clear(own)
	c.out, c.parts, c.at = append(c.out, '}'), c.parts[:base], c.at+1
}

func (c *canonical) array(unordered bool) {
	c.at++
	base, start := len(c.parts), len(c.out)
	for b := c.next(); b != ']' && b != 0; b = c.next() {
		item := part{start: len(c.out)}
		c.value(false)
		item.end = len(c.out)
		c.parts = append(c.parts, item)
	}
	own := c.parts[base:]
	if unordered {
		slices.SortFunc(own, func(a, b part) int { return bytes.Compare(c.out[a.start:a.end], c.out[b.start:b.end]) })
	}
	c.unsorted, c.out = append(c.unsorted[:0], c.out[start:]...), append(c.out[:start], '[')
	for i, item := range own {
		if i > 0 {
			c.out = append(c.out, ',')
		}
		c.out = append(c.out, c.unsorted[item.start-start:item.end-start]...)
	}
	c.out, c.parts, c.at = append(c.out, ']'), c.parts[:base], c.at+1
}

// text prefixes the length, which is unambiguous and cheaper than quoting.
func (c *canonical) text() string {
	s, end := stringAt(c.doc, c.at)
	c.at = end + 1
	c.out = append(append(strconv.AppendInt(append(c.out, '"'), int64(len(s)), 10), ':'), s...)
	return s
}
