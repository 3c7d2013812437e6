package install

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

type pypi struct{}

const pep440 = `v?\d[A-Za-z0-9.!+_-]*`

var (
	pypiName   = text.LazyRegexp(`^[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?(\[[A-Za-z0-9][\w.,-]*\])?$`)
	pypiExact  = text.LazyRegexp(`^(?:== *)?(` + pep440 + `)$`)
	pypiRange  = text.LazyRegexp(`^( *(~=|==|!=|<=?|>=?) *` + pep440 + `\*? *(,|$))+$`)
	moduleName = text.LazyRegexp(`^[\pL_][\pL\d_]*(\.[\pL_][\pL\d_]*)*$`)
	separators = text.LazyRegexp(`[-_.]+`)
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

func (p pypi) install(ctx context.Context, w workDir, dir string, r Request) (record, error) {
	uploaded := p.uploaded(ctx, w, r.Package, r.Version)
	e := &environment{
		w: w, dir: dir, python: cmp.Or(r.Python, defaultPython()), keepPython: r.Python != "", mayBuild: r.Build,
		requirements: append([]string{r.Package + "==" + r.Version}, r.With...),
	}
	if r.ReleaseDay {
		var err error
		if e.excludeNewer, err = releaseDayEnd(uploaded); err != nil {
			return record{}, err
		}
	}
	o, err := e.fill(ctx)
	if ReasonFor(err) == Unpublished && o.missingProject() != project(r.Package) {
		err = MissingDependency.wrap(err)
	}
	if err != nil {
		return record{}, err
	}
	installed, own, err := readDistributions(dir, project(r.Package))
	if err != nil {
		return record{}, err
	}
	if installed.Version == "" {
		return record{}, fmt.Errorf("uv did not install %s", r.Package)
	}
	installed.Interpreter, installed.Built = e.interpreter, e.built
	installed.Release = newRelease(installed.Release.Repository, uploaded, cmp.Or(o.yanked(r.Package), installed.Release.Deprecated))
	if r.Precompile {
		e.precompile(ctx, project(r.Package), cmp.Or(r.Module, pickModule(own.runnableModules(), r.Package)))
	}
	return installed, ctx.Err()
}

// prepare follows uvx, and takes the program named after the package even if a
// dependency supplies it. A package with no program is started by its __main__ module.
func (pypi) prepare(p *Package, installed record, r Request) error {
	_, programs := venvLayout()
	p.Path = []string{filepath.Join(p.Dir, programs)}
	if r.Module != "" {
		p.Program, p.Args = venvPython(p.Dir), []string{"-m", r.Module}
		return nil
	}
	if r.Bin == "python" || r.Bin == "python3" {
		p.Program = venvPython(p.Dir)
		return nil
	}
	name, others, err := pickProgram(installed.Programs, project(r.Package), r.Bin)
	p.Program, p.OtherPrograms = filepath.Join(p.Dir, installed.Programs[name]), others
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
	if ReasonFor(err) != NotAServer {
		return err
	}
	_, own, readErr := readDistributions(p.Dir, project(r.Package))
	modules := own.runnableModules()
	if module := pickModule(modules, r.Package); module != "" {
		p.Program, p.Args = venvPython(p.Dir), []string{"-m", module}
		return nil
	}
	if len(modules) > 0 {
		return NoProgram.errorf("%s has no program; set module to one of: %s", r.Package, listPrograms(modules))
	}
	return cmp.Or(readErr, err)
}

// pickModule chooses among a package's runnable modules as pickProgram does among
// programs. It returns nothing if their names do not show which is the server.
func pickModule(modules []string, pkg string) string {
	byName := map[string]string{}
	for _, module := range modules {
		byName[project(module)] = module
	}
	name, _, _ := pickProgram(byName, project(pkg), "")
	return byName[name]
}
