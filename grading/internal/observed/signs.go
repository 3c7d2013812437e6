package observed

import (
	"path"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// This file finds the weak claims, which only add to what a tool's text says.

// These words in the path of a POST say what the request does.
const (
	deletingWords = "delete remove destroy purge drop erase truncate"
	writingWords  = "create add insert append update upsert edit modify set rename move save write upload import " +
		"send post publish submit invite assign approve cancel close archive enable disable"
	// A path with one of these words reads or signs in, even if it also has a word for writing.
	harmlessWords = "get list search query find lookup read fetch parse detect translate validate preview check " +
		"auth oauth login session token cursor"
)

// writingPosts returns a sighting for each POST of a call whose path names a write.
func writingPosts(call manifest.Call) (seen []Sighting) {
	// A tool whose arguments cannot hold the call's unique token cannot send it either.
	tokenless := !strings.Contains(string(call.Arguments), call.Token)
	for _, act := range call.Acts {
		posted := act.Kind == manifest.HTTPRequest && act.Method == methodPost && (act.Own || tokenless)
		if !posted || background(act, call.Token) || hasWord(act.Path, harmlessWords) {
			continue
		}
		claim := evidence.Claim{Effect: evidence.Additive, Strength: evidence.Weak, Rule: ruleWritingPost}
		if hasWord(act.Path, deletingWords) {
			claim.Effect = evidence.Destructive
		} else if !hasWord(act.Path, writingWords) {
			continue
		}
		seen = append(seen, sighting(call, act, claim))
	}
	return seen
}

// writesInFolder reports whether an act wrote in the working folder, at a place that the
// server chose. The folder stands for the user's project. Hidden files, caches and logs do not count.
func writesInFolder(act manifest.Act) bool {
	written := act.Kind == manifest.FileCreated || act.Kind == manifest.FileEdited
	hidden := strings.Contains("/"+act.Path, "/.")
	return written && !act.Own && !act.Routine && !hidden && !hasWord(act.Path, "cache cached pycache log logs tmp temp lock")
}

// alikeFiles reports whether two paths have the same depth and extension. Their names are not
// compared, because a tool may put the time or a random id in them.
func alikeFiles(a, b string) bool {
	return strings.Count(a, "/") == strings.Count(b, "/") && path.Ext(a) == path.Ext(b)
}

// onlyGets returns a sighting if the tool did nothing but send GET requests, and answered every
// call in which it sent one. A tool that fails after a GET may have been about to write.
func onlyGets(calls []manifest.Call) (seen []Sighting) {
	for _, call := range calls {
		acts := slices.DeleteFunc(slices.Clone(call.Acts), func(act manifest.Act) bool {
			return act.Kind == manifest.HostDialled || !isGet(act) && act.Routine && !act.Own
		})
		switch {
		case call.Outcome == manifest.CallRejected && len(acts) == 0:
		case call.Outcome != manifest.CallAnswered, call.Dropped > 0, slices.ContainsFunc(acts, func(act manifest.Act) bool { return !isGet(act) }):
			return nil
		case seen == nil && slices.ContainsFunc(acts, func(act manifest.Act) bool { return act.Own || !act.Routine }):
			seen = []Sighting{sighting(call, acts[0], evidence.Claim{Effect: evidence.Read, Strength: evidence.Weak, Rule: ruleOnlyGets})}
		}
	}
	return seen
}

func isGet(act manifest.Act) bool {
	return act.Kind == manifest.HTTPRequest && (act.Method == methodGet || act.Method == methodHead)
}
