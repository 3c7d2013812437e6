package survey

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// Warning is a sentence about one server, which may be under embargo.
type Warning struct {
	Server, Message string
}

// Unapplied warns of the decisions that have no effect on the survey.
func Unapplied(s *grading.Survey) (warnings []Warning) {
	changes := map[string][]grading.Change{}
	for _, change := range s.Changes {
		changes[change.Server] = append(changes[change.Server], change)
	}
	oldest := 0
	for i := range s.Servers {
		if name := s.Servers[i].Name; s.Servers[i].Newest {
			for _, message := range grading.DecisionWarnings(s.Servers[oldest:i+1], changes[name]) {
				warnings = append(warnings, Warning{name, message})
			}
			oldest = i + 1
		}
	}
	return warnings
}

// GradingOptions returns what a run's record contributes to grading. Decisions
// and embargoes expire by the time at which the run started.
func GradingOptions(r *runs.Record) grading.Options {
	o := grading.Options{Corrections: r.Corrections, Opinions: r.Opinions, Embargoes: r.Embargoes, At: r.Started}
	for _, v := range r.Vocabulary {
		o.Vocabulary = append(o.Vocabulary, grading.Vocabulary(v))
	}
	return o
}

// UseCorpus brings a run's record up to date with a corpus: its publisher, and
// its decisions and embargoes on the servers that it names. Other servers keep
// what the run has, so that leaving one out lifts no embargo.
//
// Named is the file that the user gave with --corpus, or empty if c is the run's
// own corpus. A decision that the corpus lacks is dropped only if it was copied
// from that corpus, or from one that the named corpus now stands in for. The
// warnings tell of each decision that only the run held and the corpus overrules.
func UseCorpus(r *runs.Record, c *corpus.Corpus, named string) (warnings []Warning) {
	listed, copied := entryNames(c.Entries), setOf(r.FromOtherCorpus)
	inCorpus := map[decisionSubject]facts.Correction{}
	for _, decision := range c.Corrections {
		inCorpus[subjectOf(decision)] = decision
	}
	var kept []facts.Correction
	for _, old := range r.Corrections {
		runOnly := r.Settings.Corpus == "" && !copied[old]
		switch current, decided := inCorpus[subjectOf(old)]; {
		case !listed[old.Server], !decided && (runOnly || copied[old] && named == ""):
			kept = append(kept, old)
		case !runOnly || current == old:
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
	if named != "" && !sameFolder(named, r.Settings.Path(r.Settings.Corpus)) {
		r.FromOtherCorpus = append(r.FromOtherCorpus, c.Corrections...)
	}
	r.Embargoes = append(slices.DeleteFunc(slices.Clone(r.Embargoes), func(old facts.Embargo) bool { return listed[old.Server] }), c.Embargoes...)
	if c.Publisher != (facts.Publisher{}) {
		r.Publisher = c.Publisher
	}
	return warnings
}

// RunOnly returns the decisions that no corpus has. They were made on a run that
// was not scanned from a corpus, without naming one.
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
		return nil, fmt.Errorf("%w\nnothing was published, because the corpus may have new embargoes; correct it, or name another with --corpus", err)
	}
	r.Embargoes = mergeEmbargoes(r.Embargoes, c.Embargoes)
	return nil, nil
}

func mergeEmbargoes(old, added []facts.Embargo) []facts.Embargo {
	return overlay(old, added, func(e facts.Embargo) facts.Embargo { return e })
}

// MergeOpinions returns one opinion for each tool and model, and prefers an added one to an old one.
func MergeOpinions(old, added []facts.Opinion) []facts.Opinion {
	return overlay(old, added, func(o facts.Opinion) [2]string { return [2]string{o.ToolHash, o.Model} })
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
