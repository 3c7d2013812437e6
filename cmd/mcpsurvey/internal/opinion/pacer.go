package opinion

import (
	"context"
	"sync"
	"time"
)

// answersPerSlot is how many requests in a row must get past the endpoint's rate limit before
// one more may be in flight.
const answersPerSlot = 50

// A pacer keeps parallel requests within an endpoint's limits, which it learns from the
// endpoint's refusals. After one, every request waits, and fewer are sent at once.
type pacer struct {
	// slots holds a value for each request in flight. It also holds withheld extra values,
	// which reduce how many requests can be in flight.
	slots chan struct{}

	mu                 sync.Mutex
	withheld, accepted int
	resume             time.Time
}

// acquire waits until a request may be sent. Unless it fails, release or slowDown must follow.
func (p *pacer) acquire(ctx context.Context) error {
	select {
	case p.slots <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		p.mu.Lock()
		wait := time.Until(p.resume)
		p.mu.Unlock()
		if wait <= 0 {
			return nil
		}
		if err := sleep(ctx, wait); err != nil {
			<-p.slots
			return err
		}
	}
}

// release ends a request that was not rate-limited.
func (p *pacer) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	<-p.slots
	if p.accepted++; p.accepted >= answersPerSlot && p.withheld > 0 {
		p.withheld, p.accepted = p.withheld-1, 0
		<-p.slots
	}
}

// slowDown ends a request that was rate-limited, and holds all requests back for the pause. It
// returns false if requests were already going one at a time.
func (p *pacer) slowDown(pause time.Duration) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if resume := time.Now().Add(pause); resume.After(p.resume) {
		p.resume = resume
	}
	p.accepted = 0
	if p.withheld+1 == cap(p.slots) {
		<-p.slots
		return false
	}
	p.withheld++
	return true
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
