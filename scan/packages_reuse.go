package scan

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/install"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// captureRevision retires stored captures. Raise it when a change to this
// package alters what a capture of the same server holds.
const captureRevision = 4

// reuseKey is empty if the server can see anything that the key cannot cover:
// the network or the user's files. It names the copy on disk and not only the
// tree, so that nothing seen of a damaged install outlives it.
func (s *scanner) reuseKey(j *job, pkg *install.Package, spec sandbox.Spec) string {
	if pkg.TreeHash == "" || len(j.Mounts) > 0 || j.Cwd != "" || !s.offline(spec) {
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
		captureRevision, s.Version, pkg.TreeHash, pkg.Copy, pkg.Version, j.Bin, j.startupKey(), j.URL, j.Transport, s.observeKey(j),
		j.Args, slices.Sorted(slices.Values(j.Secrets)), j.Settings, runtimes(j, pkg), s.isolation().Features, j.Env, j.Headers, j.Limits, j.NoPlaceholders,
	}
	encoded, err := json.Marshal(settings)
	if err != nil {
		return ""
	}
	return s.captures.Key(encoded)
}

// runtimes identifies the interpreter, whose upgrade can mend or break a server.
func runtimes(j *job, pkg *install.Package) (found []string) {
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
func (s *scanner) reusable(j *job, key string) *manifest.Manifest {
	if key == "" || s.Fresh {
		return nil
	}
	m := s.captures.Get(key)
	if m == nil || m.Status != manifest.OK && s.RetryFailed {
		return nil
	}
	today := j.blank()
	today.Origin.Transport = m.Origin.Transport
	m.Server, m.Tags, m.Origin, m.Reused = today.Server, today.Tags, today.Origin, true
	return m
}

func (s *scanner) remember(j *job, key string, m *manifest.Manifest, repeatable bool) {
	if m.Status == manifest.Cancelled {
		return
	}
	s.captures.SetStartup(j.startupKey(), time.Duration(m.Timings.Total)*time.Millisecond)
	switch {
	case key == "":
	case repeatable:
		s.warnOfCache(s.captures.Put(key, m))
	default:
		s.captures.Forget(key)
	}
}
