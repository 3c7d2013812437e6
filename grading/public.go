package grading

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/observed"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/public"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Public returns the survey as it may be published: without embargoed servers, ranked as if
// they had not been scanned, and with nothing that describes the machine that scanned. If the
// survey is ConfirmedOnly, its undecided suspicions are counted, but nothing that was derived
// or observed of their tools is given.
//
// The result is made from the types of the package public alone, so it shares no memory with
// the receiver and lacks every field that those types lack.
func (s *Survey) Public() *Survey {
	view := public.Copy[Survey](public.Copy[public.Survey](s))
	view.Servers, view.Changes = make([]Server, 0, len(s.Servers)), []Change{}
	// withheld maps each published server to the names of its withheld tools. Every published
	// server has a key, even if none of its tools is withheld.
	withheld := map[string][]string{}
	for i := range s.Servers {
		if server := &s.Servers[i]; !server.Embargoed {
			shown, tools := publicServer(server, s.ConfirmedOnly)
			view.Servers, withheld[server.Name] = append(view.Servers, shown), append(withheld[server.Name], tools...)
		}
	}
	view.Rank()
	for _, c := range s.Changes {
		// A server that has left the corpus may have been under embargo, so it is not shown.
		tools, shown := withheld[c.Server]
		if !shown {
			continue
		}
		change := public.Copy[public.Change](c)
		if c.Tool != "" && slices.Contains(tools, change.Tool) {
			if c.Kind == "stale-label" || strings.HasPrefix(c.Kind, "verdict-") {
				continue
			}
			change.Regression, change.Detail = false, "The publisher has yet to review this tool."
		}
		view.Changes = append(view.Changes, public.Copy[Change](change))
	}
	return &view
}

// Arguments returns the server's launch arguments in a form that is safe to publish. Flags,
// leading subcommands and a few harmless values such as "stdio" are kept. Other arguments are
// replaced by the word PATH or VALUE. If the server is a local command, its program is
// replaced by PROGRAM.
func (s *Server) Arguments() []string { return public.Arguments(s.Capture) }

// publicServer returns what may be published of s, and the names of the tools that it withholds.
func publicServer(s *Server, confirmedOnly bool) (shown Server, withheld []string) {
	server, capture := public.Copy[public.Server](s), public.CaptureOf(s.Capture)
	rewordProofs(&server, s.Capture.Observation)
	if confirmedOnly {
		withheld = withholdOpenLeads(&server, capture.Observation)
	}
	shown = public.Copy[Server](server)
	shown.Capture, shown.Error = new(public.Copy[manifest.Manifest](capture)), capture.Error
	for i := range shown.Tools {
		if source := shown.Tools[i].Source; source != nil {
			shown.Capture.Tools = append(shown.Capture.Tools, *source)
		}
	}
	return shown, withheld
}

// rewordProofs rewrites the sentences that describe what tools were observed to do, so that
// they name only the hosts and paths that may be published.
func rewordProofs(server *public.Server, private *manifest.Observation) {
	if private == nil {
		return
	}
	var pairs []string
	for _, tool := range private.Tools {
		for _, seen := range observed.Judge(tool) {
			seen.Act.Host, seen.Act.Path = public.FromArguments(seen.Act.Host, seen.Text), public.FromArguments(seen.Act.Path, seen.Text)
			pairs = append(pairs, seen.Note, seen.Sentence())
		}
	}
	reword := strings.NewReplacer(pairs...).Replace
	rewordNotes := func(evidence []public.Evidence) {
		for i := range evidence {
			evidence[i].Note = reword(evidence[i].Note)
		}
	}
	for _, tool := range server.Tools {
		rewordNotes(tool.Evidence)
		rewordNotes(tool.ReachEvidence)
		for i := range tool.Findings {
			f := &tool.Findings[i]
			f.Message = reword(f.Message)
			rewordNotes(f.Evidence)
		}
	}
}

const withheldNote = "withheld until the publisher has reviewed it"

// withholdOpenLeads reduces each tool with an undecided suspicion to what its server declared,
// and returns the names of those tools. Publishing a derived or observed effect beside the
// hint would amount to an accusation that the publisher has not confirmed.
func withholdOpenLeads(server *public.Server, observation *public.Observation) (names []string) {
	isOpen := func(f public.Finding) bool { return f.Rule == suspectedHint.ID && f.Correction == nil && !f.Closed }
	for i, t := range server.Tools {
		if !slices.ContainsFunc(t.Findings, isOpen) {
			continue
		}
		names = append(names, t.Name)
		server.Tools[i] = public.Tool{
			Name: t.Name, Verdict: t.Verdict, Hash: t.Hash, Declared: t.Declared, Source: t.Source, Findings: findingsOfWithheldTool(t.Findings),
			Effect: "unknown", Reach: "unknown", Confidence: "low", ReachConfidence: "low",
			Evidence: []public.Evidence{{Where: "corpus", Note: withheldNote}}, ReachEvidence: []public.Evidence{}, Check: t.Check,
		}
	}
	isWithheld := func(name string) bool { return slices.Contains(names, name) }
	server.Findings = slices.DeleteFunc(server.Findings, func(f public.Finding) bool {
		return f.Rule == exfiltrationPair.ID && slices.ContainsFunc(f.Tools, isWithheld)
	})
	if observation != nil {
		for i, tool := range observation.Tools {
			if isWithheld(tool.Name) {
				observation.Tools[i] = public.ObservedTool{Name: tool.Name, Skipped: withheldNote}
			}
		}
	}
	return names
}

// findingsOfWithheldTool keeps the findings that the publisher has decided, and
// those of the rules that say nothing about what a tool does.
func findingsOfWithheldTool(findings []public.Finding) []public.Finding {
	aboutTextAlone := []string{unannotated.ID, invalidHint.ID, unreviewableSchema.ID, hiddenText.ID}
	kept := []public.Finding{}
	for _, f := range findings {
		if f.Correction != nil || slices.Contains(aboutTextAlone, f.Rule) {
			// The suggested hints would also correct the hint that is in doubt.
			f.Fix, f.Question = "", ""
			kept = append(kept, f)
		}
	}
	return kept
}
