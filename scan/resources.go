package scan

import (
	"errors"
	"syscall"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// room is how many captures of each kind may be under way at once.
type room struct{ launches, remotes int }

// roomWithin shares out the files that this process may have open.
func roomWithin(openFiles int) room {
	const (
		// The program itself, its installs and the files that it is writing.
		reserved = 32
		// A launch holds both ends of its pipes for a moment, and reads /proc.
		perLaunch = 16
		// A connection, a second one for a stream, and one that is being closed.
		perRemote = 3
	)
	half := (openFiles - reserved) / 2
	return room{launches: max(1, half/perLaunch), remotes: max(1, half/perRemote)}
}

// reasonShortage marks the capture that found this machine out of something,
// which stops the scan.
const reasonShortage = "scanner-shortage"

// explainShortage tells our failure from a server's. The capture counts as
// cancelled, so that nobody is blamed and a resumed scan tries it again.
func explainShortage(err error) (f failure, ours bool) {
	for _, known := range []struct {
		errno        syscall.Errno
		what, remedy string
	}{
		{syscall.EMFILE, "open files", "Raise the limit with ulimit -n, or lower --jobs"},
		{syscall.ENFILE, "open files", "Close other programs, or lower --jobs"},
		{syscall.EAGAIN, "processes", "Raise the limit with ulimit -u, or lower --jobs"},
		{syscall.ENOSPC, "disk space", "Free some"},
		{syscall.EDQUOT, "disk space", "Free some"},
	} {
		if errors.Is(err, known.errno) {
			return failure{status: manifest.Cancelled, reason: reasonShortage, cause: "mcpsurvey itself ran out of " + known.what,
				nextStep: known.remedy + ", then finish the run with --resume."}, true
		}
	}
	return failure{}, false
}
