// Package drift finds what changed between two states of a server, and who
// caused it.
//
// Compare is the one place that decides what became of each finding. Changes
// lists its regressions among the other differences between two captures, and
// Trace follows its transitions through a series of captures.
package drift

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Options say what to compare. They may hold one server or many.
type Options struct {
	// Grader graded both sides.
	Grader *grading.Grader
	// Old and New are sorted as in a survey: by name, then oldest version first.
	// Old may hold a server's last good capture beside a later failure.
	Old, New []grading.Server
	// Ignore names servers that are not compared with Old, such as those that
	// either side was not asked to scan.
	Ignore []string
	// Versions also compares each version in New with the one before it.
	Versions bool
}

// Changes lists the differences between the captures, sorted by server. It leaves out a
// finding that appeared or ended only because of the survey's evidence or the publisher's
// decisions.
func Changes(o Options) []grading.Change {
	ignored := map[string]bool{}
	for _, name := range o.Ignore {
		ignored[name] = true
	}
	before, after := byName(o.Old), byName(o.New)
	changes := []grading.Change{}
	for name, now := range after {
		var sinceOld []grading.Change
		if !ignored[name] {
			sinceOld = serverChanges(o.Grader, before[name], now)
		}
		if o.Versions {
			changes = append(changes, versionChanges(o.Grader, now, sinceOld)...)
		}
		changes = append(changes, sinceOld...)
	}
	for name, was := range before {
		if after[name] == nil && !ignored[name] {
			changes = append(changes, grading.Change{
				Server: name, From: was[len(was)-1].Version, Kind: "server-removed", Cause: grading.ByPublisher, Detail: "It is no longer in the corpus.",
			})
		}
	}
	slices.SortStableFunc(changes, func(a, b grading.Change) int { return cmp.Compare(a.Server, b.Server) })
	// Two entries that resolve to the same version give the same changes twice.
	seen := map[grading.Change]bool{}
	return slices.DeleteFunc(changes, func(change grading.Change) bool {
		repeat := seen[change]
		seen[change] = true
		return repeat
	})
}

func byName(servers []grading.Server) map[string][]*grading.Server {
	groups := map[string][]*grading.Server{}
	for i := range servers {
		groups[servers[i].Name] = append(groups[servers[i].Name], &servers[i])
	}
	return groups
}

// versionChanges compares each captured version with the captured version before it, so a
// version that failed hides no change. It leaves out the changes in listed, which already has
// those of a new version if the earlier run captured the old one.
func versionChanges(g *grading.Grader, versions []*grading.Server, listed []grading.Change) (changes []grading.Change) {
	captured := slices.DeleteFunc(slices.Clone(versions), failed)
	for i := 1; i < len(captured); i++ {
		for _, change := range toolChanges(g, captured[i-1], captured[i]) {
			if !slices.Contains(listed, change) {
				change.BetweenVersions = true
				changes = append(changes, change)
			}
		}
	}
	return changes
}

func failed(s *grading.Server) bool { return s.Status != manifest.OK }

// serverChanges compares the versions of one server with those of an earlier run.
func serverChanges(g *grading.Grader, was, now []*grading.Server) (changes []grading.Change) {
	if len(was) == 0 {
		s := now[len(now)-1]
		return []grading.Change{{Server: s.Name, To: s.Version, Kind: "server-added", Cause: grading.ByPublisher, Detail: "It is new to the corpus."}}
	}
	for i, s := range now {
		good, failure := lastGood(was, s, now[i+1:]), lastFailure(was, s)
		switch {
		case !failed(s):
			if failure != nil {
				changes = append(changes, statusChange(failure, s, "capture-restored", "It is captured again; its status was "+string(failure.Status)+"."))
			}
			if good != nil {
				changes = append(changes, toolChanges(g, good, s)...)
			}
		case good == nil, s.Status == manifest.Cancelled:
		case failure == nil, good.Version == s.Version && failure.Version != s.Version:
			// The detail gives only the status, because the error may quote stderr and changes are published.
			changes = append(changes, statusChange(good, s, "capture-lost", "It was captured before; now its status is "+string(s.Status)+"."))
		}
	}
	return changes
}

