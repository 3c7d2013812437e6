package survey

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// Warning is a message for the user. It names the server that it concerns, so that it can be
// withheld if that server is under embargo.
type Warning struct {
	Server, Message string
}

// GradingOptions returns what a run's record contributes to grading. Decisions
// and embargoes expire by the time at which the run started.
func GradingOptions(r *runs.Record) grading.Options {
	o := grading.Options{Corrections: r.Corrections, Opinions: r.Opinions, Exams: r.Exams, Embargoes: r.Embargoes, Draw: r.Draw, At: r.Started}
	for _, v := range r.Vocabulary {
		o.Vocabulary = append(o.Vocabulary, grading.Vocabulary(v))
	}
	return o
}

// UseCorpus brings a run's record up to date with a corpus: its publisher, and its decisions
// and embargoes on the servers that it lists. Other servers keep what the run has, so that
// leaving one out lifts no embargo.
//
// named is the file that the user gave with --corpus. It is empty if c is the corpus that the
// run was scanned from.
//
// A decision that the run has and the corpus lacks is usually taken to have been deleted from
// the corpus. It is kept if no corpus ever had it, or if it came from another corpus and named
// is empty. The warnings list the decisions that only the run held and that the corpus
// overrules.
func UseCorpus(r *runs.Record, c *corpus.Corpus, named string) (warnings []Warning) {
	listed, copied := entryNames(c.Entries), setOf(r.FromOtherCorpus)
	inCorpus := map[decisionSubject]facts.Correction{}
	for _, decision := range c.Corrections {
		inCorpus[subjectOf(decision)] = decision
	}
	var kept []facts.Correction
	for _, old := range r.Corrections {
		runOnly := r.Settings.Corpus == "" && !copied[old]
		// A decision that was copied from another corpus was never in the run's own, so its
		// absence there does not mean that it was deleted.
		neverInCorpus := runOnly || copied[old] && named == ""
		switch current, decided := inCorpus[subjectOf(old)]; {
		case !listed[old.Server], !decided && neverInCorpus:
			kept = append(kept, old)
		case !runOnly || current == old:
			// The corpus has replaced, deleted or taken over the run's copy.
		case copied[current]:
			// The run changed its copy of this decision, and the corpus has not changed since.
			kept = append(kept, old)
		default:
			warnings = append(warnings, Warning{old.Server, fmt.Sprintf(
				"the corpus has its own decision on %q of %q, which replaces the one that only the run held (%s: %s)", old.Tool, old.Server, old.Decision, old.Reason)})
		}
	}
	r.Corrections = overlay(c.Corrections, kept, subjectOf)

	isKept := setOf(kept)
	r.FromOtherCorpus = slices.DeleteFunc(slices.Clone(r.FromOtherCorpus), func(old facts.Correction) bool { return !isKept[old] })
	if named != "" && !SamePath(named, r.Settings.Path(r.Settings.Corpus)) {
		r.FromOtherCorpus = append(r.FromOtherCorpus, c.Corrections...)
	}
	useEmbargoes(r, c.Embargoes, listed)
	if c.Publisher != (facts.Publisher{}) {
		r.Publisher = c.Publisher
	}
	return warnings
}

// numberSuffix is what grade adds to the name of a capture that has the same name and version as another.
var numberSuffix = regexp.MustCompile(` \(\d+\)$`)

// useEmbargoes replaces the run's embargoes on the listed servers. An embargo on "git" also
// covers duplicates that were renamed, such as "git (2)".
func useEmbargoes(r *runs.Record, embargoes []facts.Embargo, listed map[string]bool) {
	entryOf := func(server string) string {
		if listed[server] {
			return server
		}
		return numberSuffix.ReplaceAllString(server, "")
	}
	numbered := map[string][]string{}
	for _, capture := range r.Captured {
		if entry := entryOf(capture.Server); entry != capture.Server {
			numbered[entry] = append(numbered[entry], capture.Server)
		}
	}
	r.Embargoes = slices.DeleteFunc(slices.Clone(r.Embargoes), func(old facts.Embargo) bool { return listed[entryOf(old.Server)] })
	for _, e := range embargoes {
		r.Embargoes = append(r.Embargoes, e)
		for _, name := range numbered[e.Server] {
			r.Embargoes = append(r.Embargoes, facts.Embargo{Server: name, Until: e.Until})
		}
	}
}

// RunOnly returns the decisions that only the run holds. They exist if the run was not scanned
// from a corpus and triage was not given one with --corpus.
func RunOnly(r *runs.Record) []facts.Correction {
	if r.Settings.Corpus != "" {
		return nil
	}
	copied := setOf(r.FromOtherCorpus)
	return slices.DeleteFunc(slices.Clone(r.Corrections), func(c facts.Correction) bool { return copied[c] })
}

// addNewEmbargoes adds the embargoes that the run's own corpus has now. It lifts
// none, and it only warns if that file has gone, as when a run has been copied elsewhere.
func addNewEmbargoes(r *runs.Record) ([]Warning, error) {
	if r.Settings.Corpus == "" {
		return nil, nil
	}
	file := r.Settings.Path(r.Settings.Corpus)
	c, err := corpus.Load(file, corpus.Options{DecisionsOnly: true})
	if errors.Is(err, fs.ErrNotExist) {
		return []Warning{{Message: file + ", which the run was scanned from, is not there, so any embargo added since the scan is unknown; name the corpus with --corpus"}}, nil
	} else if err != nil {
		return nil, fmt.Errorf("%w\nnothing was published and no notice was written, because the corpus may have new embargoes; correct it, or name another with --corpus", err)
	}
	r.Embargoes = mergeEmbargoes(r.Embargoes, c.Embargoes)
	return nil, nil
}

func mergeEmbargoes(old, added []facts.Embargo) []facts.Embargo {
	return overlay(old, added, func(e facts.Embargo) facts.Embargo { return e })
}

// decisionSubject is what a decision is about. A run keeps one decision for each.
type decisionSubject struct{ server, fingerprint, toolHash string }

func subjectOf(c facts.Correction) decisionSubject {
	return decisionSubject{c.Server, c.Fingerprint, c.ToolHash}
}

func setOf[T comparable](items []T) map[T]bool {
	set := map[T]bool{}
	for _, item := range items {
		set[item] = true
	}
	return set
}
