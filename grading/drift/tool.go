package drift

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// edits describes how one tool differs between the two states.
func (c *comparison) edits(p pair) (edits []edit) {
	if p.now == nil {
		return []edit{{kind: "tool-removed", detail: "It is no longer listed."}}
	}
	regressions := slices.DeleteFunc(c.transitions(p), func(t Transition) bool { return !t.Regression() })
	if p.was == nil {
		return []edit{{"tool-added", len(regressions) > 0, "It is newly listed. Its effect is " + p.now.Effect + " and its verdict " + string(p.now.Verdict) + "."}}
	}
	if p.was.Hash != p.now.Hash {
		edits = c.definitionEdits(p.was, p.now)
	}
	for _, t := range regressions {
		if !p.hintMoved(t.After) {
			edits = append(edits, edit{"stale-label", true, staleHint(c.onText(p), t.After.Rule)})
		}
	}
	return append(edits, c.verdictEdits(p, len(regressions) > 0)...)
}

// verdictEdits reports a verdict that changed because of what the server lists. That can
// happen even to an unchanged tool, because the server's other tools are evidence too.
func (c *comparison) verdictEdits(p pair, regressed bool) []edit {
	if p.improvement() == 0 {
		return nil
	}
	detail := fmt.Sprintf("It went from %s to %s.", p.was.Verdict, p.now.Verdict)
	if p.was.Hash == p.now.Hash {
		detail += " The tool is the same, and the tools beside it changed."
	}
	kind, byListing := "verdict-worsened", c.onText(p).improvement() < 0 || p.hintsMoved()
	if p.improvement() > 0 {
		kind, byListing = "verdict-improved", c.onText(p).improvement() > 0 || p.hintsMoved()
	} else if p.now.Verdict == grading.UnderDeclared {
		byListing = regressed
	}
	if !byListing {
		return nil
	}
	return []edit{{kind, regressed, detail}}
}

// improvement is positive if the verdict improved, and negative if it worsened.
func (p pair) improvement() int {
	worstFirst := []grading.Verdict{grading.UnderDeclared, grading.Undeclared, grading.OverDeclared, grading.Uncertain, grading.Consistent}
	return slices.Index(worstFirst, p.now.Verdict) - slices.Index(worstFirst, p.was.Verdict)
}

// definitionEdits describes what differs in the tool's own definition.
func (c *comparison) definitionEdits(was, now *grading.Tool) (edits []edit) {
	if was.Name != now.Name {
		edits = append(edits, edit{kind: "tool-renamed", detail: "It was called " + text.Clip(was.Name, 128) + "."})
	}
	edits = slices.Concat(edits, hintEdits(was, now), markEdits(was.Source, now.Source))
	if description(was) != description(now) {
		edits = append(edits, edit{kind: "description-changed", detail: describeEdit(description(was), description(now))})
	}
	if was.Source.InputSchema.Hash() != now.Source.InputSchema.Hash() {
		edits = append(edits, c.schemaEdits(was, now)...)
	}
	return edits
}

// hintText spells out a hint's value. For an absent hint it gives the default that a host
// assumes.
func hintText(declared *bool, effective bool) string {
	if declared == nil {
		return fmt.Sprintf("absent (%t by default)", effective)
	}
	return strconv.FormatBool(*declared)
}

