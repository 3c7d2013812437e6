package importer

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/hostconfig"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/launcher"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/secret"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/vars"
)

// This file turns the command of a host's config into an entry.

// launched fills in the entry for a server that is started by a command, or
// from image if takeImage found one. The function hide replaces each secret.
func (c *converter) launched(e *entry, s *hostconfig.Server, image string, hide func(own bool) secret.Replacer) error {
	args := secret.Args(s.Command, s.Args, hide(false))
	if image != "" {
		reference := launcher.Image(image)
		e.setText(launcher.OCI, reference.Name)
		e.setText("version", reference.Version)
		e.setList("args", args)
	} else if err := c.fillCommand(e, secret.Text(s.Command, hide(false)), args, s.Cwd); err != nil {
		return err
	}
	env := map[string]string{}
	for _, pair := range s.Env {
		env[pair.Name] = secret.Value(pair.Name, pair.Value, func(key, value string) string {
			return hide(key == pair.Name)(key, value)
		})
	}
	e.setTable("env", env)
	// The user should know which variables the server gets, since only the sandbox stops it
	// from sending them elsewhere.
	if names := variablesIn(append([]string{s.Command, s.Cwd}, s.Args...), s.Env); names != "" {
		e.warn("a scan gives it your " + names)
	}
	return nil
}

func (c *converter) fillCommand(e *entry, command string, args []string, writtenCwd string) error {
	p, err := launcher.Parse(append([]string{command}, args...))
	if err != nil {
		return err
	}
	cwd := c.project
	if writtenCwd != "" {
		cwd = resolvePath(vars.Escape(c.project), writtenCwd)
	}
	// The sandbox shows a server only its cwd, so that has to be the folder in uv's
	// --directory or --project.
	if folder := launcher.ProjectFolder(command, args); folder != "" && !isWithin(cwd, resolvePath(cwd, folder)) {
		cwd = resolvePath(cwd, folder)
		at := slices.IndexFunc(args, func(arg string) bool { return arg == folder || strings.HasSuffix(arg, "="+folder) })
		args = slices.Clone(args)
		args[at] = strings.TrimSuffix(args[at], folder) + "."
	}
	if !isWithin(c.project, cwd) {
		e.warn("its cwd is outside the project, and the server can read that folder")
	}
	if program := launcher.Program(command); program == "docker" || program == "podman" {
		e.warn(`the sandbox keeps it from ` + program + `; set sandbox = "off" if you trust the command`)
	}
	// The version key takes no range, and a package that only runs one of the
	// project's scripts is not the server. Such a command is kept as written.
	fitsVersionKey := p.Pinned() || p.Version == "" || p.Version == "latest"
	if p.Name == "" || !fitsVersionKey || launcher.Script(p.Args) != "" {
		e.setText("command", command)
		e.setList("args", args)
		e.setText("cwd", cwd)
		return nil
	}
	e.setText(p.Registry, p.Name)
	e.setText("version", p.Version)
	if module, rest := launcher.Module(p.Bin, p.Args); module != "" && p.Registry == launcher.PyPI {
		e.setText("module", module)
		p.Bin, p.Args = "", rest
	}
	e.setText("bin", p.Bin)
	e.setList("with", p.With)
	e.setText("python", p.Python)
	e.setList("args", p.Args)
	// A server that is pointed at the project has to see it.
	if writtenCwd != "" || slices.ContainsFunc(p.Args, func(arg string) bool { return strings.Contains(arg, c.project) }) {
		e.setText("cwd", cwd)
	}
	return nil
}

// resolvePath leaves a path that starts with a variable or "~" for the loader to expand.
func resolvePath(base, path string) string {
	if filepath.IsAbs(path) || strings.ContainsAny(path[:1], "$~") {
		return path
	}
	return filepath.Join(base, path)
}

func isWithin(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// takeImage returns the image of a "docker run" command, and rewrites s to hold
// the arguments and variables that the container would get. It returns "" and
// leaves s alone for a command that an oci entry cannot express.
func takeImage(s *hostconfig.Server) string {
	container, ok := launcher.ParseContainer(append([]string{s.Command}, s.Args...))
	if !ok || strings.Contains(container.Image, "$") || container.Has("--entrypoint") {
		return ""
	}
	var env []hostconfig.Pair
	for _, variable := range container.Env {
		name, value, given := strings.Cut(variable, "=")
		// Docker takes the value for a bare name from its own environment, where it may be unset.
		if at := slices.IndexFunc(s.Env, func(p hostconfig.Pair) bool { return p.Name == name }); !given && at >= 0 {
			value = s.Env[at].Value
		} else if !given {
			value = "${" + name + ":-}"
		}
		env = append(env, hostconfig.Pair{Name: name, Value: value})
	}
	s.Args, s.Env, s.Cwd = container.Args, env, ""
	if container.Has("-v", "--volume", "--mount") {
		s.Notes = append(s.Notes, "its volumes were left out, so the server will not find those folders")
	}
	if container.Has("--env-file") {
		s.Notes = append(s.Notes, "--env-file is not read; put the variables that the server needs in env")
	}
	if !strings.Contains(container.Image, "/") {
		s.Notes = append(s.Notes, "its image is pulled from Docker Hub; an image that you built must first be pushed to a registry")
	}
	return container.Image
}
