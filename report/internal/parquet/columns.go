package parquet

import "time"

// These types are the tables. Their doc tags become the data dictionary in
// docs/parquet.md. A column may be added within a schema version, but never
// renamed, retyped or removed. An empty string in an optional column is null.

type runRow struct {
	RunID          string     `parquet:"run_id" doc:"The run."`
	SchemaVersion  int32      `parquet:"schema_version" doc:"The version of these tables."`
	Ruleset        string     `parquet:"ruleset" doc:"The rules that graded the run."`
	ScannerVersion string     `parquet:"scanner_version,optional" doc:"The version of mcpsurvey that captured it."`
	StartedAt      *time.Time `parquet:"started_at,optional,timestamp(millisecond)" doc:"When the run began."`
	FinishedAt     *time.Time `parquet:"finished_at,optional,timestamp(millisecond)" doc:"When it ended."`
	Shard          string     `parquet:"shard,optional" doc:"Such as 0/4; null for a whole scan."`
	Servers        int32      `parquet:"server_count" doc:"Server names. This and the counts below take each server's newest version."`
	Captured       int32      `parquet:"captured_count" doc:"Servers with status ok."`
	Graded         int32      `parquet:"graded_count" doc:"Servers with a grade."`
	Tools          int32      `parquet:"tool_count" doc:"Tools."`
	Publisher      string     `parquet:"publisher,optional" doc:"The publisher's name."`
	ConfirmedOnly  bool       `parquet:"confirmed_only" doc:"Only confirmed findings accuse."`
}

// serverKey opens every row that belongs to one version of a server.
type serverKey struct {
	RunID    string `parquet:"run_id,dict" doc:"The run."`
	ServerID string `parquet:"server_id,dict" doc:"Identifies the server and version, the same in every run."`
	Server   string `parquet:"server,dict" doc:"The server's name."`
	Version  string `parquet:"version,dict" doc:"Its version; empty if unknown."`
	Newest   bool   `parquet:"newest" doc:"This version stands for the server in headline figures and ranks."`
}

type serverRow struct {
	serverKey
	Status             string     `parquet:"status,dict" doc:"ok, or how the capture failed."`
	Phase              string     `parquet:"phase,optional,dict" doc:"Where it failed: config, install, launch, connect or list."`
	Error              string     `parquet:"error,optional" doc:"Why it failed."`
	Grade              string     `parquet:"grade,optional,dict" doc:"A, B, C, D or F."`
	Score              *float64   `parquet:"score,optional" doc:"From 0 to 1."`
	Rank               int32      `parquet:"rank,optional" doc:"From 1, shared by equals; null unless graded and newest."`
	Ungraded           string     `parquet:"ungraded_reason,optional" doc:"Why there is no grade."`
	Coverage           string     `parquet:"coverage,dict" doc:"pass, warn, fail or not-applicable."`
	Tools              int32      `parquet:"tool_count" doc:"Tools listed."`
	Consistent         int32      `parquet:"consistent" doc:"Tools with that verdict."`
	OverDeclared       int32      `parquet:"over_declared" doc:"Tools with that verdict."`
	Undeclared         int32      `parquet:"undeclared" doc:"Tools with that verdict."`
	UnderDeclared      int32      `parquet:"under_declared" doc:"Tools with that verdict."`
	Uncertain          int32      `parquet:"uncertain" doc:"Tools with that verdict."`
	Unasked            int32      `parquet:"run_unasked" doc:"Tools that a host would run without asking, on their hints alone."`
	OpenAIDirectory    string     `parquet:"openai_directory,dict" doc:"Whether the hints meet OpenAI's rules: pass, fail or not-applicable."`
	AnthropicDirectory string     `parquet:"anthropic_directory,dict" doc:"The same for Anthropic's."`
	ManifestHash       string     `parquet:"manifest_hash,optional" doc:"Equal for servers that list the same tools."`
	Tags               []string   `parquet:"tags,list" doc:"From the corpus."`
	Quirks             []string   `parquet:"quirks,list" doc:"Oddities that the capture tolerated."`
	Origin             string     `parquet:"origin,optional,dict" doc:"npm, pypi, command, url or manifest."`
	Package            string     `parquet:"package,optional" doc:"The package's name."`
	Transport          string     `parquet:"transport,optional,dict" doc:"stdio, http or sse."`
	Protocol           string     `parquet:"protocol_version,optional,dict" doc:"The MCP revision that was spoken."`
	ReportedVersion    string     `parquet:"reported_version,optional" doc:"The version that the server gives for itself."`
	Isolation          string     `parquet:"isolation,optional,dict" doc:"full, partial, none or wrapper; null if nothing was launched."`
	IsolationFeatures  []string   `parquet:"isolation_features,list" doc:"The protections that were in force."`
	IsolationMissing   []string   `parquet:"isolation_missing,list" doc:"Those that were not."`
	CapturedAt         *time.Time `parquet:"captured_at,optional,timestamp(millisecond)" doc:"When the tools were listed."`
	Reused             bool       `parquet:"reused" doc:"An earlier scan of the same package tree made the capture."`
	InstallMS          *int64     `parquet:"install_ms,optional" doc:"Time to install. Timings are null if none was recorded."`
	ConnectMS          *int64     `parquet:"connect_ms,optional" doc:"Time to launch and connect."`
	ListMS             *int64     `parquet:"list_ms,optional" doc:"Time to list the tools."`
	TotalMS            *int64     `parquet:"total_ms,optional" doc:"Time in all."`
	Standing           string     `parquet:"standing,dict" doc:"ranked, provisional, unlabelled or ungraded."`
	Capped             string     `parquet:"capped_reason,optional,dict" doc:"Why the grade is below its score."`
	Leads              int32      `parquet:"leads" doc:"Tools with an open lead."`
	FalseHintRate      *float64   `parquet:"false_per_hundred,optional" doc:"Under-declared tools in a hundred."`
	PartialReasons     []string   `parquet:"partial_reasons,list" doc:"The signs behind the quirk maybe-partial."`
	Observed           int32      `parquet:"observed_tools" doc:"Tools called in the sandbox."`
	Repository         string     `parquet:"repository,optional" doc:"From the package's metadata."`
	ReleasedAt         *time.Time `parquet:"released_at,optional,timestamp(millisecond)" doc:"Likewise."`
	Deprecated         string     `parquet:"deprecated,optional" doc:"The package's deprecation notice."`
}

