package grants

import (
	"cmp"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
)

// ruleChanges are the differences between two states' rules, by what they amount to.
type ruleChanges struct {
	// granted lets more through, lifted stops less, and narrowed does the opposite of either.
	granted, lifted, narrowed []finding
}

type comparison struct {
	was, now *state
	ruleChanges
}

// compareRules goes by what the rules mean, and not by how they are spelt or
// which of a host's files they are in.
func compareRules(was, now *state) ruleChanges {
	c := comparison{was: was, now: now}
	for _, r := range c.now.inForce() {
		switch {
		case r.Action == facts.SetMode:
			c.modeSet(r)
		case isApprovalMode(r):
			c.approvalModeDrift(r)
		case r.Action == facts.Only:
			c.listDrift(r)
		case r.Action == facts.Allow && !c.was.has(r, facts.Allow) && !c.leftBypass(r.Host):
			c.granted = append(c.granted, aboutRule(r).says("New"+onServer(r)+": "+describe(r)+when(r)))
		case r.Action != facts.Allow && !c.was.has(r, r.Action, facts.Deny):
			c.narrowed = append(c.narrowed, aboutRule(r).says("New"+onServer(r)+": "+describe(r)+when(r)))
		}
	}
	for _, r := range c.was.inForce() {
		gone := "Gone" + onServer(r) + ": " + describe(r) + when(r)
		switch {
		case r.Server != "" && !r.Host.Behaviour().RulesApart && c.was.server(r.Host, r.Server, r.File) != nil && c.now.server(r.Host, r.Server, r.File) == nil:
			// The rule went with its server.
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
	return c.ruleChanges
}

func onServer(r *facts.Rule) string {
	if r.Server != "" && !r.Host.Behaviour().RulesApart && !hasServerPattern(r) {
		return " on " + quote(r.Server)
	}
	return ""
}

// has reports whether a rule with one of the actions covers r.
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

// leftBypass reports whether a host went from always allowing everything to going by rules.
func (c *comparison) leftBypass(host facts.Host) bool {
	bypasses := func(r *facts.Rule) bool {
		return r != nil && r.Action == facts.SetMode && r.Mode == facts.Bypasses && r.When == ""
	}
	return bypasses(c.was.mode(host)) && !slices.ContainsFunc(c.now.rules[host], bypasses)
}

// modeSet holds a mode against the one that people without a personal file had, unless it is in that file.
func (c *comparison) modeSet(r *facts.Rule) {
	var was *facts.Rule
	for _, old := range c.was.rules[r.Host] {
		// A host's files sort in their order of precedence.
		if old.Action == facts.SetMode && old.File <= r.File {
			was = old
		}
	}
	// Where the old mode was ignored, any loose one is a rise.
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

// approvalModeDrift compares the mode in force for the rule's tool, since
// taking a rule away can loosen as well as tighten.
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
