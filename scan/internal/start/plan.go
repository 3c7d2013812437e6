// Package start is the stage of a scan that launches a server in the sandbox and
// keeps what it prints. It also decides how many servers may start at once.
package start

import (
	"cmp"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/install"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
)

// PortMarker stands for the server's port in an entry's url, arguments and variables.
const PortMarker = "{port}"

// Captures name a server's folders by these paths wherever they really are, so
// that two scans show no change and the user's home stays private.
const (
	steadyTemp    = "/throwaway/tmp"
	steadyInstall = "/package"
	steadyCwd     = "/cwd"
)

// A Plan says how to launch a server and where to reach it.
type Plan struct {
	sandbox.Spec
	// URL is where the server listens. It is empty for a server on stdio.
	URL string
	// Package is nil if the entry is a command.
	Package *install.Package
	// Files are created empty in the server's home, and StandIn has a fake network answer its
	// requests. Either needs the full sandbox with no network.
	Files   []string
	StandIn bool
}

// NewPlan returns the launch that the entry describes. pkg is nil for a command.
// Where the entry and its package both have a setting, the entry's wins.
func NewPlan(j *resolve.Job, pkg *install.Package) Plan {
	p := Plan{URL: j.URL, Package: pkg, Spec: sandbox.Spec{
		Env: j.Env, Dir: j.Cwd, Mounts: j.Mounts, Network: j.Network, Mode: j.Sandbox, Wrapper: j.Wrapper, Relay: j.URL != "",
		Processes: j.Limits.Processes, MemoryBytes: j.Limits.MemoryBytes, ScratchBytes: j.Limits.ScratchBytes,
	}}
	if pkg == nil {
		p.Program, p.Args, p.ArgPaths = j.Command, j.Args, true
		return p
	}
	p.Program, p.Args, p.Dir = pkg.Program, pkg.Args, cmp.Or(j.Cwd, pkg.Cwd)
	p.Visible, p.Interpreter, p.Root = pkg.Visible, pkg.Interpreter, pkg.Root
	own := maps.Clone(pkg.Env)
	maps.DeleteFunc(own, func(name, _ string) bool { _, given := j.Env[name]; return given })
	switch {
	case len(j.Wrapper) == 0:
		// Logging libraries wrap their lines at the terminal's width, which would break up paths and errors.
		p.Path, p.Env = pkg.Path, Merged(Merged(map[string]string{"COLUMNS": "300"}, own), j.Env)
	case len(own) > 0:
		// A wrapper runs unconfined, so a package's variables and PATH must not reach it.
		pairs := []string{"--"}
		for _, name := range slices.Sorted(maps.Keys(own)) {
			pairs = append(pairs, name+"="+own[name])
		}
		p.Program, p.Args = "env", slices.Concat(pairs, []string{pkg.Program}, pkg.Args)
	}
	return p
}

// Rewrite returns a copy of the plan in which change has been applied to the URL,
// to each argument and to the value of each variable.
func (p Plan) Rewrite(change func(string) string) Plan {
	p.URL, p.Args, p.Wrapper, p.Env = change(p.URL), slices.Clone(p.Args), slices.Clone(p.Wrapper), maps.Clone(p.Env)
	for _, list := range [][]string{p.Args, p.Wrapper} {
		for i := range list {
			list[i] = change(list[i])
		}
	}
	for name, value := range p.Env {
		p.Env[name] = change(value)
	}
	return p
}

// AssignPort returns the plan with a port in place of PortMarker, and that port.
// The port is empty if the plan has no marker.
func (p Plan) AssignPort() (assigned Plan, port string, err error) {
	texts := slices.Concat([]string{p.URL}, p.Args, p.Wrapper, slices.Collect(maps.Values(p.Env)))
	if p.URL == "" || !slices.ContainsFunc(texts, func(s string) bool { return strings.Contains(s, PortMarker) }) {
		return p, "", nil
	}
	if parsed, err := url.Parse(p.URL); err == nil && !strings.Contains(p.URL, PortMarker) {
		port = parsed.Port()
	}
	if port == "" {
		number, err := sandbox.Port(p.Spec)
		if err != nil {
			return p, "", err
		}
		port = strconv.Itoa(number)
	}
	return p.Rewrite(strings.NewReplacer(PortMarker, port).Replace), port, nil
}

// SteadyNames returns pairs for a scrubber: each path or address that differs from
// one launch to the next, followed by what captures say in its place.
func (p Plan) SteadyNames(home, port string) (pairs []string) {
	if home != "" && home != sandbox.HomeFolder {
		pairs = append(pairs, home, sandbox.HomeFolder, filepath.Join(filepath.Dir(home), "tmp"), steadyTemp)
	}
	if p.Package != nil && p.Package.Dir != "" {
		if resolved, err := filepath.EvalSymlinks(p.Package.Dir); err == nil && resolved != p.Package.Dir {
			pairs = append(pairs, resolved, steadyInstall)
		}
		pairs = append(pairs, p.Package.Dir, steadyInstall)
	}
	if port != "" {
		for _, host := range []string{"127.0.0.1:", "localhost:", "0.0.0.0:", "[::1]:"} {
			pairs = append(pairs, host+port, host+PortMarker)
		}
	}
	return pairs
}

// CwdNames returns pairs for a scrubber that replace a command's working folder with a fixed
// name. They apply to tool definitions, which are published and compared between checkouts.
// Errors keep the real path.
func CwdNames(cwd string) (pairs []string) {
	resolved, _ := filepath.EvalSymlinks(cwd)
	for _, dir := range []string{resolved, cwd} {
		// A top-level folder such as /app reveals nothing, and begins too many other words.
		if parent := filepath.Dir(dir); filepath.IsAbs(dir) && parent != filepath.Dir(parent) {
			pairs = append(pairs, dir, steadyCwd)
		}
	}
	return pairs
}
