package terminal

import (
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// layout is the shape of a table.
type layout struct {
	indent, gap int
	headers     []string
	widths      []int
}

// Table prints aligned columns. A header that ends in ">" marks a column that
// aligns right; with no headers there is no header row.
func (p *Printer) Table(indent int, headers []string, rows [][]Span) {
	const maxCellLength = 64
	l := layout{indent: indent, gap: 2, headers: headers}
	if len(headers) > 0 {
		rows = append([][]Span{l.headerRow()}, rows...)
	}
	for _, row := range rows {
		for i := range row {
			if row[i].Text = inert(row[i].Text); i < len(row)-1 {
				row[i].Text = text.Clip(row[i].Text, maxCellLength)
			}
		}
		l.measure(row)
	}
	for _, row := range rows {
		p.row(l, row)
	}
}

// Section is a group of rows in a table, with an optional title.
type Section struct {
	Title, Note string
	Rows        [][]Span
}

// FittedTable prints sections that share their columns and fit the printer's width. Text that
// is too long for the column at index flexible continues on the next line.
func (p *Printer) FittedTable(headers []string, flexible int, sections []Section) {
	const narrowest = 12
	l := layout{gap: 2, headers: headers}
	l.measure(l.headerRow())
	for _, section := range sections {
		for _, row := range section.Rows {
			for i := range row {
				row[i].Text = inert(row[i].Text)
			}
			l.measure(row)
		}
	}
	if l.width() > p.width {
		l.gap = 1
	}
	if excess := l.width() - p.width; excess > 0 {
		l.widths[flexible] = max(min(narrowest, l.widths[flexible]), l.widths[flexible]-excess)
	}
	p.row(l, l.headerRow())
	for _, section := range sections {
		if section.Title != "" {
			p.Heading(section.Title)
			p.Prose(0, Dim.Of(section.Note))
		}
		for _, row := range section.Rows {
			for line := range strings.SplitSeq(runewidth.Wrap(row[flexible].Text, l.widths[flexible]), "\n") {
				row[flexible].Text = inert(line)
				p.row(l, row)
				row = make([]Span, len(row))
			}
		}
	}
}

func (l *layout) headerRow() (row []Span) {
	for _, header := range l.headers {
		row = append(row, Dim.Of(strings.TrimSuffix(header, ">")))
	}
	return row
}

func (l *layout) measure(row []Span) {
	l.widths = append(l.widths, slices.Repeat([]int{0}, max(0, len(row)-len(l.widths)))...)
	for i := range row {
		l.widths[i] = max(l.widths[i], runewidth.StringWidth(row[i].Text))
	}
}

func (l *layout) width() int {
	total := l.indent - l.gap
	for _, width := range l.widths {
		total += width + l.gap
	}
	return total
}

// row prints one row. The cells' text must already have been escaped with inert.
func (p *Printer) row(l layout, cells []Span) {
	// Padding is counted here and written only when more text follows, so that no line ends in
	// spaces.
	owed := l.indent
	for i, cell := range cells {
		before, after := 0, max(0, l.widths[i]-runewidth.StringWidth(cell.Text))
		if i < len(l.headers) && strings.HasSuffix(l.headers[i], ">") {
			before, after = after, 0
		}
		if owed += before; cell.Text != "" {
			p.write(strings.Repeat(" ", owed))
			p.styled(cell.Text, cell.Style)
			owed = 0
		}
		owed += after + l.gap
	}
	p.write("\n")
}
