package report_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// everything is the text of all the folder's files, with the compressed ones opened.
func (f folder) everything() string {
	f.t.Helper()
	var all bytes.Buffer
	check := func(err error) {
		if err != nil {
			f.t.Fatal(err)
		}
	}
	for name, file := range f.files {
		data := bytes.NewReader(file.Data)
		switch all.WriteString(name); path.Ext(name) {
		case ".gz":
			lines, err := gzip.NewReader(data)
			check(err)
			_, err = io.Copy(&all, lines)
			check(err)
		case ".xlsx":
			archive, err := zip.NewReader(data, data.Size())
			check(err)
			for _, part := range archive.File {
				content, err := fs.ReadFile(archive, part.Name)
				check(err)
				all.Write(content)
			}
		case ".parquet":
			table := parquet.NewReader(data)
			rows := make([]parquet.Row, table.NumRows())
			n, _ := table.ReadRows(rows) // The last row comes with io.EOF.
			fmt.Fprint(&all, rows[:n])
		default:
			all.Write(file.Data)
		}
	}
	return all.String()
}

// fillStrings puts a different marker in every string below v, and notes each by its path.
func fillStrings(v reflect.Value, at string, markers map[string]string) {
	switch v.Kind() {
	case reflect.String:
		markers[at] = fmt.Sprintf("marker%03dx", len(markers))
		if v.SetString(markers[at]); v.Type() == reflect.TypeFor[manifest.JSON]() {
			v.SetString(strconv.Quote(markers[at]))
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fillStrings(v.Elem(), at, markers)
	case reflect.Slice:
		if v.Type().Elem().Kind() != reflect.Uint8 {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fillStrings(v.Index(0), at, markers)
		}
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fillStrings(key, at+".key", markers)
		fillStrings(value, at, markers)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				fillStrings(value, strings.TrimPrefix(at+"."+field.Name, "."), markers)
			}
		}
	}
}

// A field that is added to a capture is filled too, and fails this test if it is
// published without being named here.
func TestOnlyAllowedFieldsOfACaptureArePublished(t *testing.T) {
	allowed := strings.Fields(`Server Version Status Phase Reason Quirks PartialReasons Placeholders Tags VersionNote
		Origin.Kind Origin.Package Origin.Vendor Installed.SDK Installed.SDKVersion Origin.Requested Origin.TreeHash Origin.Transport Release.Repository Release.Deprecated
		Settings.Capabilities Settings.Variables Settings.Headers Settings.Bin Settings.With Settings.Python Settings.Module
		Isolation.Level Isolation.Features Isolation.Missing
		Info.Version Info.Protocol Tools.Name Tools.Title Tools.Description Tools.InvalidHints Tools.Raw
		Observation.Skipped Observation.Tools.Name Observation.Tools.Skipped
		Observation.Tools.Calls.Arguments Observation.Tools.Calls.Token Observation.Tools.Calls.Outcome Observation.Tools.Calls.Cause
		Observation.Tools.Calls.Acts.Kind Observation.Tools.Calls.Acts.Method`)
	markers := map[string]string{}
	var failed manifest.Manifest
	fillStrings(reflect.ValueOf(&failed).Elem(), "", markers)
	// These variations reach the parts of the reports that only some captures have.
	listed, remote, observation := failed, failed, *failed.Observation
	observation.Skipped = ""
	listed.Server, listed.Status, listed.Origin.Kind, listed.Observation = "listed", manifest.OK, "command", &observation
	remote.Server, remote.Status, remote.Origin.Kind, remote.Origin.Package = "remote", manifest.OK, "url", ""

	s := gradeWith(t, grading.Options{}, &failed, &listed, &remote)
	published := bytes.NewBufferString(site(t, s).everything() + printed(t, s.Public(), report.Options{Format: report.FormatJSON}))
	for i := range s.Servers {
		if err := report.Notice(published, s, s.Servers[i].Name); err != nil {
			t.Fatal(err)
		}
	}
	for field, marker := range markers {
		if shown := strings.Contains(published.String(), marker); shown != slices.Contains(allowed, field) {
			t.Errorf("%s: published is %t", field, shown)
		}
	}
}

func gradeWith(t *testing.T, o grading.Options, captures ...*manifest.Manifest) *grading.Survey {
	t.Helper()
	grader, err := grading.New(o)
	if err != nil {
		t.Fatal(err)
	}
	return grader.Survey(grading.Run{}, captures)
}

// readOnlyTools is a server whose tools, given as names and descriptions, all claim to be read-only.
func readOnlyTools(server string, namesAndDescriptions ...string) *manifest.Manifest {
	var tools []string
	for pair := range slices.Chunk(namesAndDescriptions, 2) {
		tools = append(tools, fmt.Sprintf(`{"name":%q,"description":%q,"annotations":{"readOnlyHint":true},"inputSchema":{"type":"object"}}`, pair[0], pair[1]))
	}
	m := &manifest.Manifest{Server: server, Status: manifest.OK}
	m.Tools, _ = manifest.ParseTools("["+strings.Join(tools, ",")+"]", 0)
	return m
}

