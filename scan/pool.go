package scan

import (
	"context"
	"io"
	"time"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/activity"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
)

const (
	sampleEvery = 100 * time.Millisecond
	// longestTurn ends the turn of a server that spins, or that cannot be observed.
	longestTurn = 15 * time.Second
	// Beside each starting server, this many may be idle or shutting down.
	idlePerSlot = 12
	// A server is refunded at most this many timeouts for a busy machine.
	mostRefunds = 2
)

// launchPool bounds the servers that are starting, which is what costs
// processor time. One that has gone idle gives up its turn but keeps running.
type launchPool struct {
	starting semaphore
	// alive also counts the servers that are idle or shutting down.
	alive    semaphore
	patience time.Duration
}

// newLaunchPool is slower to go past a size that the user chose, who may have
// had memory or a shared service in mind.
func newLaunchPool(size int, chosen bool, mostAlive int) *launchPool {
	alive := min((1+idlePerSlot)*size, mostAlive)
	p := &launchPool{starting: make(semaphore, min(size, alive)), alive: make(semaphore, alive), patience: 2 * sampleEvery}
	if chosen {
		p.patience = 3 * time.Second
	}
	return p
}

// admit waits for room for one more server, and then for its turn to start.
// leave gives up both. Either function may be called again, and on failure too.
func (p *launchPool) admit(ctx context.Context) (endTurn, leave func(), err error) {
	freeRoom, err := p.alive.acquire(ctx)
	if err != nil {
		return freeRoom, freeRoom, err
	}
	endTurn, err = p.starting.acquire(ctx)
	return endTurn, func() { endTurn(); freeRoom() }, err
}

// supervise watches the server that reads stdin until ctx ends. It ends the
// server's turn early if it can, and refunds the time that load cost it.
func (p *launchPool) supervise(ctx context.Context, stdin io.Writer, c *clock.Clock, endTurn func()) {
	watcher := activity.Watch(stdin)
	refundable := mostRefunds * c.Left()
	started := time.Now()
	for sampled, busy := started, started; clock.Sleep(ctx, sampleEvery) == nil; {
		sample, now := watcher.Sample(), time.Now()
		refund := min(sample.Starved, now.Sub(sampled), refundable)
		c.Refund(refund)
		sampled, refundable = now, refundable-refund
		if !sample.Idle {
			busy = now
		}
		if now.Sub(busy) >= p.patience || now.Sub(started) >= longestTurn {
			endTurn()
		}
		if now.Sub(busy) > time.Second {
			_ = clock.Sleep(ctx, 4*sampleEvery) // the loop notices the end
		}
	}
}
