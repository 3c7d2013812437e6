package facts

// Grants is what a repository's configuration lets agents do. No field holds a secret, and no
// stored digest depends on one. Every text in it comes from the repository, and so is
// untrusted.
type Grants struct {
	// Files lists the configuration files that were found, including any that could not be
	// read.
	Files   []string `json:"files"`
	Servers []Server `json:"servers"`
	// Rules are ordered by the precedence of their files, so a rule from a file that overrides
	// another comes later.
	Rules    []Rule    `json:"rules"`
	Hooks    []Hook    `json:"hooks"`
	Jobs     []Job     `json:"workflow_jobs"`
	Problems []Problem `json:"problems"`
	Unread   []Unread  `json:"unread"`
	// FormerDigests lets a baseline file of format version 1 be compared with these grants.
	// That format masked fewer secrets, so its digests differ. The map gives the current
	// digest for each old one, and is never stored.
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
	// Registry is "npm", "pypi" or "oci" if Command fetches Package from such a registry.
	Registry string `json:"registry,omitempty"`
	Package  string `json:"package,omitempty"`
	Version  string `json:"version,omitempty"`
	// Unpinned says that Command names no exact version, so it may fetch different code on
	// another day.
	Unpinned bool `json:"unpinned,omitempty"`
	// Secrets names the variables, headers and flags that carry a credential.
	Secrets []string `json:"secrets,omitempty"`
	// Settings has a digest of each further setting, under a name such as "env.DEBUG".
	Settings map[string]string `json:"settings,omitempty"`
}

// Action is what a rule does with the calls that it matches.
type Action string

// These are the actions that a rule can take.
const (
	Allow Action = "allow"
	Ask   Action = "ask"
	Deny  Action = "deny"
	// Only hides all of a server's tools except those in Rule.Tools.
	Only Action = "only"
	// TrustHints runs a tool without asking the user if its hints call it read-only or
	// harmless.
	TrustHints Action = "trust-hints"
	// TrustReadOnly runs a tool without asking the user if its hints call it read-only.
	TrustReadOnly Action = "trust-read-only"
	// SetMode chooses the host's mode, which decides the calls that no other rule matches.
	SetMode Action = "mode"
)

// Mode is how much a host does without asking.
type Mode string

// These are the modes, from the most careful to the least.
const (
	AsksFirst   Mode = "asks"
	EditsFiles  Mode = "edits"
	SelfReviews Mode = "self-review"
	RunsShell   Mode = "shell"
	Bypasses    Mode = "bypass"
)

// Shell is the value of Rule.Builtin for a rule on terminal commands, whatever the host calls
// its terminal tool.
const Shell = "shell"

// Rule is one approval setting. If Server is set, the rule is about MCP tools. If Builtin is
// set, it is about one of the host's own tools or settings. Otherwise it is about the host's
// mode.
type Rule struct {
	Place
	Host   Host   `json:"host"`
	Action Action `json:"action"`
	// Text is the rule, spelt nearly as it is in the file.
	Text string `json:"text"`
	// Server and Tool are names, or patterns if the host supports patterns. Tool is "*" if the
	// rule covers all of the server's tools.
	Server string   `json:"server,omitempty"`
	Tool   string   `json:"tool,omitempty"`
	Tools  []string `json:"tools,omitempty"`
	// Builtin names one of the host's own tools or settings. Pattern limits the rule to some
	// commands, paths or domains, and is empty if there is no limit.
	Builtin string `json:"builtin,omitempty"`
	Pattern string `json:"pattern,omitempty"`
	// Mode is the mode that a SetMode rule chooses, or that a Deny rule forbids.
	Mode Mode `json:"mode,omitempty"`
	// When limits the rule to some sessions, as in "in headless runs". It is empty if the rule
	// always applies.
	When string `json:"when,omitempty"`
	// Ignored says why the host ignores the rule. It is empty if the host obeys it.
	Ignored string `json:"ignored,omitempty"`
}

// Hook is a command, request or prompt that a host runs automatically when some event happens.
type Hook struct {
	Place
	Host    Host   `json:"host"`
	Event   string `json:"event"`
	Matcher string `json:"matcher,omitempty"`
	// Runs is the command, address or prompt.
	Runs string `json:"runs"`
	// Digest is a hash of the whole definition, and of the repository's scripts that it names.
	Digest string `json:"digest"`
}

// Job is a GitHub Actions job, and what its token may write.
type Job struct {
	Place
	// Name is empty for the permissions of a workflow that has no jobs.
	Name string `json:"name"`
	// From says where the permissions are set: in the job, in the workflow, or in the
	// repository's default, which is not in any file.
	From string `json:"from"`
	// Writes lists the scopes that the token may write, sorted, or holds "write-all".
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
	// Key names the setting. It is empty if the whole file was not understood.
	Key    string `json:"key,omitempty"`
	Digest string `json:"digest"`
}
