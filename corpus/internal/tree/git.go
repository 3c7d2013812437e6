package tree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const (
	gitTimeout = time.Minute
	maxLinks   = 8

	modeTree = "040000"
	modeLink = "120000"
)

type object struct{ mode, id string }

// gitTree reads files at a Git revision. It runs only rev-parse, ls-tree and cat-file. None of
// these reads the index or applies a filter, so the repository's config cannot make them run
// another program.
type gitTree struct {
	ctx     context.Context
	dir     string
	top     object
	folders map[string]map[string]object
}

// AtRevision returns dir as it was at a Git revision. The tree is usable until ctx ends.
func AtRevision(ctx context.Context, dir, revision string) (Tree, error) {
	shown := text.Clip(text.Line(revision), 100)
	if strings.HasPrefix(revision, "-") {
		return nil, fmt.Errorf("%s is not a Git revision; give a branch, a tag or a commit", shown)
	}
	g := &gitTree{ctx: ctx, dir: dir, folders: map[string]map[string]object{}}
	prefix, err := g.git("rev-parse", "--show-prefix")
	if err != nil {
		return nil, fmt.Errorf("cannot read revision %s: %w", shown, err)
	}
	id, err := g.git("rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("the repository has no revision %s; check the name, and fetch it if the clone is shallow", shown))
	}
	g.top = object{modeTree, strings.TrimSpace(string(id))}
	g.top, err = g.find(strings.TrimSuffix(string(prefix), "\n"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return g, nil
}

func (g *gitTree) Read(name string) ([]byte, error) {
	found, err := g.find(name)
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(found.mode, "100") {
		return nil, errIrregular
	}
	return g.git("cat-file", "blob", found.id)
}

func (g *gitTree) List(dir string) ([]string, error) {
	found, err := g.find(dir)
	if err != nil {
		return nil, err
	}
	entries, err := g.entries(found)
	return slices.Sorted(maps.Keys(entries)), err
}

// find returns the Git object at a path. It follows symbolic links as a checkout would, but
// refuses a link that leads out of the tree.
func (g *gitTree) find(name string) (object, error) {
	trail := []object{g.top}
	for steps, links := strings.Split(name, "/"), 0; len(steps) > 0; {
		step := steps[0]
		switch steps = steps[1:]; {
		case step == "" || step == ".":
			continue
		case step == ".." && len(trail) == 1:
			return object{}, errOutside
		case step == "..":
			trail = trail[:len(trail)-1]
			continue
		}
		entries, err := g.entries(trail[len(trail)-1])
		next, found := entries[step]
		if !found {
			return object{}, cmp.Or(err, fs.ErrNotExist)
		}
		if next.mode != modeLink {
			trail = append(trail, next)
			continue
		}
		target, err := g.git("cat-file", "blob", next.id)
		if links++; err != nil || links > maxLinks || path.IsAbs(string(target)) {
			return object{}, cmp.Or[error](err, errOutside)
		}
		steps = append(strings.Split(string(target), "/"), steps...)
	}
	return trail[len(trail)-1], nil
}

func (g *gitTree) entries(folder object) (map[string]object, error) {
	if folder.mode != modeTree {
		return nil, fs.ErrNotExist
	}
	if entries, known := g.folders[folder.id]; known {
		return entries, nil
	}
	listing, err := g.git("ls-tree", "-z", "--full-tree", folder.id)
	if err != nil {
		return nil, err
	}
	entries := map[string]object{}
	for row := range strings.SplitSeq(string(listing), "\x00") {
		about, name, _ := strings.Cut(row, "\t")
		if fields := strings.Fields(about); len(fields) == 3 {
			entries[name] = object{mode: fields[0], id: fields[2]}
		}
	}
	g.folders[folder.id] = entries
	return entries, nil
}

func (g *gitTree) git(args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(g.ctx, gitTimeout)
	defer cancel()
	guards := []string{"--no-pager", "--no-replace-objects", "-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit", "-C", g.dir}
	cmd := exec.CommandContext(ctx, "git", append(guards, args...)...)
	cmd.Env, cmd.WaitDelay = gitEnv(), time.Second
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		// The error is not wrapped, so that callers do not mistake a missing git program for a
		// missing file.
		return nil, cmp.Or(g.ctx.Err(), errors.New("git could not be started ("+err.Error()+"); install it, or compare with a saved baseline"))
	}
	out, readErr := readBounded(stdout)
	if readErr != nil {
		cancel()
	}
	if err := cmd.Wait(); err != nil && readErr == nil {
		return nil, cmp.Or(g.ctx.Err(), fmt.Errorf("git %s: %s", args[0], text.Clip(text.Line(cmp.Or(stderr.String(), err.Error())), 300)))
	}
	return out, readErr
}

func gitEnv() []string {
	// Inside a Git hook, variables such as GIT_DIR would point git at another repository.
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "GIT_") && !strings.HasPrefix(pair, "GIT_CONFIG") && !strings.HasPrefix(pair, "GIT_CEILING")
	})
	// In a partial clone, git would fetch missing objects through a helper program that the
	// repository's config names. GIT_NO_LAZY_FETCH prevents that. Older versions of git ignore
	// it, so GIT_ALLOW_PROTOCOL also forbids every transport.
	return append(env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0")
}