// hintEdits compares the three graded hints by the values that a host acts on. A hint that now
// makes the tool look safer is a regression, unless the evidence or the publisher confirms it.
func hintEdits(was, now *grading.Tool) (edits []edit) {
	before, after := was.Declared.Effective(), now.Declared.Effective()
	effect, firmReach := firmEffect(now), evidence.Firm(now.ReachConfidence)
	var relaxed, tightened []string
	confirmed := true
	note := func(hint string, wasGiven, nowGiven *bool, from, to, relaxedValue, confirms bool) {
		move := fmt.Sprintf("%s went from %s to %s", hint, hintText(wasGiven, from), hintText(nowGiven, to))
		switch {
		case from == to:
		case to == relaxedValue:
			relaxed, confirmed = append(relaxed, move), confirmed && confirms
		default:
			tightened = append(tightened, move)
		}
	}
	note("readOnlyHint", was.Declared.ReadOnly, now.Declared.ReadOnly, before.ReadOnly, after.ReadOnly, true, effect == evidence.Read)
	if before.ReadOnly == after.ReadOnly {
		harmless := effect != evidence.UnknownEffect && !effect.Destroys()
		note("destructiveHint", was.Declared.Destructive, now.Declared.Destructive, before.Destructive, after.Destructive, false, harmless)
	}
	note("openWorldHint", was.Declared.OpenWorld, now.Declared.OpenWorld, before.OpenWorld, after.OpenWorld, false, firmReach && (now.Reach == "closed" || now.Reach == "service"))

	if len(relaxed) > 0 {
		outcome := ", which derivation confirms."
		if !confirmed && cleared(now) {
			confirmed, outcome = true, ", which the publisher has checked."
		} else if !confirmed {
			outcome = fmt.Sprintf(", which derivation cannot confirm (effect %s, reach %s).", now.Effect, now.Reach)
		}
		edits = append(edits, edit{"hint-relaxed", !confirmed, strings.Join(relaxed, " and ") + outcome})
	}
	if len(tightened) > 0 {
		edits = append(edits, edit{kind: "hint-tightened", detail: strings.Join(tightened, " and ") + "."})
	}
	return edits
}

// cleared reports whether the publisher checked the tool's hints and found none of them false.
func cleared(t *grading.Tool) bool {
	withdrawn := func(f grading.Finding) bool { return f.Withdrawn() && (f.Accusation() || f.Lead()) }
	return t.Verdict != grading.UnderDeclared && slices.ContainsFunc(t.Findings, withdrawn)
}

// riskRose reports whether the tool now writes or destroys where it did not, and
// so needs another hint.
func riskRose(was, now *grading.Tool) bool {
	before, after := firmEffect(was), firmEffect(now)
	return after.Writes() && !before.Writes() || after.Destroys() && !before.Destroys()
}

func firmEffect(t *grading.Tool) evidence.Effect {
	if !evidence.Firm(t.Confidence) {
		return evidence.UnknownEffect
	}
	return evidence.ParseEffect(t.Effect)
}

// staleHint describes a hint that stayed the same and has become false. It names
// the earlier effect or reach only if that was different and more than a guess.
func staleHint(p pair, rule string) string {
	what, was, now, hint := "effect", p.was.Effect, p.now.Effect, "readOnlyHint stayed true"
	confidence := p.was.Confidence
	switch rule {
	case destructiveUnflagged:
		if hint = "destructiveHint stayed false"; p.was.Declared.Effective().ReadOnly {
			hint = "its hints still say that it destroys nothing"
		}
	case openWorldDenied:
		what, was, now, hint = "reach", p.was.Reach, p.now.Reach, "openWorldHint stayed false"
		confidence = p.was.ReachConfidence
	}
	if was == now || !evidence.Firm(confidence) {
		return fmt.Sprintf("It is now clear that its %s is %s, while %s.", what, now, hint)
	}
	return fmt.Sprintf("Its %s went from %s to %s while %s.", what, was, now, hint)
}

// describeEdit quotes the words between the first and the last that differ.
func describeEdit(was, now string) string {
	before, after := strings.Fields(was), strings.Fields(now)
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		before, after = before[1:], after[1:]
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	quote := func(words []string) string { return `"` + text.Clip(strings.Join(words, " "), 100) + `"` }
	switch {
	case len(before) == 0:
		return "It gained " + quote(after) + "."
	case len(after) == 0:
		return "It lost " + quote(before) + "."
	}
	return quote(before) + " became " + quote(after) + "."
}
