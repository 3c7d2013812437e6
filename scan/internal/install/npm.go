package install

import (
	"context"
	"crypto/sha256"
	_ "embed" // for the scripts that npm preloads
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

//go:embed nospawn.cjs
var noSpawn string

//go:embed share.cjs
var share string

type npm struct {
	// dir is a folder with no project settings, in which programs can be asked for their
	// versions.
	dir      string
	listings sync.Map // package -> *npmListing
	engines  sync.Map // program -> func() *semver.Version
	// cutoff is the time of the latest release that the user's settings allow, or zero.
	cutoff     time.Time
	readCutoff sync.Once
}

var (
	npmName    = text.LazyRegexp(`^(@[A-Za-z0-9~][\w.~-]*/[\w.~-]*\w[\w.~-]*|[A-Za-z0-9][\w.~-]*)$`)
	npmVersion = text.LazyRegexp(`^[\w^~<>=*][\w^~<>=*|.+ -]*$`)
	// Installers treat a name or version with one of these endings as a local file.
	archiveName = text.LazyRegexp(`(?i)\.(tgz|tar|tar.gz|whl|zip)$`)
)

func (*npm) check(r *Request) (exact bool, err error) {
	if len(r.Package) > 214 || !npmName().MatchString(r.Package) || archiveName().MatchString(r.Package) {
		return false, fmt.Errorf("%s is not the name of an npm package", quote(r.Package))
	}
	if r.Version != "" && (len(r.Version) > 256 || !npmVersion().MatchString(r.Version) || archiveName().MatchString(r.Version)) {
		return false, fmt.Errorf("%s is not a version, tag or range", quote(r.Version))
	}
	if v, err := semver.StrictNewVersion(strings.TrimLeft(r.Version, "=v")); err == nil {
		r.Version, exact = v.String(), true
	}
	return exact, nil
}

func (n *npm) install(ctx context.Context, w workDir, dir string, r Request) (record, error) {
	// The package is named in a file and not in an argument, so that npm can never take it for
	// an option.
	project := fmt.Sprintf(`{"name": "mcpsurvey-install", "private": true, "dependencies": {%q: %q}}`, r.Package, r.Version)
	if err := os.WriteFile(filepath.Join(dir, "package.json"), []byte(project), 0o644); err != nil {
		return record{}, err
	}
	// The last three lines undo user settings that would change the tree's shape, or refuse it.
	options := []string{"--json=false", "--no-audit", "--no-fund",
		"--allow-git=none", "--allow-file=none", "--allow-directory=none",
		"--package-lock=true", "--package-lock-only=false", "--dry-run=false",
		"--bin-links=true", "--include=optional", "--include=peer", "--install-strategy=hoisted",
		"--engine-strict=false", "--strict-peer-deps=false"}
	var published time.Time
	// An error is ignored here, because a missing date should not fail an install.
	if l, err := n.listing(ctx, w, r.Package); err == nil {
		published = l.published[r.Version]
	}
	if r.ReleaseDay {
		end, err := releaseDayEnd(published)
		if err != nil {
			return record{}, err
		}
		if cutoff := n.userCutoff(ctx, w); !cutoff.IsZero() {
			// Both are in UTC, so the earlier time is also the lesser text.
			end = min(end, cutoff.UTC().Format(time.RFC3339))
		}
		options = append(options, "--before="+end)
	}
	_, err := n.run(ctx, w, dir, "install", append(options, "--prefer-offline")...)
	if ReasonFor(err) == Unpublished {
		// The release may have been published since this scan cached the package's listing.
		_, err = n.run(ctx, w, dir, "install", append(options, "--prefer-online")...)
	}
	if errors.Is(err, errTooRecent) && r.ReleaseDay {
		err = MissingDependency.errorf("a dependency has no release as old as the package")
	}
	if ReasonFor(err) == Unpublished && n.lists(ctx, w, r) {
		err = MissingDependency.wrap(err)
	}
	if err != nil {
		return record{}, err
	}
	installed, err := readLockfile(dir, r.Package)
	if err != nil {
		return record{}, err
	}
	installed.Release = newRelease("", published, installed.Release.Deprecated)
	if installed.Built = r.Build && len(installed.Addons) > 0; installed.Built {
		err = buildAddons(ctx, dir, installed.Addons, r.MaxBytes)
	}
	return installed, err
}

func (n *npm) prepare(p *Package, installed record, r Request) error {
	data, _ := readInside(p.Dir, "node_modules/"+r.Package+"/package.json")
	own := gjson.ParseBytes(data)
	notice := p.Metadata.Deprecated
	// A release is often deprecated after it was installed, so a fresh listing overrides the
	// stored notice.
	if l, ok := n.listings.Load(r.Package); ok && l.(*npmListing).latest.version == r.Version {
		notice = l.(*npmListing).latest.deprecated
	}
	p.Metadata = newRelease(repositoryField(own.Get("repository")), p.Metadata.Date, notice)
	p.misfit = func(ctx context.Context) string { return n.misfit(ctx, npmRelease{node: own.Get("engines.node").Str}) }

	p.Buildable = len(installed.Addons) > 0 && !installed.Built
	argv, others, err := npmCommand(p.Dir, installed, r.Package, r.Bin)
	if err != nil {
		return err
	}
	p.Program, p.Args, p.OtherPrograms, p.Path = argv[0], argv[1:], others, []string{filepath.Join(p.Dir, npmLinks)}
	return nil
}

// run runs npm in dir. That folder's package.json and --workspaces=false keep
// npm from looking further up for a project and its .npmrc; --prefix would too,
// but it also hides the user's global settings.
func (*npm) run(ctx context.Context, w workDir, dir, command string, args ...string) ([]byte, error) {
	if err := ensureFile(filepath.Join(w.dir, "package.json"), "{}\n"); err != nil {
		return nil, err
	}
	nodeOptions := os.Getenv("NODE_OPTIONS")
	for name, script := range map[string]string{"nospawn.cjs": noSpawn, "share.cjs": share} {
		file := filepath.Join(w.dir, name)
		if err := ensureFile(file, script); err != nil {
			return nil, err
		}
		nodeOptions += ` --require "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(file) + `"`
	}
	// Paths are passed in variables, because on Windows cmd.exe would reinterpret arguments.
	env := map[string]string{
		"NODE_OPTIONS":       strings.TrimSpace(nodeOptions),
		"MCPSURVEY_UNPACKED": filepath.Join(w.dir, "npm-unpacked"),
		"npm_config_cache":   filepath.Join(w.dir, "npm"),
	}
	// npm writes each file in its archive and again unpacked, and large listings besides.
	o, err := run(ctx, dir, env, w.writeLimit(2, 256<<20), "npm", slices.Concat([]string{command,
		"--ignore-scripts", "--workspaces=false", "--global=false",
		"--update-notifier=false", "--loglevel=warn", "--logs-max=0", "--color=false", "--progress=false"}, args)...)
	if err != nil {
		return nil, err
	}
	return o.stdout, npmError(o)
}

var errTooRecent = OwnSettings.errorf("npm's before or min-release-age setting on this machine rules out a release that the install needs")

func npmError(o outcome) error {
	var code string
	var complaint, other []string
	for line := range strings.Lines(strings.ReplaceAll(o.log, "npm ERR!", "npm error")) {
		line = strings.TrimSpace(line)
		rest, isError := strings.CutPrefix(line, "npm error")
		rest = strings.TrimSpace(rest)
		switch lower := strings.ToLower(line); {
		case strings.HasPrefix(lower, "npm warn tar tar_entry_error enospc"), isError && rest == "code ENOSPC":
			// When npm cannot unpack a file, it may only warn and then report success.
			return fmt.Errorf("npm failed: %w", syscall.ENOSPC)
		case isError && code == "" && strings.HasPrefix(rest, "code "):
			code = strings.TrimPrefix(rest, "code ")
		case isError && strings.Contains(rest, " ") && !strings.HasPrefix(rest, "syscall ") && !strings.HasPrefix(rest, "errno ") && !strings.HasPrefix(rest, "Log files"):
			complaint = append(complaint, rest)
		case !isError && !strings.HasPrefix(lower, "npm warn"):
			other = append(other, line)
		}
	}
	switch {
	case !o.failed():
		return nil
	case code == "EALLOWGIT":
		return NeedsBuild.errorf("the package has a git dependency, and installing one would run its scripts")
	case code == "EALLOWREMOTE":
		return OwnSettings.errorf("the package depends on an archive's URL, which npm's allow-remote setting on this machine forbids")
	case code == "ENOTCACHED":
		return OwnSettings.errorf("npm's offline setting on this machine forbids the download")
	case code == "ETARGET" && o.mentions("with a date before"):
		return errTooRecent
	case len(complaint) == 0:
		return failure("npm", o, other)
	}
	// The first line has the cause, and the rest is general advice.
	if code != "" {
		return npmReason(code).wrap(failure("npm", o, []string{code + ":", strings.TrimPrefix(complaint[0], "notarget ")}))
	}
	return failure("npm", o, complaint[:1])
}

func npmReason(code string) Reason {
	switch code {
	case "E404", "ETARGET", "ENOVERSIONS":
		return Unpublished
	case "E401", "E403", "ENEEDAUTH":
		return Denied
	case "ENOTFOUND", "EAI_AGAIN", "ECONNREFUSED", "ECONNRESET", "ETIMEDOUT", "ENETUNREACH", "EHOSTUNREACH", "E429", "E500", "E502", "E503", "E504":
		return Unreachable
	case "EINTEGRITY":
		return Checksum
	case "EBADPLATFORM":
		return Platform
	case "EBADENGINE":
		return NoRuntime
	}
	return ""
}

// readLockfile describes an install from npm's lockfile. The tree's hash leaves out download
// addresses, so that it is the same on every mirror.
func readLockfile(dir, pkg string) (record, error) {
	data, err := os.ReadFile(filepath.Join(dir, "package-lock.json"))
	if err != nil {
		return record{}, fmt.Errorf("npm left no lockfile: %w", err)
	}
	var lock struct {
		Packages map[string]struct {
			Name, Version, Integrity string
			Link                     bool
			Bin, Deprecated          json.RawMessage
		}
	}
	if err := json.Unmarshal(data, &lock); err != nil {
		return record{}, fmt.Errorf("reading npm's lockfile: %w", err)
	}
	home := "node_modules/" + pkg
	own, ok := lock.Packages[home]
	if !ok {
		return record{}, fmt.Errorf("npm did not install %s; npm 7 or later is needed", pkg)
	}
	var addons []string
	hash := sha256.New()
	for _, place := range slices.Sorted(maps.Keys(lock.Packages)) {
		p := lock.Packages[place]
		if p.Link {
			return record{}, errors.New("the package depends on a local folder")
		}
		fmt.Fprintf(hash, "%q %q %q %q\n", place, p.Name, p.Version, p.Integrity)
		if fileInside(dir, path.Join(place, "binding.gyp")) {
			addons = append(addons, place)
		}
	}
	r := record{Version: own.Version, TreeHash: fmt.Sprintf("sha256:%x", hash.Sum(nil)), Programs: map[string]string{}, Addons: addons}
	r.Release.Deprecated = gjson.ParseBytes(own.Deprecated).Str
	for name, file := range gjson.ParseBytes(own.Bin).Map() {
		if program := path.Join(home, file.String()); plainName(name) && fileInside(dir, program) {
			r.Programs[name] = program
		}
	}
	return r, nil
}