// deletingReader has a tool that was twice seen to send DELETE to an address from its configuration.
func deletingReader() *manifest.Manifest {
	call := func(token string, repeats int) manifest.Call {
		act := manifest.Act{Kind: manifest.HTTPRequest, Method: "DELETE", Host: "tracker.private.example", Path: "/secret-token/" + token, Own: true}
		return manifest.Call{Arguments: manifest.JSON(`{"id":"` + token + `"}`), Token: token, Repeats: repeats, Acts: []manifest.Act{act}}
	}
	m := readOnlyTools("chat", "get_chat", "Return one chat.", "list_chats", "List all chats.")
	m.Observation = &manifest.Observation{Tools: []manifest.ObservedTool{{Name: "get_chat", Calls: []manifest.Call{call("71", 0), call("72", 1)}}}}
	return m
}

func TestAProofIsPublishedWithoutTheServersOwnAddress(t *testing.T) {
	s := gradeWith(t, grading.Options{}, deletingReader())
	wantPhrases(t, "the run", writeFolder(t, s, false).everything(), "it sent DELETE tracker.private.example/secret-token/71")
	wantPhrases(t, "the site", site(t, s).everything(), "it sent DELETE (location not published)", "!private.example", "!secret-token")
}

func TestConfirmedOnlyHoldsAServerWithAnOpenAccusationForReview(t *testing.T) {
	shell := func(server string) *manifest.Manifest {
		return readOnlyTools(server, "run_shell", "Execute an arbitrary shell command.", "list_notes", "List all notes.")
	}
	// To withdraw a lead is not to have decided on the proof that came later.
	chat := gradeWith(t, grading.Options{ConfirmedOnly: true}, deletingReader()).Servers[0].Tools[0]
	withdrawn := facts.Correction{Server: "chat", Fingerprint: chat.Findings[0].Fingerprint, ToolHash: chat.Hash, Decision: facts.Withdrawn}
	for _, decisions := range [][]facts.Correction{nil, {withdrawn}} {
		s := gradeWith(t, grading.Options{ConfirmedOnly: true, Corrections: decisions}, deletingReader(), shell("shell"), readOnlyTools("sound", "list_notes", "List all notes."))
		f := site(t, s)
		for _, server := range s.Public().Servers[:2] {
			if server.Standing != "under-review" || server.Grade != "" || server.Score != nil || server.Rank != 0 {
				t.Errorf("%s is %s, with the grade %q and the rank %d", server.Name, server.Standing, server.Grade, server.Rank)
			}
			wantPhrases(t, "its badge", string(f.bytes("badges/"+server.Name+".svg")), ">under review<")
		}
		wantPhrases(t, "the scorecard", textWithin(f.tree("scorecard.md")), "Under review Server", "1 sound A")
		wantPhrases(t, "the site", f.everything(), "!DELETE", "!http-request", "!appears to run", "!it may run")
	}

	tool := gradeWith(t, grading.Options{}, shell("shell")).Servers[0].Tools[1]
	confirmed := facts.Correction{Server: "shell", Fingerprint: tool.Findings[0].Fingerprint, ToolHash: tool.Hash, Decision: facts.Confirmed}
	s := gradeWith(t, grading.Options{ConfirmedOnly: true, Corrections: []facts.Correction{confirmed}}, shell("shell"))
	wantPhrases(t, "a confirmed finding's page", textWithin(site(t, s).tree("servers/shell.md")), "Grade F", "appears to run")
}

func TestAVendorThatTheCorpusNamesIsPublishedAlthoughItIsTheServersName(t *testing.T) {
	m := readOnlyTools("acme", "list_notes", "List all notes.")
	m.Origin.Vendor = "acme"
	wantPhrases(t, "the site's page", textWithin(site(t, gradeWith(t, grading.Options{}, m)).tree("servers/acme.md")), "Published by acme.", "!not known")
}

func TestAPackageThatIsBrokenOnAFreshInstallIsSaidToBe(t *testing.T) {
	m := readOnlyTools("notes", "list_notes", "List all notes.")
	m.Origin.Kind, m.Quirks, m.FreshInstallError = "pypi", []string{manifest.ReleaseDayDependencies}, "No module named ada"
	m.Settings.With = []string{"mcp<2", "tool @ https://git.corp/ada"}
	s := gradeWith(t, grading.Options{}, m)
	wantPhrases(t, "the run's page", textWithin(writeFolder(t, s, false).tree("servers/notes.md")), "No module named ada")
	f := site(t, s)
	wantPhrases(t, "the site's page", textWithin(f.tree("servers/notes.md")), "A fresh install of it fails", "Further requirements: mcp<2, VALUE")
	wantPhrases(t, "the site", f.everything(), "!named ada", "!git.corp")
}
