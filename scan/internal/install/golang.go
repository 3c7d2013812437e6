package install

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	goversion "go/version"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/Masterminds/semver/v3"
	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// golang builds programs with go install. Without cgo, a build runs nothing that a module supplies.
type golang struct{}

func (golang) check(r *Request) (exact bool, err error) {
	host, _, _ := strings.Cut(r.Package, "/")
	if module.CheckImportPath(r.Package) != nil || !strings.Contains(strings.Trim(host, "."), ".") || strings.Contains(r.Package, "...") {
		return false, fmt.Errorf("%s is not the path of a Go program", quote(r.Package))
	}
	if r.Version == "" || r.Version == "latest" {
		return false, nil
	}
	version, err := semver.StrictNewVersion(strings.TrimPrefix(r.Version, "v"))
	if err != nil {
		return false, fmt.Errorf("%s is not a version", quote(r.Version))
	}
	r.Version = "v" + version.String()
	return true, nil
}

// goModule is an answer of go list -m.
type goModule struct {
	Path, Version, Deprecated string
	// GoMod is the path of the module's downloaded go.mod.
	GoMod               string
	Versions, Retracted []string
	Time                time.Time
	Origin              struct{ URL string }
	Error               *struct{ Err string }
}

// list asks for each module path in turn, and returns the first that exists at the version.
func (g golang) list(ctx context.Context, w workDir, paths []string, version string, flags ...string) (goModule, error) {
	args := append([]string{"list", "-m", "-e", "-json"}, flags...)
	var first error
	for _, path := range paths {
		o, err := g.run(ctx, w, w.dir, append(slices.Clip(args), "--", path+"@"+version)...)
		if err != nil {
			return goModule{}, err
		}
		var m goModule
		if err := json.NewDecoder(bytes.NewReader(o.stdout)).Decode(&m); err != nil {
			return goModule{}, fmt.Errorf("reading the answer of go list: %w", err)
		}
		if m.Error == nil {
			return m, nil
		}
		first = cmp.Or(first, goError(outcome{log: m.Error.Err}, w))
	}
	return goModule{}, first
}

// enclosingPaths lists the modules that a package could be in, innermost first.
func enclosingPaths(pkg string) []string {
	paths := []string{pkg}
	for parent := path.Dir(pkg); parent != "."; parent = path.Dir(parent) {
		paths = append(paths, parent)
	}
	return paths
}

// resolve returns the latest release. If that needs a newer Go than the user's settings allow,
// and the entry did not ask for "latest" by name, it returns the newest release that the
// installed Go can build.
func (g golang) resolve(ctx context.Context, w workDir, r Request) (resolution, error) {
	const maxTried = 10
	latest, err := g.list(ctx, w, enclosingPaths(r.Package), "latest", "-versions")
	if err != nil || r.Version == "latest" {
		return resolution{version: latest.Version}, err
	}
	have := g.onlyToolchain(ctx, w)
	if have == "" || goversion.Compare(latest.needs(), have) <= 0 {
		return resolution{version: latest.Version}, nil
	}
	for _, version := range slices.Backward(newestStable(parseVersions(latest.Versions), maxTried)) {
		if m, err := g.list(ctx, w, []string{latest.Path}, version); err == nil && goversion.Compare(m.needs(), have) <= 0 {
			return resolution{version, fmt.Sprintf("%s needs %s and this machine is held to %s, so %s is surveyed", latest.Version, latest.needs(), have, version)}, nil
		}
	}
	return resolution{version: latest.Version}, ctx.Err()
}

// needs returns the oldest Go that can build the module, such as "go1.22".
func (m goModule) needs() string {
	data, _ := os.ReadFile(m.GoMod)
	if file, err := modfile.ParseLax(m.GoMod, data, nil); err == nil && file.Go != nil {
		return "go" + file.Go.Version
	}
	return ""
}

// onlyToolchain returns the installed version of Go if the user's settings forbid switching to
// another. Otherwise it returns nothing.
func (g golang) onlyToolchain(ctx context.Context, w workDir) string {
	o, _ := g.run(ctx, w, w.dir, "env", "GOTOOLCHAIN", "GOVERSION")
	setting, version, _ := strings.Cut(string(o.stdout), "\n")
	if strings.Contains(setting, "auto") || !goversion.IsValid(firstWord(version)) {
		return ""
	}
	return firstWord(version)
}

func (g golang) versions(ctx context.Context, w workDir, r Request, n int) ([]string, error) {
	m, err := g.list(ctx, w, enclosingPaths(r.Package), "latest", "-versions")
	return newestStable(parseVersions(m.Versions), n), err
}

