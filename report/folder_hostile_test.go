package report_test

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/tidwall/gjson"
	"golang.org/x/net/html"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/report/internal/surveytest"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func checkVisible(t *testing.T, where, s string) {
	t.Helper()
	if !utf8.ValidString(s) || strings.ContainsFunc(s, text.Hidden) || strings.Contains(s, "\r") {
		t.Errorf("%s has a hidden character or bad UTF-8: %.200q", where, s)
	}
}

// checkShown guards against passing by dropping the text.
func checkShown(t *testing.T, where, shown string) {
	t.Helper()
	for _, attack := range surveytest.Attacks() {
		if !strings.Contains(shown, text.Line(attack)) {
			t.Errorf("%s does not show %q", where, text.Line(attack))
		}
	}
}

// xmlElements parses strictly, and returns the names of the elements.
func xmlElements(t *testing.T, where string, data []byte) map[string]bool {
	t.Helper()
	names, decoder := map[string]bool{}, xml.NewDecoder(bytes.NewReader(data))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return names
		} else if err != nil {
			t.Fatalf("%s: %v", where, err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			names[token.Name.Local] = true
		case xml.CharData:
			checkVisible(t, where, string(token))
		}
	}
}

func TestHostileTextInMarkdown(t *testing.T) {
	s := surveytest.Hostile(t)
	ours := strings.Fields("html head body h1 h2 h3 p ul li strong code pre a img table thead tbody tr th td")
	for _, f := range []folder{writeFolder(t, s, true), writeFolder(t, s, false), standalone(t, s)} {
		f.files["report.json"] = f.files["scorecard.md"]
		var shown strings.Builder
		for name := range f.files {
			if path.Ext(name) != ".md" {
				continue
			}
			root := f.tree(name)
			checkVisible(t, name, string(f.bytes(name)))
			f.checkLinks(name)
			shown.WriteString(textWithin(root))
			for n := range root.Descendants() {
				if n.Type == html.CommentNode || n.Type == html.ElementNode && !slices.Contains(ours, n.Data) {
					t.Errorf("%s has <%s>", name, n.Data)
				}
			}
			if headings := len(elementsNamed(root, "h1")); headings != 1 {
				t.Errorf("%s has %d main headings", name, headings)
			}
			// A stray pipe would push the last column out of its table.
			for _, row := range tableRows(root) {
				if len(row) == 10 && row[0] != "Rank" && row[0] != "Version" && strings.Trim(row[9], "0123456789") != "" {
					t.Errorf("%s has a broken row: %q", name, row)
				}
			}
		}
		checkShown(t, "the Markdown", shown.String())
	}
}

func TestHostileNamesStayOutOfCommands(t *testing.T) {
	plain := regexp.MustCompile(`^mcpsurvey grade captures/[a-z0-9._@-]+\.json\n$`)
	f := writeFolder(t, surveytest.Hostile(t), false)
	pages, _ := fs.Glob(f.files, "servers/*.md")
	if want := 2*len(surveytest.Attacks()) + 1; len(pages) != want {
		t.Fatalf("%d pages, want %d", len(pages), want)
	}
	for _, name := range pages {
		blocks := elementsNamed(f.tree(name), "pre")
		if command := textWithin(blocks[len(blocks)-1]); !plain.MatchString(command) {
			t.Errorf("%s offers %q", name, command)
		}
	}
}

func TestHostileTextInThePage(t *testing.T) {
	f := writeFolder(t, surveytest.Hostile(t), true)
	checkVisible(t, "index.html", string(f.bytes("index.html")))
	f.checkLinks("index.html")
	root := f.tree("index.html")
	scripts := elementsNamed(root, "script")
	if len(scripts) != 2 || len(elementsNamed(root, "img"))+len(elementsNamed(root, "evil")) > 0 {
		t.Fatalf("markup got in: %d scripts", len(scripts))
	}
	data := textWithin(scripts[0])
	if !gjson.Valid(data) {
		t.Fatal("the page's data is not JSON")
	}
	var shown strings.Builder
	for pending := []gjson.Result{gjson.Parse(data)}; len(pending) > 0; pending = pending[1:] {
		shown.WriteString(pending[0].Str)
		if pending[0].Type == gjson.JSON {
			for _, value := range pending[0].ForEach {
				pending = append(pending, value)
			}
		}
	}
	checkVisible(t, "the page's data", shown.String())
	checkShown(t, "the page's data", shown.String())
}

func TestHostileTextInSVG(t *testing.T) {
	f := writeFolder(t, surveytest.Hostile(t), true)
	pictures, _ := fs.Glob(f.files, "*/*.svg")
	for _, name := range pictures {
		for element := range xmlElements(t, name, f.bytes(name)) {
			if !slices.Contains(strings.Fields("svg title style rect path g text"), element) {
				t.Errorf("%s has <%s>", name, element)
			}
		}
	}
	if !bytes.Contains(f.bytes("charts/verdicts.svg"), []byte("&lt;evil/&gt;")) {
		t.Error("the chart does not show the hostile name")
	}
}

func TestHostileTextInTheWorkbook(t *testing.T) {
	f := writeFolder(t, surveytest.Hostile(t), true)
	data := f.bytes("scorecard.xlsx")
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	for _, part := range archive.File {
		content, err := fs.ReadFile(archive, part.Name)
		if err != nil {
			t.Fatal(err)
		}
		names := xmlElements(t, part.Name, content)
		if strings.HasPrefix(part.Name, "xl/worksheets/") && (names["f"] || names["hyperlink"] || names["evil"]) {
			t.Errorf("%s has a formula, a link or foreign markup", part.Name)
		}
	}
	for _, sheet := range f.workbook().GetSheetList() {
		shown := strings.Join(slices.Concat(f.sheet(sheet)...), " ")
		checkVisible(t, sheet, shown)
		checkShown(t, sheet, shown)
	}
}

func TestHostileTextInParquet(t *testing.T) {
	f := writeFolder(t, surveytest.Hostile(t), true)
	tables, _ := fs.Glob(f.files, "parquet/*")
	for _, name := range tables {
		reader := parquet.NewReader(bytes.NewReader(f.bytes(name)))
		var shown strings.Builder
		for range reader.NumRows() {
			row := make([]parquet.Row, 1)
			if n, err := reader.ReadRows(row); n != 1 {
				t.Fatalf("%s: %v", name, err)
			}
			for _, value := range row[0] {
				if value.Kind() == parquet.ByteArray {
					shown.WriteString(" " + value.String())
				}
			}
		}
		checkVisible(t, name, shown.String())
		checkShown(t, name, text.Line(shown.String()))
	}

	type hashed struct {
		Raw  string `parquet:"raw_json"`
		Hash string `parquet:"content_hash"`
	}
	for _, tool := range readTable[hashed](f, "tools") {
		if manifest.JSON(tool.Raw).Hash() != tool.Hash {
			t.Errorf("escaping changed the value of %s", tool.Raw)
		}
	}
}

func TestHostileLengthsAreNotRepeatedOnEveryRow(t *testing.T) {
	s := surveytest.Large(t, 1, 20)
	s.Servers[0].Version = strings.Repeat("9", 1<<20)
	f := writeFolder(t, s, true)
	type versioned struct {
		Version string `parquet:"version"`
	}
	for where, version := range map[string]string{"Tools": f.sheet("Tools")[1][2], "parameters": readTable[versioned](f, "parameters")[0].Version} {
		if want := strings.Repeat("9", 999) + "…"; version != want {
			t.Errorf("%s repeats a version of %d bytes", where, len(version))
		}
	}
}
