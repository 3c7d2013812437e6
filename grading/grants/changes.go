package grants

import (
	"cmp"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
)

// A comparison holds the differences between the rules of two states, grouped by their effect.
type comparison struct {
	was, now *state
	// granted holds new or wider approvals, and lifted holds restrictions that were removed.
	// narrowed holds approvals that were removed and restrictions that were added.
	granted, lifted, narrowed []finding
}

// compareRules finds what changed between two states. It compares what the rules mean, so
// rewording a rule or moving it to another of the host's files is not a change.
func compareRules(was, now *state) comparison {
	c := comparison{was: was, now: now}
	for _, r := range c.now.inForce {
		switch {
		case r.Action == facts.SetMode:
			c.modeSet(r)
		case isApprovalMode(r):
			c.approvalModeDrift(r)
		case r.Action == facts.Only:
			c.listDrift(r)
		case r.Action == facts.Allow && !c.was.has(r, facts.Allow) && !c.stoppedBypassing(r.Host):
			c.granted = append(c.granted, aboutRule(r).says("New"+onServer(r)+": "+describe(r)+when(r)))
		case r.Action != facts.Allow && !c.was.has(r, r.Action, facts.Deny):
			c.narrowed = append(c.narrowed, aboutRule(r).says("New"+onServer(r)+": "+describe(r)+when(r)))
		}
	}
	for _, r := range c.was.inForce {
		gone := "Gone" + onServer(r) + ": " + describe(r) + when(r)
		switch {
		case r.Server != "" && !r.Host.Behaviour().RulesApart && c.was.server(r.Host, r.Server, r.File) != nil && c.now.server(r.Host, r.Server, r.File) == nil:
			// The rule was removed along with its server, which is reported separately.
		case r.Action == facts.SetMode:
			c.modeDropped(r)
		case isApprovalMode(r):
			c.approvalModeDrift(r)
		case r.Action == facts.Only:
			if c.now.onlyList(r) == nil {
				c.lifted = append(c.lifted, aboutRule(r).says(quote(r.Server)+" is no longer limited to "+quote(r.Text)+"."))
			}
		case r.Action == facts.Allow && !c.now.has(r, facts.Allow):
			c.narrowed = append(c.narrowed, aboutRule(r).says(gone))
		case r.Action != facts.Allow && !c.now.has(r, r.Action, facts.Deny):
			c.lifted = append(c.lifted, aboutRule(r).says(gone))
		}
	}
	return c
}

func onServer(r *facts.Rule) string {
	if r.Server != "" && !r.Host.Behaviour().RulesApart && !hasServerPattern(r) {
		return " on " + quote(r.Server)
	}
	return ""
}

// has reports whether the state has a rule, with one of the given actions, that matches every
// call that r matches.
func (s *state) has(r *facts.Rule, actions ...facts.Action) bool {
	return slices.ContainsFunc(s.rules[r.Host], func(other *facts.Rule) bool {
		return slices.Contains(actions, other.Action) && covers(other, r)
	})
}

func looseness(mode *facts.Rule) int {
	if mode == nil {
		return 0
	}
	return 1 + slices.Index([]facts.Mode{facts.EditsFiles, facts.SelfReviews, facts.RunsShell, facts.Bypasses}, mode.Mode)
}

// stoppedBypassing reports whether a host used to skip every prompt and no longer does. A new allow
// rule then grants nothing that was not already granted.
func (c *comparison) stoppedBypassing(host facts.Host) bool {
	bypasses := func(r *facts.Rule) bool {
		return r != nil && r.Action == facts.SetMode && r.Mode == facts.Bypasses && r.When == ""
	}
	return bypasses(c.was.mode(host)) && !slices.ContainsFunc(c.now.rules[host], bypasses)
}

