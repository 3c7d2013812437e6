package rows

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
)

// Finding is a finding with what it is about.
type Finding struct {
	*grading.Finding
	Version *Version
	// Tool is nil for a finding on the server as a whole.
	Tool *grading.Tool
}

// AllFindings yields the findings on each tool, then those on the server.
func (v *Version) AllFindings() iter.Seq[Finding] {
	return func(yield func(Finding) bool) {
		for tool, finding := range v.Server.AllFindings() {
			if !yield(Finding{finding, v, tool}) {
				return
			}
		}
	}
}

// Class is the heading under which a finding is shown.
type Class int

// The classes, in the order in which they are shown.
const (
	// Serious findings are under-declarations.
	Serious Class = iota
	// Lead findings are suspicions, to be put as questions.
	Lead
	// Minor findings are the rest of those that move a grade.
	Minor
	Advisory
	// Closed findings are leads that a qualified language model has closed.
	Closed
	Withdrawn
)

// Class says where f belongs.
func (f Finding) Class() Class {
	switch {
	case f.Withdrawn():
		return Withdrawn
	case f.Closed:
		return Closed
	case f.Accusation():
		return Serious
	case f.Lead():
		return Lead
	case f.Advisory:
		return Advisory
	default:
		return Minor
	}
}

// Heading titles the findings of a class, and says what they have in common.
func (c Class) Heading() (heading, note string) {
	switch c {
	case Serious:
		return "Under-declared tools", "These hints claim less risk than the tool appears to carry, so a host may skip a confirmation that its user would want."
	case Lead:
		return "Open questions", "Could these tools do more than their hints say? The evidence is too weak to tell, so these leads accuse nobody and move no grade."
	case Minor:
		return "Missing or overstated hints", "These lower the score a little."
	case Advisory:
		return "Advisories", "These are notes on risk. They do not move the grade."
	case Closed:
		return "Closed leads", "A language model that passed the exam is sure that these hints are true, and quotes the words that it went by. No person has checked them, so the tools stay uncertain."
	default:
		return "Withdrawn findings", "The publisher checked these and took them back. They count for nothing."
	}
}

// Findings gathers one class from the newest versions, the critical ones first.
func (s *Survey) Findings(class Class) []Finding {
	var critical, others []Finding
	for _, server := range s.Servers {
		for f := range server.AllFindings() {
			if f.Class() == class && f.Severity == grading.Critical {
				critical = append(critical, f)
			} else if f.Class() == class {
				others = append(others, f)
			}
		}
	}
	return append(critical, others...)
}

// InFull reports whether findings of the class are each told at length.
func (c Class) InFull() bool { return c != Minor && c != Advisory }

// Review says in a word or two whether a person has checked f.
func (f Finding) Review() string {
	switch {
	case f.Correction == nil:
		return "not reviewed"
	case f.Withdrawn():
		return "withdrawn"
	}
	return "confirmed"
}

// Marks are the words that go with f in a list: how bad it is, whether it was
// proved, and whether it was reviewed.
func (f Finding) Marks() []string {
	marks := []string{string(f.Severity)}
	if f.Closed {
		marks[0] = "closed"
	} else if f.Lead() {
		marks[0] = "question"
	}
	if _, proved := f.Proof(); proved {
		marks = append(marks, "proved")
	}
	return append(marks, f.Review())
}

// Decision tells what the publisher decided about f, or that nobody has.
func (f Finding) Decision() []Fact {
	c := f.Correction
	if c == nil {
		return []Fact{{"Review", "Not reviewed by the publisher"}}
	}
	label := "Confirmed by the publisher"
	if f.Withdrawn() {
		label = "Withdrawn by the publisher"
	} else if c.Decision == facts.Added {
		label = "Added by the publisher"
	}
	if !c.Expires.IsZero() {
		label += " until " + Date(c.Expires)
	}
	decision := factList{{label, text.Line(c.Reason)}}
	decision.add("Maintainer's reply", text.Line(c.Reply))
	return decision
}

