package grants

import (
	"testing"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
)

// Package grants tests the rules themselves, on real config files.

func TestCovers(t *testing.T) {
	shell := func(pattern, when string) facts.Rule {
		return facts.Rule{Host: facts.ClaudeCode, Text: pattern, Builtin: facts.Shell, Pattern: pattern, When: when}
	}
	tool := func(host facts.Host, server, name string) facts.Rule {
		return facts.Rule{Host: host, Text: server + ":" + name, Server: server, Tool: name}
	}
	for _, tc := range []struct {
		wide, narrow facts.Rule
		want         bool
	}{
		{shell("git *", ""), shell("git log *", ""), true},
		{shell("git *", ""), shell("git log; make", ""), false},
		{shell("git *", ""), shell("git *", "in a skill"), true},
		{shell("git *", "in a skill"), shell("git *", ""), false},
		{tool(facts.Cursor, "Club", "*"), tool(facts.Cursor, "club", "get"), true},
		{tool(facts.Gemini, "*", "*"), tool(facts.Gemini, "club", "*"), true},
		{tool(facts.Roo, "*", "*"), tool(facts.Roo, "club", "get"), false},
	} {
		if got := covers(&tc.wide, &tc.narrow); got != tc.want {
			t.Errorf("%+v over %+v: got %v", tc.wide, tc.narrow, got)
		}
	}
}
