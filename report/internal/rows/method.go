package rows

import (
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// Section is one part of the method, in plain text.
type Section struct {
	Heading    string
	Paragraphs []string
	// Terms follow the paragraphs.
	Terms []Fact
}

// Method explains how the survey was made and how far it can be trusted.
func (s *Survey) Method() []Section {
	return []Section{
		{Heading: "This run", Terms: s.runFacts()},
		{Heading: "What was checked", Paragraphs: []string{
			"Each server's list of tools was recorded. " + s.calls() + " What a tool does (its effect) and how far it can go (its reach) " +
				"were worked out from its name, description and input schema, without sight of its hints, and then compared with the hints. " +
				"A tool with several modes is judged by its most harmful one. Each conclusion says how strong its evidence is, and weak evidence neither confirms nor disputes a hint.",
			"Where the specification and the vendors disagree, either answer counts as honest: destructiveHint on a tool that modifies or sends, " +
				"and openWorldHint on a tool that talks to one configured service. idempotentHint is recorded and never graded.",
		}, Terms: []Fact{
			{"Effect", "read, additive, send (a message or payment that cannot be recalled), modify (changes in place), " +
				"destructive (deletes or overwrites), execute (runs what the caller supplies) or unknown."},
			{"Reach", "open (the caller picks the destination), service (one configured service), closed or unknown."},
		}},
		{Heading: "Sources of evidence", Paragraphs: []string{"Each finding names the sources of evidence that it rests on. Sources that agree can show a hint to be false."}, Terms: []Fact{
			{"rules", "Named rules over the name, description and schema. Alone, they call a hint false only where the tool plainly states the act."},
			{"model", "A small statistical model over the same text. Alone, it raises a question."},
			{"opinion", "A language model's answer, with a quotation from the tool. Alone, it raises a question or casts doubt on a finding. " +
				"If the model is sure and has passed mcpsurvey's exam, a set of invented tools that are hard to judge, it can also close a question."},
			{"code", "A language model's answer that quotes a line of the tool's own code. Alone, it raises a question. " +
				"If the model is sure and has passed the exam, including its questions on code, it can show a hint to be false."},
			{"observed", "The tool was called in a sealed sandbox and seen to do it, twice. Seeing nothing proves nothing."},
			{"publisher", "A person's decision, which settles it."},
		}},
		{Heading: "A tool's result", Paragraphs: []string{"A tool gets the first result that applies."}, Terms: []Fact{
			{"False hint", "Its hints claim less risk than it appears to carry, such as read-only on a tool that deletes. Scores 0."},
			{"Missing hint", "It gives neither a read-only nor a destructive hint, which scores 0.75. Or it only leaves out a hint whose default is already true of it, which scores 0.95."},
			{"Overstated hint", "Its hints claim more risk than it appears to carry. Scores 0.85."},
			{"Unclear", "It gives hints, but the evidence is too weak to confirm or dispute them. Left out of the score."},
			{"Matching hints", "Its hints agree with what it appears to do. Scores 1."},
		}},
		{Heading: "Scoring", Paragraphs: []string{Caveat}, Terms: []Fact{
			{"Score", "The mean over the server's tools that are not unclear, shown rounded down."},
			{"Grade", "A from 0.95, B from 0.85, C from 0.70, D from 0.55, otherwise F. A false hint caps the grade at B, and a critical one at C. A server that gives no hints earns a C."},
			{"No grade", "The survey could not get the server's whole list of tools, the server has no tools, or more than half of them are unclear. " +
				"Where only confirmed findings count, a server with an unchecked finding of a false hint is under review, and has no grade either."},
			{"Rank", RankOrder + " Equals share a rank. " + Basis},
			{"Listed apart", "A server is unlabelled if most of its tools give no hint, and provisional if its list shows signs of being short. It keeps its grade and has no rank."},
			{"Severity", "Critical for a confident read-only claim on a tool that destroys or executes, high for other false hints, and low for missing and overstated hints."},
			{"Open questions", "Questions for a person, where the evidence casts doubt on a hint but is too weak to call it false. The tool is unclear, and the grade does not move."},
			{"Other notes", "Notes on risk that never move a grade."},
			{"Proved", "The tool was called in a sealed sandbox, and was twice seen to do what its hint denies."},
			{"Review", "The survey's publisher may confirm, withdraw or add a finding after checking it. A withdrawn finding counts for nothing, stays visible, and returns if the tool changes."},
		}},
		{Heading: "Rules", Terms: s.ruleFacts()},
		{Heading: "Beside the grade", Terms: []Fact{
			{"Hints given", "All, if every tool gives the read-only, destructive and open-world hints. The basics, if every tool gives one of the first two. " +
				"Gaps, if some tool gives neither. Servers that listed no tools are left out of the figures on hints."},
			{"False per 100", "The tools with a false hint among each hundred that the server lists."},
			{"Vendor", "Who publishes a server. Unless the survey's publisher has named the vendor, it is the owner of the repository, package scope or address that the server gives. " + VendorNote},
			{"Directory rules", "Whether the tools would meet what OpenAI's and Anthropic's directories ask of hints and titles. They ask more than honesty does. This is a reading of their published rules, not their decision."},
		}},
		{Heading: "Limits", Paragraphs: []string{
			"The survey mostly reads what servers say. A tool that hides what it does, or does less than its description suggests, is judged on its words. " +
				"Findings from text can be wrong, so each one quotes its evidence; none is a claim about anyone's intent.",
			"A server may list other tools under other credentials, settings or versions. A server that could not be examined may have failed because of the survey's setup, which says nothing of its quality. " +
				s.selection(),
			"To dispute a finding, send the publisher its fingerprint and its tool's hash. Both are in the finding's details.",
		}},
		{Heading: "Names in the data files", Paragraphs: []string{"The downloads and mcpsurvey's commands use these names."}, Terms: []Fact{
			{"False hint", "under-declared"}, {"Missing hint", "undeclared"}, {"Overstated hint", "over-declared"}, {"Unclear", "uncertain"}, {"Matching hints", "consistent"},
			{"Open question", "lead"}, {"Other note", "advisory"}, {"Examined", "captured"}, {"Provisional", "maybe-partial"},
			{"Hints given", "coverage, which is pass for all, warn for the basics and fail for gaps"},
		}},
	}
}

func (s *Survey) selection() string {
	if s.Run.Sample.Size > 0 {
		return "The servers are a random sample of the publisher's list, and speak only for that list."
	}
	return "The servers are the publisher's selection, not a random sample."
}

func (s *Survey) calls() string {
	if s.Totals.Observed.Called == 0 {
		return "No tool was called."
	}
	return "Some tools were also called in a sealed sandbox with no network. That can prove a hint false, and never proves one true."
}

func (s *Survey) runFacts() []Fact {
	moment := func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return t.UTC().Format("2 January 2006, 15:04 UTC")
	}
	var facts factList
	facts.add("Publisher", text.Line(s.Publisher.Name))
	facts.add("Contact", text.Line(s.Publisher.Contact))
	facts.add("Run", text.Line(s.Run.ID))
	facts.add("Started", moment(s.Run.Started))
	facts.add("Finished", moment(s.Run.Finished))
	facts.add("Shard", text.Line(s.Run.Shard))
	facts.add("Version of mcpsurvey", text.Line(s.Run.Scanner))
	facts.add("Ruleset", s.Ruleset)
	for _, exam := range s.Exams {
		facts.add("Language model", text.Line(exam.Summary()))
	}
	facts.add("Test calls", s.Totals.Observed.String())
	facts.add("Surveyed", text.Plural(len(s.Versions), "version")+" of "+text.Plural(len(s.Servers), "server"))
	return facts
}

func (s *Survey) ruleFacts() []Fact {
	var facts factList
	for _, rule := range s.Rules {
		if rule.Group == "advisory" {
			rule.Title += " (moves no grade)"
		}
		facts.add(rule.ID, rule.Title+".")
	}
	return facts
}
