// Package grading checks each tool's safety hints against what the tool appears
// to do, and scores servers on the result. It uses no I/O, clock or randomness:
// the same manifests always give the same survey.
package grading

import (
	"encoding/json"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// SchemaVersion is the version of the JSON documents and Parquet tables.
const SchemaVersion = 1

// Survey is every server of one run, graded. It marshals as report.json.
type Survey struct {
	SchemaVersion int    `json:"schema_version"`
	Ruleset       string `json:"ruleset"`
	Run           Run    `json:"run,omitzero"`
	// Publisher is left to the caller, since it bears on no grade.
	Publisher facts.Publisher `json:"publisher,omitzero"`
	// ConfirmedOnly says that accusations which no person confirmed stand as leads.
	ConfirmedOnly bool `json:"confirmed_only,omitempty"`
	// Exams are the scores of the language models that took the exam.
	Exams []facts.Exam `json:"exams,omitempty"`
	// Changes are against earlier runs, and between consecutive versions.
	Changes []Change `json:"changes"`
	// Servers are sorted by name, and a server's versions oldest first.
	Servers []Server `json:"servers"`
}

// Run identifies the scan that a survey reports on.
type Run struct {
	ID       string    `json:"id"`
	Started  time.Time `json:"started"`
	Finished time.Time `json:"finished,omitzero"`
	// Scanner is the version of mcpsurvey that captured it.
	Scanner string `json:"scanner_version"`
	// Shard is like "0/4", or empty for a whole scan.
	Shard string `json:"shard,omitempty"`
	// Sample is zero unless the scan took a random sample of the corpus.
	Sample facts.Sample `json:"sample,omitzero"`
}

// Server is one version of one server, graded.
type Server struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Vendor is who publishes the server: the corpus's word for it, or else the owner
	// of its repository, package scope, registry namespace or address, such as
	// github.com/acme, @acme or acme.com. Failing those, it is the name of its package or entry.
	Vendor string `json:"vendor"`
	// ReportedVersion is what the server calls itself, whatever its package says.
	ReportedVersion string          `json:"reported_version,omitempty"`
	Status          manifest.Status `json:"status"`
	Error           string          `json:"error"`
	Phase           string          `json:"phase,omitempty"`
	// Reason is a finer cause than Status, from a fixed set, such as not-a-server.
	Reason   string   `json:"reason,omitempty"`
	NextStep string   `json:"next_step,omitempty"`
	Quirks   []string `json:"quirks"`
	Tags     []string `json:"tags"`
	Reused   bool     `json:"reused,omitempty"`
	// Embargoed servers are left out of the public survey.
	Embargoed bool `json:"embargoed,omitempty"`

	// Grade is A, B, C, D or F. Without one, Score is nil and Ungraded says why.
	Grade    Optional `json:"grade"`
	Score    *float64 `json:"score"`
	Ungraded string   `json:"ungraded,omitempty"`
	// Capped says why the grade is lower than the score alone would give, if it is.
	Capped string `json:"capped,omitempty"`
	// Standing is the list that the server belongs in: ranked; unlabelled, if most
	// tools give no hint; provisional, if its list may be short; under-review, if the
	// survey is ConfirmedOnly and an accusation awaits a decision; or ungraded.
	Standing string `json:"standing"`
	// Newest marks the version that stands for the server in comparisons.
	Newest bool `json:"newest"`
	// Rank starts at 1 and is shared by equals. It is 0 unless ranked and newest.
	Rank int `json:"rank,omitempty"`
	// Coverage is pass, warn, fail or not-applicable.
	Coverage    string      `json:"coverage"`
	Counts      Counts      `json:"counts"`
	Directories Directories `json:"directories"`
	// ManifestHash is equal for servers that list the same tools.
	ManifestHash string `json:"manifest_hash,omitempty"`

	// Findings concern the server as a whole.
	Findings []Finding `json:"findings"`
	// Tools are sorted by name.
	Tools []Tool `json:"tools"`
	// Decisions says what became of each of the publisher's decisions on the
	// server. It is empty if this version lists no tools.
	Decisions []Resolution `json:"-"`

	// Capture is what was graded. It is never nil.
	Capture *manifest.Manifest `json:"-"`
	// Packed is always nil.
	//
	// Deprecated: Servers are no longer packed.
	Packed []byte `json:"-"`
}

