package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// app holds what all commands share. Results go to stdout, and everything else goes through
// log.
type app struct {
	// ctx is cancelled at the first Ctrl-C.
	ctx    context.Context
	stdin  io.Reader
	stdout io.Writer
	log    *logger
}

// run runs the program and returns its exit code. It leaves signals to main, so that tests can
// call it.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (code int) {
	a := &app{ctx: ctx, stdin: stdin, stdout: stdout, log: &logger{out: stderr, format: "text"}}
	defer func() {
		// Go exits with code 2 on a panic, but for this program 2 means bad input.
		if cause := recover(); cause != nil {
			a.log.fail(fmt.Errorf("internal error: %v\n%s", cause, debug.Stack()))
			code = exitScanner
		}
	}()
	root := a.root()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.Execute()
	if _, explained := errors.AsType[exitError](err); errors.Is(err, context.Canceled) && !explained {
		err = errors.New("interrupted")
	}
	if err != nil {
		a.log.fail(err)
	}
	if ctx.Err() != nil {
		return exitInterrupted
	}
	return exitCode(err)
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "mcpsurvey",
		Short: "Check whether MCP tools are labelled honestly",
		Long: `mcpsurvey launches MCP servers, lists their tools without calling any, checks
each tool's safety hints against its name, description and schema, and writes
comparative scorecards.

Exit codes: 0 done, 1 a gate failed, 2 bad usage or input, 3 capture failed,
4 mcpsurvey itself failed, 130 interrupted.`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	choiceFlag(root.PersistentFlags(), &a.log.format, "log-format", "how to write progress and errors", "text", "json")
	root.SetFlagErrorFunc(flagError)
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Survey", []*cobra.Command{a.scanCommand(), a.gradeCommand(), a.checkCommand(), a.triageCommand(), a.reportCommand(), a.mergeCommand(), a.loginCommand()}},
		{"Explore", []*cobra.Command{a.diffCommand(), a.historyCommand(), a.searchCommand()}},
		{"Decide", []*cobra.Command{a.reviewCommand(), a.serveCommand()}},
		{"Read configs", []*cobra.Command{a.importCommand(), a.auditCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	root.AddCommand(a.explainCommand(), a.versionCommand())
	return root
}

func flagError(cmd *cobra.Command, err error) error {
	if unknown, found := errors.AsType[*pflag.NotExistError](err); found && unknown.GetSpecifiedShortnames() == "" {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		if meant := text.Suggest(unknown.GetSpecifiedName(), names); meant != "" {
			return fmt.Errorf("%w; did you mean --%s?", err, meant)
		}
	}
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

// wantArgs checks the number of a command's arguments. A negative maxArgs means that there is
// no upper limit.
func wantArgs(minArgs, maxArgs int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < minArgs:
			return fmt.Errorf("too few arguments; usage: %s", cmd.UseLine())
		case maxArgs >= 0 && len(args) > maxArgs:
			return fmt.Errorf("too many arguments; usage: %s", cmd.UseLine())
		case slices.Contains(args, ""):
			return fmt.Errorf("an argument is empty; usage: %s", cmd.UseLine())
		}
		return nil
	}
}
