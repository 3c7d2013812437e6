// Package workbook writes scorecard.xlsx.
package workbook

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"sort"
	"time"

	"github.com/klauspost/compress/flate"
	"github.com/xuri/excelize/v2"

	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/report/internal/spool"
)

// Write writes the workbook, once every server of s has been added.
func (w *Workbook) Write(out io.Writer, s *rows.Survey) error {
	return w.write(out, s, excelize.TotalRows-1)
}

func (w *Workbook) write(out io.Writer, s *rows.Survey, rowsPerSheet int) error {
	scratch := spool.Scratch{Dir: w.scratchDir}
	defer scratch.Close()
	b := &book{File: excelize.NewFile(), rowsPerSheet: rowsPerSheet}
	b.addStyles()
	b.summary(s)
	var waiting []streamed
	for _, t := range w.tables(s, &scratch) {
		waiting = append(waiting, b.addTable(t))
	}
	b.method(s)
	b.describe(s)
	if b.err == nil {
		b.err = b.save(out, waiting)
	}
	return errors.Join(b.err, b.Close())
}

// book is a workbook that remembers its first error, so that the many small
// steps of laying out a sheet need not each return one.
type book struct {
	*excelize.File
	rowsPerSheet int
	style        styles
	err          error
}

func (b *book) check(err error) { b.err = cmp.Or(b.err, err) }

// describe sets the workbook's title, author and dates, in place of the defaults of excelize.
func (b *book) describe(s *rows.Survey) {
	properties := excelize.DocProperties{Title: s.Title(), Creator: "mcpsurvey", Language: "en"}
	if !s.Run.Started.IsZero() {
		properties.Created = s.Run.Started.UTC().Format(time.RFC3339)
		properties.Modified = properties.Created
	}
	b.check(b.SetDocProps(&properties))
}

// fitToPage makes a sheet print one page wide.
func (b *book) fitToPage(sheet, orientation string) {
	const a4 = 9
	b.check(b.SetSheetProps(sheet, &excelize.SheetPropsOptions{FitToPage: new(true)}))
	margin := new(0.4)
	b.check(b.SetPageMargins(sheet, &excelize.PageLayoutMarginsOptions{Left: margin, Right: margin, Top: margin, Bottom: margin}))
	b.check(b.SetPageLayout(sheet, &excelize.PageLayoutOptions{Size: new(a4), Orientation: &orientation, FitToWidth: new(1), FitToHeight: new(0)}))
}

// save writes the workbook that excelize built, and inserts the tables' rows on the way.
func (b *book) save(w io.Writer, tables []streamed) error {
	// After a chart is added, excelize has these in a random order. Sorting them makes the
	// output reproducible.
	defaults := b.ContentTypes.Defaults
	sort.Slice(defaults, func(i, j int) bool { return defaults[i].Extension < defaults[j].Extension })
	saved, err := b.WriteToBuffer()
	if err != nil {
		return err
	}
	skeleton, err := zip.NewReader(bytes.NewReader(saved.Bytes()), int64(saved.Len()))
	if err != nil {
		return err
	}
	slices.SortFunc(skeleton.File, func(a, b *zip.File) int { return cmp.Compare(a.Name, b.Name) })

	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	for _, part := range skeleton.File {
		if !slices.ContainsFunc(tables, func(t streamed) bool { return slices.Contains(t.parts, part.Name) }) {
			b.check(archive.Copy(part))
		}
	}
	for _, t := range tables {
		b.check(b.stream(archive, skeleton, t))
	}
	return cmp.Or(b.err, archive.Close())
}
