package manifest

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const maxPartialReasons = 4

// MarkIfPartial gives m the quirk MaybePartial if any of the reasons is not empty, or if m has
// a tool whose job is to bring in other tools. Each reason is a sentence.
func (m *Manifest) MarkIfPartial(reasons ...string) {
	var loaders []string
	for i := range m.Tools {
		if m.Tools[i].loadsTools() {
			loaders = append(loaders, text.Clip(text.Line(m.Tools[i].Name), 80))
		}
	}
	if len(loaders) > 0 {
		slices.Sort(loaders)
		reasons = slices.Concat([]string{"The server keeps more tools behind " + text.List(loaders, 3) + "."}, reasons)
	}
	for _, reason := range reasons {
		if reason != "" && len(m.PartialReasons) < maxPartialReasons && !slices.Contains(m.PartialReasons, reason) {
			m.PartialReasons = append(m.PartialReasons, reason)
			m.AddQuirks(MaybePartial)
		}
	}
}

const manyTools = `(tools|toolsets?|toolkits?|tool (sets?|groups?|packs?|categor(y|ies)))\b`

// These patterns expect lower-case words separated by single spaces. They ignore "tool" in the
// singular, which usually means a tool of some other system. The pattern elsewhere rules out a
// browser's developer tools, and the tools of an agent that the server manages.
var (
	loaderName        = text.LazyRegexp(`\b(enable|activate|load|unlock) (\w+ ){0,2}` + manyTools + `|\b(enabled|available) toolsets\b|\benabled tools$`)
	loaderDescription = text.LazyRegexp(`^(\w+ ){0,3}(enable|activate|load|unlock)s? (\w+ ){0,7}` + manyTools +
		`|\b(and|to) (enable|activate|unlock)s? (all|more|additional|the other|the remaining|the full) (\w+ ){0,3}` + manyTools +
		`|\b(makes?|making) (\w+ ){0,3}tools available\b|\b(more|additional|other|remaining|all|full set of) (\w+ )?tools (will )?(become|be) (available|enabled|unlocked)\b`)
	elsewhere = text.LazyRegexp(`\b(dev|developer|build|drawing|editing|guest|vmware) tools\b|\b(for|on|to|of) (an?|the) (\w+ )?(agent|assistant|integration|user|workspace)\b`)
)

func (t *Tool) loadsTools() bool {
	const openingBytes = 240
	name, description := text.Clip(t.Name, openingBytes), t.Description[:min(len(t.Description), openingBytes)]
	return (mayLoadTools(name) || mayLoadTools(description)) && matchesLoader(name, description)
}

// mayLoadTools is a quick test that lets most tools skip the slow patterns. It must accept
// every text that the patterns accept, in any letter case.
func mayLoadTools(s string) bool {
	// Most texts lack the word "tool", and need not be put in lower case. A capital after a small
	// letter starts a new word, so every spelling of it has one of these two parts.
	if !strings.Contains(s, "ool") && !strings.Contains(s, "TO") {
		return false
	}
	s = strings.ToLower(s)
	hasAny := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(s, word) })
	}
	return hasAny("tool") && hasAny("tools", "set", "kit", "group", "pack", "categor") && hasAny("enable", "activate", "load", "unlock", "available")
}

func matchesLoader(name, description string) bool {
	name, description = strings.Join(text.Words(name), " "), strings.Join(text.Words(description), " ")
	return (loaderName().MatchString(name) || loaderDescription().MatchString(description)) && !elsewhere().MatchString(name+" "+description)
}
