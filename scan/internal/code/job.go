package code

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/code/syntax"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/install"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// timeLimit bounds the reading of one server's code.
const timeLimit = 2 * time.Minute

// Skipped returns the record of a server whose code was not read.
func Skipped(why string) *manifest.Code {
	return &manifest.Code{FormatVersion: manifest.CodeFormatVersion, Revision: Revision, Skipped: why}
}

// Job reads the code behind the tools that a launched server listed. pkg is nil for a command.
// It always returns a record. An error means that another attempt might do better.
func Job(ctx context.Context, j *resolve.Job, pkg *install.Package, tools []manifest.Tool) (*manifest.Code, error) {
	if !slices.ContainsFunc(tools, lowersRisk) {
		return Skipped("no tool has hints that lower risk"), nil
	}
	where, found := locate(j, pkg)
	if !found {
		return Skipped("the server is not a JavaScript, TypeScript or Python program whose folder is known"), nil
	}
	root, err := os.OpenRoot(where.folder)
	if err != nil {
		return Skipped("the server's folder cannot be opened"), err
	}
	defer root.Close()
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	python := &interpreter{spec: sandbox.Spec{Program: cmp.Or(where.python, "python3"), Args: syntax.PythonArgs(), Mode: j.Sandbox, Stderr: io.Discard}}
	defer python.close()

	source := where.source(root.FS())
	source.Mask = j.Scrubber().Published
	source.ParsePython = func(path, text string) (*syntax.File, error) { return python.parse(ctx, path, text) }
	code, err := Read(ctx, source, tools)
	if err == nil && j.Kind == corpus.NPM && !foundAny(code) {
		code, err = readWrapped(ctx, filepath.Join(pkg.Dir, "node_modules"), j.Package, source, tools, code)
	}
	if err != nil {
		why := fmt.Sprintf("reading the code took more than %v", timeLimit)
		return Skipped(why), errors.New(why)
	}
	return code, python.err
}

// An interpreter runs Python's parser in the sandbox. It is started when it is first needed.
type interpreter struct {
	spec    sandbox.Spec
	process *sandbox.Process
	// err says why the interpreter could not be started.
	err error
}

func (in *interpreter) parse(ctx context.Context, path, text string) (*syntax.File, error) {
	if in.process == nil && in.err == nil {
		in.process, in.err = sandbox.Start(ctx, in.spec)
	}
	if in.err != nil {
		return nil, errors.New("no Python interpreter could be started to parse it")
	}
	file, err := syntax.Python(in.process.Stdin, in.process.Stdout, path, text)
	if errors.Is(err, syntax.ErrParserStopped) {
		in.close() // The next file gets a new interpreter.
	}
	return file, err
}

func (in *interpreter) close() {
	if in.process != nil {
		_ = in.process.Close()
		in.process = nil
	}
}
