package estimate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// unknown is the group of the servers whose package kind, SDK or release date was not
// recorded.
const unknown = "unknown"

// Census keeps the few numbers that the estimates need of each server. It knows only the
// servers that it is given, so a census of the published servers reveals nothing about the
// others. The zero value is ready to use.
type Census struct {
	members         []member
	families        families
	familyOfVersion []string
	// vendors numbers the vendors by their names in lower case.
	vendors map[string]int32
}

// Of returns the figures of a survey that is in memory with all its tools.
func Of(s *grading.Survey) *Figures {
	var c Census
	for i := range s.Servers {
		c.Add(&s.Servers[i])
	}
	return c.Figures()
}

// Add records the survey's next version of a server, which must have all its tools.
func (c *Census) Add(s *grading.Server) {
	family, familyName := c.families.assign(s)
	c.familyOfVersion = append(c.familyOfVersion, familyName)
	if !s.Newest {
		return
	}
	m := memberOf(s)
	if c.vendors == nil {
		c.vendors = map[string]int32{}
	}
	// A survey that an earlier release of mcpsurvey archived records no vendors.
	vendor := strings.ToLower(cmp.Or(s.Vendor, m.name))
	if _, known := c.vendors[vendor]; !known {
		c.vendors[vendor] = int32(len(c.vendors))
	}
	if m.cluster = (cluster{c.vendors[vendor], int32(family)}); familyName == "" {
		// Servers with no tools are not copies of each other.
		m.family = int32(-1 - len(c.members))
	}
	c.members = append(c.members, m)
}

// member is what the estimates need of a server's newest version.
type member struct {
	name string
	cluster
	// groups are its package kind, SDK and release quarter.
	groups [3]string

	runnable, captured, graded, underReview bool
	fullCoverage, openAI, anthropic         bool
	// These count tools, and are 0 unless the server was captured.
	tools, hinted, falseHints, missingHints, readOnly int
	strata                                            [strataCount]stratumCounts
}

func memberOf(s *grading.Server) member {
	m := member{
		name: strings.Clone(s.Name), groups: groupsOf(s.Capture), captured: s.Status == manifest.OK,
		graded: s.Grade != "", underReview: s.Standing == "under-review", fullCoverage: s.Coverage == "pass",
		openAI: s.Directories.OpenAI.Status == "pass", anthropic: s.Directories.Anthropic.Status == "pass",
	}
	// Captures of earlier releases say platform for other-platform.
	m.runnable = m.captured || !slices.Contains([]string{"not-a-server", "retired", "other-platform", "platform", "unpublished"}, s.Capture.Reason)
	if m.captured {
		for i := range s.Tools {
			m.addTool(&s.Tools[i])
		}
	}
	return m
}

func (m *member) addTool(t *grading.Tool) {
	hints := t.Declared
	m.tools++
	m.hinted += oneIf(hints.ReadOnly != nil || hints.Destructive != nil || hints.OpenWorld != nil)
	m.readOnly += oneIf(hints.ReadOnly != nil && *hints.ReadOnly)
	m.falseHints += oneIf(t.Verdict == grading.UnderDeclared)
	m.missingHints += oneIf(t.Verdict == grading.Undeclared)
	m.addCheck(t.Check)
}

func groupsOf(capture *manifest.Manifest) (groups [3]string) {
	quarter := ""
	if date := capture.Release.Date.UTC(); !date.IsZero() {
		quarter = fmt.Sprintf("%d-Q%d", date.Year(), (int(date.Month())+2)/3)
	}
	const maxLength = 60
	for i, value := range []string{capture.Origin.Kind, capture.Installed.SDK, quarter} {
		groups[i] = cmp.Or(strings.Clone(text.Clip(text.Line(value), maxLength)), unknown)
	}
	return groups
}

// tally returns what the server adds to a measure's numerator and denominator.
func (m *member) tally(measure Measure, unit Unit) (count, total float64) {
	ofServers := func(counts, eligible bool) (float64, float64) {
		if unit == Tool || !eligible {
			return 0, 0
		}
		return float64(oneIf(counts)), 1
	}
	ofTools := func(count, total int) (float64, float64) {
		if unit == Tool {
			return float64(count), float64(total)
		}
		return ofServers(count > 0, total > 0)
	}
	switch measure {
	case Runnable:
		return ofServers(m.runnable, true)
	case Captured:
		return ofServers(m.captured, m.runnable)
	case Hinted:
		if unit == Server || unit == Vendor {
			// Servers that list no tools stay in the denominator, so that it equals the count
			// of captured servers.
			return ofServers(m.hinted > 0, m.captured)
		}
		return ofTools(m.hinted, m.tools)
	case Graded:
		return ofServers(m.graded, m.hinted > 0)
	case FalseHint:
		return ofTools(m.falseHints, m.hinted)
	case MissingHint:
		return ofTools(m.missingHints, m.tools)
	case ReadOnly:
		return ofTools(m.readOnly, m.tools)
	case FullCoverage:
		return ofServers(m.fullCoverage, m.tools > 0)
	case OpenAI:
		return ofServers(m.openAI, m.tools > 0 && !m.underReview)
	case Anthropic:
		return ofServers(m.anthropic, m.tools > 0 && !m.underReview)
	}
	return 0, 0
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
