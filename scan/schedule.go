package scan

import (
	"cmp"
	"context"
	"net/url"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/list"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// runAll runs packages, commands, remote servers and saved lists in separate lanes, because
// each waits for something different: a registry, the processors, remote hosts or the disk.
func (s *scanner) runAll(ctx context.Context, jobs []*resolve.Job) {
	var packages, commands, remotes, quick []*resolve.Job
	for _, j := range jobs {
		switch {
		case j.Earlier != nil:
			s.report(j, j.Earlier)
		case j.Err != nil, len(j.Unset) > 0, j.Kind == corpus.Manifest:
			quick = append(quick, j)
		case j.Kind.IsPackage():
			packages = append(packages, j)
		case j.Kind == corpus.Remote:
			remotes = append(remotes, j)
		default:
			commands = append(commands, j)
		}
	}
	s.slowestFirst(packages)

	var lanes sync.WaitGroup
	// Only enough packages are installed ahead to keep the launches busy, because the cache
	// cannot evict a package until it has run.
	lanes.Go(func() { s.runLane(ctx, packages, s.InstallJobs+cap(s.launcher.Starting), s.capturePackage) })
	lanes.Go(func() { s.runLane(ctx, commands, 1, s.captureCommand) })
	lanes.Go(func() { s.runRemote(ctx, remotes) })
	lanes.Go(func() { s.runLane(ctx, quick, runtime.GOMAXPROCS(0), captureSaved) })
	lanes.Wait()
}

// runLane begins the jobs in order. At most ahead of them may be installing or waiting to
// launch their server. When one launches or ends, the next job begins.
func (s *scanner) runLane(ctx context.Context, jobs []*resolve.Job, ahead int, capture capturer) {
	waiting := make(start.Semaphore, ahead)
	var pool errgroup.Group
	pool.SetLimit(ahead + cap(s.launcher.Alive))
	for _, j := range jobs {
		// The wait ignores cancellation, because every job must still produce a capture.
		launched, _ := waiting.Acquire(context.WithoutCancel(ctx))
		pool.Go(func() error {
			defer launched()
			s.run(ctx, j, capture, launched)
			return nil
		})
	}
	_ = pool.Wait() // failures are in the captures
}

// host is the queue of the remote servers that share a host name and port.
type host struct {
	jobs []*resolve.Job
	// taken counts the jobs that workers have taken.
	taken atomic.Int64
	rate  *rate.Limiter
}

// runRemote gives each host up to HostJobs workers. Every host gets its first worker before
// any gets its second. A worker takes its job from its own host's queue, so no job counts
// against RemoteJobs while it waits for its host.
func (s *scanner) runRemote(ctx context.Context, jobs []*resolve.Job) {
	hosts := s.groupByHost(jobs)
	slots := make(start.Semaphore, s.RemoteJobs)
	var pool errgroup.Group
	// There are twice as many workers as RemoteJobs, because a worker that is ending a session
	// no longer counts against that limit.
	pool.SetLimit(2 * s.RemoteJobs)
	for round := 0; round < s.HostJobs && len(hosts) > 0; round++ {
		for _, h := range hosts {
			capture := func(ctx context.Context, l *list.Lister) *manifest.Manifest {
				return s.captureRemote(ctx, l, slots, h.rate)
			}
			pool.Go(func() error {
				for n := h.taken.Add(1); n <= int64(len(h.jobs)); n = h.taken.Add(1) {
					s.run(ctx, h.jobs[n-1], capture, func() {})
				}
				return nil
			})
		}
		hosts = slices.DeleteFunc(hosts, func(h *host) bool { return len(h.jobs) <= round+1 })
	}
	_ = pool.Wait() // failures are in the captures
}

// groupByHost returns a queue for each host. The longest come first, because they take longest
// to finish.
func (s *scanner) groupByHost(jobs []*resolve.Job) (hosts []*host) {
	byAddress := map[string]*host{}
	for _, j := range jobs {
		var address string
		if parsed, err := url.Parse(j.URL); err == nil {
			address = web.Address(parsed)
		}
		h := byAddress[address]
		if h == nil {
			h = &host{rate: rate.NewLimiter(rate.Limit(s.HostRate), s.HostJobs)}
			byAddress[address], hosts = h, append(hosts, h)
		}
		h.jobs = append(h.jobs, j)
	}
	slices.SortStableFunc(hosts, func(a, b *host) int { return cmp.Compare(len(b.jobs), len(a.jobs)) })
	return hosts
}
