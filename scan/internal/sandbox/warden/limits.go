//go:build linux || darwin

package warden

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"
	"time"
)

const (
	watchEvery = 100 * time.Millisecond
	// Scratch space on the host has to be walked, so it is checked on fewer ticks.
	scratchEvery = 5
	// Each file counts as at least a block, or empty ones would be free.
	block = 4096
)

// exceeded names a limit that the server has passed, if any. Memory is what is
// really in use: a limit on address space would stop V8, Go and the JVM, which
// reserve far more than they touch.
func (s *server) exceeded(withScratch bool) string {
	limits := s.plan.Limits
	if limits == (Limits{}) {
		return ""
	}
	tasks, memory := s.table.usage()
	switch {
	case limits.Tasks > 0 && tasks > limits.Tasks:
		return fmt.Sprintf("the limit of %d processes and threads", limits.Tasks)
	case limits.MemoryBytes > 0 && memory > limits.MemoryBytes:
		return "the memory limit of " + limits.MemoryText
	case limits.WrittenBytes > 0 && s.table.written() > limits.WrittenBytes:
		return "the limit on bytes written"
	case limits.ScratchBytes > 0 && withScratch && s.scratchFull():
		return "the scratch space limit of " + limits.ScratchText
	}
	return ""
}

func (s *server) scratchFull() bool {
	if s.plan.Scratch == "" {
		var stat syscall.Statfs_t
		return syscall.Statfs(Home, &stat) == nil && (stat.Bavail == 0 || stat.Ffree == 0)
	}
	left := s.plan.Limits.ScratchBytes
	_ = filepath.WalkDir(s.plan.Scratch, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				left -= max(info.Size(), block)
			}
		}
		if left < 0 {
			return fs.SkipAll
		}
		return nil
	})
	return left < 0
}

// descend lists all that lies below root, given each process's children.
func descend(root int, children func(pid int) []int) []int {
	found := []int{root}
	seen := map[int]bool{root: true}
	for i := 0; i < len(found); i++ {
		for _, child := range children(found[i]) {
			if !seen[child] {
				seen[child] = true
				found = append(found, child)
			}
		}
	}
	return found[1:]
}
