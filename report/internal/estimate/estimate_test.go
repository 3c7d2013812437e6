package estimate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// server has a tool for each letter: honest (h), with a false hint (f), or silent (s).
// Servers with the same prefix list tools of the same names.
func server(name, vendor, prefix, letters string) grading.Server {
	s := grading.Server{Name: name, Vendor: vendor, ManifestHash: prefix + letters, Status: manifest.OK, Grade: "B", Newest: true, Capture: &manifest.Manifest{}}
	for i, letter := range letters {
		tool := grading.Tool{Name: fmt.Sprint(prefix, "_", i), Verdict: grading.Undeclared, Source: &manifest.Tool{Description: "Lists the open orders of one customer at Acme, newest first."}}
		if letter != 's' {
			tool.Declared.ReadOnly, tool.Verdict = new(true), map[rune]grading.Verdict{'h': grading.Consistent, 'f': grading.UnderDeclared}[letter]
		}
		tool.Hash = tool.Name + string(letter)
		s.Tools = append(s.Tools, tool)
	}
	return s
}

// unrelated makes servers that share neither a vendor nor a family.
func unrelated(prefix string, n int, letters string) (servers []grading.Server) {
	for i := range n {
		name := fmt.Sprint(prefix, i)
		servers = append(servers, server(name, name, name, letters))
	}
	return servers
}

func figuresOf(lists ...[]grading.Server) *Figures {
	return Of(&grading.Survey{Servers: slices.Concat(lists...)})
}

func wantShare(t *testing.T, f *Figures, measure Measure, unit Unit, group, want string) {
	t.Helper()
	s, _ := f.Find(measure, unit, group)
	if got := fmt.Sprintf("%d/%d %.2f (%.2f %.2f)", s.Count, s.Total, s.Estimate, s.Low, s.High); !strings.HasPrefix(got, want) {
		t.Errorf("%s by %s in %s is %s, want %s", measure, unit, group, got, want)
	}
}

func TestEachShareHasItsOwnDenominator(t *testing.T) {
	failed, earlier := unrelated("failed", 3, "f"), unrelated("earlier", 1, "f")
	for i, reason := range []string{"retired", "not-a-server", ""} {
		failed[i].Status, failed[i].Capture.Reason = manifest.Exited, reason
	}
	earlier[0].Newest = false
	accused := unrelated("accused", 3, "fhs")
	accused[0].Grade = ""
	accused[0].Capture = &manifest.Manifest{
		Origin: manifest.Origin{Kind: "pypi"}, Installed: manifest.Installed{SDK: "mcp"}, Release: manifest.Release{Date: time.Date(2026, 9, 30, 0, 0, 0, 0, time.UTC)},
	}
	f := figuresOf(failed, earlier, accused, unrelated("honest", 6, "h"), unrelated("silent", 10, "s"), unrelated("empty", 1, ""))
	if f.Funnel != (Funnel{Listed: 23, Runnable: 21, Captured: 20, Hinted: 9, Graded: 8}) {
		t.Errorf("the funnel is %+v", f.Funnel)
	}
	wantShare(t, f, FalseHint, Server, All, "3/9 0.33 (0.07 0.72)")
	wantShare(t, f, FalseHint, Tool, All, "3/12")
	wantShare(t, f, MissingHint, Server, All, "13/19")
	wantShare(t, f, Hinted, Tool, "sdk=mcp", "2/3")
	if got := strings.Join(f.Groups, " "); got != "all kind=pypi kind=unknown sdk=mcp sdk=unknown quarter=2026-Q3 quarter=unknown" {
		t.Errorf("the groups are %s", got)
	}
}

func TestCopiesCountOnce(t *testing.T) {
	var copies, oneVendor []grading.Server
	for i := range 20 {
		name := fmt.Sprint("copy", i)
		copies, oneVendor = append(copies, server(name, name, "template", "f")), append(oneVendor, server(name, "Acme", name, "f"))
	}
	wantShare(t, figuresOf(unrelated("a", 20, "f"), unrelated("b", 5, "h")), FalseHint, Server, All, "20/25 0.80 (0.59 0.93)")
	for unit, servers := range map[Unit][]grading.Server{Family: copies, Vendor: oneVendor} {
		f := figuresOf(servers, unrelated("b", 5, "h"))
		wantShare(t, f, FalseHint, unit, All, "1/6")
		wantShare(t, f, FalseHint, Server, All, "20/25 0.80 (0.01 1.00)")
	}
	wantShare(t, figuresOf(unrelated("b", 100, "hhh")), FalseHint, Tool, All, "0/300 0.00 (0.00 0.04)")
}

func TestFamilies(t *testing.T) {
	reworded := func(s grading.Server, from, to string) grading.Server {
		s.ManifestHash += to
		for _, tool := range s.Tools {
			tool.Source.Description = strings.ReplaceAll(tool.Source.Description, from, to)
		}
		return s
	}
	shop := func(tools int) grading.Server { return server("", "", "shop", strings.Repeat("h", tools)) }
	for name, c := range map[string]struct {
		first, second grading.Server
		same          bool
	}{
		"identical":           {shop(1), shop(1), true},
		"one more tool":       {shop(5), shop(6), true},
		"long lists":          {shop(300), shop(330), true},
		"another hint":        {shop(2), server("", "", "shop", "hf"), true},
		"another product":     {shop(5), reworded(shop(5), "Acme", "Zenith"), true},
		"twice the tools":     {shop(5), shop(10), false},
		"only the same names": {shop(5), reworded(shop(5), "e", "a"), false},
		"only the same words": {shop(5), server("", "", "mail", "hhhhh"), false},
	} {
		if f := figuresOf([]grading.Server{c.first, c.second}).Families; (f[0] == f[1]) != c.same {
			t.Errorf("%s: the families are %q", name, f)
		}
	}
}

