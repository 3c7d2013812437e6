package scan

import (
	"fmt"
	"strings"
)

// These are the failures that arise outside a conversation with the server.

// unsetError names the variables that an entry needs from the user's environment.
type unsetError []string

func (e unsetError) Error() string {
	if len(e) == 1 {
		return "the environment variable " + e[0] + " is not set"
	}
	return "the environment variables " + strings.Join(e, ", ") + " are not set"
}

// configError is a setting that proved unusable once its variables were expanded.
type configError struct{ error }

// fileError is a saved manifest that cannot be read, or cannot be parsed.
type fileError struct {
	err        error
	unreadable bool
}

func (e *fileError) Error() string { return e.err.Error() }
func (e *fileError) Unwrap() error { return e.err }

type installError struct {
	err  error
	late bool
}

func (e *installError) Error() string { return e.err.Error() }
func (e *installError) Unwrap() error { return e.err }

type launchError struct {
	err      error
	nextStep string
}

func (e *launchError) Error() string { return e.err.Error() }
func (e *launchError) Unwrap() error { return e.err }

// exitError is a server that ended by itself, in the system's words.
type exitError struct {
	how string
	// atLimit says that the sandbox stopped it at one of its limits.
	atLimit, signalled bool
}

func (e *exitError) Error() string { return "the server exited (" + e.how + ")" }

// deliberate rules out a signal, which may have come from a shortage of memory.
func (e *exitError) deliberate() bool { return !e.signalled && !e.atLimit }

// panicError is a bug of ours, confined to one capture.
type panicError struct{ cause any }

func (e *panicError) Error() string {
	return fmt.Sprintf("mcpsurvey itself failed on this entry (%v)", e.cause)
}