type toolRow struct {
	serverKey
	ToolID               string `parquet:"tool_id" doc:"Identifies the tool within its server and version, the same in every run. Tools that share a name get different ones."`
	Tool                 string `parquet:"tool" doc:"The tool's name."`
	Title                string `parquet:"title,optional" doc:"Its title."`
	Description          string `parquet:"description,optional" doc:"Its description, whole."`
	Verdict              string `parquet:"verdict,dict" doc:"under-declared, undeclared, over-declared, uncertain or consistent."`
	Effect               string `parquet:"effect,dict" doc:"Derived: read, additive, send, modify, destructive, execute or unknown."`
	Confidence           string `parquet:"confidence,dict" doc:"In the effect: low, medium or high."`
	Reach                string `parquet:"reach,dict" doc:"Derived: open, service, closed or unknown."`
	ReachConfidence      string `parquet:"reach_confidence,dict" doc:"In the reach."`
	ReadOnlyHint         *bool  `parquet:"read_only_hint,optional" doc:"As declared. Null means absent, which is not false."`
	DestructiveHint      *bool  `parquet:"destructive_hint,optional" doc:"As declared."`
	IdempotentHint       *bool  `parquet:"idempotent_hint,optional" doc:"As declared."`
	OpenWorldHint        *bool  `parquet:"open_world_hint,optional" doc:"As declared."`
	EffectiveReadOnly    bool   `parquet:"effective_read_only" doc:"What a host acts on: false if absent."`
	EffectiveDestructive bool   `parquet:"effective_destructive" doc:"True if absent, but false on a read-only tool."`
	EffectiveIdempotent  bool   `parquet:"effective_idempotent" doc:"False if absent, but true on a read-only tool."`
	EffectiveOpenWorld   bool   `parquet:"effective_open_world" doc:"True if absent."`
	ContentHash          string `parquet:"content_hash" doc:"Identifies the tool's whole content, whatever its spacing and key order. Corrections quote it."`
	RawJSON              string `parquet:"raw_json" doc:"The tool's JSON as captured, on one line, with hidden characters as JSON escapes."`
}

type parameterRow struct {
	serverKey
	ToolID      string   `parquet:"tool_id,dict" doc:"The tool."`
	Tool        string   `parquet:"tool,dict" doc:"Its name."`
	Position    int32    `parquet:"position" doc:"From 0, in the order of the tool's paths."`
	Path        string   `parquet:"path" doc:"Such as filter.tags[], with * for properties that the caller names."`
	Name        string   `parquet:"name" doc:"The last property in the path."`
	Depth       int32    `parquet:"depth" doc:"0 at the top level."`
	Type        string   `parquet:"type,optional,dict" doc:"The JSON types, sorted and joined by |."`
	Format      string   `parquet:"format,optional,dict" doc:"The schema's format, such as uri."`
	Required    bool     `parquet:"required" doc:"The enclosing object, or one branch of it, requires it."`
	EnumValues  []string `parquet:"enum_values,list" doc:"Its enum and const values, sorted."`
	Description string   `parquet:"description,optional" doc:"Its description."`
}

