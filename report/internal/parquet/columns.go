package parquet

import "time"

// These types are the tables. Their doc tags become the data dictionary in
// docs/parquet.md, where neighbours with the same one share a line. A column may be added within a schema version, but never
// renamed, retyped or removed. An empty string in an optional column is null.

type runRow struct {
	RunID          string     `parquet:"run_id" doc:"The run."`
	SchemaVersion  int32      `parquet:"schema_version" doc:"Of these tables."`
	Ruleset        string     `parquet:"ruleset" doc:"What graded it."`
	ScannerVersion string     `parquet:"scanner_version,optional" doc:"What captured it."`
	StartedAt      *time.Time `parquet:"started_at,optional,timestamp(millisecond)" doc:"Its span."`
	FinishedAt     *time.Time `parquet:"finished_at,optional,timestamp(millisecond)" doc:"Its span."`
	Shard          string     `parquet:"shard,optional" doc:"Such as 0/4."`
	Servers        int32      `parquet:"server_count" doc:"Over newest versions."`
	Captured       int32      `parquet:"captured_count" doc:"Over newest versions."`
	Graded         int32      `parquet:"graded_count" doc:"Over newest versions."`
	Tools          int32      `parquet:"tool_count" doc:"Over newest versions."`
	Publisher      string     `parquet:"publisher,optional" doc:"Their name."`
	ConfirmedOnly  bool       `parquet:"confirmed_only" doc:"Only confirmed findings accuse."`
}

// serverKey opens every row that belongs to one version of a server.
type serverKey struct {
	RunID    string `parquet:"run_id,dict" doc:"The run."`
	ServerID string `parquet:"server_id,dict" doc:"The server and version."`
	Server   string `parquet:"server,dict" doc:"Its name."`
	Version  string `parquet:"version,dict" doc:"Empty if unknown."`
	Newest   bool   `parquet:"newest" doc:"This version is the one ranked."`
}

