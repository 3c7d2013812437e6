package protocol

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// HandshakeFor returns the handshake with which a server's capture was made.
func HandshakeFor(m *manifest.Manifest) Handshake {
	h := Handshake{asked: m.Info.Protocol, patient: true}
	if _, err := time.Parse(time.DateOnly, h.asked); err != nil || h.asked >= newestRevision && m.Info.Probe != probeAnswered {
		h.asked = lastHandshakeRevision
	}
	// If a server writes Content-Length frames, server/discover was skipped only if it had to
	// be sent frames too.
	h.framed = m.Info.Probe == probeSkipped && slices.Contains(m.Quirks, quirkFramed)
	return h
}

// Call calls a tool, which only a listing with Options.SealedFolder may do. It returns the start
// of the result's first text. The error is a *ReplyError if the server or the tool reported a failure.
// Any other error means that the session has ended.
func (l *Listing) Call(ctx context.Context, tool string, arguments manifest.JSON) (string, error) {
	t := l.tap
	t.mu.Lock()
	// The limit on the server's own requests applies to each call.
	t.serverRequests = 0
	clear(t.answers)
	delete(t.latest, methodCall)
	t.mu.Unlock()
	_, err := l.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	c := t.last(methodCall)
	said := detail(c.result.Get(`content.#(type=="text").text`).Str)
	switch {
	case !c.answered || c.err != nil:
		return "", t.cause(c)
	case c.result.Get("isError").Bool():
		return "", &ReplyError{Method: methodCall, Message: said}
	case err != nil:
		return "", &ReplyError{Method: methodCall, Message: err.Error()}
	}
	return said, nil
}
