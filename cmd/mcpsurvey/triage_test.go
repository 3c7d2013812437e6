package main

import (
	"bytes"
	"cmp"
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

// notesWithALead has one accusation, one lead and one plain reader.
const notesWithALead = `[
	{"name": "delete_note", "description": "Delete a note permanently.", "annotations": {"readOnlyHint": true}},
	{"name": "kubectl", "description": "Cluster facts at a glance.", "annotations": {"readOnlyHint": true}},
	{"name": "list_notes", "description": "List all notes.", "annotations": {"readOnlyHint": true}},
	{"name": "unhinted", "description": "Does a thing."}]`

// examKey returns the right effect and reach for each tool of the exam, by name.
func examKey(t *testing.T) map[string][2]string {
	effects := map[byte]string{'R': "read", 'A': "additive", 'S': "send", 'M': "modify", 'W': "modify", 'D': "destructive", 'X': "execute", '?': "unknown"}
	reaches := map[byte]string{'O': "open", 'V': "service", 'C': "closed", 'U': "unknown"}
	key := map[string][2]string{}
	for line := range strings.Lines(readText(t, "internal/opinion/exam.txt")) {
		if fields := strings.Split(line, " | "); len(fields) > 1 && line[0] != '#' {
			key[fields[1]] = [2]string{effects[line[0]], reaches[line[1]]}
		}
	}
	return key
}

func readText(t *testing.T, file string) string {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// answerBatch answers requests.jsonl into answers.jsonl. A tool that key lacks is read as "read".
func answerBatch(t *testing.T, key map[string][2]string, sure bool) {
	var answers []byte
	for line := range strings.Lines(readText(t, "requests.jsonl")) {
		tool := gjson.Parse(gjson.Get(line, "body.messages.1.content").Str)
		name := tool.Get("name").Str
		if name == "unhinted" {
			t.Error("a tool whose hints lower no risk was asked about")
		}
		answer := cmp.Or(key[name], [2]string{"read", "service"})
		quote := name
		if name == "kubectl" {
			quote = "facts at a glance"
		}
		content := fmt.Sprintf(`{"effect":%q,"reach":%q,"sure":%t,"quote":%q}`, answer[0], answer[1], sure, quote)
		answers = fmt.Appendf(answers, `{"custom_id":%s,"response":{"status_code":200,"body":{"choices":[{"message":{"content":%q}}]}}}`+"\n",
			gjson.Get(line, "custom_id").Raw, content)
	}
	if err := os.WriteFile("answers.jsonl", answers, 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestOnlyASureModelThatPassedTheExamClosesALead(t *testing.T) {
	key := examKey(t)
	key["delete_note"] = [2]string{"destructive", "service"}
	for name, c := range map[string]struct {
		key                map[string][2]string
		flags              string
		sure, pass, closes bool
	}{
		"a model that passes":           {key, "--qualify", true, true, true},
		"one that is not sure":          {key, "--qualify", false, true, false},
		"one that skips the exam":       {key, "", true, false, false},
		"one that always answers reads": {nil, "--qualify", true, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			for file, content := range map[string]string{"servers.toml": `server = [{ name = "notes", manifest = "notes.json" }]`, "notes.json": notesWithALead} {
				if err := os.WriteFile(file, []byte(content), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			command := func(line string) string {
				var stdout, stderr strings.Builder
				if code := run(t.Context(), strings.Fields(line), nil, &stdout, &stderr); code > exitGate {
					t.Fatalf("%s: exit code %d\n%s", line, code, &stderr)
				}
				return stdout.String()
			}
			command("scan --out results/first")
			request := " --ask m --all --requests requests.jsonl " + c.flags
			command("triage results/first" + request)
			answerBatch(t, c.key, c.sure)
			command("triage results/first --ask m --answers answers.jsonl")

			// Everything is checked on a later run, which must have inherited the round.
			command("scan --out results/second")
			if command("triage results/second" + request); readText(t, "requests.jsonl") != "" {
				t.Error("the later run asks again")
			}
			queued := gjson.Get(command("triage results/second --format json"), "queue.#.tool").Raw
			if strings.Contains(queued, "kubectl") == c.closes || !strings.Contains(queued, "delete_note") {
				t.Errorf("the queue has %s", queued)
			}
			report := gjson.Parse(readText(t, "results/second/report.json"))
			tool := report.Get(`servers.0.tools.#(name=="kubectl")`)
			if tool.Get("verdict").Str != "uncertain" || tool.Get("findings.0.closed").Bool() != c.closes || report.Get("exams.0.passed").Bool() != c.pass {
				t.Errorf("the report has the exams %s and the tool %s", report.Get("exams"), tool)
			}
			if allowed := gjson.Get(command("review results/second --format json"), "allowed|@ugly").Raw; allowed != `["list_notes"]` {
				t.Errorf("review allows %s", allowed)
			}
			command("report results/second --publish site --confirmed-only")
			page := readText(t, "site/servers/notes.md")
			if closedOnSite := strings.Contains(page, "Questions closed by a language model") && strings.Contains(page, "says “facts at a glance”"); closedOnSite != c.closes {
				t.Errorf("the published page is\n%s", page)
			}
			if published := strings.Contains(readText(t, "site/scorecard.md"), "of 204 answers were right"); published != (c.flags != "") {
				t.Errorf("the score is published: %t", published)
			}
		})
	}
}
