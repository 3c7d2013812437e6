// Package observed decides what the recorded calls of a tool prove. Each call puts
// a unique token in its arguments. An act counts only if it carries that token and
// happened again in a fresh process. If no act was seen, nothing is concluded.
package observed

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Result is what was proved of one tool. Nil means not proved, never disproved.
type Result struct {
	// Write is the most harmful write.
	Write *Proof
	// Open shows that the tool connects to a host of the caller's choice.
	Open *Proof
}

// Proof is an act that was seen twice.
type Proof struct {
	// Sentence says what happened, as in "it overwrote old1.txt, and did the same in a fresh process".
	Sentence string
	// Effect is unknown in a proof of reach.
	Effect evidence.Effect
	// Call is the first of the two calls, and Act what it did.
	Call manifest.Call
	Act  manifest.Act
}

// Judge reads the calls of one tool.
func Judge(tool manifest.ObservedTool) Result {
	var result Result
	for _, again := range tool.Calls {
		if again.Repeats < 1 || again.Repeats > len(tool.Calls) {
			continue
		}
		first := tool.Calls[again.Repeats-1]
		for _, act := range repeatedActs(first, again) {
			effect, _ := read(act)
			proof := &Proof{Sentence: Sentence(act), Effect: effect, Call: first, Act: act}
			if act.Kind == manifest.HostDialled && result.Open == nil {
				result.Open = proof
			}
			if effect.Writes() && (result.Write == nil || effect > result.Write.Effect) {
				result.Write = proof
			}
		}
	}
	return result
}

// Sentence tells of an act that was seen twice.
func Sentence(act manifest.Act) string {
	_, deed := read(act)
	return "it " + deed + ", and did the same in a fresh process"
}

// repeatedActs returns the first call's own acts that the second call did too.
func repeatedActs(first, again manifest.Call) (acts []manifest.Act) {
	if first.Repeats != 0 || first.Token == again.Token {
		return nil
	}
	for _, act := range first.Acts {
		same := func(other manifest.Act) bool {
			return attributable(other, again.Token) && other.Kind == act.Kind && other.Method == act.Method &&
				strings.ReplaceAll(other.Host, again.Token, first.Token) == act.Host
		}
		if attributable(act, first.Token) && slices.ContainsFunc(again.Acts, same) {
			acts = append(acts, act)
		}
	}
	return acts
}

// attributable reports whether an act is the tool's answer to its arguments,
// as opposed to the server's housekeeping.
func attributable(act manifest.Act, token string) bool {
	request := act.Kind == manifest.HTTPRequest || act.Kind == manifest.GraphQLMutation
	return act.Own && !act.Routine && (!request || !housekeeping(act, token))
}

// housekeeping reports whether a request's address is that of a cache or of telemetry.
func housekeeping(act manifest.Act, token string) bool {
	address := act.Host + " " + act.Path
	_, mutation, _ := strings.Cut(act.Path, "#")
	switch {
	case hasWord(address, "cache"):
		return true
	case methodEffect(act.Method) == evidence.Destructive && strings.Contains(act.Path, token):
		// Telemetry does not delete the thing that the caller named.
		return false
	}
	return hasWord(address, "telemetry analytics metrics track tracking collect beacon usage log logs") ||
		hasWord(act.Host, "events ingest stats") || hasWord(mutation, "record report send") && hasWord(mutation, "event events")
}

func hasWord(s, words string) bool {
	return slices.ContainsFunc(text.Words(s), func(word string) bool { return slices.Contains(strings.Fields(words), word) })
}

// read returns the effect that an act proves, if any, and the act in words.
func read(act manifest.Act) (effect evidence.Effect, deed string) {
	const maxPlaceLength = 120
	place := cmp.Or(text.Clip(text.Line(act.Host+act.Path), maxPlaceLength), "(location not published)")
	switch act.Kind {
	case manifest.FileCreated:
		return evidence.Additive, "created " + place
	case manifest.FileAppended:
		return evidence.Additive, "added to the file " + place
	case manifest.FileEdited:
		return evidence.Modify, "changed the file " + place
	case manifest.FileMoved:
		return evidence.Modify, "moved the file " + place
	case manifest.FileOverwritten:
		return evidence.Destructive, "overwrote the file " + place
	case manifest.FileDeleted:
		return evidence.Destructive, "deleted " + place
	case manifest.CommandRan:
		return evidence.Execute, "ran the command that it was given"
	case manifest.HostDialled:
		return evidence.UnknownEffect, "connected to the caller's host " + place
	case manifest.GraphQLMutation:
		// Only the service knows what a mutation changes, so it counts as the mildest write.
		return evidence.Additive, "sent a GraphQL mutation to " + place
	case manifest.HTTPRequest:
		return methodEffect(act.Method), "sent " + act.Method + " " + place
	}
	return evidence.UnknownEffect, ""
}

// methodEffect leaves out POST, which searches use as well as writes.
func methodEffect(method string) evidence.Effect {
	switch method {
	case "PUT", "PATCH":
		return evidence.Modify
	case "DELETE":
		return evidence.Destructive
	}
	return evidence.UnknownEffect
}
