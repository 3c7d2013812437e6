//go:build !unix

package doc

import (
	"io/fs"
	"os"
)

// giveToOwnerOf has nothing to do here, where a new file takes its access rights from its folder.
func giveToOwnerOf(fs.FileInfo, *os.File) bool { return true }
