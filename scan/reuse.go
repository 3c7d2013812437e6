package scan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/install"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/observe"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/record"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/reuse"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// captureRevision retires stored captures. Raise it when a change to this
// package alters what a capture of the same server holds.
const captureRevision = 4

const maxReuseBytes = 512 << 20

func (s *scanner) openCache() (err error) {
	if s.packages == nil {
		cache, err := install.Open(install.Options{Dir: s.CacheDir, MaxBytes: s.CacheBytes})
		if err != nil {
			return err
		}
		s.packages = cache
	}
	room := min(resolve.Positive(s.CacheBytes/10, maxReuseBytes), maxReuseBytes)
	if s.captures, err = reuse.Open(filepath.Join(s.packages.Dir(), "reuse"), room); err != nil {
		return fmt.Errorf("opening the capture cache: %w", err)
	}
	return nil
}

func (s *scanner) closeCache() {
	if s.packages != nil {
		s.packages.Close()
	}
	if s.captures != nil {
		s.warnOfCache(s.captures.Close())
	}
}

func (s *scanner) warnOfCache(err error) {
	if err != nil {
		s.warn("cache", fmt.Sprintf("the next scan will be slower, because the cache cannot be written: %v", err))
	}
}

// slowestFirst keeps a slow server from running alone at the end. Packages
// never seen before go first of all, since they have yet to be installed.
func (s *scanner) slowestFirst(jobs []*resolve.Job) {
	if s.captures == nil {
		return
	}
	startup := func(j *resolve.Job) time.Duration {
		if took, known := s.captures.Startup(packageName(j)); known {
			return took
		}
		return math.MaxInt64
	}
	slices.SortStableFunc(jobs, func(a, b *resolve.Job) int { return cmp.Compare(startup(b), startup(a)) })
}

// reuseKey is empty if the server can see anything that the key cannot cover:
// the network or the user's files. It names the copy on disk and not only the
// tree, so that nothing seen of a damaged install outlives it.
func (s *scanner) reuseKey(j *resolve.Job, pkg *install.Package) string {
	if pkg.TreeHash == "" || len(j.Mounts) > 0 || j.Cwd != "" || !s.launcher.Offline(j) {
		return ""
	}
	settings := struct {
		Revision                                       int
		Scanner, Tree, Copy, Version, Bin              string
		Package, URL, Transport, Observation           string
		Args, Secrets, Settings, Runtimes, Protections []string
		Env, Headers                                   map[string]string
		Limits                                         corpus.Limits
		NoPlaceholders                                 bool
	}{
		captureRevision, s.Version, pkg.TreeHash, pkg.Copy, pkg.Version, j.Bin, packageName(j), j.URL, j.Transport, s.observeKey(j),
		j.Args, slices.Sorted(slices.Values(j.Secrets)), j.Settings, runtimes(j, pkg), s.launcher.Isolation().Features, j.Env, j.Headers, j.Limits, j.NoPlaceholders,
	}
	encoded, err := json.Marshal(settings)
	if err != nil {
		return ""
	}
	return s.captures.Key(encoded)
}

// observeKey is what observing adds to the key of a reusable capture.
func (s *scanner) observeKey(j *resolve.Job) string {
	if s.Observe == nil {
		return ""
	}
	return fmt.Sprintf("%d %q %q", observe.Revision, s.Observe.Tools, j.Examples)
}

// runtimes identifies the interpreter, whose upgrade can mend or break a server.
func runtimes(j *resolve.Job, pkg *install.Package) (found []string) {
	if pkg.Root != "" {
		return nil
	}
	programs := []string{pkg.Program}
	if j.Kind == corpus.NPM {
		programs = append(programs, "node")
	}
	for _, program := range programs {
		path, _ := exec.LookPath(program)
		if info, err := os.Stat(path); err == nil {
			found = append(found, fmt.Sprint(path, info.Size(), info.ModTime().Unix()))
		}
	}
	return found
}

// reusable returns the stored capture under today's name, or nil.
func (s *scanner) reusable(j *resolve.Job, key string) *manifest.Manifest {
	if key == "" || s.Fresh {
		return nil
	}
	m := s.captures.Get(key)
	if m == nil || m.Status != manifest.OK && s.RetryFailed {
		return nil
	}
	today := record.Blank(j)
	today.Origin.Transport, today.Origin.TreeHash = m.Origin.Transport, m.Origin.TreeHash
	m.Server, m.Tags, m.Origin, m.Reused = today.Server, today.Tags, today.Origin, true
	return m
}

func (s *scanner) remember(j *resolve.Job, key string, m *manifest.Manifest, repeatable bool) {
	if m.Status == manifest.Cancelled {
		return
	}
	s.captures.SetStartup(packageName(j), time.Duration(m.Timings.Total)*time.Millisecond)
	switch {
	case key == "":
	case repeatable:
		s.warnOfCache(s.captures.Put(key, m))
	default:
		s.captures.Forget(key)
	}
}
