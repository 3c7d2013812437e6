package install

import (
	"errors"
	"fmt"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// A Reason is the kind of an install's failure. Unlike the error's text, it
// says nothing of the scanning machine and may be published.
type Reason string

// These are the failures that can be told apart. Any other failure has no reason.
const (
	NotFound          Reason = "not-found"
	MissingDependency Reason = "missing-dependency"
	NeedsBuild        Reason = "needs-build"
	NoInstaller       Reason = "no-installer"
	NoRuntime         Reason = "no-runtime"
	Unreachable       Reason = "unreachable"
	Denied            Reason = "denied"
	Checksum          Reason = "checksum"
	NoProgram         Reason = "no-program"
	Unsafe            Reason = "unsafe"
	TooLarge          Reason = "too-large"
	PullLimit         Reason = "pull-limit"
	// OwnSettings means that the user's settings for npm or uv forbid the install.
	OwnSettings Reason = "installer-settings"
	// NoReleaseDate means that Request.ReleaseDay cannot be met, because the registry gives no date.
	NoReleaseDate Reason = "no-release-date"
)

// These reasons mean that the server could not be listed on any machine of this platform.
const (
	NotAServer  Reason = "not-a-server"
	Retired     Reason = "retired"
	Platform    Reason = "other-platform"
	Unpublished Reason = "unpublished"
)

type reasonError struct {
	error
	reason Reason
}

func (e *reasonError) Unwrap() error { return e.error }

func (r Reason) wrap(err error) error { return &reasonError{err, r} }

func (r Reason) errorf(format string, args ...any) error { return r.wrap(fmt.Errorf(format, args...)) }

// ReasonFor returns the reason of an error from this package, if it has one.
func ReasonFor(err error) Reason {
	if known, ok := errors.AsType[*reasonError](err); ok {
		return known.reason
	}
	return ""
}

func tooLarge(limit int64) error {
	return TooLarge.errorf("the install is larger than its limit of %s", text.FormatSize(limit))
}

// ProgramsError says that a package has several programs, and that no name shows which is the server.
type ProgramsError struct {
	Package string
	Names   []string
}

func (e *ProgramsError) Error() string {
	return fmt.Sprintf("%s has several programs; set bin to one of: %s", e.Package, listPrograms(e.Names))
}

// UnsetError names the settings that a bundle requires and was not given.
type UnsetError struct{ Names []string }

func (e *UnsetError) Error() string { return "the bundle asks for " + text.List(e.Names, 10) }

// quote makes a name from a corpus, a registry or an archive fit for a message.
func quote(s string) string { return fmt.Sprintf("%q", text.Clip(maskCredentials(s), 80)) }
