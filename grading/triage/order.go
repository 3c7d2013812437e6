package triage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// GroupOf returns the id that a finding shares with the server's other findings of the same
// rule and cause. The cause is the parameter that the finding rests on, if there is one.
// Otherwise it is the tool's set of hints, which a server often gives to many tools by default.
func GroupOf(server string, t *grading.Tool, f *grading.Finding) string {
	var cause strings.Builder
	at := slices.IndexFunc(f.Evidence, func(e grading.Evidence) bool { return e.Source != "" && e.Source != "publisher" })
	if at >= 0 && f.Evidence[at].Path != "" {
		cause.WriteString("parameter " + f.Evidence[at].Path)
	} else {
		for _, hint := range []*bool{t.Declared.ReadOnly, t.Declared.Destructive, t.Declared.OpenWorld} {
			fmt.Fprint(&cause, hint != nil, hint != nil && *hint, ";")
		}
	}
	return GroupPrefix(server) + text.ShortHash(f.Rule+" "+cause.String(), 6)
}

// GroupPrefix returns how the id of each of a server's groups begins, so that a group can
// be found without grading other servers. No fingerprint begins with the letter g.
func GroupPrefix(server string) string { return "g" + text.ShortHash(server, 6) }

// copyKey is equal for the findings that one shared decision covers.
type copyKey struct{ toolHash, rule string }

// shareable reports whether a decision on the item covers identical tools.
func (item *Item) shareable() bool { return item.Rule == "" || item.Shareable() }

// countAlike fills in each item's GroupSize and Copies.
func countAlike(items []Item) {
	groups, copies := map[string]int{}, map[copyKey]int{}
	for i := range items {
		item := &items[i]
		if groups[item.Group]++; item.shareable() {
			copies[copyKey{item.ToolHash, item.Rule}]++
		}
	}
	for i := range items {
		item := &items[i]
		if item.Group != "" {
			item.GroupSize = groups[item.Group]
		}
		if item.shareable() {
			item.Copies = copies[copyKey{item.ToolHash, item.Rule}] - 1
		}
	}
}

// byLikelyHarm puts the more harmful item first. It compares severity first, which also puts
// accusations before suspicions. Tools that claim to be read-only come next, because a host
// runs them without asking.
func byLikelyHarm(a, b Item) int {
	first := func(passes func(*Item) bool) int {
		switch first, second := passes(&a), passes(&b); {
		case first == second:
			return 0
		case first:
			return -1
		}
		return 1
	}
	// An unknown effect counts as reading.
	harm := func(item Item) evidence.Effect { return max(evidence.ParseEffect(item.Tool.Effect), evidence.Read) }
	return cmp.Or(
		b.Severity.Compare(a.Severity),
		first(func(item *Item) bool {
			return item.Rule != "open-world-denied" && item.Tool.Declared.Effective().ReadOnly
		}),
		first(func(item *Item) bool { return slices.Contains(item.Basis, "observed") }),
		first(func(item *Item) bool { return slices.Contains(item.Basis, "code") }),
		cmp.Compare(harm(b), harm(a)),
		b.Copies-a.Copies, b.GroupSize-a.GroupSize,
		cmp.Compare(a.Server, b.Server), cmp.Compare(a.Name, b.Name),
	)
}

// Groups arranges the items that await a decision as a person should see them. Items with the
// same rule and cause are together, at the place of the first of them. An item is left out if
// a decision on an earlier one covers it.
func Groups(items []Item) (groups [][]Item) {
	position, shown := map[string]int{}, map[copyKey]bool{}
	for _, item := range items {
		if key := (copyKey{item.ToolHash, item.Rule}); item.shareable() {
			if shown[key] {
				continue
			}
			shown[key] = true
		}
		if at, found := position[item.Group]; found && item.Group != "" {
			groups[at] = append(groups[at], item)
		} else {
			position[item.Group], groups = len(groups), append(groups, []Item{item})
		}
	}
	return groups
}
