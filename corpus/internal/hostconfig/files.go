// Package hostconfig finds agent hosts' configuration files and reads the MCP
// servers in them, in the corpus's variable syntax. It runs nothing that they name.
package hostconfig

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/tree"
)

// File is one host's configuration file.
type File struct {
	// Path is relative to the repository.
	Path string
	// Usual is the host's own spelling of Path. It is set only if the two differ in case.
	Usual string
	Host  facts.Host
	// Servers says that the file lists servers, and not only rules or hooks.
	Servers bool
	// Void says that the host rejects the whole file, although it could be parsed here.
	Void bool
	// Root is nil if the file could not be parsed.
	Root     *doc.Node
	Problems []facts.Problem
}

// Audited lists the hosts' files. For each host, the file with servers comes first, and a later
// file takes precedence over an earlier one.
var Audited = []File{
	{Path: ".mcp.json", Host: facts.ClaudeCode, Servers: true},
	{Path: ".claude/settings.json", Host: facts.ClaudeCode},
	{Path: ".claude/settings.local.json", Host: facts.ClaudeCode},
	{Path: "claude_desktop_config.json", Host: facts.ClaudeDesktop, Servers: true},
	{Path: ".cursor/mcp.json", Host: facts.Cursor, Servers: true},
	{Path: ".cursor/permissions.json", Host: facts.Cursor},
	{Path: ".cursor/cli.json", Host: facts.CursorCLI},
	{Path: ".vscode/mcp.json", Host: facts.VSCode, Servers: true},
	{Path: ".codex/config.toml", Host: facts.Codex, Servers: true},
	{Path: ".codex/hooks.json", Host: facts.Codex},
	{Path: ".gemini/settings.json", Host: facts.Gemini, Servers: true},
	{Path: ".cline/mcp.json", Host: facts.Cline, Servers: true},
	{Path: "cline_mcp_settings.json", Host: facts.Cline, Servers: true},
	{Path: ".roo/mcp.json", Host: facts.Roo, Servers: true},
	{Path: ".zed/settings.json", Host: facts.Zed, Servers: true},
}

// mcporter is a command-line client. It runs only the tools that its user names,
// so its files are imported but not audited.
const mcporter facts.Host = "mcporter"

// Importable lists the hosts' files and those of other clients.
var Importable = slices.Concat(Audited, []File{
	{Path: "config/mcporter.json", Host: mcporter, Servers: true},
	{Path: "config/mcporter.jsonc", Host: mcporter, Servers: true},
})

