package hostconfig

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/secret"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/vars"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// Server is a configured server. Its values are in the corpus's variable syntax
// and may hold literal secrets.
type Server struct {
	Name string
	File *File
	// Node is its table in the file.
	Node     *doc.Node
	Disabled bool

	Command string
	Args    []string
	Cwd     string
	Env     []Pair
	URL     string
	// Transport is http, sse, empty, or something that a corpus cannot express.
	Transport string
	Headers   []Pair
	// Startup is how long the host waits for it to start, if that is set.
	Startup time.Duration

	// Passwords names the variables that stand for a host's password prompts.
	Passwords []string
	// Notes describe the settings that a corpus cannot express.
	Notes []string

	// project takes the place of the host's variable for the project's folder.
	project string
}

// Pair is a variable or a header.
type Pair struct{ Name, Value string }

// Shown makes a name from a configuration file safe for a message.
func Shown(s string) string { return text.Clip(text.Line(secret.Text(s, secret.Mask)), 100) }

// Servers reads the servers in one repository's files. A host's variable for the project's
// folder, such as ${workspaceFolder}, is replaced by project.
func Servers(files []*File, project string) []*Server {
	var servers []*Server
	switchedOff := map[string]bool{}
	for _, f := range files {
		// Claude Code reads this key only from its settings files, not from .mcp.json.
		if f.Host == facts.ClaudeCode && !f.Servers && !f.Void {
			for _, name := range f.Strings(f.Root.Get("disabledMcpjsonServers")) {
				switchedOff[name.Text] = true
			}
		}
	}
	for _, f := range files {
		for _, node := range f.serverTables() {
			s := readServer(f, node, project)
			s.Disabled = s.Disabled || f.Host == facts.ClaudeCode && switchedOff[s.Name]
			servers = append(servers, s)
		}
	}
	return servers
}

func (f *File) serverTables() []*doc.Node {
	if !f.Servers {
		return nil
	}
	sections := []*doc.Node{f.Root.Get("mcpServers"), f.Root.Get("servers"), f.Root.Get("mcp_servers"), f.Root.Get("mcp", "servers")}
	// A user's ~/.claude.json keeps more under each project.
	for _, project := range f.Root.Get("projects").Fields() {
		sections = append(sections, project.Get("mcpServers"))
	}
	if f.Host == facts.Zed {
		sections = []*doc.Node{f.Root.Get("context_servers")}
	}
	var tables []*doc.Node
	for _, section := range sections {
		for _, node := range f.Expect(section, doc.Table).Fields() {
			if f.Expect(node, doc.Table) != nil {
				tables = append(tables, node)
			}
		}
	}
	if f.Host == facts.ClaudeCode && cmp.Or(sections...) == nil {
		// Plugins leave out the mcpServers wrapper.
		return slices.DeleteFunc(slices.Clone(f.Root.Fields()), func(n *doc.Node) bool {
			return n.Get("command") == nil && n.Get("type") == nil
		})
	}
	return tables
}

func readServer(f *File, node *doc.Node, project string) *Server {
	s := &Server{Name: node.Key, File: f, Node: node, Disabled: disabled(f, node), project: project}
	launch := node
	if nested := node.Get("transport"); nested.Is(doc.Table) && f.Host == facts.Cline {
		launch = nested
	}
	program := "command"
	// In Zed's older files, command is a table that holds the path, args and env.
	if nested := node.Get("command"); nested.Is(doc.Table) && f.Host == facts.Zed {
		launch, program = nested, "path"
	}
	get := func(key string) string { return f.Expect(launch.Get(key), doc.String).Scalar() }
	if f.Host == mcporter {
		s.readMcporterCommand()
	} else {
		s.Command, s.Cwd = s.translate(get(program), false), s.translate(get("cwd"), false)
	}
	for _, arg := range f.Expect(launch.Get("args"), doc.List).Items() {
		s.Args = append(s.Args, s.translate(f.scalar(arg), false))
	}
	s.URL = s.translate(cmp.Or(get("httpUrl"), get("url"), get("serverUrl")), false)
	s.Env = s.pairs(launch.Get("env"), true)
	s.Headers = s.pairs(cmp.Or(launch.Get("headers"), launch.Get("http_headers")), false)
	if s.URL != "" {
		s.Transport = transport(f.Host, cmp.Or(get("type"), get("transportType")), get("httpUrl") != "")
	}
	switch f.Host {
	case facts.Codex:
		s.readCodex()
	case mcporter:
		s.readMcporterRemote()
	}
	for _, unused := range [][2]string{
		{"headersHelper", "headersHelper is never run; put the headers that it prints in headers"},
		{"http_headers_helper", "http_headers_helper is never run; put the headers that it prints in headers"},
		{"envFile", "envFile is not read; put the variables that the server needs in env"},
		{"oauth", "the host signs in with OAuth; put a token in headers"},
		{"auth", "the host signs in with OAuth; put a token in headers"},
	} {
		if launch.Get(unused[0]) != nil {
			s.note(unused[1])
		}
	}
	return s
}

