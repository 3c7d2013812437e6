// Package sandbox starts a server with as little of the host as it needs, and
// leaves nothing of it behind.
//
// On Linux and macOS a server is started through the running binary itself, by
// way of package warden's init, so a program needs no hook to use this package.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/warden"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// These are the limits of a Spec that sets none.
const (
	DefaultProcesses    = 512
	DefaultMemoryBytes  = 2 << 30
	DefaultScratchBytes = 512 << 20
)

// Start wraps these errors.
var (
	// ErrNotFound means that the program, or its interpreter, is missing.
	ErrNotFound = errors.New("program not found")
	// ErrUnavailable means that the Spec needs the full sandbox, and would not get it.
	ErrUnavailable = errors.New("the sandbox is required, but this machine cannot give all of it")
)

// Spec says what to start and what it may see.
type Spec struct {
	// Program is looked up on the scanner's PATH, or from Dir if it has a separator.
	Program string
	Args    []string
	// Env is all that the server gets besides PATH, HOME, TMPDIR and the like.
	Env map[string]string
	// Path holds folders to put first on the server's PATH. That alone does not make them
	// readable.
	Path []string
	// Dir is the folder in which the server starts. If it is empty, that is the throwaway
	// home.
	Dir string
	// Root, if set, is the folder of an unpacked image, which the server sees in
	// place of the host's system. What the server writes there goes to its scratch
	// space. Program, Dir and the PATH in Env are then the image's, and of the host
	// only Mounts are seen. An image needs the full sandbox, whatever Mode says.
	Root string
	// Visible lists the folders of an installed package, which the server may read. No link or
	// script in them can give it access to anything more. The user's home, and any folder
	// above it, is ignored here.
	Visible []string
	// Interpreter, if set, is the program outside Visible that the package's environment links
	// to. The server may read its installation.
	Interpreter string
	// ArgPaths says that the user wrote the command. The server may then read Dir and the
	// paths that Args name.
	ArgPaths bool
	// Mounts lists paths that the server may read, even if they hold the user's home.
	Mounts  []string
	Network bool
	// Mode is auto (the default), require or off.
	Mode string
	// Wrapper is a command to put in front of the server's, in place of the sandbox.
	Wrapper []string
	// Relay says that Dial will be used.
	Relay bool
	// Seal, if set, makes this a sealed sandbox: the server starts only in the full sandbox
	// with no network, whatever Mode says, and an empty Dir means WorkFolder. Seal is
	// called before the program starts, to prepare its home and serve its network. It must
	// close the Interior.
	Seal func(Interior) error
	// Build runs a package's build step. It starts only in the full sandbox with
	// no network, whatever Mode says, and can also read the system's C headers.
	Build bool
	// Trusted runs one of the user's own tools, such as npm, and not a server. It
	// is not confined and has no default limits, but it is still killed. It gets the
	// scanner's environment with Env on top, where an empty value removes a variable.
	Trusted bool
	// WrittenBytes, unless it is zero, limits all that the program writes. Only Linux enforces it.
	WrittenBytes int64
	// Processes limits processes and threads together. For this limit and the next two, zero
	// means the default.
	Processes                 int
	MemoryBytes, ScratchBytes int64
	// Stderr is not written to once Done is closed. It must not block.
	Stderr io.Writer
}

func (s Spec) confined() bool { return s.Mode != "off" && len(s.Wrapper) == 0 && !s.Trusted }

// ofPackage reports whether a path is one that a package could have written.
func (s Spec) ofPackage(path string) bool { return !s.ArgPaths && isUnder(s.Visible, path) }

func isUnder(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(dir string) bool {
		relative, err := filepath.Rel(absolute("", dir), path)
		return err == nil && filepath.IsLocal(relative)
	})
}

type layers = warden.Layers

// A trial holds the strongest protections that work on this machine, and the reason why
// stronger ones did not.
type trial struct {
	layers   layers
	obstacle string
	// lacksProc says that the kernel refused to mount /proc in the sandbox.
	lacksProc bool
}

// thisMachine returns the protections that work on this machine. It returns none while the
// scanner is out of files or processes.
func thisMachine() trial {
	found, _ := machine()
	return found
}

func layersFor(s Spec) (layers, error) {
	if !s.confined() {
		return layers{}, nil
	}
	found, err := machine()
	if s.Network {
		found.layers.Namespaces &^= warden.NetworkNamespace
	}
	return found.layers, err
}

// Probe reports the isolation that this machine can give. The answer is found once and
// remembered, unless the scanner was out of files or processes at the time.
func Probe() manifest.Isolation { return isolation(thisMachine().layers, Spec{}) }

// Obstacle says in a phrase why Probe's level is not full, and is empty if it is.
func Obstacle() string {
	if Probe().Level == "full" {
		return ""
	}
	return thisMachine().obstacle
}

// LacksProc reports whether servers get an empty /proc. That happens inside a
// container that masks parts of its own, and it stops Java and some Node.js calls.
func LacksProc() bool { return thisMachine().lacksProc }

