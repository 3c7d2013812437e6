package doc

import (
	"strconv"
	"strings"
)

// A place is where a TOML value was written. The TOML library decodes values but does not say
// where they were, so outline reads the text separately to find that out.
type place struct {
	start, end int
	fields     map[string]*place
	items      []*place
}

// descend returns the place that a dotted key names, and creates it if it is new. Like a table
// header, it passes through the last item of each array of tables on the way.
func (p *place) descend(keys []string, offset int) *place {
	for _, key := range keys {
		if len(p.items) > 0 {
			p = p.items[len(p.items)-1]
		}
		if p.fields == nil {
			p.fields = map[string]*place{}
		}
		if p.fields[key] == nil {
			p.fields[key] = &place{start: offset}
		}
		p = p.fields[key]
	}
	return p
}

// An outliner scans TOML text for the places of its values. It skips over bad syntax, which
// the TOML library reports.
type outliner struct {
	src    string
	pos    int
	deepAt int
}

// outline returns the place of the document's root. It also returns the offset at which the
// nesting became too deep, or -1 if it never did.
func outline(src string) (*place, int) {
	o := outliner{src: src, deepAt: -1}
	root := &place{}
	table := root
	for o.skipBlank(); o.more(); o.skipBlank() {
		start := o.pos
		if !o.eat("[") {
			o.pair(table, 0)
			continue
		}
		array := o.eat("[")
		table = root.descend(o.keys(), start)
		if array {
			table.items = append(table.items, &place{})
			table = table.items[len(table.items)-1]
			o.eat("]")
		}
		o.eat("]")
		table.start, table.end = start, o.pos
	}
	return root, o.deepAt
}

func (o *outliner) more() bool { return o.pos < len(o.src) && o.deepAt < 0 }

func (o *outliner) eat(prefix string) bool {
	found := strings.HasPrefix(o.src[o.pos:], prefix)
	if found {
		o.pos += len(prefix)
	}
	return found
}

func (o *outliner) skipUntil(stops string) {
	for o.more() && strings.IndexByte(stops, o.src[o.pos]) < 0 {
		o.pos++
	}
}

func (o *outliner) skipBlank() {
	for {
		if o.eat("#") {
			o.skipUntil("\n")
		} else if !o.eat(" ") && !o.eat("\t") && !o.eat("\n") {
			return
		}
	}
}

func (o *outliner) pair(table *place, depth int) {
	start := o.pos
	keys := o.keys()
	if o.eat("=") {
		o.skipBlank()
		o.value(table.descend(keys, start), depth+len(keys))
	} else if o.pos == start && o.more() {
		o.pos++
	}
}

func (o *outliner) keys() []string {
	var keys []string
	for {
		o.skipBlank()
		start := o.pos
		if !o.skipString() {
			o.skipUntil(" \t\n.=[]{},#")
		}
		key := o.src[start:o.pos]
		if unquoted, err := strconv.Unquote(key); err == nil {
			key = unquoted
		} else {
			key = strings.Trim(key, "'")
		}
		if keys = append(keys, key); len(keys) > maxDepth {
			o.deepAt = o.pos
		}
		if o.skipBlank(); !o.more() || !o.eat(".") {
			return keys
		}
	}
}

func (o *outliner) value(at *place, depth int) {
	if depth > maxDepth {
		o.deepAt = o.pos
	}
	at.start = o.pos
	switch {
	case o.skipString():
	case o.eat("["):
		o.each("]", func() {
			at.items = append(at.items, &place{})
			o.value(at.items[len(at.items)-1], depth+1)
		})
	case o.eat("{"):
		o.each("}", func() { o.pair(at, depth) })
	default:
		o.skipUntil("\n,]}#")
	}
	at.end = at.start + len(strings.TrimRight(o.src[at.start:o.pos], " \t"))
}

func (o *outliner) each(closer string, member func()) {
	for o.skipBlank(); o.more() && !o.eat(closer); o.skipBlank() {
		if start := o.pos; !o.eat(",") {
			if member(); o.pos == start && o.more() {
				o.pos++
			}
		}
	}
}

func (o *outliner) skipString() bool {
	for _, quote := range []string{`"""`, `'''`, `"`, `'`} {
		if !o.eat(quote) {
			continue
		}
		for o.more() && !o.eat(quote) {
			if quote[0] == '"' && o.src[o.pos] == '\\' {
				o.pos++
			}
			o.pos = min(o.pos+1, len(o.src))
		}
		// A multi-line string may end in up to two quotes of its own.
		if len(quote) == 3 && o.eat(quote[:1]) {
			o.eat(quote[:1])
		}
		return true
	}
	return false
}
