package grading

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// mix builds a server from letters: consistent, over-declared, silent, under-declared, critical (X),
// uncertain (?), and destructive with the hint left to its default (d).
func mix(t *testing.T, name, letters string) *manifest.Manifest {
	kinds := map[rune]string{
		'c': tool(reader, "TFF"), 'o': tool(reader, "FFF"), 's': tool(reader, "---"),
		'u': tool(creator, "TFF"), 'X': tool(deleter, "TFF"), '?': tool(opaque, "T--"), 'd': tool(deleter, "F-F"),
	}
	var tools []string
	for _, letter := range letters {
		tools = append(tools, kinds[letter])
	}
	return listing(t, name, tools...)
}

func TestGrades(t *testing.T) {
	g, many := newGrader(t, Options{}), strings.Repeat("c", 39)
	for _, c := range []struct {
		tools    string
		grade    Optional
		score    float64
		coverage string
	}{
		{"cco", "A", 0.95, "pass"},
		{"d", "A", 0.95, "warn"},
		{"ds", "B", 0.85, "fail"},
		{"o", "B", 0.85, "pass"},
		{"sss", "C", 0.75, "fail"},
		{"ccu", "D", 0.6666, "pass"},
		{"cu", "F", 0.5, "pass"},
		{many + "u", "B", 0.975, "pass"},
		{many + "X", "C", 0.975, "pass"},
		{"c?", "A", 1, "warn"},
		{"c??", "", 0, "warn"},
		{"", "", 0, "not-applicable"},
	} {
		s := g.Server(mix(t, "s", c.tools))
		if s.Grade != c.grade || s.Coverage != c.coverage || (s.Score == nil) != (c.grade == "") || s.Score != nil && *s.Score != c.score {
			t.Errorf("%q: grade %q, coverage %s, counts %+v", c.tools, s.Grade, s.Coverage, s.Counts)
		}
	}
	page, err := manifest.Parse("s.json", []byte(`{"result":{"tools":[`+tool(reader, "TFF")+`],"nextCursor":"2"}}`))
	if err != nil || g.Server(page).Grade != "" {
		t.Errorf("one page of several got a grade (%v)", err)
	}
	partial := mix(t, "s", "cc")
	partial.Status = manifest.Timeout
	if s := g.Server(partial); s.Grade != "" || s.Score != nil || len(s.Tools) != 2 {
		t.Errorf("a partial listing got %+v", s)
	}
}

func TestRanking(t *testing.T) {
	old, current, short := mix(t, "d", "cc"), mix(t, "d", "ssc"), mix(t, "h", "cccc")
	old.Version, current.Version, short.Quirks = "0.9.0", "0.10.0", []string{"maybe-partial"}
	s := newGrader(t, Options{}).Survey(Run{}, []*manifest.Manifest{
		current, old, mix(t, "a", strings.Repeat("c", 39)+"u"), mix(t, "b", "o"), mix(t, "c", "o"), mix(t, "e", ""),
		mix(t, "f", "c?"), mix(t, "g", "cc"), short,
	})
	var got []string
	for _, server := range s.Servers {
		got = append(got, fmt.Sprint(server.Name, " ", server.Standing, " ", server.Rank))
	}
	want := []string{
		"a ranked 5", "b ranked 3", "c ranked 3", "d ranked 0", "d unlabelled 0", "e ungraded 0", "f ranked 2", "g ranked 1", "h provisional 0",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if capped := s.Servers[0].Capped; capped != "an under-declared tool caps the grade at B" || s.Servers[1].Capped != "" {
		t.Errorf("a is capped because %q, and b because %q", capped, s.Servers[1].Capped)
	}
}

func TestVersionOrder(t *testing.T) {
	for _, order := range [][]string{
		{"", "0.0.9", "v0.0.30", "1.0.0-alpha.2", "1.0.0-alpha.10", "1.0.0-rc.1", "1.0.0", "1.0.1+build", "2025.7.1", "2025.12.18", "latest"},
		{"1.0.dev1", "1.0a1", "1.0rc1", "1.0", "1.0.post1", "1.0.1", "1.0.1.1"},
		{"1.0.0-1", "1.0.0"},
		{"2026-07-14", "2026-08-09"},
	} {
		for i := range order[1:] {
			if CompareVersions(order[i], order[i+1]) >= 0 || CompareVersions(order[i+1], order[i]) <= 0 {
				t.Errorf("%q is not before %q", order[i], order[i+1])
			}
		}
	}
}

func TestDirectories(t *testing.T) {
	g := newGrader(t, Options{})
	const titled = `"title":"T",`
	for annotated, want := range map[string][2]string{
		tool(titled+reader, "TFF"):  {"pass", "pass"},
		tool(reader, "TFF"):         {"pass", "fail"},
		tool(titled+reader, "T--"):  {"fail", "pass"},
		tool(titled+creator, "FFF"): {"pass", "pass"},
		tool(titled+editor, "FTF"):  {"pass", "pass"},
		tool(titled+editor, "FFF"):  {"fail", "fail"},
		tool(titled+deleter, "TFF"): {"fail", "fail"},
	} {
		d := g.Server(listing(t, "s", annotated)).Directories
		if got := [2]string{d.OpenAI.Status, d.Anthropic.Status}; got != want {
			t.Errorf("%s: got %+v", annotated, d)
		}
	}
}
