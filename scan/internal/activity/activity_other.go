//go:build !linux

package activity

import (
	"io"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
)

// Unread reports whether input is known to be waiting in the pipe.
func Unread(io.Writer) bool { return false }

// Watcher samples one server.
type Watcher struct{}

// Watch returns a Watcher for a server.
func Watch(*sandbox.Process) *Watcher { return &Watcher{} }

// Sample reports on the time since the last call.
func (*Watcher) Sample() Sample { return Sample{} }
