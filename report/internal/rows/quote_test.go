package rows

import (
	"testing"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func TestExcerptsReadAsProse(t *testing.T) {
	for s, want := range map[string]string{
		"See [the\ndocs](https://e.org/a_(b) \"Docs\").":           "See the docs (https://e.org/a_(b)).",
		"One.\n\u00a0\nTwo.":                                       "One. Two.",
		"Takes items[0](optional, or none).":                       "Takes items[0](optional, or none).",
		"Only the variables that are [shared](https://e.org/v/v).": "Only the variables that are shared …",
	} {
		if got := Excerpt(s, 44); got != want {
			t.Errorf("%q gave %q", s, got)
		}
	}
}

func TestExcerptsDropMarkdownAndEndWithASentence(t *testing.T) {
	for s, want := range map[string]string{
		"## Usage\n**Deletes** a `file`.\n- *Never* asks":                            "Usage: Deletes a file. • Never asks",
		"**Warning. It deletes.**\n```json\n{}\n```":                                 "Warning. It deletes. {}",
		"Send the \\`Prefer\\` header.":                                              "Send the Prefer header.",
		"Finds **/*.go, *.txt or src/** in __init__ <b>":                             "Finds **/*.go, *.txt or src/** in __init__ <b>",
		"Lists files, e.g. logs. It can also remove the ones that are old.":          "Lists files, e.g. logs. …",
		"Lists the files of a folder, and then removes the ones that are too large.": "Lists the files of a folder …",
	} {
		if got := Excerpt(s, 50); got != want {
			t.Errorf("%q gave %q", s, got)
		}
	}
}

func TestAQuotationIsAWholeSentence(t *testing.T) {
	tools, _ := manifest.ParseTools(`[{"name":"t","description":"Shows a page. It then **removes** the\npage from `+"`cache`"+` for good. Fast.",
		"inputSchema":{"properties":{"out":{"description":"Optional. A file to save the page to, if any."}}}}]`, 0)
	for e, want := range map[grading.Evidence]string{
		{Where: "description", Text: "removes** the page from"}:   "It then removes the page from cache for good.",
		{Where: "inputSchema", Path: "out", Text: "file to save"}: "A file to save the page to, if any.",
		{Where: "name", Text: "page"}:                             "page",
	} {
		if got := Quotation(&grading.Tool{Source: &tools[0]}, e); got != want {
			t.Errorf("%+v gave %q", e, got)
		}
	}
}

func TestShellWordsStayOneWord(t *testing.T) {
	for s, want := range map[string]string{"get_x-1": "get_x-1", "a b": "'a b'", "a'; $(x) b": `'a'\''; $(x) b'`} {
		if got := shellWord(s); got != want {
			t.Errorf("%q gave %s", s, got)
		}
	}
}
