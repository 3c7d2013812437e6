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
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// runAll gives each kind of entry a lane of its own, since each waits for
// something different: processors, a registry, remote hosts or the disk.
func (s *scanner) runAll(ctx context.Context, jobs []*job) {
	var packages, commands, remotes, quick []*job
	for _, j := range jobs {
		switch {
		case j.earlier != nil:
			s.report(j, j.earlier)
		case j.unplanned != nil, len(j.Unset) > 0, j.Kind == corpus.Manifest:
			quick = append(quick, j)
		case isPackage(j.Entry):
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
	lanes.Go(func() { s.runLaunched(ctx, packages, s.InstallJobs+cap(s.launches.starting), s.capturePackage) })
	lanes.Go(func() { s.runLaunched(ctx, commands, 1, s.captureCommand) })
	lanes.Go(func() { s.runRemote(ctx, remotes) })
	lanes.Go(func() {
		var pool errgroup.Group
		pool.SetLimit(runtime.GOMAXPROCS(0))
		for _, j := range quick {
			pool.Go(func() error {
				s.run(ctx, j, func() *manifest.Manifest { return readSaved(j) })
				return nil
			})
		}
		_ = pool.Wait() // failures are in the captures
	})
	lanes.Wait()
}

// run gives j exactly one result, whatever capture does.
func (s *scanner) run(ctx context.Context, j *job, capture func() *manifest.Manifest) {
	j.lease = s.memory.Lease()
	defer j.lease.Release()
	m := func() (m *manifest.Manifest) {
		defer func() {
			if cause := recover(); cause != nil {
				m = j.failed(phaseLaunch, &panicError{cause})
			}
		}()
		switch {
		case len(j.Unset) > 0:
			return j.failed(phaseConfig, unsetError(j.Unset))
		case ctx.Err() != nil:
			return j.failed("", context.Canceled)
		case j.unplanned != nil:
			return j.failed(phaseInstall, j.unplanned)
		}
		return capture()
	}()
	s.explainUnobserved(j, m)
	s.finish(j, m)
}

// runLaunched keeps up to ahead jobs preparing or waiting for their turn. A
// job calls launched once it has its turn, which admits the next.
func (s *scanner) runLaunched(ctx context.Context, jobs []*job, ahead int, capture func(ctx context.Context, j *job, launched func()) *manifest.Manifest) {
	waiting := make(semaphore, ahead)
	var pool errgroup.Group
	pool.SetLimit(ahead + cap(s.launches.alive))
	for _, j := range jobs {
		// Even after a cancellation, since each job still has a capture to save.
		launched, _ := waiting.acquire(context.WithoutCancel(ctx))
		pool.Go(func() error {
			defer launched()
			s.run(ctx, j, func() *manifest.Manifest { return capture(ctx, j, launched) })
			return nil
		})
	}
	_ = pool.Wait() // failures are in the captures
}

// host is the queue of one host:port.
type host struct {
	jobs chan *job
	size int
	rate *rate.Limiter
}

// runRemote gives each host up to HostJobs workers, every host's first worker
// before any host's second. So no job waits for its host while holding a slot.
func (s *scanner) runRemote(ctx context.Context, jobs []*job) {
	hosts := s.groupByHost(jobs)
	slots := make(semaphore, s.RemoteJobs)
	var pool errgroup.Group
	// The spare workers stand in for those that are ending a session.
	pool.SetLimit(2 * s.RemoteJobs)
	for round := 0; round < s.HostJobs && len(hosts) > 0; round++ {
		for _, h := range hosts {
			pool.Go(func() error {
				for j := range h.jobs {
					s.run(ctx, j, func() *manifest.Manifest { return s.captureRemote(ctx, j, slots, h.rate) })
				}
				return nil
			})
		}
		hosts = slices.DeleteFunc(hosts, func(h *host) bool { return h.size <= round+1 })
	}
	_ = pool.Wait() // failures are in the captures
}

// groupByHost returns the longest queues first, since they end last.
func (s *scanner) groupByHost(jobs []*job) []*host {
	var order []string
	queues := map[string][]*job{}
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
		hosts[i] = &host{make(chan *job, len(queue)), len(queue), rate.NewLimiter(rate.Limit(s.HostRate), s.HostJobs)}
		for _, j := range queue {
			hosts[i].jobs <- j
		}
		close(hosts[i].jobs)
	}
	slices.SortStableFunc(hosts, func(a, b *host) int { return cmp.Compare(b.size, a.size) })
	return hosts
}

// semaphore admits as many holders as its capacity, in order of arrival.
type semaphore chan struct{}

// acquire returns a release that may be called more than once, and on failure too.
func (s semaphore) acquire(ctx context.Context) (release func(), err error) {
	if ctx.Err() == nil {
		select {
		case s <- struct{}{}:
			return sync.OnceFunc(func() { <-s }), nil
		case <-ctx.Done():
		}
	}
	return func() {}, context.Canceled
}
