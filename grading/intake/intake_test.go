package intake

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// reader and writer are graded by hand, so that these tests hold under any ruleset.
func reader(name string, findings ...grading.Finding) grading.Tool {
	return grading.Tool{
		Name: name, Verdict: grading.Consistent, Effect: "read", Confidence: "high", Admissible: true,
		Declared: manifest.Hints{ReadOnly: new(true)}, Findings: findings, Source: &manifest.Tool{Name: name},
	}
}

func writer(name string, findings ...grading.Finding) grading.Tool {
	t := reader(name, findings...)
	t.Effect, t.Admissible, t.Declared = "destructive", false, manifest.Hints{Destructive: new(true)}
	return t
}

func with(t grading.Tool, change func(*grading.Tool)) grading.Tool {
	change(&t)
	return t
}

func server(tools ...grading.Tool) *grading.Server {
	slices.SortStableFunc(tools, func(a, b grading.Tool) int { return strings.Compare(a.Name, b.Name) })
	return &grading.Server{Name: "notes", Tools: tools, Capture: &manifest.Manifest{}}
}

func decide(t *testing.T, s *grading.Server, o Options) *Review {
	t.Helper()
	r, err := Decide(s, o)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range r.Findings {
		if _, known := grading.RuleByID(f.Rule); !known {
			t.Errorf("no rule has the id %q", f.Rule)
		}
	}
	return r
}

func TestStanding(t *testing.T) {
	lead := grading.Finding{Rule: "suspected-hint", Severity: grading.Info, Advisory: true}
	withdrawn := lead
	withdrawn.Correction = &facts.Correction{Decision: facts.Withdrawn}
	egress := grading.Finding{Rule: "egress", Severity: grading.Info, Advisory: true}
	for name, c := range map[string]struct {
		tool              grading.Tool
		standing, verdict string
		approvable        bool
	}{
		"a sure reader":        {reader("t"), allowed, "pass", true},
		"a likely reader":      {with(reader("t"), func(t *grading.Tool) { t.Admissible = false }), withheld, "pass", true},
		"a reader with no say": {with(reader("t"), func(t *grading.Tool) { t.Declared = manifest.Hints{} }), withheld, "pass", true},
		"a reader of the web":  {reader("t", egress), withheld, "hold", true},
		"an honest writer":     {writer("t"), needsApproval, "pass", true},
		"a lead on a reader":   {reader("t", lead), withheld, "pass", false},
		"a lead on a writer":   {writer("t", lead), withheld, "pass", false},
		"a withdrawn lead":     {reader("t", withdrawn), allowed, "pass", true},
		"a masked name":        {reader("[redacted]_stats"), withheld, "pass", false},
		"no name":              {reader(""), withheld, "pass", false},
		"a false hint": {with(reader("t", grading.Finding{Rule: "write-as-readonly", Severity: grading.High}),
			func(t *grading.Tool) { t.Verdict = grading.UnderDeclared }), withheld, "hold", false},
	} {
		if r := decide(t, server(c.tool), Options{}); r.Tools[0].Standing != c.standing || r.Verdict != c.verdict {
			t.Errorf("%s: %s, and the verdict %s", name, r.Tools[0].Standing, r.Verdict)
		}
		if _, err := Decide(server(c.tool), Options{Allow: []string{c.tool.Name}}); (err == nil) != c.approvable {
			t.Errorf("%s, approved: %v", name, err)
		}
	}
}

func TestAReaderThatSharesAWritersNameIsWithheld(t *testing.T) {
	if r := decide(t, server(reader("notes"), writer("notes")), Options{}); len(r.Allowed) > 0 {
		t.Errorf("allowed %v", r.Allowed)
	}
}

