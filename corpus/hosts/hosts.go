// Package hosts reads what a repository's configuration grants to agents: its
// servers, approval rules, hooks and workflow permissions. The repository is
// not trusted, and secrets are removed from everything that is returned.
package hosts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/hostconfig"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/tree"
)

// maxValues limits the number of values in one file, because the audit compares every rule
// with every other.
const maxValues = 5_000

// Options say which state of a repository to read.
type Options struct {
	// Revision is a Git revision. Empty means the files on disk, and then git is not run.
	Revision string
}

// Read returns the grants of the repository in dir. A file that cannot be read or parsed does
// not cause an error, but is listed in the result's Problems.
func Read(ctx context.Context, dir string, o Options) (*facts.Grants, error) {
	if info, err := os.Stat(dir); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; name the repository's folder", dir)
	}
	if o.Revision != "" {
		past, err := tree.AtRevision(ctx, dir, o.Revision)
		if err != nil {
			return nil, err
		}
		return read(past)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return read(tree.Disk{Root: root})
}

type reader struct {
	tree    tree.Tree
	finder  *hostconfig.Finder
	servers []*hostconfig.Server
	// scripts holds the digest of each file that a hook was found to name.
	scripts map[scriptKey]string
	// taken marks the values that have been read and understood. opened marks the tables in
	// which some key has been looked up.
	taken, opened map[*doc.Node]bool
	grants        facts.Grants
	// err is the first failure to read the tree as a whole.
	err error
}

func read(t tree.Tree) (*facts.Grants, error) {
	files, err := hostconfig.Find(t, hostconfig.Audited)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		dropIfTooLarge(f)
	}
	r := reader{
		// Paths are resolved against ".", so that digests do not depend on where the
		// repository is checked out.
		tree: t, finder: hostconfig.NewFinder(t), servers: hostconfig.Servers(files, "."),
		scripts: map[scriptKey]string{}, taken: map[*doc.Node]bool{}, opened: map[*doc.Node]bool{},
		grants: facts.Grants{
			Files: []string{}, Servers: []facts.Server{}, Rules: []facts.Rule{}, Hooks: []facts.Hook{},
			Jobs: []facts.Job{}, Problems: []facts.Problem{}, Unread: []facts.Unread{},
		},
	}
	noteAmbiguities(files, r.servers)
	for _, s := range r.servers {
		r.grants.Servers = append(r.grants.Servers, r.describe(s))
		r.serverRules(s)
		r.serverUnread(s)
	}
	for _, f := range files {
		r.file(f)
	}
	r.claudeSkills()
	r.unreadFiles()
	if r.finder.Abandoned != "" {
		r.folderProblem(r.finder.Abandoned, "is one of too many to search; remove any link that leads back to a folder above it")
	}
	if err := cmp.Or(r.err, r.workflows()); err != nil {
		return nil, err
	}
	return &r.grants, nil
}

func (r *reader) file(f *hostconfig.File) {
	if read := fileReaders[f.Host]; read != nil {
		read(r, f)
	}
	if f.Host == facts.Zed {
		r.editorUnread(f)
	} else {
		r.findUnread(f, f.Root, "", strings.EqualFold(path.Base(f.Path), "permissions.json"))
	}
	r.finish(f)
}

// load reads and parses a file, and reports whether it exists.
func (r *reader) load(f *hostconfig.File, parse doc.Parser) bool {
	found, err := f.Load(r.tree, parse)
	r.err = cmp.Or(r.err, err)
	dropIfTooLarge(f)
	return found
}

// readOther returns the content of a file other than a known host config, such as a script. If
// the file exists but cannot be read, found is true and data is nil.
func (r *reader) readOther(name string) (data []byte, found bool) {
	data, err := r.tree.Read(name)
	if err != nil && !errors.As(err, new(tree.Refusal)) {
		if !errors.Is(err, fs.ErrNotExist) {
			r.err = cmp.Or(r.err, err)
		}
		return nil, false
	}
	return data, true
}

// noteAmbiguities reports settings that the audit would apply but a host might ignore. If such
// a setting denies a tool or disables a server, the audit would overlook a permission that is
// still in force.
func noteAmbiguities(files []*hostconfig.File, servers []*hostconfig.Server) {
	for _, f := range files {
		if f.Usual != "" {
			f.Problem(1, "the host reads this file only where the file system ignores case; rename it to "+f.Usual)
		}
	}
	type key struct{ file, name string }
	seen := map[key]bool{}
	for _, s := range servers {
		k := key{s.File.Path, s.Name}
		if seen[k] {
			s.File.Problem(s.Node.Line, "server "+hostconfig.Shown(s.Name)+" is in two sections, of which the host reads one; remove the other")
		}
		seen[k] = true
	}
}

func (r *reader) finish(f *hostconfig.File) {
	r.grants.Files = append(r.grants.Files, f.Path)
	r.grants.Problems = append(r.grants.Problems, f.Problems...)
}

func (r *reader) folderProblem(folder, problem string) {
	f := &hostconfig.File{Path: folder}
	f.Problem(1, "the folder "+problem)
	r.finish(f)
}

func dropIfTooLarge(f *hostconfig.File) {
	if f.Root.Exceeds(maxValues) {
		f.Root = nil
		f.Problem(1, fmt.Sprintf("the file holds more than %d values; no configuration needs to", maxValues))
	}
}

func place(f *hostconfig.File, n *doc.Node) facts.Place {
	return facts.Place{File: f.Path, Line: n.Line}
}
