// Package rows arranges a graded survey for the formats of a run folder. It
// holds every total and every sentence that two formats share, so that they
// cannot disagree. Text from servers is still untrusted when it leaves here.
package rows

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/estimate"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Survey is a view of a graded survey. It copies no tools, and is safe for
// concurrent readers.
type Survey struct {
	Run           grading.Run
	Ruleset       string
	Publisher     facts.Publisher
	ConfirmedOnly bool
	Exams         []facts.Exam
	// Issue is nil unless the survey is being published to a site that keeps a series of
	// surveys.
	Issue *Issue
	// Published says that the folder holds no captures and no report.json.
	Published bool
	// Servers has one element for each server name. It is sorted by Group, with the best
	// servers first in each group.
	Servers []*Server
	// Versions holds every version of every server, sorted by name and then oldest first.
	Versions []*Version
	// Changes is sorted so that regressions come first.
	Changes []*grading.Change
	Totals  Totals
	// Figures are the shares with their intervals. They are nil until With is called.
	Figures *estimate.Figures
	// Rules lists the rules about hints, then the advisory rules.
	Rules []grading.Rule

	byName map[string]*Server
}

// Server holds all the versions of one server. It embeds the newest version.
type Server struct {
	*Version
	// File is the file name of the server's page and badge, without the extension.
	File string
	// History holds the server's versions, oldest first.
	History []*Version
	Changes []*grading.Change
}

// Version is one capture, graded.
type Version struct {
	*grading.Server
	// ID is unique in the survey, and the same in every run.
	ID string
	// Family is equal for nearly identical tool lists. Only With sets it.
	Family string
	// Spans say how long each finding lasted, for the findings that first appear in this
	// version. Only NewServer sets them.
	Spans []Span

	// lives says, by fingerprint, when each finding of this version began and ended. It is nil
	// for a server's only version.
	lives map[string]Life
}

// New arranges s for the reports on the whole survey, which need only a summary of each
// server.
func New(s *grading.Survey, published bool) *Survey {
	view := arrange(s)
	view.Published, view.Totals = published, total(view.Servers)
	view.Rules = slices.DeleteFunc(grading.Rules(), func(r grading.Rule) bool { return r.Group != "hints" && r.Group != "advisory" })
	return view
}

// NewServer arranges a survey that holds the versions of one server, for its own pages.
func NewServer(s *grading.Survey) *Server {
	server := arrange(s).Servers[0]
	server.traceVersions()
	return server
}

func arrange(s *grading.Survey) *Survey {
	view := &Survey{Run: s.Run, Ruleset: s.Ruleset, Publisher: s.Publisher, ConfirmedOnly: s.ConfirmedOnly, Exams: s.Exams, byName: map[string]*Server{}}
	ids := Keys{}
	for i := range s.Servers {
		graded := &s.Servers[i]
		version := &Version{Server: graded, ID: ids.Next(graded.Name, graded.Version)}
		server := view.byName[graded.Name]
		if server == nil {
			server = &Server{Version: version, File: text.FileName(graded.Name)}
			view.byName[graded.Name] = server
			view.Servers = append(view.Servers, server)
		}
		if graded.Newest {
			server.Version = version
		}
		server.History = append(server.History, version)
		view.Versions = append(view.Versions, version)
	}
	slices.SortStableFunc(view.Servers, func(a, b *Server) int { return byStanding(a.Version, b.Version) })
	for _, regression := range []bool{true, false} {
		for i := range s.Changes {
			if change := &s.Changes[i]; change.Regression == regression {
				view.Changes = append(view.Changes, change)
				if server := view.byName[change.Server]; server != nil {
					server.Changes = append(server.Changes, change)
				}
			}
		}
	}
	return view
}

// Find returns the server with the given name. It returns nil if there is none, as when a
// change names a server that has left the corpus.
func (s *Survey) Find(name string) *Server { return s.byName[name] }

// Failures are the versions that could not be captured, newest or not.
func (s *Survey) Failures() (failed []*Version) {
	for _, v := range s.Versions {
		if !v.Captured() {
			failed = append(failed, v)
		}
	}
	return failed
}

// Unranked returns a copy of the graded server with no rank, for storing until the ranks are
// known.
func (v *Version) Unranked() grading.Server {
	unranked := *v.Server
	unranked.Rank = 0
	return unranked
}

// Captured reports whether the server listed all its tools.
func (v *Version) Captured() bool { return v.Status == manifest.OK }

// Keys makes identifiers from names, so that they are the same in every run. If a name is
// repeated, Keys counts the repeats and gives each a different identifier.
type Keys map[[2]string]int

// Next returns the identifier of name within scope, as 16 hexadecimal digits.
func (k Keys) Next(scope, name string) string {
	repeat := k[[2]string{scope, name}]
	k[[2]string{scope, name}]++
	sum := sha256.Sum256([]byte(strconv.Itoa(repeat) + " " + strconv.Itoa(len(scope)) + " " + scope + name))
	return hex.EncodeToString(sum[:8])
}
