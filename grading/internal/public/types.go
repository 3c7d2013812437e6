// Package public is the list of what may be published. Its types mirror those of
// a graded survey, but have only the fields that the public may see. Copy matches
// fields by name, so a new field stays private until someone adds it here.
package public

import (
	"time"

	"github.com/tiendc/go-deepcopy"
)

// Copy returns a To that holds a deep copy of each field that From has too.
func Copy[To, From any](from From) (to To) {
	if err := deepcopy.Copy(&to, &from); err != nil {
		// Only a mistake in the types below can cause this, whatever the data.
		panic("public: " + err.Error())
	}
	return to
}

// Survey is what may be said of a survey as a whole.
type Survey struct {
	SchemaVersion int
	Ruleset       string
	ConfirmedOnly bool
	Exams         []Exam
	Publisher     struct{ Title, Name, Contact string }
	Run           struct {
		ID, Scanner, Shard string
		Started, Finished  time.Time
		Partial            bool
		Sample             struct {
			Size, Of int
			Seed     string
		}
	}
}

// Exam is a language model's score on the exam.
type Exam struct {
	Model                                            string
	Passed                                           bool
	Questions, Right, SureMisses, Misled, Unanswered int
}

// Change is one difference between two captures of a server.
type Change struct {
	Server, From, To, Tool, Kind, Cause, Detail string
	Regression, BetweenVersions                 bool
}

// Server is one version of a server, graded.
type Server struct {
	Vendor                                                string
	Name, Version, ReportedVersion, Status, Phase, Reason string
	Quirks, Tags                                          []string
	Reused, Newest                                        bool

	Grade, Ungraded, Capped, Standing, Coverage, ManifestHash string
	Score                                                     *float64
	Counts                                                    Counts
	Directories                                               struct{ OpenAI, Anthropic Requirement }

	Findings []Finding
	Tools    []Tool
}

// Counts tally a server's tools.
type Counts struct {
	Tools, Consistent, UnderDeclared, Undeclared, OverDeclared, Uncertain int
	Leads, Unasked                                                        int
	ReadOnlyHint, DestructiveHint, IdempotentHint, OpenWorldHint          int
}

// Requirement says whether a server meets a directory's rules.
type Requirement struct{ Status, Reason string }

// Tool is one tool, graded.
type Tool struct {
	Name, Verdict, Hash string
	Declared            Hints
	Source              *Definition
	Findings            []Finding

	Effect, Reach, Confidence, ReachConfidence string
	Admissible                                 bool
	Evidence, ReachEvidence                    []Evidence

	// Check is only counted, for the estimates. No file gives it for a single tool.
	Check struct {
		Stratum, Outcome string
		Drawn            bool
	}
}

// Hints are a tool's annotations.
type Hints struct{ ReadOnly, Destructive, Idempotent, OpenWorld *bool }

// Definition is a tool as its server sent it.
type Definition struct {
	Name, Title, Description, InputSchema, Raw string
	Hints                                      Hints
	InvalidHints                               []string
	TooDeep                                    bool
}

// Evidence points at what supports a conclusion.
type Evidence struct{ Source, Rule, Where, Path, Text, Note string }

// Finding is what one rule reports.
type Finding struct {
	Rule, Severity, Confidence, Message, Fingerprint, Fix, Question string
	Basis, Tools, References                                        []string
	Advisory, Closed                                                bool
	Evidence                                                        []Evidence
	Correction                                                      *Decision
}

// Decision is what the publisher recorded about a finding.
type Decision struct {
	Server, Fingerprint, Tool, ToolHash, Effect, Reach string
	Decision, Reason, Reply                            string
	Expires                                            time.Time
}

// Capture says how a server's tools were listed. CaptureOf makes one.
type Capture struct {
	Server, Version, Status, Phase, Reason     string
	Quirks, PartialReasons, Placeholders, Tags []string
	Reused                                     bool
	CapturedAt                                 time.Time
	VersionNote                                string
	// Error is a fixed sentence, and never the scanner's own error.
	Error string

	Origin struct {
		Kind, Requested, TreeHash, Transport, Vendor string
		Credentials                                  bool
		// These three have no local path, private host or argument value.
		Package, URL string
		Command      []string
	}
	Release struct {
		Repository, Deprecated string
		Date                   time.Time
	}
	Installed struct {
		SDK, SDKVersion string
		Bytes           int64
	}
	Settings struct {
		Method, MaxDepth                 int
		Capabilities, Variables, Headers []string
		Bin                              string
		// Any address or path in With and Python is hidden.
		With           []string
		Python, Module string
		Network        bool
	}
	Isolation struct {
		Level             string
		Features, Missing []string
	}
	Timings     struct{ Install, Connect, List, Total int64 }
	Info        struct{ Version, Protocol string }
	Observation *Observation
}

// Observation is what a server's tools did when they were called.
type Observation struct {
	Skipped      string
	Milliseconds int64
	Tools        []ObservedTool
}

// ObservedTool holds the calls of one tool, or the reason that there are none.
type ObservedTool struct {
	Name, Skipped string
	Calls         []Call
}

// Call is one call of a tool.
type Call struct {
	Arguments, Token, Outcome, Cause string
	Repeats, Dropped                 int
	Acts                             []Act
}

// Act is one thing that a server did during a call.
type Act struct {
	Kind, Method string
	Own, Routine bool
	// Host and Path are empty unless the call's own arguments hold them.
	Host, Path string
}
