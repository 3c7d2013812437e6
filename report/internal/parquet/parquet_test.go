package parquet

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/estimate"
	"github.com/mcpsurvey/mcpsurvey/report/internal/md"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/report/internal/spool"
	"github.com/mcpsurvey/mcpsurvey/report/internal/surveytest"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

var update = flag.Bool("update", false, "rewrite the data dictionary in docs/parquet.md")

func written(t *testing.T, table Table, s *grading.Survey) []byte {
	t.Helper()
	var out bytes.Buffer
	view := rows.New(s, false).With(estimate.Of(s))
	w := NewWriter(view, &spool.Scratch{})
	surveytest.EachServer(view, w.Add)
	if err := w.Write(&out, view, table); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func parse(t *testing.T, data []byte) *parquet.File {
	t.Helper()
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// values joins the named columns of each row. A null is "<null>".
func values(t *testing.T, data []byte, columns ...string) (all []string) {
	t.Helper()
	reader := parquet.NewReader(parse(t, data))
	for range reader.NumRows() {
		row := make([]parquet.Row, 1)
		if n, err := reader.ReadRows(row); n != 1 {
			t.Fatal(err)
		}
		var picked []string
		for _, name := range columns {
			column, found := reader.Schema().Lookup(name)
			if !found {
				t.Fatalf("no column %s", name)
			}
			picked = append(picked, row[0][slices.IndexFunc(row[0], func(v parquet.Value) bool { return v.Column() == column.ColumnIndex })].String())
		}
		all = append(all, strings.Join(picked, " "))
	}
	return all
}

func TestKeysAreUniqueAndJoin(t *testing.T) {
	s := surveytest.Sample(t)
	s.Servers = append(s.Servers, surveytest.Marked(t).Servers...)
	s.Servers, s.Changes = append(s.Servers, s.Servers...), append(s.Changes, s.Changes...)
	files := map[string][]byte{}
	for _, table := range Tables() {
		files[table.Name] = written(t, table, s)
		keys := values(t, files[table.Name], table.key...)
		if distinct := slices.Compact(slices.Sorted(slices.Values(keys))); len(keys) == 0 || len(distinct) != len(keys) {
			t.Errorf("%s has %d keys for %d rows", table.Name, len(distinct), len(keys))
		}
	}
	tools := values(t, files["tools"], "tool_id", "tool", "server_id")
	for _, child := range []string{"parameters", "findings"} {
		for _, key := range values(t, files[child], "tool_id", "tool", "server_id") {
			if !strings.HasPrefix(key, "<null> <null>") && !slices.Contains(tools, key) {
				t.Errorf("%s refers to no tool: %s", child, key)
			}
		}
	}
}

func TestNullMeansAbsent(t *testing.T) {
	s := surveytest.Sample(t)
	for table, want := range map[string]struct{ columns, rows []string }{
		"tools": {
			[]string{"tool", "read_only_hint", "destructive_hint", "effective_destructive"},
			[]string{"list_notes true false false", "delete_note false true true", "fetch_url <null> <null> true"},
		},
		"servers": {
			[]string{"server", "status", "grade", "rank", "install_ms", "tool_count", "vendor", "sdk", "install_bytes"},
			[]string{"notes ok A 1 0 2 github.com/acme fastmcp 4096", "broken exited <null> <null> <null> 0 broken <null> <null>"},
		},
		"history": {
			[]string{"server", "version", "tool", "fixed_version", "ending", "days_to_fix"},
			[]string{"notes 1.0.0 delete_note 2.0.0 fixed 30", "billing 4.1.0 delete_invoice <null> <null> <null>"},
		},
		"estimates":  {[]string{"measure", "unit", "group", "count", "total"}, []string{"false-hint server all 1 3", "false-hint family all 1 2", "captured server sdk=fastmcp 1 1"}},
		"parameters": {[]string{"tool", "path", "type", "required"}, []string{"fetch_url url string true", "fetch_url order <null> false"}},
		"findings":   {[]string{"tool", "withdrawn", "correction"}, []string{"delete_draft true withdrawn", "delete_invoice false confirmed", "fetch_url false <null>"}},
		"changes":    {[]string{"server", "from_version", "tool"}, []string{"gone 1.0.0 <null>"}},
	} {
		i := slices.IndexFunc(Tables(), func(each Table) bool { return each.Name == table })
		got := values(t, written(t, Tables()[i], s), want.columns...)
		for _, row := range want.rows {
			if !slices.Contains(got, row) {
				t.Errorf("%s lacks %q among %q", table, row, got)
			}
		}
	}
}

// The fixtures are what schema version 1 first wrote. Never regenerate them.
func TestEveryColumnOfVersion1Remains(t *testing.T) {
	for _, table := range Tables() {
		data, err := os.ReadFile("testdata/v1/" + table.Name + ".parquet")
		if err != nil {
			t.Fatal(err)
		}
		old, current := parse(t, data), parse(t, written(t, table, surveytest.Empty(t)))
		if version, _ := current.Lookup("mcpsurvey.schema_version"); version != "1" || len(values(t, data, table.key...)) == 0 {
			t.Errorf("%s is of version %q, or its fixture is empty", table.Name, version)
		}
		for _, path := range old.Schema().Columns() {
			was, _ := old.Schema().Lookup(path...)
			is, found := current.Schema().Lookup(path...)
			if !found || is.Node.Type().String() != was.Node.Type().String() || is.MaxDefinitionLevel != was.MaxDefinitionLevel {
				t.Errorf("%s.%s has gone or changed", table.Name, strings.Join(path, "."))
			}
		}
	}
}

func TestDataDictionaryIsCurrent(t *testing.T) {
	const manual, marker = "../../../docs/parquet.md", "<!-- The rest is generated: go test ./report/internal/parquet -update -->\n"
	content, err := os.ReadFile(manual)
	if err != nil {
		t.Fatal(err)
	}
	prose, have, found := strings.Cut(strings.ReplaceAll(string(content), "\r\n", "\n"), marker)
	if !found {
		t.Fatalf("%s lacks the line %s", manual, marker)
	}
	var want strings.Builder
	fmt.Fprintf(&want, "\n### Shared columns\n\nAll tables but `runs`, `changes` and `estimates` open with these.\n\n%s", dictionary(t, reflect.TypeFor[serverKey]()))
	for _, table := range Tables() {
		fmt.Fprintf(&want, "\n### %s\n\nKey: `%s`.\n\n%s", table.Name, strings.Join(table.key, "`, `"), dictionary(t, table.row))
	}
	if *update {
		if err := os.WriteFile(manual, []byte(prose+marker+want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if have != want.String() {
		t.Error("docs/parquet.md is stale: run go test ./report/internal/parquet -update")
	}
}

// dictionary lists a row's own columns. Neighbours of one type and meaning share a line.
func dictionary(t *testing.T, row reflect.Type) string {
	var lines, names []string
	last := ""
	for field := range row.Fields() {
		if field.Anonymous {
			continue
		}
		name, options, _ := strings.Cut(field.Tag.Get("parquet"), ",")
		kind := typeName(field.Type)
		if strings.Contains(options, "optional") {
			kind += "?"
		}
		if field.Tag.Get("doc") == "" {
			t.Errorf("%s has no doc tag", name)
		}
		meaning := " (" + kind + "): " + field.Tag.Get("doc") + "\n"
		if meaning != last {
			lines, names, last = append(lines, ""), nil, meaning
		}
		names = append(names, md.Code(name))
		lines[len(lines)-1] = "- " + strings.Join(names, ", ") + meaning
	}
	return strings.Join(lines, "")
}

func typeName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return typeName(t.Elem())
	case reflect.Slice:
		return typeName(t.Elem()) + "[]"
	default:
		return map[string]string{
			"string": "text", "bool": "boolean", "int32": "integer", "int64": "integer", "float64": "double", "Time": "timestamp", "evidenceRow": "struct",
		}[t.Name()]
	}
}

func TestAnAbsentActIsNull(t *testing.T) {
	s := surveytest.Marked(t)
	calls := slices.Repeat([]manifest.Call{{Acts: []manifest.Act{{Kind: manifest.FileDeleted}}}, {}, {}}, 40)
	for i := range s.Servers {
		s.Servers[i].Capture.Observation = &manifest.Observation{Tools: []manifest.ObservedTool{{Name: "tool", Calls: calls}}}
	}
	data := written(t, Tables()[slices.IndexFunc(Tables(), func(each Table) bool { return each.Name == "observations" })], s)
	type row struct {
		Kind *string `parquet:"kind,optional"`
	}
	read, err := parquet.Read[row](bytes.NewReader(data), int64(len(data)))
	if err != nil || len(read) < len(calls) {
		t.Fatalf("read %d rows: %v", len(read), err)
	}
	for i, r := range read {
		if (r.Kind == nil) != (calls[i%len(calls)].Acts == nil) {
			t.Fatalf("row %d has the kind %v", i, r.Kind)
		}
	}
}

func TestAnEmptyOptionalValueIsAlwaysNull(t *testing.T) {
	s := surveytest.Empty(t)
	s.Changes = []grading.Change{{}, {Tool: "named"}, {}, {}}
	data := written(t, Tables()[slices.IndexFunc(Tables(), func(each Table) bool { return each.Name == "changes" })], s)
	type row struct {
		Tool *string `parquet:"tool,optional"`
	}
	read, err := parquet.Read[row](bytes.NewReader(data), int64(len(data)))
	for i, change := range s.Changes {
		if err != nil || (read[i].Tool == nil) != (change.Tool == "") {
			t.Fatalf("row %d is wrong in %v (%v)", i, read, err)
		}
	}
}
