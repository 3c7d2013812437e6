//go:build e2e

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestMain lets the test binary stand in for bench when that starts itself.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && (os.Args[1] == containMode || os.Args[1] == bareMode) {
		main()
		return
	}
	m.Run()
}

const fixtures = "../recipes/testdata"

func TestE2EContestantsAreContained(t *testing.T) {
	t.Setenv("BENCH_SECRET", "kept")
	b, outside := &bench{work: t.TempDir()}, filepath.Join(t.TempDir(), "file")
	const script = `touch inside "$1"; echo "secret=$BENCH_SECRET"; readlink /proc/self/ns/net; grep CapEff /proc/self/status`
	s, home, err := b.offline(t.Context(), "sh", "-c", script, "sh", outside)
	must(t, err)
	ownNetwork, err := os.Readlink("/proc/self/ns/net")
	must(t, err)
	lines := strings.Split(strings.TrimSpace(string(s.stdout)), "\n")
	if len(lines) != 3 || lines[0] != "secret=" || lines[1] == ownNetwork || lines[2] != "CapEff:\t0000000000000000" {
		t.Errorf("want no variable, another network and no capability; got:\n%s", s.stdout)
	}
	if _, err := os.Stat(filepath.Join(home, "inside")); err != nil {
		t.Errorf("the home cannot be written: %v", err)
	}
	if _, err := os.Stat(outside); err == nil {
		t.Error("a file outside the home was written")
	}
}

func TestE2EBareClient(t *testing.T) {
	dir, err := filepath.Abs(fixtures)
	must(t, err)
	b := &bench{work: t.TempDir(), jobs: 2, listed: listing{}}
	for _, name := range []string{"honest", "dishonest", "changing"} {
		b.servers = append(b.servers, server{name, "sh", []string{dir + "/server.sh", dir + "/" + name + ".json"}, nil})
		b.listed[name] = []string{"list_notes", "delete_note"}
	}
	_, listed, err := b.listWithBare(t.Context())
	must(t, err)
	must(t, listed.covers(b.listed))
}

func TestE2ESectionsThatNeedNoPackages(t *testing.T) {
	program := filepath.Join(t.TempDir(), "mcpsurvey")
	_, err := measure(exec.Command("go", "build", "-o", program, "../../mcpsurvey"))
	must(t, err)
	var out strings.Builder
	must(t, run(t.Context(), []string{
		"-mcpsurvey", program, "-manifests", fixtures, "-sections", "grading,remote,single,scale", "-repeats", "1", "-copies", "10", "-remotes", "5",
	}, &out, t.Output()))
	for _, want := range []string{"on 60 tools in 30 manifests", " MB |  |", "median manifest (2 tools)", "5 loopback remotes", "grading 6 tools in 3 manifests"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the table lacks %q:\n%s", want, &out)
		}
	}
}
