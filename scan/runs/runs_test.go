package runs

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func create(t *testing.T, o CreateOptions, started int64) *Writer {
	t.Helper()
	w, err := Create(Record{Started: time.Unix(started, 0)}, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	return w
}

func TestRunsOfOneSecondGetTheirOwnFolders(t *testing.T) {
	parent := t.TempDir()
	first, second := create(t, CreateOptions{Parent: parent}, 0), create(t, CreateOptions{Parent: parent}, 0)
	latest, err := Open(filepath.Join(parent, "latest"))
	if err != nil || first.ID == second.ID || latest.Dir != second.Dir {
		t.Errorf("%s, then %s; latest is %+v (%v)", first.ID, second.ID, latest, err)
	}
}

func TestARunThatCannotBeginLeavesNoFolder(t *testing.T) {
	parent := t.TempDir()
	if err := os.Mkdir(filepath.Join(parent, latestFile), 0o777); err != nil {
		t.Fatal(err)
	}
	_, err := Create(Record{}, CreateOptions{Parent: parent})
	if entries, _ := os.ReadDir(parent); err == nil || len(entries) != 1 {
		t.Errorf("error %v, left %v", err, entries)
	}
}

func TestFailedRenderingLeavesTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.json")
	if err := writeFile(path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	err := WriteFile(path, func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return io.ErrUnexpectedEOF
	})
	content, _ := os.ReadFile(path)
	entries, _ := os.ReadDir(filepath.Dir(path))
	if !errors.Is(err, io.ErrUnexpectedEOF) || string(content) != "old" || len(entries) != 1 {
		t.Errorf("error %v, content %q, %d files", err, content, len(entries))
	}
}

func TestMissingCaptureIsNoticed(t *testing.T) {
	w := create(t, CreateOptions{Dir: t.TempDir()}, 0)
	captures := []*manifest.Manifest{{Server: "kept", Status: manifest.OK}, {Server: "lost", Status: manifest.OK}}
	if err := errors.Join(w.Save(captures[0]), w.Finish(captures, nil)); err != nil {
		t.Fatal(err)
	}
	if read, err := w.Captures(); len(read) != 1 || err == nil || !strings.Contains(err.Error(), "lost.json") {
		t.Errorf("%d captures, %v", len(read), err)
	}
}

func TestReportsCannotLeaveTheFolder(t *testing.T) {
	err := Publish(t.TempDir(), func(create func(string) (io.WriteCloser, error)) error {
		_, err := create("../escaped.md")
		return err
	})
	if err == nil {
		t.Error("a name with .. was accepted")
	}
}

func TestPruneSparesRunsInUseAndNewerOnes(t *testing.T) {
	parent := t.TempDir()
	create(t, CreateOptions{Parent: parent}, 1)
	idle := create(t, CreateOptions{Parent: parent}, 2)
	current, newer := create(t, CreateOptions{Parent: parent}, 3), create(t, CreateOptions{Parent: parent}, 4)
	idle.Close()
	newer.Close()
	if removed, err := current.Prune(1); err != nil || len(removed) != 1 || removed[0] != idle.Dir {
		t.Errorf("removed %q, %v", removed, err)
	}
}

func TestNewerFormatAsksForAnUpgrade(t *testing.T) {
	dir := t.TempDir()
	if err := writeFile(filepath.Join(dir, recordFile), []byte(`{"format_version":2,"producer":"mcpsurvey","id":{}}`)); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(dir); !errors.Is(err, manifest.ErrNewerFormat) {
		t.Errorf("got %v", err)
	}
}

func TestDamageIsPlacedInTheDecodedText(t *testing.T) {
	dir := t.TempDir()
	if err := writeFile(filepath.Join(dir, recordFile), []byte("\xef\xbb\xbf{\n,}")); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "run.json:2:1:") {
		t.Errorf("got %v", err)
	}
}

func pages(failure error, names ...string) Render {
	return func(create func(string) (io.WriteCloser, error)) error {
		for _, name := range names {
			file, err := create(name)
			if err != nil {
				return err
			}
			_, _ = io.WriteString(file, strings.Join(names, " "))
			file.Close()
		}
		return failure
	}
}

func TestFailedPublishChangesNothingAndCanBeRetried(t *testing.T) {
	dir := t.TempDir()
	for _, failure := range []error{io.ErrShortWrite, nil} {
		if err := Publish(dir, pages(failure, "index.html", "servers/a.md")); !errors.Is(err, failure) {
			t.Fatalf("got %v, want %v", err, failure)
		}
	}
	err := Publish(dir, pages(io.ErrShortWrite, "index.html"))
	if content, _ := os.ReadFile(filepath.Join(dir, "index.html")); err == nil || string(content) != "index.html servers/a.md" {
		t.Errorf("error %v, content %q", err, content)
	}
}

func TestPublishSweepsOnlyTheIssuesThatItWrites(t *testing.T) {
	dir := t.TempDir()
	err := errors.Join(
		Publish(dir, pages(nil, "servers/a.md", "issues/1/a.md", "issues/2/a.md")),
		Publish(dir, pages(nil, "servers/b.md", "issues/2/b.md")))
	left, _ := readLedger(dir)
	if err != nil || len(left) != 3 || firstPresent(dir, []string{"servers/a.md", "issues/2/a.md", "issues/1/a.md"}) != "issues/1/a.md" {
		t.Errorf("error %v, left %v", err, left)
	}
}

func TestLedgerCannotReachOutsideItsFolder(t *testing.T) {
	parent := t.TempDir()
	dir, outside := filepath.Join(parent, "site"), filepath.Join(parent, "mine")
	err := errors.Join(os.Mkdir(dir, 0o777), writeFile(outside, nil), writeLedger(dir, fileSet{"../mine": true, filepath.ToSlash(outside): true}),
		Publish(dir, pages(nil, "index.html")))
	if _, gone := os.Stat(outside); err != nil || gone != nil {
		t.Errorf("error %v, the outside file: %v", err, gone)
	}
}
