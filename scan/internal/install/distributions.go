package install

import (
	"bufio"
	"bytes"
	"cmp"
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
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// venvLayout gives a pattern for the environment's packages, and its folder of programs.
func venvLayout() (packages, programs string) {
	if runtime.GOOS == "windows" {
		return "venv/Lib/site-packages", "venv/Scripts"
	}
	return "venv/lib/*/site-packages", "venv/bin"
}

// venvPython is the interpreter of the environment in dir.
func venvPython(dir string) string {
	_, programs := venvLayout()
	return filepath.Join(dir, programs, "python")
}

// A distribution is the files of one installed project.
type distribution struct {
	// folder is the environment's folder of packages, and files are slash paths from there.
	folder string
	files  []string
}

// readDistributions describes the environment in dir from its RECORD files, which
// list each installed file with its hash. The version, programs and files are
// those of the named project.
func readDistributions(dir, name string) (r record, own distribution, err error) {
	packages, programs := venvLayout()
	tree := os.DirFS(dir)
	lists, err := fs.Glob(tree, packages+"/*.dist-info/RECORD")
	if err != nil {
		return r, own, err
	}
	hash := sha256.New()
	r.Programs = map[string]string{}
	for _, list := range lists {
		data, err := fs.ReadFile(tree, list)
		if err != nil {
			return r, own, err
		}
		reader := csv.NewReader(bytes.NewReader(data))
		reader.FieldsPerRecord = 3
		rows, err := reader.ReadAll()
		if err != nil {
			return r, own, fmt.Errorf("reading %s: %w", text.Line(list), err)
		}
		site, info := path.Split(path.Dir(list))
		if written, version, _ := strings.Cut(strings.TrimSuffix(info, ".dist-info"), "-"); project(written) == name {
			metadata, _ := readInside(dir, path.Join(site, info, "METADATA"))
			r.Version, r.Release, own.folder = version, readCoreMetadata(metadata), filepath.Join(dir, site)
			for _, row := range rows {
				own.files = append(own.files, row[0])
				if file := path.Join(site, row[0]); path.Dir(file) == programs && fileInside(dir, file) {
					r.Programs[strings.TrimSuffix(path.Base(file), ".exe")] = file
				}
			}
		}
		fmt.Fprintf(hash, "%q\n", info)
		for _, row := range slices.SortedFunc(slices.Values(rows), slices.Compare) {
			// Programs and metadata files are left out of the hash, because uv writes some of
			// them itself.
			if path.Dir(path.Join(site, row[0])) != programs && path.Dir(row[0]) != info {
				fmt.Fprintf(hash, "%q %q\n", row[0], row[1])
			}
		}
	}
	r.TreeHash = fmt.Sprintf("sha256:%x", hash.Sum(nil))
	return r, own, nil
}

// PythonFiles returns the folder that holds an installed PyPI project, the project's own Python
// files within that folder, and the package's Interpreter.
func (p *Package) PythonFiles(name string) (folder string, files []string, python string) {
	_, own, _ := readDistributions(p.Dir, project(name))
	return own.folder, slices.DeleteFunc(own.files, func(file string) bool { return path.Ext(file) != ".py" || !fs.ValidPath(file) }), p.Interpreter
}

// runnableModules returns the modules that "python -m" can start. These are the packages that
// have a __main__.py. If there are none, they are the modules that are named like a server and
// that check whether they are run as __main__.
func (d distribution) runnableModules() []string {
	var packages, modules []string
	for _, file := range slices.Sorted(slices.Values(d.files)) {
		stem, isPython := strings.CutSuffix(file, ".py")
		module := strings.ReplaceAll(stem, "/", ".")
		if !isPython || !moduleName().MatchString(module) {
			continue
		}
		if pkg, isMain := strings.CutSuffix(module, ".__main__"); isMain {
			packages = append(packages, pkg)
		} else if name := path.Base(stem); name == "main" || serverLikeness(name, "") > 0 {
			if code, _ := readInside(d.folder, file); bytes.Contains(code, []byte("__main__")) {
				modules = append(modules, module)
			}
		}
	}
	if len(packages) > 0 {
		return packages
	}
	return modules
}

// readCoreMetadata reads the headers of a wheel's METADATA file.
func readCoreMetadata(data []byte) manifest.Release {
	var source, homepage, inactive string
	for lines := bufio.NewScanner(bytes.NewReader(data)); lines.Scan() && lines.Text() != ""; {
		switch header, value, _ := strings.Cut(lines.Text(), ": "); strings.ToLower(header) {
		case "project-url":
			label, address, _ := strings.Cut(value, ",")
			address = strings.TrimSpace(address)
			if slices.Contains([]string{"source", "source code", "source-code", "sourcecode", "repository", "code", "github"}, strings.ToLower(label)) {
				source = cmp.Or(source, address)
			} else if !strings.Contains(address, "/sponsors/") {
				homepage = cmp.Or(homepage, forgeRepository(address))
			}
		case "home-page":
			homepage = cmp.Or(homepage, forgeRepository(value))
		case "classifier":
			if value == "Development Status :: 7 - Inactive" {
				inactive = value
			}
		}
	}
	return newRelease(cmp.Or(source, homepage), time.Time{}, inactive)
}
