package corpus

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTarget(t *testing.T) {
	e, err := Target{
		Command: []string{"node", "${literal}.js"}, URL: "http://localhost:{port}/mcp",
		Env: []string{"TYPED=typed ${value}", "PASSED", "ABSENT"}, Headers: []string{"Authorization: Bearer a-token"},
	}.Entry(environment("PASSED=passed-value", "literal=expanded"))
	if err != nil {
		t.Fatal(err)
	}
	got := []any{e.Args, e.Env, e.Headers, e.Unset, e.Secrets, e.Settings, e.Cwd}
	want := []any{
		[]string{"${literal}.js"}, map[string]string{"TYPED": "typed ${value}", "PASSED": "passed-value", "ABSENT": ""},
		map[string]string{"Authorization": "Bearer a-token"}, []string{"ABSENT"},
		[]string{"a-token"}, []string{"Bearer a-token", "passed-value", "typed ${value}"}, absolute(t, "."),
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTargetNames(t *testing.T) {
	for typed, want := range map[string]string{
		"npx -y @acme/files@1.2.3 .": "@acme/files", "uvx acme[cli]==2": "acme", "python3 -u src/notes.py": "notes",
		"python3 -m acme.server": "acme.server", "./bin/tracker --stdio": "tracker", "./notes.py": "notes",
		"https://user:pw@MCP.example.com:8443/mcp": "mcp.example.com",
	} {
		target := Target{Command: strings.Fields(typed)}
		if strings.HasPrefix(typed, "http") {
			target = Target{URL: typed}
		}
		if e, err := target.Entry(environment()); err != nil || e.Name != want {
			t.Errorf("%s is named %q (%v), want %q", typed, e.Name, err, want)
		}
	}
}

func TestTargetProblems(t *testing.T) {
	for want, target := range map[string]Target{
		"no server":                     {},
		"is not an HTTP address":        {URL: "hunter"},
		`--header: write "Name: value"`: {URL: "https://h", Headers: []string{"Bearer hunter"}},
		"--header: applies only":        {Command: []string{"x"}, Headers: []string{"A: hunter"}},
		"--env: applies only":           {URL: "https://h", Env: []string{"A=hunter"}},
		"--env: write KEY=VALUE":        {Command: []string{"x"}, Env: []string{"=hunter"}},
	} {
		if _, err := target.Entry(environment()); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSelect(t *testing.T) {
	c := &Corpus{Entries: []Entry{{Name: "alpha", Tags: []string{"starter"}}, {Name: "beta"}, {Name: "gamma", Tags: []string{"starter", "http"}}}}
	for _, tc := range []struct {
		s    Selection
		want string
	}{
		{Selection{}, "alpha beta gamma"},
		{Selection{Only: []string{"gamma", "beta"}}, "beta gamma"},
		{Selection{Tags: []string{"starter"}}, "alpha gamma"},
		{Selection{Only: []string{"alpha", "beta"}, Tags: []string{"starter"}}, "alpha"},
		{Selection{Only: []string{"beta"}, Tags: []string{"http"}}, "none of the named servers has one of those tags; select by name or by tag alone"},
		{Selection{Only: []string{"alpah"}}, `no server in the corpus is named "alpah"; did you mean "alpha"?`},
		{Selection{Tags: []string{"startr"}}, `no server in the corpus has the tag "startr"; did you mean "starter"?`},
		{Selection{Shard: 3, Shards: 3}, "there is no shard 3 of 3; shards count from 0"},
		// From the first eight bytes of each name's SHA-256.
		{Selection{Shard: 0, Shards: 2}, "alpha gamma"},
	} {
		entries, err := c.Select(tc.s)
		var got []string
		for _, e := range entries {
			got = append(got, e.Name)
		}
		if err != nil {
			got = []string{err.Error()}
		}
		if strings.Join(got, " ") != tc.want {
			t.Errorf("%+v: got %q, want %s", tc.s, got, tc.want)
		}
	}
}

func TestShardsDivideTheCorpusEvenly(t *testing.T) {
	c := &Corpus{}
	for i := range 900 {
		c.Entries = append(c.Entries, Entry{Name: fmt.Sprint("server-", i)})
	}
	seen, total := map[string]bool{}, 0
	for shard := range 3 {
		entries, err := c.Select(Selection{Shard: shard, Shards: 3})
		if err != nil || len(entries) < 250 {
			t.Errorf("shard %d has %d entries (%v)", shard, len(entries), err)
		}
		for _, e := range entries {
			seen[e.Name], total = true, total+1
		}
	}
	if len(seen) != 900 || total != 900 {
		t.Errorf("the shards hold %d entries, %d of them distinct", total, len(seen))
	}
}
