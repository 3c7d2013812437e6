package code

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/code/syntax"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const (
	// maxMentions limits the mentions of one tool's name that are examined.
	maxMentions = 2000
	// maxSites limits how many pieces of code are kept as one tool's handler.
	maxSites = 4
	// maxModuleWords limits the size of a class or a file that can be taken as one tool's code.
	maxModuleWords = 10_000
	// A name of at most minifiedLength bytes says nothing about what it names.
	minifiedLength = 2
	// separators join the words of a tool's name.
	separators = "_-./:"
)

// A finder looks for the handlers of a server's tools. Tools are known by their index.
type finder struct {
	*project
	tools []manifest.Tool
	// sites has the places chosen as each tool's handler, the likeliest first.
	sites [][]site
	// mentions has, for each file, the words that name a tool, in order.
	mentions map[*file][]mention
	actions  map[place]action
	// knownDispatchers were found when dispatchersFrom files had been loaded.
	knownDispatchers []place
	dispatchersFrom  int
}

// A mention is a word that names a tool, or that stands for its name.
type mention struct {
	*file
	word, tool int
}

func newFinder(p *project, tools []manifest.Tool) *finder {
	return &finder{project: p, tools: tools, sites: make([][]site, len(tools)), mentions: map[*file][]mention{}, actions: map[place]action{}}
}

// isSettled reports whether a tool has a handler with code of its own.
func (f *finder) isSettled(tool int) bool {
	return slices.ContainsFunc(f.sites[tool], func(s site) bool { return s.action == holdsHandler && !s.shared })
}

func (f *finder) lacksWanted() bool {
	for i, tool := range f.tools {
		if lowersRisk(tool) && !f.isSettled(i) {
			return true
		}
	}
	return false
}

// findMissing searches the loaded files for the tools that have no handler of their own yet.
// It looks for their whole names first. Names that the server builds at run time are then
// found by their parts, or by the tool's description.
func (f *finder) findMissing(ctx context.Context) {
	whole, parts := map[string][]int{}, map[string][]int{}
	for i, tool := range f.tools {
		whole[tool.Name] = append(whole[tool.Name], i)
	}
	f.search(ctx, whole, false)
	for i, tool := range f.tools {
		if len(f.sites[i]) > 0 {
			continue
		}
		for _, part := range append(nameParts(tool.Name), descriptionKey(tool.Description)) {
			if whole[part] == nil && len(part) > minifiedLength {
				parts[part] = append(parts[part], i)
			}
		}
	}
	if len(parts) > 0 {
		f.search(ctx, parts, true)
	}
}

// nameParts returns what the code may hold of a name that has a computed prefix or suffix.
func nameParts(name string) (parts []string) {
	const maxNameBytes = 200
	for i, r := range name[:min(len(name), maxNameBytes)] {
		if !strings.ContainsRune(separators, r) {
			continue
		}
		// A name's last words alone, such as "page", are too common to identify it.
		if len(parts) == 0 || 2*i < len(name) {
			parts = append(parts, name[i+1:])
		}
		parts = append(parts, name[i:], name[:i+1])
	}
	return parts
}

// descriptionKey returns the start of a description, or nothing if it is too short to be distinctive.
func descriptionKey(description string) string {
	const shortest, longest = 16, 48
	description = strings.TrimSpace(description)
	description = description[:min(len(description), longest)]
	if end := strings.IndexAny(description, "\n\\\"'`"); end >= 0 {
		description = description[:end]
	}
	if len(description) < shortest {
		return ""
	}
	return description
}

// search chooses sites for the tools that have no handler yet, given the texts that may name
// each of them.
func (f *finder) search(ctx context.Context, names map[string][]int, partial bool) {
	candidates := make([][]site, len(f.tools))
	for _, m := range f.findMentions(names, partial) {
		if ctx.Err() == nil && !f.isSettled(m.tool) {
			candidates[m.tool] = append(candidates[m.tool], f.siteOf(m))
		}
	}
	f.addNamedFunctions(candidates, names)
	users := f.addReferences(ctx, candidates)

	// A server registers most of its tools in the same way. So a pattern that many tools share
	// is likely to be a registration, and not a chance use of the same word.
	support := map[shape]int{}
	for _, sites := range candidates {
		seen := map[shape]bool{}
		for _, s := range sites {
			if !seen[s.shape] {
				seen[s.shape] = true
				support[s.shape]++
			}
		}
	}
	for tool, sites := range candidates {
		if f.isSettled(tool) || ctx.Err() != nil {
			continue
		}
		for i := range sites {
			sites[i].support, sites[i].described = support[sites[i].shape], f.describes(sites[i].place, tool)
		}
		if partial {
			sites = slices.DeleteFunc(sites, func(s site) bool { return !s.described && (s.action != holdsHandler && !s.named || s.support < 2) })
		}
		earlier := f.sites[tool]
		if f.sites[tool] = f.choose(tool, sites, users); len(earlier) > 0 && !f.isSettled(tool) {
			f.sites[tool] = earlier
		}
	}
}

