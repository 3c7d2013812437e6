package corpus

import (
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/launcher"
)

// This file reads the keys that only a PyPI entry has. Their values are passed
// to uv and to Python, so none may be an option, a path or an address.

func (v value) requirement() string {
	written, ok := v.word()
	requirement, valid := launcher.Requirement(written)
	if ok && !valid {
		v.fail(`is not a requirement; write a package's name with any versions, one an item, as in ["mcp<2", "httpx"]`)
	}
	return requirement
}

func (v value) pythonVersion() string {
	written, ok := v.word()
	version, valid := launcher.PythonVersion(written)
	if ok && !valid {
		v.fail(`is not a version of Python; write one such as "3.13" or ">=3.11"`)
	}
	return version
}

func (v value) module() string {
	name, ok := v.word()
	if ok && !launcher.ValidModule(name) {
		v.fail(`is not a module's name; write what "python -m" takes, such as "ledger.server"`)
	}
	return name
}

// resolvePython applies the Python version and any "python -m MODULE" from a PyPI entry's
// command line to e. It leaves d, the entry as written, unchanged, because the corpus's hash
// is computed from d.
func (r *resolver) resolvePython(d *draft, e *Entry) {
	if d.launcherPython != "" {
		e.Python = d.launcherPython
	}
	if d.Bin != "" && d.Module != "" {
		r.fail("module", "cannot stand beside bin; keep one of the two")
	} else if module, args := launcher.Module(e.Bin, e.Args); module != "" {
		e.Bin, e.Module, e.Args = "", module, args
	}
}
