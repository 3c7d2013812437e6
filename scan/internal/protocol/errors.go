package protocol

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// ErrClosed says that the server hung up before it answered.
var ErrClosed = errors.New("the server closed the connection before it answered")

// ErrLanguageServer says that a program speaks the Language Server Protocol.
var ErrLanguageServer = &MalformedError{Problem: "the program answers as a language server, not as an MCP server"}

// ErrOldTransport says that a server answered streamable HTTP as SSE servers do.
var ErrOldTransport = errors.New("the server speaks the old SSE transport")

// maxDetailBytes bounds the server's text in an error. It is generous because secrets are
// masked later, and a secret that was cut in two would not be recognised.
const maxDetailBytes = 64 << 10

const (
	codeMethodNotFound     = -32601
	codeHeaderMismatch     = -32020
	codeUnsupportedVersion = -32022
)

// ReplyError is a JSON-RPC error that the server sent.
type ReplyError struct {
	Method  string
	Code    int64
	Message string
	// Data is the error's data member, as plain text if it is a string.
	Data string
}

func (e *ReplyError) Error() string {
	return fmt.Sprintf("the server answered %s with error %d", e.Method, e.Code)
}

// modern reports whether only a server of revision 2026-07-28 or later sends this code.
func (e *ReplyError) modern() bool {
	return e != nil && e.Code >= codeUnsupportedVersion && e.Code <= codeHeaderMismatch
}

func replyError(method string, value gjson.Result) *ReplyError {
	message := value
	if value.IsObject() {
		message = value.Get("message")
	}
	return &ReplyError{method, value.Get("code").Int(), detail(message.String()), detail(value.Get("data").String())}
}

// StatusError is an HTTP reply whose status is not a success.
type StatusError struct {
	Code int
	// Challenge and RetryAfter are the WWW-Authenticate and Retry-After headers.
	Challenge, RetryAfter string
	// Body is the text of the reply. It is empty if the reply is a web page.
	Body string
	// Reply is set if the body is a JSON-RPC error.
	Reply *ReplyError
}

func (e *StatusError) Error() string { return fmt.Sprintf("HTTP %d", e.Code) }

// MalformedError is an answer that is not what MCP prescribes.
type MalformedError struct {
	Problem string
	// Sample is the offending text, if it helps.
	Sample string
}

func (e *MalformedError) Error() string { return e.Problem }

// LimitError says that the server sent more of something than a limit allows.
type LimitError struct {
	Problem string
	// Key is the corpus key that raises the limit. It is empty if the limit is fixed.
	Key string
}

func (e *LimitError) Error() string { return e.Problem }

// detail shortens a server's text for an error. It makes a copy, so that the error does not
// keep a huge message in memory.
func detail(s string) string { return strings.Clone(s[:min(len(s), maxDetailBytes)]) }
