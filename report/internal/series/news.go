package series

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/drift"
	"github.com/mcpsurvey/mcpsurvey/report/internal/estimate"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// addNews puts into words what happened to one server between two issues. changes
// are the server's own changes in the later issue. Only the newest version of a
// server is news, and only if both issues captured it.
func addNews(news *rows.News, panel *estimate.Panel, g *grading.Grader, was, now *grading.Server, changes []*grading.Change) {
	if !was.Newest || was.Status != manifest.OK || now.Status != manifest.OK {
		return
	}
	// A published survey leaves out the values of settings, so only the changes that the run
	// itself recorded show that a value differs.
	valuesDiffer := slices.ContainsFunc(changes, func(c *grading.Change) bool {
		return c.Kind == "configuration-changed" && c.Tool == "" && !c.BetweenVersions
	})
	settingsDiffer := len(now.Capture.SettingsChanged(was.Capture)) > 0
	if !settingsDiffer && !valuesDiffer {
		panel.Add(was, now)
	}
	var moves []drift.Transition
	for _, t := range drift.Compare(g, was, now) {
		if t.Cause == grading.ByVendor && valuesDiffer && !settingsDiffer {
			t.Cause = grading.BySettings
		}
		if t.Outcome != drift.Kept && !t.Finding().Lead() {
			moves = append(moves, t)
		}
	}
	// Names are cloned, because each would otherwise keep a whole capture in memory.
	name := strings.Clone(now.Name)
	if was.Grade != now.Grade {
		news.Movers = append(news.Movers, rows.Item{
			Server: name, Subject: gradeLabel(was) + " → " + gradeLabel(now),
			Detail: whatDiffers(was, now, settingsDiffer || valuesDiffer) + whoMovedGrade(moves),
		})
	}
	for _, t := range moves {
		if !t.Finding().Accusation() {
			continue
		}
		list := &news.Reassessed
		if t.Cause == grading.ByVendor && t.Regression() {
			list = &news.Broken
		} else if t.Cause == grading.ByVendor && t.Outcome == drift.Fixed {
			list = &news.Fixed
		}
		*list = append(*list, rows.Item{Server: name, Subject: strings.Clone(rows.Name(t.Tool().Name)), Detail: describe(t)})
		if t.Before != nil && t.Before.Accusation() && (t.After == nil || !t.After.Accusation()) {
			news.Ended = append(news.Ended, rows.Ended{
				Server: name, Tool: strings.Clone(rows.Name(t.Was.Name)), Fingerprint: t.Before.Fingerprint,
				Fixed: t.Cause == grading.ByVendor && t.Outcome == drift.Fixed, Detail: describe(t), Version: strings.Clone(rows.VersionName(now.Version)),
			})
		}
	}
	addMissingHints(news, name, moves)
}

func gradeLabel(s *grading.Server) string { return (&rows.Version{Server: s}).GradeLabel() }

// addMissingHints adds one line of news for the hints that a server added, and one for the hints
// that it dropped. A line for each tool would be noise, since a vendor usually changes them all at once.
func addMissingHints(news *rows.News, server string, moves []drift.Transition) {
	added, dropped := map[*grading.Tool]bool{}, map[*grading.Tool]bool{}
	for _, t := range moves {
		if t.Cause != grading.ByVendor || t.Was == nil || t.Now == nil || !relabelled(t) {
			continue
		}
		switch was, now := t.Was.Verdict, t.Now.Verdict; {
		case was == now, was == grading.UnderDeclared, now == grading.UnderDeclared:
		case was == grading.Undeclared:
			added[t.Now] = true
		case now == grading.Undeclared:
			dropped[t.Now] = true
		}
	}
	if len(added) > 0 {
		news.Fixed = append(news.Fixed, rows.Item{Server: server, Subject: text.Plural(len(added), "tool"), Detail: "Missing hints were added."})
	}
	if len(dropped) > 0 {
		news.Broken = append(news.Broken, rows.Item{Server: server, Subject: text.Plural(len(dropped), "tool"), Detail: "Hints that were there are now missing."})
	}
}

const otherSettings = "The survey ran it with other settings."

// whatDiffers returns a sentence on what is different about a server whose grade moved.
func whatDiffers(was, now *grading.Server, reconfigured bool) string {
	switch {
	case was.ManifestHash == now.ManifestHash:
		return "Its tools are the same."
	case reconfigured:
		return otherSettings
	case was.Version != now.Version && was.Version != "" && now.Version != "":
		return "Its tools changed between " + rows.VersionName(was.Version) + " and " + rows.VersionName(now.Version) + "."
	}
	return "Its tools changed."
}