type serverRow struct {
	serverKey
	Status             string     `parquet:"status,dict" doc:"ok, or how the capture failed."`
	Phase              string     `parquet:"phase,optional,dict" doc:"Where and why."`
	Error              string     `parquet:"error,optional" doc:"Where and why."`
	Grade              string     `parquet:"grade,optional,dict" doc:"A to F."`
	Score              *float64   `parquet:"score,optional" doc:"From 0 to 1."`
	Rank               int32      `parquet:"rank,optional" doc:"Null unless ranked and newest."`
	Ungraded           string     `parquet:"ungraded_reason,optional" doc:"Why it has no grade."`
	Coverage           string     `parquet:"coverage,dict" doc:"pass, warn, fail or not-applicable."`
	Tools              int32      `parquet:"tool_count" doc:"In all, and by verdict."`
	Consistent         int32      `parquet:"consistent" doc:"In all, and by verdict."`
	OverDeclared       int32      `parquet:"over_declared" doc:"In all, and by verdict."`
	Undeclared         int32      `parquet:"undeclared" doc:"In all, and by verdict."`
	UnderDeclared      int32      `parquet:"under_declared" doc:"In all, and by verdict."`
	Uncertain          int32      `parquet:"uncertain" doc:"In all, and by verdict."`
	Unasked            int32      `parquet:"run_unasked" doc:"Tools that claim read-only."`
	OpenAIDirectory    string     `parquet:"openai_directory,dict" doc:"Whether the hints meet its rules."`
	AnthropicDirectory string     `parquet:"anthropic_directory,dict" doc:"Whether the hints meet its rules."`
	ManifestHash       string     `parquet:"manifest_hash,optional" doc:"Equal for equal tool lists."`
	Tags               []string   `parquet:"tags,list" doc:"From the corpus."`
	Quirks             []string   `parquet:"quirks,list" doc:"Oddities tolerated."`
	Origin             string     `parquet:"origin,optional,dict" doc:"Such as npm or url."`
	Package            string     `parquet:"package,optional" doc:"Its name."`
	Transport          string     `parquet:"transport,optional,dict" doc:"stdio, http or sse."`
	Protocol           string     `parquet:"protocol_version,optional,dict" doc:"The MCP revision."`
	ReportedVersion    string     `parquet:"reported_version,optional" doc:"What it calls itself."`
	Isolation          string     `parquet:"isolation,optional,dict" doc:"full, partial, none or wrapper."`
	IsolationFeatures  []string   `parquet:"isolation_features,list" doc:"Protections in force, and not."`
	IsolationMissing   []string   `parquet:"isolation_missing,list" doc:"Protections in force, and not."`
	CapturedAt         *time.Time `parquet:"captured_at,optional,timestamp(millisecond)" doc:"When it was listed."`
	Reused             bool       `parquet:"reused" doc:"An earlier scan made the capture."`
	InstallMS          *int64     `parquet:"install_ms,optional" doc:"Timings."`
	ConnectMS          *int64     `parquet:"connect_ms,optional" doc:"Timings."`
	ListMS             *int64     `parquet:"list_ms,optional" doc:"Timings."`
	TotalMS            *int64     `parquet:"total_ms,optional" doc:"Timings."`
	Standing           string     `parquet:"standing,dict" doc:"ranked, provisional, unlabelled, under-review or ungraded."`
	Capped             string     `parquet:"capped_reason,optional,dict" doc:"Why the grade is below its score."`
	Leads              int32      `parquet:"leads" doc:"Tools with an open lead."`
	FalseHintRate      *float64   `parquet:"false_per_hundred,optional" doc:"Under-declared tools in a hundred."`
	PartialReasons     []string   `parquet:"partial_reasons,list" doc:"Why it is maybe-partial."`
	Observed           int32      `parquet:"observed_tools" doc:"Tools called in the sandbox."`
	Answered           int32      `parquet:"answered_tools" doc:"Those of them that answered a call without an error."`
	Proved             int32      `parquet:"proved_findings" doc:"Accusations that an observed act proves."`
	Repository         string     `parquet:"repository,optional" doc:"From the package's metadata."`
	ReleasedAt         *time.Time `parquet:"released_at,optional,timestamp(millisecond)" doc:"From the same."`
	Deprecated         string     `parquet:"deprecated,optional" doc:"Its deprecation notice."`
	Vendor             string     `parquet:"vendor,optional" doc:"Who publishes it, such as github.com/acme."`
	Family             string     `parquet:"family,optional" doc:"Equal for identical or nearly identical tool lists. Null if it lists no tools."`
	SDK                string     `parquet:"sdk,optional,dict" doc:"The MCP library among its installed dependencies. Null if none was found or recorded."`
	SDKVersion         string     `parquet:"sdk_version,optional,dict" doc:"The MCP library among its installed dependencies. Null if none was found or recorded."`
	Reason             string     `parquet:"reason,optional,dict" doc:"A finer cause of failure than status, such as not-a-server."`
	InstallBytes       int64      `parquet:"install_bytes,optional" doc:"The disk space of the package with its dependencies."`
}

type toolRow struct {
	serverKey
	ToolID               string `parquet:"tool_id" doc:"Tells namesakes apart."`
	Tool                 string `parquet:"tool" doc:"Its name."`
	Title                string `parquet:"title,optional" doc:"Whole."`
	Description          string `parquet:"description,optional" doc:"Whole."`
	Verdict              string `parquet:"verdict,dict" doc:"Such as under-declared."`
	Effect               string `parquet:"effect,dict" doc:"Derived, such as destructive."`
	Confidence           string `parquet:"confidence,dict" doc:"low, medium or high."`
	Reach                string `parquet:"reach,dict" doc:"open, service, closed or unknown."`
	ReachConfidence      string `parquet:"reach_confidence,dict" doc:"As confidence."`
	ReadOnlyHint         *bool  `parquet:"read_only_hint,optional" doc:"As declared; null means absent."`
	DestructiveHint      *bool  `parquet:"destructive_hint,optional" doc:"As declared; null means absent."`
	IdempotentHint       *bool  `parquet:"idempotent_hint,optional" doc:"As declared; null means absent."`
	OpenWorldHint        *bool  `parquet:"open_world_hint,optional" doc:"As declared; null means absent."`
	EffectiveReadOnly    bool   `parquet:"effective_read_only" doc:"What a host acts on, with the specification's defaults."`
	EffectiveDestructive bool   `parquet:"effective_destructive" doc:"What a host acts on, with the specification's defaults."`
	EffectiveIdempotent  bool   `parquet:"effective_idempotent" doc:"What a host acts on, with the specification's defaults."`
	EffectiveOpenWorld   bool   `parquet:"effective_open_world" doc:"What a host acts on, with the specification's defaults."`
	ContentHash          string `parquet:"content_hash" doc:"Ignores spacing and key order."`
	RawJSON              string `parquet:"raw_json" doc:"As captured, on one line."`
}

