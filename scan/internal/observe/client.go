package observe

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/protocol"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// exitGrace is how long to wait for the exit status of a server that has closed the
// connection.
const exitGrace = 200 * time.Millisecond

// A client speaks to one sandboxed server process. It enforces every deadline by killing the
// process, which ends whatever the session is waiting for.
type client struct {
	process *sandbox.Process
	listing *protocol.Listing
	hangUp  func()
}

// connect also asks for the tool list, because some servers set their tools up only then.
func (c *client) connect(ctx context.Context, server Server, o Options) error {
	// An event stream lives as long as the context that it was opened with.
	ctx, limit := clock.Start(ctx, o.Limits.Start)
	c.hangUp = limit.Stop
	context.AfterFunc(ctx, func() { _ = c.process.Close() })
	options := protocol.Options{
		Version: o.ClientVersion, Handshake: protocol.HandshakeFor(server.Listed), SealedFolder: sandbox.WorkFolder,
		Clock: limit, Lease: protocol.NewMemory().Lease(),
		// A session may make thousands of calls, so only the size of each answer is limited.
		Limits: corpus.Limits{MessageBytes: 16 << 20, ServerBytes: math.MaxInt64, Tools: len(server.Listed.Tools), Depth: manifest.DefaultMaxDepth},
	}
	if server.URL == "" {
		c.listing = protocol.Stdio(ctx, c.process, io.Discard, options)
	} else {
		go func() { _, _ = io.Copy(io.Discard, c.process.Stdout) }() // This ends with the process.
		if err := start.AwaitListener(ctx, c.process, server.URL); err != nil {
			return err
		}
		route, err := web.New(web.Options{URL: server.URL, Headers: server.Headers, Relay: c.process.Dial, Clock: limit})
		if err != nil {
			return err
		}
		context.AfterFunc(ctx, route.Close)
		c.listing = protocol.HTTP(ctx, route.Endpoint(), server.Listed.Origin.Transport, route, options)
	}
	if c.listing.Phase == protocol.PhaseConnect {
		return cmp.Or(context.Cause(ctx), c.listing.Err)
	}
	limit.Pause()
	return context.Cause(ctx)
}

func (c *client) close() {
	_ = c.process.Close()
	c.hangUp()
	if c.listing != nil {
		c.listing.Close()
	}
}

// An answer says how a call ended. If the call failed, errorText holds the error text.
type answer struct {
	outcome   manifest.CallOutcome
	errorText string
}

func (c *client) call(ctx context.Context, tool string, arguments manifest.JSON, deadline time.Duration) answer {
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	stopKill := context.AfterFunc(ctx, func() { _ = c.process.Close() })
	result, err := c.listing.Call(ctx, tool, arguments)
	switch reply, replied := errors.AsType[*protocol.ReplyError](err); {
	case !stopKill() || ctx.Err() != nil:
		return answer{outcome: manifest.CallTimedOut}
	case err == nil && reportsError(result):
		return failure(result)
	case err == nil:
		return answer{outcome: manifest.CallAnswered}
	case replied && reply.Code == jsonrpc.CodeInvalidParams:
		return answer{manifest.CallRejected, reply.Message}
	case replied:
		return failure(reply.Message)
	}
	select {
	case <-c.process.Done():
		return answer{manifest.CallCrashed, c.process.Exit()}
	case <-time.After(exitGrace):
		return answer{manifest.CallCrashed, err.Error()}
	}
}
