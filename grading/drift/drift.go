// Package drift finds what changed between captures of a server, and in which
// version each finding came and went.
package drift

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Options say what to compare.
type Options struct {
	// Grader graded both sides.
	Grader *grading.Grader
	// Old and New are in a survey's order. Old may hold a server's last good
	// capture beside a later failure.
	Old, New []grading.Server
	// Ignore names servers that are not compared with Old, such as those that
	// either side was not asked to scan.
	Ignore []string
	// Versions also compares each version in New with the one before it.
	Versions bool
}

// Changes lists the differences, server by server.
func Changes(o Options) []grading.Change {
	ignored := map[string]bool{}
	for _, name := range o.Ignore {
		ignored[name] = true
	}
	before, after := byName(o.Old), byName(o.New)
	c := comparer{grader: o.Grader, changes: []grading.Change{}}
	for name, now := range after {
		if o.Versions {
			c.consecutive(now)
		}
		if !ignored[name] {
			c.server(before[name], now)
		}
	}
	for name, was := range before {
		if after[name] == nil && !ignored[name] {
			c.between(was[len(was)-1], nil).add("", "server-removed", false, "It is no longer in the corpus.")
		}
	}
	slices.SortStableFunc(c.changes, func(a, b grading.Change) int { return cmp.Compare(a.Server, b.Server) })
	// The step to a new version is seen twice if the earlier run had the old one.
	seen := map[grading.Change]bool{}
	return slices.DeleteFunc(c.changes, func(change grading.Change) bool {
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

type comparer struct {
	grader  *grading.Grader
	changes []grading.Change
}

// consecutive steps over versions that failed, so that they hide no change.
func (c *comparer) consecutive(versions []*grading.Server) {
	var good *grading.Server
	for _, s := range versions {
		if s.Status != manifest.OK {
			continue
		}
		if good != nil {
			c.between(good, s).tools()
		}
		good = s
	}
}

func (c *comparer) server(was, now []*grading.Server) {
	if len(was) == 0 {
		c.between(nil, now[len(now)-1]).add("", "server-added", false, "It is new to the corpus.")
		return
	}
	for _, s := range now {
		good, failed := counterpart(was, s, true), counterpart(was, s, false)
		if s.Status != manifest.OK {
			// The error itself may quote stderr, and changes are published.
			if good != nil && s.Status != manifest.Cancelled && (failed == nil || good.Version == s.Version) {
				c.between(good, s).status("capture-lost", "It was captured before; now its status is "+string(s.Status)+".")
			}
			continue
		}
		if failed != nil {
			c.between(failed, s).status("capture-restored", "It is captured again; its status was "+string(failed.Status)+".")
		}
		if good != nil {
			c.between(good, s).tools()
		}
	}
}

// counterpart picks among the earlier captures that succeeded, or that failed:
// the one of the same version, or for the newest version, the newest. A
// cancelled capture did neither: it tells nothing of the server.
func counterpart(was []*grading.Server, s *grading.Server, succeeded bool) (found *grading.Server) {
	for _, old := range was {
		switch {
		case (old.Status == manifest.OK) != succeeded, old.Status == manifest.Cancelled:
		case old.Version == s.Version:
			return old
		case s.Newest && (succeeded || old.Newest || old.Capture.Origin.Requested == s.Capture.Origin.Requested):
			found = old
		}
	}
	return found
}

// step is the comparison of two captures of one server, either of which may be nil.
type step struct {
	*comparer
	from, to *grading.Server
	// bySurvey says that the survey's own settings may be the cause of what is found.
	bySurvey bool
}

func (c *comparer) between(from, to *grading.Server) step {
	return step{comparer: c, from: from, to: to}
}

func (s step) add(tool, kind string, regression bool, detail string) {
	if s.bySurvey {
		kind, regression = configurationChanged, false
	}
	change := grading.Change{Server: cmp.Or(s.to, s.from).Name, Tool: grading.Optional(tool), Kind: kind, Regression: regression, Detail: detail}
	if s.from != nil {
		change.From = s.from.Version
	}
	if s.to != nil {
		change.To = s.to.Version
	}
	s.changes = append(s.changes, change)
}

func (s step) status(kind, detail string) {
	if note := s.settingsNote(); note != "" {
		s.ours().add("", kind, false, detail+" "+note)
	} else if s.from.Status == manifest.Blocked || s.to.Status == manifest.Blocked {
		s.ours().add("", kind, false, detail+" That status comes from the survey's own safety settings.")
	} else {
		s.add("", kind, false, detail)
	}
}

func (s step) tools() {
	if s.from.ManifestHash == s.to.ManifestHash {
		return
	}
	s.from, s.to = s.from.Unpacked(), s.to.Unpacked()
	note := s.settingsNote()
	if note != "" {
		s.ours().add("", "", false, fmt.Sprintf("%s It listed %s, and now lists %d.", note, text.Plural(len(s.from.Tools), "tool"), len(s.to.Tools)))
	} else if s.from.Version == s.to.Version && s.to.Version != "" {
		s.add("", "silent-change", false, "The version is the same but the tools are not. "+treeNote(s.from.Capture.Origin, s.to.Capture.Origin))
	}
	wasText, nowText := s.fromText(s.from), s.fromText(s.to)
	for _, p := range pairTools(s.from.Tools, s.to.Tools) {
		s.bySurvey = note != "" && !s.vendorsEdit(p)
		switch {
		case p.was == nil:
			s.add(p.now.Name, "tool-added", p.now.Verdict == grading.UnderDeclared,
				"It is newly listed. Its effect is "+p.now.Effect+" and its verdict "+string(p.now.Verdict)+".")
		case p.now == nil:
			s.add(p.was.Name, "tool-removed", false, "It is no longer listed.")
		default:
			s.tool(p, pair{wasText[p.was], nowText[p.now]})
		}
	}
}

// fromText gives each of a server's tools as it is graded on its text alone.
func (c *comparer) fromText(s *grading.Server) map[*grading.Tool]*grading.Tool {
	plain := s.Tools
	if slices.ContainsFunc(s.Tools, restsOnMoreThanText) {
		plain = c.grader.FromText(s.Capture).Tools
	}
	tools := map[*grading.Tool]*grading.Tool{}
	for i := range s.Tools {
		tools[&s.Tools[i]] = &s.Tools[i]
		if len(plain) == len(s.Tools) {
			tools[&s.Tools[i]] = &plain[i]
		}
	}
	return tools
}

func restsOnMoreThanText(t grading.Tool) bool {
	beyondText := func(source string) bool { return source != "" && source != "rules" && source != "model" }
	return slices.ContainsFunc(slices.Concat(t.Evidence, t.ReachEvidence), func(e grading.Evidence) bool { return beyondText(e.Source) }) ||
		slices.ContainsFunc(t.Findings, func(f grading.Finding) bool {
			return f.Correction != nil || f.Lead() || slices.ContainsFunc(f.Basis, beyondText)
		})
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
