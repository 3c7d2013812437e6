// Package bisect chooses which releases of a server to scan, so as to find the release in
// which each accusation (a finding that a tool's hint is false) appeared or disappeared. It
// does no I/O.
package bisect

import (
	"maps"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/grading"
)

// maxFailures is how many releases may fail between two captured ones before the search there
// is given up. Without a limit, a package that was broken for a year would be installed
// hundreds of times.
const maxFailures = 10

// Search is the state of the search on one server. The zero value is ready to use.
type Search struct {
	// Releases are all of the package's releases, oldest first.
	Releases []string
	// Tools, if there are any, are the only ones whose accusations are searched for.
	Tools []string

	captured []release
	// tried has every version that was scanned, both as it was asked for and as it was installed.
	tried []string
}

// release is a version whose tools were listed.
type release struct {
	version string
	// accusations has a description of each accusation, by fingerprint.
	accusations map[string]string
}

// Add records the result of scanning a version. Findings whose fingerprints are in ignored do not count.
func (s *Search) Add(server *grading.Server, ignored map[string]bool) {
	s.tried = append(s.tried, server.Version, server.Capture.Origin.Requested)
	if len(server.Tools) == 0 {
		return
	}
	r := release{server.Version, map[string]string{}}
	for tool, f := range server.AllFindings() {
		if f.Accusation() && !ignored[f.Fingerprint] && (len(s.Tools) == 0 || slices.Contains(s.Tools, tool.Name)) {
			r.accusations[f.Fingerprint] = f.Rule + " on " + tool.Name
		}
	}
	s.captured = append(s.captured, r)
	slices.SortStableFunc(s.captured, func(a, b release) int { return grading.CompareVersions(a.version, b.version) })
}

// A Step lies between two captured versions that differ in their accusations.
type Step struct {
	After, By string
	// Came describes the accusations that only the newer version, By, has. Went describes
	// those that only the older version, After, has.
	Came, Went []string
	// Failed and Untried are the releases between the two versions. If there are none, the
	// change was made in the version By.
	Failed, Untried []string
}

// Steps returns the steps that are known so far, oldest first.
func (s *Search) Steps() (steps []Step) {
	for i := 1; i < len(s.captured); i++ {
		was, now := s.captured[i-1], s.captured[i]
		step := Step{After: was.version, By: now.version, Came: now.without(was), Went: was.without(now)}
		if len(step.Came)+len(step.Went) == 0 {
			continue
		}
		for _, version := range s.Releases {
			switch {
			case grading.CompareVersions(version, was.version) <= 0, grading.CompareVersions(version, now.version) >= 0:
			case slices.Contains(s.tried, version):
				step.Failed = append(step.Failed, version)
			default:
				step.Untried = append(step.Untried, version)
			}
		}
		steps = append(steps, step)
	}
	return steps
}

func (r release) without(other release) []string {
	only := maps.Clone(r.accusations)
	maps.DeleteFunc(only, func(fingerprint, _ string) bool { return other.accusations[fingerprint] != "" })
	return slices.Sorted(maps.Values(only))
}

// Next returns the releases to scan next: the middle untried release of each Step. It returns
// none once the search is over.
func (s *Search) Next() (versions []string) {
	for _, step := range s.Steps() {
		if len(step.Untried) > 0 && len(step.Failed) < maxFailures {
			versions = append(versions, step.Untried[len(step.Untried)/2])
		}
	}
	return versions
}
