package code

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/code/syntax"
)

// These limits bound the time and memory that one server can take.
const (
	maxProjectBytes = 32 << 20
	// Python's own parser needs over a hundred times a file's size in memory.
	maxPythonBytes = 2 << 20
	maxTableBytes  = 8 << 20
	maxFiles       = 5000
	maxUnread      = 20
)

// A project is the parsed files of one server.
type project struct {
	Source
	// files are in the order in which they were loaded. byPath also has nil for each path
	// that could not be loaded.
	files  []*file
	byPath map[string]*file
	listed map[string]bool
	// bytes and mapBytes count the source and the source maps that have been read.
	bytes, mapBytes int64
	unread          []string
	// These index the package by name. methods has the functions that are members of a class or
	// an object, functions has the other named ones, and globals has all top-level definitions.
	methods, functions, globals map[string][]place
}

// A file is a parsed source file. Its origins and properties are worked out only if they are
// needed.
type file struct {
	*syntax.File
	origins *origins
	// properties has the item that last defines each key outside any function.
	properties map[string]int32
}

// A place is one node of a file.
type place struct {
	*file
	node int32
}

func (at place) span() syntax.Span     { return at.Nodes[at.node].Span }
func (at place) kind() syntax.NodeKind { return at.Nodes[at.node].Kind }
func (at place) parent() place         { return place{at.file, at.Nodes[at.node].Parent} }

func (at place) enclosing(kind syntax.NodeKind) place {
	return place{at.file, at.Enclosing(at.node, kind)}
}

// holds reports whether other is at or within this place.
func (at place) holds(other place) bool {
	return at.file == other.file && at.span().Holds(other.span())
}

// containsFunction reports whether a function lies anywhere within this place.
func (at place) containsFunction() bool {
	return slices.ContainsFunc(at.NodesIn(at.node), func(n syntax.Node) bool { return n.Kind == syntax.Function })
}

// defines reports whether this place is the item that defines a function or a class.
func (at place) defines(kind syntax.NodeKind) bool {
	return slices.ContainsFunc(at.NodesIn(at.node), func(n syntax.Node) bool { return n.Kind == kind && n.Parent == at.node })
}

// wordPlace returns the innermost node around the word at index i.
func (f *file) wordPlace(i int) place { return place{f, f.NodeAt(f.Words[i].Span)} }

// definition returns what the word at index i means as a variable, or nil.
func (f *file) definition(i int) *syntax.Def { return f.Lookup(f.Word(i), f.wordPlace(i).node) }

// isCalled reports whether arguments follow the word at index i.
func (f *file) isCalled(i int) bool {
	gap := f.Gap(i)
	// A compiler writes a call of an import as (0, module.name)(...), and TypeScript may give types first.
	return strings.HasPrefix(strings.TrimLeft(gap, " ?.!)"), "(") || strings.HasPrefix(gap, "<")
}

// hasMember reports whether the word after the one at index i is its member.
func (f *file) hasMember(i int) bool {
	return i+1 < len(f.Words) && f.Words[i+1].Kind == syntax.Member && strings.Trim(f.Gap(i), " \t\n?!") == "."
}

func newProject(source Source) *project {
	p := &project{Source: source, byPath: map[string]*file{}, listed: map[string]bool{},
		methods: map[string][]place{}, functions: map[string][]place{}, globals: map[string][]place{}}
	for _, name := range source.Files {
		p.listed[name] = true
	}
	return p
}

// loadImports loads a file and all that it imports from the package, however indirectly.
func (p *project) loadImports(ctx context.Context, entry string) {
	p.load(entry)
	for i := 0; i < len(p.files) && ctx.Err() == nil; i++ {
		for _, module := range p.files[i].Modules {
			p.module(p.files[i], module)
		}
	}
}

// loadAll loads the remaining files, and reports whether there were any. TypeScript comes
// last, because where a package also ships the compiled code, that is what runs.
func (p *project) loadAll(ctx context.Context) bool {
	before := len(p.files)
	for _, typed := range []bool{false, true} {
		for _, name := range p.Files {
			if strings.HasSuffix(name, "ts") == typed && ctx.Err() == nil {
				p.load(name)
			}
		}
	}
	return len(p.files) > before
}

