package install

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const packagesFolder = "packages"

// trim removes what interrupted installs left, and then the least recently used folders until
// the cache fits its cap. A folder larger than half the cap goes first, and no other is
// evicted to make room for it while it is in use.
func (c *Cache) trim() {
	c.trimming.Lock()
	defer c.trimming.Unlock()
	type candidate struct {
		dir        string
		bytes      int64
		used       time.Time
		expendable bool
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
			// Nothing will read a full download folder again.
			expendable := r.Bytes > c.maxBytes/2 || folder == downloadsFolder && c.downloadsFull(r.Bytes)
			if expendable {
				used = time.Time{}
			}
			candidates = append(candidates, candidate{dir, r.Bytes, used, expendable})
			total += r.Bytes
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return a.used.Compare(b.used) })
	// leaving is the size of the oversized folders that are still in use. They will be evicted
	// when they are released.
	var leaving int64
	for _, oldest := range candidates {
		switch {
		case total-leaving <= c.maxBytes:
		case evict(oldest.dir, func() bool { return false }):
			total -= oldest.bytes
		case oldest.expendable:
			leaving += oldest.bytes
		}
	}
	c.fits.Store(total <= c.maxBytes)
}

// diskUsage returns the size of a tree and its number of entries. It rounds each file up to
// whole blocks, since package trees are mostly tiny files.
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
