//go:build e2e

package code

import (
	"io"
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/code/syntax"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
)

func sandboxedPython(t *testing.T) func(path, text string) (*syntax.File, error) {
	t.Helper()
	python := &interpreter{spec: sandbox.Spec{Program: "python3", Args: syntax.PythonArgs(), Stderr: io.Discard}}
	t.Cleanup(python.close)
	return func(path, text string) (*syntax.File, error) { return python.parse(t.Context(), path, text) }
}

func TestE2EPythonHandlers(t *testing.T) { runCases(t, "python", sandboxedPython(t)) }

func TestE2EPythonHash(t *testing.T) {
	const original = `@mcp.tool()
def note(path):
    """Loads a note."""
    if path:
        log("reading", path)
        save(path)
    return path
`
	parse := sandboxedPython(t)
	hash := func(python string) string {
		source := sourceOf(map[string]string{"server.py": python})
		source.ParsePython = parse
		return read(t, source, readOnly("note")).Tools[0].Hash
	}
	for _, c := range []struct {
		old, new string
		same     bool
	}{
		{"    ", "\t", true},
		{"\n", "  # A comment.\r\n", true},
		{`log("reading", path)`, "log(\n'reading',\npath,\n)", true},
		{"        save", "    save", false},
		{"save(", "remove(", false},
	} {
		if got := hash(strings.ReplaceAll(original, c.old, c.new)); got == "" || (got == hash(original)) != c.same {
			t.Errorf("%q for %q: the hash is %q, and should be the same: %v", c.new, c.old, got, c.same)
		}
	}
}
