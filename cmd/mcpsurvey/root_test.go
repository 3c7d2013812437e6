package main

import (
	"context"
	"go/build"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/spf13/pflag"
)

func TestHelpIsComplete(t *testing.T) {
	for _, cmd := range (&app{log: &logger{}}).root().Commands() {
		if cmd.Short == "" || cmd.Long == "" || !strings.Contains(cmd.Example, "mcpsurvey "+cmd.Name()) {
			t.Errorf("%s lacks a summary, a description or an example", cmd.Name())
		}
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if f.Usage == "" {
				t.Errorf("%s --%s has no help", cmd.Name(), f.Name)
			}
		})
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestExitCodes(t *testing.T) {
	if code := run(t.Context(), []string{"explain"}, nil, fullDisk{}, io.Discard); code != exitScanner {
		t.Errorf("a full disk gave %d", code)
	}
	if code := run(t.Context(), []string{"no-such-command"}, nil, io.Discard, io.Discard); code != exitInput {
		t.Errorf("an unknown command gave %d", code)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if code := run(ctx, []string{"check", "--", os.Args[0]}, nil, io.Discard, io.Discard); code != exitInterrupted {
		t.Errorf("an interrupt gave %d", code)
	}
}

// TestLayering holds each package to the imports that .github/CONTRIBUTING.md allows it.
// The programs that train and measure grading live below it, and are exempt.
func TestLayering(t *testing.T) {
	const module, root = "github.com/mcpsurvey/mcpsurvey/", "../.."
	leaves := []string{"corpus/text", "corpus/facts"}
	allowed := map[string][]string{
		"corpus": {"corpus"}, "scan": {"scan", "corpus"}, "grading": {"grading", "scan/manifest"}, "report": {"report", "grading", "scan/manifest"},
	}
	for top, ours := range allowed {
		err := filepath.WalkDir(filepath.Join(root, top), func(dir string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() || strings.Contains(dir, "testdata") || strings.Contains(filepath.ToSlash(dir), "grading/internal/cmd") {
				return err
			}
			pkg, _ := build.ImportDir(dir, 0) // A folder with no Go files imports nothing.
			name := strings.TrimPrefix(filepath.ToSlash(dir), root+"/")
			pure := top == "grading" || name == "scan/manifest" || slices.Contains(leaves, name)
			for _, path := range pkg.Imports {
				local, isOurs := strings.CutPrefix(path, module)
				within := func(parent string) bool { return local == parent || strings.HasPrefix(local, parent+"/") }
				switch {
				case isOurs && !slices.Contains(leaves, local) && (!slices.ContainsFunc(ours, within) || name == "scan/manifest"),
					pure && slices.Contains([]string{"os", "os/exec", "net", "net/http", "math/rand", "math/rand/v2", "crypto/rand"}, path),
					top != "scan" && strings.Contains(path, "modelcontextprotocol"):
					t.Errorf("%s may not import %s", name, path)
				}
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
