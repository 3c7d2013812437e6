package remedy

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/install"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// This file holds the remedies that install a package in another way.

// fromRegistry reports whether the package has dependencies and programs to choose among.
func fromRegistry(s *Search) bool { return s.Job.Kind == corpus.NPM || s.Job.Kind == corpus.PyPI }

func mayChangeProgram(s *Search) bool {
	return fromRegistry(s) && mayGuess(s) && s.Job.Bin == "" && s.Job.Module == ""
}

// buildFromSource builds source-only wheels and native addons, inside the sandbox. It sets no
// quirk, since there may be nothing to build. The installed package says whether anything was
// built.
var buildFromSource = remedy{
	allowed: func(s *Search) bool { return s.Install != nil && s.Launcher.FullSandbox(s.Job) },
	recognises: func(t *Trial) bool {
		if t.Plan.Package == nil {
			return install.ReasonFor(t.Err) == install.NeedsBuild
		}
		missesAddon := t.Report.Obstacle == diagnose.NeedsBuild || t.Report.Obstacle == diagnose.BrokenPackage || t.Report.Crashed
		return t.Plan.Package.Buildable && t.Refused() && missesAddon
	},
	propose: func(_ context.Context, _ *Search, t *Trial) []Changes {
		changes := t.Changes
		changes.Install.Build = true
		return []Changes{changes}
	},
}

// releaseDayDependencies installs the dependencies that existed when the package was released.
// It is for a package that crashes on newer ones, which its author never saw.
var releaseDayDependencies = remedy{
	quirk: manifest.ReleaseDayDependencies, allowed: fromRegistry, propose: onReleaseDay,
	recognises: func(t *Trial) bool {
		if t.Plan.Package == nil {
			return install.ReasonFor(t.Err) == install.MissingDependency
		}
		// A made-up value or the fake network may have caused the crash, and then the package
		// is not at fault.
		guessed := t.OwnFault || t.Changes.StandIn
		onlyAsks := t.Report.NeedsConfig && (len(t.Report.Variables) > 0 || !t.Report.HasStackTrace)
		return t.Refused() && !guessed && !onlyAsks && t.Report.Obstacle.MayComeFromDependencies()
	},
}

// emptySchemas tries the release day's dependencies on a package that starts with today's, but
// can no longer describe the parameters of its tools.
var emptySchemas = remedy{
	quirk: manifest.ReleaseDayDependencies, allowed: fromRegistry, propose: onReleaseDay,
	recognises: func(t *Trial) bool {
		// A small server may well have no parameters at all.
		const minTools = 5
		return 2*toolsWith(t, "inputSchema.type") < len(t.Tools) || len(t.Tools) >= minTools && toolsWith(t, anyParameter) == 0
	},
	choose: func(before, after *Trial) *Trial {
		if toolsWith(after, anyParameter) > toolsWith(before, anyParameter) {
			return after
		}
		return before
	},
}

const anyParameter = "inputSchema.properties.*"

// toolsWith counts the tools in which a gjson path exists.
func toolsWith(t *Trial, path string) (count int) {
	for _, tool := range t.Tools {
		if gjson.Get(string(tool.Raw), path).Exists() {
			count++
		}
	}
	return count
}

func onReleaseDay(_ context.Context, _ *Search, t *Trial) []Changes {
	changes := t.Changes
	changes.Install.ReleaseDay = true
	return []Changes{changes}
}

// programAsArgument is for an entry whose first argument really names the program to run, as
// it would after "uvx --from PACKAGE".
var programAsArgument = remedy{
	quirk: quirkOtherProgram, allowed: mayChangeProgram,
	recognises: func(t *Trial) bool { return t.Refused() || t.Hung() },
	propose: func(_ context.Context, s *Search, t *Trial) []Changes {
		if len(s.Job.Args) == 0 {
			return nil
		}
		changes, first := t.Changes.withEdit(0, ""), s.Job.Args[0]
		ownNames := []string{s.Job.Package}
		for _, word := range slices.Concat([]string{t.Plan.Program}, t.Plan.Package.Args[:max(0, len(t.Plan.Package.Args)-len(s.Job.Args))]) {
			ownNames = append(ownNames, filepath.Base(word))
		}
		if slices.Contains(t.Plan.Package.OtherPrograms, first) {
			changes.Install.Bin = first
		} else if !slices.Contains(ownNames, first) {
			return nil
		}
		return []Changes{changes}
	},
}

// otherProgram tries the other programs of a package that has several.
var otherProgram = remedy{
	quirk: quirkOtherProgram, allowed: mayChangeProgram,
	propose: func(_ context.Context, _ *Search, t *Trial) (proposals []Changes) {
		const maxPrograms = 3
		var names []string
		if several, ok := errors.AsType[*install.ProgramsError](t.Err); ok {
			names = several.Names
		} else if mayWantSettings(t) && t.Changes.Install.Bin == "" && !t.Changes.addsSettings() {
			names = t.Plan.Package.OtherPrograms
		}
		for _, name := range names[:min(len(names), maxPrograms)] {
			changes := t.Changes
			changes.Install.Bin = name
			proposals = append(proposals, changes)
		}
		return proposals
	},
}
