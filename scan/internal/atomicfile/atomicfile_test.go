package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func oldFile(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.json")
	if err := Write(path, []byte("old"), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantFolder(t *testing.T, path, content string, files int) {
	t.Helper()
	got, _ := os.ReadFile(path)
	entries, _ := os.ReadDir(filepath.Dir(path))
	if string(got) != content || len(entries) != files {
		t.Errorf("content %q among %d files, want %q among %d", got, len(entries), content, files)
	}
}

func TestFailedWriteLeavesTheOldFile(t *testing.T) {
	path := oldFile(t)
	file, err := Create(path, 0o666)
	if err != nil {
		t.Fatal(err)
	}
	if name := filepath.Base(file.temporary.Name()); !IsTemporary(name) || IsTemporary(".partial-notes") {
		t.Errorf("%s is not told from a user's file", name)
	}
	file.temporary.Close() // From here on, writes fail as they would on a full disk.
	_, writeErr := io.WriteString(file, "new")
	if closeErr := file.Close(); writeErr == nil || closeErr == nil || !strings.Contains(closeErr.Error(), path) {
		t.Errorf("write %v, close %v", writeErr, closeErr)
	}
	wantFolder(t, path, "old", 1)
}

func TestModeIsKept(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	for _, mode := range []fs.FileMode{0o600, 0o666, 0o444} {
		path := oldFile(t)
		if err := errors.Join(os.Chmod(path, mode), Write(path, []byte("new"), 0o640)); err != nil {
			t.Fatal(err)
		}
		if info, _ := os.Stat(path); info.Mode() != mode {
			t.Errorf("%v became %v", mode, info.Mode())
		}
		wantFolder(t, path, "new", 1)
	}
}

func TestBatchIsAllOrNothing(t *testing.T) {
	const others = maxSyncedAlone + 2
	for _, finished := range []bool{true, false} {
		path, batch := oldFile(t), NewBatch()
		for i := range others + 1 {
			file, err := batch.Create(path+strings.TrimPrefix(fmt.Sprint(i), "0"), 0o666)
			if err != nil {
				t.Fatal(err)
			}
			fmt.Fprint(file, "new")
			if i == others && !finished {
				file.Abort()
			}
			file.Close()
		}
		if err := batch.Commit(); (err == nil) != finished {
			t.Errorf("finished %t: %v", finished, err)
		}
		if finished {
			wantFolder(t, path, "new", others+1)
		} else {
			wantFolder(t, path, "old", 1)
		}
	}
}
