package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// peer is another program that can list many servers' tools.
type peer struct {
	label, pkg, version, bin string
	// minNode is the oldest version of Node.js that the package's engines field allows.
	minNode string
	list    func(b *bench, ctx context.Context, script string) (time.Duration, listing, error)
}

func peers() []peer {
	return []peer{
		{"`mcporter list`", "mcporter", "0.12.3", "mcporter", "24.0.0", (*bench).listWithMcporter},
		{"MCP Inspector CLI under `xargs -P2`", "@modelcontextprotocol/inspector", "2.12.0", "mcp-inspector", "22.19.0", (*bench).listWithInspector},
	}
}

func (b *bench) nodeVersion(ctx context.Context) (*semver.Version, error) {
	s, err := measure(exec.CommandContext(ctx, b.node, "--version"))
	if err != nil {
		return nil, err
	}
	return semver.NewVersion(strings.TrimSpace(string(s.stdout)))
}

// enter installs a peer and returns it as a contestant. If the peer cannot run, the
// contestant's skipped field says why.
func (b *bench) enter(ctx context.Context, p peer, node *semver.Version) *contestant {
	c := &contestant{name: p.label + ", " + p.version}
	if node.LessThan(semver.MustParse(p.minNode)) {
		c.skipped = fmt.Sprintf("needs Node.js %s or newer; name one with -node", p.minNode)
		b.progress("live: skipping %s, which %s", c.name, c.skipped)
		return c
	}
	script, err := b.installPeer(ctx, p)
	if err != nil {
		c.skipped = "it could not be installed"
		b.progress("live: skipping %s, as %s: %v", c.name, c.skipped, err)
		return c
	}
	c.list = func(ctx context.Context) (time.Duration, listing, error) { return p.list(b, ctx, script) }
	return c
}

func (b *bench) installPeer(ctx context.Context, p peer) (script string, err error) {
	dir := filepath.Join(b.peersDir, text.FileName(p.pkg+"@"+p.version))
	script = filepath.Join(dir, "node_modules", ".bin", p.bin)
	if _, err := os.Stat(script); err == nil {
		return script, nil
	}
	b.progress("installing %s@%s in %s", p.pkg, p.version, dir)
	// The peer is installed in a temporary folder and then renamed, so that an interrupted
	// install is never mistaken for a complete one.
	partial := dir + ".partial"
	project := fmt.Sprintf(`{"private": true, "dependencies": {%q: %q}}`, p.pkg, p.version)
	if err := errors.Join(os.RemoveAll(partial), os.MkdirAll(partial, 0o777),
		os.WriteFile(filepath.Join(partial, "package.json"), []byte(project), 0o666)); err != nil {
		return "", err
	}
	npm, err := exec.LookPath(filepath.Join(filepath.Dir(b.node), "npm"))
	if err != nil {
		npm = "npm"
	}
	cmd := exec.CommandContext(ctx, npm, "install", "--ignore-scripts", "--allow-git=none", "--workspaces=false", "--no-audit", "--no-fund")
	cmd.Dir, cmd.Env = partial, append(os.Environ(), b.path())
	if _, err := measure(cmd); err != nil {
		return "", err
	}
	return script, errors.Join(os.RemoveAll(dir), os.Rename(partial, dir))
}

func (b *bench) hostConfig() string { return filepath.Join(b.work, "servers.json") }

// writeHostConfig writes the servers to a config file in the format that both peers read.
func (b *bench) writeHostConfig() error {
	type entry struct {
		server
		// Lifecycle stops mcporter from keeping servers alive in its daemon, which would be
		// unfair to the other contestants.
		Lifecycle string `json:"lifecycle"`
	}
	// The JSON object is built by hand, because marshalling a map would sort the servers by
	// name and lose the launch order.
	var members []string
	for _, s := range b.servers {
		// Strings always encode.
		name, _ := json.Marshal(s.Name)
		value, _ := json.Marshal(entry{server: s, Lifecycle: "ephemeral"})
		members = append(members, fmt.Sprintf("%s:%s", name, value))
	}
	return os.WriteFile(b.hostConfig(), []byte(`{"imports":[],"mcpServers":{`+strings.Join(members, ",")+`}}`), 0o600)
}

func milliseconds(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }

func (b *bench) listWithMcporter(ctx context.Context, script string) (time.Duration, listing, error) {
	s, _, err := b.offline(ctx, b.node, script, "--config", b.hostConfig(), "list", "--json", "--timeout", milliseconds(serverTimeout))
	listed := listing{}
	for _, each := range gjson.GetBytes(s.stdout, "servers").Array() {
		// mcporter exits with 0 even if a server failed, so each status is checked.
		if each.Get("status").Str != "ok" {
			return 0, nil, fmt.Errorf("%s: %s", each.Get("name"), text.Clip(each.Get("error").String(), 200))
		}
		listed[each.Get("name").Str] = toolNames(each)
	}
	return s.wall, listed, err
}

func (b *bench) listWithInspector(ctx context.Context, script string) (time.Duration, listing, error) {
	var pairs strings.Builder
	for _, s := range b.servers {
		fmt.Fprintf(&pairs, "--server=%s\x00--output=%s.json\x00", s.Name, text.FileName(s.Name))
	}
	list := filepath.Join(b.work, "inspector-arguments")
	if err := os.WriteFile(list, []byte(pairs.String()), 0o600); err != nil {
		return 0, nil, err
	}
	s, home, err := b.offline(ctx, "xargs", "-0", "-a", list, "-n2", "-P2",
		b.node, script, "--cli", "--quiet", "--config", b.hostConfig(), "--method", "tools/list", "--connect-timeout", milliseconds(serverTimeout))
	listed := listing{}
	for _, each := range b.servers {
		result, _ := os.ReadFile(filepath.Join(home, text.FileName(each.Name)+".json")) // A missing file shows up later as missing tools.
		listed[each.Name] = toolNames(gjson.ParseBytes(result))
	}
	return s.wall, listed, err
}
