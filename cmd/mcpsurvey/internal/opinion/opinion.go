// Package opinion asks a language model what tools do, either at an endpoint that
// speaks OpenAI's chat completions or through OpenAI's batch files.
package opinion

import (
	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const (
	// bytesPerToken is the usual rule of thumb for English text.
	bytesPerToken = 4
	// tokensPerAnswer does not include a thinking model's reasoning.
	tokensPerAnswer = 40
)

// A question is one request. Tools that look the same to the model share one.
type question struct {
	id   string
	tool shownTool
	// awaiting holds the hashes of the tools that still lack the answer. It is empty once the
	// question has been answered, now or by a stored opinion.
	awaiting []string
	exam     bool
}

// Round is a set of questions for one model, with the answers that have come so far.
type Round struct {
	Model string
	// Opinions are the new opinions, including the answers to the exam. An answer that could
	// not be used is kept as an empty opinion, so that its tool is not asked about again.
	Opinions []facts.Opinion
	Counts
	// WithCode and WithoutCode count the tools given to AddCode with and without captured
	// code.
	WithCode, WithoutCode int

	questions []*question
	byID      map[string]*question
	// covered holds the hashes of the tools that have an opinion by the model, or a question.
	covered map[string]bool
}

// Counts say what became of a model's replies.
type Counts struct {
	// Stored and Dropped count the tools that got a usable answer and an unusable one.
	Stored, Dropped int
	// ExamAnswers counts the answers to the exam, usable or not.
	ExamAnswers int
	// CutOff counts the replies that reached the cap on tokens before they gave an answer.
	CutOff int
}

// NewRound returns an empty set of questions for a model. The model is not asked again about a
// tool on which it has an opinion in known.
func NewRound(model string, known []facts.Opinion) *Round {
	r := &Round{Model: model, byID: map[string]*question{}, covered: map[string]bool{}}
	for _, opinion := range known {
		if opinion.Model == model {
			r.covered[opinion.ToolHash] = true
		}
	}
	return r
}

// Add adds a question about a tool.
func (r *Round) Add(t *manifest.Tool) { r.add(present(t), t.Raw.Hash()) }

func (r *Round) add(tool shownTool, hash string) *question {
	id := requestID(r.Model, tool)
	q := r.byID[id]
	if q == nil {
		q = &question{id: id}
		r.questions, r.byID[id] = append(r.questions, q), q
	}
	if !r.covered[hash] {
		q.tool, q.awaiting, r.covered[hash] = tool, append(q.awaiting, hash), true
	}
	return q
}

// requestID is a hash of the whole question, so it reveals nothing about the tool, and an
// answer fits any run that has the same tool. It covers the model's name so that one model's
// answers cannot be stored by mistake under the name of another that has passed the exam.
func requestID(model string, tool shownTool) string {
	system, _ := tool.prompt()
	return text.ShortHash(model+"\x00"+system+encode(tool), 12)
}

// pending returns the questions that have no answer, in the order in which they were added.
func (r *Round) pending() (questions []*question) {
	for _, q := range r.questions {
		if len(q.awaiting) > 0 {
			questions = append(questions, q)
		}
	}
	return questions
}

// Cost is what it will take to ask the unanswered questions. The token counts are estimates.
type Cost struct {
	// Requests includes ExamRequests.
	Requests, ExamRequests    int
	InputTokens, OutputTokens int
}

// Cost adds up the questions that have no answer.
func (r *Round) Cost() (c Cost) {
	for _, q := range r.pending() {
		c.Requests++
		system, schema := q.tool.prompt()
		c.InputTokens += (len(system) + len(schema) + len(encode(q.tool))) / bytesPerToken
		c.OutputTokens += tokensPerAnswer
		if q.exam {
			c.ExamRequests++
		}
	}
	return c
}

// record turns a reply into an opinion on each tool that awaits it. If the token limit cut the
// reply off before a usable answer, the question stays unanswered.
func (r *Round) record(q *question, reply completion) {
	opinion, usable := q.tool.read(reply.content)
	switch {
	case !usable && reply.cutOff:
		r.CutOff++
		return
	case q.exam:
		r.ExamAnswers++
	case usable:
		r.Stored += len(q.awaiting)
	default:
		r.Dropped += len(q.awaiting)
	}
	for _, hash := range q.awaiting {
		opinion.ToolHash, opinion.Model = hash, r.Model
		r.Opinions = append(r.Opinions, opinion)
	}
	q.awaiting = nil
}
