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

// Merge joins the shards of one scan. Gaps describes those that are missing or
// unfinished, which the caller may accept or not.
func Merge(paths []string) (merged *Inputs, gaps []string, err error) {
	shards := make([]*runs.Run, len(paths))
	for i, path := range paths {
		if shards[i], err = runs.Open(path); err != nil {
			return nil, nil, err
		}
	}
	first := shards[0]
	_, count := splitShard(first.Shard)
	have := map[int]*runs.Run{}
	for _, run := range shards {
		index, of := splitShard(run.Shard)
		switch {
		case run.CorpusHash == "":
			return nil, nil, fmt.Errorf("%s was not scanned from a corpus; to combine any runs, use grade --out", run.Dir)
		case run.CorpusHash != first.CorpusHash:
			return nil, nil, fmt.Errorf("%s and %s are scans of different corpora; scan every shard from the same file", first.Dir, run.Dir)
		case !slices.Equal(run.Settings.Only, first.Settings.Only) || !slices.Equal(run.Settings.Tags, first.Settings.Tags) || !slices.Equal(run.Vocabulary, first.Vocabulary):
			return nil, nil, fmt.Errorf("%s and %s differ in --only, --tag or --vocabulary; give every shard the same ones", first.Dir, run.Dir)
		case of != count:
			return nil, nil, fmt.Errorf("%s is one of %d shards and %s one of %d; give every shard the same N in --shard I/N", first.Dir, count, run.Dir, of)
		case have[index] != nil:
			return nil, nil, fmt.Errorf("%s and %s are both shard %d/%d; name each shard once", have[index].Dir, run.Dir, index, of)
		}
		have[index] = run
	}

	var parts []*Inputs
	for index := range count {
		if have[index] == nil {
			gaps = append(gaps, fmt.Sprintf("shard %d/%d is missing", index, count))
			continue
		}
		shard, err := FromRun(have[index])
		if err != nil {
			return nil, nil, err
		}
		if shard.Unfinished() || slices.ContainsFunc(shard.Captures, func(m *manifest.Manifest) bool { return m.Status == manifest.Cancelled }) {
			gaps = append(gaps, fmt.Sprintf("shard %d/%d was interrupted", index, count))
		}
		parts = append(parts, shard)
	}
	merged = combine(parts)
	merged.Scanner, merged.CorpusHash, merged.Settings = first.Scanner, first.CorpusHash, first.Settings
	// Shards are one scan of one corpus, which began when the first of them did.
	merged.FromOtherCorpus = nil
	for _, part := range parts {
		merged.FromOtherCorpus = append(merged.FromOtherCorpus, part.FromOtherCorpus...)
		if part.Started.Before(merged.Started) {
			merged.Started = part.Started
		}
	}
	return merged, gaps, nil
}

// splitShard takes a whole scan for the one shard of one.
func splitShard(shard string) (index, count int) {
	if _, err := fmt.Sscanf(shard, "%d/%d", &index, &count); err != nil {
		return 0, 1
	}
	return index, count
}

// combine is the one way in which runs, and manifests beside them, become one
// survey. The survey is dated, and its decisions expire, by the start of the newest run.
func combine(parts []*Inputs) *Inputs {
	in := &Inputs{}
	for _, part := range parts {
		in.Captures = append(in.Captures, part.Captures...)
		in.Previous = append(in.Previous, part.Previous...)
		in.LeftOut = append(in.LeftOut, part.LeftOut...)
		in.Compared = append(in.Compared, part.Compared...)
		in.Settled = append(in.Settled, part.Settled...)
		in.FirstCaptured = append(in.FirstCaptured, part.FirstCaptured...)
	}
	oldestFirst := slices.SortedStableFunc(slices.Values(parts), func(a, b *Inputs) int { return a.Started.Compare(b.Started) })
	seenIn := map[string]int{}
	for _, part := range oldestFirst {
		in.Started = part.Started
		// The result has no corpus of its own, so every corpus is another one.
		if part.Settings.Corpus != "" {
			in.FromOtherCorpus = append(in.FromOtherCorpus, part.Corrections...)
		} else {
			in.FromOtherCorpus = append(in.FromOtherCorpus, part.FromOtherCorpus...)
		}
		if part.Finished.After(in.Finished) {
			in.Finished = part.Finished
		}
		in.addJudgements(&part.Record)
		for name := range byServer(part.Captures) {
			// What one part recalled of a server does not fit another part's captures of it.
			if seenIn[name]++; len(in.Compared) > 0 && (len(part.Compared) == 0 || seenIn[name] > 1) {
				in.Settled, in.FirstCaptured = append(in.Settled, name), append(in.FirstCaptured, name)
			}
		}
	}
	in.dropRepeats()
	return in
}

