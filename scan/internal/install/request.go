package install

import (
	"context"
	"net/http"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Request names a package to install.
type Request struct {
	Kind    corpus.Kind
	Package string
	// Version is an exact version, a tag or a range. If it is empty, the release is the one
	// that npx, uvx or the like would pick when given only the name.
	Version string
	// Bin picks among the package's programs.
	Bin string
	// With lists further PyPI requirements, and Python chooses the interpreter,
	// as uvx's options of those names do. Module is run in place of a program.
	With           []string
	Python, Module string
	// MaxBytes limits the size of this install. Zero means DefaultInstallBytes.
	MaxBytes int64
	// ReleaseDay leaves out every dependency that was uploaded more than a day
	// after the package itself. It applies to npm and PyPI.
	ReleaseDay bool
	// Build allows source-only PyPI releases and npm's native addons to be built,
	// which happens in the full sandbox with no network.
	Build bool
	// Precompile allows a Python package to be imported once, in the full sandbox
	// with no network, so that its launches find compiled bytecode.
	Precompile bool
	// Bundle is a bundle's path or URL. SHA256 pins a bundle or an image.
	Bundle, SHA256 string
	// Client fetches bundles and images.
	Client *http.Client

	// Args and Env are the arguments and variables that the corpus entry gives.
	Args []string
	Env  map[string]string
	// Home is the value of ${HOME}, ${DESKTOP} and the like in a bundle's manifest.
	Home string
	// Placeholder makes up a value for a setting that a bundle requires. If it is nil, such a
	// setting causes an UnsetError.
	Placeholder func(name string) string

	// Starting, if set, is called when the cache lacks the package and its install begins.
	Starting func()
}

// Package is an installed package, and how to launch it.
type Package struct {
	Version string
	// TreeHash identifies the resolved dependency tree, wherever it is installed.
	TreeHash string
	// Copy is a random name that differs for each install, even of the same tree.
	Copy     string
	Metadata manifest.Release
	// Installed gives its SDK and its size.
	Installed manifest.Installed
	// Note says why a newer release was passed over, if one was.
	Note string
	// LaunchesUnpinned says that a bundle starts a registry's package without naming an exact
	// version, so the server can change while the bundle stays the same.
	LaunchesUnpinned bool
	// Cached says that this call installed nothing.
	Cached bool
	// Built says that part of the install was built from source. Buildable says
	// that it holds native addons which Request.Build would build.
	Built, Buildable bool
	// OtherPrograms are the values of Request.Bin that could also start the
	// server, the likeliest first. It is empty if the request chose a program.
	OtherPrograms []string

	Dir     string
	Program string
	// Args end with the entry's arguments. A variable that the entry sets overrides the one in
	// Env.
	Args []string
	Env  map[string]string
	// Cwd is the folder in which the package must start. It is empty if any folder will do.
	Cwd string
	// Visible are the folders that the program must be able to read, and Path those that go first on its PATH.
	Visible, Path []string
	// Interpreter is the Python outside the cache from which the package's virtual environment
	// was made, if there is one. Unlike the environment's own Python, it loads nothing from
	// the install.
	Interpreter string
	// Root is the folder of an unpacked image. If it is set, Program and Cwd are paths inside
	// the image.
	Root string
	// Placeholders names the settings of a bundle that got a made-up value. Secrets holds the
	// values of the settings that the bundle marks as sensitive.
	Placeholders, Secrets []string

	release func()
	damaged func() bool
	misfit  func(context.Context) string
}

// Release allows the package to be evicted from the cache. Until it is called, no scanner
// evicts the package. It may be called more than once.
func (p *Package) Release() {
	if p.release != nil {
		p.release()
	}
}

// DiscardIfDamaged reports whether the install has lost files. If it has, the next Install
// starts afresh. The check walks the whole tree.
func (p *Package) DiscardIfDamaged() bool { return p.damaged != nil && p.damaged() }

// Misfit describes a runtime that the package asks for and this machine lacks. It returns
// nothing if there is none.
func (p *Package) Misfit(ctx context.Context) string {
	if p.misfit == nil {
		return ""
	}
	return p.misfit(ctx)
}
