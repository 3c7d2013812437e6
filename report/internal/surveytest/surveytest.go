// Package surveytest makes graded surveys for the tests of the run folder's formats.
package surveytest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// These are the hints of a reader, of a destructive tool, and of a tool that gives none.
const (
	reads    = `{"readOnlyHint":true,"destructiveHint":false,"openWorldHint":false}`
	destroys = `{"readOnlyHint":false,"destructiveHint":true,"idempotentHint":true,"openWorldHint":false}`
	silent   = `{}`
)

func started() time.Time { return time.Date(2026, 3, 14, 9, 30, 0, 0, time.UTC) }

func quote(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

func tool(name, description, parameter, annotations string) string {
	return fmt.Sprintf(`{"name":%s,"description":%s,"inputSchema":{"type":"object","properties":{%s:{"type":"string","description":%[2]s},`+
		`"order":{"enum":["newest",%[3]s]}},"required":[%[3]s]},"annotations":%s}`, quote(name), quote(description), quote(parameter), annotations)
}

func server(name, version string, tools ...string) *manifest.Manifest {
	m := &manifest.Manifest{Server: name, Version: version, Status: manifest.OK, CapturedAt: started()}
	m.Origin.Requested = version
	m.Tools, _ = manifest.ParseTools("["+strings.Join(tools, ",")+"]", 0)
	return m
}

// grade grades the manifests. If decide is not nil, it is called for each finding, and the
// decisions that it returns are applied.
func grade(t testing.TB, manifests []*manifest.Manifest, decide func(*grading.Tool, *grading.Finding) facts.Correction) *grading.Survey {
	t.Helper()
	survey := func(corrections []facts.Correction) *grading.Survey {
		grader, err := grading.New(grading.Options{Corrections: corrections, At: started()})
		if err != nil {
			t.Fatal(err)
		}
		return grader.Survey(grading.Run{ID: "run-1", Started: started(), Finished: started().Add(time.Minute), Scanner: "1.2.3"}, manifests)
	}
	s := survey(nil)
	if decide == nil {
		return s
	}
	var corrections []facts.Correction
	for i := range s.Servers {
		for tool, f := range s.Servers[i].AllFindings() {
			if tool == nil {
				continue
			}
			if c := decide(tool, f); c.Decision != "" {
				c.Server, c.Fingerprint, c.ToolHash = s.Servers[i].Name, f.Fingerprint, tool.Hash
				corrections = append(corrections, c)
			}
		}
	}
	return survey(corrections)
}

// EachServer hands over a survey's servers in order of name, as writers receive them.
func EachServer(s *rows.Survey, add func(*rows.Server)) {
	for _, server := range slices.SortedFunc(slices.Values(s.Servers), func(a, b *rows.Server) int { return strings.Compare(a.Name, b.Name) }) {
		var part grading.Survey
		for _, v := range server.History {
			part.Servers = append(part.Servers, *v.Server)
		}
		add(rows.NewServer(&part))
	}
}

// Empty has no servers and no run.
func Empty(t testing.TB) *grading.Survey {
	s := grade(t, nil, nil)
	s.Run = grading.Run{}
	return s
}

// Sample has a little of everything: two versions, a failure, a clone, repeated
// tool names, corrections and changes.
func Sample(t testing.TB) *grading.Survey {
	list := tool("list_notes", "Lists the notes.", "folder", reads)
	remove := tool("delete_note", "Deletes a note for good.", "id", destroys)
	fetch := tool("fetch_url", "Fetches any web page.", "url", silent)
	notes := server("notes", "2.0.0", list, remove)
	notes.Tags, notes.Timings, notes.Isolation.Level = []string{"starter"}, manifest.Timings{Connect: 120, List: 4, Total: 130}, "full"
	notes.Release = manifest.Release{Repository: "https://github.com/acme/notes", Date: started().AddDate(0, 0, -10)}
	notes.Installed = manifest.Installed{SDK: "fastmcp", SDKVersion: "2.1.0", Bytes: 4096}
	earlier := server("notes", "1.0.0", list, tool("delete_note", "Deletes a note for good.", "id", reads))
	earlier.Release.Date = started().AddDate(0, 0, -40)
	failed := server("broken", "0.1.0")
	failed.Status, failed.Phase, failed.Error, failed.Stderr = manifest.Exited, "launch", "It exited with status 1.", "cannot open /home/ada/key"

	s := grade(t, []*manifest.Manifest{
		earlier, notes, server("notes-fork", "", list, remove), failed, server("idle", "1.0.0"),
		server("web", "0.3.0", fetch, fetch, tool("run_command", "Runs a shell command.", "command", silent)),
		server("billing", "4.1.0",
			tool("delete_invoice", "Deletes an invoice.", "id", reads), tool("delete_draft", "Deletes a draft.", "id", reads),
			tool("get_invoice", "Returns one invoice.", "id", destroys), tool("list_invoices", "Lists invoices.", "customer", reads),
			tool("zork", "", "x", reads)),
	}, func(tool *grading.Tool, f *grading.Finding) facts.Correction {
		switch {
		case f.Rule == "write-as-readonly" && tool.Name == "delete_invoice":
			return facts.Correction{Decision: facts.Confirmed, Reason: "It does delete."}
		case f.Rule == "write-as-readonly" && tool.Name == "delete_draft":
			return facts.Correction{Decision: facts.Withdrawn, Reason: "It is a dry run.", Reply: "We will rename it.", Expires: started().AddDate(1, 0, 0)}
		}
		return facts.Correction{}
	})
	s.Changes = []grading.Change{
		{Server: "notes", From: "1.0.0", To: "2.0.0", Tool: "delete_note", Kind: "hint-tightened", Detail: "It no longer claims to be read-only."},
		{Server: "billing", From: "4.0.0", To: "4.1.0", Tool: "delete_invoice", Kind: "hint-relaxed", Regression: true, Detail: "It now claims to be read-only."},
		{Server: "gone", From: "1.0.0", Kind: "server-removed", Detail: "It is no longer surveyed."},
	}
	return s
}

// Attacks are texts that would do harm if a format took them for its own syntax.
// Every address in them is at evil.invalid.
func Attacks() []string {
	return []string{
		`=HYPERLINK("http://evil.invalid","x")`, "+1+1", "@SUM(1)", "_x001B_[2J _x0041_x001B_",
		`</script><script>document.title="pwned"</script><!--`, `"><img src=//evil.invalid onerror=alert(1)>`, "]]></t></text><evil/>&amp;",
		"[click](https://evil.invalid) ![](//evil.invalid/x.png)", "x\n# heading\n\n---\n> quote", "a | b \\| `c` ``d`` ```\n|", "www.evil.invalid me@evil.invalid",
		"\x1b]0;title\a\x1b[31mred\x00", "safe\u202egnp.exe\u200b\U000E0041\uffff", "bad\xff\xfeutf8\r",
		"../../escape", `C:\escape`, "'; $(touch pwned) `touch pwned` \"", "Case", "case", "CON", "__proto__", "", " ",
	}
}

// Hostile returns a survey with each of the Attacks in every field that a server or a capture
// file controls.
func Hostile(t testing.TB) *grading.Survey {
	var manifests []*manifest.Manifest
	var changes []grading.Change
	for _, attack := range Attacks() {
		m := server(attack, attack,
			tool(attack, attack, attack, silent),
			tool("delete_file "+attack, "Deletes a file. "+attack, attack, reads),
			tool("delete_user "+attack, "Deletes a user. "+attack, attack, reads),
			tool("list_notes", "Lists the notes.", attack, reads), tool("get_note", "Returns a note.", "note_id", reads),
			// Unlike the others, this one has hidden characters unescaped in its JSON.
			"{\"name\":\"get_raw\",\r\n\"description\":\"a\u202eb\U000E0041\x7f\"}")
		m.Tags, m.Quirks, m.PartialReasons = []string{attack}, []string{attack, manifest.MaybePartial}, []string{attack}
		m.Origin.Vendor, m.Installed = attack, manifest.Installed{SDK: attack, SDKVersion: attack}
		m.Release, m.Settings = manifest.Release{Repository: attack, Deprecated: attack}, manifest.Settings{Variables: []string{attack}, Bin: attack}
		act := manifest.Act{Kind: manifest.ActKind(attack), Method: attack, Host: attack, Path: attack}
		m.Observation = &manifest.Observation{Tools: []manifest.ObservedTool{
			{Name: attack, Calls: []manifest.Call{{Arguments: manifest.JSON(quote(attack)), Token: attack, Error: attack, Acts: []manifest.Act{act}}}},
			{Name: "get_raw", Skipped: attack},
		}}
		m.Info = manifest.Info{Version: attack + "!", Protocol: attack, Instructions: attack}
		m.Origin = manifest.Origin{Kind: attack, Package: attack, Transport: attack, Requested: attack}
		m.Isolation = manifest.Isolation{Level: attack, Features: []string{attack}, Missing: []string{attack}}
		failed := server("failed "+attack, attack)
		failed.Status, failed.Phase, failed.Error, failed.NextStep, failed.Stderr = manifest.Status("x"+attack), attack, attack, attack, attack
		manifests = append(manifests, m, failed, server("versions", attack))
		changes = append(changes, grading.Change{Server: attack, From: attack, To: attack + "2", Tool: grading.Optional(attack), Kind: "tool-added", Detail: attack})
	}
	s := grade(t, manifests, func(tool *grading.Tool, _ *grading.Finding) facts.Correction {
		if attack, checked := strings.CutPrefix(tool.Name, "delete_user "); checked {
			return facts.Correction{Decision: facts.Withdrawn, Reason: attack, Reply: attack}
		}
		return facts.Correction{}
	})
	all := strings.Join(Attacks(), " ")
	s.Changes, s.Run.ID, s.Run.Scanner, s.Run.Shard = changes, all, all, all
	s.Publisher = facts.Publisher{Title: all, Name: all, Contact: all}
	return s
}

// Large has servers named server-00000 and up, whose tools all differ. Half of
// the servers give no hints, and one in ten under-declares a tool.
func Large(t testing.TB, servers, toolsEach int) *grading.Survey {
	manifests := make([]*manifest.Manifest, servers)
	for i := range manifests {
		tools := make([]string, toolsEach)
		for j := range tools {
			verb, annotations := "get", []string{reads, silent}[i%2]
			if j == 0 && i%10 == 0 {
				verb = "delete"
			}
			description := strings.Repeat(fmt.Sprintf("The record %d of account %d, with its owner, labels and history. ", j, i), 4)
			tools[j] = tool(fmt.Sprintf("%s_record_%d_%d", verb, i, j), description, "id", annotations)
		}
		manifests[i] = server(fmt.Sprintf("server-%05d", i), "1.0.0", tools...)
	}
	return grade(t, manifests, nil)
}
