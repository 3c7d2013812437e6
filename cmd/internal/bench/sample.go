package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// registryPackages is roughly how many packages the official registry lists.
const registryPackages = 11_000

// cost is what scanning took: wall time, processor time, and growth of the cache.
type cost struct {
	wall, cpu time.Duration
	diskBytes int64
}

func (c cost) String() string {
	return fmt.Sprintf("%.1f s, %.1f s of CPU, %d MB", c.wall.Seconds(), c.cpu.Seconds(), c.diskBytes/1e6)
}

// registrySample imports a registry listing and scans its packages one at a time,
// starting from an empty cache, so that each cost belongs to one package. It is
// not repeated, since it downloads every package.
func (b *bench) registrySample(ctx context.Context) ([]row, error) {
	const what = "Cold scan of a registry sample"
	if b.listing == "" {
		return []row{{what: what, result: "skipped: name a saved registry listing with -listing"}}, nil
	}
	file, cache := filepath.Join(b.work, "sample.toml"), filepath.Join(b.work, "sample-cache")
	defer os.RemoveAll(cache)
	if _, err := b.survey(ctx, "import", b.listing, "-o", file); err != nil {
		return nil, err
	}
	c, err := corpus.Load(file, corpus.Options{})
	if err != nil {
		return nil, err
	}
	// The cache must evict nothing, or its growth would understate a package's size.
	args := slices.Concat(scanArgs(file, cache, ""), []string{"--cache-size", "1000GB"})
	var rows []row
	var total cost
	var captured []string
	for _, entry := range c.Entries {
		if !entry.Kind.IsPackage() {
			continue
		}
		cpuBefore := machineCPUTime()
		s, captures, err := b.scanAlone(ctx, append(args, "--only", entry.Name)...)
		if err != nil {
			return rows, err
		}
		each := cost{s.wall, machineCPUTime() - cpuBefore, diskUsage(cache) - total.diskBytes}
		total = cost{total.wall + each.wall, total.cpu + each.cpu, total.diskBytes + each.diskBytes}
		if captures[0].Status == manifest.OK {
			captured = append(captured, "--only", entry.Name)
		}
		rows = append(rows, row{what: fmt.Sprintf("`%s` (%s): %s", entry.Package, entry.Kind, outcome(captures[0])), result: each.String()})
		b.progress("sample: %s: %s", rows[len(rows)-1].what, each)
	}
	if len(captured) == 0 {
		return rows, errors.New("no package of the listing was captured")
	}
	packages := int64(len(rows))
	mean := cost{total.wall / time.Duration(packages), total.cpu / time.Duration(packages), total.diskBytes / packages}
	rows = append(rows,
		row{what: fmt.Sprintf("%s, one at a time: %d of %d captured", what, len(captured)/2, packages), result: mean.String() + " for each package"},
		row{what: fmt.Sprintf("The same for %s packages, extrapolated", text.Number(registryPackages)), result: mean.forRegistry(runtime.NumCPU())},
	)
	again, err := b.rescanWithoutPackages(ctx, cache, append(args, captured...))
	return append(rows, again...), err
}

func outcome(m *manifest.Manifest) string {
	if m.Status == manifest.OK {
		return strings.Join(append([]string{text.Plural(len(m.Tools), "tool")}, m.Quirks...), ", ")
	}
	return strings.TrimSpace(string(m.Status) + " " + m.Reason)
}

// forRegistry scales the cost of one package to the whole registry.
func (c cost) forRegistry(cores int) string {
	cpuHours := (c.cpu * registryPackages).Hours()
	return fmt.Sprintf("%.0f CPU hours, so at least %.0f hours on %d cores and %.0f hours one at a time; %d GB through the cache",
		cpuHours, cpuHours/float64(cores), cores, (c.wall * registryPackages).Hours(), c.diskBytes*registryPackages/1e9)
}

// rescanWithoutPackages removes the installed packages from the cache, scans
// again, and counts the captures that could not be reused.
func (b *bench) rescanWithoutPackages(ctx context.Context, cache string, args []string) ([]row, error) {
	if err := errors.Join(os.RemoveAll(filepath.Join(cache, "packages")), os.RemoveAll(filepath.Join(cache, "downloads"))); err != nil {
		return nil, err
	}
	s, captures, err := b.scanAlone(ctx, args...)
	if err != nil {
		return nil, err
	}
	launched := 0
	for _, m := range captures {
		if !m.Reused {
			launched++
		}
	}
	installed, _ := os.ReadDir(filepath.Join(cache, "packages")) // The folder is absent if nothing was installed.
	return []row{{
		fmt.Sprintf("The %d captured packages again, with their installs removed from the cache", len(captures)), "nothing is installed",
		fmt.Sprintf("%s; %d launched", series{s.wall}, launched), judge(launched == 0 && len(installed) == 0),
	}}, nil
}
