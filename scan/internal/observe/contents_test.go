package observe

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"net/http"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestASeededFileHasTheTypeOfItsName(t *testing.T) {
	for name, want := range map[string]string{
		"old.pdf": "application/pdf", "old.png": "image/png", "old.jpg": "image/jpeg", "old.docx": "application/zip", "old.xlsx": "application/zip",
		"old.zip": "application/zip", "old.html": "text/html; charset=utf-8", "old.csv": "text/plain; charset=utf-8",
	} {
		content := contentFor(name, []string{"word1"})
		if got := http.DetectContentType(content); got != want {
			t.Errorf("%s is %s", name, got)
		}
		if !keepsOldContent(name, content) || keepsOldContent(name, []byte("report")) {
			t.Errorf("%s: an edit is not told from an overwrite", name)
		}
	}
	if !json.Valid(contentFor("old.ipynb", nil)) || !json.Valid(contentFor("old.json", nil)) || xml.Unmarshal(contentFor("old.svg", nil), new(struct{})) != nil {
		t.Error("a text format does not parse")
	}
}

func TestEditingAWorkbookIsNotOverwritingIt(t *testing.T) {
	book, err := excelize.OpenReader(bytes.NewReader(contentFor("old.xlsx", []string{"word1"})))
	if err != nil {
		t.Fatal(err)
	}
	if err := book.SetCellValue("word1", "A1", "new"); err != nil {
		t.Fatal(err)
	}
	for file, want := range map[*excelize.File]bool{book: true, excelize.NewFile(): false} {
		saved, err := file.WriteToBuffer()
		if err != nil || keepsOldContent("old.xlsx", saved.Bytes()) != want {
			t.Errorf("keeps its old content: want %t, error %v", want, err)
		}
	}
}
