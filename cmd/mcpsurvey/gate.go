package main

import (
	"io"
	"slices"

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

	baseline *survey.Baseline
}

func gateFlags(cmd *cobra.Command, failOn grading.Severity) *gate {
	g := &gate{failOn: failOn}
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
	if g.baseline != nil {
		for _, finding := range g.baseline.Findings {
			b.Fingerprints = append(b.Fingerprints, finding.Fingerprint)
		}
	}
	slices.Sort(b.Fingerprints)
	return b
}

// conclude prints a survey and returns the error, if any, that sets the exit code.
func (a *app) conclude(s *grading.Survey, leftOut []string, g *gate, o *output) error {
	if g.baseline != nil {
		for _, stale := range g.baseline.Apply(s, leftOut) {
			a.log.warn("%s: stale entry %q (%q on %q in %q) no longer matches a finding; remove it",
				g.baselineFile, stale.Fingerprint, stale.Rule, stale.Tool, stale.Server)
		}
	}
	captureErr := g.captured(s)
	// The baseline is not rewritten after a failed capture, because it would lose findings
	// that are still accepted.
	if g.writeBaseline != "" && captureErr == nil {
		baseline, err := survey.WriteBaseline(g.writeBaseline, s, leftOut)
		if err != nil {
			return err
		}
		baseline.Apply(s, nil)
		a.log.note("Saved %s in %s.", text.Plural(len(baseline.Findings), "finding"), g.writeBaseline)
	}
	if err := a.printSurvey(o, s); err != nil {
		return err
	}
	if captureErr != nil {
		return captureErr
	}
	failing := 0
	for i := range s.Servers {
		for _, f := range s.Servers[i].AllFindings() {
			if f.Scored() && !f.Baselined && f.Severity.AtLeast(g.failOn) {
				failing++
			}
		}
	}
	if failing > 0 {
		return exitf(exitGate, "%s at severity %s or above", text.Plural(failing, "finding"), g.failOn)
	}
	return a.regressionGate(g.failOnRegression, s.Changes)
}

func (a *app) printSurvey(o *output, s *grading.Survey) error {
	return a.print(o, func(w io.Writer, o report.Options) error { return report.Survey(w, s, o) })
}

// captured returns an error if too few servers were captured. A survey with no servers passes,
// because a shard may have no entries.
func (g *gate) captured(s *grading.Survey) error {
	good, all := 0, len(s.Servers)
	for i := range s.Servers {
		if s.Servers[i].Status == manifest.OK {
			good++
		}
	}
	switch {
	case all == 1 && good == 0:
		return exitf(exitCapture, "capture failed: %s", s.Servers[0].Status)
	case all > 0 && good == 0:
		return exitf(exitCapture, "none of the %d servers was captured", all)
	case float64(100*good) < g.minCaptured*float64(all):
		return exitf(exitCapture, "%d of %d servers were captured, which is under --min-captured %g%%", good, all, g.minCaptured)
	}
	return nil
}

// regressionGate fails if something got worse since the earlier run. A regression
// between two versions that one run lists is there every night, so it is left out.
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
