package importer

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// An edit replaces a stretch of the existing text. Whatever no edit touches,
// comments and layout included, stays as the user left it.
type edit struct {
	start, end int
	text       string
}

// A slot is an entry that the file already has.
type slot struct {
	// table is nil for an entry that was commented out.
	table *doc.Node
	// limit is where the next table that is not part of the entry starts.
	limit                int
	stamp                stamp
	stampStart, stampEnd int
}

type merger struct {
	*Result
	path     string
	existing []byte
	root     *doc.Node
	src      string
	byName   map[string]*slot
	byStamp  map[string]*slot
	edits    []edit
}

// sourceKeys say which server an entry is.
var sourceKeys = []string{"npm", "pypi", "oci", "mcpb", "command", "url"}

func newMerger(path string, existing []byte) (*merger, error) {
	root, syntax := doc.TOML(existing)
	if syntax != nil {
		return nil, fmt.Errorf("%s:%d: %s; the file was left as it is", path, syntax.Line, syntax.Message)
	}
	m := &merger{path: path, existing: existing, root: root, src: string(doc.Clean(existing)), byName: map[string]*slot{}, byStamp: map[string]*slot{}}
	if strings.TrimSpace(m.src) == "" {
		m.src = preamble
	} else if !strings.HasSuffix(m.src, "\n") {
		m.src += "\n"
	}
	m.index(root)
	return m, nil
}

// has reports whether the file has an entry in force for a registry's server.
func (m *merger) has(name string) bool {
	s := m.find(&entry{name: name})
	return s != nil && s.table != nil
}

func (m *merger) merge(result *Result, b *batch) error {
	m.Result = result
	path, existing, root := m.path, m.existing, m.root
	for _, name := range b.deleted {
		m.retire(name, "it")
	}
	for _, release := range b.deletedReleases {
		if m.isAt(release) {
			m.retire(release.name, "this release")
		}
	}
	var added strings.Builder
	for _, e := range b.entries {
		if s := m.find(e); s != nil {
			m.update(s, e)
		} else {
			m.Added = append(m.Added, e.name)
			added.WriteString("\n" + e.toml())
		}
	}
	if len(m.edits)+len(m.Added) == 0 {
		return nil
	}
	for _, key := range []string{"headers", "env", "mounts", "wrapper", "network", "allow_private"} {
		if n := root.Get("defaults", key); n != nil && !n.False() {
			m.Warnings = append(m.Warnings, Note{path, "imported servers get the " + key + " of its [defaults] too; set that on your own entries instead"})
		}
	}
	merged := []byte(m.applyEdits() + added.String())
	// Retiring the last entry leaves a file that does not load, and rightly.
	if remaining := len(root.Get("server").Items()) + len(m.Added) - len(m.Retired); remaining > 0 {
		if err := validate(cmp.Or(path, "corpus"), merged); err != nil {
			return fmt.Errorf("%w\nthe merged corpus would not load, so nothing was written", err)
		}
	}
	if bytes.Contains(text.Decode(existing), []byte("\r\n")) {
		merged = bytes.ReplaceAll(merged, []byte("\n"), []byte("\r\n"))
	}
	if mark := []byte("\ufeff"); bytes.HasPrefix(existing, mark) {
		merged = append(mark, merged...)
	}
	m.TOML = string(merged)
	return nil
}

func (m *merger) index(root *doc.Node) {
	var slots []*slot
	defaults := root.Get("defaults")
	tables := root.Get("server").Items()
	for i, table := range tables {
		s := &slot{table: table, limit: len(m.src)}
		if i+1 < len(tables) {
			s.limit = tables[i+1].Start
		}
		if defaults != nil && defaults.Start > table.Start {
			s.limit = min(s.limit, defaults.Start)
		}
		slots = append(slots, s)
		m.byName[table.Get("name").Scalar()] = s
	}
	var current *slot
	offset := 0
	for line := range strings.Lines(m.src) {
		for ; len(slots) > 0 && slots[0].table.Start < offset+len(line); slots = slots[1:] {
			current = slots[0]
		}
		if strings.HasPrefix(line, "#") && strings.HasPrefix(strings.TrimLeft(line, "# "), "[[server]]") {
			current = nil
		}
		if found, ok := parseStamp(line); ok {
			owner := cmp.Or(current, &slot{})
			owner.stamp, owner.stampStart, owner.stampEnd = found, offset, offset+len(line)
			m.byStamp[found.id] = cmp.Or(m.byStamp[found.id], owner)
			current = nil
		}
		offset += len(line)
	}
}

func (m *merger) find(e *entry) *slot { return cmp.Or(m.byName[e.name], m.byStamp[e.id()]) }

// isAt reports whether the file's entry has every value that identifies a release.
func (m *merger) isAt(release *entry) bool {
	s, values := m.find(release), release.stamp().values
	for key, digest := range values {
		if s == nil || valueDigest(s.table.Get(key)) != digest {
			return false
		}
	}
	return len(values) > 0
}

