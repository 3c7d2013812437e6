// Package scan captures the tools that MCP servers list, many servers at once.
// It calls none unless asked to observe, and then only inside a sealed sandbox.
//
// Each entry passes through stages, which are packages under internal: resolve,
// install, start, list, code, observe and record. No stage imports a later one. Package
// remedy repeats the install, start and list stages for a server that needs help.
// This package only schedules the jobs and joins the stages.
package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/protocol"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/record"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/reuse"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Options are the settings of a whole scan. The zero value of each is its default.
type Options struct {
	// Jobs is how many launched servers may be starting at once.
	Jobs int
	// RemoteJobs is how many remote servers are contacted at once.
	RemoteJobs int
	// InstallJobs is how many packages are installed at once.
	InstallJobs int
	// HostJobs is how many servers on one remote host are contacted at once.
	HostJobs int
	// HostRate is the most requests a second to one remote host.
	HostRate float64

	// Sandbox is auto, require or off. An entry's own setting overrides auto and off, but not
	// require.
	Sandbox string
	// AllowPrivate lets every remote entry reach private and loopback addresses.
	AllowPrivate bool
	// AllowLoopback lets every remote entry reach loopback addresses, but no other private
	// address.
	AllowLoopback bool
	// LoginFile is the file in which Login saved its tokens. If it is empty, the scan signs in
	// to no server.
	LoginFile string

	// Fresh launches a package even if the cache holds a capture of it.
	Fresh bool
	// RetryFailed redoes the failures that Earlier or the cache holds.
	RetryFailed bool
	// CacheDir holds packages and reusable captures, within CacheBytes. A scan
	// without packages does not touch it.
	CacheDir   string
	CacheBytes int64

	// Observe, if set, also calls tools, and only inside the sealed sandbox.
	Observe *ObserveOptions
	// Code also stores the code behind each tool whose hints claim that it is read-only,
	// non-destructive or closed-world.
	Code bool

	// Version is the scanner's version, which is told to servers.
	Version string

	// Earlier holds the captures of an interrupted scan. One with the same Server
	// and Origin.Requested is returned as it is, and not passed to Save, unless
	// it was cancelled.
	Earlier []*manifest.Manifest
	// Save receives each new capture as it finishes, cancelled ones too. Calls may
	// overlap. An error stops the scan.
	Save func(*manifest.Manifest) error
	// Progress receives events, one call at a time.
	Progress func(Event)
}

// ObserveOptions say which tools to call in the sealed sandbox. The zero value calls, in the
// server's order, those whose hints claim that they are read-only, non-destructive or closed-world.
type ObserveOptions struct {
	// Tools, if any, are the only ones to call, whatever their hints.
	Tools []string
	// First, if set, returns the names of the tools to call before the rest, so that a
	// deadline cannot cut them off. It may be called for several captures at once.
	First func(*manifest.Manifest) []string
}

// Event is a step in a scan.
type Event struct {
	// Kind is installing, capturing, finished or warning.
	Kind            string
	Server, Version string
	// Message is the text of a warning.
	Message string
	// Capture is set if Kind is finished. That event comes exactly once for each capture.
	Capture *manifest.Manifest
	// Done counts the captures that are finished, out of Total. Total is 0 until the versions
	// are resolved.
	Done, Total int
}

const (
	defaultRemoteJobs  = 128
	defaultInstallJobs = 4
	defaultHostJobs    = 4
	maxCodeReaders     = 4
	// A capture takes about this many requests. The default HostRate allows each of a host's
	// jobs one capture a second.
	requestsPerCapture = 5
)

// Run returns one capture for each entry and version, in corpus order. A
// server's failure is a capture too, and so is each entry that the end of ctx
// cut short. An error means that the scan itself could not go on, as on a full
// disk; the captures that come with it may not all have been saved.
func Run(ctx context.Context, entries []corpus.Entry, o Options) ([]*manifest.Manifest, error) {
	if !slices.Contains([]string{"", resolve.SandboxAuto, resolve.SandboxRequire, resolve.SandboxOff}, o.Sandbox) {
		return nil, fmt.Errorf("unknown sandbox setting %q; use auto, require or off", o.Sandbox)
	}
	return newScanner(o).survey(ctx, entries)
}

