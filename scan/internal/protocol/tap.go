package protocol

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const (
	methodDiscover    = "server/discover"
	methodInitialize  = "initialize"
	methodInitialized = "notifications/initialized"
	methodList        = "tools/list"
	methodCall        = "tools/call"
)

const (
	// A tool can be nested four levels deep: in a batch, a message, its result and the tools
	// array.
	envelopeDepth = 4
	largeMessage  = 1 << 20
)

// A tap sits between the connection and the SDK. The SDK's decoder loses details that grading
// needs, and rejects much that real servers send. So the tap keeps each answer as it was sent,
// and gives the SDK a small, well-formed substitute.
type tap struct {
	Options
	ctx context.Context
	// abort ends the session and records the cause, which the SDK's own errors do not reveal.
	abort    context.CancelCauseFunc
	received atomic.Int64
	kept     atomic.Int64
	// listChanged says that the server has announced a change to its tools.
	listChanged atomic.Bool

	mu             sync.Mutex
	pending        []*call
	latest         map[string]*call
	cursor         string // JSON for the next tools/list
	negotiated     string
	quirks         []string
	serverRequests int
	answers        map[jsonrpc.ID]*jsonrpc.Response
	log            strings.Builder
}

// call is one of the scanner's requests, together with its answer.
type call struct {
	id       int64
	method   string
	answered bool
	result   gjson.Result
	err      *ReplyError
}

func newTap(ctx context.Context, o Options) *tap {
	t := &tap{Options: o, latest: map[string]*call{}, answers: map[jsonrpc.ID]*jsonrpc.Response{}}
	t.ctx, t.abort = context.WithCancelCause(ctx)
	return t
}

func (t *tap) note(quirk string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.noteLocked(quirk)
}

func (t *tap) noteLocked(quirk string) {
	if !slices.Contains(t.quirks, quirk) {
		t.quirks = append(t.quirks, quirk)
	}
}

// fail aborts the session and returns err.
func (t *tap) fail(err error) error {
	t.abort(err)
	return err
}

// last returns the state of the latest request for method, if there was one.
func (t *tap) last(method string) call {
	t.mu.Lock()
	defer t.mu.Unlock()
	if c := t.latest[method]; c != nil {
		return *c
	}
	return call{}
}

