package opinion

import (
	"cmp"
	"encoding/json"

	"github.com/tidwall/gjson"
)

// DefaultMaxTokens limits the length of a reply. It leaves room for a model that thinks first,
// because thinking counts against the limit.
const DefaultMaxTokens = 4096

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// request is the body of a request for a chat completion.
type request struct {
	Model    string    `json:"model"`
	Messages []message `json:"messages"`
	settings
}

// settings are all optional, because each is refused by some endpoint or model.
type settings struct {
	Temperature *float64 `json:"temperature,omitempty"`
	// The cap on a reply has two names. Older servers know only the first, and OpenAI's
	// reasoning models take only the second.
	MaxTokens           int             `json:"max_tokens,omitempty"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitempty"`
	ResponseFormat      json.RawMessage `json:"response_format,omitempty"`
}

// completion is a model's reply.
type completion struct {
	content string
	// cutOff says that the reply reached the cap on tokens.
	cutOff bool
}

// readCompletion returns false if the body is not a chat completion.
func readCompletion(body gjson.Result) (completion, bool) {
	choice := body.Get("choices.0")
	content := choice.Get("message.content")
	if content.IsArray() {
		content = content.Get(`#(type=="text").text`)
	}
	return completion{content.Str, choice.Get("finish_reason").Str == "length"}, choice.Get("message").IsObject()
}

// errorIn returns the part of a body that describes a failure. Gemini wraps the body in an
// array, and some versions of vLLM put the error's fields at the top.
func errorIn(body gjson.Result) gjson.Result {
	if body.IsArray() {
		body = body.Get("0")
	}
	if inner := body.Get("error"); inner.Type != gjson.Null {
		return inner
	}
	return body
}

// errorMessage returns the reason that a body gives for a failure, or "".
func errorMessage(body gjson.Result) string {
	failure := errorIn(body)
	return cmp.Or(failure.Get("message").Str, failure.Get("detail").Str, failure.Str)
}
