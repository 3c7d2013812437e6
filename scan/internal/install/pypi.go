package install

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

type pypi struct{}

const pep440 = `v?\d[A-Za-z0-9.!+_-]*`

var (
	pypiName   = lazyRegexp(`^[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?(\[[A-Za-z0-9][\w.,-]*\])?$`)
	pypiExact  = lazyRegexp(`^(?:== *)?(` + pep440 + `)$`)
	pypiRange  = lazyRegexp(`^( *(~=|==|!=|<=?|>=?) *` + pep440 + `\*? *(,|$))+$`)
	moduleName = lazyRegexp(`^[\pL_][\pL\d_]*(\.[\pL_][\pL\d_]*)*$`)
	separators = lazyRegexp(`[-_.]+`)
)

// project strips the extras from a name and gives it its PEP 503 spelling.
func project(pkg string) string {
	name, _, _ := strings.Cut(pkg, "[")
	return separators().ReplaceAllString(strings.ToLower(name), "-")
}

func (pypi) check(r *Request) (exact bool, err error) {
	if len(r.Package) > 214 || !pypiName().MatchString(r.Package) || archiveName().MatchString(r.Package) {
		return false, fmt.Errorf("%s is not the name of a PyPI package", quote(r.Package))
	}
	r.Package = separators().ReplaceAllString(strings.ToLower(r.Package), "-")
	for _, requirement := range r.With {
		if !fromIndex(requirement) {
			return false, fmt.Errorf("with holds %s, which is not a package from an index", quote(requirement))
		}
	}
	if r.Module != "" && !moduleName().MatchString(r.Module) {
		return false, fmt.Errorf("%s is not the name of a Python module", quote(r.Module))
	}
	if len(r.Version) <= 256 && !archiveName().MatchString(r.Version) {
		if match := pypiExact().FindStringSubmatch(r.Version); match != nil {
			r.Version = match[1]
			return true, nil
		}
		if r.Version == "" || r.Version == "latest" || pypiRange().MatchString(r.Version) {
			return false, nil
		}
	}
	return false, fmt.Errorf("%s is not a version or range", quote(r.Version))
}

// python names the interpreter outright, or a .python-version file above the
// cache could choose the program that uv runs.
func python() string { return cmp.Or(os.Getenv("UV_PYTHON"), "3") }

func (p pypi) install(ctx context.Context, w workplace, dir string, r Request) (record, error) {
	var environment record
	uploaded := p.uploaded(ctx, w, r.Package, r.Version)
	requirements := append([]string{"--", r.Package + "==" + r.Version}, r.With...)
	if r.ReleaseDay {
		end, err := releaseDayEnd(uploaded)
		if err != nil {
			return record{}, err
		}
		requirements = slices.Insert(requirements, 0, "--exclude-newer="+end)
	}
	o, err := p.fillEnvironment(ctx, w, dir, cmp.Or(r.Python, python()), requirements, &environment)
	if err != nil {
		return record{}, err
	}
	installed, err := readDistributions(dir, project(r.Package))
	if err == nil && installed.Version == "" {
		err = fmt.Errorf("uv did not install %s", r.Package)
	}
	installed.Needs = environment.Needs
	installed.Release = newRelease(installed.Release.Repository, uploaded,
		cmp.Or(o.yanked(r.Package), installed.Release.Deprecated))
	return installed, err
}

// fillEnvironment installs requirements in dir/venv, with another Python if they
// need one, and notes the interpreter in r.
func (p pypi) fillEnvironment(ctx context.Context, w workplace, dir, interpreter string, requirements []string, r *record) (outcome, error) {
	o, err := p.installWith(ctx, w, dir, interpreter, requirements)
	if needed := o.neededPython(); err != nil && needed != "" {
		if o, err = p.installWith(ctx, w, dir, needed, requirements); ReasonFor(err) == NoRuntime {
			err = NoRuntime.errorf("it needs Python %s, which uv could neither find nor download", needed)
		}
	}
	if base, err := os.Readlink(filepath.Join(dir, "venv", "bin", "python")); err == nil && filepath.IsAbs(base) {
		r.Needs = base
	}
	return o, err
}

func (p pypi) installWith(ctx context.Context, w workplace, dir, interpreter string, requirements []string) (outcome, error) {
	venv := filepath.Join(dir, "venv")
	if err := os.RemoveAll(venv); err != nil {
		return outcome{}, err
	}
	o, err := p.run(ctx, w, dir, "venv", "--no-project", "--relocatable", "--python="+interpreter, venv)
	if err != nil && o.exit != "" {
		return o, NoRuntime.wrap(err)
	}
	if err != nil || len(requirements) == 1 {
		return o, err
	}
	// Compiling would start the environment's Python, which runs any .pth file in
	// the wheels. Hard links share files between packages, and outlive the downloads.
	return p.run(ctx, w, dir, append([]string{"pip", "install", "--no-build", "--no-compile-bytecode", "--link-mode=hardlink",
		"--python=" + venv}, requirements...)...)
}

// prepare follows uvx: the program named after the package, even if a dependency supplies it.
func (pypi) prepare(p *Package, installed record, r Request) error {
	_, programs := venvLayout()
	p.Path = []string{filepath.Join(p.Dir, programs)}
	if r.Module != "" {
		p.Program, p.Args = filepath.Join(p.Path[0], "python"), []string{"-m", r.Module}
		return nil
	}
	name, others, err := pickProgram(installed.Programs, project(r.Package), r.Bin)
	p.OtherPrograms = others
	entries, _ := os.ReadDir(p.Path[0])
	for _, entry := range entries {
		// A program may be spelled with other separators than its project.
		name := strings.TrimSuffix(entry.Name(), ".exe")
		wanted := name == r.Bin || r.Bin == "" && project(name) == project(r.Package)
		if wanted && fileInside(p.Dir, path.Join(programs, entry.Name())) {
			p.Program = filepath.Join(p.Path[0], entry.Name())
			return nil
		}
	}
	p.Program = filepath.Join(p.Dir, installed.Programs[name])
	return err
}

