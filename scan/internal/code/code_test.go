package code

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/code/syntax"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func readOnly(names ...string) (tools []manifest.Tool) {
	for _, name := range names {
		tools = append(tools, manifest.Tool{Name: name, Hints: manifest.Hints{ReadOnly: new(true)}})
	}
	return tools
}

// sourceOf returns a package of the given files that starts from index.js.
func sourceOf(files map[string]string) Source {
	folder := fstest.MapFS{}
	for name, content := range files {
		folder[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return Source{Folder: folder, Entry: "index.js", Files: sourceFiles(folder), Mask: text.Redactor([]string{"the-users-own-secret"})}
}

func read(tb testing.TB, source Source, tools []manifest.Tool) *manifest.Code {
	tb.Helper()
	code, err := Read(tb.Context(), source, tools)
	must(tb, err)
	return code
}

// shown returns a tool's excerpt with the place of each piece, and its dependencies.
func shown(code *manifest.Code, tool string) string {
	var out strings.Builder
	found, pieces := code.Excerpt(tool)
	for _, piece := range pieces {
		fmt.Fprintf(&out, "%s:%d %s\n%s\n", piece.File, piece.Line, piece.Original, piece.Text)
	}
	return out.String() + strings.Join(found.Dependencies, "\n")
}

// runCases reads each package in a folder of archives. An archive's comment has a line for each
// tool: its name, how it must be found, and then texts that its excerpt must have (+) or lack (-).
// Underscores in those texts also match spaces. A tool's description is "Describes NAME to a reader".
func runCases(t *testing.T, folder string, python func(path, text string) (*syntax.File, error)) {
	t.Helper()
	names, _ := filepath.Glob(filepath.Join("testdata", folder, "*.txtar"))
	if len(names) == 0 {
		t.Fatal("no cases")
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			must(t, err)
			files, wants := map[string]string{}, map[string][]string{}
			for _, file := range archive.Files {
				files[file.Name] = string(file.Data)
			}
			for line := range strings.Lines(string(archive.Comment)) {
				if fields := strings.Fields(line); len(fields) > 1 && fields[0] != "#" {
					wants[fields[0]] = fields[1:]
				}
			}
			tools := readOnly(slices.Sorted(maps.Keys(wants))...)
			for i := range tools {
				tools[i].Description = "Describes " + tools[i].Name + " to a reader"
			}
			source := sourceOf(files)
			source.Entry, source.ParsePython = archive.Files[0].Name, python
			code := read(t, source, tools)
			for _, tool := range code.Tools {
				want, got := wants[tool.Name], shown(code, tool.Name)
				if tool.FoundBy != strings.TrimPrefix(want[0], "missing") || (tool.Missing != "") != (want[0] == "missing") {
					t.Errorf("%s was found by %q, want %s:\n%s", tool.Name, tool.FoundBy, want[0], got)
				}
				for _, mark := range want[1:] {
					if has := strings.Contains(got, mark[1:]) || strings.Contains(got, strings.ReplaceAll(mark[1:], "_", " ")); has != (mark[0] == '+') {
						t.Errorf("%s: want %s in:\n%s", tool.Name, mark, got)
					}
				}
			}
		})
	}
}

func TestJavaScriptHandlers(t *testing.T) { runCases(t, "javascript", nil) }

func TestOnlyToolsThatLowerRiskAreStoredAndPiecesAreShared(t *testing.T) {
	source := sourceOf(map[string]string{"index.js": `
function shared() { return 1 }
server.tool("first", () => shared())
server.tool("second", () => shared())
server.tool("unhinted", () => other())
server.tool("twice", () => 2)`})
	code := read(t, source, append(readOnly("first", "second", "twice", "twice"), manifest.Tool{Name: "unhinted"}))
	if len(code.Tools) != 4 || len(code.Pieces) != 3 || code.Tools[0].Pieces[1] != code.Tools[1].Pieces[1] || code.Tools[2].Missing != sharesName {
		t.Errorf("got %+v", code)
	}
}

func TestHandlerComesBeforeTheRowThatNamesIt(t *testing.T) {
	js := "function erase() { removeAll() }\nserver.addTool({ name: 'wipe_notes', handler: erase })"
	code := read(t, sourceOf(map[string]string{"index.js": js}), readOnly("wipe_notes"))
	if _, pieces := code.Excerpt("wipe_notes"); len(pieces) != 2 || pieces[0].Line != 1 {
		t.Errorf("got %+v", pieces)
	}
}

func TestLongChainIsCutAtTheFarEnd(t *testing.T) {
	var js strings.Builder
	js.WriteString(`server.tool("deep", () => step0())` + "\n")
	for i := range 8 {
		fmt.Fprintf(&js, "function step%d() { %s; step%d() }\n", i, strings.Repeat("work();", 300), i+1)
	}
	code := read(t, sourceOf(map[string]string{"index.js": js.String()}), readOnly("deep"))
	if got := shown(code, "deep"); !code.Tools[0].Cut || !strings.Contains(got, "function step4") || strings.Contains(got, "function step7") {
		t.Errorf("cut is %v, with %d pieces", code.Tools[0].Cut, len(code.Pieces))
	}
}

