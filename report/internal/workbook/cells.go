package workbook

import (
	"html"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
)

// These types tell book.cell how to show a value.
type (
	// paragraph is text that wraps.
	paragraph string
	// alarm is a word of ours that should catch the eye.
	alarm string
	// rate is a number to one decimal, if it is known.
	rate struct{ value *float64 }
)

func (b *book) appendRow(xml []byte, number int, values []any, columns []column) []byte {
	row, tallest := strconv.Itoa(number), 0
	for i, value := range values {
		if _, wraps := value.(paragraph); wraps {
			tallest = max(tallest, height(shownLength(value), columns[i].width))
		}
	}
	xml = appendAll(xml, `<row r="`, row)
	if tallest > 0 {
		xml = appendAll(xml, `" customHeight="1" ht="`, strconv.Itoa(tallest))
	}
	xml = append(xml, `">`...)
	for i, value := range values {
		if c := b.cell(value); c.value != "" {
			xml = c.append(xml, columnName(i), row)
		}
	}
	return append(xml, "</row>"...)
}

// cell is one value as a sheet stores it. There is no kind for a formula.
type cell struct {
	kind  string
	style int
	value string
}

const (
	numberKind  = "n"
	booleanKind = "b"
	textKind    = "inlineStr"
)

// cell styles a value by its type. Nil and empty values give an empty cell.
func (b *book) cell(value any) cell {
	switch value := value.(type) {
	case string:
		return b.textCell(value, b.style.plain)
	case paragraph:
		return b.textCell(string(value), b.style.wrapped)
	case alarm:
		return b.textCell(string(value), b.style.alarm)
	case grading.Optional:
		return b.textCell(string(value), b.style.grades[string(value)])
	case int:
		return cell{numberKind, b.style.integer, strconv.Itoa(value)}
	case bool:
		if value {
			return cell{booleanKind, b.style.boolean, "1"}
		}
		return cell{booleanKind, b.style.boolean, "0"}
	case *bool:
		if value == nil {
			return cell{textKind, b.style.absent, "absent"}
		}
		return b.cell(*value)
	case *float64:
		if value != nil {
			return cell{numberKind, b.style.score, strconv.FormatFloat(*value, 'f', -1, 64)}
		}
	case rate:
		if value.value != nil {
			return cell{numberKind, b.style.rate, strconv.FormatFloat(*value.value, 'f', -1, 64)}
		}
	case time.Time:
		// A date is a count of days, which reached this at the start of 1970.
		const unixEpoch = 25569
		if value.Unix() > 0 {
			return cell{numberKind, b.style.date, strconv.FormatFloat(unixEpoch+float64(value.Unix())/(24*60*60), 'f', -1, 64)}
		}
	}
	return cell{}
}

func (b *book) textCell(s string, style int) cell {
	s = cellText(s)
	// Such a cell is text already. The format keeps it so when someone edits it.
	if s != "" && strings.IndexByte("=+-@", s[0]) >= 0 {
		style = b.style.literal
	}
	return cell{textKind, style, s}
}

func (c cell) append(xml []byte, column, row string) []byte {
	xml = appendAll(xml, `<c r="`, column, row, `" s="`, strconv.Itoa(c.style), `" t="`, c.kind, `">`)
	if c.kind != textKind {
		return appendAll(xml, "<v>", c.value, "</v></c>")
	}
	xml = append(xml, "<is><t>"...)
	for rest := guardEscapes(c.value); ; {
		i := strings.IndexAny(rest, "<>&")
		if i < 0 {
			return appendAll(xml, rest, "</t></is></c>")
		}
		xml, rest = appendAll(xml, rest[:i], html.EscapeString(rest[i:i+1])), rest[i+1:]
	}
}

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

// cellText is s on one line, marked if a cell cannot hold it all. It has no
// character that XML forbids, since those are all hidden ones.
func cellText(s string) string {
	s = text.Line(s)
	if len(s) <= excelize.TotalCellChars {
		return s
	}
	units := utf16.Encode([]rune(s))
	if len(units) <= excelize.TotalCellChars {
		return s
	}
	// Half of a surrogate pair decodes as U+FFFD.
	return strings.TrimSuffix(string(utf16.Decode(units[:excelize.TotalCellChars-len(cutMark)])), "\uFFFD") + cutMark
}

// shownLength is about how many characters a value takes. Numbers are never
// longer than their titles.
func shownLength(value any) int {
	switch value := value.(type) {
	case string:
		return utf8.RuneCountInString(value)
	case paragraph:
		return utf8.RuneCountInString(string(value))
	case alarm:
		return len(value)
	case time.Time:
		return len("2006-01-02 15:04")
	default:
		return 0
	}
}
