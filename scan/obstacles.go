package scan

import (
	"errors"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/protocol"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const allowNetwork = "It needs the network to start. If you trust it, set network = true in its entry."

// cutOff reports whether the sandbox kept the server from the network.
func (j *job) cutOff(o *outcome) bool {
	return !j.Network && (o.isolation.Level == "full" || o.isolation.Level == "partial")
}

// explainObstacle gives the next step for a server that exited or refused over
// something that no argument or variable would mend.
func (j *job) explainObstacle(o *outcome, report diagnose.Report) (f failure, known bool) {
	f = failure{status: manifest.Exited, reason: string(report.Obstacle), cause: o.Err.Error(), said: report.Cause}
	if reply, ok := errors.AsType[*protocol.ReplyError](o.Err); ok {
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
		j.adviseOnNetwork(o, &f)
	default:
		return failure{}, false
	}
	return f, true
}

func (j *job) adviseOnNetwork(o *outcome, f *failure) {
	switch {
	case len(o.added.variables)+len(o.added.args) > 0:
		// The network alone would only let it reach a placeholder.
		f.status, f.cause = manifest.NeedsConfig, "the server connects to its service at start, and does not start with placeholders"
		f.nextStep = "If you trust it, give it real values for " + strings.Join(append(o.placeholders(), flagsAmong(o.added.args)...), ", ") +
			" and set network = true; if it only relays a hosted server, survey that by its url."
	case j.cutOff(o):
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
