package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// cold times one scan that starts with an empty cache, and measures the cache's size
// afterwards. It is not repeated, since it downloads every package from the registry.
func (b *bench) cold(ctx context.Context) ([]row, error) {
	cache := unusedPath(b.work)
	defer os.RemoveAll(cache)
	b.progress("cold: installing the servers of %s in an empty cache", b.corpus)
	s, captures, err := b.scanAlone(ctx, scanArgs(b.corpus, cache, b.coldTag)...)
	if err != nil {
		return nil, err
	}
	trees := map[string]bool{}
	for _, m := range captures {
		if m.Status == manifest.InstallFailed {
			return nil, fmt.Errorf("%s was not installed: %s", m.Server, m.Error)
		}
		if m.Origin.TreeHash != "" {
			trees[m.Origin.TreeHash] = true
		}
	}
	if len(trees) == 0 {
		return nil, fmt.Errorf("%s has no package to install; name another corpus with -corpus, or another tag with -cold-tag", b.corpus)
	}
	megabytes, packages := diskUsage(cache)/1e6, int64(len(trees))
	return []row{{
		what: fmt.Sprintf("Cold scan of %s, installs included, once", text.Plural(len(trees), "package")),
		result: fmt.Sprintf("%s and %d MB for each package; %s and %d MB in all",
			series{s.wall / time.Duration(packages)}, megabytes/packages, series{s.wall}, megabytes),
	}}, nil
}

// diskUsage returns the size of the files under dir, each rounded up to whole blocks. A file
// with several hard links is counted once.
func diskUsage(dir string) (bytes int64) {
	const block = 4096
	type likeness struct{ size, modified int64 }
	seen := map[likeness][]fs.FileInfo{}
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		key := likeness{info.Size(), info.ModTime().UnixNano()}
		if !slices.ContainsFunc(seen[key], func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
			seen[key] = append(seen[key], info)
			bytes += (info.Size() + block - 1) / block * block
		}
		return nil
	})
	return bytes
}
