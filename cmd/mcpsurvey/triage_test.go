package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
)

func TestOpinionsAreAskedOnceAndCarriedToLaterRuns(t *testing.T) {
	var requests atomic.Int32
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if body, _ := io.ReadAll(r.Body); bytes.Contains(body, []byte("list_notes")) {
			t.Error("a tool outside the queue was sent")
		}
		fmt.Fprintf(w, `{"choices":[{"message":{"content":%q}}]}`, `{"effect":"destructive","reach":"service","quote":"Delete a note permanently."}`)
	}))
	defer endpoint.Close()
	t.Chdir(t.TempDir())
	t.Setenv("OPENAI_API_KEY", "")
	for name, content := range map[string]string{
		"servers.toml": `server = [{ name = "notes", manifest = "notes.json" }]`,
		"notes.json": `[{"name": "delete_note", "description": "Delete a note permanently.", "annotations": {"readOnlyHint": true}},
			{"name": "list_notes", "description": "List all notes.", "annotations": {"readOnlyHint": true}}]`,
	} {
		if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	command := func(line string) string {
		var stdout, stderr strings.Builder
		if code := run(t.Context(), strings.Fields(line), nil, &stdout, &stderr); code != 0 {
			t.Fatalf("%s: exit code %d\n%s", line, code, &stderr)
		}
		return stdout.String()
	}
	for range 2 {
		command("scan")
		queue := command("triage results/latest --format json --ask small --endpoint " + endpoint.URL)
		if effect := gjson.Get(queue, "queue.0.opinions.0.effect").Str; effect != "destructive" || requests.Load() != 1 {
			t.Errorf("the opinion is %q after %d requests", effect, requests.Load())
		}
	}
}
