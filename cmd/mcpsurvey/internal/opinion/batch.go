package opinion

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// These are the limits of OpenAI's batch service on one file.
const (
	maxBatchRequests = 50_000
	maxBatchBytes    = 200_000_000
)

type batchRequest struct {
	ID     string  `json:"custom_id"`
	Method string  `json:"method"`
	URL    string  `json:"url"`
	Body   request `json:"body"`
}

// WriteRequests writes the unanswered questions as a batch file, and returns how many of them
// fit. Of the options it uses only MaxRequests and MaxTokens.
func (r *Round) WriteRequests(w io.Writer, o Options) (written int, err error) {
	questions := r.pending()
	questions = questions[:min(len(questions), cmp.Or(o.MaxRequests, maxBatchRequests))]
	// A batch cannot retry with other settings after a refusal, so it uses the ones that most
	// models accept.
	common := settings{MaxCompletionTokens: cmp.Or(o.MaxTokens, DefaultMaxTokens)}
	var lines [][]byte
	room := maxBatchBytes
	for _, q := range questions {
		_, common.ResponseFormat = q.tool.prompt()
		line, err := json.Marshal(batchRequest{q.id, "POST", "/v1/chat/completions", request{r.Model, q.tool.messages(), common}})
		if err != nil {
			return 0, err
		}
		if room -= len(line) + 1; room < 0 {
			break
		}
		lines = append(lines, append(line, '\n'))
	}
	// Each line begins with its id, which is a hash, so sorting hides the questions that test
	// the model among those about real tools.
	slices.SortFunc(lines, slices.Compare)
	for _, line := range lines {
		if _, err := w.Write(line); err != nil {
			return 0, err
		}
	}
	return len(lines), nil
}

// Skipped counts the lines of an answers file that were passed over for one reason.
type Skipped struct {
	Lines int
	// FirstLine is the number of the first such line, and Detail is what was wrong with it.
	FirstLine int
	Detail    string
}

func (s *Skipped) add(line int, detail string) {
	if s.Lines++; s.Lines == 1 {
		s.FirstLine, s.Detail = line, text.Clip(text.Line(detail), maxErrorLength)
	}
}

// Batch describes the lines of an answers file that gave no new answer.
type Batch struct {
	// Failed lines report an error in place of a reply. Damaged lines are not batch results.
	// Unmatched lines have an id that matches none of our questions.
	Failed, Damaged, Unmatched Skipped
	// Repeated counts the lines whose question already had an answer.
	Repeated int
}

// ReadAnswers records the replies in a batch's output, whose lines may be in any order. It
// fails only if no line matches one of r's questions. name is the file's name, for error
// messages.
func (r *Round) ReadAnswers(name string, data []byte) (b Batch, err error) {
	number, matched := 0, 0
	for line := range strings.Lines(string(text.Decode(data))) {
		if number++; strings.TrimSpace(line) == "" {
			continue
		}
		result := gjson.Parse(line)
		id := result.Get("custom_id").Str
		switch q := r.byID[id]; {
		case !gjson.Valid(line) || !result.IsObject():
			b.Damaged.add(number, "it is not one whole JSON object")
		case result.Get("body.messages").Exists():
			b.Damaged.add(number, "it is a request, not an answer")
		case id == "":
			b.Damaged.add(number, "it has no custom_id")
		case q == nil:
			b.Unmatched.add(number, id)
		case len(q.awaiting) == 0:
			matched++
			b.Repeated++
		default:
			matched++
			if reply, failure := readResult(result); failure != "" {
				b.Failed.add(number, failure)
			} else {
				r.record(q, reply)
			}
		}
	}
	switch {
	case matched > 0:
		return b, nil
	case b.Unmatched.Lines > 0:
		return b, fmt.Errorf("%s:%d: neither this line nor any other answers a request to %q about this run; give the run and the --ask MODEL that the requests were written with",
			name, b.Unmatched.FirstLine, r.Model)
	case b.Damaged.Lines > 0:
		return b, fmt.Errorf("%s:%d: %s; give the batch's output file, which has one JSON object on each line", name, b.Damaged.FirstLine, b.Damaged.Detail)
	}
	return b, fmt.Errorf("%s is empty; give the batch's output file", name)
}

// readResult returns the reply in one line of a batch's output, or else why there is none.
func readResult(line gjson.Result) (reply completion, failure string) {
	body := line.Get("response.body")
	if !body.Exists() {
		// Early versions of vLLM put the completion directly in the response.
		body = line.Get("response")
	}
	if reply, ok := readCompletion(body); ok && line.Get("response.status_code").Int() < 300 {
		return reply, ""
	}
	return completion{}, cmp.Or(errorMessage(line), errorMessage(body), "the line holds no chat completion")
}
