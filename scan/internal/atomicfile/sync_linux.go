package atomicfile

import (
	"os"

	"golang.org/x/sys/unix"
)

const canSyncFileSystem = true

func syncFileSystem(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return writeError(dir, unix.Syncfs(int(folder.Fd())))
}
