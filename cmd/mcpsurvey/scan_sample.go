package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
)

// takeSample keeps the entries that are in the sample that --sample and --seed ask for, and
// records the sample's size. Every shard takes the same sample, and scans its own part of it.
func (j *scanJob) takeSample(c *corpus.Corpus, entries []corpus.Entry) ([]corpus.Entry, error) {
	asked, settings := j.sample, j.settings
	if asked.Size == 0 && asked.Seed != "" {
		return nil, errors.New("--seed goes with --sample N")
	}
	if w := j.writer; w != nil {
		if asked.Size > 0 && (min(asked.Size, w.Sample.Of) != w.Sample.Size || asked.Seed != w.Sample.Seed || w.Sample.Size == 0) {
			return nil, fmt.Errorf("%s began with another --sample or --seed; leave both out to resume it, or choose another folder", w.Dir)
		}
		// Retrying a few entries with --only does not narrow what the sample is taken from.
		asked, settings = w.Sample, w.Settings
	}
	if asked.Size == 0 {
		return entries, nil
	}
	population, err := c.Select(corpus.Selection{Only: settings.Only, Tags: settings.Tags})
	if err != nil {
		return nil, err
	}
	taken := corpus.Sample(population, asked.Size, asked.Seed)
	j.record.Sample = facts.Sample{Size: len(taken), Of: len(population), Seed: asked.Seed}
	j.log.note("The sample has %d of %d servers.", len(taken), len(population))
	return slices.DeleteFunc(entries, func(e corpus.Entry) bool { return !taken[e.Name] }), nil
}
