package code

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/code/syntax"
)

// An excerpt's budget is counted in words, which are names and strings, so that formatting
// does not move the point at which it is cut.
const (
	maxExcerptWords = 1600
	maxHandlerWords = 1200
	maxHelperWords  = 500
	maxDependencies = 40
	// maxGuesses limits how many methods of one name are followed when the receiver's class is unknown.
	maxGuesses = 3
)

// Each reference that is followed adds one of these steps to the distance from the handler.
// The nearest code goes into the excerpt first.
const (
	nearStep = 1
	// farStep is for a large constant, a class, and the dispatcher around a branch.
	farStep = 2
	// schemaStep is for what a declaration calls outside its handler, which mostly builds schemas.
	schemaStep  = 3
	maxDistance = 12
)

// An excerpt is the code that one tool reaches, nearest first.
type excerpt struct {
	parts        []part
	dependencies []string
	cut          bool
}

// A part is a span of text within one definition.
type part struct {
	place
	syntax.Span
}

// A follower builds one excerpt.
type follower struct {
	*project
	excerpt
	handlers map[*file][]syntax.Span
	// queue holds the definitions that have yet to be added, by their distance from the handler.
	queue [maxDistance + 1][]place
	words int
}

// follow returns the excerpt that starts from a tool's sites. handlers holds the spans of
// every tool's handler.
func follow(p *project, sites []site, handlers map[*file][]syntax.Span) excerpt {
	f := &follower{project: p, handlers: handlers}
	for _, s := range sites {
		if s.shared {
			f.enqueue(s.place, nearStep)
			continue
		}
		f.take(s.place, s.handlerSpans(), 0, maxHandlerWords)
		// What a dispatcher does before and after a branch is part of the tool too.
		if function := s.enclosing(syntax.Function); s.foundBy == byBranch && function.node != syntax.Root {
			f.enqueue(function.parent(), farStep)
		}
	}
	seen := map[place]bool{}
	for distance := range f.queue {
		for i := 0; i < len(f.queue[distance]); i++ { // The list grows while it is read.
			at := f.queue[distance][i]
			if !seen[at] && !f.isTaken(at) {
				f.take(at, f.relevantSpans(at), distance, maxHelperWords)
			}
			seen[at] = true
		}
	}
	slices.Sort(f.dependencies)
	if !sites[0].hasOwnCode() && sites[0].action == holdsHandler {
		// The registration only refers to the handler by name, so the handler's code is moved
		// to the front.
		if i := slices.IndexFunc(f.parts, func(p part) bool { return p.isCallable() && sites[0].passes(p.place) }); i > 0 {
			handler := f.parts[i]
			f.parts = slices.Insert(slices.Delete(f.parts, i, i+1), 0, handler)
		}
	}
	return f.excerpt
}

// passes reports whether the site names a function without calling it.
func (s site) passes(function place) bool {
	name, _ := function.WordsIn(function.span())
	first, end := s.WordsIn(s.span())
	for i := first; i < end; i++ {
		if s.Word(i) == function.Word(name) && s.Words[i].Kind != syntax.String && !s.isCalled(i) {
			return true
		}
	}
	return false
}

// handlerSpans returns the whole site if it fits the budget. Otherwise it returns the site's
// functions, since a long schema often comes before them and would crowd them out.
func (s site) handlerSpans() (spans []syntax.Span) {
	first, end := s.WordsIn(s.span())
	if end-first > maxHandlerWords && s.foundBy != byBranch && !s.defines(syntax.Function) {
		for _, n := range s.NodesIn(s.node) {
			if n.Kind == syntax.Function && (spans == nil || n.Start >= spans[len(spans)-1].End) {
				spans = append(spans, s.Nodes[n.Parent].Span)
			}
		}
	}
	if spans == nil {
		return []syntax.Span{s.span()}
	}
	return spans
}

func (f *follower) isTaken(at place) bool {
	return slices.ContainsFunc(f.parts, func(p part) bool { return p.file == at.file && p.Holds(at.span()) })
}

func (f *follower) enqueue(at place, distance int) {
	if distance > maxDistance {
		f.cut = f.cut || !f.isTaken(at)
		return
	}
	f.queue[distance] = append(f.queue[distance], at)
}

