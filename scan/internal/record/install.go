package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/install"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const (
	otherPlatformAdvice = "Scan it on a platform that it supports."
	retiredAdvice       = "Its publisher has retired it. Survey its successor, or take it out of the corpus."
)

func explainInstall(j *resolve.Job, err error) failure {
	if errors.Is(err, clock.ErrTimeout) {
		return failure{status: manifest.InstallFailed, reason: "timeout", cause: fmt.Sprintf("the install did not finish within %s", j.InstallTimeout),
			nextStep: "Raise install_timeout, or check the connection to the registry."}
	}
	if _, blocked := errors.AsType[*web.BlockedError](err); blocked {
		return explainNetwork(err)
	}
	if unset, ok := errors.AsType[*install.UnsetError](err); ok {
		return failure{status: manifest.NeedsConfig, cause: unset.Error(),
			nextStep: fmt.Sprintf(`Set what it asks for in the entry, as in env = { %s = "${%[1]s}" }.`, unset.Names[0])}
	}
	reason := install.ReasonFor(err)
	return failure{status: manifest.InstallFailed, reason: string(reason), cause: err.Error(), nextStep: installAdvice(reason, j.Kind)}
}

// installAdvice returns the next step after an install has failed for the given reason.
func installAdvice(reason install.Reason, kind corpus.Kind) string {
	switch {
	case reason == install.NotFound:
		return "Check the entry's " + string(kind) + " and version."
	case reason == install.NoInstaller:
		installer := map[corpus.Kind]string{corpus.NPM: "Node.js", corpus.PyPI: "uv", corpus.Go: "Go"}[kind]
		return "Install " + cmp.Or(installer, "that program") + ", then scan again."
	case reason == install.NoProgram && (kind == corpus.NPM || kind == corpus.PyPI):
		return "Check that this is the server's package, or pick a program with bin."
	}
	return cmp.Or(adviceForAnyKind[reason], "Check the package's name and version, and that the registry can be reached.")
}

var adviceForAnyKind = map[install.Reason]string{
	install.MissingDependency: "Try another version, or tell its maintainers.",
	install.NeedsBuild:        "If you trust it, install it yourself and survey it as a command.",
	install.NoRuntime:         "Install the runtime that it needs, or give the entry an older version.",
	install.Unreachable:       "Check the connection to the registry, then try again with --retry-failed.",
	install.Denied:            "Check the name and version; if the package is private, sign in to its registry.",
	install.Checksum:          "Find out why the file differs before you change any pinned checksum.",
	install.Platform:          otherPlatformAdvice,
	install.Retired:           retiredAdvice,
	install.NotAServer:        "It is a library or a plug-in. Survey the program that uses it, or take it out of the corpus.",
	install.Unpublished:       "The registry no longer has it. Take it out of the corpus, or choose a version that is still published.",
	install.TooLarge:          "If you have the disk space, raise max_install in its entry.",
	install.PullLimit:         "Sign in with docker login or wait for the limit to pass, then try again with --retry-failed.",
	install.OwnSettings:       "Change that setting of your npm or uv, or choose a version that it allows.",
	install.Unsafe:            "Tell its publisher; such an archive is never unpacked.",
	install.NoProgram:         "Check that this is the server's package.",
}

// AdviseOnPackage replaces a failure's next step where the package's own metadata points to a better one.
func AdviseOnPackage(ctx context.Context, m *manifest.Manifest, pkg *install.Package) {
	switch {
	case pkg == nil:
	case m.Status == manifest.LaunchFailed && pkg.Root != "":
		m.NextStep = "Check the image's entry point, and the entry's args and mounts."
	case m.Status == manifest.Exited && (m.Reason == "" || m.Reason == string(diagnose.OldRuntime)):
		if misfit := pkg.Misfit(ctx); misfit != "" {
			m.Reason, m.NextStep = string(diagnose.OldRuntime), "This version "+misfit+": install one that fits, or leave version out to get a release that does."
		}
	}
}
