package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

const never grading.Severity = "never"

// failOnFlag adds --fail-on. The default is whatever value points to now.
func failOnFlag(cmd *cobra.Command, value *grading.Severity) {
	choiceFlag(cmd.Flags(), value, "fail-on", "exit 1 on a finding of this severity or above",
		grading.Info, grading.Low, grading.Medium, grading.High, grading.Critical, never)
}

// gate decides the exit code of a command that grades.
type gate struct {
	failOn                      grading.Severity
	baselineFile, writeBaseline string
	failOnRegression            bool
	minCaptured                 float64
	// keep is how many runs --keep leaves, or 0 to remove none.
	keep int

	baseline *survey.Baseline

	// The see method fills in the remaining fields as each server is graded.
	captures, good, failing int
	lastStatus              manifest.Status
	changes                 []grading.Change
	// unseen names the servers with a failed capture. matched has the fingerprints of the
	// accepted findings, and toSave has those findings if a baseline is to be written.
	unseen, matched map[string]bool
	toSave          []survey.Accepted
}

func gateFlags(cmd *cobra.Command, failOn grading.Severity) *gate {
	g := &gate{failOn: failOn, baseline: &survey.Baseline{}, unseen: map[string]bool{}, matched: map[string]bool{}}
	failOnFlag(cmd, &g.failOn)
	cmd.Flags().StringVar(&g.baselineFile, "baseline", "", "accept the findings in this `FILE`")
	cmd.Flags().StringVar(&g.writeBaseline, "write-baseline", "", "accept today's findings, and save them in this `FILE`")
	return g
}

// open reads the baseline file, so that a bad one stops the command before it does any work.
func (g *gate) open() (err error) {
	if g.baselineFile != "" {
		g.baseline, err = survey.ReadBaseline(g.baselineFile)
	}
	return err
}

// accepted returns the baseline in the form in which a run stores it for its reports.
func (g *gate) accepted() runs.Baseline {
	b := runs.Baseline{Rewritten: g.writeBaseline != ""}
	for _, finding := range g.baseline.Findings {
		b.Fingerprints = append(b.Fingerprints, finding.Fingerprint)
	}
	slices.Sort(b.Fingerprints)
	return b
}

// see counts one server's captures, findings and changes towards the exit code. It clones the
// names that it keeps, because each would otherwise keep a whole capture in memory.
func (g *gate) see(part *grading.Survey) {
	for _, c := range part.Changes {
		g.changes = append(g.changes, grading.Change{Regression: c.Regression, Cause: c.Cause, BetweenVersions: c.BetweenVersions})
	}
	for _, server := range part.Servers {
		name := strings.Clone(server.Name)
		if g.captures, g.lastStatus = g.captures+1, server.Status; server.Status == manifest.OK {
			g.good++
		} else {
			g.unseen[name] = true
		}
		for tool, f := range server.AllFindings() {
			switch {
			case !f.Baselined && f.Scored() && f.Severity.AtLeast(g.failOn):
				g.failing++
			case f.Baselined && !g.matched[f.Fingerprint]:
				if g.matched[f.Fingerprint] = true; g.writeBaseline != "" && tool != nil && f.Scored() {
					g.toSave = append(g.toSave, survey.Accepted{Fingerprint: f.Fingerprint, Server: name, Tool: strings.Clone(tool.Name), Rule: f.Rule})
				}
			}
		}
	}
}

// gradeAndConclude grades a survey, writes its reports unless w is nil, prints it, and returns
// the error, if any, that sets the exit code.
func (a *app) gradeAndConclude(x survey.Index, w *runs.Writer, g *gate, o *output) error {
	s, err := x.Report(a.ctx, w, o.Options, g.see)
	if err != nil {
		return err
	}
	defer s.Close()
	return a.conclude(s, x.LeftOut, w, g, o)
}

// conclude prints a survey whose servers have all been passed to g.see, and returns the error,
// if any, that sets the exit code. w holds the survey's run, or is nil if none was written.
func (a *app) conclude(s *report.Stream, leftOut []string, w *runs.Writer, g *gate, o *output) error {
	captureErr := g.captured()
	// Old runs are removed only if this one captured enough servers, so that a few failed
	// scans cannot push out the last good run.
	if g.keep > 0 && captureErr == nil {
		a.prune(w, g.keep)
	}
	if w != nil {
		defer a.noteFiles(w.Dir)
	}
	for _, name := range leftOut {
		g.unseen[name] = true
	}
	for _, entry := range g.baseline.Findings {
		// The findings of a server that failed or was left out may match next time.
		if !g.matched[entry.Fingerprint] && !g.unseen[entry.Server] {
			a.log.warn("%s: stale entry %q (%q on %q in %q) no longer matches a finding; remove it",
				g.baselineFile, entry.Fingerprint, entry.Rule, entry.Tool, entry.Server)
		}
	}
	// The baseline is not rewritten after a failed capture, because it would lose findings
	// that are still accepted.
	if g.writeBaseline != "" && captureErr == nil {
		saved, err := survey.WriteBaseline(g.writeBaseline, g.toSave, g.unseen)
		if err != nil {
			return err
		}
		a.log.note("Saved %s in %s.", text.Plural(saved, "finding"), g.writeBaseline)
	}
	if err := cmp.Or(a.print(o, s.Print), captureErr); err != nil {
		return err
	}
	if g.failing > 0 {
		return exitf(exitGate, "%s at severity %s or above", text.Plural(g.failing, "finding"), g.failOn)
	}
	return a.regressionGate(g.failOnRegression, g.changes)
}

// captured returns an error if too few servers were captured. A survey with no servers passes,
// because a shard may have no entries.
func (g *gate) captured() error {
	switch {
	case g.captures == 1 && g.good == 0:
		return exitf(exitCapture, "capture failed: %s", g.lastStatus)
	case g.captures > 0 && g.good == 0:
		return exitf(exitCapture, "none of the %d servers was captured", g.captures)
	case float64(100*g.good) < g.minCaptured*float64(g.captures):
		return exitf(exitCapture, "%d of %d servers were captured, which is under --min-captured %g%%", g.good, g.captures, g.minCaptured)
	}
	return nil
}

// regressionGate fails if something got worse since the earlier run. It ignores a regression
// between two versions in the same run, because every scan would report that again.
func (a *app) regressionGate(enabled bool, changes []grading.Change) error {
	if !enabled {
		return nil
	}
	regressions, unjudged := 0, 0
	for _, c := range changes {
		switch {
		case c.BetweenVersions:
		case c.Regression:
			regressions++
		case c.Cause == grading.BySettings:
			unjudged++
		}
	}
	if unjudged > 0 {
		a.log.warn("--fail-on-regression cannot judge %s between captures that were made with different settings; capture both sides alike",
			text.Plural(unjudged, "change"))
	}
	if regressions > 0 {
		return exitf(exitGate, "%s", text.Plural(regressions, "regression"))
	}
	return nil
}
