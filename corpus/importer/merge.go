package importer

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// A slot is an entry that the file already has.
type slot struct {
	// table is nil for an entry that was commented out.
	table                    *doc.Node
	receipt                  receipt
	receiptStart, receiptEnd int
}

// A merger brings a source's entries into a corpus file, and keeps the user's edits to it.
type merger struct {
	*Result
	path      string
	editor    *doc.Editor
	byName    map[string]*slot
	byReceipt map[string]*slot
}

// sourceKeys are the keys that say which server an entry launches or connects to.
var sourceKeys = []string{"npm", "pypi", "oci", "mcpb", "command", "url"}

// mergeBatch merges a batch with the corpus that o names, if any. It reads that file
// again, because a registry can take minutes to answer and the user may have edited the file since.
func mergeBatch(ctx context.Context, o Options, b *batch) (result *Result, err error) {
	edit := func(existing []byte) ([]byte, error) {
		m, err := newMerger(o.Into, existing)
		if err != nil {
			return nil, err
		}
		result = &Result{Added: []string{}, Unchanged: []string{}, Skipped: b.skipped, Warnings: b.warnings}
		return m.merge(result, b)
	}
	if !o.Save || o.Into == "" {
		existing, err := readExisting(o.Into)
		if err == nil {
			_, err = edit(existing)
		}
		return result, err
	}
	if err := os.MkdirAll(filepath.Dir(o.Into), 0o777); err != nil {
		return nil, err
	}
	err = doc.EditFile(ctx, o.Into, edit)
	return result, err
}

func newMerger(path string, existing []byte) (*merger, error) {
	editor, syntax := doc.NewEditor(existing)
	if syntax != nil {
		return nil, fmt.Errorf("%s:%d: %s; the file was left as it is", path, syntax.Line, syntax.Message)
	}
	m := &merger{path: path, editor: editor, byName: map[string]*slot{}, byReceipt: map[string]*slot{}}
	m.index()
	return m, nil
}

// has reports whether the file has an entry for a registry's server that is not commented out.
func (m *merger) has(name string) bool {
	s := m.find(&entry{name: name})
	return s != nil && s.table != nil
}

// merge fills in the result. It returns the file's new content, or nil if nothing changes.
func (m *merger) merge(result *Result, b *batch) ([]byte, error) {
	m.Result = result
	path, root := m.path, m.editor.Root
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
	if len(m.Added) > 0 {
		if strings.TrimSpace(m.editor.Text) == "" {
			m.editor.Replace(0, len(m.editor.Text), preamble)
		}
		m.editor.Insert(len(m.editor.Text), added.String())
	}
	if !m.editor.Changed() {
		return nil, nil
	}
	for _, key := range []string{"headers", "env", "mounts", "wrapper", "network", "allow_private"} {
		if n := root.Get("defaults", key); n != nil && !n.False() {
			m.Warnings = append(m.Warnings, Note{path, "imported servers get the " + key + " of its [defaults] too; set that on your own entries instead"})
		}
	}
	merged := m.editor.Bytes()
	// If every entry has been commented out, the file is written although it has no servers
	// and so will not load.
	if remaining := len(root.Get("server").Items()) + len(m.Added) - len(m.Retired); remaining > 0 {
		if err := validate(cmp.Or(path, "corpus"), merged); err != nil {
			return nil, fmt.Errorf("%w\nthe merged corpus would not load, so nothing was written", err)
		}
	}
	m.TOML = string(text.Decode(merged))
	if mark := "\ufeff"; bytes.HasPrefix(merged, []byte(mark)) {
		m.TOML = mark + m.TOML
	}
	return merged, nil
}

// index finds the file's entries, and gives each the "# imported" line that follows it.
func (m *merger) index() {
	var slots []*slot
	for _, table := range m.editor.Root.Get("server").Items() {
		s := &slot{table: table}
		// An import writes entries only as [[server]] tables, and never edits an inline table.
		if !m.editor.IsInline(table) {
			slots = append(slots, s)
		}
		m.byName[table.Get("name").Scalar()] = s
	}
	var current *slot
	offset := 0
	for line := range strings.Lines(m.editor.Text) {
		for ; len(slots) > 0 && slots[0].table.Start < offset+len(line); slots = slots[1:] {
			current = slots[0]
		}
		if strings.HasPrefix(line, "#") && strings.HasPrefix(strings.TrimLeft(line, "# "), "[[server]]") {
			current = nil
		}
		if found, ok := parseReceipt(line); ok {
			owner := cmp.Or(current, &slot{})
			owner.receipt, owner.receiptStart, owner.receiptEnd = found, offset, offset+len(line)
			m.byReceipt[found.id] = cmp.Or(m.byReceipt[found.id], owner)
			current = nil
		}
		offset += len(line)
	}
}

