package remedy

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/install"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/list"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
)

func TestTheNewestInstalledNodeIsFound(t *testing.T) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("PATH", filepath.Join(home, "bin"))
	for _, c := range []struct{ installed, byDefault, want string }{
		{"bin/nodemon2", "", ""},
		{"bin/node18", "v20.3.0", ""},
		{"bin/node22", "", "bin/node22"},
		{".nvm/versions/node/v8.17.0/bin/node", "v20.3.0", "bin/node22"},
		{".nvm/versions/node/v24.1.0/bin/node", "v20.3.0", ".nvm/versions/node/v24.1.0/bin/node"},
		{".nvm/versions/node/v24.2.0/bin/node", "v24.2.0", ""},
		{".nvm/versions/node/v24.12.0/bin/node", "v24.2.0", ".nvm/versions/node/v24.12.0/bin/node"},
	} {
		program := filepath.Join(home, c.installed)
		if err := errors.Join(os.MkdirAll(filepath.Dir(program), 0o700), os.WriteFile(program, nil, 0o700)); err != nil {
			t.Fatal(err)
		}
		if got := strings.TrimPrefix(newestNode(c.byDefault), home+string(filepath.Separator)); filepath.ToSlash(got) != c.want {
			t.Errorf("after %s: got %q, want %q", c.installed, got, c.want)
		}
	}
}

func TestTheDefaultNodeIsAskedForItsVersion(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the imitation of Node.js is a shell script")
	}
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	if err := os.WriteFile(filepath.Join(dir, "node"), []byte("#!/bin/sh\necho v20.3.0\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	if got := defaultNodeVersion(t.Context()); got != "v20.3.0" {
		t.Errorf("got %q", got)
	}
}

func TestAnImageKeepsItsOwnNode(t *testing.T) {
	for kind, want := range map[corpus.Kind]bool{corpus.NPM: true, corpus.MCPB: true, corpus.OCI: false} {
		s := &Search{
			Lister:  &list.Lister{Job: &resolve.Job{Entry: corpus.Entry{Kind: kind}}},
			Install: func(context.Context, Install) (*install.Package, error) { return &install.Package{}, nil },
		}
		if got := newerNode.allowed(s); got != want {
			t.Errorf("%s may run on another Node.js of this machine: %v, want %v", kind, got, want)
		}
	}
}