func (f *File) scalar(n *doc.Node) string {
	if n.Is(doc.List) || n.Is(doc.Table) {
		f.Expect(n, doc.String)
	}
	return n.Text
}

// disabled reports whether the host would leave the server off. Only the host's own key for
// that counts: a host that does not know "disabled" still runs the server.
func disabled(f *File, node *doc.Node) bool {
	listed := func(list *doc.Node) bool {
		return slices.ContainsFunc(list.Items(), func(name *doc.Node) bool { return name.Text == node.Key })
	}
	switch f.Host {
	case facts.Cline, facts.Roo:
		return node.Get("disabled").True()
	case facts.Codex, facts.Zed:
		return node.Get("enabled").False()
	case facts.Gemini:
		allowed := f.Root.Get("mcp", "allowed")
		return listed(f.Root.Get("mcp", "excluded")) || len(allowed.Items()) > 0 && !listed(allowed)
	}
	return false
}

func transport(host facts.Host, written string, httpURL bool) string {
	switch kind := strings.ToLower(written); {
	case httpURL, kind == "http", strings.HasPrefix(kind, "streamable"):
		return "http"
	case kind == "" && host == facts.Cline:
		return "sse"
	case kind == "stdio":
		return ""
	default:
		return kind
	}
}

// readCodex reads the keys that name variables in Codex's config. Codex has such keys because
// it does not expand variables inside values.
func (s *Server) readCodex() {
	f := s.File
	for _, item := range f.Expect(s.Node.Get("env_vars"), doc.List).Items() {
		name := cmp.Or(item.Get("name"), item)
		if value := s.reference(name); value != "" && !slices.ContainsFunc(s.Env, func(p Pair) bool { return p.Name == name.Text }) {
			s.Env = append(s.Env, Pair{name.Text, value})
		}
	}
	for _, header := range f.Expect(s.Node.Get("env_http_headers"), doc.Table).Fields() {
		s.setHeader(header.Key, s.reference(header))
	}
	if name := s.Node.Get("bearer_token_env_var"); name != nil {
		s.setHeader("Authorization", "Bearer "+s.reference(name))
	} else if token := s.Node.Get("bearer_token"); token != nil {
		s.setHeader("Authorization", "Bearer "+vars.Escape(token.Text))
	}
	// If the value is not a valid duration, Startup stays zero and the scanner's default
	// applies.
	if seconds, err := strconv.ParseFloat(s.Node.Get("startup_timeout_sec").Scalar(), 64); err == nil {
		s.Startup, _ = time.ParseDuration(strconv.FormatFloat(seconds, 'f', 3, 64) + "s")
	} else {
		s.Startup, _ = time.ParseDuration(s.Node.Get("startup_timeout_ms").Scalar() + "ms")
	}
}

// reference turns a value that names a variable into a reference to that variable.
func (s *Server) reference(name *doc.Node) string {
	if !vars.ValidName(name.Scalar()) {
		s.File.Problem(cmp.Or(name, s.Node).Line, "server "+Shown(s.Name)+" has something other than a name where a variable's belongs")
		return ""
	}
	return "${" + name.Text + "}"
}

func (s *Server) setHeader(name, value string) {
	s.Headers = append(slices.DeleteFunc(s.Headers, func(p Pair) bool { return strings.EqualFold(p.Name, name) }), Pair{name, value})
}

func (s *Server) note(note string) {
	const maxNotes = 20
	if len(s.Notes) < maxNotes && !slices.Contains(s.Notes, note) {
		s.Notes = append(s.Notes, note)
	}
}
