package parquet

import "time"

// Each of these types is the row of one table. The doc tags become the data dictionary in
// docs/parquet.md, where adjacent columns with the same description share a line. A column may
// be added within a schema version, but never renamed, retyped or removed. An empty string in
// an optional column is written as null.

type runRow struct {
	RunID          string     `parquet:"run_id" doc:"The id of the run."`
	SchemaVersion  int32      `parquet:"schema_version" doc:"The version of the layout of these tables."`
	Ruleset        string     `parquet:"ruleset" doc:"The version of the rules, vocabulary and model that graded the run."`
	ScannerVersion string     `parquet:"scanner_version,optional" doc:"The version of mcpsurvey that made the run."`
	StartedAt      *time.Time `parquet:"started_at,optional,timestamp(millisecond)" doc:"When the run started and when it finished."`
	FinishedAt     *time.Time `parquet:"finished_at,optional,timestamp(millisecond)" doc:"When the run started and when it finished."`
	Shard          string     `parquet:"shard,optional" doc:"The part of the corpus that the run scanned, such as 0/4. Null if the scan was not split."`
	Servers        int32      `parquet:"server_count" doc:"The number of servers. This count and the next three use only each server's newest version."`
	Captured       int32      `parquet:"captured_count" doc:"The number of servers that listed all their tools."`
	Graded         int32      `parquet:"graded_count" doc:"The number of servers that have a grade."`
	Tools          int32      `parquet:"tool_count" doc:"The number of tools that were listed."`
	Publisher      string     `parquet:"publisher,optional" doc:"The name of the person or group that publishes the survey."`
	ConfirmedOnly  bool       `parquet:"confirmed_only" doc:"True if accusations that the publisher has not confirmed are reported only as leads."`
}

// serverKey holds the first columns of every row about one version of a server.
type serverKey struct {
	RunID    string `parquet:"run_id,dict" doc:"The id of the run."`
	ServerID string `parquet:"server_id,dict" doc:"The id of one version of one server. It is the same in every run."`
	Server   string `parquet:"server,dict" doc:"The server's name."`
	Version  string `parquet:"version,dict" doc:"The server's version, or an empty string if it is unknown."`
	Newest   bool   `parquet:"newest" doc:"True for the server's newest version in this run, which is the one that totals and ranks use."`
}

