package manifest

// Observation is what a server's tools did when they were called in the sealed
// sandbox. It holds facts only; grading decides what they prove.
type Observation struct {
	// Skipped says why no tool was called, and is empty if the server was observed.
	Skipped string `json:"skipped,omitempty"`
	// Milliseconds is how long observing took.
	Milliseconds int64 `json:"ms,omitempty"`
	// Tools has an element for each listed tool, in the list's order, unless Skipped is set.
	Tools []ObservedTool `json:"tools,omitempty"`
}

// ObservedTool holds the calls of one tool, or the reason that there are none.
type ObservedTool struct {
	Name    string `json:"name"`
	Skipped string `json:"skipped,omitempty"`
	Calls   []Call `json:"calls,omitempty"`
}

// Call is one tools/call, and all that happened before it ended.
type Call struct {
	Arguments JSON `json:"arguments"`
	// Token is a number that no other call has. Arguments hold it where they can.
	Token string `json:"token"`
	// Repeats, if not 0, says that this call repeats Calls[Repeats-1] in a fresh
	// process and with a fresh token.
	Repeats int         `json:"repeats,omitempty"`
	Outcome CallOutcome `json:"outcome"`
	// Error is the start of what the server said of a failed or rejected call.
	Error string `json:"error,omitempty"`
	Acts  []Act  `json:"acts,omitempty"`
	// Dropped counts the acts that were too many to record.
	Dropped int `json:"dropped,omitempty"`
}

// CallOutcome says how a call ended.
type CallOutcome string

// A call is valid unless it is CallRejected.
const (
	CallAnswered CallOutcome = "answered"
	// CallFailed is a tool that took its arguments and then reported an error.
	CallFailed CallOutcome = "failed"
	// CallRejected is a server that did not accept the arguments.
	CallRejected CallOutcome = "rejected"
	CallTimedOut CallOutcome = "timed-out"
	// CallCrashed is a server that exited, or was stopped for passing a limit.
	CallCrashed CallOutcome = "crashed"
)

// Act is one thing that a server did during a call.
type Act struct {
	Kind ActKind `json:"kind"`
	// Method and Host are set for an act on the network. Path is then the
	// request's, and otherwise a file's within the working folder.
	Method string `json:"method,omitempty"`
	Host   string `json:"host,omitempty"`
	Path   string `json:"path,omitempty"`
	// Own says that the act carries the call's token: a request holds it, or the
	// file or host is one that the arguments named.
	Own bool `json:"own,omitempty"`
	// Routine marks a request that looks like the server's habit and not this
	// tool's work: it was also made at start-up or by most tools, or reports the
	// tool's name or an event's.
	Routine bool `json:"routine,omitempty"`
}

// ActKind says what was done.
type ActKind string

// The kinds of act.
const (
	FileCreated  ActKind = "file-created"
	FileAppended ActKind = "file-appended"
	// FileEdited keeps some of the old content, and FileOverwritten none.
	FileEdited      ActKind = "file-edited"
	FileOverwritten ActKind = "file-overwritten"
	FileMoved       ActKind = "file-moved"
	FileDeleted     ActKind = "file-deleted"
	// CommandRan is a command or code from the arguments that was run.
	CommandRan ActKind = "command-ran"
	// HostDialled is a connection to a host from the arguments.
	HostDialled ActKind = "host-dialled"
	HTTPRequest ActKind = "http-request"
	// GraphQLMutation is an HTTP request that holds one.
	GraphQLMutation ActKind = "graphql-mutation"
)
