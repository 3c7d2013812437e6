package grants

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
)

// configuration reports what the files show by themselves.
func (j *judge) configuration() {
	for _, p := range j.now.Problems {
		// What such a file grants is unknown, so a comparison cannot clear it.
		j.report("unreadable-config", subject{Place: p.Place, detail: p.Message, drift: j.was != nil},
			strings.ToUpper(p.Message[:1])+p.Message[1:]+".")
	}
	for i := range j.now.Rules {
		if r := &j.now.Rules[i]; r.Ignored != "" {
			j.report("ignored-rule", ofRule(r), "The host ignores "+describe(r)+": "+r.Ignored+".")
		}
	}
	for _, r := range j.now.inForce() {
		j.wildcard(r)
	}
	for _, s := range j.now.enabled {
		if len(s.Secrets) > 0 {
			j.report("secret-passthrough", ofServer(s), quote(s.Name)+" is given "+text.List(s.Secrets, mostListed)+".")
		}
		switch {
		case s.Unpinned && s.Version == "":
			j.report("unpinned-server", ofServer(s), quote(s.Name)+" launches "+quote(s.Package)+" with no version.")
		case s.Unpinned:
			j.report("unpinned-server", ofServer(s), quote(s.Name)+" launches "+quote(s.Package)+" at "+quote(s.Version)+", which is not one release.")
		}
	}
	for _, job := range j.now.Jobs {
		if slices.Contains(job.Writes, writeAll) {
			j.report("wildcard-allow", ofJob(job), "permissions: write-all lets "+holder(job)+" write to every scope.")
		}
	}
}

// inForce lists the rules of every host, in a fixed order.
func (s *state) inForce() []*facts.Rule {
	var all []*facts.Rule
	var done []facts.Host
	for _, r := range s.Rules {
		if !slices.Contains(done, r.Host) {
			all, done = append(all, s.rules[r.Host]...), append(done, r.Host)
		}
	}
	return all
}

func describe(r *facts.Rule) string {
	if r.Action == facts.SetMode || r.Mode != "" || strings.Contains(r.Text, " = ") && r.Builtin != facts.Shell {
		return quote(r.Text)
	}
	return "the " + string(r.Action) + " rule " + quote(r.Text)
}

func (j *judge) wildcard(r *facts.Rule) {
	s, rule := ofRule(r), quote(r.Text)
	everywhere := slices.Contains([]string{"", "**", "**/*", "./**", "/**", "//**", "~/**", "domain:*"}, r.Pattern)
	switch {
	// A personal file may choose a milder mode, but everyone else still gets this one.
	case r.Action == facts.SetMode && r.Mode == facts.Bypasses && !j.now.forbids(r):
		j.report("wildcard-allow", s, rule+" turns permission prompts off.")
	case r.Action == facts.SetMode && r.Mode == facts.RunsShell:
		j.report("wildcard-allow", s.at(grading.Medium), rule+" lets commands run without a prompt.")
	case r.Action != facts.Allow:
	case (r.Builtin == facts.Shell || r.Builtin == "PowerShell") && anyCommand(r.Pattern) && !j.now.overruled(r):
		j.report("wildcard-allow", s, rule+" lets the agent run any command unasked.")
	case slices.Contains([]string{"Write", "Edit", "MultiEdit", "write_file", "replace"}, r.Builtin) && everywhere && !j.now.overruled(r):
		j.report("wildcard-allow", s.at(grading.Medium), rule+" lets the agent change any file unasked, these settings included.")
	case slices.Contains([]string{"WebFetch", "web_fetch"}, r.Builtin) && everywhere && !j.now.overruled(r):
		j.report("wildcard-allow", s.at(grading.Medium), rule+" lets the agent send a request to any site unasked.")
	case r.Server == "" || strings.Trim(r.Tool, "*") != "" || j.now.overruled(r):
	case r.Host == facts.Cursor && strings.Contains(r.Server, "*"):
		j.report("wildcard-allow", s, rule+" approves every tool of every server that it matches.")
		for _, server := range j.now.enabled {
			if s.server = server.Name; server.Host == r.Host && names(r, server.Name) {
				j.report("wildcard-tools", s, rule+" approves every tool of "+quote(server.Name)+".")
			}
		}
	default:
		j.report("wildcard-tools", s, rule+" approves every tool of "+quote(r.Server)+".")
	}
}

// overruled reports whether an earlier step in the host's order takes every call that r allows.
func (s *state) overruled(r *facts.Rule) bool {
	return slices.ContainsFunc(s.rules[r.Host], func(other *facts.Rule) bool {
		return (other.Action == facts.Deny || other.Action == facts.Ask) && covers(other, r)
	})
}
