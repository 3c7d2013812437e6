package hostconfig

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/tree"
)

// maxListings bounds a search, because links can make a small repository's folders nest
// without end.
const maxListings = 5_000

// A Finder finds paths without regard to case. A host on macOS or Windows reads
// .Claude/Settings.json, so an audit on Linux has to read it too.
type Finder struct {
	tree     tree.Tree
	listings map[string][]string
	// Abandoned is the first folder that was skipped because maxListings was reached, if any.
	Abandoned string
}

// NewFinder returns a Finder for t, which lists each folder at most once.
func NewFinder(t tree.Tree) *Finder { return &Finder{tree: t, listings: map[string][]string{}} }

// Glob returns the paths that match a pattern, in which "**" is any depth of folders. If a
// folder cannot be listed, the result has a path inside it, so that the caller gets the error
// when it reads that path.
func (f *Finder) Glob(pattern string) []string { return f.glob(".", pattern) }

func (f *Finder) glob(dir, rest string) []string {
	if rest == "" {
		return []string{dir}
	}
	names, err := f.list(dir)
	if err != nil {
		return []string{path.Join(dir, rest)}
	}
	step, below, _ := strings.Cut(rest, "/")
	var found []string
	if step == "**" {
		found = f.glob(dir, below)
	}
	for _, name := range names {
		matches, _ := path.Match(strings.ToLower(step), strings.ToLower(name)) // The patterns are our own.
		switch {
		case step == "**" && path.Ext(name) != ".md":
			found = append(found, f.glob(path.Join(dir, name), rest)...)
		case step != "**" && (matches || strings.EqualFold(name, step)):
			found = append(found, f.glob(path.Join(dir, name), below)...)
		}
	}
	return found
}

func (f *Finder) list(dir string) ([]string, error) {
	if names, listed := f.listings[dir]; listed {
		return names, nil
	}
	// Top-level folders, where hosts keep their files, are listed even past the limit.
	if len(f.listings) >= maxListings && strings.Contains(dir, "/") {
		if f.Abandoned == "" {
			f.Abandoned = dir
		}
		return nil, nil
	}
	names, err := f.tree.List(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f.listings[dir] = names
	return names, nil
}