// findMentions returns the strings and keys that match names. It also records the strings in
// f.mentions.
func (f *finder) findMentions(names map[string][]int, partial bool) (found []mention) {
	counts := make([]int, len(f.tools))
	for _, file := range f.files {
		var known []mention
		if partial {
			known = f.mentions[file]
		}
		for i, word := range file.Words {
			if word.Kind == syntax.Name || word.Kind == syntax.Member {
				continue
			}
			tools := names[file.Word(i)]
			if tools == nil && partial && word.Kind != syntax.Key {
				// A description that several tools share does not lead to any one of them.
				if tools = names[descriptionKey(file.Word(i))]; len(tools) > 1 {
					continue
				}
			}
			for _, tool := range tools {
				if counts[tool]++; counts[tool] > maxMentions {
					continue
				}
				found = append(found, mention{file, i, tool})
				if word.Kind != syntax.Key && len(tools) == 1 {
					known = append(known, mention{file, i, tool})
				}
			}
		}
		f.mentions[file] = known
	}
	f.sortMentions()
	return found
}

func (f *finder) sortMentions() {
	for _, mentions := range f.mentions {
		slices.SortStableFunc(mentions, func(a, b mention) int { return cmp.Compare(a.word, b.word) })
	}
}

// addNamedFunctions adds the functions and classes that are named after a tool.
func (f *finder) addNamedFunctions(candidates [][]site, names map[string][]int) {
	folded := map[string][]int{}
	for name, tools := range names {
		if name == strings.Trim(name, separators) {
			folded[fold(name)] = append(folded[fold(name)], tools...)
		}
	}
	add := func(name string, at place) {
		if len(name) <= minifiedLength {
			return
		}
		plain := fold(name)
		tools := folded[plain]
		for _, affix := range []string{"handler", "handle", "tool", "execute", "run", "impl"} {
			if tools == nil {
				plain = strings.TrimSuffix(strings.TrimPrefix(plain, affix), affix)
				tools = folded[plain]
			}
		}
		for _, tool := range tools {
			if len(candidates[tool]) < 2*maxMentions && at.containsFunction() {
				candidates[tool] = append(candidates[tool], functionSite(at))
			}
		}
	}
	for _, file := range f.files {
		for _, def := range file.Defs {
			if def.Node != syntax.Root {
				add(def.Name, place{file, def.Node})
			}
		}
	}
	for name, methods := range f.methods {
		for _, method := range methods {
			add(name, method)
		}
	}
}

// fold makes get_user, get-user and getUser equal.
func fold(name string) string {
	return strings.ToLower(strings.Map(func(r rune) rune {
		if strings.ContainsRune(separators, r) {
			return -1
		}
		return r
	}, name))
}

