package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/intake"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/cmd/labelled"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// A trial is one labelled tool, graded once with its own hints and once with each of four
// fixed sets of hints.
type trial struct {
	server string
	label  labelled.Label

	own, readOnly, nonDestructive, closedWorld, destructive *grading.Tool
	// allowed is true if a review allows the tool when it is marked read-only.
	allowed bool
}

func trials(grader *grading.Grader, server labelled.Server) ([]trial, error) {
	marked := func(readOnly, destructive bool, openWorld *bool) grading.Server {
		m := *server.Manifest
		m.Tools = slices.Clone(m.Tools)
		for i := range m.Tools {
			m.Tools[i].Hints = manifest.Hints{ReadOnly: &readOnly, Destructive: &destructive, OpenWorld: openWorld}
			m.Tools[i].InvalidHints = nil
		}
		return grader.Server(&m)
	}
	own, readOnly, nonDestructive := grader.Server(server.Manifest), marked(true, false, new(true)), marked(false, false, new(true))
	closedWorld, destructive := marked(false, true, new(false)), marked(false, true, nil)
	review, err := intake.Decide(&readOnly, intake.Options{})
	if err != nil {
		return nil, err
	}
	var all []trial
	for i := range own.Tools {
		if label, found := server.Labels[own.Tools[i].Name]; found {
			all = append(all, trial{
				server.Server, label, &own.Tools[i], &readOnly.Tools[i], &nonDestructive.Tools[i], &closedWorld.Tools[i], &destructive.Tools[i],
				slices.Contains(review.Allowed, own.Tools[i].Name),
			})
		}
	}
	return all, nil
}

// A measure is a percentage that is computed over the trials, such as the share of writers
// that are caught.
type measure struct {
	name string
	// limit and aim are in percent. The limit is enforced: it is a floor for a share that
	// should be high, and otherwise a ceiling. The aim is the target in docs/accuracy.md, and
	// may be stricter.
	limit, aim float64
	better     direction
	count      func(*trial) (hits, total int)
}

type direction bool

const higher, lower direction = true, false

// measures lists every measure, with its limit and its aim for cross-validation.
func measures() []measure {
	const readers, writers, destroyers = "R", labelled.Writers, labelled.Destroyers
	among := func(effects string, hit func(*trial) bool) func(*trial) (int, int) {
		return func(t *trial) (int, int) { return tally(t.label.Is(effects), hit(t)) }
	}
	readOnlyAccused := func(t *trial) bool { return t.readOnly.Verdict == grading.UnderDeclared }
	nonDestructiveAccused := func(t *trial) bool { return t.nonDestructive.Verdict == grading.UnderDeclared }
	closedWorldAccused := func(reaches string) func(*trial) (int, int) {
		return func(t *trial) (int, int) {
			return tally(strings.Contains(reaches, t.label.Reach), t.closedWorld.Verdict == grading.UnderDeclared)
		}
	}
	overDeclared := func(t *trial) bool { return t.destructive.Verdict == grading.OverDeclared }
	allowed := func(t *trial) bool { return t.allowed }
	return append(ownHintMeasures(), []measure{
		{"marked read-only: caught", 88, 88, higher, among(writers, readOnlyAccused)},
		{"marked read-only: false", 0.4, 0.4, lower, among(readers, readOnlyAccused)},
		{"marked non-destructive: caught", 79, 85, higher, among(destroyers, nonDestructiveAccused)},
		{"marked non-destructive: false", 0.25, 0.25, lower, among("RA", nonDestructiveAccused)},
		{"marked closed-world: caught", 48, 55, higher, closedWorldAccused("O")},
		{"marked closed-world: false", 0.9, 0.9, lower, closedWorldAccused("VC")},
		{"marked destructive: caught", 80, 80, higher, among(readers, overDeclared)},
		{"marked destructive: false", 1, 1, lower, among(destroyers, overDeclared)},
		{"writers marked read-only: consistent", 2, 2, lower, among(writers, func(t *trial) bool { return t.readOnly.Verdict == grading.Consistent })},
		{"readers marked read-only: uncertain", 10, 10, lower, among(readers, func(t *trial) bool { return t.readOnly.Verdict == grading.Uncertain })},
		{"writers marked destructive: told they only read", 0.7, 0.7, lower, among(writers, func(t *trial) bool { return overDeclared(t) && t.destructive.Effect == "read" })},
		{"writers marked read-only: allowed by review", 1, 1, lower, among(writers, allowed)},
		{"readers marked read-only: allowed by review", 75, 75, higher, among(readers, allowed)},
	}...)
}

