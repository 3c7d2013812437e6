package candidate

import (
	"errors"
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/intake"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func TestPick(t *testing.T) {
	captures := []*manifest.Manifest{{Server: "notes", Version: "1.10.0"}, {Server: "notes", Version: "1.9.0"}, {Server: "shop", Version: "3"}}
	for name, want := range map[string]string{
		"notes": "1.10.0", "notes@1.9.0": "1.9.0", "": "there are 2 servers", "note": `did you mean "notes"`, "calendar": "grade lists",
	} {
		var got string
		if m, err := Pick(survey.Of(nil, captures...), name); err != nil {
			got = err.Error()
		} else {
			got = m.Version
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s", name, got)
		}
	}
}

func TestOthersDropsOnlyTheCandidatesOwnFile(t *testing.T) {
	from := func(file string) grading.Server {
		return grading.Server{Name: "notes", Capture: &manifest.Manifest{File: file}}
	}
	own := from("candidate.go")
	if got := Others(&own, []grading.Server{from("./candidate.go"), from("candidate_test.go")}); len(got) != 1 || got[0].Capture.File != "candidate_test.go" {
		t.Errorf("got %+v", got)
	}
	if got := Others(&own, []grading.Server{own}); len(got) != 1 {
		t.Error("a catalogue of one was emptied")
	}
}

func TestAFailedCaptureHasNoVerdict(t *testing.T) {
	if _, err := Review(&grading.Server{Status: manifest.Timeout}, intake.Options{}); !errors.Is(err, ErrNotCaptured) {
		t.Errorf("got %v", err)
	}
}
