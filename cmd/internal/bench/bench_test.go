package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-cmp/cmp"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCopiesAreDistinctAndKeepTheRest(t *testing.T) {
	source, err := manifest.Parse("twins.json", []byte(`[{"name": "a"}, {"name": "a", "description": "Reads.", "annotations": {"readOnlyHint": true},
		"inputSchema": {"properties": {"description": {"description": "Text.", "maximum": 9007199254740993}}}}]`))
	must(t, err)
	in, err := writeCopies(t.TempDir(), []*manifest.Manifest{source, source}, 3)
	must(t, err)
	seen := map[string]bool{}
	for _, file := range in.files {
		m, err := runs.ReadManifest(file)
		must(t, err)
		first, second := m.Tools[0], m.Tools[1]
		for _, text := range []string{m.Server, first.Name, first.Description, second.Name, second.Description, string(second.InputSchema)} {
			if seen[text] {
				t.Errorf("%q occurs twice", text)
			}
			seen[text] = true
		}
		if !second.Hints.Effective().ReadOnly || !strings.Contains(string(second.InputSchema), "9007199254740993") {
			t.Errorf("the copy lost a hint or a number: %s", second.Raw)
		}
	}
	if in.String() != "12 tools in 6 manifests" {
		t.Errorf("wrote %s", in)
	}
	_, err = readAndGrade(in, 1)
	must(t, err)
	in.tools++
	if _, err := readAndGrade(in, 1); err == nil {
		t.Error("a tool that was not graded went unnoticed")
	}
}

func TestDiskUsageCountsALinkedFileOnce(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "a"), []byte(strings.Repeat("x", 1<<20)), 0o600))
	alone := diskUsage(dir)
	must(t, os.Link(filepath.Join(dir, "a"), filepath.Join(dir, "b")))
	if linked := diskUsage(dir); alone < 1<<20 || linked != alone {
		t.Errorf("%d bytes alone and %d with a link", alone, linked)
	}
}

func TestTable(t *testing.T) {
	ms := time.Millisecond
	got := table([]row{
		{"a | b", "fast", series{30 * ms, 10 * ms, 900 * ms}.String(), judge(true)},
		{text.Number(1_002_003), "", series{4000 * ms, 1000 * ms}.String(), judgeIf(true, false)},
		{"small", "", series{ms}.String(), judgeIf(false, true)},
	})
	want := `| Measurement | Target | Median (range) | Verdict |
| --- | --- | --- | --- |
| a \| b | fast | 30.0 ms (10.0 to 900.0) | met |
| 1,002,003 |  | 2.5 s (1.0 to 4.0) | **missed** |
| small |  | 1.0 ms |  |
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestBareClientPagesAndWaitsForLateTools(t *testing.T) {
	replies := `a banner
{"id":1,"result":{}}
{"id":2,"method":"ping"}
{"id":2,"result":{"tools":[{"name":"a"}],"nextCursor":"more"}}
{"id":3,"result":{"tools":[{"name":"b"}]}}
{"id":"r","method":"roots/list"}
{"method":"notifications/tools/list_changed"}
{"id":4,"result":{"tools":[{"name":"a"},{"name":"b"},{"name":"late"}]}}
`
	var sent strings.Builder
	names, err := listTools(&sent, bufio.NewReader(strings.NewReader(replies)), true, 3)
	must(t, err)
	if strings.Join(names, " ") != "a b late" || !strings.Contains(sent.String(), `"id":"r","result":{"roots":[]}`) || !strings.Contains(sent.String(), `{"cursor":"more"}`) {
		t.Errorf("listed %q after sending:\n%s", names, &sent)
	}
	if _, err := listTools(io.Discard, bufio.NewReader(strings.NewReader(`{"id":1,"result":{}}`+"\n")), false, 0); !errors.Is(err, io.EOF) {
		t.Errorf("a server that exits gave %v", err)
	}
}

func TestATimeCountsOnlyIfEveryToolWasListed(t *testing.T) {
	b := &bench{log: io.Discard, servers: []server{{Name: "s"}}}
	for tools, counts := range map[string]bool{"a b": true, "b c a": true, "a c": false, "": false} {
		c := &contestant{expected: listing{"s": {"a", "b"}}, list: func(context.Context) (time.Duration, listing, error) {
			return time.Second, listing{"s": strings.Fields(tools)}, nil
		}}
		if b.turn(t.Context(), c); (len(c.times) == 1) != counts || (c.failure == nil) != counts {
			t.Errorf("listing %q: times %v, failure %v", tools, len(c.times), c.failure)
		}
	}
}

func TestAnOldNodeSkipsThePeers(t *testing.T) {
	for _, p := range peers() {
		if c := (&bench{log: io.Discard}).enter(t.Context(), p, semver.MustParse("20.0.0")); !strings.Contains(c.skipped, "-node") {
			t.Errorf("%s: skipped is %q", p.pkg, c.skipped)
		}
	}
}

func TestTheSlowServerCanBeCaptured(t *testing.T) {
	host := httptest.NewServer(slowServer(0))
	defer host.Close()
	captures, err := scan.Run(t.Context(), []corpus.Entry{{Name: "slow", Kind: corpus.Remote, URL: host.URL, AllowPrivate: true}}, scan.Options{})
	must(t, err)
	if got := listingOf(captures)["slow"]; len(got) != remoteTools {
		t.Errorf("listed %q: %s", got, captures[0].Error)
	}
}

func TestBadInput(t *testing.T) {
	for want, args := range map[string][]string{
		`no section "lvie"`:   {"-sections", "scale,lvie"},
		"multiple of 10":      {"-copies", "15"},
		"at least 1":          {"-repeats", "0"},
		"unexpected argument": {"live"},
		"name the program":    {"-mcpsurvey", filepath.Join(t.TempDir(), "missing")},
	} {
		if err := run(t.Context(), args, io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("bench %q: got %v, want an error with %s", args, err, want)
		}
	}
	if _, err := originals(t.TempDir()); err == nil || !strings.Contains(err.Error(), "-manifests") {
		t.Errorf("an empty folder gave %v", err)
	}
}

func TestOnePackagesCostIsScaledToTheRegistry(t *testing.T) {
	each := cost{wall: 18 * time.Second, cpu: 36 * time.Second, diskBytes: 100e6}
	want := "110 CPU hours, so at least 28 hours on 4 cores and 55 hours one at a time; 1100 GB through the cache"
	if got := each.forRegistry(4); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
