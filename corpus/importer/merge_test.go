package importer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func mergeInto(t *testing.T, existing, source string) *Result {
	t.Helper()
	path := filepath.Join(t.TempDir(), "c.toml")
	if err := os.WriteFile(path, []byte(existing), 0o666); err != nil {
		t.Fatal(err)
	}
	return importText(t, source, Options{Into: path})
}

func readFixture(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestMergeKeepsEdits(t *testing.T) {
	var items []string
	for _, name := range []string{"tuned", "held", "renamed", "forked", "dropped", "mine", "new"} {
		items = append(items, npmItem(name, "2.0.0", ""))
	}
	source := reply(append(items, npmItem("deleted", "1.0.0", `"status": "deleted"`))...)
	before, want := readFixture(t, "edited.toml"), readFixture(t, "merged.toml")
	r := mergeInto(t, before, source)
	if diff := cmp.Diff(want, r.TOML); diff != "" {
		t.Error(diff)
	}
	kept := []Note{
		{"io.example/held", "the source changed version, and so did you"}, {"io.example/forked", "you changed its npm"},
		{"io.example/dropped", "it is commented out"}, {"io.example/mine", "it differs from the source, but no import wrote it"},
	}
	if diff := cmp.Diff(kept, r.Kept); diff != "" {
		t.Error(diff)
	}
	if again := mergeInto(t, want, source); again.TOML != "" {
		t.Errorf("a second merge changed the file:\n%s", again.TOML)
	}
	windows := func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") }
	if got := mergeInto(t, windows(before), source).TOML; got != windows(want) {
		t.Error("the file's line endings or its mark were lost")
	}
}

func TestMergeAddsAndRemovesKeys(t *testing.T) {
	first := importText(t, `{"mcpServers": {"a": {"command": "npx", "args": ["a@1.0.0", "--old"]}}}`, Options{}).TOML
	edited := strings.Replace(first, `["--old"]`, `["--old"] # my note`, 1)
	merged := mergeInto(t, edited, `{"mcpServers": {"a": {"url": "https://h.example/mcp"}}}`).TOML
	if e := entries(t, merged); len(e) != 1 || e[0].URL != "https://h.example/mcp" || !strings.Contains(merged, "\n# my note\n") {
		t.Errorf("got\n%s", merged)
	}
}

func TestMergeWarnsOfInheritedAccess(t *testing.T) {
	r := mergeInto(t, "[defaults]\nnetwork = false\nheaders = { Authorization = '${TOKEN}' }", reply(npmItem("a", "1.0.0", "")))
	if len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0].Text, "headers of its [defaults]") {
		t.Errorf("got %+v", r.Warnings)
	}
}

func TestRetiringAServerKeepsTheTableAfterIt(t *testing.T) {
	const publisher = "\n[publisher]\nname = \"Example Watch\"\n"
	before := importText(t, reply(npmItem("a", "1.0.0", ""), npmItem("b", "1.0.0", "")), Options{}).TOML + publisher
	r := mergeInto(t, before, reply(npmItem("b", "1.0.0", `"status": "deleted"`)))
	if len(r.Retired) != 1 || !strings.HasSuffix(r.TOML, publisher) || len(entries(t, r.TOML)) != 1 {
		t.Errorf("got\n%s", r.TOML)
	}
}
