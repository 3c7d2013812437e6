package install

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// A uvRun is a bundle's "uv run" command. uv itself never reads the bundle's
// project, since it would obey the project's indexes and run its build backend.
type uvRun struct {
	// directory is where the command starts, and project is the folder of its
	// pyproject.toml. Both are slash paths within the bundle.
	directory, project string
	python             string
	extras, with       []string
	allExtras          bool
	// command is what follows uv's own options. Its variables are not yet filled in.
	command []string
}

// uvRun returns nil unless the bundle is a Python project that uv is to run.
func (m *bundleManifest) uvRun(home string) *uvRun {
	l := m.launch()
	if program := strings.TrimSuffix(path.Base(l.Command), ".exe"); program != "uv" {
		if m.Server.Type != "uv" || program == "uvx" {
			return nil
		}
		l.Args = slices.Insert(slices.Clone(l.Args), 0, l.Command)
	}
	run := parseUVRun(l.Args)
	if m.Server.Type != "uv" && !fileInside(home, path.Join(run.project, "pyproject.toml")) {
		return nil
	}
	if len(run.command) == 0 {
		run.command = []string{"${__dirname}/" + m.Server.EntryPoint}
	}
	return run
}

func parseUVRun(args []string) *uvRun {
	const takesValue = `--directory --project --python -p --extra --with -w --group --no-group --only-group --no-extra --package
		--env-file --index --default-index --index-url --extra-index-url --cache-dir --link-mode --python-preference --with-requirements --with-editable`
	run := &uvRun{directory: "."}
	for len(args) > 0 && (args[0] == "run" || strings.HasPrefix(args[0], "-") && args[0] != "-m") {
		flag, value, joined := strings.Cut(args[0], "=")
		if args = args[1:]; !joined && text.OneOf(flag, takesValue) && len(args) > 0 {
			value, args = args[0], args[1:]
		}
		switch flag {
		case "--directory":
			run.directory = bundlePath(value)
		case "--project":
			run.project = bundlePath(value)
		case "--python", "-p":
			run.python = value
		case "--extra":
			run.extras = append(run.extras, value)
		case "--all-extras":
			run.allExtras = true
		case "--with", "-w":
			run.with = append(run.with, value)
		case "--module":
			args = slices.Insert(slices.Clone(args), 0, "-m")
		}
	}
	run.project, run.command = cmp.Or(run.project, run.directory), args
	return run
}

