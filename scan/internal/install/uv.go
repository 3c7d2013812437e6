package install

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// defaultPython returns the interpreter to ask uv for. One is always named, because otherwise
// a .python-version file above the cache could choose the program that uv runs.
func defaultPython() string { return cmp.Or(os.Getenv("UV_PYTHON"), "3") }

// searchPath returns the user's PATH, followed by every Python that a version manager has
// installed. The manager's shims lead only to the selected Python, so uv would otherwise
// download versions that are already here.
func searchPath() string {
	folders := filepath.SplitList(os.Getenv("PATH"))
	for _, shims := range slices.Clone(folders) {
		if manager := filepath.Dir(shims); filepath.Base(shims) == "shims" && filepath.IsAbs(shims) {
			for _, pattern := range []string{"versions/3.*/bin", "installs/python/3.*/bin"} {
				found, _ := fs.Glob(os.DirFS(manager), pattern)
				for _, bin := range found {
					folders = append(folders, filepath.Join(manager, bin))
				}
			}
		}
	}
	return strings.Join(folders, string(filepath.ListSeparator))
}

// runUV runs uv in dir. An empty uv.toml there ends uv's search for a project's
// settings, and leaves the user's own in force.
func runUV(ctx context.Context, w workDir, dir string, args ...string) (outcome, error) {
	if err := os.WriteFile(filepath.Join(dir, "uv.toml"), nil, 0o644); err != nil {
		return outcome{}, err
	}
	// These variables would conflict with our options, or move uv or its files elsewhere.
	env := map[string]string{
		"UV_COMPILE_BYTECODE": "", "UV_NO_CACHE": "", "UV_VENV_SEED": "", "UV_WORKING_DIR": "", "UV_WORKING_DIRECTORY": "",
		"UV_PROJECT": "", "PYTHONPATH": "", "PYTHONHOME": "",
	}
	if runtime.GOOS != "windows" {
		env["PATH"] = searchPath()
	}
	// uv writes each file once, and index pages besides.
	o, err := run(ctx, dir, env, w.writeLimit(1, 32<<20), "uv", append([]string{"--color=never", "--no-progress", "--cache-dir=" + filepath.Join(w.dir, "uv")}, args...)...)
	if err != nil || !o.failed() {
		return o, err
	}
	return o, uvError(o)
}

func uvError(o outcome) error {
	var complaint []string
	for line := range strings.Lines(o.log) {
		line = strings.Trim(line, " \r\n×│├╰─▶")
		if strings.HasSuffix(line, "(os error 28)") || runtime.GOOS == "windows" && strings.HasSuffix(line, "(os error 112)") {
			return fmt.Errorf("uv failed: %w", syscall.ENOSPC)
		}
		if !strings.HasPrefix(line, "Using ") && !strings.HasPrefix(line, "warning:") {
			complaint = append(complaint, strings.TrimPrefix(line, "error: "))
		}
	}
	var reason Reason
	switch {
	case o.mentions("401 Unauthorized", "403 Forbidden"):
		reason = Denied
	case o.mentions("Hash mismatch"):
		reason = Checksum
	case o.mentions("`--require-hashes` mode", "the network was disabled", "Network connectivity is disabled"):
		reason = OwnSettings
	case o.lacksWheels():
		reason = NeedsBuild
	case o.mentions("matching platform tag"):
		reason = Platform
	case len(o.wheelPythons()) > 0:
		reason = NoRuntime
	case o.missingProject() != "":
		if reason = Unpublished; o.mentions(" depends on ") {
			reason = MissingDependency
		}
	case !o.unsatisfiable() && o.mentions("Failed to fetch", "Failed to download", "error sending request"):
		reason = Unreachable
	}
	return reason.wrap(failure("uv", o, complaint))
}

// unsatisfiable reports that the index answered and has no release that fits.
func (o outcome) unsatisfiable() bool { return o.mentions("No solution found") }

// lacksWheels reports that uv failed because a release exists only as source.
func (o outcome) lacksWheels() bool {
	return o.mentions("has no usable wheels", "have no usable wheels", "building from source is disabled")
}

// uv has no error codes, so these facts have to be read from its messages.
var (
	pythonNeeded   = text.LazyRegexp(`does not satisfy Python(>=?3[\d.]*\d(?:, ?<=?\d[\d.]*\d|, ?<\d)?)`)
	yankNotice     = text.LazyRegexp("`([^`=]+)==[^`]+` is yanked(?: \\(reason: \"(.*?)\"\\))?")
	notInIndex     = text.LazyRegexp(`([\w.-]+)\S* was not found in the package registry|there (?:is no version|are no versions) of ([\w.-]+)`)
	wheelTags      = text.LazyRegexp("with the following Python (?:ABI|implementation|version) tags?: ((?:`\\w+`(?:, )?)+)")
	filteredByDate = text.LazyRegexp("`(\\w[\\w.-]*)` was filtered by `exclude-newer`")
	cpythonTag     = text.LazyRegexp("`cp3(\\d+)`")
)

// tooNewProject names a project that has no fitting release before the date given to uv, if that is why uv failed.
func (o outcome) tooNewProject() string { return o.find(filteredByDate()) }

// neededPython is the range of interpreters that uv lacked, if that is why it failed.
func (o outcome) neededPython() string { return o.find(pythonNeeded()) }

// wheelPythons lists the versions of Python that a release has wheels for, newest
// first, if uv failed because it has none for the version in use.
func (o outcome) wheelPythons() (versions []string) {
	for _, tag := range cpythonTag().FindAllStringSubmatch(o.find(wheelTags()), -1) {
		versions = slices.Insert(versions, 0, "3."+tag[1])
	}
	return versions
}

// missingProject names the project, or the project of the release, that the index lacks.
func (o outcome) missingProject() string { return project(o.find(notInIndex())) }

// yanked returns the notice with which uv installed a yanked release of pkg.
func (o outcome) yanked(pkg string) string {
	for _, notice := range yankNotice().FindAllStringSubmatch(oneLine(o.log), -1) {
		if project(notice[1]) == project(pkg) {
			return strings.TrimSuffix("Yanked: "+notice[2], ": ")
		}
	}
	return ""
}
