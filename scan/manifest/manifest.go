// Package manifest holds what was captured from an MCP server as plain types,
// and reads them tolerantly from the shapes in which people save tool lists.
package manifest

import (
	"strings"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// FormatVersion is the version of the capture files that Encode writes.
const FormatVersion = 1

// MaybePartial is the quirk of a list that shows signs of being shorter than
// the one a configured server would give.
const MaybePartial = "maybe-partial"

// These quirks mark a server that started only after the scanner changed how it is installed
// or run.
const (
	// ReleaseDayDependencies says that the package is broken on a fresh install, and
	// was installed again with the dependencies that existed when it was released.
	ReleaseDayDependencies = "release-day-dependencies"
	// BuiltInSandbox says that part of the package was built from source.
	BuiltInSandbox = "built-in-sandbox"
	// StandInNetwork says that a fake network answered the server's requests at start.
	StandInNetwork = "stand-in-network"
)

// Status says how a capture ended.
type Status string

// Every capture has one of these statuses. Only OK is graded.
const (
	OK            Status = "ok"
	InstallFailed Status = "install-failed"
	LaunchFailed  Status = "launch-failed"
	NeedsConfig   Status = "needs-config"
	Exited        Status = "exited"
	Timeout       Status = "timeout"
	AuthRequired  Status = "auth-required"
	Unreachable   Status = "unreachable"
	HTTPError     Status = "http-error"
	ProtocolError Status = "protocol-error"
	TooLarge      Status = "too-large"
	Blocked       Status = "blocked"
	Cancelled     Status = "cancelled"
)

// Manifest is one version of one server: its tools, or why they could not be
// had. A plain tool list fills in little more than Server, Status and Tools.
// No field ever holds a secret.
type Manifest struct {
	Server string `json:"server"`
	// Version is the package's version. For a server that is no package it is
	// the version that the server reports, which Info always keeps.
	Version string `json:"version"`
	Status  Status `json:"status"`
	// Phase is where a failure happened: config, install, launch, connect or list.
	Phase string `json:"phase,omitempty"`
	// Error is the cause of a failure in one sentence, and NextStep says what to do about it.
	Error    string `json:"error,omitempty"`
	NextStep string `json:"next_step,omitempty"`
	// Reason is a finer cause than Status, from a fixed set and so safe to
	// publish, such as not-found for install-failed. It may be empty.
	Reason string `json:"reason,omitempty"`
	// Stderr is the end of what a failed server wrote there.
	Stderr string `json:"stderr,omitempty"`
	// Challenge is the WWW-Authenticate header behind AuthRequired.
	Challenge string `json:"challenge,omitempty"`
	// Quirks are the ids of the oddities that were tolerated, sorted.
	Quirks []string `json:"quirks,omitempty"`
	// FreshInstallError is the failure behind the quirk ReleaseDayDependencies.
	FreshInstallError string `json:"fresh_install_error,omitempty"`
	// VersionNote says why a release older than the newest was surveyed, if one was.
	VersionNote string `json:"version_note,omitempty"`
	// PartialReasons are the signs behind the quirk MaybePartial, a sentence each.
	PartialReasons []string `json:"partial_reasons,omitempty"`
	// Placeholders names the variables that the scanner supplied by itself.
	Placeholders []string `json:"placeholders,omitempty"`
	// AddedArgs are the arguments that the scanner put after the entry's own.
	AddedArgs []string `json:"added_args,omitempty"`
	// CorpusLines are the TOML lines that give an entry what the scanner had to
	// supply before the server would start.
	CorpusLines []string `json:"corpus_lines,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	// Reused marks a capture that an earlier scan made of the same package.
	Reused     bool      `json:"reused,omitempty"`
	CapturedAt time.Time `json:"captured_at,omitzero"`
	Origin     Origin    `json:"origin,omitzero"`
	Release    Release   `json:"release,omitzero"`
	Installed  Installed `json:"installed,omitzero"`
	Settings   Settings  `json:"settings,omitzero"`
	Isolation  Isolation `json:"isolation,omitzero"`
	Timings    Timings   `json:"timings,omitzero"`
	Info       Info      `json:"info,omitzero"`
	// Observation is nil unless the scan was asked to observe.
	Observation *Observation `json:"observation,omitempty"`
	// Code is nil unless the scan was asked to read the code behind the tools.
	Code *Code `json:"code,omitempty"`

	// Tools are in the server's order. A listing that failed midway keeps some.
	Tools []Tool `json:"-"`
	// Packed is always nil.
	//
	// Deprecated: Manifests are no longer packed.
	Packed []byte `json:"-"`
	// File is the path that the manifest was read from, if any.
	File string `json:"-"`
}

// Origin says what was surveyed.
type Origin struct {
	// Kind is npm, pypi, go, mcpb, oci, command, url or manifest.
	Kind    string `json:"kind,omitempty"`
	Package string `json:"package,omitempty"`
	// Vendor is who makes the server, if the corpus says so.
	Vendor string `json:"vendor,omitempty"`
	// Requested is the version as the corpus asked for it, such as "latest".
	// With the server's name it identifies a capture within a run.
	Requested string `json:"requested,omitempty"`
	// TreeHash identifies the package's resolved dependency tree.
	TreeHash string `json:"tree_hash,omitempty"`
	// Command and URL are as the corpus wrote them, with secrets masked.
	Command []string `json:"command,omitempty"`
	URL     string   `json:"url,omitempty"`
	// Transport is stdio, http or sse.
	Transport string `json:"transport,omitempty"`
	// Credentials says that some were sent, since the tool set may depend on them.
	Credentials bool `json:"credentials,omitempty"`
}

// Release is what a package's own metadata says of the version surveyed.
type Release struct {
	Repository string    `json:"repository,omitempty"`
	Date       time.Time `json:"date,omitzero"`
	// Deprecated is the publisher's notice, and empty if the version is not deprecated.
	Deprecated string `json:"deprecated,omitempty"`
}

// Installed describes a package's files. Captures made by older versions of mcpsurvey lack it.
type Installed struct {
	// SDK is the MCP library among its dependencies, named as in its registry. It is empty if none was found.
	SDK        string `json:"sdk,omitempty"`
	SDKVersion string `json:"sdk_version,omitempty"`
	// Bytes is the disk space of the package with its dependencies.
	Bytes int64 `json:"bytes,omitempty"`
}

// Isolation records what confined a launched server.
type Isolation struct {
	// Level is full, partial, none or wrapper, and empty if nothing was launched.
	Level string `json:"level,omitempty"`
	// Features lists the protections that were in force, Missing those that were not.
	Features []string `json:"features,omitempty"`
	Missing  []string `json:"missing,omitempty"`
}

// Timings are in milliseconds.
type Timings struct {
	Install int64 `json:"install_ms"`
	Connect int64 `json:"connect_ms"`
	List    int64 `json:"list_ms"`
	Total   int64 `json:"total_ms"`
}

// Info is what the server said of itself.
type Info struct {
	Name         string `json:"name,omitempty"`
	Title        string `json:"title,omitempty"`
	Version      string `json:"version,omitempty"`
	Instructions string `json:"instructions,omitempty"`
	Protocol     string `json:"protocol_version,omitempty"`
	// Probe is how server/discover ended, which Protocol does not reveal.
	Probe        string `json:"probe,omitempty"`
	Capabilities JSON   `json:"capabilities,omitempty"`
}

// JSON is the text of one JSON value. It marshals as that value, not as a string.
type JSON string

// MarshalJSON implements json.Marshaler.
func (j JSON) MarshalJSON() ([]byte, error) {
	if j == "" {
		return []byte("null"), nil
	}
	return []byte(j), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (j *JSON) UnmarshalJSON(data []byte) error {
	*j = JSON(data)
	return nil
}

// FileName is the name of m's file among a run's captures.
func (m *Manifest) FileName() string {
	// The last "@" separates the name from the version, so a name that holds one gets another
	// even without a version.
	if m.Origin.Requested == "" && !strings.Contains(m.Server, "@") {
		return text.FileName(m.Server) + ".json"
	}
	return text.FileName(m.Server+"@"+m.Origin.Requested) + ".json"
}

// Pack does nothing, and leaves m whole.
//
// Deprecated: To save memory, read one capture at a time.
func (m *Manifest) Pack() {}

// Unpacked returns m, which is always whole.
//
// Deprecated: Use m itself.
func (m *Manifest) Unpacked() *Manifest { return m }
