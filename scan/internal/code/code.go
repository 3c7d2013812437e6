// Package code is the stage of a scan that finds the code behind each tool. It finds the tool's
// handler, follows the handler's calls within the package, and returns excerpts. It runs none
// of the package's code, and judges none of it.
package code

import (
	"context"
	"io/fs"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/code/syntax"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Revision must be raised by any change that alters the excerpts of the same package. Raising
// it stops older captures from being reused, and the diff command from comparing old hashes
// with new ones.
const Revision = 2

// These are the reasons that a tool has no excerpt.
const (
	notFound   = "its handler was not found in the package's own JavaScript, TypeScript or Python"
	sharesName = "another tool has the same name"
	noRoom     = "the server's excerpts had reached their size limit"
)

// A Source is the code of one server.
type Source struct {
	// Folder must not follow links that lead out of it.
	Folder fs.FS
	// Entry is the file that the server starts from, if that is known. The files that it
	// imports are searched first.
	Entry string
	// Files are searched for the tools that are not found from Entry.
	Files []string
	// OnlyFiles says that the rest of Folder belongs to other packages.
	OnlyFiles bool
	// ParsePython parses a Python file.
	ParsePython func(path, text string) (*syntax.File, error)
	// Mask hides the secrets that the server was given.
	Mask func(string) string
}

// Read returns excerpts for the tools whose hints claim that they are read-only,
// non-destructive or closed-world. It fails only if ctx ends.
func Read(ctx context.Context, source Source, tools []manifest.Tool) (*manifest.Code, error) {
	p := newProject(source)
	// Every tool's handler is found, so that an excerpt of a shared dispatcher can leave out
	// the other tools' branches.
	finder := newFinder(p, tools)
	p.loadImports(ctx, source.Entry)
	finder.findMissing(ctx)
	if finder.lacksWanted() && p.loadAll(ctx) {
		finder.findMissing(ctx)
	}

	uses := map[string]int{}
	for _, tool := range tools {
		uses[tool.Name]++
	}
	store := newStore(p)
	handlers := finder.handlersByFile()
	for i, tool := range tools {
		if !lowersRisk(tool) || ctx.Err() != nil {
			continue
		}
		code := manifest.ToolCode{Name: tool.Name}
		switch sites := finder.sites[i]; {
		case uses[tool.Name] > 1:
			code.Missing = sharesName
		case len(sites) == 0:
			code.Missing = notFound
		case store.bytes > maxServerBytes:
			code.Missing = noRoom
		default:
			code = store.add(follow(p, sites, handlers))
			code.Name, code.FoundBy = tool.Name, sites[0].foundBy
		}
		store.Tools = append(store.Tools, code)
	}
	store.Unread = p.unread
	return &store.Code, ctx.Err()
}

func lowersRisk(tool manifest.Tool) bool {
	hints := tool.Hints.Effective()
	return !hints.Destructive || !hints.OpenWorld
}
