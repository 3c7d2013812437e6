//go:build unix

package doc

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestEditedFileKeepsItsOwnerModeAndLink(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "c.toml"), filepath.Join(dir, "link.toml")
	owner := os.Getuid()
	if owner == 0 {
		owner = 65534 // Only root can edit a file and leave it to someone else.
	}
	if err := errors.Join(os.WriteFile(path, nil, 0o640), os.Chown(path, owner, -1), os.Symlink(path, link), appendLine(t, link, "# a")); err != nil {
		t.Fatal(err)
	}
	info := must(os.Stat(path))
	if stat, _ := info.Sys().(*syscall.Stat_t); int(stat.Uid) != owner || info.Mode() != 0o640 || info.Size() == 0 {
		t.Errorf("the file has the owner %d, the mode %v and %d bytes", stat.Uid, info.Mode(), info.Size())
	}
	if entries := must(os.ReadDir(dir)); len(entries) != 2 || entries[1].Type() != os.ModeSymlink {
		t.Errorf("the folder holds %v", entries)
	}
}
