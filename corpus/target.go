package corpus

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/launcher"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/vars"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// Target is one server as it was typed on a command line. The shell has already expanded any
// variables, so "${" is ordinary text here.
type Target struct {
	// Name is derived from the package, script, program or host if it is empty.
	Name    string
	Command []string
	// URL is a remote server or, with Command, where the launched one listens.
	URL string
	// Env holds KEY=VALUE, or KEY to pass a variable on. Headers holds "Name: value".
	Env, Headers, Mounts []string
	Network              bool
}

// Entry validates the target, with paths relative to the current folder.
func (t Target) Entry(o Options) (Entry, error) {
	dir, err := os.Getwd()
	if err != nil {
		return Entry{}, err
	}
	var problems []error
	fail := func(key, message string) {
		flag := map[string]string{"url": "the URL", "headers": "--header", "env": "--env", "name": "--name"}[key]
		problems = append(problems, errors.New(cmp.Or(flag, "the command")+": "+text.Line(message)))
	}
	d := &draft{Entry: Entry{Name: t.Name, Kind: Remote, URL: vars.Escape(t.URL), Mounts: vars.EscapeAll(t.Mounts), Network: t.Network}}
	switch {
	case len(t.Command) == 0 && t.URL == "", len(t.Command) > 0 && strings.TrimSpace(t.Command[0]) == "":
		return Entry{}, errors.New("no server to capture; give a command after --, or a URL with --http")
	case len(t.Command) == 1:
		d.Kind, d.Command = Command, vars.Escape(t.Command[0])
	case len(t.Command) > 1:
		d.Kind, d.words = Command, vars.EscapeAll(t.Command)
	case len(t.Env) > 0:
		fail("env", "applies only to a command; send a remote server its credentials with --header")
	}
	if !printable(t.Name) {
		fail("name", "holds a line break or an invisible character; remove it")
	}
	t.readEnv(d, fail)
	t.readHeaders(d, fail)
	e := d.resolve(dir, o, fail)
	if len(problems) > 0 {
		return Entry{}, errors.Join(problems...)
	}
	if e.Name == "" {
		e.Name = text.Line(text.Redactor(e.Secrets)(derivedName(e)))
	}
	return e, nil
}

func (t Target) readEnv(d *draft, fail func(key, message string)) {
	if len(t.Env) > 0 {
		d.Env = map[string]string{}
	}
	for _, pair := range t.Env {
		switch name, value, given := strings.Cut(pair, "="); {
		case given && validEnvName(name):
			d.Env[name] = vars.Escape(value)
			d.typedVariables = append(d.typedVariables, name)
		case !given && vars.ValidName(name):
			d.Env[name] = "${" + name + "}"
		default:
			fail("env", "write KEY=VALUE, or KEY to pass on a variable")
		}
	}
}

func (t Target) readHeaders(d *draft, fail func(key, message string)) {
	if len(t.Headers) == 0 {
		return
	}
	if t.URL == "" {
		fail("headers", "applies only to a URL; give a command its credentials with --env")
	}
	d.Headers = map[string]string{}
	for _, header := range t.Headers {
		name, value, found := strings.Cut(header, ":")
		if name = strings.TrimSpace(name); !found || !httpguts.ValidHeaderFieldName(name) {
			fail("headers", `write "Name: value"`)
			continue
		}
		d.Headers[name] = vars.Escape(value)
	}
}

// derivedName names a target that was given no name. It leaves out folders, versions and
// ports, because fingerprints depend on the name and a baseline must survive a change to any
// of those.
func derivedName(e Entry) string {
	if e.Kind == Remote {
		if u, err := url.Parse(e.URL); err == nil {
			return strings.ToLower(u.Hostname())
		}
	}
	if script := launcher.Script(e.Args); script != "" && e.Cwd != "" {
		return strings.TrimSuffix(filepath.Base(script), filepath.Ext(script))
	}
	if e.Kind == MCPB {
		return strings.TrimSuffix(path.Base(e.Package), path.Ext(e.Package))
	}
	if e.Package != "" {
		name, _, _ := strings.Cut(e.Package, "[")
		return name
	}
	program := launcher.Program(e.Command)
	if at := slices.Index(e.Args, "-m"); at >= 0 && at+1 < len(e.Args) && strings.HasPrefix(program, "py") {
		return e.Args[at+1]
	}
	return strings.TrimSuffix(program, filepath.Ext(launcher.Script([]string{program})))
}