func TestLongSchemaDoesNotCrowdOutTheHandler(t *testing.T) {
	js := `/* é😀 */ server.tool("wide", {` + strings.Repeat("field: z.string(), ", 1000) + `}, () => removeAll())`
	code := read(t, sourceOf(map[string]string{"index.js": js}), readOnly("wide"))
	if piece := code.Pieces[0]; piece.Text != "() => removeAll()" || piece.Column != 19_034 {
		t.Errorf("got %d pieces, the first at column %d", len(code.Pieces), piece.Column)
	}
}

func TestSecretsAreMasked(t *testing.T) {
	secrets := []string{"the-users-own-secret", "ghp_" + strings.Repeat("a1B2", 9), "k9f3j2l4m5n6p7q8", "hunter2hunter2", "z8y7x6w5v4u3t2s1"}
	js := fmt.Sprintf(`const apiKey = %[3]q
server.tool("leaky", () => {
  // The old one was %[2]s
  connect("postgres://app:%[4]s@db.example/app", apiKey, %[1]q, { Authorization: "Bearer %[5]s" }, accessToken)
})`, secrets[0], secrets[1], secrets[2], secrets[3], secrets[4])
	got := shown(read(t, sourceOf(map[string]string{"index.js": js}), readOnly("leaky")), "leaky")
	for _, secret := range secrets {
		if strings.Contains(got, secret) {
			t.Errorf("%s is in:\n%s", secret, got)
		}
	}
	if !strings.Contains(got, "@db.example/app") || !strings.Contains(got, "}, accessToken)") || !strings.Contains(got, "const apiKey") {
		t.Errorf("too much is masked:\n%s", got)
	}
}

func TestNothingOutsideThePackageIsRead(t *testing.T) {
	dir := t.TempDir()
	folder := filepath.Join(dir, "package")
	must(t, os.Mkdir(folder, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "outside.js"), []byte(`export function helper() { return "private" }`), 0o600))
	must(t, os.WriteFile(filepath.Join(folder, "index.js"), []byte(`import { helper } from "./link.js"; import { helper as other } from "../outside.js"
server.tool("peek", () => helper() + other())`), 0o600))
	if err := os.Symlink(filepath.Join(dir, "outside.js"), filepath.Join(folder, "link.js")); err != nil {
		t.Skip(err)
	}
	root, err := os.OpenRoot(folder)
	must(t, err)
	defer root.Close()
	source := location{folder: folder, entry: filepath.Join(folder, "index.js"), ownsFolder: true}.source(root.FS())
	source.Mask = strings.Clone
	if got := shown(read(t, source, readOnly("peek")), "peek"); !strings.Contains(got, "server.tool") || strings.Contains(got, "private") {
		t.Errorf("got:\n%s", got)
	}
}

func TestWrapperIsReadThroughTheDependencyThatHasItsTools(t *testing.T) {
	modules := t.TempDir()
	must(t, os.CopyFS(modules, sourceOf(map[string]string{
		"wrapper/package.json": `{"dependencies": {"../escape": "1", "@acme/core": "1", "files": "1"}}`,
		"@acme/core/tools.js":  `import { list } from "files"; server.tool("list_notes", () => list())`,
		"files/index.js":       `export function list() { return "internals" }`,
	}).Folder))
	code, err := readWrapped(t.Context(), modules, "wrapper", sourceOf(nil), readOnly("list_notes"), nil)
	must(t, err)
	if got := shown(code, "list_notes"); !strings.HasPrefix(got, "@acme/core/tools.js:1") || !strings.HasSuffix(got, "files.list") || strings.Contains(got, "internals") {
		t.Errorf("got:\n%s", got)
	}
}

func TestUnreadableFileIsNamed(t *testing.T) {
	code := read(t, sourceOf(map[string]string{"index.js": strings.Repeat("(", 100_000)}), readOnly("lost"))
	if code.Tools[0].Missing != notFound || !slices.Equal(code.Unread, []string{"index.js: it is too long or too deeply nested"}) {
		t.Errorf("got %+v", code)
	}
}

