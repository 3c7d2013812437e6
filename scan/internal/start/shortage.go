package start

import (
	"errors"
	"syscall"
)

// A Shortage is something that the scanning machine ran out of.
type Shortage struct {
	errno syscall.Errno
	// What names the resource, and NextStep begins a sentence on how to get more.
	What, NextStep string
}

var shortages = []Shortage{
	{syscall.EMFILE, "open files", "Raise the limit with ulimit -n, or lower --jobs"},
	{syscall.ENFILE, "open files", "Close other programs, or lower --jobs"},
	{syscall.EAGAIN, "processes", "Raise the limit with ulimit -u, or lower --jobs"},
	{syscall.ENOSPC, "disk space", "Free some"},
	{syscall.EDQUOT, "disk space", "Free some"},
}

// ShortageIn reports whether an error is the scanning machine's fault and not the server's.
func ShortageIn(err error) (Shortage, bool) {
	for _, s := range shortages {
		if errors.Is(err, s.errno) {
			return s, true
		}
	}
	return Shortage{}, false
}
