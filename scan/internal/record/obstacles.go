package record

import (
	"errors"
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

// explainObstacle gives the next step for a server that exited or refused over
// something that no argument or variable would mend.
func explainObstacle(j *resolve.Job, t *remedy.Trial, report diagnose.Report) (f failure, known bool) {
	f = failure{status: manifest.Exited, reason: string(report.Obstacle), cause: t.Err.Error(), said: report.Cause}
	if reply, ok := errors.AsType[*protocol.ReplyError](t.Err); ok {
		f = explainReply(reply)
		f.reason = string(report.Obstacle)
	}
	switch report.Obstacle {
	case diagnose.NeedsBuild:
		f.nextStep = "It needs a native addon or other files that an install script builds, and no install script is ever run. " +
			"If you trust it, install it yourself and give its program as command."
	case diagnose.OldRuntime:
		f.nextStep = "Put a Node.js or Python that it supports first on the PATH, or survey an older version."
	case diagnose.BrokenPackage:
		f.nextStep = "Part of its code is missing or does not load. Try another version, or tell its maintainers."
		if j.Command != "" {
			f.nextStep = "Part of its code is missing or does not load. Install its dependencies, and list any outside its folder in mounts."
		}
	case diagnose.NeedsNetwork:
		adviseOnNetwork(j, t, &f)
	default:
		return failure{}, false
	}
	return f, true
}

func adviseOnNetwork(j *resolve.Job, t *remedy.Trial, f *failure) {
	switch {
	case len(t.Changes.Env)+len(t.Changes.Args) > 0:
		// The network alone would only let it reach a placeholder.
		f.status, f.cause = manifest.NeedsConfig, "the server connects to its service at start, and does not start with placeholders"
		f.nextStep = "If you trust it, give it real values for " + strings.Join(append(t.Placeholders(), flagsAmong(t.Changes.Args)...), ", ") +
			" and set network = true; if it only relays a hosted server, survey that by its url."
	case cutOff(j, t):
		f.nextStep = allowNetwork
	default:
		f.nextStep = "Check that the service which it connects to at start is up, and that the entry gives its address."
	}
}

// flagsAmong names added arguments for a sentence.
func flagsAmong(args []string) (names []string) {
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") {
			names = append(names, arg)
		}
	}
	if len(names) == 0 && len(args) > 0 {
		return []string{"its arguments"}
	}
	return names
}
