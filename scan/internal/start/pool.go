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
	// MaxTurn ends the turn of a server that spins, or that cannot be observed.
	MaxTurn = 15 * time.Second
	// Beside each starting server, this many may be idle or shutting down.
	idlePerSlot = 12
	// A server is refunded at most this many timeouts for a busy machine.
	maxRefunds = 2
)

// Pool bounds the servers that are starting, which is what costs
// processor time. One that has gone idle gives up its turn but keeps running.
type Pool struct {
	Starting Semaphore
	// Alive also counts the servers that are idle or shutting down.
	Alive    Semaphore
	patience time.Duration
}

// NewPool is slower to go past a size that the user chose, who may have
// had memory or a shared service in mind.
func NewPool(size int, chosen bool, maxAlive int) *Pool {
	alive := min((1+idlePerSlot)*size, maxAlive)
	p := &Pool{Starting: make(Semaphore, min(size, alive)), Alive: make(Semaphore, alive), patience: 2 * sampleEvery}
	if chosen {
		p.patience = 3 * time.Second
	}
	return p
}

// admit waits for room for one more server, and then for its turn to start.
// leave gives up both. Either function may be called again, and on failure too.
func (p *Pool) admit(ctx context.Context) (endTurn, leave func(), err error) {
	freeRoom, err := p.Alive.Acquire(ctx)
	if err != nil {
		return freeRoom, freeRoom, err
	}
	endTurn, err = p.Starting.Acquire(ctx)
	return endTurn, func() { endTurn(); freeRoom() }, err
}

// supervise watches the server until ctx ends. It ends the
// server's turn early if it can, and refunds the time that load cost it.
func (p *Pool) supervise(ctx context.Context, s *Server) {
	watcher, c := activity.Watch(s.Stdin), s.Clock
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

// Acquire returns a release that may be called more than once, and on failure too.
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
