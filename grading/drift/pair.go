package drift

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/grading"
)

// pair is one tool in the earlier and the later state. One field is nil if only one state
// lists the tool.
type pair struct{ was, now *grading.Tool }

// pairTools matches the tools of two states, first by hash, then by name, and then by looser
// keys that find renames. A loose key counts only if exactly one tool on each side has it.
func pairTools(was, now []grading.Tool) []pair {
	m := matcher{was: pointers(was), now: pointers(now)}
	m.match(false, func(t *grading.Tool) string { return t.Hash })
	m.match(false, func(t *grading.Tool) string { return "name " + t.Name })
	m.match(true, func(t *grading.Tool) string {
		if description(t) == "" {
			return ""
		}
		return description(t) + t.Source.InputSchema.Hash()
	})
	m.match(true, description)
	m.match(true, func(t *grading.Tool) string {
		// Unrelated tools often share one or two parameters, such as an id, so a short schema
		// identifies nothing.
		const minParameters = 3
		if len(t.Source.Schema().Parameters) < minParameters {
			return ""
		}
		return t.Effect + t.Source.InputSchema.Hash()
	})
	m.match(true, func(t *grading.Tool) string {
		return strings.NewReplacer("_", "", "-", "", ".", "").Replace(strings.ToLower(t.Name))
	})
	for _, t := range m.was {
		m.pairs = append(m.pairs, pair{was: t})
	}
	for _, t := range m.now {
		m.pairs = append(m.pairs, pair{now: t})
	}
	slices.SortStableFunc(m.pairs, func(a, b pair) int {
		return cmp.Compare(cmp.Or(a.now, a.was).Name, cmp.Or(b.now, b.was).Name)
	})
	return m.pairs
}

func description(t *grading.Tool) string {
	return strings.Join(strings.Fields(t.Source.Description), " ")
}

func pointers(tools []grading.Tool) []*grading.Tool {
	out := make([]*grading.Tool, len(tools))
	for i := range tools {
		out[i] = &tools[i]
	}
	return out
}

// matcher holds the pairs found, and the tools that are still unmatched.
type matcher struct {
	was, now []*grading.Tool
	pairs    []pair
}

// match pairs the unmatched tools that have the same key. An empty key matches nothing.
func (m *matcher) match(uniqueOnly bool, key func(*grading.Tool) string) {
	if len(m.was) == 0 || len(m.now) == 0 {
		return
	}
	group := func(tools []*grading.Tool) map[string][]*grading.Tool {
		groups := map[string][]*grading.Tool{}
		for _, t := range tools {
			k := key(t)
			groups[k] = append(groups[k], t)
		}
		return groups
	}
	was, now := group(m.was), group(m.now)
	partner := map[*grading.Tool]*grading.Tool{}
	for k, olds := range was {
		if news := now[k]; k != "" && (!uniqueOnly || len(olds) == 1 && len(news) == 1) {
			for i := range min(len(olds), len(news)) {
				partner[olds[i]], partner[news[i]] = news[i], olds[i]
			}
		}
	}
	for _, t := range m.was {
		if partner[t] != nil {
			m.pairs = append(m.pairs, pair{t, partner[t]})
		}
	}
	matched := func(t *grading.Tool) bool { return partner[t] != nil }
	m.was, m.now = slices.DeleteFunc(m.was, matched), slices.DeleteFunc(m.now, matched)
}
