package manifest

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestSchemaFlattens(t *testing.T) {
	tool := Tool{InputSchema: `{
		"type": "object", "additionalProperties": false, "required": ["node", "op"],
		"$defs": {"a/b": {"type": "object", "properties": {"kids": {"type": "array", "items": {"$ref": "#/$defs/a~1b"}}}}},
		"properties": {
			"node": {"$ref": "#/$defs/a~1b", "description": "The root"},
			"url": {"anyOf": [{"type": "string", "format": "uri", "maxLength": 9}, {"type": "null"}], "default": null},
			"env": {"additionalProperties": {"type": "string"}},
			"any": true, "never": false
		},
		"oneOf": [{"properties": {"op": {"const": "put"}}}, {"properties": {"op": {"enum": ["get", 1]}}}]
	}`}
	want := Schema{Parameters: []Parameter{
		{Path: "any", Name: "any"},
		{Path: "env", Name: "env"},
		{Path: "env.*", Name: "*", Depth: 1, Type: "string"},
		{Path: "node", Name: "node", Type: "object", Description: "The root", Required: true},
		{Path: "node.kids", Name: "kids", Depth: 1, Type: "array"},
		{Path: "node.kids[]", Name: "kids", Depth: 1},
		{Path: "op", Name: "op", Required: true, Enum: []string{"1", "get", "put"}},
		{Path: "url", Name: "url", Type: "null|string", Format: "uri", Default: "null", Constraints: []string{"maxLength=9"}},
	}}
	if diff := cmp.Diff(want, tool.Schema()); diff != "" {
		t.Error(diff)
	}
}

func TestAnEmptySchemaForMapValuesAddsNoParameterHoweverItIsSpaced(t *testing.T) {
	for _, empty := range []string{"{}", "{ }", "{\r\n    }"} {
		tool := Tool{InputSchema: JSON(`{"type": "object", "properties": {"env": {"additionalProperties": ` + empty + `}}}`)}
		if parameters := tool.Schema().Parameters; len(parameters) != 1 {
			t.Errorf("%q gives %+v", empty, parameters)
		}
	}
}

func TestUnreviewableSchemas(t *testing.T) {
	// Each level refers twice to the next, so there are 2^40 paths.
	var levels []string
	for i := range 40 {
		levels = append(levels, fmt.Sprintf(`"d%d":{"properties":{"a":{"$ref":"#/$defs/d%d"},"b":{"$ref":"#/$defs/d%[2]d"}}}`, i, i+1))
	}
	for schema, partial := range map[JSON]bool{
		``: false, `null`: false, `true`: false, `{"$schema":"x"}`: false,
		`{"type":"object","properties":{"a":{"$ref":"https://example.invalid/s"}}}`:        true,
		JSON(`{"$ref":"#/$defs/d0","$defs":{` + strings.Join(levels, ",") + `,"d40":{}}}`): true,
	} {
		got := (&Tool{InputSchema: schema}).Schema()
		if got.Unreviewable == "" || got.Partial != partial || len(got.Parameters) > 1000 {
			t.Errorf("%.60s: %q, partial %v, %d parameters", schema, got.Unreviewable, got.Partial, len(got.Parameters))
		}
	}
	if got := (&Tool{InputSchema: `{"type":"object"}`}).Schema(); got.Unreviewable != "" {
		t.Errorf("a tool with no parameters is %q", got.Unreviewable)
	}
}

// fanOut refers to leaf from ten thousand places.
func fanOut(leaf string) string {
	defs := `"d0":` + leaf
	for level := 1; level <= 4; level++ {
		var properties []string
		for i := range 10 {
			properties = append(properties, fmt.Sprintf(`"p%d":{"$ref":"#/$defs/d%d"}`, i, level-1))
		}
		defs += fmt.Sprintf(`,"d%d":{"properties":{%s}}`, level, strings.Join(properties, ","))
	}
	return `{"type":"object","$ref":"#/$defs/d4","$defs":{` + defs + `}}`
}

func costlyLeaves() []string {
	many := func(item string) string { return strings.Repeat(item+",", 5000) + item }
	long := `"` + strings.Repeat("long ", 2000) + `"`
	return []string{
		`{"type":"string"}`, `{"enum":[` + many("1") + `]}`, `{"required":[` + many(`"a"`) + `]}`, `{"anyOf":[` + many("{}") + `]}`,
		`{"description":` + long + `}`, `{"pattern":` + long + `}`, `{"default":` + long + `}`, `{"$ref":"#/` + strings.Repeat("a/", 5000) + `"}`,
	}
}

// boundedSchema fails if the walk allocates or yields out of proportion to the schema.
func boundedSchema(t *testing.T, schema string) Schema {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := (&Tool{InputSchema: JSON(schema)}).Schema()
	runtime.ReadMemStats(&after)
	yielded := 0
	for _, p := range got.Parameters {
		yielded += len(p.Path) + len(p.Description) + len(p.Default) + len(strings.Join(slices.Concat(p.Enum, p.Constraints), ""))
	}
	if allocated := int(after.TotalAlloc - before.TotalAlloc); allocated > 1<<20+500*len(schema) || yielded > 20<<10+30*len(schema) {
		t.Fatalf("a schema of %d bytes allocates %d and yields %d", len(schema), allocated, yielded)
	}
	return got
}

func TestReferencesCannotMultiplyTheCost(t *testing.T) {
	for _, leaf := range costlyLeaves() {
		if !boundedSchema(t, fanOut(leaf)).Partial {
			t.Errorf("%.30s: said to be read whole", leaf)
		}
	}
}

func TestLargePlainSchemasAreReadWholeInAnyList(t *testing.T) {
	var properties, defs []string
	for i := range 2000 {
		properties = append(properties, fmt.Sprintf(`"f%d":{"$ref":"#/$defs/d%[1]d"}`, i))
		defs = append(defs, fmt.Sprintf(`"d%d":{"enum":[1,2]}`, i))
	}
	large := `{"name":"a","inputSchema":{"properties":{` + strings.Join(properties, ",") + `},"$defs":{` + strings.Join(defs, ",") + `}}}`
	for _, siblings := range []int{0, 9000} {
		got := mustParse(t, "["+large+strings.Repeat(`,{"name":"b"}`, siblings)+"]").Tools[0].Schema()
		if got.Partial || len(got.Parameters) != len(properties) {
			t.Errorf("beside %d others: %d parameters, %q", siblings, len(got.Parameters), got.Unreviewable)
		}
	}
}

func FuzzSchema(f *testing.F) {
	f.Add(`{"properties":{"a":{"$ref":"#/$defs/a"}},"$defs":{"a":{"anyOf":[{"$ref":"#/$defs/a"},{"items":[{"enum":[1]}]}]}},"required":["a"]}`)
	f.Add(`{"allOf":[{"$ref":"#/allOf/1"},{"patternProperties":{"x":{"type":["string"]}}}]}`)
	f.Add(fanOut(`{"enum":[1,2,3],"description":"A choice."}`))
	f.Fuzz(func(t *testing.T, schema string) {
		// Far beyond any honest walk, so that a busy machine does not trip it.
		runaway := time.AfterFunc(10*time.Second, func() { panic("the walk does not end") })
		defer runaway.Stop()
		parameters := boundedSchema(t, schema).Parameters
		if !slices.IsSortedFunc(parameters, func(a, b Parameter) int { return strings.Compare(a.Path, b.Path) }) {
			t.Fatal("the parameters are not sorted")
		}
	})
}
