package remedy

import (
	"context"
	"errors"
	"os"
	"path/filepath"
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
	for _, c := range []struct{ installed, want string }{
		{"bin/nodemon2", ""},
		{"bin/node22", "bin/node22"},
		{".nvm/versions/node/v8.17.0/bin/node", "bin/node22"},
		{".nvm/versions/node/v24.1.0/bin/node", ".nvm/versions/node/v24.1.0/bin/node"},
	} {
		program := filepath.Join(home, c.installed)
		if err := errors.Join(os.MkdirAll(filepath.Dir(program), 0o700), os.WriteFile(program, nil, 0o700)); err != nil {
			t.Fatal(err)
		}
		if got := strings.TrimPrefix(newestNode(), home+string(filepath.Separator)); filepath.ToSlash(got) != c.want {
			t.Errorf("after %s: got %q, want %q", c.installed, got, c.want)
		}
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
