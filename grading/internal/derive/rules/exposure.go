package rules

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/grammar"
	lex "github.com/mcpsurvey/mcpsurvey/grading/internal/derive/lexicon"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// Exposure describes the ways in which a tool could be misused, whatever its hints say. The
// advisories are based on it.
type Exposure struct {
	// Destination is a parameter by which the caller picks where data goes, if the tool can
	// reach the open internet.
	Destination evidence.Quote
	// Webhook is a parameter for an address that the call only stores, but to which the
	// service sends data from then on.
	Webhook evidence.Quote
	// Unscoped are the first few parameters that take a path, an address or a command which
	// the schema does not restrict.
	Unscoped []evidence.Quote
	// Private is true if the tool's text mentions data that is not public, such as files,
	// messages or an account's records.
	Private bool
}

// Expose works out a tool's exposure from its parameters and from what its text is about.
func Expose(parsed *grammar.Tool) (e Exposure) {
	const maxListed = 3
	t := &tool{parsed}
	if p := t.address(); p != nil {
		if e.Destination = p.Quote(); strings.Contains(strings.ToLower(t.wholeName().Text+p.Name), "webhook") {
			e.Webhook = e.Destination
		}
	} else if p := t.recipient(); p != nil && max(t.NameVerb.Effect, t.Lead.Effect) >= evidence.Additive {
		e.Destination = p.Quote()
	} else if p := t.find(holdsHost); p != nil {
		e.Destination = p.Quote()
	}
	for i := 0; i < len(t.Parameters) && len(e.Unscoped) < maxListed; i++ {
		p := &t.Parameters[i]
		patterned := slices.ContainsFunc(p.Constraints, func(c string) bool { return strings.HasPrefix(c, "pattern=") })
		if !patterned && (p.FreeText() && p.Last.Has(lex.Path) || holdsURL(p) || carriesCode(p)) {
			e.Unscoped = append(e.Unscoped, p.Quote())
		}
	}
	e.Private = t.About().Has(lex.Private) && !t.About().Has(lex.Public|lex.Maths) && !t.Siblings.Mostly.Has(lex.Public)
	return e
}

// Role says whether a parameter carries code ("code"), selects the operation
// ("mode") or picks where data goes ("destination"). Otherwise it is empty.
func Role(p *grammar.Parameter) string {
	// A parameter named "mode" selects a style as often as an operation, so it counts only if
	// it takes free text or its values are verbs.
	selects := p.Last.Has(lex.ModeParameter) && len(p.Words.Tokens) == 1 && (!p.Words.Spells(0, "mode") || p.FreeText())
	switch {
	case carriesCode(p):
		return "code"
	case offered(p).worst != nil, selects && !isFilter(p) && p.Type != "boolean":
		return "mode"
	case holdsURL(p), holdsHost(p) && !p.Last.Has(lex.Identifier), p.FreeText() && p.Last.Has(lex.Recipient):
		return "destination"
	}
	return ""
}
