// Package clock measures a server's time against its timeout. It does not count the time that
// the server spends waiting for the scanner or for a busy machine.
package clock

import (
	"context"
	"errors"
	"sync"
	"time"
)

// ErrTimeout is the cause of a context whose clock ran out.
var ErrTimeout = errors.New("timed out")

// Clock is a deadline that can be paused. It is safe for concurrent use.
type Clock struct {
	limit  time.Duration
	cancel context.CancelCauseFunc

	mu       sync.Mutex
	timer    *time.Timer
	origin   time.Time // moves forward by whatever is not charged
	pauses   int
	pausedAt time.Time
	stopped  bool
}

// Start returns a context that ends with ErrTimeout once the clock has counted limit.
func Start(ctx context.Context, limit time.Duration) (context.Context, *Clock) {
	ctx, cancel := context.WithCancelCause(ctx)
	c := &Clock{limit: limit, cancel: cancel, origin: time.Now()}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.timer = time.AfterFunc(limit, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.check()
	})
	return ctx, c
}

func (c *Clock) check() {
	switch left := c.limit - c.elapsed(); {
	case c.stopped:
	case left <= 0:
		c.cancel(ErrTimeout)
	case c.pauses == 0:
		c.timer.Reset(left)
	}
}

func (c *Clock) elapsed() time.Duration {
	if c.pauses > 0 {
		return c.pausedAt.Sub(c.origin)
	}
	return time.Since(c.origin)
}

// Elapsed returns the time counted so far.
func (c *Clock) Elapsed() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.elapsed()
}

// Left returns the time that remains.
func (c *Clock) Left() time.Duration { return c.limit - c.Elapsed() }

// Pause stops the clock until resume is called. Pauses may overlap.
func (c *Clock) Pause() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses++; c.pauses == 1 {
		c.pausedAt = time.Now()
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.pauses--; c.pauses == 0 {
			c.origin = c.origin.Add(time.Since(c.pausedAt))
			c.check()
		}
	}
}

// Refund subtracts d from the time counted so far.
func (c *Clock) Refund(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.origin = c.origin.Add(min(d, c.elapsed()))
}

// Stop ends the clock and its context.
func (c *Clock) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopped = true
	c.timer.Stop()
	c.cancel(nil)
}

// Sleep waits for d and returns the context's cause if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
