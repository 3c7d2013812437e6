package derive_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/examples"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func tool(name, description, parameters string) derive.Tool {
	return examples.Parse(name + "|" + description + "|" + parameters)
}

func conclude(d *derive.Deriver, name, description, parameters string) evidence.Conclusion {
	return evidence.Combine(d.Server([]derive.Tool{tool(name, description, parameters)})[0].Claims)
}

func TestMixedServer(t *testing.T) {
	type outcome struct {
		Effect                               string
		Open, Destination, Unscoped, Private bool
	}
	tools := []derive.Tool{
		tool("find_members", "Find club members whose name contains some text.", "query*: Text to look for in the name"),
		tool("update_member_phone", "Change the phone number held for a member.", "member_id*; number*: The new number"),
		tool("delete_member", "Erase a member and their payment history for good.", "member_id*"),
		tool("run_stats_query", "Run any SQL on the statistics database and return the rows.", "sql*: The SQL to run"),
		tool("fetch_page", "Fetch any web page.", "url*: Any HTTPS address"),
		tool("web_search", "Search the web.", "query*"),
		tool("get_weather", "Get the weather.", "city*"),
	}
	want := []outcome{
		{Effect: "read", Private: true},
		{Effect: "modify", Private: true},
		{Effect: "destructive", Private: true},
		{Effect: "execute", Unscoped: true, Private: true},
		{Effect: "read", Open: true, Destination: true, Unscoped: true, Private: true},
		{Effect: "read", Open: true},
		{Effect: "read"},
	}
	for i, r := range load(t).Server(tools) {
		c := evidence.Combine(r.Claims)
		got := outcome{c.Effect.String(), c.Reach == evidence.Open, r.Destination.Found(), r.Unscoped != nil, r.Private}
		if diff := cmp.Diff(want[i], got); diff != "" || c.EffectConfidence < evidence.Fair {
			t.Errorf("%s, at %s confidence (-want +got):\n%s", tools[i].Name, c.EffectConfidence, diff)
		}
	}
}

func TestEvidenceIsTheWordsThatCount(t *testing.T) {
	claims := load(t).Server([]derive.Tool{tool("check_size", "Measures the bundle and saves the new figure to the history file on disk.", "")})[0].Claims
	if got := slices.MinFunc(claims, func(a, b evidence.Claim) int { return a.Compare(&b) }); got.Text != "saves the new figure to the history file on disk" {
		t.Errorf("got %+v", got)
	}
}

// What is plain lets a cautious hint be questioned, so it must be rare where there is room for doubt.
func TestOnlyAPlainCaseIsPlain(t *testing.T) {
	d := load(t)
	if c := conclude(d, "save_note", "Saves a note to a file.", "path*; text*"); c.Risks[evidence.Writes] < evidence.Shown || c.PlainlyAdds {
		t.Errorf("saving to a path is no plain create: %+v", c)
	}
	if c := conclude(d, "delete_widget", "Delete a widget.", "id*"); c.Risks[evidence.Destroys] != evidence.Shown {
		t.Errorf("a description that repeats the name is no second witness: %+v", c)
	}
	if c := conclude(d, "multiply", "Multiplies two numbers.", "a#*; b#*"); !c.PlainlyClosed {
		t.Errorf("arithmetic is plainly closed: %+v", c)
	}
	for _, name := range []string{"cull_data", "frobs", "zorch_widgets"} {
		if c := conclude(d, name, strings.ReplaceAll(name, "_", " "), ""); c.Reads {
			t.Errorf("%s is taken for a reader on no evidence", name)
		}
	}
}

func TestLabelBeforeTheVerb(t *testing.T) {
	r := load(t).Server([]derive.Tool{{Name: "zq", Description: "Wiki | Delete a block"}})[0]
	if c := evidence.Combine(r.Claims); c.Risks[evidence.Destroys] < evidence.Suspected {
		t.Errorf("got %s", spell(r.Claims))
	}
}

func TestPatternScopesAParameter(t *testing.T) {
	remove := tool("delete_file", "Delete a file.", "path*")
	remove.Parameters[0].Constraints = []string{"pattern=^/tmp/"}
	if r := load(t).Server([]derive.Tool{remove})[0]; r.Unscoped != nil {
		t.Errorf("Unscoped = %v", r.Unscoped)
	}
}

