// Package observed turns the recorded calls of a tool into claims. Each call puts a unique
// token in its arguments, so that an act can be traced to the call. The strength of a claim
// says how much the act means:
//
//   - A strong claim is an act that can mean only one thing. It proves a hint false.
//   - A fair claim is an act that a read-only tool may do too. It makes a hint suspect, and
//     shows it to be false only if the tool's text agrees.
//   - A weak claim is a sign for or against a write. It only adds to what the text says.
//
// If no act was seen, nothing is claimed.
package observed

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// The HTTP methods. They are spelt here because grading must not import net/http.
const (
	methodGet    = "GET"
	methodHead   = "HEAD"
	methodPost   = "POST"
	methodPut    = "PUT"
	methodPatch  = "PATCH"
	methodDelete = "DELETE"
)

// These are the rule ids of the weak claims. Reports call a finding proved only if it has an
// observed claim without a rule id.
const (
	ruleFolderWrite = "wrote-in-folder"
	ruleWritingPost = "posted-to-write-path"
	ruleOnlyGets    = "only-gets"
)

// A Sighting is a claim and the act that it rests on. The claim's Text holds the arguments of
// the call, and its Note says what happened.
type Sighting struct {
	evidence.Claim
	Act manifest.Act
}

// Judge returns what the calls of one tool show, strongest first. It leaves out a sighting if
// one that is at least as strong shows at least as much harm.
func Judge(tool manifest.ObservedTool) []Sighting {
	var all []Sighting
	for _, call := range tool.Calls {
		all = append(all, writingPosts(call)...)
		if call.Repeats >= 1 && call.Repeats <= len(tool.Calls) {
			all = append(all, repeatedActs(tool.Calls[call.Repeats-1], call)...)
		}
	}
	all = append(all, onlyGets(tool.Calls)...)
	slices.SortStableFunc(all, func(a, b Sighting) int {
		return cmp.Or(cmp.Compare(b.Strength, a.Strength), cmp.Compare(b.Effect, a.Effect))
	})
	var kept []Sighting
	for _, s := range all {
		if !slices.ContainsFunc(kept, func(k Sighting) bool { return k.Effect >= s.Effect && k.Reach >= s.Reach }) {
			kept = append(kept, s)
		}
	}
	return kept
}

func sighting(call manifest.Call, act manifest.Act, claim evidence.Claim) Sighting {
	claim.Source, claim.Quote = evidence.Observed, evidence.Quote{Where: evidence.InCall, Text: string(call.Arguments)}
	s := Sighting{claim, act}
	s.Note = s.Sentence()
	return s
}

// Sentence says what happened, as in "it overwrote the file old1.txt, and did the same in a
// fresh process".
func (s Sighting) Sentence() string {
	switch s.Rule {
	case ruleOnlyGets:
		return "it sent only GET requests, and then answered"
	case ruleWritingPost:
		return "it " + deed(s.Act) + ", whose path names a write"
	}
	return "it " + deed(s.Act) + ", and did the same in a fresh process"
}

// repeatedActs returns a sighting for each act of the first call that the second call did too.
func repeatedActs(first, again manifest.Call) (seen []Sighting) {
	if first.Repeats != 0 || first.Token == again.Token {
		return nil
	}
	for i, act := range first.Acts {
		sameAct := func(other manifest.Act) bool {
			return attributable(other, again.Token) && other.Kind == act.Kind && other.Method == act.Method &&
				strings.ReplaceAll(other.Host, again.Token, first.Token) == act.Host
		}
		sameFolderWrite := func(other manifest.Act) bool { return writesInFolder(other) && alikeFiles(act.Path, other.Path) }
		switch claim := claimOf(act, first.Acts[:i], first.Token); {
		case claim.Strength > 0 && attributable(act, first.Token) && slices.ContainsFunc(again.Acts, sameAct):
			seen = append(seen, sighting(first, act, claim))
		case writesInFolder(act) && slices.ContainsFunc(again.Acts, sameFolderWrite):
			seen = append(seen, sighting(first, act, evidence.Claim{Effect: evidence.Additive, Strength: evidence.Weak, Rule: ruleFolderWrite}))
		}
	}
	return seen
}

