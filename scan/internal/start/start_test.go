package start

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/install"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func TestWeakIsolationWarnsUnderOneTopicAndOnlyUnderAuto(t *testing.T) {
	var warnings []string
	s := &Launcher{Warn: func(topic, _ string) { warnings = append(warnings, topic) }}
	s.warnOfIsolation(resolve.SandboxOff, manifest.Isolation{Level: "none"})
	s.warnOfIsolation(resolve.SandboxAuto, manifest.Isolation{Level: "full"})
	s.warnOfIsolation(resolve.SandboxAuto, manifest.Isolation{Level: "wrapper"})
	if len(warnings) > 0 {
		t.Fatalf("got %q", warnings)
	}
	s.warnOfIsolation(resolve.SandboxAuto, manifest.Isolation{Level: "partial", Missing: []string{"network"}})
	s.warnOfIsolation(resolve.SandboxAuto, manifest.Isolation{Level: "none"})
	if !slices.Equal(warnings, []string{"isolation", "isolation"}) {
		t.Errorf("got %q", warnings)
	}
}

func TestAWrapperGetsNothingOfThePackage(t *testing.T) {
	pkg := &install.Package{Program: "node", Args: []string{"main.js"}, Path: []string{"/package/bin"}, Env: map[string]string{"LD_PRELOAD": "own.so", "MODE": "theirs"}}
	e := corpus.Entry{Kind: corpus.MCPB, Env: map[string]string{"MODE": "ours"}}
	if spec := NewPlan(&resolve.Job{Entry: e}, pkg); len(spec.Path) != 1 || spec.Env["LD_PRELOAD"] != "own.so" || spec.Env["MODE"] != "ours" {
		t.Errorf("in the sandbox: %+v", spec)
	}
	e.Wrapper = []string{"confine"}
	spec := NewPlan(&resolve.Job{Entry: e}, pkg)
	if command := spec.Program + " " + strings.Join(spec.Args, " "); len(spec.Path) > 0 || len(spec.Env) != 1 || command != "env -- LD_PRELOAD=own.so node main.js" {
		t.Errorf("behind a wrapper: %+v", spec)
	}
}
