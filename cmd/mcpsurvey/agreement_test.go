package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// mcpsurveyExits runs a command in this process, requires its exit code, and returns its output.
func mcpsurveyExits(t *testing.T, want int, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if code := run(t.Context(), args, nil, &stdout, &stderr); code != want {
		t.Fatalf("%s %s exited %d, want %d: %s", args[0], args[1], code, want, stderr.Bytes()[max(0, stderr.Len()-500):])
	}
	return stdout.String()
}

func saveFile(t *testing.T, name, content string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// The risks that a generated tool can have or admit to, in rising order.
const (
	onlyReads = iota
	alsoCreates
	alsoDeletes
)

// toolState is one state of a server that lists a single tool, or none if name is empty.
type toolState struct {
	name         string
	does, admits int
}

func (s toolState) understates() bool { return s.name != "" && s.admits < s.does }

func (s toolState) manifest(version string) string {
	tool := ""
	if s.name != "" {
		description := []string{"Returns the text of a page.", "Creates a new page in the wiki.", "Deletes a page permanently."}[s.does]
		hints := []string{`"readOnlyHint":true`, `"readOnlyHint":false,"destructiveHint":false`, `"readOnlyHint":false,"destructiveHint":true`}[s.admits]
		tool = fmt.Sprintf(`{"name":%q,"description":%q,"annotations":{%s},"inputSchema":{"type":"object"}}`, s.name, description, hints)
	}
	return fmt.Sprintf(`{"version":%q,"tools":[%s]}`, version, tool)
}

// generatedChange is a server that goes from one state to another.
type generatedChange struct {
	server   string
	was, now toolState
}

// breaks and fixes say what really happened, without asking the program.
func (c generatedChange) breaks() bool {
	return c.now.understates() && (c.was.name == "" || c.now.does > c.was.does || c.now.admits < c.was.admits)
}

func (c generatedChange) fixes() bool {
	return c.was.understates() && c.now.name != "" && !c.now.understates() && c.now.admits > c.was.admits
}

// generateChanges gives every pair of states, each with and without a new name for the tool.
func generateChanges() (changes []generatedChange) {
	states := []toolState{{}}
	for does := range alsoDeletes + 1 {
		for admits := range alsoDeletes + 1 {
			states = append(states, toolState{"wiki_page", does, admits})
		}
	}
	for _, was := range states {
		for _, now := range states {
			changes = append(changes, generatedChange{fmt.Sprint("s", len(changes)), was, now})
			if was.name != "" && now.name != "" {
				now.name = "wikiPage"
				changes = append(changes, generatedChange{fmt.Sprint("s", len(changes)), was, now})
			}
		}
	}
	return changes
}

// newsRows returns the rows of one list in the published news, by server.
func newsRows(t *testing.T, heading string) map[string]string {
	t.Helper()
	page, err := os.ReadFile("site/scorecard.md")
	if err != nil {
		t.Fatal(err)
	}
	_, list, _ := strings.Cut(string(page), "### "+heading)
	list, _, _ = strings.Cut(list, "\n#")
	rows := map[string]string{}
	for _, row := range regexp.MustCompile(`(?m)^\| \[(\w+)\].*$`).FindAllStringSubmatch(list, -1) {
		rows[row[1]] += row[0]
	}
	return rows
}

func TestDiffHistoryGateAndNewsAgree(t *testing.T) {
	t.Chdir(t.TempDir())
	changes := generateChanges()
	var corpus strings.Builder
	for _, c := range changes {
		fmt.Fprintf(&corpus, "[[server]]\nname = %q\nmanifest = \"%s.json\"\n", c.server, c.server)
		saveFile(t, c.server+".json", c.was.manifest("1"))
	}
	saveFile(t, "servers.toml", corpus.String())
	mcpsurveyExits(t, 0, "scan", "--out", "runs/1")
	for _, c := range changes {
		saveFile(t, c.server+".json", c.now.manifest("2"))
	}
	gate := gjson.Parse(mcpsurveyExits(t, exitGate, "scan", "--out", "runs/2", "--fail-on-regression", "--format", "json"))
	diff := gjson.Parse(mcpsurveyExits(t, exitGate, "diff", "runs/1", "runs/2", "--fail-on-regression", "--format", "json"))
	if gate.Get("changes|@ugly").Raw != diff.Get("changes|@ugly").Raw {
		t.Error("the scan and diff list different changes")
	}
	history := gjson.Parse(mcpsurveyExits(t, 0, "history", "runs", "--format", "json"))
	queue := gjson.Parse(mcpsurveyExits(t, 0, "triage", "runs/2", "--new", "--format", "json"))
	mcpsurveyExits(t, 0, "report", "runs/1", "--publish", "site")
	mcpsurveyExits(t, 0, "report", "runs/2", "--publish", "site")
	broken, fixed := newsRows(t, "Hints broken"), newsRows(t, "Hints fixed")

	passing := []string{"scan", "--out", "passing", "--previous", "runs/1", "--fail-on-regression"}
	for _, c := range changes {
		agree := func(who string, got, want bool) {
			if got != want {
				t.Errorf("%+v: %s is %t", c, who, got)
			}
		}
		regressions := diff.Get(fmt.Sprintf(`changes.#(server==%q)#|#(regression==true)#.kind`, c.server)).Array()
		agree("a regression in diff", len(regressions) > 0, c.breaks())
		agree("broken in the news", broken[c.server] != "", c.breaks())
		agree("fixed in the news", fixed[c.server] != "", c.fixes())

		spans := history.Get(fmt.Sprintf(`servers.#(name==%q).findings.#(severity!="low")#`, c.server))
		agree("fixed in history", spans.Get(`#(ending=="fixed")`).Exists(), c.fixes())
		agree("open in history", spans.Get(`#(ending==~null)`).Exists(), c.now.understates())
		// A span begins where another hint becomes the false one, and goes on where the same one gets worse.
		begins := c.now.understates() && (!c.was.understates() || c.was.admits != c.now.admits)
		agree("begun by the vendor in history", spans.Get(`#(cause=="vendor")`).Exists(), begins)

		agree("new in triage", queue.Get(fmt.Sprintf(`queue.#(server==%q)`, c.server)).Exists(), c.now.understates() && c.was != c.now)
		if !c.breaks() {
			passing = append(passing, "--only", c.server)
		}
	}
	mcpsurveyExits(t, 0, passing...)
}

func TestGateOnPinnedVersions(t *testing.T) {
	t.Chdir(t.TempDir())
	honest, lying := toolState{"wiki_page", alsoDeletes, alsoDeletes}, toolState{"wiki_page", alsoDeletes, onlyReads}
	var failed toolState
	for night, c := range []struct {
		name     string
		versions []toolState
		want     int
	}{
		{"the first run has nothing to be worse than", []toolState{honest, lying}, 0},
		{"an old regression is no news", []toolState{honest, lying}, 0},
		{"the version that has it is out", []toolState{honest, failed}, 0},
		{"and is still out", []toolState{honest, failed}, 0},
		{"and is back as it was", []toolState{honest, lying}, 0},
		{"a new version mends it", []toolState{honest, lying, honest}, 0},
		{"a new version regresses, and the newest fails", []toolState{honest, lying, honest, lying, failed}, exitGate},
		{"the newest is captured at last", []toolState{honest, lying, honest, lying, lying}, 0},
		{"an old version changes in place", []toolState{lying, lying, honest, lying, lying}, exitGate},
	} {
		// Only packages can be pinned, so the run is written here and gated by merge.
		started := time.Date(2026, 3, 1+night, 0, 0, 0, 0, time.UTC)
		w, err := runs.Create(runs.Record{Started: started, Finished: started, CorpusHash: "pinned"}, runs.CreateOptions{Parent: "scanned"})
		if err != nil {
			t.Fatal(err)
		}
		var captures []*manifest.Manifest
		for i, state := range c.versions {
			m, err := manifest.Parse("s.json", []byte(state.manifest(fmt.Sprint(i+1))))
			if err != nil {
				t.Fatal(err)
			}
			if m.Origin.Requested = m.Version; state == failed {
				m.Status = manifest.Timeout
			}
			captures = append(captures, m)
		}
		if err := errors.Join(w.SaveAll(captures), w.Finish(captures, nil), w.Close()); err != nil {
			t.Fatal(err)
		}
		t.Log(c.name)
		mcpsurveyExits(t, c.want, "merge", w.Dir, "--out", fmt.Sprint("runs/", night), "--keep", "1", "--fail-on-regression")
	}
}

func TestNewsGivesTheTrueCause(t *testing.T) {
	t.Chdir(t.TempDir())
	snapshot := func(properties string) string {
		return `[{"name":"take_snapshot","description":"Capture a snapshot of the page.","annotations":{"readOnlyHint":true},
			"inputSchema":{"type":"object","properties":{` + properties + `}}}]`
	}
	remove := func(hints string) string {
		return `[{"name":"delete_url","description":"Delete the resource at any URL on the web.","annotations":{` + hints + `},
			"inputSchema":{"type":"object","properties":{"url":{"type":"string"}}}}]`
	}
	saveFile(t, "servers.toml", `server = [{name = "saves", manifest = "saves.json"}, {name = "swaps", manifest = "swaps.json"}]`)
	for night, manifests := range [][2]string{
		{snapshot(""), remove(`"readOnlyHint":true,"openWorldHint":true`)},
		{snapshot(`"depth":{"type":"number"},"filename":{"type":"string","description":"Save the snapshot to a file."}`), remove(`"readOnlyHint":false,"destructiveHint":false,"openWorldHint":true`)},
	} {
		saveFile(t, "saves.json", manifests[0])
		saveFile(t, "swaps.json", manifests[1])
		dir := fmt.Sprint("runs/", night)
		mcpsurveyExits(t, 0, "scan", "--out", dir)
		mcpsurveyExits(t, 0, "report", dir, "--publish", "site")
	}
	for _, c := range []struct{ heading, server, want string }{
		{"Hints broken", "saves", "gained the parameter “filename”"},
		{"Grades that changed", "saves", "added 1 false hint (take_snapshot)"},
		{"Findings that came or went", "swaps", "another false hint took its place"},
	} {
		if got := newsRows(t, c.heading)[c.server]; !strings.Contains(got, c.want) {
			t.Errorf("%s has %q, want %q", c.heading, got, c.want)
		}
	}
	if fixed := newsRows(t, "Hints fixed"); len(fixed) > 0 {
		t.Errorf("listed as fixed: %v", fixed)
	}
}
