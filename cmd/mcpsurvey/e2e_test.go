//go:build e2e

package main

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func mustRun(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s%s", program, args, err, stdout, &stderr)
	}
	return string(stdout)
}

func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		files[path] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// TestE2EStarterSet installs the starter servers from the user's npm registry and
// runs them, so it insists on the sandbox.
func TestE2EStarterSet(t *testing.T) {
	corpusFile, err := filepath.Abs("../../servers.toml")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	mustRun(t, dir, "mcpsurvey", "scan", corpusFile, "--tag", "starter", "--sandbox", "require", "--fresh", "--min-captured", "100", "--out", "results/first")
	for query, want := range map[string]string{
		`SELECT server, count(*) FROM 'results/first/parquet/tools.parquet' GROUP BY 1 ORDER BY 1`: "everything,17 everything-http,17 filesystem,14 github,26 " +
			"memory,9 playwright,25 sequential-thinking,1 slack,8",
		`SELECT DISTINCT coalesce(read_only_hint::VARCHAR, 'absent') FROM 'results/first/parquet/tools.parquet' ORDER BY 1`: "absent false true",
		// Its one tool is a lead, which leaves nothing to grade it on.
		`SELECT server FROM 'results/first/parquet/servers.parquet' WHERE status != 'ok' OR grade IS NULL`: "sequential-thinking",
	} {
		if got := strings.Join(strings.Fields(mustRun(t, dir, "duckdb", "-csv", "-noheader", "-c", query)), " "); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", query, got, want)
		}
	}

	scanned := snapshot(t, dir)
	mustRun(t, dir, "mcpsurvey", "report", "results/first")
	if !cmp.Equal(scanned, snapshot(t, dir)) {
		t.Error("report did not write the bytes that scan wrote")
	}

	mustRun(t, dir, "mcpsurvey", "scan", corpusFile, "--tag", "starter", "--sandbox", "require", "--fresh", "--out", "results/second")
	if got := mustRun(t, dir, "mcpsurvey", "diff", "results/first", "results/second"); got != "No changes.\n" {
		t.Errorf("two scans of one corpus differ:\n%s", got)
	}
}

// TestE2EPyPIServer installs a real server from the user's index, first without uv and then with it.
func TestE2EPyPIServer(t *testing.T) {
	corpusFile, err := filepath.Abs("../../servers.toml")
	if err != nil {
		t.Fatal(err)
	}
	program, err := exec.LookPath("mcpsurvey")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	scan := []string{"scan", corpusFile, "--only", "time", "--sandbox", "require", "--cache-dir", "cache", "--out"}

	withoutUV := exec.CommandContext(t.Context(), program, append(scan, "without")...)
	withoutUV.Dir, withoutUV.Env = dir, append(os.Environ(), "PATH="+t.TempDir())
	if out, _ := withoutUV.Output(); !bytes.Contains(out, []byte("uv is not on the PATH")) || !bytes.Contains(out, []byte("Install uv")) {
		t.Errorf("without uv:\n%s", out)
	}

	mustRun(t, dir, program, append(scan, "with")...)
	for query, want := range map[string]string{
		`SELECT tool FROM 'with/parquet/tools.parquet' ORDER BY 1`:                                                 "convert_time get_current_time",
		`SELECT status, version, year(released_at) > 2024, deprecated IS NULL FROM 'with/parquet/servers.parquet'`: "ok,2026.10.19,true,true",
	} {
		if got := strings.Join(strings.Fields(mustRun(t, dir, "duckdb", "-csv", "-noheader", "-c", query)), " "); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", query, got, want)
		}
	}
}
