package install

import (
	"cmp"
	"context"
	_ "embed" // for the Python scripts
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
)

var (
	//go:embed refuse_builds.py
	refuseBuildsScript string
	//go:embed build_wheel.py
	buildWheelScript string
	//go:embed precompile.py
	precompileScript string
)

// maxSourceBuilds is how many source-only releases one install may build.
const maxSourceBuilds = 12

// installWithBuilds builds wheels for source-only releases until the requirements can be
// installed from wheels alone. It tries the install again after each build, because a
// release's own dependencies may be unknown until it is built.
func (e *environment) installWithBuilds(ctx context.Context) (o outcome, err error) {
	work := filepath.Join(e.dir, "build")
	e.wheels = filepath.Join(work, "wheels")
	if err := os.MkdirAll(e.wheels, 0o755); err != nil {
		return o, err
	}
	defer os.RemoveAll(work)
	for built := map[string]bool{}; len(built) < maxSourceBuilds; {
		source, err := e.fetchSource(ctx, work)
		if err != nil {
			return o, err
		}
		if built[source] {
			return o, NeedsBuild.errorf("the wheel built for %s is not the release that was asked for", sourceName(source))
		}
		if err := e.buildWheel(ctx, work, source); err != nil {
			return o, err
		}
		built[source], e.built = true, true
		if o, err = e.install(ctx); ReasonFor(err) != NeedsBuild {
			return o, err
		}
	}
	return o, NeedsBuild.errorf("it needs more than %d releases to be built from source", maxSourceBuilds)
}

// fetchSource returns the folder in which uv has unpacked a release that must be built.
//
// uv cannot be told to fetch source without building it. So it is told to build with
// the Python of an empty environment, and that Python stops while it is starting up,
// before any of the release's code is on its path. See refuse_builds.py.
func (e *environment) fetchSource(ctx context.Context, work string) (string, error) {
	if obstacle := sandbox.Obstacle(); obstacle != "" {
		return "", NeedsBuild.errorf("a release must be built from source, which needs the full sandbox: %s", obstacle)
	}
	fetcher := *e
	fetcher.dir = work
	if _, err := fetcher.create(ctx); err != nil {
		return "", err
	}
	pattern, _ := venvLayout()
	packages, _ := fs.Glob(os.DirFS(work), pattern)
	if len(packages) != 1 {
		return "", errors.New("uv made an environment without a site-packages folder")
	}
	for name, content := range map[string]string{"refuse_builds.py": refuseBuildsScript, "refuse_builds.pth": "import refuse_builds\n"} {
		if err := os.WriteFile(filepath.Join(work, packages[0], name), []byte(content), 0o644); err != nil {
			return "", err
		}
	}
	// With --target, no wheel is ever installed where the empty environment's Python would load it.
	_, uvErr := fetcher.pipInstall(ctx, "--no-build-isolation", "--target=unused")
	refused, _ := os.ReadFile(filepath.Join(fetcher.venv(), "refused"))
	source, _, _ := strings.Cut(string(refused), "\x00")
	if source == "" {
		return "", cmp.Or(uvErr, NeedsBuild.errorf("uv gave no source to build"))
	}
	// The sandbox will be shown this folder, so it must be one of the downloads.
	downloads, err := filepath.EvalSymlinks(e.w.dir)
	if err != nil || !strings.HasPrefix(source, downloads+string(filepath.Separator)) {
		return "", NeedsBuild.errorf("the source to build is not a download from an index")
	}
	return source, nil
}

// sourceName names an unpacked release for a message, from its PKG-INFO file.
func sourceName(source string) string {
	info, _ := readInside(source, "PKG-INFO")
	for line := range strings.Lines(string(info)) {
		if name, ok := strings.CutPrefix(line, "Name: "); ok {
			return text.Clip(text.Line(strings.TrimSpace(name)), 80)
		}
	}
	return "a source-only release"
}

// A buildSystem is the table of that name in pyproject.toml.
type buildSystem struct {
	Requires    []string
	Backend     string   `toml:"build-backend"`
	BackendPath []string `toml:"backend-path"`
}

// readBuildSystem fills in the defaults of PEP 517.
func readBuildSystem(source string) (buildSystem, error) {
	var file struct {
		System buildSystem `toml:"build-system"`
	}
	data, err := readInside(source, "pyproject.toml")
	if err == nil {
		err = toml.Unmarshal(text.Decode(data), &file)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return buildSystem{}, NeedsBuild.errorf("the pyproject.toml of %s cannot be read: %w", sourceName(source), maskedError{err})
	}
	if file.System.Backend == "" {
		file.System.Backend = "setuptools.build_meta:__legacy__"
		file.System.Requires = append(file.System.Requires, "setuptools>=40.8.0")
	}
	return file.System, nil
}

// buildWheel builds the source in the sandbox, and adds its wheel to e.wheels.
func (e *environment) buildWheel(ctx context.Context, work, source string) error {
	system, err := readBuildSystem(source)
	if err != nil {
		return err
	}
	tools := *e
	tools.dir, tools.requirements = work, system.Requires
	// moreRequirements is the file in which build_wheel.py passes on what the backend asks for.
	const moreRequirements = "requirements.txt"
	for _, step := range []string{"ask", "build"} {
		if at := slices.IndexFunc(tools.requirements, func(r string) bool { return !fromIndex(r) }); at >= 0 {
			return NeedsBuild.errorf("building %s needs %s, which is not a package from an index", sourceName(source), quote(tools.requirements[at]))
		}
		if o, err := tools.install(ctx); o.unsatisfiable() {
			return NeedsBuild.errorf("the tools that build %s cannot be installed: %w", sourceName(source), err)
		} else if err != nil {
			return err
		}
		received, err := buildStep{
			subject: sourceName(source), into: e.wheels, maxBytes: e.w.maxBytes,
			accepts: func(name string) bool { return name == moreRequirements || plainName(name) && path.Ext(name) == ".whl" },
			spec: sandbox.Spec{
				Program: venvPython(work), Args: slices.Concat([]string{"-I", "-c", buildWheelScript, step, source, system.Backend}, system.BackendPath),
				Visible: []string{source, tools.venv()}, Interpreter: tools.interpreter, Path: []string{filepath.Dir(venvPython(work))},
			},
		}.run(ctx)
		if err != nil || !slices.Contains(received, moreRequirements) {
			return err
		}
		more, err := readInside(e.wheels, moreRequirements)
		if err != nil {
			return err
		}
		tools.requirements = slices.Concat(system.Requires, strings.Split(string(more), "\n"))
	}
	return fmt.Errorf("the build of %s gave no wheel", sourceName(source))
}

// precompile stores the bytecode of the modules that the named project and module import.
// A server cannot write to its install, so it would otherwise compile them at every
// launch. Compiling every file instead would cost many times what the launches save.
// A failure costs only speed, so it is not reported.
func (e *environment) precompile(ctx context.Context, project, module string) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	_, _ = buildStep{
		into: e.venv(), maxBytes: e.w.maxBytes,
		accepts: func(name string) bool { return path.Base(path.Dir(name)) == "__pycache__" && path.Ext(name) == ".pyc" },
		spec: sandbox.Spec{
			Program: venvPython(e.dir), Args: []string{"-I", "-c", precompileScript, project, module},
			Visible: []string{e.dir}, Interpreter: e.interpreter,
		},
	}.run(ctx)
}
