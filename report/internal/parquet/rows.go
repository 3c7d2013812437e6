package parquet

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/relations"
	"github.com/mcpsurvey/mcpsurvey/report/internal/jsondoc"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func runRows(s *rows.Survey, add func(runRow)) {
	add(runRow{
		RunID: text.Visible(s.Run.ID), SchemaVersion: grading.SchemaVersion, Ruleset: s.Ruleset,
		ScannerVersion: text.Visible(s.Run.Scanner), Shard: text.Visible(s.Run.Shard),
		StartedAt: timestamp(s.Run.Started), FinishedAt: timestamp(s.Run.Finished),
		Servers: int32(s.Totals.Servers), Captured: int32(s.Totals.Captured), Graded: int32(s.Totals.Graded), Tools: int32(s.Totals.Tools),
		Publisher: text.Visible(s.Publisher.Name), ConfirmedOnly: s.ConfirmedOnly,
	})
}

// keyedVersion is a version of a server, with the key columns for its rows and the ids of its
// tools.
type keyedVersion struct {
	*rows.Version
	key     serverKey
	toolIDs []string
}

func keyOf(s *rows.Survey, v *rows.Version) serverKey {
	return serverKey{RunID: text.Visible(s.Run.ID), ServerID: v.ID, Server: label(v.Name), Version: label(v.Version), Newest: v.Newest}
}

func keyVersion(s *rows.Survey, v *rows.Version) keyedVersion {
	toolIDs, ids := make([]string, len(v.Tools)), rows.Keys{}
	for i := range v.Tools {
		toolIDs[i] = ids.Next(v.ID, v.Tools[i].Name)
	}
	return keyedVersion{v, keyOf(s, v), toolIDs}
}

func serverRows(s *rows.Survey, add func(serverRow)) {
	for _, v := range s.Versions {
		c, capture, observed := v.Counts, v.Capture, v.Observed()
		row := serverRow{
			serverKey: keyOf(s, v),
			Status:    text.Visible(string(v.Status)), Phase: text.Visible(v.Phase), Error: text.Visible(v.Error),
			Grade: string(v.Grade), Score: v.Score, Rank: int32(v.Rank), Ungraded: text.Visible(v.Ungraded), Coverage: v.Coverage,
			Tools: int32(c.Tools), Consistent: int32(c.Consistent), OverDeclared: int32(c.OverDeclared), Undeclared: int32(c.Undeclared),
			UnderDeclared: int32(c.UnderDeclared), Uncertain: int32(c.Uncertain), Unasked: int32(c.Unasked),
			OpenAIDirectory: v.Directories.OpenAI.Status, AnthropicDirectory: v.Directories.Anthropic.Status,
			ManifestHash: v.ManifestHash, Tags: visible(v.Tags), Quirks: visible(v.Quirks),
			Origin: text.Visible(capture.Origin.Kind), Package: text.Visible(capture.Origin.Package), Transport: text.Visible(capture.Origin.Transport),
			Protocol: text.Visible(capture.Info.Protocol), ReportedVersion: text.Visible(v.ReportedVersion),
			Isolation:         text.Visible(capture.Isolation.Level),
			IsolationFeatures: visible(capture.Isolation.Features), IsolationMissing: visible(capture.Isolation.Missing),
			CapturedAt: timestamp(capture.CapturedAt), Reused: v.Reused,
			Standing: v.Standing, Capped: v.Capped, Leads: int32(c.Leads), FalseHintRate: v.FalseHintRate(),
			PartialReasons: visible(capture.PartialReasons), Observed: int32(observed.Called), Answered: int32(observed.Answered), Proved: int32(observed.Proved),
			Repository: text.Visible(capture.Release.Repository), ReleasedAt: timestamp(capture.Release.Date), Deprecated: text.Visible(capture.Release.Deprecated),
			Vendor: label(v.Vendor), Family: v.Family, Reason: text.Visible(capture.Reason),
			SDK: label(capture.Installed.SDK), SDKVersion: label(capture.Installed.SDKVersion), InstallBytes: capture.Installed.Bytes,
		}
		if t := &capture.Timings; *t != (manifest.Timings{}) {
			row.InstallMS, row.ConnectMS, row.ListMS, row.TotalMS = &t.Install, &t.Connect, &t.List, &t.Total
		}
		add(row)
	}
}