// bundlePath turns a folder that a manifest names into a slash path that stays within the bundle.
func bundlePath(written string) string {
	written = strings.NewReplacer("${__dirname}", "", "${/}", "/", "${pathSeparator}", "/", `\`, "/").Replace(written)
	return path.Join(".", path.Join("/", written))
}

// A pythonProject is the project table of a pyproject.toml.
type pythonProject struct {
	Name, Version string
	Dependencies  []string
	Optional      map[string][]string `toml:"optional-dependencies"`
	Scripts       map[string]string
	Python        string `toml:"requires-python"`
}

// A requirement from an index has no URL, path or option.
var plainRequirement = text.LazyRegexp(`^([A-Za-z0-9][\w.-]*) *(\[[\w., -]*\])?( *[(<>=!~][\w .,*+!<>=~()-]*)? *(;[\w .,'"<>=!~()-]*)?$`)

func fromIndex(requirement string) bool {
	parts := plainRequirement().FindStringSubmatch(strings.TrimSpace(requirement))
	return parts != nil && !archiveName().MatchString(parts[1])
}

var pythonVersion = text.LazyRegexp(`^3(\.\d+){0,2}$`)

// install makes the project's environment beside the bundle in dir, and adds it to the record.
func (run *uvRun) install(ctx context.Context, w workDir, dir string, r Request, installed *record) error {
	var file struct{ Project pythonProject }
	data, err := readInside(filepath.Join(dir, bundleFolder), path.Join(run.project, "pyproject.toml"))
	if err == nil {
		err = toml.Unmarshal(text.Decode(data), &file)
	}
	if err != nil {
		return fmt.Errorf("the bundle's pyproject.toml cannot be read: %w", maskedError{err})
	}
	e := &environment{w: w, dir: dir, python: defaultPython(), mayBuild: r.Build, requirements: slices.Concat(file.Project.Dependencies, run.with)}
	for _, extra := range slices.Sorted(maps.Keys(file.Project.Optional)) {
		if run.allExtras || slices.Contains(run.extras, extra) {
			e.requirements = append(e.requirements, file.Project.Optional[extra]...)
		}
	}
	if at := slices.IndexFunc(e.requirements, func(r string) bool { return !fromIndex(r) }); at >= 0 {
		return NeedsBuild.errorf("the bundle depends on %s, which is not a package from an index", quote(e.requirements[at]))
	}
	// A bundle may choose a version of Python, but never a program by its path.
	if pythonVersion().MatchString(run.python) {
		e.python = run.python
	} else if pypiRange().MatchString(file.Project.Python) && os.Getenv("UV_PYTHON") == "" {
		e.python = file.Project.Python
	}
	if pypiName().MatchString(file.Project.Name) {
		wheel, err := file.Project.writeWheel(dir, installed.Version)
		if err != nil {
			return err
		}
		e.requirements = append(e.requirements, wheel)
	}
	if _, err := e.fill(ctx); err != nil {
		return err
	}
	dependencies, _, err := readDistributions(dir, "")
	installed.TreeHash, installed.Interpreter, installed.Built = joinHashes(installed.TreeHash, dependencies.TreeHash), e.interpreter, e.built
	return err
}

// writeWheel writes a wheel that holds only the project's name, version and programs.
// Installing it gives the project what a build would, and runs none of its code.
func (p pythonProject) writeWheel(dir, bundleVersion string) (string, error) {
	version := "0"
	for _, candidate := range []string{bundleVersion, p.Version} {
		if finalRelease().MatchString(candidate) {
			version = candidate
		}
	}
	stem := strings.ReplaceAll(project(p.Name), "-", "_") + "-" + version
	programs := "[console_scripts]\n"
	for _, name := range slices.Sorted(maps.Keys(p.Scripts)) {
		module, function, _ := strings.Cut(p.Scripts[name], ":")
		if pypiName().MatchString(name) && moduleName().MatchString(module) && moduleName().MatchString(function) {
			programs += name + " = " + p.Scripts[name] + "\n"
		}
	}
	var wheel bytes.Buffer
	archive := zip.NewWriter(&wheel)
	for name, content := range map[string]string{
		"METADATA":         fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n", project(p.Name), version),
		"WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"entry_points.txt": programs,
		"RECORD":           "",
	} {
		member, err := archive.Create(stem + ".dist-info/" + name)
		if err == nil {
			_, err = member.Write([]byte(content))
		}
		if err != nil {
			return "", err
		}
	}
	file := filepath.Join(dir, stem+"-py3-none-any.whl")
	return file, errors.Join(archive.Close(), os.WriteFile(file, wheel.Bytes(), 0o644))
}

// prepare sets the package up to start as "uv run" would start it. It returns the
// arguments that are still to be added, whose variables are not yet filled in.
func (run *uvRun) prepare(p *Package, home string) []string {
	_, programs := venvLayout()
	p.Program, p.Path, p.Cwd = venvPython(p.Dir), []string{filepath.Join(p.Dir, programs)}, filepath.Join(home, run.directory)
	if p.Env["PYTHONPATH"] == "" {
		root := filepath.Join(home, run.project)
		p.Env["PYTHONPATH"] = filepath.Join(root, "src") + string(filepath.ListSeparator) + root
	}
	first := run.command[0]
	if first == "python" || first == "python3" {
		return run.command[1:]
	}
	for _, name := range []string{first, first + ".exe"} {
		if plainName(name) && fileInside(p.Dir, path.Join(programs, name)) {
			p.Program = filepath.Join(p.Dir, programs, name)
			return run.command[1:]
		}
	}
	// What is left is a script, or -m and a module.
	return run.command
}