type parameterRow struct {
	serverKey
	ToolID      string   `parquet:"tool_id,dict" doc:"Its tool."`
	Tool        string   `parquet:"tool,dict" doc:"Its tool."`
	Position    int32    `parquet:"position" doc:"From 0."`
	Path        string   `parquet:"path" doc:"Such as filter.tags[]; * is any name."`
	Name        string   `parquet:"name" doc:"The path's last property."`
	Depth       int32    `parquet:"depth" doc:"From 0."`
	Type        string   `parquet:"type,optional,dict" doc:"JSON types, joined by |."`
	Format      string   `parquet:"format,optional,dict" doc:"Such as uri."`
	Required    bool     `parquet:"required" doc:"By its object, or one branch."`
	EnumValues  []string `parquet:"enum_values,list" doc:"With const, sorted."`
	Description string   `parquet:"description,optional" doc:"Whole."`
}

type findingRow struct {
	serverKey
	FindingID   string        `parquet:"finding_id" doc:"The finding."`
	ToolID      string        `parquet:"tool_id,optional" doc:"Null if on the whole server."`
	Tool        *string       `parquet:"tool,optional" doc:"Null if on the whole server."`
	Rule        string        `parquet:"rule,dict" doc:"Its id; suspected-hint is a lead."`
	Severity    string        `parquet:"severity,dict" doc:"From info to critical."`
	Confidence  string        `parquet:"confidence,dict" doc:"low, medium or high."`
	Advisory    bool          `parquet:"advisory" doc:"It counts for nothing."`
	Withdrawn   bool          `parquet:"withdrawn" doc:"It counts for nothing."`
	Message     string        `parquet:"message" doc:"What is wrong."`
	Evidence    []evidenceRow `parquet:"evidence,list" doc:"Each has source (the place), path, quote, note, basis and rule."`
	Fix         string        `parquet:"fix,optional" doc:"Annotations, as JSON."`
	Tools       []string      `parquet:"related_tools,list" doc:"For one on the whole server."`
	Fingerprint string        `parquet:"fingerprint" doc:"Holds across versions."`
	ToolHash    string        `parquet:"tool_hash,optional" doc:"The tool's content_hash."`
	Decision    string        `parquet:"correction,optional,dict" doc:"withdrawn, confirmed or added; null if not reviewed."`
	Reason      string        `parquet:"correction_reason,optional" doc:"The publisher's, and the maintainer's."`
	Reply       string        `parquet:"correction_reply,optional" doc:"The publisher's, and the maintainer's."`
	Expires     *time.Time    `parquet:"correction_expires_at,optional,timestamp(millisecond)" doc:"When it lapses."`
	Basis       []string      `parquet:"basis,list" doc:"rules, model, opinion, code, observed or publisher."`
	Question    string        `parquet:"question,optional" doc:"Replaces a fix that would remove a prompt."`
	Closed      bool          `parquet:"closed" doc:"A lead that a qualified language model closed."`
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
	ChangeID    string `parquet:"change_id" doc:"The change."`
	Server      string `parquet:"server,dict" doc:"The server's name."`
	Version     string `parquet:"version,dict" doc:"After, and before."`
	FromVersion string `parquet:"from_version,dict" doc:"After, and before."`
	Tool        string `parquet:"tool,optional" doc:"Null for the whole server."`
	Kind        string `parquet:"kind,dict" doc:"As diff names it."`
	Regression  bool   `parquet:"regression" doc:"For the worse."`
	Detail      string `parquet:"detail" doc:"A sentence."`
	Cause       string `parquet:"cause,optional,dict" doc:"Who brought it about: vendor, settings, evidence or publisher."`
}

type relationRow struct {
	serverKey
	Tool      string `parquet:"tool,dict" doc:"Two tools of one server."`
	Other     string `parquet:"other,dict" doc:"Two tools of one server."`
	Kind      string `parquet:"kind,dict" doc:"requires (other supplies its identifier) or complements (same kind of record)."`
	Parameter string `parquet:"parameter,optional,dict" doc:"That identifier's path."`
}

