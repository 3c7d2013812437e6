package surveytest

import (
	"slices"
	"testing"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Marked has an example of each thing that a report must point out: a proved finding, a
// suspected hint, a question, a capped grade, an incomplete tool list, a server with no hints,
// a failure, and a false hint that came and went. The first three are put in after grading, so
// that they do not depend on the ruleset.
func Marked(t testing.TB) *grading.Survey {
	list := tool("list_notes", "List all notes.", "folder", reads)
	honest := tool("delete_note", "Delete a note permanently.", "note_id", destroys)
	false1 := tool("delete_note", "Delete a [note](https://example.com/docs/note) permanently.", "note_id", reads)
	false2 := tool("delete_tag", "Delete a tag permanently.", "tag_id", reads)

	files := server("files", "1.0.0", list, false1, tool("get_page", "Return one page.", "id", reads), tool("get_size", "Return the size.", "id", reads))
	files.Origin = manifest.Origin{Kind: "npm", Package: "@acme/mcp-storage", Requested: "1.0.0", Command: []string{"serve", "--root", "/home/ada", "--org=ada-inc"}}
	files.Settings.Variables = []string{"STORAGE_TOKEN"}
	files.Release = manifest.Release{Repository: "https://example.com/acme/storage", Date: started().AddDate(0, -1, 0), Deprecated: "Use storage2."}
	files.Observation = &manifest.Observation{Tools: []manifest.ObservedTool{
		{Name: "list_notes", Calls: []manifest.Call{{Arguments: "{}", Token: "1", Outcome: manifest.CallFailed, Error: "no /home/ada", Cause: manifest.CauseSettings}}},
		{Name: "delete_note", Calls: []manifest.Call{{Arguments: `{"note_id":"old2.txt"}`, Token: "2", Outcome: manifest.CallAnswered, Acts: []manifest.Act{{Kind: manifest.FileDeleted, Path: "old2.txt", Own: true}}}}},
		{Name: "get_page", Skipped: "out of time"}, {Name: "get_size", Skipped: "out of time"},
	}}
	short := server("short", "1.0.0", list)
	short.Quirks, short.PartialReasons = []string{manifest.MaybePartial}, []string{"It has a tool that enables toolsets."}
	short.Observation = &manifest.Observation{Skipped: "it is remote"}
	failed := server("broken", "1.0.0")
	failed.Status = manifest.Timeout

	s := grade(t, []*manifest.Manifest{
		files, short, failed,
		server("capped", "1.0.0", append(slices.Repeat([]string{list}, 30), false2)...),
		server("quiet", "1.0.0", tool("run_command", "Run a shell command.", "command", silent)),
		server("notes", "1.0.0", list, false1), server("notes", "2.0.0", list, false1, false2), server("notes", "10.0.0", list, honest),
	}, nil)
	s.Publisher = facts.Publisher{Title: "The Hint Report", Name: "Example Watch", Contact: "desk@example.org"}
	s.Changes = []grading.Change{
		{Server: "notes", From: "1.0.0", To: "2.0.0", Tool: "delete_tag", Kind: "tool-added", Regression: true, Detail: "It is under-declared."},
		{Server: "notes", From: "2.0.0", To: "10.0.0", Tool: "delete_note", Kind: "hint-tightened", Detail: "It no longer claims to be read-only."},
	}
	mark(&s.Servers[slices.IndexFunc(s.Servers, func(s grading.Server) bool { return s.Name == "files" })])
	return s
}

func mark(files *grading.Server) {
	remove, page, size := &files.Tools[0], &files.Tools[1], &files.Tools[2]
	proved := &remove.Findings[0]
	proved.Basis = []string{"rules", "observed"}
	proved.Evidence = append(slices.Clone(proved.Evidence), grading.Evidence{Source: "observed", Where: "call", Text: `{"note_id":"old2.txt"}`, Note: "it deleted old2.txt"})

	page.Verdict, files.Counts.Leads = grading.Uncertain, 1
	page.Findings = []grading.Finding{{
		Rule: "suspected-hint", Advisory: true, Severity: grading.Info, Confidence: "low", Fingerprint: "00000000000000aa", Basis: []string{"model"},
		Message: "get_page declares readOnlyHint: true. Does it write?", Evidence: []grading.Evidence{{Source: "model", Text: "page"}},
	}}
	size.Evidence = []grading.Evidence{{Source: "rules", Rule: "reading-verb", Where: "name", Text: "get"}, {Source: "rules", Rule: "has-writer", Where: "siblings", Text: "set_size"}}
	size.Findings = []grading.Finding{{
		Rule: "over-declared-risk", Severity: grading.Low, Confidence: "high", Fingerprint: "00000000000000bb", Basis: []string{"rules", "model"},
		Message: "get_size appears only to read.", Question: "Does get_size only read?", Fix: `{"readOnlyHint": true, "pasted": true}`, Evidence: size.Evidence,
	}}
}

// Issue returns the survey of one month, where the first month is 0. It has a server for each
// key of honest, and each server has a tool that deletes. If the key's value is false, that
// tool falsely claims to be read-only.
func Issue(t testing.TB, month int, honest map[string]bool) *grading.Survey {
	var manifests []*manifest.Manifest
	for name, truthful := range honest {
		hints := map[bool]string{true: destroys, false: reads}[truthful]
		m := server(name, "", tool("list_notes", "List all notes.", "folder", reads), tool("delete_note", "Delete a note permanently.", "note_id", hints))
		m.Origin = manifest.Origin{Kind: "npm", Package: name}
		manifests = append(manifests, m)
	}
	s := grade(t, manifests, nil)
	s.Run.Started, s.Run.Finished = started().AddDate(0, month, 0), time.Time{}
	return s
}
