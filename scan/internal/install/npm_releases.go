package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// npmListing is what the registry says of a package.
type npmListing struct {
	// versions are in ascending order.
	versions  []*semver.Version
	tags      map[string]string
	published map[string]time.Time
	latest    npmRelease
}

// npmRelease holds the facts that npm uses to choose among releases.
type npmRelease struct{ version, deprecated, node, npm string }

func readNPMRelease(fields gjson.Result) npmRelease {
	r := npmRelease{version: fields.Get("version").Str, node: fields.Get("engines.node").Str, npm: fields.Get("engines.npm").Str}
	if notice := fields.Get("deprecated"); notice.Type != gjson.False {
		r.deprecated = notice.String()
	}
	return r
}

// view asks the registry for fields of each release that spec matches.
func (n *npm) view(ctx context.Context, w workDir, spec string, fields ...string) ([]gjson.Result, error) {
	// Given two fields that every release has, npm prints objects and not bare values.
	out, err := n.run(ctx, w, w.dir, "view", slices.Concat([]string{"--json", "--", spec, "name", "version", "engines", "deprecated"}, fields)...)
	return gjson.ParseBytes(out).Array(), err
}

// listing returns what the registry says of a package. It asks only once in a scan.
func (n *npm) listing(ctx context.Context, w workDir, pkg string) (*npmListing, error) {
	if known, ok := n.listings.Load(pkg); ok {
		return known.(*npmListing), nil
	}
	views, err := n.view(ctx, w, pkg, "versions", "dist-tags", "time")
	if err != nil {
		return nil, err
	}
	view := append(views, gjson.Result{})[0]
	l := &npmListing{tags: map[string]string{}, published: map[string]time.Time{}, latest: readNPMRelease(view)}
	// Array also takes the bare string that npm prints for a single release.
	var listed []string
	for _, version := range view.Get("versions").Array() {
		listed = append(listed, version.String())
	}
	l.versions = parseVersions(listed)
	for tag, version := range view.Get("dist-tags").Map() {
		l.tags[tag] = version.String()
	}
	for version, date := range view.Get("time").Map() {
		l.published[version] = date.Time()
	}
	n.listings.Store(pkg, l)
	return l, nil
}

// lists reports whether the registry has the exact version.
func (n *npm) lists(ctx context.Context, w workDir, r Request) bool {
	l, err := n.listing(ctx, w, r.Package)
	return err == nil && slices.ContainsFunc(l.versions, func(v *semver.Version) bool { return v.String() == r.Version })
}

func (n *npm) versions(ctx context.Context, w workDir, r Request, count int) ([]string, error) {
	l, err := n.listing(ctx, w, r.Package)
	if err != nil {
		return nil, err
	}
	tooRecent := func(v *semver.Version) bool { return n.tooRecent(ctx, w, l, v.String()) }
	return newestStable(slices.DeleteFunc(slices.Clone(l.versions), tooRecent), count), nil
}

// userCutoff returns the time of the latest release that the user's before and
// min-release-age settings allow, or zero. npm install obeys them and npm view does not.
func (n *npm) userCutoff(ctx context.Context, w workDir) time.Time {
	n.readCutoff.Do(func() {
		// The answer serves the whole scan, so one entry's deadline must not spoil it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
		defer cancel()
		settings, _ := n.run(ctx, w, w.dir, "config", "list", "--json")
		n.cutoff = gjson.GetBytes(settings, "before").Time()
		if days := gjson.GetBytes(settings, "min-release-age").Float(); days > 0 && n.cutoff.IsZero() {
			n.cutoff = time.Now().Add(-time.Duration(days * float64(24*time.Hour)))
		}
	})
	return n.cutoff
}

// tooRecent reports whether the user's settings forbid a release because of its age.
func (n *npm) tooRecent(ctx context.Context, w workDir, l *npmListing, version string) bool {
	published := l.published[version]
	return !published.IsZero() && !n.userCutoff(ctx, w).IsZero() && published.After(n.cutoff)
}

