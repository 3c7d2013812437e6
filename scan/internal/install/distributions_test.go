//go:build linux || darwin

package install

import (
	"os"
	"path/filepath"
	"testing"
)

// A wheel can replace any file of its environment, so only the installer's record counts.
func TestThePythonThatReadsAProjectIsNotTheProjectsOwn(t *testing.T) {
	p := &Package{Dir: t.TempDir()}
	must(t, put(venvPython(p.Dir), "a wheel's program"))
	if _, _, python := p.PythonFiles("notes"); python != "" {
		t.Errorf("with a replaced program: got %q", python)
	}
	base := filepath.Join(t.TempDir(), "python3.13")
	must(t, os.Remove(venvPython(p.Dir)))
	must(t, os.Symlink(filepath.Join(t.TempDir(), "another"), venvPython(p.Dir)))
	p.Interpreter = base
	if _, _, python := p.PythonFiles("notes"); python != base {
		t.Errorf("got %q, want %q", python, base)
	}
}