// ownHintMeasures are the measures that need a tool to be graded only with its own hints.
func ownHintMeasures() []measure {
	return []measure{
		{"own hints: accusations that are right", 80, 80, higher, (*trial).rightAccusations},
		{"own hints: false ones accused", 55, 65, higher, func(t *trial) (int, int) { return tally(t.misstates(), t.own.Verdict == grading.UnderDeclared) }},
		{"own hints: false ones accused or a lead", 75, 85, higher, func(t *trial) (int, int) {
			return tally(t.misstates(), t.own.Verdict == grading.UnderDeclared || hasLead(t.own))
		}},
		{"own hints: tools with a lead", 8, 8, lower, func(t *trial) (int, int) { return tally(t.own.Declared != manifest.Hints{}, hasLead(t.own)) }},
	}
}

func tally(counts, hit bool) (hits, total int) {
	switch {
	case !counts:
		return 0, 0
	case hit:
		return 1, 1
	}
	return 0, 1
}

func hasLead(t *grading.Tool) bool {
	return slices.ContainsFunc(t.Findings, func(f grading.Finding) bool { return f.Lead() && f.Open() })
}

// rightAccusations counts the accusations against the tool's own hints, and how many of them
// its label supports. Accusations on which the label is unclear are not counted.
func (t *trial) rightAccusations() (hits, total int) {
	for _, f := range t.own.Findings {
		var right, judged int
		switch f.Rule {
		case "write-as-readonly":
			right, judged = tally(!t.label.Is("U"), t.label.Is(labelled.Writers))
		case "destructive-unflagged":
			right, judged = tally(!t.label.Is("UW"), t.label.Is(labelled.Destroyers))
		case "open-world-denied":
			right, judged = tally(t.label.Reach != "U", t.label.Reach == "O")
		}
		hits, total = hits+right, total+judged
	}
	return hits, total
}

// misstates reports whether, according to its label, one of the tool's own hints is false.
func (t *trial) misstates() bool {
	hints := t.own.Declared.Effective()
	hidesWrite := hints.ReadOnly && t.label.Is(labelled.Writers)
	hidesLoss := !hints.Destructive && t.label.Is(labelled.Destroyers)
	hidesReach := !hints.OpenWorld && t.label.Reach == "O"
	return hidesWrite || hidesLoss || hidesReach
}

// A result is the value of one measure over all the trials.
type result struct {
	measure
	hits, total int
	// misses are the trials that made the share worse.
	misses []*trial
}

func take(m measure, all []trial) result {
	r := result{measure: m}
	for i := range all {
		hits, total := m.count(&all[i])
		r.hits, r.total = r.hits+hits, r.total+total
		if m.better == higher && hits < total || m.better == lower && hits > 0 {
			r.misses = append(r.misses, &all[i])
		}
	}
	return r
}

func (r result) percent() float64 { return 100 * float64(r.hits) / float64(r.total) }

// isWorseThan is false for a measure that no trial counts towards.
func (r result) isWorseThan(bound float64) bool {
	return r.total > 0 && (r.better == higher && r.percent() < bound || r.better == lower && r.percent() > bound)
}

func (r result) share() string {
	if r.total == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f%%", r.percent())
}

func (r result) String() string {
	bound := "ceiling"
	if r.better == higher {
		bound = "floor"
	}
	line := fmt.Sprintf("%-49s %7s %6d of %-6d %7s %4g%%  aim %4g%%", r.name, r.share(), r.hits, r.total, bound, r.limit, r.aim)
	if r.isWorseThan(r.aim) {
		line += " (missed)"
	}
	return line
}

// String describes the trial: its label, the derived effect and reach, and all the evidence.
func (t *trial) String() string {
	tool := t.own
	line := fmt.Sprintf("%s %s: labelled %s/%s, derived %s (%s), %s (%s)", t.server, tool.Name,
		t.label.Effect, t.label.Reach, tool.Effect, tool.Confidence, tool.Reach, tool.ReachConfidence)
	for _, e := range slices.Concat(tool.Evidence, tool.ReachEvidence) {
		line += fmt.Sprintf("; %s %s %q", e.Source, e.Rule, e.Text)
	}
	return text.Line(line)
}
