package remedy

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
)

// This file holds the remedies that run a package on another installed interpreter.

const quirkOtherRuntime = "other-runtime"

// otherPython is for a package whose crash shows that it needs another version of Python than
// its metadata allows.
var otherPython = remedy{
	quirk:      quirkOtherRuntime,
	allowed:    func(s *Search) bool { return s.Job.Kind == corpus.PyPI && s.Job.Python == "" },
	recognises: func(t *Trial) bool { return t.Refused() && t.Changes.Install.Python == "" },
	propose: func(_ context.Context, _ *Search, t *Trial) []Changes {
		changes := t.Changes
		changes.Install.Python = diagnose.PythonWanted(t.Said())
		return []Changes{changes}
	},
}

// newerNode is for a package that fails on the Node.js which comes first on the PATH. An image
// brings its own Node.js, and cannot see those of this machine.
var newerNode = remedy{
	quirk:      quirkOtherRuntime,
	allowed:    func(s *Search) bool { return s.Install != nil && s.Job.Kind != corpus.OCI && len(s.Job.Wrapper) == 0 },
	recognises: func(t *Trial) bool { return t.Refused() && t.Plan.Program == "node" },
	propose: func(ctx context.Context, _ *Search, t *Trial) []Changes {
		crashed := t.Report.Crashed || t.Report.Obstacle == diagnose.BrokenPackage || !t.ExitedByChoice()
		changes := t.Changes
		if t.Report.Obstacle == diagnose.OldRuntime || crashed && t.Plan.Package.Misfit(ctx) != "" {
			changes.Node = newestNode(defaultNodeVersion(ctx))
		}
		return []Changes{changes}
	},
}

var nodeVersionInPath = text.LazyRegexp(`(?:node[-@]?(\d+)$|[/\\]v?(\d+\.\d+\.\d+)[/\\])`)

// defaultNodeVersion returns the version of the Node.js that comes first on the PATH, such
// as "v22.1.0", or "" if it does not say.
func defaultNodeVersion(ctx context.Context) string {
	node := exec.CommandContext(ctx, "node", "--version")
	// A version manager chooses Node.js by the working folder, so this uses the same folder as
	// when a package is launched.
	node.Dir = string(filepath.Separator)
	version, _ := node.Output()
	return strings.TrimSpace(string(version))
}

// newestNode returns the installed Node.js with the highest version above the given
// one, or "". Distributions name such a program as in node22, and version managers
// keep each in a folder that is named after its version.
func newestNode(above string) (newest string) {
	var patterns []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) {
			patterns = append(patterns, filepath.Join(dir, "node*[0-9]"))
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		for _, manager := range []string{".nvm/versions/node/*", ".volta/tools/image/node/*", ".local/share/fnm/node-versions/*/installation", ".local/share/mise/installs/node/*", ".asdf/installs/nodejs/*"} {
			patterns = append(patterns, filepath.Join(home, manager, "bin", "node"))
		}
	}
	for _, pattern := range patterns {
		programs, _ := filepath.Glob(pattern)
		for _, program := range programs {
			match := nodeVersionInPath().FindStringSubmatch(program)
			resolved, err := filepath.EvalSymlinks(program)
			if match == nil || err != nil {
				continue
			}
			if version := "v" + match[1] + match[2]; semver.Compare(version, above) > 0 {
				above, newest = version, resolved
			}
		}
	}
	return newest
}
