package manifest

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func mustParse(t *testing.T, doc string) *Manifest {
	t.Helper()
	m, err := Parse("dir/my tools.json", []byte(doc))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestEveryShapeReadsAlike(t *testing.T) {
	const tool = `{"name":"a","annotations":{"readOnlyHint":false,"openWorldHint":true}}`
	want := Hints{ReadOnly: new(false), OpenWorld: new(true)}
	for name, doc := range map[string]string{
		"object": `{"tools":[` + tool + `]}`,
		"reply":  `{"jsonrpc":"2.0","id":1,"result":{"tools":[` + tool + `]}}`,
		"array":  "\xef\xbb\xbf\r\n [" + tool + "]",
		"actlint": `{"tools":[{"name":"a","annotations":{"readOnly":{"state":"false"},
			"destructive":{"state":"absent"},"openWorld":{"state":"true"}}}]}`,
	} {
		m := mustParse(t, doc)
		if m.Server != "my tools" || m.Status != OK || len(m.Tools) != 1 || m.Tools[0].InvalidHints != nil || !cmp.Equal(m.Tools[0].Hints, want) {
			t.Errorf("%s: got %+v", name, m)
		}
	}
}

func TestOnlyExactBooleansAreHints(t *testing.T) {
	for annotations, invalid := range map[string]int{
		`{"readOnlyHint":"true"}`:                   1,
		`{"readOnlyHint":1,"destructiveHint":[]}`:   2,
		`{"READONLYHINT":true}`:                     1,
		`{"read_only_hint":true}`:                   1,
		`[]`:                                        1,
		`{"readOnlyHint":true,"readOnlyHint":null}`: 0,
		`null`: 0,
	} {
		tool := mustParse(t, `[{"name":"a","annotations":`+annotations+`}]`).Tools[0]
		if tool.Hints != (Hints{}) || len(tool.InvalidHints) != invalid {
			t.Errorf("%s: hints %+v, invalid %q", annotations, tool.Hints, tool.InvalidHints)
		}
	}
}

func TestBadToolsSpareTheirSiblings(t *testing.T) {
	deep := strings.Repeat(`{"a":`, 100_000) + "1" + strings.Repeat("}", 100_000)
	m := mustParse(t, `{"tools":[null,{"name":7,"description":{}},{"name":"deep","inputSchema":`+deep+`},{},{"name":"ok"},{"name":"ok"}]}`)
	want := []string{"deep-nesting", "duplicate-tool-name", "invalid-tool", "odd-schema", "unnamed-tool"}
	if len(m.Tools) != 5 || !cmp.Equal(m.Quirks, want) {
		t.Fatalf("%d tools, quirks %q", len(m.Tools), m.Quirks)
	}
	data, err := m.Encode()
	if err != nil {
		t.Fatal(err)
	}
	if again := mustParse(t, string(data)); !again.Tools[1].TooDeep || !again.Tools[1].Schema().Partial || again.Tools[3].TooDeep {
		t.Error("a stored capture does not tell which tool was cut")
	}
}

func TestErrorsNameThePlace(t *testing.T) {
	for doc, want := range map[string]string{
		"":                             "is empty",
		"{\n\"tools\": [,]}":           "x.json:2:11: not valid JSON",
		`{"mcpServers":{}}`:            `no "tools" array`,
		`{"tools":{}}`:                 `no "tools" array`,
		`{"error":{"message":"nope"}}`: `error reply "nope"`,
		`[1,2]`:                        "not a list of tools",
		`[{"id":1}]`:                   "not a list of tools",
	} {
		if _, err := Parse("x.json", []byte(doc)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", doc, err, want)
		}
	}
	if _, err := Parse("x.json", []byte(`{"format_version":2,"status":"ok","tools":[]}`)); !errors.Is(err, ErrNewerFormat) {
		t.Errorf("a newer capture gave %v", err)
	}
}

func TestLinesPointAtNames(t *testing.T) {
	m := mustParse(t, "\n\n{\"result\": {\"tools\": [\n{\"name\": \"a\"},\n{\"title\": \"B\",\n\"name\": \"b\"}]}}")
	if m.Tools[0].Line != 4 || m.Tools[1].Line != 6 {
		t.Errorf("lines %d and %d", m.Tools[0].Line, m.Tools[1].Line)
	}
}

func TestFormat1CaptureOpensWhole(t *testing.T) {
	stored, err := os.ReadFile("testdata/capture-1.json")
	if err != nil {
		t.Fatal(err)
	}
	again, err := mustParse(t, string(stored)).Encode()
	if diff := cmp.Diff(string(stored), string(again)); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestHashIgnoresOrderAndSpelling(t *testing.T) {
	const stored = "0b3e585ea4e4f7e9"
	for _, same := range []JSON{
		`{"a":1,"enum":["x","y"],"items":[1,2]}`,
		` { "items": [1, 2.0], "enum": ["y", "\u0078"], "a": 0, "a": 1e0 }`,
	} {
		if got := same.Hash(); got != stored {
			t.Errorf("%s hashes to %s, but corrections in users' corpora hold %s", same, got, stored)
		}
	}
	if JSON(`{"a":1,"enum":["x","y"],"items":[2,1]}`).Hash() == stored {
		t.Error("the order of an ordinary array was ignored")
	}
}

// The hashes are the ones that released versions gave, which users' corpora and baselines hold.
func TestStoredHashesStayTheSame(t *testing.T) {
	for doc, stored := range map[JSON]string{
		`{"name":"a","inputSchema":{"type":["string","null"]}}`:                            "0b3cee80c53cdcbe",
		`{"name":"a","inputSchema":{"type":["null","string"]}}`:                            "0b3cee80c53cdcbe",
		`{"name":"a","inputSchema":{"required":["b","a"]}}`:                                "157e0e6159496bef",
		`{"name":"a","inputSchema":{"enum":[[2,1],{"b":1,"a":null},true,"x",-1.50e3]}}`:    "a94460358a948d89",
		`{"name":"a","description":"\ud83d\ude00 \ud800 \"é\"\n","x":[],"y":{},"z":1e999}`: "340e2c159b8ebc50",
	} {
		if got := doc.Hash(); got != stored {
			t.Errorf("%s hashes to %s, but stored files hold %s", doc, got, stored)
		}
	}
}

func TestFileNamesDoNotCollide(t *testing.T) {
	a, b := Manifest{Server: "a@1"}, Manifest{Server: "a", Origin: Origin{Requested: "1"}}
	if a.FileName() == b.FileName() {
		t.Errorf("both are %s", a.FileName())
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"server":"s","tools":[{"name":"a","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}]}`))
	f.Add([]byte(`{"format_version":1,"status":"exited","info":{"capabilities":{}},"tools":[]}`))
	f.Add([]byte("\xff\xfe[\x00]\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Parse("x.json", data)
		if err != nil {
			return
		}
		stored, err := m.Encode()
		if err != nil {
			t.Fatal(err)
		}
		again, err := Parse("x.json", stored)
		if err != nil || again.Server != m.Server || len(again.Tools) != len(m.Tools) {
			t.Fatalf("%v: %s", err, stored)
		}
		for i, tool := range m.Tools {
			if again.Tools[i].Raw != tool.Raw || tool.Raw.Hash() == "" {
				t.Fatalf("%s became %s", tool.Raw, again.Tools[i].Raw)
			}
		}
	})
}
