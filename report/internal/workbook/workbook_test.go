package workbook

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/xuri/excelize/v2"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/estimate"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/report/internal/spool"
	"github.com/mcpsurvey/mcpsurvey/report/internal/surveytest"
)

func reopen(t *testing.T, s *grading.Survey, rowsPerSheet int) *excelize.File {
	t.Helper()
	var saved bytes.Buffer
	view, w := rows.New(s, false).With(estimate.Of(s)), New(&spool.Scratch{})
	surveytest.EachServer(view, w.Add)
	if err := w.write(&saved, view, rowsPerSheet); err != nil {
		t.Fatal(err)
	}
	book, err := excelize.OpenReader(&saved)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { book.Close() })
	return book
}

func TestAFullSheetContinuesOnAnother(t *testing.T) {
	s := surveytest.Large(t, 2, 5)
	whole, _ := reopen(t, s, 100).GetRows("Tools")
	// Ten tools fill two sheets of five exactly, and need more than nine sheets of one.
	for rowsPerSheet, wantSheets := range map[int]int{5: 2, 4: 3, 1: 10} {
		book := reopen(t, s, rowsPerSheet)
		sheets := slices.DeleteFunc(book.GetSheetList(), func(name string) bool { return !strings.HasPrefix(name, "Tools") })
		if len(sheets) != wantSheets || sheets[1] != "Tools 2" {
			t.Fatalf("at %d rows a sheet: %q", rowsPerSheet, sheets)
		}
		var joined [][]string
		for _, sheet := range sheets {
			part, _ := book.GetRows(sheet)
			if panes, _ := book.GetPanes(sheet); !slices.Equal(part[0], whole[0]) || !panes.Freeze || panes.YSplit != 1 {
				t.Errorf("%s lacks a frozen header", sheet)
			}
			joined = append(joined, part[1:]...)
		}
		if diff := cmp.Diff(whole[1:], joined); diff != "" {
			t.Errorf("at %d rows a sheet:\n%s", rowsPerSheet, diff)
		}
	}
}

func TestValuesKeepTheirTypes(t *testing.T) {
	book := reopen(t, surveytest.Sample(t), 100)
	for cell, want := range map[string]struct {
		kind  excelize.CellType
		shown string
	}{
		"A2": {excelize.CellTypeNumber, "1"},
		"C2": {excelize.CellTypeInlineString, "2.0.0"},
		"D2": {excelize.CellTypeBool, "TRUE"},
		"F2": {excelize.CellTypeNumber, "1.0000"},
		"S2": {excelize.CellTypeNumber, "2026-03-14 09:30"},
	} {
		kind, _ := book.GetCellType("Servers", cell)
		if shown, _ := book.GetCellValue("Servers", cell); kind != want.kind || shown != want.shown {
			t.Errorf("%s is %q of type %d, want %v", cell, shown, kind, want)
		}
	}
	id, _ := book.GetCellStyle("Servers", "E2")
	if style, err := book.GetStyle(id); err != nil || !slices.Equal(style.Fill.Color, []string{rows.GradeColour("A")}) {
		t.Errorf("an A is not coloured: %v, %v", style, err)
	}
}

func TestACutCellSaysSo(t *testing.T) {
	fits := strings.Repeat("é", excelize.TotalCellChars)
	if cellText(fits) != fits {
		t.Error("a text that just fits was cut")
	}
	for _, long := range []string{fits + "x", strings.Repeat("😀", 20_000), "x" + strings.Repeat("😀", 20_000)} {
		got := cellText(long)
		if !strings.HasSuffix(got, cutMark) || len(utf16.Encode([]rune(got))) > excelize.TotalCellChars || strings.ContainsRune(got, '\uFFFD') {
			t.Errorf("a text of %d bytes ends in %q", len(long), got[len(got)-70:])
		}
	}
}
