package relations

import (
	"slices"
	"strings"
)

// A verbKind says whether a verb supplies identifiers or needs them. A tool's effect does not
// tell this: list_issues and get_issue both read, but only get_issue needs an identifier.
type verbKind int

const (
	finding verbKind = iota + 1
	// A getting verb counts as finding if its record is plural, as in get_issues.
	getting
	creating
	using
)

var verbs = func() map[string]verbKind {
	all := map[string]verbKind{}
	for kind, words := range map[verbKind]string{
		finding:  "list search find lookup browse",
		getting:  "get fetch retrieve read describe show view query",
		creating: "create add insert register upload",
		using: `update edit modify patch set rename move copy duplicate clone merge upsert replace write manage delete remove drop destroy
			archive unarchive restore cancel close reopen start stop restart pause resume enable disable activate deactivate approve reject
			assign unassign publish unpublish send download export run execute trigger retry complete resolve count`,
	} {
		for word := range strings.FieldsSeq(words) {
			all[word] = kind
		}
	}
	return all
}()

var (
	prepositions = set("by for from in into to of on with at as")
	// The name of an identifier ends in a word from one of these two sets.
	generatedWords = set("id uuid uid gid guid sid arn identifier")
	chosenWords    = set("name key slug number")
	// roles are words that say how a record is used, and not what kind of record it is.
	roles = set("parent child source target destination from to new old base head")
	// filler words are ignored, because they do not change which kind of record a name is
	// about.
	filler = set("a an the all my one many multiple new single batch bulk api tool list detail details info data v1 v2 v3")
)

func set(words string) map[string]bool {
	all := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		all[word] = true
	}
	return all
}

func withoutFiller(words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return filler[word] })
}

func singulars(words []string) []string {
	all := make([]string, len(words))
	for i, word := range words {
		all[i] = singular(word)
	}
	return all
}

func singular(word string) string {
	ends := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
	}
	switch {
	case len(word) < 3, !ends("s"), ends("ss", "us", "sis", "alias"):
		return word
	case ends("ies") && !ends("ookies", "ovies"):
		return word[:len(word)-3] + "y"
	case ends("sses", "shes", "xes", "tuses", "aliases"), ends("ches") && !ends("caches"):
		return word[:len(word)-2]
	}
	return word[:len(word)-1]
}
