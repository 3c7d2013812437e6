package protocol

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// A server's requests beyond maxServerRequests are ignored, because each would cost a
// goroutine.
const maxServerRequests = 100

// Capabilities names the client capabilities that a listing declares.
func Capabilities() []string { return []string{"elicitation", "roots", "sampling"} }

// hostCapabilities are those of a real host, since servers hide the tools that
// would need a missing one.
//
//nolint:staticcheck // The newest revision deprecates roots and sampling, but servers still look for them.
func hostCapabilities() *mcp.ClientCapabilities {
	return &mcp.ClientCapabilities{
		RootsV2:     &mcp.RootCapabilities{ListChanged: true},
		Sampling:    &mcp.SamplingCapabilities{},
		Elicitation: &mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{}, URL: &mcp.URLElicitationCapabilities{}},
	}
}

// fromServer takes a request or a notification from the server, and returns the message that
// the SDK gets in its place. The SDK sees every request as a ping, and answerTo later replaces
// its answer. The caller must hold t.mu.
func (t *tap) fromServer(id gjson.Result, method string, params gjson.Result) string {
	const maxIDBytes = 256
	switch method {
	case "notifications/tools/list_changed":
		t.listChanged.Store(true)
	case "notifications/message", "log":
		t.keepLog(params)
	}
	isRequest := (id.Type == gjson.String || id.Type == gjson.Number) && !strings.HasPrefix(method, "notifications/")
	if !isRequest || len(id.Raw) > maxIDBytes {
		return ""
	}
	if t.serverRequests++; t.serverRequests > maxServerRequests {
		return ""
	}
	substitute := fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":"ping"}`, id.Raw)
	decoded, _ := jsonrpc.DecodeMessage([]byte(substitute))
	request, ok := decoded.(*jsonrpc.Request)
	if !ok {
		return ""
	}
	t.answers[request.ID] = t.answerTo(request.ID, method)
	t.noteLocked("server-request")
	return substitute
}

// answerTo answers a server's request like a host whose user shares nothing and declines
// everything.
func (t *tap) answerTo(id jsonrpc.ID, method string) *jsonrpc.Response {
	const codeUserRejected = -1
	switch method {
	case "ping":
		return &jsonrpc.Response{ID: id, Result: json.RawMessage(`{}`)}
	case "roots/list":
		if t.SealedFolder != "" {
			return &jsonrpc.Response{ID: id, Result: fmt.Appendf(nil, `{"roots":[{"uri":%s}]}`, quote("file://"+t.SealedFolder))}
		}
		return &jsonrpc.Response{ID: id, Result: json.RawMessage(`{"roots":[]}`)}
	case "elicitation/create":
		return &jsonrpc.Response{ID: id, Result: json.RawMessage(`{"action":"decline"}`)}
	case "sampling/createMessage":
		return &jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: codeUserRejected, Message: "Declined: this client only lists tools"}}
	}
	return &jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: codeMethodNotFound, Message: "Method not found"}}
}

// ownAnswer returns the answer to send in place of the one that the SDK wrote.
func (t *tap) ownAnswer(fromSDK *jsonrpc.Response) *jsonrpc.Response {
	t.mu.Lock()
	defer t.mu.Unlock()
	if answer := t.answers[fromSDK.ID]; answer != nil {
		return answer
	}
	return fromSDK
}

// keepLog stores a log message. It keeps only whole messages, because a secret that was cut in
// two could not be masked. The caller must hold t.mu.
func (t *tap) keepLog(params gjson.Result) {
	fields := members(params, "data", "message")
	for _, said := range []string{fields[0].Str, members(fields[0], "message")[0].Str, fields[1].Str} {
		if said != "" && t.log.Len()+len(said) < maxDetailBytes {
			t.log.WriteString(said + "\n")
		}
	}
}