// load returns nil if the package has no such source file, or if it cannot be parsed.
func (p *project) load(name string) *file {
	if f, known := p.byPath[name]; known {
		return f
	}
	p.byPath[name] = nil
	isOwn := p.listed[name] || !p.OnlyFiles && !strings.Contains("/"+name, "/node_modules/")
	if !isOwn || !isSource(name) && !isTable(name) && name != p.Entry {
		return nil
	}
	info, err := fs.Stat(p.Folder, name)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	outline, err := p.parse(name, info.Size())
	if err != nil {
		if len(p.unread) < maxUnread {
			p.unread = append(p.unread, text.Line(name+": "+err.Error()))
		}
		return nil
	}
	f := &file{File: outline}
	p.byPath[name], p.files = f, append(p.files, f)
	p.index(f)
	return f
}

func (p *project) parse(name string, size int64) (*syntax.File, error) {
	if p.bytes+size > maxProjectBytes || len(p.files) == maxFiles {
		return nil, errors.New("the package has more code than can be read")
	}
	data, err := fs.ReadFile(p.Folder, name)
	if err != nil {
		return nil, errors.New("it cannot be opened")
	}
	p.bytes += size
	source := strings.ReplaceAll(strings.ToValidUTF8(string(text.Decode(data)), "\ufffd"), "\r\n", "\n")
	firstLine, _, _ := strings.Cut(source, "\n")
	isScript := strings.HasPrefix(firstLine, "#!")
	isNodeScript := isScript && strings.Contains(firstLine, "node")
	switch isPython := path.Ext(name) == ".py" || isScript && strings.Contains(firstLine, "python"); {
	case isPython && size > maxPythonBytes, isTable(name) && size > maxTableBytes:
		return nil, errors.New("it is too long")
	case isPython:
		return p.ParsePython(name, source)
	case !isSource(name) && !isTable(name) && !isNodeScript:
		return nil, errors.New("it is not JavaScript, TypeScript or Python")
	case isScript:
		source = "//" + source[len("#!"):]
	}
	return syntax.JavaScript(name, source)
}

func isSource(name string) bool {
	extension := path.Ext(name)
	isTypesOnly := extension != ".py" && strings.HasSuffix(name, ".d"+extension)
	return !isTypesOnly && slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".py"}, extension)
}

// isTable reports whether a file may be a description of an API from which the server makes its
// tools. A tool's row there has its method and path.
func isTable(name string) bool {
	name = strings.ToLower(name)
	return path.Ext(name) == ".json" && (strings.Contains(name, "openapi") || strings.Contains(name, "swagger") || path.Base(name) == "endpoints.json")
}

func (p *project) index(f *file) {
	for _, def := range f.Defs {
		if def.Scope == syntax.Root && def.Node != syntax.Root && len(def.Name) > minifiedLength {
			p.globals[def.Name] = append(p.globals[def.Name], place{f, def.Node})
		}
	}
	for _, n := range f.Nodes {
		item := place{f, n.Parent}
		if n.Kind != syntax.Function || item.kind() != syntax.Item {
			continue
		}
		// A function's name is the last word before its parameters.
		first, end := f.WordsIn(syntax.Span{Start: item.span().Start, End: n.Start})
		switch name := f.Word(end - 1); {
		case first == end:
		case f.Words[end-1].Kind == syntax.Key:
			p.methods[name] = append(p.methods[name], item)
		case f.Words[end-1].Kind == syntax.Name && len(name) > minifiedLength:
			p.functions[name] = append(p.functions[name], item)
		}
	}
}

