package doc

import (
	"strings"
	"testing"
)

func TestJSONCountsNestingOnlyOutsideStringsAndComments(t *testing.T) {
	deep := strings.Repeat("[", maxDepth+1)
	for _, c := range []struct{ name, file, want string }{
		{"a string", `{"a": "\/\"\ud800` + deep + `"}`, ""},
		{"comments", "// " + deep + "\n/* \" " + deep + " */ {}", ""},
		{"only comments", "// one\n/* two */", ""},
		{"an unclosed comment", "/* one", "ends too early"},
		{"after a backslash", `["\\", ` + deep, "nested"},
		{"after a quote in a comment", "// \"\n" + deep, "nested"},
	} {
		root, syntax := JSON([]byte(c.file))
		if c.want == "" && !root.Is(Table) || c.want != "" && (syntax == nil || !strings.Contains(syntax.Message, c.want)) {
			t.Errorf("%s: got %v, %v; want %q", c.name, root, syntax, c.want)
		}
	}
}
