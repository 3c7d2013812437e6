package remedy

import (
	"maps"
	"reflect"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
)

// Changes are what the scanner gives a server beyond its entry.
type Changes struct {
	// Env holds the variables that the scanner made up.
	Env map[string]string
	// Subcommand follows the entry's own arguments, and Args follow it.
	Subcommand, Args []string
}

// placeholdersFor gives each of the variables a placeholder.
func placeholdersFor(names []string) (c Changes) {
	for _, name := range names {
		c = c.plus(Changes{Env: map[string]string{name: diagnose.Placeholder(name)}})
	}
	return c
}

// Arguments returns all the added arguments, in order.
func (c Changes) Arguments() []string { return slices.Concat(c.Subcommand, c.Args) }

// Variables returns the names of the added variables, sorted.
func (c Changes) Variables() []string { return slices.Sorted(maps.Keys(c.Env)) }

func (c Changes) equal(other Changes) bool { return reflect.DeepEqual(c, other) }

func (c Changes) plus(more Changes) Changes {
	c.Env = merged(c.Env, more.Env)
	c.Subcommand, c.Args = slices.Concat(c.Subcommand, more.Subcommand), slices.Concat(c.Args, more.Args)
	return c
}

func (c Changes) applyTo(plan start.Plan) start.Plan {
	plan.Env, plan.Args = merged(plan.Env, c.Env), slices.Concat(plan.Args, c.Arguments())
	return plan
}

// merged returns the pairs of both maps and changes neither. The second map wins.
func merged(first, second map[string]string) map[string]string {
	if len(second) == 0 {
		return first
	}
	both := map[string]string{}
	maps.Copy(both, first)
	maps.Copy(both, second)
	return both
}