// The part of the schema that was not read could hold a parameter that makes the tool write.
func TestAReaderWhoseSchemaWasOnlyPartlyReadIsWithheld(t *testing.T) {
	grader, err := grading.New(grading.Options{})
	if err != nil {
		t.Fatal(err)
	}
	const levels = 100
	for name, c := range map[string]struct {
		filter   string
		admitted bool
	}{
		"read whole":           {`{"type": "boolean"}`, true},
		"an outside reference": {`{"$ref": "https://example.com/filter.json"}`, false},
		"nested too deep":      {strings.Repeat(`{"items":`, levels) + "{}" + strings.Repeat("}", levels), false},
	} {
		m, err := manifest.Parse("notes.json", []byte(`[{"name": "list_notes", "description": "List the user's notes.",
			"annotations": {"readOnlyHint": true}, "inputSchema": {"type": "object", "properties": {"pinned": `+c.filter+`}}}]`))
		if err != nil {
			t.Fatal(err)
		}
		s := grader.Server(m)
		if r := decide(t, &s, Options{}); s.Tools[0].Admissible != c.admitted || (len(r.Allowed) == 1) != c.admitted {
			t.Errorf("%s: admissible is %t, and the review allows %v", name, s.Tools[0].Admissible, r.Allowed)
		}
	}
}

func TestWarnings(t *testing.T) {
	if r := decide(t, server(reader("list_notes")), Options{}); r.Warnings != nil {
		t.Errorf("a whole list drew %q", r.Warnings)
	}
	s := server(reader("[redacted]_stats"))
	s.Quirks, s.Capture.PartialReasons = []string{manifest.MaybePartial}, []string{"It has toolsets."}
	got := decide(t, s, Options{}).Warnings
	if len(got) != 2 || !strings.Contains(got[0], "maybe-partial") || !strings.HasSuffix(got[0], "It has toolsets.") || !strings.Contains(got[1], "[redacted]_stats") {
		t.Errorf("got %q", got)
	}
}

func TestMissingPrerequisite(t *testing.T) {
	get := reader("get_note")
	get.Source.InputSchema = `{"type":"object","properties":{"note_id":{"type":"string"}},"required":["note_id"]}`
	for name, c := range map[string]struct {
		server *grading.Server
		allow  []string
		warns  bool
	}{
		"only a writer supplies it": {server(get, writer("create_note")), nil, true},
		"that writer is approved":   {server(get, writer("create_note")), []string{"create_note"}, false},
		"a reader supplies it too":  {server(get, writer("create_note"), reader("list_notes")), nil, false},
		"no tool supplies it":       {server(get), nil, false},
	} {
		r := decide(t, c.server, Options{Allow: c.allow})
		warned := slices.ContainsFunc(r.Findings, func(f grading.Finding) bool {
			return f.Rule == "missing-prerequisite" && f.Tools[0] == "get_note" && strings.Contains(f.Message, "create_note")
		})
		if warned != c.warns || r.Verdict != "pass" || !slices.Contains(r.Allowed, "get_note") {
			t.Errorf("%s: %s with %+v", name, r.Verdict, r.Findings)
		}
	}
}

func TestCatalogue(t *testing.T) {
	described := func(name, description string) grading.Tool {
		return with(reader(name), func(t *grading.Tool) { t.Source.Description = description })
	}
	const lists = "List all of the notes in a folder."
	catalogue := []grading.Server{*server(described("list_notes", lists))}
	risky := reader("fetch", grading.Finding{Rule: "egress"})
	for _, c := range []struct {
		tool          grading.Tool
		kind, verdict string
	}{
		{described("list_notes", lists), "exact-copy", "decline"},
		{described("listNotes", "Something else."), "name-clash", "decline"},
		{described("all_notes", lists), "near-identical", "decline"},
		{described("list_tags", "List all tags."), "", "hold"},
	} {
		r, kind := decide(t, server(c.tool, risky), Options{Catalogue: catalogue}), ""
		for _, o := range r.Overlap {
			kind += o.Kind
		}
		if kind != c.kind || r.Verdict != c.verdict {
			t.Errorf("%s: overlap %q, verdict %s", c.tool.Name, kind, r.Verdict)
		}
	}
}
