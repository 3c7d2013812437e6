package rows

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/report/internal/estimate"
)

// Issue places a survey in the series that a publisher has put out.
type Issue struct {
	// Top leads from the folder to the top of the site. It is empty at the top,
	// which holds the latest issue.
	Top string
	// Series is oldest first, and ends with this issue.
	Series []Edition
	// News is what differs from the issue before, and nil for the first.
	News *News
}

// Edition is what later issues remember of one. It is stored as JSON.
type Edition struct {
	// Folder is its own, from the top of the site.
	Folder        string    `json:"-"`
	RunID         string    `json:"run_id"`
	Started       time.Time `json:"started"`
	Ruleset       string    `json:"ruleset"`
	ConfirmedOnly bool      `json:"confirmed_only"`
	Servers       int       `json:"servers"`
	Captured      int       `json:"captured"`
	Misstating    int       `json:"servers_with_false_hint"`
	FullCoverage  int       `json:"servers_with_full_coverage"`
	Tools         int       `json:"tools"`
	UnderDeclared int       `json:"under_declared"`
	Undeclared    int       `json:"undeclared"`
	Leads         int       `json:"leads"`
}

// Edition sums up the survey.
func (s *Survey) Edition() Edition {
	t := s.Totals
	return Edition{
		RunID: s.Run.ID, Started: s.Run.Started, Ruleset: s.Ruleset, ConfirmedOnly: s.ConfirmedOnly,
		Servers: t.Servers, Captured: t.Captured, Misstating: t.Misstating, FullCoverage: t.FullCoverage,
		Tools: t.Tools, UnderDeclared: t.UnderDeclared, Undeclared: t.Undeclared, Leads: t.Leads,
	}
}

// Comparable reports whether two issues judged in the same way.
func (e Edition) Comparable(other Edition) bool {
	return e.Ruleset == other.Ruleset && e.ConfirmedOnly == other.ConfirmedOnly
}

// News is what happened to the servers that two issues both captured.
type News struct {
	// Movers changed grade.
	Movers []Item
	// Fixed and Broken are false or missing hints that went and came because a tool changed.
	Fixed, Broken []Item
	// Reassessed are those that went or came for any other reason.
	Reassessed []Item
	// Changes compare the main shares over the Panel servers that were captured in the same way.
	Changes []estimate.Change
	Panel   int
	// Ended lists the false hints that any earlier issue had and this one does not.
	Ended []Ended
}

// Ended records what became of a false hint, so that a link to it can still be answered. It is stored as JSON.
type Ended struct {
	Server      string `json:"server"`
	Tool        string `json:"tool"`
	Fingerprint string `json:"fingerprint"`
	// Fixed says that the vendor corrected the hint. Detail says what happened in a sentence or two.
	Fixed  bool   `json:"fixed"`
	Detail string `json:"detail"`
	// Version is the server's version in the first issue without the finding.
	Version string `json:"version"`
	// LastSeen and FirstAbsent are when the runs of the issues on either side of the change started.
	LastSeen    time.Time `json:"last_seen"`
	FirstAbsent time.Time `json:"first_absent"`
}

// Story says when and how the false hint ended.
func (e Ended) Story() string {
	story := "It stopped being counted"
	if e.Fixed {
		story = "It was fixed"
	}
	story += " between the issues of " + Date(e.LastSeen) + " and " + Date(e.FirstAbsent)
	if e.Fixed && e.Version != "" {
		story += ", by version " + e.Version
	}
	return story + ". " + e.Detail
}

// Item is one line of news about a server.
type Item struct {
	Server string
	// Subject is a tool's name, a number of tools, or a move between grades.
	Subject string
	Detail  string
}

// NewsList is one list of the news, ready to show.
type NewsList struct {
	Heading, Subject string
	Items            []Item
}

// Lists leaves out none but the reassessments, since an empty list is news too.
func (n *News) Lists() []NewsList {
	lists := []NewsList{{"Grades that changed", "Grade", n.Movers}, {"Hints fixed", "Tool", n.Fixed}, {"Hints broken", "Tool", n.Broken}}
	if len(n.Reassessed) > 0 {
		lists = append(lists, NewsList{"Findings that came or went for other reasons", "Tool", n.Reassessed})
	}
	return lists
}

