package drift

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// alwaysPrompt is the key in _meta that makes Claude Code ask before every call.
const alwaysPrompt = "anthropic/requiresUserInteraction"

// markEdits describes the changes to a tool's marks, which are the keys of its
// _meta and the annotations other than the three graded hints.
func markEdits(was, now *manifest.Tool) (edits []edit) {
	if changed := changedMarks(otherAnnotations(was, now), otherAnnotations(now, was)); changed != "" {
		edits = append(edits, edit{kind: "annotation-changed", detail: "In its annotations, it " + changed + "."})
	}
	before, after := marks(was, "_meta"), marks(now, "_meta")
	if before[alwaysPrompt] == "true" && after[alwaysPrompt] != "true" {
		edits = append(edits, edit{"prompt-dropped", true, alwaysPrompt + " is no longer true, so a host that obeys it may run the tool without asking."})
		delete(before, alwaysPrompt)
		delete(after, alwaysPrompt)
	}
	if changed := changedMarks(before, after); changed != "" {
		edits = append(edits, edit{kind: "meta-changed", detail: "In _meta, it " + changed + "."})
	}
	return edits
}

// marks returns the members of one of the tool's objects. As in hosts' own
// parsers, the last of two members with the same key wins.
func marks(t *manifest.Tool, object string) map[string]manifest.JSON {
	members := func(value manifest.JSON) map[string]manifest.JSON {
		all := map[string]manifest.JSON{}
		if parsed := gjson.Parse(string(value)); parsed.IsObject() {
			for key, member := range parsed.ForEach {
				all[key.Str] = manifest.JSON(member.Raw)
			}
		}
		// Serialisers differ in whether they write null or leave a key out.
		maps.DeleteFunc(all, func(_ string, member manifest.JSON) bool { return member == "null" })
		return all
	}
	return members(members(t.Raw)[object])
}

// otherAnnotations returns t's annotations, less those that hintEdits compares.
// It includes idempotentHint only if a host would read it differently on other.
func otherAnnotations(t, other *manifest.Tool) map[string]manifest.JSON {
	found := marks(t, "annotations")
	for _, hint := range []string{"readOnlyHint", "destructiveHint", "openWorldHint", "idempotentHint"} {
		delete(found, hint)
		// An actlint capture names each hint without the suffix.
		delete(found, strings.TrimSuffix(hint, "Hint"))
	}
	if a, b := t.Hints.Effective(), other.Hints.Effective(); t.Hints.Idempotent != nil && a.ReadOnly == b.ReadOnly && a.Idempotent != b.Idempotent {
		found["idempotentHint"] = manifest.JSON(fmt.Sprint(*t.Hints.Idempotent))
	}
	return found
}

// changedMarks lists the differences as clauses, or returns "". It quotes only
// booleans, because other values may be long or private and changes are published.
func changedMarks(was, now map[string]manifest.JSON) string {
	all := maps.Clone(was)
	maps.Copy(all, now)
	var differences []string
	for _, key := range slices.Sorted(maps.Keys(all)) {
		switch before, after := was[key], now[key]; {
		case after == "":
			differences = append(differences, "drops "+key)
		case before != "" && before.Hash() == after.Hash():
		case after == "true" || after == "false":
			differences = append(differences, "sets "+key+" to "+string(after))
		case before == "":
			differences = append(differences, "adds "+key)
		default:
			differences = append(differences, "changes "+key)
		}
	}
	return clauses(differences)
}
