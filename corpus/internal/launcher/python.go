package launcher

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

var (
	pypiRange     = text.LazyRegexp(`^(?:(?:[<>]=?|[=!~]=)v?\d[\w.!*+-]*,?)+$`)
	twoWords      = text.LazyRegexp(`\w\s+\w`)
	pythonRequest = text.LazyRegexp(`^(?:c?python[@-]?)?(3(?:\.\d+){0,2}t?|(?:(?:[<>]=?|[=!~]=)\d+(?:\.[\d*]+){0,2},?)+)$`)
	interpreter   = text.LazyRegexp(`^python(?:3(?:\.\d+)?)?$`)
	moduleName    = text.LazyRegexp(`^[A-Za-z_]\w*(?:\.\w+)*$`)
)

// Requirement returns a PyPI requirement in the form that uv takes, such as
// "mcp[cli]<2". It reports false for anything but a name with optional extras
// and versions, so the result is never an option, a path or an address.
func Requirement(written string) (string, bool) {
	p := Package{Registry: PyPI}
	written = strings.TrimSpace(written)
	switch {
	case localPath().MatchString(written), twoWords().MatchString(written), !p.readSpec(written):
		return "", false
	case p.Version == "" || p.Version == "latest":
		return p.Name, true
	case Exact(PyPI, p.Version):
		return p.Name + "==" + p.Version, true
	}
	return p.Name + p.Version, pypiRange().MatchString(p.Version)
}

// requirements reads the value of uvx's --with. Commas separate requirements
// there, but also one requirement's extras and the bounds of its version.
func requirements(list string) ([]string, bool) {
	var found []string
	for _, piece := range strings.Split(list, ",") {
		last := len(found) - 1
		inExtras := last >= 0 && strings.Count(found[last], "[") > strings.Count(found[last], "]")
		if inExtras || last >= 0 && strings.IndexAny(strings.TrimSpace(piece), "<>=!~") == 0 {
			found[last] += "," + piece
		} else {
			found = append(found, piece)
		}
	}
	for i, written := range found {
		var ok bool
		if found[i], ok = Requirement(written); !ok {
			return nil, false
		}
	}
	return found, true
}

// PythonVersion returns the version, such as "3.13", or the range, such as
// ">=3.11", in a request for an interpreter. It reports false for a path.
func PythonVersion(written string) (string, bool) {
	m := pythonRequest().FindStringSubmatch(strings.ReplaceAll(written, " ", ""))
	if m == nil {
		return "", false
	}
	return m[1], true
}

// ProjectFolder returns the folder that a "uv run" command names with --directory
// or --project. It is empty for any other command.
func ProjectFolder(command string, args []string) string {
	if Program(command) != "uv" || !slices.Contains(args, "run") {
		return ""
	}
	for i := 0; i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		switch isFolder := flag == "--directory" || flag == "--project"; {
		case isFolder && joined:
			return value
		case isFolder && i+1 < len(args):
			return args[i+1]
		case TakesValue(PyPI, args[i]), slices.Contains([]string{"--extra", "--group", "--package"}, args[i]):
			i++
		case flag != "run" && !strings.HasPrefix(flag, "-"):
			// This is the program, and what follows it is the program's.
			return ""
		}
	}
	return ""
}

// ValidModule reports whether name is a Python module's dotted name.
func ValidModule(name string) bool { return moduleName().MatchString(name) }

// Module recognises "python -m MODULE" in a program and its arguments, and
// returns the arguments that follow. The module is empty for any other program.
func Module(program string, args []string) (module string, rest []string) {
	if !interpreter().MatchString(program) {
		return "", args
	}
	rest = args
	// These options change only buffering and caching.
	for len(rest) > 0 && (rest[0] == "-u" || rest[0] == "-B") {
		rest = rest[1:]
	}
	if len(rest) < 2 || rest[0] != "-m" || !ValidModule(rest[1]) {
		return "", args
	}
	return rest[1], rest[2:]
}