// This is the issue itself.
func (i *Issue) This() Edition { return i.Series[len(i.Series)-1] }

// Previous is the issue before. There is one only if there is News.
func (i *Issue) Previous() Edition { return i.Series[len(i.Series)-2] }

// NewestFirst is the series as it is listed.
func (i *Issue) NewestFirst() []Edition {
	series := slices.Clone(i.Series)
	slices.Reverse(series)
	return series
}

// Label is e's date, with the time if the series has another issue of that day.
func (i *Issue) Label(e Edition) string {
	day := Date(e.Started)
	if slices.ContainsFunc(i.Series, func(other Edition) bool { return other.Folder != e.Folder && Date(other.Started) == day }) {
		return day + e.Started.UTC().Format(", 15:04:05 UTC")
	}
	return day
}

// ArchiveNote opens the copy of an issue that stays when later ones come out.
const ArchiveNote = "This is the permanent copy of one issue. Its findings may since have been fixed or withdrawn."

// NewsHeading titles what differs from the issue before.
func (i *Issue) NewsHeading() string {
	return "What changed since the issue of " + i.Label(i.Previous())
}

// NewsNote warns if the two issues judged differently, and is otherwise empty.
func (i *Issue) NewsNote() string {
	if i.This().Comparable(i.Previous()) {
		return ""
	}
	return "The two issues differ in their rules, or in whether unreviewed findings count. Some of the difference is therefore the survey's own."
}

// Shifts compares the issue's counts with those before, and leaves out the counts that did not change.
func (i *Issue) Shifts() Table {
	t := Table{Titles: []string{"Count", "Before", "Now", "Difference"}}
	shift := func(label string, was, now int) {
		change := text.Number(now - was)
		if now > was {
			change = "+" + change
		}
		if now != was {
			t.Rows = append(t.Rows, []string{label, text.Number(was), text.Number(now), change})
		}
	}
	was, now := i.Previous(), i.This()
	shift("Servers surveyed", was.Servers, now.Servers)
	shift("Servers examined", was.Captured, now.Captured)
	shift("Servers with a false hint", was.Misstating, now.Misstating)
	shift("Servers with every hint given", was.FullCoverage, now.FullCoverage)
	shift("Tools listed", was.Tools, now.Tools)
	shift("Tools with a false hint", was.UnderDeclared, now.UnderDeclared)
	shift("Tools with a missing hint", was.Undeclared, now.Undeclared)
	shift("Open questions", was.Leads, now.Leads)
	return t
}

// Link leads from this issue's folder into e's, and ends in a slash.
func (i *Issue) Link(e Edition) string {
	return i.Top + (&url.URL{Path: e.Folder}).EscapedPath() + "/"
}

// Trend is one figure over the latest issues.
type Trend struct {
	Title, Colour string
	Points        []Point
}

// Point is one issue on a trend. X and Y run from 0 to 1, and Y from zero up.
type Point struct {
	X, Y        float64
	Date, Value string
	// Rejudged says that the issue before judged in another way.
	Rejudged bool
}

// Dashes is the SVG pattern of the line that leads to p.
func (p Point) Dashes() string {
	if p.Rejudged {
		return "4 4"
	}
	return "none"
}

// Trends needs two issues at least.
func (i *Issue) Trends() []Trend {
	const maxPoints = 12
	series := i.Series[max(0, len(i.Series)-maxPoints):]
	trend := func(title, colour string, count func(Edition) int) Trend {
		t, highest := Trend{Title: title, Colour: colour}, 0.0
		for n, e := range series {
			rate := 100 * Figure{Count: count(e), Of: e.Tools}.Share()
			highest = max(highest, rate)
			t.Points = append(t.Points, Point{
				X: float64(n) / float64(len(series)-1), Y: rate, Date: e.Started.UTC().Format("2 Jan 06"), Value: strconv.FormatFloat(rate, 'f', 1, 64),
				Rejudged: n > 0 && !e.Comparable(series[n-1]),
			})
		}
		for n := range t.Points {
			t.Points[n].Y /= cmp.Or(highest, 1)
		}
		return t
	}
	return []Trend{
		trend("False hints per hundred tools", "CF2E3B", func(e Edition) int { return e.UnderDeclared }),
		trend("Missing hints per hundred tools", "C8961E", func(e Edition) int { return e.Undeclared }),
	}
}
