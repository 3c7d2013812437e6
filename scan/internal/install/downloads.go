package install

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

const (
	downloadsFolder = "downloads"
	// Downloads that have lain unused for this long were left by a scan that was killed.
	abandonedAfter = time.Hour
)

// A workplace is the slot in which installers keep their downloads, and run
// when they have no tree to fill. Left in the user's own caches, downloads would
// outgrow any cap on the installs.
type workplace struct {
	slot
	// maxBytes is the size limit of the install that holds the slot, or zero if nothing is being installed.
	maxBytes int64
}

// writeLimit is how much an installer may write before its install must be too large,
// given how many copies of each file it makes and what else it writes.
func (w workplace) writeLimit(copies, overhead int64) int64 {
	if w.maxBytes == 0 {
		return 0
	}
	return min(w.maxBytes, 1<<50)*copies + overhead
}

// downloads tracks a scan's workplaces. They serve no other scan, so what is in
// them is recent enough to use without asking the registry again.
type downloads struct {
	prefix string

	mu     sync.Mutex
	number int
	// bytes is the size of the current workplace, which is not measured again before due.
	bytes int64
	due   time.Time
}

func newDownloads() *downloads { return &downloads{prefix: strings.ToLower(rand.Text()[:10]) + "-"} }

func (d *downloads) name() string { return fmt.Sprint(d.prefix, d.number) }

// workplace holds the current download slot. Once that has a quarter of the cap
// another is begun, so that the old one falls idle and can be evicted even
// while installs overlap without a pause.
func (c *Cache) workplace(ctx context.Context) (workplace, error) {
	d := c.downloads
	d.mu.Lock()
	if c.retired(d.bytes) {
		d.number, d.bytes, d.due = d.number+1, 0, time.Time{}
	}
	name := d.name()
	d.mu.Unlock()
	s, err := hold(ctx, filepath.Join(c.dir, downloadsFolder, name))
	return workplace{slot: s}, err
}

func (c *Cache) retired(downloadedBytes int64) bool { return downloadedBytes > c.maxBytes/4 }

// leave releases a workplace, and applies the cap to what was added.
func (c *Cache) leave(w workplace) {
	if bytes, current := c.downloads.measure(w); current {
		// Without a record the slot is evicted at once, which suits a full disk.
		_ = w.write(record{Bytes: bytes})
	}
	w.release()
	c.trim()
}

// measure sizes w if it is the current workplace. One that takes long to walk
// is walked seldom, so that an install does not cost more for each one before it.
func (d *downloads) measure(w workplace) (bytes int64, current bool) {
	const quickWalk, restPerWalk = 50 * time.Millisecond, 30
	d.mu.Lock()
	defer d.mu.Unlock()
	if current = filepath.Base(w.dir) == d.name(); current && !time.Now().Before(d.due) {
		started := time.Now()
		d.bytes, _ = diskUsage(w.dir)
		if took := time.Since(started); took > quickWalk {
			d.due = time.Now().Add(restPerWalk * took)
		}
	}
	return d.bytes, current
}

// Close removes this scan's downloads, and any that another has abandoned. Installed packages stay.
func (c *Cache) Close() {
	parent := filepath.Join(c.dir, downloadsFolder)
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		dir := filepath.Join(parent, entry.Name())
		evict(dir, func() bool {
			info, err := os.Stat(filepath.Join(dir, recordFile))
			return !strings.HasPrefix(entry.Name(), c.downloads.prefix) && err == nil && time.Since(info.ModTime()) < abandonedAfter
		})
	}
}
