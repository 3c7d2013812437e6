package protocol

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// These are the names of the two HTTP transports.
const (
	Streamable = "http"
	SSE        = "sse"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	// courtesyWait bounds the waits that a capture does not depend on: the DELETE that ends a
	// session, and the body of an error reply.
	courtesyWait = time.Second
)

// HTTP lists the tools at endpoint. With no transport named it tries
// streamable HTTP and then SSE.
func HTTP(ctx context.Context, endpoint, transport string, via http.RoundTripper, o Options) *Listing {
	if transport == SSE {
		return overHTTP(ctx, endpoint, SSE, via, o)
	}
	l := overHTTP(ctx, endpoint, Streamable, via, o)
	if transport == Streamable || l.Phase != PhaseConnect || !suggestsSSE(l.Err) {
		return l
	}
	l.Close()
	old := overHTTP(ctx, endpoint, SSE, via, o)
	if old.connection == nil && !demandsAuth(old.Err) && !errors.Is(old.Err, context.Canceled) {
		// The server does not speak SSE either, so the error from streamable HTTP is the one
		// to report.
		return l
	}
	old.Quirks = append(old.Quirks, "sse-fallback")
	return old
}

func suggestsSSE(err error) bool {
	if status, ok := errors.AsType[*StatusError](err); ok && !status.Reply.modern() {
		return status.Code == http.StatusBadRequest || status.Code == http.StatusNotFound || status.Code == http.StatusMethodNotAllowed
	}
	return errors.Is(err, ErrOldTransport)
}

func demandsAuth(err error) bool {
	status, ok := errors.AsType[*StatusError](err)
	return ok && status.Code == http.StatusUnauthorized
}

func overHTTP(ctx context.Context, endpoint, kind string, via http.RoundTripper, o Options) *Listing {
	if kind == SSE && o.Handshake.revision() > lastHandshakeRevision {
		o.Handshake.asked = lastHandshakeRevision
	}
	t := newTap(ctx, o)
	client := &http.Client{
		Transport:     &exchange{tap: t, via: via, sse: kind == SSE},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: endpoint, HTTPClient: client, DisableStandaloneSSE: true, MaxRetries: 2}
	if kind == SSE {
		transport = &mcp.SSEClientTransport{Endpoint: endpoint, HTTPClient: client}
	}
	return t.list(transport, kind, func() bool { return true })
}

// exchange lets the tap record and simplify each HTTP reply before the SDK sees it. It also
// keeps each status and error as a value, because the SDK reduces them to text.
type exchange struct {
	tap *tap
	via http.RoundTripper
	sse bool
}

func (x *exchange) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	x.addVersion(request.Header)
	if request.Method == http.MethodDelete {
		return x.endSession(request), nil
	}
	sent := sentIn(request)
	response, err := x.via.RoundTrip(request)
	if err == nil {
		response, err = x.accept(request, response, sent)
	}
	if err == nil || request.Context().Err() != nil {
		return response, err
	}
	_, malformed := errors.AsType[*MalformedError](err)
	status, refused := errors.AsType[*StatusError](err)
	switch {
	case sent.method == methodDiscover && (malformed || refused && !status.busy()):
		// Older servers reject server/discover with all kinds of statuses, so any failure
		// counts as a refusal.
		x.tap.refuse(methodDiscover, replyIn(err))
		return reply(http.StatusOK, refusal(sent.id)), nil
	case sent.method == methodCall && !x.sse && (malformed || refused):
		// One tool's failure does not end the session.
		x.tap.refuse(methodCall, cmp.Or(replyIn(err), &ReplyError{Method: methodCall, Message: err.Error()}))
		return reply(http.StatusOK, refusal(sent.id)), nil
	case sent.method == methodInitialized && refused:
		x.tap.note("initialized-refused")
		return reply(http.StatusAccepted, ""), nil
	case request.Method == http.MethodPost && sent.method == "" && refused:
		// The failed request only carried our answer to a request from the server, and the
		// listing does not need it.
		return reply(http.StatusAccepted, ""), nil
	}
	return nil, x.tap.fail(err)
}

func (e *StatusError) busy() bool {
	return e.Code == http.StatusTooManyRequests || e.Code == http.StatusServiceUnavailable
}

// addVersion adds the protocol version header, which the SDK no longer sends once its
// connection is wrapped.
func (x *exchange) addVersion(header http.Header) {
	x.tap.mu.Lock()
	defer x.tap.mu.Unlock()
	if version := x.tap.negotiated; header.Get(versionHeader) == "" && version != "" && len(version) < 64 && httpguts.ValidHeaderFieldValue(version) {
		header.Set(versionHeader, version)
	}
}

