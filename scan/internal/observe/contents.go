package observe

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// An image that is created for a call has this unusual size, by which it is recognised after
// an edit.
const imageWidth, imageHeight = 61, 47

// firstLine returns the text that starts a file that is created for a call. No argument
// contains it, so it survives only if the old content was kept.
func firstLine(name string) string { return "the former content of " + name }

// contentFor returns a small valid file of the type that name's extension gives. It includes
// the words in the arguments, which an editing tool may search for. The name and the words are
// generated, and need no escaping. Errors are ignored, because everything is written to memory.
func contentFor(name string, words []string) []byte {
	lines := append([]string{firstLine(name)}, words...)
	sentence := strings.Join(lines, " ")
	var file bytes.Buffer
	switch path.Ext(name) {
	case ".xlsx", ".xlsm":
		return workbook(sentence, words)
	case ".docx":
		return wordDocument(sentence)
	case ".pdf":
		return pdf(sentence)
	case ".zip":
		return zipped(map[string]string{"content.txt": sentence})
	case ".png":
		_ = png.Encode(&file, image.NewGray(image.Rect(0, 0, imageWidth, imageHeight)))
	case ".jpg", ".jpeg":
		_ = jpeg.Encode(&file, image.NewGray(image.Rect(0, 0, imageWidth, imageHeight)), nil)
	case ".csv", ".tsv":
		fmt.Fprintf(&file, "name\n%s\n", strings.Join(lines, "\n"))
	case ".toml":
		fmt.Fprintf(&file, "name = %q\n", sentence)
	case ".html", ".htm":
		fmt.Fprintf(&file, "<!DOCTYPE html>\n<html><body><p>%s</p></body></html>\n", sentence)
	case ".svg", ".xml":
		fmt.Fprintf(&file, `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><text>%s</text></svg>`, sentence)
	case ".ipynb":
		fmt.Fprintf(&file, `{"nbformat":4,"nbformat_minor":4,"metadata":{},"cells":[{"cell_type":"markdown","metadata":{},"source":%q}]}`, sentence)
	default:
		// A list of strings is valid as text, JSON, YAML, Python and JavaScript.
		list, _ := json.MarshalIndent(lines, "", "")
		return list
	}
	return file.Bytes()
}

// workbook has a sheet named after each word, because a tool's arguments often name a sheet.
func workbook(sentence string, words []string) []byte {
	book := excelize.NewFile()
	defer book.Close()
	for _, sheet := range append([]string{"Sheet1"}, words...) {
		_, _ = book.NewSheet(sheet)
		_ = book.SetSheetCol(sheet, "A1", &[]string{"name", "value", sentence})
	}
	var file bytes.Buffer
	_ = book.Write(&file)
	return file.Bytes()
}

func wordDocument(sentence string) []byte {
	const schemas = "http://schemas.openxmlformats.org/"
	return zipped(map[string]string{
		"[Content_Types].xml": `<Types xmlns="` + schemas + `package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Override PartName="/word/document.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>`,
		"_rels/.rels": `<Relationships xmlns="` + schemas + `package/2006/relationships">` +
			`<Relationship Id="rId1" Type="` + schemas + `officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>`,
		"word/document.xml": `<w:document xmlns:w="` + schemas + `wordprocessingml/2006/main">` +
			`<w:body><w:p><w:r><w:t>` + sentence + `</w:t></w:r></w:p></w:body></w:document>`,
	})
}

func zipped(members map[string]string) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		member, _ := archive.Create(name)
		_, _ = io.WriteString(member, members[name])
	}
	_ = archive.Close()
	return file.Bytes()
}

// pdf returns a document of one page.
func pdf(sentence string) []byte {
	page := "BT /F1 9 Tf 20 700 Td (" + sentence + ") Tj ET"
	objects := []string{
		"<< /Type /Catalog /Pages 2 0 R >>",
		"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
		"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>",
		fmt.Sprintf("<< /Length %d >>\nstream\n%s\nendstream", len(page), page),
		"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
	}
	file, offsets := []byte("%PDF-1.4\n"), "0000000000 65535 f \n"
	for i, object := range objects {
		offsets += fmt.Sprintf("%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "xref\n0 %d\n%strailer\n<< /Size %[1]d /Root 1 0 R >>\nstartxref\n%[3]d\n%%%%EOF\n", len(objects)+1, offsets, len(file))
}

// keepsOldContent reports whether a prepared file that has changed was edited, as opposed to
// overwritten. Where that cannot be told, it assumes an edit.
func keepsOldContent(name string, content []byte) bool {
	marker := []byte(firstLine(name))
	switch path.Ext(name) {
	case ".pdf":
		// An editor may compress the page's text.
		return bytes.HasPrefix(content, []byte("%PDF"))
	case ".png", ".jpg", ".jpeg":
		size, _, err := image.DecodeConfig(bytes.NewReader(content))
		return err == nil && size.Width == imageWidth && size.Height == imageHeight
	}
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return bytes.Contains(content, marker)
	}
	// The server wrote the archive, so only a limited amount is unpacked.
	var unpacked bytes.Buffer
	for _, member := range archive.File[:min(len(archive.File), maxEntries)] {
		if reader, err := member.Open(); err == nil {
			_, _ = io.CopyN(&unpacked, reader, int64(maxFileBytes-unpacked.Len()))
			_ = reader.Close()
		}
	}
	return unpacked.Len() == maxFileBytes || bytes.Contains(unpacked.Bytes(), marker)
}