// Port returns a port for the server to listen on. In a private network it is
// always the same, so that a server which quotes it does not seem to change.
func Port(s Spec) (int, error) {
	// This port is below the range from which the kernel picks the ports of outgoing
	// connections.
	const fixed = 18080
	if l, err := layersFor(s); err != nil || l.PrivateNetwork() {
		return fixed, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, fmt.Errorf("finding a free port: %w", err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}

// Start launches the server, which is killed when ctx ends. The caller must
// Close it in any case.
func Start(ctx context.Context, s Spec) (*Process, error) {
	l, err := layersFor(s)
	if err != nil {
		return nil, err
	}
	return start(ctx, s, l)
}

func start(ctx context.Context, s Spec, l layers) (*Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s, err := s.complete()
	if err != nil {
		return nil, err
	}
	if err := meetMode(s, isolation(l, s), func() string { return thisMachine().obstacle }); err != nil {
		return nil, err
	}
	cmd, err := locate(ctx, s)
	if err != nil {
		return nil, err
	}
	p, theirs, err := newProcess()
	if err != nil {
		return nil, err
	}
	err = p.launch(ctx, s, cmd, l, theirs)
	closeAll(theirs[:]...)
	if err != nil {
		p.closeStreams()
		return nil, err
	}
	p.watch(ctx, s.Stderr)
	return p, nil
}

// complete checks a Spec and fills in its defaults.
func (s Spec) complete() (Spec, error) {
	if !slices.Contains([]string{"", "auto", "require", "off"}, s.Mode) {
		return s, fmt.Errorf("sandbox mode %q is not auto, require or off", s.Mode)
	}
	for name, value := range s.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return s, fmt.Errorf("variable %q cannot be passed to a program", name)
		}
	}
	if s.Dir != "" && s.Root == "" {
		dir, err := filepath.Abs(s.Dir)
		if info, _ := os.Stat(dir); err != nil || info == nil || !info.IsDir() {
			return s, fmt.Errorf("the working folder %s does not exist", s.Dir)
		}
		s.Dir = dir
	}
	if !s.Trusted {
		s.Processes = cmp.Or(max(s.Processes, 0), DefaultProcesses)
		s.MemoryBytes = cmp.Or(max(s.MemoryBytes, 0), DefaultMemoryBytes)
		s.ScratchBytes = cmp.Or(max(s.ScratchBytes, 0), DefaultScratchBytes)
	}
	return s, nil
}

func meetMode(s Spec, have manifest.Isolation, obstacle func() string) error {
	switch {
	case s.Seal != nil && (s.Network || have.Level != "full"):
		return refusal("sealing a server in takes the full sandbox and no network")
	case s.Build && (s.Network || have.Level != "full"):
		return refusal("a build runs only in the full sandbox, with no network")
	case have.Level == "full":
		return nil
	case s.Root != "" && !s.confined():
		return refusal("an image runs only in the sandbox, so not with sandbox off or a wrapper")
	case s.Root != "":
		return refusal("an image runs only in the full sandbox, which this machine cannot give " + shortfall(have, obstacle()))
	case s.Mode == "require" && s.confined():
		return fmt.Errorf("%w %s", ErrUnavailable, shortfall(have, obstacle()))
	}
	return nil
}

func shortfall(have manifest.Isolation, obstacle string) string {
	return fmt.Sprintf("(missing: %s; %s)", strings.Join(have.Missing, ", "), obstacle)
}

// A refusal is an ErrUnavailable with a message of its own.
type refusal string

func (r refusal) Error() string { return string(r) }
func (refusal) Unwrap() error   { return ErrUnavailable }

// isolation says which protections the layers give this Spec. The level is full if none is missing.
func isolation(l layers, s Spec) manifest.Isolation {
	if len(s.Wrapper) > 0 {
		return manifest.Isolation{Level: "wrapper"}
	}
	result := manifest.Isolation{Level: "full"}
	record := func(protection string, holds bool) {
		if holds {
			result.Features = append(result.Features, protection)
		} else {
			result.Level, result.Missing = "partial", append(result.Missing, protection)
		}
	}
	// Before its third version, Landlock lets any file be truncated.
	record("files", l.Namespaces != 0 || l.Landlock >= 3)
	if !s.Network {
		record("network", l.PrivateNetwork() || l.Seccomp && !s.Relay)
	}
	record("unix-sockets", l.Seccomp || l.ScopesSockets())
	record("processes", l.Namespaces != 0)
	record("privileges", l.AsNobody || l.Any() && !hostRoot())
	record("syscalls", l.Seccomp)

	if l.Namespaces != 0 {
		result.Features = append(result.Features, "namespaces")
	}
	if l.Landlock > 0 {
		result.Features = append(result.Features, "landlock")
	}
	if l.Seccomp {
		result.Features = append(result.Features, "seccomp")
	}
	if len(result.Features) == 0 {
		result.Level = "none"
	}
	return result
}
