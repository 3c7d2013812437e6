package corpus

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/launcher"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/secret"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/vars"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// portMark stands for the port that the scanner picks for a launched server.
const portMark = "{port}"

// A resolver turns a draft into an entry.
type resolver struct {
	Options
	fail             func(key, message string)
	unset            []string
	secrets, private []string
}

// resolve returns the entry for a draft. It expands variables, makes paths absolute against
// dir and finds the secrets. The draft keeps its unexpanded values, but a command such as npx
// is rewritten in it as the package that it runs.
func (d *draft) resolve(dir string, o Options, fail func(key, message string)) Entry {
	r := resolver{Options: o, fail: fail}
	cwd := r.path(dir, cmp.Or(d.Cwd, "."))
	keepsCwd := d.Cwd != ""
	if d.Kind == Command {
		r.splitCommand(d, cwd)
		r.adoptPackage(d)
		d.adoptSource()
		// In a command such as "npx tsx server.ts", the package only runs the user's file, so
		// it has to start in the user's folder.
		script := launcher.Script(d.Args)
		keepsCwd = keepsCwd || d.Kind == Command || script != "" && exists(r.path(cwd, script))
	}
	if d.Kind == OCI {
		r.pinImage(d)
	}
	d.LatestTag = programs.fits(d) && slices.Contains(d.Versions, "latest")
	if released.fits(d) && len(d.Versions) == 0 && d.LastVersions == 0 {
		d.Versions = []string{"latest"}
	}

	e := d.Entry
	e.Cwd = ""
	if keepsCwd {
		e.Cwd = cwd
	}
	e.Command, e.Args, e.Wrapper = r.program(cwd, d.Command), convertAll(d.Args, r.expand), convertAll(d.Wrapper, r.expand)
	if d.Kind == PyPI {
		r.resolvePython(d, &e)
	}
	if len(e.Wrapper) > 0 {
		e.Wrapper[0] = r.program(dir, d.Wrapper[0])
	}
	e.Env, e.Headers = r.expandMap(d.Env), r.expandMap(d.Headers)
	e.Mounts = convertAll(d.Mounts, func(mount string) string { return r.path(dir, mount) })
	// A server that "uv run --directory" starts has to read that folder. An entry
	// with a cwd, as every imported command has, gets only the access that it names.
	if project := launcher.ProjectFolder(e.Command, e.Args); project != "" && d.Cwd == "" {
		if !filepath.IsAbs(project) {
			project = filepath.Join(cwd, project)
		}
		if relative, err := filepath.Rel(cwd, project); (err != nil || !filepath.IsLocal(relative)) && exists(project) {
			e.Mounts = append(e.Mounts, project)
		}
	}
	if d.Manifest != "" {
		e.Manifest = r.path(dir, d.Manifest)
	}
	if d.Bundle != "" {
		e.Bundle, e.Package = r.locateBundle(dir, d.Bundle)
	}
	e.URL = strings.TrimSpace(r.expand(d.URL))
	r.checkHTTP(d, &e)
	for _, name := range d.typedVariables {
		r.keepPrivate(name, e.Env[name])
	}
	r.sortPrivate(&e)

	e.Shown = Shown{Command: secret.MaskCommand(d.Command, d.Args), URL: secret.Text(d.URL, secret.Mask)}
	slices.Sort(r.unset)
	e.Unset = slices.Compact(r.unset)
	return e
}

func (r *resolver) expand(s string) string {
	// The syntax was checked when the value was read, and splitCommand checks its words.
	out, _ := vars.Expand(s, func(ref vars.Ref) string {
		value, set := r.lookup(ref.Name)
		switch {
		case value != "":
			r.keepPrivate(ref.Name, value)
		case ref.HasDefault:
			return ref.Default
		case !set:
			r.unset = append(r.unset, ref.Name)
		}
		return value
	})
	return out
}

func (r *resolver) expandMap(table map[string]string) map[string]string {
	out := maps.Clone(table)
	for name, value := range out {
		out[name] = r.expand(value)
	}
	return out
}

