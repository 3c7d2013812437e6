package opinion

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// KeyVariable names the environment variable that holds the endpoint's key, if it needs
	// one.
	KeyVariable = "OPENAI_API_KEY"
	// DefaultJobs is how many requests are in flight at once, unless the user says otherwise.
	DefaultJobs = 4

	defaultTimeout = 2 * time.Minute
	// If the endpoint refuses maxRefusals tools in a row and has answered none, the fault is
	// in the request and not in the tools.
	maxRefusals = 3
)

// ErrEndpoint is wrapped by every error that the endpoint caused.
var ErrEndpoint = errors.New("the endpoint failed")

// Options say where to ask, and within what limits. A limit that is zero takes its default.
type Options struct {
	// Endpoint is the URL of a host, the base URL of an API, or the full URL for chat
	// completions.
	Endpoint, Key string
	// MaxRequests limits the number of requests, including retries. By default there is no
	// limit, except that of a batch file.
	MaxRequests int
	// MaxTokens limits each reply, and Jobs the requests that are in flight at once.
	MaxTokens, Jobs int
	// Timeout is for each request.
	Timeout time.Duration
	// Progress is called before the first request and after each question. Calls do not
	// overlap, and no answer is recorded during one.
	Progress func(done, total int)
}

// Ask sends the unanswered questions to the endpoint. If it fails, r keeps the answers
// received so far.
func (r *Round) Ask(ctx context.Context, o Options) error {
	c, err := newClient(r.Model, o)
	if err != nil {
		return err
	}
	defer c.http.CloseIdleConnections()
	questions := r.pending()
	var (
		mu           sync.Mutex
		done         int
		firstRefusal error
	)
	progress := func() {
		if o.Progress != nil {
			o.Progress(done, len(questions))
		}
	}
	ask := func(ctx context.Context, q *question) error {
		reply, err := c.complete(ctx, q.tool)
		mu.Lock()
		defer mu.Unlock()
		switch _, refused := errors.AsType[refusal](err); {
		case errors.Is(err, errCapReached):
			return nil
		case refused && (c.answered || done+1 < maxRefusals):
			// The endpoint may refuse one tool, for example because it is too long. That must
			// not stop the others from being asked about.
			firstRefusal = cmp.Or(firstRefusal, err)
		case err != nil:
			return err
		default:
			r.record(q, reply)
		}
		done++
		progress()
		return nil
	}
	progress()
	// Questions go one at a time until the endpoint has answered, because until then the client
	// is still finding out which settings it takes, and a wrong key should cost one request.
	next := 0
	for ; next < len(questions) && !c.answered; next++ {
		if err := ask(ctx, questions[next]); err != nil {
			return err
		}
	}
	askers, askCtx := errgroup.WithContext(ctx)
	askers.SetLimit(cmp.Or(o.Jobs, DefaultJobs))
	for ; next < len(questions) && askCtx.Err() == nil; next++ {
		q := questions[next]
		askers.Go(func() error { return ask(askCtx, q) })
	}
	return cmp.Or(askers.Wait(), ctx.Err(), firstRefusal)
}
