package corpus

import (
	"cmp"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/launcher"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/secret"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// This file reads the keys that name a Go program, a container image or an MCPB bundle.

const digestPrefix = "sha256:"

var (
	goPath    = text.LazyRegexp(`^[a-z0-9][a-z0-9-]*(?:\.[a-z0-9-]+)+(?:/\.?[\w~+-]+(?:\.[\w~+-]+)*)*$`)
	imageTag  = text.LazyRegexp(`^\w[\w.-]{0,127}$`)
	sha256Hex = text.LazyRegexp(`^[0-9a-f]{64}$`)
	// The groups are the repository with any registry, the tag and the digest.
	imageReference = text.LazyRegexp(`^((?:[A-Za-z0-9][A-Za-z0-9.-]*(?::\d+)?/)?[a-z0-9][a-z0-9._-]*(?:/[a-z0-9][a-z0-9._-]*)*)` +
		`(?::(\w[\w.-]{0,127}))?(?:@sha256:([0-9a-f]{64}))?$`)
)

func (v value) goPackage() string {
	s, ok := v.word()
	switch name, version, _ := strings.Cut(s, "@"); {
	case !ok:
	case !goPath().MatchString(name):
		v.fail(`is not the path of a Go program; write what "go install" takes, such as "example.com/ledger/cmd/ledger-mcp"`)
	case name != s:
		v.fail("holds a version; write go = %q and version = %q", name, version)
	}
	return s
}

// image reads an image's name into d, along with any tag and digest that are written with it.
func (v value) image(d *draft) {
	s, ok := v.word()
	parts := imageReference().FindStringSubmatch(s)
	switch {
	case !ok:
	case parts == nil:
		v.fail(`is not an image's name; write one such as "ghcr.io/example/ledger", in lower case and without https://`)
	default:
		d.Package, d.imageTag, d.imageDigest = parts[1], parts[2], parts[3]
	}
}

func (v value) sha256() string {
	s, ok := v.word()
	s = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(s)), digestPrefix)
	if ok && !sha256Hex().MatchString(s) {
		v.fail("is not a SHA-256; write the 64 hexadecimal digits that sha256sum prints")
	}
	return s
}

func isImageVersion(s string) bool {
	digest, isDigest := strings.CutPrefix(s, digestPrefix)
	return isDigest && sha256Hex().MatchString(digest) || imageTag().MatchString(s)
}

// adoptSource turns the command "go run PATH@VERSION" into a Go entry, and a command that is a
// .mcpb file into a bundle entry.
func (d *draft) adoptSource() {
	switch {
	case len(d.Wrapper) > 0:
	case strings.EqualFold(path.Ext(d.Command), ".mcpb"):
		d.Kind, d.Bundle, d.Command = MCPB, d.Command, ""
	case launcher.Program(d.Command) == "go" && len(d.Args) > 1 && d.Args[0] == "run" && !d.Network:
		name, version, _ := strings.Cut(d.Args[1], "@")
		if goPath().MatchString(name) && (version == "latest" || launcher.Exact(launcher.NPM, version)) {
			d.Kind, d.Package, d.Versions, d.Command, d.Args = Go, name, []string{version}, "", d.Args[2:]
		}
	}
}

// pinImage combines the tag and digest in the image's name with the version and sha256 keys,
// and records a problem if they conflict.
func (r *resolver) pinImage(d *draft) {
	if d.imageTag != "" {
		if len(d.Versions) > 0 || d.LastVersions > 0 {
			r.fail("oci", "holds a tag, and the entry also gives a version; keep one")
		}
		d.Versions = []string{d.imageTag}
	}
	if d.imageDigest != "" && d.SHA256 != "" && d.imageDigest != d.SHA256 {
		r.fail("sha256", "differs from the digest in oci; keep one")
	}
	switch d.SHA256 = cmp.Or(d.SHA256, d.imageDigest); {
	case d.SHA256 == "":
	case len(d.Versions) > 1 || d.LastVersions > 0:
		r.fail("sha256", `pins one image, and the entry asks for several; write each as versions = ["sha256:..."]`)
	case len(d.Versions) == 0:
		d.Versions = []string{digestPrefix + d.SHA256}
	}
}

// locateBundle returns the bundle's path or URL, and a name for it that may be
// published: one without the user's folders or credentials.
func (r *resolver) locateBundle(dir, written string) (location, shown string) {
	unset := len(r.unset)
	location = strings.TrimSpace(r.expand(written))
	shown, _, _ = strings.Cut(secret.Text(written, secret.Mask), "?")
	if !strings.Contains(location, "://") {
		return r.path(dir, written), filepath.Base(shown)
	}
	if u, err := url.Parse(location); len(r.unset) == unset && (err != nil || !isHTTP(u)) {
		r.fail("mcpb", "is neither a path nor an HTTP address; write one such as https://example.com/ledger.mcpb")
	}
	return location, shown
}

func isHTTP(u *url.URL) bool {
	return u.Hostname() != "" && (u.Scheme == "http" || u.Scheme == "https")
}
