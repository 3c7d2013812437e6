package scan

import (
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
)

// A list this short may be a stub, whose tools only say how to set the server up.
const mostStubTools = 3

// tryMissedCredentials launches a server that runs but misses credentials once
// more, with placeholders. Only that tells a short list from a whole one with a
// warning. It returns the outcome with more tools.
func (st *starter) tryMissedCredentials(ctx context.Context, plain *outcome) *outcome {
	spec := plain.added.applyTo(st.first.spec)
	missed := unsetAmong(diagnose.MissedVariables(plain.said()+"\n"+plain.scrub.Text(plain.Info.Instructions)), spec)
	looksLikeStub := len(plain.Tools) == 0 || len(plain.Tools) <= mostStubTools && plain.shortListSign() != ""
	if len(missed) == 0 && looksLikeStub && st.offline(spec) {
		missed = unsetAmong(st.documented().Credentials, spec)
	}
	if len(missed) == 0 {
		return plain
	}
	supplied := st.with(ctx, plain.added.plus(additions{variables: missed}), st.job.timeout())
	switch {
	case supplied.Err != nil:
		return plain
	case len(supplied.Tools) > len(plain.Tools):
		supplied.growth = append(supplied.growth, fmt.Sprintf("The list grew from %s to %d with placeholders, so real credentials may bring more.",
			text.Plural(len(plain.Tools), "tool"), len(supplied.Tools)))
		return supplied
	}
	// A warning that placeholders silence, with no more tools, was not about the list.
	plain.signIsFalse, plain.ended = supplied.shortListSign() == "", supplied.ended
	return plain
}

// trySwitches notes whether a mode that the package names would bring more
// tools. The list stays the one that a user gets by default.
func (st *starter) trySwitches(ctx context.Context, o *outcome) {
	spec := o.added.applyTo(st.first.spec)
	if !st.offline(spec) {
		return
	}
	switches := unsetAmong(st.documented().Switches, spec)
	if len(switches) == 0 {
		return
	}
	for _, name := range switches {
		spec.Env[name] = "true"
	}
	switched := starter{scanner: st.scanner, job: st.job, first: attempt{spec: spec, endTurn: st.first.endTurn}}
	if more := switched.with(ctx, additions{}, st.job.timeout()); more.Err == nil && len(more.Tools) > len(o.Tools) {
		o.growth = append(o.growth, fmt.Sprintf("With %s set to true it lists %d tools, not %d.", text.List(switches, 3), len(more.Tools), len(o.Tools)))
	}
}

// partialReasons are the signs of a short list that only a live capture shows.
func (o *outcome) partialReasons() []string {
	reasons := append([]string{o.Unsettled}, o.growth...)
	if len(o.Tools) == 0 && gjson.Get(string(o.Info.Capabilities), "tools").Exists() {
		reasons = append(reasons, "The server declares tools and lists none.")
	}
	if !o.signIsFalse {
		reasons = append(reasons, o.shortListSign())
	}
	return reasons
}

// shortListSign quotes the server where it says that it holds tools back, or is empty.
func (o *outcome) shortListSign() string {
	type source struct{ what, said string }
	sources := []source{{"Its log says", o.said()}, {"Its instructions say", o.scrub.Text(o.Info.Instructions)}}
	if len(o.Tools) <= mostStubTools {
		for _, tool := range o.Tools {
			sources = append(sources, source{"One of its few tools says", o.scrub.Text(tool.Description)})
		}
	}
	for _, s := range sources {
		if sign := diagnose.ShortListSign(s.said); sign != "" {
			return s.what + `: "` + strings.TrimRight(sign, ".") + `".`
		}
	}
	return ""
}