// receive takes the text of one message or batch and returns what the SDK is
// to see of it. ok is false if the text is not JSON-RPC.
func (t *tap) receive(text string) (forward []string, ok bool) {
	if text == "" || text[0] != '{' && text[0] != '[' {
		return nil, false
	}
	text = manifest.CutDeep(text, max(t.Limits.Depth, manifest.DefaultMaxDepth)+envelopeDepth)
	mended := !gjson.Valid(text)
	if mended {
		if text = withFiniteNumbers(text); !gjson.Valid(text) {
			return nil, false
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	take := func(_, message gjson.Result) bool {
		substitute, valid := t.message(message)
		if ok = ok || valid; substitute != "" {
			forward = append(forward, substitute)
		}
		return valid
	}
	if root := gjson.Parse(text); root.IsArray() {
		root.ForEach(take)
	} else {
		take(root, root)
	}
	if mended && len(forward) > 0 {
		t.noteLocked("non-finite-number")
	}
	return forward, ok
}

func (t *tap) message(message gjson.Result) (substitute string, valid bool) {
	fields := members(message, "jsonrpc", "id", "method", "result", "error", "params")
	tagged, id, method, result, failure := fields[0].Str == "2.0", fields[1], fields[2], fields[3], fields[4]
	if method.Exists() && !result.Exists() && !failure.Exists() {
		if !tagged {
			return "", false
		}
		return t.fromServer(id, method.Str, fields[5]), true
	}
	failed := failure.Type != gjson.Null
	index := slices.IndexFunc(t.pending, func(c *call) bool {
		// A server that cannot parse a request cannot quote its id either, so an error with a
		// null id counts as the answer.
		return id.String() == strconv.FormatInt(c.id, 10) || tagged && failed && id.Type == gjson.Null
	})
	if index < 0 || !tagged && !result.IsObject() && !failure.Get("code").Exists() {
		return "", tagged
	}
	c := t.pending[index]
	t.pending = slices.Delete(t.pending, index, index+1)
	if !tagged || id.Type == gjson.String {
		t.noteLocked("loose-jsonrpc")
	}
	if len(message.Raw) > largeMessage {
		t.noteLocked("large-message")
	}
	c.answered, c.result = true, result
	t.kept.Add(int64(len(message.Raw)))
	if failed {
		c.result, c.err = gjson.Result{}, replyError(c.method, failure)
	}
	return t.substitute(c), true
}

func (t *tap) substitute(c *call) string {
	result := `{"tools":[]}`
	switch {
	case !c.result.IsObject(), c.method == methodDiscover && !t.discovered(*c):
		return refusal(c.id)
	case c.method == methodCall && c.result.Get("resultType").Str == "input_required":
		// The result is passed on whole, so that the SDK can supply the input that the server
		// asks for and call again.
		result = gjson.Get(c.result.Raw, "@ugly").Raw
	case c.method == methodDiscover:
		result = fmt.Sprintf(`{"supportedVersions":[%s],"capabilities":{}}`, quote(t.Handshake.revision()))
	case c.method == methodInitialize:
		t.negotiated = c.result.Get("protocolVersion").String()
		revision := lastHandshakeRevision
		if knownRevision(t.negotiated) {
			revision = t.negotiated
		}
		result = fmt.Sprintf(`{"protocolVersion":%s,"capabilities":{}}`, quote(revision))
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":%s}`, c.id, result)
}

func refusal(id int64) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"error":{"code":%d,"message":"refused"}}`, id, codeMethodNotFound)
}

// discovered reports whether the answer to server/discover accepts the revision asked for.
func (t *tap) discovered(probe call) (accepted bool) {
	probe.result.Get("supportedVersions").ForEach(func(_, version gjson.Result) bool {
		accepted = version.Str == t.Handshake.revision()
		return !accepted
	})
	return accepted
}

// tapped is the connection that the SDK writes to. It lets through only the messages of a
// listing, and tool calls to a server in the sealed sandbox.
type tapped struct {
	mcp.Connection
	tap         *tap
	reading     context.Context
	stopReading context.CancelFunc
}

func (t *tap) wrap(connection mcp.Connection) tapped {
	reading, stop := context.WithCancel(t.ctx)
	return tapped{connection, t, reading, stop}
}

// Connect lets an open connection serve as the client's transport.
func (c tapped) Connect(context.Context) (mcp.Connection, error) { return c, nil }

// Close only stops the SDK from reading. The owner of the listing ends the session itself,
// because that can be slow.
func (c tapped) Close() error {
	c.stopReading()
	return nil
}

func (c tapped) Read(context.Context) (jsonrpc.Message, error) { return c.Connection.Read(c.reading) }

func (c tapped) Write(ctx context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		return c.Connection.Write(c.tap.ctx, c.tap.ownAnswer(response))
	}
	request := message.(*jsonrpc.Request)
	switch request.Method {
	case methodDiscover, methodInitialize, methodList:
		return c.Connection.Write(ctx, c.tap.send(*request))
	case methodCall:
		if c.tap.SealedFolder != "" {
			return c.Connection.Write(ctx, c.tap.send(*request))
		}
	case methodInitialized:
		return c.Connection.Write(ctx, request)
	case "notifications/cancelled":
		// The SDK sends this after an unanswered server/discover. It is dropped, because such
		// a server may also fail on other unexpected messages.
		return nil
	}
	return fmt.Errorf("a survey never sends %s", request.Method)
}

// send records a request and adds the cursor, which the SDK would omit if empty.
func (t *tap) send(request jsonrpc.Request) *jsonrpc.Request {
	t.mu.Lock()
	defer t.mu.Unlock()
	id, _ := request.ID.Raw().(int64)
	c := &call{id: id, method: request.Method}
	t.pending, t.latest[c.method] = append(t.pending, c), c
	if c.method == methodList && t.cursor != "" {
		params := `{"cursor":` + t.cursor
		if meta := gjson.GetBytes(request.Params, "_meta"); meta.Exists() {
			params += `,"_meta":` + meta.Raw
		}
		request.Params = json.RawMessage(params + "}")
	}
	return &request
}

// members returns an object's members of the given names in one pass. As in
// the hosts' parsers, the last duplicate wins.
func members(object gjson.Result, names ...string) []gjson.Result {
	found := make([]gjson.Result, len(names))
	if object.IsObject() {
		object.ForEach(func(key, value gjson.Result) bool {
			if i := slices.Index(names, key.Str); i >= 0 {
				found[i] = value
			}
			return true
		})
	}
	return found
}

func quote(s string) []byte { return gjson.AppendJSONString(nil, s) }
