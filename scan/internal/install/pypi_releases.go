package install

import (
	"bufio"
	"bytes"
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

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// anyPython is newer than every interpreter, so no release is passed over for needing one.
const anyPython = "3.99"

var (
	// uv gives these two facts only in words.
	pythonNeeded = lazyRegexp(`does not satisfy Python(>=?3[\d.]*\d(?:, ?<=?\d[\d.]*\d|, ?<\d)?)`)
	yankNotice   = lazyRegexp("`([^`=]+)==[^`]+` is yanked(?: \\(reason: \"(.*?)\"\\))?")
)

// neededPython is the range of interpreters for want of which uv failed, if it did.
func (o outcome) neededPython() string {
	if needed := pythonNeeded().FindStringSubmatch(oneLine(o.log)); needed != nil {
		return needed[1]
	}
	return ""
}

// compile has uv resolve one requirement, without its dependencies, for a version of Python.
func (p pypi) compile(ctx context.Context, w workplace, requirement, pythonVersion string, options ...string) (outcome, error) {
	wanted, err := os.CreateTemp(w.dir, "wanted-*.in")
	if err != nil {
		return outcome{}, err
	}
	defer os.Remove(wanted.Name())
	_, err = wanted.WriteString(requirement + "\n")
	if err := errors.Join(err, wanted.Close()); err != nil {
		return outcome{}, err
	}
	return p.run(ctx, w, w.dir, slices.Concat([]string{"pip", "compile", "--no-build", "--no-deps", "--system",
		"--resolution=highest", "--no-header", "--no-annotate", "--python=" + python(), "--python-version=" + pythonVersion, "--universal"},
		options, []string{filepath.Base(wanted.Name())})...)
}

// newest asks uv for the highest release that has a wheel and meets the
// specifier. If there is none, the outcome says why.
func (p pypi) newest(ctx context.Context, w workplace, pkg, specifier, pythonVersion string, options ...string) (string, outcome, error) {
	o, err := p.compile(ctx, w, project(pkg)+specifier, pythonVersion, options...)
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

// resolve gives the newest release. Unless latest was asked for by name, one
// that no installed Python can run gives way to one that can, as with uvx.
func (p pypi) resolve(ctx context.Context, w workplace, r Request) (resolution, error) {
	specifier := strings.TrimPrefix(r.Version, "latest")
	newest, _, err := p.newest(ctx, w, r.Package, specifier, anyPython)
	if err != nil || r.Version == "latest" {
		return resolution{version: newest}, err
	}
	have := p.installedPython(ctx, w, python())
	if have == "" {
		return resolution{version: newest}, nil
	}
	if fitting, _, err := p.newest(ctx, w, r.Package, specifier, have); err == nil && fitting != newest {
		_, o, _ := p.newest(ctx, w, r.Package, "=="+newest, have)
		if needed := o.neededPython(); needed != "" && p.installedPython(ctx, w, needed) == "" {
			return resolution{fitting, fmt.Sprintf("%s needs Python %s and this machine has %s, so %s is surveyed, as uvx would choose", newest, needed, have, fitting)}, nil
		}
	}
	return resolution{version: newest}, ctx.Err()
}

// installedPython returns the version of an interpreter that meets the request, if there is one.
func (p pypi) installedPython(ctx context.Context, w workplace, request string) string {
	o, err := p.run(ctx, w, w.dir, "python", "find", "--no-project", "--system", "--show-version", "--", request)
	if err != nil {
		return ""
	}
	return firstWord(string(o.stdout))
}

// versions resolves again and again, each time without the releases found so
// far. uv has no command that lists releases, and only uv knows the user's
// indexes and credentials.
func (p pypi) versions(ctx context.Context, w workplace, r Request, n int) ([]string, error) {
	var found, excluded []string
	for len(found) < n {
		version, o, err := p.newest(ctx, w, r.Package, strings.Join(excluded, ","), anyPython, "--prerelease=disallow")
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

// uploaded is when a release's first wheel reached the index, and zero if the index does not say.
func (p pypi) uploaded(ctx context.Context, w workplace, pkg, version string) (first time.Time) {
	o, err := p.compile(ctx, w, project(pkg)+"=="+version, anyPython, "--format=pylock.toml")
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

// yanked returns the notice with which uv installed a yanked release of pkg.
func (o outcome) yanked(pkg string) string {
	for _, notice := range yankNotice().FindAllStringSubmatch(oneLine(o.log), -1) {
		if project(notice[1]) == project(pkg) {
			return strings.TrimSuffix("Yanked: "+notice[2], ": ")
		}
	}
	return ""
}

// readCoreMetadata reads the headers of a wheel's METADATA file.
func readCoreMetadata(data []byte) manifest.Release {
	var source, homepage, inactive string
	for lines := bufio.NewScanner(bytes.NewReader(data)); lines.Scan() && lines.Text() != ""; {
		switch header, value, _ := strings.Cut(lines.Text(), ": "); strings.ToLower(header) {
		case "project-url":
			label, address, _ := strings.Cut(value, ",")
			address = strings.TrimSpace(address)
			if slices.Contains([]string{"source", "source code", "source-code", "sourcecode", "repository", "code", "github"}, strings.ToLower(label)) {
				source = cmp.Or(source, address)
			} else if !strings.Contains(address, "/sponsors/") {
				homepage = cmp.Or(homepage, forgeRepository(address))
			}
		case "home-page":
			homepage = cmp.Or(homepage, forgeRepository(value))
		case "classifier":
			if value == "Development Status :: 7 - Inactive" {
				inactive = value
			}
		}
	}
	return newRelease(cmp.Or(source, homepage), time.Time{}, inactive)
}
