package corpus

import (
	"os"
	"path/filepath"
	"slices"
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

func TestSeveralEditsAreMadeTogether(t *testing.T) {
	decision := func(server, fingerprint, reason string) facts.Correction {
		return facts.Correction{Server: server, Fingerprint: fingerprint, Decision: facts.Confirmed, Reason: reason}
	}
	for _, content := range []string{
		"[[server]]\nname = 'a'\ncommand = 'a'\n[[server]]\nname = 'b'\ncommand = 'b'",
		"server = [{name = 'a', command = 'a'}, {name = 'b', command = 'b', correction = []}]",
	} {
		path := filepath.Join(t.TempDir(), "c.toml")
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		edit := func(decisions ...facts.Correction) (*Corpus, error) {
			return EditCorrections(t.Context(), path, func(*Corpus) (edits []CorrectionEdit, _ error) {
				for _, c := range decisions {
					edits = append(edits, CorrectionEdit{Correction: c})
				}
				return edits, nil
			})
		}
		if _, err := edit(decision("a", "0", "x"), decision("b", "0", "")); err == nil || !strings.Contains(err.Error(), "reason is missing") {
			t.Errorf("a decision with no reason gave %v", err)
		}
		want := []facts.Correction{decision("a", "1", "again"), decision("a", "2", "x"), decision("b", "3", "x"), decision("b", "4", "x")}
		returned, err := edit(want[2], decision("a", "1", "first"), want[1], want[3], want[0])
		if err != nil {
			t.Fatal(err)
		}
		loaded, err := Load(path, Options{})
		if err != nil || !slices.Equal(loaded.Corrections, want) || !slices.Equal(returned.Corrections, want) {
			t.Errorf("returned %+v, and the file has %+v, %v", returned, loaded, err)
		}
	}
}