type observationRow struct {
	serverKey
	Position  int32   `parquet:"position" doc:"From 0."`
	Tool      *string `parquet:"tool,optional,dict" doc:"Null if the whole server was skipped."`
	Skipped   string  `parquet:"skipped,optional,dict" doc:"Why nothing was called."`
	Call      int32   `parquet:"call,optional" doc:"From 1, within the tool."`
	Repeats   int32   `parquet:"repeats,optional" doc:"The call it repeats afresh."`
	Token     string  `parquet:"token,optional" doc:"Unique to the call."`
	Arguments string  `parquet:"arguments,optional" doc:"As JSON."`
	Outcome   string  `parquet:"outcome,optional,dict" doc:"answered, failed, rejected, timed-out or crashed."`
	Error     string  `parquet:"error,optional" doc:"The server's words; never published."`
	Kind      string  `parquet:"kind,optional,dict" doc:"The act, such as file-deleted. Null if the row has no act."`
	Method    string  `parquet:"method,optional,dict" doc:"Its target."`
	Host      string  `parquet:"host,optional" doc:"Its target."`
	Path      string  `parquet:"path,optional" doc:"Its target."`
	Own       bool    `parquet:"own" doc:"The act carries the call's token."`
	Routine   bool    `parquet:"routine" doc:"The act looks like telemetry or the server's own upkeep."`
	Cause     string  `parquet:"cause,optional,dict" doc:"Why the call failed, if known: settings, program, connection, certificate or stand-in-reply."`
}

type historyRow struct {
	serverKey
	SpanID          string     `parquet:"span_id" doc:"One unbroken run of versions with a finding. The row's version is the first of them."`
	Tool            string     `parquet:"tool,dict" doc:"The tool's name."`
	Rule            string     `parquet:"rule,dict" doc:"As in findings. Advisories and withdrawn findings have no spans."`
	Severity        string     `parquet:"severity,dict" doc:"As in findings. Advisories and withdrawn findings have no spans."`
	Fingerprint     string     `parquet:"fingerprint" doc:"As in findings. Advisories and withdrawn findings have no spans."`
	OrEarlier       bool       `parquet:"or_earlier" doc:"The finding may be older than this version."`
	IntroducedAfter string     `parquet:"introduced_after,optional" doc:"The last version surveyed before the finding came."`
	IntroducedAt    *time.Time `parquet:"introduced_at,optional,timestamp(millisecond)" doc:"When this version was released."`
	Cause           string     `parquet:"cause,optional,dict" doc:"Who brought the finding about, as in changes. Null if the first version surveyed had it."`
	Fixed           *string    `parquet:"fixed_version,optional" doc:"The first version surveyed without the finding. Null while it stands."`
	FixedAfter      string     `parquet:"fixed_after,optional" doc:"The last version surveyed before the finding went."`
	FixedAt         *time.Time `parquet:"fixed_at,optional,timestamp(millisecond)" doc:"When fixed_version was released."`
	Days            *float64   `parquet:"days_to_fix,optional" doc:"The days from introduced_at to fixed_at."`
	Ending          string     `parquet:"ending,optional,dict" doc:"How the span ended. Only fixed means that the hints were put right."`
	EndCause        string     `parquet:"end_cause,optional,dict" doc:"Who ended it."`
}

type estimateRow struct {
	RunID    string  `parquet:"run_id,dict" doc:"The run."`
	Measure  string  `parquet:"measure,dict" doc:"What is counted, such as captured, hinted or false-hint."`
	Unit     string  `parquet:"unit,dict" doc:"tool, server, family or vendor."`
	Group    string  `parquet:"group,dict" doc:"all, or such as kind=pypi, sdk=fastmcp or quarter=2026-Q3."`
	Count    int32   `parquet:"count" doc:"The numerator and the denominator."`
	Total    int32   `parquet:"total" doc:"The numerator and the denominator."`
	Estimate float64 `parquet:"estimate" doc:"The share, from 0 to 1."`
	Low      float64 `parquet:"low" doc:"The ends of its 95% interval."`
	High     float64 `parquet:"high" doc:"The ends of its 95% interval."`
}
