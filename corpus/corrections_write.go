package corpus

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
)

// CorrectionEdit is a decision to write into a corpus file.
type CorrectionEdit struct {
	Options
	Correction facts.Correction
	// Replaces is the decision to write over. If it is nil or not in the file, the
	// edit writes over the decision on the same finding and tool content, if there is one.
	Replaces *facts.Correction
}

// EditCorrections locks the corpus file at path, loads it with
// Options.DecisionsOnly, and makes all the edits that choose returns, or none.
// It returns the corpus as it then is. No other byte of the file changes.
//
// Choose sees every decision that anyone has saved, and is called again if a
// person saves the file in the meantime.
func EditCorrections(ctx context.Context, path string, choose func(*Corpus) ([]CorrectionEdit, error)) (c *Corpus, err error) {
	err = doc.EditFile(ctx, path, func(saved []byte) (edited []byte, err error) {
		c, edited, err = editCorrections(path, saved, Options{DecisionsOnly: true}, choose)
		return edited, err
	})
	return c, err
}

// SetCorrection returns the content of the corpus file at path with the edit
// made. Comments, layout, line endings and the encoding stay as they are.
func SetCorrection(path string, data []byte, edit CorrectionEdit) ([]byte, error) {
	_, edited, err := editCorrections(path, data, edit.Options, func(*Corpus) ([]CorrectionEdit, error) { return []CorrectionEdit{edit}, nil })
	return edited, err
}

// editCorrections parses the whole file only once, however many edits there are.
func editCorrections(path string, data []byte, o Options, choose func(*Corpus) ([]CorrectionEdit, error)) (*Corpus, []byte, error) {
	c, editor, err := parse(path, data, o)
	if err != nil {
		return nil, nil, err
	}
	edits, err := choose(c)
	if err != nil {
		return nil, nil, err
	}
	editsOf, correctionsOf := map[string][]CorrectionEdit{}, map[string][]facts.Correction{}
	for _, edit := range edits {
		editsOf[edit.Correction.Server] = append(editsOf[edit.Correction.Server], edit)
	}
	for _, old := range c.Corrections {
		correctionsOf[old.Server] = append(correctionsOf[old.Server], old)
	}
	c.Corrections = nil
	// A corpus that loads has an entry for each of its tables, in order.
	for i, table := range editor.Root.Get("server").Items() {
		name := c.Entries[i].Name
		corrections := correctionsOf[name]
		if editsOf[name] != nil {
			edited := ApplyEdits(corrections, editsOf[name])
			preview := editor.Preview(table, func() { writeCorrections(editor, table, corrections, edited) })
			if err := checkEntry(path, name, preview, edited); err != nil {
				return nil, nil, err
			}
			corrections = edited
			delete(editsOf, name)
		}
		c.Corrections = append(c.Corrections, corrections...)
	}
	for _, edit := range edits {
		if name := edit.Correction.Server; editsOf[name] != nil {
			return nil, nil, fmt.Errorf("%s has no server named %q; name the corpus that has it with --corpus", path, name)
		}
	}
	return c, editor.Bytes(), nil
}

// ApplyEdits returns a copy of the decisions with the edits made. An edited
// decision keeps its place in the list, and a new one goes at the end.
func ApplyEdits(corrections []facts.Correction, edits []CorrectionEdit) []facts.Correction {
	corrections = slices.Clone(corrections)
	for _, edit := range edits {
		at := -1
		if edit.Replaces != nil {
			at = slices.IndexFunc(corrections, edit.Replaces.SameSubject)
		}
		if at < 0 {
			at = slices.IndexFunc(corrections, edit.Correction.SameSubject)
		}
		if at < 0 {
			corrections = append(corrections, edit.Correction)
		} else {
			corrections[at] = edit.Correction
		}
	}
	return corrections
}

// checkEntry reads an edited entry back, and fails unless it has the wanted decisions.
func checkEntry(path, name, entry string, want []facts.Correction) error {
	if strings.HasPrefix(entry, "{") {
		entry = "server = [" + entry + "]"
	}
	l := loader{}
	if root, syntax := doc.TOML([]byte(entry)); syntax == nil {
		l.readCorrections(name, root.Get("server").Items()[0].Get("correction"))
	}
	if len(l.problems) > 0 {
		return fmt.Errorf("%s was left as it is, because the entry of %q would not load with the decision: %s", path, name, l.problems[0].Message)
	} else if !slices.Equal(l.corpus.Corrections, want) {
		return fmt.Errorf("%s: the decision cannot be placed in the entry of %q; write that entry as a [[server]] table", path, name)
	}
	return nil
}

// writeCorrections edits a server's table, whose decisions are old, so that they become edited.
func writeCorrections(editor *doc.Editor, server *doc.Node, old, edited []facts.Correction) {
	list := server.Get("correction")
	tables := list.Items()
	for i, table := range tables {
		switch {
		case old[i] == edited[i]:
		case editor.IsInline(table):
			editor.Replace(table.Start, table.End, inlineTable(edited[i]))
		default:
			// Changing one value at a time keeps the comments, and leaves the other values as
			// they were written.
			was, now, last := correctionValues(old[i]), correctionValues(edited[i]), table.Children[len(table.Children)-1]
			for _, key := range correctionKeys {
				if was[key] != now[key] {
					editor.Set(table, key, now[key], last)
				}
			}
		}
	}
	var inline, headed []string
	for _, c := range edited[len(old):] {
		inline = append(inline, inlineTable(c))
		headed = append(headed, "\n[[server.correction]]\n"+strings.Join(correctionPairs(c), "\n")+"\n")
	}
	// An inline TOML array cannot be extended with a [[server.correction]] header.
	switch items := strings.Join(inline, ", "); {
	case items == "":
	case list != nil && len(tables) == 0:
		editor.Insert(list.Start+1, items)
	case list != nil && editor.IsInline(tables[0]):
		editor.Insert(tables[len(tables)-1].End, ", "+items)
	case editor.IsInline(server):
		editor.Insert(server.Get("name").End, ", correction = ["+items+"]")
	default:
		editor.Insert(editor.End(server), strings.Join(headed, ""))
	}
}

// correctionValues spells, as TOML, each key that c has a value for.
func correctionValues(c facts.Correction) map[string]string {
	values := map[string]string{}
	for key, value := range map[string]string{
		"tool": c.Tool, "fingerprint": c.Fingerprint, "tool_hash": c.ToolHash, "decision": string(c.Decision),
		"effect": c.Effect, "reach": c.Reach, "reason": c.Reason, "reply": c.Reply,
	} {
		if value != "" {
			values[key] = doc.Quote(value)
		}
	}
	if c.Shared {
		values["shared"] = "true"
	}
	if !c.Expires.IsZero() {
		values["expires"] = strings.TrimSuffix(c.Expires.UTC().Format(time.RFC3339), "T00:00:00Z")
	}
	return values
}

func correctionPairs(c facts.Correction) (pairs []string) {
	values := correctionValues(c)
	for _, key := range correctionKeys {
		if values[key] != "" {
			pairs = append(pairs, key+" = "+values[key])
		}
	}
	return pairs
}

func inlineTable(c facts.Correction) string {
	return "{ " + strings.Join(correctionPairs(c), ", ") + " }"
}