// searchPath adds the Pythons that a version manager has installed. Its shims
// lead only to the one selected, so uv would download another.
func searchPath() string {
	folders := filepath.SplitList(os.Getenv("PATH"))
	for _, shims := range slices.Clone(folders) {
		if manager := filepath.Dir(shims); filepath.Base(shims) == "shims" && filepath.IsAbs(shims) {
			for _, pattern := range []string{"versions/3.*/bin", "installs/python/3.*/bin"} {
				found, _ := fs.Glob(os.DirFS(manager), pattern)
				for _, bin := range found {
					folders = append(folders, filepath.Join(manager, bin))
				}
			}
		}
	}
	return strings.Join(folders, string(filepath.ListSeparator))
}

// run runs uv in dir. An empty uv.toml there ends uv's search for a project's
// settings, and leaves the user's own in force.
func (pypi) run(ctx context.Context, w workplace, dir string, args ...string) (outcome, error) {
	if err := os.WriteFile(filepath.Join(dir, "uv.toml"), nil, 0o644); err != nil {
		return outcome{}, err
	}
	var env map[string]string
	if runtime.GOOS != "windows" {
		env = map[string]string{"PATH": searchPath()}
	}
	o, err := run(ctx, dir, env, "uv", append([]string{"--color=never", "--no-progress", "--cache-dir=" + filepath.Join(w.dir, "uv")}, args...)...)
	if err != nil || !o.failed() {
		return o, err
	}
	return o, uvError(o)
}

func uvError(o outcome) error {
	var complaint []string
	for line := range strings.Lines(o.log) {
		line = strings.Trim(line, " \r\n×│├╰─▶")
		if strings.HasSuffix(line, "(os error 28)") || runtime.GOOS == "windows" && strings.HasSuffix(line, "(os error 112)") {
			return fmt.Errorf("uv failed: %w", syscall.ENOSPC)
		}
		if !strings.HasPrefix(line, "Using ") && !strings.HasPrefix(line, "warning:") {
			complaint = append(complaint, strings.TrimPrefix(line, "error: "))
		}
	}
	var reason Reason
	switch {
	case o.mentions("401 Unauthorized", "403 Forbidden"):
		reason = Denied
	case o.mentions("Hash mismatch"):
		reason = Checksum
	case o.mentions("has no usable wheels", "have no usable wheels", "building from source is disabled"):
		reason = NeedsBuild
	case o.mentions("matching platform tag"):
		reason = Platform
	case o.mentions("was not found in the package registry", "there is no version of", "there are no versions of"):
		if reason = Unpublished; o.mentions(" depends on ") {
			reason = MissingDependency
		}
	case !o.unsatisfiable() && o.mentions("Failed to fetch", "Failed to download", "error sending request"):
		reason = Unreachable
	}
	return reason.wrap(failure("uv", o, complaint))
}

// unsatisfiable reports that the index answered and has no release that fits. uv has no code for that.
func (o outcome) unsatisfiable() bool { return o.mentions("No solution found") }

// venvLayout gives a pattern for the environment's packages, and its folder of programs.
func venvLayout() (packages, programs string) {
	if runtime.GOOS == "windows" {
		return "venv/Lib/site-packages", "venv/Scripts"
	}
	return "venv/lib/*/site-packages", "venv/bin"
}

// readDistributions describes the environment in dir, and the project name in
// it, from the RECORD files. They list each installed file with its hash.
func readDistributions(dir, name string) (r record, err error) {
	packages, programs := venvLayout()
	tree := os.DirFS(dir)
	lists, err := fs.Glob(tree, packages+"/*.dist-info/RECORD")
	if err != nil {
		return r, err
	}
	hash := sha256.New()
	r.Programs = map[string]string{}
	for _, list := range lists {
		data, err := fs.ReadFile(tree, list)
		if err != nil {
			return r, err
		}
		reader := csv.NewReader(strings.NewReader(string(data)))
		reader.FieldsPerRecord = 3
		rows, err := reader.ReadAll()
		if err != nil {
			return r, fmt.Errorf("reading %s: %w", text.Line(list), err)
		}
		info := path.Base(path.Dir(list))
		distribution, version, _ := strings.Cut(strings.TrimSuffix(info, ".dist-info"), "-")
		own := project(distribution) == name
		if own {
			metadata, _ := readInside(dir, path.Join(path.Dir(list), "METADATA"))
			r.Version, r.Release = version, readCoreMetadata(metadata)
		}
		fmt.Fprintf(hash, "%q\n", info)
		slices.SortFunc(rows, slices.Compare)
		for _, row := range rows {
			switch file := path.Join(path.Dir(path.Dir(list)), row[0]); {
			case path.Dir(file) == programs:
				if own && fileInside(dir, file) {
					r.Programs[strings.TrimSuffix(path.Base(file), ".exe")] = file
				}
			case path.Dir(row[0]) != info:
				// Launchers and metadata are left out, since uv writes some itself.
				fmt.Fprintf(hash, "%q %q\n", row[0], row[1])
			}
		}
	}
	r.TreeHash = fmt.Sprintf("sha256:%x", hash.Sum(nil))
	return r, nil
}
