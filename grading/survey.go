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
	// Publisher is set by the caller. Grading does not use it.
	Publisher facts.Publisher `json:"publisher,omitzero"`
	// ConfirmedOnly says that accusations which the publisher has not confirmed are reported
	// only as suspicions.
	ConfirmedOnly bool `json:"confirmed_only,omitempty"`
	// Exams are the scores of the language models that took the exam.
	Exams []facts.Exam `json:"exams,omitempty"`
	// Changes lists what changed since earlier runs, and between consecutive versions in this
	// run.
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
	// Partial says that the run was merged although shards were missing or interrupted.
	Partial bool `json:"partial,omitempty"`
	// Sample is zero unless the scan took a random sample of the corpus.
	Sample facts.Sample `json:"sample,omitzero"`
}

// Server is one version of one server, graded.
type Server struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Vendor is whoever releases the server. It is the vendor that the corpus names, or else
	// the owner of the server's repository, package scope, registry namespace or address, such
	// as github.com/acme, @acme or acme.com. Failing those, it is the name of the package or
	// entry.
	Vendor string `json:"vendor"`
	// ReportedVersion is the version that the server itself reported, which may differ from
	// its package's.
	ReportedVersion string          `json:"reported_version,omitempty"`
	Status          manifest.Status `json:"status"`
	Error           string          `json:"error"`
	Phase           string          `json:"phase,omitempty"`
	// Reason says why the capture failed, in more detail than Status. It comes from a fixed
	// set of words, such as not-a-server.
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
	// Standing says whether the server is ranked and, if not, why. It is "ranked";
	// "unlabelled", if most tools give no hint; "provisional", if the tool list may be
	// incomplete; "under-review", if the survey is ConfirmedOnly and an accusation awaits a
	// decision; or "ungraded".
	Standing string `json:"standing"`
	// Newest marks the server's newest version, which is the one that totals and ranks use.
	Newest bool `json:"newest"`
	// Rank starts at 1, and tied servers share a rank. It is 0 unless the server is ranked and
	// this is its newest version.
	Rank int `json:"rank,omitempty"`
	// Coverage says how completely the tools declare hints: pass, warn, fail or
	// not-applicable.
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
	// Leads counts the tools with a suspected hint that awaits the publisher's decision.
	Leads int `json:"leads"`
	// Unasked counts the tools that a host would run without asking, because of their hints.
	Unasked int `json:"run_unasked"`
	// These count the tools on which each hint is a boolean.
	ReadOnlyHint    int `json:"read_only_hint"`
	DestructiveHint int `json:"destructive_hint"`
	IdempotentHint  int `json:"idempotent_hint"`
	OpenWorldHint   int `json:"open_world_hint"`
}

// Directories says whether a server's hints would meet what OpenAI and Anthropic require of the
// servers that they list for their users.
type Directories struct {
	OpenAI    Requirement `json:"openai"`
	Anthropic Requirement `json:"anthropic"`
}

// Requirement is the outcome for one directory.
type Requirement struct {
	// Status is pass, fail or not-applicable.
	Status string `json:"status"`
	// Reason says which requirements are not met.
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
	// Confidence says how sure grading is of Effect: low, medium or high. An effect with low
	// confidence is not used to confirm a hint or to call it false.
	Confidence      string         `json:"confidence"`
	ReachConfidence string         `json:"reach_confidence"`
	Declared        manifest.Hints `json:"declared"`
	// Admissible says that the evidence that the tool only reads is strong enough to let it
	// run without confirmation.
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
	// Source is the source of evidence, as in Finding.Basis, and Rule names the rule that
	// found this evidence. Both are empty for a plain fact, such as a missing hint.
	Source string `json:"source,omitempty"`
	Rule   string `json:"rule,omitempty"`
	// Where says where the evidence was found. It is a key of the tool, such as name,
	// description, inputSchema or annotations, or one of instructions, siblings, code, call
	// and corpus. It is empty for the model, which weighs words from all over the tool.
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
	// Basis lists the sources of evidence that the finding rests on: rules, model, opinion,
	// code, observed or publisher.
	Basis []string `json:"basis"`
	// Fingerprint depends only on the server's name, the tool's name and the rule.
	Fingerprint string `json:"fingerprint"`
	// Advisory findings never move a grade or fail a gate.
	Advisory bool `json:"advisory,omitempty"`
	// Fix holds the hints that would resolve the finding, as JSON. It is empty if there are
	// none to suggest.
	Fix manifest.JSON `json:"fix,omitempty"`
	// Question is put to the maintainer in place of Fix when the fix could stop a host from
	// asking for confirmation. Only the maintainer can know whether that is safe.
	Question string `json:"question,omitempty"`
	// Tools names the tools that a finding on a server is about.
	Tools []string `json:"tools,omitempty"`
	// References are suggestions for further reading. They do not claim that a standard was
	// violated.
	References []string `json:"references"`
	// Correction is the publisher's decision, if one is in force.
	Correction *facts.Correction `json:"correction,omitempty"`
	// Closed says that the finding is a suspicion which needs no decision, because a language
	// model that passed the exam is sure that the hint is true. Its first evidence is that
	// opinion.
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
	// From and To are the server's versions before and after the change.
	From string `json:"from"`
	To   string `json:"to"`
	// Tool is empty for a change to the server as a whole.
	Tool       Optional `json:"tool"`
	Kind       string   `json:"kind"`
	Regression bool     `json:"regression"`
	Cause      Cause    `json:"cause,omitempty"`
	// BetweenVersions says that the change is between two versions that the same run captured.
	// It is not a change since the previous run, so it fails no gate.
	BetweenVersions bool `json:"between_versions,omitempty"`
	// Detail says what changed in a sentence, which may quote the server.
	Detail string `json:"detail"`
}

// Cause says who or what brought a change about.
type Cause string

const (
	// ByVendor is a change in what the server lists, or in whether it answers.
	ByVendor Cause = "vendor"
	// BySettings is a change in the server between two captures that were made with different
	// settings. The vendor may have caused it, but nothing shows that.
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
