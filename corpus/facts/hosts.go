package facts

// Host is a program that runs an agent.
type Host string

// These are the hosts whose configuration files an audit understands.
const (
	ClaudeCode    Host = "claude-code"
	ClaudeDesktop Host = "claude-desktop"
	Cursor        Host = "cursor"
	CursorCLI     Host = "cursor-cli"
	VSCode        Host = "vscode"
	Codex         Host = "codex"
	Gemini        Host = "gemini"
	Cline         Host = "cline"
	Roo           Host = "roo"
	Zed           Host = "zed"
)

// Behaviour describes how a host decides whether to ask its user before a call. Every host
// hides the tools that are denied, and then applies ask rules before allow rules. The fields
// hold all that an audit knows about the differences between hosts, which can change from one
// release of a host to the next.
type Behaviour struct {
	Host  Host   `json:"host"`
	Title string `json:"title"`
	// Version is the host's release that was run to check this behaviour, or empty if none was
	// run. Basis says how the behaviour is known.
	Version string `json:"checked_version"`
	Basis   string `json:"basis"`
	// Default decides a call that no rule matches: Ask, TrustReadOnly or TrustHints.
	Default Action `json:"default"`

	// ServersOf is another host whose servers this one uses, under rules of its own.
	ServersOf Host `json:"-"`
	// RulesApart says that rules are written apart from the server's own table, and refer to
	// the server by name.
	RulesApart bool `json:"-"`
	// ServerPatterns says that "*" in a rule's server matches any text.
	ServerPatterns bool `json:"-"`
	// JoinedNames says that rules are matched against the joined name mcp__server__tool, in
	// which "_" replaces each character that such a name cannot hold.
	JoinedNames bool `json:"-"`
	// AnyCase says that names match whether they are in upper or lower case.
	AnyCase bool `json:"-"`
	// NarrowestRule says that a rule on one tool overrides a rule on its whole server,
	// whichever of them is stricter.
	NarrowestRule bool `json:"-"`
	// ToolsCanAsk says that a tool marked anthropic/requiresUserInteraction always prompts.
	ToolsCanAsk bool `json:"-"`
}

// Behaviour returns how the host decides. An unknown host is assumed to ask every time, and
// its Basis is empty.
func (h Host) Behaviour() Behaviour {
	const ran, source, docs = "running it", "its source", "its documentation"
	b := Behaviour{Title: string(h)}
	switch h {
	case ClaudeCode:
		b = Behaviour{Title: "Claude Code", Version: "2.1.358", Basis: ran, RulesApart: true, ServerPatterns: true, JoinedNames: true, ToolsCanAsk: true}
	case ClaudeDesktop:
		b = Behaviour{Title: "Claude Desktop", Basis: docs}
	case Cursor:
		b = Behaviour{Title: "Cursor", Basis: docs, RulesApart: true, ServerPatterns: true, AnyCase: true}
	case CursorCLI:
		b = Behaviour{Title: "Cursor CLI", Basis: docs, ServersOf: Cursor, RulesApart: true, ServerPatterns: true, AnyCase: true}
	case VSCode:
		b = Behaviour{Title: "VS Code", Basis: source, Default: TrustReadOnly}
	case Codex:
		b = Behaviour{Title: "Codex", Version: "0.177.3", Basis: ran, Default: TrustHints, NarrowestRule: true}
	case Gemini:
		b = Behaviour{Title: "Gemini CLI", Version: "0.72.0", Basis: ran, ServerPatterns: true}
	case Cline:
		b = Behaviour{Title: "Cline", Basis: source}
	case Roo:
		b = Behaviour{Title: "Roo Code", Basis: source}
	case Zed:
		b = Behaviour{Title: "Zed", Basis: docs}
	}
	if b.Host = h; b.Default == "" {
		b.Default = Ask
	}
	return b
}
