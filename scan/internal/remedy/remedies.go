package remedy

import (
	"context"
	"os"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
)

// A remedy recognises one kind of trouble and proposes changes for it.
type remedy struct {
	// quirk marks a capture that needed the remedy.
	quirk string
	// allowed says whether the entry and its sandbox permit the remedy.
	allowed func(*Search) bool
	// propose returns the changes to try, the likeliest first. It returns none if
	// it does not recognise the trial's trouble.
	propose func(context.Context, *Search, *Trial) []Changes
	// choose is set on the remedies of afterListing. It compares the lists from
	// before and after the change, and returns the trial to keep.
	choose func(before, after *Trial) *Trial
}

// afterFailure holds the remedies for a server that did not list its tools, in
// the order in which they are tried.
var afterFailure = []remedy{subcommand, namedVariables, requiredArguments, documentedCredentials, helpText}

// afterListing holds the remedies for a list that may not be the whole truth.
var afterListing = []remedy{missedCredentials, toolSwitches}

// These are the quirks by which captures record remedies.
const (
	QuirkPlaceholders = "placeholders"
	quirkArguments    = "added-arguments"
)

// mayAddVariables rules out a server with the network, which could send a
// placeholder to a real service.
func mayAddVariables(s *Search) bool { return !s.Job.Network && !s.Job.NoPlaceholders }

// mayGuess allows guesswork only where the server can reach nothing.
func mayGuess(s *Search) bool { return mayAddVariables(s) && s.Launcher.Offline(s.Job) }

// mayAddArguments also rules out an image, whose arguments would replace its command.
func mayAddArguments(s *Search) bool {
	return mayGuess(s) && (s.Package == nil || s.Package.Root == "")
}

// subcommand tries the subcommands in the server's output that sound as if they start it.
var subcommand = remedy{
	quirk: quirkArguments, allowed: mayAddArguments,
	propose: func(_ context.Context, _ *Search, t *Trial) []Changes { return subcommandsIn(t.Said(), t) },
}

// namedVariables gives a placeholder to each variable that the error asks for.
var namedVariables = remedy{
	quirk: QuirkPlaceholders, allowed: mayAddVariables,
	propose: func(_ context.Context, _ *Search, t *Trial) []Changes {
		if !t.Refused() {
			return nil
		}
		return []Changes{placeholdersFor(t.unset(t.Diagnosis().Variables))}
	},
}

// requiredArguments adds the flags and values that the error asks for.
var requiredArguments = remedy{
	quirk: quirkArguments, allowed: mayAddArguments,
	propose: func(_ context.Context, _ *Search, t *Trial) []Changes { return argumentsIn("", t) },
}

// documentedCredentials serves an error that asks for credentials without naming
// them. It supplies those that the package's README or code names.
var documentedCredentials = remedy{
	quirk: QuirkPlaceholders, allowed: mayGuess,
	propose: func(_ context.Context, s *Search, t *Trial) []Changes {
		if !t.Refused() || !diagnose.WantsCredentials(t.Diagnosis().Cause) {
			return nil
		}
		return []Changes{placeholdersFor(t.unset(s.documented(t).Credentials))}
	},
}

// helpText runs the program with --help, and looks there for subcommands and flags.
var helpText = remedy{
	quirk: quirkArguments, allowed: mayAddArguments,
	propose: func(ctx context.Context, s *Search, t *Trial) []Changes {
		report := t.Diagnosis()
		if t.Plan.URL != "" || report.Crashed && !report.NeedsConfig || !s.spendTrial(ctx) {
			return nil
		}
		asking := t.Changes
		asking.Args = []string{"--help"}
		help := s.Output(ctx, asking.applyTo(start.NewPlan(s.Job, t.Plan.Package)))
		return slices.Concat(subcommandsIn(help, t), argumentsIn(help, t))
	},
}

func subcommandsIn(output string, t *Trial) (changes []Changes) {
	const maxSubcommands = 3
	for _, path := range diagnose.Subcommands(output, t.Plan.Args) {
		changes = append(changes, Changes{Subcommand: path})
	}
	return changes[:min(len(changes), maxSubcommands)]
}

func argumentsIn(help string, t *Trial) []Changes {
	said := t.Said()
	changes := []Changes{{Args: diagnose.RequiredFlags(said, help, t.Plan.Args)}, {Args: diagnose.RequiredValues(said)}}
	if t.Plan.URL == "" {
		changes = append(changes, Changes{Args: diagnose.StdioFlags(said+"\n"+help, t.Plan.Args)})
	}
	return changes
}

// unset returns those of the variables that the trial's launch did not have.
func (t *Trial) unset(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, given := t.Plan.Env[name]
		return given
	})
}

// documented returns the variables that the trial's package names. A command has none.
func (s *Search) documented(t *Trial) diagnose.Documented {
	if t.Plan.Package == nil {
		return diagnose.Documented{}
	}
	// A root keeps the package's symbolic links from leading to the user's files.
	root, err := os.OpenRoot(t.Plan.Package.Dir)
	if err != nil {
		return diagnose.Documented{}
	}
	defer root.Close()
	return diagnose.ReadPackage(root.FS(), s.Job.Package)
}