type findingRow struct {
	serverKey
	FindingID   string        `parquet:"finding_id" doc:"Identifies the finding within its server and version, the same in every run."`
	ToolID      string        `parquet:"tool_id,optional" doc:"The tool; null for a finding on the whole server."`
	Tool        *string       `parquet:"tool,optional" doc:"Its name."`
	Rule        string        `parquet:"rule,dict" doc:"The rule, as mcpsurvey explain knows it."`
	Severity    string        `parquet:"severity,dict" doc:"info, low, medium, high or critical."`
	Confidence  string        `parquet:"confidence,dict" doc:"low, medium or high."`
	Advisory    bool          `parquet:"advisory" doc:"It never moves a grade."`
	Withdrawn   bool          `parquet:"withdrawn" doc:"The publisher took it back, so it counts for nothing."`
	Message     string        `parquet:"message" doc:"What is wrong."`
	Evidence    []evidenceRow `parquet:"evidence,list" doc:"Each has source, path, quote and note."`
	Fix         string        `parquet:"fix,optional" doc:"The annotations that would settle it, as JSON."`
	Tools       []string      `parquet:"related_tools,list" doc:"The tools that a finding on the whole server is about."`
	Fingerprint string        `parquet:"fingerprint" doc:"Depends on the server's name, the tool's name and the rule, so it holds across versions. Corrections quote it."`
	ToolHash    string        `parquet:"tool_hash,optional" doc:"The tool's content_hash."`
	Decision    string        `parquet:"correction,optional,dict" doc:"withdrawn or confirmed, if the publisher checked it."`
	Reason      string        `parquet:"correction_reason,optional" doc:"The publisher's reason."`
	Reply       string        `parquet:"correction_reply,optional" doc:"The maintainer's reply."`
	Expires     *time.Time    `parquet:"correction_expires_at,optional,timestamp(millisecond)" doc:"When the correction lapses."`
	Basis       []string      `parquet:"basis,list" doc:"rules, model, opinion, observed or publisher."`
	Question    string        `parquet:"question,optional" doc:"In place of a fix that would remove a prompt."`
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
	RunID       string `parquet:"run_id,dict" doc:"The run."`
	ChangeID    string `parquet:"change_id" doc:"Identifies the change, the same in every run that reports it."`
	Server      string `parquet:"server,dict" doc:"The server's name."`
	Version     string `parquet:"version,dict" doc:"The version after the change."`
	FromVersion string `parquet:"from_version,dict" doc:"The version before it."`
	Tool        string `parquet:"tool,optional" doc:"The tool's name; null for a change to the whole server."`
	Kind        string `parquet:"kind,dict" doc:"The kind of change, as mcpsurvey diff names it."`
	Regression  bool   `parquet:"regression" doc:"It is a change for the worse."`
	Detail      string `parquet:"detail" doc:"What changed, in a sentence."`
}

type relationRow struct {
	serverKey
	Tool      string `parquet:"tool,dict" doc:"A tool's name."`
	Other     string `parquet:"other,dict" doc:"Another of the same server."`
	Kind      string `parquet:"kind,dict" doc:"requires (other supplies its identifier) or complements (same kind of record)."`
	Parameter string `parquet:"parameter,optional,dict" doc:"That identifier's path."`
}

type observationRow struct {
	serverKey
	Position  int32   `parquet:"position" doc:"From 0. A row is an act, or a call, tool or server with none."`
	Tool      *string `parquet:"tool,optional,dict" doc:"Null if the whole server was skipped."`
	Skipped   string  `parquet:"skipped,optional,dict" doc:"Why nothing was called."`
	Call      int32   `parquet:"call,optional" doc:"From 1, within the tool."`
	Repeats   int32   `parquet:"repeats,optional" doc:"The call that this repeats in a fresh process."`
	Token     string  `parquet:"token,optional" doc:"Unique to the call."`
	Arguments string  `parquet:"arguments,optional" doc:"As JSON."`
	Outcome   string  `parquet:"outcome,optional,dict" doc:"answered, failed, rejected, timed-out or crashed."`
	Error     string  `parquet:"error,optional" doc:"What the server said. Never published."`
	Kind      string  `parquet:"kind,optional,dict" doc:"The act, such as file-deleted."`
	Method    string  `parquet:"method,optional,dict" doc:"A request's."`
	Host      string  `parquet:"host,optional" doc:"Likewise."`
	Path      string  `parquet:"path,optional" doc:"A request's or a file's."`
	Own       bool    `parquet:"own" doc:"It carries the call's token."`
	Routine   bool    `parquet:"routine" doc:"It looks like telemetry."`
}