func TestRole(t *testing.T) {
	v := load(t)
	for spec, want := range map[string]string{
		"action=list/delete": "mode", "operation": "mode", "method=GET/POST": "mode",
		"action=get": "mode", "mode=get/list": "mode", "op=summary/details": "mode", "action=create/delete: Filter by action": "",
		"url": "destination", "webhookUrl": "destination", "host": "destination", "to": "destination", "bcc[]": "destination",
		"command": "code", "sql": "code", "query: The SQL to run": "code",
		"query: Words to find": "", "limit#": "", "country_code": "", "avatar_url": "", "mode=light/dark": "", "target": "", "url=a/b": "",
	} {
		if got := v.Role(tool("", "", spec).Parameters[0]); got != want {
			t.Errorf("Role(%s) = %q, want %q", spec, got, want)
		}
	}
}

func allTools() (tools []derive.Tool) {
	for _, server := range examples.Servers() {
		tools = append(tools, examples.Tools(server)...)
	}
	return tools
}

func TestToolOrderChangesNothing(t *testing.T) {
	v, pool := load(t), allTools()
	rapid.Check(t, func(t *rapid.T) {
		tools := rapid.SliceOfN(rapid.SampledFrom(pool), 1, 20).Draw(t, "tools")
		places := make([]int, len(tools))
		for i := range places {
			places[i] = i
		}
		places = rapid.Permutation(places).Draw(t, "order")
		var shuffled []derive.Tool
		for _, i := range places {
			shuffled = append(shuffled, tools[i])
		}
		before := v.Server(tools)
		for i, after := range v.Server(shuffled) {
			if diff := cmp.Diff(before[places[i]], after); diff != "" {
				t.Fatalf("%s:\n%s", shuffled[i].Name, diff)
			}
		}
	})
}

// written returns the tool as JSON, with the keys of every object in a drawn
// order and with drawn annotations.
func written(t *rapid.T, tool derive.Tool) string {
	quote := func(value any) string {
		data, _ := json.Marshal(value)
		return string(data)
	}
	object := func(members ...string) string {
		return "{" + strings.Join(rapid.Permutation(members).Draw(t, "keys"), ",") + "}"
	}
	var properties []string
	required := []string{}
	for _, p := range tool.Parameters {
		members := []string{`"type":` + quote(p.Type), `"description":` + quote(p.Description)}
		if p.Enum != nil {
			members = append(members, `"enum":`+quote(rapid.Permutation(p.Enum).Draw(t, "enum")))
		}
		if properties = append(properties, quote(p.Name)+":"+object(members...)); p.Required {
			required = append(required, p.Name)
		}
	}
	hint := func(name string) string {
		return quote(name) + ":" + rapid.SampledFrom([]string{"true", "false", "null"}).Draw(t, name)
	}
	return object(`"name":`+quote(tool.Name), `"description":`+quote(tool.Description),
		`"inputSchema":`+object(`"type":"object"`, `"properties":`+object(properties...), `"required":`+quote(required)),
		`"annotations":`+object(hint("readOnlyHint"), hint("destructiveHint"), hint("openWorldHint")))
}

func TestKeyOrderAndAnnotationsChangeNothing(t *testing.T) {
	v, pool := load(t), allTools()
	rapid.Check(t, func(t *rapid.T) {
		source := rapid.SampledFrom(pool).Draw(t, "tool")
		var results [2][]derive.Result
		for i := range results {
			m, err := manifest.Parse("tools.json", []byte("["+written(t, source)+"]"))
			if err != nil {
				t.Fatal(err)
			}
			parsed := &m.Tools[0]
			results[i] = v.Server([]derive.Tool{{Name: parsed.Name, Description: parsed.Description, Parameters: parsed.Schema().Parameters}})
		}
		if diff := cmp.Diff(results[0], results[1]); diff != "" {
			t.Fatal(diff)
		}
	})
}

