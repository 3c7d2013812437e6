// Package protocol lists one MCP server's tools through the official SDK, over stdio,
// streamable HTTP or SSE. Unless the server is in the sealed sandbox, the package sends
// nothing but the handshake and tools/list. It returns the server's text unchanged, so the
// caller must mask any secrets in it.
package protocol

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// These are the phases in which a listing can fail.
const (
	PhaseConnect = "connect"
	PhaseList    = "list"
)

// Options are the settings of one listing.
type Options struct {
	// Version is the scanner's version, which the handshake tells to the server.
	Version string
	// Limits bound what a server may send. MessageBytes, ServerBytes, Tools and Depth must be set.
	Limits    corpus.Limits
	Handshake Handshake
	// ProbeWait is how long a server may ignore server/discover once it has read it.
	ProbeWait time.Duration
	Clock     *clock.Clock
	Lease     *Lease
	// Launched says that the server was started for this listing, so it may
	// still be adding tools.
	Launched bool
	// Listed, if set, is called once the first complete list has arrived. The rest of the
	// session is mostly waiting, so the caller may start another server.
	Listed func()
	// SealedFolder is set only for a server in the sealed sandbox, and is offered to it
	// as its root. The session then stays open for Listing.Call until it is closed.
	SealedFolder string
}

// Listing holds everything that was learned from one connection, even if it failed.
type Listing struct {
	Info      manifest.Info
	Tools     []manifest.Tool
	Quirks    []string
	Transport string
	// Log holds the log messages that the server sent, one on each line.
	Log string
	// Unsettled is a sentence that says why the server may have other tools by now. It is
	// empty if there is no such doubt.
	Unsettled string
	// Err is nil if Tools is complete. Otherwise Phase says where the failure happened.
	Err           error
	Phase         string
	Connect, List time.Duration
	// Retry, if set, is a handshake that may fare better on a new connection.
	Retry *Handshake

	tap *tap
	// connection and session are each nil if the listing did not get that far.
	connection mcp.Connection
	session    *mcp.ClientSession
}

// Close ends the session, which may take a request to the server.
func (l *Listing) Close() {
	if l.connection != nil {
		l.tap.abort(nil)
		_ = l.connection.Close()
	}
}

// list makes the handshake and collects the tools. kind names the transport. heard reports
// whether the server has read all that was sent to it, as far as can be known.
func (t *tap) list(via mcp.Transport, kind string, heard func() bool) *Listing {
	l := &Listing{Transport: kind, Phase: PhaseConnect, tap: t}
	if t.SealedFolder == "" {
		defer t.abort(nil)
	}
	started := time.Now()
	connection, err := via.Connect(t.ctx)
	if err != nil {
		l.Err = t.cause(call{})
		return l
	}
	l.connection = connection

	client := mcp.NewClient(&mcp.Implementation{Name: "mcpsurvey", Version: cmp.Or(t.Version, "dev")},
		&mcp.ClientOptions{Capabilities: hostCapabilities()})
	if t.SealedFolder != "" {
		client.AddRoots(&mcp.Root{URI: "file://" + t.SealedFolder}) //nolint:staticcheck // Servers still refuse paths outside the roots.
	}
	client.AddSendingMiddleware(t.limitProbe(heard))
	session, err := client.Connect(t.ctx, t.wrap(connection), &mcp.ClientSessionOptions{ProtocolVersion: t.Handshake.revision()})
	l.Connect = time.Since(started)
	switch {
	case err != nil:
		l.Err = t.cause(t.last(methodInitialize))
	case t.Handshake.framed && !t.greeting().result.Get("protocolVersion").Exists():
		// Language servers also accept frames and initialize, but their answer has no
		// protocolVersion.
		l.Err = ErrLanguageServer
	default:
		l.Phase, l.session = PhaseList, session
		l.Tools, l.Err = t.pages(session)
		l.List = time.Since(started) - l.Connect
	}
	if l.Err == nil && t.SealedFolder == "" {
		if t.Listed != nil {
			t.Listed()
		}
		t.followChanges(l)
		if errors.Is(context.Cause(t.ctx), context.Canceled) {
			// The wait for late tools was cut short, so a resumed scan must capture this
			// server again.
			l.Err = context.Canceled
		}
	}
	l.Info = t.info()
	t.reviewHandshake(l, heard())

	t.mu.Lock()
	defer t.mu.Unlock()
	l.Quirks, l.Log = slices.Clone(t.quirks), t.log.String()
	return l
}

// cause says why the SDK gave up on a call.
func (t *tap) cause(c call) error {
	switch {
	case c.err != nil:
		return c.err
	case t.ctx.Err() != nil:
		return context.Cause(t.ctx)
	case c.answered && !c.result.IsObject():
		return &MalformedError{"the result of " + c.method + " is not an object", detail(c.result.Raw)}
	}
	return ErrClosed
}

// greeting returns the call whose answer introduced the server: initialize, or else
// server/discover.
func (t *tap) greeting() call {
	if c := t.last(methodInitialize); c.method != "" {
		return c
	}
	return t.last(methodDiscover)
}

func (t *tap) info() manifest.Info {
	const maxInstructionsBytes = 1 << 20
	greeting := t.greeting()
	fields := members(greeting.result, "serverInfo", "_meta", "instructions", "capabilities", "protocolVersion")
	identity, instructions, capabilities := fields[0], fields[2].Str, fields[3]
	if !identity.IsObject() {
		identity = members(fields[1], mcp.MetaKeyServerInfo)[0]
	}
	names := members(identity, "name", "title", "version")
	info := manifest.Info{
		Name: scalar(names[0]), Title: scalar(names[1]), Version: scalar(names[2]),
		Instructions: strings.Clone(instructions[:min(len(instructions), maxInstructionsBytes)]),
		Protocol:     scalar(fields[4]),
	}
	if capabilities.IsObject() && len(capabilities.Raw) <= maxDetailBytes {
		info.Capabilities = manifest.JSON(strings.Clone(capabilities.Raw))
	}
	if greeting.method == methodDiscover && t.discovered(greeting) {
		info.Protocol = t.Handshake.revision()
	}
	if greeting.result.IsObject() && !knownRevision(info.Protocol) {
		t.note("odd-protocol-version")
	}
	return info
}

func scalar(value gjson.Result) string {
	if value.Type == gjson.Number {
		return detail(value.Raw)
	}
	return detail(value.Str)
}

// replyIn returns the JSON-RPC error within err, or nil.
func replyIn(err error) *ReplyError {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.Reply
	}
	reply, _ := errors.AsType[*ReplyError](err)
	return reply
}
