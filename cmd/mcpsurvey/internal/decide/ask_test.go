package decide

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/opinion"
	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

func TestQueuedToolIsAskedAboutWithTheCodeOfEachVersion(t *testing.T) {
	var captures []*manifest.Manifest
	for _, version := range []string{"1.9.0", "1.10.0"} {
		m := must(manifest.Parse("m", fmt.Appendf(nil, `{"server":"notes","version":%q,"tools":[%s]}`, version, deleteNote)))
		m.Origin.Requested = version
		m.Code = &manifest.Code{
			FormatVersion: manifest.CodeFormatVersion,
			Tools:         []manifest.ToolCode{{Name: "delete_note", Pieces: []int{0}, Hash: version}},
			Pieces:        []manifest.CodePiece{{File: "index.js", Line: 1, Text: "remove(" + version + ")"}},
		}
		captures = append(captures, m)
	}
	record := &runs.Record{Started: time.Now(), Finished: time.Now()}
	w, _, err := survey.Store(survey.Of(record, captures...), runs.CreateOptions{Dir: filepath.Join(t.TempDir(), "run")})
	if err != nil {
		t.Fatal(err)
	}
	w.Close()
	round := must(must(Open(w.Dir, Options{Warn: t.Errorf})).Round(t.Context(), "m", Scope{Code: true}))
	var requests strings.Builder
	written := must(round.WriteRequests(&requests, opinion.Options{}))
	if written != 2 || !strings.Contains(requests.String(), "remove(1.9.0)") || !strings.Contains(requests.String(), "remove(1.10.0)") {
		t.Errorf("%d requests were written, and they lack the code of a version", written)
	}
}