// Unpacked returns s, which always has its tools' whole text and evidence.
//
// Deprecated: Use s itself.
func (s *Server) Unpacked() *Server { return s }

// WithEvidence returns s, which always has its tools' evidence.
//
// Deprecated: Use s itself.
func (s *Server) WithEvidence() *Server { return s }

// Counts tally a server's tools.
type Counts struct {
	Tools         int `json:"tools"`
	Consistent    int `json:"consistent"`
	UnderDeclared int `json:"under_declared"`
	Undeclared    int `json:"undeclared"`
	OverDeclared  int `json:"over_declared"`
	Uncertain     int `json:"uncertain"`
	// Leads are the tools with a lead that awaits a decision.
	Leads int `json:"leads"`
	// Unasked are the tools that a host would run without asking, on their hints alone.
	Unasked int `json:"run_unasked"`
	// These count the tools on which each hint is a boolean.
	ReadOnlyHint    int `json:"read_only_hint"`
	DestructiveHint int `json:"destructive_hint"`
	IdempotentHint  int `json:"idempotent_hint"`
	OpenWorldHint   int `json:"open_world_hint"`
}

// Directories says whether a server's hints would meet each directory's requirements.
type Directories struct {
	OpenAI    Requirement `json:"openai"`
	Anthropic Requirement `json:"anthropic"`
}

// Requirement is the outcome for one directory.
type Requirement struct {
	// Status is pass, fail or not-applicable.
	Status string `json:"status"`
	// Reason says what falls short.
	Reason string `json:"reason,omitempty"`
}

// Verdict is how a tool's hints compare with what it does.
type Verdict string

// A tool gets the first verdict that applies, in this order.
const (
	UnderDeclared Verdict = "under-declared"
	Undeclared    Verdict = "undeclared"
	OverDeclared  Verdict = "over-declared"
	Uncertain     Verdict = "uncertain"
	Consistent    Verdict = "consistent"
)

// Tool is one tool, graded.
type Tool struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	// Effect is read, additive, send, modify, destructive, execute or unknown.
	Effect string `json:"effect"`
	// Reach is open, service, closed or unknown.
	Reach string `json:"reach"`
	// Confidence is in Effect: low, medium or high. Low neither confirms nor accuses.
	Confidence      string         `json:"confidence"`
	ReachConfidence string         `json:"reach_confidence"`
	Declared        manifest.Hints `json:"declared"`
	// Admissible says that the evidence is strong enough to let it run unasked as a reader.
	Admissible bool `json:"admissible"`
	// Hash identifies the tool's whole content.
	Hash string `json:"hash"`
	// Evidence supports Effect, and ReachEvidence supports Reach.
	Evidence      []Evidence `json:"evidence"`
	ReachEvidence []Evidence `json:"reach_evidence"`
	Findings      []Finding  `json:"findings"`

	// Check places the tool in the sample from which grading's error is estimated.
	Check Check `json:"-"`
	// Source is the tool as it was captured. It is never nil.
	Source *manifest.Tool `json:"-"`
	// Schema is Source's schema as grading flattened it, or nil. Read it with Parameters.
	Schema *manifest.Schema `json:"-"`
}

// Parameters returns the tool's parameters. Unless the tool was restored from a
// file, it reuses grading's work, since flattening a schema is slow.
func (t *Tool) Parameters() []manifest.Parameter {
	if t.Schema == nil {
		return t.Source.Schema().Parameters
	}
	return t.Schema.Parameters
}

