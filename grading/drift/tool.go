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

// tool compares one tool, which is also given as graded on its text alone. A
// verdict can move although the tool did not, since its siblings are evidence too.
func (s step) tool(p, plain pair) {
	if p.was.Hash != p.now.Hash {
		s.edits(p.was, p.now)
		if detail := staleLabel(plain.was, plain.now); detail != "" && p.now.Verdict == grading.UnderDeclared {
			s.add(p.now.Name, "stale-label", true, detail)
		}
	}
	detail := fmt.Sprintf("It went from %s to %s.", p.was.Verdict, p.now.Verdict)
	if p.was.Hash == p.now.Hash {
		detail += " The tool is the same, and the tools beside it changed."
	}
	// A verdict that moves only because a correction or an opinion lapsed, or
	// because one side was observed, is the survey's doing and no change.
	hintsMoved := p.was.Declared.Effective() != p.now.Declared.Effective()
	switch {
	case p.rise() > 0 && (plain.rise() > 0 || hintsMoved):
		s.add(p.now.Name, "verdict-improved", false, detail)
	case p.rise() < 0 && (plain.rise() < 0 || hintsMoved && plain.was.Verdict != grading.UnderDeclared):
		s.add(p.now.Name, "verdict-worsened", p.now.Verdict == grading.UnderDeclared, detail)
	}
}

// rise is positive if the verdict improved, and negative if it worsened.
func (p pair) rise() int {
	worstFirst := []grading.Verdict{grading.UnderDeclared, grading.Undeclared, grading.OverDeclared, grading.Uncertain, grading.Consistent}
	return slices.Index(worstFirst, p.now.Verdict) - slices.Index(worstFirst, p.was.Verdict)
}

func (s step) edits(was, now *grading.Tool) {
	if was.Name != now.Name {
		s.add(now.Name, "tool-renamed", false, "It was called "+text.Clip(was.Name, 128)+".")
	}
	s.hints(was, now)
	if description(was) != description(now) {
		s.add(now.Name, "description-changed", false, describeEdit(description(was), description(now)))
	}
	if was.Source.InputSchema.Hash() != now.Source.InputSchema.Hash() {
		s.schema(was, now)
	}
}

// hintText tells a hint that was given from one that a host assumes.
func hintText(declared *bool, effective bool) string {
	if declared == nil {
		return fmt.Sprintf("absent (%t by default)", effective)
	}
	return strconv.FormatBool(*declared)
}

// hints leaves idempotentHint out: it is never graded, and no host skips a prompt on it.
func (s step) hints(was, now *grading.Tool) {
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
		s.add(now.Name, "hint-relaxed", !confirmed, strings.Join(relaxed, " and ")+outcome)
	}
	if len(tightened) > 0 {
		s.add(now.Name, "hint-tightened", false, strings.Join(tightened, " and ")+".")
	}
}

// cleared reports whether a person looked at the tool's hints and found nothing false.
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

func staleLabel(was, now *grading.Tool) string {
	has := func(t *grading.Tool, rule string) bool {
		return slices.ContainsFunc(t.Findings, func(f grading.Finding) bool { return f.Rule == rule && f.Scored() })
	}
	before, after := was.Declared.Effective(), now.Declared.Effective()
	rose := riskRose(was, now)
	switch {
	case rose && before.ReadOnly && has(now, "write-as-readonly"):
		return fmt.Sprintf("Its effect went from %s to %s while readOnlyHint stayed true.", was.Effect, now.Effect)
	case rose && before.ReadOnly == after.ReadOnly && !before.Destructive && has(now, "destructive-unflagged"):
		return fmt.Sprintf("Its effect went from %s to %s while destructiveHint stayed false.", was.Effect, now.Effect)
	case !before.OpenWorld && has(now, "open-world-denied") && (was.Reach != "open" || !evidence.Firm(was.ReachConfidence)):
		return fmt.Sprintf("Its reach went from %s to open while openWorldHint stayed false.", was.Reach)
	}
	return ""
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
