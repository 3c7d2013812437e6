package series

import (
	"iter"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// comparer gathers the news of one issue. It credits or blames a vendor only for
// what the vendor changed.
type comparer struct {
	view *rows.Survey
	// sameRules says that the earlier issue judged as this one does.
	sameRules bool
	news      rows.News
}

// server compares a server of the earlier issue with what it is now.
func (c *comparer) server(was grading.Server) {
	now := c.view.Find(was.Name)
	if !was.Newest || now == nil || was.Status != manifest.OK || !now.Captured() {
		return
	}
	reconfigured := len(now.Capture.SettingsChanged(was.Capture)) > 0 ||
		slices.ContainsFunc(now.Changes, func(change *grading.Change) bool { return change.Kind == "configuration-changed" })
	if was.Grade != now.Grade {
		move := rows.GradeName(was.Grade) + " → " + rows.GradeName(now.Grade)
		c.news.Movers = append(c.news.Movers, rows.Item{Server: was.Name, Subject: move, Detail: c.whyMoved(&was, now.Server, reconfigured)})
	}
	// Other settings explain nothing if they gave the same tools.
	reconfigured = reconfigured && was.ManifestHash != now.ManifestHash
	for tool, f := range onlyIn(&was, now.Server) {
		c.gone(was.Name, f, tool, counterpart(now.Server, tool), reconfigured)
	}
	for tool, f := range onlyIn(now.Server, &was) {
		c.come(was.Name, f, counterpart(&was, tool), tool, reconfigured)
	}
	if !reconfigured {
		c.missingHints(&was, now.Server)
	}
}

// missingHints gives a server one line for the hints that it added, and one for
// those that it dropped, since either tends to happen to all its tools at once.
func (c *comparer) missingHints(was, now *grading.Server) {
	var added, dropped int
	for i := range now.Tools {
		after := &now.Tools[i]
		before := counterpart(was, after)
		switch {
		case before == nil, before.Verdict == after.Verdict, rows.Claimed(before.Declared) == rows.Claimed(after.Declared):
		case before.Verdict == grading.Undeclared && after.Verdict != grading.UnderDeclared:
			added++
		case after.Verdict == grading.Undeclared && before.Verdict != grading.UnderDeclared:
			dropped++
		}
	}
	if added > 0 {
		c.news.Fixed = append(c.news.Fixed, rows.Item{Server: now.Name, Subject: text.Plural(added, "tool"), Detail: "Missing hints were added."})
	}
	if dropped > 0 {
		c.news.Broken = append(c.news.Broken, rows.Item{Server: now.Name, Subject: text.Plural(dropped, "tool"), Detail: "Hints that were there are now missing."})
	}
}

func relabelled(was, now *grading.Tool) string {
	return "Its hints went from " + rows.Quote(rows.Claimed(was.Declared)) + " to " + rows.Quote(rows.Claimed(now.Declared)) + "."
}

const settingsDiffer = "The survey captured it with other settings."

func (c *comparer) whyMoved(was, now *grading.Server, reconfigured bool) string {
	switch {
	case was.ManifestHash == now.ManifestHash:
		return "Its tools are the same. The survey's rules or the publisher's review changed."
	case reconfigured:
		return settingsDiffer
	case was.Counts.Leads != now.Counts.Leads:
		return "Its tools changed, and its open leads, which move no grade, went from " + text.Number(was.Counts.Leads) + " to " + text.Number(now.Counts.Leads) + "."
	case !c.sameRules:
		return "Its tools changed, and so did the way the survey judges."
	case was.Version != now.Version && was.Version != "" && now.Version != "":
		return "Its tools changed between " + rows.VersionName(was.Version) + " and " + rows.VersionName(now.Version) + "."
	}
	return "Its tools changed."
}

// gone explains a false hint of the earlier issue that this one lacks.
func (c *comparer) gone(server string, f *grading.Finding, was, now *grading.Tool, reconfigured bool) {
	list, detail := &c.news.Reassessed, "No longer counted: the survey's rules, evidence or review changed."
	switch {
	case now != nil && slices.ContainsFunc(now.Findings, func(g grading.Finding) bool { return g.Fingerprint == f.Fingerprint && g.Withdrawn() }):
		detail = "Withdrawn by the publisher."
	case reconfigured:
		detail = "No longer found. " + settingsDiffer
	case now == nil:
		detail = "The tool is no longer listed."
	case !claims(now, f.Rule):
		list, detail = &c.news.Fixed, relabelled(was, now)
	case now.Hash != was.Hash && now.Verdict == grading.Uncertain:
		detail = "Not fixed: the hint is the same. The tool's text changed, so it is not counted until someone checks it again."
	case now.Hash != was.Hash:
		detail = "No longer counted: the tool changed, though its hint did not."
	}
	*list = append(*list, rows.Item{Server: server, Subject: rows.Name(was.Name), Detail: detail + " Rule: " + f.Rule + "."})
}

// come explains a false hint of this issue that the earlier one lacked.
func (c *comparer) come(server string, f *grading.Finding, was, now *grading.Tool, reconfigured bool) {
	list, detail := &c.news.Reassessed, "Newly counted: the survey's rules, evidence or review changed."
	switch {
	case reconfigured:
		detail = "Newly found. " + settingsDiffer
	case was == nil:
		list, detail = &c.news.Broken, "A new tool, with the hints "+rows.Quote(rows.Claimed(now.Declared))+"."
	case !claims(was, f.Rule):
		list, detail = &c.news.Broken, relabelled(was, now)
	case now.Hash != was.Hash && c.sameRules && was.Verdict == grading.Consistent && f.Correction == nil:
		list, detail = &c.news.Broken, "The tool changed, and its hint did not."
	}
	*list = append(*list, rows.Item{Server: server, Subject: rows.Name(now.Name), Detail: detail + " Rule: " + f.Rule + "."})
}

// claims reports whether a tool makes the claim that a rule disputes.
func claims(t *grading.Tool, rule string) bool {
	hints := t.Declared.Effective()
	switch rule {
	case "write-as-readonly":
		return hints.ReadOnly
	case "destructive-unflagged":
		return !hints.Destructive
	}
	return !hints.OpenWorld
}

// onlyIn yields the standing accusations of s that other lacks.
func onlyIn(s, other *grading.Server) iter.Seq2[*grading.Tool, *grading.Finding] {
	stands := func(f *grading.Finding) bool { return f.Accusation() && !f.Withdrawn() }
	shared := map[string]bool{}
	for _, f := range other.AllFindings() {
		if stands(f) {
			shared[f.Fingerprint] = true
		}
	}
	return func(yield func(*grading.Tool, *grading.Finding) bool) {
		for tool, f := range s.AllFindings() {
			if stands(f) && !shared[f.Fingerprint] && !yield(tool, f) {
				return
			}
		}
	}
}

// counterpart is the tool of s with the same name as t, or nil.
func counterpart(s *grading.Server, t *grading.Tool) *grading.Tool {
	i, found := slices.BinarySearchFunc(s.Tools, t.Name, func(each grading.Tool, name string) int { return strings.Compare(each.Name, name) })
	if !found {
		return nil
	}
	return &s.Tools[i]
}