type serverRow struct {
	serverKey
	Status             string     `parquet:"status,dict" doc:"The word ok if the server listed all its tools, or else the way in which the capture failed."`
	Phase              string     `parquet:"phase,optional,dict" doc:"The step at which the capture failed."`
	Error              string     `parquet:"error,optional" doc:"The error message of a failed capture."`
	Grade              string     `parquet:"grade,optional,dict" doc:"The server's grade: A, B, C, D or F. Null if it has none."`
	Score              *float64   `parquet:"score,optional" doc:"The score that the grade is based on, from 0 (worst) to 1 (best)."`
	Rank               int32      `parquet:"rank,optional" doc:"The server's place in the ranking, starting at 1. Null unless its standing is ranked and this is its newest version."`
	Ungraded           string     `parquet:"ungraded_reason,optional" doc:"Why the server has no grade. Null if it has one."`
	Coverage           string     `parquet:"coverage,dict" doc:"How completely the server's tools declare hints: pass, warn, fail or not-applicable."`
	Tools              int32      `parquet:"tool_count" doc:"The number of tools that the server listed."`
	Consistent         int32      `parquet:"consistent" doc:"The number of the server's tools that have each verdict."`
	OverDeclared       int32      `parquet:"over_declared" doc:"The number of the server's tools that have each verdict."`
	Undeclared         int32      `parquet:"undeclared" doc:"The number of the server's tools that have each verdict."`
	UnderDeclared      int32      `parquet:"under_declared" doc:"The number of the server's tools that have each verdict."`
	Uncertain          int32      `parquet:"uncertain" doc:"The number of the server's tools that have each verdict."`
	Unasked            int32      `parquet:"run_unasked" doc:"The number of tools that claim to be read-only, which a host would run without asking."`
	OpenAIDirectory    string     `parquet:"openai_directory,dict" doc:"Whether the tools would meet the requirements of that company's directory of servers: pass, fail or not-applicable."`
	AnthropicDirectory string     `parquet:"anthropic_directory,dict" doc:"Whether the tools would meet the requirements of that company's directory of servers: pass, fail or not-applicable."`
	ManifestHash       string     `parquet:"manifest_hash,optional" doc:"A hash of the tool list. Servers that list the same tools have the same hash."`
	Tags               []string   `parquet:"tags,list" doc:"The tags of the server's entry in the corpus."`
	Quirks             []string   `parquet:"quirks,list" doc:"Notes on anything unusual in how the server behaved or was started."`
	Origin             string     `parquet:"origin,optional,dict" doc:"The kind of source that the server came from, such as npm or url."`
	Package            string     `parquet:"package,optional" doc:"The name of the server's package."`
	Transport          string     `parquet:"transport,optional,dict" doc:"How mcpsurvey connected to the server: stdio, http or sse."`
	Protocol           string     `parquet:"protocol_version,optional,dict" doc:"The revision of the MCP specification that the server answered with."`
	ReportedVersion    string     `parquet:"reported_version,optional" doc:"The version that the server itself reported, which may differ from its package's."`
	Isolation          string     `parquet:"isolation,optional,dict" doc:"How well the server was sandboxed: full, partial, none or wrapper."`
	IsolationFeatures  []string   `parquet:"isolation_features,list" doc:"The sandbox protections that were in force."`
	IsolationMissing   []string   `parquet:"isolation_missing,list" doc:"The sandbox protections that were not in force."`
	CapturedAt         *time.Time `parquet:"captured_at,optional,timestamp(millisecond)" doc:"When the server listed its tools."`
	Reused             bool       `parquet:"reused" doc:"True if the capture was taken from an earlier scan, so the server was not launched again."`
	InstallMS          *int64     `parquet:"install_ms,optional" doc:"The milliseconds spent on installing the server, on connecting to it, on listing its tools, and in total."`
	ConnectMS          *int64     `parquet:"connect_ms,optional" doc:"The milliseconds spent on installing the server, on connecting to it, on listing its tools, and in total."`
	ListMS             *int64     `parquet:"list_ms,optional" doc:"The milliseconds spent on installing the server, on connecting to it, on listing its tools, and in total."`
	TotalMS            *int64     `parquet:"total_ms,optional" doc:"The milliseconds spent on installing the server, on connecting to it, on listing its tools, and in total."`
	Standing           string     `parquet:"standing,dict" doc:"Whether the server is ranked and, if not, why: ranked, provisional, unlabelled, under-review or ungraded."`
	Capped             string     `parquet:"capped_reason,optional,dict" doc:"Why the grade is lower than the score alone would give. Null if it is not lower."`
	Leads              int32      `parquet:"leads" doc:"The number of tools with a lead that awaits the publisher's decision."`
	FalseHintRate      *float64   `parquet:"false_per_hundred,optional" doc:"The number of tools with a false hint, for every hundred tools."`
	PartialReasons     []string   `parquet:"partial_reasons,list" doc:"Why the tool list may be incomplete, for a server with the quirk maybe-partial."`
	Observed           int32      `parquet:"observed_tools" doc:"The number of tools that were called in the sandbox."`
	Answered           int32      `parquet:"answered_tools" doc:"The number of observed tools that answered a call without an error."`
	Proved             int32      `parquet:"proved_findings" doc:"The number of accusations that were proved by what a tool did when it was called."`
	Repository         string     `parquet:"repository,optional" doc:"The address of the source repository, from the package's metadata."`
	ReleasedAt         *time.Time `parquet:"released_at,optional,timestamp(millisecond)" doc:"When this version was released, from the package's metadata."`
	Deprecated         string     `parquet:"deprecated,optional" doc:"The package's deprecation notice, if it has one."`
	Vendor             string     `parquet:"vendor,optional" doc:"Whoever releases the server, such as github.com/acme."`
	Family             string     `parquet:"family,optional" doc:"An id shared by servers with identical or nearly identical tool lists. Null if the server lists no tools."`
	SDK                string     `parquet:"sdk,optional,dict" doc:"The name and version of the MCP library among the server's installed dependencies. Null if none was found or recorded."`
	SDKVersion         string     `parquet:"sdk_version,optional,dict" doc:"The name and version of the MCP library among the server's installed dependencies. Null if none was found or recorded."`
	Reason             string     `parquet:"reason,optional,dict" doc:"Why the capture failed, in more detail than status gives, such as not-a-server."`
	InstallBytes       int64      `parquet:"install_bytes,optional" doc:"The disk space that the package and its dependencies take, in bytes."`
}

