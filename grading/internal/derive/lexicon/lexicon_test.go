package lexicon

import (
	"io/fs"
	"math/bits"
	"os"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/google/go-cmp/cmp"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

func embeddedFiles(t *testing.T) (sources []Source) {
	t.Helper()
	names, _ := fs.Glob(embedded, "vocabulary/*.toml")
	for _, name := range names {
		data, err := embedded.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		sources = append(sources, Source{name, data})
	}
	return sources
}

func TestEmbeddedFilesKeepToPlainTOML(t *testing.T) {
	sameWords := cmp.Transformer("words", strings.Fields)
	for _, file := range embeddedFiles(t) {
		var want map[string]any
		if err := toml.Unmarshal(file.Data, &want); err != nil {
			t.Fatalf("%s: %v", file.Name, err)
		}
		if diff := cmp.Diff(want, readPlainTOML(string(file.Data)), cmp.FilterValues(func(a, b string) bool { return strings.ContainsAny(a+b, "\n") }, sameWords)); diff != "" {
			t.Errorf("%s: use only `key = \"words\"`, \"\"\" blocks and whole-line comments:\n%s", file.Name, diff)
		}
	}
}

func TestEmbeddedFilesPassTheChecksOnUsersFiles(t *testing.T) {
	if _, err := Load(embeddedFiles(t)...); err != nil {
		t.Error(err)
	}
}

func TestNoVerbHasTwoMeanings(t *testing.T) {
	seen := map[string]string{}
	for _, file := range embeddedFiles(t) {
		for section, table := range readPlainTOML(string(file.Data)) {
			if !strings.HasSuffix(section, "verbs") {
				continue
			}
			for effect, words := range table.(map[string]any) {
				for word := range strings.FieldsSeq(words.(string)) {
					if seen[word] != "" {
						t.Errorf("%q is under both %s and %s.%s", word, seen[word], section, effect)
					}
					seen[word] = section + "." + effect
				}
			}
		}
	}
}

func TestEveryClassIsNamedAndDocumented(t *testing.T) {
	names := strings.Fields(classNames)
	if want := bits.Len64(uint64(Anywhere)); len(names) != want {
		t.Fatalf("%d names for %d classes", len(names), want)
	}
	manual, err := os.ReadFile("../../../../docs/vocabulary.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		if !strings.Contains(string(manual), "`"+name+"`") {
			t.Errorf("docs/vocabulary.md does not describe %s", name)
		}
	}
}

func spell(s string, tokens []Token) string {
	var words []string
	for _, t := range tokens {
		words = append(words, s[t.Start:t.End])
	}
	return strings.Join(words, "|")
}

func TestTokens(t *testing.T) {
	l, err := Load()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"getHTTPStatus": "get|HTTP|Status", "listURLs": "list|URLs", "a.b-c d/e": "a|b|c|d|e", "s3Put": "s|3|Put",
		"get_merge_requests": "get|merge_requests", "删除用户": "删除|用户", "créerFichier": "créer|Fichier", "__": "",
	} {
		if got := spell(name, l.Name(nil, name)); got != want {
			t.Errorf("Name(%q) = %s, want %s", name, got, want)
		}
	}
	for text, want := range map[string]string{
		"Use delete_user, e.g. at https://x.test/a.": "Use|delete_user|e.g|at|https://x.test/a.",
		"<purpose>Looks up a user's id</purpose>":    "Looks up|a|user|id",
		"1. Turns off the lamp":                      "Turns off|the|lamp",
	} {
		if got := spell(text, l.Text(nil, text)); got != want {
			t.Errorf("Text(%q) = %s, want %s", text, got, want)
		}
	}
	for word, want := range map[string]evidence.Effect{
		"Returns": evidence.Read, "queries": evidence.Read, "searches": evidence.Read, "deleting": evidence.Destructive, "dropped": evidence.Destructive, "modified": evidence.Modify,
		"LÖSCHT": evidence.Destructive, "relink": evidence.Modify, "preset": 0, "settings": 0, "budget": 0, "Datei": 0,
	} {
		if got := l.Text(nil, word)[0].Effect; got != want {
			t.Errorf("%s has effect %d, want %d", word, got, want)
		}
	}
}