// whoMovedGrade returns a sentence for each cause of a changed grade, which counts the
// findings that the cause added and cleared.
func whoMovedGrade(moves []drift.Transition) (sentences string) {
	for _, each := range []struct {
		cause   grading.Cause
		subject string
	}{
		{grading.ByVendor, "The vendor's changes"}, {grading.BySettings, "Running it with other settings"},
		{grading.ByEvidence, "A change in the survey's rules or evidence"}, {grading.ByPublisher, "A change in the publisher's decisions"},
	} {
		tools := map[[2]string][]string{}
		for _, t := range moves {
			if key := [2]string{verb(t.Outcome), noun(t.Finding())}; t.Cause == each.cause {
				tools[key] = append(tools[key], rows.Name(t.Tool().Name))
			}
		}
		var clauses []string
		for _, noun := range []string{falseHint, missingHint, overstatedHint} {
			for _, verb := range []string{"added", "worsened", "cleared"} {
				names := tools[[2]string{verb, noun}]
				if clause := verb + " " + text.Plural(len(names), noun); len(names) > 0 && noun == falseHint {
					clauses = append(clauses, clause+" ("+text.List(slices.Compact(names), 3)+")")
				} else if len(names) > 0 {
					clauses = append(clauses, clause)
				}
			}
		}
		if len(clauses) > 0 {
			sentences += " " + each.subject + " " + text.List(clauses, 0) + "."
		}
	}
	return sentences
}

const falseHint, missingHint, overstatedHint = "false hint", "missing hint", "overstated hint"

func noun(f *grading.Finding) string {
	switch {
	case f.Accusation():
		return falseHint
	case f.Rule == "over-declared-risk":
		return overstatedHint
	}
	return missingHint
}

func verb(outcome drift.Outcome) string {
	switch outcome {
	case drift.Added, drift.Softened:
		return "added"
	case drift.Worsened:
		return "worsened"
	}
	return "cleared"
}

// describe says what happened to one false hint.
func describe(t drift.Transition) string {
	began := t.Outcome == drift.Added || t.Outcome == drift.Softened || t.Outcome == drift.Worsened
	switch {
	case t.Outcome == drift.Withdrawn:
		return "Withdrawn by the survey's publisher."
	case t.Cause == grading.BySettings && began:
		return "Newly found. " + otherSettings
	case t.Cause == grading.BySettings:
		return "No longer found. " + otherSettings
	case t.Outcome == drift.Doubted && t.Was.Hash != t.Now.Hash:
		return "Not fixed: the hint is the same. The tool's text changed, so it is not counted until someone checks it again."
	case t.Cause == grading.ByVendor:
		return describeEdit(t)
	}
	reason := "the survey's rules or evidence changed."
	if t.Cause == grading.ByPublisher {
		reason = "a decision of the publisher's was made or has lapsed."
	}
	if began {
		return "Newly counted: " + reason
	}
	return "No longer counted: " + reason
}

// describeEdit says what the vendor did that began or ended a false hint.
func describeEdit(t drift.Transition) string {
	switch {
	case t.Was == nil:
		return "A new tool, with the hints " + rows.Quote(rows.Claimed(t.Now.Declared)) + "."
	case t.Now == nil:
		return "The tool is no longer listed."
	}
	hints := "Its hints went from " + rows.Quote(rows.Claimed(t.Was.Declared)) + " to " + rows.Quote(rows.Claimed(t.Now.Declared)) + "."
	switch {
	case t.Outcome == drift.Replaced && t.Now.Verdict != grading.UnderDeclared:
		return hints + " The publisher has yet to check the new hints."
	case t.Outcome == drift.Replaced:
		return "Not fixed: another false hint took its place. " + hints
	case t.Outcome == drift.Softened:
		return "This false hint took the place of a false read-only hint."
	case t.Outcome == drift.Fixed && t.Now.Verdict == grading.UnderDeclared:
		return hints + " Another of its hints is still false."
	case t.Outcome == drift.Fixed, t.Outcome == drift.Added && relabelled(t):
		return hints
	case t.Regression():
		return whatWasEdited(t) + ", and its hint did not change."
	}
	return "No longer counted. " + whatWasEdited(t) + ", though its hint did not change."
}

func relabelled(t drift.Transition) bool {
	return rows.Claimed(t.Was.Declared) != rows.Claimed(t.Now.Declared)
}

// whatWasEdited says what changed in a tool. It names a new parameter if the finding rests on
// one, because that is how a hint most often becomes false.
func whatWasEdited(t drift.Transition) string {
	if t.Was.Hash == t.Now.Hash {
		return "The tools beside it changed"
	}
	had := t.Was.Source.Schema().Parameters
	for _, e := range t.Finding().Evidence {
		if t.After != nil && e.Path != "" && !slices.ContainsFunc(had, func(p manifest.Parameter) bool { return p.Path == e.Path }) {
			return "The tool gained the parameter " + rows.Quote(rows.Name(e.Path))
		}
	}
	return "The tool changed"
}