// addJudgements takes in all that a run knows besides its captures. Where two
// runs decided one finding differently, the one that is added later stands.
func (in *Inputs) addJudgements(r *runs.Record) {
	in.Corrections = overlay(in.Corrections, r.Corrections, subjectOf)
	in.Opinions = MergeOpinions(in.Opinions, r.Opinions)
	in.Embargoes = mergeEmbargoes(in.Embargoes, r.Embargoes)
	in.Vocabulary = overlay(in.Vocabulary, r.Vocabulary, func(v runs.Vocabulary) string { return v.TOML })
	in.Publisher = cmp.Or(r.Publisher, in.Publisher)
}

// overlay returns the items of both lists, less those of below whose key is also above.
func overlay[T any, K comparable](below, above []T, key func(T) K) []T {
	covered := map[K]bool{}
	for _, item := range above {
		covered[key(item)] = true
	}
	return append(slices.DeleteFunc(slices.Clone(below), func(item T) bool { return covered[key(item)] }), above...)
}

// dropRepeats removes what several parts said alike.
func (in *Inputs) dropRepeats() {
	scanned := byServer(in.Captures)
	in.LeftOut = slices.DeleteFunc(in.LeftOut, func(name string) bool { return scanned[name] != nil })
	for _, names := range []*[]string{&in.LeftOut, &in.Compared, &in.Settled, &in.FirstCaptured} {
		slices.Sort(*names)
		*names = slices.Compact(*names)
	}
	order := func(a, b *manifest.Manifest) int {
		return cmp.Or(strings.Compare(a.FileName(), b.FileName()), cmp.Compare(a.Status, b.Status))
	}
	slices.SortStableFunc(in.Previous, order)
	in.Previous = slices.CompactFunc(in.Previous, func(a, b *manifest.Manifest) bool { return order(a, b) == 0 })
}

// tellApart keeps captures of one name as versions of one server, and numbers
// those that share a version too, so that each has its own row and file.
func (in *Inputs) tellApart() error {
	rows, files := map[[2]string]bool{}, map[string]int{}
	for _, m := range in.Captures {
		name := m.Server
		for n := 2; rows[[2]string{name, m.Version}]; n++ {
			name = fmt.Sprintf("%s (%d)", m.Server, n)
		}
		if name != m.Server {
			if err := in.rename(m, name); err != nil {
				return err
			}
		}
		rows[[2]string{name, m.Version}] = true
		files[name]++
	}
	for _, m := range in.Captures {
		if files[m.Server] > 1 {
			m.Origin.Requested = m.Version
		}
	}
	return nil
}

// rename gives a capture another name, under which its embargo and corrections still hold.
func (in *Inputs) rename(m *manifest.Manifest, name string) error {
	original := *m
	m.Server, in.Settled = name, append(in.Settled, name)
	for _, e := range in.Embargoes {
		if e.Server == original.Server {
			in.Embargoes = append(in.Embargoes, facts.Embargo{Server: name, Until: e.Until})
		}
	}
	own := slices.DeleteFunc(slices.Clone(in.Corrections), func(c facts.Correction) bool { return c.Server != original.Server })
	if len(own) == 0 {
		return nil
	}
	// A fingerprint depends on the server's name, so the findings are paired under both names.
	grader, err := (&Inputs{Record: runs.Record{Vocabulary: in.Vocabulary, Opinions: in.Opinions}}).Grader()
	if err != nil {
		return err
	}
	was, now := fingerprints(grader.Server(&original)), fingerprints(grader.Server(m))
	for _, c := range own {
		if at := slices.Index(was, c.Fingerprint); at >= 0 && at < len(now) {
			c.Fingerprint = now[at]
		}
		c.Server = name
		in.Corrections = append(in.Corrections, c)
	}
	return nil
}

func fingerprints(s grading.Server) (all []string) {
	for _, f := range s.AllFindings() {
		all = append(all, f.Fingerprint)
	}
	return all
}
