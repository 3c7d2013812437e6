package series

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
)

const (
	// issuesFolder holds a folder for each issue.
	issuesFolder = "issues"
	// unfinishedFile is left in an issue's folder by a publication that was killed
	// while it replaced the files there. The package runs writes and removes it.
	unfinishedFile = "mcpsurvey-unfinished.json"
)

// Series is the issues of one site, oldest first.
type Series struct {
	// Grader finds the causes in the news, as in drift.Compare.
	Grader *grading.Grader

	site      fs.FS
	embargoed map[string]bool
	issues    []*issue
}

type issue struct {
	edition rows.Edition
	// survey is nil for an issue that is to be read from its archive.
	survey *grading.Survey
	// outdated says that the issue's files are to be written.
	outdated bool
}

// Open reads the issues that a site has, adds a public survey to them, and takes
// the embargoed servers out of the earlier ones. The survey replaces an issue of
// the same run. Nothing is written.
func Open(site fs.FS, s *grading.Survey, embargoed map[string]bool) (*Series, error) {
	folders, err := fs.ReadDir(site, issuesFolder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	series := &Series{site: site, embargoed: embargoed}
	added := &issue{edition: rows.New(s, true).Edition(), survey: s, outdated: true}
	for _, folder := range folders {
		if !folder.IsDir() {
			continue
		}
		name := path.Join(issuesFolder, folder.Name())
		head, err := readArchive(site, name, nil)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			// The caller removes a folder whose first publication never finished.
			if series.hasEmbargoedPage(name) && !series.exists(name, unfinishedFile) {
				return nil, fmt.Errorf("%w: %s shows a server under embargo, and cannot be rewritten without its %s; restore that file, or remove the folder", ErrUnreadable, name, ArchiveFile)
			}
			continue
		case err != nil:
			return nil, err
		case head.Edition.RunID == s.Run.ID && head.Edition.Started.Equal(s.Run.Started):
			added.edition.Folder = head.Edition.Folder
			continue
		}
		namesEmbargoed := slices.ContainsFunc(head.Names, func(server string) bool { return embargoed[server] })
		outdated := namesEmbargoed || series.hasEmbargoedPage(name) || series.exists(name, unfinishedFile)
		series.issues = append(series.issues, &issue{edition: head.Edition, outdated: outdated})
	}
	if added.edition.Folder == "" {
		added.edition.Folder = series.freeFolder(added.edition)
	}
	series.issues = append(series.issues, added)
	slices.SortStableFunc(series.issues, func(a, b *issue) int { return a.edition.Started.Compare(b.edition.Started) })
	return series, nil
}

// hasEmbargoedPage looks at an issue's files, which an interrupted publication may
// have left out of step with its archive.
func (s *Series) hasEmbargoedPage(folder string) bool {
	for server, embargoed := range s.embargoed {
		if !embargoed {
			continue
		}
		if file := text.FileName(server); s.exists(folder, "servers/"+file+".md") || s.exists(folder, "badges/"+file+".svg") {
			return true
		}
	}
	return false
}

func (s *Series) exists(folder, name string) bool {
	_, err := fs.Stat(s.site, path.Join(folder, name))
	return err == nil
}

// freeFolder names an issue by its day, with a number if that day has one already.
func (s *Series) freeFolder(e rows.Edition) string {
	day := path.Join(issuesFolder, e.Started.UTC().Format("2006-01-02"))
	folder := day
	for n := 2; slices.ContainsFunc(s.issues, func(i *issue) bool { return i.edition.Folder == folder }); n++ {
		folder = day + "-" + strconv.Itoa(n)
	}
	return folder
}

// Each calls write with every issue that must be written, oldest first, and with
// the latest in any case, since it lists the others. Only one earlier survey is
// in memory at a time.
func (s *Series) Each(write func(survey *grading.Survey, place rows.Issue, latest bool) error) error {
	var editions []rows.Edition
	for i, each := range s.issues {
		latest := i == len(s.issues)-1
		if !each.outdated && !latest {
			editions = append(editions, each.edition)
			continue
		}
		survey, err := s.load(each)
		if err != nil {
			return err
		}
		view := rows.New(survey, true)
		edition := view.Edition()
		edition.Folder = each.edition.Folder
		editions = append(editions, edition)
		place := rows.Issue{Series: editions}
		if i > 0 {
			if place.News, err = s.news(s.issues[i-1], view); err != nil {
				return err
			}
		}
		if err := write(survey, place, latest); err != nil {
			return err
		}
	}
	return nil
}

// load gives an issue's survey as it may be published now.
func (s *Series) load(i *issue) (*grading.Survey, error) {
	if i.survey != nil {
		return i.survey, nil
	}
	servers := []grading.Server{}
	head, err := readArchive(s.site, i.edition.Folder, func(server grading.Server) {
		server.Embargoed = s.embargoed[server.Name]
		servers = append(servers, server)
	})
	if err != nil {
		return nil, err
	}
	head.Survey.Servers = servers
	return head.Survey.Public(), nil
}

// news compares the survey in view with an earlier issue, a server at a time.
func (s *Series) news(earlier *issue, view *rows.Survey) (*rows.News, error) {
	news := &rows.News{}
	compare := func(was grading.Server) {
		if now := view.Find(was.Name); now != nil {
			addNews(news, s.Grader, &was, now.Server, now.Changes)
		}
	}
	if earlier.survey == nil {
		_, err := readArchive(s.site, earlier.edition.Folder, compare)
		return news, err
	}
	for _, server := range earlier.survey.Servers {
		compare(server)
	}
	return news, nil
}
