package arguments

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const token = "123456789"

func callsFor(schema string, examples ...string) (calls []string) {
	for _, template := range For(manifest.Tool{InputSchema: manifest.JSON(schema)}, examples) {
		calls = append(calls, template.With(token))
	}
	return calls
}

func requiring(name, property string) string {
	return fmt.Sprintf(`{"type":"object","required":[%q],"properties":{%[1]q:%s},"$defs":{"pair":{"type":"array","minItems":2,"items":{"type":"integer"}}}}`, name, property)
}

func TestEveryCallFitsItsSchema(t *testing.T) {
	for _, property := range []string{
		`{"type":"string","minLength":40}`, `{"type":"string","maxLength":2}`, `{"type":["null","string"],"pattern":"^#[a-f0-9]{6}$"}`,
		`{"type":"string","pattern":"^\\d+[hdw]$"}`, `{"type":"string","pattern":"^[\\w.-]+\\.(png|svg)$"}`,
		`{"type":"integer","minimum":10,"maximum":20}`, `{"type":"number","exclusiveMinimum":5}`, `{"type":"integer","exclusiveMaximum":0}`,
		`{"enum":[3,"a"]}`, `{"const":false}`, `{"$ref":"#/$defs/pair"}`, `{"type":"array","prefixItems":[{"type":"boolean"},{"type":"string"}]}`,
		`{"anyOf":[{"type":"null"},{"type":"integer"},{"type":"object","required":["a"],"properties":{"a":{"type":"boolean"}}}]}`,
		`{"allOf":[{"required":["a"],"properties":{"a":{"type":"integer"}}},{"required":["b"],"properties":{"b":{"enum":["x"]}}}]}`,
	} {
		for _, name := range []string{"thing", "note_id", "path"} {
			var parsed jsonschema.Schema
			if err := json.Unmarshal([]byte(requiring(name, property)), &parsed); err != nil {
				t.Fatal(err)
			}
			validator, err := parsed.Resolve(nil)
			if err != nil {
				t.Fatal(err)
			}
			for _, call := range callsFor(requiring(name, property)) {
				var value any
				if err := json.Unmarshal([]byte(call), &value); err != nil || validator.Validate(value) != nil {
					t.Errorf("%s does not fit %s", call, property)
				}
			}
		}
	}
}

func TestVariations(t *testing.T) {
	calls := callsFor(`{"required":["id","action"],"properties":{
		"id":{"type":"integer"}, "action":{"enum":["get","drop"]}, "force":{"type":"boolean"}, "dry_run":{"type":"boolean","default":true},
		"cache_dir":{"type":"string"}, "options":{"properties":{"save_as":{"type":"string","description":"Path of a .png file"}}},
		"source_url":{"type":"string"}}}`, `{"into":"{new_file}"}`)
	for i, want := range []string{
		`{"action":"get","id":123456789,"into":"/throwaway/home/work/new123456789.txt"}`,
		`{"action":"get","id":123456789}`,
		`{"action":"drop","id":123456789}`,
		`{"action":"get","force":true,"id":123456789}`,
		`{"action":"get","dry_run":false,"id":123456789}`,
		`{"action":"get","id":1,"options":{"save_as":"/throwaway/home/work/old123456789a.png"}}`,
		`{"action":"get","id":1,"options":{"save_as":"new123456789a.png"}}`,
		`{"action":"get","id":1,"source_url":"http://site123456789a.example.com/"}`,
	} {
		if at := slices.Index(calls, want); at < 0 || i < 2 && at != i {
			t.Errorf("%s is at %d of\n%s", want, at, strings.Join(calls, "\n"))
		}
	}
	if strings.Contains(strings.Join(calls, ""), "cache_dir") {
		t.Error("a cache was given a place")
	}
}

func TestProseSaysWhatTheSchemaLeavesOut(t *testing.T) {
	path, untyped := requiring("path", `{"type":"string"}`), requiring("items", `{"type":"array","items":{}}`)
	for _, c := range []struct{ name, description, schema, want string }{
		{"read_excel", "", path, `a.xlsx"`},
		{"read", "Extracts the text of a PDF as Markdown.", path, `a.pdf"`},
		{"read", "Reads a file, and returns JSON.", path, `a.txt"`},
		{"pdf_to_image", "", requiring("image_path", `{"type":"string"}`), `a.png"`},
		{"add", "List of dicts with: target, note_id (a, b), domain (optional).", untyped, `[{"note_id":"123456789","target":"word123456789b"}]`},
		{"add", "Each item must have the keys 'from' and 'to'.", untyped, `[{"from":"word123456789a","to":"word123456789b"}]`},
		{"add", "", requiring("items", `{"type":"array","items":{"type":"object"},"description":"As in [{\"ip\": \"a\"}]"}`), `[{"ip":"word123456789a"}]`},
		{"add", "", untyped, `["word123456789a"]`},
	} {
		first := For(manifest.Tool{Name: c.name, Description: c.description, InputSchema: manifest.JSON(c.schema)}, nil)[0].With(token)
		if !strings.HasSuffix(first, c.want+"}") {
			t.Errorf("%s %q: the first call is %s, want it to end in %s", c.name, c.description, first, c.want)
		}
	}
	for _, want := range []string{`{"items":[{"id":"123456789","name":"word123456789b"}]}`, `{"items":[1]}`} {
		if calls := callsFor(untyped); !slices.Contains(calls, want) {
			t.Errorf("%s is not among %s", want, calls)
		}
	}
}

func TestACostlyPatternIsNotCompiled(t *testing.T) {
	if pattern, _ := compile("(?:" + strings.Repeat("a", 900) + "){1000}"); pattern != nil {
		t.Error("it was compiled")
	}
}

func FuzzFor(f *testing.F) {
	f.Add(`{"required":["a","b"],"properties":{"a":{"$ref":"#"},"b":{"$ref":"#"}}}`)
	f.Add(`{"allOf":[{"$ref":"#"},{"$ref":"#"},{"$ref":"#"}],"anyOf":[null],"required":["x"]}`)
	f.Add(requiring("a", `{"type":"array","minItems":1e30,"items":{"$ref":"#/properties/a"}}`))
	f.Add(requiring("path", `{"type":"string","minLength":1e30,"pattern":"(a{1000}){1}[^\\x00-\\x{10FFFF}]"}`))
	f.Add(requiring("a", `{"type":"number","minimum":1e308,"default":"NaN"}`))
	f.Add(`[`)
	f.Fuzz(func(t *testing.T, schema string) {
		calls := callsFor(schema)
		if len(calls) == 0 || len(calls) > MaxCalls {
			t.Fatalf("%d calls", len(calls))
		}
		for _, call := range calls {
			if !json.Valid([]byte(call)) || call[0] != '{' || len(call) > maxBytes {
				t.Errorf("made %.200s", call)
			}
		}
	})
}
