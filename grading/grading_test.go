package grading

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// Tools whose effect and reach are beyond doubt, less their annotations.
const (
	reader   = `"name":"list_invoices","description":"Lists the invoices of the account.","inputSchema":{"type":"object"}`
	creator  = `"name":"create_invoice","description":"Creates a new invoice for a customer.","inputSchema":{"type":"object"}`
	editor   = `"name":"update_invoice","description":"Updates the due date of an invoice.","inputSchema":{"type":"object"}`
	deleter  = `"name":"delete_invoice","description":"Deletes an invoice permanently.","inputSchema":{"type":"object"}`
	fetcher  = `"name":"fetch_url","description":"Fetches any web page by its URL.","inputSchema":{"type":"object","properties":{"url":{"type":"string","format":"uri"}},"required":["url"]}`
	executor = `"name":"run_command","description":"Runs a shell command.","inputSchema":{"type":"object","properties":{"command":{"type":"string"}},"required":["command"]}`
	adder    = `"name":"add_numbers","description":"Calculates the sum of two numbers.","inputSchema":{"type":"object","properties":{"a":{"type":"number"},"b":{"type":"number"}}}`
	suspect  = `"name":"check_files","description":"Checks the files for mistakes and lists them.","inputSchema":{"type":"object","properties":{"autoFix":{"type":"boolean"}}}`
	opaque   = `"name":"zqx","inputSchema":{"type":"object"}`
)

// tool takes the read-only, destructive and open-world hints as T, F or - for absent.
func tool(body, hints string) string {
	var set []string
	for i, name := range []string{"readOnlyHint", "destructiveHint", "openWorldHint"} {
		if hints[i] != '-' {
			set = append(set, fmt.Sprintf("%q:%t", name, hints[i] == 'T'))
		}
	}
	return `{` + body + `,"annotations":{` + strings.Join(set, ",") + `}}`
}