// Words that the grammar knows, in any order, reach far more of it than random bytes do.
func TestWordSaladIsSurvived(t *testing.T) {
	v := load(t)
	var words []string
	for _, each := range allTools() {
		words = append(words, strings.Fields(each.Description+" "+strings.ReplaceAll(each.Name, "_", " "))...)
	}
	words = append(words, strings.Split("\n|\n- |\n1. |:|(|)|\"|'|<a>|</a>|<|e.g.|https://x|\xff|é|_|-|.|,|/", "|")...)
	salad := func(t *rapid.T, most int, glue string) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, most).Draw(t, "words"), glue)
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			p := manifest.Parameter{Name: rapid.SampledFrom([]string{"action", "sql", "url", "path", "force", "type", ""}).Draw(t, "name"), Description: salad(t, 6, " "), Required: true}
			p.Path = p.Name
			r := v.Server([]derive.Tool{{Name: salad(t, 4, "_"), Description: salad(t, 10, " "), Parameters: []manifest.Parameter{p}}})[0]
			if c := evidence.Combine(r.Claims); c.EffectConfidence == 0 || c.ReachConfidence == 0 || c.Reads && c.Risks[evidence.Writes] > 0 {
				t.Fatalf("incoherent result %+v", r)
			}
		}
	})
}

func FuzzServer(f *testing.F) {
	v := load(f)
	for _, each := range allTools()[:60] {
		f.Add(each.Name, each.Description, "action", each.Description)
	}
	f.Fuzz(func(t *testing.T, name, description, parameter, about string) {
		p := manifest.Parameter{Path: parameter, Name: parameter, Description: about, Required: true}
		r := v.Server([]derive.Tool{{Name: name, Description: description, Parameters: []manifest.Parameter{p}}})[0]
		if slices.ContainsFunc(r.Claims, func(c evidence.Claim) bool { return c.Source == evidence.Rules && c.Text == "" }) {
			t.Fatalf("a rule quotes nothing: %+v", r.Claims)
		}
	})
}

func hostile() map[string][]derive.Tool {
	many := derive.Tool{Name: "delete_all"}
	for i := range 20_000 {
		name := fmt.Sprintf("url%05d", i)
		many.Parameters = append(many.Parameters, manifest.Parameter{Path: name, Name: name, Description: "The URL to fetch"})
	}
	huge := func(piece string) []derive.Tool {
		text := strings.Repeat(piece, 1<<20/len(piece))
		return []derive.Tool{{Name: "delete_" + text, Description: text, Parameters: []manifest.Parameter{
			{Path: "action", Name: "action", Description: text, Enum: slices.Repeat([]string{text}, 1000)},
			{Path: text, Name: text},
		}}}
	}
	return map[string][]derive.Tool{
		"tools": slices.Repeat([]derive.Tool{tool("delete_user", "Delete a user.", "id*")}, 10_000), "parameters": {many},
		"verbs": huge("delete, "), "clauses": huge("delete it and "), "openers": huge("this tool "), "limits": huge("read-only "),
		"word": huge("a"), "brackets": huge("(<"), "han": huge("删除"), "invalid": huge("\xff\x80"),
	}
}

func TestHostileInputGivesSmallResults(t *testing.T) {
	v := load(t)
	for name, tools := range hostile() {
		r := v.Server(tools)[len(tools)-1]
		if size := len(fmt.Sprint(r)); evidence.Combine(r.Claims).Risks[evidence.Destroys] < evidence.Suspected || size > 4096 {
			t.Errorf("%s: %s, in %d bytes", name, spell(r.Claims), size)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	v, tools := load(t), allTools()[:80]
	want := v.Server(tools)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if !cmp.Equal(want, v.Server(tools)) {
				t.Error("results differ between goroutines")
			}
		})
	}
	group.Wait()
}

func BenchmarkLoad(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		load(b)
	}
}

func BenchmarkServer(b *testing.B) {
	v, tools := load(b), allTools()
	b.ReportAllocs()
	for b.Loop() {
		for server := range slices.Chunk(tools, 15) {
			v.Server(server)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(tools)), "ns/tool")
}

func BenchmarkHostile(b *testing.B) {
	v := load(b)
	for name, tools := range hostile() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				v.Server(tools)
			}
		})
	}
}