func (m *merger) find(e *entry) *slot { return cmp.Or(m.byName[e.name], m.byReceipt[e.id()]) }

// isAt reports whether the file's entry is pinned to the given release.
func (m *merger) isAt(release *entry) bool {
	s, values := m.find(release), release.receipt().values
	for key, digest := range values {
		if s == nil || valueDigest(s.table.Get(key)) != digest {
			return false
		}
	}
	return len(values) > 0
}

// update copies the source's changes into an entry, except for the keys that the user has
// edited.
func (m *merger) update(s *slot, e *entry) {
	now := e.receipt()
	keep := func(why string) { m.Kept = append(m.Kept, Note{e.name, why}) }
	differs := func(key string) bool { return valueDigest(s.table.Get(key)) != now.values[key] }
	switch {
	case s.table == nil:
		keep("it is commented out")
		return
	case s.receipt.id != "" && s.receipt.id != now.id && e.publisher != "":
		keep("an entry of that name came from elsewhere")
		return
	case s.receipt.id != now.id && slices.ContainsFunc(slices.Collect(maps.Keys(now.values)), differs):
		keep("it differs from the source, but no import wrote it")
		return
	case s.receipt.id != now.id || maps.Equal(s.receipt.values, now.values):
		m.Unchanged = append(m.Unchanged, e.name)
		return
	}
	edited := func(n *doc.Node) bool { return n.Key != "name" && valueDigest(n) != s.receipt.values[n.Key] }
	if _, sameKind := s.receipt.values[e.source()]; !sameKind && slices.ContainsFunc(s.table.Fields(), edited) {
		// The keys that the user edited may not be valid for the new kind of entry.
		keep("the source now lists it as " + e.source() + ", and you have edited it")
		return
	}
	values := map[string]string{}
	for _, f := range e.fields {
		values[f.key] = f.value
	}
	keys := maps.Clone(s.receipt.values)
	maps.Copy(keys, now.values)
	var taken, kept []string
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		n := s.table.Get(key)
		edited := valueDigest(n) != s.receipt.values[key]
		switch {
		case !differs(key):
		case edited && slices.Contains(sourceKeys, key):
			// The user has pointed the entry at a different server, so none of the source's
			// values fit it.
			keep("you changed its " + key)
			return
		case s.receipt.values[key] == now.values[key]:
		case edited || n != nil && !m.replaceable(n):
			kept = append(kept, key)
		default:
			taken = append(taken, key)
		}
	}
	if len(kept) > 0 {
		keep("the source changed " + strings.Join(kept, " and ") + ", and so did you")
	}
	if len(taken) == 0 && len(kept) > 0 {
		return
	}
	for _, key := range taken {
		m.editor.Set(s.table, key, values[key], cmp.Or(s.table.Get("name"), s.table))
	}
	m.editor.Replace(s.receiptStart, s.receiptEnd, now.String()+"\n")
	if len(taken) == 0 {
		m.Unchanged = append(m.Unchanged, e.name)
		return
	}
	if slices.Contains(taken, "version") && values["version"] != "" {
		taken[slices.Index(taken, "version")] = "version to " + strings.Trim(values["version"], `"`)
	}
	m.Updated = append(m.Updated, Note{e.name, "changed " + strings.Join(taken, ", ")})
}

// replaceable reports whether n is written as "key = value" with no comment inside,
// and so can be replaced without loss.
func (m *merger) replaceable(n *doc.Node) bool {
	if n.End <= n.Start {
		return false
	}
	written := m.editor.Text[n.Start:n.End]
	return (n.Kind != doc.Table || written[0] == '{') && (!strings.Contains(written, "\n") || !strings.Contains(written, "#"))
}

// retire comments out an entry that the registry has deleted. Registries delete malware, so
// such an entry must not be scanned again.
func (m *merger) retire(name, what string) {
	s := m.find(&entry{name: name})
	if s == nil || s.table == nil {
		return
	}
	if s.receipt.id != (&entry{name: name}).id() {
		m.Warnings = append(m.Warnings, Note{name, "the registry has deleted " + what + "; your own entry of that name was left as it is"})
		return
	}
	m.editor.CommentOut(s.table, "Deleted from the registry.")
	m.Retired = append(m.Retired, Note{name, "the registry has deleted " + what})
	s.table = nil
}