// Grounds are what a vendor needs to accept or dispute f. Prose and quote are
// as for Evidence, and have been applied to the values.
func (f Finding) Grounds(prose, quote func(string) string) []Fact {
	var grounds factList
	if f.Tool != nil && f.Class().InFull() {
		grounds.add("Claimed", Claimed(f.Tool.Declared))
		grounds.add("Derived", Derived(f.Tool))
		if description := Excerpt(f.Tool.Source.Description, 400); description != "" {
			grounds.add("Its description", prose(Quote(description)))
		}
	}
	var tools []string
	for _, name := range f.Tools {
		tools = append(tools, quote(Name(name)))
	}
	grounds.add("Tools", tools...)
	evidence, confidence := f.Support()
	if question := f.Ask(); question != "" {
		grounds.add("Question for the maintainer", prose(question))
		grounds.add("Confidence", confidence)
	}
	if proof, proved := f.Proof(); proved {
		grounds.add("Called with", quote(text.Clip(proof.Text, LongestText)))
		grounds.add("What happened", prose(proof.Note))
		evidence = slices.DeleteFunc(slices.Clone(evidence), func(e grading.Evidence) bool { return e == proof })
	}
	grounds.add("Evidence", Evidence(evidence, prose, quote))
	grounds.add("Basis", f.Basis...)
	if life, known := f.Life(); known {
		grounds.add("Versions", prose(life.String()))
	}
	return grounds
}

// Support is the evidence to show with f, and the confidence in it. That a hint
// is missing is no reason to drop a prompt, so a question about such a finding
// is shown with what was derived of the tool.
func (f Finding) Support() (evidence []grading.Evidence, confidence string) {
	derived := slices.ContainsFunc(f.Evidence, func(e grading.Evidence) bool { return e.Where != "annotations" })
	if f.Question == "" || f.Tool == nil || derived {
		return f.Evidence, f.Confidence
	}
	return f.Tool.Evidence, f.Tool.Confidence
}

// Ask is the question that f puts to the maintainer, if it still has one.
func (f Finding) Ask() string {
	if f.Withdrawn() {
		return ""
	}
	return f.Question
}

// Suggestion is the annotation block that would settle f. A finding that only
// asks has none, since a block would be pasted without an answer.
func (f Finding) Suggestion() string {
	if f.Withdrawn() || f.Lead() || f.Question != "" {
		return ""
	}
	return string(f.Fix)
}

// Predicate is f's message less the tool's name, if that is how it opens.
func (f Finding) Predicate() (rest string, named bool) {
	if f.Tool == nil {
		return f.Message, false
	}
	return strings.CutPrefix(f.Message, f.Tool.Name+" ")
}

// Strongest is the best evidence for a tool's effect, if there is any.
func Strongest(t *grading.Tool) []grading.Evidence { return t.Evidence[:min(len(t.Evidence), 1)] }

// Evidence joins evidence into one line. Prose and quote make text safe for the
// format: quote gets the server's own words, and prose the notes on them.
func Evidence(all []grading.Evidence, prose, quote func(string) string) string {
	var out strings.Builder
	for i, e := range all {
		if i > 0 {
			out.WriteString("; ")
		}
		switch {
		case e.Path == "":
			out.WriteString(prose(cmp.Or(e.Where, e.Source)))
		case e.Where == "inputSchema", e.Where == "":
			out.WriteString("parameter " + quote(text.Clip(e.Path, 200)))
		default:
			out.WriteString(prose(e.Where) + " " + quote(text.Clip(e.Path, 200)))
		}
		// A quotation that is only the parameter's name would say it twice.
		if e.Text != "" && e.Text != e.Path && !strings.HasSuffix("."+strings.TrimRight(e.Path, "[]"), "."+e.Text) {
			out.WriteString(" " + quote(Excerpt(e.Text, 300)))
		}
		if e.Note != "" {
			out.WriteString(": " + prose(e.Note))
		}
	}
	return out.String()
}

// PlainEvidence is Evidence for a format that needs no escaping.
func PlainEvidence(all []grading.Evidence) string { return Evidence(all, text.Line, Quote) }
