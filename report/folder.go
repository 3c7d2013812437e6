package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/estimate"
	"github.com/mcpsurvey/mcpsurvey/report/internal/markdown"
	"github.com/mcpsurvey/mcpsurvey/report/internal/page"
	"github.com/mcpsurvey/mcpsurvey/report/internal/parquet"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/report/internal/spool"
	"github.com/mcpsurvey/mcpsurvey/report/internal/svg"
	"github.com/mcpsurvey/mcpsurvey/report/internal/workbook"
)

// FolderOptions says where Folder writes.
type FolderOptions struct {
	// Create opens one file. The name is relative and slash-separated, such as
	// "servers/git.md". Create is called concurrently, and once for each name.
	//
	// Every file is closed, even after a failed write. After a failure, the file's Abort
	// method is called first if it has one, so that it can discard the incomplete content.
	Create func(name string) (io.WriteCloser, error)
	// Published says that the folder will hold no captures and no report.json,
	// so that nothing may refer to them.
	Published bool
}

// Folder writes scorecard.md, scorecard.xlsx, index.html and the files under
// servers, charts, badges and parquet. The same survey gives the same bytes.
// After the first error it starts no more files.
func Folder(s *grading.Survey, o FolderOptions) error {
	if o.Create == nil {
		return errors.New("report: FolderOptions.Create is nil")
	}
	var scratch spool.Scratch
	defer scratch.Close()
	files := newFolder(s, o.Published, &scratch)
	if err := feed(split(s), files.writers(), func(*grading.Survey) {}); err != nil {
		return err
	}
	return files.write(rows.New(s, o.Published).With(estimate.Of(s)), o.Create)
}

// WriteFolder writes the same files as Folder. It also writes report.json, unless o.Published
// is set.
func (s *Stream) WriteFolder(o FolderOptions) error {
	scratch := spool.Scratch{Dir: s.ScratchDir}
	defer scratch.Close()
	files := newFolder(&s.Head, o.Published, &scratch)
	if err := s.read(s.Head, s.Parts, !o.Published, files.writers()...); err != nil {
		return err
	}
	if !o.Published {
		files.json = func(w io.Writer, _ *rows.Survey) error { return s.printJSON(w) }
	}
	return files.write(rows.New(s.summary, o.Published).With(s.figures()), o.Create)
}

// folder holds the writers that must see every server before they write their files.
type folder struct {
	pages    *markdown.Pages
	index    *page.Page
	tables   *parquet.Writer
	workbook *workbook.Workbook
	// json is nil if the folder has no report.json.
	json func(io.Writer, *rows.Survey) error
}

func newFolder(s *grading.Survey, published bool, scratch *spool.Scratch) *folder {
	head := &rows.Survey{Run: s.Run, Ruleset: s.Ruleset, Published: published}
	return &folder{pages: markdown.NewPages(head, scratch), index: page.New(head, scratch), tables: parquet.NewWriter(head, scratch), workbook: workbook.New(scratch)}
}

func (f *folder) writers() []func(*rows.Server) {
	return []func(*rows.Server){f.tables.Add, f.pages.Add, f.index.Add, f.workbook.Add}
}

// write writes every report through create. It may be called again, to put the same reports in
// another place.
func (f *folder) write(view *rows.Survey, create creator) error {
	group, failed := errgroup.WithContext(context.Background())
	// There is one more worker than there are cores, since writing many small files often
	// waits on the disk.
	group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	start := func(name string, write func(io.Writer, *rows.Survey) error) {
		group.Go(func() error {
			if failed.Err() != nil {
				return nil
			}
			return writeFile(create, name, func(w io.Writer) error { return write(w, view) })
		})
	}

	// The slowest files are started first, so that the others are written while they are in
	// progress.
	start("scorecard.xlsx", f.workbook.Write)
	if f.json != nil {
		start("report.json", f.json)
	}
	for _, table := range parquet.Tables() {
		start(table.File(), func(w io.Writer, s *rows.Survey) error { return f.tables.Write(w, s, table) })
	}
	start("index.html", f.index.Write)
	start("scorecard.md", markdown.Scorecard)
	start("charts/grades.svg", svg.Grades)
	start("charts/verdicts.svg", svg.Verdicts)
	start("charts/coverage.svg", svg.Coverage)
	if view.Issue != nil && view.Issue.News != nil {
		start("charts/trend.svg", svg.Trend)
	}
	for _, server := range view.Servers {
		start("servers/"+server.File+".md", func(w io.Writer, s *rows.Survey) error { return f.pages.Write(w, s, server) })
		start("badges/"+server.File+".svg", func(w io.Writer, _ *rows.Survey) error { return svg.Badge(w, server) })
	}
	return group.Wait()
}

// creator is the type of FolderOptions.Create.
type creator func(name string) (io.WriteCloser, error)

// writeFile creates a file and calls write to fill it. It closes the file even if write fails.
func writeFile(create creator, name string, write func(io.Writer) error) error {
	file, err := create(name)
	if err == nil {
		err = write(file)
		if unfinished, ok := file.(interface{ Abort() }); ok && err != nil {
			unfinished.Abort()
		}
		err = cmp.Or(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	return nil
}

// Notice writes a letter in Markdown that tells one server's maintainers what
// the survey is about to say of it. It holds only what would be published, and
// is written for a server under embargo too.
func Notice(w io.Writer, s *grading.Survey, server string) error {
	one := *s
	one.Servers, one.Changes = nil, nil
	for _, version := range s.Servers {
		if version.Embargoed = false; version.Name == server {
			one.Servers = append(one.Servers, version)
		}
	}
	if len(one.Servers) == 0 {
		return fmt.Errorf("the survey has no server named %q", server)
	}
	public := one.Public()
	return markdown.Notice(w, rows.New(public, true), rows.NewServer(public))
}
