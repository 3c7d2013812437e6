package facts

// Grants is what a repository's configuration lets agents do. No field holds a
// secret, and no stored digest depends on one. Its texts are as untrusted as the repository.
type Grants struct {
	// Files were found and read, or tried.
	Files   []string `json:"files"`
	Servers []Server `json:"servers"`
	// Rules are in rising order of their files' precedence.
	Rules    []Rule    `json:"rules"`
	Hooks    []Hook    `json:"hooks"`
	Jobs     []Job     `json:"workflow_jobs"`
	Problems []Problem `json:"problems"`
	Unread   []Unread  `json:"unread"`
	// FormerDigests gives today's digest for each that a baseline of format 1,
	// which masked fewer secrets, would hold in its place. It is never stored.
	FormerDigests map[string]string `json:"-"`
}

// Place is a line of a file. File is relative to the repository, with forward slashes.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// Server is an MCP server that a host is configured to use.
type Server struct {
	Place
	Host     Host   `json:"host"`
	Name     string `json:"name"`
	Disabled bool   `json:"disabled,omitempty"`
	// Command is the program and its arguments.
	Command []string `json:"command,omitempty"`
	URL     string   `json:"url,omitempty"`
	// Registry is npm, pypi or oci if Command fetches Package from one.
	Registry string `json:"registry,omitempty"`
	Package  string `json:"package,omitempty"`
	Version  string `json:"version,omitempty"`
	// Unpinned says that Command may fetch other code tomorrow.
	Unpinned bool `json:"unpinned,omitempty"`
	// Secrets names the variables, headers and flags that carry a credential.
	Secrets []string `json:"secrets,omitempty"`
	// Settings has a digest of each further setting, under a name such as "env.DEBUG".
	Settings map[string]string `json:"settings,omitempty"`
}

// Action is what a rule does with the calls that it matches.
type Action string

// The actions.
const (
	Allow Action = "allow"
	Ask   Action = "ask"
	Deny  Action = "deny"
	// Only hides every tool of a server but those in Rule.Tools.
	Only Action = "only"
	// TrustHints runs a tool unasked if its hints call it read-only or harmless.
	TrustHints Action = "trust-hints"
	// TrustReadOnly runs a tool unasked if its hints call it read-only.
	TrustReadOnly Action = "trust-read-only"
	// SetMode decides the calls that no other rule matches.
	SetMode Action = "mode"
)

// Mode is how much a host does without asking.
type Mode string

// The modes, from the most careful to the least.
const (
	AsksFirst   Mode = "asks"
	EditsFiles  Mode = "edits"
	SelfReviews Mode = "self-review"
	RunsShell   Mode = "shell"
	Bypasses    Mode = "bypass"
)

// Shell is the Builtin of a rule on terminal commands, whatever the host calls that tool.
const Shell = "shell"

// Rule is one approval setting. It concerns MCP tools if Server is set, one of
// the host's own tools or settings if Builtin is, or the mode.
type Rule struct {
	Place
	Host   Host   `json:"host"`
	Action Action `json:"action"`
	// Text is the rule much as it was written.
	Text string `json:"text"`
	// Server and Tool are names, or patterns on a host that has them. Tool is
	// "*" for all of a server's.
	Server string   `json:"server,omitempty"`
	Tool   string   `json:"tool,omitempty"`
	Tools  []string `json:"tools,omitempty"`
	// Pattern limits a Builtin to some commands, paths or domains; empty is no limit.
	Builtin string `json:"builtin,omitempty"`
	Pattern string `json:"pattern,omitempty"`
	// Mode is the one that SetMode chooses or Deny forbids.
	Mode Mode `json:"mode,omitempty"`
	// When limits the rule to some sessions, as in "in headless runs"; empty is always.
	When string `json:"when,omitempty"`
	// Ignored says why the host takes no notice of the rule, if it takes none.
	Ignored string `json:"ignored,omitempty"`
}

// Hook is something that a host runs by itself.
type Hook struct {
	Place
	Host    Host   `json:"host"`
	Event   string `json:"event"`
	Matcher string `json:"matcher,omitempty"`
	// Runs is the command, address or prompt.
	Runs string `json:"runs"`
	// Digest covers the whole definition, and the repository's scripts that it names.
	Digest string `json:"digest"`
}

// Job is a GitHub Actions job, and what its token may write.
type Job struct {
	Place
	// Name is empty for the permissions of a workflow that has no jobs.
	Name string `json:"name"`
	// From says who sets the permissions: the job, the workflow, or the
	// repository, whose default no file shows.
	From string `json:"from"`
	// Writes are sorted scopes, or "write-all".
	Writes []string `json:"writes"`
}

// Problem is a file, or part of one, that could not be understood.
type Problem struct {
	Place
	Message string `json:"message"`
}

// Unread is a setting or a file that looks as if it could grant something, and
// whose meaning is not known.
type Unread struct {
	Place
	Host Host `json:"host,omitempty"`
	// Key is empty for a whole file.
	Key    string `json:"key,omitempty"`
	Digest string `json:"digest"`
}
