package derive_test

import (
	"os"
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

func mine(text string) derive.Source { return derive.Source{Name: "mine.toml", Data: []byte(text)} }

// The example in the manual must do what the manual says.
func TestManualExample(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/vocabulary.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(manual), "```toml")
	example, _, _ = strings.Cut(example, "```")
	plain, extended := load(t), load(t, mine(example))
	for _, c := range []struct {
		name, description string
		want              evidence.Effect
	}{
		{"tombstone_row", "", evidence.Destructive},
		{"strike_off_company", "", evidence.Destructive},
		{"ledger", "Tombstones the row.", evidence.Destructive},
		{"run_payroll", "", evidence.Send},
		{"rad", "Raderar en rad.", evidence.Destructive},
		{"fleet_heatmap", "Heatmap of all vehicles", evidence.Read},
	} {
		if r := conclude(plain, c.name, c.description, "id*"); r.Effect == c.want && r.EffectConfidence > evidence.Weak {
			t.Errorf("%s needs no addition", c.name)
		}
		if r := conclude(extended, c.name, c.description, "id*"); r.Effect != c.want {
			t.Errorf("%s: got %s (%s), want %s", c.name, r.Effect, r.EffectConfidence, c.want)
		}
	}
}

func TestLaterFilesOverride(t *testing.T) {
	v := load(t, mine("[verbs]\nsend = 'archive'"), mine("[verbs]\ndestructive = ['Archive']"))
	if r := conclude(v, "archive_mail", "", ""); r.Effect != evidence.Destructive {
		t.Errorf("got %s", r.Effect)
	}
	if r := conclude(load(t), "archive_mail", "", ""); r.Effect != evidence.Modify {
		t.Errorf("one vocabulary changed another: %s", r.Effect)
	}
}

func TestVersionFollowsContent(t *testing.T) {
	const text = "version = 'x'\n[verbs]\nread = 'ogle'\n"
	utf16 := []byte{0xff, 0xfe}
	for _, c := range []byte(text) {
		utf16 = append(utf16, c, 0)
	}
	base, extended := load(t).Version(), load(t, mine(text)).Version()
	if base == "" || !strings.HasPrefix(extended, base+"+") {
		t.Errorf("versions %q and %q", base, extended)
	}
	if same := load(t, derive.Source{Name: "other.toml", Data: utf16}).Version(); same != extended {
		t.Errorf("the name or encoding changed the version: %q, %q", same, extended)
	}
	if load(t, mine(text+"send = 'yeet'")).Version() == extended {
		t.Error("different words gave the same version")
	}
}

func TestBadVocabularyNamesPlaceAndFix(t *testing.T) {
	for text, want := range map[string]string{
		"[verbs\n":                                  "mine.toml: line ",
		"[verb]\nread = 'a'":                        `top level: unknown key "verb"; did you mean "verbs"?`,
		"[Verbs]\nread = 'a'":                       `unknown key "Verbs"`,
		"verbs = 'a'":                               "verbs: must be a table; start it with the line [verbs]",
		"[verbs]\ndestrutive = 'a'":                 `verbs: unknown effect "destrutive"; did you mean "destructive"?`,
		"[verbs]\nunclear = 'a'":                    "use one of read, additive, modify, send, destructive, execute",
		"[verbs]\nread = 3":                         "verbs.read: must be a list of words",
		"[verbs]\nread = ['a', 3]":                  "verbs.read: item 2 is not a string",
		"[verbs]\nread = 'a, b'":                    `"a," can never match`,
		"[verbs]\nread = ['']":                      `"" can never match`,
		"[words]\nreprot = 'a'":                     `words: unknown class "reprot"; did you mean "report"?`,
		"[pairs]\nverbs = 'run'":                    "start each pair with the line [[pairs]]",
		"[[pairs]]\nverbs = 'run'\neffect = 'read'": "pair 1: has no objects",
		"[[pairs]]\nverbs = 'zork'\nobjects = 'a'\neffect = 'read'": `pair 1, verbs: "zork" is not a verb yet`,
		"[[pairs]]\nverbs = 'run'\nobjects = 'a'\neffect = 'raed'":  `pair 1: unknown effect "raed"`,
		"[languages.nl]\nzork = 'a'":                                `languages.nl: "zork" is not in the English vocabulary`,
		"[words]\n\"\\u001b[2J\" = 'a'":                             `\x1b`,
	} {
		_, err := derive.Load(mine(text))
		if err == nil || !strings.HasPrefix(err.Error(), "mine.toml: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestFilesWithRetiredClassesStillLoad(t *testing.T) {
	if c := conclude(load(t, mine("[words]\nitem = 'gizmo'\noperand = 'p'\ndatabase = 'vault'\nreport = 'gizmo'")), "fleet_gizmo", "Gizmo of all vehicles", ""); c.Effect != evidence.Read {
		t.Errorf("got %s", c.Effect)
	}
}
