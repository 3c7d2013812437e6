package drift

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// History is one server over its versions and runs.
type History struct {
	Name string `json:"name"`
	// Captures are by version, and within one version by time.
	Captures []Capture `json:"captures"`
	// Findings leave out advisories and what was withdrawn. One that came back is listed again.
	Findings []Span `json:"findings"`
}

// Capture is how one version fared in one run.
type Capture struct {
	Version string           `json:"version"`
	Run     string           `json:"run"`
	Started time.Time        `json:"started,omitzero"`
	Status  manifest.Status  `json:"status"`
	Grade   grading.Optional `json:"grade"`
	Score   *float64         `json:"score"`
	Counts  grading.Counts   `json:"counts"`

	content *content
	// settings is the capture with only what says how it was made.
	settings *manifest.Manifest
}

// Span is the life of one finding.
type Span struct {
	Tool        string           `json:"tool"`
	Rule        string           `json:"rule"`
	Severity    grading.Severity `json:"severity"`
	Fingerprint string           `json:"fingerprint"`
	// Introduced is the first version seen to have it.
	Introduced    string `json:"introduced"`
	IntroducedRun string `json:"introduced_run"`
	// OrEarlier says that Introduced was the survey's first look at the tool, so
	// the finding may be older.
	OrEarlier bool `json:"or_earlier,omitempty"`
	// Fixed is the first version seen without it, and nil while it stands.
	Fixed    *string `json:"fixed"`
	FixedRun string  `json:"fixed_run,omitempty"`
	// Removed says that it ended because the tool went away.
	Removed bool `json:"tool_removed,omitempty"`

	// withdrawn is how the finding stood when it was last seen.
	withdrawn bool
}

// content is what is kept of a tool list. Runs that saw the same list share it.
type content struct {
	tools    []string
	findings []Span
	// suspected names the tools with a lead that awaits a decision.
	suspected []string
}

// Histories traces every server through the surveys. It keeps little of each, so
// the surveys can be loaded one at a time.
func Histories(surveys iter.Seq[*grading.Survey]) []History {
	captures, latest := map[string][]Capture{}, map[[2]string]*content{}
	for survey := range surveys {
		for i := range survey.Servers {
			s := &survey.Servers[i]
			key, c := [2]string{strings.Clone(s.Name), s.ManifestHash}, contentOf(s)
			// The same list is graded otherwise once a correction has come or gone.
			if same := latest[key]; same != nil && slices.Equal(same.findings, c.findings) && slices.Equal(same.suspected, c.suspected) {
				c = same
			}
			latest[key] = c
			version, m := strings.Clone(s.Version), s.Capture
			captures[key[0]] = append(captures[key[0]], Capture{
				Version: version, Run: survey.Run.ID, Started: survey.Run.Started,
				Status: s.Status, Grade: s.Grade, Score: s.Score, Counts: s.Counts, content: c,
				settings: &manifest.Manifest{
					Version: version, Status: m.Status, Origin: m.Origin, Settings: m.Settings,
					Isolation: m.Isolation, Placeholders: m.Placeholders, AddedArgs: m.AddedArgs,
				},
			})
		}
	}
	histories := []History{}
	for _, name := range slices.Sorted(maps.Keys(captures)) {
		slices.SortStableFunc(captures[name], func(a, b Capture) int {
			return cmp.Or(grading.CompareVersions(a.Version, b.Version), a.Started.Compare(b.Started))
		})
		histories = append(histories, History{Name: name, Captures: captures[name], Findings: trace(captures[name])})
	}
	return histories
}

// contentOf clones names, which would otherwise keep their whole file in memory.
func contentOf(s *grading.Server) *content {
	var c content
	for i := range s.Tools {
		name := strings.Clone(s.Tools[i].Name)
		c.tools = append(c.tools, name)
		for _, f := range s.Tools[i].Findings {
			if f.Lead() && !f.Withdrawn() {
				c.suspected = append(c.suspected, name)
			} else if !f.Advisory {
				c.findings = append(c.findings, Span{Tool: name, Rule: f.Rule, Severity: f.Severity, Fingerprint: f.Fingerprint, withdrawn: f.Withdrawn()})
			}
		}
	}
	return &c
}

func (c *Capture) lists(tool string) bool {
	_, listed := slices.BinarySearch(c.content.tools, tool)
	return listed
}

// trace credits a vendor with a fix, and blames it for a finding, only where the
// survey's own decisions and settings cannot be the cause.
func trace(captures []Capture) []Span {
	spans, standing := []Span{}, map[string]int{}
	var last *Capture
	for i := range captures {
		c := &captures[i]
		// An outage fixes nothing.
		if c.Status != manifest.OK {
			continue
		}
		reconfigured := last != nil && len(c.settings.SettingsChanged(last.settings)) > 0
		still := map[string]int{}
		for _, f := range c.content.findings {
			at, known := standing[f.Fingerprint]
			if !known {
				f.Introduced, f.IntroducedRun, at = c.Version, c.Run, len(spans)
				f.OrEarlier = last == nil || reconfigured && !last.lists(f.Tool) || slices.Contains(last.content.suspected, f.Tool)
				spans = append(spans, f)
			}
			still[f.Fingerprint], spans[at].withdrawn = at, f.withdrawn
			delete(standing, f.Fingerprint)
		}
		for fingerprint, at := range standing {
			span := &spans[at]
			// Under other settings, or with nothing new from the vendor, a missing tool is only out of sight.
			outOfSight := !c.lists(span.Tool) && c.Version == last.Version && (reconfigured || !last.lists(span.Tool))
			inDoubt := (&grading.Finding{Rule: span.Rule}).Accusation() && slices.Contains(c.content.suspected, span.Tool)
			if outOfSight || inDoubt {
				still[fingerprint] = at
			} else {
				span.Fixed, span.FixedRun, span.Removed = &c.Version, c.Run, !c.lists(span.Tool)
			}
		}
		standing, last = still, c
	}
	return slices.DeleteFunc(spans, func(s Span) bool { return s.withdrawn })
}
