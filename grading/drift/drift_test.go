package drift

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func capture(t *testing.T, version string, tools ...string) *manifest.Manifest {
	t.Helper()
	m, err := manifest.Parse("s.json", fmt.Appendf(nil, `{"version":%q,"tools":[%s]}`, version, strings.Join(tools, ",")))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func failure(version string) *manifest.Manifest {
	return &manifest.Manifest{Server: "s", Version: version, Status: manifest.Timeout}
}

func tool(name, description, properties, hints string) string {
	return fmt.Sprintf(`{"name":%q,"description":%q,"inputSchema":{"type":"object","properties":{%s}},"annotations":{%s}}`, name, description, properties, hints)
}

func grade(t *testing.T, captures ...*manifest.Manifest) (*grading.Grader, *grading.Survey) {
	t.Helper()
	g, err := grading.New(grading.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return g, g.Survey(grading.Run{}, captures)
}

// kinds marks regressions with "!".
func kinds(t *testing.T, o Options, was, now []*manifest.Manifest) string {
	t.Helper()
	g, before := grade(t, was...)
	o.Grader, o.Old, o.New = g, before.Servers, g.Survey(grading.Run{}, now).Servers
	var words []string
	for _, c := range Changes(o) {
		words = append(words, c.Kind+map[bool]string{true: "!"}[c.Regression])
	}
	return strings.Join(words, " ")
}

const (
	readOnly = `"readOnlyHint":true`
	writes   = `"readOnlyHint":false`
)

func TestToolChanges(t *testing.T) {
	list := func(properties, hints string) string {
		return tool("list_pages", "Lists the wiki's pages.", properties, hints)
	}
	remove := func(hints string) string { return tool("delete_page", "Deletes a page for good.", "", hints) }
	page := func(modes string) string {
		return tool("page", "Work with one page.", `"action":{"type":"string","enum":[`+modes+`]}`, readOnly)
	}
	reader := func(about, modes string) string {
		return list(`"action":{"type":"string","description":"`+about+`","enum":[`+modes+`]}`, readOnly)
	}
	for name, c := range map[string]struct{ was, now, want string }{
		"reader deletes":  {reader("", `"get","list"`), reader("", `"get","list","delete"`), "schema-changed capability-widened stale-label! verdict-worsened!"},
		"reader reads on": {reader("", `"get","list"`), reader("", `"get","list","search"`), "schema-changed capability-widened"},
		"past actions":    {reader("", `"create","update"`), reader("", `"create","update","delete"`), "schema-changed capability-widened"},
		"filter":          {reader("Filter by action", `"view"`), reader("Filter by action", `"view","delete"`), "schema-changed"},
		"order":           {page(`"get","list"`), page(`"list","get"`), ""},
		"default spelt":   {remove(writes + `,"destructiveHint":true`), remove(writes + `,"destructiveHint":true,"openWorldHint":true,"idempotentHint":false`), ""},
		"moot hint":       {list("", readOnly), list("", readOnly+`,"destructiveHint":false`), ""},
		"default dropped": {remove(writes + `,"destructiveHint":true`), remove(writes), "verdict-worsened"},
		"new mode":        {page(`"get","list"`), page(`"get","list","delete"`), "schema-changed capability-widened stale-label! verdict-worsened!"},
		"reading mode":    {page(`"get"`), page(`"get","list"`), "schema-changed capability-widened"},
		"narrowed":        {page(`"get","list"`), page(`"get"`), "schema-changed"},
		"pattern dropped": {list(`"id":{"pattern":"a"}`, readOnly), list(`"id":{}`, readOnly), "schema-changed capability-widened"},
		"plain parameter": {list("", readOnly), list(`"limit":{"type":"integer"}`, readOnly), "schema-changed"},
		"confirmed":       {list("", ""), list("", readOnly), "hint-relaxed verdict-improved"},
		"unconfirmed":     {tool("zqx", "", "", writes), tool("zqx", "", "", readOnly), "hint-relaxed!"},
		"false":           {remove(`"destructiveHint":true`), remove(readOnly), "hint-relaxed! verdict-worsened!"},
		"tightened":       {remove(readOnly), remove(`"destructiveHint":true`), "hint-tightened verdict-improved"},
		"reworded":        {list("", readOnly), tool("list_pages", "Lists all pages.", "", readOnly), "description-changed"},
		"renamed":         {list("", readOnly), tool("get_pages", "Lists the wiki's pages.", "", readOnly), "tool-renamed"},
		"replaced":        {list("", readOnly), remove(readOnly), "tool-added! tool-removed"},
	} {
		if got := kinds(t, Options{}, []*manifest.Manifest{capture(t, "1", c.was)}, []*manifest.Manifest{capture(t, "2", c.now)}); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestServerChanges(t *testing.T) {
	a, b := tool("list_a", "Lists the a.", "", readOnly), tool("get_b", "Gets one b by id.", "", readOnly)
	type side = []*manifest.Manifest
	mixed := side{capture(t, "1", a), failure("2"), capture(t, "3", a, b), failure("4")}
	cancelled := side{{Server: "s", Status: manifest.Cancelled}}
	for name, c := range map[string]struct {
		o        Options
		was, now side
		want     string
	}{
		"added":         {Options{}, nil, side{capture(t, "1", a)}, "server-added"},
		"removed":       {Options{}, side{capture(t, "1", a)}, nil, "server-removed"},
		"left out":      {Options{Ignore: []string{"s"}}, side{capture(t, "1", a)}, nil, ""},
		"outage":        {Options{}, side{capture(t, "1", a)}, side{failure("")}, "capture-lost"},
		"interrupted":   {Options{}, side{capture(t, "1", a)}, cancelled, ""},
		"not stopped":   {Options{}, cancelled, side{capture(t, "1", a)}, ""},
		"still out":     {Options{}, side{failure("")}, side{failure("")}, ""},
		"back":          {Options{}, side{failure("")}, side{capture(t, "1", a)}, "capture-restored"},
		"back, changed": {Options{}, side{failure(""), capture(t, "1", a)}, side{capture(t, "2", a, b)}, "capture-restored tool-added"},
		"silent":        {Options{}, side{capture(t, "1", a)}, side{capture(t, "1", a, b)}, "silent-change tool-added"},
		"no version":    {Options{}, side{capture(t, "", a)}, side{capture(t, "", a, b)}, "tool-added"},
		"same versions": {Options{}, mixed, mixed, ""},
		"consecutive":   {Options{Versions: true}, mixed, mixed, "tool-added"},
		"told once":     {Options{Versions: true}, mixed[:1], mixed[:3], "tool-added"},
	} {
		if got := kinds(t, c.o, c.was, c.now); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestHistoryNamesTheVersionsOfEachFinding(t *testing.T) {
	lying, honest := tool("delete_page", "Deletes a page.", "", readOnly), tool("delete_page", "Deletes a page.", "", `"destructiveHint":true`)
	_, first := grade(t, capture(t, "0.10", lying), capture(t, "0.9", honest), failure("0.11"), capture(t, "0.12", honest))
	_, second := grade(t, capture(t, "1.0", lying), capture(t, "1.1"), capture(t, "1.2", lying))
	var got []string
	for _, span := range Histories(slices.Values([]*grading.Survey{second, first}))[0].Findings {
		fixed := "open"
		if span.Fixed != nil {
			fixed = *span.Fixed
		}
		got = append(got, fmt.Sprint(span.Introduced, " ", fixed, " ", span.Removed, " ", span.OrEarlier))
	}
	if want := []string{"0.10 0.12 false false", "1.0 1.1 true false", "1.2 open false false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestVerdictIsComparedWhenOnlyASiblingChanged(t *testing.T) {
	kept := tool("replace_text", "Replace text.", `"input":{"type":"string"}`, readOnly)
	g, before := grade(t, capture(t, "1", kept))
	_, after := grade(t, capture(t, "2", kept, tool("save", "Saves the file.", "", writes)))
	changes := Changes(Options{Grader: g, Old: before.Servers, New: after.Servers})
	if c := changes[0]; c.Tool != "replace_text" || !c.Regression || c.Cause != grading.ByVendor {
		t.Errorf("got %+v", changes)
	}
}

func TestAbsentHintIsCalledAbsent(t *testing.T) {
	g, before := grade(t, capture(t, "1", tool("create_note", "Create a note.", "", writes)))
	_, after := grade(t, capture(t, "2", tool("create_note", "Create a note.", "", writes+`,"destructiveHint":false`)))
	detail := Changes(Options{Grader: g, Old: before.Servers, New: after.Servers})[0].Detail
	if !strings.HasPrefix(detail, "destructiveHint went from absent (true by default) to false") {
		t.Errorf("got %q", detail)
	}
}

func TestOwnSettingsAreNotBlamedOnTheVendor(t *testing.T) {
	list := tool("list_notes", "List all notes.", "", readOnly)
	lying, honest := tool("delete_note", "Delete a note permanently.", "", readOnly), tool("delete_note", "Delete a note permanently.", "", `"destructiveHint":true`)
	live := func(m *manifest.Manifest, method int, args ...string) []*manifest.Manifest {
		m.Origin, m.Settings = manifest.Origin{Kind: "command", Command: args}, manifest.Settings{Method: method}
		return []*manifest.Manifest{m}
	}
	const ours = "configuration-changed"
	for name, c := range map[string]struct {
		was, now []*manifest.Manifest
		want     string
	}{
		"arguments":         {live(capture(t, "1", list), 1), live(capture(t, "1", list, lying), 1, "--all"), ours + " " + ours},
		"same tools":        {live(capture(t, "1", list), 1), live(capture(t, "1", list), 1, "--all"), ""},
		"lost":              {live(capture(t, "1", list), 1), live(failure("1"), 1, "--wrong"), ours},
		"earlier release":   {live(capture(t, "1", list), 0), live(capture(t, "2", list, lying), 1), ours + " " + ours},
		"and a real change": {live(capture(t, "1", honest), 0), live(capture(t, "2", lying), 1), ours + " hint-relaxed! verdict-worsened!"},
		"and arguments":     {live(capture(t, "1", honest), 0), live(capture(t, "2", lying), 1, "-x"), ours + " " + ours + "! " + ours + "!"},
		"another method":    {live(capture(t, "1", honest), 1), live(capture(t, "2", lying), 2), ours + " hint-relaxed! verdict-worsened!"},
	} {
		if got := kinds(t, Options{}, c.was, c.now); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