// resolve chooses a version as npm does. A tag gives its version. A range, or no version at
// all, gives latest unless that is deprecated or its engines do not fit this machine. In every
// case, a release that is too recent for the user's settings is skipped.
func (n *npm) resolve(ctx context.Context, w workDir, r Request) (resolution, error) {
	l, err := n.listing(ctx, w, r.Package)
	if err != nil {
		return resolution{}, err
	}
	tagged, isTag := l.tags[r.Version]
	if isTag && !n.tooRecent(ctx, w, l, tagged) {
		return resolution{version: tagged}, nil
	}
	if isTag {
		r.Version = "<=" + tagged
	}
	allowed := func(*semver.Version) bool { return false }
	if r.Version == "" {
		allowed = func(v *semver.Version) bool { return v.Prerelease() == "" || v.String() == l.tags["latest"] }
	} else if wanted, err := semver.NewConstraint(r.Version); err == nil {
		allowed = wanted.Check
	}
	var candidates []string
	for _, v := range slices.Backward(l.versions) {
		if allowed(v) {
			candidates = append(candidates, v.String())
		}
	}
	if len(candidates) == 0 {
		return resolution{}, NotFound.errorf("no release of %s matches %q", r.Package, r.Version)
	}
	latest := cmp.Or(tagged, l.tags["latest"])
	wanted := candidates[max(slices.Index(candidates, latest), 0)]
	if candidates = slices.DeleteFunc(candidates, func(v string) bool { return n.tooRecent(ctx, w, l, v) }); len(candidates) == 0 {
		return resolution{}, errTooRecent
	}
	if !slices.Contains(candidates, latest) {
		best, err := n.bestOf(ctx, w, r.Package, candidates)
		if !slices.Contains(candidates, wanted) {
			return resolution{best, fmt.Sprintf("%s is too recent for npm's settings on this machine, so %s is surveyed", wanted, best)}, err
		}
		return resolution{version: best}, err
	}
	flaw := n.misfit(ctx, l.latest)
	if flaw == "" && l.latest.deprecated != "" {
		flaw = "is deprecated"
	}
	if flaw == "" {
		return resolution{version: latest}, nil
	}
	best, err := n.bestOf(ctx, w, r.Package, candidates)
	if best == latest {
		return resolution{version: best}, err
	}
	return resolution{best, fmt.Sprintf("%s %s, so %s is surveyed, as npx would choose", latest, flaw, best)}, err
}

// bestOf picks among candidates that are in descending order. It prefers a release whose
// engines fit this machine, then one that is not deprecated, then the highest.
func (n *npm) bestOf(ctx context.Context, w workDir, pkg string, candidates []string) (string, error) {
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	// The range is written with a hyphen, because cmd.exe would take ">" for a redirection.
	views, err := n.view(ctx, w, pkg+"@"+candidates[len(candidates)-1]+" - "+candidates[0])
	if err != nil {
		return "", err
	}
	flaws := map[string]int{}
	for _, view := range views {
		release := readNPMRelease(view)
		if release.deprecated != "" {
			flaws[release.version]++
		}
		if n.misfit(ctx, release) != "" {
			flaws[release.version] += 2
		}
	}
	return slices.MinFunc(candidates, func(a, b string) int { return flaws[a] - flaws[b] }), nil
}

// misfit describes an engine that a release needs and this machine lacks. It returns nothing
// if there is none.
func (n *npm) misfit(ctx context.Context, r npmRelease) string {
	for _, engine := range []struct{ name, program, wanted string }{{"Node.js", "node", r.node}, {"npm", "npm", r.npm}} {
		wanted, err := semver.NewConstraint(engine.wanted)
		if engine.wanted == "" || err != nil {
			continue
		}
		if have := n.engineVersion(ctx, engine.program); have != nil && !wanted.Check(have) {
			return fmt.Sprintf("needs %s %s and this machine has %s", engine.name, text.Clip(text.Line(engine.wanted), 80), have)
		}
	}
	return ""
}

// engineVersion returns the version of node or npm, or nil if the program does not report one.
func (n *npm) engineVersion(ctx context.Context, program string) *semver.Version {
	ask, _ := n.engines.LoadOrStore(program, sync.OnceValue(func() *semver.Version {
		// The answer serves the whole scan, so one entry's deadline must not spoil it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
		defer cancel()
		o, _ := run(ctx, n.dir, nil, 0, program, "--version")
		release, _, _ := strings.Cut(firstWord(string(o.stdout)), "-")
		version, _ := semver.NewVersion(release)
		return version
	}))
	return ask.(func() *semver.Version)()
}
