package workbook

import (
	"archive/zip"
	"bufio"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/mcpsurvey/mcpsurvey/report/internal/spool"
)

// table is a sheet of rows under a header.
type table struct {
	name   string
	titles []string
	// frozen is the number of leading columns that stay in view when the sheet is scrolled.
	frozen int
	// lists hold the rows, one list after the other.
	lists []*rowList
}

// rowList stores rows until their row numbers and the widths of the columns are known. Each
// row is stored as one line. Each cell in it is a letter for its kind, then its text, then a
// tab.
type rowList struct {
	lines  *spool.Spool
	length int
	line   []byte
}

func (l *rowList) add(cells ...cell) {
	l.line = l.line[:0]
	for _, c := range cells {
		l.line = appendAll(append(l.line, 'a'+byte(c.kind)), c.text, "\t")
	}
	l.line = append(l.line, '\n')
	_, _ = l.lines.Write(l.line) // The spool keeps its own errors.
	l.length++
}

func (t table) length() (n int) {
	for _, list := range t.lists {
		n += list.length
	}
	return n
}

// rows returns a function that reads t's next row. The returned cells are valid only until the
// next call.
func (b *book) rows(t table) func() []cell {
	var readers []io.Reader
	for _, list := range t.lists {
		readers = append(readers, list.lines.Reader())
	}
	lines, cells := bufio.NewReaderSize(io.MultiReader(readers...), 64<<10), []cell{}
	return func() []cell {
		line, err := lines.ReadString('\n')
		if b.check(err); err != nil {
			return nil
		}
		cells = cells[:0]
		for field := range strings.SplitSeq(strings.TrimSuffix(line, "\t\n"), "\t") {
			cells = append(cells, cell{kind(field[0] - 'a'), field[1:]})
		}
		return cells
	}
}

// streamed is a table whose sheets have been laid out, but have no rows yet.
type streamed struct {
	table
	columns []column
	// parts name the sheets' files in the archive.
	parts []string
}

// addTable creates the sheets for t, with their headers. If the rows do not fit on one sheet,
// it adds sheets named like "Tools 2".
func (b *book) addTable(t table) streamed {
	out := streamed{table: t, columns: b.fit(t)}
	for first := 0; first == 0 || first < t.length(); first += b.rowsPerSheet {
		name := t.name
		if first > 0 {
			name += " " + strconv.Itoa(first/b.rowsPerSheet+1)
		}
		index, err := b.NewSheet(name)
		b.check(err)
		out.parts = append(out.parts, "xl/worksheets/sheet"+strconv.Itoa(index+1)+".xml")
		b.layOut(name, out, min(t.length()-first, b.rowsPerSheet))
	}
	return out
}

func (b *book) layOut(sheet string, t streamed, length int) {
	for i, title := range t.titles {
		style := b.style.header
		if t.columns[i].numeric {
			style = b.style.headerRight
		}
		b.set(sheet, i+1, 1, style, title)
		b.check(b.SetColWidth(sheet, columnName(i), columnName(i), float64(t.columns[i].width)))
	}
	b.check(b.SetRowHeight(sheet, 1, 22))
	extent := "A1:" + b.at(len(t.titles), length+1)
	b.check(b.AutoFilter(sheet, extent, nil))
	b.check(b.SetSheetDimension(sheet, extent))
	b.check(b.SetPanes(sheet, &excelize.Panes{Freeze: true, XSplit: t.frozen, YSplit: 1, TopLeftCell: b.at(t.frozen+1, 2), ActivePane: "bottomRight"}))
	b.fitToPage(sheet, "landscape")
	b.check(b.SetDefinedName(&excelize.DefinedName{Name: "_xlnm.Print_Titles", RefersTo: "'" + sheet + "'!$1:$1", Scope: sheet}))
}

// stream copies t's sheets into the archive and inserts their rows. The skeleton is the
// workbook as excelize wrote it, with no rows in its tables.
//
// The stream writer of excelize is not used, because it takes several times as long, keeps the
// whole archive in memory, and writes the sheets in a random order.
func (b *book) stream(archive *zip.Writer, skeleton fs.FS, t streamed) error {
	next := b.rows(t.table)
	for sheet, part := range t.parts {
		empty, err := fs.ReadFile(skeleton, part)
		if err != nil {
			return err
		}
		end := bytes.Index(empty, []byte("</sheetData>"))
		if end < 0 {
			return fmt.Errorf("%s has no place for rows", part)
		}
		w, err := archive.Create(part)
		if err != nil {
			return err
		}
		out := bufio.NewWriterSize(w, 64<<10)
		_, _ = out.Write(empty[:end])
		for i := range min(b.rowsPerSheet, t.length()-sheet*b.rowsPerSheet) {
			if _, err := out.Write(b.appendRow(out.AvailableBuffer(), i+2, next(), t.columns)); err != nil {
				return err
			}
		}
		_, _ = out.Write(empty[end:])
		if err := out.Flush(); err != nil {
			return err
		}
	}
	return nil
}

// columnName returns the letters of column i, where column 0 is "A".
func columnName(i int) string {
	name, _ := excelize.ColumnNumberToName(i + 1) // No sheet comes near the limit on columns.
	return name
}

func (b *book) at(column, row int) string {
	name, err := excelize.CoordinatesToCellName(column, row)
	b.check(err)
	return name
}

// column is the layout of one column, estimated from the table's first rows.
type column struct {
	width   int
	numeric bool
}

func (b *book) fit(t table) []column {
	const (
		sample       = 3000
		filterButton = 5
		widest       = 70
		// Frozen columns must leave room for the others on a small screen.
		widestFrozen = 42
	)
	columns := make([]column, len(t.titles))
	for i, title := range t.titles {
		columns[i].width = len(title) + filterButton
	}
	next := b.rows(t)
	for range min(t.length(), sample) {
		for i, c := range next() {
			limit := widest
			if i < t.frozen {
				limit = widestFrozen
			}
			columns[i].width = max(columns[i].width, min(c.shownLength()+3, limit))
			columns[i].numeric = columns[i].numeric || c.kind > dateKind
		}
	}
	return columns
}

// height returns the row height for wrapped text, since not every spreadsheet program works
// that out itself. For a single line it returns 0, which means the default height.
func height(length, width int) int {
	const lineHeight, maxLines = 15, 12
	if length < width {
		return 0
	}
	// Lines break between words, so they hold a few characters less than the width.
	return lineHeight * min(length/(width-6)+1, maxLines)
}
