package observe

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Revision is part of the key under which a capture with observations is reused. Raise it when
// a change alters which calls are made or what is recorded of them, so that older observations
// are made again.
const Revision = 4

// WhyNot says why a server's tools must not or cannot be called, or is empty.
func WhyNot(j *resolve.Job, m *manifest.Manifest) string {
	switch {
	case j.Kind == corpus.Remote:
		return "it is a remote server"
	case j.Kind == corpus.Manifest:
		return "it is a saved tool list"
	case len(j.Wrapper) > 0:
		return "it runs in a wrapper"
	case j.Network:
		return "it is given the network"
	case j.Sandbox == resolve.SandboxOff:
		return "the sandbox is off"
	case m.Status != manifest.OK:
		return "its tools could not be listed"
	case m.Isolation.Level != "full":
		return "this machine has no full sandbox"
	}
	return ""
}

// Job observes the server of a job whose tools have been listed in m. plan is the
// launch that listed them. Of the options, Job fills in those that the entry gives.
func Job(ctx context.Context, launcher *start.Launcher, j *resolve.Job, plan start.Plan, m *manifest.Manifest, options Options) (*manifest.Observation, error) {
	// The server counts as starting until observing ends, which limits how many others start
	// meanwhile. The calls' deadlines assume a free processor.
	endTurn, err := launcher.Starting.Acquire(ctx)
	defer endTurn()
	if err != nil {
		return nil, err
	}
	swap := credentialSwap(&j.Entry)
	env := swap.values(plan.Env)
	plan = plan.Rewrite(swap.text)
	plan.Env = env
	plan, port, err := plan.AssignPort()
	if err != nil {
		return nil, err
	}
	var stderr diagnose.Tail
	plan.Stderr = &stderr
	scrubber := j.Scrubber(slices.Concat(plan.SteadyNames("", port), start.CwdNames(j.Cwd))...)
	options.Limits.Start, options.NoPlaceholders, options.Examples = j.Timeout, j.NoPlaceholders, map[string][]string{}
	for tool, examples := range j.Examples {
		for _, example := range examples {
			options.Examples[tool] = append(options.Examples[tool], scrubber.JSON(example))
		}
	}
	warnOfUnlisted(launcher.Warn, j, m, options.Only)
	observation, err := Run(ctx, Server{Plan: plan, Listed: m, Headers: swap.values(j.Headers), Clean: scrubber.Text}, options)
	if err != nil {
		const maxStderrBytes = 400
		err = fmt.Errorf("%s %s", scrubber.Text(err.Error()), diagnose.End(stderr.Text(scrubber), maxStderrBytes))
	}
	return observation, err
}

// warnOfUnlisted warns about tool names in the examples or in --observe-tool that the server
// does not list. Without the warning, a mistyped name would look like a tool with no side
// effects.
func warnOfUnlisted(warn func(topic, message string), j *resolve.Job, m *manifest.Manifest, only []string) {
	listed := func(name string) bool {
		return slices.ContainsFunc(m.Tools, func(tool manifest.Tool) bool { return tool.Name == name })
	}
	if unlisted := slices.DeleteFunc(slices.Sorted(maps.Keys(j.Examples)), listed); len(unlisted) > 0 {
		warn("examples of "+j.Name, j.Name+" has examples for tools that it does not list: "+text.List(unlisted, 5))
	}
	if len(only) > 0 && !slices.ContainsFunc(only, listed) {
		warn("tools to observe", j.Name+" lists none of the tools to observe: "+text.List(only, 5))
	}
}
