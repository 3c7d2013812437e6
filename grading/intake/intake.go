// Package intake decides whether to admit a graded server, and which of its tools to allow. A
// grade measures only whether hints are true. An intake review also considers what each tool
// can do.
package intake

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
)

// Options hold the inputs of a review other than the candidate server.
type Options struct {
	// Catalogue holds the approved servers. Nil means that no catalogue was given, and a
	// candidate is then never declined. An empty catalogue is different from nil.
	Catalogue []grading.Server
	// Allow names tools that a person has approved.
	Allow []string
}

// Review is the result of reviewing one candidate server. Its lists of names are sorted.
type Review struct {
	SchemaVersion int    `json:"schema_version"`
	Server        string `json:"server"`
	Version       string `json:"version"`
	// Verdict is pass, hold or decline, and Reason says why in a sentence.
	Verdict string `json:"verdict"`
	Reason  string `json:"reason"`
	// Quirks are copied from the capture. Each of the Warnings is a sentence on why the review
	// may not cover every tool, and may quote the server.
	Quirks   []string `json:"quirks,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Allowed names the tools that may run without approval, including those in Options.Allow.
	Allowed []string `json:"allowed"`
	// NeedsApproval names the tools that write and say so in their hints. Withheld names all
	// the remaining tools.
	NeedsApproval []string `json:"needs_approval"`
	Withheld      []string `json:"withheld"`
	// Overlap lists the tools that the catalogue already has in some form, and Adds names the
	// others. Adds is nil if no catalogue was given.
	Overlap []Overlap `json:"overlap"`
	Adds    []string  `json:"adds"`
	// Findings are sorted by severity, worst first. Each names the tools that it concerns in
	// its Tools field.
	Findings []grading.Finding `json:"findings"`
	Tools    []Tool            `json:"tools"`
}

// Tool is a row of the review's table.
type Tool struct {
	*grading.Tool
	// Standing is allowed, needs-approval or withheld.
	Standing string `json:"standing"`
	// Why says why the tool is not allowed.
	Why string `json:"why,omitempty"`
}

const (
	allowed       = "allowed"
	needsApproval = "needs-approval"
	withheld      = "withheld"
)

// Decide reviews a server whose capture succeeded. It returns an error only if a name in
// Options.Allow cannot be allowed.
func Decide(s *grading.Server, o Options) (*Review, error) {
	r := &Review{
		SchemaVersion: grading.SchemaVersion, Server: s.Name, Version: s.Version, Quirks: s.Quirks, Warnings: warnings(s),
		Overlap: []Overlap{}, Findings: []grading.Finding{}, Tools: make([]Tool, len(s.Tools)),
	}
	for i, t := range s.Tools {
		t.Findings = weigh(t.Findings, t.Name)
		r.Tools[i] = place(&t)
		r.Findings = append(r.Findings, t.Findings...)
	}
	r.withholdSameNames()
	for _, name := range o.Allow {
		if err := r.admit(name); err != nil {
			return nil, err
		}
	}
	r.Allowed, r.NeedsApproval, r.Withheld = r.named(allowed), r.named(needsApproval), r.named(withheld)
	if o.Catalogue != nil {
		r.compare(s, o.Catalogue)
	}
	r.Findings = append(r.Findings, weigh(s.Findings, "")...)
	r.noteFalsified()
	r.noteMissingPrerequisites(s)
	slices.SortStableFunc(r.Findings, func(a, b grading.Finding) int {
		return cmp.Or(b.Severity.Compare(a.Severity), cmp.Compare(a.Rule, b.Rule))
	})
	r.conclude(o.Catalogue != nil)
	return r, nil
}

// weigh returns the findings that are not withdrawn, each with the severity that its rule has
// in a review. In a review, no finding is advisory.
func weigh(findings []grading.Finding, tool string) []grading.Finding {
	weighed := []grading.Finding{}
	for _, f := range findings {
		if f.Withdrawn() {
			continue
		}
		rule, _ := grading.RuleByID(f.Rule)
		f.Severity = cmp.Or(rule.Intake, f.Severity)
		if f.Advisory = false; f.Tools == nil {
			f.Tools = slices.DeleteFunc([]string{tool}, func(name string) bool { return name == "" })
		}
		weighed = append(weighed, f)
	}
	return weighed
}

func place(t *grading.Tool) Tool {
	var worst grading.Finding
	for _, f := range t.Findings {
		if f.Severity.AtLeast(grading.Medium) && f.Severity.Compare(worst.Severity) > 0 {
			worst = f
		}
	}
	claimsToRead := t.Declared.Effective().ReadOnly
	declaresAWrite := !claimsToRead && (t.Declared.ReadOnly != nil || t.Declared.Destructive != nil)
	switch why, _ := bar(t); {
	case why != "":
		return Tool{t, withheld, why}
	case declaresAWrite && !t.Admissible:
		return Tool{t, needsApproval, worst.Rule}
	case worst.Rule != "":
		return Tool{t, withheld, worst.Rule}
	case !claimsToRead:
		return Tool{t, withheld, "not declared read-only"}
	case !t.Admissible:
		return Tool{t, withheld, "not confirmed as a reader"}
	}
	return Tool{t, allowed, ""}
}

// bar returns the reason why a tool cannot be allowed even with a person's approval, and
// advice on what to do. Both are empty if the tool can be allowed.
func bar(t *grading.Tool) (why, advice string) {
	switch {
	case t.Name == "":
		return "it has no name", "a policy goes by name"
	case t.Source.NameMasked():
		return "its name is masked", "a credential was masked in its name, so no gateway would match it"
	case t.Verdict == grading.UnderDeclared:
		return "a hint is false", "its hints understate it, so hosts would not ask before running it; have them corrected first"
	case slices.ContainsFunc(t.Findings, func(f grading.Finding) bool { return f.Lead() }):
		return "a hint is suspected", "its hints may understate it; have them corrected, or withdraw the lead with mcpsurvey triage and review that run"
	}
	return "", ""
}

// withholdSameNames withholds tools that share a name but would be treated differently. A
// gateway policy matches by name, so allowing one of them would allow them all.
func (r *Review) withholdSameNames() {
	standing := map[string]string{}
	for _, t := range r.Tools {
		if earlier, seen := standing[t.Name]; seen && earlier != t.Standing {
			t.Standing = withheld
		}
		standing[t.Name] = t.Standing
	}
	for i, t := range r.Tools {
		if standing[t.Name] != t.Standing {
			r.Tools[i].Standing, r.Tools[i].Why = withheld, "another tool has its name"
		}
	}
}

func (r *Review) admit(name string) error {
	var names []string
	for i, t := range r.Tools {
		if names = append(names, t.Name); t.Name != name {
			continue
		}
		if why, advice := bar(t.Tool); why != "" {
			return fmt.Errorf("cannot allow %q: %s", name, advice)
		}
		r.Tools[i].Standing, r.Tools[i].Why = allowed, ""
	}
	if slices.Contains(names, name) {
		return nil
	}
	if meant := text.Suggest(name, names); meant != "" {
		return fmt.Errorf("cannot allow %q: the server has no such tool; did you mean %q?", name, meant)
	}
	return fmt.Errorf("cannot allow %q: the server has no such tool; the review's table lists its tools", name)
}

func (r *Review) named(standing string) []string {
	names := []string{}
	for _, t := range r.Tools {
		if t.Standing == standing {
			names = append(names, t.Name)
		}
	}
	return slices.Compact(names)
}

func (r *Review) noteFalsified() {
	at := slices.IndexFunc(r.Tools, func(t Tool) bool { return t.Verdict == grading.UnderDeclared })
	if at < 0 {
		return
	}
	understated := text.Clip(r.Tools[at].Name, 128)
	message := "A hint on " + understated + " is false, so the other hints on this server are no longer evidence."
	if len(r.Allowed) > 0 {
		message += " The allowed tools rest on derivation alone."
	}
	r.add(grading.Finding{
		Rule: "falsified-hints", Message: message, Tools: r.Allowed, Confidence: r.Tools[at].Confidence,
		Evidence: []grading.Evidence{{Where: "annotations", Text: understated, Note: "a tool that is under-declared"}},
	})
}

func (r *Review) add(f grading.Finding) {
	r.Findings = append(r.Findings, f.Complete(r.Server, "server"))
}

func (r *Review) conclude(hasCatalogue bool) {
	serious := len(r.Findings) > 0 && r.Findings[0].Severity.AtLeast(grading.High)
	bringsSomething := slices.ContainsFunc(r.Allowed, func(name string) bool {
		_, isNew := slices.BinarySearch(r.Adds, name)
		return isNew
	})
	switch {
	case !serious:
		r.Verdict, r.Reason = "pass", "There is no high or critical finding."
	case hasCatalogue && !bringsSomething:
		r.Verdict, r.Reason = "decline", "There is a high or critical finding, and no allowed tool is new to the catalogue."
	default:
		r.Verdict, r.Reason = "hold", "There is a high or critical finding for a person to weigh."
	}
}