// lastGood picks the earlier successful capture to compare s with. It prefers a capture of the
// same version. Otherwise it picks the newest, but only if s is the server's newest version,
// or is a new version and all the later ones failed.
func lastGood(was []*grading.Server, s *grading.Server, later []*grading.Server) *grading.Server {
	var newest *grading.Server
	for _, old := range was {
		if failed(old) {
			continue
		} else if old.Version == s.Version {
			return old
		}
		newest = old
	}
	if newest == nil || s.Newest {
		return newest
	}
	laterCaptured := slices.ContainsFunc(later, func(l *grading.Server) bool { return !failed(l) })
	if failed(s) || laterCaptured || grading.CompareVersions(s.Version, newest.Version) < 0 {
		return nil
	}
	return newest
}

// lastFailure picks the earlier failure of the same version or, for the newest
// version, of the same entry. A cancelled capture says nothing about the server,
// so it is not a failure.
func lastFailure(was []*grading.Server, s *grading.Server) (found *grading.Server) {
	for _, old := range was {
		switch {
		case !failed(old), old.Status == manifest.Cancelled:
		case old.Version == s.Version:
			return old
		case s.Newest && (old.Newest || old.Capture.Origin.Requested == s.Capture.Origin.Requested):
			found = old
		}
	}
	return found
}

func statusChange(was, now *grading.Server, kind, detail string) grading.Change {
	c := newComparison(nil, was, now)
	switch {
	case len(c.settings) > 0:
		return c.change("", edit{kind: kind, detail: detail + " " + c.settingsNote()}, grading.BySettings)
	case was.Status == manifest.Blocked || now.Status == manifest.Blocked:
		return c.change("", edit{kind: kind, detail: detail + " That status comes from the survey's own safety settings."}, grading.BySettings)
	}
	return c.change("", edit{kind: kind, detail: detail}, grading.ByVendor)
}

// toolChanges lists the differences between the tools of two successful captures.
func toolChanges(g *grading.Grader, was, now *grading.Server) (changes []grading.Change) {
	sameTools := was.ManifestHash == now.ManifestHash
	if sameTools && !haveComparableCode(was, now) {
		return nil
	}
	c := newComparison(g, was, now)
	pairs := pairTools(c.was.Tools, c.now.Tools)
	for _, p := range pairs {
		if c.codeChanged(p) && p.was.Hash == p.now.Hash {
			e := edit{kind: "code-changed", detail: "Its name, description, schema and hints are the same, but the code behind it is not."}
			changes = append(changes, c.change(p.now.Name, e, grading.ByVendor))
		}
	}
	if sameTools {
		return changes
	}
	if len(c.settings) > 0 {
		detail := fmt.Sprintf("%s It listed %s, and now lists %d.", c.settingsNote(), text.Plural(len(was.Tools), "tool"), len(now.Tools))
		changes = append(changes, c.change("", edit{detail: detail}, grading.BySettings))
	} else if was.Version == now.Version && now.Version != "" {
		detail := "The version is the same but the tools are not. " + treeNote(was.Capture.Origin, now.Capture.Origin)
		changes = append(changes, c.change("", edit{kind: "silent-change", detail: detail}, grading.ByVendor))
	}
	for _, p := range pairs {
		for _, e := range c.edits(p) {
			changes = append(changes, c.change(cmp.Or(p.now, p.was).Name, e, c.causeOfEdit(p)))
		}
	}
	return changes
}

// edit is a change before it is given its server, tool and cause.
type edit struct {
	kind       string
	regression bool
	detail     string
}

func (c *comparison) change(tool string, e edit, cause grading.Cause) grading.Change {
	if cause == grading.BySettings {
		e.kind = "configuration-changed"
	}
	return grading.Change{
		Server: c.now.Name, From: c.was.Version, To: c.now.Version, Tool: grading.Optional(tool),
		Kind: e.kind, Regression: e.regression, Cause: cause, Detail: e.detail,
	}
}

func treeNote(from, to manifest.Origin) string {
	switch {
	case from.TreeHash == "" || to.TreeHash == "":
		return "Its dependency tree is not known."
	case from.TreeHash == to.TreeHash:
		return "Its dependency tree did not change."
	}
	return "Its dependency tree changed."
}
