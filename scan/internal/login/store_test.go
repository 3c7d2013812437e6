package login

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func fileWith(t *testing.T, content string) File {
	t.Helper()
	path := filepath.Join(t.TempDir(), "logins.json")
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return File(path)
}

func TestFormat1IsReadAndWrittenWhole(t *testing.T) {
	const fixture = "testdata/logins-1.json"
	grant, err := File(fixture).Find(KeyOf("hosted", "https://mcp.example.com/mcp"))
	if err != nil || grant == nil {
		t.Fatal(grant, err)
	}
	file := fileWith(t, "")
	if err := file.Save(t.Context(), grant); err != nil {
		t.Fatal(err)
	}
	want, _ := os.ReadFile(fixture)
	if got, _ := os.ReadFile(string(file)); string(got) != string(want) {
		t.Errorf("got %s", got)
	}
	if info, err := os.Stat(string(file)); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("a file that others could read stayed so: %v", err)
	}
}

func TestAnotherFileIsNeitherQuotedNorReplaced(t *testing.T) {
	for content, want := range map[string]string{
		`{"format_version":2,"logins":"hush"}`: "upgrade", `{"logins":[{"access_token":"hush"`: "damaged", `{"hush":1}`: "damaged",
	} {
		file := fileWith(t, content)
		if err := file.Save(t.Context(), &Grant{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: %v", content, err)
		}
		if got, _ := os.ReadFile(string(file)); string(got) != content {
			t.Errorf("%s became %s", content, got)
		}
	}
}
