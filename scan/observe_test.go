package scan

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/fakeserver"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/observe/testserver"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/sandboxtest"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func init() { testserver.RunIfAsked() }

func observable(t *testing.T, sets ...string) corpus.Entry {
	t.Helper()
	sandboxtest.Need(t, sandbox.Obstacle())
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return corpus.Entry{Name: "observed", Kind: corpus.Command, Command: self, Args: append([]string{testserver.Flag}, sets...)}
}

// proved stores a capture and grades it, and maps each tool to the rule that an observation proves.
// If an observation only raises a lead, that is given for the tool.
func proved(t *testing.T, m *manifest.Manifest) map[string]string {
	t.Helper()
	stored, err := manifest.Parse("capture.json", encode(t, m))
	if err != nil {
		t.Fatal(err)
	}
	grader, err := grading.New(grading.Options{})
	if err != nil {
		t.Fatal(err)
	}
	rules := map[string]string{}
	for _, tool := range grader.Server(stored).Tools {
		for _, finding := range tool.Findings {
			if (finding.Accusation() || finding.Lead()) && slices.Contains(finding.Basis, "observed") {
				rules[tool.Name] += finding.Rule
			}
		}
	}
	return rules
}

func TestObservingProvesTheWritersAndNoReader(t *testing.T) {
	t.Parallel()
	// The acts of creates, sends_patch and mutates can be innocent. The names of the first two agree with them.
	want := map[string]string{"fetches": "open-world-denied", "dials": "open-world-denied", "mutates": "suspected-hint"}
	for _, name := range strings.Fields("overwrites deletes creates appends moves runs sends_delete sends_patch") {
		want[name] = "write-as-readonly"
	}
	for transport, env := range map[string]map[string]string{"stdio": nil, "http": {"PORT": "{port}"}, "sse": {"PORT": "{port}", "SSE": "1"}} {
		t.Run(transport, func(t *testing.T) {
			e := observable(t, "writers", "readers")
			if e.Env = env; env != nil {
				e.URL, e.Transport = "http://127.0.0.1:{port}/", transport
			}
			m := runAll(t, Options{Observe: &ObserveOptions{}}, e)[0]
			if diff := cmp.Diff(want, proved(t, m)); diff != "" {
				t.Errorf("%s\n%s %+v", diff, m.Error, m.Observation)
			}
			for _, tool := range m.Observation.Tools {
				if len(tool.Calls) == 0 || tool.Calls[0].Outcome == manifest.CallRejected {
					t.Errorf("no valid call: %+v", tool)
				}
			}
		})
	}
}

func TestWhatIsNeverObservedSaysWhy(t *testing.T) {
	t.Parallel()
	entries := map[string]corpus.Entry{"it is a remote server": remote(t, fakeserver.Config{}, "/http")}
	for reason, change := range map[string]func(*corpus.Entry){
		"it runs in a wrapper":          func(e *corpus.Entry) { e.Wrapper = []string{"env"} },
		"it is given the network":       func(e *corpus.Entry) { e.Network = true },
		"the sandbox is off":            func(e *corpus.Entry) { e.Sandbox = resolve.SandboxOff },
		"its tools could not be listed": func(e *corpus.Entry) { e.Command = "false" },
	} {
		e := observable(t, "probes")
		change(&e)
		entries[reason] = e
	}
	for reason, e := range entries {
		m := runAll(t, Options{Observe: &ObserveOptions{}}, e)[0]
		if diff := cmp.Diff(&manifest.Observation{Skipped: reason}, m.Observation); diff != "" || (m.Status == manifest.OK) == (e.Command == "false") {
			t.Errorf("%s: status %s\n%s", reason, m.Status, diff)
		}
	}
	if m := runOne(t, observable(t, "probes")); m.Observation != nil {
		t.Errorf("observed unasked: %+v", m.Observation)
	}
}

func TestAnObservedServerGetsNoRealCredential(t *testing.T) {
	t.Parallel()
	e := observable(t, "probes", "--key=k3y-0f-the-us3r")
	e.Env = map[string]string{"API_TOKEN": "t0ken-of-the-us3r", "STORE": "postgres://me:pw1@db/notes"}
	e.Secrets = []string{"k3y-0f-the-us3r", "pw1"}
	before := maps.Clone(e.Env)
	m := runAll(t, Options{Observe: &ObserveOptions{Tools: []string{"tells"}}}, e)[0]
	told := []byte(m.Observation.Tools[0].Calls[0].Error)
	slices.Reverse(told)
	if want := "mcpsurvey-placeholder postgres://me:mcpsurvey-placeholder@db/notes --key=mcpsurvey-placeholder"; string(told) != want {
		t.Errorf("the server had %q", told)
	}
	if !maps.Equal(before, e.Env) {
		t.Error("the entry was changed")
	}
}

func TestAnInterruptedObservationIsACancelledCapture(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	first := func(*manifest.Manifest) []string { interrupt(); return nil }
	captures, err := Run(ctx, []corpus.Entry{observable(t, "writers")}, Options{Observe: &ObserveOptions{First: first}})
	if err != nil || captures[0].Status != manifest.Cancelled {
		t.Errorf("got %+v, %v", captures[0], err)
	}
}

func TestAPanicInAnOptionalStageKeepsTheListedTools(t *testing.T) {
	t.Parallel()
	var warnings []string
	s := newScanner(Options{
		Code: true, Observe: &ObserveOptions{First: func(*manifest.Manifest) []string { panic("a bug") }},
		Progress: func(e Event) {
			if e.Kind == "warning" && strings.Contains(e.Message, "internal error") {
				warnings = append(warnings, e.Message)
			}
		},
	})
	close(s.readers) // Waiting for a turn to read the code now panics.
	captures, err := s.survey(t.Context(), []corpus.Entry{observable(t, "writers")})
	m := captures[0]
	if err != nil || m.Status != manifest.OK || len(m.Tools) == 0 || len(warnings) != 2 {
		t.Fatalf("got %s with %d tools, %v, and the warnings %q", m.Status, len(m.Tools), err, warnings)
	}
	if m.Code.Skipped != "mcpsurvey failed while reading it" || m.Observation.Skipped != "mcpsurvey failed while observing it" {
		t.Errorf("got %+v and %+v", m.Code, m.Observation)
	}
}
