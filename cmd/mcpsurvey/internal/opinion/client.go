package opinion

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const (
	maxTries      = 4
	firstPause    = 250 * time.Millisecond
	maxPause      = time.Minute
	maxReplyBytes = 1 << 20
	// maxReplyTokens limits the length of a reply. It leaves room for a model that writes out
	// its reasoning first.
	maxReplyTokens = 2048
)

var (
	errCapReached = errors.New("the cap on requests is reached")
	// errRequestRefused means that the endpoint rejected this request. It may still accept one
	// about another tool, or one with other settings.
	errRequestRefused = fmt.Errorf("%w", ErrEndpoint)
)

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type request struct {
	Model    string    `json:"model"`
	Messages []message `json:"messages"`
	// These settings are optional, because some endpoints or models reject them.
	Temperature    *float64        `json:"temperature,omitempty"`
	MaxTokens      int             `json:"max_tokens,omitempty"`
	ResponseFormat json.RawMessage `json:"response_format,omitempty"`
}

type client struct {
	http            *http.Client
	url, model, key string
	mask            func(string) string
	requestsLeft    int
	// answered is set once the endpoint has answered. plain is set if that answer came from a
	// request without the optional settings.
	answered, plain bool
}

// newClient checks the options. Its errors never quote the endpoint or the key, which may be
// secret.
func newClient(o Options) (*client, error) {
	u, err := url.Parse(o.Endpoint)
	key := strings.TrimSpace(o.Key)
	switch {
	case strings.TrimSpace(o.Model) == "":
		return nil, errors.New("name the model to ask")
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
	return &client{
		url: u.String(), model: o.Model, key: key, mask: text.Redactor(secrets), requestsLeft: cmp.Or(o.MaxRequests, DefaultMaxRequests),
		// Redirects are not followed, so the key and the tools go only to the address that the
		// user gave.
		http: &http.Client{Timeout: cmp.Or(o.Timeout, defaultTimeout), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}, nil
}

// complete returns the model's reply. If the endpoint has never answered and refuses the
// request, the optional settings may be the reason, so complete tries again without them.
func (c *client) complete(ctx context.Context, messages []message) (reply string, err error) {
	plain := c.plain
	if reply, err = c.send(ctx, messages, plain); errors.Is(err, errRequestRefused) && !c.answered && c.requestsLeft > 0 {
		plain = true
		reply, err = c.send(ctx, messages, plain)
	}
	if err == nil {
		c.answered, c.plain = true, plain
	}
	return reply, err
}

// transient is a failure that is worth retrying. pause is how long the endpoint asked us to
// wait, or 0.
type transient struct {
	error
	pause time.Duration
}

func (c *client) send(ctx context.Context, messages []message, plain bool) (string, error) {
	r := request{Model: c.model, Messages: messages}
	if !plain {
		r.Temperature, r.MaxTokens, r.ResponseFormat = new(0.0), maxReplyTokens, answerSchema()
	}
	body, err := json.Marshal(r)
	if err != nil {
		return "", err
	}
	if c.requestsLeft <= 0 {
		return "", errCapReached
	}
	for try := 1; ; try++ {
		c.requestsLeft--
		reply, err := c.post(ctx, body)
		again, retry := errors.AsType[transient](err)
		switch {
		case err != nil && ctx.Err() != nil:
			return "", ctx.Err()
		case !retry:
			return reply, err
		case try == maxTries || c.requestsLeft == 0 || again.pause > maxPause:
			return "", fmt.Errorf("%w: %s; check that it is up, or try later", ErrEndpoint, c.quote(again.Error()))
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(max(again.pause, firstPause<<(try-1))):
		}
	}
}

func (c *client) post(ctx context.Context, body []byte) (string, error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return "", errors.New("the endpoint is not a valid URL")
	}
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("User-Agent", "mcpsurvey")
	if c.key != "" {
		r.Header.Set("Authorization", "Bearer "+c.key)
	}
	response, err := c.http.Do(r)
	if err != nil {
		// The outer error quotes the URL, which may hold a key.
		return "", transient{error: cmp.Or(errors.Unwrap(err), err)}
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil {
		return "", transient{error: err}
	}
	if response.StatusCode != http.StatusOK {
		return "", c.failure(response, data)
	}
	answer := gjson.GetBytes(data, "choices.0.message")
	if !answer.IsObject() {
		return "", fmt.Errorf("%w: its reply is not a chat completion; check the URL, which often ends in /v1", ErrEndpoint)
	}
	content := answer.Get("content")
	if content.IsArray() {
		content = content.Get(`#(type=="text").text`)
	}
	return content.Str, nil
}

func (c *client) failure(response *http.Response, body []byte) error {
	cause := fmt.Sprintf("it answered HTTP %d", response.StatusCode)
	if said := cmp.Or(gjson.GetBytes(body, "error.message").Str, gjson.GetBytes(body, "error").Str); said != "" {
		cause += " (" + c.quote(said) + ")"
	}
	switch code := response.StatusCode; {
	case code == http.StatusTooManyRequests, code == http.StatusRequestTimeout, code >= http.StatusInternalServerError:
		return transient{errors.New(cause), text.RetryAfter(response.Header.Get("Retry-After"), time.Now())}
	case code == http.StatusBadRequest, code == http.StatusRequestEntityTooLarge, code == http.StatusUnprocessableEntity:
		return fmt.Errorf("%w: %s; check the model's name and the length of its context", errRequestRefused, cause)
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
	return text.Clip(text.Line(c.mask(s)), 300)
}