// update takes each change of the source's to a key that the user has not edited.
func (m *merger) update(s *slot, e *entry) {
	now := e.stamp()
	keep := func(why string) { m.Kept = append(m.Kept, Note{e.name, why}) }
	differs := func(key string) bool { return valueDigest(s.table.Get(key)) != now.values[key] }
	switch {
	case s.table == nil:
		keep("it is commented out")
		return
	case s.stamp.id != "" && s.stamp.id != now.id && e.publisher != "":
		keep("an entry of that name came from elsewhere")
		return
	case s.stamp.id != now.id && slices.ContainsFunc(slices.Collect(maps.Keys(now.values)), differs):
		keep("it differs from the source, but no import wrote it")
		return
	case s.stamp.id != now.id || maps.Equal(s.stamp.values, now.values):
		m.Unchanged = append(m.Unchanged, e.name)
		return
	}
	edited := func(n *doc.Node) bool { return n.Key != "name" && valueDigest(n) != s.stamp.values[n.Key] }
	if _, sameKind := s.stamp.values[e.fields[0].key]; !sameKind && slices.ContainsFunc(s.table.Fields(), edited) {
		// The user's keys may not even apply to the new kind.
		keep("the source now lists it as " + e.fields[0].key + ", and you have edited it")
		return
	}
	values := map[string]string{}
	for _, f := range e.fields {
		values[f.key] = f.value
	}
	keys := maps.Clone(s.stamp.values)
	maps.Copy(keys, now.values)
	var edits []edit
	var taken, kept []string
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		n := s.table.Get(key)
		edited := valueDigest(n) != s.stamp.values[key]
		switch {
		case !differs(key):
		case edited && slices.Contains(sourceKeys, key):
			// The source's other values belong to a server that this entry no longer is.
			keep("you changed its " + key)
			return
		case s.stamp.values[key] == now.values[key]:
		case edited || n != nil && !m.inline(n):
			kept = append(kept, key)
		default:
			edits, taken = append(edits, m.set(s, key, values[key])), append(taken, key)
		}
	}
	if len(kept) > 0 {
		keep("the source changed " + strings.Join(kept, " and ") + ", and so did you")
	}
	if len(taken) == 0 {
		if len(kept) == 0 {
			m.Unchanged = append(m.Unchanged, e.name)
			m.edits = append(m.edits, edit{s.stampStart, s.stampEnd, now.String() + "\n"})
		}
		return
	}
	if slices.Contains(taken, "version") && values["version"] != "" {
		taken[slices.Index(taken, "version")] = "version to " + strings.Trim(values["version"], `"`)
	}
	m.Updated = append(m.Updated, Note{e.name, "changed " + strings.Join(taken, ", ")})
	m.edits = append(append(m.edits, edits...), edit{s.stampStart, s.stampEnd, now.String() + "\n"})
}

// inline reports whether n is written as "key = value" with no comment inside,
// and so can be replaced without loss.
func (m *merger) inline(n *doc.Node) bool {
	if n.End <= n.Start {
		return false
	}
	written := m.src[n.Start:n.End]
	return (n.Kind != doc.Table || written[0] == '{') && (!strings.Contains(written, "\n") || !strings.Contains(written, "#"))
}

// set changes, adds or, for an empty value, removes a key.
func (m *merger) set(s *slot, key, value string) edit {
	switch n := s.table.Get(key); {
	case n == nil:
		after := m.lineEnd(cmp.Or(s.table.Get("name"), s.table).End)
		return edit{after, after, key + " = " + value + "\n"}
	case value != "":
		return edit{n.Start, n.End, value}
	default:
		end := m.lineEnd(n.End)
		// A comment that follows the value is the user's.
		return edit{m.lineStart(n.Start), end, strings.TrimLeft(m.src[n.End:end], " \t\n")}
	}
}

func (m *merger) lineStart(offset int) int { return strings.LastIndexByte(m.src[:offset], '\n') + 1 }

func (m *merger) lineEnd(offset int) int { return offset + strings.IndexByte(m.src[offset:], '\n') + 1 }

// retire comments out an entry that the registry deleted, which it does to malware too.
func (m *merger) retire(name, what string) {
	s := m.find(&entry{name: name})
	if s == nil || s.table == nil {
		return
	}
	if s.stamp.id != (&entry{name: name}).id() {
		m.Warnings = append(m.Warnings, Note{name, "the registry has deleted " + what + "; your own entry of that name was left as it is"})
		return
	}
	start, end := m.lineStart(s.table.Start), m.lineStart(s.limit)
	var out strings.Builder
	out.WriteString("# Deleted from the registry.\n")
	for line := range strings.Lines(m.src[start:end]) {
		if line != "\n" && line[0] != '#' {
			out.WriteString("# ")
		}
		out.WriteString(line)
	}
	m.edits = append(m.edits, edit{start, end, out.String()})
	m.Retired = append(m.Retired, Note{name, "the registry has deleted " + what})
	s.table = nil
}

func (m *merger) applyEdits() string {
	slices.SortStableFunc(m.edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var out strings.Builder
	done := 0
	for _, e := range m.edits {
		// Edits overlap only in a file laid out as no import lays one out.
		if e.start >= done {
			out.WriteString(m.src[done:e.start] + e.text)
			done = e.end
		}
	}
	return out.String() + m.src[done:]
}
