package workbook

import (
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
)

const (
	ink   = "1F2328"
	muted = "59636E"
	navy  = "24364B"
	blue  = "3578C4"
	white = "FFFFFF"
)

// styles holds the identifiers of the workbook's cell styles.
type styles struct {
	title, note, heading, header, headerRight, term int
	plain, wrapped, literal, boolean, absent        int
	integer, score, rate, percent, date, alarm      int
	grades                                          map[string]int
}

func (s *styles) of(c cell) int {
	switch {
	case c.kind < booleanKind && strings.IndexByte("=+-@", c.text[0]) >= 0:
		// This cell looks like a formula but is stored as text. The literal format keeps it as
		// text if someone edits it.
		return s.literal
	case c.kind == gradeKind:
		return s.grades[c.text]
	case c.kind == falseGradeKind:
		return s.grades["F"]
	}
	return [...]int{
		plainKind: s.plain, paragraphKind: s.wrapped, alarmKind: s.alarm, absentKind: s.absent, booleanKind: s.boolean,
		dateKind: s.date, integerKind: s.integer, scoreKind: s.score, rateKind: s.rate,
	}[c.kind]
}

func (b *book) addStyles() {
	const (
		integerFormat = 3
		textFormat    = 49
	)
	add := func(style excelize.Style) int {
		if style.Alignment == nil {
			style.Alignment = &excelize.Alignment{}
		}
		if style.Alignment.Vertical == "" {
			style.Alignment.Vertical = "top"
		}
		if style.Font == nil {
			style.Font = &excelize.Font{Color: ink}
		}
		style.Font.Family = "Calibri"
		if style.Font.Size == 0 {
			style.Font.Size = 11
		}
		id, err := b.NewStyle(&style)
		b.check(err)
		return id
	}
	align := func(horizontal string) *excelize.Alignment { return &excelize.Alignment{Horizontal: horizontal} }
	wrap := func() *excelize.Alignment { return &excelize.Alignment{WrapText: true} }
	// The indent keeps a title clear of its filter button.
	right := func() *excelize.Alignment { return &excelize.Alignment{Horizontal: "right", Indent: 2} }
	header := func(alignment *excelize.Alignment) int {
		alignment.Vertical = "center"
		return add(excelize.Style{Font: &excelize.Font{Bold: true, Color: white}, Fill: solid(navy), Alignment: alignment})
	}
	b.style = styles{
		title:       add(excelize.Style{Font: &excelize.Font{Bold: true, Size: 20, Color: navy}}),
		note:        add(excelize.Style{Font: &excelize.Font{Color: muted}}),
		heading:     add(excelize.Style{Font: &excelize.Font{Bold: true, Size: 13, Color: navy}, Border: []excelize.Border{{Type: "bottom", Color: navy, Style: 1}}}),
		header:      header(align("left")),
		headerRight: header(right()),
		term:        add(excelize.Style{Font: &excelize.Font{Bold: true, Color: ink}, Alignment: wrap()}),
		plain:       add(excelize.Style{}),
		wrapped:     add(excelize.Style{Alignment: wrap()}),
		literal:     add(excelize.Style{NumFmt: textFormat}),
		// Without a format of its own, LibreOffice shows a styled boolean as 1 or 0.
		boolean: add(excelize.Style{CustomNumFmt: new(`"TRUE";"TRUE";"FALSE"`), Alignment: align("left")}),
		absent:  add(excelize.Style{Font: &excelize.Font{Italic: true, Color: muted}}),
		rate:    add(excelize.Style{CustomNumFmt: new("0.0"), Alignment: right()}),
		integer: add(excelize.Style{NumFmt: integerFormat, Alignment: right()}),
		score:   add(excelize.Style{CustomNumFmt: new("0.0000"), Alignment: right()}),
		percent: add(excelize.Style{Font: &excelize.Font{Color: muted}, CustomNumFmt: new("0.0%"), Alignment: right()}),
		date:    add(excelize.Style{CustomNumFmt: new("yyyy-mm-dd hh:mm"), Alignment: align("left")}),
		alarm:   add(excelize.Style{Font: &excelize.Font{Bold: true, Color: "A40E26"}, Fill: solid("FFE3E3")}),
		grades:  map[string]int{},
	}
	for _, grade := range []grading.Optional{"A", "B", "C", "D", "F"} {
		b.style.grades[string(grade)] = add(excelize.Style{
			Font: &excelize.Font{Bold: true, Color: white}, Fill: solid(rows.GradeColour(grade)), Alignment: align("center"),
		})
	}
}

func solid(colour string) excelize.Fill {
	return excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{colour}}
}
