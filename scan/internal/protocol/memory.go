package protocol

import (
	"context"
	"runtime"
	"sync"
)

// Memory bounds the memory that all the listings of a scan hold together. Any number of
// listings may hold up to 256 KB, eight may hold up to 2 MB, and one at a time may hold more.
// A listing that needs more room waits for it, and leaves its server's output unread
// meanwhile.
type Memory struct {
	tiers [2]tier
}

type tier struct {
	above int64
	slots chan struct{}
}

// NewMemory returns the Memory for one scan.
func NewMemory() *Memory {
	return &Memory{[2]tier{{256 << 10, make(chan struct{}, 8)}, {2 << 20, make(chan struct{}, 1)}}}
}

// Lease is one capture's share of a Memory. As it grows, it takes a place in each larger size
// tier in turn. The holder of the last tier never waits, so leases cannot deadlock.
type Lease struct {
	memory *Memory

	mu   sync.Mutex
	held int
}

// Lease returns a new share that holds nothing yet.
func (m *Memory) Lease() *Lease { return &Lease{memory: m} }

// grow blocks until size bytes may be held, calling pause around each wait.
func (l *Lease) grow(ctx context.Context, size int64, pause func() (resume func())) error {
	if size <= l.memory.tiers[0].above {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for ctx.Err() == nil && l.held < len(l.memory.tiers) && size > l.memory.tiers[l.held].above {
		resume := pause()
		select {
		case l.memory.tiers[l.held].slots <- struct{}{}:
			l.held++
		case <-ctx.Done():
		}
		resume()
	}
	return context.Cause(ctx)
}

// Release returns the share. The listings that used it must have ended.
func (l *Lease) Release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held == len(l.memory.tiers) {
		// Without a collection now, the next large listing would allocate on top of this one's
		// garbage.
		runtime.GC()
	}
	for ; l.held > 0; l.held-- {
		<-l.memory.tiers[l.held-1].slots
	}
}
