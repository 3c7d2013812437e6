package workbook

import (
	"fmt"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
)

const (
	summarySheet = "Summary"
	methodSheet  = "Method"
)

func (b *book) set(sheet string, column, row, style int, value any) {
	if s, isText := value.(string); isText {
		value = guardEscapes(cellText(s))
	}
	cell := b.at(column, row)
	b.check(b.SetCellValue(sheet, cell, value))
	b.check(b.SetCellStyle(sheet, cell, cell, style))
}

// prepare sets the title and column widths of a sheet that is read like a page, and hides its
// grid lines.
func (b *book) prepare(sheet, title string, widths ...float64) {
	b.check(b.SetSheetView(sheet, 0, &excelize.ViewOptions{ShowGridLines: new(false)}))
	for i, width := range widths {
		b.check(b.SetColWidth(sheet, columnName(i), columnName(i), width))
	}
	b.set(sheet, 1, 1, b.style.title, title)
	b.check(b.SetRowHeight(sheet, 1, 30))
}

func (b *book) summary(s *rows.Survey) {
	b.check(b.SetSheetName("Sheet1", summarySheet))
	b.prepare(summarySheet, s.Title(), 48, 13, 13, 13, 3, 76)
	b.fitToPage(summarySheet, "landscape")
	b.set(summarySheet, 1, 2, b.style.note, strings.TrimSuffix(s.Dateline()+" · ruleset "+s.Ruleset+" · "+s.Byline(), " · "))
	b.set(summarySheet, 1, 3, b.style.plain, rows.Caveat)
	b.set(summarySheet, 1, 4, b.style.note, rows.Basis+" The other sheets hold every version: filter them on Newest to match.")

	b.set(summarySheet, 1, 5, b.style.note, s.ReviewNote())

	row := 7
	b.figures(row, "Each step, out of the one before", s.Funnel())
	row += len(s.Funnel()) + 1
	for _, paragraph := range []string{s.Headline(), s.ErrorNote(), "The sheet Estimates has every share with its interval. " + rows.IntervalNote} {
		row++
		b.set(summarySheet, 1, row, b.style.wrapped, paragraph)
		b.check(b.MergeCell(summarySheet, b.at(1, row), b.at(4, row)))
		b.check(b.SetRowHeight(summarySheet, row, float64(max(height(len(paragraph), 48+3*13), 15)+3)))
	}
	row += 2
	// The charts stand in one column beside the tables.
	const chartRows = 11
	for i, group := range s.Totals.Charts() {
		b.figures(row, group.Title, group.Figures)
		b.chart(b.at(6, 7+i*chartRows), row, group)
		row += len(group.Figures) + 2
	}
}

func (b *book) figures(row int, title string, figures []rows.Figure) {
	b.set(summarySheet, 1, row, b.style.header, title)
	for i, title := range []string{"Count", "Of", "Share"} {
		b.set(summarySheet, 2+i, row, b.style.headerRight, title)
	}
	for _, f := range figures {
		row++
		b.set(summarySheet, 1, row, b.style.plain, f.Label)
		b.set(summarySheet, 2, row, b.style.integer, f.Count)
		b.set(summarySheet, 3, row, b.style.integer, f.Of)
		if f.Of > 0 {
			b.set(summarySheet, 4, row, b.style.percent, f.Share())
		}
	}
}

// chart draws the table of figures whose header is at row.
func (b *book) chart(anchor string, row int, group rows.Chart) {
	cells := func(column string) string {
		return fmt.Sprintf("%s!$%s$%d:$%s$%d", summarySheet, column, row+1, column, row+len(group.Figures))
	}
	series := excelize.ChartSeries{
		Name: fmt.Sprintf("%s!$A$%d", summarySheet, row), Categories: cells("A"), Values: cells("B"),
		Fill:              solid(blue),
		DataLabelPosition: excelize.ChartDataLabelsPositionOutsideEnd,
	}
	b.check(b.AddChart(summarySheet, anchor, &excelize.Chart{
		Type:       excelize.Col,
		Series:     []excelize.ChartSeries{series},
		Title:      excelize.ChartTitle{Paragraph: []excelize.RichTextRun{{Text: group.Title, Font: &excelize.Font{Bold: true, Size: 12, Color: navy}}}},
		Format:     excelize.GraphicOptions{AltText: group.Title},
		Dimension:  excelize.ChartDimension{Width: 540, Height: 190},
		Legend:     excelize.ChartLegend{Position: "none"},
		PlotArea:   excelize.ChartPlotArea{ShowVal: true},
		XAxis:      excelize.ChartAxis{Font: excelize.Font{Color: ink}},
		YAxis:      excelize.ChartAxis{None: true, Minimum: new(0.0)},
		VaryColors: new(false),
		GapWidth:   new(uint(45)),
	}))
}

func (b *book) method(s *rows.Survey) {
	const termWidth, textWidth = 24, 100
	_, err := b.NewSheet(methodSheet)
	b.check(err)
	b.prepare(methodSheet, "Method", termWidth, textWidth)
	b.fitToPage(methodSheet, "portrait")
	b.check(b.SetPageLayout(methodSheet, &excelize.PageLayoutOptions{FitToHeight: new(1)}))
	row := 1
	grow := func(length, width int) {
		b.check(b.SetRowHeight(methodSheet, row, float64(max(height(length, width), 15)+3)))
	}
	for _, section := range s.Method() {
		row += 2
		b.set(methodSheet, 1, row, b.style.heading, section.Heading)
		b.set(methodSheet, 2, row, b.style.heading, nil)
		for _, paragraph := range section.Paragraphs {
			row++
			b.set(methodSheet, 1, row, b.style.wrapped, paragraph)
			b.check(b.MergeCell(methodSheet, b.at(1, row), b.at(2, row)))
			grow(len(paragraph), termWidth+textWidth)
		}
		for _, term := range section.Terms {
			row++
			b.set(methodSheet, 1, row, b.style.term, term.Label)
			b.set(methodSheet, 2, row, b.style.wrapped, term.Value)
			grow(len(term.Value), textWidth)
		}
	}
}
