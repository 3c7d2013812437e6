package install

import (
	"context"
	"os"
	"path/filepath"
	"slices"
)

// An environment is a Python virtual environment that uv is to make in dir/venv.
//
// A wheel can hold a .pth file, which runs whenever the environment's Python
// starts. So once wheels are installed, neither uv nor that Python may be started
// in the environment again, except in the sandbox.
type environment struct {
	w            workDir
	dir          string
	requirements []string
	// python is the interpreter to ask uv for. Unless keepPython is set, fill
	// replaces it if the requirements need another.
	python     string
	keepPython bool
	// excludeNewer, if set, is the time of the latest upload to use.
	excludeNewer string
	// exempt names the projects that excludeNewer does not apply to.
	exempt []string
	// mayBuild allows source-only releases to be built, and built says that some were.
	mayBuild, built bool
	// wheels, if set, is the folder of the wheels that were built.
	wheels string
	// interpreter is the Python outside the cache that the environment links to, if it does.
	// It is noted before any wheel is installed, since a wheel can replace the link.
	interpreter string
}

// fill makes the environment and installs the requirements in it.
func (e *environment) fill(ctx context.Context) (outcome, error) {
	o, err := e.install(ctx)
	// An index may date a dependency later than the package that needs it, as a mirror can.
	const maxExempt = 3
	for e.excludeNewer != "" && o.unsatisfiable() && len(e.exempt) < maxExempt && o.tooNewProject() != "" {
		e.exempt = append(e.exempt, o.tooNewProject())
		o, err = e.install(ctx)
	}
	// A dependency may rule out the Python that the package itself allows.
	const maxPythonChanges = 3
	for changes := 0; err != nil && !e.keepPython && changes < maxPythonChanges; changes++ {
		other := e.otherPython(ctx, o)
		if other == "" || other == e.python {
			break
		}
		e.python = other
		if o, err = e.install(ctx); ReasonFor(err) == NoRuntime && !o.unsatisfiable() {
			return o, NoRuntime.errorf("it needs Python %s, which uv could neither find nor download", other)
		}
	}
	switch reason := ReasonFor(err); {
	case err != nil && o.neededPython() != "":
		return o, NoRuntime.wrap(err)
	case reason == NeedsBuild && e.mayBuild:
		return e.installWithBuilds(ctx)
	case o.unsatisfiable() && e.excludeNewer == "":
		// The user may have set a minimum age for releases, which older versions of uv do not mention.
		if _, retried := e.install(ctx, "--dry-run", "--exclude-newer=2999-01-01T00:00:00Z"); retried == nil {
			return o, OwnSettings.errorf("uv's exclude-newer setting on this machine rules out a release that the install needs")
		}
	}
	return o, err
}

// otherPython returns the interpreter with which a failed install could succeed, if there is one.
func (e *environment) otherPython(ctx context.Context, failed outcome) string {
	if needed := failed.neededPython(); needed != "" {
		return needed
	}
	versions := failed.wheelPythons()
	if at := slices.IndexFunc(versions, func(version string) bool { return installedPython(ctx, e.w, version) != "" }); at >= 0 {
		return versions[at]
	}
	return append(versions, "")[0]
}

func (e *environment) venv() string { return filepath.Join(e.dir, "venv") }

// create makes the environment afresh, with nothing in it.
func (e *environment) create(ctx context.Context) (outcome, error) {
	if err := os.RemoveAll(e.venv()); err != nil {
		return outcome{}, err
	}
	o, err := runUV(ctx, e.w, e.dir, "venv", "--no-project", "--relocatable", "--python="+e.python, e.venv())
	if err != nil && o.exit != "" {
		err = NoRuntime.wrap(err)
	}
	e.interpreter, _ = os.Readlink(venvPython(e.dir)) // On Windows it is not a link.
	return o, err
}

// install makes the environment afresh and installs wheels in it. It builds nothing.
func (e *environment) install(ctx context.Context, options ...string) (outcome, error) {
	o, err := e.create(ctx)
	if err != nil || len(e.requirements) == 0 {
		return o, err
	}
	return e.pipInstall(ctx, append(options, "--no-build")...)
}

func (e *environment) pipInstall(ctx context.Context, options ...string) (outcome, error) {
	if e.excludeNewer != "" {
		options = append(options, "--exclude-newer="+e.excludeNewer)
	}
	for _, name := range e.exempt {
		options = append(options, "--exclude-newer-package="+name+"=2999-01-01T00:00:00Z")
	}
	if e.wheels != "" {
		// uv splits this option's value at spaces, so the path is relative.
		wheels, _ := filepath.Rel(e.dir, e.wheels)
		options = append(options, "--find-links="+wheels)
	}
	// Compiling bytecode would start the environment's Python. Hard links share
	// files between packages, and outlive the downloads.
	return runUV(ctx, e.w, e.dir, slices.Concat(
		[]string{"pip", "install", "--no-compile-bytecode", "--link-mode=hardlink", "--python=" + e.venv()}, options, []string{"--"}, e.requirements)...)
}
