package scan

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/protocol"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
)

// Servers that ask for one thing at a time need a launch for each.
const mostGuesses = 10

// additions are what the scanner gives a server beyond its entry.
type additions struct {
	variables []string
	// subcommand comes before the other args.
	subcommand, args []string
}

func (a additions) arguments() []string { return slices.Concat(a.subcommand, a.args) }

func (a additions) empty() bool { return len(a.variables)+len(a.subcommand)+len(a.args) == 0 }

func (a additions) plus(more additions) additions {
	return additions{slices.Concat(a.variables, more.variables), slices.Concat(a.subcommand, more.subcommand), slices.Concat(a.args, more.args)}
}

func (a additions) applyTo(spec sandbox.Spec) sandbox.Spec {
	env := map[string]string{}
	maps.Copy(env, spec.Env)
	for _, name := range a.variables {
		env[name] = diagnose.Placeholder(name)
	}
	spec.Env, spec.Args = env, slices.Concat(spec.Args, a.arguments())
	return spec
}

// A starter gets one server going, with whatever the server says that it needs.
type starter struct {
	*scanner
	job *job
	// first is the launch as the entry describes it.
	first   attempt
	guesses int
}

// start returns the best outcome that it can get.
func (st *starter) start(ctx context.Context) *outcome {
	best := st.with(ctx, additions{}, st.job.timeout())
	if st.job.Network || st.job.NoPlaceholders {
		return best
	}
	if best.Err != nil {
		best = st.improve(ctx, best)
	}
	if best.Err != nil {
		return best
	}
	best = st.tryMissedCredentials(ctx, best)
	st.trySwitches(ctx, best)
	if ctx.Err() != nil {
		// What the launches that were cut short would have shown is not known.
		best.Err = context.Canceled
	}
	return best
}

// with launches the server, and again with each handshake that may fare better.
func (st *starter) with(ctx context.Context, added additions, timeout time.Duration) (o *outcome) {
	next := st.first
	next.spec, next.timeout = added.applyTo(next.spec), timeout
	var timedOut *outcome
	for {
		o = st.try(ctx, st.job, next)
		o.added = added
		if o.Err == nil || o.Retry == nil || ctx.Err() != nil {
			break
		}
		next.handshake = *o.Retry
		if errors.Is(o.Err, clock.ErrTimeout) {
			if next.timeout = min(next.timeout/2, secondChance); timedOut == nil {
				timedOut = o
			}
		}
	}
	if timedOut != nil && o.Err != nil && o.Phase != phaseList {
		return timedOut
	}
	return o
}

// improve tries what a failed server asks for, and then what it asks for next.
// If nothing starts it, the result is the failure that tells most.
func (st *starter) improve(ctx context.Context, failed *outcome) *outcome {
	report := failed.diagnosis()
	hung := errors.Is(failed.Err, clock.ErrTimeout) && failed.Phase == protocol.PhaseConnect
	if !failed.refused() && !hung || report.Obstacle != "" {
		return failed
	}
	timeout := st.job.timeout()
	if hung {
		timeout = min(timeout/2, secondChance)
	}
	best := failed
	var tried []additions
	for guess := range st.guessesFor(ctx, failed, report) {
		if guess.empty() || slices.ContainsFunc(tried, guess.equal) {
			continue
		}
		if !st.mayGuess(ctx) {
			break
		}
		tried = append(tried, guess)
		o := st.with(ctx, failed.added.plus(guess), timeout)
		named := slices.ContainsFunc(guess.variables, func(name string) bool { return slices.Contains(report.Variables, name) })
		if o.Err != nil && o.gotFurther(failed, guess) {
			if o = st.improve(ctx, o); best == failed && (named || o.explainsItself()) {
				best = o
			}
		} else if named {
			failed.refusedPlaceholders = append(failed.refusedPlaceholders, guess.variables...)
		}
		if _, ours := explainShortage(o.Err); ours || o.Err == nil {
			return o
		}
	}
	return best
}

func (st *starter) mayGuess(ctx context.Context) bool {
	st.guesses++
	return st.guesses <= mostGuesses && ctx.Err() == nil
}

// explainsItself tells a failure that shows what the server needs from one
// that a wrong guess may have caused.
func (o *outcome) explainsItself() bool {
	report := o.diagnosis()
	return o.Phase == phaseList || report.Obstacle != "" || report.NeedsConfig || diagnose.WantsCredentials(report.Cause)
}

func (a additions) equal(b additions) bool {
	return slices.Equal(a.variables, b.variables) && slices.Equal(a.arguments(), b.arguments())
}

