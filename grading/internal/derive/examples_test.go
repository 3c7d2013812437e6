package derive_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/examples"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/rules"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

func load(t testing.TB, extra ...derive.Source) *derive.Deriver {
	t.Helper()
	v, err := derive.Load(extra...)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// fits checks that a conclusion is not wrong about an example. To be unsure is not to be wrong.
func fits(e examples.Example, c evidence.Conclusion) bool {
	writes, destroys, open := c.Risks[evidence.Writes], c.Risks[evidence.Destroys], c.Risks[evidence.ReachesOut]
	effect := writes >= evidence.Suspected && destroys < evidence.Shown
	switch e.Effect {
	case 'R':
		effect = writes < evidence.Shown
	case 'D', 'X':
		effect = destroys >= evidence.Suspected
	case 'U':
		effect = !c.PlainlyReads
	}
	return effect && (e.Reach != 'O' || open >= evidence.Suspected) && (e.Reach != '-' || open < evidence.Shown)
}

func TestExamples(t *testing.T) {
	d := load(t)
	for _, server := range examples.Servers() {
		for i, r := range d.Server(examples.Tools(server)) {
			if e, c := server[i], evidence.Combine(r.Claims); !fits(e, c) {
				t.Errorf("%s: %s: want %c%c, got risks %v and reads %t from %s", e.Place, e.Tool.Name, e.Effect, e.Reach, c.Risks, c.Reads, spell(r.Claims))
			}
		}
	}
}

func spell(claims []evidence.Claim) (s string) {
	for _, c := range claims {
		s += fmt.Sprintf("[%s %s %s/%s %d]", c.Source, c.Rule, c.Effect, c.Reach, c.Strength)
	}
	return s
}

func TestEachRuleFiresOnItsExampleAndNotOnItsNearMiss(t *testing.T) {
	d, seen := load(t), map[string]bool{}
	for _, rule := range rules.All {
		fires := func(lines string) bool {
			var tools []derive.Tool
			for line := range strings.Lines(lines) {
				tools = append(tools, examples.Parse(line))
			}
			return slices.ContainsFunc(d.Server(tools)[0].Claims, func(c evidence.Claim) bool { return c.Rule == rule.ID })
		}
		if seen[rule.ID] || rule.Says == "" || !fires(rule.Example) || fires(rule.NearMiss) {
			t.Errorf("%s: repeated %t, fires on its example %t, on its near miss %t", rule.ID, seen[rule.ID], fires(rule.Example), fires(rule.NearMiss))
		}
		seen[rule.ID] = true
	}
}

// Evidence is printed beside vendors' names, so it must be their own words.
func TestEvidenceQuotesTheTool(t *testing.T) {
	d := load(t)
	for _, server := range examples.Servers() {
		for i, r := range d.Server(examples.Tools(server)) {
			tool := server[i].Tool
			for _, c := range r.Claims {
				source := map[string]string{"name": tool.Name, "siblings": tool.Name + tool.Description, "description": tool.Description, "": fmt.Sprint(tool)}[c.Where]
				for _, p := range tool.Parameters {
					if c.Where == "inputSchema" && p.Path == c.Path {
						source = fmt.Sprint(p.Name, p.Enum, p.Description)
					}
				}
				quotes := []string{c.Text}
				if c.Source == evidence.Model {
					quotes = strings.Split(c.Text, ", ")
				}
				for _, quote := range quotes {
					if quote == "" && c.Source == evidence.Rules || c.Note == "" || !strings.Contains(strings.Join(strings.Fields(source), " "), quote) {
						t.Errorf("%s: %s: %+v is not in the tool", server[i].Place, tool.Name, c)
					}
				}
			}
		}
	}
}