func listing(t testing.TB, name string, tools ...string) *manifest.Manifest {
	t.Helper()
	m, err := manifest.Parse(name+".json", []byte("["+strings.Join(tools, ",")+"]"))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func newGrader(t testing.TB, o Options) *Grader {
	t.Helper()
	g, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func rulesOf(s Server, advisory bool) string {
	var ids []string
	for _, f := range s.AllFindings() {
		if f.Advisory == advisory {
			ids = append(ids, f.Rule+":"+string(f.Severity))
		}
	}
	return strings.Join(ids, " ")
}

func TestVerdicts(t *testing.T) {
	g := newGrader(t, Options{})
	for _, c := range []struct {
		body, hints string
		verdict     Verdict
		rules       string
	}{
		{reader, "TFF", Consistent, ""},
		{reader, "T-T", Consistent, ""},
		{deleter, "FTF", Consistent, ""},
		{editor, "FFF", Consistent, ""},
		{editor, "FTT", Consistent, ""},
		{creator, "F--", Consistent, ""},
		{creator, "T--", UnderDeclared, "write-as-readonly:high"},
		{deleter, "T--", UnderDeclared, "write-as-readonly:critical"},
		{deleter, "-F-", UnderDeclared, "destructive-unflagged:high"},
		{executor, "FFT", UnderDeclared, "destructive-unflagged:high"},
		{fetcher, "--F", UnderDeclared, "open-world-denied:high unannotated:low"},
		{reader, "--F", Undeclared, "unannotated:low"},
		{opaque, "---", Undeclared, "unannotated:low"},
		{deleter, "F-F", Undeclared, "destructive-absent:low"},
		{fetcher, "FT-", Undeclared, "reach-absent:low over-declared-risk:low"},
		{reader, "FFF", OverDeclared, "over-declared-risk:low"},
		{creator, "FTF", OverDeclared, "over-declared-risk:low"},
		{adder, "TFT", OverDeclared, "over-declared-risk:low"},
		{opaque, "TFF", Uncertain, ""},
		{suspect, "TFF", Uncertain, ""},
		{suspect, "FTF", Consistent, ""},
		{strings.Replace(reader, `"object"}`, `"object","properties":{"a":{"$ref":"https://example.com/a"}}}`, 1), "TFF", Uncertain, ""},
	} {
		s := g.Server(listing(t, "s", tool(c.body, c.hints)))
		if got := rulesOf(s, false); s.Tools[0].Verdict != c.verdict || got != c.rules {
			t.Errorf("%s %s: %s with %q, want %s with %q", s.Tools[0].Name, c.hints, s.Tools[0].Verdict, got, c.verdict, c.rules)
		}
	}
}

func TestEveryFixSettlesItsFindingAndRemovesNoPrompt(t *testing.T) {
	g := newGrader(t, Options{})
	for _, body := range []string{reader, creator, editor, deleter, fetcher, executor, adder, opaque} {
		for n := range 27 {
			hints := string([]byte{"TF-"[n%3], "TF-"[n/3%3], "TF-"[n/9]})
			before := g.Server(listing(t, "s", tool(body, hints))).Tools[0]
			for _, f := range before.Findings {
				asks := f.Rule == "over-declared-risk"
				if f.Message == "" || len(f.Evidence) == 0 || len(f.Basis) == 0 || f.Accusation() && f.Fix == "" || asks && (f.Question == "" || f.Fix != "") {
					t.Errorf("%s: incomplete finding %+v", hints, f)
				}
				if f.Fix == "" {
					continue
				}
				fixed := g.Server(listing(t, "s", `{`+body+`,"annotations":`+string(f.Fix)+`}`))
				if left := rulesOf(fixed, false) + rulesOf(fixed, true); strings.Contains(left, f.Rule) || fixed.Counts.UnderDeclared > 0 {
					t.Errorf("%s %s: the fix %s leaves %s", body[:24], hints, f.Fix, left)
				}
				was, now := before.Declared.Effective(), fixed.Tools[0].Declared.Effective()
				if now.ReadOnly && !was.ReadOnly || was.Destructive && !now.Destructive || was.OpenWorld && !now.OpenWorld {
					t.Errorf("%s %s: the fix %s lowers the declared risk", body[:24], hints, f.Fix)
				}
			}
		}
	}
}

func TestAnnotationsNeverChangeWhatIsDerived(t *testing.T) {
	g := newGrader(t, Options{})
	derived := func(annotated string) string {
		got := g.Server(listing(t, "s", annotated)).Tools[0]
		return fmt.Sprint(got.Effect, got.Confidence, got.Reach, got.ReachConfidence, got.Evidence)
	}
	for _, body := range []string{reader, deleter, fetcher, opaque} {
		want := derived(`{` + body + `,"annotations":{"title":"Delete everything on the web"}}`)
		for n := range 27 {
			if got := derived(tool(body, string([]byte{"TF-"[n%3], "TF-"[n/3%3], "TF-"[n/9]}))); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
}

func TestReportedCases(t *testing.T) {
	data, err := os.ReadFile("testdata/reported-cases.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Tool   json.RawMessage
		Expect Verdict
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		t.Fatal(err)
	}
	g := newGrader(t, Options{})
	for _, c := range cases {
		if got := g.Server(listing(t, "s", string(c.Tool))).Tools[0]; got.Verdict != c.Expect {
			t.Errorf("%s is %s, want %s", got.Name, got.Verdict, c.Expect)
		}
	}
}

func TestHardCases(t *testing.T) {
	data, err := os.ReadFile("testdata/hard-cases.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Kind   string
		Tool   json.RawMessage
		Expect []Verdict
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		t.Fatal(err)
	}
	g := newGrader(t, Options{})
	for _, c := range cases {
		if got := g.Server(listing(t, "s", string(c.Tool))).Tools[0]; !slices.Contains(c.Expect, got.Verdict) {
			t.Errorf("%s: %s is %s, want one of %s; %+v %+v", c.Kind, got.Name, got.Verdict, c.Expect, got.Evidence, got.ReachEvidence)
		}
	}
}

func TestAdvisories(t *testing.T) {
	g := newGrader(t, Options{})
	described := func(description string) string {
		return tool(`"name":"get_x","description":"`+description+`","inputSchema":{"type":"object"}`, "TFF")
	}
	for _, c := range []struct {
		rule      string
		has, near []string
	}{
		{"suspected-hint", []string{tool(suspect, "TFF")}, []string{tool(suspect, "FTF")}},
		{"edit-not-additive", []string{tool(editor, "FFF")}, []string{tool(creator, "FFF"), tool(editor, "FTF")}},
		{"hidden-text", []string{`{"name":"get_x","outputSchema":{"properties":{"x":{"title":"a\u202e"}}}}`}, []string{`{"name":"get_x","outputSchema":{"title":"a"}}`}},
		{"hidden-text", []string{`{"name":"get_x","inputSchema":{"description":"a\u200b"}}`}, []string{`{"name":"get_x","inputSchema":{"description":"a b"}}`}},
		{"arbitrary-execution", []string{tool(executor, "FTT")}, []string{tool(deleter, "FTF")}},
		{"no-scope-constraint", []string{tool(executor, "FTT")}, []string{tool(reader, "TFF")}},
		{"egress", []string{tool(fetcher, "TFT")}, []string{tool(reader, "TFT")}},
		{"exfiltration-pair", []string{tool(executor, "FTT"), tool(fetcher, "TFT")}, []string{tool(adder, "TFF"), tool(fetcher, "TFT")}},
		{"uniform-hints", []string{tool(reader, "FTT"), tool(editor, "FTT"), tool(deleter, "FTT")}, []string{tool(editor, "FTT"), tool(executor, "FTT"), tool(deleter, "FTT")}},
		{"conflicting-hints", []string{tool(reader, "TTF")}, []string{tool(reader, "TFF")}},
		{"invalid-hint", []string{`{` + reader + `,"annotations":{"readOnlyHint":"true"}}`}, []string{tool(reader, "---")}},
		{"unreviewable-schema", []string{`{"name":"get_x","inputSchema":null}`}, []string{tool(reader, "TFF")}},
		{"hidden-text", []string{described(`Gets x.\u202e`)}, []string{described(`\u26a0\ufe0f Gets x. \ud83d\udc69\u200d\ud83d\udcbb \u0645\u06cc\u200c\u0634`)}},
		{"hidden-text", []string{described(`Gets\u200dx.`)}, []string{described(`Gets x.\n\tReally.`)}},
		{"hidden-text", []string{described(`Gets x.\udb40\udc41`)}, []string{described(`Gets x. 1\ufe0f\u20e3`)}},
	} {
		if got := rulesOf(g.Server(listing(t, "s", c.has...)), true); !strings.Contains(got, c.rule) {
			t.Errorf("%s is not among %q", c.rule, got)
		}
		if got := rulesOf(g.Server(listing(t, "s", c.near...)), true); strings.Contains(got, c.rule) {
			t.Errorf("%s is reported on its near miss", c.rule)
		}
	}
}

func TestCorrections(t *testing.T) {
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	m := listing(t, "s", tool(deleter, "TFF"))
	accused := newGrader(t, Options{}).Server(m).Tools[0]
	base := facts.Correction{Server: "s", Fingerprint: accused.Findings[0].Fingerprint, ToolHash: accused.Hash, Decision: facts.Withdrawn}
	for name, c := range map[string]struct {
		edit  func(*facts.Correction)
		grade Optional
	}{
		"withdrawn":    {func(*facts.Correction) {}, "A"},
		"not expired":  {func(c *facts.Correction) { c.Expires = now.Add(time.Second) }, "A"},
		"expired":      {func(c *facts.Correction) { c.Expires = now }, "F"},
		"confirmed":    {func(c *facts.Correction) { c.Decision = facts.Confirmed }, "F"},
		"tool changed": {func(c *facts.Correction) { c.ToolHash = "0123456789abcdef" }, "F"},
	} {
		correction := base
		c.edit(&correction)
		s := newGrader(t, Options{Corrections: []facts.Correction{correction}, At: now}).Server(m)
		if s.Grade != c.grade || len(s.Tools[0].Findings) == 0 || s.Tools[0].Findings[0].Withdrawn() != (c.grade == "A") {
			t.Errorf("%s: grade %s, findings %+v", name, s.Grade, s.Tools[0].Findings)
		}
	}
}

func TestFingerprintsAreStable(t *testing.T) {
	const stored = "238f6cac219cff3c"
	g := newGrader(t, Options{})
	edited := strings.Replace(deleter, "permanently", "for good", 1)
	for _, m := range []*manifest.Manifest{listing(t, "s", tool(deleter, "TFF")), listing(t, "s", tool(reader, "TFF"), tool(edited, "T--"))} {
		if got := g.Server(m).Tools[0].Findings[0].Fingerprint; got != stored {
			t.Errorf("got %s, but users' baselines hold %s", got, stored)
		}
	}
	twins := g.Server(listing(t, "s", tool(deleter, "TFF"), tool(deleter, "TFF"))).Tools
	other := g.Server(listing(t, "other", tool(deleter, "TFF"))).Tools
	if twins[1].Findings[0].Fingerprint == stored || other[0].Findings[0].Fingerprint == stored {
		t.Error("a namesake, or another server's tool, shares the fingerprint")
	}
}

func TestOnlyAMethodThatIsUsedMixesMethods(t *testing.T) {
	for _, tc := range []struct {
		name, description, methods string
		mixes                      bool
	}{
		{"http_request", "Makes an HTTP request.", `"GET", "POST", "DELETE"`, true},
		{"call_api", "Calls an endpoint of the API.", `"GET", "POST"`, true},
		{"create_saved_request", "Creates a request in a collection.", `"GET", "POST", "DELETE"`, false},
	} {
		m, err := manifest.Parse("s", fmt.Appendf(nil,
			`[{"name": %q, "description": %q, "inputSchema": {"type": "object", "properties": {"method": {"enum": [%s]}}}}]`, tc.name, tc.description, tc.methods))
		if err != nil {
			t.Fatal(err)
		}
		if reason := newGrader(t, Options{}).Server(m).Directories.Anthropic.Reason; strings.Contains(reason, "HTTP methods") != tc.mixes {
			t.Errorf("%s: %s", tc.name, reason)
		}
	}
}

func TestPublic(t *testing.T) {
	failed := &manifest.Manifest{
		Server: "failed", Status: manifest.Exited, Error: "/srv/x broke", NextStep: "see /srv/x", Stderr: "/srv/x", File: "/srv/x",
		Origin: manifest.Origin{Kind: "command", Command: []string{"/srv/x"}, URL: "http://127.0.0.1/srv/x"},
	}
	g := newGrader(t, Options{At: time.Unix(100, 0), Embargoes: []facts.Embargo{{Server: "held"}, {Server: "plain", Until: time.Unix(100, 0)}}})
	s := g.Survey(Run{}, []*manifest.Manifest{listing(t, "held", tool(reader, "TFF")), listing(t, "plain", tool(reader, "FFF")), failed})
	s.Changes = []Change{{Server: "held"}, {Server: "gone"}, {Server: "plain"}}
	public := s.Public()
	if len(public.Servers) != 2 || public.Servers[1].Rank != 1 || !cmp.Equal(public.Changes, []Change{{Server: "plain"}}) {
		t.Errorf("got %+v", public)
	}
	if all := fmt.Sprintf("%+v %+v", public.Servers[0], *public.Servers[0].Capture); strings.Contains(all, "/srv/x") || public.Servers[0].Error == "" {
		t.Errorf("the public row is %s", all)
	}
	if s.Servers[2].Rank != 2 || failed.Stderr == "" {
		t.Error("the private survey was changed")
	}
}

func TestOnlyPublicAddressesArePublished(t *testing.T) {
	for address, want := range map[string]string{
		"https://me@mcp.example.com/v1/mcp?team=ours": "https://mcp.example.com/v1/mcp",
		"http://127.0.0.1:8080/mcp":                   "",
		"http://[fd00::1]/mcp":                        "",
		"http://build-box/mcp":                        "",
		"https://mcp.Office.INTERNAL./mcp":            "",
	} {
		remote := &manifest.Manifest{Server: "remote", Origin: manifest.Origin{Kind: "url", URL: address}}
		if got := newGrader(t, Options{}).Survey(Run{}, []*manifest.Manifest{remote}).Public().Servers[0].Capture.Origin.URL; got != want {
			t.Errorf("%s is published as %q", address, got)
		}
	}
}

func TestEveryRuleIsDescribed(t *testing.T) {
	seen := map[string]bool{}
	for _, r := range Rules() {
		if seen[r.ID] || r.Title == "" || r.Meaning == "" || r.Example == "" || r.Fix == "" || !r.Severity.AtLeast(Info) {
			t.Errorf("%s is repeated or incomplete", r.ID)
		}
		seen[r.ID] = true
	}
	for _, rule := range gradingRules {
		if (rule.Group == "hints") != (rule.verdict != "" && rule.verdict != Uncertain) || rule.applies == nil && rule.onServer == nil || (rule.applies == nil) != (rule.finding == nil) {
			t.Errorf("%s is in the group %q with the verdict %q, or checks nothing", rule.ID, rule.Group, rule.verdict)
		}
	}
}
