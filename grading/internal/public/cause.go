package public

import (
	"cmp"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// cause is published in place of a capture's error, which may quote standard error
// or a path. It says only what holds for every failure of that status and phase.
func cause(m *manifest.Manifest) string {
	switch {
	case m.Status == manifest.OK:
		return ""
	case m.Status == manifest.Cancelled:
		return "The scan was stopped before it was captured."
	case m.Status == manifest.Blocked:
		return "The scan's own safety settings ruled it out."
	case m.Reason == "not-a-server":
		return "The package does not appear to be an MCP server."
	case m.Reason == "retired":
		return "Its maintainers have retired the package."
	case m.Reason == "other-platform", m.Reason == "platform":
		return "The package is not built for the scanning machine's platform."
	case m.Status == manifest.InstallFailed, m.Phase == "install":
		return cmp.Or(installCauses[m.Reason], "The scan could not fetch or install the package.")
	case m.Reason == "no-runtime", m.Reason == "old-runtime":
		return noRuntime
	case m.Reason == "broken-package":
		return "It failed at start, because code that it needs is missing from the package or its dependencies."
	case m.Reason == "needs-build":
		return needsBuild
	case m.Reason == "needs-program":
		return "It needs a program that the scanning machine does not have."
	case m.Reason == "needs-network":
		return "It must reach a service before it starts, and the scan gave it no network."
	case m.Phase == "config":
		return "The scan's own entry for it was incomplete, so it was not tried."
	}
	return cmp.Or(statusCauses[m.Status], "The scan did not get a valid tool list.")
}

var statusCauses = map[manifest.Status]string{
	manifest.LaunchFailed: "The scan could not start it.",
	manifest.NeedsConfig:  "It appears to need a setting, an argument or a file that the scan did not supply.",
	manifest.Exited:       "It exited before it had listed its tools.",
	manifest.Timeout:      "It had not listed its tools in the time allowed.",
	manifest.AuthRequired: "It refused the scan as not authorised.",
	manifest.Unreachable:  "The connection to it could not be made, or broke off.",
	manifest.HTTPError:    "It answered with an HTTP error, or a redirect that the scan does not follow.",
	manifest.TooLarge:     "It went over one of the scan's limits on size or resources.",
}

const (
	noRuntime  = "It asks for another version of its runtime than the scanning machine has."
	needsBuild = "The package must be built before it can run, and the scan did not get it built."
)

// installCauses are keyed by the capture's reason.
var installCauses = map[string]string{
	"not-found":          "No such package or version was found.",
	"unpublished":        "No such package or version was found.",
	"needs-build":        needsBuild,
	"no-installer":       "The scanning machine lacks the installer for this kind of package.",
	"unreachable":        "The scan could not reach the package's registry.",
	"checksum":           "The file does not match the checksum that the scan was given.",
	"no-program":         "The scan found no single program to run in the package.",
	"no-runtime":         noRuntime,
	"denied":             "The package's registry refused the scan.",
	"unsafe":             "The scan would not unpack it: it is over the scan's limits, or has paths outside its folder.",
	"too-large":          "The install went over the scan's limit on size.",
	"pull-limit":         "The image's registry limited how much the scan could download.",
	"installer-settings": "The scanning machine's own installer settings forbade the install.",
	"timeout":            "The install did not finish in the time allowed.",
}
