package lexicon

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"math/bits"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

var update = flag.Bool("update", false, "rewrite vocabulary.json")

func builtInFiles(t *testing.T) (sources []Source, documents []map[string]any) {
	t.Helper()
	names, _ := filepath.Glob("vocabulary/*.toml")
	for _, name := range names {
		var document map[string]any
		data, err := os.ReadFile(name)
		if err == nil {
			err = toml.Unmarshal(bytes.ReplaceAll(data, []byte("\r"), nil), &document)
		}
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		sources, documents = append(sources, Source{name, data}), append(documents, document)
	}
	return sources, documents
}

func TestDecodedVocabularyIsCurrent(t *testing.T) {
	_, documents := builtInFiles(t)
	want, err := json.Marshal(documents)
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		err = os.WriteFile("vocabulary.json", want, 0o666)
	} else if !bytes.Equal(want, builtInJSON) {
		err = errors.New("vocabulary.json is out of date; run make vocabulary")
	}
	if err != nil {
		t.Error(err)
	}
}

func TestBuiltInFilesPassTheChecksOnUsersFiles(t *testing.T) {
	sources, _ := builtInFiles(t)
	if _, err := Load(sources...); err != nil {
		t.Error(err)
	}
}

func TestNoVerbHasTwoMeanings(t *testing.T) {
	seen := map[string]string{}
	_, documents := builtInFiles(t)
	for _, document := range documents {
		for section, table := range document {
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
	manual, err := os.ReadFile("vocabulary/README.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		if !strings.Contains(string(manual), "`"+name+"`") {
			t.Errorf("vocabulary/README.md does not describe %s", name)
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
