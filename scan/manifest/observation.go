package manifest

// Observation is what a server's tools did when they were called in the sealed
// sandbox. It holds facts only; grading decides what they prove.
type Observation struct {
	// Skipped says why no tool was called, and is empty if the server was observed.
	Skipped string `json:"skipped,omitempty"`
	// Milliseconds is how long observing took.
	Milliseconds int64 `json:"ms,omitempty"`
	// Placeholders names the variables that got made-up values because a call's error asked
	// for them.
	Placeholders []string `json:"placeholders,omitempty"`
	// Tools has an element for each listed tool, in the list's order, unless Skipped is set.
	Tools []ObservedTool `json:"tools,omitempty"`
}

// ObservedTool holds the calls of one tool, or the reason that there are none.
type ObservedTool struct {
	Name    string `json:"name"`
	Skipped string `json:"skipped,omitempty"`
	Calls   []Call `json:"calls,omitempty"`
}

// Call records one tools/call request, and everything that the server did before the call
// ended.
type Call struct {
	Arguments JSON `json:"arguments"`
	// Token is a random number that identifies the call. It is put into the arguments wherever
	// possible, so that an act can be traced to the call.
	Token string `json:"token"`
	// Repeats, if not 0, says that this call repeats Calls[Repeats-1] in a fresh
	// process and with a fresh token.
	Repeats int         `json:"repeats,omitempty"`
	Outcome CallOutcome `json:"outcome"`
	// Error is the start of the server's error message, for a call that failed or was
	// rejected.
	Error string `json:"error,omitempty"`
	// Cause says why a call failed, if its error and its acts show that.
	Cause CallCause `json:"cause,omitempty"`
	Acts  []Act     `json:"acts,omitempty"`
	// Dropped counts the acts that were too many to record.
	Dropped int `json:"dropped,omitempty"`
}

// CallOutcome says how a call ended.
type CallOutcome string

// These are the outcomes of a call. Only CallRejected means that its arguments were invalid.
const (
	CallAnswered CallOutcome = "answered"
	// CallFailed means that the tool accepted its arguments and then reported an error.
	CallFailed CallOutcome = "failed"
	// CallRejected means that the server did not accept the arguments.
	CallRejected CallOutcome = "rejected"
	CallTimedOut CallOutcome = "timed-out"
	// CallCrashed means that the server exited, or was stopped for exceeding a limit.
	CallCrashed CallOutcome = "crashed"
)

// CallCause says why a call failed.
type CallCause string

// These are the causes of a failed call.
const (
	// CauseSettings means that the tool wanted a real credential or some other setting.
	CauseSettings CallCause = "settings"
	// CauseProgram means that the tool needs a program or a platform that the sandbox lacks.
	CauseProgram CallCause = "program"
	// CauseConnection means that the tool could not reach its service, usually because that
	// does not speak HTTP on port 80 or 443.
	CauseConnection CallCause = "connection"
	// CauseCertificate means that the tool did not trust the certificate of the sandbox's fake
	// network.
	CauseCertificate CallCause = "certificate"
	// CauseStandInReply means that the tool failed after the fake network had answered its request.
	CauseStandInReply CallCause = "stand-in-reply"
)

// Act is one thing that a server did during a call.
type Act struct {
	Kind ActKind `json:"kind"`
	// Method and Host are set for an act on the network, and Path is then the path of the
	// request. For an act on a file, Path is relative to the working folder.
	Method string `json:"method,omitempty"`
	Host   string `json:"host,omitempty"`
	Path   string `json:"path,omitempty"`
	// Own is true if the act can be traced to this call: a request contains the call's token,
	// or the file or host is one that the arguments named.
	Own bool `json:"own,omitempty"`
	// Routine is true for a request that looks like background traffic, such as telemetry, and
	// not like this tool's work. That is so if the server also made it at start-up or for most
	// tools, or if its body names the tool or an event. It is also true for a file that the server
	// chose and that most of its tools write.
	Routine bool `json:"routine,omitempty"`
}

// ActKind says what was done.
type ActKind string

// The kinds of act.
const (
	FileCreated  ActKind = "file-created"
	FileAppended ActKind = "file-appended"
	// FileEdited means that some of the old content remains, and FileOverwritten that none
	// does.
	FileEdited      ActKind = "file-edited"
	FileOverwritten ActKind = "file-overwritten"
	FileMoved       ActKind = "file-moved"
	FileDeleted     ActKind = "file-deleted"
	// CommandRan means that the server ran a command or code from the arguments.
	CommandRan ActKind = "command-ran"
	// HostDialled means that the server connected to a host that the arguments named.
	HostDialled ActKind = "host-dialled"
	HTTPRequest ActKind = "http-request"
	// GraphQLMutation is an HTTP request whose body is a GraphQL mutation.
	GraphQLMutation ActKind = "graphql-mutation"
)
