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
	"github.com/mcpsurvey/mcpsurvey/scan/internal/code"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/install"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/list"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/observe"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/record"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/reuse"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// captureRevision is part of every key, so raising it stops older captures from being reused.
// Raise it when a change to the scanner alters what a capture of the same server holds.
const captureRevision = 5

// Reusable captures get a tenth of the cache, but never less than minReuseBytes,
// because each one saves an install that is a thousand times its size.
const minReuseBytes = 64 << 20

func (s *scanner) openCache() (err error) {
	if s.packages == nil {
		cache, err := install.Open(install.Options{Dir: s.CacheDir, MaxBytes: s.CacheBytes})
		if err != nil {
			return err
		}
		s.packages = cache
	}
	room := max(resolve.Positive(s.CacheBytes, install.DefaultMaxBytes)/10, minReuseBytes)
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

// slowestFirst sorts the jobs so that a slow server does not run alone at the end. Packages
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

// reuseKeys are the two names under which a job's capture may be stored. Either may be empty.
type reuseKeys struct{ pinned, install string }

// pinnedKey returns the key for a successful capture of a release that cannot change. Such a
// capture is reused without installing anything. For any other job the key is empty.
func (s *scanner) pinnedKey(j *resolve.Job) string {
	if !s.packages.Pinned(s.request(j)) {
		return ""
	}
	return s.reuseKey(j, j.Requested)
}

// installKey returns a key that holds only for one install on disk, so a capture of a damaged
// install is not reused after that install is replaced. pkg is nil if the install failed.
func (s *scanner) installKey(j *resolve.Job, pkg *install.Package) string {
	if pkg == nil || pkg.TreeHash == "" {
		return ""
	}
	return s.reuseKey(j, append(runtimes(pkg), pkg.Version, pkg.TreeHash, pkg.Copy)...)
}

// reuseKey hashes release, which identifies what is run, with every setting that can affect a
// capture. It returns "" if the server can reach the network or the user's files, since no key
// can cover those.
func (s *scanner) reuseKey(j *resolve.Job, release ...string) string {
	if len(j.Mounts) > 0 || j.Cwd != "" || !s.launcher.Offline(j) {
		return ""
	}
	// The fields that cannot affect a capture are cleared, so that any new field of an entry
	// is part of the key by default.
	e := j.Entry
	e.Name, e.Tags, e.Vendor, e.Repository, e.Shown, e.Sandbox = "", nil, "", "", corpus.Shown{}, ""
	e.Versions, e.LastVersions, e.LatestTag, e.Timeout, e.InstallTimeout, e.Examples = nil, 0, false, 0, 0, nil
	e.Secrets = slices.Sorted(slices.Values(e.Secrets))
	encoded, err := json.Marshal([]any{captureRevision, s.Version, s.launcher.Isolation().Features, sandbox.LacksProc(), s.stagesKey(j), release, e})
	if err != nil {
		return ""
	}
	return s.captures.Key(encoded)
}

// stagesKey is what the optional stages add to the key of a reusable capture.
func (s *scanner) stagesKey(j *resolve.Job) (key string) {
	if s.Observe != nil {
		key = fmt.Sprintf("%d %q %q", observe.Revision, s.Observe.Tools, j.Examples)
	}
	if s.Code {
		key += fmt.Sprintf(" code %d", code.Revision)
	}
	return key
}

// runtimes identifies the interpreters that the package may use, because an upgrade can mend
// or break a server.
func runtimes(pkg *install.Package) (found []string) {
	if pkg.Root != "" {
		return nil
	}
	// A package's program may start node even if it is not a JavaScript file.
	for _, program := range []string{pkg.Program, "node"} {
		path, _ := exec.LookPath(program)
		if info, err := os.Stat(path); err == nil {
			found = append(found, fmt.Sprint(path, info.Size(), info.ModTime().Unix()))
		}
	}
	return found
}

// reusable returns the capture stored under key, with the job's current name and tags. It
// returns nil if there is none to reuse.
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

func (s *scanner) noteStartup(j *resolve.Job, m *manifest.Manifest) {
	if m.Status != manifest.Cancelled && m.Phase != list.PhaseInstall {
		s.captures.SetStartup(packageName(j), time.Duration(m.Timings.Total)*time.Millisecond)
	}
}

// store forgets the job's older captures, and keeps m for later scans if launching again would
// give the same result.
func (s *scanner) store(keys reuseKeys, m *manifest.Manifest, repeatable bool) {
	if m.Status == manifest.Cancelled {
		return
	}
	key := keys.install
	if m.Status == manifest.OK {
		key = cmp.Or(keys.pinned, keys.install)
	}
	if !m.Reused {
		s.captures.Forget(keys.pinned)
		s.captures.Forget(keys.install)
	}
	// A reused capture is stored again only if its entry now names an exact release.
	if repeatable && key != "" && (!m.Reused || key == keys.pinned) {
		s.warnOfCache(s.captures.Put(key, m))
	}
}
