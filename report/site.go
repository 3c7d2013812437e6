package report

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/report/internal/series"
	"github.com/mcpsurvey/mcpsurvey/report/internal/spool"
)

// ErrEarlierIssue marks an error from Site that is caused by the files already in the site.
var ErrEarlierIssue = series.ErrUnreadable

// SiteOptions says where Site writes.
type SiteOptions struct {
	// Create is as in FolderOptions.
	Create func(name string) (io.WriteCloser, error)
	// Existing is the site as it stands, which may be empty.
	Existing fs.FS
	// Embargoed names servers that no issue may mention, in addition to those that are marked
	// as embargoed in the survey.
	Embargoed []string
	// Grader is the grader that graded the survey. Its vocabulary is used to work out whether
	// a change since the previous issue was made by the vendor or by the survey. If it is nil,
	// the built-in vocabulary is used.
	Grader *grading.Grader
}

// Site publishes a survey to a folder that also keeps the earlier ones. Each published survey,
// called an issue, has a folder under "issues", and the latest is also at the top. Only what
// s.Public allows is written.
//
// An earlier issue is written again, whole, if it names an embargoed server. The caller should
// remove stale files at the top and from each issue's folder that was written to, and leave
// the other issues alone.
func Site(s *grading.Survey, o SiteOptions) error {
	o.Embargoed = slices.Clone(o.Embargoed)
	for i := range s.Servers {
		if s.Servers[i].Embargoed {
			o.Embargoed = append(o.Embargoed, s.Servers[i].Name)
		}
	}
	stream := Stream{Head: *s, Parts: split(s)}
	stream.Head.Servers, stream.Head.Changes = nil, nil
	defer stream.Close()
	return stream.WriteSite(o)
}

// WriteSite publishes the survey as Site does. o.Embargoed must name every server
// under embargo, since the earlier issues are opened before the parts are read.
func (s *Stream) WriteSite(o SiteOptions) error {
	if o.Create == nil || o.Existing == nil {
		return errors.New("report: SiteOptions needs Create and Existing")
	}
	issues, err := series.Open(o.Existing, s.Head, s.Parts, o.Embargoed)
	if err == nil && o.Grader == nil {
		o.Grader, err = grading.New(grading.Options{})
	}
	// The latest issue is always written, since it holds the list of all issues.
	for i := 0; err == nil && i < len(issues); i++ {
		if latest := i == len(issues)-1; latest || issues[i].Outdated {
			err = s.writeIssue(issues[:i+1], latest, o)
		}
	}
	return err
}

// writeIssue writes the last of the issues, and brings its totals up to date.
func (s *Stream) writeIssue(issues []series.Issue, latest bool, o SiteOptions) error {
	scratch := spool.Scratch{Dir: s.ScratchDir}
	defer scratch.Close()
	issue, place := &issues[len(issues)-1], rows.Issue{}
	if !issue.New {
		// An earlier issue gets a stream of its own, so that Print still prints the run that
		// is being published.
		s = &Stream{}
	}
	files, archive := newFolder(&issue.Head, true, &scratch), series.NewArchive(&scratch)
	writers := append(files.writers(), archive.Add)
	var comparison *series.Comparison
	if len(issues) > 1 {
		comparison = series.Compare(issues[len(issues)-2], *issue, o.Grader)
		writers = append(writers, comparison.Add)
	}
	err := s.read(issue.Head, issue.Parts, false, writers...)
	if comparison != nil {
		var newsErr error
		place.News, newsErr = comparison.Finish(s.figures())
		issue.Ended, err = place.News.Ended, cmp.Or(err, newsErr)
	}
	if err != nil {
		return err
	}

	if !issue.New {
		s.figures().Checked = issue.Checked
	}
	view, folder := rows.New(s.summary, true).With(s.figures()), issue.Edition.Folder
	issue.Edition = view.Edition()
	issue.Edition.Folder, view.Issue = folder, &place
	for _, each := range issues {
		place.Series = append(place.Series, each.Edition)
	}
	if latest {
		if err := files.write(view, o.Create); err != nil {
			return err
		}
	}
	place.Top = "../../"
	within := func(name string) (io.WriteCloser, error) { return o.Create(path.Join(folder, name)) }
	if err := files.write(view, within); err != nil {
		return err
	}
	// The archive is written last, because a folder counts as an issue only once it has one.
	return writeFile(within, series.ArchiveFile, func(w io.Writer) error { return archive.Write(w, s.summary, view) })
}