// relevantSpans returns a definition without the parts that do not run merely because it is used:
// the methods of a class, and each tool's own branch or table row in a shared dispatcher.
func (f *follower) relevantSpans(at place) (spans []syntax.Span) {
	whole := at.span()
	var holes []syntax.Span
	if at.defines(syntax.Class) {
		for i, n := range at.NodesIn(at.node) {
			member := place{at.file, at.node + 1 + int32(i)}
			first, _ := at.WordsIn(n.Span)
			isMethod := member.parent().kind() == syntax.Class && member.parent().parent() == at && member.defines(syntax.Function)
			if isMethod && at.Word(first) != "constructor" && at.Word(first) != "__init__" {
				holes = append(holes, n.Span)
			}
		}
	} else {
		all := f.handlers[at.file]
		for _, handler := range all[sort.Search(len(all), func(i int) bool { return all[i].Start > whole.Start }):] {
			if !whole.Holds(handler) {
				break
			}
			holes = append(holes, handler)
		}
		holes = append(holes, at.siblingBranches(holes)...)
		slices.SortFunc(holes, func(a, b syntax.Span) int { return cmp.Compare(a.Start, b.Start) })
	}
	start := whole.Start
	for _, hole := range append(holes, syntax.Span{Start: whole.End, End: whole.End}) {
		if hole.Start > start {
			spans = append(spans, syntax.Span{Start: start, End: hole.Start})
		}
		start = max(start, hole.End)
	}
	return spans
}

// siblingBranches returns the branches of a dispatcher that test the same variable as the
// given handlers do. They belong to tools that the server did not list.
func (at place) siblingBranches(handlers []syntax.Span) (spans []syntax.Span) {
	type comparison struct {
		within  int32
		subject string
	}
	branches, isDispatch := map[comparison][]syntax.Span{}, map[comparison]int{}
	for _, n := range at.NodesIn(at.node) {
		first, end := at.WordsIn(n.Span)
		if n.Kind != syntax.Test || first == end || at.Words[end-1].Kind == syntax.Name || strings.Contains(at.Source(n.Span), "!") {
			continue
		}
		branch := at.Nodes[n.Parent]
		key := comparison{within: branch.Parent}
		if at.Words[first].Kind == syntax.Name {
			key.subject = at.Word(first)
		}
		if slices.Contains(handlers, branch.Span) {
			isDispatch[key]++
		} else if !at.hasMember(first) || !at.isCalled(first+1) {
			branches[key] = append(branches[key], branch.Span)
		}
	}
	for key, count := range isDispatch {
		if count > 1 {
			spans = append(spans, branches[key]...)
		}
	}
	return spans
}

// take adds spans of a place to the excerpt, up to limit words and as far as the excerpt has
// room. It queues the definitions that they refer to.
func (f *follower) take(at place, spans []syntax.Span, distance, limit int) {
	const smallestUsefulPart = 30
	room := min(limit, maxExcerptWords-f.words)
	for _, span := range spans {
		first, end := at.WordsIn(span)
		if end-first > room {
			if f.cut = true; room < smallestUsefulPart {
				return
			}
			end = first + room
			span.End = at.Words[end].Start
		}
		if first == end {
			continue
		}
		room, f.words = room-(end-first), f.words+end-first
		f.parts = append(f.parts, part{at, span})
		for i := first; i < end; i++ {
			i = f.followWord(at, i, distance)
		}
	}
}

// followWord queues what the word at index i refers to, and returns the last word that it used.
func (f *follower) followWord(from place, i, distance int) (last int) {
	if from.isCalled(i) || from.hasMember(i) {
		isOutsideFunctions := !from.holds(from.wordPlace(i).enclosing(syntax.Function).parent())
		if isOutsideFunctions && from.kind() != syntax.Branch && from.containsFunction() {
			distance += schemaStep
		}
	}
	switch from.Words[i].Kind {
	case syntax.Member:
		f.followMethod(from, i, distance)
	case syntax.Name:
		var m meaning
		m, i = f.meaningOf(from.file, i)
		isKnownFunction := m.value.file != nil && (m.value.isCallable() || m.value.defines(syntax.Class))
		if from.isCalled(i) && !isKnownFunction && m.dependency == "" && from.definition(i) != nil {
			// The function was passed in or unpacked from an object, and has probably kept its name.
			f.guess(from, slices.Concat(f.functions[from.Word(i)], f.methods[from.Word(i)]), distance+nearStep)
		}
		switch {
		case m.dependency != "" && from.isCalled(i):
			f.nameDependency(m.dependency)
		case m.module != nil && !from.Python && from.isCalled(i):
			f.reach(from, place{m.module, syntax.Root}, distance+farStep) // The module exports one function.
		case m.value.file != nil:
			return f.followValue(from, m.value, i, distance)
		}
	default:
	}
	return i
}

// followValue queues a definition, or only the member of it that the code goes on to name.
func (f *follower) followValue(from, value place, i, distance int) (last int) {
	hasIndex := i+1 < len(from.Words) && from.Words[i+1].Kind == syntax.String && strings.TrimRight(from.Gap(i), `"'`) == "["
	if (from.hasMember(i) || hasIndex) && !value.defines(syntax.Function) {
		if member, found := value.memberNamed(from.Word(i + 1)); found {
			value, i = member, i+1
		}
	}
	const smallConstant = 60
	first, end := value.WordsIn(value.span())
	switch isClass := value.defines(syntax.Class); {
	case isClass && !from.isCalled(i):
		// The class is only named as a type. Its methods are followed where they are called.
	case !isClass && (value.isCallable() || end-first <= smallConstant):
		f.reach(from, value, distance+nearStep)
	default:
		f.reach(from, value, distance+farStep)
	}
	return i
}

