package service

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestABadLineIsAnsweredAndTheNextIsServed(t *testing.T) {
	const ping = `{"jsonrpc":"2.0","id":"last","method":"ping"}`
	for line, want := range map[string]string{
		"not json":         "-32700",
		"\xff{":            "-32700",
		`{"jsonrpc":"2.0"`: "-32700",
		`{"id":1}`:         "-32600",
		"[]":               "-32600",
		"7":                "-32600",
		`"` + strings.Repeat("x", maxRequestBytes) + `"`: "-32600",
	} {
		var out strings.Builder
		if err := new(Service).ServeMCP(t.Context(), strings.NewReader(line+"\n\n\ufeff"+ping+" \r"), &out); err != nil {
			t.Fatalf("%.20q: %v", line, err)
		}
		answers := gjson.Parse("[" + strings.ReplaceAll(strings.TrimSpace(out.String()), "\n", ",") + "]").Array()
		if len(answers) != 2 || answers[0].Get("error.code").Raw != want || answers[1].Get("[id,result]").Raw != `["last",{}]` {
			t.Errorf("%.20q: got %s", line, &out)
		}
	}
}

func TestABatchIsAnsweredAsOne(t *testing.T) {
	const batch = `[{"jsonrpc":"2.0","id":1,"method":"ping"},{"jsonrpc":"2.0","id":1,"method":"ping"},{"jsonrpc":"2.0","id":2,"method":"ping"}]`
	var out strings.Builder
	if err := new(Service).ServeMCP(t.Context(), strings.NewReader(batch), &out); err != nil {
		t.Fatal(err)
	}
	if got := gjson.Get(out.String(), "[#.result,#.error.code]").Raw; got != "[[{},{}],[-32600]]" {
		t.Errorf("got %s", &out)
	}
}