// ServerFiles lists where a repository may keep its servers.
func ServerFiles() []string {
	var paths []string
	for _, f := range Importable {
		if f.Servers {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// Find reads those of the listed files that a repository has.
func Find(t tree.Tree, places []File) ([]*File, error) {
	var files []*File
	finder := NewFinder(t)
	for _, k := range places {
		for _, name := range finder.Glob(k.Path) {
			f := &File{Path: name, Host: k.Host, Servers: k.Servers}
			if name != k.Path {
				f.Usual = k.Path
			}
			if found, err := f.Load(t, doc.ParserFor(k.Path)); err != nil {
				return nil, err
			} else if found {
				files = append(files, f)
			}
		}
	}
	return files, nil
}

// Load reads the file from t. What is wrong with the file itself goes into Problems.
func (f *File) Load(t tree.Tree, parse doc.Parser) (found bool, err error) {
	data, err := t.Read(f.Path)
	switch refusal, refused := errors.AsType[tree.Refusal](err); {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case refused:
		f.Problem(1, "the file "+refusal.Error())
	case err != nil:
		return false, err
	default:
		f.parse(data, parse)
	}
	return true, nil
}

func (f *File) parse(data []byte, parse doc.Parser) {
	switch root, syntax := parse(data); {
	case syntax != nil:
		f.Problem(syntax.Line, syntax.Message)
	case !root.Is(doc.Table):
		f.Problem(root.Line, "the file holds "+string(root.Kind)+" where the host expects a table of settings")
	default:
		f.Root = root
		// Claude Code ignores a settings file that is not strict JSON. Without this check, the
		// file's deny rules would seem to be in force.
		if f.Host == facts.ClaudeCode && !f.Servers && strings.EqualFold(path.Ext(f.Path), ".json") {
			if line := doc.NonStandardLine(data); line > 0 {
				f.Void = true
				f.Problem(line, "this host's settings are strict JSON, so a comment or a trailing comma voids the whole file; remove it")
			}
		}
	}
}

// Problem records something in the file that could not be understood. A repeated problem is
// recorded once.
func (f *File) Problem(line int, message string) {
	const maxProblems = 50
	p := facts.Problem{Place: facts.Place{File: f.Path, Line: line}, Message: message}
	if len(f.Problems) < maxProblems && !slices.Contains(f.Problems, p) {
		f.Problems = append(f.Problems, p)
	}
}

// Expect returns n if it is of that kind, and nil otherwise. It records a problem unless n is
// missing or null.
func (f *File) Expect(n *doc.Node, kind doc.Kind) *doc.Node {
	if n == nil || n.Kind == doc.Null {
		return nil
	}
	if n.Kind != kind {
		name := "an item"
		if n.Key != "" {
			name = Shown(n.Key)
		}
		f.Problem(n.Line, name+" is "+string(n.Kind)+" where the host expects "+string(kind))
		return nil
	}
	return n
}

// Strings returns the strings in a list.
func (f *File) Strings(list *doc.Node) []*doc.Node {
	var items []*doc.Node
	for _, item := range f.Expect(list, doc.List).Items() {
		if f.Expect(item, doc.String) != nil {
			items = append(items, item)
		}
	}
	return items
}

// Identify parses a file that the user named, whose absolute path is location. It works out
// the host from the path or, failing that, from the content. The second result is the
// project's folder.
func Identify(location string, data []byte) (*File, string) {
	f := &File{Path: filepath.Base(location), Servers: true}
	project := filepath.Dir(location)
	for _, k := range Importable {
		if above, found := strings.CutSuffix(filepath.ToSlash(location), "/"+k.Path); found {
			f.Host, project = k.Host, filepath.Clean(filepath.FromSlash(above+"/"))
			if k.Host == mcporter {
				f.Path = k.Path
			}
		}
	}
	start := strings.TrimSpace(string(doc.Clean(data)))
	if strings.EqualFold(filepath.Ext(location), ".toml") || !strings.HasPrefix(start, "{") && strings.Contains(start, "mcp_servers") {
		f.Host = facts.Codex
		f.parse(data, doc.TOML)
	} else {
		f.parse(data, doc.JSON)
	}
	if f.Host == "" {
		f.Host = guessHost(f)
	}
	return f, project
}

func guessHost(f *File) facts.Host {
	has := func(keys ...string) bool {
		return slices.ContainsFunc(f.Root.Get("mcpServers").Fields(), func(server *doc.Node) bool {
			return slices.ContainsFunc(keys, func(key string) bool { return server.Get(key) != nil })
		})
	}
	servers := f.Root.Get("mcpServers").Canonical(func(_, value string) string { return value })
	switch {
	case f.Root.Get("context_servers") != nil:
		return facts.Zed
	case f.Root.Get("servers") != nil || f.Root.Get("mcp", "servers") != nil:
		return facts.VSCode
	case strings.HasPrefix(f.Path, "mcporter.") || f.Root.Get("imports") != nil || has("baseUrl", "bearerToken", "bearerTokenEnv"):
		return mcporter
	case has("autoApprove", "transportType", "transport"):
		return facts.Cline
	case has("alwaysAllow", "disabledTools") || f.Path == "mcp_settings.json":
		return facts.Roo
	case has("httpUrl", "trust", "includeTools", "excludeTools") || f.Path == "settings.json":
		return facts.Gemini
	case strings.Contains(servers, "${env:") || strings.Contains(servers, "${workspaceFolder") || strings.Contains(servers, "${userHome}"):
		return facts.Cursor
	}
	return facts.ClaudeCode
}
