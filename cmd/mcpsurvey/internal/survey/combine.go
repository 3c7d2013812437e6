package survey

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// Merge joins the shards of one scan. The result gaps describes the shards that are missing or
// unfinished, and the caller decides whether that is acceptable.
func Merge(paths []string) (merged Index, gaps []string, err error) {
	shards := make([]*runs.Run, len(paths))
	for i, path := range paths {
		if shards[i], err = runs.Open(path); err != nil {
			return Index{}, nil, err
		}
	}
	first := shards[0]
	_, count := splitShard(first.Shard)
	have := map[int]*runs.Run{}
	for _, run := range shards {
		index, of := splitShard(run.Shard)
		switch {
		case run.CorpusHash == "":
			return Index{}, nil, fmt.Errorf("%s was not scanned from a corpus; to combine any runs, use grade --out", run.Dir)
		case run.CorpusHash != first.CorpusHash:
			return Index{}, nil, fmt.Errorf("%s and %s are scans of different corpora; scan every shard from the same file", first.Dir, run.Dir)
		case !slices.Equal(run.Settings.Only, first.Settings.Only) || !slices.Equal(run.Settings.Tags, first.Settings.Tags) || !slices.Equal(run.Vocabulary, first.Vocabulary):
			return Index{}, nil, fmt.Errorf("%s and %s differ in --only, --tag or --vocabulary; give every shard the same ones", first.Dir, run.Dir)
		case run.Sample != first.Sample:
			return Index{}, nil, fmt.Errorf("%s and %s differ in --sample or --seed; give every shard the same ones", first.Dir, run.Dir)
		case of != count:
			return Index{}, nil, fmt.Errorf("%s is one of %d shards and %s one of %d; give every shard the same N in --shard I/N", first.Dir, count, run.Dir, of)
		case have[index] != nil:
			return Index{}, nil, fmt.Errorf("%s and %s are both shard %d/%d; name each shard once", have[index].Dir, run.Dir, index, of)
		}
		have[index] = run
	}

	var parts []Index
	for index := range count {
		if have[index] == nil {
			gaps = append(gaps, fmt.Sprintf("shard %d/%d is missing", index, count))
			continue
		}
		shard, err := FromRun(have[index])
		if err != nil {
			return Index{}, nil, err
		}
		if shard.unfinished() || slices.ContainsFunc(shard.captures, func(c capture) bool { return c.Status == manifest.Cancelled }) {
			gaps = append(gaps, fmt.Sprintf("shard %d/%d was interrupted", index, count))
		}
		parts = append(parts, shard)
	}
	merged = combine(parts)
	merged.Scanner, merged.CorpusHash, merged.Settings = first.Scanner, first.CorpusHash, first.Settings
	merged.Sample, merged.Partial = first.Sample, merged.Partial || len(gaps) > 0
	// Unlike other combined runs, shards come from one corpus, and their scan began when the
	// first shard did.
	merged.FromOtherCorpus = nil
	for _, part := range parts {
		merged.FromOtherCorpus = append(merged.FromOtherCorpus, part.FromOtherCorpus...)
		if part.Started.Before(merged.Started) {
			merged.Started = part.Started
		}
	}
	return merged, gaps, nil
}

// splitShard parses a shard such as "0/4". A scan that was not split counts as shard 0 of 1.
func splitShard(shard string) (index, count int) {
	if _, err := fmt.Sscanf(shard, "%d/%d", &index, &count); err != nil {
		return 0, 1
	}
	return index, count
}

// combine joins runs and loose manifests into one survey. The survey takes the start time of
// the newest run, and that time decides which decisions have expired.
func combine(parts []Index) Index {
	x := Index{Record: &runs.Record{}}
	for _, part := range parts {
		x.captures = append(x.captures, part.captures...)
		x.previous = append(x.previous, part.previous...)
		x.LeftOut = append(x.LeftOut, part.LeftOut...)
		x.Compared = append(x.Compared, part.Compared...)
		x.Settled = append(x.Settled, part.Settled...)
		x.FirstCaptured = append(x.FirstCaptured, part.FirstCaptured...)
	}
	oldestFirst := slices.SortedStableFunc(slices.Values(parts), func(a, b Index) int { return a.Started.Compare(b.Started) })
	seenIn := map[string]int{}
	for _, part := range oldestFirst {
		x.Started, x.Partial = part.Started, x.Partial || part.Partial
		// The combined survey has no corpus of its own, so every decision that an input took
		// from a corpus is marked as copied from another corpus.
		if part.Settings.Corpus != "" {
			x.FromOtherCorpus = append(x.FromOtherCorpus, part.Corrections...)
		} else {
			x.FromOtherCorpus = append(x.FromOtherCorpus, part.FromOtherCorpus...)
		}
		if part.Finished.After(x.Finished) {
			x.Finished = part.Finished
		}
		mergeRecord(x.Record, part.Record)
		for name := range byServer(part.captures) {
			// One input's earlier captures of a server must not be compared with another
			// input's captures of it, so no changes are reported for such a server.
			if seenIn[name]++; len(x.Compared) > 0 && (len(part.Compared) == 0 || seenIn[name] > 1) {
				x.Settled, x.FirstCaptured = append(x.Settled, name), append(x.FirstCaptured, name)
			}
		}
	}
	return withoutRepeats(x)
}

