package install

import (
	"testing"
	"time"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func TestRepositoryURL(t *testing.T) {
	for written, want := range map[string]string{
		"git+https://github.com/a/b.git#main":         "https://github.com/a/b",
		"git+ssh://git@example.com:2222/a/b.git":      "https://example.com/a/b",
		"git+ssh://git@example.com:a/b.git":           "https://example.com/a/b",
		"https://me:hunter2@example.com/a/b/?token=x": "https://example.com/a/b",
		"a/b":                 "https://github.com/a/b",
		"bitbucket:a/b":       "https://bitbucket.org/a/b",
		"javascript://a/%0ab": "", "file:///home/me/b": "", "see the README": "", "": "",
	} {
		if got := repositoryURL(written); got != want {
			t.Errorf("%q: got %q", written, got)
		}
	}
}

func TestMetadataStaysOneLineAndAMadeUpDateIsDropped(t *testing.T) {
	if got := newRelease("", time.Unix(0, 0), "use\nanother"); got != (manifest.Release{Deprecated: "use another"}) {
		t.Errorf("got %+v", got)
	}
}

func TestCoreMetadata(t *testing.T) {
	for headers, want := range map[string]manifest.Release{
		"Project-URL: Issues, https://github.com/a/b/issues\nProject-URL: Source Code, https://example.com/b": {Repository: "https://example.com/b"},
		"Project-URL: Funding, https://github.com/sponsors/a\nHome-page: https://gitlab.com/a/b/-/wikis":      {Repository: "https://gitlab.com/a/b"},
		"Classifier: Development Status :: 7 - Inactive\r\n\r\nHome-page: https://github.com/from/readme":     {Deprecated: "Development Status :: 7 - Inactive"},
	} {
		if got := readCoreMetadata([]byte(headers)); got != want {
			t.Errorf("%q: got %+v", headers, got)
		}
	}
}