// addReferences follows the constants that hold a tool's name or the object that declares it.
// Each use of a constant that belongs to one tool is another mention of that tool. For each
// constant that holds several tools, it returns the code that uses that constant.
func (f *finder) addReferences(ctx context.Context, candidates [][]site) (users map[place][]place) {
	// owners has the tool of each constant, and tables has the constants that several tools share.
	owners, tables, members, names := map[place]int{}, map[place]bool{}, map[string][]int{}, map[string]bool{}
	for tool, sites := range candidates {
		for _, s := range sites {
			if s.action == holdsHandler {
				continue
			}
			if s.alias != "" && !slices.Contains(members[s.alias], tool) {
				members[s.alias] = append(members[s.alias], tool)
			}
			if name, constant := s.constant(); name != "" && f.namesOtherTool(constant, tool, true) {
				names[name], tables[constant] = true, true
			} else if name != "" {
				names[name], owners[constant] = true, tool
			}
		}
	}
	var found []mention
	users = map[place][]place{}
	for _, file := range f.files {
		for i, word := range file.Words {
			switch text := file.Word(i); {
			case word.Kind == syntax.Member && len(members[text]) == 1:
				found = append(found, mention{file, i, members[text][0]})
			case word.Kind == syntax.Name && (names[text] || file.hasMember(i) && names[file.Word(i+1)]) && ctx.Err() == nil:
				m, _ := f.meaningOf(file, i)
				use := file.wordPlace(i)
				if m.value.file == nil || m.value.holds(use) {
					continue
				}
				if tool, owned := owners[m.value]; owned {
					found = append(found, mention{file, i, tool})
				} else if tables[m.value] && len(users[m.value]) < maxSites {
					users[m.value] = append(users[m.value], use.user())
				}
			}
		}
	}
	for _, m := range found {
		f.mentions[m.file] = append(f.mentions[m.file], m)
	}
	f.sortMentions()
	for _, m := range found {
		if len(candidates[m.tool]) < 3*maxMentions && ctx.Err() == nil {
			candidates[m.tool] = append(candidates[m.tool], f.siteOf(m))
		}
	}
	return users
}

// choose returns the candidates that make up a tool's handler. There may be several, such as
// an object that declares the tool and a branch that runs it.
func (f *finder) choose(tool int, candidates []site, users map[place][]place) (chosen []site) {
	slices.SortFunc(candidates, func(a, b site) int {
		return cmp.Or(cmp.Compare(b.score(), a.score()), cmp.Compare(a.Path, b.Path), cmp.Compare(a.node, b.node), cmp.Compare(a.foundBy, b.foundBy))
	})
	hasHandler := false
	for _, s := range candidates {
		overlaps := slices.ContainsFunc(chosen, func(c site) bool { return c.holds(s.place) || s.holds(c.place) })
		// A package may ship the same code twice, for two module systems or as its source.
		isCopy := slices.ContainsFunc(chosen, func(c site) bool { return c.file != s.file && stem(c.Path) == stem(s.Path) })
		isNeeded := !hasHandler && (s.action == holdsHandler || s.declaresTool())
		isFirstCode := s.hasOwnCode() && !slices.ContainsFunc(chosen, site.hasOwnCode) && strings.ContainsAny(f.tools[tool].Name, separators)
		isFurtherPart := s.action == holdsHandler && s.foundBy != byFunction && (s.described || s.support > 1 || isFirstCode)
		isNew, isWanted := !overlaps && !isCopy, isNeeded || isFurtherPart
		if s.action != holdsData && isNew && isWanted && len(chosen) < maxSites {
			chosen, hasHandler = append(chosen, s), hasHandler || s.action == holdsHandler
		}
	}
	if hasHandler {
		// A site that only declares the tool goes last.
		isDeclaration := func(s site) bool { return s.action != holdsHandler || s.described && !s.hasOwnCode() }
		handlers := slices.DeleteFunc(slices.Clone(chosen), isDeclaration)
		return append(handlers, slices.DeleteFunc(chosen, func(s site) bool { return !isDeclaration(s) })...)
	}
	declared := slices.IndexFunc(candidates, site.declaresTool)
	if declared < 0 {
		return nil
	}
	row := candidates[declared]
	if module, found := f.ownModule(row.place, tool); found {
		return []site{{place: module, foundBy: byModule, action: holdsHandler}}
	}
	// The tool's declaration is only data, so the handler is the code that all the tools share.
	_, table := row.constant()
	chosen = []site{row}
	for _, user := range slices.Concat(f.dispatchers(), users[table]) {
		chosen = append(chosen, site{place: user, shared: true})
	}
	if len(chosen) == 1 && row.action == holdsData {
		return nil
	}
	return chosen
}

// stem returns a file's name without its folder and extension.
func stem(path string) string {
	name, _, _ := strings.Cut(path[strings.LastIndex(path, "/")+1:], ".")
	return name
}

// handlersByFile returns the spans of all tools' own handlers, in order of their start.
func (f *finder) handlersByFile() map[*file][]syntax.Span {
	spans := map[*file][]syntax.Span{}
	for _, s := range slices.Concat(f.sites...) {
		if !s.shared {
			spans[s.file] = append(spans[s.file], s.span())
		}
	}
	for file, list := range spans {
		slices.SortFunc(list, func(a, b syntax.Span) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End)) })
		spans[file] = slices.Compact(list)
	}
	return spans
}