// memberNamed returns the item that defines a member within an object or a class.
func (at place) memberNamed(name string) (member place, found bool) {
	const maxSearchedWords = 20_000
	first, end := at.WordsIn(at.span())
	for i := first; i < min(end, first+maxSearchedWords); i++ {
		if at.Word(i) != name {
			continue
		}
		item, isKey := at.wordPlace(i), at.Words[i].Kind == syntax.Key
		isQuotedKey := item.parent().kind() == syntax.Row && at.Words[i].Start <= item.span().Start+1
		if (isKey || isQuotedKey) && item.parent().parent() == at {
			return item, true
		}
		// A constructor may assign the member.
		if !found && isKey && isSelf(at.Word(i-1)) {
			member, found = item, true
		}
	}
	return member, found
}

func isSelf(word string) bool { return word == "this" || word == "self" || word == "cls" }

// followMethod queues the methods that the Member at index i may name. Types are not known, so
// outside a class's own methods this goes by the name of the method and of its receiver.
func (f *follower) followMethod(from place, i, distance int) {
	name, receiver := from.Word(i), from.Word(i-1)
	if class := from.wordPlace(i).enclosing(syntax.Class); isSelf(receiver) && class.node != syntax.Root {
		if member, found := class.parent().memberNamed(name); found {
			if first, end := member.WordsIn(member.span()); end > first+1 || member.defines(syntax.Function) {
				f.reach(from, member, distance+nearStep)
			}
			return
		}
	}
	const maxNamesakes = 200
	methods := f.methods[name]
	if len(methods) == 0 && from.isCalled(i) && !isCommonMethod(name) {
		methods = f.functions[name]
	}
	// A method that is not called here may be passed as a handler, but more often it is a plain property.
	if len(methods) > maxNamesakes || !from.isCalled(i) && (distance > 0 || isCommonMethod(name)) {
		return
	}
	likely := slices.DeleteFunc(slices.Clone(methods), func(method place) bool { return !method.belongsTo(receiver) })
	if len(likely) == 0 && !isCommonMethod(name) {
		likely = methods
	}
	f.guess(from, likely, distance+nearStep)
}

// guess queues the functions that a call may reach, unless there are too many to be of use.
func (f *follower) guess(from place, functions []place, distance int) {
	if len(functions) <= maxGuesses {
		for _, function := range functions {
			f.reach(from, function, distance+len(functions)-1)
		}
	}
}

// belongsTo reports whether a method's class or file is named like the receiver of a call.
func (at place) belongsTo(receiver string) bool {
	receiver = strings.TrimPrefix(fold(receiver), "get")
	first, _ := at.WordsIn(at.parent().parent().span())
	return len(receiver) > minifiedLength && strings.Contains(fold(at.Word(first)+" "+stem(at.Path)), receiver)
}

// isCommonMethod reports whether the language's own types have a method of this name, so that
// a call of it is unlikely to reach the package's code.
func isCommonMethod(name string) bool {
	const names = " get set has add delete clear keys values items entries map filter find forEach push pop append extend " +
		"update join split slice replace match test then catch finally toString parse stringify json text format " +
		"includes trim strip sort copy read write close error warn warning info debug log call apply bind on constructor " +
		"__init__ name length size type data message value "
	return strings.Contains(names, " "+name+" ")
}

// reach queues a definition, unless it is a dependency that a bundler has copied into the file.
func (f *follower) reach(from, to place, distance int) {
	if from.holds(to) && f.isTaken(to) {
		return
	}
	if dependency := f.bundledPackage(to); dependency != "" && dependency != f.bundledPackage(from) {
		f.nameDependency(dependency + " (bundled)")
		return
	}
	f.enqueue(to, distance+to.detour())
}

// detour adjusts a definition's distance from the handler by its name and file. A permission
// check is brought nearer, because it often decides whether a tool can write and is many calls
// away. Code that reports a result or an error seldom matters, and is moved further off.
func (at place) detour() int {
	first, _ := at.WordsIn(at.span())
	name := fold(at.Word(first))
	has := func(s string, marks ...string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(s, mark) })
	}
	switch {
	case has(name, "error", "exception", "logger", "format", "render", "markdown", "telemetry"):
		return farStep
	case has(name+" "+fold(stem(at.Path)), "allow", "readonly", "guard", "policy", "classif", "forbid"):
		return -nearStep
	}
	return 0
}

func (f *follower) nameDependency(name string) {
	const maxNameBytes = 200
	if len(f.dependencies) < maxDependencies && len(name) <= maxNameBytes && !slices.Contains(f.dependencies, name) {
		f.dependencies = append(f.dependencies, name)
	}
}
