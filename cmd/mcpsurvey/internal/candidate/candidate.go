// Package candidate chooses the server that a review is about, and what it is compared with.
package candidate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/cmd/mcpsurvey/internal/survey"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/intake"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Pick returns the capture that name selects. NAME@VERSION selects that version, and NAME
// alone selects the newest. An empty name is allowed only if all the captures are of one
// server.
func Pick(x survey.Index, name string) (picked *manifest.Manifest, err error) {
	names := x.Names()
	if name == "" && len(names) != 1 {
		return nil, fmt.Errorf("there are %d servers there; name one with --server", len(names))
	}
	captures, err := x.Only(func(server string) bool { return name == "" || strings.HasPrefix(name, server) }).Manifests()
	if err != nil {
		return nil, err
	}
	for _, m := range captures {
		matches := name == "" || name == m.Server || name == m.Server+"@"+m.Version
		if matches && (picked == nil || grading.CompareVersions(m.Version, picked.Version) > 0) {
			picked = m
		}
	}
	if picked != nil {
		return picked, nil
	}
	if meant := text.Suggest(name, names); meant != "" {
		return nil, fmt.Errorf("--server: there is no %q; did you mean %q?", name, meant)
	}
	return nil, fmt.Errorf("--server: there is no %q; mcpsurvey grade lists the servers", name)
}

// Others returns the catalogue of approved servers without the candidate, which is recognised
// by its name and the file that it was read from. A catalogue of just one server is returned
// unchanged.
func Others(candidate *grading.Server, catalogue []grading.Server) []grading.Server {
	if len(catalogue) < 2 {
		return catalogue
	}
	return slices.DeleteFunc(slices.Clone(catalogue), func(s grading.Server) bool {
		return s.Name == candidate.Name && survey.SamePath(s.Capture.File, candidate.Capture.File)
	})
}

// ErrNotCaptured means that a candidate's capture failed. It gets no verdict, because the
// tools that were not listed could change the verdict.
var ErrNotCaptured = errors.New("no verdict, as the capture failed")

// Review decides on a candidate, unless its capture failed.
func Review(s *grading.Server, o intake.Options) (*intake.Review, error) {
	if s.Status != manifest.OK {
		cause := fmt.Sprintf("(%s): %s. %s", s.Status, strings.TrimSuffix(s.Error, "."), s.NextStep)
		return nil, fmt.Errorf("%w %s", ErrNotCaptured, text.Line(cause))
	}
	return intake.Decide(s, o)
}
