package corpus

import (
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
)

func TestSetCorrectionKeepsTheFileAsItWasWritten(t *testing.T) {
	c := facts.Correction{Server: "a", Fingerprint: "f", ToolHash: "h", Decision: facts.Withdrawn, Reason: "Say \"no\".\n[[server]]"}
	const (
		a      = "[[server]]\nname = \"a\" # ours\ncommand = \"a\"\n"
		b      = "[[server]]\nname = \"b\"\ncommand = \"b\"\n"
		reason = `reason = "Say \"no\".\u000A[[server]]"`
		table  = "\n[[server.correction]]\nfingerprint = \"f\"\ntool_hash = \"h\"\ndecision = \"withdrawn\"\n" + reason + "\n"
		inline = `{ fingerprint = "f", tool_hash = "h", decision = "withdrawn", ` + reason + ` }`
		other  = `{fingerprint = "f", tool_hash = "older", decision = "confirmed", reason = "r"}`
	)
	crlf := func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") }
	for name, tc := range map[string]struct{ before, after string }{
		"no last line end": {strings.TrimSpace(a), a + table},
		"closing comment":  {a + "# on a\n\n# on b\n" + b, a + "# on a\n" + table + "\n# on b\n" + b},
		"opening comment":  {a + "# on b\n" + b, a + table + "# on b\n" + b},
		"subtable":         {a + "[server.env]\nX = '''\n[[server]]\n'''\n" + b, a + "[server.env]\nX = '''\n[[server]]\n'''\n" + table + b},
		"windows":          {crlf(a + b), crlf(a + table + b)},
		"inline server":    {`server = [{name = "a", command = "a"}]`, `server = [{name = "a", correction = [` + inline + `], command = "a"}]` + "\n"},
		"inline list":      {a + "correction = [" + other + "] # c\n", a + "correction = [" + other + ", " + inline + "] # c\n"},
		"empty list":       {a + "correction = []\n", a + "correction = [" + inline + "]\n"},
		"inline replaced":  {a + "correction = [" + strings.Replace(other, "older", "h", 1) + "]\n", a + "correction = [" + inline + "]\n"},
		"replaced": {
			a + "[[server.correction]] # mine\nfingerprint = 'f'\ntool_hash = 'h'\ndecision = 'confirmed' # sure\nexpires = 2020-01-01 # soon\nreason = 'r'\n" + b,
			a + "[[server.correction]] # mine\nfingerprint = 'f'\ntool_hash = 'h'\ndecision = \"withdrawn\" # sure\n# soon\n" + reason + "\n" + b,
		},
	} {
		if got, err := SetCorrection("c.toml", []byte(tc.before), CorrectionEdit{Correction: c}); string(got) != tc.after {
			t.Errorf("%s: error %v, got\n%s\nwant\n%s", name, err, got, tc.after)
		}
	}
	if _, err := SetCorrection("c.toml", []byte(b), CorrectionEdit{Correction: c}); err == nil || !strings.Contains(err.Error(), `no server named "a"`) {
		t.Errorf("a missing server gave %v", err)
	}
}

func TestAddedCorrectionNeedsAToolAndWhatItDoes(t *testing.T) {
	_, err := Parse("c.toml", []byte("[[server]]\nname = 'a'\ncommand = 'a'\n[[server.correction]]\ndecision = 'added'\nreason = 'r'\n"), Options{})
	for _, key := range []string{"tool", "tool_hash", "effect"} {
		if err == nil || !strings.Contains(err.Error(), key+" is missing") {
			t.Errorf("%s: got %v", key, err)
		}
	}
}
