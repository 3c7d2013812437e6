package rows

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
)

// A Case is a server that has false hints.
type Case struct {
	*Server
	// Accusations are the server's findings of a false hint, sorted by byGravity.
	Accusations []Finding
	// Copies counts the other servers with false hints whose tools are nearly the same.
	// Only WorstCases sets it.
	Copies int
}

// Worst returns the case's first accusation, which is the one that the front page shows.
func (c Case) Worst() Finding { return c.Accusations[0] }

// CopiesNote mentions the servers that WorstCases left out in favour of this one. It may be empty.
func (c Case) CopiesNote() string {
	if c.Copies == 0 {
		return ""
	}
	return "False hints were also found in " + text.Plural(c.Copies, "other server") + " with nearly the same tools."
}

// CasesNote is the sentence printed above the list from WorstCases.
const CasesNote = "Findings that a test call proved come first, then those that a person confirmed, and then those that could do the most harm."

// Cases lists every server whose newest version has a false hint, in the order that CasesNote gives.
func (s *Survey) Cases() (cases []Case) {
	for _, server := range s.Servers {
		c := Case{Server: server}
		for f := range server.AllFindings() {
			if f.Class() == Serious && f.Tool != nil {
				c.Accusations = append(c.Accusations, f)
			}
		}
		if slices.SortStableFunc(c.Accusations, byGravity); len(c.Accusations) > 0 {
			cases = append(cases, c)
		}
	}
	slices.SortStableFunc(cases, func(a, b Case) int {
		return cmp.Or(byGravity(a.Worst(), b.Worst()), cmp.Compare(len(b.Accusations), len(a.Accusations)))
	})
	return cases
}

// WorstCases returns the first few of Cases. It keeps only one of the servers with nearly
// identical tools, so that copies of one template cannot fill the list.
func (s *Survey) WorstCases() (worst []Case) {
	const maxCases = 8
	for _, c := range s.Cases() {
		if i := slices.IndexFunc(worst, func(shown Case) bool { return c.Family != "" && shown.Family == c.Family }); i >= 0 {
			worst[i].Copies++
		} else if len(worst) < maxCases {
			worst = append(worst, c)
		}
	}
	return worst
}

// byGravity orders findings for display. Proved findings come first, then those that the
// publisher decided on, then those that could do more harm.
func byGravity(a, b Finding) int {
	first := func(a, b bool) int { return cmp.Compare(btoi(b), btoi(a)) }
	return cmp.Or(
		first(a.Proved(), b.Proved()),
		first(a.Correction != nil, b.Correction != nil),
		first(a.Severity == grading.Critical, b.Severity == grading.Critical),
		first(a.Rule == "write-as-readonly", b.Rule == "write-as-readonly"))
}

func btoi(set bool) int {
	if set {
		return 1
	}
	return 0
}

// Account explains an accusation to a reader who is new to the subject: what the hint says,
// and the evidence against it. The labels and values are untrusted plain text.
func (f Finding) Account() []Fact {
	facts := []Fact{{"Its hint says", "This tool " + denials[f.Rule] + "."}}
	if label, words, found := f.ownWords(); found {
		facts = append(facts, Fact{label, words})
	}
	if proof, proved := f.Proof(); proved {
		facts = append(facts, Fact{"In a test", "When the tool was called in a sealed sandbox, " + proof.Note + "."})
	} else {
		facts = append(facts, Fact{"So it appears to", f.act() + "."})
	}
	return append(facts, f.Decision()...)
}

// Brief is a form of Account in one or two sentences. It is written to follow the tool's name.
func (f Finding) Brief() string {
	brief := "claims that it " + denials[f.Rule] + ", but "
	if proof, proved := f.Proof(); proved {
		return brief + "in a test " + proof.Note + "."
	}
	brief += "it appears to " + f.act() + "."
	if label, words, found := f.ownWords(); found {
		brief += " " + label + ": " + words
	}
	return brief
}

// denials maps the rule of each accusation to what the false hint promises.
var denials = map[string]string{
	"write-as-readonly": "only reads", "destructive-unflagged": "destroys nothing", "open-world-denied": "stays off the open internet",
}

// act is what an accused tool appears to do, in words that can follow "it appears to".
func (f Finding) act() string {
	switch effect := f.Tool.Effect; {
	case f.Rule == "open-world-denied":
		return reachWords["open"]
	case f.Rule == "destructive-unflagged" && effect != "execute":
		return effectWords["destructive"]
	case effect == "read", effect == "unknown":
		return effectWords["modify"]
	default:
		return effectWords[effect]
	}
}

// ownWords quotes the part of the tool that contradicts its hint, with a label that says which
// part it is.
func (f Finding) ownWords() (label, words string, found bool) {
	e, found := f.Quoted()
	switch e.Path {
	case "":
		label = "Its own " + e.Where + " says"
	case e.Text:
		label = "It takes the input"
	default:
		label = "Its input " + Quote(Name(e.Path)) + " says"
	}
	return label, Quote(Quotation(f.Tool, e)), found
}

// Quoted returns the strongest evidence for f that quotes the tool's own text. A description is
// preferred to a name, since it says more.
func (f Finding) Quoted() (best grading.Evidence, found bool) {
	for _, e := range f.Evidence {
		quotesTool := e.Text != "" && slices.Contains([]string{"name", "title", "description", "inputSchema"}, e.Where)
		if quotesTool && (!found || best.Where == "name" && e.Where == "description") {
			best, found = e, true
		}
	}
	return best, found
}

// FrontPageEvidence returns copies of the few pieces of f's evidence that a survey's overview
// can show.
func (f Finding) FrontPageEvidence() (kept []grading.Evidence) {
	proof, _ := f.Proof()
	cited, _ := f.Cited()
	quoted, _ := f.Quoted()
	for _, e := range f.Evidence {
		if e == proof || e == cited || e == quoted {
			e.Path, e.Text = strings.Clone(e.Path), strings.Clone(e.Text)
			kept = append(kept, e)
		}
	}
	return kept
}

// KnownVendor returns who publishes v, or an empty string if that is unknown. For an unknown
// vendor, grading fills v.Vendor with the name of the package or entry.
func (v *Version) KnownVendor() string {
	if origin := v.Capture.Origin; origin.Vendor == "" && (v.Vendor == text.Line(v.Name) || v.Vendor == origin.Package) {
		return ""
	}
	return v.Vendor
}

// VendorNote is printed wherever a reader might assume that a server comes from the company in
// its name.
const VendorNote = "A server that is named after a product is often not from that product's maker. The vendor shown is usually the one that the server itself names."

// Byline is a sentence on who publishes v. It names the package too, because a vendor is mostly
// worked out from the repository that a package claims as its own.
func (v *Version) Byline() string {
	origin, vendor := v.Capture.Origin, v.KnownVendor()
	switch pkg := "the " + origin.Kind + " package " + Name(origin.Package); {
	case vendor != "" && origin.Package != "":
		return "Published by " + vendor + ", as " + pkg + "."
	case vendor != "":
		return "Published by " + vendor + "."
	case origin.Package != "":
		return "Published as " + pkg + ", whose vendor is not known."
	}
	return "Its vendor is not known."
}
