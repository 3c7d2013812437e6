package observe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/protocol"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const (
	mostMessageBytes = 16 << 20
	// exitGrace is how long a server that has hung up may take to say how it ended.
	exitGrace = 200 * time.Millisecond
)

// A client speaks to one sealed process. Every deadline is kept by killing the
// process, which ends whatever the SDK is waiting for.
type client struct {
	process *sandbox.Process
	session *mcp.ClientSession
	// ended is closed when the session breaks off.
	ended   chan struct{}
	hangUp  func()
	helpers sync.WaitGroup
}

func (c *client) connect(ctx context.Context, server Server, o Options) error {
	// An event stream lives as long as the context that it was opened with.
	ctx, limit := clock.Start(ctx, o.Limits.Start)
	c.hangUp = limit.Stop
	context.AfterFunc(ctx, func() { _ = c.process.Close() })
	transport, err := c.transport(ctx, server, limit)
	if err != nil {
		return err
	}
	caller := mcp.NewClient(&mcp.Implementation{Name: "mcpsurvey", Version: cmp.Or(o.ClientVersion, "dev")},
		&mcp.ClientOptions{Capabilities: protocol.HostCapabilities()})
	caller.AddRoots(&mcp.Root{URI: "file://" + sandbox.WorkFolder}) //nolint:staticcheck // Servers still refuse paths outside the roots.
	if c.session, err = caller.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: server.Listed.Info.Protocol}); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	c.ended = make(chan struct{})
	c.helpers.Go(func() {
		_ = c.session.Wait()
		close(c.ended)
	})
	// Some servers set their tools up only when asked for the list.
	_, _ = c.session.ListTools(ctx, nil)
	limit.Pause()
	return context.Cause(ctx)
}

func (c *client) transport(ctx context.Context, server Server, limit *clock.Clock) (mcp.Transport, error) {
	if server.Endpoint == "" {
		return &mcp.IOTransport{Reader: newMessages(c.process.Stdout), Writer: c.process.Stdin}, nil
	}
	c.helpers.Go(func() { _, _ = io.Copy(io.Discard, c.process.Stdout) })
	if err := server.Await(ctx, c.process); err != nil {
		return nil, err
	}
	route, err := web.New(web.Options{URL: server.Endpoint, Headers: server.Headers, Relay: c.process.Dial, Clock: limit})
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, route.Close)
	bounded := &http.Client{Transport: boundedBodies{route}}
	if server.Listed.Origin.Transport == "sse" {
		return &mcp.SSEClientTransport{Endpoint: route.Endpoint(), HTTPClient: bounded}, nil
	}
	return &mcp.StreamableClientTransport{Endpoint: route.Endpoint(), HTTPClient: bounded, MaxRetries: -1}, nil
}

func (c *client) close() {
	_ = c.process.Close()
	c.hangUp()
	if c.session != nil {
		_ = c.session.Close()
	}
	c.helpers.Wait()
}

// An answer is how a call ended, with the server's words if it went wrong.
type answer struct {
	outcome   manifest.CallOutcome
	complaint string
}

func (c *client) call(ctx context.Context, tool string, arguments manifest.JSON, deadline time.Duration) answer {
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	spare := context.AfterFunc(ctx, func() { _ = c.process.Close() })
	result, err := c.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if !spare() {
		return answer{outcome: manifest.CallTimedOut}
	}
	if err == nil {
		return answerIn(result)
	}
	// The SDK gives its own failures codes from here down to -32005.
	const firstOwnCode, lastOwnCode = -32003, -32005
	reply, replied := errors.AsType[*jsonrpc.Error](err)
	switch {
	case replied && reply.Code == jsonrpc.CodeInvalidParams:
		return answer{manifest.CallRejected, reply.Message}
	case replied && (reply.Code > firstOwnCode || reply.Code < lastOwnCode):
		return failure(reply.Message)
	}
	select {
	case <-c.process.Done():
		return answer{manifest.CallCrashed, c.process.Exit()}
	case <-time.After(exitGrace):
	}
	select {
	case <-c.ended:
		return answer{manifest.CallCrashed, err.Error()}
	default:
		return failure(err.Error())
	}
}

func answerIn(result *mcp.CallToolResult) answer {
	if !result.IsError {
		return answer{outcome: manifest.CallAnswered}
	}
	for _, content := range result.Content {
		if said, ok := content.(*mcp.TextContent); ok {
			return failure(said.Text)
		}
	}
	return failure("")
}

var invalidArguments = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)-32602|validat(ion|ing)|invalid[ _](argument|param|input|type|union|enum)|unknown tool|(argument|parameter|field|property)\S* (\S+ )?(is|are) required|missing required`)
})

// failure tells a refusal of the arguments by its wording, since most servers
// report it like any other error. That bears on counts only, and on no proof.
func failure(complaint string) answer {
	if invalidArguments().MatchString(complaint[:min(len(complaint), longestInput)]) {
		return answer{manifest.CallRejected, complaint}
	}
	return answer{manifest.CallFailed, complaint}
}

// boundedBodies caps each HTTP answer, which the SDK does not.
type boundedBodies struct{ http.RoundTripper }

func (b boundedBodies) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, mostMessageBytes)
	}
	return response, err
}
