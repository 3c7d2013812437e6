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

func installAdvice(reason install.Reason, kind corpus.Kind) string {
	switch reason {
	case install.NotFound:
		return "Check the entry's " + string(kind) + " and version."
	case install.MissingDependency:
		return "Try another version, or tell its maintainers."
	case install.NeedsBuild:
		return "If you trust it, install it yourself and survey it as a command."
	case install.NoInstaller:
		installer := map[corpus.Kind]string{corpus.NPM: "Node.js", corpus.PyPI: "uv", corpus.Go: "Go"}[kind]
		return "Install " + cmp.Or(installer, "that program") + ", then scan again."
	case install.NoRuntime:
		return "Install the runtime that it needs, or give the entry an older version."
	case install.Unreachable:
		return "Check the connection to the registry, then try again with --retry-failed."
	case install.Denied:
		return "Check the name and version; if the package is private, sign in to its registry."
	case install.Checksum:
		return "Find out why the file differs before you change any pinned checksum."
	case install.NoProgram:
		if kind == corpus.NPM || kind == corpus.PyPI {
			return "Check that this is the server's package, or pick a program with bin."
		}
		return "Check that this is the server's package."
	case install.Platform:
		return otherPlatformAdvice
	case install.Retired:
		return retiredAdvice
	case install.NotAServer:
		return "It is a library or a plug-in. Survey the program that uses it, or take it out of the corpus."
	case install.Unpublished:
		return "The registry no longer has it. Take it out of the corpus, or choose a version that is still published."
	case install.TooLarge:
		return "If you have the disk space, raise max_install in its entry."
	case install.PullLimit:
		return "Sign in with docker login or wait for the limit to pass, then try again with --retry-failed."
	case install.OwnSettings:
		return "Change that setting of your npm or uv, or choose a version that it allows."
	case install.Unsafe:
		return "Tell its publisher; such an archive is never unpacked."
	}
	return "Check the package's name and version, and that the registry can be reached."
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
