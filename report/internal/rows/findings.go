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
		return "False hints", "These hints claim less risk than the tool appears to carry, so an assistant may skip a confirmation that its user would want."
	case Lead:
		return "Open questions", "Could these tools do more than their hints say? The evidence is too weak to tell, so these questions accuse nobody and move no grade."
	case Minor:
		return "Missing or overstated hints", "These lower the score a little."
	case Advisory:
		return "Other notes", "These are notes on risk. They do not move the grade."
	case Closed:
		return "Questions closed by a language model", "These hints were in doubt. A language model that passed the survey's exam is sure that they are true, and quotes the words that it went by. " +
			"No person has checked them, so the tools still count as unclear."
	default:
		return "Withdrawn findings", "The survey's publisher checked these and took them back. They count for nothing."
	}
}

// Findings gathers one class from the newest versions.
func (s *Survey) Findings(class Class) (findings []Finding) {
	for _, server := range s.Servers {
		for f := range server.AllFindings() {
			if f.Class() == class {
				findings = append(findings, f)
			}
		}
	}
	return findings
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
	marks := []string{string(f.Severity) + " severity"}
	if f.Closed {
		marks[0] = "closed"
	} else if f.Lead() {
		marks[0] = "question"
	} else if f.Severity == grading.Info {
		marks[0] = "for information"
	}
	if f.Proved() {
		marks = append(marks, "proved")
	}
	return append(marks, f.Review())
}

// Decision tells what the publisher decided about f, or that nobody has.
func (f Finding) Decision() []Fact {
	c := f.Correction
	if c == nil {
		return []Fact{{"Review", "Not reviewed by the survey's publisher"}}
	}
	label := "Confirmed by the survey's publisher"
	if f.Withdrawn() {
		label = "Withdrawn by the survey's publisher"
	} else if c.Decision == facts.Added {
		label = "Added by the survey's publisher"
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
		grounds.add("Its hints say", Claimed(f.Tool.Declared))
		grounds.add("It appears to", Derived(f.Tool))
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
	grounds.add("Evidence", Evidence(f.Tool, evidence, prose, quote))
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

// Predicate is f's message less the tool's name, if that is how it opens. The few words that
// the message quotes from the tool are replaced by their whole sentence.
func (f Finding) Predicate() (rest string, named bool) {
	if f.Tool == nil {
		return f.Message, false
	}
	message := f.Message
	if e, found := f.Cited(); found {
		if opening, ends := strings.CutSuffix(message, `"`+text.Clip(e.Text, maxCited)+`".`); ends {
			message = opening + Quote(Quotation(f.Tool, e))
		}
		if message != f.Message && !strings.HasSuffix(message, ".”") {
			message += "."
		}
	}
	return strings.CutPrefix(message, f.Tool.Name+" ")
}

// maxCited is the length to which grading clips the quotation in a message.
const maxCited = 120

// Cited returns the evidence that f's message quotes, if it quotes a place in the tool.
func (f Finding) Cited() (cited grading.Evidence, found bool) {
	if i := slices.IndexFunc(f.Evidence, func(e grading.Evidence) bool { return e.Text != "" && e.Where != "" }); i >= 0 {
		return f.Evidence[i], true
	}
	return cited, false
}

// Strongest is the best evidence for a tool's effect, if there is any.
func Strongest(t *grading.Tool) []grading.Evidence { return t.Evidence[:min(len(t.Evidence), 1)] }

// Evidence joins evidence into one line. Prose and quote make text safe for the
// format: quote gets the server's own words, and prose the notes on them. Unless t
// is nil, quotations from it are widened to whole sentences.
func Evidence(t *grading.Tool, all []grading.Evidence, prose, quote func(string) string) string {
	var places []string
	notes := map[string][]string{}
	for _, e := range all {
		var out strings.Builder
		switch {
		case e.Source == "model" && e.Where == "" && t != nil:
			out.WriteString("the words")
		case e.Path == "":
			out.WriteString(prose(cmp.Or(e.Where, e.Source)))
		case e.Where == "inputSchema", e.Where == "":
			out.WriteString("parameter " + quote(text.Clip(e.Path, 200)))
		default:
			out.WriteString(prose(e.Where) + " " + quote(text.Clip(e.Path, 200)))
		}
		// A quotation that is only the parameter's name would say it twice.
		if e.Text != "" && e.Text != e.Path && !strings.HasSuffix("."+strings.TrimRight(e.Path, "[]"), "."+e.Text) {
			out.WriteString(" " + quote(Quotation(t, e)))
		}
		// Several rules may have matched words of one sentence, which is then quoted only once.
		place := out.String()
		if !slices.Contains(places, place) {
			places = append(places, place)
		}
		if e.Note != "" && !slices.Contains(notes[place], prose(e.Note)) {
			notes[place] = append(notes[place], prose(e.Note))
		}
	}
	for i, place := range places {
		if len(notes[place]) > 0 {
			places[i] += ": " + strings.Join(notes[place], ", and ")
		}
	}
	return strings.Join(places, "; ")
}

// PlainEvidence is Evidence for a format that needs no escaping.
func PlainEvidence(all []grading.Evidence) string { return Evidence(nil, all, text.Line, Quote) }
