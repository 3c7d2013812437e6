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
	// A download folder that has been unused for abandonedAfter was left by a scan that was
	// killed.
	abandonedAfter = time.Hour
)

// A workDir is the cache folder in which installers keep their downloads. They also run there
// when they only look up versions. If downloads went to the user's own caches, the size cap
// could not bound them.
type workDir struct {
	slot
	// maxBytes is the size limit of the install that is using the folder, or zero if nothing
	// is being installed.
	maxBytes int64
}

// writeLimit is how much an installer may write before its install must be too large,
// given how many copies of each file it makes and what else it writes.
func (w workDir) writeLimit(copies, overhead int64) int64 {
	if w.maxBytes == 0 {
		return 0
	}
	return min(w.maxBytes, 1<<50)*copies + overhead
}

// downloads tracks the workDirs of one scan. No other scan uses them, so what they hold is
// recent enough to use without asking the registry again.
type downloads struct {
	prefix string

	mu     sync.Mutex
	number int
	// bytes is the size of the current workDir. It is not measured again before the time in
	// due.
	bytes int64
	due   time.Time
}

func newDownloads() *downloads { return &downloads{prefix: strings.ToLower(rand.Text()[:10]) + "-"} }

func (d *downloads) name() string { return fmt.Sprint(d.prefix, d.number) }

// workDir locks the current download folder against eviction, and returns it. Once that folder
// fills a quarter of the cache's cap, a new one is begun. The old one then falls out of use
// and can be evicted, even if some install is always running.
func (c *Cache) workDir(ctx context.Context) (workDir, error) {
	d := c.downloads
	d.mu.Lock()
	if c.downloadsFull(d.bytes) {
		d.number, d.bytes, d.due = d.number+1, 0, time.Time{}
	}
	name := d.name()
	d.mu.Unlock()
	s, err := hold(ctx, filepath.Join(c.dir, downloadsFolder, name))
	return workDir{slot: s}, err
}

func (c *Cache) downloadsFull(downloadedBytes int64) bool { return downloadedBytes > c.maxBytes/4 }

// leave releases a workDir, and trims the cache to its cap.
func (c *Cache) leave(w workDir) {
	if bytes, current := c.downloads.measure(w); current {
		// If the size cannot be recorded, the folder is evicted at once, which helps on a full
		// disk.
		_ = w.write(record{Bytes: bytes})
	}
	w.release()
	c.trim()
}

// measure returns the size of w, if w is the current workDir. A folder that takes long to walk
// is measured less often, so that installs do not get slower as downloads pile up.
func (d *downloads) measure(w workDir) (bytes int64, current bool) {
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

// Close removes this scan's downloads, and any that another scan has abandoned. Installed
// packages stay.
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
