package report

import (
	"errors"
	"io"
	"io/fs"
	"path"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/report/internal/series"
)

// ErrEarlierIssue marks an error of Site that lies in the existing site's files.
var ErrEarlierIssue = series.ErrUnreadable

// SiteOptions says where Site writes.
type SiteOptions struct {
	// Create is as in FolderOptions.
	Create func(name string) (io.WriteCloser, error)
	// Existing is the site as it stands, which may be empty.
	Existing fs.FS
	// Embargoed names servers that no issue may mention, beside those that the
	// survey marks.
	Embargoed []string
	// Grader is the one that graded the survey. The news uses its vocabulary to tell
	// a vendor's changes from the survey's. If it is nil, the built-in one is used.
	Grader *grading.Grader
}

// Site publishes a survey as one issue of a series. Each issue has a folder under
// issues, and the latest is also at the top. Only what s.Public allows is written.
//
// An earlier issue is written again, whole, if it names an embargoed server. The
// caller should remove stale files at the top and from each issue's folder that
// was written to, and leave the other issues alone.
func Site(s *grading.Survey, o SiteOptions) error {
	if o.Create == nil || o.Existing == nil {
		return errors.New("report: SiteOptions needs Create and Existing")
	}
	embargoed := map[string]bool{}
	for _, name := range o.Embargoed {
		embargoed[name] = true
	}
	marked := *s
	marked.Servers = append([]grading.Server{}, s.Servers...)
	for i := range marked.Servers {
		server := &marked.Servers[i]
		server.Embargoed = server.Embargoed || embargoed[server.Name]
		embargoed[server.Name] = server.Embargoed
	}
	issues, err := series.Open(o.Existing, marked.Public(), embargoed)
	if err != nil {
		return err
	}
	if issues.Grader = o.Grader; o.Grader == nil {
		if issues.Grader, err = grading.New(grading.Options{}); err != nil {
			return err
		}
	}
	return issues.Each(func(public *grading.Survey, place rows.Issue, latest bool) error {
		view := rows.New(public, true)
		view.Issue = &place
		if latest {
			if err := writeFolder(view, o.Create); err != nil {
				return err
			}
		}
		place.Top = "../../"
		within := func(name string) (io.WriteCloser, error) { return o.Create(path.Join(place.This().Folder, name)) }
		if err := writeFolder(view, within); err != nil {
			return err
		}
		// The archive comes last, since it is what makes the folder an issue.
		return writeFile(within, series.ArchiveFile, func(w io.Writer) error { return series.WriteArchive(w, public, view) })
	})
}
