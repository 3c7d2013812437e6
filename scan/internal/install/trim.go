package install

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const packagesFolder = "packages"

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
			if folder == downloadsFolder && c.retired(r.Bytes) {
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
