// Package corpus loads and validates the TOML file that says what to survey.
package corpus

import (
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
)

// Corpus is a validated corpus file.
type Corpus struct {
	// Entries are in the file's order, with defaults applied.
	Entries []Entry
	// Hash identifies the entries as they are written, and is the same on every machine. It is
	// used to check that shards come from one corpus. Comments, layout, secrets, decisions,
	// embargoes, vendors, repositories and the publisher do not affect it.
	Hash        string
	Corrections []facts.Correction
	Embargoes   []facts.Embargo
	// Publisher is zero unless the file has a [publisher] table.
	Publisher facts.Publisher
}

// Kind says how an entry's tools are obtained.
type Kind string

// The kinds of entry.
const (
	NPM      Kind = "npm"
	PyPI     Kind = "pypi"
	Go       Kind = "go"
	MCPB     Kind = "mcpb"
	OCI      Kind = "oci"
	Command  Kind = "command"
	Remote   Kind = "url"
	Manifest Kind = "manifest"
)

// IsPackage reports whether entries of this kind are installed before they are launched.
func (k Kind) IsPackage() bool { return k == NPM || k == PyPI || k == Go || k == MCPB || k == OCI }

// Entry is one server to survey. Its variables are already expanded, so its values may hold
// secrets. To print or store its command or URL, use the field Shown. Its paths are absolute.
// A timeout or limit of zero means the scanner's default.
type Entry struct {
	Name string
	Kind Kind
	Tags []string
	// Vendor names who makes the server, and Repository is the web address of its
	// source code. Each is empty unless the corpus gives it.
	Vendor, Repository string

	// Package is the name on npm or PyPI, a Go program's path, an image's name
	// without its tag, or a bundle's file name or URL. It holds no secret.
	Package string
	// Versions holds exact versions or "latest". An npx or uvx command may also give a range
	// or a tag, and an image's versions are tags or "sha256:" digests. It is empty only if
	// LastVersions is set, or for a bundle, which states its own version.
	Versions     []string
	LastVersions int
	// LatestTag says that the corpus asks for "latest" explicitly, as in npx NAME@latest. If
	// it is false, "latest" in Versions means the release that npx NAME or uvx NAME would pick
	// on this machine, which may be an older one.
	LatestTag bool
	// Bin names the program to run, for a package that has several.
	Bin string
	// With holds further requirements of a PyPI package, such as "mcp<2". Each is a
	// name with optional extras and versions, and never an option, a path or a URL.
	With []string
	// Python is the interpreter's version for a PyPI package, such as "3.13", or a
	// range, such as ">=3.11".
	Python string
	// Module is run with "python -m" in place of one of the package's programs.
	Module string
	// Bundle is the path or URL of an MCPB file.
	Bundle string
	// SHA256, in hexadecimal, pins a bundle's file or an image's digest.
	SHA256 string

	Command string
	Args    []string
	Cwd     string
	Env     map[string]string
	// Mounts are further paths that the server may read.
	Mounts []string
	// Wrapper is a command put in front of the server's, in place of the sandbox.
	Wrapper []string
	Network bool
	// Sandbox is auto, require, off, or empty to follow the scan's setting.
	Sandbox string
	// NoPlaceholders stops the scanner from supplying variables that a server asks for.
	NoPlaceholders bool

	// URL is the remote server, or where a launched one listens.
	URL string
	// Transport is http, sse, or empty to try http and then sse.
	Transport    string
	Headers      map[string]string
	AllowPrivate bool

	// Manifest is the path of a saved tool list.
	Manifest string

	// Examples holds, for each tool's name, the JSON arguments that --observe calls the tool
	// with.
	Examples map[string][]string

	Timeout        time.Duration
	InstallTimeout time.Duration
	Limits         Limits

	// Unset names the variables that the entry needs and the environment lacks.
	Unset []string
	// Secrets are the credentials, to mask wherever the server echoes them.
	Secrets []string
	// Settings holds the values from the environment and from headers that are not
	// credentials. They are masked in a server's logs and errors, but not in its tools,
	// because that could change a grade.
	Settings []string
	Shown    Shown
}

// Limits bound what one server may send and use.
type Limits struct {
	MessageBytes int64
	ServerBytes  int64
	Tools        int
	Depth        int
	Processes    int
	MemoryBytes  int64
	ScratchBytes int64
	// InstallBytes bounds the disk space of a package with its dependencies.
	InstallBytes int64
}

// Shown is an entry's command and URL as they were written, with variables unexpanded and
// literal secrets masked. It is safe to print and to store.
type Shown struct {
	// Command is the program and its arguments. For a package it holds only the arguments.
	Command []string
	URL     string
}