func (r *resolver) path(dir, written string) string {
	path := r.expand(written)
	if path == "~" || strings.HasPrefix(path, "~/") {
		home, _ := r.lookup("HOME")
		profile, _ := r.lookup("USERPROFILE")
		if home = cmp.Or(home, profile); home == "" {
			r.unset = append(r.unset, "HOME")
		}
		path = home + path[1:]
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// program makes a program's path absolute. A name without a folder is left as it is, to be
// looked up on the PATH.
func (r *resolver) program(dir, written string) string {
	if name := r.expand(written); filepath.Base(name) == name || name == "" {
		return name
	}
	return r.path(dir, written)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// splitCommand separates the program from any arguments written with it.
func (r *resolver) splitCommand(d *draft, cwd string) {
	if d.words == nil {
		d.words = r.commandWords(d.Command, cwd)
	}
	d.Command, d.Args = d.words[0], slices.Concat(d.words[1:], d.Args)
}

func (r *resolver) commandWords(line, cwd string) []string {
	if !strings.Contains(line, " ") || exists(r.path(cwd, line)) {
		return []string{line}
	}
	words, err := launcher.Split(line)
	for _, word := range words {
		err = cmp.Or(err, vars.Check(word))
	}
	isOperator := func(word string) bool {
		return strings.ContainsAny(word, "|&;<>") && strings.Trim(word, "|&;<>12") == ""
	}
	switch {
	case err != nil || len(words) == 0 || words[0] == "":
		r.fail("command", "cannot be split into words; give the program in command and its arguments in args")
	case slices.ContainsFunc(words, isOperator):
		r.fail("command", `is not run by a shell; for a pipe or a sequence write command = "sh" and args = ["-c", "..."]`)
	case strings.Contains(words[0], "="):
		r.fail("command", "starts with a variable; move that to env")
	case len(words) > 1 && strings.ContainsAny(words[0], `/\`) && !strings.HasPrefix(words[1], "-") &&
		strings.ContainsAny(words[len(words)-1], `/\`) && !exists(r.path(cwd, words[0])):
		// This looks like one path with spaces in it, which does not exist on this machine. It
		// is kept whole, so that the launch reports it as missing.
	default:
		return words
	}
	return []string{line}
}

// adoptPackage turns a command such as "npx NAME" or "uvx NAME" into a package entry, which is
// installed without its scripts and then run without the network.
func (r *resolver) adoptPackage(d *draft) {
	p, err := launcher.Parse(append([]string{d.Command}, d.Args...))
	mayDownload := d.Network || len(d.Wrapper) > 0
	switch {
	case mayDownload && len(p.With) > 0:
		// A command with --with that may use the network is run as written. Turning it into a
		// package would change the hash of existing corpora.
	case err != nil && !mayDownload:
		r.fail("command", fmt.Sprintf("%v, so it cannot be installed as a package; install it yourself and name its program, "+
			"or allow it the network to run the launcher as written", err))
	case err == nil && p.Name != "":
		d.Kind, d.Package, d.Bin, d.Command, d.Args = Kind(p.Registry), p.Name, p.Bin, "", p.Args
		d.With, d.launcherPython = p.With, p.Python
		if p.Version != "" {
			d.Versions = []string{p.Version}
		}
	}
}

func (r *resolver) checkHTTP(d *draft, e *Entry) {
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		// A token read from a file often ends in a line break.
		if e.Headers[name] = strings.TrimSpace(e.Headers[name]); !httpguts.ValidHeaderFieldValue(e.Headers[name]) {
			r.fail("headers", "the value of "+name+" holds a line break or a control character; remove it")
		}
	}
	hasMark := func(s string) bool { return strings.Contains(strings.ReplaceAll(s, "$"+portMark, ""), portMark) }
	if d.URL == "" {
		const noURL = `uses {port}, but nothing says where to connect; add url = "http://127.0.0.1:{port}/mcp"`
		if slices.ContainsFunc(d.Args, hasMark) {
			r.fail("args", noURL)
		}
		if slices.ContainsFunc(slices.Collect(maps.Values(d.Env)), hasMark) {
			r.fail("env", noURL)
		}
		return
	}
	if slices.ContainsFunc(vars.Refs(d.URL), func(ref vars.Ref) bool { return slices.Contains(r.unset, ref.Name) }) {
		return
	}
	u, err := url.Parse(strings.ReplaceAll(e.URL, portMark, "1"))
	switch {
	case err != nil || !isHTTP(u):
		r.fail("url", "is not an HTTP address; write one such as https://example.com/mcp")
	case d.Kind == Remote && hasMark(d.URL):
		r.fail("url", "uses {port}, which only a launched server has; add a command, or write the port")
	case d.Kind != Remote && !text.Loopback(u.Hostname()) && !net.ParseIP(u.Hostname()).IsUnspecified():
		r.fail("url", "must be on 127.0.0.1 for a server that is launched; for a remote one keep only url")
	case u.User != nil:
		password, _ := u.User.Password()
		pair := u.User.Username() + ":" + password
		r.secrets = append(r.secrets, cmp.Or(password, u.User.Username()), base64.StdEncoding.EncodeToString([]byte(pair)))
	}
}

// digest returns the text that this entry contributes to the corpus's hash, without secrets.
// It lists the fields one by one, and includes the newer ones only when they are set, so that
// adding a field to Entry does not change the hash of an existing corpus.
func (d *draft) digest() string {
	env := maps.Clone(d.Env)
	for name, value := range env {
		env[name] = secret.Value(name, value, secret.Mask)
	}
	limits := d.Limits
	var addedKeys string
	if d.Bundle != "" || d.SHA256 != "" || len(d.Examples) > 0 {
		addedKeys = fmt.Sprintf(" %q %q %q", secret.Text(d.Bundle, secret.Mask), d.SHA256, d.Examples)
	}
	if len(d.With) > 0 || d.Python != "" || d.Module != "" || limits.InstallBytes > 0 {
		addedKeys += fmt.Sprintf(" %q %q %q %d", d.With, d.Python, d.Module, limits.InstallBytes)
	}
	return fmt.Sprintf("%q %q %q %q %q %v%s",
		[]string{d.Name, string(d.Kind), d.Package, d.Bin, d.Command, d.Cwd, d.Sandbox, secret.Text(d.URL, secret.Mask), d.Transport, d.Manifest},
		[][]string{slices.Sorted(slices.Values(d.Tags)), d.Versions, secret.Args(d.Command, d.Args, secret.Mask), d.Mounts, secret.Args("", d.Wrapper, secret.Mask)},
		env, slices.Sorted(maps.Keys(d.Headers)), fmt.Sprint(d.Network, d.NoPlaceholders, d.AllowPrivate, d.Timeout, d.InstallTimeout),
		[]int64{int64(d.LastVersions), limits.MessageBytes, limits.ServerBytes, int64(limits.Tools), int64(limits.Depth),
			int64(limits.Processes), limits.MemoryBytes, limits.ScratchBytes}, addedKeys)
}
