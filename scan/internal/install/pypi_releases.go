package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// uv has no command that lists releases, and only uv knows the user's indexes and
// credentials. So this file learns about releases by having uv resolve requirements.

// futurePython is newer than every interpreter, so no release is passed over for needing one.
const futurePython = "3.99"

var (
	highestAvailable = text.LazyRegexp(`only [\w.-]+(?:<=|==)(` + pep440 + `) is available`)
	finalRelease     = text.LazyRegexp(`^[\d.!]+(\.post\d+)?$`)
	firstVersion     = text.LazyRegexp(`[\d.]+`)
)

// compile has uv resolve one requirement without its dependencies, among the releases that
// have a wheel for pythonVersion or a later one. An empty pythonVersion is the default Python's.
func compile(ctx context.Context, w workDir, requirement, pythonVersion string, options ...string) (outcome, error) {
	wanted, err := os.CreateTemp(w.dir, "wanted-*.in")
	if err != nil {
		return outcome{}, err
	}
	defer os.Remove(wanted.Name())
	_, err = wanted.WriteString(requirement + "\n")
	if err := errors.Join(err, wanted.Close()); err != nil {
		return outcome{}, err
	}
	if pythonVersion != "" {
		options = append(options, "--python-version="+pythonVersion)
	}
	return runUV(ctx, w, w.dir, slices.Concat([]string{"pip", "compile", "--no-build", "--no-deps", "--system",
		"--resolution=highest", "--no-header", "--no-annotate", "--python=" + defaultPython(), "--universal"},
		options, []string{filepath.Base(wanted.Name())})...)
}

// newestFor returns the highest release that meets the specifiers and has a wheel
// for pythonVersion. If there is none, the outcome says why.
func newestFor(ctx context.Context, w workDir, pkg, pythonVersion string, specifiers []string, options ...string) (string, outcome, error) {
	o, err := compile(ctx, w, project(pkg)+strings.Join(specifiers, ","), pythonVersion, options...)
	if err != nil {
		return "", o, err
	}
	for line := range strings.Lines(string(o.stdout)) {
		if rest, ok := strings.CutPrefix(line, project(pkg)+"=="); ok && pypiExact().MatchString(firstWord(rest)) {
			return firstWord(rest), o, nil
		}
	}
	return "", o, fmt.Errorf("uv named no release of %s", pkg)
}

// newestWheels returns the highest release with a wheel for pythonVersion, which may
// be empty, and the highest with a wheel for any Python. It has to ask twice, because
// futurePython rules out the wheels that are built for one version of Python.
func newestWheels(ctx context.Context, w workDir, pkg, pythonVersion string, specifiers []string, options ...string) (fitting, newest string, o outcome, err error) {
	fitting, o, err = newestFor(ctx, w, pkg, pythonVersion, specifiers, options...)
	if err != nil && !o.unsatisfiable() {
		return "", "", o, err
	}
	if fitting != "" {
		specifiers = append(slices.Clip(specifiers), ">="+fitting)
	}
	if newest, _, err := newestFor(ctx, w, pkg, futurePython, specifiers, options...); err == nil {
		return fitting, newest, o, nil
	}
	return fitting, fitting, o, err
}

// highestListed returns the highest release of all, whether or not it can be
// installed. uv names it when it is asked for one that cannot exist.
func highestListed(ctx context.Context, w workDir, pkg string) string {
	o, _ := compile(ctx, w, project(pkg)+">99999999!0", "")
	return o.find(highestAvailable())
}

// resolve returns the newest release. If no installed Python can run it and "latest" was not
// asked for by name, it returns the newest that one can run, as uvx does. The resolution has a
// note whenever a newer release is passed over.
func (pypi) resolve(ctx context.Context, w workDir, r Request) (resolution, error) {
	specifiers := strings.FieldsFunc(strings.TrimPrefix(r.Version, "latest"), func(c rune) bool { return c == ',' })
	have := installedPython(ctx, w, cmp.Or(r.Python, defaultPython()))
	fitting, newest, _, err := newestWheels(ctx, w, r.Package, have, specifiers)
	if err != nil && ReasonFor(err) != NeedsBuild && ReasonFor(err) != "" {
		return resolution{}, err
	}
	// whyNot returns uv's objection to the releases that meet the specifiers, if it has one.
	whyNot := func(specifiers ...string) outcome {
		_, o, _ := newestFor(ctx, w, r.Package, have, specifiers, "--prerelease=disallow")
		return o
	}
	var note string
	if highest := highestListed(ctx, w, r.Package); highest != "" && highest != newest {
		wanted := slices.Concat(specifiers, []string{"==" + highest})
		eligible := finalRelease().MatchString(highest) || newest == ""
		if o := whyNot(wanted...); eligible && (o.lacksWheels() || o.neededPython() != "") {
			newest, err = highest, nil
		} else if newest != "" && whyNot(append(slices.Clip(specifiers), ">"+newest)...).lacksWheels() {
			note = fmt.Sprintf("a later release exists only as source, so %s is surveyed", newest)
		}
	}
	if err != nil {
		return resolution{}, err
	}
	if r.Version != "latest" && fitting != "" && fitting != newest {
		needed := whyNot("==" + newest).neededPython()
		if needed != "" && (r.Python != "" || installedPython(ctx, w, needed) == "") {
			return resolution{fitting, fmt.Sprintf("%s needs Python %s and this machine has %s, so %s is surveyed, as uvx would choose", newest, needed, have, fitting)}, nil
		}
	}
	return resolution{newest, note}, ctx.Err()
}

// installedPython returns the version of an interpreter that meets the request, if there is one.
func installedPython(ctx context.Context, w workDir, request string) string {
	o, err := runUV(ctx, w, w.dir, "python", "find", "--no-project", "--system", "--show-version", "--", request)
	if err != nil {
		return ""
	}
	return firstWord(string(o.stdout))
}

// versions resolves again and again, each time without the releases found so far.
func (pypi) versions(ctx context.Context, w workDir, r Request, n int) ([]string, error) {
	var found, excluded []string
	for len(found) < n {
		_, version, o, err := newestWheels(ctx, w, r.Package, "", excluded, "--prerelease=disallow")
		if err != nil && len(found) > 0 && o.unsatisfiable() || slices.Contains(found, version) {
			break
		}
		if err != nil {
			return nil, err
		}
		found, excluded = append(found, version), append(excluded, "!="+version)
	}
	slices.Reverse(found)
	return found, nil
}

// uploaded returns when a release's first wheel reached the index, or zero if the index does not say.
func (pypi) uploaded(ctx context.Context, w workDir, pkg, version string) (first time.Time) {
	const format = "--format=pylock.toml"
	o, err := compile(ctx, w, project(pkg)+"=="+version, "", format)
	if needed := o.neededPython(); needed != "" {
		o, err = compile(ctx, w, project(pkg)+"=="+version, firstVersion().FindString(needed), format)
	}
	var lock struct {
		Packages []struct {
			Wheels []struct {
				Uploaded time.Time `toml:"upload-time"`
			}
		}
	}
	if err != nil || toml.Unmarshal(o.stdout, &lock) != nil || len(lock.Packages) == 0 {
		return first
	}
	for _, wheel := range lock.Packages[0].Wheels {
		if first.IsZero() || wheel.Uploaded.Before(first) {
			first = wheel.Uploaded
		}
	}
	return first
}
