package scan

import (
	"cmp"
	"context"
	"net/url"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/list"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// runAll gives each kind of entry a lane of its own, since each waits for
// something different: processors, a registry, remote hosts or the disk.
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
	// Enough packages are fetched ahead to keep the launches busy, and no more:
	// the cache cannot evict them until they have run.
	lanes.Go(func() { s.runLaunched(ctx, packages, s.InstallJobs+cap(s.launcher.Starting), s.capturePackage) })
	lanes.Go(func() { s.runLaunched(ctx, commands, 1, s.captureCommand) })
	lanes.Go(func() { s.runRemote(ctx, remotes) })
	lanes.Go(func() {
		var pool errgroup.Group
		pool.SetLimit(runtime.GOMAXPROCS(0))
		for _, j := range quick {
			pool.Go(func() error {
				s.run(ctx, j, captureSaved, func() {})
				return nil
			})
		}
		_ = pool.Wait() // failures are in the captures
	})
	lanes.Wait()
}

// runLaunched keeps up to ahead jobs preparing or waiting for their turn. A
// job calls launched once it has its turn, which admits the next.
func (s *scanner) runLaunched(ctx context.Context, jobs []*resolve.Job, ahead int, capture capturer) {
	waiting := make(start.Semaphore, ahead)
	var pool errgroup.Group
	pool.SetLimit(ahead + cap(s.launcher.Alive))
	for _, j := range jobs {
		// Even after a cancellation, since each job still has a capture to save.
		launched, _ := waiting.Acquire(context.WithoutCancel(ctx))
		pool.Go(func() error {
			defer launched()
			s.run(ctx, j, capture, launched)
			return nil
		})
	}
	_ = pool.Wait() // failures are in the captures
}

// host is the queue of one host:port.
type host struct {
	jobs chan *resolve.Job
	size int
	rate *rate.Limiter
}

// runRemote gives each host up to HostJobs workers, every host's first worker
// before any host's second. So no job waits for its host while holding a slot.
func (s *scanner) runRemote(ctx context.Context, jobs []*resolve.Job) {
	hosts := s.groupByHost(jobs)
	slots := make(start.Semaphore, s.RemoteJobs)
	var pool errgroup.Group
	// The spare workers stand in for those that are ending a session.
	pool.SetLimit(2 * s.RemoteJobs)
	for round := 0; round < s.HostJobs && len(hosts) > 0; round++ {
		for _, h := range hosts {
			capture := func(ctx context.Context, l *list.Lister) *manifest.Manifest {
				return s.captureRemote(ctx, l, slots, h.rate)
			}
			pool.Go(func() error {
				for j := range h.jobs {
					s.run(ctx, j, capture, func() {})
				}
				return nil
			})
		}
		hosts = slices.DeleteFunc(hosts, func(h *host) bool { return h.size <= round+1 })
	}
	_ = pool.Wait() // failures are in the captures
}

// groupByHost returns the longest queues first, since they end last.
func (s *scanner) groupByHost(jobs []*resolve.Job) []*host {
	var order []string
	queues := map[string][]*resolve.Job{}
	for _, j := range jobs {
		var address string
		if parsed, err := url.Parse(j.URL); err == nil {
			address = web.Address(parsed)
		}
		if queues[address] = append(queues[address], j); len(queues[address]) == 1 {
			order = append(order, address)
		}
	}
	hosts := make([]*host, len(order))
	for i, address := range order {
		queue := queues[address]
		hosts[i] = &host{make(chan *resolve.Job, len(queue)), len(queue), rate.NewLimiter(rate.Limit(s.HostRate), s.HostJobs)}
		for _, j := range queue {
			hosts[i].jobs <- j
		}
		close(hosts[i].jobs)
	}
	slices.SortStableFunc(hosts, func(a, b *host) int { return cmp.Compare(b.size, a.size) })
	return hosts
}
