package facts

// Host is a program that runs an agent.
type Host string

// The hosts whose files are understood.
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

// Behaviour is how a host decides whether to ask before a call. Every host
// hides what is denied, and then takes ask rules before allow rules; the fields
// hold all that an audit knows of how hosts differ. They change with releases.
type Behaviour struct {
	Host  Host   `json:"host"`
	Title string `json:"title"`
	// Version is the release that was run to check this, if one was. Basis says how it is known.
	Version string `json:"checked_version"`
	Basis   string `json:"basis"`
	// Default decides a call that no rule matches: Ask, TrustReadOnly or TrustHints.
	Default Action `json:"default"`

	// ServersOf is another host whose servers this one uses, under rules of its own.
	ServersOf Host `json:"-"`
	// RulesApart says that rules name their server, rather than stand in its table.
	RulesApart bool `json:"-"`
	// ServerPatterns says that "*" in a rule's server matches any text.
	ServerPatterns bool `json:"-"`
	// JoinedNames says that rules are set against mcp__server__tool, with "_" for each odd character.
	JoinedNames bool `json:"-"`
	// AnyCase says that names match in any case.
	AnyCase bool `json:"-"`
	// NarrowestRule says that a tool's own rule beats its server's, whatever either does.
	NarrowestRule bool `json:"-"`
	// ToolsCanAsk says that a tool marked anthropic/requiresUserInteraction always prompts.
	ToolsCanAsk bool `json:"-"`
}

// Behaviour of a host that is not known is to ask, with an empty Basis.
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
