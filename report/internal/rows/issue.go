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

// Issue describes a published survey's place on its site. A site keeps each survey that was
// published to it, like the issues of a magazine.
type Issue struct {
	// Top is the relative path from the issue's folder to the top of the site. It is empty for
	// the copy of the latest issue that is at the top.
	Top string
	// Series lists the issues so far, oldest first, and ends with this issue.
	Series []Edition
	// News says what has changed since the previous issue. It is nil for the first issue.
	News *News
}

// Edition is a summary of one issue, from which later issues show trends. It is stored as
// JSON.
type Edition struct {
	// Folder is the issue's folder, relative to the top of the site.
	Folder        string    `json:"-"`
	RunID         string    `json:"run_id"`
	Started       time.Time `json:"started"`
	Ruleset       string    `json:"ruleset"`
	ConfirmedOnly bool      `json:"confirmed_only"`
	Servers       int       `json:"servers"`
	Captured      int       `json:"captured"`
	WithFalseHint int       `json:"servers_with_false_hint"`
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
		Servers: t.Servers, Captured: t.Captured, WithFalseHint: t.WithFalseHint, FullCoverage: t.FullCoverage,
		Tools: t.Tools, UnderDeclared: t.UnderDeclared, Undeclared: t.Undeclared, Leads: t.Leads,
	}
}

// Comparable reports whether two issues used the same ruleset and the same ConfirmedOnly
// setting.
func (e Edition) Comparable(other Edition) bool {
	return e.Ruleset == other.Ruleset && e.ConfirmedOnly == other.ConfirmedOnly
}

// News is what happened to the servers that two issues both captured.
type News struct {
	// Movers lists the servers whose grade changed.
	Movers []Item
	// Fixed lists the false or missing hints that disappeared because a tool changed, and
	// Broken lists those that appeared because a tool changed.
	Fixed, Broken []Item
	// Reassessed lists the false or missing hints that appeared or disappeared for any other
	// reason.
	Reassessed []Item
	// Changes compares the main shares between the two issues. It uses only the servers that
	// both captured with the same settings, and Panel is the number of those servers.
	Changes []estimate.Change
	Panel   int
	// Ended lists the false hints that any earlier issue had and this one does not.
	Ended []Ended
}

// Ended records what became of a false hint, so that an old link to it can show what happened.
// It is stored as JSON.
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

// Lists returns the lists of news to show. They are included even when empty, since "nothing
// broke" is worth saying. Only the list of reassessments is left out if it is empty.
func (n *News) Lists() []NewsList {
	lists := []NewsList{{"Grades that changed", "Grade", n.Movers}, {"Hints fixed", "Tool", n.Fixed}, {"Hints broken", "Tool", n.Broken}}
	if len(n.Reassessed) > 0 {
		lists = append(lists, NewsList{"Findings that came or went for other reasons", "Tool", n.Reassessed})
	}
	return lists
}

// This returns the summary of the issue itself.
func (i *Issue) This() Edition { return i.Series[len(i.Series)-1] }

// Previous returns the summary of the previous issue. Call it only if News is not nil.
func (i *Issue) Previous() Edition { return i.Series[len(i.Series)-2] }

// NewestFirst returns a copy of Series in reverse order.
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

// ArchiveNote is printed at the top of an issue's permanent copy, which is kept when later
// issues come out.
const ArchiveNote = "This is the permanent copy of one issue. Its findings may since have been fixed or withdrawn."

// NewsHeading returns the heading for the changes since the previous issue.
func (i *Issue) NewsHeading() string {
	return "What changed since the issue of " + i.Label(i.Previous())
}

// NewsNote returns a warning if this issue and the previous one are not Comparable, and
// otherwise an empty string.
func (i *Issue) NewsNote() string {
	if i.This().Comparable(i.Previous()) {
		return ""
	}
	return "The two issues differ in their rules, or in whether unreviewed findings count. Some of the difference is therefore the survey's own."
}

// Shifts compares the issue's counts with the previous issue's, and leaves out the counts that
// did not change.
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
	shift("Servers with a false hint", was.WithFalseHint, now.WithFalseHint)
	shift("Servers with every hint given", was.FullCoverage, now.FullCoverage)
	shift("Tools listed", was.Tools, now.Tools)
	shift("Tools with a false hint", was.UnderDeclared, now.UnderDeclared)
	shift("Tools with a missing hint", was.Undeclared, now.Undeclared)
	shift("Open questions", was.Leads, now.Leads)
	return t
}

// Link returns the relative URL from this issue's folder to e's folder. It ends in a slash.
func (i *Issue) Link(e Edition) string {
	return i.Top + (&url.URL{Path: e.Folder}).EscapedPath() + "/"
}

// Trend is one figure over the latest issues.
type Trend struct {
	Title, Colour string
	Points        []Point
}

// Point is one issue on a trend's chart. X and Y are between 0 and 1, and a Y of 0 means a
// value of zero.
type Point struct {
	X, Y        float64
	Date, Value string
	// Rejudged says that this issue is not Comparable with the one before, so the line between
	// them is dashed.
	Rejudged bool
}

// Dashes is the SVG pattern of the line that leads to p.
func (p Point) Dashes() string {
	if p.Rejudged {
		return "4 4"
	}
	return "none"
}

// Trends returns the charts of the main figures over the latest issues. The series must have
// at least two issues.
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
