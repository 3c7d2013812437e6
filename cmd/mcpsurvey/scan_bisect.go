package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/bisect"
	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// bisect looks for the release in which each false-hint finding appeared or disappeared, by
// scanning the releases between a package's captured versions. It returns the captures that it
// was given and those that it made.
func (j *scanJob) bisect(entries []corpus.Entry, captures []*manifest.Manifest, o scan.Options) ([]*manifest.Manifest, error) {
	searches, versions := map[string]*bisect.Search{}, map[string]int{}
	for _, m := range captures {
		versions[m.Server]++
	}
	entries = slices.DeleteFunc(slices.Clone(entries), func(e corpus.Entry) bool { return !e.Kind.IsPackage() || versions[e.Name] < 2 })
	if len(entries) == 0 {
		j.log.warn(`--bisect has nothing to search, since no package was scanned in two versions; give an entry versions = ["OLD", "latest"]`)
		return captures, nil
	}
	for _, e := range entries {
		searches[e.Name] = &bisect.Search{Tools: j.settings.BisectTools}
	}
	for added := captures; j.ctx.Err() == nil; {
		err := j.addResults(searches, added)
		if err != nil {
			return captures, err
		}
		round := j.nextRound(entries, searches, o)
		if len(round) == 0 {
			break
		}
		if added, err = j.scanEntries(round, o); err != nil {
			return captures, err
		}
		captures = append(captures, added...)
	}
	found := false
	for _, e := range entries {
		for _, step := range cmp.Or(searches[e.Name], &bisect.Search{}).Steps() {
			j.noteStep(e.Name, step)
			found = true
		}
	}
	if !found && len(searches) > 0 {
		j.log.note("No accusation that was searched for came or went between the versions.")
	}
	return captures, nil
}

// addResults grades each capture and adds it to its server's search. Grading ignores the
// publisher's decisions: each applies to only one definition of a tool, so it would look like
// a change between releases. A finding that was withdrawn in any version is not searched for.
func (j *scanJob) addResults(searches map[string]*bisect.Search, captures []*manifest.Manifest) error {
	grader, err := survey.Grader(&runs.Record{Vocabulary: j.record.Vocabulary})
	if err != nil {
		return err
	}
	withdrawn := map[string]bool{}
	for _, c := range j.record.Corrections {
		withdrawn[c.Fingerprint] = withdrawn[c.Fingerprint] || c.Decision == facts.Withdrawn
	}
	for _, m := range captures {
		if search := searches[m.Server]; search != nil {
			// The tools were dropped from memory after the scan, so the saved capture is read
			// back.
			saved, err := j.writer.Capture(runs.Listing{File: m.FileName()})
			if err != nil {
				return err
			}
			search.Add(new(grader.Server(saved)), withdrawn)
		}
	}
	return nil
}

// nextRound returns the entries that need more scans, each with the versions to scan.
func (j *scanJob) nextRound(entries []corpus.Entry, searches map[string]*bisect.Search, o scan.Options) (round []corpus.Entry) {
	for _, e := range entries {
		search := searches[e.Name]
		if search == nil {
			continue
		}
		if search.Releases == nil && search.Steps() != nil {
			releases, err := scan.Releases(j.ctx, e, o)
			if err != nil {
				j.log.warn("%s cannot be bisected, because its releases cannot be listed: %v", e.Name, err)
				delete(searches, e.Name)
				continue
			}
			search.Releases = releases
		}
		if e.Versions, e.LastVersions = search.Next(), 0; len(e.Versions) > 0 {
			round = append(round, e)
		}
	}
	return round
}

func (j *scanJob) noteStep(server string, step bisect.Step) {
	when := "in " + step.By
	if len(step.Failed)+len(step.Untried) > 0 {
		when = fmt.Sprintf("after %s, by %s", step.After, step.By)
	}
	if len(step.Failed) > 0 {
		when += fmt.Sprintf(" (%s did not start)", text.List(step.Failed, 5))
	}
	for _, accusation := range step.Came {
		j.log.note("%s", text.Line(server+": "+accusation+" came "+when))
	}
	for _, accusation := range step.Went {
		j.log.note("%s", text.Line(server+": "+accusation+" went "+when))
	}
}