// mergeRecord adds the decisions, opinions, embargoes, vocabulary and publisher of r to x. If
// both have a decision on the same finding, the one in r wins.
func mergeRecord(x, r *runs.Record) {
	x.Corrections = overlay(x.Corrections, r.Corrections, subjectOf)
	x.Opinions, x.Exams = MergeOpinions(x.Opinions, r.Opinions), MergeExams(x.Exams, r.Exams)
	x.Embargoes = mergeEmbargoes(x.Embargoes, r.Embargoes)
	x.Vocabulary = overlay(x.Vocabulary, r.Vocabulary, func(v runs.Vocabulary) string { return v.TOML })
	x.Publisher = cmp.Or(r.Publisher, x.Publisher)
}

// overlay returns the items of both lists. An item of below is dropped if an item of above has
// the same key.
func overlay[T any, K comparable](below, above []T, key func(T) K) []T {
	covered := map[K]bool{}
	for _, item := range above {
		covered[key(item)] = true
	}
	return append(slices.DeleteFunc(slices.Clone(below), func(item T) bool { return covered[key(item)] }), above...)
}

// withoutRepeats removes the duplicates that arise when several parts hold the same name or
// capture.
func withoutRepeats(x Index) Index {
	scanned := byServer(x.captures)
	x.LeftOut = slices.DeleteFunc(x.LeftOut, func(name string) bool { return scanned[name] != nil })
	for _, names := range []*[]string{&x.LeftOut, &x.Compared, &x.Settled, &x.FirstCaptured} {
		slices.Sort(*names)
		*names = slices.Compact(*names)
	}
	order := func(a, b capture) int {
		return cmp.Or(strings.Compare(a.File, b.File), cmp.Compare(a.Status, b.Status))
	}
	slices.SortStableFunc(x.previous, order)
	x.previous = slices.CompactFunc(x.previous, func(a, b capture) bool { return order(a, b) == 0 })
	return x
}

// tellApart gives each capture its own row and file. Captures with the same name are treated
// as versions of one server. If they have the same version too, a number is added to the name,
// as in "git (2)".
func tellApart(x Index) (err error) {
	rows, files := map[[2]string]bool{}, map[string]int{}
	for i, c := range x.captures {
		name := c.Server
		for n := 2; rows[[2]string{name, c.version}]; n++ {
			name = fmt.Sprintf("%s (%d)", c.Server, n)
		}
		if name != c.Server {
			if x.captures[i], err = c.renamed(name, false); err == nil {
				err = followRename(x.Record, c, x.captures[i])
			}
			if err != nil {
				return err
			}
		}
		rows[[2]string{name, c.version}] = true
		files[name]++
	}
	for i, c := range x.captures {
		if files[c.Server] > 1 {
			if x.captures[i], err = c.renamed(c.Server, true); err != nil {
				return err
			}
		}
	}
	return nil
}

// followRename makes the embargo and the decisions on a renamed capture apply under its new
// name too.
func followRename(x *runs.Record, original, renamed capture) error {
	name := renamed.Server
	x.Settled = append(x.Settled, name)
	for _, e := range x.Embargoes {
		if e.Server == original.Server {
			x.Embargoes = append(x.Embargoes, facts.Embargo{Server: name, Until: e.Until})
		}
	}
	own := slices.DeleteFunc(slices.Clone(x.Corrections), func(c facts.Correction) bool { return c.Server != original.Server })
	if len(own) == 0 {
		return nil
	}
	// A fingerprint depends on the server's name, so the findings are paired under both names.
	grader, err := Grader(&runs.Record{Vocabulary: x.Vocabulary, Opinions: x.Opinions, Exams: x.Exams})
	both, readErr := readAll([]capture{original, renamed})
	if err := cmp.Or(err, readErr); err != nil {
		return err
	}
	was, now := fingerprints(grader.Server(both[0])), fingerprints(grader.Server(both[1]))
	for _, c := range own {
		if at := slices.Index(was, c.Fingerprint); at >= 0 && at < len(now) {
			c.Fingerprint = now[at]
		}
		c.Server = name
		x.Corrections = append(x.Corrections, c)
	}
	return nil
}

func fingerprints(s grading.Server) (all []string) {
	for _, f := range s.AllFindings() {
		all = append(all, f.Fingerprint)
	}
	return all
}
