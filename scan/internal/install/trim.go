package install

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

const (
	packagesFolder  = "packages"
	downloadsFolder = "downloads"
)

// A workplace is the slot in which installers keep their downloads, and run
// when they have no tree to fill. Left in the user's own npm and uv caches,
// downloads would outgrow any cap on the installs.
type workplace struct{ slot }

// workplace holds the newest download slot. Once that has a quarter of the cap
// another is begun, so that the old one falls idle and can be evicted even
// while installs overlap without a pause.
func (c *Cache) workplace(ctx context.Context) (workplace, error) {
	parent := filepath.Join(c.dir, downloadsFolder)
	entries, _ := os.ReadDir(parent)
	newest := 1
	for _, entry := range entries {
		if n, err := strconv.Atoi(entry.Name()); err == nil {
			newest = max(newest, n)
		}
	}
	if r, _ := readRecord(filepath.Join(parent, strconv.Itoa(newest))); c.retired(r) {
		newest++
	}
	s, err := hold(ctx, filepath.Join(parent, strconv.Itoa(newest)))
	return workplace{s}, err
}

func (c *Cache) retired(downloads record) bool { return downloads.Bytes > c.maxBytes/4 }

// leave releases a workplace, and applies the cap to what was added.
func (c *Cache) leave(w workplace) {
	bytes, _ := diskUsage(w.dir)
	// Without a record the slot is evicted at once, which suits a full disk.
	_ = w.write(record{Bytes: bytes})
	w.release()
	c.trim()
}

// trim removes what interrupted installs left, then the least recently used
// slots until the cache fits its cap.
func (c *Cache) trim() {
	c.trimming.Lock()
	defer c.trimming.Unlock()
	type candidate struct {
		dir   string
		bytes int64
		used  time.Time
	}
	var candidates []candidate
	var total int64
	for _, folder := range []string{downloadsFolder, packagesFolder} {
		entries, _ := os.ReadDir(filepath.Join(c.dir, folder))
		for _, entry := range entries {
			dir := filepath.Join(c.dir, folder, entry.Name())
			info, err := os.Stat(filepath.Join(dir, recordFile))
			if err != nil {
				evict(dir, func() bool { return exists(filepath.Join(dir, recordFile)) })
				continue
			}
			r, _ := readRecord(dir)
			used := info.ModTime()
			if folder == downloadsFolder && c.retired(r) {
				// Nothing will read it again, so it goes first.
				used = time.Time{}
			}
			candidates = append(candidates, candidate{dir, r.Bytes, used})
			total += r.Bytes
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return a.used.Compare(b.used) })
	for _, oldest := range candidates {
		if total > c.maxBytes && evict(oldest.dir, func() bool { return false }) {
			total -= oldest.bytes
		}
	}
	c.fits.Store(total <= c.maxBytes)
}

// diskUsage counts whole blocks, since package trees are mostly tiny files.
func diskUsage(dir string) (bytes int64, files int) {
	const block = 4096
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				bytes, files = bytes+(info.Size()+block-1)/block*block, files+1
			}
		}
		return nil
	})
	return bytes, files
}
