package corpus

import (
	"encoding/json"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
)

// examples reads, for each tool, one table of arguments or a list of them.
// Variables are not expanded, since a tool is never called with a real secret.
func (v value) examples() map[string][]string {
	const advice = `write a table of arguments under the tool's name, as in examples.save_note = { path = "note.txt" }`
	if !v.node.Is(doc.Table) {
		v.fail("is %s; %s", v.node.Kind, advice)
	}
	examples := map[string][]string{}
	for _, tool := range v.node.Fields() {
		examples[tool.Key] = v.child(tool, "."+tool.Key).list(func(call value) string {
			encoded := asJSON(call.node)
			if !call.node.Is(doc.Table) {
				call.fail("is %s; %s", call.node.Kind, advice)
			} else if !json.Valid([]byte(encoded)) {
				call.fail("holds inf or nan, which JSON lacks; write a number")
			}
			return encoded
		})
	}
	return examples
}

func asJSON(n *doc.Node) string {
	quote := func(s string) string {
		quoted, _ := json.Marshal(s) // a string always marshals
		return string(quoted)
	}
	parts := make([]string, len(n.Children))
	for i, child := range n.Children {
		if parts[i] = asJSON(child); n.Is(doc.Table) {
			parts[i] = quote(child.Key) + ":" + parts[i]
		}
	}
	switch n.Kind {
	case doc.Table:
		return "{" + strings.Join(parts, ",") + "}"
	case doc.List:
		return "[" + strings.Join(parts, ",") + "]"
	case doc.String, doc.Time:
		return quote(n.Text)
	}
	return n.Text
}
