package start

import (
	"context"
	"sync"
	"time"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/activity"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
)

const (
	sampleEvery = 100 * time.Millisecond
	// MaxTurn is the longest that a server counts as starting. It matters for a server that
	// never stops computing, and on systems that cannot tell when one is idle.
	MaxTurn = 15 * time.Second
	// For each server that may be starting, idlePerSlot further servers may be idle or
	// shutting down.
	idlePerSlot = 12
	// On a busy machine, a server's timeout is extended by at most maxRefunds times its
	// length.
	maxRefunds = 2
)

// Pool bounds the number of servers that are starting, since starting is what costs processor
// time. A server needs a turn from Starting to start. Once it is idle it gives up its turn and
// keeps running.
type Pool struct {
	Starting Semaphore
	// Alive also counts the servers that are idle or shutting down.
	Alive    Semaphore
	patience time.Duration
}

// NewPool returns a pool with size turns. If the user chose that size, the pool waits longer
// before it ends an idle server's turn, because the user may want to limit memory or the load
// on a shared service.
func NewPool(size int, chosen bool, maxAlive int) *Pool {
	alive := min((1+idlePerSlot)*size, maxAlive)
	p := &Pool{Starting: make(Semaphore, min(size, alive)), Alive: make(Semaphore, alive), patience: 2 * sampleEvery}
	if chosen {
		p.patience = 3 * time.Second
	}
	return p
}

// supervise watches the server until ctx ends. It ends the server's turn once the server is
// idle, and gives back to its clock the time that it spent waiting for a processor.
func (p *Pool) supervise(ctx context.Context, s *Server) {
	watcher, c := activity.Watch(s.Process), s.Clock
	refundable := maxRefunds * c.Left()
	started := time.Now()
	for sampled, busy := started, started; clock.Sleep(ctx, sampleEvery) == nil; {
		sample, now := watcher.Sample(), time.Now()
		refund := min(sample.Starved, now.Sub(sampled), refundable)
		c.Refund(refund)
		sampled, refundable = now, refundable-refund
		if !sample.Idle {
			busy = now
		}
		if now.Sub(busy) >= p.patience || now.Sub(started) >= MaxTurn {
			s.EndTurn()
		}
		if now.Sub(busy) > time.Second {
			_ = clock.Sleep(ctx, 4*sampleEvery) // the loop notices the end
		}
	}
}

// A Semaphore admits as many holders as its capacity, in order of arrival.
type Semaphore chan struct{}

// Acquire waits for a place. The release function is safe to call more than once, and after an
// error.
func (s Semaphore) Acquire(ctx context.Context) (release func(), err error) {
	if ctx.Err() == nil {
		select {
		case s <- struct{}{}:
			return sync.OnceFunc(func() { <-s }), nil
		case <-ctx.Done():
		}
	}
	return func() {}, context.Canceled
}