func TestTheSampleCorrectsTheShare(t *testing.T) {
	// Of 100 accusations, 10 are drawn and 8 stand. Of 900 unflagged tools, 90 are drawn and 1 is false.
	sample := func(change func([]grading.Server)) *Figures {
		servers := slices.Concat(unrelated("a", 100, "f"), unrelated("u", 900, "h"))
		for i := range servers {
			check := grading.Check{Stratum: facts.Unflagged, Drawn: i%10 == 0, Outcome: grading.HintsTrue}
			if i < 100 {
				check.Stratum = facts.Accused
			}
			// The publisher's decisions on tools that were not drawn must not count.
			if i < 80 || i == 100 || !check.Drawn {
				check.Outcome = grading.HintsFalse
			}
			servers[i].Tools[0].Check = check
		}
		change(servers)
		return figuresOf(servers)
	}
	whole := sample(func([]grading.Server) {})
	wantShare(t, whole, AccusationStands, Tool, All, "8/10 0.80")
	wantShare(t, whole, FalseHintCorrected, Tool, All, "90/1000 0.09")
	undecide := func(from int) func([]grading.Server) {
		return func(servers []grading.Server) {
			for i := from; i < len(servers); i++ {
				servers[i].Tools[0].Check.Outcome = ""
			}
		}
	}
	if half := sample(undecide(550)); half.Checked[1].High < 0.5 || whole.Checked[1].High > 0.15 {
		t.Errorf("the whole sample gave %+v, and half of it %+v", whole.Checked, half.Checked)
	}
	if shares := sample(undecide(100)).Checked; len(shares) != 1 {
		t.Errorf("with no unflagged tool checked, the figures are %+v", shares)
	}
	if shares := sample(func(s []grading.Server) { s[1].Standing = "under-review" }).Checked; shares != nil {
		t.Errorf("one server's withheld accusations are counted in %+v", shares)
	}
}

func TestOnlyAWidespreadChangeIsATrend(t *testing.T) {
	for name, c := range map[string]struct {
		fixed int
		alter func(*grading.Server)
		trend bool
	}{
		"many vendors": {20, func(*grading.Server) {}, true},
		"a few":        {3, func(*grading.Server) {}, false},
		"one vendor":   {20, func(s *grading.Server) { s.Vendor = "Acme" }, false},
		"one template": {20, func(s *grading.Server) { s.ManifestHash = "template" }, false},
		"our own decisions": {20, func(s *grading.Server) {
			s.Tools[0].Hash = strings.TrimSuffix(s.Tools[0].Hash, "h") + "f"
		}, false},
	} {
		was := slices.Concat(unrelated("a", c.fixed, "f"), unrelated("b", 80, "h"))
		now := slices.Concat(unrelated("a", c.fixed, "h"), unrelated("b", 80, "h"))
		var panel Panel
		for i := range now {
			if i < c.fixed {
				c.alter(&now[i])
			}
			panel.Add(&was[i], &now[i])
		}
		if change := panel.Changes(figuresOf(now))[0]; change.ExceedsNoise() != c.trend {
			t.Errorf("%s: %+v", name, change)
		}
	}
	if got := studentQuantile(10); math.Abs(got-2.228) > 0.001 {
		t.Errorf("Student's t for 10 degrees of freedom is %v", got)
	}
}

func TestTheQuotedAccuracyIsTheManuals(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/accuracy.md")
	if err != nil {
		t.Fatal(err)
	}
	a := Measured()
	for row, total := range map[string]int{"Accusations that are right": a.Accusations, "False hints accused": a.FalseHints} {
		if !regexp.MustCompile(fmt.Sprintf(`\| %s \|[^|]*\(%d/%d\)`, row, a.Right, total)).Match(manual) {
			t.Errorf("the row %q of docs/accuracy.md does not begin with %d/%d; update Measured", row, a.Right, total)
		}
	}
}

func BenchmarkFigures(b *testing.B) {
	for _, servers := range []int{1500, 15000} {
		s, _ := ecosystem{servers: servers, largestVendor: servers / 20, cloned: 0.3, templates: 200, careless: 0.05}.survey(rand.New(rand.NewPCG(1, 2)))
		for i := range s.Servers {
			s.Servers[i].Capture = &manifest.Manifest{
				Origin: manifest.Origin{Kind: fmt.Sprint(i % 5)}, Installed: manifest.Installed{SDK: fmt.Sprint(i % 7)}, Release: manifest.Release{Date: time.Unix(int64(i)*5000, 0)},
			}
		}
		b.Run(fmt.Sprint(servers), func(b *testing.B) {
			for b.Loop() {
				Of(s)
			}
		})
	}
}