func toolRows(all []toolRow, v keyedVersion) []toolRow {
	for i := range v.Tools {
		t := &v.Tools[i]
		declared, effective := t.Declared, t.Declared.Effective()
		all = append(all, toolRow{
			serverKey: v.key, ToolID: v.toolIDs[i], Tool: label(t.Name),
			Title: text.Visible(t.Source.Title), Description: text.Visible(t.Source.Description),
			Verdict: string(t.Verdict), Effect: t.Effect, Confidence: t.Confidence, Reach: t.Reach, ReachConfidence: t.ReachConfidence,
			ReadOnlyHint: declared.ReadOnly, DestructiveHint: declared.Destructive, IdempotentHint: declared.Idempotent, OpenWorldHint: declared.OpenWorld,
			EffectiveReadOnly: effective.ReadOnly, EffectiveDestructive: effective.Destructive,
			EffectiveIdempotent: effective.Idempotent, EffectiveOpenWorld: effective.OpenWorld,
			ContentHash: t.Hash, RawJSON: visibleJSON(t.Source.Raw),
		})
	}
	return all
}

func parameterRows(all []parameterRow, v keyedVersion) []parameterRow {
	for i := range v.Tools {
		name := label(v.Tools[i].Name)
		for position, p := range v.Tools[i].Parameters() {
			all = append(all, parameterRow{
				serverKey: v.key, ToolID: v.toolIDs[i], Tool: name, Position: int32(position),
				Path: text.Visible(p.Path), Name: text.Visible(p.Name), Depth: int32(p.Depth), Type: p.Type, Format: text.Visible(p.Format),
				Required: p.Required, EnumValues: visible(p.Enum), Description: text.Visible(p.Description),
			})
		}
	}
	return all
}

func findingRows(all []findingRow, v keyedVersion) []findingRow {
	ids := rows.Keys{}
	each := func(findings []grading.Finding, owner string, row findingRow) {
		for i := range findings {
			row.FindingID = ids.Next(owner, findings[i].Rule)
			all = append(all, row.with(&findings[i]))
		}
	}
	for i := range v.Tools {
		t, id := &v.Tools[i], v.toolIDs[i]
		each(t.Findings, id, findingRow{serverKey: v.key, ToolID: id, Tool: new(label(t.Name)), ToolHash: t.Hash})
	}
	// The prefix keeps a finding's id from being equal to the id of a tool that has the same
	// name as the rule.
	each(v.Findings, "server "+v.ID, findingRow{serverKey: v.key})
	return all
}

func (row findingRow) with(f *grading.Finding) findingRow {
	row.Rule, row.Severity, row.Confidence, row.Fingerprint = f.Rule, string(f.Severity), f.Confidence, f.Fingerprint
	row.Advisory, row.Withdrawn, row.Closed = f.Advisory, f.Withdrawn(), f.Closed
	row.Basis, row.Question = f.Basis, text.Visible(f.Question)
	row.Message, row.Fix, row.Tools = text.Visible(f.Message), visibleJSON(f.Fix), visible(f.Tools)
	for _, e := range f.Evidence {
		row.Evidence = append(row.Evidence, evidenceRow{e.Where, text.Visible(e.Path), text.Visible(e.Text), text.Visible(e.Note), e.Source, e.Rule})
	}
	if c := f.Correction; c != nil {
		row.Decision, row.Reason, row.Reply, row.Expires = string(c.Decision), text.Visible(c.Reason), text.Visible(c.Reply), timestamp(c.Expires)
	}
	return row
}

func changeRows(s *rows.Survey, add func(changeRow)) {
	ids := rows.Keys{}
	for _, c := range s.Changes {
		add(changeRow{
			RunID: text.Visible(s.Run.ID), ChangeID: ids.Next(label(c.Server), strings.Join([]string{label(c.From), label(c.To), string(c.Tool), c.Kind}, "\x00")),
			Server: label(c.Server), Version: label(c.To), FromVersion: label(c.From),
			Tool: label(string(c.Tool)), Kind: c.Kind, Regression: c.Regression, Detail: text.Visible(c.Detail), Cause: string(c.Cause),
		})
	}
}

func relationRows(all []relationRow, v keyedVersion) []relationRow {
	for _, r := range relations.Of(v.Server) {
		all = append(all, relationRow{v.key, label(r.Tool), label(r.Other), r.Kind, text.Visible(r.Parameter)})
	}
	return all
}

func timestamp(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC())
}

func label(s string) string { return text.Visible(rows.Label(s)) }

func visible(texts []string) []string {
	shown := make([]string, len(texts))
	for i, s := range texts {
		shown[i] = text.Visible(s)
	}
	return shown
}

// visibleJSON is the same JSON value on one line, with nothing in its text that a
// terminal would act on or hide.
func visibleJSON(value manifest.JSON) string {
	s := string(value)
	if strings.Contains(s, "\n") || strings.Contains(s, "\r") {
		s = gjson.Get(s, "@ugly").Raw
	}
	return jsondoc.EscapeHidden(s)
}