// modeSet compares the mode that r sets with the earlier mode from the same file or one of
// lower precedence. A mode in a personal settings file therefore cannot hide a change to the
// shared file.
func (c *comparison) modeSet(r *facts.Rule) {
	var was *facts.Rule
	for _, old := range c.was.rules[r.Host] {
		// The names of a host's files sort in rising order of precedence.
		if old.Action == facts.SetMode && old.File <= r.File {
			was = old
		}
	}
	// If the old mode applied only in some sessions and the new one always applies, then any
	// mode that skips prompts grants more than before.
	takesEffect := was != nil && was.When != "" && r.When == "" && looseness(r) > 0
	switch rise := looseness(r) - looseness(was); {
	case rise > 0, takesEffect, rise == 0 && r.Mode == facts.RunsShell && r.Text != was.Text:
		c.granted = append(c.granted, aboutRule(r).says("The mode is now "+quote(r.Text)+when(r)))
	case rise < 0:
		c.narrowed = append(c.narrowed, aboutRule(r).says("The mode is now "+quote(r.Text)+"."))
	}
}

func (c *comparison) modeDropped(r *facts.Rule) {
	if slices.ContainsFunc(c.now.rules[r.Host], func(now *facts.Rule) bool { return now.Action == facts.SetMode && now.File == r.File }) {
		return
	}
	switch now := c.now.mode(r.Host); {
	case looseness(now) > looseness(r) && r == c.was.mode(r.Host):
		c.granted = append(c.granted, aboutRule(now).says("The mode is now "+quote(now.Text)+"."))
	case looseness(now) < looseness(r):
		c.narrowed = append(c.narrowed, aboutRule(r).says("Gone: "+describe(r)+"."))
	}
}

// approvalModeDrift compares the approval mode that was in force for the rule's tool with the
// one in force now. Comparing the rules alone would not do, because removing a rule can make
// the mode looser as well as stricter.
func (c *comparison) approvalModeDrift(r *facts.Rule) {
	order := []facts.Action{facts.Ask, facts.TrustReadOnly, facts.TrustHints, facts.Allow}
	written := map[facts.Action]string{facts.Ask: "prompt", facts.TrustReadOnly: "writes", facts.TrustHints: "auto", facts.Allow: "approve"}
	was, _ := c.was.policy(r.Host, r.Server).decide(r.Tool)
	now, setBy := c.now.policy(r.Host, r.Server).decide(r.Tool)
	about, name := aboutRule(r), quote(r.Server)
	about.Place, about.detail = cmp.Or(setBy, r).Place, "approval mode"
	if r.Tool != "*" {
		name = quote(r.Tool) + " on " + name
	}
	message := "The approval mode of " + name + " went from " + written[was] + " to " + written[now] + "."
	if rise := slices.Index(order, now) - slices.Index(order, was); rise > 0 {
		c.granted = append(c.granted, about.says(message))
	} else if rise < 0 {
		c.narrowed = append(c.narrowed, about.says(message))
	}
}

func (s *state) onlyList(like *facts.Rule) *facts.Rule {
	for _, r := range s.rules[like.Host] {
		if r.Action == facts.Only && r.Server == like.Server {
			return r
		}
	}
	return nil
}

func (c *comparison) listDrift(now *facts.Rule) {
	was := c.was.onlyList(now)
	if was == nil {
		c.narrowed = append(c.narrowed, aboutRule(now).says(quote(now.Server)+" is now limited to "+quote(now.Text)+"."))
		return
	}
	for _, tool := range now.Tools {
		if !slices.Contains(was.Tools, tool) {
			c.granted = append(c.granted, aboutRule(now).onTool(tool).says(quote(now.Server)+" now offers "+quote(tool)+"."))
		}
	}
	for _, tool := range was.Tools {
		if !slices.Contains(now.Tools, tool) {
			c.narrowed = append(c.narrowed, aboutRule(now).onTool(tool).says(quote(now.Server)+" no longer offers "+quote(tool)+"."))
		}
	}
}
