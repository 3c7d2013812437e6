package importer

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/vars"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// An entry is a [[server]] table to be written.
type entry struct {
	name     string
	comments []string
	fields   []field
	// warnings are for the user to read before a scan.
	warnings []string
	// publisher names the site for an entry from a server card, where the site may choose any
	// name. It is part of the id by which a later import recognises the entry, so that a site
	// cannot take over an entry that came from elsewhere.
	publisher string
}

// A field is one key of an entry. Its value is already written as TOML, on one line.
type field struct{ key, value string }

// source is the key that says where the server comes from, such as npm or url. It is always set first.
func (e *entry) source() string { return e.fields[0].key }

func (e *entry) warn(warning string) { e.warnings = append(e.warnings, warning) }

func (e *entry) setText(key, value string) {
	if value != "" {
		e.fields = append(e.fields, field{key, doc.Quote(value)})
	}
}

func (e *entry) setList(key string, values []string) {
	if len(values) == 0 {
		return
	}
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = doc.Quote(value)
	}
	e.fields = append(e.fields, field{key, "[" + strings.Join(quoted, ", ") + "]"})
}

func (e *entry) setTable(key string, table map[string]string) {
	if len(table) == 0 {
		return
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(table)) {
		spelt := name
		if !vars.ValidName(strings.ReplaceAll(name, "-", "_")) {
			spelt = doc.Quote(name)
		}
		pairs = append(pairs, spelt+" = "+doc.Quote(table[name]))
	}
	e.fields = append(e.fields, field{key, "{ " + strings.Join(pairs, ", ") + " }"})
}

// table returns the entry as TOML, without its comments or its closing "# imported" line.
func (e *entry) table() string {
	var out strings.Builder
	out.WriteString("[[server]]\nname = " + doc.Quote(e.name) + "\n")
	for _, f := range e.fields {
		out.WriteString(f.key + " = " + f.value + "\n")
	}
	return out.String()
}

func (e *entry) toml() string {
	var comments strings.Builder
	for _, comment := range e.comments {
		comments.WriteString("# " + text.Line(comment) + "\n")
	}
	return comments.String() + e.table() + e.receipt().String() + "\n"
}

// A receipt is the "# imported" comment that ends an entry and records what the import wrote.
// The next import uses it to tell the user's edits from the source's changes, and to recognise
// an entry that was renamed or commented out.
type receipt struct {
	// id is a digest of the imported name.
	id string
	// values has a digest of each key's value.
	values map[string]string
}

const receiptPrefix = "# imported "

func (e *entry) id() string {
	if e.publisher != "" {
		return text.ShortHash(e.publisher+"\n"+e.name, 6)
	}
	return text.ShortHash(e.name, 6)
}

func (e *entry) receipt() receipt {
	s := receipt{id: e.id(), values: map[string]string{}}
	parsed, _ := doc.TOML([]byte(e.table())) // batch.admit has already checked that it parses.
	for _, f := range e.fields {
		s.values[f.key] = valueDigest(parsed.Get("server").Items()[0].Get(f.key))
	}
	return s
}

func (s receipt) String() string {
	words := []string{receiptPrefix + s.id}
	for _, key := range slices.Sorted(maps.Keys(s.values)) {
		words = append(words, key+":"+s.values[key])
	}
	return strings.Join(words, " ")
}

// parseReceipt reads an "# imported" line, even if the user has put another "#" in front of
// it.
func parseReceipt(line string) (receipt, bool) {
	rest, found := strings.CutPrefix("# "+strings.TrimLeft(line, "# \t"), receiptPrefix)
	words := strings.Fields(rest)
	if !found || len(words) < 2 || len(words[0]) != 12 || !strings.Contains(words[1], ":") {
		return receipt{}, false
	}
	s := receipt{id: words[0], values: map[string]string{}}
	for _, word := range words[1:] {
		key, digest, _ := strings.Cut(word, ":")
		s.values[key] = digest
	}
	return s, true
}

// valueDigest returns a short digest of a value that does not depend on its layout, or "" if
// there is no value.
func valueDigest(n *doc.Node) string {
	if n == nil {
		return ""
	}
	return text.ShortHash(n.Canonical(func(_, value string) string { return value }), 3)
}
