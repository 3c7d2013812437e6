package grading

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// Complete fills in a finding's fingerprint and the fields that follow from its rule. key
// distinguishes the finding from others of the same rule on that server. Baselines and
// decisions store fingerprints, so the way that they are computed must never change.
func (f Finding) Complete(server, key string) Finding {
	rule, _ := RuleByID(f.Rule)
	f.Severity, f.Confidence = cmp.Or(f.Severity, rule.Severity), cmp.Or(f.Confidence, "high")
	f.Advisory, f.References = rule.Group == "advisory", rule.References
	f.Fingerprint = fingerprint(server, key, f.Rule)
	if f.Evidence == nil {
		f.Evidence = []Evidence{}
	}
	if f.Basis == nil {
		f.Basis = rulesAlone
	}
	return f
}

// rulesAlone is the basis of most findings. They share this one slice to save memory.
var rulesAlone = []string{evidence.Rules.String()}

func fingerprint(server, key, rule string) string {
	return text.ShortHash(fmt.Sprintf("%d:%s%d:%s%s", len(server), server, len(key), key, rule), 8)
}

// Accusation reports whether the finding says that a hint understates its tool.
func (f *Finding) Accusation() bool {
	return slices.ContainsFunc(accusations, func(r *gradingRule) bool { return r.ID == f.Rule })
}

// Lead reports whether the finding is a suspicion, too weak to be an accusation.
func (f *Finding) Lead() bool { return f.Rule == suspectedHint.ID }

// Open reports whether the finding is an accusation or a suspicion that awaits the publisher's
// decision.
func (f *Finding) Open() bool {
	return (f.Accusation() || f.Lead()) && f.Correction == nil && !f.Closed
}

// AllFindings yields each of the server's findings with its tool. Findings about the server as
// a whole come last, with a nil tool.
func (s *Server) AllFindings() iter.Seq2[*Tool, *Finding] {
	return func(yield func(*Tool, *Finding) bool) {
		for i := range s.Tools {
			for j := range s.Tools[i].Findings {
				if !yield(&s.Tools[i], &s.Tools[i].Findings[j]) {
					return
				}
			}
		}
		for i := range s.Findings {
			if !yield(nil, &s.Findings[i]) {
				return
			}
		}
	}
}

// Scored reports whether the finding bears on the grade, and so can fail a gate.
func (f *Finding) Scored() bool {
	return !f.Advisory && !f.Withdrawn()
}