type toolRow struct {
	serverKey
	ToolID               string `parquet:"tool_id" doc:"The id of this tool in this version of the server. Two tools with the same name have different ids."`
	Tool                 string `parquet:"tool" doc:"The tool's name."`
	Title                string `parquet:"title,optional" doc:"The tool's title and description, never shortened."`
	Description          string `parquet:"description,optional" doc:"The tool's title and description, never shortened."`
	Verdict              string `parquet:"verdict,dict" doc:"How the tool's hints compare with the evidence: under-declared, undeclared, over-declared, uncertain or consistent."`
	Effect               string `parquet:"effect,dict" doc:"What the evidence says that the tool does: read, additive, send, modify, destructive, execute or unknown."`
	Confidence           string `parquet:"confidence,dict" doc:"How sure grading is of the effect: low, medium or high."`
	Reach                string `parquet:"reach,dict" doc:"How far the evidence says that the tool can go: open, service, closed or unknown."`
	ReachConfidence      string `parquet:"reach_confidence,dict" doc:"How sure grading is of the reach: low, medium or high."`
	ReadOnlyHint         *bool  `parquet:"read_only_hint,optional" doc:"Each hint as the server declared it. Null if the server did not give that hint."`
	DestructiveHint      *bool  `parquet:"destructive_hint,optional" doc:"Each hint as the server declared it. Null if the server did not give that hint."`
	IdempotentHint       *bool  `parquet:"idempotent_hint,optional" doc:"Each hint as the server declared it. Null if the server did not give that hint."`
	OpenWorldHint        *bool  `parquet:"open_world_hint,optional" doc:"Each hint as the server declared it. Null if the server did not give that hint."`
	EffectiveReadOnly    bool   `parquet:"effective_read_only" doc:"Each hint as a host would understand it, with the MCP specification's default in place of a missing hint."`
	EffectiveDestructive bool   `parquet:"effective_destructive" doc:"Each hint as a host would understand it, with the MCP specification's default in place of a missing hint."`
	EffectiveIdempotent  bool   `parquet:"effective_idempotent" doc:"Each hint as a host would understand it, with the MCP specification's default in place of a missing hint."`
	EffectiveOpenWorld   bool   `parquet:"effective_open_world" doc:"Each hint as a host would understand it, with the MCP specification's default in place of a missing hint."`
	ContentHash          string `parquet:"content_hash" doc:"A hash of the tool's definition. Spacing and the order of keys do not affect it."`
	RawJSON              string `parquet:"raw_json" doc:"The tool's JSON definition as it was captured, on one line."`
}

type parameterRow struct {
	serverKey
	ToolID      string   `parquet:"tool_id,dict" doc:"The id and the name of the tool that takes the parameter."`
	Tool        string   `parquet:"tool,dict" doc:"The id and the name of the tool that takes the parameter."`
	Position    int32    `parquet:"position" doc:"The parameter's place among the tool's parameters, starting at 0."`
	Path        string   `parquet:"path" doc:"Where the parameter is in the tool's input, such as filter.tags[]. A * stands for any property name."`
	Name        string   `parquet:"name" doc:"The last property name in the path."`
	Depth       int32    `parquet:"depth" doc:"How deeply the parameter is nested. A top-level parameter has depth 0."`
	Type        string   `parquet:"type,optional,dict" doc:"The JSON types that the parameter accepts, joined by |."`
	Format      string   `parquet:"format,optional,dict" doc:"The parameter's JSON Schema format, such as uri."`
	Required    bool     `parquet:"required" doc:"True if the enclosing object, or one branch of its schema, requires the parameter."`
	EnumValues  []string `parquet:"enum_values,list" doc:"The values that the schema allows with enum or const, sorted."`
	Description string   `parquet:"description,optional" doc:"The parameter's description, never shortened."`
}

