package grants

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// The checks in this file need the servers' tools, which come from a run.

func (a *auditor) autoApprovedSideEffect() (found []finding) {
	for _, t := range a.unasked {
		if does := sideEffect(t); does != "" {
			found = append(found, t.about().says(t.title()+" "+does+", and runs unasked "+t.reason()))
		}
	}
	return found
}

// sideEffect describes what a tool does beyond reading, or returns "". If the tool's effect is
// unknown, hints that declare a write are enough.
func sideEffect(t joinedTool) string {
	admitsWriting := is(t.graded.Declared.ReadOnly, false) || t.graded.Declared.ReadOnly == nil && is(t.graded.Declared.Destructive, true)
	if t.Effect == unknown && admitsWriting {
		return "declares that it writes"
	}
	return map[string]string{
		"additive": "creates data", "modify": "changes data", "send": "sends something that cannot be recalled",
		"destructive": "destroys data", "execute": "runs what the caller supplies",
	}[t.Effect]
}

func (a *auditor) unreviewable() (found []finding) {
	for _, s := range a.joined {
		why := "the run has no capture of it."
		if s.reviewed() {
			why = "its capture may not list them all."
		} else if s.capture != nil {
			why = "its capture ended as " + string(s.capture.Status) + "."
		}
		switch about := aboutServer(s.Server); {
		case s.reviewed() && (!slices.Contains(s.capture.Capture.Quirks, manifest.MaybePartial) || !s.policy.mayApprove()):
		case s.policy.mayApprove():
			found = append(found, about.says("Tools of "+quote(s.Name)+" may run unasked, but "+why))
		default:
			found = append(found, about.at(grading.Low).says(quote(s.Name)+" is enabled, but "+why))
		}
	}
	return found
}

func (a *auditor) unverifiedTool() (found []finding) {
	for _, t := range a.unasked {
		switch {
		case sideEffect(t) != "":
		case slices.ContainsFunc(t.graded.Findings, func(f grading.Finding) bool { return f.Lead() }) && t.Effect == unknown:
			found = append(found, t.about().says("There are signs, too weak to rely on, that "+t.title()+" does more than its hints say, and it runs unasked "+t.reason()))
		case t.Effect == unknown:
			found = append(found, t.about().says("The definition of "+t.title()+" does not show what it does, and it runs unasked "+t.reason()))
		}
	}
	for _, s := range a.joined {
		for _, r := range s.policy.rules {
			listed := func(t joinedTool) bool { return matches(r, s.Name, t.Name) }
			if s.reviewed() && r.Action == facts.Allow && !strings.Contains(r.Server+r.Tool, "*") && !slices.ContainsFunc(s.tools, listed) {
				found = append(found, aboutRule(r).says(quote(r.Tool)+" is approved, but the capture of "+quote(s.Name)+" does not list it."))
			}
		}
	}
	return found
}

func (a *auditor) versionMismatch() (found []finding) {
	for _, s := range a.joined {
		if s.reviewed() && s.matchedBy == "package" && !s.Unpinned && !sameVersion(s.Server, s.capture) {
			found = append(found, aboutServer(s.Server).says(
				quote(s.Name)+" is pinned to "+quote(s.Version)+" but was judged by a capture of "+quote(s.capture.Version)+"."))
		}
	}
	return found
}

func (a *auditor) permissionExpanded() (found []finding) {
	for _, s := range a.joined {
		at := slices.IndexFunc(a.Before.Reviewed, func(r Review) bool { return r.Host == s.Host && r.Server == s.Name })
		if at >= 0 && s.reviewed() {
			found = append(found, a.toolGains(s, a.Before.Reviewed[at])...)
		}
	}
	return found
}

func (a *auditor) toolGains(s joinedServer, before Review) (found []finding) {
	records := map[string]Tool{}
	for _, t := range before.Tools {
		records[t.Name] = t
	}
	oldPolicy := a.was.policy(s.Host, s.Name)
	// Baselines of format 1 came from captures made without client capabilities, for which
	// some servers list fewer tools. So a tool that first appears in the same release of a
	// package is not counted as new.
	capture := s.capture.Capture
	sameRelease := s.capture.Version != "" && s.capture.Version == before.Version && capture.Origin.Package != ""
	seenMore := a.Before.isFormat1() && len(capture.Settings.Capabilities) > 0 && sameRelease
	for _, t := range s.tools {
		// If the tool's hash is unchanged, any difference comes from a newer ruleset and not
		// from the server.
		was, existed := records[t.Name]
		if !t.Unasked || was.Hash == t.Hash {
			continue
		}
		// If the old rules would have prompted for this tool, then the rules were widened, and
		// allow-expanded already reports that.
		why, wouldHaveRun := oldPolicy.unasked(t.graded)
		prompted := !was.Unasked && (!a.Before.isFormat1() || format1Knew(s.Host, why))
		var gain string
		switch {
		case !existed && !seenMore && wouldHaveRun && t.Effect != read:
			gain = "is new, and its effect is " + t.Effect
		case !existed:
		case prompted && wouldHaveRun && t.Effect != read:
			gain = "no longer prompts, because its hints changed"
		default:
			gain = gained(was, t.Tool)
		}
		if gain != "" {
			found = append(found, t.about().says("The approved tool "+t.title()+" "+gain+"."))
		}
	}
	return found
}

func gained(was, now Tool) string {
	if effect := evidence.ParseEffect(now.Effect); effect.Writes() && effect > evidence.ParseEffect(was.Effect) {
		return "went from " + was.Effect + " to " + now.Effect
	}
	if reach := evidence.ParseReach(now.Reach); reach > evidence.ParseReach(was.Reach) && (reach == evidence.Open || was.Reach != unknown) {
		return "reaches further: from " + was.Reach + " to " + now.Reach
	}
	had := map[string]bool{}
	for _, power := range was.Powers {
		had[power] = true
	}
	var added []string
	for _, power := range now.Powers {
		unlimited, _, _ := strings.Cut(power, " = ")
		// A new mode on a tool that still only reads is not reported.
		if !had[power] && !had[unlimited] && (now.Effect != read || !strings.HasPrefix(power, "mode ")) {
			role, parameter, _ := strings.Cut(power, " ")
			added = append(added, "the "+role+" "+quote(parameter))
		}
	}
	if len(added) == 0 {
		return ""
	}
	return "now accepts " + text.List(added, maxListed)
}