// gotFurther reports whether the server took the guess and failed over something else.
func (o *outcome) gotFurther(before *outcome, guess additions) bool {
	withoutDigits := func(s string) string {
		return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return r >= '0' && r <= '9' }), "")
	}
	// Digits are mostly times and process ids.
	same := withoutDigits(o.said()) == withoutDigits(before.said()) && o.Err.Error() == before.Err.Error()
	return !same && !diagnose.Objects(o.said(), guess.arguments())
}

// guessesFor yields what to add next, the likeliest first. Variables that the
// server names are safe to give anywhere. The rest is guesswork, and happens
// only where the server can reach nothing.
func (st *starter) guessesFor(ctx context.Context, failed *outcome, report diagnose.Report) iter.Seq[additions] {
	return func(yield func(additions) bool) {
		spec, said := failed.added.applyTo(st.first.spec), failed.said()
		var named additions
		if failed.refused() {
			named.variables = unsetAmong(report.Variables, spec)
		}
		// An image's arguments replace its command, so none can be added to it.
		if !st.offline(spec) || spec.Root != "" {
			yield(named)
			return
		}
		guesses := slices.Concat(subcommandGuesses(said, spec), []additions{named}, st.argumentGuesses(said, "", spec))
		if !yieldAll(yield, guesses) {
			return
		}
		if failed.refused() && diagnose.WantsCredentials(report.Cause) && !yield(additions{variables: unsetAmong(st.documented().Credentials, spec)}) {
			return
		}
		if st.job.URL == "" && (!report.Crashed || report.NeedsConfig) && st.mayGuess(ctx) {
			help := st.help(ctx, additions{variables: failed.added.variables, subcommand: failed.added.subcommand})
			yieldAll(yield, slices.Concat(subcommandGuesses(help, spec), st.argumentGuesses(said, help, spec)))
		}
	}
}

func yieldAll(yield func(additions) bool, guesses []additions) bool {
	return !slices.ContainsFunc(guesses, func(guess additions) bool { return !yield(guess) })
}

func subcommandGuesses(output string, spec sandbox.Spec) (guesses []additions) {
	const mostTried = 3
	for _, path := range diagnose.Subcommands(output, spec.Args) {
		guesses = append(guesses, additions{subcommand: path})
	}
	return guesses[:min(len(guesses), mostTried)]
}

func (st *starter) argumentGuesses(said, help string, spec sandbox.Spec) []additions {
	guesses := []additions{{args: diagnose.RequiredFlags(said, help, spec.Args)}, {args: diagnose.RequiredValues(said)}}
	if st.job.URL == "" {
		guesses = append(guesses, additions{args: diagnose.StdioFlags(said+"\n"+help, spec.Args)})
	}
	return guesses
}

func unsetAmong(names []string, spec sandbox.Spec) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, given := spec.Env[name]
		return given
	})
}

// documented is empty unless the entry is a package.
func (st *starter) documented() diagnose.Documented {
	// A root keeps the package's links from leading to the user's files.
	root, err := os.OpenRoot(st.job.installed)
	if err != nil {
		return diagnose.Documented{}
	}
	defer root.Close()
	return diagnose.ReadPackage(root.FS(), st.job.Package)
}

// help returns what the program prints for --help.
func (st *starter) help(ctx context.Context, added additions) string {
	var output diagnose.Tail
	spec := added.plus(additions{args: []string{"--help"}}).applyTo(st.first.spec)
	spec.Stderr = &output
	ctx, cancel := context.WithTimeout(ctx, min(st.job.timeout()/4, secondChance))
	defer cancel()
	process, err := sandbox.Start(ctx, spec)
	if err != nil {
		return ""
	}
	_ = process.Stdin.Close()
	// The end of ctx kills the program, which ends its output.
	_, _ = io.Copy(&output, io.LimitReader(process.Stdout, floodBytes))
	exited(ctx, process)
	_ = process.Close() // the server's own launches report a failure to clean up
	return output.Text(st.job.scrubber())
}

// corpusLines writes the additions as the lines of an entry that needs none.
func (j *job) corpusLines(added additions) (lines []string) {
	quote := func(s string) string {
		quoted, _ := json.Marshal(s) // a string always encodes, and as TOML would have it
		return string(quoted)
	}
	if more := added.arguments(); len(more) > 0 {
		own := j.Shown.Command[max(0, len(j.Shown.Command)-len(j.Args)):]
		var args []string
		for _, arg := range slices.Concat(own, more) {
			args = append(args, quote(arg))
		}
		lines = append(lines, "args = ["+strings.Join(args, ", ")+"]")
	}
	var pairs []string
	for _, name := range slices.Sorted(slices.Values(added.variables)) {
		pairs = append(pairs, name+" = "+quote(diagnose.Placeholder(name)))
	}
	if len(pairs) > 0 {
		lines = append(lines, "env = { "+strings.Join(pairs, ", ")+" }")
	}
	return lines
}
