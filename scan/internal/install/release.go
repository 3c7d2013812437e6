package install

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const maxNoticeLength = 300

// newRelease cleans a publisher's metadata, so that it is safe to store and to publish.
func newRelease(repository string, date time.Time, deprecated string) manifest.Release {
	// Reproducible builds use 1970 or 1980 as a dummy date.
	if date.Year() <= 1980 || date.Year() > 9999 {
		date = time.Time{}
	}
	return manifest.Release{
		Repository: repositoryURL(repository), Date: date.UTC().Truncate(time.Second),
		Deprecated: text.Clip(text.Line(deprecated), maxNoticeLength),
	}
}

// releaseDayEnd is the latest upload that Request.ReleaseDay allows. It is a day
// after the package's own, since packages released together arrive one by one.
func releaseDayEnd(uploaded time.Time) (string, error) {
	if uploaded.IsZero() {
		return "", NoReleaseDate.errorf("the registry does not say when the release was uploaded")
	}
	return uploaded.Add(24 * time.Hour).UTC().Format(time.RFC3339), nil
}

// parseVersions returns the full semantic versions among names, in ascending order.
func parseVersions(names []string) (versions []*semver.Version) {
	for _, name := range names {
		// The lenient parser keeps a leading v, but would also take "1" and "1.2".
		_, strict := semver.StrictNewVersion(strings.TrimPrefix(name, "v"))
		if v, err := semver.NewVersion(name); err == nil && strict == nil {
			versions = append(versions, v)
		}
	}
	slices.SortStableFunc(versions, (*semver.Version).Compare)
	return versions
}

// newestStable returns the last count versions of an ascending list, leaving out pre-releases.
func newestStable(versions []*semver.Version, count int) (stable []string) {
	for _, v := range slices.CompactFunc(slices.Clone(versions), (*semver.Version).Equal) {
		if v.Prerelease() == "" {
			stable = append(stable, v.Original())
		}
	}
	return stable[max(0, len(stable)-count):]
}

// joinHashes returns the tree hash of an install that has two parts.
func joinHashes(a, b string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(a+b))) }

// repositoryField reads the field of that name in package.json or a bundle's manifest: an address, or an object with one.
func repositoryField(field gjson.Result) string { return cmp.Or(field.Str, field.Get("url").Str) }

var (
	// scpAddress matches "git@host:owner/name", with or without ssh:// in front.
	scpAddress = text.LazyRegexp(`^(?:ssh://)?[\w.-]+@([\w.-]+):([^/\d].*)$`)
	// forgeShorthand matches npm's "owner/name" and "gitlab:owner/name".
	forgeShorthand = text.LazyRegexp(`^(?:(github|gitlab|bitbucket):)?([\w-]+/[\w.-]+)$`)
)

// repositoryURL returns a repository's web address without credentials, or nothing if the text
// is not an address.
func repositoryURL(written string) string {
	written, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimSpace(written), "git+"), "#")
	if parts := scpAddress().FindStringSubmatch(written); parts != nil {
		written = "https://" + parts[1] + "/" + parts[2]
	} else if parts := forgeShorthand().FindStringSubmatch(written); parts != nil {
		written = "https://" + strings.Replace(cmp.Or(parts[1], "github")+".com/", "bitbucket.com", "bitbucket.org", 1) + parts[2]
	}
	u, err := url.Parse(written)
	if err != nil || u.Hostname() == "" || len(written) > maxNoticeLength {
		return ""
	}
	switch u.Scheme {
	case "git", "ssh":
		u.Scheme, u.Host = "https", u.Hostname()
	case "http", "https":
	default:
		return ""
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimSuffix(strings.TrimRight(u.Path, "/"), ".git")}).String()
}

// forgeRepository returns the repository that an address belongs to, if the address is on a
// well-known code host.
func forgeRepository(address string) string {
	parts := strings.Split(strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "http://"), "/")
	if len(parts) < 3 || !slices.Contains([]string{"github.com", "gitlab.com", "bitbucket.org", "codeberg.org"}, parts[0]) {
		return ""
	}
	return "https://" + strings.Join(parts[:3], "/")
}
