package remedy

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/install"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
)

// Install says how an install differs from the one that the entry describes.
type Install struct {
	// The fields are as in install.Request. An empty Bin or Python leaves the entry's own.
	ReleaseDay, Build bool
	Bin, Python       string
}

// Changes are all the ways in which a launch differs from what the corpus entry describes. The
// methods return changed copies, so that earlier trials keep theirs.
type Changes struct {
	Install Install
	// Node, if set, is the path of the Node.js to use in place of the default one.
	Node string
	// Env holds the variables that the scanner made up. An empty value removes a variable.
	Env map[string]string
	// Edited replaces arguments of the entry, by index. An empty value removes an argument.
	Edited map[int]string
	// Subcommand follows the entry's own arguments, and Args follow it.
	Subcommand, Args []string
	// Files and StandIn are as in start.Plan.
	Files   []string
	StandIn bool
}

// Arguments returns all the added arguments, in order.
func (c Changes) Arguments() []string { return slices.Concat(c.Subcommand, c.Args) }

// Variables returns the names of the variables that were given a value, sorted.
func (c Changes) Variables() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.Env)), func(name string) bool { return c.Env[name] == "" })
}

// AllArguments returns the entry's own arguments as edited, followed by the added ones.
func (c Changes) AllArguments(own []string) (args []string) {
	for i, arg := range own {
		if edited, changed := c.Edited[i]; !changed {
			args = append(args, arg)
		} else if edited != "" {
			args = append(args, edited)
		}
	}
	return append(args, c.Arguments()...)
}

// sameCode reports whether two trials run the same files on the same interpreter.
func (c Changes) sameCode(other Changes) bool {
	return c.Install == other.Install && c.Node == other.Node
}

// addsSettings reports whether the server gets anything that the scanner made up.
func (c Changes) addsSettings() bool {
	return len(c.Env)+len(c.Arguments())+len(c.Files) > 0 || c.StandIn
}

func (c Changes) withEnv(env map[string]string) Changes {
	c.Env = start.Merged(c.Env, env)
	return c
}

func (c Changes) withPlaceholders(variables []string) Changes {
	for _, name := range variables {
		c = c.withEnv(map[string]string{name: diagnose.Placeholder(name)})
	}
	return c
}

func (c Changes) withArgs(args []string) Changes {
	c.Args = slices.Concat(c.Args, args)
	return c
}

func (c Changes) withEdit(index int, arg string) Changes {
	c.Edited = start.Merged(c.Edited, map[int]string{index: arg})
	return c
}

func (c Changes) withFiles(files []string) Changes {
	c.Files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Files, files))))
	return c
}

// plan returns the entry's launch with the changes applied.
func (c Changes) plan(j *resolve.Job, pkg *install.Package) start.Plan {
	p := start.NewPlan(j, pkg)
	// A package's own arguments come before the entry's.
	p.Args = slices.Concat(p.Args[:max(0, len(p.Args)-len(j.Args))], c.AllArguments(j.Args))
	if c.Node != "" && p.Program == "node" {
		p.Program, p.Path = c.Node, slices.Concat(p.Path, []string{filepath.Dir(c.Node)})
	}
	p.Env, p.Files, p.StandIn = start.Merged(p.Env, c.Env), c.Files, c.StandIn
	maps.DeleteFunc(p.Env, func(name, value string) bool { _, changed := c.Env[name]; return changed && value == "" })
	return p
}

// A slot is a variable or an argument whose value was made up, by the scanner or by the import
// command, and which a remedy may therefore replace.
type slot struct {
	diagnose.Setting
	// set returns the changes with another value in the slot.
	set func(c Changes, value string) Changes
	// imported says that the value comes from the entry.
	imported bool
}

// slots returns the made-up values of a launch with these changes.
func (c Changes) slots(j *resolve.Job) (slots []slot) {
	env := start.Merged(j.Env, c.Env)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if c.Env[name] != "" || j.IsPlaceholder(env[name]) {
			slots = append(slots, slot{diagnose.Setting{Name: name, Value: env[name]},
				func(c Changes, value string) Changes { return c.withEnv(map[string]string{name: value}) }, c.Env[name] == ""})
		}
	}
	for i, arg := range j.Args {
		if !j.IsPlaceholder(arg) {
			continue
		}
		setting, prefix := diagnose.Setting{Name: flagBefore(j.Args, i), Value: cmp.Or(c.Edited[i], arg)}, ""
		if flag, value, joined := strings.Cut(setting.Value, "="); joined && strings.HasPrefix(flag, "-") {
			setting, prefix = diagnose.Setting{Name: flag, Value: value}, flag+"="
		}
		slots = append(slots, slot{Setting: setting, set: func(c Changes, value string) Changes { return c.withEdit(i, prefix+value) }})
	}
	for i, arg := range c.Args {
		if !strings.HasPrefix(arg, "-") && arg != "stdio" {
			slots = append(slots, slot{Setting: diagnose.Setting{Name: flagBefore(c.Args, i), Value: arg}, set: func(c Changes, value string) Changes {
				c.Args = slices.Replace(slices.Clone(c.Args), i, i+1, value)
				return c
			}})
		}
	}
	return slots
}

func flagBefore(args []string, i int) string {
	if i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=") {
		return args[i-1]
	}
	return ""
}

// A blame is a made-up value that an error complains about, and the passage that does so.
type blame struct {
	slot
	passage string
}

func blamedIn(output string, slots []slot) (blames []blame) {
	var settings []diagnose.Setting
	for _, s := range slots {
		settings = append(settings, s.Setting)
	}
	passages := diagnose.Blamed(output, settings)
	for _, i := range slices.Sorted(maps.Keys(passages)) {
		blames = append(blames, blame{slots[i], passages[i]})
	}
	return blames
}