// module returns the package's own file that an import in from names, or nil.
func (p *project) module(from *file, module string) *file {
	var names []string
	if from.Python {
		dotted := strings.TrimLeft(module, ".")
		folders := []string{".", "src", path.Dir(p.Entry)}
		if levels := len(module) - len(dotted); levels > 0 {
			folders = []string{path.Join(path.Dir(from.Path), strings.Repeat("../", levels-1))}
		}
		for _, folder := range folders {
			stem := path.Join(folder, strings.ReplaceAll(dotted, ".", "/"))
			names = append(names, path.Join(stem, "__init__.py"), stem+".py")
		}
	} else if strings.HasPrefix(module, ".") {
		stem := path.Join(path.Dir(from.Path), module)
		names = []string{stem, stem + ".js", stem + ".ts", path.Join(stem, "index.js"), path.Join(stem, "index.ts"),
			strings.TrimSuffix(stem, "js") + "ts"}
	}
	for _, name := range names {
		if f := p.load(name); f != nil {
			return f
		}
	}
	return nil
}

// A meaning is what a name stands for. At most one field is set.
type meaning struct {
	// value is the item that defines it.
	value place
	// module is a whole file of the package.
	module *file
	// dependency names something outside the package.
	dependency string
}

// resolve follows a definition in f through any imports.
func (p *project) resolve(f *file, def *syntax.Def) meaning {
	const maxHops = 10 // Imports may form a cycle.
	for hops := 0; def != nil && hops < maxHops; hops++ {
		if def.Import == nil {
			if def.Node == syntax.Root {
				break
			}
			return meaning{value: place{f, def.Node}}
		}
		module, name := def.Import.Module, def.Import.Name
		if module == "" {
			def = f.Defined(name, syntax.Root)
			continue
		}
		if f.Python && name != "" {
			if inner := p.module(f, strings.TrimSuffix(module, ".")+"."+name); inner != nil && inner.exported(name) == nil {
				return meaning{module: inner}
			}
		}
		switch f = p.module(f, module); {
		case f == nil:
			return meaning{dependency: strings.TrimSuffix(strings.TrimSuffix(module+"."+name, ".default"), ".")}
		case name == "", name == "default" && f.exported(name) == nil:
			return meaning{module: f}
		}
		if def = f.exported(name); def == nil {
			return p.undeclaredExport(f, name)
		}
	}
	return meaning{}
}

// member returns what a module of the package exports under a name.
func (p *project) member(module *file, name string) meaning {
	if def := module.exported(name); def != nil {
		return p.resolve(module, def)
	}
	return p.undeclaredExport(module, name)
}

// undeclaredExport finds what a module exports without declaring the name: a property of
// CommonJS's exports, or a name that it passes on from another module.
func (p *project) undeclaredExport(module *file, name string) meaning {
	if module.properties == nil {
		module.properties = map[string]int32{}
		for i, word := range module.Words {
			if word.Kind == syntax.Key && !module.Python && module.wordPlace(i).enclosing(syntax.Function).node == syntax.Root {
				// A compiler first sets every export to undefined, in one long statement.
				if item := module.wordPlace(i); !strings.HasSuffix(module.Source(item.span()), "void 0;") {
					module.properties[module.Word(i)] = item.node
				}
			}
		}
	}
	if node, found := module.properties[name]; found {
		return meaning{value: place{module, node}}
	}
	return p.onlyGlobal(name)
}

func (f *file) exported(name string) *syntax.Def {
	return cmp.Or(f.Defined(name, syntax.Exports), f.Defined(name, syntax.Root))
}

// onlyGlobal returns the top-level definition of a name, if the package has exactly one. That
// covers the many ways of re-exporting all of another module's names.
func (p *project) onlyGlobal(name string) meaning {
	if found := p.globals[name]; len(found) == 1 {
		return meaning{value: found[0]}
	}
	return meaning{}
}

// meaningOf returns what the Name at index i stands for, with any members of a module that
// follow it. last is the index of the last word that this took.
func (p *project) meaningOf(f *file, i int) (m meaning, last int) {
	if def := f.definition(i); def != nil {
		m = p.resolve(f, def)
	} else if f.Python {
		m = p.onlyGlobal(f.Word(i))
	}
	for ; f.hasMember(i); i++ {
		switch {
		case m.module != nil:
			m = p.member(m.module, f.Word(i+1))
		case m.dependency != "":
			m.dependency += "." + f.Word(i+1)
		default:
			return m, i
		}
	}
	return m, i
}
