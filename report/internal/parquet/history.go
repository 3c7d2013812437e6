package parquet

import (
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
)

// historyRows appends a row for each finding that first appears in v, with how long it lasted.
func historyRows(all []historyRow, v keyedVersion) []historyRow {
	ids := rows.Keys{}
	for _, span := range v.Spans {
		row := historyRow{
			serverKey: v.key, SpanID: ids.Next(v.ID, span.Fingerprint), Tool: label(span.Tool),
			Rule: span.Rule, Severity: string(span.Severity), Fingerprint: span.Fingerprint,
			OrEarlier: span.OrEarlier, IntroducedAt: timestamp(v.Capture.Release.Date), Cause: string(span.Cause),
			IntroducedAfter: label(span.IntroducedAfter), FixedAfter: label(span.FixedAfter), Ending: string(span.Ending), EndCause: string(span.EndCause),
		}
		if end := span.EndedIn; end != nil {
			row.Fixed, row.FixedAt = new(label(end.Version)), timestamp(end.Capture.Release.Date)
		}
		if row.IntroducedAt != nil && row.FixedAt != nil {
			row.Days = new(float64(row.FixedAt.Sub(*row.IntroducedAt)) / float64(24*time.Hour))
		}
		all = append(all, row)
	}
	return all
}

func estimateRows(s *rows.Survey, add func(estimateRow)) {
	for _, e := range s.Figures.Shares() {
		add(estimateRow{
			RunID: text.Visible(s.Run.ID), Measure: string(e.Measure), Unit: string(e.Unit), Group: text.Visible(e.Group),
			Count: int32(e.Count), Total: int32(e.Total), Estimate: e.Estimate, Low: e.Low, High: e.High,
		})
	}
}