func (s *scanner) survey(ctx context.Context, entries []corpus.Entry) ([]*manifest.Manifest, error) {
	ctx, s.stop = context.WithCancel(ctx)
	defer s.stop()
	if slices.ContainsFunc(entries, func(e corpus.Entry) bool { return e.Kind.IsPackage() && len(e.Unset) == 0 }) {
		if err := s.openCache(); err != nil {
			s.abort(err)
		}
	}
	finished := slices.DeleteFunc(slices.Clone(s.Earlier), func(m *manifest.Manifest) bool {
		return m.Status == manifest.Cancelled || m.Status != manifest.OK && s.RetryFailed
	})
	resolver := resolve.Resolver{Settings: s.settings(), Earlier: finished, Versions: s.lastVersions, Lookups: s.InstallJobs}
	jobs := resolver.Jobs(ctx, entries)
	s.total = len(jobs)
	s.runAll(ctx, jobs)
	s.closeCache()

	captures := make([]*manifest.Manifest, len(jobs))
	for i, j := range jobs {
		captures[i] = s.results[j]
	}
	return captures, s.err
}

// scanner is the state of one Run.
type scanner struct {
	Options
	stop     context.CancelFunc
	launcher *start.Launcher
	installs start.Semaphore
	// readers limits how many servers' code is being parsed, which takes much memory.
	readers start.Semaphore
	memory  *protocol.Memory
	// packages and captures are nil unless an entry is a package.
	packages installer
	captures *reuse.Store

	// mu guards the fields below, and is also held during Progress.
	mu      sync.Mutex
	results map[*resolve.Job]*manifest.Manifest
	total   int
	warned  map[string]bool
	err     error
}

func newScanner(o Options) *scanner {
	room := roomWithin(openFileLimit())
	pool := start.NewPool(resolve.Positive(o.Jobs, runtime.GOMAXPROCS(0)+1), o.Jobs > 0, room.launches)
	o.RemoteJobs = min(resolve.Positive(o.RemoteJobs, defaultRemoteJobs), room.remotes)
	o.InstallJobs = resolve.Positive(o.InstallJobs, defaultInstallJobs)
	o.HostJobs = resolve.Positive(o.HostJobs, defaultHostJobs)
	o.HostRate = resolve.Positive(o.HostRate, float64(o.HostJobs)*requestsPerCapture)
	s := &scanner{
		Options: o, installs: make(start.Semaphore, o.InstallJobs), memory: protocol.NewMemory(),
		readers: make(start.Semaphore, min(runtime.GOMAXPROCS(0), maxCodeReaders)),
		results: map[*resolve.Job]*manifest.Manifest{}, warned: map[string]bool{},
	}
	s.launcher = &start.Launcher{Pool: pool, Isolation: sandbox.Probe, Warn: s.warn}
	return s
}

func (o Options) settings() resolve.Settings {
	return resolve.Settings{Sandbox: o.Sandbox, AllowPrivate: o.AllowPrivate}
}

func (s *scanner) announce(kind string, j *resolve.Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emit(Event{Kind: kind, Server: j.Name, Version: cmp.Or(j.Version, j.Requested)})
}

// warn gives at most one warning on a topic.
func (s *scanner) warn(topic, message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.warned[topic] {
		s.warned[topic] = true
		s.emit(Event{Kind: "warning", Message: text.Line(message)})
	}
}

// emit passes an event to Progress. The caller must hold s.mu.
func (s *scanner) emit(e Event) {
	if s.Progress != nil {
		e.Done, e.Total = len(s.results), s.total
		s.Progress(e)
	}
}

// abort stops the scan. Run returns the first error.
func (s *scanner) abort(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = cmp.Or(s.err, err)
	s.stop()
}

// finish saves and reports a job's new capture.
func (s *scanner) finish(j *resolve.Job, m *manifest.Manifest) {
	if m.Reason == record.ReasonShortage && m.File == "" {
		s.abort(errors.New(m.Error + ". " + m.NextStep))
	}
	if slices.Contains(m.Quirks, record.QuirkMaskedName) {
		s.warn("masked "+j.Name, j.Name+" has a credential within a tool's name, which is masked, so that tool cannot be "+
			"vouched for or named in a policy; use a credential that is not an ordinary word")
	}
	if s.Save != nil {
		if err := s.Save(m); err != nil {
			s.abort(err)
		}
	}
	s.report(j, m)
}

func (s *scanner) report(j *resolve.Job, m *manifest.Manifest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.results[j] = m
	s.emit(Event{Kind: "finished", Server: m.Server, Version: m.Version, Capture: m})
}
