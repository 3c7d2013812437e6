// Package opinion asks a language model what tools do, at any endpoint that
// speaks OpenAI's chat completions.
package opinion

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/grading"
)

const (
	// KeyVariable names the environment variable that holds the endpoint's key, if it needs
	// one.
	KeyVariable = "OPENAI_API_KEY"
	// DefaultMaxRequests limits what a long queue can cost unless the user raises the limit.
	DefaultMaxRequests = 200

	defaultTimeout = 2 * time.Minute
	// If the endpoint refuses maxRefusals tools in a row and has answered none, the fault is
	// in the request and not in the tools.
	maxRefusals = 3
)

// ErrEndpoint is wrapped by every error that the endpoint caused.
var ErrEndpoint = errors.New("the endpoint failed")

// Options say which model to ask, and where. A limit that is zero takes its default.
type Options struct {
	// Endpoint is the URL of a host, the base URL of an API, or the full URL for chat
	// completions.
	Model, Endpoint, Key string
	// MaxRequests limits the number of requests, including retries.
	MaxRequests int
	// Timeout is for each request.
	Timeout time.Duration
	// Known are earlier opinions. A tool that Model has read is not sent again.
	Known []facts.Opinion
	// Progress is called before the first request and after each tool.
	Progress func(done, total int)
}

// Result is the outcome of one call to Ask.
type Result struct {
	// Opinions are the new opinions. An answer that could not be used is stored as an empty
	// opinion, so that its tool is not asked about again.
	Opinions []facts.Opinion
	Dropped  int
	// Left counts the tools that still have no opinion.
	Left int
}

// Ask asks about the tools in order, with one request for each. The result is valid even if
// there is an error.
func Ask(ctx context.Context, tools []*grading.Tool, o Options) (Result, error) {
	queue := unread(tools, o)
	result := Result{Left: len(queue)}
	c, err := newClient(o)
	if err != nil {
		return result, err
	}
	defer c.http.CloseIdleConnections()
	progress := func(done int) {
		if o.Progress != nil {
			o.Progress(done, len(queue))
		}
	}
	progress(0)
	// The endpoint may refuse one tool, for example because it is too long. That must not stop
	// the others from being asked about.
	var refusal error
	for i, tool := range queue {
		shown := present(tool.Source)
		reply, err := c.complete(ctx, shown.messages())
		switch {
		case errors.Is(err, errCapReached):
			return result, refusal
		case errors.Is(err, errRequestRefused) && (len(result.Opinions) > 0 || i+1 < maxRefusals):
			refusal = cmp.Or(refusal, err)
		case err != nil:
			return result, err
		default:
			opinion, ok := shown.read(reply)
			if !ok {
				result.Dropped++
			}
			opinion.ToolHash, opinion.Model = tool.Hash, o.Model
			result.Opinions, result.Left = append(result.Opinions, opinion), result.Left-1
		}
		progress(i + 1)
	}
	return result, refusal
}

func unread(tools []*grading.Tool, o Options) (queue []*grading.Tool) {
	read := map[string]bool{}
	for _, known := range o.Known {
		if known.Model == o.Model {
			read[known.ToolHash] = true
		}
	}
	for _, tool := range tools {
		if !read[tool.Hash] {
			queue, read[tool.Hash] = append(queue, tool), true
		}
	}
	return queue
}
