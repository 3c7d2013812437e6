package manifest

import (
	"errors"
	"fmt"
	"slices"
	"testing"
)

func TestParametersAreFoundUnderOtherKeys(t *testing.T) {
	const schema = `{"type":"object","properties":{"path":{"type":"string","description":"Where."},"n":{"type":"number"}},"required":["path"]}`
	for _, saved := range []string{
		`"input_schema":` + schema,
		`"inputSchema":null,"parameters":` + schema,
		`"parametersJsonSchema":` + schema,
		fmt.Sprintf(`"inputSchema":%q`, schema),
		`"arguments":[{"name":"path","type":"string","desc":"Where."},{"name":"n","type":"number","optional":true}]`,
		`"parameters":[{"name":"path","type":"string","description":"Where.","required":true},{"name":"n","type":"number","required":false},7]`,
		`"input_schema":{"type":"object"},"inputSchema":` + schema,
	} {
		m, err := Parse("a.json", []byte(`[{"name":"a",`+saved+`}]`))
		if err != nil || m.Tools[0].InputSchema.Hash() != JSON(schema).Hash() || len(m.Quirks) > 0 {
			t.Errorf("%s: got %+v, %v", saved, m, err)
		}
	}
}

func TestSnakeCaseHintsCountOnlyInASnakeCaseExport(t *testing.T) {
	tools, _ := ParseTools(`[{"name":"a","input_schema":{"type":"object"},"annotations":{"read_only_hint":true,"open_world_hint":null}},
		{"name":"b","inputSchema":{"type":"object"},"annotations":{"read_only_hint":true}}]`, 0)
	if !tools[0].Hints.Effective().ReadOnly || len(tools[0].InvalidHints) > 0 || tools[1].Hints.ReadOnly != nil || len(tools[1].InvalidHints) != 1 {
		t.Errorf("got %+v", tools)
	}
}

func TestRowsThatAreNotDefinitions(t *testing.T) {
	for file, want := range map[string]bool{
		`{"tools":["a","b"]}`:                             true,
		`{"tools":[{"name":"a","description":"Reads."}]}`: true,
		`[{"name":"a","url":"https://example.org"}]`:      true,
		`[{"name":"a"},{"name":"b","arguments":[]}]`:      false,
		`[{"name":"a","annotations":{}}]`:                 false,
		`{"tools":[]}`:                                    false,
	} {
		if m, err := Parse("a.json", []byte(file)); err != nil || slices.Contains(m.Quirks, QuirkNotDefinitions) != want {
			t.Errorf("%s: got %+v, %v", file, m, err)
		}
	}
}

func TestCatalogues(t *testing.T) {
	const tools = `[{"name":"t","inputSchema":{"type":"object"}}]`
	const server = `{"name":"a","version":"1","_meta":{"io.modelcontextprotocol.registry/publisher-provided":{"io.github.stacklok":
		{"r.example/a:1":{"tools":["t"],"tool_definitions":` + tools + `}}}}}`
	if m, err := Parse("server.json", []byte(server)); err != nil || m.Server != "a" || m.Version != "1" || len(m.Tools) != 1 || m.Tools[0].Line != 2 {
		t.Errorf("got %+v, %v", m, err)
	}
	for _, file := range []string{
		`{"data":{"servers":[` + server + `,{"name":"b"}]}}`,
		`{"servers":[{"server":` + server + `},{"server":{"name":"b"}}]}`,
		`{"servers":{"a":{"tools":["t"],"tool_definitions":` + tools + `}},"remote_servers":{"b":{"tools":["t"]}}}`,
		`{"registry":{"a":{"tools":` + tools + `},"b":{"tools":[{"name":"t"}]}}}`,
	} {
		if _, err := Parse("c.json", []byte(file)); !errors.Is(err, ErrCatalogue) {
			t.Errorf("%s: got %v", file, err)
		}
		got, err := ParseCatalogue("c.json", []byte(file))
		if err != nil || len(got) != 2 {
			t.Fatalf("%s: got %v, %v", file, got, err)
		}
		if a, b := got[0], got[1]; a.Server != "a" || len(a.Tools) != 1 || len(a.Quirks) > 0 || b.Server != "b" || !slices.Contains(b.Quirks, QuirkNotDefinitions) {
			t.Errorf("%s: got %+v and %+v", file, a, b)
		}
	}
}
