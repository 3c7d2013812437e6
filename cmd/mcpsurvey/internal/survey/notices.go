package survey

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report"
)

// WriteNotices writes one notice into dir for each vendor, given the names of each vendor's
// servers. It grades one vendor at a time, and returns the most urgent notices first.
func (x Index) WriteNotices(ctx context.Context, dir string, serversOf map[string][]string) ([]report.NoticeSummary, error) {
	grader, err := Grader(x.Record)
	if err != nil {
		return nil, err
	}
	// Notices tell of findings that are not public yet, so only their owner may read them.
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	head, captures, notices := x.head(grader), byServer(x.captures), []report.NoticeSummary{}
	for _, vendor := range slices.Sorted(maps.Keys(serversOf)) {
		var surveys []*grading.Survey
		for _, name := range serversOf[vendor] {
			one := head
			if one.Servers, err = gradeVersions(grader, captures[name]); err != nil || ctx.Err() != nil {
				return nil, cmp.Or(err, ctx.Err())
			}
			surveys = append(surveys, &one)
		}
		var letter bytes.Buffer
		notice, err := report.VendorNotice(&letter, vendor, surveys)
		if err != nil {
			return nil, err
		}
		notice.File = filepath.Join(dir, text.FileName(vendor)+".md")
		if err := os.WriteFile(notice.File, letter.Bytes(), 0o600); err != nil {
			return nil, err
		}
		notices = append(notices, notice)
	}
	slices.SortStableFunc(notices, func(a, b report.NoticeSummary) int { return cmp.Or(b.FalseHints-a.FalseHints, b.Leads-a.Leads) })
	return notices, nil
}