type findingRow struct {
	serverKey
	FindingID   string        `parquet:"finding_id" doc:"The id of the finding in this version of the server."`
	ToolID      string        `parquet:"tool_id,optional" doc:"The id and the name of the tool. Null for a finding about the whole server."`
	Tool        *string       `parquet:"tool,optional" doc:"The id and the name of the tool. Null for a finding about the whole server."`
	Rule        string        `parquet:"rule,dict" doc:"The id of the rule that reported the finding. A finding of the rule suspected-hint is a lead."`
	Severity    string        `parquet:"severity,dict" doc:"How serious the finding is: info, low, medium, high or critical."`
	Confidence  string        `parquet:"confidence,dict" doc:"How sure grading is of the finding: low, medium or high."`
	Advisory    bool          `parquet:"advisory" doc:"True if the finding is only advice, which changes no grade and fails no gate."`
	Withdrawn   bool          `parquet:"withdrawn" doc:"True if the publisher withdrew the finding, so that it no longer counts."`
	Message     string        `parquet:"message" doc:"A sentence that says what is wrong."`
	Evidence    []evidenceRow `parquet:"evidence,list" doc:"The evidence for the finding. Each item has the fields source (where it was found, such as the description), path, quote, note, basis and rule."`
	Fix         string        `parquet:"fix,optional" doc:"The hints that would resolve the finding, as JSON."`
	Tools       []string      `parquet:"related_tools,list" doc:"The tools that are involved in a finding about the whole server."`
	Fingerprint string        `parquet:"fingerprint" doc:"A short id of the finding, which stays the same across versions and runs."`
	ToolHash    string        `parquet:"tool_hash,optional" doc:"The tool's content_hash in the tools table."`
	Decision    string        `parquet:"correction,optional,dict" doc:"The publisher's decision on the finding, such as withdrawn, confirmed or added. Null if there is none."`
	Reason      string        `parquet:"correction_reason,optional" doc:"The publisher's reason for the decision."`
	Reply       string        `parquet:"correction_reply,optional" doc:"The reply from the server's maintainer, as the publisher recorded it."`
	Expires     *time.Time    `parquet:"correction_expires_at,optional,timestamp(millisecond)" doc:"When the decision stops applying."`
	Basis       []string      `parquet:"basis,list" doc:"The sources of evidence that the finding rests on: rules, model, opinion, code, observed or publisher."`
	Question    string        `parquet:"question,optional" doc:"A question for the maintainer. It takes the place of a fix that could stop a host from asking for confirmation."`
	Closed      bool          `parquet:"closed" doc:"True for a lead that needs no decision, because a language model that passed the exam is sure that the hint is true."`
}

type evidenceRow struct {
	Source string `parquet:"source,dict"`
	Path   string `parquet:"path,optional"`
	Quote  string `parquet:"quote,optional"`
	Note   string `parquet:"note,optional"`
	Basis  string `parquet:"basis,optional,dict"`
	Rule   string `parquet:"rule,optional,dict"`
}

type changeRow struct {
	RunID       string `parquet:"run_id,dict" doc:"The id of the run."`
	ChangeID    string `parquet:"change_id" doc:"The id of the change."`
	Server      string `parquet:"server,dict" doc:"The server's name."`
	Version     string `parquet:"version,dict" doc:"The server's version after the change."`
	FromVersion string `parquet:"from_version,dict" doc:"The server's version before the change."`
	Tool        string `parquet:"tool,optional" doc:"The name of the tool that changed. Null for a change to the whole server."`
	Kind        string `parquet:"kind,dict" doc:"The kind of change, by the name that the diff command gives it."`
	Regression  bool   `parquet:"regression" doc:"True if the change is for the worse."`
	Detail      string `parquet:"detail" doc:"A sentence that says what changed."`
	Cause       string `parquet:"cause,optional,dict" doc:"Who or what caused the change: vendor, settings, evidence or publisher."`
}

type relationRow struct {
	serverKey
	Tool      string `parquet:"tool,dict" doc:"The names of two related tools of the same server."`
	Other     string `parquet:"other,dict" doc:"The names of two related tools of the same server."`
	Kind      string `parquet:"kind,dict" doc:"The word requires if tool needs an identifier that other supplies, or complements if both work on the same kind of record."`
	Parameter string `parquet:"parameter,optional,dict" doc:"For requires, the path of the parameter that takes the identifier."`
}

