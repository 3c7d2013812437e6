//go:build unix

package hosts

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// linkedRepository has one link that stays inside it, and three that do not resolve there.
func linkedRepository(t *testing.T, parent string) string {
	t.Helper()
	files{
		"outside/mcp.json":        `{"mcpServers": {"outside": {"command": "x"}}}`,
		"repo/shared/mcp.json":    `{"mcpServers": {"inside": {"command": "x"}}}`,
		"repo/.github/CODEOWNERS": "",
	}.write(t, parent)
	dir := filepath.Join(parent, "repo")
	for link, target := range map[string]string{
		".cursor": "shared", ".mcp.json": "../outside/mcp.json", "cline_mcp_settings.json": "cline_mcp_settings.json",
		".github/workflows": filepath.Join(parent, "outside"),
	} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestLinksAndPipes(t *testing.T) {
	dir := linkedRepository(t, t.TempDir())
	if err := errors.Join(syscall.Mkfifo(filepath.Join(dir, "claude_desktop_config.json"), 0o666), syscall.Mkfifo(filepath.Join(dir, ".roo"), 0o666)); err != nil {
		t.Fatal(err)
	}
	g := mustRead(t, dir, Options{})
	var refused []string
	for _, p := range g.Problems {
		refused = append(refused, p.File)
	}
	if diff := cmp.Diff([]string{".mcp.json", "claude_desktop_config.json", "cline_mcp_settings.json", ".github/workflows"}, refused); diff != "" {
		t.Error(diff)
	}
	if len(g.Servers) != 1 || g.Servers[0].Name != "inside" {
		t.Errorf("got %+v", g.Servers)
	}
}

func TestLinksThatMultiplyFolders(t *testing.T) {
	dir := files{".claude/commands/a.txt": ""}.write(t, t.TempDir())
	for _, name := range []string{"a", "b", "c", "d"} {
		if err := os.Symlink(".", filepath.Join(dir, ".claude/commands", name)); err != nil {
			t.Fatal(err)
		}
	}
	if g := mustRead(t, dir, Options{}); len(g.Problems) == 0 {
		t.Errorf("got %+v", g)
	}
}
