package bisect

import (
	"fmt"
	"slices"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// search runs a whole search over the releases 1.0.0 to 1.63.0, and counts the scans after the first two.
func search(accused, broken func(minor int) bool) (steps []Step, scans int) {
	var s Search
	for minor := range 64 {
		s.Releases = append(s.Releases, fmt.Sprintf("1.%d.0", minor))
	}
	for next := []string{"1.63.0", "1.0.0"}; len(next) > 0; next = s.Next() {
		for _, version := range next {
			server, minor := grading.Server{Version: version, Capture: &manifest.Manifest{}}, slices.Index(s.Releases, version)
			if !broken(minor) {
				server.Tools = []grading.Tool{{Name: "save"}}
				if accused(minor) {
					server.Tools[0].Findings = []grading.Finding{{Rule: "write-as-readonly", Fingerprint: "f"}}
				}
			}
			s.Add(&server, nil)
			scans++
		}
	}
	return s.Steps(), scans - 2
}

func TestEveryReleaseIsFoundByHalving(t *testing.T) {
	for first := 1; first < 64; first++ {
		steps, scans := search(func(minor int) bool { return minor >= first }, func(int) bool { return false })
		if len(steps) != 1 || steps[0].By != fmt.Sprintf("1.%d.0", first) || steps[0].Untried != nil || scans > 6 {
			t.Errorf("for 1.%d.0, %d scans gave %+v", first, scans, steps)
		}
	}
}

func TestBrokenReleasesAreSteppedOver(t *testing.T) {
	steps, _ := search(func(minor int) bool { return minor < 32 }, func(minor int) bool { return minor == 31 || minor == 32 })
	if got := fmt.Sprint(steps); got != "[{1.30.0 1.33.0 [] [write-as-readonly on save] [1.31.0 1.32.0] []}]" {
		t.Errorf("the steps are %s", got)
	}
	if _, scans := search(func(minor int) bool { return minor > 0 }, func(minor int) bool { return minor%63 > 0 }); scans != maxFailures {
		t.Errorf("a package that is always broken was scanned %d times", scans)
	}
}
