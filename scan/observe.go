package scan

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/observe"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// ObserveOptions say which tools to call in the sealed sandbox. The zero value
// calls those whose hints lower risk, in the server's order.
type ObserveOptions struct {
	// Tools, if any, are the only ones to call, whatever their hints.
	Tools []string
	// First names the tools of a capture to call ahead of the rest, so that a
	// deadline cannot cut them off. Calls of it may overlap.
	First func(*manifest.Manifest) []string
}

// observingRevision retires stored observations. Raise it when a change alters
// which calls are made or what is recorded of them.
const observingRevision = 2

// observeKey is what observing adds to the key of a reusable capture.
func (s *scanner) observeKey(j *job) string {
	if s.Observe == nil {
		return ""
	}
	return fmt.Sprintf("%d %q %q", observingRevision, s.Observe.Tools, j.Examples)
}

// obstacleToObserving says why a server's tools must not or cannot be called, or is empty.
func (s *scanner) obstacleToObserving(j *job, m *manifest.Manifest) string {
	switch {
	case j.Kind == corpus.Remote:
		return "it is a remote server"
	case j.Kind == corpus.Manifest:
		return "it is a saved tool list"
	case len(j.Wrapper) > 0:
		return "it runs in a wrapper"
	case j.Network:
		return "it is given the network"
	case s.spec(j).Mode == sandboxOff:
		return "the sandbox is off"
	case m.Status != manifest.OK:
		return "its tools could not be listed"
	case m.Isolation.Level != "full":
		return "this machine has no full sandbox"
	}
	return ""
}

// explainUnobserved records the reason on a capture that observe did not reach.
func (s *scanner) explainUnobserved(j *job, m *manifest.Manifest) {
	if s.Observe != nil && m.Observation == nil {
		m.Observation = &manifest.Observation{Skipped: s.obstacleToObserving(j, m)}
	}
}

// observe adds to a capture what its tools do when called. spec is how the
// server was started for the listing. repeatable is false if another try may
// well see more.
func (s *scanner) observe(ctx context.Context, j *job, spec sandbox.Spec, m *manifest.Manifest) (repeatable bool) {
	if s.Observe == nil || s.obstacleToObserving(j, m) != "" {
		return true
	}
	// It keeps its turn throughout, since the calls' deadlines assume a processor to run on.
	endTurn, err := s.launches.starting.acquire(ctx)
	defer endTurn()
	if err == nil {
		m.Observation, err = s.callTools(ctx, j, spec, m)
	}
	switch {
	case ctx.Err() != nil:
		// As a whole capture, it would not be taken up again on resuming.
		*m = *j.failed(phaseList, context.Canceled)
	case err != nil:
		s.warn("observing "+j.Name, "observing "+j.Name+": "+err.Error())
	}
	return err == nil && !observe.CutShort(m.Observation)
}

func (s *scanner) callTools(ctx context.Context, j *job, spec sandbox.Spec, m *manifest.Manifest) (*manifest.Observation, error) {
	swap := credentialSwap(j)
	spec.Args, spec.Env = slices.Clone(spec.Args), swap.values(spec.Env)
	for i, arg := range spec.Args {
		spec.Args[i] = swap.text(arg)
	}
	endpoint, port, err := assignPort(&spec, swap.text(j.URL))
	if err != nil {
		return nil, err
	}
	var stderr diagnose.Tail
	spec.Stderr = &stderr
	scrubber := j.scrubber(slices.Concat(steadyNames("", j.installed, port), localNames(j.Cwd))...)
	options := observe.Options{Only: s.Observe.Tools, Examples: map[string][]string{}, ClientVersion: s.Version}
	options.Limits.Start = j.timeout()
	for tool, examples := range j.Examples {
		for _, example := range examples {
			options.Examples[tool] = append(options.Examples[tool], scrubber.JSON(example))
		}
	}
	if s.Observe.First != nil {
		options.First = s.Observe.First(m)
	}
	s.warnOfUnlisted(j, m)
	observation, err := observe.Run(ctx, observe.Server{
		Spec: spec, Listed: m, Endpoint: endpoint, Headers: swap.values(j.Headers), Clean: scrubber.Text,
		Await: func(ctx context.Context, p *sandbox.Process) error { return awaitListener(ctx, p, endpoint) },
	}, options)
	if err != nil {
		err = fmt.Errorf("%s %s", scrubber.Text(err.Error()), diagnose.End(stderr.Text(scrubber), longestError))
	}
	return observation, err
}

// warnOfUnlisted catches a mistyped name, which would otherwise pass for a tool that does nothing.
func (s *scanner) warnOfUnlisted(j *job, m *manifest.Manifest) {
	listed := func(name string) bool {
		return slices.ContainsFunc(m.Tools, func(tool manifest.Tool) bool { return tool.Name == name })
	}
	if unlisted := slices.DeleteFunc(slices.Sorted(maps.Keys(j.Examples)), listed); len(unlisted) > 0 {
		s.warn("examples of "+j.Name, j.Name+" has examples for tools that it does not list: "+text.List(unlisted, 5))
	}
	if len(s.Observe.Tools) > 0 && !slices.ContainsFunc(s.Observe.Tools, listed) {
		s.warn("tools to observe", j.Name+" lists none of the tools to observe: "+text.List(s.Observe.Tools, 5))
	}
}
