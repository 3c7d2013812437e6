package opinion

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const (
	// An endpoint that has answered before gets more tries, enough to outlast a per-minute
	// rate limit or a restart.
	maxFirstTries, maxLaterTries = 4, 9

	firstPause     = 250 * time.Millisecond
	maxPause       = 2 * time.Minute
	maxReplyBytes  = 1 << 20
	maxErrorLength = 300
	// cutOffFactor is how much the cap on tokens is raised for the one repeat of a reply that
	// was cut off.
	cutOffFactor = 4
)

var errCapReached = errors.New("the cap on requests is reached")

type client struct {
	http            *http.Client
	url, model, key string
	mask            func(string) string
	pacer           *pacer
	requestsLeft    atomic.Int64
	// answered is set once the endpoint has answered, and settings are then those that it took.
	// Neither changes afterwards, so from then on the client is safe for concurrent use.
	answered bool
	settings settings
}

// newClient checks the options. Its errors never quote the endpoint or the key, which may be
// secret.
func newClient(model string, o Options) (*client, error) {
	u, err := url.Parse(o.Endpoint)
	key := strings.TrimSpace(o.Key)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, errors.New("the endpoint is not an http or https URL; give one such as http://127.0.0.1:8080/v1")
	case !httpguts.ValidHeaderFieldValue(key):
		return nil, errors.New(KeyVariable + " holds a character that HTTP does not allow")
	case key != "" && u.Scheme == "http" && !text.Loopback(u.Hostname()):
		return nil, errors.New(KeyVariable + " would cross the network in the clear; use an https endpoint, or unset it")
	}
	if u.Path = cmp.Or(strings.TrimRight(u.Path, "/"), "/v1"); !strings.HasSuffix(u.Path, "/chat/completions") {
		u.Path += "/chat/completions"
	}
	password, _ := u.User.Password()
	secrets := []string{key, password}
	for name, values := range u.Query() {
		if text.SecretName(name) {
			secrets = append(secrets, values...)
		}
	}
	jobs := cmp.Or(o.Jobs, DefaultJobs)
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = jobs
	c := &client{
		url: u.String(), model: model, key: key, mask: text.Redactor(secrets), pacer: &pacer{slots: make(chan struct{}, jobs)},
		settings: settings{Temperature: new(0.0), MaxTokens: cmp.Or(o.MaxTokens, DefaultMaxTokens), ResponseFormat: answerSchema},
		// Redirects are not followed, so the key and the tools go only to the address that the
		// user gave.
		http: &http.Client{
			Transport: transport, Timeout: cmp.Or(o.Timeout, defaultTimeout),
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	c.requestsLeft.Store(int64(cmp.Or(o.MaxRequests, math.MaxInt)))
	return c, nil
}

// complete returns the model's reply. If the endpoint has never answered and refuses the
// request, a setting may be the reason, so complete tries again with fewer.
func (c *client) complete(ctx context.Context, tool shownTool) (completion, error) {
	r := request{c.model, tool.messages(), c.settings}
	if r.ResponseFormat != nil {
		_, r.ResponseFormat = tool.prompt()
	}
	reply, err := c.send(ctx, r)
	for !c.answered && c.requestsLeft.Load() > 0 {
		refused, isRefusal := errors.AsType[refusal](err)
		if !isRefusal || !r.giveUp(refused.subject) {
			break
		}
		reply, err = c.send(ctx, r)
	}
	if err == nil && !c.answered {
		c.answered, c.settings = true, r.settings
	}
	if err == nil && reply.cutOff && r.MaxTokens+r.MaxCompletionTokens > 0 {
		r.MaxTokens, r.MaxCompletionTokens = cutOffFactor*r.MaxTokens, cutOffFactor*r.MaxCompletionTokens
		// If this fails, the cut-off reply is returned. The user can ask again later.
		if longer, err := c.send(ctx, r); err == nil {
			return longer, nil
		}
	}
	return reply, err
}

// giveUp changes or removes the setting that a refusal names. If it names none, all are
// removed. The result is false if there was nothing left to remove.
func (s *settings) giveUp(subject string) bool {
	switch names := func(setting string) bool { return strings.Contains(subject, setting) }; {
	case s.MaxTokens > 0 && names("max_tokens"):
		s.MaxTokens, s.MaxCompletionTokens = 0, s.MaxTokens
	case s.MaxCompletionTokens > 0 && (names("max_completion_tokens") || names("max_tokens")):
		s.MaxCompletionTokens = 0
	case s.Temperature != nil && names("temperature"):
		s.Temperature = nil
	case s.ResponseFormat != nil && (names("response_format") || names("json_schema")):
		s.ResponseFormat = nil
	case s.Temperature != nil, s.ResponseFormat != nil, s.MaxTokens+s.MaxCompletionTokens > 0:
		*s = settings{}
	default:
		return false
	}
	return true
}

// A refusal means that the endpoint rejected this request. It may still accept one about another
// tool, or one with other settings. subject is the field that it blamed, or else its whole message.
type refusal struct {
	error
	subject string
}

func (r refusal) Unwrap() error { return r.error }

// transient is a failure that is worth retrying. pause is how long the endpoint asked us to
// wait, or 0.
type transient struct {
	error
	pause       time.Duration
	rateLimited bool
}

// send makes one request, and repeats it after a transient failure.
func (c *client) send(ctx context.Context, r request) (completion, error) {
	body, err := json.Marshal(r)
	if err != nil {
		return completion{}, err
	}
	maxTries := maxFirstTries
	if c.answered {
		maxTries = maxLaterTries
	}
	if c.requestsLeft.Add(-1) < 0 {
		return completion{}, errCapReached
	}
	for try := 1; ; try++ {
		if err := c.pacer.acquire(ctx); err != nil {
			return completion{}, err
		}
		reply, err := c.post(ctx, body)
		again, retry := errors.AsType[transient](err)
		pause := max(again.pause, firstPause<<(try-1))
		if !again.rateLimited {
			c.pacer.release()
		} else if c.pacer.slowDown(min(pause, maxPause)) && c.answered {
			// Too many requests at once may have been the cause, so this try does not count.
			try--
		}
		switch {
		case err != nil && ctx.Err() != nil:
			return completion{}, ctx.Err()
		case !retry:
			return reply, err
		case try == maxTries || pause > maxPause || c.requestsLeft.Add(-1) < 0:
			return completion{}, fmt.Errorf("%w: %s; check that it is up, or try later", ErrEndpoint, c.quote(again.Error()))
		}
		if err := sleep(ctx, pause); err != nil {
			return completion{}, err
		}
	}
}

func (c *client) post(ctx context.Context, body []byte) (completion, error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return completion{}, errors.New("the endpoint is not a valid URL")
	}
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("User-Agent", "mcpsurvey")
	if c.key != "" {
		r.Header.Set("Authorization", "Bearer "+c.key)
	}
	response, err := c.http.Do(r)
	if err != nil {
		// The outer error quotes the URL, which may hold a key.
		return completion{}, transient{error: cmp.Or(errors.Unwrap(err), err)}
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil {
		return completion{}, transient{error: err}
	}
	if response.StatusCode != http.StatusOK {
		return completion{}, c.failure(response, gjson.ParseBytes(data))
	}
	reply, ok := readCompletion(gjson.ParseBytes(data))
	if said := errorMessage(gjson.ParseBytes(data)); !ok && said != "" {
		// A gateway that has already sent its status can report a failure only in the body.
		return completion{}, transient{error: fmt.Errorf("it reported an error (%s)", c.quote(said))}
	} else if !ok {
		return completion{}, fmt.Errorf("%w: its reply is not a chat completion; check the URL, which often ends in /v1", ErrEndpoint)
	}
	return reply, nil
}

func (c *client) failure(response *http.Response, body gjson.Result) error {
	cause, said, details := fmt.Sprintf("it answered HTTP %d", response.StatusCode), errorMessage(body), errorIn(body)
	if said != "" {
		cause += " (" + c.quote(said) + ")"
	}
	switch code := response.StatusCode; {
	case code == http.StatusPaymentRequired, details.Get("code").Str == "insufficient_quota", details.Get("type").Str == "insufficient_quota":
		return fmt.Errorf("%w: %s; add credit to the account, and ask again", ErrEndpoint, cause)
	case code == http.StatusTooManyRequests, code == http.StatusRequestTimeout, code >= http.StatusInternalServerError:
		// Google gives the delay in the body. A delay that is missing or malformed counts as 0.
		delay, _ := time.ParseDuration(details.Get("details.#.retryDelay|0").Str)
		delay = max(delay, text.RetryAfter(response.Header.Get("Retry-After"), time.Now()))
		return transient{errors.New(cause), delay, code == http.StatusTooManyRequests}
	case code == http.StatusBadRequest, code == http.StatusRequestEntityTooLarge, code == http.StatusUnprocessableEntity:
		err := fmt.Errorf("%w: %s; check the key, the model's name and the length of its context", ErrEndpoint, cause)
		return refusal{err, cmp.Or(details.Get("param").Str, said)}
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return fmt.Errorf("%w: %s; put a key that it accepts in %s", ErrEndpoint, cause, KeyVariable)
	}
	return fmt.Errorf("%w: %s; check the model's name, and the URL, from which no redirect is followed", ErrEndpoint, cause)
}

// quote prepares text from the endpoint for an error message. It shortens the text and masks
// the key, which the endpoint may have repeated.
func (c *client) quote(s string) string {
	if c.key != "" {
		// A local server's key may be too short for the usual masking.
		s = strings.ReplaceAll(s, c.key, text.Mask)
	}
	return text.Clip(text.Line(c.mask(s)), maxErrorLength)
}
