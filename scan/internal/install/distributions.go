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

// readDistributions describes the environment in dir from its RECORD files, which
// list each installed file with its hash. The version, programs and modules are
// those of the named project. The modules are the ones that "python -m" can start.
func readDistributions(dir, name string) (r record, modules []string, err error) {
	packages, programs := venvLayout()
	tree := os.DirFS(dir)
	lists, err := fs.Glob(tree, packages+"/*.dist-info/RECORD")
	if err != nil {
		return r, nil, err
	}
	hash := sha256.New()
	r.Programs = map[string]string{}
	for _, list := range lists {
		data, err := fs.ReadFile(tree, list)
		if err != nil {
			return r, nil, err
		}
		reader := csv.NewReader(strings.NewReader(string(data)))
		reader.FieldsPerRecord = 3
		rows, err := reader.ReadAll()
		if err != nil {
			return r, nil, fmt.Errorf("reading %s: %w", text.Line(list), err)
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
		var ownFiles []string
		for _, row := range rows {
			if own {
				ownFiles = append(ownFiles, row[0])
			}
			switch file := path.Join(path.Dir(path.Dir(list)), row[0]); {
			case path.Dir(file) == programs:
				if own && fileInside(dir, file) {
					r.Programs[strings.TrimSuffix(path.Base(file), ".exe")] = file
				}
			case path.Dir(row[0]) != info:
				// Programs and metadata files are left out of the hash, because uv writes some
				// of them itself.
				fmt.Fprintf(hash, "%q %q\n", row[0], row[1])
			}
		}
		modules = append(modules, runnableModules(dir, path.Dir(path.Dir(list)), ownFiles)...)
	}
	r.TreeHash = fmt.Sprintf("sha256:%x", hash.Sum(nil))
	return r, modules, nil
}

// runnableModules returns the packages among a project's files that have a __main__.py.
// If there are none, it returns the modules that are named like a server and that
// check whether they are run as __main__. The files are relative to the folder site in dir.
func runnableModules(dir, site string, files []string) []string {
	var packages, modules []string
	for _, file := range files {
		stem, isPython := strings.CutSuffix(file, ".py")
		module := strings.ReplaceAll(stem, "/", ".")
		if !isPython || !moduleName().MatchString(module) {
			continue
		}
		if pkg, isMain := strings.CutSuffix(module, ".__main__"); isMain {
			packages = append(packages, pkg)
		} else if name := path.Base(stem); name == "main" || serverLikeness(name, "") > 0 {
			if code, _ := readInside(dir, path.Join(site, file)); bytes.Contains(code, []byte("__main__")) {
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
