package code

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/install"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
)

// A location says where a server's own code is on disk.
type location struct {
	folder string
	// entry is the path of the file that the server starts from, if that is known.
	entry string
	// files, if set, are the only files in folder that belong to the server.
	files []string
	// ownsFolder says that all the source in folder belongs to the server.
	ownsFolder bool
	// python, if set, is the interpreter to parse Python with. It never comes from the package,
	// because it is run without the wrapper command that the corpus may set to confine the server.
	python string
}

func locate(j *resolve.Job, pkg *install.Package) (where location, found bool) {
	switch {
	case pkg == nil:
		where.entry = entryOf(j.Cwd, j.Command, j.Args)
		where.folder, where.ownsFolder = projectFolder(where.entry, j.Cwd)
		return where, where.entry != ""
	case j.Kind == corpus.PyPI:
		where.folder, where.files, where.python = pkg.PythonFiles(j.Package)
		return where, len(where.files) > 0
	case j.Kind == corpus.NPM:
		where.folder = filepath.Join(pkg.Dir, "node_modules", filepath.FromSlash(j.Package))
	case j.Kind == corpus.MCPB:
		where.folder = pkg.Cwd
	}
	where.entry, where.ownsFolder = entryOf(where.folder, pkg.Program, pkg.Args), true
	return where, where.folder != ""
}

// entryOf returns the script or the Python module that a command line starts, or nothing.
func entryOf(cwd, program string, args []string) string {
	inCwd := func(name string) string {
		if filepath.IsAbs(name) {
			return name
		}
		return filepath.Join(cwd, name)
	}
	var names []string
	if isSource(program) {
		names = append(names, inCwd(program))
	}
	for i, arg := range args {
		previous := ""
		if i > 0 {
			previous = args[i-1]
		}
		switch {
		case previous == "--directory" || previous == "--project":
			cwd = inCwd(arg)
		case previous == "-m":
			module := strings.ReplaceAll(arg, ".", "/")
			for _, name := range []string{module + ".py", module + "/__main__.py"} {
				names = append(names, inCwd(name), inCwd("src/"+name))
			}
		case previous == "-r" || previous == "--require" || previous == "--import":
			// This file is loaded ahead of the server.
		case isSource(arg):
			names = append(names, inCwd(arg))
		case !strings.HasPrefix(arg, "-") && strings.TrimSuffix(filepath.Base(program), ".exe") == "node":
			names = append(names, inCwd(arg), inCwd(arg+".js"), inCwd(arg+"/index.js"))
		}
	}
	if strings.ContainsAny(program, `/\`) && isScript(inCwd(program)) {
		names = append(names, inCwd(program))
	}
	for _, name := range names {
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			return name
		}
	}
	return ""
}

// isScript reports whether a file's first line names Node or Python as its interpreter.
func isScript(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	var start [128]byte
	n, _ := file.Read(start[:])
	line, _, _ := strings.Cut(string(start[:n]), "\n")
	return strings.HasPrefix(line, "#!") && (strings.Contains(line, "node") || strings.Contains(line, "python"))
}

// projectFolder returns the folder of a command's code. A folder without a project file may hold
// other servers too, so only the files that the starting script imports are taken from it.
func projectFolder(entry, cwd string) (folder string, isProject bool) {
	const maxLevels = 3
	home, _ := os.UserHomeDir()
	folder = filepath.Dir(entry)
	for level := 0; level < maxLevels && folder != home; level, folder = level+1, filepath.Dir(folder) {
		for _, marker := range []string{"package.json", "pyproject.toml", "setup.py"} {
			if _, err := os.Stat(filepath.Join(folder, marker)); err == nil {
				return folder, true
			}
		}
		if folder == cwd {
			break
		}
	}
	if inside, err := filepath.Rel(cwd, entry); err == nil && filepath.IsLocal(inside) {
		return cwd, false
	}
	return filepath.Dir(entry), false
}

// source describes the location for Read. folder is the opened where.folder.
func (where location) source(folder fs.FS) Source {
	source := Source{Folder: folder, Files: where.files, OnlyFiles: where.files != nil}
	// npm starts a package through a link, and the cache's own path may hold links too.
	realFolder, _ := filepath.EvalSymlinks(where.folder)
	realEntry, _ := filepath.EvalSymlinks(where.entry)
	if entry, err := filepath.Rel(realFolder, cmp.Or(realEntry, where.entry)); err == nil && where.entry != "" {
		source.Entry = filepath.ToSlash(entry)
	}
	if where.ownsFolder {
		source.Files = sourceFiles(folder)
	}
	source.Files = slices.DeleteFunc(source.Files, isTest)
	return source
}

// sourceFiles lists the source in a folder, apart from its dependencies.
func sourceFiles(folder fs.FS) (names []string) {
	const maxVisited = 20 * maxFiles
	visited := 0
	_ = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch visited++; {
		case visited > maxVisited:
			return fs.SkipAll
		case err == nil && entry.IsDir() && name != "." && holdsDependencies(entry.Name()):
			return fs.SkipDir
		case err == nil && entry.Type().IsRegular() && (isSource(name) || isTable(name)):
			names = append(names, name)
		}
		return nil
	})
	return names
}

func holdsDependencies(folder string) bool {
	return slices.Contains([]string{"node_modules", "venv", ".venv", "site-packages", ".git"}, folder)
}

// isTest reports whether a file is a test or an example. Those name tools without being their code.
func isTest(name string) bool {
	return slices.ContainsFunc([]string{"/test/", "/tests/", "/__tests__/", "/examples/", ".test.", ".spec."},
		func(mark string) bool { return strings.Contains("/"+name, mark) })
}
