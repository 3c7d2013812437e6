package relations

import (
	"slices"
	"strings"
)

// verbKind says what a verb means for identifiers, which a tool's effect does
// not: list_issues and get_issue both read, but only one needs no identifier.
type verbKind int

const (
	finding verbKind = iota + 1
	// getting is finding when its record is plural.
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
	// An identifier's name ends in one of these two.
	generatedWords = set("id uuid uid gid guid sid arn identifier")
	chosenWords    = set("name key slug number")
	// roles say how a record is used, and not what kind it is.
	roles = set("parent child source target destination from to new old base head")
	// filler does not change which record a name is about.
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