func TestHash(t *testing.T) {
	const original = `import { readFile } from "node:fs/promises";
const AGENT = "notes/1.2.0";
// Loads a note.
async function load(path) {
  if (path.length > 10) { return null; }
  return await readFile(path, { path, agent: AGENT });
}
server.tool("note", async (args) => { return load(args.path); });`
	hash := func(js string) string {
		return read(t, sourceOf(map[string]string{"index.js": js}), readOnly("note")).Tools[0].Hash
	}
	for _, c := range []struct {
		name, js string
		same     bool
	}{
		{"minified", `import{readFile as r}from'node:fs/promises';var q='notes/1.2.0';async function z(e){if(e.length>10){return null}return await r(e,{path:e,agent:q})}server.tool('note',async e=>{return z(e.path)})`, true},
		{"line endings and comments", "\ufeff/* licence */\r\n" + strings.ReplaceAll(original, "\n", " // note\r\n"), true},
		{"release number", strings.Replace(original, "1.2.0", "1.3.0", 1), true},
		{"unrelated code", "function unused() {}\n" + original, true},
		{"another import", strings.Replace(original, "{ readFile }", "{ rm as readFile }", 1), false},
		{"operator", strings.Replace(original, "> 10", "< 10", 1), false},
		{"number", strings.Replace(original, "> 10", "> 11", 1), false},
		{"constant", strings.Replace(original, "notes/", "other/", 1), false},
		{"property", strings.Replace(original, "args.path", "args.file", 1), false},
		{"another variable", strings.Replace(original, "readFile(path,", "readFile(AGENT,", 1), false},
	} {
		if got := hash(c.js); got == "" || (got == hash(original)) != c.same {
			t.Errorf("%s: the hash is %q, and should be the same: %v", c.name, got, c.same)
		}
	}
}

func TestEntryOf(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"dist/index.js", "preload.js", "src/shop/__main__.py", "app/server.py"} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	for command, want := range map[string]string{
		"node -r preload.js dist/index.js": "dist/index.js",
		"node dist":                        "dist/index.js",
		"python3 -m shop":                  "src/shop/__main__.py",
		"uv --directory app run server.py": "app/server.py",
		"java -jar server.jar":             "",
	} {
		if want != "" {
			want = filepath.Join(dir, want)
		}
		if words := strings.Fields(command); entryOf(dir, words[0], words[1:]) != want {
			t.Errorf("%s: got %q", command, entryOf(dir, words[0], words[1:]))
		}
	}
}

// FuzzRead checks that any text can be parsed and followed, and that each piece is really at
// the line that it gives.
func FuzzRead(f *testing.F) {
	names, _ := filepath.Glob("testdata/javascript/*.txtar")
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		must(f, err)
		for _, file := range archive.Files {
			f.Add(string(file.Data), strings.HasSuffix(file.Name, ".ts"))
		}
	}
	f.Fuzz(func(t *testing.T, js string, typed bool) {
		name := map[bool]string{false: "index.js", true: "index.ts"}[typed]
		source := sourceOf(map[string]string{name: js})
		source.ParsePython = func(_, _ string) (*syntax.File, error) { return nil, syntax.ErrParserStopped }
		lines := strings.Count(js, "\n") + 1
		for _, piece := range read(t, source, readOnly("list_notes", "wipe_notes", "a")).Pieces {
			if piece.Line < 1 || piece.Line+strings.Count(piece.Text, "\n") > lines {
				t.Errorf("a piece at line %d does not fit in %d lines: %q", piece.Line, lines, piece.Text)
			}
		}
	})
}

// BenchmarkMinified reads a minified bundle of 20 MB with 200 tools.
func BenchmarkMinified(b *testing.B) {
	var js strings.Builder
	js.Grow(21 << 20)
	var names []string
	for i := 0; js.Len() < 20<<20; i++ {
		fmt.Fprintf(&js, `function f%d(e,t){var n=e.length,r={a:t,b:"x%d"};if(n>1&&/^[a-z]/.test(t))return f%d(e.slice(1),r);`+
			`for(let o=0;o<n;o++)r[o]=e.map(i=>i+o/2);return r}var c%d=class{m%d(e){return this.v=[e,1,2]}};`, i, i, i/2, i, i)
		if i%500 == 0 {
			names = append(names, fmt.Sprint("tool_", i))
			fmt.Fprintf(&js, `s.tool("tool_%d",{},async e=>f%d(e,new c%d));`, i, i, i)
		}
	}
	source := sourceOf(map[string]string{"index.js": js.String()})
	js.Reset()
	b.ReportAllocs()
	for b.Loop() {
		if code := read(b, source, readOnly(names...)); code.Tools[len(names)-1].Missing != "" {
			b.Fatal("a handler was not found")
		}
	}
}

func TestAFaultySourceMapIsIgnored(t *testing.T) {
	for about, sourceMap := range map[string]string{
		"a source that is not listed": `{"version": 3, "sources": [], "mappings": "AAAA,CAAC;AACA"}`,
		"a section without a map":     `{"version": 3, "sections": [{"offset": {"line": 0, "column": 0}}]}`,
	} {
		t.Run(about, func(t *testing.T) {
			source := sourceOf(map[string]string{
				"index.js":     "server.tool(\"list\", () => fetchNotes())\n//# sourceMappingURL=index.js.map\n",
				"index.js.map": sourceMap,
			})
			if got := shown(read(t, source, readOnly("list")), "list"); !strings.Contains(got, "fetchNotes()") {
				t.Errorf("got %q", got)
			}
		})
	}
}
