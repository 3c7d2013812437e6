//go:build unix

package doc

import (
	"io/fs"
	"os"
	"syscall"
)

// giveToOwnerOf gives file the owner and group of old, and reports whether it could.
func giveToOwnerOf(old fs.FileInfo, file *os.File) bool {
	stat, ok := old.Sys().(*syscall.Stat_t)
	return ok && file.Chown(int(stat.Uid), int(stat.Gid)) == nil
}