type observationRow struct {
	serverKey
	Position  int32   `parquet:"position" doc:"The row's place among the server's observations, starting at 0."`
	Tool      *string `parquet:"tool,optional,dict" doc:"The name of the tool. Null if the whole server was skipped."`
	Skipped   string  `parquet:"skipped,optional,dict" doc:"Why the tool or the server was not called."`
	Call      int32   `parquet:"call,optional" doc:"The number of the call among the calls to this tool, starting at 1."`
	Repeats   int32   `parquet:"repeats,optional" doc:"The number of the earlier call that this call repeats in a fresh process. Null if it is not a repeat."`
	Token     string  `parquet:"token,optional" doc:"A random number that is put into the call's arguments, so that an act can be traced to the call."`
	Arguments string  `parquet:"arguments,optional" doc:"The call's arguments, as JSON."`
	Outcome   string  `parquet:"outcome,optional,dict" doc:"How the call ended: answered, failed, rejected, timed-out or crashed."`
	Error     string  `parquet:"error,optional" doc:"The start of the server's error message. It is left out of published tables."`
	Kind      string  `parquet:"kind,optional,dict" doc:"What the server did during the call, such as file-deleted. This is called an act. Null if the row has no act."`
	Method    string  `parquet:"method,optional,dict" doc:"The target of the act: a request's method, host and path, or a file's path."`
	Host      string  `parquet:"host,optional" doc:"The target of the act: a request's method, host and path, or a file's path."`
	Path      string  `parquet:"path,optional" doc:"The target of the act: a request's method, host and path, or a file's path."`
	Own       bool    `parquet:"own" doc:"True if the act is traced to this call, because it carries the call's token or touches a file or host that the arguments named."`
	Routine   bool    `parquet:"routine" doc:"True if the act looks like telemetry or the server's own housekeeping."`
	Cause     string  `parquet:"cause,optional,dict" doc:"Why the call failed, if known: settings, program, connection, certificate or stand-in-reply."`
}

type historyRow struct {
	serverKey
	SpanID          string     `parquet:"span_id" doc:"The id of a span, which is a series of consecutive versions that have the same finding. The row's version is the first of them."`
	Tool            string     `parquet:"tool,dict" doc:"The tool's name."`
	Rule            string     `parquet:"rule,dict" doc:"These are the same as in the findings table. Advisories and withdrawn findings have no rows here."`
	Severity        string     `parquet:"severity,dict" doc:"These are the same as in the findings table. Advisories and withdrawn findings have no rows here."`
	Fingerprint     string     `parquet:"fingerprint" doc:"These are the same as in the findings table. Advisories and withdrawn findings have no rows here."`
	OrEarlier       bool       `parquet:"or_earlier" doc:"True if the finding may have first appeared before this version."`
	IntroducedAfter string     `parquet:"introduced_after,optional" doc:"The last version that was surveyed before the finding appeared."`
	IntroducedAt    *time.Time `parquet:"introduced_at,optional,timestamp(millisecond)" doc:"When this version was released."`
	Cause           string     `parquet:"cause,optional,dict" doc:"Who or what caused the finding, as in the changes table. Null if the first version surveyed already had it."`
	Fixed           *string    `parquet:"fixed_version,optional" doc:"The first later version that was surveyed and does not have the finding. Null if the finding remains."`
	FixedAfter      string     `parquet:"fixed_after,optional" doc:"The last version that was surveyed before the finding disappeared."`
	FixedAt         *time.Time `parquet:"fixed_at,optional,timestamp(millisecond)" doc:"When fixed_version was released."`
	Days            *float64   `parquet:"days_to_fix,optional" doc:"The number of days from introduced_at to fixed_at."`
	Ending          string     `parquet:"ending,optional,dict" doc:"How the span ended. Only the value fixed means that the hints were corrected."`
	EndCause        string     `parquet:"end_cause,optional,dict" doc:"Who or what ended the span, with the same values as cause."`
}

type estimateRow struct {
	RunID    string  `parquet:"run_id,dict" doc:"The id of the run."`
	Measure  string  `parquet:"measure,dict" doc:"The property whose share is estimated, such as captured, hinted or false-hint."`
	Unit     string  `parquet:"unit,dict" doc:"What is counted as one: a tool, server, family or vendor."`
	Group    string  `parquet:"group,dict" doc:"The part of the survey that the row covers: all, or a subset such as kind=pypi, sdk=fastmcp or quarter=2026-Q3."`
	Count    int32   `parquet:"count" doc:"The numerator and the denominator of the share."`
	Total    int32   `parquet:"total" doc:"The numerator and the denominator of the share."`
	Estimate float64 `parquet:"estimate" doc:"The estimated share, from 0 to 1."`
	Low      float64 `parquet:"low" doc:"The lower and upper ends of the estimate's 95% interval."`
	High     float64 `parquet:"high" doc:"The lower and upper ends of the estimate's 95% interval."`
}