func (g golang) install(ctx context.Context, w workDir, dir string, r Request) (record, error) {
	// Leaving out debugging information saves time in the compiler and a third of the program's size.
	if _, err := g.run(ctx, w, dir, "install", "-trimpath", "-gcflags=all=-dwarf=false", "-ldflags=-s -w", "--", r.Package+"@"+r.Version); err != nil {
		return record{}, err
	}
	built, _ := os.ReadDir(filepath.Join(dir, "bin"))
	if len(built) != 1 {
		return record{}, NoProgram.errorf("%s has no program to run", r.Package)
	}
	program := "bin/" + built[0].Name()
	info, err := buildinfo.ReadFile(filepath.Join(dir, program))
	if err != nil {
		return record{}, err
	}
	hash := sha256.New()
	for _, m := range append(info.Deps, &info.Main) {
		fmt.Fprintf(hash, "%q %q %q\n", m.Path, m.Version, m.Sum)
	}
	// An error is ignored here, because missing metadata should not fail an install.
	m, _ := g.list(ctx, w, []string{info.Main.Path}, r.Version, "-u", "-retracted")
	if len(m.Retracted) > 0 {
		m.Deprecated = "Retracted: " + strings.Join(m.Retracted, "; ")
	}
	return record{
		Version: r.Version, TreeHash: fmt.Sprintf("sha256:%x", hash.Sum(nil)), Programs: map[string]string{built[0].Name(): program},
		Release: newRelease(cmp.Or(m.Origin.URL, forgeRepository(info.Main.Path)), m.Time, m.Deprecated),
	}, nil
}

func (golang) prepare(p *Package, installed record, r Request) error {
	name, _, err := pickProgram(installed.Programs, r.Package, "")
	p.Program = filepath.Join(p.Dir, installed.Programs[name])
	return err
}

// run runs the go command in dir. It keeps the user's proxy, checksum and toolchain settings,
// and replaces those that would change what is built or where it goes.
func (golang) run(ctx context.Context, w workDir, dir string, args ...string) (outcome, error) {
	// Without a go.mod here, Go would use one from a folder above the cache, and that could
	// name a toolchain.
	if err := ensureFile(filepath.Join(dir, "go.mod"), "module install\n"); err != nil {
		return outcome{}, err
	}
	o, err := run(ctx, dir, map[string]string{
		"CGO_ENABLED": "0", "GO111MODULE": "on", "GOWORK": "off", "GOFLAGS": "-modcacherw", "GOOS": runtime.GOOS, "GOARCH": runtime.GOARCH,
		"GOBIN": filepath.Join(dir, "bin"), "GOTMPDIR": w.dir, "GOCACHE": filepath.Join(w.dir, "go-build"), "GOMODCACHE": filepath.Join(w.dir, "go-modules"),
	}, 0, "go", args...)
	if err != nil || !o.failed() {
		return o, err
	}
	return o, goError(o, w)
}

// goNotice matches the lines of Go's log that report no failure. Some of them quote the
// module's author.
var goNotice = text.LazyRegexp(`^go: (downloading |warning: |module \S+ is deprecated)`)

// goError finds the reason for a failure in the go command's log. It has to match words,
// because Go gives no error codes.
func goError(o outcome, w workDir) error {
	var complaint []string
	for line := range strings.Lines(o.log) {
		// A full disk ends the scan. So that a module cannot fake one, the line must name our
		// randomly named folder.
		if line = strings.TrimSpace(line); strings.Contains(line, w.dir) && strings.HasSuffix(line, syscall.ENOSPC.Error()) {
			return fmt.Errorf("go failed: %w", syscall.ENOSPC)
		}
		if !goNotice().MatchString(line) {
			complaint = append(complaint, strings.TrimPrefix(line, "go: "))
		}
	}
	o.log = "\n" + strings.Join(complaint, "\n")
	var reason Reason
	switch {
	case o.mentions(syscall.ENOSPC.Error()):
		// The disk may really be full, so the package is not blamed.
	case o.mentions("\n# "):
		// This is the heading of the compiler's messages. They quote the module's source, so
		// no later case may match them.
		reason = NeedsBuild
	case o.mentions("is not a main package"):
		reason = NoProgram
	case o.mentions("checksum mismatch"):
		reason = Checksum
	case o.mentions("requires go >=", "toolchain not available"):
		reason = NoRuntime
	case o.mentions("build constraints exclude all Go files", "requires cgo", "replace directives"):
		reason = NeedsBuild
	case o.mentions("does not contain package"):
		reason = NotFound
	case o.mentions("404 Not Found", "410 Gone", "unknown revision", "no matching versions"):
		reason = Unpublished
	case o.mentions("401 Unauthorized", "403 Forbidden"):
		reason = Denied
	case o.mentions("dial tcp", "i/o timeout"):
		reason = Unreachable
	}
	return reason.wrap(failure("go", o, complaint))
}
