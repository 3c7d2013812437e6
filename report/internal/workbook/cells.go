package workbook

import (
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// cell is one value of a table. Its text is on one line and has no tab.
type cell struct {
	kind kind
	text string
}

// kind says how a cell is stored and styled. There is deliberately no kind for a formula, so a
// server's text can never become one.
type kind byte

const (
	plainKind kind = iota
	// A paragraph is text that wraps. An alarm is a highlighted word, such as a bad verdict.
	paragraphKind
	alarmKind
	gradeKind
	// falseGradeKind is the grade of a server that has a false hint.
	falseGradeKind
	absentKind
	booleanKind
	// The kinds from here on are numbers, and all but dates are aligned right.
	dateKind
	integerKind
	scoreKind
	rateKind
)

func plain(s string) cell     { return cell{plainKind, cellText(s)} }
func paragraph(s string) cell { return cell{paragraphKind, cellText(s)} }
func integer(n int) cell      { return cell{integerKind, strconv.Itoa(n)} }

func alarmIf(alarming bool, word string) cell {
	if alarming {
		return cell{alarmKind, cellText(word)}
	}
	return plain(word)
}

func boolean(value bool) cell {
	if value {
		return cell{booleanKind, "1"}
	}
	return cell{booleanKind, "0"}
}

func hint(value *bool) cell {
	if value == nil {
		return cell{absentKind, "absent"}
	}
	return boolean(*value)
}

// decimal returns a numeric cell, which is empty if value is nil.
func decimal(k kind, value *float64) cell {
	if value == nil {
		return cell{kind: k}
	}
	return cell{k, strconv.FormatFloat(*value, 'f', -1, 64)}
}

func date(t time.Time) cell {
	// A spreadsheet stores a date as a number of days. This is the number for 1 January 1970.
	const unixEpoch = 25569
	if t.Unix() <= 0 {
		return decimal(dateKind, nil)
	}
	return decimal(dateKind, new(unixEpoch+float64(t.Unix())/(24*60*60)))
}

// appendRow appends the XML of a row. Empty cells are left out.
func (b *book) appendRow(xml []byte, number int, cells []cell, columns []column) []byte {
	row, tallest := strconv.Itoa(number), 0
	for i, c := range cells {
		if c.kind == paragraphKind {
			tallest = max(tallest, height(c.shownLength(), columns[i].width))
		}
	}
	xml = appendAll(xml, `<row r="`, row)
	if tallest > 0 {
		xml = appendAll(xml, `" customHeight="1" ht="`, strconv.Itoa(tallest))
	}
	xml = append(xml, `">`...)
	for i, c := range cells {
		if c.text == "" {
			continue
		}
		xml = appendAll(xml, `<c r="`, columnName(i), row, `" s="`, strconv.Itoa(b.style.of(c)))
		switch {
		case c.kind == booleanKind:
			xml = appendAll(xml, `" t="b"><v>`, c.text, "</v></c>")
		case c.kind > booleanKind:
			xml = appendAll(xml, `" t="n"><v>`, c.text, "</v></c>")
		default:
			xml = appendAll(xml, `" t="inlineStr"><is><t>`, xmlEscaper.Replace(guardEscapes(c.text)), "</t></is></c>")
		}
	}
	return append(xml, "</row>"...)
}

var xmlEscaper = strings.NewReplacer("<", "&lt;", ">", "&gt;", "&", "&amp;")

// guardEscapes escapes the underscore that opens anything like _x001B_, which a
// spreadsheet would read as the character that it names.
func guardEscapes(s string) string {
	if !strings.Contains(s, "_x") {
		return s
	}
	var out strings.Builder
	for i := range len(s) {
		out.WriteByte(s[i])
		rest, opens := strings.CutPrefix(s[i:min(len(s), i+len("_x001B_"))], "_x")
		if after := strings.TrimLeft(rest, "0123456789abcdefABCDEF"); opens && after != rest && strings.HasPrefix(after, "_") {
			out.WriteString("x005F_")
		}
	}
	return out.String()
}

func appendAll(xml []byte, parts ...string) []byte {
	for _, part := range parts {
		xml = append(xml, part...)
	}
	return xml
}

const cutMark = " … [cut: the Parquet tables have the whole text]"

// cellText returns s on one line. If s is too long for a cell, it is cut and ends with
// cutMark. The result is valid in XML, because text.Line escapes every character that XML
// forbids.
func cellText(s string) string {
	s = text.Line(s)
	if len(s) <= excelize.TotalCellChars {
		return s
	}
	units := utf16.Encode([]rune(s))
	if len(units) <= excelize.TotalCellChars {
		return s
	}
	// If the cut splits a surrogate pair, the remaining half decodes as U+FFFD and is dropped.
	return strings.TrimSuffix(string(utf16.Decode(units[:excelize.TotalCellChars-len(cutMark)])), "\uFFFD") + cutMark
}

// shownLength returns roughly how many characters the cell displays. It returns 0 for numbers
// and booleans, since they are never wider than their column's title.
func (c cell) shownLength() int {
	switch {
	case c.kind == dateKind:
		return len("2006-01-02 15:04")
	case c.kind >= booleanKind:
		return 0
	}
	return utf8.RuneCountInString(c.text)
}