func (x *exchange) endSession(request *http.Request) *http.Response {
	ctx, cancel := context.WithTimeout(request.Context(), courtesyWait)
	defer cancel()
	if response, err := x.via.RoundTrip(request.WithContext(ctx)); err == nil {
		_ = response.Body.Close()
	}
	return reply(http.StatusNoContent, "")
}

func sentIn(request *http.Request) call {
	if request.GetBody == nil {
		return call{}
	}
	body, err := request.GetBody()
	if err != nil {
		return call{}
	}
	data, _ := io.ReadAll(body) // from memory
	fields := members(gjson.ParseBytes(data), "id", "method")
	return call{id: fields[0].Int(), method: fields[1].Str}
}

// accept records the reply's messages, and replaces its body with simplified ones for the SDK.
// If the reply is unusable, it closes the body and returns an error.
func (x *exchange) accept(request *http.Request, response *http.Response, sent call) (*http.Response, error) {
	if response.StatusCode/100 != 2 {
		defer response.Body.Close()
		return nil, statusError(response, sent.method)
	}
	expectsAnswer := !x.sse && sent.method != "" && sent.method != methodInitialized
	if request.Method == http.MethodPost && !expectsAnswer {
		return response, nil
	}
	body := response.Body
	lines := bufio.NewReaderSize(body, bufferSize)
	contentType := strings.ToLower(response.Header.Get("Content-Type"))
	if strings.HasPrefix(contentType, "text/event-stream") && !startsWith(lines, "{") || startsWith(lines, "ed:") {
		events := &eventFilter{tap: x.tap, lines: bufio.NewReader(&lineFeeds{Reader: lines}), oldTransport: x.sse}
		response.Header.Set("Content-Type", "text/event-stream")
		response.Body = &feed{Closer: body, tap: x.tap, next: events.next}
		return response, nil
	}
	defer body.Close()
	if !expectsAnswer {
		return nil, &MalformedError{Problem: "the server answered GET with something other than an event stream"}
	}
	substitute, err := x.readAnswer(lines, sent)
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(contentType, "application/json") {
		x.tap.note("wrong-content-type")
	}
	response.Header.Set("Content-Type", "application/json")
	response.Body = io.NopCloser(strings.NewReader(substitute))
	return response, nil
}

// startsWith reports whether the body's first byte is one of set.
func startsWith(lines *bufio.Reader, set string) bool {
	first, _ := lines.Peek(1)
	return len(first) == 1 && strings.IndexByte(set, first[0]) >= 0
}

func (x *exchange) readAnswer(lines *bufio.Reader, sent call) (string, error) {
	var body strings.Builder
	var answer string
	for done := false; !done; {
		line, err := x.tap.readLine(lines, body.Len())
		if done = errors.Is(err, io.EOF); err != nil && !done {
			return "", err
		}
		if body.Len() == 0 && strings.HasPrefix(trim(line), "<") {
			return "", &MalformedError{Problem: "the server answered " + sent.method + " with an HTML page"}
		}
		if answer = line; !done || body.Len() > 0 {
			body.WriteString(line)
			answer = body.String()
		}
	}
	forward, _ := x.tap.receive(trim(answer))
	for _, substitute := range forward {
		if !gjson.Get(substitute, "method").Exists() {
			return substitute, nil
		}
	}
	if trim(answer) == "" {
		return "", &MalformedError{Problem: "the server answered " + sent.method + " with an empty body"}
	}
	return "", &MalformedError{"the server answered " + sent.method + " with something other than a JSON-RPC reply", detail(answer)}
}

func statusError(response *http.Response, method string) *StatusError {
	e := &StatusError{
		Code:       response.StatusCode,
		Challenge:  strings.Join(response.Header.Values("WWW-Authenticate"), ", "),
		RetryAfter: response.Header.Get("Retry-After"),
	}
	// The status already decides the outcome, so there is no need to wait for a body that
	// stalls.
	stall := time.AfterFunc(courtesyWait, func() { _ = response.Body.Close() })
	defer stall.Stop()
	data, _ := io.ReadAll(io.LimitReader(response.Body, maxDetailBytes))
	body := manifest.CutDeep(trim(string(data)), manifest.DefaultMaxDepth)
	if !strings.HasPrefix(body, "<") {
		e.Body = body
	}
	if failure := gjson.Get(body, "error"); gjson.Valid(body) && failure.Get("code").Type == gjson.Number {
		e.Reply = replyError(method, failure)
		e.Body = e.Reply.Message
	}
	return e
}

// refuse records that the latest request for method got an answer that was not a JSON-RPC result.
func (t *tap) refuse(method string, err *ReplyError) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := t.latest[method]
	c.answered, c.err = true, err
	t.pending = nil
}

func reply(status int, body string) *http.Response {
	return &http.Response{
		StatusCode: status,
		Header:     http.Header{"Content-Type": {"application/json"}},
		Body:       io.NopCloser(strings.NewReader(body)),
	}
}