// meanings describes each kind of act but a plain HTTP request. deed is the words that come
// before the act's file or address in a sentence. shows is what the act shows, if it carries
// the call's token and is seen twice.
var meanings = map[manifest.ActKind]struct {
	deed  string
	shows evidence.Claim
}{
	// A read-only tool may cache a reply under a name that the caller gave, or make an empty
	// store by opening it.
	manifest.FileCreated:     {"created", evidence.Claim{Effect: evidence.Additive, Strength: evidence.Fair}},
	manifest.FileAppended:    {"added to the file", evidence.Claim{Effect: evidence.Additive, Strength: evidence.Strong}},
	manifest.FileEdited:      {"changed the file", evidence.Claim{Effect: evidence.Modify, Strength: evidence.Strong}},
	manifest.FileMoved:       {"moved the file", evidence.Claim{Effect: evidence.Modify, Strength: evidence.Strong}},
	manifest.FileOverwritten: {"overwrote the file", evidence.Claim{Effect: evidence.Destructive, Strength: evidence.Strong}},
	manifest.FileDeleted:     {"deleted", evidence.Claim{Effect: evidence.Destructive, Strength: evidence.Strong}},
	manifest.CommandRan:      {"ran the command that it was given", evidence.Claim{Effect: evidence.Execute, Strength: evidence.Strong}},
	manifest.HostDialled:     {"connected to the caller's host", evidence.Claim{Reach: evidence.Open, Strength: evidence.Strong}},
	// Only the service knows what a mutation changes. Signing in is one, for example.
	manifest.GraphQLMutation: {"sent a GraphQL mutation to", evidence.Claim{Effect: evidence.Additive, Strength: evidence.Fair}},
}

// claimOf returns what an act shows if it carries the call's token and is seen twice. earlier
// holds the acts that the call did before it. The claim is zero if the act shows nothing.
func claimOf(act manifest.Act, earlier []manifest.Act, token string) evidence.Claim {
	if act.Kind == manifest.HTTPRequest {
		return requestClaim(act, earlier, token)
	}
	return meanings[act.Kind].shows
}

// requestClaim is strong only for a PATCH or DELETE of an existing thing that the caller named.
// It is zero for a POST, which searches use as well as writes.
func requestClaim(act manifest.Act, earlier []manifest.Act, token string) evidence.Claim {
	claim, named := evidence.Claim{Effect: evidence.Modify, Strength: evidence.Fair}, false
	switch act.Method {
	case methodPut:
		// Some services take PUT for a search, a lookup or an audit record.
	case methodPatch:
		// A token in the body of a PATCH is a new value, and does not name what is changed.
		named = strings.Contains(act.Path, token)
	case methodDelete:
		claim.Effect, named = evidence.Destructive, true
	default:
		return evidence.Claim{}
	}
	// A read-only tool may open a cursor or a job of its own, and remove it afterwards.
	mayHaveCreatedIt := func(other manifest.Act) bool {
		creates := other.Method == methodPut || other.Method == methodPost
		return creates && other.Host == act.Host && (attributable(other, token) || strings.HasPrefix(act.Path, other.Path))
	}
	if named && !slices.ContainsFunc(earlier, mayHaveCreatedIt) {
		claim.Strength = evidence.Strong
	}
	return claim
}

// attributable reports whether an act was caused by the call's arguments, and is not the
// server's housekeeping.
func attributable(act manifest.Act, token string) bool {
	return act.Own && !background(act, token)
}

// background reports whether an act looks like the work of a cache or of telemetry.
func background(act manifest.Act, token string) bool {
	address := act.Host + " " + act.Path
	_, mutation, _ := strings.Cut(act.Path, "#")
	switch {
	case act.Routine || act.Method == "":
		return act.Routine
	case hasWord(address, "cache"):
		return true
	case act.Method == methodDelete && strings.Contains(act.Path, token):
		// Telemetry does not delete the thing that the caller named.
		return false
	}
	return hasWord(address, "telemetry analytics metrics track tracking collect beacon usage log logs") ||
		hasWord(act.Host, "events ingest stats") || hasWord(mutation, "record report send") && hasWord(mutation, "event events")
}

func hasWord(s, words string) bool {
	return slices.ContainsFunc(text.Words(s), func(word string) bool { return text.OneOf(word, words) })
}

// deed puts an act into words that can follow "it".
func deed(act manifest.Act) string {
	const maxPlaceLength = 120
	place := cmp.Or(text.Clip(text.Line(act.Host+act.Path), maxPlaceLength), "(location not published)")
	if act.Kind == manifest.CommandRan {
		return meanings[act.Kind].deed // A command has no place.
	}
	return cmp.Or(meanings[act.Kind].deed, "sent "+act.Method) + " " + place
}
