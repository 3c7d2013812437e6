package drift

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// schemaEdits describes how the parameters changed, and whether they now allow more.
func (c *comparison) schemaEdits(was, now *grading.Tool) []edit {
	before, after := was.Source.Schema(), now.Source.Schema()
	old := map[string]*manifest.Parameter{}
	for i := range before.Parameters {
		old[before.Parameters[i].Path] = &before.Parameters[i]
	}
	var differences, widenings []string
	for _, p := range after.Parameters {
		earlier := old[p.Path]
		delete(old, p.Path)
		if earlier == nil {
			differences = append(differences, "adds "+p.Path)
		} else if !sameParameter(earlier, &p) {
			differences = append(differences, "changes "+p.Path)
		}
		widenings = append(widenings, c.widenings(earlier, p, riskRose(was, now))...)
	}
	for _, p := range before.Parameters {
		if old[p.Path] != nil {
			differences = append(differences, "drops "+p.Path)
		}
	}
	detail := "Its parameters are the same; other keywords differ."
	if len(differences) > 0 {
		detail = "It " + clauses(differences) + "."
	}
	edits := []edit{{kind: "schema-changed", detail: detail}}
	// If the earlier schema could not be read, its parameters are unknown, so none can be
	// called new.
	if len(widenings) > 0 && before.Unreviewable == "" {
		edits = append(edits, edit{kind: "capability-widened", detail: "It " + clauses(widenings) + "."})
	}
	return edits
}

func sameParameter(a, b *manifest.Parameter) bool {
	sameValues := a.Type == b.Type && a.Format == b.Format && slices.Equal(a.Enum, b.Enum) && slices.Equal(a.Constraints, b.Constraints)
	return sameValues && a.Description == b.Description && a.Required == b.Required && a.Default == b.Default
}

// widenings lists the ways in which a parameter now lets a caller do more. was is nil for a
// new parameter. A new enum value counts if the parameter picks a mode, a destination or code,
// or if the whole tool became riskier.
func (c *comparison) widenings(was *manifest.Parameter, now manifest.Parameter, riskier bool) (found []string) {
	role := c.grader.Role(now)
	if was == nil {
		if role == "" {
			return nil
		}
		return []string{"gains the " + role + " parameter " + now.Path}
	}
	if len(was.Enum) > 0 && len(now.Enum) == 0 {
		found = append(found, "no longer limits "+now.Path+" to listed values")
	}
	if len(was.Enum) > 0 && (role != "" || riskier) {
		for _, value := range now.Enum {
			if _, known := slices.BinarySearch(was.Enum, value); !known {
				found = append(found, fmt.Sprintf("accepts %q for %s", value, now.Path))
			}
		}
	}
	if len(now.Enum) > 0 {
		return found
	}
	for _, constraint := range was.Constraints {
		keyword, _, _ := strings.Cut(constraint, "=")
		kept := slices.ContainsFunc(now.Constraints, func(other string) bool { return strings.HasPrefix(other, keyword+"=") })
		// Losing additionalProperties does not count. Schema generators add and drop it
		// between releases, and servers ignore unknown arguments anyway.
		if !kept && keyword != "additionalProperties" {
			found = append(found, "drops "+keyword+" from "+now.Path)
		}
	}
	return found
}

func clauses(items []string) string {
	const shown = 4
	clipped := slices.Clone(items)
	for i := range min(len(items), shown) {
		clipped[i] = text.Clip(items[i], 120)
	}
	return text.List(clipped, shown)
}
