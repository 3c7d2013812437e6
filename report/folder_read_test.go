package report_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report"
)

// folder is a run folder in memory, read back with real parsers.
type folder struct {
	t     *testing.T
	files fstest.MapFS
}

type memoryFile struct {
	bytes.Buffer
	file *fstest.MapFile
}

func (m *memoryFile) Close() error {
	m.file.Data = m.Bytes()
	return nil
}

func writeFolder(t *testing.T, s *grading.Survey, published bool) folder {
	t.Helper()
	f := folder{t, fstest.MapFS{}}
	if err := report.Folder(s, report.FolderOptions{Published: published, Create: f.creator()}); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f folder) creator() func(string) (io.WriteCloser, error) {
	var mu sync.Mutex
	taken := map[string]bool{}
	return func(name string) (io.WriteCloser, error) {
		mu.Lock()
		defer mu.Unlock()
		if !fs.ValidPath(name) || strings.Count(name, "/") > 1 || strings.ContainsAny(name, `\:`) || taken[strings.ToLower(name)] {
			return nil, errors.New("the name is unsafe or taken")
		}
		taken[strings.ToLower(name)], f.files[name] = true, &fstest.MapFile{}
		return &memoryFile{file: f.files[name]}, nil
	}
}

func (f folder) bytes(name string) []byte {
	f.t.Helper()
	data, err := f.files.ReadFile(name)
	if err != nil {
		f.t.Fatal(err)
	}
	return data
}

// tree parses HTML, or Markdown as GitHub would, raw HTML included.
func (f folder) tree(name string) *html.Node {
	f.t.Helper()
	data := f.bytes(name)
	if strings.HasSuffix(name, ".md") {
		var rendered bytes.Buffer
		gfm := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldmarkhtml.WithUnsafe()))
		if err := gfm.Convert(data, &rendered); err != nil {
			f.t.Fatal(err)
		}
		data = rendered.Bytes()
	}
	root, err := html.Parse(bytes.NewReader(data))
	if err != nil {
		f.t.Fatal(err)
	}
	return root
}

func elementsNamed(root *html.Node, tag string) (found []*html.Node) {
	for n := range root.Descendants() {
		if n.Type == html.ElementNode && n.Data == tag {
			found = append(found, n)
		}
	}
	return found
}

func textWithin(root *html.Node) string {
	var out strings.Builder
	for n := range root.Descendants() {
		if n.Type == html.TextNode {
			out.WriteString(n.Data)
		}
	}
	return out.String()
}

// tableRows gives the cells of every row of every table.
func tableRows(root *html.Node) (rows [][]string) {
	for _, row := range elementsNamed(root, "tr") {
		var cells []string
		for cell := range row.ChildNodes() {
			if cell.Type == html.ElementNode {
				cells = append(cells, textWithin(cell))
			}
		}
		rows = append(rows, cells)
	}
	return rows
}

func (f folder) workbook() *excelize.File {
	f.t.Helper()
	book, err := excelize.OpenReader(bytes.NewReader(f.bytes("scorecard.xlsx")))
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { book.Close() })
	return book
}

func (f folder) sheet(name string) [][]string {
	f.t.Helper()
	rows, err := f.workbook().GetRows(name)
	if err != nil {
		f.t.Fatal(err)
	}
	return rows
}

func readTable[Row any](f folder, name string) []Row {
	f.t.Helper()
	data := f.bytes("parquet/" + name + ".parquet")
	rows, err := parquet.Read[Row](bytes.NewReader(data), int64(len(data)))
	if err != nil {
		f.t.Fatal(err)
	}
	return rows
}
