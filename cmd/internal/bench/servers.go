package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// server is an installed package, described as a host's config file would describe it.
type server struct {
	Name    string            `json:"name"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
}

// listing holds the names of each server's tools.
type listing map[string][]string

func listingOf(captures []*manifest.Manifest) listing {
	listed := listing{}
	for _, m := range captures {
		if m.Status == manifest.OK {
			for _, tool := range m.Tools {
				listed[m.Server] = append(listed[m.Server], tool.Name)
			}
		}
	}
	return listed
}

// covers returns an error if l lacks any of the expected tools. Extra tools are allowed, since
// some servers offer more to a client that has more capabilities.
func (l listing) covers(expected listing) error {
	for name, tools := range expected {
		for _, tool := range tools {
			if !slices.Contains(l[name], tool) {
				return fmt.Errorf("listed %d tools of %s, without %s", len(l[name]), name, tool)
			}
		}
	}
	return nil
}

// scanArgs returns the arguments that scan a corpus in the full sandbox. An empty tag means every entry.
func scanArgs(corpusFile, cacheDir, tag string) []string {
	args := []string{corpusFile, "--sandbox", "require", "--cache-dir", cacheDir}
	if tag != "" {
		args = append(args, "--tag", tag)
	}
	return args
}

// install scans the corpus once, unmeasured. That installs the packages, warms
// the page cache, and shows which of the stdio servers start.
func (b *bench) install(ctx context.Context) error {
	if b.servers != nil {
		return nil
	}
	if _, err := os.Stat(b.node); err != nil {
		return errors.New("the servers need Node.js; put it on the PATH, or name it with -node")
	}
	c, err := corpus.Load(b.corpus, corpus.Options{})
	if err != nil {
		return err
	}
	b.progress("installing and launching the servers of %s", b.corpus)
	_, captures, err := b.scanAlone(ctx, append(scanArgs(b.corpus, b.cacheDir, b.tag), "--fresh")...)
	if err != nil {
		return err
	}
	// mcpsurvey learns to launch the slowest servers first, so the clients that it is timed
	// against are given that order too.
	slices.SortStableFunc(captures, func(x, y *manifest.Manifest) int { return cmp.Compare(y.Timings.Connect, x.Timings.Connect) })
	listed := listingOf(captures)
	b.listed = listing{}
	for _, m := range captures {
		at := slices.IndexFunc(c.Entries, func(e corpus.Entry) bool { return e.Name == m.Server })
		if at < 0 || len(listed[m.Server]) == 0 || !launchable(c.Entries[at]) {
			b.progress("live capture leaves out %s (%s): it takes only offline npm servers that list tools on stdio", m.Server, m.Status)
			continue
		}
		entry := c.Entries[at]
		script, err := installedScript(b.cacheDir, entry, m.Origin.TreeHash)
		if err != nil {
			return err
		}
		env := map[string]string{}
		maps.Copy(env, entry.Env)
		for _, name := range m.Placeholders {
			env[name] = "placeholder"
		}
		if len(m.CorpusLines) > 0 {
			b.progress("only mcpsurvey has to find out how %s starts; for a fair time, add to its entry: %s", m.Server, strings.Join(m.CorpusLines, "; "))
		}
		b.servers = append(b.servers, server{m.Server, b.node, slices.Concat([]string{script}, entry.Args, m.AddedArgs), env})
		b.listed[m.Server] = listed[m.Server]
	}
	if b.servers == nil {
		return fmt.Errorf("no npm server of %s lists tools on stdio; name another corpus with -corpus", b.corpus)
	}
	return nil
}

// launchable reports whether the other clients can start the entry as mcpsurvey does.
func launchable(e corpus.Entry) bool {
	return e.Kind == corpus.NPM && len(e.Versions) == 1 && e.URL == "" && !e.Network
}

// installedScript finds the script that mcpsurvey launched for an entry, in mcpsurvey's cache,
// so that the clients that it is timed against can launch the same files.
func installedScript(cacheDir string, e corpus.Entry, treeHash string) (string, error) {
	packages := filepath.Join(cacheDir, "packages")
	slots, err := os.ReadDir(packages)
	if err != nil {
		return "", err
	}
	for _, slot := range slots {
		record, _ := os.ReadFile(filepath.Join(packages, slot.Name(), "install.json")) // A folder without this file holds no package.
		programs := gjson.GetBytes(record, "programs").Map()
		if gjson.GetBytes(record, "tree_hash").Str != treeHash || len(programs) == 0 {
			continue
		}
		name := cmp.Or(e.Bin, path.Base(e.Package))
		if e.Bin == "" && !programs[name].Exists() {
			name = slices.Min(slices.Collect(maps.Keys(programs)))
		}
		return filepath.Join(packages, slot.Name(), "tree", "node_modules", ".bin", name), nil
	}
	return "", fmt.Errorf("%s is not in %s; the cache must have room for the whole corpus", e.Package, packages)
}
