// Package resolve is the first stage of a scan. It turns the entries of a corpus
// into jobs, one for each version, and fills in their default settings.
package resolve

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/scrub"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// These are the values of an entry's sandbox setting.
const (
	SandboxAuto    = "auto"
	SandboxRequire = "require"
	SandboxOff     = "off"
)

const (
	defaultTimeout        = 60 * time.Second
	defaultInstallTimeout = 10 * time.Minute
	defaultMessageBytes   = 32 << 20
	defaultServerBytes    = 64 << 20
	defaultTools          = 10_000
	// maxDepth stays below the nesting at which encoding/json refuses a document.
	maxDepth = 9000
)

// A Job is one version of one entry, and ends in exactly one capture. It holds
// its own copy of the entry, with the defaults and the scan's settings applied.
type Job struct {
	corpus.Entry
	// Requested is the version as the corpus asks for it, such as "latest".
	// Version is the exact version, and is empty until the package is installed.
	Requested, Version string
	// Earlier is the capture that an interrupted scan already made for this job.
	Earlier *manifest.Manifest
	// Err says why the versions of the entry could not be found.
	Err error
}

// Settings are the choices of a whole scan that bear on every entry.
type Settings struct {
	// Sandbox applies to entries that set none. If it is SandboxRequire, it applies to all.
	Sandbox      string
	AllowPrivate bool
}

// Job returns the job for one version of an entry.
func (s Settings) Job(e corpus.Entry, requested string) *Job {
	if e.Sandbox = cmp.Or(e.Sandbox, s.Sandbox, SandboxAuto); s.Sandbox == SandboxRequire {
		e.Sandbox = SandboxRequire
	}
	e.AllowPrivate = e.AllowPrivate || s.AllowPrivate
	e.Timeout = Positive(e.Timeout, defaultTimeout)
	e.InstallTimeout = Positive(e.InstallTimeout, defaultInstallTimeout)
	e.Limits.MessageBytes = Positive(e.Limits.MessageBytes, defaultMessageBytes)
	e.Limits.ServerBytes = Positive(e.Limits.ServerBytes, defaultServerBytes)
	e.Limits.Tools = Positive(e.Limits.Tools, defaultTools)
	e.Limits.Depth = min(Positive(e.Limits.Depth, manifest.DefaultMaxDepth), maxDepth)
	return &Job{Entry: e, Requested: requested}
}

// Positive returns value if it is above zero, and otherwise the fallback.
func Positive[T int | int64 | float64 | time.Duration](value, fallback T) T {
	if value > 0 {
		return value
	}
	return fallback
}

// Scrubber returns a scrubber that masks the entry's secrets and its other private values. Its
// arguments are pairs of an old string and the new string that replaces it.
func (j *Job) Scrubber(pairs ...string) *scrub.Scrubber {
	s := scrub.New(j.Secrets, pairs...)
	s.AddSettings(j.Settings...)
	return s
}

// LoginAddress returns the URL to sign in to, or an error that says why OAuth
// does not suit this entry.
func (j *Job) LoginAddress() (*url.URL, error) {
	address, err := url.Parse(j.URL)
	switch {
	case j.Kind != corpus.Remote:
		return nil, errors.New("it is not a hosted server; give a launched one its credentials in env")
	case len(j.Unset) > 0:
		return nil, UnsetError(j.Unset)
	case err != nil:
		return nil, errors.New("its url is not valid")
	case address.Scheme != "https" && !text.Loopback(address.Hostname()):
		return nil, errors.New("its token would cross the network in the clear; use an https url")
	case address.User != nil:
		return nil, errors.New("its url has a user and password; take them out to use OAuth")
	}
	for name := range j.Headers {
		if strings.EqualFold(name, "Authorization") {
			return nil, errors.New("it has an Authorization header; take that out to use OAuth")
		}
	}
	return address, nil
}

// UnsetError names the variables that an entry needs and the user's environment lacks.
type UnsetError []string

func (e UnsetError) Error() string {
	if len(e) == 1 {
		return "the environment variable " + e[0] + " is not set"
	}
	return "the environment variables " + strings.Join(e, ", ") + " are not set"
}

// ConfigError reports a setting that proved unusable once its variables were expanded.
type ConfigError struct{ Err error }

func (e *ConfigError) Error() string { return e.Err.Error() }

// PanicError reports a bug in the scanner. It fails one job and spares the others.
type PanicError struct{ Cause any }

func (e *PanicError) Error() string {
	return fmt.Sprintf("mcpsurvey itself failed on this entry (%v)", e.Cause)
}
