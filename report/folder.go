package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/markdown"
	"github.com/mcpsurvey/mcpsurvey/report/internal/page"
	"github.com/mcpsurvey/mcpsurvey/report/internal/parquet"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/report/internal/svg"
	"github.com/mcpsurvey/mcpsurvey/report/internal/workbook"
)

// FolderOptions says where Folder writes.
type FolderOptions struct {
	// Create opens one file. The name is relative and slash-separated, such as
	// "servers/git.md". It is called concurrently, and once for each name.
	// Every file is closed, also after a failed write. If it has a method Abort,
	// that is called first, so that half a file need not replace a whole one.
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
	return writeFolder(rows.New(s, o.Published), o.Create)
}

// creator is FolderOptions.Create.
type creator func(name string) (io.WriteCloser, error)

func writeFile(create creator, name string, write func(io.Writer) error) error {
	return writeFiles(create, []string{name}, func(files []io.Writer) error { return write(files[0]) })
}

// writeFiles opens files that are written together, and closes them whatever happens.
func writeFiles(create creator, names []string, write func([]io.Writer) error) (err error) {
	// failed is the file that an error is put down to.
	failed := names[0]
	var opened []io.WriteCloser
	var files []io.Writer
	for _, name := range names {
		var file io.WriteCloser
		if file, err = create(name); err != nil {
			failed = name
			break
		}
		opened, files = append(opened, file), append(files, watchedWriter{file, func() { failed = name }})
	}
	if err == nil {
		err = write(files)
	}
	for i, file := range opened {
		if unfinished, ok := file.(interface{ Abort() }); ok && err != nil {
			unfinished.Abort()
		}
		if closeErr := file.Close(); closeErr != nil && err == nil {
			err, failed = closeErr, names[i]
		}
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", failed, err)
	}
	return nil
}

type watchedWriter struct {
	io.Writer
	onError func()
}

func (w watchedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if err != nil {
		w.onError()
	}
	return n, err
}

func writeFolder(view *rows.Survey, create creator) error {
	group, failed := errgroup.WithContext(context.Background())
	// One more than the cores, since the many small files wait on the disk.
	group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	start := func(name string, write func(io.Writer, *rows.Survey) error) {
		group.Go(func() error {
			if failed.Err() != nil {
				return nil
			}
			return writeFile(create, name, func(w io.Writer) error { return write(w, view) })
		})
	}

	// The slowest files go first, so that the rest fill the time they take.
	var tables []string
	for _, table := range parquet.Tables() {
		tables = append(tables, table.File())
	}
	group.Go(func() error {
		return writeFiles(create, tables, func(files []io.Writer) error { return parquet.Write(files, view) })
	})
	start("scorecard.xlsx", workbook.Write)
	start("index.html", page.Write)
	start("scorecard.md", markdown.Scorecard)
	start("charts/grades.svg", svg.Grades)
	start("charts/verdicts.svg", svg.Verdicts)
	start("charts/coverage.svg", svg.Coverage)
	if view.Issue != nil && view.Issue.News != nil {
		start("charts/trend.svg", svg.Trend)
	}
	for _, server := range view.Servers {
		start("servers/"+server.File+".md", func(w io.Writer, s *rows.Survey) error { return markdown.Server(w, s, server) })
		start("badges/"+server.File+".svg", func(w io.Writer, _ *rows.Survey) error { return svg.Badge(w, server) })
	}
	return group.Wait()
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
	view := rows.New(one.Public(), true)
	return markdown.Notice(w, view, view.Servers[0])
}