// Evidence points at the part of a tool that supports a conclusion.
type Evidence struct {
	// Source is the basis that it belongs to, and Rule the named rule that found it.
	// Both are empty for a plain fact, such as a missing hint.
	Source string `json:"source,omitempty"`
	Rule   string `json:"rule,omitempty"`
	// Where is a key of the tool, such as name, description, inputSchema or
	// annotations; or instructions, siblings, code, call or corpus. It is empty for the
	// model, which weighs words from all over the tool.
	Where string `json:"where"`
	// Path is a parameter's path, or the file and line of quoted code.
	Path string `json:"path,omitempty"`
	// Text is quoted from the server.
	Text string `json:"text,omitempty"`
	Note string `json:"note,omitempty"`
}

// Finding is one rule's objection to a tool or a server. Its texts may quote
// the server, so they are as untrusted as the server is.
type Finding struct {
	Rule       string     `json:"rule"`
	Severity   Severity   `json:"severity"`
	Confidence string     `json:"confidence"`
	Message    string     `json:"message"`
	Evidence   []Evidence `json:"evidence"`
	// Basis lists the sources that it rests on: rules, model, opinion, code, observed or publisher.
	Basis []string `json:"basis"`
	// Fingerprint depends only on the server's name, the tool's name and the rule.
	Fingerprint string `json:"fingerprint"`
	// Advisory findings never move a grade or fail a gate.
	Advisory bool `json:"advisory,omitempty"`
	// Fix is the annotation block that would settle it, if one would.
	Fix manifest.JSON `json:"fix,omitempty"`
	// Question stands in place of Fix where the change could remove a prompt,
	// which only the maintainer can know to be safe.
	Question string `json:"question,omitempty"`
	// Tools names the tools that a finding on a server is about.
	Tools []string `json:"tools,omitempty"`
	// References are pointers for further reading, never violations.
	References []string `json:"references"`
	// Correction is the publisher's decision, if one is in force.
	Correction *facts.Correction `json:"correction,omitempty"`
	// Closed says that the finding is a lead which needs no decision, because a language model
	// that passed the exam is sure that the hint is true. Its first evidence is that opinion.
	Closed bool `json:"closed,omitempty"`
	// Baselined says that a baseline accepts the finding.
	Baselined bool `json:"baselined,omitempty"`
}

// Withdrawn reports whether the publisher took the finding back. It then counts
// for nothing, but stays visible.
func (f *Finding) Withdrawn() bool {
	return f.Correction != nil && f.Correction.Decision == facts.Withdrawn
}

// Change is one difference between two captures of a server.
type Change struct {
	Server string `json:"server"`
	// From and To are versions.
	From string `json:"from"`
	To   string `json:"to"`
	// Tool is empty for a change to the server as a whole.
	Tool       Optional `json:"tool"`
	Kind       string   `json:"kind"`
	Regression bool     `json:"regression"`
	Cause      Cause    `json:"cause,omitempty"`
	// BetweenVersions says that one run captured both sides, as two versions of an
	// entry. Such a change is not news since the run before, and fails no gate.
	BetweenVersions bool `json:"between_versions,omitempty"`
	// Detail says what changed in a sentence, which may quote the server.
	Detail string `json:"detail"`
}

// Cause says who or what brought a change about.
type Cause string

const (
	// ByVendor is a change in what the server lists, or in whether it answers.
	ByVendor Cause = "vendor"
	// BySettings is such a change between captures that the survey made with
	// different settings. The vendor may have caused it, but nothing shows that.
	BySettings Cause = "settings"
	// ByEvidence is a change in the survey's rules, opinions or observations.
	ByEvidence Cause = "evidence"
	// ByPublisher is a decision that was made or has lapsed, or an edit of the corpus.
	ByPublisher Cause = "publisher"
)

// Optional is text that marshals as null when it is empty.
type Optional string

// MarshalJSON implements json.Marshaler.
func (o Optional) MarshalJSON() ([]byte, error) {
	if o == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(o))
}
