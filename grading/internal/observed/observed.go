// Package observed decides what the recorded calls of a tool prove. Only a
// definite act counts, and only if it carries its call's token and happened
// again in a fresh process. Seeing nothing proves nothing.
package observed

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Result is what was proved of one tool. Nil means not proved, never disproved.
type Result struct {
	// Write is the most harmful write, and Effect its kind: additive, modify,
	// destructive or execute.
	Write  *Proof
	Effect string
	// Open shows that the tool connects to a host of the caller's choice.
	Open *Proof
}

// Proof is an act that was seen twice.
type Proof struct {
	// Sentence says what happened, as in "it overwrote old1.txt, and did the same in a fresh process".
	Sentence string
	// Call is the first of the two calls, and Act what it did.
	Call manifest.Call
	Act  manifest.Act
}

const (
	additive    = "additive"
	modify      = "modify"
	destructive = "destructive"
	execute     = "execute"
)

// Judge reads the calls of one tool.
func Judge(tool manifest.ObservedTool) Result {
	var result Result
	byHarm := []string{"", additive, modify, destructive, execute}
	for _, again := range tool.Calls {
		if again.Repeats < 1 || again.Repeats > len(tool.Calls) {
			continue
		}
		first := tool.Calls[again.Repeats-1]
		for _, act := range repeatedActs(first, again) {
			effect, deed := read(act)
			proof := &Proof{Sentence: "it " + deed + ", and did the same in a fresh process", Call: first, Act: act}
			if act.Kind == manifest.HostDialled && result.Open == nil {
				result.Open = proof
			}
			if slices.Index(byHarm, effect) > slices.Index(byHarm, result.Effect) {
				result.Write, result.Effect = proof, effect
			}
		}
	}
	return result
}

// repeatedActs returns the first call's own acts that the second call did too.
func repeatedActs(first, again manifest.Call) (acts []manifest.Act) {
	if first.Repeats != 0 || first.Token == again.Token {
		return nil
	}
	for _, act := range first.Acts {
		same := func(other manifest.Act) bool {
			return attributable(other) && other.Kind == act.Kind && other.Method == act.Method &&
				strings.ReplaceAll(other.Host, again.Token, first.Token) == act.Host
		}
		if attributable(act) && slices.ContainsFunc(again.Acts, same) {
			acts = append(acts, act)
		}
	}
	return acts
}

// attributable reports whether an act is the tool's answer to its arguments,
// as opposed to the server's housekeeping.
func attributable(act manifest.Act) bool {
	request := act.Kind == manifest.HTTPRequest || act.Kind == manifest.GraphQLMutation
	return act.Own && !act.Routine && (!request || !namesHousekeeping(act.Host+" "+act.Path))
}

func namesHousekeeping(address string) bool {
	words := []string{"telemetry", "analytics", "metrics", "track", "tracking", "collect", "beacon", "usage", "log", "logs", "cache"}
	return slices.ContainsFunc(text.Words(address), func(word string) bool { return slices.Contains(words, word) })
}

// read returns the effect that an act proves, if any, and the act in words.
func read(act manifest.Act) (effect, deed string) {
	const longest = 120
	place := text.Clip(text.Line(act.Host+act.Path), longest)
	switch act.Kind {
	case manifest.FileCreated:
		return additive, "created " + place
	case manifest.FileAppended:
		return additive, "added to the file " + place
	case manifest.FileEdited:
		return modify, "changed the file " + place
	case manifest.FileMoved:
		return modify, "moved the file " + place
	case manifest.FileOverwritten:
		return destructive, "overwrote the file " + place
	case manifest.FileDeleted:
		return destructive, "deleted " + place
	case manifest.CommandRan:
		return execute, "ran the command that it was given"
	case manifest.HostDialled:
		return "", "connected to the caller's host " + place
	case manifest.GraphQLMutation:
		// What a mutation changes is the service's secret, so it counts as the least write.
		return additive, "sent a GraphQL mutation to " + place
	case manifest.HTTPRequest:
		return methodEffect(act.Method), "sent " + act.Method + " " + place
	}
	return "", ""
}

// methodEffect leaves out POST, which searches use as well as writes.
func methodEffect(method string) string {
	switch method {
	case "PUT", "PATCH":
		return modify
	case "DELETE":
		return destructive
	}
	return ""
}
