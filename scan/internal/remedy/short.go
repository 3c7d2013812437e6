package remedy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
)

// A list of at most maxStubTools may be a stub, whose tools only say how to set the server up.
const maxStubTools = 3

// missedCredentials gives made-up credentials to a server that runs but says that it lacks them.
// That is the only way to learn whether the warning means that tools are missing from the list.
var missedCredentials = remedy{
	quirk: QuirkPlaceholders, allowed: mayAddVariables,
	propose: func(_ context.Context, s *Search, t *Trial) []Changes {
		missed := t.unset(diagnose.MissedVariables(t.Said()+"\n"+t.Scrub.Text(t.Info.Instructions), t.given()))
		looksLikeStub := len(t.Tools) == 0 || len(t.Tools) <= maxStubTools && t.shortListWarning() != ""
		if len(missed) == 0 && looksLikeStub && mayGuess(s) {
			missed = t.unset(t.documented(s.Job).Credentials)
		}
		return []Changes{t.Changes.withPlaceholders(missed)}
	},
	choose: func(before, after *Trial) *Trial {
		if len(after.Tools) > len(before.Tools) {
			after.signs = append(after.signs, fmt.Sprintf("The list grew from %s to %d with placeholders, so real credentials may bring more.",
				text.Plural(len(before.Tools), "tool"), len(after.Tools)))
			return after
		}
		// If placeholders silence the warning and bring no tools, it was not about the list.
		before.warningIsHarmless = after.shortListWarning() == ""
		return before
	},
}

// toolSwitches turns on the modes that a package names, such as PRO_MODE, to learn
// whether they bring more tools. The list that a user gets by default is the one kept.
var toolSwitches = remedy{
	allowed: mayGuess,
	propose: func(_ context.Context, s *Search, t *Trial) []Changes {
		switches := map[string]string{}
		for _, name := range t.unset(t.documented(s.Job).Switches) {
			switches[name] = "true"
		}
		return []Changes{t.Changes.withEnv(switches)}
	},
	choose: func(before, after *Trial) *Trial {
		if len(after.Tools) > len(before.Tools) {
			before.signs = append(before.signs, fmt.Sprintf("With %s set to true it lists %d tools, not %d.",
				text.List(before.unset(after.Changes.Variables()), 3), len(after.Tools), len(before.Tools)))
		}
		return before
	},
}

// ShortListSigns returns a sentence for each sign that tools are missing from the list, among
// the signs that only a running server can show. Some of the sentences may be empty.
func (t *Trial) ShortListSigns() []string {
	signs := slices.Concat([]string{t.Unsettled}, t.signs)
	if len(t.Tools) == 0 && gjson.Get(string(t.Info.Capabilities), "tools").Exists() {
		signs = append(signs, "The server declares tools and lists none.")
	}
	if slices.ContainsFunc(t.Requests, func(request string) bool { return !diagnose.IsHealthCheck(request) }) {
		signs = append(signs, "It asked its service for more than a health check at start, and got the stand-in's empty answer.")
	}
	if flag := diagnose.ReducingFlag(t.Changes.Args); flag != "" {
		signs = append(signs, "It started only with "+flag+", which may leave tools out.")
	}
	if !t.warningIsHarmless {
		signs = append(signs, t.shortListWarning())
	}
	return signs
}

// shortListWarning quotes the server where it says that it holds tools back. It
// returns "" if the server says no such thing.
func (t *Trial) shortListWarning() string {
	type source struct{ what, said string }
	sources := []source{{"Its log says", t.Said()}, {"Its instructions say", t.Scrub.Text(t.Info.Instructions)}}
	if len(t.Tools) <= maxStubTools {
		for _, tool := range t.Tools {
			sources = append(sources, source{"One of its few tools says", t.Scrub.Text(tool.Description)})
		}
	}
	for _, s := range sources {
		if sign := diagnose.ShortListSign(s.said, t.given()); sign != "" {
			return s.what + `: "` + strings.TrimRight(sign, ".") + `".`
		}
	}
	return ""
}

func (t *Trial) given() diagnose.Given { return diagnose.Given{Args: t.Plan.Args, Env: t.Plan.Env} }
