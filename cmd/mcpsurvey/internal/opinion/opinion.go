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
	// KeyVariable holds the endpoint's key, if it needs one.
	KeyVariable = "OPENAI_API_KEY"
	// DefaultMaxRequests keeps a long queue from running up a bill unasked.
	DefaultMaxRequests = 200

	defaultTimeout = 2 * time.Minute
	// mostRefusals of tools in a row, with none answered before, mean that the request itself is wrong.
	mostRefusals = 3
)

// ErrEndpoint is in every error that is the endpoint's doing.
var ErrEndpoint = errors.New("the endpoint failed")

// Options say whom to ask. The zero value of a limit is its default.
type Options struct {
	// Endpoint is a host's URL, an API's base URL, or that of chat completions.
	Model, Endpoint, Key string
	// MaxRequests counts retries too.
	MaxRequests int
	// Timeout is for each request.
	Timeout time.Duration
	// Known are earlier opinions. A tool that Model has read is not sent again.
	Known []facts.Opinion
	// Progress is called before the first request and after each tool.
	Progress func(done, total int)
}

// Result is what one Ask learnt.
type Result struct {
	// Opinions are the new ones. A dropped answer is among them as one that says
	// nothing, so that its tool is not asked about again.
	Opinions []facts.Opinion
	Dropped  int
	// Left counts the tools that still have no opinion.
	Left int
}

// Ask sends the tools in order, one a request. Its result holds even with an error.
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
	// One tool that the endpoint will not take, as for its length, must not hold up the rest.
	var refusal error
	for i, tool := range queue {
		shown := present(tool.Source)
		reply, err := c.complete(ctx, shown.messages())
		switch {
		case errors.Is(err, errCapReached):
			return result, refusal
		case errors.Is(err, errRequestRefused) && (len(result.Opinions) > 0 || i+1 < mostRefusals):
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
