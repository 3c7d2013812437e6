package series

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/estimate"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
)

const (
	// issuesFolder holds a folder for each issue.
	issuesFolder = "issues"
	// unfinishedFile is left in an issue's folder by a publication that was killed
	// while it replaced the files there. The package runs writes and removes it.
	unfinishedFile = "mcpsurvey-unfinished.json"
)

// Issue is one published run, without the servers that are now under embargo.
type Issue struct {
	// Edition has no totals yet if the issue is New.
	Edition rows.Edition
	// Head is the survey without its servers, and Parts yields one server at a time, in order
	// of name.
	Head  grading.Survey
	Parts iter.Seq2[*grading.Survey, error]
	// New marks the run that is being published. Outdated says that the issue's files must be
	// written, which is always so for a new issue.
	New, Outdated bool
	// Checked holds an earlier issue's figures from the publisher's sample, since an
	// archive does not say which tools were drawn. It is empty if they count a server
	// that has since come under embargo.
	Checked []estimate.Share
	// Ended lists the false hints that had ended by this issue.
	Ended []rows.Ended
}

// Open returns the issues of a site, oldest first. They include a new issue for the survey that
// head and parts make up, which replaces any issue of the same run. The embargoed servers are
// left out of every issue. Open writes nothing.
func Open(site fs.FS, head grading.Survey, parts iter.Seq2[*grading.Survey, error], embargoed []string) (issues []Issue, err error) {
	folders, err := fs.ReadDir(site, issuesFolder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	added := Issue{Edition: rows.Edition{Started: head.Run.Started}, Head: *head.Public(), Parts: public(parts, embargoed), New: true, Outdated: true}
	for _, entry := range folders {
		if !entry.IsDir() {
			continue
		}
		folder := path.Join(issuesFolder, entry.Name())
		exists := func(name string) bool {
			_, err := fs.Stat(site, path.Join(folder, name))
			return err == nil
		}
		// An interrupted publication may have left the files out of step with the archive.
		showsEmbargoed := slices.ContainsFunc(embargoed, func(server string) bool {
			return exists("servers/"+text.FileName(server)+".md") || exists("badges/"+text.FileName(server)+".svg")
		})
		stored, err := readArchive(site, folder, nil)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			// The caller removes a folder whose first publication never finished.
			if showsEmbargoed && !exists(unfinishedFile) {
				return nil, fmt.Errorf("%w: %s shows a server under embargo, and cannot be rewritten without its %s; restore that file, or remove the folder", ErrUnreadable, folder, ArchiveFile)
			}
		case err != nil:
			return nil, err
		case stored.Edition.RunID == head.Run.ID && stored.Edition.Started.Equal(head.Run.Started):
			added.Edition.Folder = folder
		default:
			namesEmbargoed := slices.ContainsFunc(stored.Names, func(server string) bool { return slices.Contains(embargoed, server) })
			if namesEmbargoed {
				stored.Checked = nil
			}
			issues = append(issues, Issue{
				Edition: stored.Edition, Head: *stored.Survey.Public(), Parts: public(archivedParts(site, folder), embargoed),
				Outdated: namesEmbargoed || showsEmbargoed || exists(unfinishedFile), Checked: stored.Checked, Ended: stored.Ended,
			})
		}
	}
	if added.Edition.Folder == "" {
		added.Edition.Folder = freeFolder(issues, head.Run.Started)
	}
	issues = append(issues, added)
	slices.SortStableFunc(issues, func(a, b Issue) int { return a.Edition.Started.Compare(b.Edition.Started) })
	return issues, nil
}

// public yields what may be published of each server that is not under embargo.
func public(parts iter.Seq2[*grading.Survey, error], embargoed []string) iter.Seq2[*grading.Survey, error] {
	return func(yield func(*grading.Survey, error) bool) {
		for part, err := range parts {
			if err != nil {
				yield(nil, err)
				return
			}
			if part = part.Public(); len(part.Servers) > 0 && !slices.Contains(embargoed, part.Servers[0].Name) && !yield(part, nil) {
				return
			}
		}
	}
}

// freeFolder names an issue's folder after its day, and adds a number if that name is taken.
func freeFolder(issues []Issue, started time.Time) string {
	day := path.Join(issuesFolder, started.UTC().Format("2006-01-02"))
	folder := day
	for n := 2; slices.ContainsFunc(issues, func(i Issue) bool { return i.Edition.Folder == folder }); n++ {
		folder = day + "-" + strconv.Itoa(n)
	}
	return folder
}

// Comparison finds what changed between two published surveys. It is given the later survey's
// servers in order of name, and reads the earlier survey's in step with them.
type Comparison struct {
	grader *grading.Grader
	// wasStarted and nowStarted are when the runs of the two issues started.
	wasStarted, nowStarted time.Time
	// endedBefore holds the earlier issue's Ended by server.
	endedBefore map[string][]rows.Ended
	news        rows.News
	panel       estimate.Panel
	next        func() (*grading.Survey, error, bool)
	stop        func()
	// ahead is the next server of the earlier issue. It has been read, but not yet compared.
	ahead *grading.Survey
	err   error
}

// Compare starts a comparison of two issues. The grader finds the causes, as
// in drift.Compare. The caller must call Finish.
func Compare(earlier, later Issue, grader *grading.Grader) *Comparison {
	c := &Comparison{grader: grader, wasStarted: earlier.Edition.Started, nowStarted: later.Edition.Started, endedBefore: map[string][]rows.Ended{}}
	for _, ended := range earlier.Ended {
		c.endedBefore[ended.Server] = append(c.endedBefore[ended.Server], ended)
	}
	c.next, c.stop = iter.Pull2(earlier.Parts)
	c.ahead, c.err, _ = c.next()
	return c
}

// Add compares a server with the same server in the earlier issue.
func (c *Comparison) Add(now *rows.Server) {
	firstNew := len(c.news.Ended)
	for c.ahead != nil && c.ahead.Servers[0].Name <= now.Name {
		if was := &c.ahead.Servers[len(c.ahead.Servers)-1]; was.Name == now.Name {
			addNews(&c.news, &c.panel, c.grader, was, now.Server, now.Changes)
		}
		c.ahead, c.err, _ = c.next()
	}
	endedNow := map[string]bool{}
	for i := firstNew; i < len(c.news.Ended); i++ {
		ended := &c.news.Ended[i]
		ended.LastSeen, ended.FirstAbsent, endedNow[ended.Fingerprint] = c.wasStarted, c.nowStarted, true
	}
	// Older records are carried forward only for the servers of this issue, so an embargo removes them too.
	for _, ended := range c.endedBefore[now.Name] {
		if !endedNow[ended.Fingerprint] {
			c.news.Ended = append(c.news.Ended, ended)
		}
	}
}

// Finish returns the news. The figures are the later issue's.
func (c *Comparison) Finish(figures *estimate.Figures) (*rows.News, error) {
	c.stop()
	c.news.Changes, c.news.Panel = c.panel.Changes(figures), c.panel.Servers()
	return &c.news, c.err
}
