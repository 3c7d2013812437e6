package record

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/protocol"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/remedy"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const allowNetwork = "It needs the network to start. If you trust it, set network = true in its entry."

// cutOff reports whether the sandbox kept the server from the network.
func cutOff(j *resolve.Job, t *remedy.Trial) bool {
	return !j.Network && (t.Isolation.Level == "full" || t.Isolation.Level == "partial")
}

// explainRefusal puts into words an exit or an error reply whose cause the server's output shows.
func explainRefusal(j *resolve.Job, t *remedy.Trial) (f failure, known bool) {
	obstacle, pkg := t.Report.Obstacle, t.Plan.Package
	asks := t.Report.NeedsConfig || t.OwnFault || len(t.Placeholders()) > 0
	// A deprecated package that only wants settings or the network still works for its users.
	if pkg != nil && pkg.Metadata.Deprecated != "" && !asks && (obstacle == "" || obstacle == diagnose.BrokenPackage) {
		obstacle = diagnose.Retired
	}
	gaveValues := len(t.Changes.Variables())+len(t.Changes.Args) > 0
	if t.ConnectsAtStart || obstacle == diagnose.NeedsNetwork && gaveValues {
		return needsRealService(t), true
	}
	if obstacle == "" {
		return needsConfig(t), asks
	}
	f = failure{status: manifest.Exited, cause: t.Err.Error(), said: t.Report.Cause}
	if reply, ok := errors.AsType[*protocol.ReplyError](t.Err); ok {
		f = explainReply(reply)
	}
	f.reason, f.nextStep = string(obstacle), obstacleAdvice[obstacle]
	switch {
	case obstacle == diagnose.BrokenPackage && pkg == nil:
		f.nextStep = "Part of its code is missing or does not load. Install its dependencies, and list any outside its folder in mounts."
	case obstacle == diagnose.NeedsNetwork && cutOff(j, t):
		f.nextStep = allowNetwork
	}
	return f, true
}

var obstacleAdvice = map[diagnose.Obstacle]string{
	diagnose.NeedsBuild: "It needs files that an install script makes, and that could not be built in the sandbox. " +
		"If you trust it, install it yourself and give its program as command.",
	diagnose.OldRuntime:    "Put a Node.js or Python that it supports first on the PATH, or survey an older version.",
	diagnose.BrokenPackage: "Part of its code is missing or does not load. Try another version, or tell its maintainers.",
	diagnose.NeedsNetwork:  "Check that the service which it connects to at start is up, and that the entry gives its address.",
	diagnose.NeedsProgram:  "Install the program that it needs, and list that program's folder in mounts.",
	diagnose.OtherPlatform: otherPlatformAdvice,
	diagnose.Retired:       retiredAdvice,
}

// ownWords returns the server's account of its failure, unless a value that mcpsurvey made up
// caused it.
func ownWords(t *remedy.Trial) string {
	if t.OwnFault {
		return ""
	}
	return t.Report.Cause
}

// needsRealService describes a server that connects to its service at start. It advises real
// values as well as the network, because with the network alone the server would only try a
// made-up address.
func needsRealService(t *remedy.Trial) failure {
	wanted := t.Placeholders()
	if len(t.Changes.Args) > 0 || len(wanted) == 0 {
		wanted = append(wanted, "its arguments")
	}
	return failure{status: manifest.NeedsConfig, reason: string(diagnose.NeedsNetwork), said: ownWords(t),
		cause: "the server connects to its service at start, and does not start with placeholders",
		nextStep: "If you trust it, give it real values for " + strings.Join(wanted, ", ") +
			" and set network = true; if it only relays a hosted server, survey that by its url."}
}

func needsConfig(t *remedy.Trial) failure {
	f := failure{status: manifest.NeedsConfig, cause: "the server asks for configuration", said: ownWords(t),
		nextStep: "Give the entry what it asks for in args or env, and list any file that it must read in mounts."}
	names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(t.Report.Variables, t.Placeholders()))))
	if len(names) > 0 {
		f.cause = "the server asks for " + strings.Join(names, ", ")
		f.nextStep = fmt.Sprintf(`Set what it asks for in the entry, as in env = { %s = "${%[1]s}" }.`, names[0])
	}
	if t.OwnFault || len(t.Placeholders()) > 0 {
		f.cause += " and does not start with placeholders"
	}
	return f
}
