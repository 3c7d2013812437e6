package grants

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
)

// The checks in this file need only the repository's files.

const writeAll = "write-all"

func (a *auditor) wildcardAllow() (found []finding) {
	for _, r := range a.now.inForce {
		if does, severity := a.now.breadth(r); does != "" {
			found = append(found, aboutRule(r).at(severity).says(quote(r.Text)+" "+does+when(r)))
		}
	}
	for _, job := range a.now.Jobs {
		if slices.Contains(job.Writes, writeAll) {
			found = append(found, aboutJob(job).says("permissions: write-all lets "+holder(job)+" write to every scope."))
		}
	}
	return found
}

// breadth describes what a rule allows, if it allows nearly anything. For any narrower rule it
// returns "".
func (s *state) breadth(r *facts.Rule) (does string, severity grading.Severity) {
	everywhere := slices.Contains([]string{"", "**", "**/*", "./**", "/**", "//**", "~/**", "domain:*"}, r.Pattern)
	switch {
	// This is reported even if a personal settings file chooses a stricter mode, because other
	// users do not have that file.
	case r.Action == facts.SetMode && r.Mode == facts.Bypasses && !s.forbids(r):
		return "turns permission prompts off", grading.High
	case r.Action == facts.SetMode && r.Mode == facts.RunsShell:
		return "lets commands run without a prompt", grading.Medium
	case r.Action != facts.Allow:
		return "", ""
	case r.Builtin == "*":
		does, severity = "approves every tool, the shell included", grading.High
	case (r.Builtin == facts.Shell || r.Builtin == "PowerShell") && anyCommand(r.Pattern):
		does, severity = "lets the agent run any command unasked", grading.High
	case slices.Contains([]string{"Write", "Edit", "MultiEdit", "write_file", "replace"}, r.Builtin) && everywhere:
		does, severity = "lets the agent change any file unasked, these settings included", grading.Medium
	case slices.Contains([]string{"WebFetch", "web_fetch"}, r.Builtin) && everywhere:
		does, severity = "lets the agent send a request to any site unasked", grading.Medium
	case coversAllTools(r) && hasServerPattern(r):
		does, severity = "approves every tool of every server that it matches", grading.High
	}
	if does == "" || s.overruled(r) {
		return "", ""
	}
	return does, severity
}

func coversAllTools(r *facts.Rule) bool { return r.Server != "" && strings.Trim(r.Tool, "*") == "" }

// overruled reports whether a deny or ask rule, which the host applies first, matches every
// call that r allows.
func (s *state) overruled(r *facts.Rule) bool { return s.has(r, facts.Deny, facts.Ask) }

func (a *auditor) wildcardTools() (found []finding) {
	for _, r := range a.now.inForce {
		if r.Action != facts.Allow || !coversAllTools(r) || a.now.overruled(r) {
			continue
		}
		for _, server := range a.now.serversOf(r) {
			found = append(found, aboutRule(r).onServer(server).says(quote(r.Text)+" approves every tool of "+quote(server)+when(r)))
		}
	}
	return found
}

// serversOf lists the server that a rule names, or the enabled ones that its pattern matches.
func (s *state) serversOf(r *facts.Rule) (matched []string) {
	if !hasServerPattern(r) {
		return []string{r.Server}
	}
	for _, server := range s.enabled {
		if uses(r.Host, server) && names(r, server.Name) {
			matched = append(matched, server.Name)
		}
	}
	return matched
}

func (a *auditor) secretPassthrough() (found []finding) {
	for _, s := range a.now.enabled {
		if len(s.Secrets) > 0 {
			found = append(found, aboutServer(s).says(quote(s.Name)+" is given "+text.List(s.Secrets, maxListed)+"."))
		}
	}
	return found
}

func (a *auditor) unpinnedServer() (found []finding) {
	for _, s := range a.now.enabled {
		version := " with no version."
		if s.Version != "" {
			version = " at " + quote(s.Version) + ", which is not one release."
		}
		if s.Unpinned {
			found = append(found, aboutServer(s).says(quote(s.Name)+" launches "+quote(s.Package)+version))
		}
	}
	return found
}

func (a *auditor) ignoredRule() (found []finding) {
	for i := range a.now.Rules {
		if r := &a.now.Rules[i]; r.Ignored != "" {
			found = append(found, aboutRule(r).says(r.Host.Behaviour().Title+" ignores "+describe(r)+": "+r.Ignored+"."))
		}
	}
	return found
}

func (a *auditor) unreadableConfig() (found []finding) {
	for _, p := range a.now.Problems {
		// Nobody knows what an unreadable file grants, so in a comparison it counts as drift.
		about := aboutPlace(p.Place, "", p.Message)
		about.Drift = a.Before != nil && (!a.Before.isFormat1() || format1Reads(p.File))
		found = append(found, about.says(strings.ToUpper(p.Message[:1])+p.Message[1:]+"."))
	}
	return found
}

func (a *auditor) unreadSetting() (found []finding) {
	for _, u := range a.now.Unread {
		found = append(found, aboutUnread(u).says(nameUnread(u)+" may grant something, and is unread: the audit does not know what it does."))
	}
	return found
}

func aboutUnread(u facts.Unread) finding { return aboutPlace(u.Place, u.Host, u.Key) }

func nameUnread(u facts.Unread) string {
	if u.Key == "" {
		return "This file"
	}
	return "The setting " + quote(u.Key)
}
