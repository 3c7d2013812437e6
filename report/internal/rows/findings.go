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

// Finding is a finding together with the version and the tool that it concerns.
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
	// Serious findings are accusations: they say that a hint is false.
	Serious Class = iota
	// Lead findings say that a hint may be false. Reports word them as questions.
	Lead
	// Minor findings are the other findings that affect a grade.
	Minor
	Advisory
	// Closed findings are suspicions that need no decision, because a language model that
	// passed the exam is sure that the hint is true.
	Closed
	Withdrawn
)

// Class returns the class under whose heading f is shown.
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

// Findings returns the findings of one class in the newest version of every server.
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

// InFull reports whether each finding of the class is shown with all its details.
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

// Marks returns the short labels shown beside f in a list: its severity, whether it was
// proved, and whether the publisher has decided on it.
func (f Finding) Marks() []string {
	marks := []string{string(f.Severity) + " severity"}
	switch {
	case f.Closed:
		marks[0] = "closed"
	case f.Lead():
		marks[0] = "question"
	case f.Severity == grading.Info:
		marks[0] = "for information"
	}
	if f.Proved() {
		marks = append(marks, "proved")
	}
	return append(marks, f.Review())
}

// Decision describes the publisher's decision on f, or says that there is none.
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

// Grounds returns the facts that a vendor needs to accept or dispute f. The values are escaped
// with the functions prose and quote, which work as they do for Evidence.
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
		grounds.add("Called with", quote(text.Clip(proof.Text, MaxTextLength)))
		grounds.add("What happened", prose(proof.Note))
		evidence = slices.DeleteFunc(slices.Clone(evidence), func(e grading.Evidence) bool { return e == proof })
	}
	grounds.add("Evidence", Evidence(f.Tool, evidence, prose, quote))
	if life, known := f.Life(); known {
		grounds.add("Versions", prose(life.String()))
	}
	return grounds
}

// Support returns the evidence to show with f, and the confidence in it. If f asks the
// maintainer a question and its only evidence is the hints themselves, Support returns the
// evidence for the tool's effect, which is what the maintainer needs in order to answer.
func (f Finding) Support() (evidence []grading.Evidence, confidence string) {
	derived := slices.ContainsFunc(f.Evidence, func(e grading.Evidence) bool { return e.Where != "annotations" })
	if f.Question == "" || f.Tool == nil || derived {
		return f.Evidence, f.Confidence
	}
	return f.Tool.Evidence, f.Tool.Confidence
}

// Ask returns the question that f puts to the maintainer. A withdrawn finding has none.
func (f Finding) Ask() string {
	if f.Withdrawn() {
		return ""
	}
	return f.Question
}

// Suggestion returns the hints that would resolve f, as JSON. It is empty if f is withdrawn, a
// suspicion or a question, because a maintainer might paste the hints in without checking that
// they are true.
func (f Finding) Suggestion() string {
	if f.Withdrawn() || f.Lead() || f.Question != "" {
		return ""
	}
	return string(f.Fix)
}

// Predicate returns f's message without the tool's name at its start, and reports whether the
// name was there. If the message quotes a few words from the tool, their whole sentence is
// quoted instead.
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

// Strongest returns the best piece of evidence for a tool's effect, as a slice that is empty
// if there is none.
func Strongest(t *grading.Tool) []grading.Evidence { return t.Evidence[:min(len(t.Evidence), 1)] }

// Evidence joins evidence into one line. The functions prose and quote escape text for the
// output format: quote is applied to the server's own words, and prose to our notes on them.
// Unless t is nil, quotations from it are widened to whole sentences.
func Evidence(t *grading.Tool, all []grading.Evidence, prose, quote func(string) string) string {
	var places []string
	var notes [][]string
	for _, e := range all {
		// Several rules may have matched words of one sentence, which is then quoted only once.
		place := placeOf(t, e, prose, quote)
		i := slices.Index(places, place)
		if i < 0 {
			i, places, notes = len(places), append(places, place), append(notes, nil)
		}
		if note := prose(e.Note); e.Note != "" && !slices.Contains(notes[i], note) {
			notes[i] = append(notes[i], note)
		}
	}
	for i := range places {
		if len(notes[i]) > 0 {
			places[i] += ": " + strings.Join(notes[i], ", and ")
		}
	}
	return strings.Join(places, "; ")
}

// placeOf says where in the tool e was found, and quotes it.
func placeOf(t *grading.Tool, e grading.Evidence, prose, quote func(string) string) (place string) {
	switch {
	case e.Source == "model" && e.Where == "" && t != nil:
		place = "the words"
	case e.Path == "":
		place = prose(cmp.Or(e.Where, e.Source))
	case e.Where == "inputSchema", e.Where == "":
		place = "parameter " + quote(text.Clip(e.Path, 200))
	default:
		place = prose(e.Where) + " " + quote(text.Clip(e.Path, 200))
	}
	// The quotation is left out if it only repeats the parameter's name.
	if e.Text == "" || e.Text == e.Path || strings.HasSuffix("."+strings.TrimRight(e.Path, "[]"), "."+e.Text) {
		return place
	}
	return place + " " + quote(Quotation(t, e))
}

// PlainEvidence is Evidence for a format that needs no escaping.
func PlainEvidence(all []grading.Evidence) string { return Evidence(nil, all, text.Line, Quote) }
