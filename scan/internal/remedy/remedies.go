package remedy

import (
	"context"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// A remedy recognises one kind of trouble and proposes changes for it.
type remedy struct {
	// quirk is the note that a capture gets if it needed the remedy.
	quirk string
	// allowed says whether the entry and its sandbox permit the remedy.
	allowed func(*Search) bool
	// recognises says whether a trial has the remedy's kind of trouble. If it is nil, every trial may.
	recognises func(*Trial) bool
	// propose returns the changes to try in place of the trial's, the likeliest first.
	propose func(context.Context, *Search, *Trial) []Changes
	// choose is set on the remedies of afterListing. It compares the lists from
	// before and after the change, and returns the trial to keep.
	choose func(before, after *Trial) *Trial
}

// afterFailure holds the remedies for a server that did not list its tools, in the
// order in which they are tried. Those that follow the server's own words come
// first, and those that cost another install come late.
var afterFailure = []remedy{
	buildFromSource,
	programAsArgument,
	subcommand,
	namedVariables,
	shapedValues,
	requiredArguments,
	mentionedFlags,
	missingFiles,
	documentedCredentials,
	standInNetwork,
	helpText,
	newerNode,
	otherPython,
	releaseDayDependencies,
	otherProgram,
	withoutPlaceholders,
}

// afterListing holds the remedies for a list of tools that may be incomplete.
var afterListing = []remedy{emptySchemas, missedCredentials, toolSwitches}

// A capture gets these notes to show which remedies it needed.
const (
	QuirkPlaceholders = "placeholders"
	quirkArguments    = "added-arguments"
	quirkOtherProgram = "other-program"
	quirkFiles        = "placeholder-files"
)

// mayAddVariables rules out a server with the network, which could send a
// placeholder to a real service.
func mayAddVariables(s *Search) bool { return !s.Job.Network && !s.Job.NoPlaceholders }

// mayGuess allows guesswork only where the server can reach nothing.
func mayGuess(s *Search) bool { return mayAddVariables(s) && s.Launcher.Offline(s.Job) }

// mayAddArguments also rules out an image, whose arguments would replace its command.
func mayAddArguments(s *Search) bool { return mayGuess(s) && s.Job.Kind != corpus.OCI }

// mayWantSettings recognises a failure that an argument or a variable might mend.
func mayWantSettings(t *Trial) bool { return (t.Refused() || t.Hung()) && t.Report.Obstacle == "" }

// refusedOverSettings is like mayWantSettings, but leaves out a server that only hung.
func refusedOverSettings(t *Trial) bool { return t.Refused() && t.Report.Obstacle == "" }

// subcommand tries the subcommands in the server's output that sound as if they start it.
var subcommand = remedy{
	quirk: quirkArguments, allowed: mayAddArguments,
	recognises: func(t *Trial) bool { return mayWantSettings(t) && !t.OwnFault },
	propose:    func(_ context.Context, _ *Search, t *Trial) []Changes { return subcommandsIn(t.Said(), t) },
}

// namedVariables gives a placeholder to each variable that the error asks for.
var namedVariables = remedy{
	quirk: QuirkPlaceholders, allowed: mayAddVariables, recognises: refusedOverSettings,
	propose: func(_ context.Context, _ *Search, t *Trial) []Changes {
		return []Changes{t.Changes.withPlaceholders(t.unset(t.Report.Variables))}
	},
}

// shapedValues replaces placeholders by values of the shape that the error shows,
// such as one of a list of choices, an example URL or a file that exists.
var shapedValues = remedy{
	quirk: QuirkPlaceholders, allowed: mayGuess, recognises: refusedOverSettings,
	propose: func(_ context.Context, s *Search, t *Trial) (proposals []Changes) {
		const maxShapes = 2
		base := t.Changes.withPlaceholders(t.unset(t.Report.Variables))
		blames := blamedIn(t.Said(), base.slots(s.Job))
		for rank := range maxShapes {
			changes, shaped := base, false
			for _, b := range blames {
				if values := diagnose.Values(b.passage, b.Setting); rank < len(values) {
					changes, shaped = b.set(changes, values[rank]).withFiles(diagnose.FilesFor(values[rank])), true
				}
			}
			if shaped {
				proposals = append(proposals, changes)
			}
		}
		return proposals
	},
}

// requiredArguments adds the flags and values that the error calls required.
var requiredArguments = remedy{
	quirk: quirkArguments, allowed: mayAddArguments, recognises: mayWantSettings,
	propose: func(_ context.Context, _ *Search, t *Trial) []Changes { return argumentsIn("", t) },
}

// mentionedFlags tries each flag that the error mentions, whatever it says about it.
var mentionedFlags = remedy{
	quirk: quirkArguments, allowed: mayAddArguments, recognises: refusedOverSettings,
	propose: func(_ context.Context, _ *Search, t *Trial) (proposals []Changes) {
		for _, args := range diagnose.MentionedFlags(t.Said(), t.Plan.Args) {
			proposals = append(proposals, t.Changes.withArgs(args))
		}
		return proposals
	},
}

// missingFiles creates, empty, the files and folders that the server could not find in its
// throwaway home.
var missingFiles = remedy{
	quirk: quirkFiles, allowed: mayGuess, recognises: refusedOverSettings,
	propose: func(_ context.Context, _ *Search, t *Trial) []Changes {
		return []Changes{t.Changes.withFiles(diagnose.MissingFiles(t.Said()))}
	},
}

// documentedCredentials is for an error that asks for credentials without naming them, or a
// crash on a missing value. It makes up values for the credentials that the package's README
// or code names.
var documentedCredentials = remedy{
	quirk: QuirkPlaceholders, allowed: mayGuess,
	recognises: func(t *Trial) bool {
		return refusedOverSettings(t) && !t.OwnFault && (diagnose.WantsCredentials(t.Report.Cause) || diagnose.LacksValue(t.Report.Cause))
	},
	propose: func(_ context.Context, s *Search, t *Trial) []Changes {
		return []Changes{t.Changes.withPlaceholders(t.unset(t.documented(s.Job).Credentials))}
	},
}

// standInNetwork gives a fake network to a server that contacts its service at start. If that
// is not enough, it makes up the variables that the package's files name. Tokens come first,
// because they let a server skip signing in. Addresses are added next, because the server's
// default may be a port on which the fake network does not listen.
var standInNetwork = remedy{
	quirk: manifest.StandInNetwork, allowed: mayGuess,
	recognises: func(t *Trial) bool {
		return (t.Refused() || t.Hung()) && t.Report.Obstacle != diagnose.BrokenPackage && diagnose.FailedToConnect(t.Said())
	},
	propose: func(_ context.Context, s *Search, t *Trial) []Changes {
		changes := t.Changes
		changes.StandIn = true
		documented := t.unset(t.documented(s.Job).Credentials)
		tokens := slices.DeleteFunc(slices.Clone(documented), func(name string) bool { return !diagnose.IsToken(name) })
		return []Changes{changes, changes.withPlaceholders(tokens), changes.withPlaceholders(documented)}
	},
}

// helpText runs the program with --help, and looks there for subcommands and flags.
var helpText = remedy{
	quirk: quirkArguments, allowed: mayAddArguments,
	recognises: func(t *Trial) bool {
		// A server that crashed, rejected a made-up value or tried to connect has already
		// accepted its command line.
		pastArguments := t.OwnFault || t.Changes.StandIn || t.Report.Crashed && !t.Report.NeedsConfig
		return mayWantSettings(t) && t.Plan.URL == "" && !pastArguments
	},
	propose: func(ctx context.Context, s *Search, t *Trial) []Changes {
		if !s.spendRelaunch() {
			return nil
		}
		asking := t.Changes
		asking.Args = []string{"--help"}
		help := s.Output(ctx, asking.plan(s.Job, t.Plan.Package), s.timeoutAfter(t))
		return slices.Concat(subcommandsIn(help, t), argumentsIn(help, t))
	},
}

// withoutPlaceholders removes the values that the import command made up and the server rejects.
// The server then either starts with its defaults, or says in its own words what it needs.
var withoutPlaceholders = remedy{
	quirk: "removed-placeholders", allowed: mayAddVariables,
	recognises: func(t *Trial) bool { return t.Refused() && t.OwnFault && !t.Changes.addsSettings() },
	propose: func(_ context.Context, s *Search, t *Trial) []Changes {
		changes := t.Changes
		for _, slot := range changes.slots(s.Job) {
			if slot.imported && slices.Contains(t.Rejected, slot.Name) {
				changes = slot.set(changes, "")
			}
		}
		return []Changes{changes}
	},
}

func subcommandsIn(output string, t *Trial) (proposals []Changes) {
	const maxSubcommands = 3
	for _, words := range diagnose.Subcommands(output, t.Plan.Args) {
		changes := t.Changes
		changes.Subcommand = slices.Concat(changes.Subcommand, words)
		proposals = append(proposals, changes)
	}
	return proposals[:min(len(proposals), maxSubcommands)]
}

func argumentsIn(help string, t *Trial) []Changes {
	said := t.Said()
	proposals := []Changes{t.Changes.withArgs(diagnose.RequiredFlags(said, help, t.Plan.Args)), t.Changes.withArgs(diagnose.RequiredValues(said))}
	if t.Plan.URL == "" {
		proposals = append(proposals, t.Changes.withArgs(diagnose.StdioFlags(said+"\n"+help, t.Plan.Args)))
	}
	return proposals
}
